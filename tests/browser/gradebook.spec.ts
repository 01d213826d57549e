import { AxeBuilder } from "@axe-core/playwright";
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

const SOLUTION = String.raw`title = "Pay bands"
files."emp.csv" = "NAME,SAL\nKING,5000\nSMITH,800\n"
steps = [
  { name = "EMP", kind = "file_input", file = "emp.csv" },
  { name = "Keep", kind = "filter", from = ["EMP"], condition = "SAL > 2000" },
  { name = "High", kind = "file_output", from = ["Keep"], file = "high.csv" },
  { name = "Low", kind = "file_output", from = ["Keep:rejected"], file = "low.csv" },
]
`;

/** An exercise of 10 points, which requires a Filter and bans GREATEST. */
async function make(app: Rowplay, isExam: boolean): Promise<void> {
  await app.open(SOLUTION);
  await app.ran();
  await app.menu("File", "Make an exercise…");
  const form = dialog(app);
  await form
    .getByLabel("Task")
    .fill("**High** gets those over 2000, and **Low** the rest.");
  await form.getByLabel("It is an exam").setChecked(isExam);
  await form.getByLabel("Use Filter").check();
  await app.button("Add a hint").click();
  await form.getByRole("textbox", { name: "Hint 1" }).fill("Use both outputs.");
  await form
    .getByLabel("Second emp.csv")
    .fill("NAME,SAL\nWARD,2000\nJONES,2975\n");
  await form.getByLabel("Points").fill("ten");
  await app.button("Make the exercise").click();
  await expect(form.getByRole("alert")).toContainText("from 0 to 1,000");
  await form.getByLabel("Points").fill("10");
  await form.getByLabel("Banned functions").fill("GRATEST");
  await app.button("Make the exercise").click();
  await expect(form.getByRole("alert")).toContainText('mean "GREATEST"');
  await form.getByLabel("Banned functions").fill("GREATEST");
  await app.button("Make the exercise").click();
  await expect(guide(app)).toContainText("Teacher's copy");
}

async function finish(learner: Rowplay): Promise<void> {
  await learner.step("Low").click();
  await learner.choose("Input", "Mine:rejected");
  await learner.step("Mine").click();
}

test("an exam is given out, answered in several ways, marked and exported", async ({
  app,
  visit,
}) => {
  test.slow();
  await make(app, true);
  const link = await giveOut(app);
  expect(textOf(link)).not.toMatch(/WARD|both outputs|SAL >|digest/);
  const learner = await visit(link);
  for (const rule of ["Must use Filter", "No function GREATEST", "10 points"]) {
    await expect(guide(learner)).toContainText(rule);
  }
  await expect(learner.button("Hint")).toHaveCount(0);

  await answer(learner, "High", "SAL > 2000");
  const links = [await handIn(learner, "Bo"), await handIn(learner, "ada")];
  await finish(learner);
  await check(learner);
  await expect(verdict(learner)).toContainText("Right so far");
  await expect(verdict(learner)).not.toContainText("points");
  links.push(await handIn(learner, "Ada"));
  await learner.field("Condition").fill("SAL >= 2000");
  links.push(await handIn(learner, "Cy"), await handIn(learner, "=1+1"));
  await learner.field("Condition").fill("GREATEST(SAL, 0) > 2000");
  await check(learner);
  await expect(verdict(learner)).toContainText("allows no GREATEST");
  links.push(await handIn(learner, "Di"));

  await app.button("Mark a class").click();
  await dialog(app).getByLabel("The class's links").fill(links.join("\n"));
  const rows = dialog(app).locator("tbody tr");
  await expect(rows).toHaveText([
    /^=1\+10On the second data set/,
    "ada10The best of 2 attempts counts",
    /^Bo5In "Low", .*no input/,
    /^Cy0/,
    /^Di0.*GREATEST/,
  ]);
  await expect(
    app.page.getByRole("group", { name: "Commonest mistakes" }),
  ).toContainText(
    '2 of 5: on the second data set, "Low" lacks rows, such as (WARD, 2000)',
  );
  const { violations } = await new AxeBuilder({ page: app.page })
    .include("dialog")
    .analyze();
  expect(violations).toEqual([]);

  const csv = await app.download(() => app.button("Download CSV").click());
  expect(csv.name).toBe("Pay bands marks.csv");
  expect(csv.text).toMatch(
    /^\uFEFFName,Pay bands \(out of 10\),Total \(out of 10\),Notes\r\n'=1\+1,0,0,.*\r\nada,10,10,.*\r\nBo,5,5,/,
  );
  const book = await app.download(() => app.button("Download Excel").click());
  expect(book.bytes.includes("xl/worksheets/sheet3.xml")).toBe(true);

  await app.page.getByTitle("Open Bo's attempt").click();
  await expect(verdict(app)).toContainText("5 of 10 points");
  await app.button("Back to the class").click();
  await expect(rows).toHaveCount(5);

  // The link that was given out lacks what it takes to mark by.
  const other = await visit(link);
  await other.menu("File", "Mark a class…");
  await dialog(other).getByLabel("The class's links").fill(links[0]);
  await expect(dialog(other)).toContainText("it is a learner's");
});

test("a learner sees their points, and no link of theirs has the second answers", async ({
  app,
  visit,
}) => {
  test.slow();
  await make(app, false);
  const learner = await visit(await giveOut(app));
  await answer(learner, "High", "SAL > 2000");
  await check(learner);
  await expect(verdict(learner)).toContainText("5 of 10 points");
  await finish(learner);
  await check(learner);
  await expect(verdict(learner)).toContainText("10 of 10 points");
  await learner.field("Condition").fill("NAME = 'KING'");
  await check(learner);
  await expect(verdict(learner)).toContainText("0 of 10 points");
  await expect(verdict(learner)).not.toContainText("JONES");

  const handedIn = await handIn(learner, "Ada");
  await learner.button("Share").click();
  for (const link of [handedIn, await copyLink(learner)]) {
    // Once among the data, and not again as an answer.
    expect(textOf(link).match(/JONES/g)).toHaveLength(1);
  }
  await app.button("Start").click();
  await expect(app.button("Check")).toBeVisible();
  await expect(app.button("Show the solution")).toHaveCount(0);
});

test("a set gives the gallery's exercises points, and makes them an exam", async ({
  visit,
}) => {
  const titles = [
    "Number the rows without a Sequence",
    "Above the department's average",
  ];
  const app = await visit(linkTo(SOLUTION));
  await app.menu("File", "Make a set of exercises…");
  await dialog(app).getByLabel("It is an exam").check();
  for (const [index, title] of titles.entries()) {
    await dialog(app).getByLabel(title, { exact: true }).check();
    await dialog(app)
      .getByLabel(`Points for ${title}`)
      .fill(`${index + 2}`);
  }
  await app.button("Make a set of 2").click();
  await card(guide(app), titles[1]).click();
  await expect(guide(app)).toContainText("3 points");
  await app.button("Show the solution").click();
  await app.button("Put it on the canvas").click();
  const attempt = await handIn(app, "Ada");
  await app.button("Back").click();
  for (const link of [attempt, await giveOut(app)]) {
    expect(textOf(link)).not.toMatch(/hints =|exercise\.(second|solution)/);
  }
  await app.button("Mark a class").click();
  await dialog(app).getByLabel("The class's links").fill(attempt);
  await expect(dialog(app).locator("tbody tr > *")).toHaveText([
    "Ada",
    "",
    "3",
    "3",
    "",
  ]);
  await expect(dialog(app).locator("thead")).toContainText("Total (out of 5)");
});
