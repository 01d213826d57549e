//! Starting a worker.

use gloo::utils::{document, window};
use js_sys::Reflect;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Event, Worker};
use yew::platform::spawn_local;

#[derive(Clone, Copy)]
pub enum Build {
    Light,
    Full,
    Converter,
}

/// `None` if the browser refuses. The caller must listen to it before it next waits.
pub fn worker(build: Build) -> Option<Worker> {
    // The build keeps each release's worker in a folder of its own, and names it here.
    let meta = document().query_selector(match build {
        Build::Light => "meta[name=rowplay-worker]",
        Build::Full => "meta[name=rowplay-worker-full]",
        Build::Converter => "meta[name=rowplay-worker-convert]",
    });
    let script = meta.ok()??.get_attribute("content")?;
    started_early().or_else(|| Worker::new(&script).ok())
}

/// The first worker of all, which `index.html` starts. What it has said so far is said again.
fn started_early() -> Option<Worker> {
    let name = JsValue::from("rowplayEarly");
    let early = Reflect::get(&window(), &name).ok()?;
    let worker: Worker = Reflect::get(&early, &"worker".into())
        .ok()?
        .dyn_into()
        .ok()?;
    Reflect::delete_property(&window(), &name).ok()?;
    worker.set_onmessage(None);
    worker.set_onerror(None);
    if let Ok(missed) = Reflect::get(&early, &"missed".into()).and_then(JsCast::dyn_into::<Event>) {
        let worker = worker.clone();
        spawn_local(async move { _ = worker.dispatch_event(&missed) });
    }
    Some(worker)
}
