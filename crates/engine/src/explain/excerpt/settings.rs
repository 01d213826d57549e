//! The settings that an excerpt starts from, and making a new pipeline file of them.

use rowplay_model::{Edit, Pipeline, Place, Setting, trace::Subject};
use rowplay_table::Clock;

use crate::Result;

/// Only what bears on a run's rows, with the clock and the number of runs fixed. Notes, names and
/// checks may hold data too.
pub fn essentials(pipeline: &Pipeline, clock: &Clock, runs: usize, subject: &Subject) -> Setting {
    let top = pipeline.settings();
    let only = |holder: &Setting, is_kept: &dyn Fn(&str) -> bool| {
        let entries = holder.entries().iter();
        Setting::Map(entries.filter(|(key, _)| is_kept(key)).cloned().collect())
    };
    // Each has a setup, for the definitions of the tables that it loads.
    let database = |(name, it): &(String, Setting)| {
        let setup = it.get("setup").cloned().unwrap_or("".into());
        let others = ["dialect", "load", "before", "after"].into_iter();
        let others = others.filter_map(|key| Some((key, it.get(key)?.clone())));
        (
            name.clone(),
            Setting::map([("setup", setup)].into_iter().chain(others)),
        )
    };
    let databases = top.get("databases").map_or(&[][..], Setting::entries);
    let listed = top.get("runs").map_or(&[][..], Setting::items);
    let run = |index| match listed.get(index) {
        Some(run) => only(run, &|key| {
            ["now", "variables", "files", "may_fail"].contains(&key)
        }),
        None => Setting::Map(Vec::new()),
    };
    let bare = |part: &Setting| {
        only(part, &|key| {
            !["note", Pipeline::IMPORT_NOTES].contains(&key) && !Pipeline::is_script(part, key)
        })
    };
    let steps = pipeline.steps().map(|step| bare(step.settings));
    let tasks = pipeline.tasks().map(|task| bare(task.settings));
    let now = Setting::Time(clock.unread().now().to_string());
    let title = match subject {
        Subject::Row(at) => format!("One row of {}", at.output),
        Subject::Error(step) => format!("The error in {step}"),
    };
    Setting::map([
        ("format", Pipeline::FORMAT.into()),
        ("title", title.into()),
        ("dialect", pipeline.dialect().key().into()),
        ("now", top.get("now").cloned().unwrap_or(now)),
        (
            "persist",
            top.get("persist")
                .cloned()
                .unwrap_or(Setting::List(Vec::new())),
        ),
        (
            "variables",
            top.get("variables")
                .map_or(Setting::map([]), |it| only(it, &|_| true)),
        ),
        ("runs", Setting::list((0..runs).map(run))),
        ("tasks", Setting::list(tasks)),
        ("steps", Setting::list(steps)),
        (
            "databases",
            Setting::Map(databases.iter().map(database).collect()),
        ),
    ])
}

/// A new file with these settings, and so without the comments of the old one.
pub fn assembled(settings: &Setting) -> Result<Pipeline> {
    let is_empty = |it: &Setting| match it {
        Setting::Map(entries) => entries.is_empty(),
        Setting::List(items) => items.is_empty(),
        _ => false,
    };
    let entries = settings.entries().iter().filter(|(_, it)| !is_empty(it));
    let set = |(key, it): &(String, Setting)| Edit::Set(Place::top().join(&**key), it.clone());
    Pipeline::default().edited(entries.map(set))
}
