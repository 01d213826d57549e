//! JSON and JSON Lines: finds the records.

mod frame;
mod gather;
mod rows;
mod syntax;

pub use gather::OWN_TEXT;
use rowplay_model::{Diagnostic, names};
use rowplay_table::read::{Options, Reading};
pub use rows::{MAX_RECORD_BYTES, Rows, on_unread, too_long, unknown_path};
use serde_json::{Deserializer, value::RawValue};

use crate::{
    Result,
    columns::{self, Typing},
};

/// The path of the whole file.
const WHOLE: &str = ".";

/// `is_lines` says that even a lone object is a record, and not a wrapper around some.
pub fn read(text: &str, is_lines: bool, options: &Options) -> Result<Reading> {
    let set = options.path.as_deref().map(plain_path);
    let whole = text.trim_matches([' ', '\t', '\r', '\n']);
    // A file that is one list or object is checked as it is read. After any fault, it is read again.
    if !is_lines
        && whole.starts_with(['[', '{'])
        && let Ok(reading) = read_alone(whole, set.as_deref(), options)
    {
        return Ok(reading);
    }
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let first = match values.next() {
        Some(Err(_)) if is_lines => "",
        first => first
            .transpose()
            .map_err(|error| invalid(text, &error))?
            .map_or("", RawValue::get),
    };
    let after = &text[values.byte_offset()..];
    if !is_lines && after.trim().is_empty() {
        return read_alone(first, set.as_deref(), options);
    }
    let (mut rows, path) = (Rows::new(options), set.as_deref().unwrap_or(""));
    let ends_line = after
        .trim_start_matches([' ', '\t'])
        .starts_with(['\r', '\n']);
    if first.contains('\n') || !ends_line && !is_lines {
        add_all(&mut rows, first, path)?;
        for value in values {
            let value = value.map_err(|error| invalid(text, &error))?;
            add_all(&mut rows, value.get(), path)?;
        }
    } else if add_sound_lines(&mut rows, text, path).is_none() {
        rows = Rows::new(options);
        add_lines(&mut rows, text, path)?;
    }
    finish(rows, path, path, &Outline::default(), options)
}

/// Reads a file of one value. `set` is the path that the options give.
fn read_alone(value: &str, set: Option<&str>, options: &Options) -> Result<Reading> {
    if set.is_none()
        && value.starts_with('{')
        && let Some(records) = frame::records(value)
    {
        let mut rows = Rows::new(options);
        add_all(&mut rows, &records, "")?;
        return rows.finish(Typing::Quoted, &|column| column.into());
    }
    let outline = match value.starts_with('{') {
        true => Outline::of(value)?,
        false => Outline::default(),
    };
    let path = set.or(outline.records()).unwrap_or("");
    let (records, inner) = unwrapped(value, path)?;
    let mut rows = Rows::new(options);
    add_all(&mut rows, records, inner)?;
    finish(rows, path, inner, &outline, options)
}

/// `inner` is the end of the path, which lies within each record.
fn finish(
    rows: Rows,
    path: &str,
    inner: &str,
    outline: &Outline,
    options: &Options,
) -> Result<Reading> {
    let wrapper = path[..path.len() - inner.len()].trim_end_matches(['.', '/']);
    let path_of =
        |column: &str| [wrapper, if wrapper.is_empty() { "" } else { "." }, column].concat();
    if !inner.is_empty() && !rows.has_arrived && rows.gatherer.len > 0 {
        let known = Vec::from_iter(rows.gatherer.lists().map(path_of));
        return Err(unknown_path(path, known.iter().map(String::as_str)));
    }
    let mut reading = rows.finish(Typing::Quoted, &path_of)?;
    if options.path.is_none() {
        let found = if path.is_empty() { WHOLE } else { path };
        reading.found.insert(0, ("path".into(), found.into()));
        reading.warnings.splice(..0, outline.advice());
    }
    Ok(reading)
}

/// `$.orders[*].items` is `orders.items`.
fn plain_path(path: &str) -> String {
    let path = path.trim().replace("[*]", "").replace("[]", "");
    let path = path
        .strip_prefix("$.")
        .unwrap_or(if path == "$" { "" } else { &path });
    path.trim_matches(['.', '/']).into()
}

/// Follows the path as far as it leads through objects, and gives the rest of it.
fn unwrapped<'a, 'p>(mut value: &'a str, whole: &'p str) -> Result<(&'a str, &'p str)> {
    let (top, mut path) = (value, whole);
    for _ in 0..columns::MAX_DEPTH {
        if path.is_empty() || !value.starts_with('{') {
            return Ok((value, path));
        }
        let mut inner = None;
        syntax::for_each(value, &mut |key, value| {
            inner = inner.or(rows::after(key, path).map(|path| (value, path)));
            Ok(())
        })?;
        let Some(inner) = inner else {
            return Err(unknown_path(
                whole,
                Outline::of(top)?.lists.iter().map(|(path, _)| &**path),
            ));
        };
        (value, path) = inner;
    }
    Err(columns::too_deep())
}

/// A list's items are records, and anything else is one.
fn add_all(rows: &mut Rows, value: &str, path: &str) -> Result<()> {
    match value.starts_with('[') {
        true => syntax::walk_whole(value, |_, rest| rows.add_leading(rest, path)),
        false => rows.add(value, path),
    }
}

/// The quick path, which checks each line as it adds it, and gives up at any that is no object.
fn add_sound_lines(rows: &mut Rows, text: &str, path: &str) -> Option<()> {
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let line = text[start..end].trim_matches([' ', '\t', '\r']);
        start = end + 1;
        if !line.is_empty() {
            (line.starts_with('{') && rows.add_leading(line, path).ok()? == line.len())
                .then_some(())?;
        }
    }
    Some(())
}

/// A line that is not JSON spoils no other.
fn add_lines(rows: &mut Rows, text: &str, path: &str) -> Result<()> {
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        match serde_json::from_str::<&RawValue>(line).map(RawValue::get) {
            Ok(records) if syntax::is_list_of(records, &['{']) => add_all(rows, records, path)?,
            Ok(record) => rows.add(record, path)?,
            Err(error) => {
                let (cause, line) = (syntax::cause(&error), names::shortened(line, 500));
                rows.gatherer
                    .add_failure(format!("line {number} is not JSON ({cause}): {line}"))?;
            }
        }
    }
    Ok(())
}

fn invalid(text: &str, error: &serde_json::Error) -> Diagnostic {
    let (number, cause) = (error.line(), syntax::cause(error));
    let line = text.lines().nth(number.saturating_sub(1)).unwrap_or("");
    let start = line.floor_char_boundary(error.column().saturating_sub(20));
    let near = names::shortened(line[start..].trim(), 40);
    let invalid = Diagnostic::error(format!(
        "the JSON is wrong at line {number}, column {}: {cause}",
        error.column()
    ));
    if near.is_empty() {
        invalid
    } else {
        invalid.hint(format!("look near {near}"))
    }
}

/// What a file that is one object holds, by path.
#[derive(Default)]
struct Outline {
    /// Those of records, with their sizes.
    lists: Vec<(String, usize)>,
    empty_lists: Vec<String>,
    others: Vec<String>,
}

impl Outline {
    fn of(object: &str) -> Result<Outline> {
        let mut outline = Outline::default();
        outline.add("", object, 0)?;
        Ok(outline)
    }

    fn add(&mut self, parent: &str, object: &str, depth: usize) -> Result<()> {
        syntax::for_each(object, &mut |key, value| {
            let mut path = String::from(parent);
            gather::push_key(&mut path, key);
            match value {
                // Records are not looked for at any depth or among any number of fields.
                _ if path.len() > 1000
                    || self.lists.len() + self.empty_lists.len() + self.others.len() > 10_000 => {}
                _ if value.starts_with('{') && depth < 8 => self.add(&path, value, depth + 1)?,
                _ if key.is_empty() || plain_path(&path) != path => self.others.push(path),
                _ if syntax::is_list_of(value, &['{', '[']) => self.lists.push((path, value.len())),
                _ if syntax::is_list_of(value, &[']']) => self.empty_lists.push(path),
                _ => self.others.push(path),
            }
            Ok(())
        })
    }

    /// The largest list of records, or an empty list that is all that the file holds.
    fn records(&self) -> Option<&str> {
        match (&self.lists[..], &self.empty_lists[..], &self.others[..]) {
            ([], [only], []) => Some(only),
            (lists, ..) => lists
                .iter()
                .rev()
                .max_by_key(|(_, size)| size)
                .map(|(path, _)| &**path),
        }
    }

    fn advice(&self) -> Option<Diagnostic> {
        let path = self.records()?;
        let lists = Vec::from_iter(self.lists.iter().map(|(path, _)| path.clone()));
        let unread = lists
            .iter()
            .chain(&self.others)
            .filter(|other| *other != path);
        on_unread(path, &Vec::from_iter(unread.cloned()), &lists, WHOLE)
    }
}
