//! Everything that the page knows, as one [`Editor`] that only [`Action`]s change.
//!
//! It has five parts, each with its own struct, actions and handler. A part uses only those that
//! are listed before it, and asks anything else of the editor with an [`Effect`](effect::Effect).
//!
//! | Part | Holds |
//! |---|---|
//! | `results` | What the worker last said |
//! | `document` | One pipeline, with its uploads, selection and history |
//! | `view` | The tab, the rows, the cell, the dialog and the notice on show |
//! | `teach` | The place in a lesson or an exercise |
//! | `storage` | The open pipelines, and how each was last saved |

mod document;
mod editor;
mod effect;
mod notice;
mod results;
mod storage;
mod teach;
mod view;

pub use document::{
    Document, DocumentAction, NewStep, Selection, edits, holds_steps, refuse_variable_name,
};
pub use editor::{Action, Editor, Redraw, deep_link_to};
pub use notice::{Dialog, Notice, NoticeButton};
pub use results::{ResultsAction, Status, WriteOrder};
pub use storage::{
    OpenPipeline, Opened, SaveOutcome, StorageAction, StorageClaim, StorageError, StoredPipeline,
    StoredUpload, WayBack,
};
pub use teach::{ClassMarks, Guide, TeachAction};
pub use view::{GridAction, Project, SourceChoice, Tab, ViewAction};
