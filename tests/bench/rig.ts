// What every measurement needs: a browser, a host and the user's choices.

import type { Browser, Page } from "playwright-core";
import { dataFile } from "./data.ts";
import type { Host } from "./host.ts";
import type { EngineName } from "./page/bench.ts";
import { WORK, type WorkName } from "./work.ts";

export interface Rig {
  browser: Browser;
  host: Host;
  engines: EngineName[];
  rows: number;
  /** How many timings a median is taken of. */
  runs: number;
}

/** A line of the report: what was measured, the result, and the goal. */
export type Finding = [string, string, string];

/** A page in a profile of its own, with nothing cached or stored. */
export async function newPage(rig: Rig): Promise<Page> {
  const page = await rig.browser.newPage({
    baseURL: rig.host.address,
    viewport: { width: 1440, height: 900 },
  });
  page.setDefaultTimeout(120_000);
  return page;
}

export async function withPage<T>(
  rig: Rig,
  use: (page: Page) => Promise<T>,
): Promise<T> {
  const page = await newPage(rig);
  try {
    return await use(page);
  } finally {
    await page.close();
  }
}

/** Gives an engine the work's files. False if it cannot do the work. */
export async function start(
  page: Page,
  engine: EngineName,
  work: WorkName,
  rows: number,
): Promise<boolean> {
  const files = WORK[work].files.map((name) => dataFile(name, rows));
  await page.goto("page/bench.html");
  await page.locator("input").setInputFiles(await Promise.all(files));
  return page.evaluate((it) => window.bench.start(it.engine, it.work), {
    engine,
    work,
  });
}

export function time(page: Page, gathers: boolean = true): Promise<number> {
  return page.evaluate((it) => window.bench.time(it), gathers);
}

/** A wasm memory never shrinks, so this is also the most that Rowplay's worker has held. */
export function workerBytes(page: Page): Promise<number> {
  // Once the module has started, its loader only hands back the exports.
  const size = "wasm_bindgen().then((wasm) => wasm.memory.buffer.byteLength)";
  return page.workers()[0].evaluate(size);
}
