//! One XML file of a workbook, unpacked as it is read.

use std::{
    borrow::Cow,
    io::{self, BufRead, BufReader, Cursor, Read, Take},
};

use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};
use rowplay_model::Diagnostic;
use zip::{ZipArchive, read::ZipFile};

use crate::read::workbook::book::damaged;

pub type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;
type File<'z, 'a> = ZipFile<'z, Cursor<&'a [u8]>>;

pub struct Part<'z, 'a> {
    reader: Reader<BufReader<Take<File<'z, 'a>>>>,
    event: Vec<u8>,
}

impl<'z, 'a> Part<'z, 'a> {
    /// Writers differ in the letter case and the slashes of a path.
    pub fn open(zip: &'z mut Zip<'a>, path: &str) -> Result<Option<Part<'z, 'a>>, Diagnostic> {
        let plain = |byte: &u8| match byte {
            b'\\' => b'/',
            _ => byte.to_ascii_lowercase(),
        };
        let is_it = |name: &[u8]| name.iter().map(plain).eq(path.as_bytes().iter().map(plain));
        let Some(index) = zip.file_names_raw().position(is_it) else {
            return Ok(None);
        };
        let file = zip.by_index(index).map_err(damaged)?;
        let most = file.size() + 1;
        let mut reader = Reader::from_reader(BufReader::with_capacity(128 << 10, file.take(most)));
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_end_names = false;
        let event = Vec::new();
        Ok(Some(Part { reader, event }))
    }

    pub fn next(&mut self) -> Result<Event<'_>, Diagnostic> {
        self.event.clear();
        self.reader
            .read_event_into(&mut self.event)
            .map_err(damaged)
    }

    /// As [`Part::next`], within an element.
    pub fn next_inside(&mut self) -> Result<Event<'_>, Diagnostic> {
        match self.next()? {
            Event::Eof => Err(damaged("a part ends too soon")),
            event => Ok(event),
        }
    }

    /// What follows the end of an element, as far as it is unpacked. A quick path may take whole
    /// elements from it, and then [`Part::pass`] them.
    pub fn ahead(&mut self) -> Result<&[u8], Diagnostic> {
        self.reader.get_mut().fill_buf().map_err(damaged)
    }

    pub fn pass(&mut self, bytes: usize) {
        self.reader.stream().consume(bytes);
    }

    /// Reads to the end, where the checksum is.
    pub fn close(self) -> Result<(), Diagnostic> {
        let mut rest = self.reader.into_inner().into_inner();
        io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
        match rest.limit() {
            0 => Err(damaged("a part is larger than it says")),
            _ => Ok(()),
        }
    }

    /// Hands over each element, with the name of the one that it is in.
    pub fn for_each_element(
        mut self,
        visit: &mut dyn FnMut(&str, &str, &BytesStart),
    ) -> Result<(), Diagnostic> {
        let mut around = Vec::<String>::new();
        loop {
            match self.next()? {
                Event::Start(_) if around.len() == 1000 => {
                    return Err(damaged("a part is nested too deep"));
                }
                Event::Start(element) => {
                    let name = element.local_name().into_inner();
                    visit(around.last().map_or("", String::as_str), name, &element);
                    around.push(name.into());
                }
                Event::End(_) => _ = around.pop(),
                Event::Eof if around.is_empty() => return self.close(),
                Event::Eof => return Err(damaged("a part ends too soon")),
                _ => {}
            }
        }
    }

    /// The text of the element that has just started.
    pub fn text(&mut self) -> Result<String, Diagnostic> {
        let (mut text, mut depth) = (String::new(), 0);
        loop {
            match self.next_inside()? {
                Event::Text(part) => text += &part.xml10_content(),
                Event::CData(part) => text += &part.xml10_content(),
                Event::GeneralRef(name) => {
                    text += &unescape(&format!("&{};", &*name)).map_err(damaged)?
                }
                Event::Start(_) => depth += 1,
                Event::End(_) if depth > 0 => depth -= 1,
                Event::End(_) => return Ok(text),
                _ => {}
            }
        }
    }

    /// The string that has just started: all its runs, without the notes on how to say them.
    pub fn string(&mut self) -> Result<String, Diagnostic> {
        let (mut text, mut depth) = (String::new(), 0);
        loop {
            match self.next_inside()? {
                Event::Start(element) => match element.local_name().into_inner() {
                    "t" => {
                        let space = attribute(&element, "space");
                        text += &run(&self.text()?, space.is_some_and(|it| it == "preserve"));
                    }
                    "rPh" => _ = self.text()?,
                    _ => depth += 1,
                },
                Event::End(_) if depth > 0 => depth -= 1,
                Event::End(_) => return Ok(text),
                _ => {}
            }
        }
    }
}

/// By its name without a prefix.
pub fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut all = element.attributes();
    let mut all = all.with_checks(false).map_while(Result::ok);
    let found = all.find(|it| it.key.local_name().into_inner() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}

/// What a run of text stands for. `_x000D_` is how Excel writes what XML cannot hold.
#[inline]
pub fn run(text: &str, keeps_spaces: bool) -> Cow<'_, str> {
    let text = if keeps_spaces {
        text
    } else {
        text.trim_ascii()
    };
    match memchr::memchr(b'_', text.as_bytes()) {
        Some(_) if text.contains("_x") => unescaped(text).into(),
        _ => text.into(),
    }
}

fn unescaped(text: &str) -> String {
    let (mut units, mut rest) = (Vec::new(), text.chars());
    while let Some(c) = rest.next() {
        let escape = rest.as_str().strip_prefix('x').filter(|_| c == '_');
        let escape = escape.and_then(|it| {
            let (digits, after) = it.split_at_checked(4).filter(|_| !it.starts_with('+'))?;
            Some((
                u16::from_str_radix(digits, 16).ok()?,
                after.strip_prefix('_')?,
            ))
        });
        match escape {
            Some((unit, after)) => {
                units.push(unit);
                rest = after.chars();
            }
            None => units.extend(&*c.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16_lossy(&units)
}
