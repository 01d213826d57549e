import { readFile } from "node:fs/promises";
import { deflateSync, inflateSync } from "node:zlib";
import { expect, type Locator, type Page } from "@playwright/test";

/** A cell's text, or `null` for NULL. */
export type Cell = string | null;

/** One statement that never ends, so the worker cannot hear the page. It meets no limit on rows. */
export const ENDLESS = "WHILE 1 = 1 CONTINUE; SELECT 1 AS n";

export interface Saved {
  name: string;
  bytes: Buffer;
  text: string;
}

/** The address of a link that holds a pipeline with these settings. */
export function linkTo(pipeline: string): string {
  return `./#v1.${deflateSync(`format = 1\n${pipeline}`).toString("base64url")}`;
}

/** The pipeline file in a link. */
export function textOf(link: string): string {
  const data = /#v1\.([\w-]+)/.exec(link)?.[1] ?? "";
  return inflateSync(Buffer.from(data, "base64url")).toString();
}

/** The page, used through the roles and names that a person sees. */
export class Rowplay {
  readonly page: Page;
  readonly status: Locator;
  readonly storage: Locator;
  readonly canvas: Locator;
  readonly trail: Locator;
  readonly form: Locator;
  readonly panel: Locator;
  readonly grid: Locator;
  readonly notice: Locator;

  constructor(page: Page) {
    this.page = page;
    this.status = page.getByRole("status", { name: "Run" });
    this.storage = page.getByRole("status", { name: "Storage" });
    this.canvas = page.getByRole("region", { name: "Canvas" });
    this.trail = page.getByRole("navigation", { name: "Place in the job" });
    this.form = page.getByRole("complementary", { name: "Settings" });
    this.panel = page.getByRole("tabpanel");
    this.grid = page.getByRole("grid", { name: "Rows", exact: true });
    this.notice = page.getByRole("alert").locator(".notice");
  }

  /** Waits for the run to end, well or badly. */
  async settled(): Promise<void> {
    await expect(this.status).toHaveAttribute("aria-busy", "false");
  }

  /** Waits for the run to end without an error. */
  async ran(): Promise<void> {
    await expect(this.status).toContainText("Ran in");
  }

  async saved(): Promise<void> {
    await expect(this.storage).toHaveText("Saved in this browser");
  }

  button(name: string, within: Locator | Page = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  step(name: string): Locator {
    return this.button(name, this.canvas);
  }

  field(label: string): Locator {
    return this.form.getByLabel(label, { exact: true });
  }

  /** Picks from a list in the form. */
  async choose(label: string, option: string): Promise<void> {
    await this.settled();
    await this.field(label).selectOption(option);
  }

  async menu(menu: string, item: string): Promise<void> {
    await this.page
      .getByRole("button", { name: menu })
      .and(this.page.locator("[aria-haspopup]"))
      .click();
    await this.page.getByRole("menu").getByText(item, { exact: true }).click();
  }

  /** Opens the gallery, and brings the card with this title into sight, whatever its track. */
  async listing(title: string): Promise<Locator> {
    await this.button("Learn").click();
    const dialog = this.page.getByRole("dialog");
    const has = this.page.getByText(title, { exact: true });
    const card = dialog.locator(".listing", { has });
    const tracks = dialog.getByRole("group", { name: "Tracks" }).locator("> *");
    await expect(tracks.first()).toBeVisible();
    for (const track of await tracks.all()) {
      if (await card.count()) break;
      await track.click();
      await expect(track).toHaveAttribute("aria-pressed", "true");
    }
    if (await card.isHidden())
      await dialog.locator("details", { has }).locator("summary").click();
    return card;
  }

  /** Opens a lesson's pipeline from the gallery, on this step and without its tour. */
  async lesson(title: string, step: string): Promise<void> {
    await (await this.listing(title)).click();
    await this.ran();
    await this.button("End the tour").click();
    await this.step(step).click();
  }

  async tab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name }).click();
  }

  /** Adds a step after the selected one, by searching for it. */
  async add(kind: string, name?: string): Promise<void> {
    await this.settled();
    const steps = this.canvas.locator(".step");
    const before = await steps.count();
    await this.page.getByLabel("Add a step").fill(kind);
    await expect(this.page.locator("#found-0")).toBeVisible();
    await this.page.keyboard.press("Enter");
    await expect(steps).toHaveCount(before + 1);
    if (name) await this.field("Step name").fill(name);
    await this.settled();
  }

  async upload(
    name: string,
    content: string | Buffer,
    button: Locator = this.button("Add a file"),
  ): Promise<void> {
    const chooser = this.page.waitForEvent("filechooser");
    await button.click();
    const buffer = Buffer.from(content);
    await (await chooser).setFiles({ name, mimeType: "text/csv", buffer });
  }

  async drop(name: string, content: string): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      (file: { name: string; content: string }): DataTransfer => {
        const data = new DataTransfer();
        data.items.add(new File([file.content], file.name));
        return data;
      },
      { name, content },
    );
    await this.canvas.dispatchEvent("dragover", { dataTransfer });
    await this.page
      .getByText("Drop to read it")
      .dispatchEvent("drop", { dataTransfer });
  }

  /** Only the browser itself can put a folder into a drop. */
  async dropFolder(path: string): Promise<void> {
    const browser = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      const event = { type, x: 600, y: 300, data };
      await browser.send("Input.dispatchDragEvent", event);
    }
  }

  /** Picks these files, or the files at these paths, with a button that asks for some. */
  async pick(
    files: Record<string, string>[] | string[],
    button: Locator = this.button("Add a file"),
  ): Promise<void> {
    const chooser = this.page.waitForEvent("filechooser");
    await button.click();
    const payloads = files.flatMap((file) =>
      typeof file === "string"
        ? []
        : Object.entries(file).map(([name, text]) => ({
            name,
            mimeType: "text/csv",
            buffer: Buffer.from(text),
          })),
    );
    await (
      await chooser
    ).setFiles(payloads.length ? payloads : (files as string[]));
  }

  /** The pipeline file, as the Text tab shows it. */
  async text(): Promise<string> {
    await this.settled();
    await this.tab("Text");
    const text = await this.page.getByLabel("Pipeline text").inputValue();
    await this.tab("Output");
    return text;
  }

  /** Goes to a link in the same tab, as pasting it into the address bar does. */
  async open(pipeline: string): Promise<void> {
    await this.page.goto(linkTo(pipeline));
  }

  /** Opens another tab in the same profile. */
  async newTab(address: string = "./"): Promise<Rowplay> {
    const page = await this.page.context().newPage();
    await page.goto(address);
    return new Rowplay(page);
  }

  async download(start: () => Promise<void>): Promise<Saved> {
    await this.settled();
    const started = this.page.waitForEvent("download");
    await start();
    const download = await started;
    const bytes = await readFile(await download.path());
    return {
      name: download.suggestedFilename(),
      bytes,
      text: bytes.toString(),
    };
  }

  /** Makes a link, with these uploads ticked. */
  async share(...ticked: string[]): Promise<string> {
    await this.settled();
    await this.button("Share").click();
    for (const name of ticked)
      await this.page.getByLabel(`Include ${name}`).check();
    await expect(this.page.getByRole("textbox", { name: "Link" })).toHaveValue(
      /#v1\./,
    );
    await this.button("Copy link").click();
    await expect(this.button("Copied")).toBeVisible();
    await this.button("Close").click();
    return this.clipboard();
  }

  clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** The grid's column names, then the rows that it has drawn, as the run left them. */
  async cells(): Promise<Cell[][]> {
    await expect(this.grid).toHaveAttribute("aria-busy", "false");
    return this.grid
      .locator("[role=row]:not(.deleted)")
      .evaluateAll((rows) =>
        rows.map((row) =>
          [...row.querySelectorAll("[role=columnheader] b, [role=gridcell]")]
            .map((cell) => cell.querySelector("ins") ?? cell)
            .map((cell) =>
              cell.classList.contains("null") ? null : cell.textContent,
            ),
        ),
      );
  }

  /** Each line is a row's cells with commas between; the first names the columns to look at. */
  async expectRows(...lines: string[]): Promise<void> {
    const wanted = lines[0].split(",");
    const shown = async (): Promise<string[]> => {
      const rows = await this.cells();
      const columns = wanted.map((name) => rows[0]?.indexOf(name));
      return rows.map((row) =>
        columns.map((n) => (row[n] === null ? "NULL" : row[n])).join(),
      );
    };
    await expect.poll(shown).toEqual(lines);
  }
}
