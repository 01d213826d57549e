import { expect } from "./support/fixtures.ts";
import { NOTE, release, test } from "./support/host.ts";
import type { Rowplay } from "./support/rowplay.ts";

const GALLERY = /\b(gallery\.toml|lessons\/|scenarios\/|exercises\/)/;
const ALLOW = { serviceWorkers: "allow" } as const;

/** Waits until the latest service worker is in charge, and has cached just these releases. */
async function expectCached(
  app: Rowplay,
  ...releases: number[]
): Promise<void> {
  const cached = (): Promise<string[]> =>
    app.page.evaluate(async () => {
      const own = await navigator.serviceWorker.getRegistration();
      const isSettled =
        own?.active?.state === "activated" && !own.installing && !own.waiting;
      if (!isSettled || own.scope !== location.href) return [];
      const names = (await caches.keys()).map((name) => name.split(" "));
      return names
        .filter((name) => name[1] === own.scope)
        .map((name) => name[2]);
    });
  await expect
    .poll(cached, { timeout: 60_000 })
    .toEqual(releases.map((n) => `release-${n}`));
}

/** The addresses in the newest cache. */
function kept(app: Rowplay): Promise<string[]> {
  return app.page.evaluate(async () => {
    const cache = await caches.open((await caches.keys()).at(-1)!);
    return (await cache.keys()).map(({ url }) => url);
  });
}

/** Uses the gallery, and waits until all of it is cached. */
async function keepGallery(app: Rowplay): Promise<void> {
  const count = [...release(1).keys()].filter((it) => GALLERY.test(it)).length;
  await fetched(app, "gallery.toml");
  await expect
    .poll(async () => (await kept(app)).filter((it) => GALLERY.test(it)), {
      timeout: 60_000,
    })
    .toHaveLength(count);
}

async function reloadInto(app: Rowplay, n: number): Promise<void> {
  await app.page.reload();
  await app.ran();
  await expect(app.page.locator("meta[name=rowplay-release]")).toHaveAttribute(
    "content",
    `release-${n}`,
  );
}

function fetched(app: Rowplay, name: string): Promise<string> {
  return app.page.evaluate(async (it) => (await fetch(it)).text(), name);
}

test("after one visit the site works offline, links and uploads included", async ({
  host,
  visit,
}) => {
  host.publish("a/b/", release(1));
  const app = await visit(`${host.address}a/b/`, ALLOW);
  await app.ran();
  await expectCached(app, 1);
  expect((await kept(app)).filter((it) => GALLERY.test(it))).toEqual([]);
  await keepGallery(app);
  await app.upload("mine.csv", "Name,Pay\nAda,1\n");
  await app.expectRows("Name", "Ada");
  await app.saved();
  const link = await app.share("mine.csv");
  host.isDown = true;
  await reloadInto(app, 1);
  await app.expectRows("Name", "Ada");
  expect(await fetched(app, NOTE)).toBe("release 1");
  for (const [name, content] of release(1)) {
    if (/\.wasm$|-convert|^service-worker/.test(name)) continue;
    expect(await fetched(app, name), name).toBe(content.toString());
  }
  await (await app.newTab(link)).expectRows("Name", "Ada");
});

test("the converter is fetched when it is first used, and works offline from then on", async ({
  host,
  visit,
}) => {
  test.slow();
  host.publish("", release(1));
  const app = await visit(host.address, ALLOW);
  await app.ran();
  await expectCached(app, 1);
  expect(host.asked.filter((name) => name.includes("-convert"))).toEqual([]);
  const expectSql = async (): Promise<void> => {
    await app.step("EMP").click();
    await app.button("SQL").click();
    await expect(app.button("Copy")).toBeVisible();
  };
  await expectSql();

  host.publish("", release(2));
  await reloadInto(app, 2);
  await expect
    .poll(() => app.page.evaluate(() => caches.keys()), { timeout: 60_000 })
    .toContainEqual(expect.stringContaining("release-2"));
  await expect
    .poll(() =>
      app.page.evaluate(async () => {
        const own = await navigator.serviceWorker.ready;
        return (own.installing ?? own.waiting) ? "busy" : own.active?.state;
      }),
    )
    .toBe("activated");
  host.isDown = true;
  await reloadInto(app, 2);
  await expectSql();
});

test("a new release is picked up, while an old tab keeps its own files", async ({
  host,
  visit,
}) => {
  test.slow();
  host.publish("", release(1));
  const old = await visit(host.address, ALLOW);
  await old.ran();
  await expectCached(old, 1);
  await keepGallery(old);

  host.publish("", release(2));
  const fresh = await old.newTab(host.address);
  await fresh.ran();
  expect(await fetched(fresh, NOTE)).toBe("release 2");
  await expectCached(fresh, 1, 2);
  expect(await fetched(old, NOTE)).toBe("release 1");

  const restarted = old.page.waitForEvent("worker");
  await old.page.workers()[0].evaluate(() => reportError(new Error("crash")));
  expect((await restarted).url()).toContain("worker-00000001");
  await old.button("Run").click();
  await old.ran();

  await old.page.close();
  host.isDown = true;
  await reloadInto(fresh, 2);
  await reloadInto(fresh, 2);
  await expectCached(fresh, 2);
});

test("a release that is half uploaded is not cached", async ({
  host,
  visit,
}) => {
  host.publish("", release(1));
  const app = await visit(host.address, ALLOW);
  await app.ran();
  await expectCached(app, 1);
  host.publish("", release(2).set("fonts/inter.woff2", "cut short"));
  const outcome = await app.page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    const ended = new Promise<string>((resolve) => {
      registration.onupdatefound = () => {
        const worker = registration.installing!;
        worker.onstatechange = () => resolve(worker.state);
      };
    });
    await registration.update();
    return ended;
  });
  expect(outcome).toBe("redundant");
  host.isDown = true;
  await reloadInto(app, 1);
});

test("two Rowplays on one origin leave each other alone", async ({
  host,
  visit,
}) => {
  test.slow();
  host.publish("", release(1));
  host.publish("next/", release(2));
  const outer = await visit(host.address, ALLOW);
  await outer.page.getByLabel("Title").fill("Outer");
  await outer.saved();
  await expectCached(outer, 1);
  await outer.page.goto(`${host.address}next/`);
  await expect(outer.page).toHaveTitle(/^Join EMP and DEPT/);
  await expectCached(outer, 2);

  host.isDown = true;
  await outer.page.goto(host.address);
  await reloadInto(outer, 1);
  await expect(outer.page).toHaveTitle("Outer · Rowplay");
  await outer.page.goto(`${host.address}next/`);
  await reloadInto(outer, 2);
});

test("an engine that could not be fetched is fetched again on Run", async ({
  host,
  visit,
}) => {
  const files = release(1);
  const [loader] = [...files.keys()].filter((name) =>
    name.endsWith("/rowplay-worker_loader.js"),
  );
  // This fails before the page's own code has started to listen.
  host.publish("", new Map([...files, [loader, "throw new Error('cut off')"]]));
  const app = await visit(host.address);
  await expect(app.status).toHaveText("Crashed");
  await expect(app.notice).toContainText("could not be loaded");
  host.publish("", files);
  await app.button("Run").click();
  await app.ran();
});
