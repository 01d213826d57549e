//! Regular expressions, as Java writes them.

use std::{mem, ops::Range};

use rowplay_table::{Type, Value};

use super::{Function, function};
use crate::{
    kernels::{
        regex::{self, Groups, Regex},
        text::Rewriter,
    },
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        ".matches(pattern)",
        "Whether the whole text matches the regular expression; false for NULL.",
        &[(r#""ab1".matches("[a-z]+\\d")"#, "true")],
        |call| {
            let call = call.reads(&[Text])?;
            let pattern = call.prepare(1, whole)?;
            call.lenient(Type::Boolean, move |a| {
                let is_there = !a.get(0).is_null() && !a.get(1).is_null();
                Ok(Value::Boolean(
                    is_there && pattern.get(&a)?.is_match(a.text(0)),
                ))
            })
        },
    ),
    function(
        ".replaceAll(pattern, new)",
        "Replaces every match with `new`, in which `$1` is the first bracketed group and `\\$` a dollar sign.",
        &[(
            r#""Ann Lee".replaceAll("(\\w+) (\\w+)", "$2, $1")"#,
            r#""Lee, Ann""#,
        )],
        |call| replace(call, usize::MAX),
    ),
    function(
        ".replaceFirst(pattern, new)",
        "The same, for the first match only.",
        &[(r#""a1b2".replaceFirst("\\d", "")"#, r#""ab2""#)],
        |call| replace(call, 1),
    ),
    function(
        "replace(text, pattern, new)",
        "The same as `text.replaceAll(pattern, new)`.",
        &[(r#"replace("a  b", " +", "-")"#, r#""a-b""#)],
        |call| replace(call, usize::MAX),
    ),
    function(
        ".split(pattern, index)",
        "One of the pieces between the matches, counting from 0, or NULL. The index may follow in square brackets.",
        &[(r#""a,b;c".split("[,;]")[2]"#, r#""c""#)],
        |call| {
            let call = call.reads(&[Text, Text, Whole])?;
            let pattern = call.prepare(1, anywhere)?;
            call.strict(Type::TEXT, move |a| {
                let (pattern, index) = (pattern.get(&a)?, usize::try_from(a.whole(2)).ok());
                let piece = index.and_then(|index| pieces(&pattern, a.text(0)).nth(index));
                Ok(piece.map_or(Value::Null, |range| a.slice(range)))
            })
        },
    ),
    function(
        "REGEX_GROUP(text, pattern, group)",
        "What a bracketed group matched, or NULL unless the whole text matches.",
        &[(r#"REGEX_GROUP("flat 12b", "\\D*(\\d+).*", 1)"#, r#""12""#)],
        |call| {
            let call = call.reads(&[Text, Text, Whole])?;
            let pattern = call.prepare(1, whole)?;
            call.strict(Type::TEXT, move |a| {
                let groups = pattern.get(&a)?.groups_at(a.text(0), 0);
                let group =
                    groups.and_then(|it| it.get(usize::try_from(a.whole(2)).ok()?)?.clone());
                Ok(group.map_or(Value::Null, |range| a.slice(range)))
            })
        },
    ),
];

fn whole(pattern: &str) -> Result<Regex, String> {
    let source = respell(pattern);
    // A comment may run to the pattern's end.
    let flags = source.strip_prefix("(?").and_then(|it| it.split_once(')'));
    let has_comments = flags
        .is_some_and(|(flags, _)| flags.contains('x') && flags.chars().all(char::is_alphabetic));
    regex::whole(&(source + if has_comments { "\n" } else { "" }))
}

fn anywhere(pattern: &str) -> Result<Regex, String> {
    regex::compile(&respell(pattern), pattern)
}

/// Writes out `\Q...\E`, `\p{Alpha}` and the other escapes that only Java has.
pub(crate) fn respell(pattern: &str) -> String {
    const CLASSES: &str =
        "Lower Upper Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space ASCII";
    let (mut written, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let Some(next) = rest.chars().next().filter(|_| letter == '\\') else {
            in_class = letter == '[' || (in_class && letter != ']');
            written.push(letter);
            continue;
        };
        rest = &rest[next.len_utf8()..];
        let class = rest.strip_prefix('{').and_then(|it| it.split_once('}'));
        let class = class.filter(|(name, _)| CLASSES.split(' ').any(|known| known == *name));
        match (next, class) {
            ('Q', _) => {
                let (plain, after) = rest.split_once("\\E").unwrap_or((rest, ""));
                written += &regex::escape(plain);
                rest = after;
            }
            ('p' | 'P', Some((name, after))) => {
                let class = format!(
                    "[:{}{}:]",
                    if next == 'P' { "^" } else { "" },
                    name.to_lowercase()
                );
                written += &if in_class {
                    class
                } else {
                    format!("[{class}]")
                };
                rest = after;
            }
            ('<' | '>', _) => written.push(next),
            _ if !next.is_ascii() => written.push(next),
            _ => written.extend(['\\', next]),
        }
    }
    written
}

/// The bytes between the matches.
fn pieces(pattern: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, end) = (0, Some(text.len()..text.len()));
    let all = pattern.find_iter(text).chain(end);
    all.map(move |found| mem::replace(&mut start, found.end)..found.start)
}

fn replace(call: Call, most: usize) -> Checked {
    let call = call.reads(&[Text])?;
    let pattern = call.prepare(1, anywhere)?;
    call.strict(Type::TEXT, move |a| {
        let (pattern, mut rewriter) = (pattern.get(&a)?, Rewriter::new(a.text(0)));
        for groups in pattern.all_matches(a.text(0)).take(most) {
            rewriter.replace(regex::matched(&groups), "")?;
            expand(a.text(2), a.text(0), &groups, &mut rewriter)?;
        }
        Ok(Value::text(rewriter.finish()?))
    })
}

fn expand(
    mut new: &str,
    text: &str,
    groups: &Groups,
    rewriter: &mut Rewriter,
) -> Result<(), String> {
    while let Some(at) = new.find(['\\', '$']) {
        rewriter.push(&new[..at])?;
        let (mark, rest) = new[at..].split_at(1);
        let mut taken = rest.chars().next().map_or(0, char::len_utf8);
        if mark == "$" {
            let group = |digits| {
                rest.get(..digits)?
                    .parse()
                    .ok()
                    .filter(|it| *it < groups.len())
            };
            let found = [2, 1]
                .into_iter()
                .find_map(|digits| Some((digits, group(digits)?)));
            let (digits, group) = found.ok_or("a $ in the new text names no group: write \\$")?;
            rewriter.push(regex::held(text, groups, group))?;
            taken = digits;
        } else {
            rewriter.push(&rest[..taken])?;
        }
        new = &rest[taken..];
    }
    rewriter.push(new)
}
