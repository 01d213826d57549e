//! What can happen anywhere on the page: keys, drops, pastes, and leaving.

use gloo::{
    events::{EventListener, EventListenerOptions},
    utils::window,
};
use wasm_bindgen::JsCast;
use web_sys::ClipboardEvent;
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::{self, address, files, folders},
    session::{Session, use_session},
    shortcuts,
    ui::widgets::icon,
};

#[component]
pub fn PageEvents() -> Html {
    let is_hovering = use_state_eq(|| false);
    let hover = is_hovering.setter();

    use_window_event("keydown", shortcuts::handle);

    use_window_event("pagehide", |session, _: &Event| session.autosave.rescue());
    use_window_event("beforeunload", |session, event: &Event| {
        // Trying out an embedded pipeline must not hold up the page around it.
        if session.storage.has_unsaved() && !address::is_compact() {
            event.prevent_default();
        }
    });
    use_window_event("paste", paste);
    use_effect_with((), |()| {
        let listener = ignore_second_click();
        move || drop(listener)
    });
    let welcome = {
        let hover = hover.clone();
        move |_: &Session, event: &DragEvent| {
            let types = event.data_transfer().map(|data| data.types());
            if types.is_some_and(|types| types.includes(&"Files".into(), 0)) {
                event.prevent_default();
                hover.set(true);
            }
        }
    };
    // A drop that comes just as the pointer has entered an element would otherwise leave the page.
    use_window_event("dragenter", welcome.clone());
    use_window_event("dragover", welcome);
    use_window_event("drop", {
        let hover = hover.clone();
        move |session, event: &DragEvent| {
            hover.set(false);
            let files = files::listed(event.data_transfer().and_then(|data| data.files()));
            if let Some(entries) = event
                .data_transfer()
                .and_then(|data| folders::entries(&data))
            {
                event.prevent_default();
                let session = session.clone();
                spawn_local(async move {
                    if let Some(files) = session.or_notify(folders::files(entries).await) {
                        session.receive(files);
                    }
                });
            } else if !files.is_empty() {
                event.prevent_default();
                session.receive(files);
            }
        }
    });
    html! {
        if *is_hovering {
            <div class="drop-zone" ondragleave={move |_| hover.set(false)}>
                <p>{ icon("upload") }{ "Drop to read it. Files stay in this browser." }</p>
            </div>
        }
    }
}

/// A button that removes or mends something goes with it, and the next one takes its place. The
/// second half of a double click must not land on that.
fn ignore_second_click() -> EventListener {
    const ONCE: &str = "button:is([aria-label^=Remove], [aria-label^=Delete], .problem *)";
    let options = EventListenerOptions {
        passive: false,
        ..EventListenerOptions::run_in_capture_phase()
    };
    let mut was_once = false;
    EventListener::new_with_options(&window(), "click", options, move |event| {
        if was_once
            && event
                .dyn_ref::<MouseEvent>()
                .is_some_and(|it| it.detail() == 2)
        {
            event.stop_propagation();
            event.prevent_default();
        }
        was_once = browser::is_within(event, ONCE);
    })
}

fn paste(session: &Session, event: &ClipboardEvent) {
    let is_ours = !browser::is_typing(event) && session.view.dialog.is_none();
    let Some(data) = event.clipboard_data().filter(|_| is_ours) else {
        return;
    };
    // A spreadsheet also puts a picture of its cells on the clipboard, so text comes first.
    let text = data.get_data("text/plain").unwrap_or_default();
    if text.trim().contains(['\t', '\n']) {
        session.paste(&text);
    } else {
        session.receive(files::listed(data.files()));
    }
}

/// Handles the window's events of this name, with the session as it is at the time.
#[hook]
fn use_window_event<E, F>(name: &'static str, handle: F)
where
    E: JsCast + 'static,
    F: Fn(&Session, &E) + 'static,
{
    let session = use_session();
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let listener = EventListener::new_with_options(&window(), name, options, move |event| {
            if let Some(event) = event.dyn_ref() {
                handle(&session.current(), event);
            }
        });
        move || drop(listener)
    });
}
