//! Walks JSON as slices of its text, so that no tree is built and numbers keep their digits.
//!
//! The walk checks what it passes, but only `serde_json` says what is wrong.

use std::borrow::Cow;

use rowplay_model::Diagnostic;
use rowplay_table::simd;

use crate::Result;

/// Is given a field's name, or nothing for an item of a list, and its value.
pub type Visit<'v, 'a> = dyn FnMut(&str, &'a str) -> Result<()> + 'v;

/// Visits what an object or a list holds.
pub fn for_each<'a>(json: &'a str, visit: &mut Visit<'_, 'a>) -> Result<()> {
    walk_whole(json, |key, rest| {
        let (value, _) = leading(rest)?;
        visit(key, value).map(|()| value.len())
    })
}

/// As [`walk`], where nothing may follow.
pub fn walk_whole<'a>(
    json: &'a str,
    visit: impl FnMut(&str, &'a str) -> Result<usize>,
) -> Result<()> {
    (walk(json, visit)? == json.len())
        .then_some(())
        .ok_or_else(wrong)
}

/// As [`for_each`] of the object or list at the start, whose length it gives. `visit` gets all the
/// text from a value on, and gives the value's length, so that nothing is passed twice.
#[inline(always)]
pub fn walk<'a>(
    json: &'a str,
    mut visit: impl FnMut(&str, &'a str) -> Result<usize>,
) -> Result<usize> {
    let bytes = json.as_bytes();
    let close = if json.starts_with('{') { b'}' } else { b']' };
    let mut at = past_spaces(bytes, 1);
    if bytes.get(at) == Some(&close) {
        return Ok(at + 1);
    }
    loop {
        let mut key = Cow::from("");
        if close == b'}' {
            let (end, has_escapes) = string_end(bytes, at).ok_or_else(wrong)?;
            key = text(&json[at..end], has_escapes)?;
            at = past_colon(bytes, end).ok_or_else(wrong)?;
        }
        at = past_spaces(bytes, at + visit(&key, &json[at..])?);
        match bytes.get(at) {
            Some(b',') => at = past_spaces(bytes, at + 1),
            Some(byte) if *byte == close => return Ok(at + 1),
            _ => return Err(wrong()),
        }
    }
}

/// The value at the start, and whether it is a string with escapes.
#[inline(always)]
pub fn leading(json: &str) -> Result<(&str, bool)> {
    let bytes = json.as_bytes();
    let (end, has_escapes) = match bytes.first() {
        Some(b'{' | b'[') => nested_end(bytes).map(|end| (end, false)),
        _ => scalar_end(bytes, 0),
    }
    .ok_or_else(wrong)?;
    Ok((&json[..end], has_escapes))
}

#[cold]
fn wrong() -> Diagnostic {
    "the JSON is wrong".into()
}

#[inline(always)]
fn past_spaces(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
        at += 1;
    }
    at
}

#[inline(always)]
fn past_colon(bytes: &[u8], at: usize) -> Option<usize> {
    let at = past_spaces(bytes, at);
    (bytes.get(at)? == &b':').then(|| past_spaces(bytes, at + 1))
}

/// That of the object or list at the start, however deep it is.
#[inline(never)]
fn nested_end(bytes: &[u8]) -> Option<usize> {
    let (mut closers, mut at) = (Vec::new(), 0);
    loop {
        let first = *bytes.get(at)?;
        let is_opened = matches!(first, b'{' | b'[');
        if is_opened {
            closers.push(if first == b'{' { b'}' } else { b']' });
            at = past_spaces(bytes, at + 1);
        } else {
            at = past_spaces(bytes, scalar_end(bytes, at)?.0);
        }
        let mut needs_comma = !is_opened;
        while bytes.get(at) == closers.last() {
            closers.pop();
            if closers.is_empty() {
                return Some(at + 1);
            }
            (at, needs_comma) = (past_spaces(bytes, at + 1), true);
        }
        if needs_comma {
            at = (bytes.get(at)? == &b',').then(|| past_spaces(bytes, at + 1))?;
        }
        if closers.last() == Some(&b'}') {
            at = past_colon(bytes, string_end(bytes, at)?.0)?;
        }
    }
}

#[inline(always)]
fn scalar_end(bytes: &[u8], at: usize) -> Option<(usize, bool)> {
    let end = match bytes[at..] {
        [b'"', ..] => return string_end(bytes, at),
        [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => at + 4,
        [b'f', b'a', b'l', b's', b'e', ..] => at + 5,
        [b'-', ..] => number_end(bytes, at + 1)?,
        _ => number_end(bytes, at)?,
    };
    Some((end, false))
}

#[inline(always)]
fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let past_digits = |at: usize| {
        let count = bytes[at..]
            .iter()
            .take_while(|it| it.is_ascii_digit())
            .count();
        (count > 0).then_some(at + count)
    };
    let mut at = past_digits(start).filter(|end| bytes[start] != b'0' || *end == start + 1)?;
    if bytes.get(at) == Some(&b'.') {
        at = past_digits(at + 1)?;
    }
    match bytes[at..] {
        [b'e' | b'E', b'+' | b'-', ..] => past_digits(at + 2),
        [b'e' | b'E', ..] => past_digits(at + 1),
        _ => Some(at),
    }
}

/// With whether it has escapes.
#[inline(always)]
fn string_end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let (mut at, mut has_escapes) = ((bytes.get(start)? == &b'"').then_some(start + 1)?, false);
    loop {
        at = simd::find_or_control(bytes, at, *b"\"\\");
        at += match &bytes[at..] {
            [b'"', ..] => return Some((at + 1, has_escapes)),
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                ..,
            ] => 2,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
        has_escapes = true;
    }
}

/// What a string holds.
#[inline(always)]
pub fn text(string: &str, may_have_escapes: bool) -> Result<Cow<'_, str>> {
    if !may_have_escapes {
        return Ok(string[1..string.len() - 1].into());
    }
    let text = serde_json::from_str(string).map(Cow::Owned);
    text.map_err(|_| "a text has a \\u escape that is half of a character".into())
}

/// Without the spaces between its parts.
pub fn compact(json: &str) -> String {
    let (mut is_text, mut is_escaped) = (false, false);
    let is_kept = |c: &char| {
        is_text ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        is_text || !c.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
}

/// Whether it is a list whose first item starts with one of these.
pub fn is_list_of(json: &str, starts: &[char]) -> bool {
    json.strip_prefix('[')
        .is_some_and(|items| items.trim_start().starts_with(starts))
}

/// What is wrong, without where.
pub fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.rsplit_once(" at line ") {
        _ if error.is_eof() => "it ends too soon".into(),
        Some((cause, _)) => cause.into(),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
    use serde_json::value::RawValue;

    use super::*;

    fn json() -> impl Strategy<Value = String> {
        let scalar = r#" ?(null|true|false|-?[01]{1,2}(\.5)?([eE][-+]?1)?|"([aé]{0,20}|\\["n/]|\\u00e9){0,3}")\n?"#;
        scalar.prop_recursive(3, 12, 3, |inner| {
            (vec(inner, 0..4), any::<bool>()).prop_map(|(items, is_list)| match is_list {
                true => format!("[{}]", items.join(",")),
                false => {
                    let fields = Vec::from_iter(items.iter().map(|it| format!(r#" "k" :{it}"#)));
                    format!("{{{}}}", fields.join(","))
                }
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_walk_takes_for_json_just_what_serde_does(
            json in json(),
            (at, cut) in (0..40_usize, 0..2_usize),
            sign in select(&["", "", ",", ":", "]", "}", "[", "{", "\"", "\\", "\t", "0", "-", ".", "e"][..]),
        ) {
            let mut json = format!("[{json}]");
            let at = json.ceil_char_boundary(1 + at % json.len());
            json.replace_range(at..json.ceil_char_boundary(at + cut), sign);
            let json = json.trim_end();
            let is_json = serde_json::from_str::<&RawValue>(json).is_ok();
            prop_assert_eq!(leading(json).is_ok_and(|(it, _)| it == json), is_json);
            fn length(json: &str) -> Result<usize> {
                match json.starts_with(['{', '[']) {
                    true => walk(json, |_, rest| length(rest)),
                    false => Ok(leading(json)?.0.len()),
                }
            }
            prop_assert_eq!(length(json) == Ok(json.len()), is_json);
        }
    }
}
