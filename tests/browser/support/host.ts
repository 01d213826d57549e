import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { test as base } from "./fixtures.ts";

/** File contents by their path. */
export type Files = Map<string, Buffer | string>;

const DIST: string = path.join(import.meta.dirname, "../../../dist");
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** A static host whose files a test can change. */
export class Host {
  address: string = "";
  files: Files = new Map();
  isDown: boolean = false;
  /** The paths that it has been asked for. */
  asked: string[] = [];

  /** Replaces everything under `folder`, as publishing does. */
  publish(folder: string, files: Files): void {
    for (const name of this.files.keys()) {
      if (name.startsWith(folder)) this.files.delete(name);
    }
    for (const [name, content] of files) this.files.set(folder + name, content);
  }
}

/** Like a lesson, it is fetched on demand, and has one name in every release. */
export const NOTE = "lessons/note.txt";

/** The built site as release `n`, which shares no style sheet, worker or note with any other. */
export function release(n: number): Files {
  const page = readFileSync(path.join(DIST, "index.html"), "utf8");
  const own = /"rowplay-release" content="(\w+)"/.exec(page)?.[1] ?? "";
  const note = `release ${n}`;
  const digest = createHash("sha256").update(note).digest("base64");
  const rename = (text: string): string =>
    text
      .replace("const FILES = {", `$& "${NOTE}": "sha256-${digest}",`)
      .replaceAll(own, `release-${n}`)
      .replace(/\b(worker|styles)-[0-9a-f]{8}/g, `$1-0000000${n}`);
  const files: Files = new Map([[NOTE, note]]);
  for (const name of readdirSync(DIST, { recursive: true, encoding: "utf8" })) {
    if (statSync(path.join(DIST, name)).isDirectory()) continue;
    const content = readFileSync(path.join(DIST, name));
    const namesOthers = name === "index.html" || name === "service-worker.js";
    files.set(
      rename(name.replaceAll(path.sep, "/")),
      namesOthers ? rename(content.toString()) : content,
    );
  }
  return files;
}

export const test = base.extend<{ host: Host }>({
  host: async ({}, use) => {
    const host = new Host();
    const server = createServer((request, response) => {
      if (host.isDown) return request.socket.destroy();
      const { pathname } = new URL(request.url ?? "", host.address);
      const name = pathname.slice(1).replace(/(^|\/)$/, "$1index.html");
      const content = host.files.get(name);
      host.asked.push(name);
      response.writeHead(content === undefined ? 404 : 200, {
        "content-type": TYPES[path.extname(name)] ?? "text/plain",
        // So that only the service worker can supply a file that has gone.
        "cache-control": "no-store",
      });
      response.end(content);
    });
    await new Promise<void>((done) => server.listen(0, "127.0.0.1", done));
    host.address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    await use(host);
    server.closeAllConnections();
    server.close();
  },
});
