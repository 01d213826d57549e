//! The dialog that puts several exercises into one pipeline file, and so into one link.

use rowplay_model::{Diagnostic, Pipeline};
use rowplay_teach::{Exercise, ExerciseSet, GalleryEntry, Unit};
use yew::{platform::spawn_local, prelude::*};

use super::{fields, gallery::use_gallery, remark};
use crate::{
    browser::gallery,
    session::use_session,
    state::{Opened, StorageAction, StoredPipeline, ViewAction},
    ui::widgets::{Modal, TextBox},
};

#[derive(Clone, PartialEq)]
enum Pick {
    Own(Box<StoredPipeline>),
    Listed(GalleryEntry),
}

impl Pick {
    fn title(&self) -> &str {
        match self {
            Pick::Own(record) => &record.title,
            Pick::Listed(listing) => &listing.title,
        }
    }

    fn key(&self) -> &str {
        match self {
            Pick::Own(record) => &record.key,
            Pick::Listed(listing) => &listing.path,
        }
    }
}

#[component]
pub fn SetEditor() -> Html {
    let session = use_session();
    let (listings, own) = (use_gallery(), use_state(Vec::new));
    let title = use_state(|| String::from("Exercises"));
    // Each with the points that were typed for it.
    let picks = use_state(Vec::<(Pick, String)>::new);
    let is_exam = use_state(|| false);
    let failure = use_state(|| None);
    // An exercise that was made a moment ago may still be on its way into storage.
    let (found, saved) = (own.setter(), session.storage.current.saved.changes);
    use_effect_with(saved, move |_| {
        spawn_local(async move { found.set(gallery::own_exercises().await) });
    });

    let tick = |pick: Pick| {
        let (key, title) = (pick.key().to_owned(), pick.title().to_owned());
        let (is_picked, picks) = (picks.iter().any(|it| it.0 == pick), picks.clone());
        let toggle = Callback::from(move |on: bool| {
            let others = picks.iter().filter(|other| other.0 != pick).cloned();
            picks.set(
                others
                    .chain(on.then(|| (pick.clone(), String::new())))
                    .collect(),
            );
        });
        html! { <key={key}>{ fields::tick(&title, is_picked, Some(toggle)) }</> }
    };
    // The two lists arrive at any time. With keys, a box stays that of its exercise when they do.
    let group = |key: usize, name: &str, picks: Vec<Pick>| {
        let is_empty = picks.is_empty();
        let ticks = html! { <div class="picks" role="group" aria-label={name.to_owned()}>{ for picks.into_iter().map(&tick) }</div> };
        html! { <key={key}>if !is_empty { { fields::field(name, "", ticks) } }</> }
    };
    let tracks = listings.iter().flatten().flat_map(|it| &it.tracks);
    let unit = |(key, unit): (usize, &Unit)| {
        let exercises = unit.entries.iter().filter(|it| it.is_exercise());
        group(
            key,
            &unit.title,
            exercises.cloned().map(Pick::Listed).collect(),
        )
    };
    let own = own.iter().cloned().map(Box::new).map(Pick::Own);
    let units = (1..).zip(tracks.flat_map(|it| &it.units)).map(unit);
    let groups: Html = [group(0, "Your exercises", own.collect())]
        .into_iter()
        .chain(units)
        .collect();
    let points = |(index, (pick, points)): (usize, &(Pick, String))| {
        let picks = picks.clone();
        let on_input = move |typed| {
            let mut all = Vec::clone(&picks);
            all[index].1 = typed;
            picks.set(all);
        };
        html! {
            <div class="stake">
                <TextBox label={format!("Points for {}", pick.title())} placeholder="Points" value={points.clone()} {on_input} />
                { pick.title() }
            </div>
        }
    };
    let make = {
        let is_exam = *is_exam;
        let (session, title, picks, failure) = (
            session.clone(),
            title.clone(),
            picks.clone(),
            failure.setter(),
        );
        move |_| {
            let (session, title, picks, failure) = (
                session.clone(),
                title.clone(),
                picks.clone(),
                failure.clone(),
            );
            spawn_local(async move {
                match make(&title, &picks, is_exam).await {
                    Ok(opened) => session.apply(StorageAction::OpenOwn(opened.into())),
                    Err(error) => failure.set(Some(error)),
                }
            });
        }
    };
    let error = failure
        .as_ref()
        .or(listings.as_ref().and_then(|it| it.as_ref().err()));
    html! {
        <Modal title="Make a set of exercises" on_close={session.does(ViewAction::ShowDialog(None))}>
            <p class="soft">{ "One link then carries them all, in the order in which you tick them." }</p>
            <div class="set-maker">
                { fields::line("Title of the set", &title, title.setter().to_callback()) }
                { fields::exam(*is_exam, is_exam.setter().to_callback()) }
                { groups }
            </div>
            if !picks.is_empty() { <div class="stakes">{ for picks.iter().enumerate().map(points) }</div> }
            <div class="dialog-end">
                <div role="alert">if let Some(error) = error { { remark(&session, error) } }</div>
                <button class="primary" disabled={picks.is_empty()} onclick={make}>
                    { format!("Make a set of {}", picks.len()) }
                </button>
            </div>
        </Modal>
    }
}

async fn make(title: &str, picks: &[(Pick, String)], is_exam: bool) -> Result<Opened, Diagnostic> {
    let (mut exercises, mut uploads) = (Vec::<Pipeline>::new(), Vec::new());
    for (pick, points) in picks {
        let pipeline = match pick {
            Pick::Listed(listing) => gallery::pipeline(listing).await?,
            Pick::Own(record) => {
                gallery::add_uploads(record, &mut uploads).await?;
                Pipeline::parse(&record.text)?
            }
        };
        let id = Exercise::of(&pipeline).map(Exercise::id);
        let mut others = exercises.iter().filter_map(Exercise::of);
        if let Some(twin) = others.find(|other| Some(other.id()) == id) {
            let error = format!("two of these are versions of \"{}\"", twin.title());
            return Err(Diagnostic::error(error).hint("tick only one of them"));
        }
        if !points.trim().is_empty() && Exercise::points_in(points.trim()).is_none() {
            return Err(format!(
                "the points for \"{}\" must be a number from 0 to 1,000",
                pick.title()
            )
            .into());
        }
        exercises.push(pipeline.edited(Exercise::set_stakes(points, is_exam))?);
    }
    Ok(Opened::fresh(
        ExerciseSet::make(title, &exercises)?,
        uploads,
    ))
}
