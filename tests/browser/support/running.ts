import type { PlaywrightTestConfig } from "@playwright/test";

/** How tests are run, in any browser. */
export const RUNNING: PlaywrightTestConfig = {
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // A test that passes only at its second try is listed as flaky.
  retries: process.env.CI ? 1 : 0,
  reporter: "list",
  timeout: 90_000,
};
