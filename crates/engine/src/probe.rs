//! What a step's expressions and SQL come to on one row, for a form to show beside them.
//!
//! A run keeps no such values. A step's plan works a row out again when it is asked, even if the
//! step failed.

use rowplay_expr::{Working, tokens};
use rowplay_model::{
    Dialect, Key, OutputRef,
    assist::{Function, Probed, Sample},
    names,
};
use rowplay_table::{Table, Value};

use crate::{Outcome, run::describe, trace::Ran};

/// Each sample, by the path of its option.
pub type Samples = Vec<(Vec<Key>, Sample)>;

/// The row that is asked about.
pub struct At<'a> {
    pub ran: &'a Ran,
    /// The first input's row, if there is one.
    pub row: Option<usize>,
    /// The main output, and the row of it that goes with that.
    pub result: Option<(Table, usize)>,
}

impl At<'_> {
    /// The result's columns from `first` on, as the sample of the option `key`.
    pub fn result_of(&self, key: &str, first: usize) -> Option<(Vec<Key>, Sample)> {
        let (table, row) = self.result.as_ref()?;
        let values = describe(table, *row, first..table.schema().len());
        Some((vec![key.into()], Sample::Row(values)))
    }
}

pub fn sample(Working { place, value, .. }: Working) -> (Vec<Key>, Sample) {
    let sample = match value {
        Ok(value) => Sample::Value(shown(&value)),
        Err(failure) => Sample::Failed(failure.diagnostic.message.clone()),
    };
    (place.path, sample)
}

/// `None` for NULL.
pub fn shown(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| cut(value.to_string()))
}

pub fn cut(text: String) -> String {
    const LONGEST: usize = 500;
    names::shortened(&text, LONGEST)
}

/// The marks of this kind in SQL, outside its quotes and comments.
pub fn marks<'a>(sql: &'a str, mark: &'a str) -> impl Iterator<Item = usize> + 'a {
    // Informatica's comments and quotes are SQL's.
    let tokens = tokens(Dialect::Informatica, sql).into_iter();
    let found = tokens.filter(move |(span, _)| sql[span.clone()] == *mark);
    found.map(|(span, _)| span.start)
}

/// `sql` with a literal in place of each `?`. It is only to be read: a statement runs with its
/// values bound.
pub fn bound<'a>(sql: &str, values: impl Iterator<Item = Value<'a>>) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for (at, value) in marks(sql, "?").zip(values) {
        text += &sql[copied..at];
        text += &match shown(&value) {
            None => "NULL".into(),
            Some(value_text) if value.ty().is_text() || value.ty().is_time() => {
                format!("'{}'", value_text.replace('\'', "''"))
            }
            Some(plain) => plain,
        };
        copied = at + 1;
    }
    text + &sql[copied..]
}

/// The functions of every expression dialect.
pub fn functions() -> impl Iterator<Item = Function> {
    Dialect::ALL.into_iter().flat_map(|dialect| {
        rowplay_expr::functions(dialect).map(move |declared| Function {
            dialect: Some(dialect),
            name: declared.name.into(),
            signature: declared.signature.into(),
            help: declared.help.into(),
        })
    })
}

impl Outcome {
    /// What `step` made of a row of one of its outputs or of its input, or else of its first row.
    pub fn probe(&self, step: &str, chosen: Option<(OutputRef, usize)>) -> Probed {
        let found = self.try_probe(step, chosen);
        let (row, samples) = found.unwrap_or_default();
        let step = step.into();
        Probed { step, row, samples }
    }

    fn try_probe(
        &self,
        step: &str,
        chosen: Option<(OutputRef, usize)>,
    ) -> Option<(String, Samples)> {
        let mut steps = self.report.steps.iter();
        let index = steps.position(|known| names::same(&known.name, step))?;
        let ran = self.ran.get(index)?.as_ref()?;
        let arrived = ran.inputs.first().map_or(0, Table::len);
        let main = OutputRef { step, output: "" };
        let origin = |output| self.origins(output).ok()?.first();
        let (row, result) = match chosen {
            Some((output, row)) if names::same(output.step, step) => {
                // The row may have been chosen before the last run.
                let rows = self.report.output(output)?.rows?;
                let row = (row < rows).then_some(row)?;
                let source = origin(output).and_then(|origin| origin.first_behind(row));
                (source, output.output.is_empty().then_some(row))
            }
            _ => {
                let row = chosen.map_or(0, |(_, row)| row);
                let origin = origin(main).filter(|_| row < arrived);
                let len = self.output(main).map_or(0, |table| table.len());
                (
                    Some(row),
                    origin.map_or(Some(0), |it| it.first_ahead(row, len)),
                )
            }
        };
        let result = self.output(main).ok().zip(result);
        let at = At {
            ran,
            row: row.filter(|row| *row < arrived),
            result: result.filter(|(table, row)| *row < table.len()),
        };
        let name = match (chosen, &at.result) {
            (Some((_, row)), _) => format!("row {}", names::grouped(row + 1)),
            (None, Some((_, 0))) => "row 1".into(),
            (None, _) => "input row 1".into(),
        };
        Some((name, ran.plan.probe(&at))).filter(|(_, samples)| !samples.is_empty())
    }
}
