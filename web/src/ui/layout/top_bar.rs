//! The bar along the top: the title, the run, and the menus.

use rowplay_model::{Dialect, Edit, Place};
use web_sys::File;
use yew::prelude::*;

use super::{preferences::use_theme, run_status::RunStatus};
use crate::{
    session::{Session, use_session},
    state::{Dialog, DocumentAction, StorageAction, ViewAction},
    ui::{
        dialogs::library::SaveStatus,
        teach,
        widgets::{FilePicker, Menu, TextBox, icon, icon_button, menu_item, pick},
    },
};

#[component]
pub fn TopBar() -> Html {
    let session = use_session();
    let picker = use_node_ref();
    let title = session.pipeline().title().unwrap_or_default().to_owned();
    let retitle = session.dispatch.reform(|title: String| {
        let place = Place::top().join("title");
        DocumentAction::Type(place.clone(), vec![Edit::Set(place, title.into())]).into()
    });
    let open = session.handler(|session, files: Vec<File>| session.receive(files));
    let undo = session
        .document()
        .can_undo()
        .then(|| session.does(DocumentAction::Undo));
    let redo = session
        .document()
        .can_redo()
        .then(|| session.does(DocumentAction::Redo));
    html! {
        <header>
            <h1>{ icon("workflow") }<span>{ "Rowplay" }</span></h1>
            <TextBox class="title quiet" label="Title" placeholder="Untitled pipeline"
                value={title} on_input={retitle} />
            <SaveStatus />
            <RunStatus />
            <div class="menus">
                { icon_button("undo-2", "Undo", undo) }
                { icon_button("redo-2", "Redo", redo) }
                { dialect_menu(&session) }
                { file_menu(&session, &picker) }
                <ViewMenu />
                <button onclick={session.does(ViewAction::ShowDialog(Some(Dialog::Gallery)))}>{ "Learn" }</button>
            </div>
            <button class="primary" onclick={session.does(ViewAction::ShowDialog(Some(Dialog::Share)))}>
                { "Share" }
            </button>
            <FilePicker node={picker} accept={[".toml,", crate::importing::ENDINGS].concat()} on_files={open} />
        </header>
    }
}

fn choice(label: &str, is_chosen: bool, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button role="menuitemradio" aria-checked={is_chosen.to_string()} {onclick}>
            { label }
            if is_chosen { { icon("check") } }
        </button>
    }
}

#[component]
fn ViewMenu() -> Html {
    let session = use_session();
    let theme = use_theme();
    let themes = [
        ("As the system", None),
        ("Light", Some("light")),
        ("Dark", Some("dark")),
    ];
    let item = |(label, name): (&str, Option<&'static str>)| {
        let choose = theme
            .setter()
            .to_callback()
            .reform(move |_| name.map(String::from));
        choice(label, theme.as_deref() == name, choose)
    };
    html! {
        <Menu label="View" icon="sun-moon">
            <p role="presentation">{ "Theme" }</p>
            { for themes.map(item) }
            <p role="presentation">{ "Help" }</p>
            { menu_item("Keyboard shortcuts", "?", session.does(ViewAction::ShowDialog(Some(Dialog::Keys)))) }
        </Menu>
    }
}

fn dialect_menu(session: &Session) -> Html {
    let current = session.pipeline().dialect();
    let item = |dialect: Dialect| {
        let change = move |session: &Session, _| {
            session.apply(DocumentAction::Edit(
                session.document().change_dialect(dialect),
            ));
        };
        choice(dialect.title(), dialect == current, session.handler(change))
    };
    html! {
        <Menu label={current.title()} name={format!("Dialect: {}", current.title())}>
            <p role="presentation">{ "The expressions and defaults of new steps" }</p>
            { for Dialect::ALL.map(item) }
        </Menu>
    }
}

fn file_menu(session: &Session, picker: &NodeRef) -> Html {
    let blank = session.handler(|session, _| session.start_empty());
    html! {
        <Menu label="File">
            { menu_item("New pipeline", "", blank) }
            if session.view.project.is_some() {
                { menu_item("Open more of the project…", "", session.does(ViewAction::ShowDialog(Some(Dialog::Project)))) }
            }
            { menu_item("Your pipelines…", "", session.does(ViewAction::ShowDialog(Some(Dialog::Library)))) }
            { menu_item("Open…", ".toml, .dtsx, .ktr, .xml", pick(picker)) }
            { menu_item("Save", ".toml", session.handler(|session, _| session.save())) }
            if !session.document().now.uploads.is_empty() {
                { menu_item("Save with uploads", ".toml", session.handler(|it, _| it.save_as_file(it.document().id, true))) }
            }
            { menu_item("Export…", "DuckDB, Spark, dbt, mapping", session.does(ViewAction::ShowDialog(Some(Dialog::Export)))) }
            { teach::menu_items(session) }
            if !session.storage.others.is_empty() {
                <p role="presentation">{ "Also open in this tab" }</p>
            }
            for open in &session.storage.others {
                { menu_item(open.document.title(), "", session.does(StorageAction::Resume(open.document.id))) }
            }
        </Menu>
    }
}
