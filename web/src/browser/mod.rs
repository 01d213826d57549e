//! What the page needs from the browser, apart from drawing.

pub mod address;
pub mod autosave;
pub mod clipboard;
pub mod converter;
pub mod crashes;
pub mod engine;
pub mod files;
pub mod folders;
pub mod gallery;
mod launch;
pub mod learning_record;
pub mod pipeline_file;
pub mod store;
pub mod teach_worker;

use gloo::utils::document;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement};

pub use clipboard::copy;

/// A name that nothing else in this browser's storage has.
pub fn unique_key() -> String {
    let random = js_sys::Math::random() * 2f64.powi(52);
    format!("{:x}-{:x}", js_sys::Date::now() as u64, random as u64)
}

/// Gives the keyboard to the first match of `selector`, in `scope` or else the whole page.
pub fn focus(scope: Option<Element>, selector: &str) {
    let scope = scope.or_else(|| document().document_element());
    let found = scope.and_then(|scope| scope.query_selector(selector).ok()?);
    if let Some(element) = found.and_then(|found| found.dyn_into::<HtmlElement>().ok()) {
        let _ = element.focus();
    }
}

/// Whether the event happened in something that matches `selector`.
pub fn is_within(event: &Event, selector: &str) -> bool {
    let target = event.target().and_then(|t| t.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))))
}

/// Whether the event belongs to a text field, and so not to the page.
pub fn is_typing(event: &Event) -> bool {
    is_within(event, "textarea, input:not([type=checkbox], [type=file])")
}
