// Measures the site itself, as a person uses it.

import { deflateSync } from "node:zlib";
import type { Page } from "playwright-core";
import lesson from "../../static/lessons/01-filter-and-derive.toml";
import { dataFile } from "./data.ts";
import { writeProject } from "./project.ts";
import { median, megabytes, ms } from "./report.ts";
import { type Finding, type Rig, withPage, workerBytes } from "./rig.ts";
import { inputs } from "./work.ts";

declare global {
  interface Window {
    /** When a cell was first painted. */
    shown: Promise<number>;
    /** How long the last input took to show in the grid. */
    answered: Promise<number>;
    /** The durations of the page's tasks of over 50 ms. */
    blocks: number[];
    /** The steps that the worker's last run did not take from its cache. */
    rerun: string[];
  }
}

/** Runs in the page, before its own scripts. */
function watch(): void {
  const painted = (isShown: () => boolean): Promise<number> =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!isShown()) return;
        observer.disconnect();
        requestAnimationFrame(() =>
          setTimeout(() => resolve(performance.now())),
        );
      });
      observer.observe(document, {
        subtree: true,
        childList: true,
        characterData: true,
      });
    });
  const cells = (): string =>
    [...document.querySelectorAll("[role=gridcell]")]
      .map((cell) => cell.textContent)
      .join("");
  window.shown = painted(() => cells() !== "");
  const onInput = ({ timeStamp }: Event): void => {
    const before = cells();
    const hasChanged = (): boolean => ![before, ""].includes(cells());
    window.answered = painted(hasChanged).then((now) => now - timeStamp);
  };
  addEventListener("input", onInput, { capture: true });

  window.blocks = [];
  new PerformanceObserver((tasks) => {
    window.blocks.push(...tasks.getEntries().map((task) => task.duration));
  }).observe({ type: "longtask" });

  window.Worker = class extends Worker {
    constructor(script: string | URL) {
      super(script);
      this.addEventListener("message", ({ data }) => {
        const steps: { name: string; cached: boolean }[] | undefined =
          data[0]?.Finished?.[1].steps;
        if (steps)
          window.rerun = steps.filter((it) => !it.cached).map((it) => it.name);
      });
    }
  };
}

/** How long an address takes to show its result, and how many bytes it fetches by then. */
function visit(rig: Rig, address: string): Promise<number[]> {
  return withPage(rig, async (page) => {
    await page.addInitScript(watch);
    // A new profile's window keeps the processor busy at first, whichever site follows.
    await page.waitForTimeout(1000);
    rig.host.sent = 0;
    await page.goto(address, { waitUntil: "commit" });
    return [await page.evaluate(() => window.shown), rig.host.sent];
  });
}

export async function firstVisit(rig: Rig): Promise<Finding[]> {
  const rounds: number[][] = [];
  for (let round = 0; round <= rig.runs; round++) {
    const own = await visit(rig, "site/");
    rounds.push([...own, ...(await visit(rig, "page/select-1.html"))]);
  }
  // The first round waits for the host to compress its files.
  const [ours, ourBytes, theirs, theirBytes] = rounds[0].map((_, n) =>
    median(rounds.slice(1).map((round) => round[n])),
  );
  return [
    [
      "Gzipped bytes before the first rows show",
      `${megabytes(ourBytes)}; DuckDB-Wasm ${megabytes(theirBytes)}`,
      "at most 1.4 MB",
    ],
    [
      "Time to the first rows, over DuckDB-Wasm's `select 1`",
      `${(ours / theirs).toFixed(2)}: ${ms(ours)} against ${ms(theirs)}`,
      "at most 0.5",
    ],
  ];
}

async function open(page: Page, pipeline: string): Promise<void> {
  await page.addInitScript(watch);
  await page.goto(`site/#v1.${deflateSync(pipeline).toString("base64url")}`);
}

async function select(page: Page, step: string): Promise<void> {
  await page.getByRole("status", { name: "Run" }).getByText("Ran in").waitFor();
  const canvas = page.getByRole("region", { name: "Canvas" });
  await canvas.getByRole("button", { name: step, exact: true }).click();
  await page
    .locator("[role=grid][aria-busy=false] [role=gridcell]")
    .first()
    .waitFor();
}

/** Gives the selected filter another condition, and says how long its rows took to show. */
async function edit(page: Page, condition: string): Promise<number> {
  await page.getByLabel("Condition", { exact: true }).fill(condition);
  const time = await page.evaluate(() => window.answered);
  await page.getByRole("status", { name: "Run" }).getByText("Ran in").waitFor();
  return time;
}

/** Twenty edits that each show other rows, with a pause before each. */
async function edits(
  page: Page,
  column: string,
  pause: number,
): Promise<string> {
  const times: number[] = [];
  for (let n = 0; n < 20; n++) {
    await page.waitForTimeout(pause);
    times.push(await edit(page, `${column} > ${n % 2 ? 0 : 2}`));
  }
  return `${ms(median(times))}; slowest of ${times.length}, ${ms(Math.max(...times))}`;
}

export function jobEdits(rig: Rig): Promise<Finding[]> {
  return withPage(rig, async (page) => {
    await open(page, lesson);
    await select(page, "Paid");
    const data = {
      files: writeProject("../../target/bench/project", 1000),
      items: [],
      dragOperationsMask: 1,
    };
    const browser = await page.context().newCDPSession(page);
    for (const type of ["dragEnter", "dragOver", "drop"] as const)
      await browser.send("Input.dispatchDragEvent", {
        type,
        x: 600,
        y: 300,
        data,
      });
    await page.getByRole("button", { name: "daily.kjb" }).waitFor();
    const started = performance.now();
    await page.getByRole("button", { name: "daily.kjb" }).click();
    const first = page.getByRole("button", { name: "Open Load sales 1" });
    await first.waitFor();
    const opened = performance.now() - started;
    await first.click();
    await select(page, "Has quantity");
    return [
      [
        "From choosing a PDI job of 63 steps to its drawing",
        ms(opened),
        "about a second",
      ],
      [
        "From an edit in its first flow to its rows",
        await edits(page, "quantity", 150),
        "within 50 ms",
      ],
    ];
  });
}

export function lessonEdits(rig: Rig): Promise<Finding[]> {
  return withPage(rig, async (page) => {
    await open(page, lesson);
    await select(page, "Paid");
    // These share the processor with the offline copy, and with the browser's optimiser.
    const atOnce = await edits(page, "QTY", 0);
    return [
      [
        "From an edit to its rows, on a lesson, at a typist's pace",
        await edits(page, "QTY", 150),
        "within 50 ms",
      ],
      ["The same without a pause, as a first visit opens", atOnce, ""],
    ];
  });
}

const LARGE = `format = 1
  ${inputs(["emp"])}
  [[steps]]
  name = "Sorted"
  kind = "sort"
  from = ["emp"]
  keys = [{ column = "ENAME" }]

  [[steps]]
  name = "Last"
  kind = "filter"
  from = ["Sorted"]
  condition = "SAL > 0"

  [files]
  "emp.csv" = { columns = ["ENAME", "SAL"] }`;

export function largeEdits(rig: Rig): Promise<Finding[]> {
  const [EARLY, ALL] = [10, 100];
  return withPage(rig, async (page) => {
    await open(page, LARGE);
    const chooser = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Add a file" }).click();
    await page.evaluate(() => (window.blocks = []));
    await (await chooser).setFiles(await dataFile("emp", rig.rows));
    await select(page, "Last");
    const [times, bytes]: number[][] = [[], []];
    const rerun = new Set<string>();
    for (let n = 1; n <= ALL; n++) {
      times.push(await edit(page, `SAL > ${(n % 2 ? 6000 : 1000) + n}`));
      for (const step of await page.evaluate(() => window.rerun))
        rerun.add(step);
      if (n === EARLY || n === ALL) bytes.push(await workerBytes(page));
    }
    const blocks = await page.evaluate(() => window.blocks);
    return [
      [
        "Editing the filter in read, sort, filter",
        `${ms(median(times))} to the rows; steps that ran again: ${[...rerun].join(", ")}`,
        "only Last",
      ],
      [
        "The page's longest block, from the upload on",
        blocks.length ? ms(Math.max(...blocks)) : "under 50 ms",
        "at most 100 ms",
      ],
      [
        `The worker's memory after ${EARLY} and ${ALL} of those edits`,
        bytes.map(megabytes).join(" and "),
        "no growth",
      ],
    ];
  });
}
