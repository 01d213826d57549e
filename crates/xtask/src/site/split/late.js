/** Fetches the late part soon after `event`, by when the first rows show, or else when it is called. */
function latePart(address, event) {
  let module;
  const download = async () => {
    try {
      module ??= await WebAssembly.compile(await (await fetch(address)).arrayBuffer());
    } catch {
      // `load` tries again.
    }
  };
  addEventListener(event, () => setTimeout(download, 500), { once: true });

  // Wasm cannot wait for a promise, and a request that blocks gives its bytes only as text.
  const downloadAtOnce = () => {
    const request = new XMLHttpRequest();
    request.open("GET", address, false);
    request.overrideMimeType("text/plain; charset=x-user-defined");
    request.send();
    return new WebAssembly.Module(Uint8Array.from(request.responseText, (it) => it.charCodeAt(0)));
  };
  const load = () => {
    while (!module) {
      console.info(new Error("waiting for the late part").stack);
      try {
        module = downloadAtOnce();
      } catch (error) {
        if (!self.confirm?.("Part of Rowplay could not be loaded. Check your connection. Try again?")) throw error;
      }
    }
    new WebAssembly.Instance(module, { early: wasm });
  };
  return { download, load };
}
