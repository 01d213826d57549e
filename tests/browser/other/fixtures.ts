import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "@playwright/test";
import { release, test as base, type Files } from "../support/host.ts";
import { onPath } from "../support/programs.ts";
import { request, Session } from "./webdriver.ts";

/** The browser makes no connections of its own. */
const QUIET_FIREFOX = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.safebrowsing.update.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
};

/** Tells the host if the page throws, or breaks its Content-Security-Policy. */
const WATCH = `
for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
  addEventListener(type, (it) => fetch("fault/" + (it.message ?? it.reason ?? it.violatedDirective)));`;

/** The built site, with a script that runs before its own, and a page to paste into. */
export function site(first: string): Files {
  const files = release(1);
  const page = `${files.get("index.html")}`.replace(
    "<script",
    '<script src="first.js"></script>$&',
  );
  return files
    .set("index.html", page)
    .set("first.js", first)
    .set("notes.html", "<textarea></textarea>");
}

interface Driver {
  program: string;
  env: NodeJS.ProcessEnv;
  capabilities: object;
}

function firefox(): Driver {
  // Under its other names, geckodriver finds it.
  const binary = onPath("firefox-esr");
  return {
    program: "geckodriver",
    // Without it, Firefox ignores `services.settings.server`.
    env: { MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    capabilities: {
      "moz:firefoxOptions": {
        binary,
        args: ["-headless"],
        prefs: QUIET_FIREFOX,
      },
    },
  };
}

/** Its MiniBrowser has no updates or telemetry to turn off, and cannot do without a screen. */
async function webkit(started: ChildProcess[]): Promise<Driver> {
  const screen = spawn(
    "Xvfb",
    [
      "-displayfd",
      "1",
      "-screen",
      "0",
      "1600x1200x24",
      "-nolisten",
      "tcp",
      "-noreset",
    ],
    { stdio: ["ignore", "pipe", "ignore"] },
  );
  started.push(screen);
  const [display] = await once(screen.stdout, "data");
  return {
    program: "WebKitWebDriver",
    env: {
      DISPLAY: `:${parseInt(display)}`,
      GDK_BACKEND: "x11",
      // Without a graphics card, compositing is slow.
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
    },
    capabilities: {},
  };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Keeps a browser out of the user's own folders, and off the desktop's message bus. */
function apart(home: string): NodeJS.ProcessEnv {
  const folders = ["CACHE", "CONFIG", "DATA"].map((it) => [
    `XDG_${it}_HOME`,
    home,
  ]);
  return {
    ...Object.fromEntries(folders),
    HOME: home,
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
  };
}

export const test = base.extend<{ tab: Session }, { session: Session }>({
  // Each test's host has a port, and so storage, of its own.
  session: [
    async ({}, use, { project }) => {
      const started: ChildProcess[] = [];
      const home = await mkdtemp(path.join(tmpdir(), "rowplay-"));
      try {
        const { program, env, capabilities } =
          project.name === "firefox" ? firefox() : await webkit(started);
        const port = await freePort();
        started.push(
          spawn(program, [`--port=${port}`], {
            env: { ...process.env, ...apart(home), ...env },
            stdio: "ignore",
          }),
        );
        const driver = `http://127.0.0.1:${port}`;
        await expect(() => request("GET", `${driver}/status`)).toPass({
          timeout: 30_000,
        });
        const session = await Session.start(driver, capabilities);
        await session.post("window/rect", { width: 1440, height: 1000 });
        await use(session);
        await session.end();
      } finally {
        for (const child of started.toReversed()) child.kill();
        await rm(home, { recursive: true, force: true, maxRetries: 5 });
      }
    },
    { scope: "worker", timeout: 120_000 },
  ],
  tab: async ({ host, session }, use, info) => {
    host.publish("", site(WATCH));
    await session.goto(host.address);
    await use(session);
    // Not a screenshot: without compositing, WebKit never gives one of a page at rest.
    if (info.status !== info.expectedStatus) {
      const body = await session.evaluate(() => document.body.innerText);
      await writeFile(info.outputPath("page.txt"), body);
    }
    expect(host.asked.filter((name) => name.startsWith("fault/"))).toEqual([]);
  },
});
