import { defineConfig } from "@playwright/test";
import { onPath } from "../support/programs.ts";

// Playwright drives only its own builds of these browsers, so here it just runs the tests.
export default defineConfig({
  outputDir: "../../../target/other-browser-tests",
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  retries: process.env.CI ? 1 : 0,
  reporter: "list",
  timeout: 90_000,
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
