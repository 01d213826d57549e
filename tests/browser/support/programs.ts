import { existsSync } from "node:fs";
import path from "node:path";

/** Where the first of these programs is, of those on `PATH`. */
export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const ending = process.platform === "win32" ? ".exe" : "";
  return names
    .flatMap((name) => folders.map((it) => path.join(it, name + ending)))
    .find(existsSync);
}
