//! XML as a stream of elements and text. No DTD is read, and so no entity is expanded or fetched.

use std::{borrow::Cow, io::BufRead};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesRef, BytesStart, Event},
};
use rowplay_model::{Diagnostic, names};
use rowplay_table::simd;

use crate::{
    Result,
    columns::{self, MAX_DEPTH},
};

/// An attribute comes as an element whose name starts with `@`. Names have no prefix.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    Open(&'a str),
    Text(&'a str),
    Close,
    /// The three in one: a name and a text.
    Leaf(&'a str, &'a str),
}

pub fn for_each(xml: &str, mut visit: impl FnMut(Token) -> Result<()>) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_str(xml), 0);
    reader.config_mut().expand_empty_elements = true;
    let wrong = |at: u64, cause: &dyn ToString| {
        let line = xml
            .bytes()
            .take(at as usize)
            .filter(|byte| *byte == b'\n')
            .count()
            + 1;
        Diagnostic::error(format!(
            "the XML is wrong at line {line}: {}",
            names::shortened(&cause.to_string(), 200)
        ))
    };
    let mut is_past_tag = false;
    loop {
        if is_past_tag && (1..MAX_DEPTH).contains(&depth) {
            let rest = &xml[xml.len() - reader.get_ref().len()..];
            reader.stream().consume(usual_leaves(rest, &mut visit)?);
        }
        let at = reader.buffer_position();
        let event = reader.read_event();
        let event = event.map_err(|error| wrong(reader.error_position(), &error))?;
        let ends_later = || !xml[..xml.len() - reader.get_ref().len()].ends_with("/>");
        is_past_tag = matches!(event, Event::Start(_) | Event::End(_)) && ends_later();
        match event {
            // Databases put a schema in front of the rows.
            Event::Start(start)
                if depth > 0 && matches!(start.name().0, "xs:schema" | "xsd:schema") =>
            {
                reader
                    .read_to_end(start.name())
                    .map_err(|error| wrong(at, &error))?;
            }
            Event::Start(_) if depth == MAX_DEPTH => return Err(columns::too_deep()),
            Event::Start(start) => {
                depth += 1;
                open(
                    &start,
                    attributes(&start).map_err(|cause| wrong(at, &cause))?,
                    &mut visit,
                )?;
            }
            Event::End(_) => {
                depth -= 1;
                visit(Token::Close)?;
            }
            Event::Text(text) if depth == 0 && !text.trim().is_empty() => {
                return Err(wrong(
                    reader.buffer_position() - 1,
                    &"there is text outside any element",
                ));
            }
            Event::Text(text) => visit(Token::Text(&text.xml10_content()))?,
            Event::CData(text) => visit(Token::Text(&text.xml10_content()))?,
            Event::GeneralRef(entity) => {
                let text = resolved(&entity).ok_or_else(|| {
                    let error = wrong(
                        at,
                        &format!("&{}; is not one of XML's own entities", &*entity),
                    );
                    error.hint("no DTD is read, so write the text itself in its place")
                })?;
                visit(Token::Text(&text))?;
            }
            Event::Eof if depth > 0 => return Err(wrong(at, &"it ends too soon")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The quick path: visits the elements at the start that are no more than `<name>text</name>`, and
/// gives their length.
#[inline(never)]
fn usual_leaves(xml: &str, visit: &mut impl FnMut(Token) -> Result<()>) -> Result<usize> {
    let (bytes, mut taken) = (xml.as_bytes(), 0);
    loop {
        let start = taken + usize::from(bytes[taken..].starts_with(b"\r\n"));
        let is_indent = |it: &&u8| matches!(it, b' ' | b'\t' | b'\n');
        let tag = start + bytes[start..].iter().take_while(is_indent).count();
        let Some((name, text, end)) = usual_leaf(xml, tag) else {
            return Ok(taken);
        };
        if tag > start {
            visit(Token::Text(&xml[start..tag]))?;
        }
        visit(Token::Leaf(name, text))?;
        taken = end;
    }
}

/// Its name, its text and its end.
#[inline(always)]
fn usual_leaf(xml: &str, tag: usize) -> Option<(&str, &str, usize)> {
    let bytes = xml.as_bytes();
    let [b'<', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] = bytes[tag..] else {
        return None;
    };
    let name = &xml[tag + 1..simd::find_or_control(bytes, tag + 1, *b">/ :\"'")];
    let start = tag + name.len() + 2;
    match bytes[start - 1..] {
        [b'/', b'>', ..] => return Some((name, "", start + 1)),
        [b'>', ..] => {}
        _ => return None,
    }
    let end = simd::find(bytes, start, *b"<&\r");
    let rest = bytes[end..]
        .strip_prefix(b"</")?
        .strip_prefix(name.as_bytes())?;
    rest.starts_with(b">")
        .then(|| (name, &xml[start..end], end + name.len() + 3))
}

fn resolved(entity: &BytesRef) -> Option<Cow<'static, str>> {
    match entity.resolve_char_ref().ok()? {
        Some(character) => Some(character.to_string().into()),
        None => resolve_xml_entity(entity).map(Cow::from),
    }
}

/// Those that are data.
fn attributes<'a>(start: &'a BytesStart) -> Result<Vec<(&'a str, Cow<'a, str>)>, quick_xml::Error> {
    let mut all = Vec::new();
    // The check for a repeated name takes quadratic time, and a repeat loses nothing here.
    for attribute in start.attributes().with_checks(false) {
        let attribute = attribute?;
        let name = attribute.key;
        if name.as_namespace_binding().is_none()
            && !name.0.starts_with("xsi:")
            && !name.0.ends_with(":nil")
        {
            all.push((
                name.local_name().into_inner(),
                attribute.normalized_value(XmlVersion::Implicit1_0)?,
            ));
        }
    }
    Ok(all)
}

fn open<'a>(
    start: &'a BytesStart,
    mut attributes: Vec<(&str, Cow<'a, str>)>,
    visit: &mut impl FnMut(Token) -> Result<()>,
) -> Result<()> {
    // MySQL and others write `<field name="id">` for `<id>`.
    let name = match (start.local_name().into_inner(), attributes.first()) {
        ("field" | "column", Some(("name", name))) if !name.is_empty() => attributes.remove(0).1,
        (name, _) => name.into(),
    };
    visit(Token::Open(&name))?;
    for (name, value) in attributes {
        visit(Token::Leaf(&["@", name].concat(), &value))?;
    }
    Ok(())
}
