// The page's wasm and the light worker's each come in two parts, unless the site is built with --dev.

import { expect } from "./support/fixtures.ts";
import { type Host, NOTE, release, test } from "./support/host.ts";

const LATE = /_late\.wasm$/;

/** Publishes the site with empty files for its late parts. Returns what mends them. */
function withhold(host: Host): () => void {
  const files = release(1);
  const late = [...files.keys()].filter((name) => LATE.test(name));
  test.skip(late.length === 0, "this site is not split");
  host.publish("", files);
  for (const name of late) host.files.set(name, "");
  return () => host.publish("", files);
}

test("the first rows and the first edits need no late part", async ({
  host,
  visit,
}) => {
  withhold(host);
  const app = await visit(host.address + NOTE);
  // It names the stub that was called: see docs/building.md.
  app.page.on("console", (message) => {
    if (message.type() === "info") console.log(message.text());
  });
  await app.page.goto(host.address);
  await app.ran();
  const steps = ["EMP", "Pad EMP", "Union", "Carry", "Target", "Sorter"];
  for (const step of steps) await app.step(step).click();
  await app.choose("NULL is", "high");
  await app.step("Target").click();
  await expect(app.grid).not.toContainText("ACCOUNTING");
  await app.page.keyboard.press("ControlOrMeta+z");
  await expect(app.grid).toContainText("ACCOUNTING");

  await app.step("Employees only").click();
  await app.field("Condition").clear();
  await app.field("Condition").pressSequentially("UPPER(JOB) = 'CLERK' AND SA");
  await app.page.keyboard.press("Escape");
  await expect(app.form.getByRole("note", { name: "error" })).toBeVisible();
  await app.field("Condition").fill("UPPER(JOB) = 'CLERK' AND SAL * 2 > 2000");
  await app.expectRows("ENAME", "MILLER", "ADAMS");
  await app.field("Step name").fill("Clerks");

  for (const kind of ["Filter", "Expression", "Sort", "Aggregate"])
    await app.add(kind);
  await app.upload("mine.csv", "Name,Pay,Day\nAda,1.5,2020-01-31\n");
  await app.expectRows("Name,Pay,Day", "Ada,1.5,2020-01-31");
  await app.saved();
});

test("what is needed before its part has come waits for it", async ({
  host,
  visit,
}) => {
  const supply = withhold(host);
  const app = await visit(host.address);
  await app.ran();
  // Both parts have failed to come in the background, and the page's fails once more.
  await expect
    .poll(() => new Set(host.asked.filter((it) => LATE.test(it))).size)
    .toBe(2);
  const told: string[] = [];
  app.page.on("dialog", async (dialog) => {
    told.push(dialog.message());
    supply();
    await dialog.accept();
  });
  await app.button("Learn").click();
  await expect(app.page.getByRole("dialog")).toBeVisible();
  expect(told).toEqual([expect.stringContaining("Check your connection")]);
  await app.button("Close").click();

  await app.step("Employees only").click();
  await app.field("Condition").fill("REG_MATCH(ENAME, 'K.*')");
  await app.expectRows("ENAME", "KING");
});
