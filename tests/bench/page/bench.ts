// What runs in the benchmark's own page. Each measurement gets a new one.

import type { Work } from "../work.ts";
import * as arquero from "./arquero.ts";
import type { Contender, Files, Start } from "./contender.ts";
import { digest } from "./digest.ts";
import * as duckdb from "./duckdb.ts";
import * as rowplay from "./rowplay.ts";

const ENGINES = {
  rowplay: rowplay.start,
  duckdb: duckdb.start,
  arquero: arquero.start,
} satisfies Record<string, Start>;
export type EngineName = keyof typeof ENGINES;

/** The files that were chosen in the page's file input. */
function files(): Files {
  const chosen = [...(document.querySelector("input")?.files ?? [])];
  return new Map(chosen.map((it) => [it.name.replace(".csv", ""), it]));
}

let contender: Contender;

const bench = {
  /** False if the engine cannot do this work. */
  async start(engine: EngineName, name: string, work: Work): Promise<boolean> {
    const started = await ENGINES[engine](name, work, files());
    if (started) contender = started;
    return Boolean(started);
  },

  /** Does the work once. The site gathers a result's columns only when they are read. */
  async time(gathers: boolean): Promise<number> {
    await contender.reset();
    const started = performance.now();
    await contender.run();
    if (gathers) await contender.gather?.();
    return performance.now() - started;
  },

  async digest(isOrdered: boolean): Promise<string> {
    return digest(await contender.csv(), isOrdered);
  },
};

declare global {
  interface Window {
    bench: typeof bench;
  }
}
window.bench = bench;
