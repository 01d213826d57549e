//! Reads plain CSV, which takes only a small program, and tells it at a glance from other text.
//!
//! A file that is not is only looked at more closely, so a false alarm costs little.

use memchr::memchr3_iter;
use rowplay_model::Diagnostic;

use super::{
    Options, Reading, delimiter,
    header::{Kind, Line, heads_types},
    layout::{self, Layout},
    records::{Quotes, Remainder},
    rows,
    spelling::{Conventions, NULL_WORD},
};

/// What rules are drawn with. A blog turns hyphens into longer dashes.
pub const DASHES: [char; 7] = ['-', '–', '—', '=', '─', '━', '═'];

/// `None` unless the text is plain, and so are the options.
pub fn read(text: &str, options: &Options) -> Option<Result<Reading, Diagnostic>> {
    let last_line = text.trim_end().rsplit('\n').next()?;
    if !are_options_plain(options) || last_line.contains(" row") {
        return None;
    }
    let mut source = Remainder::text(text);
    let announced = delimiter::take_sep_line(&mut source);
    layout::go_to_header(&mut source, options).ok()?;
    source.delimiter = match (&options.delimiter, announced) {
        (Some(name), _) => delimiter::named(name)?,
        (None, Some(announced)) => announced,
        (None, None) => delimiter::find(source, options).ok()?,
    };
    let layout = Layout::new(source, 0, options).ok();
    let mut layout =
        layout.filter(|layout| is_plain(layout, options) && !has_signs(text.as_bytes()))?;
    if options.delimiter.is_none() {
        let name = delimiter::name(source.delimiter);
        layout.found.insert(0, ("delimiter".into(), name));
    }
    match Conventions::new(options).and_then(|it| rows::read(&layout, &it, options)) {
        Ok(reading) if reading.has_more_tables || reading.has_null_word => None,
        reading => Some(reading),
    }
}

/// Whether an escape, a code or a comment may stand anywhere, since the first can be far down.
fn has_signs(bytes: &[u8]) -> bool {
    memchr3_iter(b'\\', b'=', b'#', bytes).any(|at| match bytes[at..] {
        [b'\\', b'"' | b'N', ..] | [b'=', b'"', ..] => true,
        [b'#', ..] => matches!(bytes[..at], [] | [.., b'\n' | b'\r']),
        _ => false,
    })
}

fn are_options_plain(options: &Options) -> bool {
    let texts = [
        &options.quote,
        &options.escape,
        &options.comment,
        &options.text_mark,
        &options.time_zone,
    ];
    let counts = [options.table, options.header_rows, options.row_names];
    texts.iter().all(|it| it.is_none())
        && counts.iter().all(Option::is_none)
        && options.widths.is_empty()
        && options.names.is_empty()
}

/// Whether its first lines are names and then rows, with no sign of another dialect or spelling.
fn is_plain(layout: &Layout, options: &Options) -> bool {
    let [header, rows @ ..] = &layout.lines[..] else {
        return false;
    };
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let has_names = match header.width() {
        1 => header.cells[0].chars().all(is_in_word),
        _ => header.is_names() && header.cells.iter().all(|it| it.starts_with(is_in_word)),
    };
    let is_header_alone = rows.split_first().is_none_or(|(first, below)| {
        first.width() <= header.width() && !(first.is_words() && heads_types(first, below))
    });
    let has_times = options.types.iter().any(|(_, ty)| ty.is_time());

    let is_spelt_otherwise = |row: &Line| {
        let mut cells = header.cells.iter().zip(&row.cells).enumerate();
        cells.any(|(at, (name, cell))| match row.kind(at) {
            Some(Kind::Number) => {
                cell.contains('%') || serial_day(cell).is_some() && (has_times || names_days(name))
            }
            Some(Kind::Date) => has_times && may_be_date(cell),
            _ => cell == NULL_WORD || may_be_date(cell),
        })
    };
    layout.start.at == 0
        && has_names
        && is_header_alone
        && !layout.lines.iter().any(shows_dialect)
        && !rows.iter().any(is_spelt_otherwise)
}

fn shows_dialect(line: &Line) -> bool {
    let text = line.cells.as_slice();
    let is_marked = |cell: &str| cell.starts_with(['\'', ' ']) || cell.ends_with('\\');
    line.quotes != Quotes::Sound
        || text.contains(DASHES) && !text.contains(char::is_alphanumeric)
        || line.cells.iter().any(is_marked)
}

/// Whether it has a few digits, and a word or a colon among them.
fn may_be_date(cell: &str) -> bool {
    let inner = cell.trim_matches(|c: char| !c.is_ascii_digit()).bytes();
    let digits = inner.clone().filter(u8::is_ascii_digit).count();
    let letters = inner.clone().filter(|byte| *byte >= b'A').count();
    match inner.clone().any(|byte| byte == b':') {
        true => digits > 8,
        false => (3..=6).contains(&digits) && letters > 2,
    }
}

/// The whole days of what could be a date as Excel counts them, from 1927 to 2099.
pub fn serial_day(cell: &str) -> Option<u32> {
    let day = cell.trim().split(['.', ',']).next()?.parse().ok()?;
    (10_000..=73_050).contains(&day).then_some(day)
}

pub fn names_days(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = ["date", "datum", "fecha", "dob", "born"];
    name.ends_with("day") || words.iter().any(|word| name.contains(word))
}
