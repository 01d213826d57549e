//! Follows a cell back to the step that made its value.

use rowplay_expr::{Reads, Working};
use rowplay_model::{
    names,
    trace::{self, CellTrace, Fate, RowRef},
};
use rowplay_table::Value;

use crate::{
    Result,
    flow::Wire,
    job::Outcome,
    provenance::CellSource,
    step::{CellDerivation, ColumnSource, ExecutedStep, RowsThroughStep},
};

impl Outcome {
    /// How the column or variable `name` got its value on this row.
    pub fn trace_cell(&self, at: &RowRef, name: &str) -> Result<CellTrace> {
        let (mut wire, mut row) = (self.locate(at)?, at.row);
        let table = &self.executed(wire.step)?.outputs()[wire.output].0;
        let Some(mut column) = table.schema().find(name) else {
            let known = table.schema().names();
            let unknown = || super::holder::unknown_column(name, known);
            return self.trace_variable(wire, row, name).ok_or_else(unknown);
        };
        let (name, value) = (
            table.schema()[column].name.clone(),
            table.column(column).get(row),
        );
        let through = loop {
            let through =
                RowsThroughStep::to(self.executed(wire.step)?, wire.output, vec![row as u32]);
            let Some((input, source_row, source)) = passed_on(&through, wire.output, column) else {
                break through;
            };
            wire = self.log.wiring[wire.step].inputs[input];
            (row, column) = (source_row, source);
        };
        let (executed, mut made) = (through.executed, self.sentence(wire.step, &through));
        let own_name = &executed.shapes[wire.output].schema[column].name;
        let derivation = if wire.output == executed.outputs().len() - 1 {
            None
        } else if executed.shapes[wire.output].source(column) == ColumnSource::SameName {
            let lack = format!("{} has no column {own_name}", through.all_sources());
            Some(CellDerivation::Because(lack))
        } else if let Some(CellSource::Worked(how)) = queried(&through, column) {
            // A table input has done more than read it.
            made.fate = Fate::Passed;
            Some(CellDerivation::Because(how))
        } else {
            let as_port = || {
                Some(CellDerivation::Worked(
                    port(through.workings(), own_name)?.into(),
                ))
            };
            executed.plan.derive_cell(&through, column).or_else(as_port)
        };
        let mut working = None;
        match derivation {
            Some(CellDerivation::Because(reason)) => made.reason = Some(reason),
            Some(CellDerivation::Worked(worked)) => (made.reason, working) = (None, Some(*worked)),
            None => {}
        }
        Ok(CellTrace {
            name,
            value: value.quoted(),
            made,
            working: working.map(|it| self.shown(wire.step, through.only(0), it)),
        })
    }

    fn trace_variable(&self, wire: Wire, row: usize, name: &str) -> Option<CellTrace> {
        let through = RowsThroughStep::to(
            self.log.executed[wire.step].as_ref()?,
            wire.output,
            vec![row as u32],
        );
        let working = port(through.workings(), name)?;
        let mut made = self.sentence(wire.step, &through);
        made.reason = None;
        Some(CellTrace {
            name: working.port.clone()?,
            value: working.value.as_ref().ok()?.quoted(),
            made,
            working: Some(self.shown(wire.step, through.only(0), working)),
        })
    }

    /// An expression of this step on this row of its first input, as text.
    pub(super) fn shown(
        &self,
        step: usize,
        row: Option<usize>,
        working: Working,
    ) -> trace::Working {
        let part = |part: rowplay_expr::Part| {
            let executed = self.log.executed[step].as_ref();
            let (remark, cell) = match (part.reads, executed) {
                (Some(Reads::Column(column)), Some(executed)) => {
                    let at = row.map(|row| self.row_in(self.log.wiring[step].inputs[0], row));
                    (
                        None,
                        at.zip(Some(executed.input().schema()[column].name.clone())),
                    )
                }
                (Some(Reads::Variable(name, Some(set_in))), Some(executed)) => {
                    let result = result_of(executed, set_in);
                    let remark = match Some(set_in) == row {
                        true => "set in this row".into(),
                        false => format!(
                            "set in row {}",
                            names::grouped(result.unwrap_or(set_in) + 1)
                        ),
                    };
                    let remark = match names::same(
                        working.source[part.span.clone()].trim_matches(['(', ')', '[', ']']),
                        &name,
                    ) {
                        true => remark,
                        false => format!("{remark}, as {name}"),
                    };
                    let at = result.map(|row| self.row_in(Wire { step, output: 0 }, row));
                    (Some(remark), at.zip(Some(name)))
                }
                (Some(Reads::Variable(..)), _) => (Some("a starting value".into()), None),
                (Some(Reads::Values(first, count)), _) => (taken_in(&first, count), None),
                _ => (None, None),
            };
            trace::Part {
                depth: part.depth,
                span: part.span,
                value: part.value.as_ref().map(Value::quoted),
                remark,
                cell,
            }
        };
        trace::Working {
            name: working.port,
            source: working.source.to_string(),
            filled: working.filled,
            value: match working.value {
                Ok(value) => Ok(value.quoted()),
                Err(failure) => Err(failure.diagnostic.message.clone()),
            },
            before: working.before.as_ref().map(Value::quoted),
            parts: working.parts.into_iter().map(part).collect(),
        }
    }
}

fn queried(through: &RowsThroughStep, column: usize) -> Option<CellSource> {
    through.executed.lineage()?.cell(through.rows[0], column)
}

/// The input, its row and its column, if the step only passed this column of the row on.
fn passed_on(
    through: &RowsThroughStep,
    output: usize,
    column: usize,
) -> Option<(usize, usize, usize)> {
    let (shape, inputs) = (&through.executed.shapes[output], &through.executed.inputs);
    if let Some(CellSource::Copied { table, row, column }) = queried(through, column) {
        return (table < inputs.len()).then_some((table, row, column));
    }
    let has_row = |(input, _): &(usize, usize)| !through.sources[*input].is_empty();
    let (input, column) = match shape.source(column) {
        ColumnSource::Made => None,
        ColumnSource::Input(input, column) => Some((input, column)).filter(has_row),
        ColumnSource::SamePlace => (0..inputs.len()).map(|input| (input, column)).find(has_row),
        ColumnSource::SameName => {
            let find =
                |input: usize| Some((input, inputs[input].schema().find(shape.name(column))?));
            // Where rows of two inputs are behind one, as in a diff, it shows the later.
            let last = (0..inputs.len()).rfind(|input| has_row(&(*input, 0)))?;
            find(last)
        }
    }?;
    Some((input, through.sources[input][0] as usize, column))
}

fn port(workings: Vec<Working>, name: &str) -> Option<Working> {
    let is_it = |port: &String| names::same(port, name);
    workings
        .into_iter()
        .find(|it| it.port.as_ref().is_some_and(is_it))
}

/// The main output's row for this input row.
fn result_of(executed: &ExecutedStep, row: usize) -> Option<usize> {
    executed.outputs().first()?.1[0].first_ahead(row)
}

/// `of 800, 950 and 12 more`.
fn taken_in(first: &[Value], count: usize) -> Option<String> {
    let more =
        (count > first.len()).then(|| format!("{} more", names::grouped(count - first.len())));
    let values = first.iter().map(Value::quoted).chain(more);
    (count > 0).then(|| format!("of {}", names::list(values, "and")))
}
