import { mkdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, test } from "./support/fixtures.ts";
import { ENDLESS, textOf, type Rowplay } from "./support/rowplay.ts";

const NIGHTLY = `databases.main.setup = "CREATE TABLE Log (N INT)"
runs = [{ name = "Day 1" }, { name = "Day 2" }]
steps = [
  { name = "Read", kind = "file_input", file = "c.csv" },
  { name = "Write", kind = "table_output", from = ["Read"], table = "Log" },
]
`;

async function expectLog(app: Rowplay, ...rows: string[]): Promise<void> {
  await app.ran();
  await app.tab("Database");
  await app.expectRows("N", ...rows);
}

test("a run's own file leaves the first run's alone, and outlasts its replacing", async ({
  app,
}) => {
  await app.open(NIGHTLY);
  await app.settled();
  await app.upload("c.csv", "N\n1\n");
  await app.button("Databases, variables").click();
  await app.choose("Change a file in Run 2", "c.csv");
  await app.upload("c.csv", "N\n2\n", app.button("Replace"));
  await expectLog(app, "1", "2");

  await app.step("Read").click();
  await app.upload("new.csv", "N\n3\n", app.button("Replace"));
  await expectLog(app, "3", "2");
});

test("two files of one name are both kept, together or one after the other", async ({
  app,
}) => {
  await app.menu("File", "New pipeline");
  await app.pick([{ "a.csv": "N\n1\n" }, { "a.csv": "N\n2\n" }]);
  await app.step("a (2)").click();
  await app.expectRows("N", "2");
  await app.step("a").click();
  await app.expectRows("N", "1");

  await app.drop("a.csv", "N\n3\n");
  await app.expectRows("N", "3");
  await app.button("Keep both").click();
  await app.expectRows("N", "1");
  await app.choose("File", "a (3).csv");
  await app.expectRows("N", "3");
});

test("files that come with a pipeline go to it, and not to the one that was open", async ({
  app,
}) => {
  await app.menu("File", "New pipeline");
  await app.page.getByLabel("Title").fill("Earlier");
  await app.upload("c.csv", "N\n1\n");
  await app.expectRows("N", "1");
  await app.pick([
    { "c.csv": "N\n2\n" },
    { "p.toml": `format = 1\n${NIGHTLY}` },
  ]);
  await expect(app.step("Write")).toBeVisible();
  await expectLog(app, "2", "2");
  await expect(app.canvas.locator(".step")).toHaveCount(2);
  await app.menu("File", "Earlier");
  await app.expectRows("N", "1");
});

test("an upload does not depend on the file on disk", async ({ app }, info) => {
  const file = info.outputPath("d.csv");
  await mkdir(path.dirname(file), { recursive: true });
  await app.menu("File", "New pipeline");
  for (const text of ["N\n1\n", "N\n22\n"]) {
    await writeFile(file, text);
    await app.pick([file]);
    await app.expectRows(...text.trim().split("\n"));
    await app.saved();
  }
  await rm(file);
  expect(textOf(await app.share("d.csv"))).toContain("N\n22");
  await app.button("Undo").click();
  await app.expectRows("N", "1");
  await app.saved();
  await app.page.reload();
  await app.expectRows("N", "1");
});

test("the page asks for lasting storage, and says what a lasting copy takes", async ({
  visit,
}) => {
  const app = await visit("./", {
    prepare: () => {
      if (!navigator.storage) return;
      navigator.storage.persist = async () =>
        !(document.body.dataset.asked = "yes");
    },
  });
  await app.ran();
  await app.upload("e.csv", "N\n1\n");
  await expect(app.page.locator("body")).toHaveAttribute("data-asked", "yes");
  await app.download(() => app.menu("File", "Save"));
  await expect(app.notice).toContainText("does not hold e.csv");
  const whole = await app.download(() =>
    app.button("Save with uploads").click(),
  );
  expect(whole.text).toContain("upload = true");
  await app.menu("File", "Your pipelines…");
  await expect(app.page.getByRole("dialog")).toContainText("after seven days");
});

test("text that is not valid yet is not dropped by a form or a drag", async ({
  app,
}) => {
  const text = `${await app.text()}\nmy work = `;
  await app.tab("Text");
  const field = app.page.getByLabel("Pipeline text");
  await field.fill(text);
  await app
    .step("Sorter")
    .dragTo(app.canvas, { targetPosition: { x: 300, y: 30 } });
  await app.step("Sorter").click();
  await app.form.getByRole("checkbox").first().click();
  await expect(app.notice).toContainText("not valid TOML yet");
  await expect(field).toHaveValue(text);
  await app.button("Discard what is not valid").click();
  await expect(field).not.toHaveValue(/my work/);
});

test("each run's files can be downloaded", async ({ app }) => {
  await app.open(String.raw`files = { "a.csv" = "N\n1\n", "b.csv" = "N\n2\n" }
runs = [{ name = "Monday" }, { name = "Tuesday", files = { "a.csv" = "b.csv" } }]
steps = [
  { name = "Read", kind = "file_input", file = "a.csv" },
  { name = "Write", kind = "file_output", from = ["Read"], file = "out.csv" },
]`);
  await app.ran();
  const first = await app.download(() => app.menu("Download", "Monday"));
  expect(first.text).toMatch(/N\s+1/);
  await expect(app.button("Download 2 files as a zip")).toBeVisible();
});

test("a guessed encoding is said, written down, and read alike everywhere", async ({
  visit,
}) => {
  // "Łódź" and "Kraków" in windows-1250.
  const polish = Buffer.from("MIASTO\n\xa3\xf3d\x9f\nKrak\xf3w\n", "latin1");
  const app = await visit("./", { locale: "pl-PL" });
  await app.ran();
  await app.menu("File", "New pipeline");
  await app.upload("miasta.csv", polish);
  await app.expectRows("MIASTO", "Łódź", "Kraków");
  await expect(app.form).toContainText(/windows-1250.*Łódź|Łódź.*windows-1250/);
  await expect(app.field("Encoding")).toHaveValue("windows-1250");

  const other = await visit(await app.share("miasta.csv"));
  await other.expectRows("MIASTO", "Łódź", "Kraków");
  await other
    .field("Readings")
    .getByRole("button", { name: /windows-1252/ })
    .click();
  await other.expectRows("MIASTO", "£ódŸ", "Kraków");
});

test("a workbook in a link has only the values of the sheet that is read", async ({
  app,
  visit,
}) => {
  const workbook = await app.download(() =>
    app.menu("Download", "Excel workbook"),
  );
  await app.menu("File", "New pipeline");
  await app.upload("book.xlsx", workbook.bytes);
  await expect(app.step("book")).toBeVisible();
  await app.ran();
  const rows = await app.cells();
  await app.button("Share").click();
  await app.page.getByLabel("Include book.xlsx").check();
  await expect(app.page.getByRole("dialog")).toContainText(
    "only the values in “Carry”",
  );
  const other = await visit(
    await app.page.getByRole("textbox", { name: "Link" }).inputValue(),
  );
  await other.ran();
  expect(await other.cells()).toEqual(rows);
});

const QUERY = `steps = [{ name = "Query", kind = "table_input", sql = "SELECT 1 AS n" }]`;

test("a download during a run waits for a run to finish", async ({ app }) => {
  await app.open(QUERY);
  await app.expectRows("n", "1");
  await app.field("Or a query").fill(ENDLESS);
  const started = app.page.waitForEvent("download");
  await app.menu("Download", "CSV");
  await expect(app.status).toContainText("then downloading");
  await app.field("Or a query").fill("SELECT 600 AS n");
  const chunks = await (await (await started).createReadStream()).toArray();
  expect(Buffer.concat(chunks).toString()).toContain("600");
});

test("a copy during a run waits for a run to finish", async ({ app }) => {
  await app.open(QUERY);
  await app.expectRows("n", "1");
  await app.field("Or a query").fill(ENDLESS);
  await app.menu("Download", "Copy to the clipboard");
  await app.field("Or a query").fill("SELECT 600 AS n");
  await expect(app.notice).toContainText("Copied");
  expect(await app.clipboard()).toContain("600");
});

test("an error that was mended does not stay after Stop", async ({ app }) => {
  await app.open(QUERY.replace("SELECT", "SELEKT"));
  await expect(app.status).toContainText("1 error");
  await app.field("Or a query").fill(ENDLESS);
  await app.button("Stop").click();
  await expect(app.page.locator(".problem")).toHaveCount(0);
});

test("a file that is left out of a link gives away no cell", async ({
  app,
}) => {
  await app.menu("File", "New pipeline");
  await app.upload("people.csv", "Smith,Leeds,diabetes\nJones,York,none\n");
  await app.add("Sort");
  await app.button("Share").click();
  const dialog = app.page.getByRole("dialog");
  await expect(dialog).toContainText(
    "Only the name of people.csv, and of its column Smith",
  );
  expect(
    textOf(await dialog.getByRole("textbox", { name: "Link" }).inputValue()),
  ).not.toMatch(/Leeds|diabetes/);
});
