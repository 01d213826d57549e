import { AxeBuilder } from "@axe-core/playwright";
import type { Locator } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { linkTo, textOf, type Rowplay } from "./support/rowplay.ts";
import {
  answer,
  card,
  check,
  copyLink,
  dialog,
  guide,
  verdict,
} from "./support/teaching.ts";

const STAFF = String.raw`files."emp.csv" = "NAME,SAL\nKING,5000\nSMITH,800\nFORD,3000\n"`;
const SOURCE = `{ name = "EMP", kind = "file_input", file = "emp.csv" }`;

const WELL_PAID = `title = "Well paid"
${STAFF}
steps = [
  ${SOURCE},
  { name = "Keep", kind = "filter", from = ["EMP"], condition = "SAL > 2000" },
]
`;

const EXERCISE = String.raw`title = "Well paid"
notes = "Keep those who earn over 2000."
${STAFF}
steps = [${SOURCE}, { name = "Rich", kind = "file_output", file = "rich.csv" }]
checks = [{ output = "Rich", expect = "NAME,SAL\nKING,5000\nFORD,3000\n" }]
[exercise]
forbid = ["rank", "sql"]
second.files."emp.csv" = "NAME,SAL\nWARD,1250\nJONES,2975\n"
second.checks = [{ output = "Rich", expect = "NAME,SAL\nJONES,2975\n" }]
`;

/** A learner's link, whose own copy of the exercise has no bans and expects anything. */
function handIn(name: string, options: string, other?: string): string {
  const [title, id] = other ? [other, "id = 'other'"] : ["Well paid", ""];
  return linkTo(`${STAFF}
steps = [
  ${SOURCE},
  { name = "Mine", from = ["EMP"], ${options} },
  { name = "Rich", kind = "file_output", file = "rich.csv", from = ["Mine"] },
]
attempt = { name = "${name}", exercise = "title = '${title}'\\n[exercise]\\n${id}" }
`).replace("./", "https://school.example/");
}

const currentCell = (app: Rowplay): Locator =>
  app.grid.locator("[role=gridcell].current");

async function expectAccessible(app: Rowplay): Promise<void> {
  for (const colorScheme of ["dark", "light"] as const) {
    await app.page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page: app.page })
      .exclude(".splitter")
      .analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${colorScheme} ${id}: ${node.html}`),
    );
    expect(found).toEqual([]);
  }
}

test("a tour selects steps and cells, and a try is applied and put back", async ({
  app,
}) => {
  const lesson = await app.listing("Join EMP and DEPT without a Joiner");
  await expectAccessible(app);
  await lesson.click();
  await expect(guide(app)).toContainText("Stack the two tables");
  await expect(app.field("Step name")).toHaveValue("Union");
  await app.button("Next").click();
  await expect(app.field("Step name")).toHaveValue("Sorter");
  await expect(app.grid.getByRole("row", { selected: true })).toContainText(
    "RESEARCH",
  );

  const names = async () => {
    await app.step("Target").click();
    await app.settled();
    const [header, ...rows] = await app.cells();
    return rows[0][header.indexOf("DNAME")];
  };
  await app.button("Treat NULL as high").click();
  await expect(guide(app)).toContainText("its name arrives too late");
  await expect(app.field("Step name")).toHaveValue("Target");
  await expect.poll(names).toBe(null);
  await expectAccessible(app);
  await app.button("Put it back").click();
  await expect.poll(names).toBe("ACCOUNTING");

  // A reload keeps the way back, and leaving the stop takes it.
  await app.button("Treat NULL as high").click();
  await app.page.reload();
  await expect(app.button("Put it back")).toBeVisible();
  const player = app.page.getByRole("region", { name: "Player" });
  await app.button("Next").click();
  await expect(player).toBeVisible();
  await app.page.getByRole("button", { name: "Stop 4:" }).click();
  await expect(player).toHaveCount(0);
  await expect(currentCell(app)).toHaveText("RESEARCH");

  await guide(app)
    .getByRole("button", { name: /^Stop \d+:/ })
    .last()
    .click();
  await app.button("What next").click();
  await expect(lesson).toContainText("Done");
});

test("a gallery exercise has hints, bans, an undoable solution and kept progress", async ({
  app,
}) => {
  const open = () => app.listing("Number the rows without a Sequence");
  await (await open()).click();
  await expect(
    guide(app).getByRole("group", { name: "Expected in Numbered" }),
  ).toContainText("Dmitri");
  await expect(app.button("Add Sequence (not allowed)")).toBeVisible();
  await expect(app.button("Add SQL command (not allowed)")).toBeVisible();
  await expect(app.button("Add Expression")).toBeVisible();
  await expect(guide(app)).not.toContainText("Hint 1");
  await app.button("Hint").click();
  await expect(guide(app)).toContainText("Hint 1 of 3");
  await expect(guide(app)).not.toContainText("Hint 2");
  await check(app);
  await expect(verdict(app)).toContainText("no input yet");

  await app.button("Show the solution").click();
  await app.button("Put it on the canvas").click();
  await check(app);
  await expect(verdict(app)).toContainText("Solved");
  await app.button("Undo").click();
  await expect(app.step("Number")).toHaveCount(0);
  await expect(verdict(app)).toContainText("changed the steps since");

  await app.page.reload();
  await expect(guide(app)).toContainText("Hint 1 of 3");
  await expect(await open()).toContainText("Begun");
});

test("an exercise is authored, shared, failed, solved, handed in and marked", async ({
  visit,
}) => {
  const teacher = await visit(linkTo(WELL_PAID));
  await teacher.ran();
  await teacher.menu("File", "Make an exercise…");
  const form = dialog(teacher);
  await form.getByLabel("Task").fill("Keep those who earn **over 2000**.");
  await expect(form.getByLabel("Filter", { exact: true })).toBeDisabled();
  await form.getByLabel("Rank").check();
  await expect(form.getByLabel("Any SQL")).toBeChecked();
  await teacher.button("Add a hint").click();
  await form.getByRole("textbox", { name: "Hint 1" }).fill("Try a Filter.");
  const second = form.getByLabel("Second emp.csv");
  await second.fill("NAME,SAL\nKING,5000\nFORD,3000\n");
  await teacher.button("Make the exercise").click();
  await expect(form.getByRole("alert")).toContainText("the same rows");
  await expectAccessible(teacher);
  await second.fill("NAME,SAL\nWARD,1250\nJONES,2975\n");
  await teacher.button("Make the exercise").click();
  await expect(guide(teacher)).toContainText("Teacher's copy");

  await teacher.button("Edit the exercise").click();
  await form.getByLabel("Notes on the solution").fill("One filter does it.");
  await teacher.button("Save the exercise").click();
  await expect(guide(teacher)).toContainText("One filter does it.");
  await expectAccessible(teacher);
  await teacher.button("Give out").click();
  const link = await copyLink(teacher);
  expect(textOf(link)).not.toMatch(/SAL > 2000|One filter/);
  await teacher.button("Give out").click();
  await form.getByLabel("Include the solution").check();
  await copyLink(teacher, "SAL > 2000");

  const learner = await visit(link);
  await expect(guide(learner).locator("strong")).toHaveText("over 2000");
  await expect(guide(learner)).toContainText("No Rank or SQL");
  await expect(learner.button("Show the solution")).toHaveCount(0);
  await answer(learner, "Answer", "SAL < 4000");
  await check(learner);
  const [first, other] = ["The starting data", "The second data set"].map(
    (name) => verdict(learner).getByRole("group", { name }),
  );
  await expect(first.getByRole("row")).toHaveText([
    "RowNAMESAL",
    "MissingKING5000",
    "ExtraSMITH800",
  ]);
  await expectAccessible(learner);
  await learner.field("Condition").fill("NAME <> 'SMITH'");
  await check(learner);
  await expect(first).toContainText("right");
  await expect(other).toContainText('"Answer" is not as it should be');
  await expect(verdict(learner)).toContainText("Not yet");
  await learner.field("Condition").fill("2000 < SAL");
  await check(learner);
  await expect(verdict(learner)).toContainText("Solved");

  await learner.button("Hand in").click();
  await dialog(learner).getByLabel("Your name").fill("Ada Okafor");
  const attempt = await copyLink(learner, "Ada Okafor");
  await teacher.button("Mark a class").click();
  await form.getByLabel("The class's links").fill(`Done! ${attempt}.`);
  await expect(form.locator("tbody tr")).toHaveText(["Ada Okafor1"]);
});

test("a class is judged by the teacher's checks, whatever its links hold", async ({
  visit,
}) => {
  const app = await visit(linkTo(EXERCISE));
  const right = handIn("Zoe", `kind = "filter", condition = "SAL > 2000"`);
  const sql = `kind = "sql", sql = "SELECT * FROM EMP WHERE SAL > 2000"`;
  const raise = `kind = "expression", ports = [{ name = "SAL", value = "SAL + 1" }]`;
  await app.menu("File", "Mark a class…");
  await dialog(app).getByLabel("The class's links").fill(`Hello!
> ${right.slice(0, 70)}
> ${right.slice(70)}
mine (${handIn("<b>Bo</b>", `kind = "filter", condition = "NAME <> 'SMITH'"`)})
${handIn("Cy", sql)}, ${handIn("Di", raise)}
${handIn("Ed", `kind = "filter", condition = "FALSE"`, "Sums")}
From Flo: ${handIn("Flo", sql).slice(0, 90)} and again ${right}`);
  await expect(app.page.getByRole("status", { name: "Marks" })).toHaveText(
    "1 of 6 attempts passed, and 2 could not be marked. The average of 4 learners is 0.25 out of 1.",
  );
  await expect(dialog(app).locator("tbody tr")).toHaveText([
    /^<b>Bo<\/b>0On the second data set, "Rich" has 1 extra row/,
    /^Cy0.*allows no SQL/,
    /^Di0"Rich" has 2 differing rows and 1 extra row/,
    /^EdOpenNot marked.*another exercise, "Sums"/,
    /^Zoe1$/,
    /^line 7, after “From Flo”Not marked.*damaged/,
  ]);
  await expectAccessible(app);

  await app.page.getByTitle("Open Di's attempt").click();
  await expect(app.step("Mine")).toBeVisible();
  await expect(verdict(app).locator("td del").first()).toHaveText("5001");
  await expect(verdict(app).locator("td ins").first()).toHaveText("5000");
  await expectAccessible(app);
  await app.button("Back to the class").click();
  await expect(dialog(app).locator("tbody tr")).toHaveCount(6);
});

test("one link carries a set, without solutions or unticked uploads", async ({
  visit,
}) => {
  const teacher = await visit(linkTo(WELL_PAID));
  await teacher.ran();
  await teacher.upload("emp.csv", "NAME,SAL\nSECRET,9000\nSMITH,800\n");
  await teacher.step("Keep").click();
  await teacher.expectRows("NAME", "SECRET");
  await teacher.menu("File", "Make an exercise…");
  const form = dialog(teacher);
  await form.getByLabel("Second emp.csv").fill("NAME,SAL\nA,1\nB,2001\n");
  await teacher.button("Make the exercise").click();
  await expect(guide(teacher)).toContainText("SECRET");

  await teacher.menu("File", "Make a set of exercises…");
  await form.getByLabel("Title of the set").fill("Week 1");
  await form.getByLabel("Well paid", { exact: true }).check();
  await form.getByLabel("Number the rows without a Sequence").check();
  await expectAccessible(teacher);
  await teacher.button("Make a set of 2").click();
  await expect(guide(teacher)).toContainText("2 exercises");
  await teacher.button("Give out").click();
  const link = await copyLink(teacher);
  expect(textOf(link)).not.toMatch(/SECRET|SAL > 2000|exercise\.solution/);
  await teacher.button("Give out").click();
  await form.getByLabel("Include emp.csv").check();
  const withData = await copyLink(teacher, "SECRET");

  const asked = await visit(link);
  await card(guide(asked), "Well paid").click();
  await expect(
    asked.page.getByRole("group", { name: "Missing file" }),
  ).toContainText("your copy of emp.csv");

  const learner = await visit(withData);
  await expect(card(guide(learner), "Well paid")).toBeVisible();
  await expectAccessible(learner);
  await card(guide(learner), "Well paid").click();
  await answer(learner, "Answer", "SAL >= 2001");
  await check(learner);
  await expect(verdict(learner)).toContainText("Solved");
  await learner.button("Hand in").click();
  await dialog(learner).getByLabel("Your name").fill("Ada");
  const attempt = await copyLink(learner, "Ada");
  await learner.button("Back").click();
  await expect(guide(learner)).toContainText("2 exercises · 1 solved");
  await card(guide(learner), "Well paid").click();
  await expect(learner.step("Mine")).toBeVisible();

  await teacher.button("Mark a class").click();
  await form.getByLabel("The class's links").fill(attempt);
  await expect(form.locator("tbody tr")).toHaveText(["Ada11"]);
});

test("a teacher makes a lesson, with a try, and its link opens on the tour", async ({
  visit,
}) => {
  const app = await visit(linkTo(WELL_PAID));
  await app.expectRows("NAME", "KING", "FORD");
  await app.grid.getByText("3000").click();
  await app.menu("File", "Make a lesson");
  await expect(guide(app)).toContainText("Keep, row 2, SAL");
  await guide(app).getByLabel("Stop title").fill("Who is kept");
  await app.button("Record a change").click();
  await app.button("Keep the change").click();
  await expect(app.notice).toContainText("Nothing has changed yet");
  await app.field("Condition").fill("SAL < 2000");
  await app.button("Keep the change").click();
  await expect(app.field("Condition")).toHaveValue("SAL > 2000");
  await guide(app).getByLabel("Button to try").fill("Turn it round");
  await expectAccessible(app);

  await app.step("EMP").click();
  await app.button("Add a stop").click();
  await guide(app).getByLabel("Stop notes").fill("It starts *here*.");
  await app.button("Move this stop earlier").click();
  await app.button("Next").click();
  await app.button("Share", guide(app)).click();

  const reader = await visit(await copyLink(app));
  await expect(guide(reader).locator("em")).toHaveText("here");
  await expect(reader.field("Step name")).toHaveValue("EMP");
  await reader.button("Next").click();
  await expect(currentCell(reader)).toHaveText("3000");
  await reader.button("Turn it round").click();
  await reader.expectRows("NAME", "SMITH");
  await reader.button("End the tour").click();
  await reader.expectRows("NAME", "KING", "FORD");
  await expect(reader.button("Take the tour")).toBeVisible();
});

test("an embedded exercise shows its task", async ({ visit }) => {
  const app = await visit(linkTo(EXERCISE).replace("#", "?embed#"));
  await expect(app.canvas).toContainText("Keep those who earn over 2000.");
});

test("notes show markup, and run no script and load nothing", async ({
  visit,
}) => {
  const app = await visit(
    linkTo(`notes = '''
# Head
**bold** \`code\` <img src="https://school.example/a.png" onerror="document.title='ran'">

<script>document.title = "ran"</script>

![picture](https://school.example/b.png) [fine](https://school.example/)
[one](javascript:document.title='ran') [two](JaVaScRiPt&#58;void(0)) [three](data:text/html,x)
<javascript:void(0)> [four](//school.example/)

| a | b |
|---|---|
| 1 | 2 |

${">".repeat(20_000)} deep
'''`),
  );
  const notes = app.canvas.locator(".markdown");
  await expect(notes.locator("strong")).toHaveText("bold");
  await expect(notes.locator("td")).toHaveText(["1", "2"]);
  await expect(notes).toContainText('<script>document.title = "ran"</script>');
  await expect(notes).toContainText("<img src=");
  await expect(notes).toContainText("deep");
  await expect(notes.locator("img, script")).toHaveCount(0);
  await expect(notes.getByRole("link")).toHaveText(["picture", "fine"]);
  await expect(app.page).toHaveTitle(/Rowplay/);
});
