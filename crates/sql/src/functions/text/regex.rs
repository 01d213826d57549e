//! Functions that take a regular expression.

use std::{ops::Range, rc::Rc};

use rowplay_expr::kernels::{
    regex::{Groups, after, held, matched},
    text::{Rewriter, at_least, count, offset},
};
use rowplay_model::SqlDialect::*;
use rowplay_table::Value;

use super::pattern::{Pattern, Translator, of_similar, other_characters};
use crate::{
    declaration::declare,
    functions::overload::{
        BOOLEAN, Call, Function, INTEGER, Internal, Param::*, Returned, Sliced, TEXT, integer,
        overload, owned,
    },
};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "REGEXP_LIKE(text, pattern [, flags])",
        "Whether the regular expression is found. The flag 'i' ignores letter case.",
        &[overload(&[Text, Text, Text], BOOLEAN, |a| {
            is_found(a, a.text(2), true)
        })
        .optional(1)],
    ),
    declare(
        "REGEXP_SUBSTR(text, pattern [, start [, occurrence [, flags [, group]]]])",
        "What the regular expression matches, or one of its bracketed groups.",
        &[
            overload(&[Text, Text, Whole, Whole, Text, Whole], TEXT, |a| {
                Ok(match (nth_match(a, 4)?, a.dialect()) {
                    (Some(bytes), _) => Value::text(&a.text(0)[bytes]),
                    (None, MySql) if !has_null(a, 4) => Value::text(""),
                    (None, _) => Value::Null,
                })
            })
            .optional(4)
            .taking_nulls(),
        ],
    ),
    declare(
        "REGEXP_INSTR(text, pattern [, start [, occurrence [, after [, flags [, group]]]]])",
        "Where the regular expression is found, from 1; or 0.",
        &[overload(
            &[Text, Text, Whole, Whole, Whole, Text, Whole],
            INTEGER,
            |a| {
                let edge = |bytes: Range<usize>| {
                    if a.whole(4) == 0 {
                        bytes.start
                    } else {
                        bytes.end
                    }
                };
                match nth_match(a, 5)? {
                    _ if has_null(a, 5) => Ok(Value::Null),
                    found => integer(found.map_or(0, |it| count(&a.text(0)[..edge(it)]) + 1)),
                }
            },
        )
        .optional(5)
        .taking_nulls()],
    ),
    declare(
        "REGEXP_COUNT(text, pattern [, start [, flags]])",
        "How often the regular expression is found.",
        &[overload(&[Text, Text, Whole, Text], INTEGER, |a| {
            let pattern = prepared(a, a.text(1), a.text(3))?;
            integer(matches(a, &pattern, a.whole_or(2, 1))?.try_fold(0, |n, it| it.map(|_| n + 1))?)
        })
        .optional(2)],
    ),
    declare(
        "REGEXP_REPLACE(text, pattern [, new [, start [, occurrence [, flags]]]])",
        "Replaces every match, or in PostgreSQL the first. In the new text, \\1 stands for a group.",
        &[
            overload(&[Text, Text, Text, Whole, Whole, Text], TEXT, replace_from).optional(4),
            overload(&[Text, Text, Text, Whole, Whole, Text], TEXT, |a| {
                match a.text(0).is_empty() || a.text(1).is_empty() {
                    true => Ok(a.get(0).borrowed()),
                    false => replace_from(a),
                }
            })
            .optional(4)
            .taking_nulls()
            .of(&[Oracle]),
            overload(&[Text, Text, Text, Text], TEXT, |a| {
                replace(a, 1, i64::from(!a.text(3).contains('g')), a.text(3))
            }),
        ],
    ),
];

pub const INTERNAL: &[Internal] = &[
    (
        "REGEXP",
        overload(&[Text, Text], BOOLEAN, |a| is_found(a, "", true)),
    ),
    (
        "~",
        overload(&[Shown, Text], BOOLEAN, |a| is_found(a, "", true)),
    ),
    (
        "~*",
        overload(&[Shown, Text], BOOLEAN, |a| is_found(a, "i", true)),
    ),
    (
        "!~",
        overload(&[Shown, Text], BOOLEAN, |a| is_found(a, "", false)),
    ),
    (
        "!~*",
        overload(&[Shown, Text], BOOLEAN, |a| is_found(a, "i", false)),
    ),
    (
        "SIMILAR TO",
        overload(&[Text, Text, Text], BOOLEAN, |a| {
            let source = of_similar(a.text(1), a.text_or(2, "\\").chars().next());
            Ok(Value::Boolean(
                prepared(a, &source, "s")?.regex.is_match(a.text(0)),
            ))
        })
        .optional(1),
    ),
];

/// For the text that is the first argument.
fn prepared(args: &Call, source: &str, flags: &str) -> Result<Rc<Pattern>, String> {
    // One search cannot be interrupted.
    if args.text(0).len() > 1_000_000 {
        return Err("a regular expression can search at most 1 MB of text".into());
    }
    let (dialect, others) = (args.dialect(), &other_characters(source, args.text(0)));
    args.prepared(&[source, flags, others], || {
        let ignores_case = dialect == MySql && args.collation.ignores_case();
        Translator {
            dialect,
            ignores_case,
            others,
        }
        .compile(source, flags)
    })
}

fn is_found(args: &Call, flags: &str, wanted: bool) -> Returned {
    let pattern = prepared(args, args.text(1), flags)?;
    Ok(Value::Boolean(
        pattern.regex.is_match(args.text(0)) == wanted,
    ))
}

/// From the position `start` on.
fn matches(
    args: &Call,
    pattern: &Pattern,
    start: i64,
) -> Result<impl Iterator<Item = Result<Groups, String>>, String> {
    let text = args.text(0);
    at_least(1, "start", start)?;
    let is_inside = start == 1 || start <= count(text) + 1;
    let mut next = is_inside.then(|| offset(text, start - 1));
    let all = std::iter::from_fn(move || {
        let groups = pattern.find(text, next.take()?, args.session).transpose()?;
        Some(groups.inspect(|it| next = after(text, matched(it))))
    });
    Ok(all.map(|groups| args.session.spend(text.len() / 64).and(groups)))
}

/// To Oracle, flags that are NULL are no flags.
fn has_null(args: &Call, flags: usize) -> bool {
    let counts = |at| at != flags || args.dialect() == PostgreSql;
    (0..args.count()).any(|at| args.get(at).is_null() && counts(at))
}

/// Of a text, a pattern, a start and an occurrence, and at `flags` the flags and a group.
fn nth_match(args: &Call, flags: usize) -> Result<Option<Range<usize>>, String> {
    if has_null(args, flags) {
        return Ok(None);
    }
    let pattern = prepared(args, args.text(1), args.text(flags))?;
    let passed = at_least(1, "occurrence", args.whole_or(3, 1))? - 1;
    let group = at_least(0, "group", args.whole(flags + 1))?;
    for (at, groups) in matches(args, &pattern, args.whole_or(2, 1))?.enumerate() {
        let groups = groups?;
        if at == passed {
            return Ok(groups.get(group).cloned().flatten());
        }
    }
    Ok(None)
}

/// PostgreSQL's `SUBSTRING(text FROM pattern)`.
pub fn first_group<'c>(args: &'c Call) -> Sliced<'c> {
    let groups = prepared(args, args.text(1), "")?.find(args.text(0), 0, args.session)?;
    let found = groups.and_then(|groups| groups[usize::from(groups.len() > 1)].clone());
    Ok(found.map_or(Value::Null, |bytes| Value::text(&args.text(0)[bytes])))
}

/// Gives the pieces between matches. An empty match at an end, or next to another, parts nothing.
pub fn split(args: &Call, emit: &mut dyn FnMut(Value) -> Result<(), String>) -> Result<(), String> {
    let (text, pattern, mut start) = (args.text(0), prepared(args, args.text(1), args.text(2))?, 0);
    for groups in matches(args, &pattern, 1)? {
        let found = matched(&groups?);
        if found.start < text.len() && found.end > start {
            emit(Value::text(&text[start..found.start]))?;
            start = found.end;
        }
    }
    emit(Value::text(&text[start..]))
}

fn replace_from<'c>(args: &'c Call) -> Sliced<'c> {
    let usual = i64::from(args.dialect() == PostgreSql);
    replace(
        args,
        args.whole_or(3, 1),
        args.whole_or(4, usual),
        args.text(5),
    )
}

/// The occurrence 0 is every one.
fn replace(args: &Call, start: i64, occurrence: i64, flags: &str) -> Returned {
    let (pattern, mut rewriter) = (
        prepared(args, args.text(1), flags)?,
        Rewriter::new(args.text(0)),
    );
    let only = at_least(0, "occurrence", occurrence)?;
    for (number, groups) in (1..).zip(matches(args, &pattern, start)?) {
        let groups = groups?;
        if only == 0 || only == number {
            expand(&mut rewriter, args.text(0), &groups, args.text(2))?;
        }
    }
    owned(rewriter.finish()?)
}

fn expand(
    rewriter: &mut Rewriter,
    text: &str,
    groups: &Groups,
    mut new: &str,
) -> Result<(), String> {
    rewriter.replace(matched(groups), "")?;
    while let Some((before, after)) = new.split_once('\\') {
        let group = |number: u8| held(text, groups, number.into());
        let (meant, rest) = match after.as_bytes() {
            [digit @ b'0'..=b'9', ..] => (group(digit - b'0'), &after[1..]),
            [b'&', ..] => (group(0), &after[1..]),
            [b'\\', ..] => ("\\", &after[1..]),
            _ => ("\\", after),
        };
        rewriter.push(before)?;
        rewriter.push(meant)?;
        new = rest;
    }
    rewriter.push(new)
}
