//! The panes that few visits open: a chart, a diagram of a database, a column's lineage, and why a
//! row is not there. Each is worked out and laid out here, as a tree of elements, so that only the
//! full worker carries its code.

// Each module uses only those above it.
mod markup;

mod request;

mod chart;
mod diagram;
mod lineage;
mod missing;

use rowplay_engine::Outcome;
use rowplay_model::{
    Diagnostic, Pipeline,
    pane::{Pane, PaneOptions},
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// `shown` has the `output` or the `table` that is on show, and the `width` and `height` at hand.
pub fn draw(
    pipeline: &Pipeline,
    outcome: &Outcome,
    options: &PaneOptions,
    shown: &PaneOptions,
) -> Result<Pane> {
    let request = request::Request {
        pipeline,
        outcome,
        options,
        shown,
    };
    match options.kind() {
        "chart" => chart::pane(&request),
        "diagram" => diagram::pane(&request),
        "lineage" => lineage::pane(&request),
        "missing" => missing::pane(&request),
        "wrong" => missing::wrong_row(&request),
        other => Err(format!("there is no pane \"{other}\"").into()),
    }
}
