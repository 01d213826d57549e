import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { expect, test } from "./support/fixtures.ts";
import { textOf } from "./support/rowplay.ts";

const PROJECTS = fileURLToPath(
  new URL("../../crates/import/tests/projects", import.meta.url),
);

const read = (name: string): Promise<string> =>
  readFile(`${PROJECTS}/ssis/${name}`, "utf8");

for (const [tool, choice, flow, step] of [
  ["ssis", "", "Load orders", "Sales"],
  ["powercenter", "", "s_load_orders", "SALES"],
  ["pdi", "daily.kjb", "Load sales", "Write sales"],
] as const) {
  test(`a dropped project runs, and a row leads to its file: ${tool}`, async ({
    app,
  }) => {
    await app.dropFolder(`${PROJECTS}/${tool}`);
    if (choice) await app.page.getByRole("button", { name: choice }).click();
    await expect(app.step(flow)).toBeVisible({ timeout: 60_000 });
    await app.ran();
    await app.saved();
    await app.page.reload();
    await app.button(`Open ${flow}`).click();
    await app.step(step).click();
    await app.grid.getByRole("gridcell").nth(1).click();
    await expect(
      app.page.getByRole("region", { name: "Explanation" }),
    ).toContainText(/line \d of orders\.csv/);
  });
}

test("made-up rows are marked, and give way to the real file", async ({
  app,
}) => {
  await app.drop("Load orders.dtsx", await read("Load orders.dtsx"));
  await expect(app.step("Load orders")).toBeVisible({ timeout: 60_000 });
  await app.tab("Import");
  await expect(app.panel).toContainText("TaxRate is missing");
  await expect(app.panel).toContainText("Drop orders.csv");
  await app.panel.getByRole("button", { name: "Orders", exact: true }).click();
  await expect(app.step("Orders")).toContainText("made-up rows");

  await app.drop("ORDERS.CSV", await read("orders.csv"));
  await expect(app.step("Orders")).toContainText("orders.csv");
  await app.tab("Output");
  await app.expectRows("Code", "LAMP", "RUG", "rug", "LAMP");
  await app.button("Undo").click();
  await expect(app.step("Orders")).toContainText("made-up rows");
});

test("a script that is dropped later replaces made-up tables", async ({
  app,
}) => {
  await app.drop("Load orders.dtsx", await read("Load orders.dtsx"));
  await expect(app.step("Load orders")).toBeVisible({ timeout: 60_000 });
  await app.tab("Import");
  await expect(app.panel).toContainText("or the table's .sql script");
  await app.drop("shop.sql", await read("shop.sql"));
  await expect(app.panel).not.toContainText("or the table's .sql script", {
    timeout: 60_000,
  });
  await app.button("Open Load orders").click();
  await app.step("Find product reference").click();
  await app.tab("Output");
  await expect(app.grid).toContainText("Desk lamp");
  expect(await app.text()).not.toContain("Desk lamp");
  await app.button("Undo").click();
  expect(await app.text()).toContain("made_up = { Product");
});

test("a port's way with failures is among the step's further options", async ({
  app,
}) => {
  await app.dropFolder(`${PROJECTS}/ssis`);
  await app.button("Open Load orders").click({ timeout: 60_000 });
  await app.step("Add total").click();
  const choice = app.form.getByRole("combobox", { name: /value that fails/i });
  await expect(choice).toBeHidden();
  await app.form.getByText("More options").click();
  await choice.selectOption({ label: "Is NULL" });
  expect(await app.text()).toContain('on_error = "null"');
});

test("a damaged project is refused, and the open pipeline stays", async ({
  app,
}) => {
  const before = await app.text();
  await app.drop("load.ktr", "<transformation>\n<step>");
  await expect(
    app.page.getByText("cannot be opened: the XML is wrong at line 2"),
  ).toBeVisible({ timeout: 60_000 });
  expect(await app.text()).toBe(before);
});

test("a link holds a placeholder's script only if it is ticked", async ({
  app,
}) => {
  await app.drop(
    "score.toml",
    `format = 1
    steps = [{ name = "Score", kind = "placeholder", source = "try walrus" }]`,
  );
  await expect(app.step("Score")).toBeVisible();
  expect(textOf(await app.share())).not.toContain("walrus");
  expect(textOf(await app.share("the placeholders' scripts"))).toContain(
    "walrus",
  );
});
