//! Works typed trees out.

pub(crate) mod batch;
mod evaluator;
mod moving_total;
pub(crate) mod operators;
mod replay;
mod working;

use std::mem;

use rowplay_model::Diagnostic;
use rowplay_table::{ArrayBuilder, Column, RowIndex, Table, Value, memory, try_in_batches};

pub(crate) use evaluator::Evaluator;
pub(crate) use replay::replay;
pub use working::{Part, Reads, Working};

use crate::{
    environment::{Failure, Lookups, OnFailure},
    tree::{Formula, Node, NodeKind, initial_value},
};

/// For each row, sets the variables from top to bottom, and then works out the outputs.
#[derive(Default)]
pub(crate) struct Program {
    pub variables: Vec<Formula>,
    pub outputs: Vec<Formula>,
    /// Whether the variables start as NULL, rather than as 0 and its like.
    pub starts_null: bool,
}

impl Program {
    pub fn of_outputs(outputs: Vec<Formula>) -> Program {
        Program {
            outputs,
            ..Program::default()
        }
    }

    pub fn initial_value(&self, variable: &Formula) -> Value<'static> {
        match self.starts_null {
            true => Value::Null,
            false => initial_value(variable.root.ty),
        }
    }

    fn initial_values(&self) -> Vec<Value<'static>> {
        let variables = self.variables.iter();
        variables.map(|it| self.initial_value(it)).collect()
    }

    /// A column for each output, and how many rows did not fail.
    pub fn run(
        &self,
        table: &Table,
        lookups: &dyn Lookups,
        on_failure: OnFailure,
    ) -> Result<(Vec<Column>, usize), Diagnostic> {
        let computed = self.outputs.iter().filter(|o| shared_column(o).is_none());
        memory::allow(memory::size(
            table.len(),
            computed.clone().map(|it| it.root.ty),
        ))?;
        let builder = |output: &Formula| ArrayBuilder::with_capacity(output.root.ty, table.len());
        let mut computed: Vec<_> = computed.map(|output| (output, builder(output))).collect();
        let mut evaluator = Evaluator::new(table, lookups);
        evaluator.variables = self.initial_values();
        let mut earlier = Vec::with_capacity(self.variables.len());
        let mut failed = Vec::new();

        let idle = computed.is_empty() && self.variables.is_empty();
        let is_columnar =
            self.variables.is_empty() && self.outputs.iter().all(|it| batch::suits(&it.root));
        try_in_batches::<Diagnostic>(if idle { 0 } else { table.len() }, &mut |rows| {
            if is_columnar {
                let numbers = Vec::from_iter(rows.start as u32..rows.end as u32);
                let is_done = computed.iter_mut().all(|(output, builder)| {
                    let values = batch::evaluate(&output.root, table, &numbers);
                    values.is_some_and(|values| builder.extend(&values).is_ok())
                });
                if is_done {
                    return Ok(());
                }
                truncate(&mut computed, rows.start - failed.len());
            }
            for row in rows {
                evaluator.start(row);
                earlier.clear();
                match self.row(&mut evaluator, &mut earlier, &mut computed) {
                    Ok(()) => evaluator.commit(),
                    Err(failure) => {
                        evaluator.variables[..earlier.len()].swap_with_slice(&mut earlier);
                        truncate(&mut computed, row - failed.len());
                        failed.push(row);
                        on_failure(row, failure)?;
                    }
                }
            }
            Ok(())
        })?;

        let kept = (!failed.is_empty()).then(|| rows_except(table.len(), &failed));
        let mut built = computed.into_iter().map(|(_, array)| array.finish().into());
        let columns = self.outputs.iter().filter_map(|output| {
            match (shared_column(output).map(|at| table.column(at)), &kept) {
                (Some(column), Some(kept)) => Some(column.take(kept)),
                (Some(column), None) => Some(column.clone()),
                (None, _) => built.next(),
            }
        });
        Ok((columns.collect(), table.len() - failed.len()))
    }

    /// Values that a part of one of its formulas takes on these rows.
    pub fn sample(&self, part: &Node, table: &Table, lookups: &dyn Lookups) -> Vec<Value<'static>> {
        let mut evaluator = Evaluator::new(table, lookups);
        evaluator.variables = self.initial_values();
        let value = |row| {
            evaluator.start(row);
            for (slot, variable) in self.variables.iter().enumerate() {
                evaluator.variables[slot] = evaluator.value(&variable.root).ok()?;
            }
            Some(evaluator.value(part).ok()?.into_owned())
        };
        (0..table.len()).filter_map(value).collect()
    }

    /// The variables and then the outputs, as they came out on `row`.
    pub fn replay(&self, table: &Table, lookups: &dyn Lookups, row: usize) -> Vec<Working> {
        let variables = (&self.variables[..], &self.initial_values()[..]);
        replay(variables, &self.outputs, table, lookups, 0..row, row)
    }

    /// Leaves in `earlier` what the variables that it set held before.
    #[inline]
    fn row<'a>(
        &'a self,
        evaluator: &mut Evaluator<'a>,
        earlier: &mut Vec<Value<'a>>,
        outputs: &mut [(&'a Formula, ArrayBuilder)],
    ) -> Result<(), Failure> {
        for (slot, variable) in self.variables.iter().enumerate() {
            let value = evaluator.evaluate(variable)?;
            earlier.push(mem::replace(&mut evaluator.variables[slot], value));
        }
        for (output, builder) in outputs {
            let value = evaluator.evaluate(output)?;
            // The value has the column's type, so only a limit can refuse it.
            builder.push(value).map_err(|limit| Failure {
                diagnostic: Diagnostic::error(limit).at(&output.text.place),
                aborts: true,
            })?;
        }
        Ok(())
    }
}

fn truncate(outputs: &mut [(&Formula, ArrayBuilder)], rows: usize) {
    for (_, builder) in outputs {
        builder.truncate(rows);
    }
}

/// The input column that an output merely repeats.
fn shared_column(output: &Formula) -> Option<usize> {
    match output.root.kind {
        NodeKind::Column(column) => Some(column),
        _ => None,
    }
}

/// The first `rows` rows, without those in the sorted list.
pub(crate) fn rows_except(rows: usize, left_out: &[usize]) -> RowIndex {
    let mut left_out = left_out.iter().peekable();
    let kept = (0..rows).filter(|row| left_out.next_if_eq(&row).is_none());
    kept.map(|row| row as u32).collect()
}
