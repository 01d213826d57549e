import { inflateSync } from "node:zlib";
import { expect, test } from "./support/fixtures.ts";
import { linkTo, type Rowplay } from "./support/rowplay.ts";

const STAFF = "Name,Pay\nZoë,3000\nBo,800\nAda,5000\n";
const RESULT: string[] = [
  "Name,Pay,Yearly",
  "Ada,5000,60000",
  "Zoë,3000,36000",
];

async function build(app: Rowplay): Promise<void> {
  await app.menu("File", "New pipeline");
  await app.page.getByLabel("Title").fill("Well paid");
  await app.upload("staff.csv", STAFF);
  await expect(app.step("staff")).toBeVisible();
  await app.add("Filter");
  await app.field("Condition").fill("Pay > 2000");
  await app.add("Derived Column");
  await app.button("Add to Ports").click();
  await app.field("Ports 1 Name").fill("Yearly");
  await app.field("Ports 1 Expression").fill("Pay * 12");
  await app.add("Sorter");
  await app.choose("Sort by 1 Column", "Pay");
  await app.field("Sort by 1 Descending").check();
  await app.add("Write file");
  await app.field("File name").fill("rich.csv");
  await app.expectRows(...RESULT);
}

function contents(link: string): string {
  return inflateSync(
    Buffer.from(link.split("#v1.")[1].split("&")[0], "base64url"),
  ).toString();
}

test("a pipeline built over an upload downloads its result", async ({
  app,
}) => {
  await build(app);
  const saved = await app.download(() =>
    app.button("Download rich.csv").click(),
  );
  expect(saved.name).toBe("rich.csv");
  expect(saved.text).toBe(`\uFEFF${RESULT.join("\n")}\n`);
});

test("a link with the upload ticked shows the same in a fresh profile", async ({
  app,
  visit,
}) => {
  await build(app);
  const other = await visit(await app.share("staff.csv"));
  await expect(other.page.getByLabel("Title")).toHaveValue("Well paid");
  await other.expectRows(...RESULT);
});

test("unticked, a link holds no data and asks for the file", async ({
  app,
  visit,
}) => {
  await build(app);
  const link = await app.share();
  expect(contents(link)).not.toContain("Ada");
  const other = await visit(link);
  const wanted = other.page.getByRole("group", { name: "Missing file" });
  await expect(wanted).toContainText("staff.csv, with the column Pay.");
  await other.upload("my copy.csv", STAFF, other.button("Choose the file"));
  await other.expectRows(...RESULT);
  await expect(wanted).toBeHidden();
});

test("a link cannot read the open pipeline's uploads, or replace it", async ({
  app,
}) => {
  await build(app);
  await app.open(
    `steps = [{ name = "Peek", kind = "file_input", file = "staff.csv" }]`,
  );
  await expect(
    app.page.getByRole("group", { name: "Missing file" }),
  ).toContainText("staff.csv");
  await expect(app.grid).toBeHidden();
  await app.button("Go back to it").click();
  await app.expectRows(...RESULT);
  expect(app.page.url()).not.toContain("#");
});

test("a link reopens on the selected step and row", async ({ visit }) => {
  const app = await visit(
    linkTo(`steps = [
      { name = "Many", kind = "generate_rows", count = 5000 },
      { name = "Other", kind = "generate_rows", count = 1 },
    ]`),
  );
  await app.step("Many").click();
  await expect(app.grid).toHaveAttribute("aria-rowcount", "5001");
  await app.grid.press("Control+End");
  const other = await visit(await app.share());
  await expect(other.field("Step name")).toHaveValue("Many");
  const row = other.grid.getByRole("row", { selected: true });
  await expect(row.getByRole("rowheader")).toHaveText("5000");
  await expect(row).toBeInViewport();
});

test("a saved pipeline opens again", async ({ app, visit }) => {
  await app.page.getByLabel("Title").fill("Mine");
  const saved = await app.download(() => app.menu("File", "Save"));
  expect(saved.name).toBe("Mine.toml");
  const other = await visit("./");
  await other.ran();
  await other.drop(saved.name, saved.text);
  await expect(other.page).toHaveTitle("Mine · Rowplay");
  await other.ran();
});

const good: string = linkTo(`title = "A title long enough to be cut in two"`);
const BAD_LINKS: [string, string, string][] = [
  ["cut-off", good.slice(0, -12), "damaged or cut off"],
  [
    "damaged",
    `${good.slice(0, 20)}AAAA${good.slice(24)}`,
    "damaged or cut off",
  ],
  ["oversized", linkTo("#".repeat(9 << 20)), "limit of 8 MB"],
  ["newer", "./#v2.AAAA", "newer Rowplay"],
  ["meaningless", linkTo("not = = TOML"), "not valid TOML"],
];

for (const [kind, link, message] of BAD_LINKS) {
  test(`a link that is ${kind} gets a message and a working page`, async ({
    visit,
  }) => {
    const app = await visit(link);
    await expect(app.notice).toContainText(message);
    await app.step("DEPT").click();
    await app.expectRows("DEPTNO", "10", "20", "30", "40");
  });
}

test("markup in a link stays text", async ({ visit }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const app = await visit(
    linkTo(`
      title = "${markup}"
      notes = "${markup}"
      files."${markup}" = "${markup}\\n${markup}b\\n"
      steps = [{ name = "${markup}", kind = "file_input", file = "${markup}", header_line = 1, note = "${markup}" }]`),
  );
  await app.expectRows(markup, `${markup}b`);
  await expect(app.step(markup)).toBeVisible();
  await expect(app.page.locator("img")).toHaveCount(0);
});

test("a link that arrives while the page is starting is opened", async ({
  visit,
}) => {
  const link = linkTo(`title = "Late"`).slice(2);
  const app = await visit(`./?late=${encodeURIComponent(link)}`, {
    // The page has looked at its address by the time that it opens its storage.
    prepare: () => {
      const open = indexedDB.open.bind(indexedDB);
      indexedDB.open = (...all) => {
        indexedDB.open = open;
        location.hash = new URLSearchParams(location.search).get("late")!;
        return open(...all);
      };
    },
  });
  await app.ran();
  await expect(app.page).toHaveTitle("Late · Rowplay");
});
