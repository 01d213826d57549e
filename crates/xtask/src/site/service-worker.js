// Lets the site open offline. The build puts RELEASE and FILES, with their digests, above this.
//
// Each release has a cache, which is filled whole or not at all. Whichever index.html a tab got,
// it is given that release's files. The converter's and the gallery's are left out until they are
// first used.

const SITE = self.registration.scope;
// Another Rowplay on this origin has another scope, and so caches of its own.
const PREFIX = `rowplay ${SITE} `;
const HASHED = /-[0-9a-f]{8,16}[._/]/;
const LATE = /\/rowplay-worker-convert[._]/;
const GALLERY = /^(gallery\.toml$|lessons\/|scenarios\/|exercises\/)/;
/** How many milliseconds a poor connection gets before the cached copy is used. */
const PATIENCE = 4000;

addEventListener("install", (event) => event.waitUntil(install()));

addEventListener("activate", (event) => {
  event.waitUntil(self.clients.claim().then(prune));
});

addEventListener("fetch", (event) => {
  const { request } = event;
  const address = new URL(request.url);
  const path = address.origin + address.pathname;
  if (request.method !== "GET" || !path.startsWith(SITE)) return;
  if (request.destination === "iframe" || isEmbed(address)) return;
  const name = path.slice(SITE.length);
  if (name === "" || name === "index.html") {
    event.respondWith(newest(request, SITE));
    event.waitUntil(prune());
  } else if (HASHED.test(name)) {
    event.respondWith(cached(path).then((copy) => copy ?? fetchLate(request, name)));
  } else if (request.mode !== "navigate") {
    event.respondWith(forTab(event.clientId, request, path));
    if (GALLERY.test(name)) event.waitUntil(keepGallery());
  } else if (Object.hasOwn(FILES, name)) {
    event.respondWith(newest(request, path));
  }
});

/** Fails, and is tried again on the next visit, if the host is halfway through an upload. */
async function install() {
  const unused = await neverUsed([LATE, GALLERY]);
  const wanted = Object.entries(FILES).filter(([name]) => !unused.some((it) => it.test(name)));
  // Some hosts add to a page's HTML, so the page is told by its release, not by a digest.
  const files = await Promise.all([["", ""], ...wanted].map(download));
  const page = await files[0][1].clone().text();
  if (!page.includes(RELEASE)) throw new Error("the page is of another release");
  const cache = await caches.open(PREFIX + RELEASE);
  await Promise.all(files.map(([path, response]) => cache.put(path, response)));
  await self.skipWaiting();
}

async function download([name, integrity]) {
  const response = await fetch(SITE + name, { cache: "no-cache", integrity });
  if (!response.ok) throw new Error(`${name} is missing`);
  return [SITE + name, response];
}

/** Those of these kinds of file that no earlier release has kept. The rest go on working offline. */
async function neverUsed(kinds) {
  const lists = (await ownCaches()).map(async (name) => (await caches.open(name)).keys());
  const names = (await Promise.all(lists)).flat().map(({ url }) => url.slice(SITE.length));
  return kinds.filter((kind) => !names.some((name) => kind.test(name)));
}

/** A file that no cache has. It is kept if it is one of this release's converter. */
async function fetchLate(request, name) {
  if (!LATE.test(name) || !Object.hasOwn(FILES, name)) return fetch(request);
  const [path, response] = await download([name, FILES[name]]);
  const cache = await caches.open(PREFIX + RELEASE);
  // It works without being kept, if there is no room.
  await cache.put(path, response.clone()).catch(() => {});
  return response;
}

/** Set while the gallery is being fetched, or once it has been. */
let keeping;

/** One file at a time, so that the lesson that was asked for is not kept waiting. */
function keepGallery() {
  const keep = async () => {
    const cache = await caches.open(PREFIX + RELEASE);
    for (const file of Object.entries(FILES).filter(([name]) => GALLERY.test(name))) {
      if (!(await match(SITE + file[0], PREFIX + RELEASE))) await cache.put(...(await download(file)));
    }
  };
  // What is left is tried again when the gallery is next used.
  return (keeping ??= keep().catch(() => (keeping = undefined)));
}

/** The host's copy, or else this release's. */
async function newest(request, path) {
  const fresh = fetch(request, { cache: "no-cache" });
  const response = await patiently(fresh);
  if (response && response.status < 500) return response;
  return (await match(path, PREFIX + RELEASE)) ?? fresh;
}

/** A lesson, say, keeps its name from release to release, so a tab gets its own release's. */
async function forTab(id, request, path) {
  const tab = await self.clients.get(id);
  if (tab?.frameType !== "top-level" || isEmbed(tab.url)) return fetch(request);
  const cache = await patiently(askForCache(tab));
  if (!cache?.startsWith(PREFIX)) return newest(request, path);
  return (await match(path, cache)) ?? fetch(request, { cache: "no-cache" });
}

function askForCache(tab) {
  const { port1, port2 } = new MessageChannel();
  tab.postMessage("cache?", [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

/** What the promise gives, unless it fails or takes too long. */
function patiently(promise) {
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE));
  return Promise.race([promise, late]).catch(() => undefined);
}

function isEmbed(address) {
  return new URL(address).searchParams.has("embed");
}

/** A name with a hash in it means the same in every release, and the host may have dropped it. */
async function cached(path) {
  for (const name of await ownCaches()) {
    const copy = await match(path, name);
    if (copy) return copy;
  }
}

function match(path, cacheName) {
  return caches.match(path, { cacheName, ignoreVary: true });
}

async function ownCaches() {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX));
}

/** Drops the releases that no tab uses. Each tab holds a lock named as its release's cache is. */
async function prune() {
  const names = await ownCaches();
  const { held } = await navigator.locks.query();
  if (self.registration.installing || self.registration.waiting) return;
  const used = [PREFIX + RELEASE, ...held.map((lock) => lock.name)];
  const unused = names.filter((name) => !used.includes(name));
  await Promise.all(unused.map((name) => caches.delete(name)));
}
