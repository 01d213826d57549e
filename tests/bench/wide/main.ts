// `cargo xtask bench wide`: every kind of work, at a small and a large size.

import { parseArgs } from "node:util";
import { count, median, ms, printHeadings, printRow } from "../report.ts";
import { withRig } from "../rig.ts";
import { type Line, lines } from "./lines.ts";
import { raceInPage } from "./page.ts";
import { race, type Times } from "./race.ts";

const GOALS = { median: 0.5, worst: 1.5 };

interface Ratio {
  name: string;
  over: number;
}

function chosen(words: string[], all: Line[]): Line[] {
  const unknown = words.find(
    (word) => !all.some((it) => it.name.includes(word)),
  );
  if (unknown !== undefined)
    throw new Error(`no line has "${unknown}" in its name`);
  return all.filter(
    ({ name }) =>
      words.length === 0 || words.some((word) => name.includes(word)),
  );
}

function summary(rows: number, ratios: Ratio[]): string[] {
  const worst = ratios.reduce((a, b) => (b.over > a.over ? b : a));
  return [
    rows.toLocaleString("en"),
    String(ratios.length),
    median(ratios.map((it) => it.over)).toFixed(2),
    `${worst.over.toFixed(2)}: ${worst.name}`,
    String(ratios.filter((it) => it.over > GOALS.worst).length),
  ];
}

/** Prints a row for each line, and gives those that were timed beside DuckDB. */
async function measure(
  title: string,
  asked: Line[],
  time: (line: Line) => Promise<Times>,
): Promise<Ratio[]> {
  printHeadings([title, "Rowplay", "Beside", "Ratio"]);
  const ratios: Ratio[] = [];
  for (const line of asked) {
    try {
      const { ours, theirs } = await time(line);
      const over = ours / theirs;
      printRow([
        line.name,
        ms(ours),
        `${line.beside ?? "DuckDB"}, ${ms(theirs)}`,
        over.toFixed(2),
      ]);
      if (!line.beside) ratios.push({ name: line.name, over });
    } catch (error) {
      // The other lines still tell something.
      printRow([line.name, "", "", `failed: ${(error as Error).message}`]);
      process.exitCode = 1;
    }
  }
  return ratios;
}

export async function wide(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      rows: { type: "string", default: "5000,500000" },
      runs: { type: "string", default: "3" },
      page: { type: "boolean", default: false },
    },
  });
  const all = lines();
  const asked = chosen(positionals, all);
  const runs = count("runs", values.runs);
  const summaries: string[][] = [];
  for (const rows of values.rows.split(",").map((it) => count("rows", it))) {
    const title = `${rows.toLocaleString("en")} rows`;
    const ratios = values.page
      ? await withRig({ engines: ["rowplay", "duckdb"], rows, runs }, (rig) =>
          measure(
            title,
            asked.filter((it) => it.page),
            (line) => raceInPage(rig, line),
          ),
        )
      : await measure(title, asked, (line) =>
          race(
            line,
            all.find((it) => it.name === line.beside),
            rows,
            runs,
          ),
        );
    if (ratios.length > 0) summaries.push(summary(rows, ratios));
  }
  printHeadings([
    "Rows",
    "Lines beside DuckDB",
    `Median; goal ${GOALS.median}`,
    "Worst",
    `Over ${GOALS.worst}`,
  ]);
  summaries.forEach(printRow);
}
