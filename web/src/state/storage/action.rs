//! Opening pipelines, going between them, and news from the browser's storage.

use std::{mem, rc::Rc};

use rowplay_model::{Diagnostic, Pipeline};
use rowplay_protocol::Upload;

use super::{OpenPipeline, SaveOutcome, Storage, StorageClaim, WayBack, first_view};
use crate::state::{
    document::Selection,
    effect::Effect,
    notice::{Dialog, Notice, NoticeButton},
};

#[derive(Clone, Debug)]
pub enum StorageAction {
    /// Opens a pipeline file, on this step or else its last.
    Open {
        text: String,
        step: Option<String>,
    },
    OpenFirstView,
    /// As `Open`, with the way back in sight.
    OpenExample(String, Option<String>),
    /// Opens a pipeline that is made from this one, and so gets its uploads.
    OpenBeside(Pipeline, Option<WayBack>),
    OpenOwn(Box<Opened>),
    /// Goes back to the pipeline with this id.
    Resume(u32),
    CameFrom(Option<WayBack>),
    GoBack(WayBack),
    /// Makes the pipeline one of the user's own, unchanged as it is.
    MakeOwn,
    /// About the pipeline with this id.
    Saved(u32, SaveOutcome),
    /// The record with this key has gone.
    Deleted(String),
}

/// One of the user's own pipelines, from storage or from a file.
#[derive(Clone, Debug)]
pub struct Opened {
    pub pipeline: Pipeline,
    pub uploads: Vec<Upload>,
    pub typed: Option<String>,
    pub step: Option<String>,
    pub pasted: String,
    pub claim: Option<StorageClaim>,
    pub is_stored: bool,
}

impl Opened {
    /// A pipeline that the user has just made, and that has yet to be stored.
    pub fn fresh(pipeline: Pipeline, uploads: Vec<Upload>) -> Opened {
        let first = pipeline.steps().next().filter(|_| !pipeline.is_job());
        let step = first.map(|step| step.name().into());
        Opened {
            pipeline,
            uploads,
            typed: None,
            step,
            pasted: String::new(),
            claim: None,
            is_stored: false,
        }
    }
}

impl Storage {
    pub fn handle(
        &mut self,
        action: StorageAction,
        effects: &mut Vec<Effect>,
    ) -> Result<(), Diagnostic> {
        match action {
            StorageAction::Open { text, step } => {
                self.open(Pipeline::parse(&text)?, effects);
                if let Some(step) = step {
                    self.current.document.select(Selection::Step(step));
                }
            }
            StorageAction::OpenFirstView => {
                let (text, step) = (first_view::TEXT.into(), Some(first_view::STEP.into()));
                self.handle(StorageAction::Open { text, step }, effects)?;
                self.current.is_first_view = true;
            }
            StorageAction::OpenExample(text, step) => {
                let way_back = WayBack::to(&self.current.document);
                self.open_beside(Pipeline::parse(&text)?, Some(way_back), effects);
                let document = &mut self.current.document;
                document.now.uploads.clear();
                document.select(step.map(Selection::Step).unwrap_or_default());
            }
            StorageAction::OpenBeside(pipeline, way_back) => {
                self.open_beside(pipeline, way_back, effects)
            }
            StorageAction::OpenOwn(opened) => self.open_own(*opened, effects),
            StorageAction::Resume(id) => self.resume(id, effects),
            StorageAction::CameFrom(way_back) => self.current.way_back = way_back,
            StorageAction::GoBack(way) => {
                self.resume(way.id, effects);
                effects.push(Effect::ShowDialog(way.to_class.then_some(Dialog::Class)));
            }
            StorageAction::MakeOwn => {
                self.current.document.changes += u32::from(!self.current.is_own())
            }
            StorageAction::Saved(id, saved) => effects.extend(self.note_save(id, saved)),
            StorageAction::Deleted(key) => {
                if self.current.key() == Some(&key) {
                    self.handle(StorageAction::OpenFirstView, effects)?;
                    effects.push(Effect::ShowDialog(Some(Dialog::Library)));
                }
                self.others.retain(|open| open.key() != Some(&key));
                effects.push(Effect::Notify(None));
            }
        }
        Ok(())
    }

    fn resume(&mut self, id: u32, effects: &mut Vec<Effect>) {
        if let Some(index) = self.others.iter().position(|it| it.document.id == id) {
            let next = self.others.remove(index);
            self.switch_to(Rc::unwrap_or_clone(next), effects);
        }
    }

    fn open_beside(
        &mut self,
        pipeline: Pipeline,
        way_back: Option<WayBack>,
        effects: &mut Vec<Effect>,
    ) {
        let left = self.current.clone();
        self.open(pipeline, effects);
        let current = &mut self.current;
        current.way_back = way_back;
        current.document.now.uploads = left.document.now.uploads.clone();
        current.document.select_first_step();
        if way_back.is_some() && self.find(left.document.id).is_none() {
            self.others.insert(0, Rc::new(left));
        }
    }

    fn open_own(&mut self, opened: Opened, effects: &mut Vec<Effect>) {
        let key = opened.claim.as_ref().map(|claim| claim.key.clone());
        let is_same = |open: &OpenPipeline| key.is_some() && open.key() == key.as_deref();
        // What is open already has a history to undo, and gives way only to another tab's changes.
        let is_fresh = |open: &OpenPipeline| open.is_unsaved() || open.saved.claim == opened.claim;
        let open = self.all().find(|open| is_same(open) && is_fresh(open));
        if let Some(id) = open.map(|open| open.document.id) {
            effects.push(Effect::ShowDialog(None));
            return self.resume(id, effects);
        }
        self.open(opened.pipeline, effects);
        self.others.retain(|open| !is_same(open));
        self.current.saved.claim = opened.claim;
        self.current.teaching.pasted = opened.pasted.into();
        let document = &mut self.current.document;
        (document.now.uploads, document.changes) = (opened.uploads, u32::from(!opened.is_stored));
        if let Some(step) = opened.step {
            document.select(Selection::Step(step));
        }
        if let Some(typed) = opened.typed {
            document.typed = Some((typed.as_str().into(), Pipeline::parse(&typed).err()));
            effects.push(Effect::ShowTextTab);
        }
    }

    fn note_save(&mut self, id: u32, saved: SaveOutcome) -> Option<Effect> {
        let open = match self.others.iter_mut().find(|it| it.document.id == id) {
            Some(open) => Rc::make_mut(open),
            None if self.current.document.id == id => &mut self.current,
            None => return None,
        };
        let before = mem::replace(&mut open.saved, saved);
        let title = open.document.title();
        if before
            .claim
            .is_some_and(|old| Some(&*old.key) != open.key())
        {
            let text = format!("another tab changed \"{title}\" too, so both versions are kept");
            return Some(Effect::Notify(Some(Notice {
                hint: Some("this tab goes on with its own version".into()),
                button: Some(NoticeButton::Library),
                ..Notice::new(text)
            })));
        }
        (open.saved.error != before.error).then(|| match open.unsaved_notice() {
            None => Effect::Withdraw(NoticeButton::Save(id)),
            notice => Effect::Notify(notice),
        })
    }
}
