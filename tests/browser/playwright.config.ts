import path from "node:path";
import { defineConfig } from "@playwright/test";
import { onPath } from "./support/programs.ts";
import { RUNNING } from "./support/running.ts";

// `cargo xtask test browser` sets both variables. The fallbacks let `npm test` run by itself,
// on the site that is already in dist/.
const xtask: string =
  process.env.ROWPLAY_XTASK ??
  path.join(import.meta.dirname, "../../target/debug/xtask");
const chromium: string | undefined =
  process.env.ROWPLAY_CHROMIUM || chromiumOnPath();

function chromiumOnPath(): string | undefined {
  // Where Playwright has a browser of its own, leave the choice to it.
  if (process.env.PLAYWRIGHT_BROWSERS_PATH) return undefined;
  return onPath("chromium-headless-shell", "chromium");
}

export default defineConfig({
  ...RUNNING,
  testIgnore: "other/**",
  outputDir: "../../target/browser-tests",
  fullyParallel: true,
  expect: { timeout: 15_000 },
  webServer: {
    // From a sub-path, an absolute address in the site finds nothing.
    command: `"${xtask}" host --port 0 --path /some/where/`,
    // Playwright hands the named group to its workers as ROWPLAY_URL.
    wait: { stdout: /(?<rowplay_url>http:\S+)/ },
  },
  use: {
    baseURL: process.env.ROWPLAY_URL,
    browserName: "chromium",
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    // Filling the offline cache would slow every test. offline.spec.ts allows it.
    serviceWorkers: "block",
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      // The browser makes no connections of its own.
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
