//! Walks the cells of a sheet.

use calamine::ExcelDateTime;
use quick_xml::events::{BytesStart, Event};
use rowplay_model::Diagnostic;

use super::{
    cell::{Content, Kind, ROWS, Tag, place},
    part::{Part, attribute, run},
    usual,
};
use crate::{
    Value,
    read::workbook::{
        book::{Cell, Visit, damaged},
        format::Format,
    },
};

/// What the cells of all sheets refer to.
#[derive(Default)]
pub struct Shared {
    /// All the strings, and where each starts, and then where the last ends.
    pub strings: String,
    pub starts: Vec<u32>,
    /// That of each style.
    pub formats: Vec<Format>,
    pub counts_from_1904: bool,
}

/// Gives the first row with a formula that has no saved result.
pub fn for_each_cell(
    mut part: Part,
    shared: &Shared,
    visit: &mut Visit,
) -> Result<Option<usize>, Diagnostic> {
    let mut walk = Walk {
        shared,
        visit,
        row: 0,
        column: 0,
        text: String::new(),
        unsaved_formula: None,
        goes_on: true,
    };
    loop {
        match part.next()? {
            Event::Start(element) if element.local_name().into_inner() == "sheetData" => break,
            Event::Eof => return part.close().map(|()| None),
            _ => {}
        }
    }
    while walk.goes_on {
        match part.next_inside()? {
            Event::Start(element) => match element.local_name().into_inner() {
                "row" if let Some(line) = attribute(&element, "r") => {
                    walk.start_row(line.parse().unwrap_or(0_usize).wrapping_sub(1))?
                }
                "c" => {
                    let tag = tag(&element)?;
                    walk.take_cell(tag, &mut part)?;
                    let taken = walk.take_usual(part.ahead()?)?;
                    part.pass(taken);
                }
                _ => {}
            },
            Event::End(element) => match element.local_name().into_inner() {
                "row" => (walk.row, walk.column) = (walk.row + 1, 0),
                "sheetData" => return part.close().map(|()| walk.unsaved_formula),
                _ => {}
            },
            _ => {}
        }
    }
    Ok(walk.unsaved_formula)
}

fn is_no(what: &str, text: &str) -> Diagnostic {
    damaged(format!("{} is no {what}", Value::text(text).quoted()))
}

fn tag(element: &BytesStart) -> Result<Tag, Diagnostic> {
    let (mut tag, mut attributes) = (Tag::default(), element.attributes());
    for attribute in attributes.with_checks(false) {
        let attribute = attribute.map_err(damaged)?;
        let text = &*attribute.value;
        match attribute.key.0 {
            "r" if let Some((place, [])) = place(text.as_bytes()) => tag.place = Some(place),
            "r" => return Err(is_no("place of a cell", text)),
            "s" => tag.style = text.parse().unwrap_or(0),
            "t" => tag.kind = Kind::named(text.as_bytes()).ok_or_else(|| is_no("type", text))?,
            _ => {}
        }
    }
    Ok(tag)
}

struct Walk<'a, 'v> {
    shared: &'a Shared,
    visit: &'a mut Visit<'v>,
    /// Where the next cell is, unless it says so.
    row: usize,
    column: usize,
    /// Room for a cell's text.
    text: String,
    unsaved_formula: Option<usize>,
    goes_on: bool,
}

impl Walk<'_, '_> {
    fn start_row(&mut self, row: usize) -> Result<(), Diagnostic> {
        (self.row, self.column) = (row, 0);
        match row < ROWS {
            true => Ok(()),
            false => Err(damaged("a row is outside its sheet")),
        }
    }

    /// The cell that has just started, however it is written.
    fn take_cell(&mut self, mut tag: Tag, part: &mut Part) -> Result<(), Diagnostic> {
        let (mut value, mut string) = (None, None);
        loop {
            match part.next_inside()? {
                Event::Start(element) => match element.local_name().into_inner() {
                    "v" => value = Some(part.text()?),
                    "is" => string = Some(part.string()?),
                    name => {
                        tag.has_formula |= name == "f";
                        part.text()?;
                    }
                },
                Event::End(_) => break,
                _ => {}
            }
        }
        let content = match (string, value.as_deref()) {
            (Some(string), _) => Content::String(string.into()),
            (_, Some(index)) if tag.kind == Kind::Shared && !index.is_empty() => {
                Content::Shared(index.trim().parse().map_err(|_| is_no("number", index))?)
            }
            (_, value) => value.map_or(Content::None, Content::Value),
        };
        self.see(tag, content)
    }

    /// Gives the number of bytes that the usual cells at the start take.
    #[inline(never)]
    fn take_usual(&mut self, bytes: &[u8]) -> Result<usize, Diagnostic> {
        let mut rest = bytes;
        while self.goes_on {
            if let Some((tag, content, after)) = usual::cell(rest) {
                self.see(tag, content)?;
                rest = after;
            } else if let Some((row, after)) = usual::next_row(rest) {
                self.start_row(row)?;
                rest = after;
            } else {
                break;
            }
        }
        Ok(bytes.len() - rest.len())
    }

    #[inline(always)]
    fn see(&mut self, tag: Tag, content: Content) -> Result<(), Diagnostic> {
        let (row, column) = tag.place.unwrap_or((self.row, self.column));
        self.column = column + 1;
        self.text.clear();
        let shown = match &content {
            Content::None => None,
            Content::Value(value) => self.shared.show(tag, value, &mut self.text)?,
            Content::Shared(index) => Some((self.shared.string(*index)?, false)),
            Content::String(text) => Some((&**text, false)),
        };
        match shown {
            None if tag.has_formula => _ = self.unsaved_formula.get_or_insert(row),
            None | Some(("", _)) => {}
            Some((text, is_number)) => {
                self.goes_on = (self.visit)(Cell {
                    row,
                    column,
                    text,
                    is_number,
                })?
            }
        }
        Ok(())
    }
}

impl Shared {
    #[inline(always)]
    fn string(&self, index: usize) -> Result<&str, Diagnostic> {
        match self.starts.get(index..) {
            Some([start, end, ..]) => Ok(&self.strings[*start as usize..*end as usize]),
            _ => Err(damaged("a cell's string is missing")),
        }
    }

    /// The text of a cell that has a value, and whether that is a number.
    #[inline(always)]
    fn show<'a>(
        &self,
        tag: Tag,
        value: &'a str,
        room: &'a mut String,
    ) -> Result<Option<(&'a str, bool)>, Diagnostic> {
        let text = match tag.kind {
            Kind::Unstated | Kind::Number if !value.is_empty() => {
                let format = self.formats.get(tag.style).copied().unwrap_or_default();
                if format.moment.is_none() && format.keeps(value) {
                    return Ok(Some((value, true)));
                }
                match (value.trim_ascii().parse(), format.moment) {
                    (Ok(float), None) => format.push_number(room, float),
                    (Ok(days), Some(kind)) => {
                        let time = ExcelDateTime::new(days, kind, self.counts_from_1904);
                        format.push_moment(room, &time)
                    }
                    _ if tag.kind == Kind::Number => return Err(is_no("number", value)),
                    _ => return Ok(Some((value, false))),
                }
                return Ok(Some((room, format.moment.is_none())));
            }
            Kind::Boolean => match value.trim() {
                "" => return Ok(None),
                word if word == "0" || word.eq_ignore_ascii_case("false") => "false",
                word if word == "1" || word.eq_ignore_ascii_case("true") => "true",
                word => return Err(is_no("boolean", word)),
            },
            Kind::Text => {
                room.push_str(&run(value, true));
                room
            }
            Kind::Verbatim => value,
            _ => return Ok(None),
        };
        Ok(Some((text, false)))
    }
}
