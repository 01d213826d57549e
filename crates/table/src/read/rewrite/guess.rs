//! Finds the dialect of delimited text. Each finding needs a sign that plain CSV would not show by
//! chance: a Windows path is no escape, O'Neil no quote, and `#rust` no comment.

use memchr::{memchr_iter, memchr3, memmem};
use rowplay_model::{Diagnostic, Place, names};

use super::{
    dialect::{self, Dialect, Field, Record},
    head, head_length, starts,
};
use crate::read::{
    Options, delimiter,
    header::{self, Kind, Line},
    records::{Quotes, Remainder},
};

/// What delimiters other than the usual ones are made of.
const SIGNS: &str = "|~^:@#*$!¦§";

/// A delimiter such as `||` or `~`, if the names and nearly all rows are split alike by it.
pub fn long_delimiter(source: Remainder, options: &Options) -> Option<String> {
    let comment = dialect::set(&options.comment).unwrap_or(Some("#"));
    let mut tries = starts(source)
        .into_iter()
        .flat_map(|it| [(it, None), (it, comment)]);
    tries.find_map(|(start, comment)| {
        let is_comment = |line: &&str| comment.is_some_and(|it| line.starts_with(it));
        let names = head(start).into_iter().find(|line| !is_comment(line))?;
        let run = names
            .split(|c| !SIGNS.contains(c))
            .find(|it| !it.is_empty())?;
        let is_rare = run.chars().count() > 1 || "~^¦§".contains(run);
        let mut dialect = Dialect::new(run)
            .ok()
            .filter(|_| is_rare && run.len() <= 6)?;
        dialect.comment = comment.map(String::from);
        let records = first_records(&dialect, start);
        let [first, rows @ ..] = &records[..] else {
            return None;
        };
        let is_whole = |it: &Field| it.is_quoted || !it.text.contains(delimiter::USUAL);
        let filled = first.fields.iter().filter(|it| !it.text.trim().is_empty());
        let even = rows
            .iter()
            .filter(|row| row.fields.len() == first.fields.len());
        let is_even = even.count() * 10 >= rows.len().max(1) * 9;
        (first.fields.iter().all(is_whole) && filled.count() > 1 && is_even).then(|| run.into())
    })
}

/// The dialect, and what stands for NULL in it if that takes a `null_values` to say.
pub fn dialect(
    source: Remainder,
    delimiter: Option<String>,
    options: &Options,
) -> Result<(Dialect, Option<&'static str>), Diagnostic> {
    let with_comment = |comment: Option<&str>| {
        let name = match &delimiter {
            Some(name) => name.clone(),
            None => usual_delimiter(source, comment, options)?,
        };
        Dialect::new(&name)?.with(options)
    };
    let mut dialect = with_comment(dialect::set(&options.comment).flatten())?;
    // One look spares most files the searches below, each of which goes to the end.
    let has_signs = memchr3(b'#', b'=', b'\\', source.text.as_bytes()).is_some();
    if has_signs && options.comment.is_none() && has_line_with(b'#', source.text) {
        let mut commented = with_comment(Some("#"))?;
        commented.comment = Some("#".into());
        if has_comments(&commented, source) {
            dialect = commented;
        }
    }
    if options.quote.is_none() {
        dialect.quote = quote(&dialect, source);
    }
    if !has_signs {
        return Ok((dialect, None));
    }

    // Text that is written as CSV is quoted so too, but seldom starts with a digit.
    let is_code = |it: &Field| {
        let is_digits = |code: &str| code.starts_with(|c: char| c.is_ascii_digit());
        dialect::code(&it.text).is_some_and(|code| !it.is_quoted || is_digits(code))
    };
    dialect.has_codes |= options.text_mark.is_none() && has_field(&dialect, source, "=\"", is_code);
    if options.escape.is_some() {
        return Ok((dialect, None));
    }
    let has_nulls = has_field(&dialect, source, "\\N", |it| {
        !it.is_quoted && it.text == "\\N"
    });
    // JSON in a field has such quotes too, but among others that are bare.
    let has_escaped_quotes = has_field(&dialect, source, "\\\"", |it| {
        let escaped = it.text.matches("\\\"").count();
        !it.is_quoted && escaped > 0 && escaped == it.text.matches('"').count()
    });
    let mut escaping = dialect.clone();
    escaping.has_escapes = true;
    let width = usual_width(&first_records(&escaping, source));
    let flaws = |dialect| {
        let records = records_with(dialect, source, "\\");
        records.filter(|record| is_flawed(record, width)).count()
    };
    Ok(
        match are_all_escapes(source.text)
            && (has_nulls || has_escaped_quotes || flaws(&escaping) < flaws(&dialect))
        {
            true => (escaping, None),
            false => (dialect, has_nulls.then_some("\\N")),
        },
    )
}

/// Points out a field such as `"say \"hi\""` that is left as it is, since the file's other
/// backslashes are no escapes.
pub fn on_escaped_quotes(
    dialect: &Dialect,
    source: Remainder,
    options: &Options,
) -> Option<Diagnostic> {
    let is_it = |it: &&Field| !it.is_quoted && it.text.starts_with('"') && it.text.contains("\\\"");
    let is_open = options.escape.is_none() && !dialect.has_escapes && dialect.quote == Some(b'"');
    let mut records = is_open.then(|| records_with(dialect, source, "\\\""))?;
    let field = records.find_map(|record| Some(record.fields.iter().find(is_it)?.text.clone()))?;
    let warning = Diagnostic::warning(format!(
        "{} keeps its quotes and backslashes, since other backslashes in the file are no escapes",
        names::shortened(&field, 40)
    ));
    let escape = Place::top().join("escape");
    Some(
        warning
            .fix_by_setting("Read every backslash as an escape", escape.clone(), "\\")
            .fix_by_setting("Keep them", escape, "none"),
    )
}

fn has_line_with(start: u8, text: &str) -> bool {
    let mut found = memchr_iter(start, text.as_bytes());
    found.any(|at| at == 0 || text[..at].ends_with(['\n', '\r']))
}

/// The first records that hold this sign, however far down they are.
fn records_with<'a>(
    dialect: &Dialect,
    mut source: Remainder<'a>,
    sign: &str,
) -> impl Iterator<Item = Record<'a>> {
    if memmem::find(source.text.as_bytes(), sign.as_bytes()).is_none() {
        source.text = "";
    }
    let records = dialect.records(source);
    records.filter(move |it| it.raw.contains(sign)).take(200)
}

fn has_field(
    dialect: &Dialect,
    source: Remainder,
    sign: &str,
    is_it: impl Fn(&Field) -> bool,
) -> bool {
    records_with(dialect, source, sign).any(|record| record.fields.iter().any(&is_it))
}

/// The name of the usual delimiter, with the spaces that always stand around it.
fn usual_delimiter(
    source: Remainder,
    comment: Option<&str>,
    options: &Options,
) -> Result<String, Diagnostic> {
    let uncommented = comment.map(|comment| {
        let mut lines = head(source);
        lines.retain(|line| !line.starts_with(comment));
        lines.join("\n")
    });
    let text = uncommented.as_deref().unwrap_or(source.text);
    let mut source = Remainder { text, ..source };
    source.delimiter = delimiter::find(source, options)?;
    let (lines, name) = (Line::first_of(source)?, delimiter::name(source.delimiter));
    if lines.is_empty() || source.delimiter == b'\t' {
        return Ok(name);
    }
    let table = &lines[header::start(&lines, options).at..];
    let is_padded = |name: &str| name.is_empty() || name.ends_with(' ');
    let is_padded_before = table[0].cells.iter().rev().skip(1).all(is_padded);
    Ok(match is_spaced(table, source.delimiter) {
        true if is_padded_before => format!(" {name} "),
        true => format!("{name} "),
        false => name,
    })
}

/// Whether every delimiter has a space after it, and some text would start with that.
fn is_spaced(table: &[Line], delimiter: u8) -> bool {
    // A cell that was quoted has lost its space already.
    let is_spaced = |line: &Line| {
        let raw = &line.from.text[..line.from.text.len() - line.after.text.len()];
        let quoted = raw
            .matches(&format!("{} \"", char::from(delimiter)))
            .count();
        let is_tight = |cell: &&str| !cell.is_empty() && !cell.starts_with(' ');
        line.cells.iter().skip(1).filter(is_tight).count() <= quoted
    };
    let has_spaced_text = |line: &Line| {
        let mut texts = line.texts();
        texts.any(|at| at > 0 && line.cells[at].starts_with(' '))
    };
    table.iter().all(is_spaced) && table.iter().skip(1).any(has_spaced_text)
}

fn first_records<'a>(dialect: &Dialect, mut source: Remainder<'a>) -> Vec<Record<'a>> {
    let (head, rest) = source.text.split_at(head_length(source.text));
    source.text = head;
    let mut records: Vec<_> = dialect.records(source).take(200).collect();
    // The cut may have gone through a quoted field.
    if !rest.is_empty() && records.len() < 200 {
        records.pop();
    }
    records
}

fn usual_width(records: &[Record]) -> usize {
    let mut widths: Vec<_> = records.iter().map(|it| it.fields.len()).collect();
    widths.sort_unstable();
    let first = records.first().map(|it| it.fields.len());
    let runs = widths.chunk_by(|a, b| a == b);
    let commonest = runs.max_by_key(|run| (run.len(), Some(run[0]) == first));
    commonest.map_or(0, |run| run[0])
}

/// How many records have stray quotes, or are not as wide as most.
fn flaws(records: &[Record]) -> usize {
    let width = usual_width(records);
    records.iter().filter(|it| is_flawed(it, width)).count()
}

fn is_flawed(record: &Record, width: usize) -> bool {
    record.quotes != Quotes::Sound || record.fields.len() != width
}

/// Whether the file has lines that start with `#`, and none of them could be its header or a row.
fn has_comments(commented: &Dialect, source: Remainder) -> bool {
    let width = usual_width(&first_records(commented, source));
    let mut dialect = commented.clone();
    dialect.comment = None;
    if has_marked_header(&first_records(&dialect, source)) {
        return false;
    }
    let (mut is_in_table, mut has_any) = (false, false);
    for Record { raw, fields, .. } in dialect.records(source) {
        if !raw.starts_with('#') {
            is_in_table = true;
            continue;
        }

        let has_space = |it: &Field| dialect.takes_spaces[1] || it.text.starts_with(' ');
        let is_prose = |it: &Field| !it.is_quoted && has_space(it) && it.kind() == Kind::Text;
        // A spreadsheet pads a comment to the table's width.
        let is_padding = |it: &Field| it.kind() == Kind::Empty && (has_any || !is_in_table);
        let is_marked = raw == "#" || raw.starts_with("# ") || raw.starts_with("##");
        let may_be_row = fields.len() == width
            && !(is_marked && fields[1..].iter().all(|it| is_prose(it) || is_padding(it)));
        if width < 2 || may_be_row || is_in_table && !is_marked && !has_any {
            return false;
        }
        has_any = true;
    }
    has_any
}

/// Whether the first line is like `# x, y, z`, with a name for each value of the rows below it.
fn has_marked_header(records: &[Record]) -> bool {
    let [names, first, second, ..] = records else {
        return false;
    };
    let kinds = |record: &Record| Vec::from_iter(record.fields.iter().map(Field::kind));
    let mut filled = kinds(first);
    filled.retain(|kind| *kind != Kind::Empty);
    names.raw.starts_with('#')
        && !first.raw.starts_with('#')
        && names.fields.len() == filled.len()
        && kinds(first) == kinds(second)
        && (filled.len() > 2 || filled.iter().any(|kind| *kind != Kind::Text))
}

fn quote(dialect: &Dialect, source: Remainder) -> Option<u8> {
    let read_with = |quote| {
        let mut dialect = dialect.clone();
        dialect.quote = quote;
        first_records(&dialect, source)
    };
    let (double, single) = (read_with(Some(b'"')), read_with(Some(b'\'')));
    let has_quoted = |records: &[Record]| {
        let mut fields = records.iter().flat_map(|record| &record.fields);
        fields.any(|field| field.is_quoted)
    };
    if has_quoted(&double) {
        return Some(b'"');
    }
    let is_always_quoted = |column: usize| {
        let fields = single.iter().skip(1).filter_map(|it| it.fields.get(column));
        let is_value = |it: &&Field| !matches!(&*it.text, "" | "NULL" | "\\N");
        let values = fields.filter(is_value);
        values.clone().count() > 1 && values.clone().all(|it| it.is_quoted)
    };
    let has_quoted_names = single
        .first()
        .is_some_and(|names| names.fields.len() > 1 && names.fields.iter().all(|it| it.is_quoted));
    let is_shown = flaws(&single) < flaws(&double)
        || has_quoted_names
        || (0..usual_width(&single)).any(is_always_quoted);
    let is_sound = single.iter().all(|it| it.quotes == Quotes::Sound);
    // Tab-separated files often know no quoting at all.
    let is_unquoted = dialect.is_tabbed()
        && double.iter().any(|it| it.quotes == Quotes::Unclosed)
        && flaws(&read_with(None)) == 0;
    match is_shown && is_sound && has_quoted(&single) {
        true => Some(b'\''),
        false => Some(b'"').filter(|_| !is_unquoted),
    }
}

/// Whether every backslash starts an escape. That in `C:\new` does not.
fn are_all_escapes(text: &str) -> bool {
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let Some(next) = after.chars().next() else {
            return false;
        };
        let is_drive = match before.as_bytes() {
            [
                ..,
                b'a'..=b'z' | b'A'..=b'Z',
                b'a'..=b'z' | b'A'..=b'Z',
                b':',
            ] => false,
            [.., b'a'..=b'z' | b'A'..=b'Z', b':'] => next != '\\',
            _ => false,
        };
        rest = &after[next.len_utf8()..];
        let is_null = next == 'N' && !rest.starts_with(char::is_alphanumeric);
        if is_drive || !is_null && dialect::escaped(next).is_none() {
            return false;
        }
    }
    true
}
