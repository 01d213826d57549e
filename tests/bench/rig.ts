// What every measurement needs: a browser, a host and the user's choices.

import { type Browser, chromium, type Page } from "playwright-core";
import { dataFile, type FileName } from "./data.ts";
import { Host } from "./host.ts";
import type { EngineName } from "./page/bench.ts";
import { WORK, type Work, type WorkName } from "./work.ts";

export interface Rig {
  browser: Browser;
  host: Host;
  engines: EngineName[];
  rows: number;
  /** How many timings a median is taken of. */
  runs: number;
}

/** Starts a browser and a host for as long as `use` takes. */
export async function withRig<T>(
  choices: Omit<Rig, "browser" | "host">,
  use: (rig: Rig) => Promise<T>,
): Promise<T> {
  const browser = await chromium.launch({
    executablePath: process.env.ROWPLAY_CHROMIUM || undefined,
    // The browser makes no connections of its own.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
  const host = await Host.start();
  try {
    return await use({ browser, host, ...choices });
  } finally {
    await browser.close();
    host.stop();
  }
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

/** Work, with the paths of its files. */
export interface Entry {
  name: string;
  work: Work;
  paths: string[];
}

export async function entry(name: WorkName, rows: number): Promise<Entry> {
  const work = WORK[name];
  const paths = work.files.map((file) => dataFile(file as FileName, rows));
  return { name, work, paths: await Promise.all(paths) };
}

/** Gives an engine the work's files. False if it cannot do the work. */
export async function start(
  page: Page,
  engine: EngineName,
  { name, work, paths }: Entry,
): Promise<boolean> {
  await page.goto("page/bench.html");
  await page.locator("input").setInputFiles(paths);
  return page.evaluate(
    (it) => window.bench.start(it.engine, it.name, it.work),
    { engine, name, work },
  );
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
