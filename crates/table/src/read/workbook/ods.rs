//! OpenDocument's `.ods`. calamine would give every repeated cell its own memory, and drop the
//! zeros that a number is shown with, so the cells are taken from the XML here.

use std::{borrow::Cow, collections::HashSet, ops::Range};

use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};
use rowplay_model::Diagnostic;

use super::{
    book::{Book, Cell, Visit, damaged, too_large},
    format::Format,
};
use crate::{
    Decimal, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_TEXT_BYTES, read::layout::too_wide,
};

pub struct OpenBook {
    xml: String,
    /// Each one's name, whether it is hidden, and where its rows are.
    sheets: Vec<(String, bool, Range<usize>)>,
}

fn reader(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}

fn count(element: &BytesStart, name: &str) -> usize {
    attribute(element, name).map_or(1, |it| as_count(&it))
}

fn as_count(text: &str) -> usize {
    text.parse().unwrap_or(usize::MAX).max(1)
}

/// What a cell's tag says, found in one look at it.
#[derive(Default)]
struct Tag<'a> {
    repeats: Option<usize>,
    kind: Cow<'a, str>,
    /// Each `office:` attribute for a value that is not empty.
    values: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> Tag<'a> {
    fn of(element: &'a BytesStart) -> Tag<'a> {
        let (mut tag, mut attributes) = (Tag::default(), element.attributes());
        for attribute in attributes.with_checks(false).map_while(Result::ok) {
            let value = || {
                attribute
                    .normalized_value(XmlVersion::Implicit1_0)
                    .unwrap_or_default()
            };
            match attribute.key.0 {
                "table:number-columns-repeated" => tag.repeats = Some(as_count(&value())),
                "office:value-type" => tag.kind = value(),
                name if name.ends_with("value") && !attribute.value.is_empty() => {
                    tag.values.push((name, value()))
                }
                _ => {}
            }
        }
        tag
    }
}

/// `xml` is the file's `content.xml`.
pub fn open(xml: String) -> Result<OpenBook, Diagnostic> {
    let (mut reader, mut sheets) = (reader(&xml), Vec::new());
    let (mut style, mut hidden) = (None, HashSet::new());
    loop {
        let element = match reader.read_event().map_err(damaged)? {
            Event::Start(element) => element,
            Event::Eof => return Ok(OpenBook { xml, sheets }),
            _ => continue,
        };
        let get = |name| attribute(&element, name);
        match element.name().0 {
            "style:style" => style = get("style:name"),
            "style:table-properties" if get("table:display").is_some_and(|it| it == "false") => {
                hidden.extend(style.take())
            }
            "table:table" => {
                let is_hidden =
                    get("table:style-name").is_some_and(|style| hidden.contains(&style));
                let rows = reader.read_to_end(element.name()).map_err(damaged)?;
                sheets.extend(
                    get("table:name")
                        .map(|name| (name, is_hidden, rows.start as usize..rows.end as usize)),
                );
            }
            _ => {}
        }
    }
}

impl Book for OpenBook {
    fn sheets(&self) -> Vec<(String, bool)> {
        self.sheets
            .iter()
            .map(|(name, is_hidden, _)| (name.clone(), *is_hidden))
            .collect()
    }

    fn for_each_cell(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Diagnostic> {
        let rows = self.sheets.iter().find(|(name, ..)| name == sheet);
        let mut reader = reader(
            rows.and_then(|(.., rows)| self.xml.get(rows.clone()))
                .unwrap_or(""),
        );
        let (mut cells, mut rows, mut column, mut size) = (
            Vec::<(Range<usize>, String, bool)>::new(),
            0..0_usize,
            0_usize,
            0_usize,
        );
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(element) => match element.name().0 {
                    "table:table-row" => {
                        let repeats = count(&element, "table:number-rows-repeated");
                        (rows, column) = (rows.end..rows.end.saturating_add(repeats), 0);
                    }
                    "table:table-cell" | "table:covered-table-cell" => {
                        let tag = Tag::of(&element);
                        let columns = column..column.saturating_add(tag.repeats.unwrap_or(1));
                        let (text, is_number) = value(&tag, shown(&mut reader)?);
                        column = columns.end;
                        if text.is_empty() {
                            continue;
                        } else if column > MAX_COLUMNS {
                            return Err(too_wide(column));
                        }
                        let each = (text.len() + 1).saturating_mul(columns.len());
                        size = size.saturating_add(each.saturating_mul(rows.len().max(1)));
                        if size > MAX_FILE_BYTES || rows.end > MAX_ROWS {
                            return Err(too_large());
                        }
                        cells.push((columns, text, is_number));
                    }
                    // A picture or a chart may hold a table of its own.
                    "table:shapes" => _ = reader.read_to_end(element.name()).map_err(damaged)?,
                    _ => {}
                },
                Event::End(element)
                    if element.name().0 == "table:table-row" && !cells.is_empty() =>
                {
                    for row in rows.clone() {
                        for &(ref columns, ref text, is_number) in &cells {
                            for column in columns.clone() {
                                if !visit(Cell {
                                    row,
                                    column,
                                    text,
                                    is_number,
                                })? {
                                    return Ok(());
                                }
                            }
                        }
                    }
                    cells.clear();
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

/// The text of the cell that has just started, without its comment.
fn shown(reader: &mut Reader<&[u8]>) -> Result<String, Diagnostic> {
    let (mut text, mut depth, mut paragraphs) = (String::new(), 0, 0);
    while text.len() <= MAX_TEXT_BYTES {
        match reader.read_event().map_err(damaged)? {
            Event::Start(element) if !element.name().0.starts_with("text:") => {
                reader.read_to_end(element.name()).map_err(damaged)?;
            }
            Event::Start(element) => {
                match element.name().0 {
                    "text:s" => {
                        text += &" ".repeat(count(&element, "text:c").min(MAX_TEXT_BYTES + 1))
                    }
                    "text:tab" => text.push('\t'),
                    "text:line-break" => text.push('\n'),
                    _ if depth == 0 && paragraphs > 0 => text.push('\n'),
                    _ => {}
                }
                (depth, paragraphs) = (depth + 1, 1);
            }
            Event::Text(part) if depth > 0 => text += &part.xml10_content(),
            Event::GeneralRef(name) => {
                text += &unescape(&format!("&{};", &*name)).map_err(damaged)?
            }
            Event::End(_) if depth > 0 => depth -= 1,
            Event::End(_) | Event::Eof => return Ok(text),
            _ => {}
        }
    }
    Err("a text value may hold at most 16 MB".into())
}

/// A cell's text, and whether that is a number.
fn value(tag: &Tag, shown: String) -> (String, bool) {
    let get = |name| Some(&*tag.values.iter().find(|(it, _)| *it == name)?.1);
    let text = match &*tag.kind {
        "float" | "percentage" | "currency" => match get("office:value") {
            Some(digits) if digits == shown && Format::default().keeps(digits) => {
                return (shown, true);
            }
            Some(digits) if let Ok(float) = digits.parse() => {
                let mut text = String::new();
                format_of(float, &shown).push_number(&mut text, float);
                return (text, true);
            }
            _ => None,
        },
        "date" => get("office:date-value").map(|date| date.replace('T', " ")),
        "time" => get("office:time-value").and_then(clock),
        "boolean" => get("office:boolean-value").map(String::from),
        _ => get("office:string-value").map(String::from),
    };
    (text.unwrap_or(shown), false)
}

/// The format that shows a number with these zeros in front or behind.
fn format_of(float: f64, shown: &str) -> Format {
    let digits = shown.replace(|c: char| !c.is_ascii_digit(), "");
    let places = shown.rsplit_once(['.', ',']).map_or(0, |(_, it)| {
        it.bytes().take_while(u8::is_ascii_digit).count()
    });
    match Decimal::parse(&format!("{digits}e-{places}")) {
        exact if exact.is_none() || exact != Decimal::from_f64(float.abs()) => Format::default(),
        _ if digits == shown => Format::padded(digits.len(), 0),
        _ => Format::padded(0, places),
    }
}

/// `09:30:00` for `PT09H30M00S`.
fn clock(duration: &str) -> Option<String> {
    let (hours, rest) = duration
        .strip_prefix("PT")?
        .strip_suffix('S')?
        .split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    Some(format!("{hours:0>2}:{minutes:0>2}:{seconds:0>2}"))
}
