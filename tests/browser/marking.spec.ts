import { expect, test } from "./support/fixtures.ts";
import { linkTo, textOf, type Rowplay } from "./support/rowplay.ts";
import {
  answer,
  card,
  check,
  copyLink,
  dialog,
  giveOut,
  guide,
  handIn,
  verdict,
} from "./support/teaching.ts";

const SOLUTION = String.raw`title = "Well paid"
files."emp.csv" = "NAME,SAL\nKING,5000\nSMITH,800\n"
steps = [
  { name = "EMP", kind = "file_input", file = "emp.csv" },
  { name = "Keep", kind = "filter", from = ["EMP"], condition = "SAL > 2000" },
]
`;

async function make(app: Rowplay, solution: string = SOLUTION): Promise<void> {
  await app.open(solution);
  await app.ran();
  await app.menu("File", "Make an exercise…");
  await app.button("Make the exercise").click();
}

test("an exercise that plain wiring solves is refused", async ({ app }) => {
  await make(app, SOLUTION.replace("> 2000", "> 0"));
  await expect(dialog(app)).toContainText("straight together passes already");
});

test("expected rows follow the teacher's data, and a new title changes no mark", async ({
  app,
  visit,
}) => {
  await make(app);
  const learner = await visit(await giveOut(app));
  await learner.ran();
  await expect(learner.page.locator(".problem, .step.failed")).toHaveCount(0);
  await answer(learner, "Answer", "SAL > 2000");
  const right = await handIn(learner, "Ada");
  await learner.field("Condition").fill("SAL > 4000");
  const wrong = await handIn(learner, "Bo");

  await app.step("EMP").click();
  await app.button("Edit the rows of emp.csv").click();
  await dialog(app).getByLabel("SAL, row 2").fill("2500");
  await app.button("Done").click();
  await expect(guide(app)).toContainText("SMITH");
  await app.button("Undo").click();
  await expect(guide(app)).not.toContainText("SMITH");
  await app.button("Redo").click();
  await app.page.getByLabel("Title").fill("Week 2");
  await app.ran();

  await app.button("Mark a class").click();
  await dialog(app).getByLabel("The class's links").fill(`${right}\n${wrong}`);
  const marks = async () =>
    expect(dialog(app).locator(".grade")).toHaveText(["1", "0"]);
  await marks();
  await app.saved();
  await app.page.reload();
  await app.button("Mark a class").click();
  await marks();
});

test("giving out a solved exercise holds no answer, and handing in does", async ({
  app,
}) => {
  await (await app.listing("Above the department's average")).click();
  await app.button("Show the solution").click();
  await app.button("Put it on the canvas").click();
  await app.step("Averages").click();
  await app.button("Share").click();
  const link = await copyLink(app);
  expect(textOf(link) + link).not.toContain("Averages");
  expect(textOf(await handIn(app, "Ada"))).toContain("Averages");
});

test("a link offers the earlier attempt, and another exercise of its title is not solved", async ({
  app,
  visit,
}) => {
  await make(app);
  const first = await giveOut(app);
  await make(app, SOLUTION.replace("> 2000", "< 2000"));
  const second = await giveOut(app);
  const learner = await visit(first);
  await answer(learner, "Answer", "SAL > 2000");
  await check(learner);
  await expect(verdict(learner)).not.toBeEmpty();
  await learner.saved();

  const again = await learner.newTab(first);
  await again.button("Go on with your attempt").click();
  await expect(again.step("Mine")).toBeVisible();

  const exercises = JSON.stringify([first, second].map(textOf));
  const set = await learner.newTab(
    linkTo(`title = "Week 1"\nexercises = ${exercises}`),
  );
  await expect(guide(set)).toContainText("2 exercises · 1 solved");
  await card(guide(set), "Well paid").last().click();
  await expect(set.step("EMP")).toBeVisible();
  await expect(set.step("Mine")).toBeHidden();
  await set.page.reload();
  await set.button("Back to “Week 1”").click();
  await expect(guide(set)).toContainText("1 solved");
});

test("progress that is stored under an exercise's title is kept", async ({
  visit,
}) => {
  const app = await visit("./");
  const key =
    "rowplay /some/where/ progress 1 done exercise Groups and ranks/Above the department's average";
  await app.page.evaluate((key) => localStorage.setItem(key, "1"), key);
  for (const _ of ["first", "again"]) {
    await app.page.reload();
    await expect(
      await app.listing("Above the department's average"),
    ).toContainText("Solved");
  }
});

test("a change that is being recorded is not kept by a reload", async ({
  app,
}) => {
  await app.open(SOLUTION);
  await app.ran();
  await app.menu("File", "Make a lesson");
  await app.button("Record a change").click();
  await app.field("Condition").fill("SAL < 2000");
  await app.expectRows("NAME", "SMITH");
  await app.saved();
  await app.page.reload();
  await expect(app.field("Condition")).toHaveValue("SAL > 2000");
});
