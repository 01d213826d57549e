//! The pipelines that are open in this tab, and what is known of their copies in the browser.

mod action;
mod first_view;
mod open_pipeline;
mod record;

use std::{mem, rc::Rc};

use rowplay_model::Pipeline;

pub use action::{Opened, StorageAction};
pub use open_pipeline::{OpenPipeline, SaveOutcome, StorageError, WayBack};
pub use record::{StorageClaim, StoredPipeline, StoredUpload};

use super::{document::Document, effect::Effect, teach::Teaching};

#[derive(Clone, Debug, Default)]
pub struct Storage {
    /// The pipeline on show.
    pub current: OpenPipeline,
    /// The user's other pipelines, latest first. Opening one thing never discards another.
    pub others: Vec<Rc<OpenPipeline>>,
    last_id: u32,
}

impl Storage {
    pub fn all(&self) -> impl Iterator<Item = &OpenPipeline> {
        let others = self.others.iter().map(Rc::as_ref);
        [&self.current].into_iter().chain(others)
    }

    pub fn find(&self, id: u32) -> Option<&OpenPipeline> {
        self.all().find(|open| open.document.id == id)
    }

    /// Whether closing the page would lose something.
    pub fn has_unsaved(&self) -> bool {
        self.all().any(OpenPipeline::is_unsaved)
    }

    pub fn open(&mut self, pipeline: Pipeline, effects: &mut Vec<Effect>) {
        self.last_id += 1;
        let next = OpenPipeline {
            teaching: Teaching::of(&pipeline),
            document: Document::new(self.last_id, pipeline),
            ..OpenPipeline::default()
        };
        self.switch_to(next, effects);
    }

    /// Notes that the pipeline on show came from this link, and drops any untouched twin of it.
    pub fn set_link(&mut self, fragment: Rc<str>) {
        self.current.link = Some(fragment);
        let link = &self.current.link;
        self.others.retain(|old| old.is_own() || old.link != *link);
    }

    fn switch_to(&mut self, mut next: OpenPipeline, effects: &mut Vec<Effect>) {
        next.document.catalog = self.current.document.catalog.clone();
        let left = mem::replace(&mut self.current, next);
        let notice = left.is_unsaved().then(|| left.still_open_notice());
        effects.extend([Effect::Switched, Effect::Notify(notice)]);
        if left.is_own() || left.link.is_some() {
            self.others.insert(0, Rc::new(left));
        }
    }
}
