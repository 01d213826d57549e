// A device with less memory than Rowplay's own limits allow for.

import config from "./playwright.config.ts";
import { expect, test } from "./support/fixtures.ts";

const launch = config.use?.launchOptions;
/** 128 MB, in pages of 64 KB. */
const CAP = "--js-flags=--wasm-max-mem-pages=2048";
test.use({
  launchOptions: { ...launch, args: [...(launch?.args ?? []), CAP] },
});

test("a worker that runs out of memory is replaced, and nothing is lost", async ({
  app,
}) => {
  await app.menu("File", "New pipeline");
  await app.upload("mine.csv", "ID\n7\n");
  await app.expectRows("ID", "7");
  await app.add("Generate rows", "Many");
  await app.field("Rows").fill("24000000");
  await expect(app.notice).toContainText("for lack of memory");
  await app.saved();

  await app.page.reload();
  await expect(app.status).toHaveText("Not run");
  await app.step("Many").click();
  await expect(app.field("Rows")).toHaveValue("24000000");
  await app.field("Rows").fill("2");
  await app.expectRows("N", "1", "2");
  await app.step("mine").click();
  await app.expectRows("ID", "7");
});
