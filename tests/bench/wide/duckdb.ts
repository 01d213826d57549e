// Native DuckDB, on one thread.

import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";

/** Each use gets an empty database, which looks for files in `folder`. */
export async function withDuckDb<T>(
  folder: string,
  use: (connection: DuckDBConnection) => Promise<T>,
): Promise<T> {
  const instance = await DuckDBInstance.create(":memory:", {
    threads: "1",
    autoinstall_known_extensions: "false",
  });
  const connection = await instance.connect();
  try {
    await connection.run(`SET file_search_path = ${quoted(folder)}`);
    return await use(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/**
 * Stands for the rows of a CSV file, however its cells are quoted. Numbers count to the cent,
 * since only Rowplay's decimals are exact; the nudge keeps a half cent from going both ways.
 */
export function digest(file: string, isOrdered: boolean): Promise<string> {
  const cell = `coalesce(round(try_cast(it AS DOUBLE) + 0.000137, 2)::TEXT, it, '')`;
  const cells = `list_transform(list_value(*COLUMNS(*)), lambda it: ${cell})`;
  const sql = `SELECT count(*) || ' rows with hash ' || coalesce(sum(it), 0) FROM (
    SELECT hash(${cells}, ${isOrdered ? "row_number() OVER ()" : "0"}) AS it
    FROM read_csv(${quoted(file)}, all_varchar = true, header = true, delim = ',', quote = '"', escape = '"'))`;
  return withDuckDb("", async (connection) =>
    String((await connection.runAndReadAll(sql)).getRows()[0][0]),
  );
}
