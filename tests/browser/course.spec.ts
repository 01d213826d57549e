import type { Locator } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import type { Rowplay } from "./support/rowplay.ts";
import { check, dialog, guide, verdict } from "./support/teaching.ts";

const PHONE = {
  viewport: { width: 390, height: 664 },
  hasTouch: true,
  isMobile: true,
};

const welcome = (app: Rowplay): Locator =>
  app.page.getByRole("group", { name: "Welcome" });
const next = (app: Rowplay): Locator =>
  dialog(app).getByRole("button", { name: /^Next:/ });

async function box(it: Locator) {
  const { x, y, width, height } = (await it.boundingBox())!;
  return { left: x, top: y, right: x + width, bottom: y + height, height };
}

async function expectInside(inner: Locator, outer: Locator): Promise<void> {
  await expect(async () => {
    const [a, b] = [await box(inner), await box(outer)];
    const margins = [
      a.left - b.left,
      a.top - b.top,
      b.right - a.right,
      b.bottom - a.bottom,
    ];
    expect(Math.min(...margins)).toBeGreaterThan(-1);
  }).toPass();
}

/** Every step is on the stage, with a name of at least 9 pixels on the screen. */
async function expectWhole(app: Rowplay): Promise<void> {
  for (const step of await app.canvas.locator(".step").all()) {
    await expectInside(step, app.canvas.locator(".stage"));
    const size = await step.locator("b").evaluate((name: HTMLElement) => {
      const zoom = name.getBoundingClientRect().width / name.offsetWidth;
      return parseFloat(getComputedStyle(name).fontSize) * zoom;
    });
    expect(size).toBeGreaterThan(9);
  }
}

test("a first visit offers four ways in, and fetches nothing of the gallery", async ({
  app,
}) => {
  await expect(welcome(app)).toContainText("ETL playground");
  const fetched = await app.page.evaluate(() =>
    performance.getEntriesByType("resource").map((it) => it.name),
  );
  expect(fetched.join()).not.toMatch(/gallery|lessons|exercises/);
  await app.button("Learn ETL").click();
  await expect(next(app)).toHaveText("Next: Filter rows and derive columns");
  await app.button("Close").click();

  await app.upload("mine.csv", "Name\nAda\n", app.button("Use my files"));
  await app.expectRows("Name", "Ada");
  await expect(app.canvas.locator(".step")).toHaveCount(1);
  await expect(welcome(app)).toHaveCount(0);
});

test("a first visit can start empty, or from a file of its own", async ({
  app,
  visit,
}) => {
  await app.button("Start empty").click();
  await expect(app.canvas).toContainText("Drop a CSV or Excel file here");
  const other = await visit("./");
  await other.upload(
    "mine.toml",
    'format = 1\ntitle = "Mine"',
    other.button("Open a project"),
  );
  await expect(other.page).toHaveTitle("Mine · Rowplay");
});

test("the course shows the week that a learner has come to, and what is next", async ({
  app,
}) => {
  await (await app.listing("Stage first, judge later")).click();
  await guide(app)
    .getByRole("button", { name: /^Stop \d+:/ })
    .last()
    .click();
  await app.button("What next").click();
  const weeks = dialog(app).locator("details");
  await expect(weeks).toHaveCount(12);
  await expect(
    weeks.and(app.page.locator("[open]")).locator("summary"),
  ).toHaveText("Week 2: Staging 1 of 4");
  await next(app).click();
  await expect(guide(app)).toContainText("Two tills, one table");
});

test("a faulty step can be mended, and a partial cure meets the second data set", async ({
  app,
}) => {
  const title = "The month that came up short";
  await (await app.listing(title)).click();
  await check(app);
  await expect(verdict(app)).toContainText("Not yet");
  await app.step("In the month").click();
  const until = (test: string) =>
    app
      .field("Condition")
      .fill(
        `PLACED_AT >= $$first_day AND PLACED_AT ${test} ADD_TO_DATE($$last_day, 'DD', 1)`,
      );
  await until("<=");
  await check(app);
  await expect(verdict(app)).toContainText("The starting data: right");
  await expect(verdict(app)).toContainText("Not yet");
  // These are the solution's very steps, and the learner's own.
  await until("<");
  await check(app);
  await app.button("What next").click();
  await expect(
    dialog(app).locator(".listing", { hasText: title }),
  ).toContainText("Solved");
});

for (const width of [1280, 1024]) {
  test(`a wide pipeline opens whole and legible at ${width} pixels`, async ({
    visit,
  }) => {
    const app = await visit("./", { viewport: { width, height: 720 } });
    await app.ran();
    await expectWhole(app);
    await (await app.listing("Slowly changing dimension, type 2")).click();
    await expect(app.step("Add new")).toBeVisible();
    await app.ran();
    await expectWhole(app);
  });
}

test("on a phone, the welcome leaves the pipeline in view, and buttons leave the form", async ({
  visit,
}) => {
  const app = await visit("./", PHONE);
  await app.ran();
  expect((await box(welcome(app))).height).toBeLessThan(
    (await box(app.canvas)).height / 3,
  );
  await expectWhole(app);
  await app.button("Settings").click();
  const port = app.form.locator(".item").first();
  const tools = await box(port.locator(".tools"));
  await expectInside(port.locator(".tools"), port);
  for (const input of await port.locator("input, textarea").all()) {
    expect((await box(input)).bottom).toBeLessThanOrEqual(tools.top + 1);
  }
});

test("on a phone, a stop shows the row that it talks about", async ({
  visit,
}) => {
  const app = await visit("./", PHONE);
  await (await app.listing("Joins")).click();
  for (const words of ["Star Atlas", "Dolores", "Old Maps"]) {
    await app.button("Next").click();
    const row = app.grid.getByRole("row", { selected: true });
    await expect(row).toContainText(words);
    await expectInside(row.getByText(words), app.page.locator(".grid-frame"));
    await expect(app.page.locator(".explanation h2")).toBeInViewport();
  }
});

test("a job to work on opens on its tasks", async ({ app }) => {
  await (await app.listing("Project 2: the facts")).click();
  await expect(app.step("Facts")).toBeVisible();
  await expect(guide(app)).toContainText("shows each of its runs");
});
