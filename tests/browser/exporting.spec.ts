import { inflateRawSync } from "node:zlib";
import type { Locator } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { linkTo, type Rowplay } from "./support/rowplay.ts";

const PAY = `title = "Pay"
files."pay.csv" = "Name,Pay\\nAda,30\\nBob,10\\n"
steps = [
  { name = "Read", kind = "file_input", file = "pay.csv" },
  { name = "Rich", kind = "filter", from = ["Read"], condition = "Pay > 20" },
  { name = "Out", kind = "file_output", from = ["Rich"], file = "rich.csv" },
]`;

const WITH_SCRIPT = PAY.replace(
  `kind = "filter", from = ["Read"], condition = "Pay > 20"`,
  `kind = "placeholder", from = ["Read"], was = "Script Component"`,
);

/** Each entry's content, by its path. */
function unzip(zip: Buffer): Map<string, Buffer> {
  const entries = new Map<string, Buffer>();
  for (let at = 0; zip.readUInt32LE(at) === 0x04034b50;) {
    const start = at + 30 + zip.readUInt16LE(at + 26);
    const end = start + zip.readUInt32LE(at + 18);
    const path = zip.toString("utf8", at + 30, start);
    entries.set(path, inflateRawSync(zip.subarray(start, end)));
    at = end;
  }
  return entries;
}

async function exported(
  app: Rowplay,
  format: string,
): Promise<Map<string, Buffer>> {
  const dialog = app.page.getByRole("dialog");
  await dialog.getByText(format, { exact: true }).click();
  const zip = await app.download(() => app.button("Download", dialog).click());
  expect(zip.name).toBe(`Pay (${format}).zip`);
  await expect(dialog).toContainText(`Downloaded ${zip.name}`);
  return unzip(zip.bytes);
}

function sql(app: Rowplay): Locator {
  return app.page.getByRole("region", { name: "The same in DuckDB" });
}

function hasConverter(app: Rowplay): boolean {
  return app.page.workers().some((it) => it.url().includes("convert"));
}

test("each format downloads as a zip, with the uploads that it reads", async ({
  visit,
}) => {
  const app = await visit(linkTo(PAY));
  await app.ran();
  await app.drop("pay.csv", "Name,Pay\nCy,50\n");
  await app.step("Out").click();
  await app.expectRows("Name", "Cy");
  await app.menu("File", "Export…");
  expect(hasConverter(app)).toBe(false);

  const duckdb = await exported(app, "DuckDB");
  expect([...duckdb.keys()]).toContain("out/");
  expect([...duckdb.values()].join()).toContain("Cy,50");
  expect(`${duckdb.get("pipeline.sql")}`).toContain("WHERE Pay > 20");
  const spark = await exported(app, "Spark");
  expect(`${spark.get("pipeline.py")}`).toContain("Pay > 20");
  const dbt = await exported(app, "dbt");
  expect([...dbt.keys()]).toContain("dbt_project.yml");
  const mapping = await exported(app, "Mapping document");
  expect(`${mapping.get("mapping.md")}`).toContain("Pay > 20");
  expect(`${mapping.get("diagram.svg")}`).toContain(">Rich</text>");
  expect([...unzip(mapping.get("mapping.xlsx")!).keys()]).toContain(
    "xl/workbook.xml",
  );

  await app.button("Close").click();
  await expect.poll(() => hasConverter(app)).toBe(false);
});

test("a refusal leads to its step, and the mapping document is still made", async ({
  visit,
}) => {
  const app = await visit(linkTo(WITH_SCRIPT));
  await expect(app.step("Read")).toBeVisible();
  await app.settled();
  await app.step("Read").click();
  await app.menu("File", "Export…");
  const dialog = app.page.getByRole("dialog");
  const mapping = await exported(app, "Mapping document");
  expect(`${mapping.get("mapping.md")}`).toContain("Script Component");

  await dialog.getByText("DuckDB", { exact: true }).click();
  await app.button("Download", dialog).click();
  await expect(dialog).toContainText("Nothing was exported");
  await dialog.getByRole("button", { name: 'Go to "Rich"' }).click();
  await expect(dialog).toBeHidden();
  await expect(app.field("Step name")).toHaveValue("Rich");
  await app.button("SQL").click();
  await expect(sql(app)).toContainText("cannot be run here");
  await expect(app.button("Copy", sql(app))).toBeHidden();
});

test("a step's SQL is shown on request, and follows edits and the selection", async ({
  visit,
}) => {
  const app = await visit(linkTo(PAY));
  await app.ran();
  await app.step("Rich").click();
  expect(hasConverter(app)).toBe(false);
  await app.button("SQL").click();
  await expect(sql(app)).toContainText("WHERE Pay > 20");
  await expect(sql(app).locator(".keyword")).toContainText(["WHERE"]);

  await app.field("Condition").fill("Pay >");
  await expect(sql(app)).toContainText("There is no SQL");
  await app.field("Condition").fill("Pay > 5");
  await expect(sql(app)).toContainText("WHERE Pay > 5");
  await app.expectRows("Name", "Ada", "Bob");
  await app.button("Copy", sql(app)).click();
  await expect(app.button("Copied")).toBeVisible();
  expect(await app.clipboard()).toMatch(/^CREATE [^;]*Pay > 5;\n$/);

  await app.grid.getByRole("gridcell").first().click();
  await expect(sql(app)).toBeHidden();
  await app.step("Read").click();
  await expect(sql(app)).toContainText("read_csv");
  await app.button("Put the code away").click();
  await expect(sql(app)).toBeHidden();
  await expect.poll(() => hasConverter(app)).toBe(false);
});

test("a flow's SQL is that of its own steps", async ({ visit }) => {
  const app = await visit(
    linkTo(`tasks = [{ name = "One", kind = "flow" }, { name = "Two", kind = "flow" }]
steps = [
  { name = "Few", flow = "One", kind = "generate_rows", count = 3 },
  { name = "Odd", flow = "One", kind = "filter", from = ["Few"], condition = "N != 2" },
  { name = "Many", flow = "Two", kind = "generate_rows", count = 77 },
]`),
  );
  await app.ran();
  await app.step("Two").click();
  await app.button("SQL").click();
  await expect(sql(app)).toContainText("TABLE Many");
  await expect(sql(app)).not.toContainText("Few");
  await app.step("One").click();
  await expect(sql(app)).toContainText(/TABLE Few.*TABLE Odd/s);
});
