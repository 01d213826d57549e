//! `LIKE`, and its patterns.

use rowplay_model::SqlDialect::{self, *};
use rowplay_ops::collation::{Collation, Letters};
use rowplay_table::Value;

use crate::functions::overload::{BOOLEAN, Call, Internal, Param::*, Returned, overload};

/// Of the text, the pattern and the escape character.
pub const INTERNAL: &[Internal] = &[
    (
        "LIKE",
        overload(&[Text, Text, Text], BOOLEAN, |a| like(a, a.collation)).optional(1),
    ),
    (
        "ILIKE",
        overload(&[Text, Text, Text], BOOLEAN, |a| like(a, IGNORING_CASE)).optional(1),
    ),
];

const IGNORING_CASE: Collation = Collation::new(Letters::IgnoringCase);

/// How the function of this name compares letters, if it is one of those.
pub fn collation_of(name: &str, own: Collation) -> Option<Collation> {
    match name {
        "LIKE" => Some(own),
        "ILIKE" => Some(IGNORING_CASE),
        _ => None,
    }
}

#[derive(PartialEq)]
pub enum Piece {
    AnyText,
    AnyOne,
    Just(char),
    Set {
        ranges: Vec<(char, char)>,
        is_negated: bool,
        collation: Collation,
    },
}

impl Piece {
    fn admits(&self, c: char) -> bool {
        match self {
            Piece::AnyText | Piece::AnyOne => true,
            Piece::Just(just) => c == *just,
            Piece::Set {
                ranges,
                is_negated,
                collation,
            } => {
                // In a dictionary, `é` lies between `a` and `z`.
                let is_in_order = |a: char, b: char| match a.is_ascii() && b.is_ascii() {
                    true => a <= b,
                    false => collation.compare(&a.to_string(), &b.to_string()).is_le(),
                };
                let has = |&(from, to): &(char, char)| is_in_order(from, c) && is_in_order(c, to);
                ranges.iter().any(has) != *is_negated
            }
        }
    }
}

/// A pattern's pieces, and its text if that is plain ASCII with `%` at most at its ends.
struct Pattern {
    pieces: Vec<Piece>,
    plain: Option<String>,
}

/// The pieces of a pattern in this dialect, with their letters folded.
pub fn read(
    source: &str,
    escape: Option<&str>,
    collation: Collation,
    dialect: SqlDialect,
) -> Result<Vec<Piece>, String> {
    const LONGEST: usize = 8_000;
    let usual = matches!(dialect, PostgreSql | MySql).then_some("\\");
    let escape = escape.or(usual).unwrap_or_default();
    let mut escapes = escape.chars().map(|it| collation.fold(it));
    let (escape, None) = (escapes.next(), escapes.next()) else {
        return Err("ESCAPE takes one character".into());
    };
    if source.len() > LONGEST {
        return Err("a LIKE pattern may have at most 8,000 bytes".into());
    }
    let folded = String::from_iter(source.chars().map(|it| collation.fold(it)));
    pieces(
        &folded,
        escape,
        matches!(dialect, SqlServer | Standard),
        collation,
    )
}

impl Pattern {
    fn new(pieces: Vec<Piece>) -> Pattern {
        let inner = pieces.strip_prefix(&[Piece::AnyText]).unwrap_or(&pieces);
        let inner = inner.strip_suffix(&[Piece::AnyText]).unwrap_or(inner);
        let letter = |piece: &Piece| match piece {
            Piece::Just(letter) if letter.is_ascii() => Some(*letter),
            _ => None,
        };
        let plain = inner.iter().map(letter).collect::<Option<String>>();
        let plain = plain.filter(|it| (1..=64).contains(&it.len()));
        Pattern { pieces, plain }
    }

    fn matches(&self, text: &str, collation: Collation, call: &Call) -> Result<bool, String> {
        let is_exact = !collation.ignores_case();
        let Some(plain) = self.plain.as_ref().filter(|_| is_exact || text.is_ascii()) else {
            return matches(text, &self.pieces, collation, call);
        };
        let (bytes, length) = (text.as_bytes(), plain.len());
        let is_it = |part: &[u8]| match is_exact {
            true => part == plain.as_bytes(),
            false => part.eq_ignore_ascii_case(plain.as_bytes()),
        };
        Ok(match self.pieces[..] {
            _ if bytes.len() < length => false,
            [Piece::AnyText, .., Piece::AnyText] if is_exact => text.contains(plain),
            [Piece::AnyText, .., Piece::AnyText] => bytes.windows(length).any(is_it),
            [Piece::AnyText, ..] => is_it(&bytes[bytes.len() - length..]),
            [.., Piece::AnyText] => is_it(&bytes[..length]),
            _ => is_it(bytes),
        })
    }
}

fn like(args: &Call, collation: Collation) -> Returned {
    let (text, source) = (args.text(0), args.text(1));
    let escape = args.get(2).as_text();
    let pattern = args.prepared(&[source, escape.unwrap_or_default()], || {
        read(source, escape, collation, args.dialect()).map(Pattern::new)
    })?;
    // SQL Server passes over the text's trailing spaces, but not the pattern's.
    let is_padded = args.dialect() == SqlServer && text.ends_with(' ');
    let matches = |text| pattern.matches(text, collation, args);
    Ok(Value::Boolean(
        matches(text)? || is_padded && matches(text.trim_end_matches(' '))?,
    ))
}

/// `PATINDEX`: where the part after a leading `%` first matches.
pub fn position(args: &Call) -> Returned {
    let (source, text, collation) = (args.text(0), args.text(1), args.collation);
    let rest = source.trim_start_matches('%');
    let pattern = args.prepared(&[source], || {
        let pattern = if rest.is_empty() { source } else { rest };
        read(pattern, None, collation, SqlServer).map(Pattern::new)
    })?;
    let starts = text.char_indices().map(|(at, _)| at);
    let tries = if rest == source { 1 } else { usize::MAX };
    for (position, at) in (1..).zip(starts).take(tries) {
        args.session.spend(1)?;
        if matches(&text[at..], &pattern.pieces, collation, args)? {
            return Ok(Value::Integer(position));
        }
    }
    Ok(Value::Integer(0))
}

pub fn pieces(
    pattern: &str,
    escape: Option<char>,
    has_sets: bool,
    collation: Collation,
) -> Result<Vec<Piece>, String> {
    let (mut pieces, mut rest) = (Vec::new(), pattern.chars());
    while let Some(c) = rest.next() {
        pieces.push(match c {
            _ if Some(c) == escape => Piece::Just(
                rest.next()
                    .ok_or("the LIKE pattern ends with its escape character")?,
            ),
            '%' => Piece::AnyText,
            '_' => Piece::AnyOne,
            '[' if has_sets && let Some((members, after)) = rest.as_str().split_once(']') => {
                rest = after.chars();
                set(members, collation)
            }
            _ => Piece::Just(c),
        });
    }
    Ok(pieces)
}

fn set(members: &str, collation: Collation) -> Piece {
    let chars: Vec<char> = members
        .strip_prefix('^')
        .unwrap_or(members)
        .chars()
        .collect();
    let (mut ranges, mut rest) = (Vec::new(), chars.as_slice());
    while let [from, '-', to, after @ ..] | [from @ to, after @ ..] = rest {
        ranges.push((*from, *to));
        rest = after;
    }
    Piece::Set {
        ranges,
        is_negated: members.starts_with('^'),
        collation,
    }
}

/// Without those first characters at which the piece plainly cannot match.
fn skipped<'t>(text: &'t str, piece: &Piece) -> &'t str {
    let Piece::Just(letter) = piece else {
        return text;
    };
    let is_other = |byte: &u8| byte.is_ascii() && !letter.eq_ignore_ascii_case(&char::from(*byte));
    &text[text.bytes().take_while(is_other).count()..]
}

/// On a mismatch, only the latest `%` need take one more character.
fn matches(
    text: &str,
    pattern: &[Piece],
    collation: Collation,
    call: &Call,
) -> Result<bool, String> {
    let (mut text, mut pattern, mut retry) = (text.chars(), pattern, None);
    let mut steps = 0_u32;
    loop {
        steps = steps.wrapping_add(1);
        if steps.is_multiple_of(100_000) {
            call.session.spend(100_000)?;
        }
        if let [Piece::AnyText, rest @ ..] = pattern {
            if rest.is_empty() {
                return Ok(true);
            }
            (pattern, retry) = (rest, Some((rest, text.clone())));
            continue;
        }
        match (text.next(), pattern, &mut retry) {
            (None, ..) => return Ok(pattern.is_empty()),
            (Some(c), [piece, rest @ ..], _) if piece.admits(collation.fold(c)) => pattern = rest,
            (_, _, Some((after_any, from))) => {
                from.next();
                *from = skipped(from.as_str(), &after_any[0]).chars();
                (pattern, text) = (*after_any, from.clone());
            }
            _ => return Ok(false),
        }
    }
}
