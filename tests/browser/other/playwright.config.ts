import { defineConfig } from "@playwright/test";
import { onPath } from "../support/programs.ts";
import { RUNNING } from "../support/running.ts";

// Playwright drives only its own builds of these browsers, so here it just runs the tests.
export default defineConfig({
  ...RUNNING,
  outputDir: "../../../target/other-browser-tests",
  expect: { timeout: 30_000 },
  // `cargo xtask test other-browsers` says why one is left out.
  projects: [
    ...(onPath("geckodriver") && onPath("firefox-esr", "firefox")
      ? [{ name: "firefox" }]
      : []),
    ...(onPath("WebKitWebDriver") && onPath("Xvfb")
      ? [{ name: "webkit" }]
      : []),
  ],
});
