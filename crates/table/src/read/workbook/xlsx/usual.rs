//! The quick path: cells and strings as nearly all programs write them, taken straight from the
//! bytes. Each function gives what follows too, or else leaves the element to the XML parser.

use std::borrow::Cow;

use memchr::memchr;

use super::{
    cell::{Content, Kind, Tag, digits, place},
    part::run,
};
use crate::simd;

/// `<c r="B2" s="1" t="s"><v>11</v></c>`, with or without a formula.
#[inline(always)]
pub fn cell(bytes: &[u8]) -> Option<(Tag, Content<'_>, &[u8])> {
    let (mut tag, mut rest) = (Tag::default(), bytes.strip_prefix(b"<c")?);
    while let [b' ', name, b'=', b'"', value @ ..] = rest {
        let after;
        match name {
            b'r' => (tag.place, after) = place(value).map(|(it, after)| (Some(it), after))?,
            b's' => (tag.style, after) = digits(value)?,
            b't' => {
                let name;
                (name, after) = value.split_at(value.iter().position(|it| *it == b'"')?);
                tag.kind = Kind::named(name)?;
            }
            _ => return None,
        }
        rest = after.strip_prefix(b"\"")?;
    }
    if let Some(rest) = rest.strip_prefix(b"/>") {
        return Some((tag, Content::None, rest));
    }
    rest = rest.strip_prefix(b">")?;
    if let [b'<', b'f', b' ' | b'>', formula @ ..] = rest {
        rest = &formula[memchr(b'<', formula)?..];
        rest = rest.strip_prefix(b"</f>").unwrap_or(rest);
        tag.has_formula = true;
    }
    let Some(value) = rest.strip_prefix(b"<v>") else {
        let (text, rest) = string(rest.strip_prefix(b"<is>")?)?;
        return Some((tag, Content::String(text), rest.strip_prefix(b"</is></c>")?));
    };
    let (content, rest) = match tag.kind {
        Kind::Shared => digits(value).map(|(index, rest)| (Content::Shared(index), rest))?,
        _ => text(value).map(|(text, rest)| (Content::Value(text), rest))?,
    };
    Some((tag, content, rest.strip_prefix(b"</v></c>")?))
}

/// The end of one row and the start of the next, with its index.
#[inline]
pub fn next_row(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (line, rest) = digits(bytes.strip_prefix(b"</row><row r=\"")?)?;
    let (tag, rest) = rest.split_at(memchr(b'>', rest)? + 1);
    let is_open = tag.starts_with(b"\"") && tag.ends_with(b"\">") && rest.starts_with(b"<c");
    Some((line.checked_sub(1)?, rest)).filter(|_| is_open)
}

/// `<si><t>text</t></si>`
pub fn shared_string(bytes: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let (text, rest) = string(bytes.strip_prefix(b"<si>")?)?;
    Some((text, rest.strip_prefix(b"</si>")?))
}

#[inline]
fn string(bytes: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let spaced = bytes.strip_prefix(br#"<t xml:space="preserve">"#);
    let (text, rest) = text(spaced.or_else(|| bytes.strip_prefix(b"<t>"))?)?;
    Some((run(text, spaced.is_some()), rest.strip_prefix(b"</t>")?))
}

/// As far as a tag, or anything that does not stand for itself.
#[inline(always)]
fn text(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (text, rest) = bytes.split_at(simd::find(bytes, 0, *b"<&\r"));
    Some((str::from_utf8(text).ok()?, rest))
}
