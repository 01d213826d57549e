// Makes the files of data.sql, once for each size.

import { existsSync, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import text from "./data.sql";
import { withDuckDb } from "./duckdb.ts";
import { write } from "./writers.ts";

const [MACROS, ...SECTIONS] = text.split(/^-- (?=\w+\.\w+[\w. ]*\r?$)/m);
const QUERIES = new Map<string, string>(
  SECTIONS.flatMap((section) => {
    const [, names, query] = /(.+?)\r?\n(.+);/s.exec(section)!;
    return names.split(" ").map((name) => [name, query]);
  }),
);

export const FILES: string[] = [...QUERIES.keys()];

export function folder(rows: number): string {
  return path.resolve(`../../target/bench/wide/${rows}`);
}

/** Where the file is, once it has been made. */
export async function dataFile(name: string, rows: number): Promise<string> {
  const file = path.join(folder(rows), name);
  if (existsSync(file)) return file;
  mkdirSync(folder(rows), { recursive: true });
  const unfinished = path.join(folder(rows), `part.${name}`);
  const sized = (sql: string) => sql.replaceAll("$rows", String(rows));
  await withDuckDb(folder(rows), async (connection) => {
    await connection.run(sized(MACROS));
    await write(connection, sized(QUERIES.get(name)!), unfinished);
  });
  renameSync(unfinished, file);
  return file;
}
