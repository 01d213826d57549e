//! One of the pipelines that are open in this tab.

use std::rc::Rc;

use rowplay_model::Diagnostic;

use super::StorageClaim;
use crate::state::{
    document::Document,
    notice::{Notice, NoticeButton},
    teach::Teaching,
};

#[derive(Clone, Debug, Default)]
pub struct OpenPipeline {
    pub document: Document,
    pub teaching: Teaching,
    pub saved: SaveOutcome,
    /// The fragment of the link that it came from.
    pub link: Option<Rc<str>>,
    pub way_back: Option<WayBack>,
    /// Whether it was opened for want of anything else, as on a first visit.
    pub is_first_view: bool,
}

/// To the pipeline that this one was opened from: a set, a class, or one with an example's step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WayBack {
    pub id: u32,
    pub to_class: bool,
}

impl WayBack {
    pub fn to(document: &Document) -> WayBack {
        let (id, to_class) = (document.id, false);
        WayBack { id, to_class }
    }
}

/// Why the browser did not store something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageError {
    Off,
    Full,
    Newer,
    Failed,
}

impl StorageError {
    pub fn reason(self) -> &'static str {
        match self {
            StorageError::Off => "this browser's storage is off",
            StorageError::Full => "this browser's storage is full",
            StorageError::Newer => "a newer Rowplay has taken over this browser's storage",
            StorageError::Failed => "this browser's storage failed",
        }
    }
}

/// How a pipeline's last save went.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaveOutcome {
    pub claim: Option<StorageClaim>,
    /// The value of [`Document::changes`] that it was about.
    pub changes: u32,
    pub error: Option<StorageError>,
    /// The uploads that were refused, if the pipeline itself was stored.
    pub refused_files: Vec<String>,
}

impl OpenPipeline {
    pub fn key(&self) -> Option<&str> {
        Some(&self.saved.claim.as_ref()?.key)
    }

    /// False for an example or a link that nobody has touched.
    pub fn is_own(&self) -> bool {
        self.document.changes > 0 || self.saved.claim.is_some()
    }

    pub fn is_saving(&self) -> bool {
        self.document.changes != self.saved.changes
    }

    pub fn is_unsaved(&self) -> bool {
        self.is_saving() || self.saved.error.is_some()
    }

    /// Says where it went, when another pipeline takes its place.
    pub fn still_open_notice(&self) -> Notice {
        Notice {
            button: Some(NoticeButton::Resume(self.document.id)),
            ..Notice::new(format!(
                "\"{}\" is still open, under File",
                self.document.title()
            ))
        }
    }

    /// Says what was not stored and why, if anything was not.
    pub fn unsaved_notice(&self) -> Option<Notice> {
        let error = self.saved.error?;
        let what = match &self.saved.refused_files[..] {
            [] => format!("\"{}\"", self.document.title()),
            files => rowplay_model::names::list(files, "and"),
        };
        let problem = Diagnostic::error(format!("{what} could not be saved: {}", error.reason()));
        let hint = match error {
            StorageError::Full => {
                "keep a file of your work, or make room under File › Your pipelines"
            }
            StorageError::Newer => "keep a file of your work, then reload the page",
            StorageError::Off | StorageError::Failed => {
                "you can carry on, but keep a file of your work"
            }
        };
        Some(Notice {
            button: Some(NoticeButton::Save(self.document.id)),
            ..problem.hint(hint).into()
        })
    }
}
