//! Why a check does not hold.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Place, names};

/// Why a check does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CheckFailure {
    /// One of the errors with which the run failed.
    Failed(Diagnostic),
    Rows {
        check: Place,
        subject: CheckTarget,
        difference: Box<Difference>,
    },
    Other(Diagnostic),
}

impl CheckFailure {
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            CheckFailure::Failed(error) | CheckFailure::Other(error) => error.clone(),
            CheckFailure::Rows {
                check,
                subject,
                difference,
            } => {
                let message = format!("\"{}\" {difference}", subject.name);
                Diagnostic::error(subject.qualify(message)).at(check)
            }
        }
    }
}

/// The output, table or file that a check looks at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckTarget {
    /// `output`, `table` or `file`.
    pub key: String,
    pub name: String,
    /// From 1, if the check names a run.
    pub run: Option<usize>,
}

impl CheckTarget {
    /// The message, saying which run it is about if the check names one.
    pub fn qualify(&self, message: String) -> String {
        match self.run {
            Some(run) => format!("in run {run}, {message}"),
            None => message,
        }
    }
}

/// Cells as text. `None` is NULL.
pub type Row = Vec<Option<String>>;

/// The first items of a list that may be long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstFew<T> {
    pub first: Vec<T>,
    pub total: usize,
}

/// The rows that a check expects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expected {
    pub subject: CheckTarget,
    pub ordered: bool,
    pub columns: Vec<String>,
    pub rows: FirstFew<Row>,
}

/// How rows differ from the expected ones, in the columns that those have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub columns: Vec<String>,
    pub missing: FirstFew<Row>,
    pub extra: FirstFew<Row>,
    /// Rows that are nearly right: the expected row, the row that came, and the indexes of the
    /// cells that differ.
    pub differing: FirstFew<(Row, Row, Vec<usize>)>,
    /// If all rows are right but their order is not.
    pub misplaced: Option<Misplaced>,
}

impl Difference {
    /// `2 missing rows and 1 extra row`.
    pub fn summary(&self) -> String {
        if let Some(Misplaced { row, .. }) = self.misplaced {
            return format!("the right rows, but in the wrong order from row {row}");
        }
        let counts = [
            (self.differing.total, "differing row"),
            (self.missing.total, "missing row"),
            (self.extra.total, "extra row"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        names::list(counts.map(|(count, noun)| names::count(count, noun)), "and")
    }
}

/// The first row that is out of order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Misplaced {
    /// From 1.
    pub row: usize,
    pub expected: Row,
    pub found: Row,
}

/// The rest of a sentence that starts with the rows' name: `lacks (3), and should not have (2)`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn listed<T>(verb: &str, rows: &FirstFew<T>, show: fn(&T) -> String) -> Option<String> {
            const MOST: usize = 10;
            let mut shown: Vec<_> = rows.first.iter().take(MOST).map(show).collect();
            if rows.total > shown.len() {
                shown.push(format!("{} more", names::grouped(rows.total - shown.len())));
            }
            (rows.total > 0).then(|| format!("{verb} {}", names::list(shown, "and")))
        }
        fn bracketed(row: &Row) -> String {
            let cells = row.iter().map(|cell| match cell.as_deref() {
                None => "NULL",
                Some("") => "\"\"",
                Some(text) => text,
            });
            format!("({})", cells.collect::<Vec<_>>().join(", "))
        }
        let faults = [
            listed("has", &self.differing, |(expected, found, _)| {
                format!("{} in place of {}", bracketed(found), bracketed(expected))
            }),
            listed("lacks", &self.missing, bracketed),
            listed("should not have", &self.extra, bracketed),
            self.misplaced.as_ref().map(|it| {
                let (row, expected) = (it.row, bracketed(&it.expected));
                format!("has the right rows, but row {row} should be {expected}")
            }),
        ];
        let faults: Vec<_> = faults.into_iter().flatten().collect();
        f.write_str(&faults.join(", and "))
    }
}
