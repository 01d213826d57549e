//! Says what typed trees do in the terms of [`rowplay_plan`], for an export.
//!
//! Each part becomes a value that can be worked out for any row, and a [`Fault`] for each way in
//! which it fails. A value can therefore move out of its branch and into a column of the [`Sheet`],
//! which keeps the code from growing where a rule has to repeat it.

mod aggregates;
mod functions;
mod nodes;
mod operators;
mod recurrence;
mod running;
mod variables;
mod walker;

use std::rc::Rc;

pub use aggregates::{Grouped, Ungrouped};
use rowplay_model::Diagnostic;
use rowplay_plan::{Expr, Fallible, Fault, Select, Sheet, Source};
use rowplay_table::Table;
use walker::{Assumption, Walker};

use crate::{Condition, Expression, Lookups, Ports, Setter, print::Names, run::Program};

type Lowered<T = Expr> = Result<T, Diagnostic>;

/// What an expression can reach besides its row.
pub trait Host {
    /// One of the pipeline's variables, if it is known only when the export runs.
    fn variable(&self, name: &str) -> Option<Expr>;

    /// Has the export hold only for the value that a variable has on the pipeline's own data.
    fn fix(&self, name: &str);

    /// When the run starts.
    fn now(&self, is_utc: bool) -> Expr;

    /// The rows, each joined to the one that a lookup finds for these arguments, and what it returns.
    fn look_up(
        &self,
        lookup: usize,
        rows: &Source,
        arguments: Vec<Expr>,
    ) -> Lowered<(Select, Fallible)>;

    /// As they answered on the pipeline's own data.
    fn lookups(&self) -> &dyn Lookups;
}

/// What rows give one of the pipeline's variables.
pub struct Given {
    pub variable: Rc<str>,
    pub setter: Setter,
    /// NULL for a row that gives nothing.
    pub value: Expr,
}

/// The expressions of one step, over one set of rows.
pub struct Lowering<'h> {
    pub sheet: Sheet,
    /// In the order in which a row meets them.
    pub faults: Vec<Fault>,
    pub given: Vec<Given>,
    /// What the export's user must know.
    pub notes: Vec<String>,
    host: Rc<dyn Host + 'h>,
    /// The pipeline's own rows, which show how many places its decimals have.
    sample: Table,
    /// Whether a message is to end with the values that were read, as in an `errors` output.
    shows_values: bool,
    /// What holds for the rows that reach the part that is being lowered.
    assumptions: Vec<Assumption>,
}

impl<'h> Lowering<'h> {
    pub fn new(rows: &Source, sample: Table, host: Rc<dyn Host + 'h>, shows_values: bool) -> Self {
        Lowering {
            sheet: Sheet::new(rows),
            faults: Vec::new(),
            given: Vec::new(),
            notes: Vec::new(),
            host,
            sample,
            shows_values,
            assumptions: Vec::new(),
        }
    }

    fn fix(&self, names: &Names) {
        names.fixed.iter().for_each(|name| self.host.fix(name));
    }

    /// What is lowered from here on is worked out only for the rows where this is not true.
    pub fn pass_over(&mut self, condition: Expr) {
        self.assumptions.push((condition, Expr::is_not_true));
    }
}

impl Ports {
    /// The value of each output.
    pub fn lower(&self, lowering: &mut Lowering) -> Lowered<Vec<Expr>> {
        lowering.fix(&self.names);
        variables::lower_program(&self.program, lowering)
    }
}

impl Expression {
    pub fn lower(&self, lowering: &mut Lowering) -> Lowered {
        lowering.fix(&self.names);
        Ok(variables::lower_program(&self.program, lowering)?.remove(0))
    }
}

impl Condition {
    /// It is true for the rows that meet it.
    pub fn lower(&self, lowering: &mut Lowering) -> Lowered {
        lowering.fix(&self.names);
        let (program, root) = (Program::default(), &self.formula.root);
        let mut walker = Walker::new(lowering, &program, &self.formula);
        let mut truth = operators::truth(walker.formula(&self.formula, 0)?);
        if self.null_fails && !truth.is_never_null() {
            truth = walker.shared(truth);
            let message = Expr::text(&self.null().diagnostic.message);
            walker.fail(Fault::new(truth.clone().null_test(), message), &root.span);
        }
        Ok(truth.into_test())
    }
}
