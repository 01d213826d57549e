//! Cutting, searching and changing text. Positions and lengths count characters.

use std::{borrow::Cow, ops::Range};

use rowplay_table::MAX_TEXT_BYTES;

/// Refuses text of this many bytes, before it is made.
#[inline]
pub fn check_length(bytes: usize) -> Result<(), String> {
    match bytes > MAX_TEXT_BYTES {
        true => Err("the result would be more than 16 MB of text".into()),
        false => Ok(()),
    }
}

/// Refuses a position or a count that is too low.
pub fn at_least(least: i64, what: &str, number: i64) -> Result<usize, String> {
    match number < least {
        true => Err(format!("the {what} must be at least {least}, not {number}")),
        false => Ok(usize::try_from(number).unwrap_or(usize::MAX)),
    }
}

pub fn count(text: &str) -> i64 {
    text.chars().count() as i64
}

/// How many bytes the first `characters` take: none if that is negative, and all if too many.
pub fn offset(text: &str, characters: i64) -> usize {
    let characters = usize::try_from(characters.max(0)).unwrap_or(usize::MAX);
    match text.as_bytes().get(..characters) {
        None => text.len(),
        Some(start) if start.is_ascii() => characters,
        _ => text
            .char_indices()
            .nth(characters)
            .map_or(text.len(), |(at, _)| at),
    }
}

/// The bytes of up to `length` characters, after the first `skipped`.
pub fn part(text: &str, skipped: i64, length: i64) -> Range<usize> {
    let start = offset(text, skipped);
    start..start + offset(&text[start..], length)
}

/// The bytes of up to `length` characters at the end.
pub fn last_part(text: &str, length: i64) -> Range<usize> {
    offset(text, count(text).saturating_sub(length))..text.len()
}

/// How many characters lie before `SUBSTR`'s start, where 0 is as 1 and a negative one counts from
/// the end. Negative if that is before the first.
pub fn skipped_before(text: &str, start: i64) -> i64 {
    match start {
        ..0 => count(text) + start,
        _ => (start - 1).max(0),
    }
}

/// As [`str::contains`], which takes longer to start than a short list takes to read.
#[inline]
pub fn has(list: &str, character: char) -> bool {
    match list.len() {
        ..32 => list.chars().any(|it| it == character),
        _ => list.contains(character),
    }
}

/// As [`str::find`], which is likewise slow to start.
pub fn first_byte(text: &str, search: &str) -> Option<usize> {
    let (bytes, wanted) = (text.as_bytes(), search.as_bytes());
    match wanted {
        [first, ..] if bytes.len() < 256 => {
            (0..bytes.len()).find(|at| bytes[*at] == *first && bytes[*at..].starts_with(wanted))
        }
        _ => text.find(search),
    }
}

/// As [`str::split`], at a separator that is not empty.
pub fn split<'t>(text: &'t str, separator: &str) -> impl Iterator<Item = &'t str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = first_byte(text, separator);
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// Adds two of these digits for each byte.
pub fn push_hex(text: &mut String, bytes: &[u8], digits: &[u8; 16]) {
    text.reserve(2 * bytes.len());
    for byte in bytes {
        text.push(digits[usize::from(byte >> 4)].into());
        text.push(digits[usize::from(byte & 15)].into());
    }
}

pub const CAPITAL_HEX: &[u8; 16] = b"0123456789ABCDEF";

/// In hexadecimal digits with small letters, as a hash is written.
pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    push_hex(&mut text, bytes, b"0123456789abcdef");
    text
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trim {
    Start,
    End,
    Both,
}

impl Trim {
    /// The bytes that are left when any of these characters are stripped.
    pub fn of(self, text: &str, characters: &str) -> Range<usize> {
        let rest = text.trim_start_matches(|c| self != Trim::End && has(characters, c));
        let kept = rest.trim_end_matches(|c| self != Trim::Start && has(characters, c));
        let start = text.len() - rest.len();
        start..start + kept.len()
    }
}

#[derive(Clone, Copy)]
pub enum Pad {
    Start,
    End,
}

impl Pad {
    /// Brings the text to this length, by repeating `fill` or by cutting the text's end.
    pub fn to<'t>(self, text: &'t str, length: i64, fill: &str) -> Result<Cow<'t, str>, String> {
        let missing = length.saturating_sub(count(text));
        if missing <= 0 || fill.is_empty() {
            return Ok(text[..offset(text, length)].into());
        }
        let times = usize::try_from(missing / count(fill)).unwrap_or(usize::MAX);
        let rest = &fill[..offset(fill, missing % count(fill))];
        let repeated = times.saturating_mul(fill.len());
        check_length(repeated.saturating_add(rest.len() + text.len()))?;
        let (before, after) = match self {
            Pad::Start => ("", text),
            Pad::End => (text, ""),
        };
        let mut padded = String::with_capacity(repeated + rest.len() + text.len()) + before;
        padded.extend(std::iter::repeat_n(fill, times));
        Ok(Cow::Owned(padded + rest + after))
    }
}

/// What becomes of a letter whose other case is several letters.
#[derive(Clone, Copy, PartialEq)]
pub enum CaseMapping {
    /// `ß` becomes `SS`.
    Full,
    /// `ß` stays as it is, as in the databases.
    LetterForLetter,
}

impl CaseMapping {
    pub fn upper(self, text: &str) -> String {
        match self == CaseMapping::Full || text.is_ascii() {
            true => text.to_uppercase(),
            false => self.recase(text, |_| true),
        }
    }

    pub fn lower(self, text: &str) -> String {
        match self == CaseMapping::Full || text.is_ascii() {
            true => text.to_lowercase(),
            false => self.recase(text, |_| false),
        }
    }

    /// With a capital at the start of each word, and small letters elsewhere.
    pub fn capitalize(self, text: &str) -> String {
        self.recase(text, |starts_word| starts_word)
    }

    fn recase(self, text: &str, is_capital: impl Fn(bool) -> bool) -> String {
        let (mut written, mut starts_word) = (String::with_capacity(text.len()), true);
        for letter in text.chars() {
            match is_capital(starts_word) {
                true if letter.is_ascii() => written.push(letter.to_ascii_uppercase()),
                false if letter.is_ascii() => written.push(letter.to_ascii_lowercase()),
                true => self.push(&mut written, letter, letter.to_uppercase()),
                false => self.push(&mut written, letter, letter.to_lowercase()),
            }
            starts_word = !letter.is_alphanumeric();
        }
        written
    }

    fn push(self, written: &mut String, old: char, new: impl ExactSizeIterator<Item = char>) {
        match self == CaseMapping::Full || new.len() == 1 {
            true => written.extend(new),
            false => written.push(old),
        }
    }
}

/// The position, from 1, at which `search` occurs for the nth time, or 0. It looks on from the
/// position `start`, or back from it if that is negative and so counts from the end. Occurrences
/// may overlap, and empty text occurs everywhere.
pub fn find(text: &str, search: &str, start: i64, occurrence: i64) -> Result<i64, String> {
    let passed = at_least(1, "occurrence", occurrence)? - 1;
    let found = match skipped_before(text, start) {
        ..0 => None,
        skipped if start >= 0 => {
            let first = |from: usize| Some(from + first_byte(&text[from..], search)?);
            let next = |at: &usize| first(at + text[*at..].chars().next()?.len_utf8());
            nth(first(offset(text, skipped)), next, passed)
        }
        skipped => {
            let last = |end: usize| text[..end].rfind(search);
            let next = |at: &usize| last(text[..at + search.len()].char_indices().next_back()?.0);
            nth(last(offset(text, skipped + count(search))), next, passed)
        }
    };
    Ok(found.map_or(0, |at| count(&text[..at]) + 1))
}

/// Unlike [`std::iter::successors`], this never looks for one more than is asked for.
fn nth(first: Option<usize>, next: impl Fn(&usize) -> Option<usize>, n: usize) -> Option<usize> {
    (0..n).try_fold(first?, |at, _| next(&at))
}

/// Replaces every `old`, unless that is empty.
pub fn replace(text: &str, old: &str, new: &str) -> Result<String, String> {
    let (mut rewriter, mut at) = (Rewriter::new(text), 0);
    while let Some(skipped) = first_byte(&text[at..], old).filter(|_| !old.is_empty()) {
        at += skipped + old.len();
        rewriter.replace(at - old.len()..at, new)?;
    }
    rewriter.finish()
}

pub fn repeat(text: &str, times: usize) -> Result<String, String> {
    check_length(text.len().saturating_mul(times))?;
    Ok(text.repeat(times))
}

pub fn reverse(text: &str) -> String {
    let mut reversed = String::with_capacity(text.len());
    reversed.extend(text.chars().rev());
    reversed
}

/// The Unicode number of the first character.
pub fn first_code(text: &str) -> Option<i64> {
    text.chars().next().map(|first| u32::from(first).into())
}

/// The character with this Unicode number.
pub fn character(code: i64) -> Result<String, String> {
    let character = code.try_into().ok().and_then(char::from_u32);
    character
        .map(String::from)
        .ok_or_else(|| format!("no character has the code {code}"))
}

/// Builds text out of another with some parts replaced, and stops before it grows too long.
pub struct Rewriter<'t> {
    source: &'t str,
    copied: usize,
    written: String,
}

impl<'t> Rewriter<'t> {
    pub fn new(source: &'t str) -> Rewriter<'t> {
        Rewriter {
            source,
            copied: 0,
            written: String::with_capacity(source.len() + 16),
        }
    }

    /// Parts must come in order.
    pub fn replace(&mut self, part: Range<usize>, new: &str) -> Result<(), String> {
        self.push(&self.source[self.copied..part.start])?;
        self.copied = part.end;
        self.push(new)
    }

    pub fn push(&mut self, text: &str) -> Result<(), String> {
        check_length(self.written.len() + text.len())?;
        self.written.push_str(text);
        Ok(())
    }

    pub fn finish(mut self) -> Result<String, String> {
        self.push(&self.source[self.copied..])?;
        Ok(self.written)
    }
}
