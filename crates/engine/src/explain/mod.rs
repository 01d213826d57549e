//! Explains a finished run: a row's path (`path`) and how it ends (`ending`), a cell's value
//! (`cell`), a step row by row (`play`), its expressions on one row (`probe`), and the few source
//! rows that show the same (`excerpt`). It also looks into rows: `find`, `profile` and `prompt`.
//! `query` asks a database for a plan, or for what wrote a table's row, and `writers` takes a path
//! from one flow back into another. `column_lineage` follows columns without rows, and `absence`
//! uses both to find where a row was lost.
//!
//! A run keeps nothing for this but its plans, its tables and their origins. Paths follow the
//! origins, and each step works its reasons out again when it is asked.

mod absence;
mod cell;
pub mod column_lineage;
mod ending;
mod excerpt;
mod find;
mod holder;
mod path;
mod play;
mod probe;
mod profile;
mod prompt;
mod query;
mod writers;

pub use absence::{Absence, Lead};
pub use find::find;
pub use holder::Holder;
pub use probe::functions;
pub use profile::profile;
use rowplay_model::{OutputRef, names, trace::RowRef};

use crate::{Result, flow::Wire, job::Outcome, step::ExecutedStep};

impl Outcome {
    fn executed(&self, step: usize) -> Result<&ExecutedStep> {
        let name = &self.log.steps[step].name;
        let executed = self.log.executed[step].as_ref();
        executed.ok_or_else(|| format!("\"{name}\" did not run").into())
    }

    /// The output that a row is in, if there is such a row.
    fn locate(&self, at: &RowRef) -> Result<Wire> {
        let output = OutputRef::parse(&at.output);
        let len = self.output(output)?.len();
        if at.row >= len {
            let (rows, row) = (names::count(len, "row"), names::grouped(at.row + 1));
            return Err(format!("\"{output}\" has {rows}, so there is no row {row}").into());
        }
        self.wire(output)
    }

    /// `Step`, or `Step:output`.
    fn name_of(&self, wire: Wire) -> String {
        let step = &self.log.steps[wire.step];
        let output = step.outputs.get(wire.output);
        let output = output.map_or(OutputRef::ERRORS, |output| &output.name);
        let step = &step.name;
        OutputRef { step, output }.to_string()
    }

    fn row_in(&self, wire: Wire, row: usize) -> RowRef {
        let output = self.name_of(wire);
        RowRef { output, row }
    }
}
