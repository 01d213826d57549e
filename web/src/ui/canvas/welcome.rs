//! What a first visit is told: what Rowplay is, and the ways in.

use web_sys::File;
use yew::prelude::*;

use crate::{
    importing::ENDINGS,
    session::use_session,
    state::{Dialog, TeachAction, ViewAction},
    ui::widgets::{FilePicker, icon_button, pick},
};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub on_dismiss: Callback<MouseEvent>,
}

#[component]
pub fn Welcome(props: &Props) -> Html {
    let session = use_session();
    let (data, project) = (use_node_ref(), use_node_ref());
    let read = session.handler(|session, files: Vec<File>| {
        session.start_empty();
        session.current().receive(files);
    });
    let open = session.handler(|session, files: Vec<File>| session.receive(files));
    let is_waiting = session.document().catalog.is_empty();
    html! {
        <div class="card welcome" role="group" aria-label="Welcome">
            <p>
                <b>{ "Rowplay is an ETL playground:" }</b>
                { " build a pipeline, and see every row at every step. " }
                <button class="plain" onclick={session.does(TeachAction::Visit(Some(0)))}>
                    { "Tour this one" }
                </button>
            </p>
            { icon_button("x", "Hide the notes", Some(props.on_dismiss.clone())) }
            <div class="ways">
                <button onclick={session.does(ViewAction::ShowDialog(Some(Dialog::Gallery)))}>
                    { "Learn ETL" }
                </button>
                <button title="CSV, Excel, JSON, XML or Parquet. They stay in this browser"
                    disabled={is_waiting} onclick={pick(&data)}>{ "Use my files" }</button>
                <button title="Of SSIS, PowerCenter, PDI or Hop" onclick={pick(&project)}>
                    { "Open a project" }
                </button>
                <button onclick={session.handler(|session, _| session.start_empty())}>
                    { "Start empty" }
                </button>
            </div>
            <FilePicker node={data} multiple=true on_files={read} />
            <FilePicker node={project} multiple=true accept={[".toml,", ENDINGS].concat()} on_files={open} />
        </div>
    }
}
