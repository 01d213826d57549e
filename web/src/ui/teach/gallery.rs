//! The site's lessons and exercises: its tracks, and the next thing to do in each.

use std::{cell::Cell, rc::Rc};

use rowplay_model::{Diagnostic, Pipeline};
use rowplay_teach::{About, Attempt, Exercise, Gallery, GalleryEntry, Lesson, Track, Unit};
use yew::{platform::spawn_local, prelude::*};

use super::{remark, verdict::mark};
use crate::{
    browser::{
        gallery,
        learning_record::{Fact, LearningRecord},
    },
    session::{Session, use_session},
    state::{DocumentAction, StorageAction, TeachAction, ViewAction, WayBack},
    ui::widgets::{Modal, icon},
};

/// A track with more units shows only the one that the learner has come to.
const MOST_UNFOLDED: usize = 8;

/// `None` while the index is on its way.
#[hook]
pub fn use_gallery() -> UseStateHandle<Option<Result<Gallery, Diagnostic>>> {
    let index = use_state(|| None);
    let loaded = index.setter();
    use_effect_with((), move |()| {
        spawn_local(async move { loaded.set(Some(gallery::index().await)) });
    });
    index
}

#[component]
pub fn GalleryDialog() -> Html {
    let session = use_session();
    let index = use_gallery();
    let own = use_memo((), |()| record_in_hand(&session));
    let chosen = use_state(|| None);
    let failure = use_state(|| None);
    // Only the last click counts, and none once the dialog has closed.
    let clicks = use_memo((), |()| Cell::new(0));
    use_effect_with(clicks.clone(), |clicks| {
        let clicks = clicks.clone();
        move || clicks.set(clicks.get() + 1)
    });

    let tracks = index
        .iter()
        .flatten()
        .next()
        .map_or(&[][..], |it| &it.tracks);
    let is_in_hand = |it: &&GalleryEntry| Some(LearningRecord::of_listing(it)) == *own;
    let in_hand = tracks.iter().flat_map(Track::entries).find(is_in_hand);
    let holds_it = |track: &Track| track.entries().any(|it| Some(it) == in_hand);
    let is_under_way =
        |it: &Track| it.entries().any(is_done) && it.entries().any(|it| !is_done(it));
    let shown = chosen
        .or_else(|| tracks.iter().position(holds_it))
        .or_else(|| tracks.iter().position(is_under_way))
        .unwrap_or(0);
    let tab = |(number, track): (usize, &Track)| {
        let choose = chosen.setter();
        html! {
            <button aria-pressed={(number == shown).to_string()} onclick={move |_| choose.set(Some(number))}>
                { &track.title }{ " " }{ score(&mut track.entries()) }
            </button>
        }
    };
    let on_open = session.handler({
        let failure = failure.setter();
        move |session: &Session, entry| {
            spawn_local(open(
                session.clone(),
                entry,
                clicks.clone(),
                failure.clone(),
            ));
        }
    });
    let error = failure
        .as_ref()
        .or(index.as_ref().and_then(|it| it.as_ref().err()));
    html! {
        <Modal title="Learn" on_close={session.does(ViewAction::ShowDialog(None))}>
            <div class="shelves" role="group" aria-label="Tracks">{ for tracks.iter().enumerate().map(tab) }</div>
            if let Some(error) = error { { remark(&session, error) } }
            <div class="gallery" key={shown} aria-busy={index.is_none().to_string()}>
                if let Some(track) = tracks.get(shown) { { path(track, in_hand, &on_open) } }
            </div>
            <p class="soft">{ "To make your own from any pipeline, see Teach in the File menu." }</p>
        </Modal>
    }
}

/// That of the exercise on show, or of its lesson if the tour has been begun.
fn record_in_hand(session: &Session) -> Option<LearningRecord> {
    if let Some(Ok(set)) = session.exercise() {
        return Exercise::of(&set).map(LearningRecord::of_exercise);
    }
    let about = Lesson::of(session.pipeline())?.about();
    Some(LearningRecord::of_lesson(
        session.document().title(),
        &about,
    ))
    .filter(|it| it.has(Fact::Begun))
}

fn is_done(entry: &GalleryEntry) -> bool {
    LearningRecord::of_listing(entry).has(Fact::Done)
}

fn score(entries: &mut dyn Iterator<Item = &GalleryEntry>) -> Html {
    let count = |(done, all), it| (done + usize::from(is_done(it)), all + 1);
    let (done, all): (usize, usize) = entries.fold((0, 0), count);
    html! { <small>if done == all { { mark(true) } }{ format!("{done} of {all}") }</small> }
}

/// A track's units, under the next thing to do in it.
fn path(track: &Track, in_hand: Option<&GalleryEntry>, on_open: &Callback<GalleryEntry>) -> Html {
    let next = track.next(in_hand, &is_done);
    let opens = |entry: &GalleryEntry| {
        let entry = entry.clone();
        on_open.reform(move |_: MouseEvent| entry.clone())
    };
    let card = |it: &GalleryEntry| {
        html! {
            <Card title={it.title.clone()} about={it.about.clone()} is_lesson={!it.is_exercise()}
                progress={LearningRecord::of_listing(it)} onclick={opens(it)} />
        }
    };
    let unit = |unit: &Unit| {
        let has_next = unit.entries.iter().any(|it| Some(it) == next);
        html! {
            <details open={has_next || track.units.len() <= MOST_UNFOLDED}>
                <summary>
                    { icon("chevron-right") }
                    <b>{ if unit.title.is_empty() { "Examples" } else { &unit.title } }</b>
                    { " " }{ score(&mut unit.entries.iter()) }
                </summary>
                <ul class="listings">{ for unit.entries.iter().map(card) }</ul>
            </details>
        }
    };
    html! {
        <>
            <div class="onward">
                <p class="soft">{ &track.summary }</p>
                if let Some(next) = next {
                    <button class="primary" onclick={opens(next)}>{ format!("Next: {}", next.title) }</button>
                }
            </div>
            { for track.units.iter().map(unit) }
        </>
    }
}

async fn open(
    session: Session,
    listing: GalleryEntry,
    clicks: Rc<Cell<u32>>,
    failure: UseStateSetter<Option<Diagnostic>>,
) {
    let click = clicks.get() + 1;
    clicks.set(click);
    match gallery::pipeline(&listing).await {
        _ if clicks.get() != click => {}
        Ok(pipeline) if listing.is_exercise() => open_exercise(session, pipeline, None).await,
        Ok(pipeline) => {
            let (text, progress) = (pipeline.to_string(), LearningRecord::of_listing(&listing));
            // A lesson that was left halfway goes on from there.
            let reached = progress.get(Fact::Begun).saturating_sub(1);
            let stop = if progress.has(Fact::Done) { 0 } else { reached };
            session.apply(StorageAction::Open { text, step: None });
            session.apply(TeachAction::Visit(Some(stop)));
        }
        Err(error) => failure.set(Some(error)),
    }
}

/// Goes on with the user's attempt at an exercise, or starts one.
pub async fn open_exercise(session: Session, set: Pipeline, way_back: Option<WayBack>) {
    if let Some(key) = gallery::attempt_at(&set).await {
        go_on_with(&session, key, &set).await;
        return session.apply(StorageAction::CameFrom(way_back));
    }
    match Exercise::of(&set).map(Attempt::start) {
        Some(Ok(attempt)) if way_back.is_some() => {
            session.apply(StorageAction::OpenBeside(attempt, way_back));
        }
        Some(Ok(attempt)) => {
            // A job opens on its tasks, since the work may be in any of them.
            let first = attempt.steps().next().filter(|_| !attempt.is_job());
            let step = first.map(|step| step.name().into());
            let text = attempt.to_string();
            session.apply(StorageAction::Open { text, step });
        }
        Some(Err(error)) => session.notify(error),
        None => {}
    }
}

/// Opens the stored attempt with this key, on the exercise as it is now.
pub async fn go_on_with(session: &Session, key: String, exercise: &Pipeline) {
    session.autosave.clone().open(key.clone()).await;
    let session = session.current();
    if session.storage.current.key() == Some(&key) {
        session.apply(DocumentAction::Replace(Attempt::update(
            session.pipeline(),
            exercise,
        )));
    }
}

#[derive(Properties, PartialEq)]
pub struct CardProps {
    pub title: String,
    pub about: About,
    pub progress: LearningRecord,
    #[prop_or_default]
    pub is_lesson: bool,
    pub onclick: Callback<MouseEvent>,
}

#[component]
pub fn Card(props: &CardProps) -> Html {
    let (symbol, kind, done) = match props.is_lesson {
        true => ("book-open", "Lesson", "Done"),
        false => ("graduation-cap", "Exercise", "Solved"),
    };
    html! {
        <li>
            <button class="listing" onclick={&props.onclick}>
                <b>{ &props.title }</b>{ " " }
                <span class="soft">{ &props.about.summary }</span>{ " " }
                <small>
                    <span class={classes!("kind", props.is_lesson.then_some("lesson"))}>
                        { icon(symbol) }{ format!("{kind} · {}", props.about.level.title()) }
                    </span>{ " " }
                    if props.progress.has(Fact::Done) {
                        <span class="done">{ mark(true) }{ done }</span>
                    } else if props.progress.has(Fact::Begun) {
                        <span>{ "Begun" }</span>
                    }
                </small>
            </button>
        </li>
    }
}
