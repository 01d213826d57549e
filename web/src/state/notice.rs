//! What comes up over the page: a dialog, or a notice.

use rowplay_model::Diagnostic;
use rowplay_protocol::{Export, Upload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialog {
    Keys,
    Share,
    HandIn,
    Library,
    Project,
    Export,
    Gallery,
    Exercise,
    Set,
    Class,
}

/// A message about something other than the pipeline's own mistakes.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub is_problem: bool,
    pub text: String,
    pub hint: Option<String>,
    pub button: Option<NoticeButton>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NoticeButton {
    /// Back to the pipeline with this id.
    Resume(u32),
    Export(Export),
    /// Saves the pipeline with this id as a file.
    Save(u32),
    Library,
    /// Keeps the file that this upload has just replaced, too.
    KeepBoth(Upload),
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Notice {
        Notice {
            is_problem: false,
            text: text.into(),
            hint: None,
            button: None,
        }
    }
}

impl From<Diagnostic> for Notice {
    fn from(problem: Diagnostic) -> Notice {
        Notice {
            is_problem: true,
            hint: problem.hint.clone(),
            ..Notice::new(&problem.message)
        }
    }
}
