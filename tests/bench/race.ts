// Each engine does the same work on the same files.

import type { Page } from "playwright-core";
import type { EngineName } from "./page/bench.ts";
import { median, megabytes, ms } from "./report.ts";
import {
  type Entry,
  entry,
  type Finding,
  newPage,
  type Rig,
  start,
  time,
  withPage,
  workerBytes,
} from "./rig.ts";
import { SHAPE_GOALS } from "./shapes.ts";

type ByEngine<T> = Partial<Record<EngineName, T>>;

export const HEADINGS = [
  "Work",
  "Rowplay",
  "DuckDB-Wasm",
  "Arquero",
  "Over DuckDB",
  "Goal",
  "Over Arquero",
  "First run, over DuckDB's",
];

export interface Result {
  work: string;
  /** Under `HEADINGS`. */
  row: string[];
  warm: ByEngine<number>;
}

/** The first run warms the browser's compiler up, and is given apart. */
export async function race(rig: Rig, entered: Entry): Promise<Result> {
  const work = entered.name;
  const { title, goal, isOrdered = false } = entered.work;
  const lanes: { engine: EngineName; page: Page; times: number[] }[] = [];
  for (const engine of rig.engines) {
    const page = await newPage(rig);
    if (await start(page, engine, entered))
      lanes.push({ engine, page, times: [] });
    else await page.close();
  }
  // In turn, so that a slow spell of the machine falls on all of them.
  for (let run = 0; run <= rig.runs; run++) {
    for (const { page, times } of lanes) times.push(await time(page));
  }
  const warm: ByEngine<number> = {};
  const first: ByEngine<number> = {};
  const digests: ByEngine<string> = {};
  for (const { engine, page, times } of lanes) {
    first[engine] = times[0];
    warm[engine] = median(times.slice(1));
    if (lanes.length > 1)
      digests[engine] = await page.evaluate(
        (it) => window.bench.digest(it),
        isOrdered,
      );
    await page.close();
  }
  if (new Set(Object.values(digests)).size > 1) {
    throw new Error(
      `the results of ${work} differ: ${JSON.stringify(digests)}`,
    );
  }
  const row = [
    title,
    ...[warm.rowplay, warm.duckdb, warm.arquero].map((it) =>
      it ? ms(it) : "",
    ),
    ratio(warm.rowplay, warm.duckdb),
    String(goal ?? ""),
    ratio(warm.rowplay, warm.arquero),
    ratio(first.rowplay, first.duckdb),
  ];
  return { work, row, warm };
}

/** The median and the worst of the `sql-*` lines that both engines ran. */
export function shapeSummary(results: Result[]): Finding[] {
  const shapes = results.flatMap(({ work, warm: { rowplay, duckdb } }) =>
    work.startsWith("sql-") && rowplay && duckdb
      ? [{ work, over: rowplay / duckdb }]
      : [],
  );
  if (shapes.length === 0) return [];
  const middle = median(shapes.map((it) => it.over));
  const worst = shapes.reduce((a, b) => (b.over > a.over ? b : a));
  return [
    [
      `Median of ${shapes.length} SQL shapes, over DuckDB`,
      middle.toFixed(2),
      `at most ${SHAPE_GOALS.median}`,
    ],
    [
      "The worst of them",
      `${worst.over.toFixed(2)}: ${worst.work}`,
      `at most ${SHAPE_GOALS.worst}`,
    ],
  ];
}

function ratio(ours?: number, theirs?: number): string {
  return ours && theirs ? (ours / theirs).toFixed(2) : "";
}

export async function peakMemory(rig: Rig): Promise<Finding[]> {
  const peak = (gathers: boolean): Promise<string> =>
    withPage(rig, async (page) => {
      await start(page, "rowplay", await entry("scenario-1", rig.rows));
      await time(page, gathers);
      return megabytes(await workerBytes(page));
    });
  const result = `${await peak(false)}; with every column of Target gathered, ${await peak(true)}`;
  return [["Peak memory of scenario 1", result, "under 400 MB"]];
}

/** Each run is a new worker's first, so that both sizes pay for the memory that they take. */
export async function tenfold(rig: Rig): Promise<Finding[]> {
  const measure = async (rows: number): Promise<[number, number]> => {
    const times: number[] = [];
    let bytes = 0;
    while (times.length < Math.min(rig.runs, 3)) {
      await withPage(rig, async (page) => {
        await start(page, "rowplay", await entry("whole", rows));
        times.push(await time(page));
        bytes = await workerBytes(page);
      });
    }
    return [median(times), bytes];
  };
  const [once] = await measure(rig.rows);
  const [tenTimes, bytes] = await measure(rig.rows * 10);
  return [
    [
      "Read, filter and group ten times the rows",
      `${(tenTimes / once).toFixed(1)} times as long: ${ms(tenTimes)} against ${ms(once)}, in ${megabytes(bytes)}`,
      "at most 13 times",
    ],
  ];
}
