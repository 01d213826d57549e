import type { Locator } from "@playwright/test";
import { expect } from "./fixtures.ts";
import { textOf, type Rowplay } from "./rowplay.ts";

export const guide = (app: Rowplay): Locator => app.page.locator(".guide");
export const dialog = (app: Rowplay): Locator => app.page.getByRole("dialog");
export const verdict = (app: Rowplay): Locator =>
  app.page.getByRole("status", { name: "Verdict" });
export const card = (within: Locator, title: string): Locator =>
  within.getByRole("button").filter({
    has: within.page().getByText(title, { exact: true }),
  });

export async function check(app: Rowplay): Promise<void> {
  await app.button("Check").click();
  await expect(app.button("Check")).toHaveAttribute("aria-busy", "false");
}

/** Copies the link from the Share dialog that is open, once it holds what `holds` looks for. */
export async function copyLink(
  app: Rowplay,
  holds = "format",
): Promise<string> {
  const box = dialog(app).getByRole("textbox", { name: "Link" });
  await expect
    .poll(async () => {
      const link = await box.inputValue();
      return link && textOf(link);
    })
    .toContain(holds);
  const link = await box.inputValue();
  await app.button("Close").click();
  return link;
}

export async function giveOut(app: Rowplay): Promise<string> {
  await app.button("Give out").click();
  return copyLink(app);
}

export async function handIn(app: Rowplay, name: string): Promise<string> {
  await app.button("Hand in").click();
  await dialog(app).getByLabel("Your name").fill(name);
  return copyLink(app, name);
}

/** Puts a filter between the source and the target. */
export async function answer(
  app: Rowplay,
  target: string,
  condition: string,
): Promise<void> {
  await app.step("EMP").click();
  await app.add("Filter", "Mine");
  await app.step(target).click();
  await app.choose("Input", "Mine");
  await app.step("Mine").click();
  await app.field("Condition").fill(condition);
}
