// Makes the files of data.sql, once for each size.

import { existsSync, mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import text from "./data.sql";
import { quoted, withDuckDb } from "./duckdb.ts";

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
  const options = name.endsWith(".json") ? "(ARRAY)" : "";
  const sql = `${MACROS} COPY (${QUERIES.get(name)}) TO ${quoted(unfinished)} ${options}`;
  await withDuckDb(folder(rows), (connection) =>
    connection.run(sql.replaceAll("$rows", String(rows))),
  );
  renameSync(unfinished, file);
  return file;
}
