//! Searching and replacing, by plain text and by regular expression.

use rowplay_table::{Type, Value};

use super::{Function, flag};
use crate::{
    functions::text::find,
    kernels::{
        Arguments,
        numbers::{Computed, truth},
        regex::{Groups, Regex, compile, held, matched, whole},
        text::{self, Rewriter, at_least, offset},
    },
    typing::Want::*,
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "INSTR(text, search [, start [, occurrence [, comparison]]])",
        help: "Where the search is found, or 0; a negative start counts from the end and searches \
               backward, and `comparison` is ignored.",
        examples: &[
            ("INSTR('a,b,c', ',', 1, 2)", "4"),
            ("INSTR('a,b,c', ',', -1)", "4"),
            ("INSTR('a,b,c', ';')", "0"),
        ],
        build: |call| {
            call.takes(&[Text, Text, Whole])?
                .strict(Type::Integer, |a| {
                    find(a.text(0), a.text(1), a.whole_or(2, 1), a.whole_or(3, 1))
                })
        },
    },
    Function {
        signature: "REPLACECHR(case_flag, text, characters, new)",
        help: "Replaces each of these characters with the first of `new`, or removes it if that is \
               NULL or empty; a case flag of 0 ignores letter case.",
        examples: &[
            ("REPLACECHR(0, '(555) 12', '() ', NULL)", "\"55512\""),
            ("REPLACECHR(1, 'Anna', 'a', '*')", "\"Ann*\""),
        ],
        build: |call| {
            call.takes(&[Truth, Text])?.lenient(Type::TEXT, |a| {
                let (old, new) = (a.text(2), &a.text(3)[..offset(a.text(3), 1)]);
                replace(&a, new, |rest, minds_case| {
                    let next = rest.chars().next()?;
                    let is_old = old.chars().any(|old| same(old, next, minds_case));
                    is_old.then_some(next.len_utf8())
                })
            })
        },
    },
    Function {
        signature: "REPLACESTR(case_flag, text, old [, old ...], new)",
        help: "Replaces each of the old texts with `new`, or removes it if that is NULL or empty; \
               a case flag of 0 ignores letter case.",
        examples: &[
            ("REPLACESTR(1, 'a--b', '--', '+')", "\"a+b\""),
            (
                "REPLACESTR(0, 'MR. X, Ms. Y', 'mr. ', 'ms. ', NULL)",
                "\"X, Y\"",
            ),
        ],
        build: |call| {
            call.takes(&[Truth, Text])?.lenient(Type::TEXT, |a| {
                let last = a.count() - 1;
                if let (3, Some(true), Some(whole)) = (last, truth(a.get(0)), a.get(1).as_text()) {
                    return Ok(Value::text(text::replace(whole, a.text(2), a.text(3))?));
                }
                replace(&a, a.text(last), |rest, minds_case| {
                    (2..last).find_map(|old| matched_length(rest, a.text(old), minds_case))
                })
            })
        },
    },
    Function {
        signature: "REG_MATCH(text, pattern)",
        help: "1 if the whole text matches the regular expression, and 0 if not.",
        examples: &[
            (r"REG_MATCH('ab1', '[a-z]+\d')", "1"),
            ("REG_MATCH('ab1', '[a-z]+')", "0"),
        ],
        build: |call| {
            let call = call.takes(&[Text])?;
            let pattern = call.prepare(1, whole)?;
            call.strict(Type::Integer, move |a| {
                flag(pattern.get(&a)?.is_match(a.text(0)))
            })
        },
    },
    Function {
        signature: "REG_EXTRACT(text, pattern [, group [, whole]])",
        help: "What a bracketed group matched (the first unless given; 0 is all), or NULL; the \
               pattern must match the whole text unless `whole` is 0.",
        examples: &[
            (r"REG_EXTRACT('Ann Lee', '(\w+) (\w+)', 2)", "\"Lee\""),
            (r"REG_EXTRACT('flat 12b', '(\d+)')", "NULL"),
            (r"REG_EXTRACT('flat 12b', '(\d+)', 1, 0)", "\"12\""),
        ],
        build: |call| {
            let call = call.takes(&[Text, Text, Whole, Truth])?;
            let (whole, anywhere) = (call.prepare(1, whole)?, call.prepare(1, pattern)?);
            call.strict(Type::TEXT, move |a| {
                let pattern = if truth(a.get(3)) == Some(false) {
                    &anywhere
                } else {
                    &whole
                };
                let (pattern, group) = (pattern.get(&a)?, at_least(0, "group", a.whole_or(2, 1))?);
                if group >= pattern.captures_len() {
                    return Err(format!("the pattern has no group {group} in brackets").into());
                }
                let bytes = pattern
                    .groups_at(a.text(0), 0)
                    .and_then(|it| it[group].clone());
                Ok(bytes.map_or(Value::Null, |bytes| a.slice(bytes)))
            })
        },
    },
    Function {
        signature: "REG_REPLACE(text, pattern, new [, count])",
        help: "Replaces every match, or the first `count`; in `new`, `$1` to `$9` stand \
               for groups.",
        examples: &[
            (r"REG_REPLACE('a   b', '\s+', ' ')", "\"a b\""),
            (
                r"REG_REPLACE('Ann Lee', '(\w+) (\w+)', '$2, $1')",
                "\"Lee, Ann\"",
            ),
        ],
        build: |call| {
            let call = call.takes(&[Text, Text, Text, Whole])?;
            let pattern = call.prepare(1, pattern)?;
            call.strict(Type::TEXT, move |a| {
                let most = usize::try_from(a.whole(3)).ok().filter(|most| *most > 0);
                let (pattern, mut rewriter) = (pattern.get(&a)?, Rewriter::new(a.text(0)));
                for groups in pattern
                    .all_matches(a.text(0))
                    .take(most.unwrap_or(usize::MAX))
                {
                    expand(&mut rewriter, a.text(0), &groups, a.text(2))?;
                }
                Ok(Value::text(rewriter.finish()?))
            })
        },
    },
];

#[inline(always)]
fn same(a: char, b: char, minds_case: bool) -> bool {
    match a.is_ascii() && b.is_ascii() {
        _ if minds_case => a == b,
        true => a.eq_ignore_ascii_case(&b),
        false => a.to_lowercase().eq(b.to_lowercase()),
    }
}

/// Goes through the text once, and writes `new` for each part whose length `found` gives.
fn replace(
    a: &Arguments,
    new: &str,
    found: impl Fn(&str, bool) -> Option<usize>,
) -> Computed<'static> {
    let Some(text) = a.get(1).as_text() else {
        return Ok(Value::Null);
    };
    let minds_case = truth(a.get(0)) == Some(true);
    let (mut rewriter, mut at) = (Rewriter::new(text), 0);
    while let Some(next) = text[at..].chars().next() {
        let length = found(&text[at..], minds_case);
        if let Some(length) = length {
            rewriter.replace(at..at + length, new)?;
        }
        at += length.unwrap_or(next.len_utf8());
    }
    Ok(Value::text(rewriter.finish()?))
}

/// How many bytes at the start of the text match `old`, unless that is empty.
fn matched_length(text: &str, old: &str, minds_case: bool) -> Option<usize> {
    let mut rest = text.chars();
    let found = old
        .chars()
        .all(|old| rest.next().is_some_and(|next| same(old, next, minds_case)));
    (found && !old.is_empty()).then(|| text.len() - rest.as_str().len())
}

fn pattern(source: &str) -> Result<Regex, String> {
    compile(source, source)
}

/// Replaces a match with `new`, where `$1` is its first group if it has one.
fn expand(rewriter: &mut Rewriter, text: &str, groups: &Groups, new: &str) -> Result<(), String> {
    let mut pieces = new.split('$');
    rewriter.replace(matched(groups), pieces.next().unwrap_or_default())?;
    for piece in pieces {
        let digit = piece.get(..1).and_then(|digit| digit.parse().ok());
        let (start, rest) = match digit.filter(|group| (1..groups.len()).contains(group)) {
            Some(group) => (held(text, groups, group), &piece[1..]),
            None => ("$", piece),
        };
        rewriter.push(start)?;
        rewriter.push(rest)?;
    }
    Ok(())
}
