//! An XML document as a tree. No DTD is read, and so no entity is expanded or fetched.

use encoding_rs::{Encoding, UTF_8};
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};
use rowplay_model::{Diagnostic, names};

use crate::Result;

const MAX_DEPTH: usize = 100;
const MAX_ELEMENTS: usize = 2_000_000;

/// Its names have no prefix: `DTS:Executable` is `Executable`. What is missing reads as empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// Its own text, untrimmed.
    pub text: String,
}

static MISSING: Element = Element {
    name: String::new(),
    attributes: Vec::new(),
    children: Vec::new(),
    text: String::new(),
};

impl Element {
    pub fn attribute(&self, name: &str) -> &str {
        let found = self.attributes.iter().find(|(own, _)| own == name);
        found.map_or("", |(_, value)| value)
    }

    /// The elements at a path of names, such as `fields/field`.
    pub fn all(&self, path: &str) -> std::vec::IntoIter<&Element> {
        let mut found = vec![self];
        for name in path.split('/') {
            let children = found.into_iter().flat_map(|it| &it.children);
            found = children.filter(|it| it.name == name).collect();
        }
        found.into_iter()
    }

    /// The first element at a path, or an empty one.
    pub fn first(&self, path: &str) -> &Element {
        self.all(path).next().unwrap_or(&MISSING)
    }

    pub fn text_of(&self, path: &str) -> &str {
        &self.first(path).text
    }

    pub fn exists(&self) -> bool {
        !self.name.is_empty()
    }

    /// Itself and all below it, in the document's order.
    pub fn descendants(&self) -> impl Iterator<Item = &Element> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.children.iter().rev());
            Some(next)
        })
    }
}

/// A document's text, in the encoding of its byte-order mark or its declaration.
pub fn decode(bytes: &[u8]) -> String {
    let declared = rowplay_formats::declared_encoding(bytes);
    let encoding = declared
        .and_then(|name| Encoding::for_label(name.as_bytes()))
        .map_or(UTF_8, Encoding::output_encoding);
    encoding.decode(bytes).0.into()
}

/// The first element of a document's start.
pub fn root(start: &str) -> Option<Element> {
    let mut reader = Reader::from_str(start);
    loop {
        match reader.read_event().ok()? {
            Event::Start(start) | Event::Empty(start) => return opened(&start).ok(),
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub fn parse(xml: &str) -> Result<Element> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    tree(&mut reader).map_err(|cause| {
        let before = xml.bytes().take(reader.buffer_position() as usize);
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        let cause = names::shortened(&cause.to_string(), 200);
        Diagnostic::error(format!("the XML is wrong at line {line}: {cause}"))
    })
}

fn tree(reader: &mut Reader<&[u8]>) -> Result<Element, Box<dyn std::error::Error>> {
    let (mut current, mut above, mut count) = (Element::default(), Vec::new(), 0);
    loop {
        match reader.read_event()? {
            Event::Start(_) if above.len() == MAX_DEPTH => {
                Err(format!("its elements nest more than {MAX_DEPTH} deep"))?
            }
            Event::Start(_) if count == MAX_ELEMENTS => Err("it has over 2 million elements")?,
            Event::Start(start) => {
                count += 1;
                above.push(std::mem::replace(&mut current, opened(&start)?));
            }
            Event::End(_) if above.len() == 1 => return Ok(current),
            Event::End(_) => {
                let closed = std::mem::replace(&mut current, above.pop().unwrap_or_default());
                current.children.push(closed);
            }
            Event::Text(text) => current.text.push_str(&text.xml10_content()),
            Event::CData(text) => current.text.push_str(&text.xml10_content()),
            Event::GeneralRef(entity) => {
                match entity.resolve_char_ref()? {
                    Some(character) => current.text.push(character),
                    None => current
                        .text
                        .push_str(resolve_xml_entity(&entity).ok_or_else(|| {
                            format!("&{}; is not one of XML's own entities", &*entity)
                        })?),
                }
            }
            Event::Eof => Err("it ends too soon")?,
            _ => {}
        }
    }
}

fn opened(start: &BytesStart) -> Result<Element, quick_xml::Error> {
    let mut attributes = Vec::new();
    // The check for a repeated name takes quadratic time.
    for attribute in start.attributes().with_checks(false) {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        attributes.push((attribute.key.local_name().into_inner().into(), value.into()));
    }
    Ok(Element {
        name: start.local_name().into_inner().into(),
        attributes,
        ..Element::default()
    })
}
