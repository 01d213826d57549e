//! What the user is looking at: the tab, the rows and the cell, and what has come up over them.

mod action;
mod explaining;
mod grid_cursor;
mod rows;

use std::rc::Rc;

use rowplay_model::{
    OutputRef, Place, names,
    pane::{Pane, PaneOptions},
};
use rowplay_protocol::RowSource;

pub use action::{ViewAction, ViewHandler};
use explaining::Explaining;
pub use grid_cursor::GridAction;
use grid_cursor::GridCursor;
pub use rows::{SourceChoice, VisibleRows};

use super::notice::{Dialog, Notice};

#[derive(Clone, Debug, Default)]
pub struct ViewState {
    pub tab: Tab,
    /// The output, input or table that the user chose among those of the tab.
    pub chosen_source: Option<RowSource>,
    /// The row that the user chose, and the tab that it is in. See [`VisibleRows::current_row`].
    row: Option<(Tab, usize)>,
    /// The setting whose field the user has asked to go to. Each request is a new `Rc`.
    pub sought_field: Option<Rc<Place>>,
    pub grid_cursor: GridCursor,
    pub explaining: Explaining,
    /// Whether the selected step's SQL stands beside its rows.
    pub shows_sql: bool,
    /// See [`VisibleRows::has_pane`].
    pub pane: PaneOptions,
    /// What that pane last showed, for the canvas to light.
    pub lit_by: Option<Rc<Pane>>,
    pub notice: Option<Notice>,
    pub dialog: Option<Dialog>,
    /// The last that was dropped, for more of it to be opened.
    pub project: Option<Rc<Project>>,
}

/// Another tool's project.
#[derive(Debug, Default, PartialEq)]
pub struct Project {
    pub files: Vec<rowplay_protocol::Upload>,
    /// The paths of the files that can be opened.
    pub sources: Vec<String>,
}

/// What the panel under the canvas shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Output,
    Input,
    Database,
    Problems,
    Import,
    Text,
}

impl ViewState {
    /// Starts afresh, for another pipeline.
    pub fn clear(&mut self) {
        (self.row, self.grid_cursor, self.pane) = Default::default();
        (self.explaining.is_playing, self.explaining.shows_plan) = (false, false);
        (self.tab, self.chosen_source, self.dialog) = (Tab::Output, None, None);
    }

    /// Keeps a pane with the rows of a step that is renamed.
    pub fn rename_step(&mut self, from: &str, to: &str) {
        let output = OutputRef::parse(self.pane.get("output").unwrap_or_default());
        if names::same(output.step, from) {
            let output = OutputRef { step: to, ..output }.to_string();
            self.pane.set("output", &output);
        }
    }

    /// Lets go of the rows of what was selected before.
    pub fn follow_selection(&mut self) {
        (self.row, self.explaining.shows_plan) = (None, false);
        if matches!(self.tab, Tab::Output | Tab::Input) {
            (self.tab, self.chosen_source) = (Tab::Output, None);
        }
    }
}
