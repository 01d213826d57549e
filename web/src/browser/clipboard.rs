//! Copying. Safari allows it only while a click or a key is being handled, and Firefox only for
//! some seconds after.

use gloo::utils::window;
use js_sys::{Array, Function, Object, Promise, Reflect};
use rowplay_model::Diagnostic;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Clipboard, ClipboardItem};

const TEXT: &str = "text/plain";

/// Nothing may be awaited between the gesture and this. If something must be, use [`Reserved`].
pub async fn copy(text: &str) -> Result<(), Diagnostic> {
    outcome(clipboard().map(|it| it.write_text(text).into())).await
}

/// A copy that starts in the gesture, and gets its text later. If it never does, the clipboard
/// stays as it is.
pub struct Reserved {
    give: Function,
    written: Option<JsFuture>,
}

impl Reserved {
    pub fn start() -> Reserved {
        let mut give = None;
        let text = Promise::new(&mut |resolve, _| give = Some(resolve));
        let write = |clipboard: Clipboard| {
            let types = Object::new();
            Reflect::set(&types, &TEXT.into(), &text).ok()?;
            let item = ClipboardItem::new_with_record_from_str_to_blob_promise(&types).ok()?;
            Some(clipboard.write(&Array::of1(&item)).into())
        };
        Reserved {
            give: give.expect("a promise calls its executor at once"),
            written: clipboard().and_then(write),
        }
    }

    /// `text` is UTF-8.
    pub async fn fill(self, text: &Blob) -> Result<(), Diagnostic> {
        let typed = text.slice_with_f64_and_f64_and_content_type(0.0, text.size(), TEXT);
        let given = typed.and_then(|typed| self.give.call1(&JsValue::UNDEFINED, &typed));
        outcome(given.ok().and(self.written)).await
    }
}

fn clipboard() -> Option<Clipboard> {
    // Pages served without HTTPS have none.
    Some(window().navigator().clipboard()).filter(|it| !it.is_undefined())
}

async fn outcome(written: Option<JsFuture>) -> Result<(), Diagnostic> {
    let refused = || Diagnostic::error("the browser did not let this page use the clipboard");
    let written = written.ok_or_else(refused)?.await;
    written.map(drop).map_err(|_| refused())
}
