import { AxeBuilder } from "@axe-core/playwright";
import type { Locator } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { linkTo, type Rowplay } from "./support/rowplay.ts";
import { check, verdict } from "./support/teaching.ts";

const FILES = `
files."emp.csv" = "ENAME,SAL,DEPT\\nSMITH,800,ops\\nKING,5000,<b>hq</b>\\nFORD,3000,ops\\nNEW,2500,Ops\\n"
files."dept.csv" = "DEPT,CITY\\n<b>hq</b>,Leeds\\nops,York\\n"`;
const STEPS = `
  { name = "EMP", kind = "file_input", file = "emp.csv" },
  { name = "DEPT", kind = "file_input", file = "dept.csv" },
  { name = "Join", kind = "join", from = ["EMP", "DEPT"], on = [{ left = "DEPT", right = "DEPT" }] },
  { name = "Year", kind = "expression", from = ["Join"], ports = [{ name = "PAY", value = "SAL * 10" }] }`;
const STAFF = `${FILES}\nsteps = [${STEPS}]`;

const JOB = `${FILES}
databases.main.setup = """
CREATE TABLE Dept (DeptKey INT PRIMARY KEY, City VARCHAR(20));
CREATE TABLE Stage (ENAME VARCHAR(9), SAL INT);
CREATE TABLE Fact (Who VARCHAR(9), Pay INT, DeptKey INT REFERENCES Dept (DeptKey))"""
tasks = [
  { name = "Extract", kind = "flow" },
  { name = "Say", kind = "sql", sql = "SELECT 1" },
  { name = "Load", kind = "sql", sql = "INSERT INTO Fact (Who, Pay) SELECT ENAME, SAL * 12 FROM Stage" },
]
steps = [
  { name = "EMP", flow = "Extract", kind = "file_input", file = "emp.csv" },
  { name = "Stage", flow = "Extract", kind = "table_output", from = ["EMP"], table = "Stage" },
]`;

const pane = (app: Rowplay): Locator => app.page.locator(".pane");
const explanation = (app: Rowplay): Locator =>
  app.page.getByRole("region", { name: "Explanation" });
const lit = (app: Rowplay, look = ".lit"): Locator =>
  app.canvas.locator(`.step${look} b`);

async function isAccessible(app: Rowplay): Promise<void> {
  await expect(pane(app)).toHaveAttribute("aria-busy", "false");
  for (const colorScheme of ["dark", "light"] as const) {
    await app.page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page: app.page }).include(".pane");
    expect((await axe.analyze()).violations).toEqual([]);
  }
}

test("a join counts its misses, and a missing row is found with its near miss", async ({
  visit,
}) => {
  const app = await visit(linkTo(STAFF));
  await app.step("Join").click();
  await expect(app.panel).toContainText("1 of 4 left rows found no match");
  await app.step("Year").click();
  await app.menu("Explore", "Why is a row not here?");
  await pane(app)
    .getByRole("textbox", { name: "ENAME" })
    .pressSequentially("NEW");
  await expect(pane(app)).toContainText(
    'row 2 has "ops", which differs only in letter case',
  );
  await expect(lit(app, ".lost")).toHaveText(["Join"]);
  await isAccessible(app);
  await pane(app).getByRole("button", { name: 'Read by "EMP"' }).click();
  await expect(explanation(app).getByRole("heading").first()).toHaveText(
    "Row 4 of EMP",
  );
});

test("a chart follows edits, leads to its rows, and opens from a link", async ({
  visit,
}) => {
  const app = await visit(linkTo(STAFF));
  await app.ran();
  await app.menu("Explore", "Chart");
  await pane(app).getByRole("combobox", { name: "X" }).selectOption("DEPT");
  const bars = pane(app).locator("rect");
  await expect(bars).toHaveText([
    "ops: 38,000 (2 rows)",
    "<b>hq</b>: 50,000 (1 row)",
  ]);
  await isAccessible(app);

  await app.field("Step name").fill("Yearly");
  await app.settled();
  await app.button("Undo").click();
  const reader = await visit(await app.share());
  await expect(
    reader.page.getByRole("img", { name: "Bar chart of Sum of PAY by DEPT" }),
  ).toBeVisible();

  await pane(app).getByText("The values").press("Enter");
  await app.button("<b>hq</b>", pane(app)).press("Enter");
  await expect(explanation(app).getByRole("heading").first()).toHaveText(
    "Row 2 of Year",
  );
});

test("a stop opens on a chart, and follows a renamed column", async ({
  visit,
}) => {
  const stops = `lesson.stops = [
    { title = "Pay", output = "Year", pane = { show = "chart", kind = "scatter", x = "SAL", y = "PAY" } },
    { title = "Rows", output = "EMP" },
  ]`;
  const app = await visit(`${linkTo(`${STAFF}\n${stops}`)}&stop=1`);
  await expect(pane(app).getByRole("img")).toHaveAccessibleName(
    /^Scatter chart of PAY against SAL: 3 values/,
  );
  await app.button("Next").click();
  await expect(pane(app)).toBeHidden();
  await app.step("Year").click();
  await app.form.getByRole("textbox", { name: "Ports 1 Name" }).fill("WAGE");
  await app.settled();
  await app.button("Back").click();
  await expect(pane(app).getByRole("heading")).toHaveText("WAGE against SAL");
});

test("a diagram leads to a table, whose column is lit through the job", async ({
  visit,
}) => {
  const app = await visit(linkTo(JOB));
  await app.ran();
  await app.tab("Database");
  await app.menu("Explore", "Diagram of the tables");
  await expect(pane(app).getByRole("group", { name: "Fact" })).toContainText(
    "refers to Dept",
  );
  await isAccessible(app);
  await app.button("Fact", pane(app)).click();
  await app.grid.getByRole("columnheader", { name: "Pay" }).click();
  await app.button("Lineage of this column").click();
  await expect(pane(app).getByRole("listitem")).toHaveText([
    "SAL in emp.csv",
    "SAL in Stage",
    'Pay in "Load"SAL * 12',
    "Pay in Fact",
  ]);
  await isAccessible(app);
  await app.page.keyboard.press("Escape");
  await app.button('Pay in "Load"').click();
  await expect(lit(app)).toHaveText(["Extract", "Load"]);
  await app.step("Extract").dblclick();
  await expect(lit(app)).toHaveText(["EMP", "Stage"]);
});

for (const width of [1280, 390]) {
  test(`each wrong row of an exercise leads to its explanation, at ${width} pixels`, async ({
    visit,
  }) => {
    const exercise = `${STAFF}
exercise.id = "pay"
checks = [{ output = "Year", expect = "ENAME,PAY\\nKING,60000\\nNEW,25000\\nFORD,30000" }]`;
    const app = await visit(linkTo(exercise), {
      viewport: { width, height: 800 },
    });
    await app.settled();
    await check(app);
    await app.button("Differs", verdict(app)).click();
    await expect(explanation(app).getByRole("group")).toContainText(
      "PAY is 50000",
    );
    await app.button("Missing", verdict(app)).click();
    await expect(pane(app)).toContainText('Dropped by "Join"');
    await app.button("Extra", verdict(app)).click();
    await expect(explanation(app).getByRole("heading").first()).toHaveText(
      "Row 1 of Year",
    );
    await app.button("Put explanations away").click();
  });
}
