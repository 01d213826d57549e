//! Follows a path to the records that are rows. A row also has the fields of the records that it is in.

use rowplay_model::{Diagnostic, Place, names};
use rowplay_table::read::{Options, Reading};

use super::{
    gather::{Gatherer, push_key},
    syntax,
};
use crate::{
    Result,
    columns::{self, MAX_DEPTH, Typing},
};

pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// The fields of the enclosing records, each with its dotted name.
type Outer<'a> = Vec<(String, &'a str)>;

pub struct Rows<'o> {
    pub gatherer: Gatherer<'o>,
    options: &'o Options,
    /// Whether any record had something at the end of the path.
    pub has_arrived: bool,
    /// For records that are lists: the first, if it is their header.
    header: Option<Vec<String>>,
    /// Room for dotted names.
    name: String,
}

/// What follows this key in the path, if the path starts with it.
pub fn after<'p>(key: &str, path: &'p str) -> Option<&'p str> {
    let start = path
        .get(..key.len())
        .filter(|start| !key.is_empty() && names::same(start, key))?;
    let rest = &path[start.len()..];
    rest.strip_prefix(['.', '/'])
        .or(rest.is_empty().then_some(""))
}

impl<'o> Rows<'o> {
    pub fn new(options: &'o Options) -> Rows<'o> {
        let gatherer = Gatherer::new(options);
        Rows {
            gatherer,
            options,
            has_arrived: false,
            header: None,
            name: String::new(),
        }
    }

    /// Adds the rows that the path leads to in this record.
    pub fn add(&mut self, record: &str, path: &str) -> Result<()> {
        match path {
            "" if record.starts_with('[') => self.add_by_position(record),
            _ => self.descend(record, path, "", &mut Vec::new(), 0),
        }
    }

    /// As [`Rows::add`] of the record at the start of `json`, whose length it gives.
    pub fn add_leading(&mut self, json: &str, path: &str) -> Result<usize> {
        if !path.is_empty() || !json.starts_with('{') {
            let (record, _) = syntax::leading(json)?;
            return self.add(record, path).map(|()| record.len());
        }
        let added = self.gatherer.add(&mut self.name, json, 0);
        self.allow(match added {
            Ok(len) => &json[..len],
            Err(_) => syntax::leading(json)?.0,
        })?;
        added.and_then(|len| self.gatherer.end_row().map(|()| len))
    }

    fn descend<'a>(
        &mut self,
        value: &'a str,
        path: &str,
        name: &str,
        outer: &mut Outer<'a>,
        depth: usize,
    ) -> Result<()> {
        let (rows, fields) = (self.gatherer.len, outer.len());
        self.has_arrived |= path.is_empty();
        if depth >= MAX_DEPTH {
            return Err(columns::too_deep());
        } else if value.starts_with('[') {
            syntax::for_each(value, &mut |_, item| match path {
                "" => self.add_row(outer, name, item),
                _ => self.descend(item, path, name, outer, depth + 1),
            })?;
        } else if path.is_empty() || !value.starts_with('{') {
            self.add_row(outer, name, value)?;
        } else {
            let mut inner = None;
            syntax::for_each(value, &mut |key, value| {
                let mut name = String::from(name);
                push_key(&mut name, key);
                match after(key, path).filter(|_| inner.is_none()) {
                    Some(path) => inner = Some((value, path, name)),
                    None => outer.push((name, value)),
                }
                columns::allow(0, outer.len())
            })?;
            if let Some((value, path, name)) = inner {
                self.descend(value, path, &name, outer, depth + 1)?;
            }
        }
        // A record with an empty list, or none, is still a row.
        if self.gatherer.len == rows {
            self.add_row(outer, "", "{}")?;
        }
        outer.truncate(fields);
        Ok(())
    }

    fn add_row(&mut self, outer: &Outer, name: &str, value: &str) -> Result<()> {
        self.allow(value)?;
        for (name, value) in outer {
            self.gatherer.add(&mut name.clone(), value, 0)?;
        }
        match (name, value) {
            ("", "null") => {}
            ("", _) if !value.starts_with('{') => {
                _ = self.gatherer.add(&mut "value".into(), value, 0)?
            }
            _ => _ = self.gatherer.add(&mut name.into(), value, 0)?,
        }
        self.gatherer.end_row()
    }

    fn add_by_position(&mut self, list: &str) -> Result<()> {
        self.allow(list)?;
        let mut cells = Vec::new();
        syntax::for_each(list, &mut |_, cell| {
            cells.push(cell);
            columns::allow(0, cells.len())
        })?;
        let is_name = |cell: &&str| cell.starts_with('"') && cell.contains(char::is_alphabetic);
        let is_first = self.gatherer.len == 0 && self.header.is_none() && !cells.is_empty();
        if is_first
            && self
                .options
                .header_line
                .map_or(cells.iter().all(is_name), |line| line > 0)
        {
            let name = |cell: &&str| match cell.starts_with('"') {
                true => syntax::text(cell, true).map(String::from),
                false => Ok(cell.to_string()),
            };
            self.header = Some(cells.iter().map(name).collect::<Result<_>>()?);
            return Ok(());
        }
        for (at, cell) in cells.into_iter().enumerate() {
            let name = self
                .header
                .as_ref()
                .and_then(|names| names.get(at).cloned());
            self.gatherer.add(
                &mut name.unwrap_or_else(|| format!("column_{}", at + 1)),
                cell,
                0,
            )?;
        }
        self.gatherer.end_row()
    }

    fn allow(&self, record: &str) -> Result<()> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(too_long(self.gatherer.len));
        }
        Ok(())
    }

    /// `path_of` gives the path to a column's own items.
    pub fn finish(self, texts: Typing, path_of: &dyn Fn(&str) -> String) -> Result<Reading> {
        let is_settled = |name: &&str| {
            self.options
                .types
                .iter()
                .any(|(it, _)| names::same(it, name))
        };
        let lists = self
            .gatherer
            .lists()
            .filter(|name| !is_settled(name))
            .take(5);
        let advice = Vec::from_iter(lists.map(|name| on_list(name, path_of(name))));
        let mut reading = self.gatherer.finish(texts).finish(self.options)?;
        reading.warnings.extend(advice);
        if self.header.is_some() && self.options.header_line.is_none() {
            reading.found.push(("header_line".into(), "1".into()));
        }
        Ok(reading)
    }
}

pub fn too_long(row: usize) -> Diagnostic {
    format!(
        "record {} is too long: a row may hold at most 64 MB",
        row + 1
    )
    .into()
}

fn on_list(column: &str, path: String) -> Diagnostic {
    Diagnostic::warning(format!(
        "column \"{column}\" holds lists of records, as JSON text"
    ))
    .hint(format!(
        "for a row for each of those records, set path to {path}"
    ))
    .fix_by_setting("Make a row of each", Place::top().join("path"), path)
    .fix_by_setting(
        "Keep as text",
        Place::top().join("types").join(column),
        "text",
    )
}

/// Says what is left out by reading only the records at `path`, and offers the other `paths`.
pub fn on_unread(
    path: &str,
    unread: &[String],
    paths: &[String],
    whole: &str,
) -> Option<Diagnostic> {
    let (place, first) = (
        Place::top().join("path"),
        unread
            .get(..unread.len().min(5))
            .filter(|it| !it.is_empty())?,
    );
    let more = (unread.len() > 5).then(|| format!("{} more", names::grouped(unread.len() - 5)));
    let unread = names::list(first.iter().cloned().chain(more), "or");
    let advice = Diagnostic::warning(format!(
        "only the records at {path} are read, and not {unread}"
    ))
    .hint(format!(
        "set path to the records that you want, or to {whole} for the whole file as one row"
    ))
    .fix_by_setting(format!("Keep {path}"), place.clone(), path);
    let others = paths.iter().filter(|other| *other != path).take(4);
    let advice = others.fold(advice, |advice, other| {
        advice.fix_by_setting(format!("Read {other}"), place.clone(), &**other)
    });
    Some(advice.fix_by_setting("Read the file as one row", place, whole))
}

pub fn unknown_path<'a>(path: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let place = Place::top().join("path");
    let choose = |path: &str| rowplay_model::Edit::Set(place.clone(), path.into());
    let error = Diagnostic::unknown("path", path, known.into_iter().take(20), choose);
    error.fix(
        "Find it from the file",
        [rowplay_model::Edit::Remove(place)],
    )
}
