import { readFileSync } from "node:fs";
import { expect, test } from "./support/fixtures.ts";

/** Each takes away what an older browser lacks. */
const LACKS: Record<string, () => void> = {
  "light-dark()": () => {
    CSS.supports = (...asked: string[]) => !asked.join().includes("light-dark");
  },
  "alternative text in CSS": () => {
    CSS.supports = (...asked: string[]) => !asked.join().includes("/");
  },
  WebAssembly: () => Reflect.deleteProperty(window, "WebAssembly"),
  SIMD: () => {
    WebAssembly.validate = (bytes) => !(bytes as Uint8Array).includes(0x7b);
  },
};

for (const [feature, prepare] of Object.entries(LACKS)) {
  test(`a browser without ${feature} gets a message, and starts nothing`, async ({
    visit,
  }) => {
    const { page } = await visit("./", { prepare });
    await expect(page.getByRole("heading")).toHaveText(
      "Rowplay cannot run in this browser",
    );
    await expect(page.locator("script")).toHaveCount(1);
    expect(page.workers()).toEqual([]);
  });
}

test("the message names the versions that the manual does", async ({
  visit,
}) => {
  const { page } = await visit("./", { prepare: LACKS.WebAssembly });
  const manual = readFileSync(
    new URL("../../docs/page.md", import.meta.url),
    "utf8",
  );
  const named = (await page.getByRole("main").innerText()).matchAll(
    /(\w+) (\d[\d.]*)/g,
  );
  const rows = [...named].map(([, name, version]) => `${name} | ${version} |`);
  expect(rows.filter((row) => manual.includes(row))).toHaveLength(3);
});
