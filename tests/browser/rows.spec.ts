import type { Locator } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { linkTo, type Rowplay } from "./support/rowplay.ts";

const MANY = linkTo(
  `steps = [{ name = "Many", kind = "generate_rows", count = 2000000 }]`,
);

const LONG = "word ".repeat(100) + "end";

const PEOPLE = linkTo(`
  databases.main.setup = """
    CREATE TABLE People (ID INT, Name TEXT);
    INSERT INTO People VALUES (1, 'Zoë'), (2, ''), (3, NULL), (4, 'NULL'), (5, 'ZOË'), (6, '${LONG}');"""
  steps = [{ name = "People", kind = "table_input", table = "People" }]`);

function cell(app: Rowplay, name: string): Locator {
  return app.grid.getByRole("gridcell", { name, exact: true });
}

function current(app: Rowplay): Locator {
  return app.grid.locator("[role=gridcell].current");
}

function profile(app: Rowplay): Locator {
  return app.page.getByRole("region", { name: "Profile" });
}

/** The number of the row that lies just under the headings. */
function topRow(app: Rowplay): Promise<number> {
  return app.grid.evaluate((grid) => {
    const { x, y } = grid.getBoundingClientRect();
    return Number(document.elementFromPoint(x + 15, y + 41)?.textContent);
  });
}

test("keys reach both ends of two million rows, and few are drawn", async ({
  visit,
}) => {
  const app = await visit(MANY);
  await expect(app.grid).toHaveAttribute("aria-rowcount", "2000001");
  await app.grid.press("Control+End");
  await expect(cell(app, "2000000")).toBeInViewport({ ratio: 0.9 });
  await app.grid.press("ArrowUp");
  await expect(current(app)).toHaveText("1999999");
  expect(await app.grid.getByRole("row").count()).toBeLessThan(100);
  await app.grid.press("Control+Home");
  await expect(cell(app, "1")).toBeInViewport();
});

test("the scroll bar leaps through millions of rows, and the wheel skips none", async ({
  visit,
}) => {
  const app = await visit(MANY);
  await expect(app.grid).toHaveAttribute("aria-rowcount", "2000001");
  await app.grid.evaluate((grid) => grid.scrollTo(0, grid.scrollHeight / 2));
  await expect.poll(() => topRow(app)).toBeGreaterThan(990_000);
  const middle = await topRow(app);
  expect(middle).toBeLessThan(1_010_000);
  await app.grid.hover();
  await app.page.mouse.wheel(0, 27 * 40);
  await expect.poll(() => topRow(app)).toBe(middle + 40);
  await expect(cell(app, `${middle + 41}`)).toBeInViewport();
});

test("only the columns in view are drawn, and find reaches the others", async ({
  app,
}) => {
  const line = (prefix: string): string =>
    Array.from({ length: 600 }, (_, n) => `${prefix}${n}`).join();
  await app.upload("wide.csv", `${line("C")}\n${line("")}\n`);
  await expect(app.grid).toHaveAttribute("aria-colcount", "601");
  await app.page.getByLabel("Find in the rows").fill("432");
  await expect(cell(app, "432")).toBeInViewport({ ratio: 0.9 });
  await expect(app.grid.getByText("C432")).toBeInViewport();
  expect(await app.grid.getByRole("columnheader").count()).toBeLessThan(40);
});

test("headings have types, and mark the columns that the step made", async ({
  app,
}) => {
  const heading = (name: string): Locator =>
    app.grid.getByRole("columnheader", { name });
  await expect(heading("HIREDATE date")).not.toHaveClass(/new/);
  await expect(heading("OUT_DNAME text")).toHaveClass(/new/);
});

test("NULL, empty text and the word NULL look different", async ({ visit }) => {
  const app = await visit(PEOPLE);
  const names = app.grid.locator("[role=gridcell][aria-colindex='3']");
  await expect(names.nth(1)).toHaveAccessibleName("empty text");
  await expect(names.nth(2)).toHaveCSS("font-style", "italic");
  await expect(names.nth(3)).toHaveText("NULL");
  await expect(names.nth(3)).toHaveCSS("font-style", "normal");
});

test("find goes round its matches in any letter case", async ({ visit }) => {
  const app = await visit(PEOPLE);
  const { keyboard } = app.page;
  const search = app.page.getByRole("search", { name: "Rows" });
  await cell(app, "3").click();
  await keyboard.press("Control+f");
  await keyboard.type("zoë");
  await expect(search).toHaveText("1 of 2");
  await expect(app.grid.locator(".found")).toHaveText(["Zoë", "ZOË"]);
  await keyboard.press("Shift+Enter");
  await expect(current(app)).toHaveText("ZOË");
  await keyboard.press("Enter");
  await expect(current(app)).toHaveText("Zoë");
  await keyboard.type("x");
  await expect(search).toHaveText("No match");
  await keyboard.press("Escape");
  await expect(app.grid).toBeFocused();
  await expect(search.getByRole("textbox")).toHaveValue("");
});

test("find reaches a row far beyond those drawn", async ({ visit }) => {
  const app = await visit(MANY);
  await app.page.getByLabel("Find in the rows").fill("1234567");
  await expect(current(app)).toHaveText("1234567");
  await expect(current(app)).toBeInViewport({ ratio: 0.9 });
});

test("a heading opens its column's profile", async ({ app }) => {
  await app.step("EMP").click();
  await app.grid.getByRole("columnheader", { name: "SAL" }).click();
  await expect(profile(app).locator("dl > div")).toHaveText([
    "Rows14",
    "NULLs0",
    "Distinct values12",
    "Least800",
    "Greatest5000",
  ]);
  await expect(profile(app).getByLabel("800 to 950: 2 rows")).toBeVisible();
  await app.grid.getByRole("columnheader", { name: "JOB" }).click();
  await expect(profile(app).getByRole("listitem").first()).toHaveText(
    "CLERK 4",
  );
});

test("Enter shows a long cell whole, and Backspace deletes no step", async ({
  visit,
}) => {
  const app = await visit(PEOPLE);
  await cell(app, "6").click();
  for (const key of ["Backspace", "ArrowRight", "Enter"])
    await app.page.keyboard.press(key);
  await expect(profile(app).locator("pre")).toHaveText(LONG);
  await expect(profile(app)).toContainText("NULLs1 (16%)Empty text1 (16%)");
  await app.page.keyboard.press("Escape");
  await expect(profile(app)).toBeHidden();
  await app.page.keyboard.press("Escape");
  await expect(current(app)).toBeHidden();
  await expect(app.step("People")).toBeVisible();
});

test("the Database tab marks inserts, updates and deletes", async ({
  visit,
}) => {
  const app = await visit(
    linkTo(`
      [databases.main]
      setup = "CREATE TABLE T (A INT, B TEXT); INSERT INTO T VALUES (1, 'a'), (2, NULL), (3, 'c')"
      after = "UPDATE T SET B = 'b' WHERE A = 2; DELETE FROM T WHERE A = 1; INSERT INTO T VALUES (4, 'd')"`),
  );
  const changes = app.page.getByRole("group", { name: "Changes" });
  await app.tab("Database");
  await expect(changes.getByRole("button")).toHaveText([
    "1 inserted",
    "1 updated",
    "1 deleted",
  ]);
  await expect(app.grid.getByRole("rowheader")).toHaveText([
    "~1",
    "2",
    "+3",
    "−",
  ]);
  await app.button("1 updated").click();
  await expect(current(app).getByRole("deletion")).toHaveText("NULL");
  await expect(current(app).getByRole("insertion")).toHaveText("b");
  await app.button("1 deleted").click();
  await expect(current(app)).toHaveText("1");

  await app.button("Run again on the result").click();
  await expect(changes).toHaveText("1 inserted");
  await app.expectRows("A,B", "2,b", "3,c", "4,d", "4,d");
  await app.button("Start over").click();
  await expect(changes).toContainText("1 deleted");
});

test("the next day has a later clock, and leaves the checks true", async ({
  visit,
}) => {
  const app = await visit(
    linkTo(`
      now = 2020-02-28T06:00:00
      databases.main.setup = "CREATE TABLE Log (Day DATE)"
      databases.main.after = "INSERT INTO Log VALUES (CURRENT_DATE)"
      checks = [{ table = "Log", expect = "Day\\n2020-02-28\\n" }]`),
  );
  await app.tab("Database");
  await app.button("Run the next day").click();
  await app.expectRows("Day", "2020-02-28", "2020-02-29");
  await app.page.keyboard.press("Enter");
  await app.expectRows("Day", "2020-02-28", "2020-02-29", "2020-03-01");
  await expect(app.grid.locator(".inserted")).toHaveText("+32020-03-01");
  await app.button("Start over").click();
  await app.expectRows("Day", "2020-02-28");
  await app.button("Run the next day").click();
  await app.expectRows("Day", "2020-02-28", "2020-02-29");
  await app.tab("Problems");
  await expect(app.panel).toHaveText("No problems.");
});

test("the bar above the rows stays on one line", async ({ visit }) => {
  const app = await visit(
    linkTo(`steps = [
      { name = "Many", kind = "generate_rows", count = 100000 },
      { name = "Query", kind = "sql", from = ["Many"], sql = "SELECT * FROM Many" },
    ]`),
  );
  const expectOneLine = async (...widths: number[]): Promise<void> => {
    for (const width of widths) {
      await app.page.setViewportSize({ width, height: 900 });
      const bar = await app.page.locator(".panel-bar").boundingBox();
      expect(bar?.height, `at ${width} pixels`).toBe(40);
    }
  };
  await app.ran();
  await app.step("Query").click();
  await expect(app.button("Plan")).toBeVisible();
  await expectOneLine(1366, 1400, 1440, 1536, 1700, 1920);
  await app.grid.getByRole("gridcell").first().click();
  await app.button("Put explanations away").click();
  await expect(app.button("Explain")).toBeVisible();
  await expectOneLine(1400, 1440, 1536, 1700, 1920);

  await app.page.goto("./");
  await app.step("Sorter").click();
  await expect(app.button("Play")).toBeVisible();
  await expectOneLine(1280, 1366, 1400, 1440, 1536, 1920);
});
