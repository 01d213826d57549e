//! Gives a file's records their types, and sets aside those that do not fit.
//!
//! Where cells are text that may spell a number or a date, they are written out as delimited text
//! and read again, so that every format has the same spellings, options and advice.

use std::collections::BTreeMap;

use rowplay_model::{Diagnostic, Edit, Fix, Place, names};
use rowplay_table::{
    Array, ArrayBuilder, Column, Decimal, Field, MAX_COLUMNS, MAX_ROWS, RowIndex, Schema, Table,
    TableBuilder, Type, Value, Values, memory,
    read::{self, ERROR_FIELD, Options, Reading},
    simd, try_in_batches,
};

use crate::Result;

/// How deep fields may be nested.
pub const MAX_DEPTH: usize = 64;

/// How many records are tried before the others are written out.
const FIRST_RECORDS: usize = 1_000;

/// What a file says of a column's type.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    Known(Type),
    /// JSON's strings are text, unless they are all dates.
    Quoted,
    /// Texts among numbers, which have a point.
    Mixed,
    /// Nothing, as in CSV.
    Open,
}

pub struct Cells {
    pub name: String,
    pub values: Column,
    pub typing: Typing,
}

type Typed = (Type, Column);

/// Why records cannot be read, by their indexes.
pub type Failures = BTreeMap<usize, String>;

pub struct Records {
    pub columns: Vec<Cells>,
    pub len: usize,
    pub failures: Failures,
}

/// Refuses a table of this size before it is made.
pub fn allow(rows: usize, columns: usize) -> Result<()> {
    if rows > MAX_ROWS {
        Err("the file has too many rows: a table may have at most 25 million".into())
    } else if columns > MAX_COLUMNS {
        Err("the file has too many different fields: a table may have at most 5,000 columns".into())
    } else {
        Ok(memory::allow(
            memory::size(rows, [Type::TEXT]).saturating_mul(columns),
        )?)
    }
}

pub fn too_deep() -> Diagnostic {
    format!("the file's fields are nested more than {MAX_DEPTH} deep").into()
}

#[inline]
pub fn is_null(cell: &str, options: &Options) -> bool {
    options
        .null_values
        .iter()
        .any(|null| null.trim() == cell.trim())
}

impl Records {
    pub fn finish(mut self, options: &Options) -> Result<Reading> {
        let stated = self.take_stated_errors();
        let texts = self.name_columns(options);
        let declared = declared(&texts, options)?;
        let (mut typed, mut warnings) = (vec![None; texts.len()], Vec::new());
        for typing in [Typing::Quoted, Typing::Mixed, Typing::Open] {
            let is_in = |at: &usize| self.columns[*at].spelling(declared[*at]) == Some(typing);
            let mut group = Vec::from_iter((0..texts.len()).filter(is_in));
            if typing == Typing::Quoted && self.len > 2 * FIRST_RECORDS && !group.is_empty() {
                group = self.may_be_dates(group, &declared, options)?;
            }
            if !group.is_empty() {
                let (columns, advice) = self.read_spelt(&group, &declared, typing, options)?;
                group
                    .iter()
                    .zip(columns)
                    .for_each(|(at, column)| typed[*at] = column);
                warnings.extend(advice);
            }
        }
        let (mut schema, mut columns) = (texts.clone(), Vec::new());
        for (at, cells) in self.columns.iter().enumerate() {
            let (ty, column) = match typed[at].take() {
                Some(typed) => typed,
                None => cells.converted(declared[at], &mut self.failures)?,
            };
            schema.set_type(at, ty);
            columns.push(column);
        }
        let kept = (0..self.len as u32).filter(|row| !self.failures.contains_key(&(*row as usize)));
        let kept = RowIndex::from_iter(kept);
        let mut reading = self.rejected(&texts, &stated)?;
        reading.table = Table::new(schema, columns, self.len).take(&kept);
        reading.lines = kept.as_slice().iter().map(|row| row + 1).collect();
        reading.warnings = warnings;
        Ok(reading)
    }

    /// The whole messages of the records that say that they have failed.
    fn take_stated_errors(&mut self) -> Failures {
        let marks = self.columns.extract_if(.., |it| it.name == ERROR_FIELD);
        let marks = marks.last().map(|it| it.values);
        let marks = marks.iter().flat_map(Column::iter).enumerate();
        let stated = marks.filter_map(|(row, it)| Some((row, it.as_text()?.into())));
        let stated = Failures::from_iter(stated);
        self.failures.extend(stated.clone());
        stated
    }

    /// Gives each column a name that no other has. A file without records has those of `types`.
    fn name_columns(&mut self, options: &Options) -> Schema {
        if self.len == 0 && self.columns.is_empty() {
            let empty = |(name, _): &(String, Type)| Cells {
                name: name.clone(),
                values: Array::nulls(0).into(),
                typing: Typing::Known(Type::Null),
            };
            self.columns.extend(options.types.iter().map(empty));
        }
        let mut schema = Schema::default();
        for (at, cells) in self.columns.iter_mut().enumerate() {
            let given = options.names.get(at).filter(|name| !name.trim().is_empty());
            let name = match given
                .unwrap_or(&cells.name)
                .replace(char::is_control, " ")
                .trim()
            {
                "" => format!("column_{}", at + 1),
                name => name.into(),
            };
            schema.push(Field::new(name, Type::TEXT));
            cells.name.clone_from(&schema[at].name);
        }
        schema
    }

    /// Without the columns whose first records already show them to stay text.
    fn may_be_dates(
        &self,
        group: Vec<usize>,
        declared: &[Option<Type>],
        options: &Options,
    ) -> Result<Vec<usize>> {
        let rows = RowIndex::from_iter(0..FIRST_RECORDS as u32);
        let first_of = |cells: &Cells| Cells {
            name: cells.name.clone(),
            values: cells.values.take(&rows),
            typing: cells.typing,
        };
        let mut first = Records {
            columns: self.columns.iter().map(first_of).collect(),
            len: FIRST_RECORDS,
            failures: Failures::new(),
        };
        let (dates, questions) = first.read_spelt(&group, declared, Typing::Quoted, options)?;
        let is_text =
            |at: usize| first.columns[at].spelling(None).is_some() && questions.is_empty();
        let open = group.iter().zip(dates);
        let open = open.filter(|(at, dates)| dates.is_some() || !is_text(**at));
        Ok(open.map(|(at, _)| *at).collect())
    }

    /// The group's columns, but for those that stay text, and the advice about them.
    fn read_spelt(
        &mut self,
        group: &[usize],
        declared: &[Option<Type>],
        typing: Typing,
        options: &Options,
    ) -> Result<(Vec<Option<Typed>>, Vec<Diagnostic>)> {
        let columns = Vec::from_iter(group.iter().map(|at| &self.columns[*at]));
        let types = group
            .iter()
            .filter_map(|at| Some((self.columns[*at].name.clone(), declared[*at]?)));
        let point = (typing == Typing::Mixed).then(|| ".".into());
        let none = || Some("none".into());
        let pinned = Options {
            delimiter: Some("tab".into()),
            quote: Some("\"".into()),
            escape: none(),
            comment: none(),
            text_mark: none(),
            header_line: Some(1),
            header_rows: Some(1),
            row_names: Some(0),
            time_zone: options.time_zone.clone(),
            decimal_mark: options.decimal_mark.clone().or(point),
            date_format: options.date_format.clone(),
            types: types.collect(),
            null_values: options.null_values.clone(),
            ..Options::default()
        };
        let mut reading = read::read(delimited(&columns, self.len).as_bytes(), &pinned)?;
        let mut rows = vec![RowIndex::ABSENT; self.len];
        for (row, line) in (0..).zip(reading.lines.as_slice()) {
            rows[*line as usize - 2] = row;
        }
        for (row, line) in reading.rejected_lines.as_slice().iter().enumerate() {
            let error = reading
                .rejected
                .row(row)
                .last()
                .unwrap_or_default()
                .to_string();
            let cause = error.split_once(": ").map_or(&*error, |(_, cause)| cause);
            self.failures
                .entry(*line as usize - 2)
                .or_insert_with(|| cause.into());
        }
        let table = reading.table.take(&rows.into());
        let typed = table
            .schema()
            .iter()
            .zip(table.columns())
            .skip(1)
            .map(|(field, column)| {
                let is_taken =
                    field.ty.is_time() || typing != Typing::Quoted && !field.ty.is_text();
                is_taken.then(|| (field.ty, column.clone()))
            });
        let is_on_dates = |it: &Diagnostic| {
            it.fixes
                .iter()
                .any(|fix| sets(fix, "date_format") || sets(fix, "time_zone"))
        };
        reading
            .warnings
            .retain(|it| typing != Typing::Quoted || is_on_dates(it));
        Ok((
            typed.collect(),
            reading.warnings.into_iter().map(about_records).collect(),
        ))
    }

    fn rejected(&self, texts: &Schema, stated: &Failures) -> Result<Reading> {
        let mut rejected = TableBuilder::new(texts.with([Field::new("error", Type::TEXT)]));
        let mut rejected_text = Vec::new();
        for (row, cause) in &self.failures {
            let cells = || self.columns.iter().map(|cells| cells.values.get(*row));
            let error = stated.get(row).cloned();
            let error = error.unwrap_or_else(|| format!("record {}: {cause}", row + 1));
            rejected.push(cells().chain([Value::text(error)]))?;
            let quoted = Vec::from_iter(cells().map(|cell| quoted(&cell.to_string())));
            rejected_text.push(quoted.join(",") + "\n");
        }
        let mut reading = Reading::default();
        (reading.rejected, reading.rejected_text) = (rejected.finish(), rejected_text);
        reading.rejected_lines = self.failures.keys().map(|row| *row as u32 + 1).collect();
        Ok(reading)
    }
}

impl Cells {
    /// How its type is found from its spelling, unless it is just converted.
    fn spelling(&self, declared: Option<Type>) -> Option<Typing> {
        let filled = || {
            self.values
                .iter()
                .filter(|value| !value.is_null())
                .take(100)
        };
        let has_digits = |value: Value| {
            value
                .as_text()
                .is_some_and(|it| it.len() < 60 && it.contains(char::is_numeric))
        };
        match (declared, self.typing) {
            (Some(ty), _) if ty.is_text() => None,
            (Some(ty), Typing::Known(own)) => {
                (own.is_text() || own.is_number() && ty.is_time()).then_some(Typing::Open)
            }
            (Some(_), Typing::Quoted) => Some(Typing::Open),
            (None, Typing::Known(_)) => None,
            (None, Typing::Quoted) => filled().any(has_digits).then_some(Typing::Quoted),
            (_, typing) => Some(typing),
        }
    }

    fn converted(&self, declared: Option<Type>, failures: &mut Failures) -> Result<Typed> {
        let ty = declared.unwrap_or(match self.typing {
            Typing::Known(ty) => ty,
            _ => Type::TEXT,
        });
        if ty.without_size() == self.values.ty().without_size() && declared.is_none() {
            return Ok((ty, self.values.clone()));
        }
        memory::allow(memory::size(self.values.len(), [ty]))?;
        if let Some(numbers) = self.values.array().and_then(|it| numbers(it, ty)) {
            return Ok((ty, numbers.into()));
        }
        let mut builder = ArrayBuilder::with_capacity(ty, self.values.len());
        for (row, value) in self.values.iter().enumerate() {
            let value = value.convert(ty).unwrap_or_else(|cause| {
                failures
                    .entry(row)
                    .or_insert_with(|| format!("{}: {cause}", self.name));
                Value::Null
            });
            builder.push(value)?;
        }
        Ok((ty, builder.finish().into()))
    }
}

/// The quick way to convert texts that are all plain numbers of this type.
fn numbers(array: &Array, ty: Type) -> Option<Array> {
    fn all<T: Default>(array: &Array, parse: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
        let Values::Text(texts) = array.values() else {
            return None;
        };
        let mut all = Vec::with_capacity(array.len());
        let parsed = try_in_batches(array.len(), &mut |mut rows| {
            rows.try_for_each(|row| {
                let number = parse(texts.get(row)).or_else(|| array.is_null(row).then(T::default));
                number.map(|it| all.push(it)).ok_or(())
            })
        });
        parsed.ok().map(|()| all)
    }
    let values = match ty {
        Type::Integer => Values::Integer(all(array, |it| it.parse().ok())?),
        Type::DECIMAL => Values::Decimal(all(array, Decimal::parse)?),
        _ => return None,
    };
    Some(Array::new(values, array.null_flags().into()))
}

fn declared(columns: &Schema, options: &Options) -> Result<Vec<Option<Type>>> {
    let mut declared = vec![None; columns.len()];
    for (name, ty) in &options.types {
        declared[read::typed_column(columns, name)?] = Some(*ty);
    }
    Ok(declared)
}

/// A header, and then one line for each record. A first column keeps any of them from being blank.
fn delimited(columns: &[&Cells], len: usize) -> String {
    let is_free = |name: &String| columns.iter().all(|it| !names::same(&it.name, name));
    let mut text = (0..)
        .map(|n| format!("record {n}"))
        .find(is_free)
        .unwrap_or_default();
    for cells in columns {
        text.extend(["\t", &quoted(&cells.name)]);
    }
    for row in 0..len {
        text.push_str("\n1");
        for cells in columns {
            text.push('\t');
            match cells.values.scan(row) {
                Value::Null => {}
                Value::Text(cell) if cell.len() < 200 && is_bare(&cell) => text.push_str(&cell),
                other => {
                    text += &quoted(
                        &names::shortened(other.to_string().trim(), 200)
                            .replace(char::is_control, " "),
                    )
                }
            }
        }
    }
    text
}

#[inline]
fn is_bare(cell: &str) -> bool {
    // The control characters above ASCII start with the last.
    simd::find_or_control(cell.as_bytes(), 0, *b"\"\x7f\xc2") == cell.len()
        || !cell.contains(|c: char| c == '"' || c.is_control())
}

fn quoted(cell: &str) -> String {
    match cell {
        "" => String::new(),
        _ => format!("\"{}\"", cell.replace('"', "\"\"")),
    }
}

fn sets(fix: &Fix, key: &str) -> bool {
    matches!(&fix.edits[..], [Edit::Set(place, _)] if *place == Place::top().join(key))
}

/// Advice about [`delimited`] text, in the terms of the file that it stands for.
fn about_records(mut advice: Diagnostic) -> Diagnostic {
    advice.fixes.retain(|fix| !sets(fix, "header_line"));
    let mut pieces = advice.message.split("\" on line ");
    let mut message = String::from(pieces.next().unwrap_or(""));
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let line: usize = piece[..piece.len() - rest.len()].parse().unwrap_or(0);
        message += &format!("\" in record {}{rest}", line.saturating_sub(1));
    }
    advice.message = message;
    advice
}
