//! What the site needs of a browser. `docs/page.md` lists the versions.

/// Runs before all else, and in any browser, so it is written in the oldest JavaScript. It tries
/// the last features that each browser gained, and those that can be turned off. The module has
/// just the type of a function that takes a SIMD vector. The open `<template>` takes in the rest of
/// the page, none of which then runs.
pub const CHECK: &str = r#"
(function () {
  try {
    if (CSS.supports("color", "light-dark(red, red)") && CSS.supports("content", '"" / ""') &&
      WebAssembly.validate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0]))) return;
  } catch (missing) {}
  document.write('<title>Rowplay</title><meta name="viewport" content="width=device-width">' +
    '<main style="max-width:34em;margin:3em auto;padding:1em;font:16px/1.5 sans-serif">' +
    "<h1>Rowplay cannot run in this browser</h1><p>It needs Chrome or Edge 123, Firefox 128, " +
    "Safari 17.5, or a later one, with WebAssembly turned on.</p></main><template>");
})();
"#;
