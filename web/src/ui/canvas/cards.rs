//! What the canvas says above its steps: the pipeline's notes, the files that it waits for,
//! and how to begin.

use rowplay_model::{names, report::FileReport};
use web_sys::File;
use yew::prelude::*;

use super::welcome::Welcome;
use crate::{
    browser::address,
    samples::{SAMPLES, Sample, SampleStorage},
    session::{Session, use_session},
    ui::{
        common::sentence,
        teach,
        widgets::{FilePicker, Markdown, icon, icon_button, pick},
    },
};

#[component]
pub fn Cards() -> Html {
    let session = use_session();
    let is_dismissed = use_state(|| false);
    let notes = teach::notes(&session).filter(|_| !*is_dismissed);
    let is_welcome = session.storage.current.is_first_view && !address::is_compact();
    let dismiss = Callback::from(move |_| is_dismissed.set(true));
    html! {
        <div class="cards">
            for file in session.results.missing_files() { <Wanted file={file.clone()} /> }
            if is_welcome && notes.is_some() {
                <Welcome on_dismiss={dismiss} />
            } else if let Some(notes) = notes {
                <div class="card notes">
                    { icon("lightbulb") }
                    <Markdown text={notes} />
                    { teach::notes_buttons(&session) }
                    { icon_button("x", "Hide the notes", Some(dismiss)) }
                </div>
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct WantedProps {
    file: FileReport,
}

/// Asks for a file that a link left out. Whatever is picked stands in under the wanted name.
#[component]
fn Wanted(WantedProps { file }: &WantedProps) -> Html {
    let picker = use_node_ref();
    let name = file.name.clone();
    let supply = use_session().handler(move |session, files: Vec<File>| {
        if let Some(file) = files.into_iter().next() {
            session.upload(file, &name, None);
        }
    });
    html! {
        <div class="card wanted" role="group" aria-label="Missing file">
            { icon("upload") }
            <p>
                { "This pipeline needs your copy of " }<b>{ &file.name }</b>
                if !file.columns.is_empty() {
                    { format!(", with the column{} {}", if file.columns.len() == 1 { "" } else { "s" }, names::list(&file.columns, "and")) }
                }
                { ". It stays in this browser." }
            </p>
            <button class="primary" onclick={pick(&picker)}>{ "Choose the file" }</button>
            <FilePicker node={picker} on_files={supply} />
        </div>
    }
}

pub fn empty(session: &Session) -> Html {
    let open = session.document().level().task(session.pipeline());
    if let Some(task) = open.filter(|it| !it.is_flow()) {
        return html! {
            <div class="empty">
                <b>{ format!("{} is empty", task.name()) }</b>
                <p>{ "What you add from the list goes inside it." }</p>
            </div>
        };
    }
    let offer = |sample: &'static Sample, storage: SampleStorage| {
        let onclick = session.handler(move |session, _| {
            sample.add(session, storage);
            super::focus();
        });
        let caption = format!("as {}", storage.title());
        html! {
            <button class="small" aria-label={format!("{} {caption}", sample.title)} {onclick}
                disabled={session.document().catalog.is_empty()}>
                { icon(storage.icon()) }{ sentence(&caption) }
            </button>
        }
    };
    html! {
        // The wheel scrolls this list, as there is nothing to pan.
        <div class="empty" onwheel={|event: WheelEvent| event.stop_propagation()}>
            { icon("upload") }
            <b>{ "Drop a CSV or Excel file here" }</b>
            <p>{ "Or paste cells from a spreadsheet, or start from sample tables." }</p>
            <ul class="card samples" aria-label="Sample tables">
                for sample in &SAMPLES {
                    <li>
                        <span><b>{ sample.title }</b><small>{ sample.about }</small></span>
                        { for SampleStorage::ALL.map(|storage| offer(sample, storage)) }
                    </li>
                }
            </ul>
        </div>
    }
}
