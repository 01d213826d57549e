//! Choosing what to open, of another tool's project.

use rowplay_model::Diagnostic;
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::converter::Converter,
    importing,
    session::use_session,
    state::{Opened, StorageAction, ViewAction},
    ui::{common::problem::problem, widgets::Modal},
};

/// A source, and its pipelines unless they are still being made.
type Chosen = (String, Option<Result<Vec<Opened>, Diagnostic>>);

#[component]
pub fn ProjectDialog() -> Html {
    let (session, chosen) = (use_session(), use_state(|| None::<Chosen>));
    let converter = use_memo((), |()| Converter::default());
    let set_chosen = chosen.setter();
    let choose = session.handler(move |session, source: String| {
        let (session, set_chosen) = (session.clone(), set_chosen.clone());
        let converter = converter.clone();
        set_chosen.set(Some((source.clone(), None)));
        spawn_local(async move {
            let project = session.view.project.clone().unwrap_or_default();
            match importing::pipelines(&converter, &project, &source).await {
                Ok(mut all) if all.len() == 1 => {
                    session.apply(StorageAction::OpenOwn(Box::new(all.remove(0))))
                }
                other => set_chosen.set(Some((source, Some(other)))),
            }
        });
    });
    let project = session.view.project.clone().unwrap_or_default();
    use_effect_with(project.clone(), {
        let choose = choose.clone();
        move |project| {
            if let [only] = &project.sources[..] {
                choose.emit(only.clone());
            }
        }
    });
    let entry = |name: &str, about: &str, onclick: Callback<MouseEvent>| {
        html! { <li><button class="open" {onclick}><b>{ name }</b><small class="soft">{ about }</small></button></li> }
    };
    let source = |source: &String| {
        let (folder, name) = source.rsplit_once('/').unwrap_or(("", source));
        let own = source.clone();
        let onclick = choose.reform(move |_| own.clone());
        match chosen.as_ref().filter(|it| it.0 == *source).map(|it| &it.1) {
            None => entry(name, folder, onclick),
            Some(None) => entry(name, "Opening…", onclick),
            Some(Some(Err(cause))) => html! { <li>{ problem(&session, cause, html! {}) }</li> },
            Some(Some(Ok(all))) => Html::from_iter(all.iter().map(|it| {
                let open = session.does(StorageAction::OpenOwn(Box::new(it.clone())));
                entry(it.pipeline.title().unwrap_or(name), name, open)
            })),
        }
    };
    html! {
        <Modal title="Open from the project" on_close={session.does(ViewAction::ShowDialog(None))}>
            <ul class="library">{ for project.sources.iter().map(source) }</ul>
            <p class="soft">{ "A job opens with all that it calls. The File menu leads back to this list." }</p>
        </Modal>
    }
}
