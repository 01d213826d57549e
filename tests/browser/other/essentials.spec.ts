import { writeFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import type { Host } from "../support/host.ts";
import { textOf } from "../support/rowplay.ts";
import { site, test } from "./fixtures.ts";
import { CONTROL, ENTER, type Session } from "./webdriver.ts";

const STAFF = "Name,Pay\nZoë,3000\nBo,800\n";
const STAFF_CELLS: string[] = ["Zoë", "3000", "Bo", "800"];

test.beforeEach(({ tab }) => ran(tab));

async function ran(tab: Session): Promise<void> {
  await tab.find(["[aria-label=Run][aria-busy=false]", "Ran in"]);
}

async function expectCells(tab: Session, cells: string[]): Promise<void> {
  await expect.poll(() => tab.texts(".rows [role=gridcell]")).toEqual(cells);
  await ran(tab);
}

async function upload(tab: Session): Promise<void> {
  const file = test.info().outputPath("staff.csv");
  await writeFile(file, STAFF);
  await tab.type("nav input[type=file]", file);
  await expectCells(tab, STAFF_CELLS);
}

async function saved(tab: Session): Promise<void> {
  await tab.find(["[aria-label=Storage]", "Saved in this browser"]);
}

/** What Ctrl+V gives in another page. */
async function pasted(tab: Session, host: Host): Promise<string> {
  await tab.goto(`${host.address}notes.html`);
  await tab.click("textarea");
  await tab.press(CONTROL, "v");
  const text = (): Promise<string> =>
    tab.evaluate(() => document.querySelector("textarea")!.value);
  await expect.poll(text).not.toBe("");
  return text();
}

test("a first visit runs the example, and explains a row", async ({ tab }) => {
  await tab.click(["[role=gridcell]", "SMITH"]);
  await tab.find([".explanation", "line 2"]);
});

test("an upload is filtered, and is still there after a reload", async ({
  tab,
}) => {
  await upload(tab);
  await tab.type("[aria-label='Add a step']", "Filter");
  await tab.find("#found-0");
  await tab.press(ENTER);
  await tab.click("textarea[aria-label=Condition]");
  await tab.press(CONTROL, "a");
  await tab.type("textarea[aria-label=Condition]", "Pay > 2000");
  await expectCells(tab, ["Zoë", "3000"]);
  await saved(tab);
  await tab.reload();
  await expectCells(tab, ["Zoë", "3000"]);
});

test("a copied link opens with its upload", async ({ host, tab }) => {
  await upload(tab);
  await tab.click(["header button", "Share"]);
  await tab.click(["dialog label", "staff.csv"]);
  const link = (): Promise<string> =>
    tab.evaluate(
      () =>
        document.querySelector<HTMLInputElement>("[aria-label=Link]")!.value,
    );
  await expect(async () =>
    expect(textOf(await link())).toContain("Zoë"),
  ).toPass();
  await tab.click(["button", "Copy link"]);
  await tab.find(["button", "Copied"]);
  await tab.goto(await pasted(tab, host));
  await expectCells(tab, STAFF_CELLS);
});

test("rows are copied", async ({ host, tab }) => {
  await upload(tab);
  await tab.click(["button", "Download"]);
  await tab.click(["[role=menuitem]", "Copy to the clipboard"]);
  await tab.find([".notice", "Copied"]);
  expect(await pasted(tab, host)).toBe("Name\tPay\nZoë\t3000\nBo\t800\n");
});

test("steps are copied", async ({ host, tab }) => {
  await tab.click([".step > button", "EMP"]);
  await tab.press(CONTROL, "a");
  await tab.click(["[role=toolbar] button", "Copy"]);
  await tab.find([".notice", "Copied"]);
  expect(await pasted(tab, host)).toContain('[[steps]]\nname = "EMP"');
});

test("a browser that lacks a feature gets a message", async ({ host, tab }) => {
  host.publish("old/", site("delete window.WebAssembly"));
  await tab.goto(`${host.address}old/`);
  expect(await tab.texts("h1")).toEqual(["Rowplay cannot run in this browser"]);
});

test("after one visit the site works offline", async ({ host, tab }) => {
  await expect
    .poll(() => tab.evaluate(() => navigator.serviceWorker.controller?.state))
    .toBe("activated");
  host.isDown = true;
  // Under WebDriver, Firefox reloads past the service worker.
  await tab.goto("about:blank");
  await tab.goto(host.address);
  await ran(tab);
  await upload(tab);
});
