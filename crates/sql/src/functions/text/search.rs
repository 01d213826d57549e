//! Functions that look for one text in another, as the collation compares letters.

use std::borrow::Cow;

use rowplay_expr::kernels::text::{self, Rewriter, check_length, count, offset};
use rowplay_model::SqlDialect::*;
use rowplay_ops::{
    collation::{Collation, Letters},
    fuzzy::edits,
};
use rowplay_table::Value;

use super::{characters, like};
use crate::{
    declaration::declare,
    functions::overload::{
        BOOLEAN, Call, Function, INTEGER, Param::*, Returned, Sliced, TEXT, integer, overload,
        owned,
    },
};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "CHARINDEX(search, text [, start])",
        "Where the search is found, from 1; or 0.",
        &[
            overload(&[Text, Text, Whole], INTEGER, |a| match a.text(0) {
                "" => integer(0),
                _ => find(a, [1, 0], a.whole(2).max(1), 1),
            })
            .optional(1),
        ],
    ),
    declare(
        "LOCATE(search, text [, start])",
        "Where the search is found, from 1; or 0.",
        &[
            overload(&[Text, Text, Whole], INTEGER, |a| match a.whole_or(2, 1) {
                start if start < 1 || start > count(a.text(1)).max(1) => integer(0),
                start => find(a, [1, 0], start, 1),
            })
            .optional(1),
        ],
    ),
    declare(
        "INSTR(text, search [, start [, occurrence]])",
        "Where the search is found, from 1; or 0.",
        &[overload(&[Text, Text, Whole, Whole], INTEGER, |a| {
            find(a, [0, 1], a.whole_or(2, 1), a.whole_or(3, 1))
        })
        .optional(2)],
    ),
    declare(
        "STRPOS(text, search)",
        "Where the search is found, from 1; or 0.",
        &[overload(&[Text, Text], INTEGER, |a| find(a, [0, 1], 1, 1))],
    ),
    declare(
        "PATINDEX(pattern, text)",
        "Where a pattern such as '%[0-9]%' is found, from 1; or 0.",
        &[overload(&[Text, Text], INTEGER, like::position)],
    ),
    declare(
        "STARTS_WITH(text, start)",
        "Whether the text starts so.",
        &[overload(&[Text, Text], BOOLEAN, |a| {
            Ok(Value::Boolean(folded(a, 0).starts_with(&*folded(a, 1))))
        })],
    ),
    declare(
        "FIND_IN_SET(search, list)",
        "Which of the pieces between commas it is, from 1; or 0.",
        &[overload(&[Text, Text], INTEGER, |a| {
            let (search, list) = (folded(a, 0), folded(a, 1));
            let found = list
                .split(',')
                .position(|it| it == search && !list.is_empty());
            integer(found.map_or(0, |at| at as i64 + 1))
        })],
    ),
    declare(
        "STRCMP(text, other)",
        "-1, 0 or 1, as the text sorts before, with or after the other.",
        &[overload(&[Text, Text], INTEGER, |a| {
            integer(a.collation.compare(a.text(0), a.text(1)) as i8)
        })],
    ),
    declare(
        "LEVENSHTEIN(text, other)",
        "How many characters must be inserted, deleted or replaced to make one of the other.",
        &[overload(&[Text, Text], INTEGER, |a| {
            integer(edits(a.text(0), a.text(1), false)? as i64)
        })],
    ),
    declare(
        "DAMERAU_LEVENSHTEIN(text, other)",
        "As LEVENSHTEIN, but swapping two neighbours is one edit.",
        &[overload(&[Text, Text], INTEGER, |a| {
            integer(edits(a.text(0), a.text(1), true)? as i64)
        })],
    ),
    declare(
        "REPLACE(text, old [, new])",
        "Replaces every occurrence.",
        &[
            overload(&[Text, Text, Text], TEXT, replace).optional(1),
            overload(&[Text, Text, Text], TEXT, replace)
                .optional(1)
                .taking_nulls()
                .of(&[Oracle]),
        ],
    ),
    declare(
        "TRANSLATE(text, from, to)",
        "Replaces each character of one list by its partner in the other.",
        &[overload(&[Text, Text, Text], TEXT, translate)],
    ),
];

/// An argument, with the same character for all that are equal. MySQL's searches mind accents.
fn folded<'c>(args: &'c Call, at: usize) -> Cow<'c, str> {
    let letters = match args.dialect() {
        MySql => Letters::IgnoringCase,
        _ => args.collation.letters,
    };
    match args.collation.ignores_case() {
        true => Collation::new(letters).key(args.text(at)),
        false => args.text(at).into(),
    }
}

/// `places` are those of the text and the search among the arguments. As in Oracle, a start of 0
/// finds nothing.
fn find(args: &Call, places: [usize; 2], start: i64, occurrence: i64) -> Returned {
    let [text, search] = places.map(|at| folded(args, at));
    // One call cannot be interrupted, and each occurrence may take as long as the search is.
    let passes = text::at_least(1, "occurrence", occurrence)?;
    check_length(search.len().max(1).saturating_mul(passes))
        .map_err(|_| format!("the occurrence {occurrence} is too high"))?;
    integer(match start {
        0 => 0,
        _ => text::find(&text, &search, start, occurrence)?,
    })
}

/// MySQL's alone minds letter case, whatever the collation.
fn replace<'c>(args: &'c Call) -> Sliced<'c> {
    let (whole, new) = (args.text(0), args.text(2));
    if whole.is_empty() || args.text(1).is_empty() {
        return Ok(args.get(0).borrowed());
    } else if args.dialect() == MySql || !args.collation.ignores_case() {
        return owned(text::replace(whole, args.text(1), new)?);
    }
    let (folded, old) = (folded(args, 0), folded(args, 1));
    let (mut rewriter, mut at) = (Rewriter::new(whole), 0);
    for before in folded.split(&*old) {
        let start = at + offset(&whole[at..], count(before));
        at = start + offset(&whole[start..], count(&old));
        if at > start {
            rewriter.replace(start..at, new)?;
        }
    }
    owned(rewriter.finish()?)
}

fn translate(args: &Call) -> Returned {
    let lists = args.prepared(&[args.text(1), args.text(2)], || {
        let list = |text: &str| characters(text).map(|list| Vec::from_iter(list.chars()));
        let mut from = list(args.text(1))?;
        from.iter_mut()
            .for_each(|it| *it = args.collation.fold(*it));
        Ok((from, list(args.text(2))?))
    })?;
    let ((from, to), collation) = (&*lists, args.collation);
    let change = |c| {
        let folded = collation.fold(c);
        let found = from.iter().position(|old| *old == folded);
        found.map_or(Some(c), |at| to.get(at).copied())
    };
    let mut changed = String::with_capacity(args.text(0).len());
    changed.extend(args.text(0).chars().filter_map(change));
    owned(changed)
}
