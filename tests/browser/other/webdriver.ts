/** As much of a client for https://www.w3.org/TR/webdriver/ as the tests need. */

import { expect } from "@playwright/test";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";

export const CONTROL = "\uE009";
export const ENTER = "\uE007";

type Element = Record<typeof ELEMENT, string>;

/** The elements that a CSS selector finds, or only those of them with this text in them. */
export type Target = string | [selector: string, text: string];

export async function request<T>(
  method: "GET" | "POST" | "DELETE",
  address: string,
  body?: object,
): Promise<T> {
  const response = await fetch(address, {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

/** One window of a browser. Its clicks and keys are the browser's own events, not a script's. */
export class Session {
  constructor(private readonly address: string) {}

  static async start(driver: string, alwaysMatch: object): Promise<Session> {
    const { sessionId } = await request<{ sessionId: string }>(
      "POST",
      `${driver}/session`,
      { capabilities: { alwaysMatch } },
    );
    return new Session(`${driver}/session/${sessionId}`);
  }

  async end(): Promise<void> {
    await request("DELETE", this.address);
  }

  post<T = void>(command: string, body: object = {}): Promise<T> {
    return request("POST", `${this.address}/${command}`, body);
  }

  goto(url: string): Promise<void> {
    return this.post("url", { url });
  }

  reload(): Promise<void> {
    return this.post("refresh");
  }

  evaluate<A extends unknown[], T>(
    run: (...args: A) => T,
    ...args: A
  ): Promise<Awaited<T>> {
    const script = `return (${run})(...arguments)`;
    return this.post("execute/sync", { script, args });
  }

  /** The text of each element that the selector finds. */
  texts(selector: string): Promise<string[]> {
    return this.evaluate(
      (it) => [...document.querySelectorAll(it)].map((e) => e.textContent),
      selector,
    );
  }

  /** Waits for the first such element. */
  async find(target: Target): Promise<Element> {
    const [selector, text = ""] = [target].flat();
    let found: unknown;
    const look = async (): Promise<unknown> =>
      (found = await this.evaluate(
        (selector, text) =>
          [...document.querySelectorAll(selector)].find((it) =>
            it.textContent.includes(text),
          ),
        selector,
        text,
      ));
    await expect
      .poll(look, { message: `finding ${target}`, intervals: [50, 100, 250] })
      .toBeTruthy();
    return found as Element;
  }

  /** It tries again while the element is covered, or if the page has drawn it anew. */
  async click(target: Target): Promise<void> {
    await expect(async () => {
      const element = await this.find(target);
      await this.post(`element/${element[ELEMENT]}/click`);
    }).toPass({ timeout: 30_000 });
  }

  /** Types into a field. For a file input, the text is the path of the file to pick. */
  async type(target: Target, text: string): Promise<void> {
    const element = await this.find(target);
    await this.post(`element/${element[ELEMENT]}/value`, { text });
  }

  /** Presses these keys together. */
  press(...keys: string[]): Promise<void> {
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...keys.toReversed().map((value) => ({ type: "keyUp", value })),
    ];
    return this.post("actions", {
      actions: [{ type: "key", id: "keyboard", actions }],
    });
  }
}
