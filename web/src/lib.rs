//! Rowplay's page. It edits a pipeline and shows what the worker makes of it; it computes no rows.
//!
//! A click becomes an [`Action`](state::Action), which changes the [`Editor`](state::Editor).
//! If the pipeline changed, the app sends it to the worker, whose report comes back as another
//! action. Components draw the editor, and ask the worker for the cells that they show.
//!
//! Each module uses only those above it. The first two are plain Rust, tested without a browser.

use rowplay_diagram as diagram;
use rowplay_model::sort;

// Pasted text, read into ports or cells.
mod text;

// The editor and its actions.
mod state;

// The worker, storage, files and the address.
mod browser;

// Opening another tool's project.
mod importing;

// What each component is given.
mod session;

// Gestures that several components offer.
mod samples;
mod shortcuts;

// The components.
mod ui;

pub use ui::App;
