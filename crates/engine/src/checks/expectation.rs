//! Comparing rows with those that a check expects.

use std::{cmp::Reverse, collections::HashMap};

use rowplay_model::{
    Diagnostic,
    checks::{Difference, FirstFew, Misplaced, Row},
    names,
};
use rowplay_table::{Table, Type, Value};

use crate::{Result, sql_text::quoted};

/// How many rows of one sort are listed.
const LISTED: usize = 100;
/// How many missing rows, and how many extra ones, are searched for near matches.
const PAIRED: usize = 500;

/// The CSV text of a check's `expect`.
pub struct Expectation {
    pub columns: Vec<String>,
    pub records: Vec<Row>,
    /// Whether values must be spelt just so, and NULL is not empty text.
    is_exact: bool,
}

/// A row with each value in the one spelling that all its equals have.
type Spelt = Row;

impl Expectation {
    pub fn parse(text: &str, is_exact: bool) -> Result<Expectation> {
        let mut records = records(text).into_iter().skip_while(|it| it[..] == [None]);
        let header = records.next().unwrap_or_default();
        let columns = Vec::from_iter(header.into_iter().map(Option::unwrap_or_default));
        // A blank line is a row of NULL where there is one column.
        let mut records =
            Vec::from_iter(records.filter(|it| columns.len() == 1 || it[..] != [None]));
        if let Some(record) = records.iter().find(|it| it.len() != columns.len()) {
            let row =
                Vec::from_iter(record.iter().map(|it| it.as_deref().unwrap_or_default())).join(",");
            return Err(format!("the expected row {row} does not fit its header").into());
        }
        if !is_exact {
            records
                .iter_mut()
                .flatten()
                .for_each(|cell| _ = cell.take_if(|it| it.is_empty()));
        }
        Ok(Expectation {
            columns,
            records,
            is_exact,
        })
    }

    /// The text that expects just these columns of these rows.
    pub fn write(rows: &Table, columns: &[usize]) -> String {
        let cell = |value: Value| match value.to_string() {
            _ if value.is_null() => String::new(),
            text if text.is_empty() || text.contains([',', '"', '\r', '\n']) => quoted(&text),
            text => text,
        };
        let line = |cells: &mut dyn Iterator<Item = Value>| {
            Vec::from_iter(cells.map(cell)).join(",") + "\n"
        };
        let header = line(
            &mut columns
                .iter()
                .map(|it| Value::text(&rows.schema()[*it].name)),
        );
        let lines = (0..rows.len())
            .map(|row| line(&mut columns.iter().map(|it| rows.column(*it).get(row))));
        [header].into_iter().chain(lines).collect()
    }

    pub fn rows(&self) -> FirstFew<Row> {
        excerpt(&self.records, Row::clone)
    }

    fn row(&self, row: usize) -> Row {
        self.records[row].clone()
    }

    /// How the rows differ from these, if they do.
    pub fn difference(&self, rows: &Table, ordered: bool) -> Result<Option<Difference>> {
        let schema = rows.schema();
        let find = |name: &String| {
            schema.find(name).ok_or_else(|| {
                let error = Diagnostic::error(format!("there is no column \"{name}\""));
                error.hint(format!(
                    "the rows have {}",
                    names::list(schema.names(), "and")
                ))
            })
        };
        let columns = self.columns.iter().map(find).collect::<Result<Vec<_>>>()?;
        let values = |row| columns.iter().map(move |it| rows.column(*it).get(row));
        let found = |row: usize| -> Row {
            let cell = |value: Value| (!value.is_null()).then(|| value.to_string());
            values(row).map(cell).collect()
        };
        let spell = |record: &Row| match self.is_exact {
            true => record.clone(),
            false => {
                let cells = record.iter().zip(&columns);
                cells
                    .map(|(text, it)| spell_expected(text.as_deref()?, schema[*it].ty))
                    .collect()
            }
        };
        let spell_found = |value: Value| match self.is_exact {
            true => (!value.is_null()).then(|| same_line_ends(&value.to_string())),
            false => spell_value(&value),
        };
        let want: Vec<Spelt> = self.records.iter().map(spell).collect();
        let got = (0..rows.len()).map(|row| values(row).map(spell_found).collect());
        let got: Vec<Spelt> = got.collect();

        let (mut missing, mut extra) = (unmatched(&want, &got), unmatched(&got, &want));
        let pairs = near_matches(&want, &got, &mut missing, &mut extra);
        let moved = got.iter().zip(&want).position(|(got, want)| got != want);
        let is_all_there = missing.is_empty() && extra.is_empty() && pairs.is_empty();
        let misplaced = moved.filter(|_| ordered && is_all_there);
        if is_all_there && misplaced.is_none() {
            return Ok(None);
        }
        Ok(Some(Difference {
            columns: self.columns.clone(),
            missing: excerpt(&missing, |row| self.row(*row)),
            extra: excerpt(&extra, |row| found(*row)),
            differing: excerpt(&pairs, |&(wanted, came)| {
                let cells = differing_cells(&want[wanted], &got[came]).collect();
                (self.row(wanted), found(came), cells)
            }),
            misplaced: misplaced.map(|row| Misplaced {
                row: row + 1,
                expected: self.row(row),
                found: found(row),
            }),
        }))
    }
}

fn excerpt<T, U>(all: &[T], show: impl Fn(&T) -> U) -> FirstFew<U> {
    FirstFew {
        first: all.iter().take(LISTED).map(show).collect(),
        total: all.len(),
    }
}

/// The indexes of the rows that are left once each of `others` has struck out one equal row.
fn unmatched(rows: &[Spelt], others: &[Spelt]) -> Vec<usize> {
    let mut unused: HashMap<&Spelt, usize> = HashMap::new();
    for row in others {
        *unused.entry(row).or_default() += 1;
    }
    let is_left = |row: &usize| match unused.get_mut(&rows[*row]) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    (0..rows.len()).filter(is_left).collect()
}

fn differing_cells<'a>(a: &'a Spelt, b: &'a Spelt) -> impl Iterator<Item = usize> + 'a {
    (0..a.len()).filter(|cell| a[*cell] != b[*cell])
}

/// Takes out pairs of a missing and an extra row that agree in at least half their cells, the
/// closest first.
fn near_matches(
    want: &[Spelt],
    got: &[Spelt],
    missing: &mut Vec<usize>,
    extra: &mut Vec<usize>,
) -> Vec<(usize, usize)> {
    let mut candidates = Vec::new();
    for &wanted in missing.iter().take(PAIRED) {
        for &came in extra.iter().take(PAIRED) {
            let wrong = differing_cells(&want[wanted], &got[came]);
            let (count, leftmost) = wrong.fold((0, usize::MAX), |(count, leftmost), cell| {
                (count + 1, leftmost.min(cell))
            });
            if count * 2 <= want[wanted].len() {
                // Of equally close rows, the likelier is the one in the same place, or else the
                // one that differs further right, as names and keys come first.
                let distance = (count, wanted != came, Reverse(leftmost));
                candidates.push((distance, wanted, came));
            }
        }
    }
    candidates.sort_unstable();
    let (mut is_wanted, mut has_come) = (vec![false; want.len()], vec![false; got.len()]);
    let mut pairs = Vec::new();
    for (_, wanted, came) in candidates {
        if !is_wanted[wanted] && !has_come[came] {
            (is_wanted[wanted], has_come[came]) = (true, true);
            pairs.push((wanted, came));
        }
    }
    missing.retain(|row| !is_wanted[*row]);
    extra.retain(|row| !has_come[*row]);
    pairs.sort_unstable();
    pairs
}

fn spell_value(value: &Value) -> Option<String> {
    let text = match value.as_decimal() {
        Some(number) => number.normalized().to_string(),
        None => same_line_ends(&value.to_string()),
    };
    Some(text).filter(|text| !text.is_empty())
}

fn spell_expected(text: &str, ty: Type) -> Option<String> {
    let ty = if ty.is_number() { Type::DECIMAL } else { ty };
    let value = Value::text(text).convert(ty);
    value.map_or(Some(text.into()), |value| spell_value(&value))
}

/// An editor may change the line ends of the file that holds the expected rows.
fn same_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// A cell with nothing in it is `None`, and `""` is empty text: the `csv` crate tells neither that
/// nor of a blank line.
fn records(text: &str) -> Vec<Row> {
    let text = same_line_ends(text);
    let (mut records, mut record, mut cell) = (Vec::new(), Row::new(), None::<String>);
    let (mut chars, mut is_quoted) = (text.chars().peekable(), false);
    while let Some(next) = chars.next() {
        match next {
            '"' if cell.is_none() => (cell, is_quoted) = (Some(String::new()), true),
            '"' if is_quoted && chars.next_if_eq(&'"').is_none() => is_quoted = false,
            ',' | '\n' if !is_quoted => {
                record.push(cell.take());
                records.extend((next == '\n').then(|| std::mem::take(&mut record)));
            }
            _ => cell.get_or_insert_default().push(next),
        }
    }
    if cell.is_some() || !record.is_empty() {
        record.push(cell);
        records.push(record);
    }
    records
}
