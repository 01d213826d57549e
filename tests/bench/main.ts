// `cargo xtask bench`: prints the tables of docs/performance.md.

import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import type { EngineName } from "./page/bench.ts";
import {
  HEADINGS,
  peakMemory,
  race,
  type Result,
  shapeSummary,
  tenfold,
} from "./race.ts";
import { count, printHeadings, printRow } from "./report.ts";
import { entry, type Finding, type Rig, withRig } from "./rig.ts";
import { SHAPES } from "./shapes.ts";
import { firstVisit, jobEdits, largeEdits, lessonEdits } from "./site.ts";
import { wide } from "./wide/main.ts";
import { WORK, type WorkName } from "./work.ts";

const ENGINES: EngineName[] = ["rowplay", "duckdb", "arquero"];
const RACES = Object.keys(WORK) as WorkName[];
const OTHERS: Record<string, (rig: Rig) => Promise<Finding[]>> = {
  visit: firstVisit,
  lesson: lessonEdits,
  job: jobEdits,
  edits: largeEdits,
  memory: peakMemory,
  tenfold,
};

/** Those of `known` that were asked for, or all of them. */
function chosen<T extends string>(asked: string[], known: T[]): T[] {
  const unknown = asked.find((name) => !known.includes(name as T));
  if (unknown !== undefined) {
    throw new Error(
      `there is no "${unknown}"; choose from ${known.join(", ")}`,
    );
  }
  return known.filter((name) => asked.length === 0 || asked.includes(name));
}

async function measure(rig: Rig, lines: string[]): Promise<void> {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(
    `${rig.rows.toLocaleString("en")} rows, medians of ${rig.runs}; ` +
      `Chromium ${rig.browser.version()} on ${cpus().length} × ${cpus()[0].model}, ${memory}`,
  );
  const races = RACES.filter((name) => lines.includes(name));
  if (races.length > 0) printHeadings(HEADINGS);
  const results: Result[] = [];
  for (const name of races) {
    const result = await race(rig, await entry(name, rig.rows));
    printRow(result.row);
    results.push(result);
  }
  const summary = shapeSummary(results);
  const others = lines.filter((name) => name in OTHERS);
  if (summary.length + others.length > 0)
    printHeadings(["Measure", "Result", "Goal"]);
  summary.forEach(printRow);
  for (const name of others) (await OTHERS[name](rig)).forEach(printRow);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rows: { type: "string", default: "1000000" },
      runs: { type: "string", default: "5" },
      engines: { type: "string" },
    },
  });
  const asked = positionals.flatMap((it) =>
    it === "sql" ? Object.keys(SHAPES) : [it],
  );
  const lines = chosen(asked, [...RACES, ...Object.keys(OTHERS)]);
  const choices = {
    engines: chosen(values.engines?.split(",") ?? [], ENGINES),
    rows: count("rows", values.rows),
    runs: count("runs", values.runs),
  };
  await withRig(choices, (rig) => measure(rig, lines));
}

const [first, ...rest] = process.argv.slice(2);
(first === "wide" ? wide(rest) : main()).catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
