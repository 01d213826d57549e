// Whole runs of the command beside native DuckDB, from the files to a file of the result.

import { spawnSync } from "node:child_process";
import { closeSync, openSync, writeFileSync } from "node:fs";
import path from "node:path";
import { writeProject } from "../project.ts";
import { median } from "../report.ts";
import { digest, quoted, withDuckDb } from "./duckdb.ts";
import { dataFile, folder } from "./files.ts";
import type { Line } from "./lines.ts";

const COMMAND = path.resolve(
  process.env.ROWPLAY_COMMAND ?? "../../target/release/rowplay",
);
/** A run that takes longer is quadratic, and is not waited for. */
const PATIENCE_MS = 30_000;

export interface Times {
  ours: number;
  theirs: number;
}

/** Runs the command in the files' folder, and gives its time. */
function rowplay(rows: number, args: string[], printsTo: string): number {
  const cwd = folder(rows);
  const output = openSync(path.join(cwd, printsTo), "w");
  const started = performance.now();
  const { status, stderr, error } = spawnSync(COMMAND, args, {
    cwd,
    stdio: ["ignore", output, "pipe"],
    timeout: PATIENCE_MS,
  });
  const time = performance.now() - started;
  closeSync(output);
  if (status !== 0) throw error ?? new Error(String(stderr).trim());
  return time;
}

function ours(line: Line, rows: number, printsTo: string): number {
  const file = `${line.name}.toml`;
  writeFileSync(path.join(folder(rows), file), line.toml);
  const result = line.table ? ["--table", line.table] : ["--show", "Result"];
  const [verb, ...rest] = line.command ?? [
    "run",
    ...(line.writes ? ["--out", "out"] : [...result, "--format", "csv"]),
  ];
  const subject = verb === "import" ? "project" : file;
  return rowplay(rows, [verb, subject, ...rest], printsTo);
}

/** Opening the database is not timed, though starting Rowplay is. */
function duckDb(line: Line, rows: number): Promise<number> {
  const file = path.join(folder(rows), `theirs.${line.writes ?? "csv"}`);
  const options = file.endsWith(".json") ? "(ARRAY)" : "";
  return withDuckDb(folder(rows), async (connection) => {
    const started = performance.now();
    await connection.run(
      `${line.statements};\nCOPY (${line.query}) TO ${quoted(file)} ${options}`,
    );
    return performance.now() - started;
  });
}

/** Puts a written file's rows into a CSV file. */
function readBack(file: string, rows: number, into: string): void {
  const toml = `format = 1\nsteps = [{ name = "In", kind = "file_input", file = "${file}" }]`;
  writeFileSync(path.join(folder(rows), "read-back.toml"), toml);
  const args = ["run", "read-back.toml", "--show", "In", "--format", "csv"];
  rowplay(rows, args, into);
}

async function compare(line: Line, rows: number, rival?: Line): Promise<void> {
  if (line.writes) readBack(`out/${line.writes}`, rows, "ours.csv");
  const written = rival
    ? rival.writes && `out/${rival.writes}`
    : line.writes && `theirs.${line.writes}`;
  if (written) readBack(written, rows, "theirs.csv");
  const [one, other] = await Promise.all(
    ["ours.csv", "theirs.csv"].map((it) =>
      digest(path.join(folder(rows), it), line.ordered ?? false),
    ),
  );
  if (one !== other) throw new Error(`${one}, against ${other}`);
  if (one.startsWith("0 rows")) throw new Error("it gives no rows");
}

/** `rival` is the line that it is timed beside, if not beside DuckDB. */
export async function race(
  line: Line,
  rival: Line | undefined,
  rows: number,
  runs: number,
): Promise<Times> {
  for (const name of [...line.files, ...(rival?.files ?? [])])
    await dataFile(name, rows);
  if (line.command?.[0] === "import")
    writeProject(path.join(folder(rows), "project"), rows);
  const times: Times[] = [];
  // In turn, so that a slow spell of the machine falls on both.
  while (times.length < runs) {
    times.push({
      ours: ours(line, rows, "ours.csv"),
      theirs: rival
        ? ours(rival, rows, "theirs.csv")
        : await duckDb(line, rows),
    });
  }
  if (!line.command) await compare(line, rows, rival);
  return {
    ours: median(times.map((it) => it.ours)),
    theirs: median(times.map((it) => it.theirs)),
  };
}
