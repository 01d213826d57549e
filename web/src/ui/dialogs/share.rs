//! The Share dialog: the link, what it holds, and the snippet that embeds it.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Pipeline, link, names};
use rowplay_protocol::{Answer, Question};
use rowplay_teach as teach;
use web_sys::HtmlInputElement;
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::{self, address, files},
    session::{Session, use_session},
    state::{Guide, ViewAction},
    ui::{
        common::{problem::problem, sentence},
        teach::{ShareOptions, fields, learners_copy},
        widgets::{Modal, icon},
    },
};

struct ShareLink {
    /// From the `#` on.
    fragment: String,
    contents: Vec<String>,
}

/// What the sender has put into the link, of what it leaves out by default.
#[derive(Clone, PartialEq)]
struct Choices {
    ticked: Vec<String>,
    with_solutions: bool,
    with_scripts: bool,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub is_hand_in: bool,
}

#[component]
pub fn Share(&Props { is_hand_in }: &Props) -> Html {
    let session = use_session();
    let given = use_memo(
        (session.pipeline().clone(), session.results.report_job),
        |_| session.to_give(is_hand_in),
    );
    let ticked = use_state(Vec::<String>::new);
    let with_solutions = use_state(|| false);
    let with_scripts = use_state(|| false);
    let has_scripts = use_memo(given.clone(), |given| given.iter().any(teach::has_scripts));
    let made = use_state(|| None);

    let (asker, set_made) = (session.clone(), made.setter());
    let choices = Choices {
        ticked: (*ticked).clone(),
        with_solutions: *with_solutions,
        with_scripts: *with_scripts,
    };
    let inputs = (given.clone(), choices);
    use_effect_with(inputs.clone(), move |inputs| {
        let inputs = inputs.clone();
        spawn_local(async move {
            let link = async { make_link(&asker, &(*inputs.0).clone()?, &inputs.1).await }.await;
            set_made.set(Some((inputs, link)));
        });
    });
    // A link made for other ticks may hold data that the user has since unticked.
    let made = made.as_ref().filter(|(made_for, _)| *made_for == inputs);
    let made = made.map(|(_, made)| made.as_ref());
    let (site, ready) = (address::site(), made.and_then(Result::ok));
    let link = ready.map(|made| Rc::<str>::from(format!("{site}{}", made.fragment)));
    let snippet = ready
        .map(|made| Rc::<str>::from(snippet(&site, &made.fragment, session.document().title())));
    let private = given.iter().flat_map(|given| session.private_files(given));
    let uploads = Vec::from_iter(private.map(|name| tick(&name, &ticked)));
    let title = match session.guide() {
        _ if is_hand_in => "Hand in your answer",
        Some(Guide::Attempt | Guide::Exercise) => "Give out this exercise",
        _ => "Share this pipeline",
    };
    html! {
        <Modal {title} on_close={session.does(ViewAction::ShowDialog(None))}>
            <p class="soft">{ "The link itself holds the pipeline. Nothing is sent to a server." }</p>
            <ShareOptions {with_solutions} {is_hand_in} />
            if *has_scripts {
                { fields::tick("Include the placeholders' scripts", *with_scripts, Some(with_scripts.setter().to_callback())) }
                <p class="soft">{ "Read them first: a script may hold a password that the import could not tell from other words." }</p>
            }
            if !uploads.is_empty() {
                <fieldset>
                    <legend class="label">{ "Your files" }</legend>
                    { uploads }
                    <p class="soft">
                        { "Anyone with the link can read a ticked file. For any other, the link asks \
                           its reader for their own copy." }
                    </p>
                </fieldset>
            }
            <CopyBox label="Link" button="Copy link" is_main=true text={link.clone()} />
            if let Some((made, link)) = ready.zip(link) {
                <h3 class="label">{ format!("What its {} hold", names::count(link.len(), "character")) }</h3>
                <ul class="contents" aria-label="What the link holds">
                    for line in &made.contents { <li>{ sentence(line) }</li> }
                </ul>
                if link.len() > link::SAFE_LENGTH { { problem(&session, &too_long(), html!()) } }
            }
            if let Some(Err(error)) = made { { problem(&session, error, html!()) } }
            if !is_hand_in {
                <h3 class="label">{ "Embed in a page" }</h3>
                <CopyBox label="Embed code" button="Copy code" text={snippet} />
                <p class="soft">{ "A compact view of the same link, which readers can run and change." }</p>
            }
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
pub struct CopyProps {
    pub label: &'static str,
    pub button: &'static str,
    pub text: Option<Rc<str>>,
    #[prop_or_default]
    pub is_main: bool,
}

#[component]
pub fn CopyBox(props: &CopyProps) -> Html {
    let session = use_session();
    let copied = use_state(|| None);
    let copy = props.text.clone().map(|text| {
        let copied = copied.setter();
        Callback::from(move |_| {
            let (text, copied) = (text.clone(), copied.clone());
            spawn_local(async move { copied.set(Some(browser::copy(&text).await.map(|()| text))) });
        })
    });
    let is_copied = matches!(&*copied, Some(Ok(copied)) if Some(copied) == props.text.as_ref());
    let select_all = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <>
            <div class="link">
                <input readonly=true aria-label={props.label} onfocus={select_all}
                    value={props.text.as_deref().unwrap_or_default().to_owned()} />
                <button class={classes!(props.is_main.then_some("primary"))}
                    data-autofocus={props.is_main.then_some("")} onclick={copy}>
                    if is_copied {
                        { icon("check") }{ "Copied" }
                    } else {
                        if props.is_main { { icon("link") } }
                        { props.button }
                    }
                </button>
            </div>
            if let Some(Err(error)) = &*copied { { problem(&session, error, html!()) } }
        </>
    }
}

fn tick(name: &String, ticked: &UseStateHandle<Vec<String>>) -> Html {
    let checked = ticked.contains(name);
    let mut toggled: Vec<_> = ticked.iter().filter(|n| *n != name).cloned().collect();
    toggled.extend((!checked).then(|| name.clone()));
    let ticked = ticked.setter();
    html! {
        <label class="tick">
            <input type="checkbox" {checked} onchange={move |_| ticked.set(toggled.clone())} />
            { format!("Include {name}") }
        </label>
    }
}

fn too_long() -> Diagnostic {
    let limit = names::grouped(link::SAFE_LENGTH);
    Diagnostic::warning(format!(
        "some apps cut links of more than {limit} characters"
    ))
    .hint("leave files out of the link, or send a file made with File › Save")
}

fn snippet(site: &str, fragment: &str, title: &str) -> String {
    let escape = |text: &str| {
        text.replace('&', "&amp;")
            .replace('"', "&quot;")
            .replace('<', "&lt;")
    };
    format!(
        "<iframe src=\"{}\" title=\"{}\" width=\"100%\" height=\"560\" loading=\"lazy\" \
         allow=\"clipboard-write\" style=\"border:0\"></iframe>",
        escape(&format!("{site}?embed{fragment}")),
        escape(title),
    )
}

async fn make_link(
    session: &Session,
    given: &Pipeline,
    choices: &Choices,
) -> Result<ShareLink, Diagnostic> {
    let editor = &session.editor;
    let (mut contents, mut cuts) = (Vec::new(), Vec::new());
    for name in &choices.ticked {
        let too_large = || format!("{name} is larger than the 8 MB that a link may hold");
        let upload = match (
            editor.document().upload(name),
            given.uploads().find(|(own, _)| own == name),
        ) {
            (Some(upload), _) => upload.clone(),
            (None, Some((_, bytes))) => {
                files::keep(files::from_bytes(name, &bytes)?, name.clone())?
            }
            (None, None) => continue,
        };
        let mut file = files::copy(&upload).await.ok_or_else(too_large)?;
        let start = files::read(&file.slice_with_i32_and_i32(0, 4).unwrap_or(file.clone())).await?;
        if start == b"PK\x03\x04" || start == b"\xD0\xCF\x11\xE0" {
            let question = Question::Sheets(upload, teach::sheets_read(given, name));
            match session.engine.answer(question).await? {
                (Answer::Sheets(sheets), Some(cut)) => {
                    let sheets = names::list(sheets.iter().map(|it| format!("“{it}”")), "and");
                    cuts.push(format!(
                        "of the sheets of {name}, only the values in {sheets}"
                    ));
                    file = cut;
                }
                _ => cuts.push(format!("all the files in {name}, read or not")),
            }
        }
        if file.size() > link::MAX_BYTES as f64 {
            return Err(too_large().into());
        }
        contents.push((name.clone(), files::read(&file).await?));
    }
    let mut shared = editor.to_share(given, &contents)?;
    if !choices.with_scripts {
        shared = teach::without_scripts(&shared)?;
    }
    if !choices.with_solutions {
        shared = learners_copy(session, shared).await?;
    }
    // An exercise opens on its first step, and the selected one may be part of an answer.
    let spot = teach::Exercise::of(given)
        .is_none()
        .then(|| editor.deep_link());
    Ok(ShareLink {
        fragment: link::encode("", &shared)? + &spot.unwrap_or_default(),
        contents: [editor.describe_shared(given, &shared), cuts].concat(),
    })
}
