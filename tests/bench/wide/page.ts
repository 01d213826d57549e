// A line of the wide set in the page's worker, beside DuckDB-Wasm.

import path from "node:path";
import { race } from "../race.ts";
import type { Rig } from "../rig.ts";
import type { Work } from "../work.ts";
import { dataFile } from "./files.ts";
import type { Line } from "./lines.ts";
import type { Times } from "./race.ts";

export async function raceInPage(rig: Rig, line: Line): Promise<Times> {
  const paths: string[] = [];
  for (const name of line.files) paths.push(await dataFile(name, rig.rows));
  const work: Work = {
    title: line.name,
    files: line.files.map((it) => path.parse(it).name),
    needsFull: true,
    isLoaded: false,
    isOrdered: line.ordered,
    pipeline: line.toml.replace(/^format = 1/, ""),
    result: line.table
      ? { Table: { database: "main", table: line.table } }
      : undefined,
    sql: `${line.statements};\nCREATE TABLE result AS ${line.query}`.replaceAll(
      "CREATE TABLE",
      "CREATE OR REPLACE TABLE",
    ),
  };
  const { warm } = await race(rig, { name: line.name, work, paths });
  return { ours: warm.rowplay!, theirs: warm.duckdb! };
}
