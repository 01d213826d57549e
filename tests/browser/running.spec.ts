import { expect, test } from "./support/fixtures.ts";
import { ENDLESS, linkTo, type Rowplay } from "./support/rowplay.ts";

async function getStuck(app: Rowplay): Promise<void> {
  await app.menu("File", "New pipeline");
  await app.upload("mine.csv", "ID\n7\n");
  await app.expectRows("ID", "7");
  await app.add("Read table");
  // This waits for the worker that has SQL.
  await app.field("Or a query").fill("SELECT 0 AS n");
  await app.expectRows("n", "0");
  await app.field("Or a query").fill(ENDLESS);
  await expect(app.button("Stop")).toBeVisible();
}

const LIGHT = "rowplay-worker_loader.js";
const FULL = "rowplay-worker-full_loader.js";

function workers(app: Rowplay): (string | undefined)[] {
  return app.page.workers().map((it) => it.url().split("/").pop());
}

/** How many runs local storage has down as crashed or unfinished. */
function runMarks(app: Rowplay): Promise<number> {
  return app.page.evaluate(
    () => Object.keys(localStorage).filter((key) => / run /.test(key)).length,
  );
}

test("SQL is fetched only when a pipeline needs a database", async ({
  app,
}) => {
  expect(workers(app)).toEqual([LIGHT]);
  await app.lesson("Run the SQL held in a column", "Query");
  await app.expectRows(
    "ENAME",
    ..."KING CLARK MILLER SCOTT FORD JONES ADAMS SMITH".split(" "),
  );
  await expect.poll(() => workers(app)).toEqual([FULL]);
});

test("old encodings are fetched only when a file is in one", async ({
  app,
}) => {
  const text = "Name,Price\nZoë,£5\n";
  await app.upload("new.csv", `\ufeff${text}`);
  await app.expectRows("Name", "Zoë");
  expect(workers(app)).toEqual([LIGHT]);
  await app.upload(
    "old.csv",
    Buffer.from(text.replace("Zoë", "José"), "latin1"),
  );
  await app.expectRows("Name", "José");
  await expect.poll(() => workers(app)).toEqual([FULL]);
  await app.step("new").click();
  await app.expectRows("Name", "Zoë");
});

test("Stop ends a statement that never would, and the uploads survive", async ({
  app,
}) => {
  await getStuck(app);
  const replaced = app.page.waitForEvent("worker");
  await app.button("Stop").click();
  await expect(app.status).toHaveText("Stopped");
  await expect(app.button("Run")).toBeVisible();
  await replaced;
  await app.field("Or a query").fill("SELECT 1 AS n");
  await app.expectRows("n", "1");
  await app.step("mine").click();
  await app.expectRows("ID", "7");
});

test("an edit does not wait behind a stuck run", async ({ app }) => {
  await getStuck(app);
  const replaced = app.page.waitForEvent("worker");
  await app.field("Or a query").fill("SELECT 2 AS n");
  await replaced;
  await app.expectRows("n", "2");
});

test("a worker that crashes is replaced, and nothing is lost", async ({
  app,
}) => {
  await app.upload("mine.csv", "ID\n7\n");
  await app.expectRows("ID", "7");
  await app.page.workers()[0].evaluate(() => {
    setTimeout(() =>
      self.dispatchEvent(new MessageEvent("message", { data: ["nonsense"] })),
    );
  });
  await expect(app.notice).toContainText("crashed");
  await app.button("Run").click();
  await app.expectRows("ID", "7");
});

test("a pipeline that crashed the worker opens unrun, until a run of it ends", async ({
  app,
}) => {
  await app.upload("mine.csv", "ID\n7\n");
  await app.expectRows("ID", "7");
  await app.page.workers()[0].evaluate(() => reportError(new Error("crash")));
  await expect(app.status).toHaveText("Crashed");
  await app.saved();
  await app.page.reload();
  await expect(app.status).toHaveText("Not run");
  await expect(app.notice).toContainText("it crashed the engine last time");
  await app.button("Run").click();
  await app.expectRows("ID", "7");
  await expect.poll(() => runMarks(app)).toBe(0);
  await app.page.reload();
  await app.expectRows("ID", "7");
});

test("a link whose run took its tab down opens unrun, unlike one that was left", async ({
  visit,
}) => {
  const link = linkTo(
    `steps = [{ name = "Count", kind = "table_input", sql = "${ENDLESS}" }]`,
  );
  const app = await visit(link);
  await expect.poll(() => runMarks(app)).toBe(1);
  await app.page.reload();
  await expect(app.status).toHaveText("Running…");
  await expect.poll(() => runMarks(app)).toBe(1);

  const died = app.page.waitForEvent("crash");
  const browser = await app.page.context().newCDPSession(app.page);
  browser.send("Page.crash").catch(() => {});
  await died;
  const next = await app.newTab(link);
  await expect(next.status).toHaveText("Not run");
  await expect(next.notice).toContainText("its last run did not finish");
  await next.field("Or a query").fill("SELECT 1 AS n");
  await next.expectRows("n", "1");
});

test("a picker chooses among the pipeline's runs", async ({ visit }) => {
  const app = await visit(
    linkTo(`
      variables.day = 0
      runs = [{ name = "Monday", variables.day = 1 }, { name = "Tuesday", variables.day = 2 }]
      [[steps]]
      name = "Today"
      kind = "table_input"
      sql = "SELECT \${day} AS Day"
      [[steps]]
      name = "Log"
      kind = "table_output"
      from = ["Today"]
      table = "Log"`),
  );
  await app.tab("Database");
  await app.expectRows("Day", "1", "2");
  await app.page.getByLabel("Run to show").selectOption("Monday");
  await app.expectRows("Day", "1");
  await (await visit(await app.share())).expectRows("Day", "1");
});

test("a long run shows its step and its rows, and can be stopped", async ({
  visit,
}) => {
  const count =
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT MAX(n) FROM r WHERE n <> ";
  const app = await visit(
    linkTo(`steps = [
      { name = "Many", kind = "generate_rows", count = 200000 },
      { name = "SQL", kind = "expression", from = ["Many"], ports = [{ name = "Q", value = "'${count}' || N" }] },
      { name = "Ask", kind = "dynamic_sql", from = ["SQL"], sql_column = "Q", template = "SELECT 1 AS M" },
    ]`),
  );
  await expect(app.page.getByRole("progressbar")).toHaveAccessibleName(
    /^Ask: [\d,]+ of 200,000 rows$/,
  );
  await expect(app.canvas.locator(".at-work")).toContainText("Ask");
  await app.button("Stop").click();
  await expect(app.status).toHaveText("Stopped");
  await expect(app.page.getByRole("progressbar")).toBeHidden();
});
