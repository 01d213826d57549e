// Writes a query's rows in the format of a file's ending, with other programs than Rowplay.

import { readFileSync, writeFileSync } from "node:fs";
import type { DuckDBConnection } from "@duckdb/node-api";
import { zipSync } from "fflate";
import writeExcelFile, { type Cell } from "write-excel-file/node";
import { quoted } from "./duckdb.ts";

const AS_LINES = "HEADER false, QUOTE '', ESCAPE ''";

/** What DuckDB's COPY is told, and what is then done to its CSV. */
const FORMATS: [string, string, ((csv: Buffer) => Uint8Array)?][] = [
  [".json", "ARRAY"],
  [".xml", `FORMAT csv, ${AS_LINES}`],
  [".txt", `FORMAT csv, ${AS_LINES}`],
  [".bars.csv", "DELIMITER '||'"],
  [".crlf.csv", "NEW_LINE '\\r\\n'"],
  [".quoted.csv", "FORCE_QUOTE *"],
  [".semicolons.csv", "DELIMITER ';'"],
  [".dmy.csv", "DATEFORMAT '%d/%m/%Y', TIMESTAMPFORMAT '%d/%m/%Y %H:%M:%S'"],
  [".months", "FORMAT csv, PARTITION_BY MONTH"],
  [".zip", "FORMAT csv", (csv) => zipSync({ "rows.csv": csv })],
  [".latin1.csv", "HEADER", (csv) => Buffer.from(`${csv}`, "latin1")],
  [".utf16.csv", "HEADER", (csv) => Buffer.from(`\ufeff${csv}`, "utf16le")],
];

export async function write(
  connection: DuckDBConnection,
  query: string,
  file: string,
): Promise<void> {
  if (file.endsWith(".xlsx")) return workbook(connection, query, file);
  const [, options, recode] = FORMATS.find(([it]) => file.endsWith(it)) ?? [];
  await connection.run(
    `COPY (${query}) TO ${quoted(file)} ${options ? `(${options})` : ""}`,
  );
  if (recode) writeFileSync(file, recode(readFileSync(file)));
}

/** With shared strings, and a style for each kind of date and decimal, as Excel has them. */
async function workbook(
  connection: DuckDBConnection,
  query: string,
  file: string,
): Promise<void> {
  const result = await connection.runAndReadAll(query);
  const formats = result.columnTypes().map((type) => {
    if ("scale" in type) return `0.${"0".repeat(type.scale)}`;
    return { DATE: "yyyy-mm-dd", TIMESTAMP: "yyyy-mm-dd hh:mm:ss" }[`${type}`];
  });
  const cell = (value: unknown, at: number) => {
    const plain = typeof value === "bigint" ? Number(value) : value;
    const format = formats[at];
    return (plain !== null && format ? { value, format } : plain) as Cell;
  };
  const rows = result.getRowsJS().map((row) => row.map(cell));
  await writeExcelFile([result.columnNames(), ...rows]).toFile(file);
}
