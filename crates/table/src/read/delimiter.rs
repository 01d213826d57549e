//! What stands between fields: as an option names it, or as the file shows it.

use rowplay_model::{Diagnostic, names};

use super::{
    Options,
    header::{self, Line, Start},
    number,
    records::{NO_DELIMITER, Quotes, Remainder},
};

/// Those that are tried. A tie goes to the later one, which is the less likely to be part of text.
pub const USUAL: [char; 4] = [',', '|', ';', '\t'];

const NAMED_DELIMITERS: [(&str, u8); 4] = [
    ("tab", b'\t'),
    ("\\t", b'\t'),
    ("space", b' '),
    ("none", NO_DELIMITER),
];

fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !matches!(byte, b'"' | b'\n' | b'\r')
}

/// The one byte that the option names.
pub fn named(name: &str) -> Option<u8> {
    let named = NAMED_DELIMITERS.iter().find(|n| names::same(n.0, name));
    match (named, name.as_bytes()) {
        (Some(&(_, delimiter)), _) => Some(delimiter),
        (None, &[delimiter]) if can_delimit(delimiter) => Some(delimiter),
        _ => None,
    }
}

pub fn name(delimiter: u8) -> String {
    let named = NAMED_DELIMITERS.iter().find(|(_, byte)| *byte == delimiter);
    named.map_or(char::from(delimiter).into(), |(name, _)| (*name).into())
}

/// Takes the line `sep=;` by which a file tells Excel its delimiter.
pub fn take_sep_line(source: &mut Remainder) -> Option<u8> {
    let mut after = *source;
    let line = after.take_line()?.trim_start_matches('"').as_bytes();
    let (start, [delimiter, rest @ ..]) = line.split_at_checked(4)? else {
        return None;
    };
    let is_padding = |byte| [b'"', b' ', *delimiter].contains(byte);
    let is_sep = start.eq_ignore_ascii_case(b"sep=") && rest.iter().all(is_padding);
    (is_sep && can_delimit(*delimiter)).then(|| {
        *source = after;
        *delimiter
    })
}

/// The delimiter that gives the most even rows, and then the most numbers and dates.
pub fn find(source: Remainder, options: &Options) -> Result<u8, Diagnostic> {
    let whole_lines = Line::first_of(source)?;
    let is_number = |line: &&Line| number::is_amount(line.cells.as_slice().trim());
    let are_numbers = whole_lines.iter().filter(is_number).count() * 2 >= whole_lines.len();
    let mut candidates = Vec::new();
    let unread = whole_lines.last().map(|line| line.after.text.len());
    let start = unread.map(|unread| &source.text.as_bytes()[..source.text.len() - unread]);
    let is_there = |delimiter: &u8| start.is_none_or(|start| start.contains(delimiter));
    for delimiter in USUAL.map(|it| it as u8).into_iter().filter(is_there) {
        let lines = Line::first_of(Remainder {
            delimiter,
            ..source
        })?;
        if lines.is_empty() {
            // Nothing but delimiters: an empty sheet.
            return Ok(delimiter);
        }
        let Start { at, .. } = header::start(&lines, options);
        if let (titles, [first, below @ ..]) = lines.split_at(at)
            && first.width() > 1
            && !is_one_column(titles, first, below, are_numbers)
        {
            // Skipping lines to reach what may not even be a header counts against a delimiter.
            let weight = if at == 0 || header::heads_types(first, below) {
                2
            } else {
                1
            };
            let typed: usize = lines[at..].iter().map(Line::typed_bytes).sum();
            candidates.push(((evenness(&lines[at..]) * weight, typed), delimiter));
        }
    }
    let best = candidates.iter().max_by_key(|(score, _)| score);
    Ok(best.map_or(NO_DELIMITER, |(_, delimiter)| *delimiter))
}

/// A point for each line that is split, and another if it is as wide as the first or as most.
fn evenness(table: &[Line]) -> usize {
    let widths = [table[0].width(), header::usual_width(table)];
    let split = table
        .iter()
        .filter(|line| line.quotes == Quotes::Sound && line.width() > 1);
    split
        .map(|line| 1 + usize::from(widths.contains(&line.width())))
        .sum()
}

/// Whether what seems a title is the header of one column, whose values happen to hold the
/// delimiter: `1,5`, or `Smith, John`.
fn is_one_column(titles: &[Line], first: &Line, below: &[Line], are_numbers: bool) -> bool {
    let (Some(top), Some(title)) = (titles.first(), titles.last()) else {
        return false;
    };
    let below = match below {
        [rows @ .., footer] if rows.len() > 1 && footer.width() == 1 => rows,
        _ => below,
    };
    let count = |width| below.iter().filter(|line| line.width() == width).count();
    let is_prose = first.cells.iter().skip(1).all(|cell| cell.starts_with(' '));
    let is_uneven = count(first.width()) * 5 < below.len().max(1) * 4;
    if top.width() > 1 {
        false
    } else if count(1) * 2 > below.len() {
        true
    } else if header::heads_types(first, below) && count(first.width()) > 0 {
        false
    } else if title.touches(first) {
        is_prose || are_numbers || is_uneven
    } else {
        is_prose && titles.len() > 1
    }
}
