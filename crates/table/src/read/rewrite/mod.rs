//! Text that is not plain CSV is written out again as plain records, which keep their lines, and
//! is then read like any other.
//!
//! Its fields are cut by `fixed` widths, by the rule of a `ruled` table, where it is `spaced`, or
//! by the delimiter of a `dialect`, which the options give or the file shows (`guess`).

mod bars;
mod columns;
mod dialect;
mod fixed;
mod guess;
mod heading;
mod ruled;
mod rules;
mod spaced;
mod written;

use rowplay_model::{Diagnostic, names};

use super::{
    Options, Reading, choice, delimiter, full,
    layout::{self, Layout},
    records::{self, Remainder},
};
use written::Written;

/// The `delimiter` of a table with a rule under its names, and of columns with spaces between.
const RULED: &str = "ruled";
const SPACES: &str = "spaces";

pub fn read(text: &str, options: &Options) -> Result<Reading, Diagnostic> {
    let mut source = Remainder::text(text);
    let announced = delimiter::take_sep_line(&mut source).map(delimiter::name);
    layout::go_to_header(&mut source, options)?;
    let given = options.delimiter.clone().or(announced);
    let is_ruled = given.as_deref().is_some_and(|it| names::same(it, RULED));
    let may_skip = options.header_line != Some(0);

    if !options.widths.is_empty() {
        return fixed::write(source, options)?.read(options);
    }
    let tables = match is_ruled {
        true => ruled::all(source),
        false if given.is_none() && may_skip => ruled::guess(source, options),
        false => Vec::new(),
    };
    if is_ruled || !tables.is_empty() {
        return read_ruled(&tables, options);
    }
    let footer = may_skip.then(|| take_footer(&mut source)).flatten();
    let mut reading = read_unruled(source, given, options)?;
    if let Some(line) = footer {
        reading.sample.skipped += 1;
        reading.sample.skipped_lines.push(line);
    }
    Ok(reading)
}

/// Takes a last line such as `(2 rows)` off, and gives its number.
fn take_footer(source: &mut Remainder) -> Option<usize> {
    let (rows, last) = source.text.trim_end().rsplit_once('\n')?;
    rules::footer(last).filter(|_| last.contains(" row") && !last.contains(delimiter::USUAL))?;
    source.text = &source.text[..=rows.len()];
    Some(source.line + records::breaks(source.text))
}

fn read_unruled(
    source: Remainder,
    given: Option<String>,
    options: &Options,
) -> Result<Reading, Diagnostic> {
    let is_spaced = given.as_deref().is_some_and(|it| names::same(it, SPACES));
    let may_guess = given.is_none() && options.header_line != Some(0);
    let long = given
        .is_none()
        .then(|| guess::long_delimiter(source, options));
    let long = long.flatten();
    let spaced = match is_spaced {
        true => Some(spaced::find(source, options)),
        false if may_guess && long.is_none() => spaced::guess(source, options)?,
        false => None,
    };
    if let Some(table) = spaced {
        return table.write(options)?.read(options);
    }
    let (dialect, nulls) = guess::dialect(source, given.clone().or(long), options)?;
    let mut options_in_use = options.clone();
    let has_nulls = nulls.is_some() && options.null_values.is_empty();
    let nulls = nulls.filter(|_| has_nulls).map(String::from);
    options_in_use.null_values.extend(nulls.clone());
    let mut reading = match dialect.plain_delimiter() {
        Some(delimiter) => {
            let source = Remainder {
                delimiter,
                ..source
            };
            full::read(Layout::new(source, 0, options)?, &options_in_use)?
        }
        None => dialect.write(source)?.read(&options_in_use)?,
    };
    reading.found.splice(..0, dialect.found(options));
    reading
        .warnings
        .extend(guess::on_escaped_quotes(&dialect, source, options));
    reading
        .found
        .extend(nulls.map(|null| ("null_values".into(), null)));
    Ok(reading)
}

fn read_ruled(tables: &[ruled::Table], options: &Options) -> Result<Reading, Diagnostic> {
    if tables.is_empty() {
        let error = Diagnostic::error("the file has no line of dashes under a line of names");
        return Err(error.fix(
            "Find the delimiter from the file",
            [dialect::unset("delimiter")],
        ));
    }
    let table = match options.header_line {
        None => &tables[choice::index(tables.len(), options)?],
        Some(_) => &tables[0],
    };
    // Many clients print a word for NULL, and in every column.
    let mut nulls = ["NULL", "(null)", "null"].into_iter();
    let null = nulls.find(|word| options.null_values.is_empty() && table.has_word(word));
    let mut in_use = options.clone();
    in_use.null_values.extend(null.map(String::from));
    in_use.header_line = Some(table.line);
    let mut reading = table.write()?.read(&in_use)?;
    let found = [
        ("delimiter", RULED.into(), options.delimiter.is_none()),
        (
            "header_line",
            table.line.to_string(),
            options.header_line.is_none(),
        ),
        ("null_values", null.unwrap_or("").into(), null.is_some()),
    ];
    let found = found.into_iter().filter(|(.., is_found)| *is_found);
    reading
        .found
        .splice(..0, found.map(|(key, value, _)| (key.into(), value)));
    reading
        .warnings
        .extend(table.on_end(reading.table.len() + reading.rejected.len()));
    if options.table.is_none() {
        let listed = Vec::from_iter(tables.iter().map(ruled::Table::listed));
        choice::advise(&listed, options, &mut reading);
    }
    Ok(reading)
}

/// The first lines that are not blank.
fn head(mut source: Remainder<'_>) -> Vec<&str> {
    source.text = &source.text[..head_length(source.text)];
    let lines = std::iter::from_fn(|| source.take_line());
    lines.filter(|line| !is_blank(line)).take(200).collect()
}

/// How much of the text guesses are made from: whole lines, if there are any.
fn head_length(text: &str) -> usize {
    let length = text.floor_char_boundary(256 << 10);
    let last_end = text[..length].rfind(['\n', '\r']);
    last_end.filter(|_| length < text.len()).unwrap_or(length)
}

fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty()
}

/// As [`str::trim`], but quick where a cell is padded with many spaces.
#[inline]
fn trimmed(mut cell: &str) -> &str {
    while let Some(rest) = cell.strip_suffix("    ") {
        cell = rest;
    }
    let (cell, is_plain) = (cell.trim_ascii(), |end: &u8| end.is_ascii_graphic());
    match cell.as_bytes() {
        [first, .., last] if is_plain(first) && is_plain(last) => cell,
        _ => cell.trim(),
    }
}

/// Where a table may start: at the top, or below a title and a blank line or a rule.
fn starts(mut source: Remainder<'_>) -> Vec<Remainder<'_>> {
    let (mut starts, mut is_apart) = (Vec::new(), true);
    for _ in 0..6 {
        let here = source;
        let Some(line) = source.take_line() else {
            break;
        };
        let is_gap = is_blank(line) || rules::is_rule(line) || rules::is_prompt(line);
        starts.extend((is_apart && !is_gap).then_some(here));
        is_apart = is_gap;
        if line.contains(delimiter::USUAL) {
            break;
        }
    }
    starts
}
