//! The gallery's index, which the build derives from the lessons, the exercises and their order.

use std::collections::BTreeMap;

use rowplay_model::{Diagnostic, Edit, Pipeline, Place, Setting};

use crate::{About, Exercise, Lesson, items, text, texts};

#[derive(Clone, Debug, PartialEq)]
pub struct Gallery {
    pub tracks: Vec<Track>,
}

/// Lessons and exercises that are meant to be taken in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub title: String,
    pub summary: String,
    pub units: Vec<Unit>,
}

/// A part of a track, such as a week.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub title: String,
    pub entries: Vec<GalleryEntry>,
}

/// What the gallery knows of a file before it is fetched.
#[derive(Clone, Debug, PartialEq)]
pub struct GalleryEntry {
    /// From the site's folder.
    pub path: String,
    pub title: String,
    /// An exercise's id; `None` for a lesson.
    pub exercise: Option<String>,
    pub about: About,
}

impl Gallery {
    /// Where the index is, from the site's folder.
    pub const INDEX: &'static str = "gallery.toml";
    /// The track of the files that no other lists.
    pub const OTHERS: &'static str = "More";

    /// Puts the entries where `plan`, the text of a list of tracks, names their paths.
    pub fn arrange(plan: &str, entries: Vec<GalleryEntry>) -> Result<Gallery, Diagnostic> {
        let mut left = BTreeMap::from_iter(entries.into_iter().map(|it| (it.path.clone(), it)));
        let mut gallery = Gallery::parse(plan, |unit| {
            let take = |path| {
                let error = || Diagnostic::error(format!("{path} is missing, or is listed twice"));
                left.remove(path).ok_or_else(error)
            };
            texts(unit, "files").map(take).collect()
        })?;
        let mut topics = BTreeMap::<String, Vec<GalleryEntry>>::new();
        for entry in left.into_values() {
            let topic = entry.about.topic.clone();
            topics.entry(topic).or_default().push(entry);
        }
        if !topics.is_empty() {
            let unit = |(title, entries)| Unit { title, entries };
            gallery.tracks.push(Track {
                title: Gallery::OTHERS.into(),
                summary: String::new(),
                units: topics.into_iter().map(unit).collect(),
            });
        }
        Ok(gallery)
    }

    pub fn read_index(index: &str) -> Result<Gallery, Diagnostic> {
        Gallery::parse(index, |unit| {
            Ok(items(unit, "entries")
                .iter()
                .map(GalleryEntry::read)
                .collect())
        })
    }

    fn parse(
        source: &str,
        mut entries: impl FnMut(&Setting) -> Result<Vec<GalleryEntry>, Diagnostic>,
    ) -> Result<Gallery, Diagnostic> {
        let mut tracks = Vec::new();
        for track in items(Pipeline::parse(source)?.settings(), "tracks") {
            let mut units = Vec::new();
            for unit in items(track, "units") {
                let (title, entries) = (text(unit, "title").into(), entries(unit)?);
                units.push(Unit { title, entries });
            }
            tracks.push(Track {
                title: text(track, "title").into(),
                summary: text(track, "summary").into(),
                units,
            });
        }
        Ok(Gallery { tracks })
    }

    pub fn write_index(&self) -> Result<String, Diagnostic> {
        let unit = |it: &Unit| {
            let entries = Setting::list(it.entries.iter().map(GalleryEntry::write));
            Setting::map([("title", it.title.as_str().into()), ("entries", entries)])
        };
        let track = |it: &Track| {
            Setting::map([
                ("title", it.title.as_str().into()),
                ("summary", it.summary.as_str().into()),
                ("units", Setting::list(it.units.iter().map(unit))),
            ])
        };
        let tracks = Setting::list(self.tracks.iter().map(track));
        let edit = Edit::Set(Place::top().join("tracks"), tracks);
        Ok(Pipeline::default().edited([edit])?.to_string())
    }
}

impl Track {
    pub fn entries(&self) -> impl Iterator<Item = &GalleryEntry> + Clone {
        self.units.iter().flat_map(|unit| &unit.entries)
    }

    /// The first entry that is not done, from the one in hand or else from the last that is done.
    /// So what a learner has skipped comes up again only at the end.
    pub fn next(
        &self,
        in_hand: Option<&GalleryEntry>,
        is_done: &dyn Fn(&GalleryEntry) -> bool,
    ) -> Option<&GalleryEntry> {
        let all = Vec::from_iter(self.entries());
        let start = all.iter().position(|it| Some(*it) == in_hand);
        let start = start.or_else(|| all.iter().rposition(|it| is_done(it)));
        let (before, after) = all.split_at(start.unwrap_or(0));
        after.iter().chain(before).copied().find(|it| !is_done(it))
    }
}

impl GalleryEntry {
    pub fn of(path: &str, pipeline: &Pipeline) -> GalleryEntry {
        let exercise = Exercise::of(pipeline).map(Exercise::about);
        let lesson = Lesson::of(pipeline).map(Lesson::about);
        GalleryEntry {
            path: path.into(),
            title: pipeline.title().unwrap_or(path).into(),
            exercise: Exercise::of(pipeline).map(Exercise::id),
            about: exercise.or(lesson).unwrap_or_default(),
        }
    }

    pub fn is_exercise(&self) -> bool {
        self.exercise.is_some()
    }

    fn read(entry: &Setting) -> GalleryEntry {
        GalleryEntry {
            path: text(entry, "path").into(),
            title: text(entry, "title").into(),
            exercise: Some(text(entry, "exercise").to_owned()).filter(|id| !id.is_empty()),
            about: About::read(entry),
        }
    }

    fn write(&self) -> Setting {
        Setting::map([
            ("path", self.path.as_str().into()),
            ("title", self.title.as_str().into()),
            ("exercise", self.exercise.clone().unwrap_or_default().into()),
            ("topic", self.about.topic.as_str().into()),
            ("level", self.about.level.key().into()),
            ("summary", self.about.summary.as_str().into()),
        ])
    }
}
