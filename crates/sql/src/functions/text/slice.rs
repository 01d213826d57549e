//! Functions that take a part of a text, or put another in its place. Positions count characters,
//! from 1.

use std::ops::Range;

use rowplay_expr::kernels::text::{self, Trim, check_length, count, part};
use rowplay_model::SqlDialect::*;
use rowplay_table::Value;

use super::{characters, regex};
use crate::{
    declaration::{declare, declare_with_aliases},
    functions::overload::{
        Call, Function, Internal, NATIONAL, Param::*, Returned, Sliced, TEXT, overload, owned,
    },
};

pub const FUNCTIONS: &[Function] = &[
    declare_with_aliases(
        "TRIM(text [, characters])",
        "BTRIM",
        "Without spaces, or these characters, at either end.",
        &[overload(&[Text, Text], TEXT, |a| trim(a, Trim::Both)).optional(1)],
    ),
    declare(
        "LTRIM(text [, characters])",
        "Without spaces, or these characters, at the start.",
        &[overload(&[Text, Text], TEXT, |a| trim(a, Trim::Start)).optional(1)],
    ),
    declare(
        "RTRIM(text [, characters])",
        "Without spaces, or these characters, at the end.",
        &[overload(&[Text, Text], TEXT, |a| trim(a, Trim::End)).optional(1)],
    ),
    declare_with_aliases(
        "SUBSTRING(text, start [, length])",
        "MID",
        "Part of a text. The first character is 1.",
        &[
            overload(&[Text, Whole, Whole], TEXT, |a| match a.dialect() {
                MySql => substr(a),
                _ => substring(a),
            })
            .optional(1),
            overload(&[Text, Text], TEXT, regex::first_group).of(&[PostgreSql]),
        ],
    ),
    declare(
        "SUBSTR(text, start [, length])",
        "Part of a text. The first character is 1, and except to PostgreSQL the last is -1.",
        &[
            overload(&[Text, Whole, Whole], TEXT, |a| match a.dialect() {
                PostgreSql => substring(a),
                _ => substr(a),
            })
            .optional(1),
        ],
    ),
    declare(
        "LEFT(text, count)",
        "The first characters.",
        &[overload(&[Text, Whole], TEXT, |a| {
            slice(a, part(a.text(0), 0, kept(a)?))
        })],
    ),
    declare(
        "RIGHT(text, count)",
        "The last characters.",
        &[overload(&[Text, Whole], TEXT, |a| {
            slice(a, text::last_part(a.text(0), kept(a)?))
        })],
    ),
    declare(
        "SPLIT_PART(text, delimiter, number)",
        "One of the pieces between delimiters, from 1.",
        &[overload(&[Text, Text, Whole], TEXT, split_part)],
    ),
    declare(
        "SUBSTRING_INDEX(text, delimiter, count)",
        "The first pieces between delimiters, or the last if the count is negative.",
        &[overload(&[Text, Text, Whole], TEXT, substring_index)],
    ),
    declare(
        "PARSENAME(name, number)",
        "One of up to four pieces between dots, counted from the end.",
        &[overload(&[Text, Whole], NATIONAL, parse_name)],
    ),
    declare(
        "STUFF(text, start, length, new)",
        "Replaces the part at a position.",
        &[overload(&[Text, Whole, Whole, Text], TEXT, |a| {
            let is_known = !a.0[..3].iter().any(Value::is_null);
            match is_known && starts_inside(a) && a.whole(2) >= 0 {
                true => splice(a.text(0), a.whole(1), a.whole(2), a.text(3)),
                false => Ok(Value::Null),
            }
        })
        .taking_nulls()],
    ),
    declare(
        "INSERT(text, start, length, new)",
        "Replaces the part at a position, if there is one.",
        &[overload(&[Text, Whole, Whole, Text], TEXT, |a| {
            match a.whole(2) {
                _ if !starts_inside(a) => Ok(a.get(0).borrowed()),
                ..0 => splice(a.text(0), a.whole(1), i64::MAX, a.text(3)),
                length => splice(a.text(0), a.whole(1), length, a.text(3)),
            }
        })],
    ),
];

pub const INTERNAL: &[Internal] = &[(
    "OVERLAY",
    overload(&[Text, Text, Whole, Whole], TEXT, |a| {
        text::at_least(1, "start", a.whole(2))?;
        splice(
            a.text(0),
            a.whole(2),
            not_negative(a.whole_or(3, count(a.text(1))))?,
            a.text(1),
        )
    })
    .optional(1),
)];

/// These bytes of the first argument.
fn slice<'c>(args: &'c Call, bytes: Range<usize>) -> Sliced<'c> {
    Ok(Value::text(&args.text(0)[bytes]))
}

fn not_negative(length: i64) -> Result<i64, String> {
    match length {
        ..0 => Err(format!("a length cannot be negative, but is {length}")),
        _ => Ok(length),
    }
}

/// How many characters `LEFT` and `RIGHT` keep.
fn kept(args: &Call) -> Result<i64, String> {
    match (args.whole(1), args.dialect()) {
        (left_out @ ..0, PostgreSql) => Ok(count(args.text(0)) + left_out),
        (..0, MySql) => Ok(0),
        (length, _) => not_negative(length),
    }
}

fn trim<'c>(args: &'c Call, trim: Trim) -> Sliced<'c> {
    let (mut text, unwanted) = (args.text(0), characters(args.text_or(1, " "))?);
    let is_unwanted = |c| {
        unwanted
            .chars()
            .any(|it| args.collation.fold(it) == args.collation.fold(c))
    };
    match args.dialect() {
        _ if args.count() == 1 => return slice(args, trim.of(text, unwanted)),
        // MySQL strips a whole text, and not each of its characters.
        MySql => {
            if trim != Trim::End {
                text = text.trim_start_matches(unwanted);
            }
            if trim != Trim::Start {
                text = text.trim_end_matches(unwanted);
            }
        }
        _ => {
            text = text.trim_start_matches(|c| trim != Trim::End && is_unwanted(c));
            text = text.trim_end_matches(|c| trim != Trim::Start && is_unwanted(c));
        }
    }
    Ok(Value::text(text))
}

/// The standard's: positions before the first count toward the length.
fn substring<'c>(args: &'c Call) -> Sliced<'c> {
    let skipped = args.whole(1).saturating_sub(1);
    let length = not_negative(args.whole_or(2, i64::MAX))? + skipped.min(0);
    slice(args, part(args.text(0), skipped, length))
}

/// Oracle's and MySQL's: a start before the text, or a negative length, gives nothing.
fn substr<'c>(args: &'c Call) -> Sliced<'c> {
    let skipped = text::skipped_before(args.text(0), args.whole(1));
    match (args.whole_or(2, i64::MAX), args.dialect()) {
        (_, MySql) if skipped < 0 || args.whole(1) == 0 => owned(""),
        (length, dialect) if dialect != MySql && (skipped < 0 || length < 0) => Ok(Value::Null),
        (length, _) => slice(args, part(args.text(0), skipped, length)),
    }
}

/// How many pieces lie before the one that the third argument numbers.
fn passed(args: &Call) -> usize {
    usize::try_from(args.whole(2).unsigned_abs().saturating_sub(1)).unwrap_or(usize::MAX)
}

fn split_part<'c>(args: &'c Call) -> Sliced<'c> {
    let (whole, separator) = (args.text(0), args.text(1));
    let part = match args.whole(2) {
        0 => return Err("SPLIT_PART counts its parts from 1".into()),
        _ if separator.is_empty() => Some(whole).filter(|_| passed(args) == 0),
        1.. => text::split(whole, separator).nth(passed(args)),
        _ => whole.rsplit(separator).nth(passed(args)),
    };
    Ok(Value::text(part.unwrap_or_default()))
}

fn substring_index<'c>(args: &'c Call) -> Sliced<'c> {
    let (whole, separator) = (args.text(0), args.text(1));
    let part = match args.whole(2) {
        _ if separator.is_empty() => Some(""),
        0 => Some(""),
        1.. => (whole.match_indices(separator).nth(passed(args))).map(|(at, _)| &whole[..at]),
        _ => (whole.rmatch_indices(separator).nth(passed(args)))
            .map(|(at, _)| &whole[at + separator.len()..]),
    };
    Ok(Value::text(part.unwrap_or(whole)))
}

fn parse_name(args: &Call) -> Returned {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let (mut rest, mut closer) = (args.text(0).chars().peekable(), None);
    while let Some(c) = rest.next().filter(|_| pieces.len() < 4) {
        match (c, closer) {
            (_, Some(end)) if c == end && rest.next_if_eq(&end).is_none() => closer = None,
            ('[', None) if piece.is_empty() => closer = Some(']'),
            ('"', None) if piece.is_empty() => closer = Some('"'),
            ('.', None) => pieces.push(std::mem::take(&mut piece)),
            _ => piece.push(c),
        }
    }
    let is_name = closer.is_none() && pieces.len() < 4 && !piece.is_empty();
    pieces.push(piece);
    let is_name = is_name && pieces.iter().all(|it| count(it) <= 128);
    let mut numbered = (1..).zip(pieces.into_iter().rev());
    let found = numbered.find(|(at, piece)| is_name && *at == args.whole(1) && !piece.is_empty());
    Ok(found.map_or(Value::Null, |(_, piece)| Value::text(piece)))
}

fn starts_inside(args: &Call) -> bool {
    (1..=count(args.text(0))).contains(&args.whole(1))
}

fn splice(whole: &str, start: i64, length: i64, new: &str) -> Returned {
    let old = part(whole, start - 1, length);
    check_length(whole.len() - old.len() + new.len())?;
    owned([&whole[..old.start], new, &whole[old.end..]].concat())
}
