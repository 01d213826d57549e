//! Makes columns of the fields of records, with dotted names for those that are nested.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use rowplay_table::{Array, ArrayBuilder, Decimal, Type, Values, read::Options};

use super::syntax;
use crate::{
    Result,
    columns::{self, Cells, Failures, MAX_DEPTH, Records, Typing},
};

/// The key of an element's own text, among its attributes.
pub const OWN_TEXT: &str = "#text";

pub struct Gatherer<'o> {
    options: &'o Options,
    columns: Vec<Gathered>,
    by_name: HashMap<String, usize>,
    /// The column after the one filled last, which is nearly always the next to be.
    next: usize,
    pub len: usize,
    failures: Failures,
}

/// A column's cells as they are spelt, and what kinds they are of.
struct Gathered {
    name: String,
    cells: ArrayBuilder,
    len: usize,
    /// Whether it has any of each [`Kind`].
    kinds: [bool; 4],
    has_records: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Number,
    Boolean,
    List,
}

impl<'o> Gatherer<'o> {
    pub fn new(options: &'o Options) -> Gatherer<'o> {
        let (columns, by_name, failures) = Default::default();
        Gatherer {
            options,
            columns,
            by_name,
            next: 0,
            len: 0,
            failures,
        }
    }

    /// Adds the value at the start of `json` to the row, under a name that is left as it was
    /// found. Gives the value's length.
    pub fn add(&mut self, name: &mut String, json: &str, depth: usize) -> Result<usize> {
        if !json.starts_with('{') {
            return self.add_leading(name, json);
        } else if depth >= MAX_DEPTH {
            return Err(columns::too_deep());
        }
        let (start, mut is_empty) = (name.len(), true);
        let len = syntax::walk(json, |key, rest| {
            is_empty = false;
            if start == 0 && !rest.starts_with('{') {
                return self.add_leading(key, rest);
            }
            push_key(name, key);
            let added = self.add(name, rest, depth + 1);
            name.truncate(start);
            added
        })?;
        if is_empty && start > 0 {
            self.add_text(name, "")?;
        }
        Ok(len)
    }

    /// As [`Gatherer::add`], of what is no object.
    #[inline(always)]
    fn add_leading(&mut self, name: &str, json: &str) -> Result<usize> {
        let (value, has_escapes) = syntax::leading(json)?;
        let Some(at) = self.column(name)? else {
            return Ok(value.len());
        };
        let text;
        let (cell, kind) = match value.as_bytes()[0] {
            b'n' => (None, Kind::Text),
            b'"' => {
                text = syntax::text(value, has_escapes).unwrap_or_else(|error| {
                    self.failures
                        .insert(self.len, format!("{name}: {}", error.message));
                    value.into()
                });
                (Some(&*text), Kind::Text)
            }
            b't' | b'f' => (Some(value), Kind::Boolean),
            b'[' => {
                self.columns[at].has_records |= syntax::is_list_of(value, &['{']);
                text = syntax::compact(value).into();
                (Some(&*text), Kind::List)
            }
            _ => (Some(value), Kind::Number),
        };
        self.push(at, name, cell, kind).map(|()| value.len())
    }

    /// Adds a text to the row, or NULL for an empty one.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<()> {
        match self.column(name)? {
            Some(at) => self.push(at, name, Some(text).filter(|it| !it.is_empty()), Kind::Text),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn push(&mut self, at: usize, name: &str, cell: Option<&str>, kind: Kind) -> Result<()> {
        let column = &mut self.columns[at];
        (column.len..self.len).for_each(|_| column.cells.push_null());
        column.len = self.len + 1;
        let Some(cell) = cell.filter(|cell| !columns::is_null(cell, self.options)) else {
            column.cells.push_null();
            return Ok(());
        };
        column.kinds[kind as usize] = true;
        let pushed = column.cells.push_text(cell);
        pushed.map_err(|cause| format!("record {}: {name}: {cause}", self.len + 1).into())
    }

    /// Gives the fields that the options list their columns, ahead of any value.
    fn add_listed(&mut self) -> Result<()> {
        for name in self.options.fields.iter().skip(self.columns.len()) {
            self.new_column(name.clone())?;
        }
        Ok(())
    }

    /// The column that a field fills, unless it is not wanted.
    #[inline(always)]
    fn column(&mut self, name: &str) -> Result<Option<usize>> {
        let is_its = |it: &Gathered| it.len <= self.len && it.name == name;
        if self.columns.get(self.next).is_some_and(is_its) {
            self.next += 1;
            return Ok(Some(self.next - 1));
        }
        self.add_listed()?;
        let is_wanted = self.options.fields.is_empty() || self.by_name.contains_key(name);
        is_wanted.then(|| self.find_column(name)).transpose()
    }

    /// A name that comes twice in one record gets a second column.
    #[inline(never)]
    fn find_column(&mut self, name: &str) -> Result<usize> {
        for repeat in 0..100 {
            let name = if repeat == 0 {
                Cow::from(name)
            } else {
                format!("{name}_{repeat}").into()
            };
            let at = match self.by_name.get(&*name).copied() {
                Some(at) => at,
                None => self.new_column(name.into())?,
            };
            if self.columns[at].len <= self.len {
                self.next = at + 1;
                return Ok(at);
            }
        }
        Err(format!(
            "record {} has the field {name} over 100 times",
            self.len + 1
        )
        .into())
    }

    fn new_column(&mut self, name: String) -> Result<usize> {
        columns::allow(self.len, self.columns.len() + 1)?;
        if name.len() > 10_000 {
            return Err(format!(
                "record {} has a field whose name is over 10,000 bytes long",
                self.len + 1
            )
            .into());
        }
        self.by_name.insert(name.clone(), self.columns.len());
        self.columns.push(Gathered {
            name,
            cells: ArrayBuilder::new(Type::TEXT),
            len: 0,
            kinds: [false; 4],
            has_records: false,
        });
        Ok(self.columns.len() - 1)
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.add_listed()?;
        (self.len, self.next) = (self.len + 1, 0);
        columns::allow(self.len, self.columns.len())
    }

    pub fn add_failure(&mut self, cause: String) -> Result<()> {
        // Each takes far more than the row that it stands for.
        columns::allow(self.failures.len(), self.columns.len() + 50)?;
        self.failures.insert(self.len, cause);
        self.end_row()
    }

    /// The columns that hold lists of records.
    pub fn lists(&self) -> impl Iterator<Item = &str> {
        self.columns
            .iter()
            .filter(|it| it.has_records)
            .map(|it| &*it.name)
    }

    /// `texts` says how a column of nothing but strings is typed.
    pub fn finish(self, texts: Typing) -> Records {
        // Where `home` is only ever null, `home.town` takes its place.
        let typed = HashSet::<_>::from_iter(self.options.types.iter().map(|it| &it.0));
        let is_unused = |column: &Gathered| {
            column.is_blank() && !typed.contains(&column.name) && self.options.fields.is_empty()
        };
        let mut order = Vec::from_iter((0..self.columns.len()).map(Some));
        for (at, Gathered { name, .. }) in self.columns.iter().enumerate() {
            let parents = name
                .match_indices('.')
                .filter_map(|(end, _)| self.by_name.get(&name[..end]));
            for &parent in parents.filter(|it| is_unused(&self.columns[**it])) {
                order[at] = order[at].min(Some(parent));
                order[parent] = None;
            }
        }
        let mut columns = Vec::from_iter(
            order
                .into_iter()
                .zip(self.columns)
                .filter(|(at, _)| at.is_some()),
        );
        columns.sort_by_key(|(at, _)| *at);
        Records {
            columns: columns
                .into_iter()
                .map(|(_, it)| it.finish(self.len, texts))
                .collect(),
            len: self.len,
            failures: self.failures,
        }
    }
}

pub fn push_key(name: &mut String, key: &str) {
    match key {
        _ if name.is_empty() => name.push_str(key),
        OWN_TEXT => {}
        _ => {
            name.push('.');
            name.push_str(key)
        }
    }
}

impl Gathered {
    fn is_blank(&self) -> bool {
        !self.kinds.contains(&true)
    }

    fn finish(mut self, len: usize, texts: Typing) -> Cells {
        (self.len..len).for_each(|_| self.cells.push_null());
        let cells = self.cells.finish();
        let [has_texts, has_numbers, has_booleans, has_lists] = self.kinds;
        let typing = match (has_texts, has_numbers, has_booleans) {
            _ if has_lists => Typing::Known(Type::TEXT),
            (false, false, false) => Typing::Known(Type::Null),
            (true, false, false) => texts,
            (false, true, false) => Typing::Known(number_type(&cells)),
            (false, false, true) => Typing::Known(Type::Boolean),
            _ => Typing::Mixed,
        };
        Cells {
            name: self.name,
            values: cells.into(),
            typing,
        }
    }
}

/// The narrowest that keeps every digit.
fn number_type(numbers: &Array) -> Type {
    let Values::Text(texts) = numbers.values() else {
        return Type::TEXT;
    };
    let all = |test: fn(&str) -> bool| numbers.all_or_null(|row| test(texts.get(row)));
    let is_float = |number: &str| {
        let digits = number
            .split(['e', 'E'])
            .next()
            .unwrap_or("")
            .trim_matches(['-', '0', '.']);
        let is_held = |float: f64| float.is_normal() || digits.is_empty();
        digits.bytes().filter(u8::is_ascii_digit).count() <= 17
            && number.parse().is_ok_and(is_held)
            && number
                .parse::<i64>()
                .ok()
                .is_none_or(|whole| whole.unsigned_abs() < 1 << 53)
    };
    if all(|number| number.parse::<i64>().is_ok()) {
        Type::Integer
    } else if all(|number| Decimal::parse(number).is_some()) {
        Type::DECIMAL
    } else if all(is_float) {
        Type::Float
    } else {
        Type::TEXT
    }
}
