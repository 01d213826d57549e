//! Collects the elements of one record, and makes rows of it.

use std::ops::Range;

use rowplay_table::{Value, write::push_json};

use super::outline::{Element, Outline};
use crate::{
    Result,
    json::{OWN_TEXT, Rows},
};

pub struct Record<'a> {
    outline: &'a Outline,
    /// The path from a record to its rows.
    inner: &'a str,
    /// Whether a record is one row, and each thing in it one cell.
    is_flat: bool,
    open: Vec<Open>,
    /// The texts of the open elements, one after another.
    texts: String,
    /// Their children that have ended: each one's element, and its place in `pieces`.
    children: Vec<(usize, Range<usize>)>,
    /// The text of a child that can have no fields, and the JSON of any other.
    pieces: String,
}

/// An element that has not ended yet, and where its own things start.
struct Open {
    at: usize,
    text: usize,
    children: usize,
    pieces: usize,
}

impl<'a> Record<'a> {
    /// For the records that are this element.
    pub fn new(outline: &'a Outline, at: usize, inner: &'a str) -> Record<'a> {
        let is_cell = |it: &Element| it.children.is_empty() && !it.repeats;
        let mut fields = outline.0[at].children.values();
        Record {
            outline,
            inner,
            is_flat: inner.is_empty() && fields.all(|at| is_cell(&outline.0[*at])),
            open: Vec::new(),
            texts: String::new(),
            children: Vec::new(),
            pieces: String::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    #[inline]
    pub fn open(&mut self, at: usize) {
        self.open.push(Open {
            at,
            text: self.texts.len(),
            children: self.children.len(),
            pieces: self.pieces.len(),
        });
    }

    #[inline]
    pub fn add_text(&mut self, text: &str) {
        self.texts.push_str(text);
    }

    /// Adds a child that is whole, and has nothing but text.
    #[inline]
    pub fn add_leaf(&mut self, at: usize, text: &str, rows: &mut Rows) -> Result<()> {
        if !self.is_open() || !self.outline.0[at].children.is_empty() {
            self.open(at);
            self.add_text(text);
            return self.close(rows);
        }
        let start = self.pieces.len();
        self.pieces.push_str(unindented(text, false));
        self.children.push((at, start..self.pieces.len()));
        Ok(())
    }

    pub fn close(&mut self, rows: &mut Rows) -> Result<()> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let element = &self.outline.0[open.at];
        let children = &mut self.children[open.children..];
        children.sort_by_key(|(at, _)| *at);
        let text = unindented(&self.texts[open.text..], !children.is_empty());
        let children = &self.children[open.children..];
        let mut piece = None;
        if self.is_open() {
            // Where others of its path have fields, it is an object too.
            piece = Some(match element.children.is_empty() {
                true => text.into(),
                false => self.object(OWN_TEXT, text, children),
            });
        } else if self.is_flat && text.is_empty() {
            for (at, piece) in children {
                let (name, text) = (self.outline.0[*at].field(), &self.pieces[piece.clone()]);
                rows.gatherer.add_text(name, text)?;
            }
            rows.gatherer.end_row()?;
        } else {
            // A record's own text has the record's name.
            rows.add(&self.object(element.field(), text, children), self.inner)?;
        }
        self.texts.truncate(open.text);
        self.children.truncate(open.children);
        self.pieces.truncate(open.pieces);
        if let Some(piece) = piece {
            self.pieces.push_str(&piece);
            self.children
                .push((open.at, open.pieces..self.pieces.len()));
        }
        Ok(())
    }

    /// The JSON of an element, with its own text under `own`.
    fn object(&self, own: &str, text: &str, children: &[(usize, Range<usize>)]) -> String {
        let mut json = String::with_capacity(256);
        json.push('{');
        let key = |json: &mut String, name: &str| {
            json.push_str(if json.len() > 1 { "," } else { "" });
            push_json(json, &Value::text(name));
            json.push(':');
        };
        if !text.is_empty() {
            key(&mut json, own);
            push_json(&mut json, &Value::text(text));
        }
        for alike in children.chunk_by(|a, b| a.0 == b.0) {
            let element = &self.outline.0[alike[0].0];
            key(&mut json, element.field());
            for (index, (_, piece)) in alike.iter().enumerate() {
                json.extend(
                    element
                        .repeats
                        .then_some(if index == 0 { '[' } else { ',' }),
                );
                match &self.pieces[piece.clone()] {
                    "" => json.push_str("null"),
                    text if element.children.is_empty() => push_json(&mut json, &Value::text(text)),
                    object => json.push_str(object),
                }
            }
            json.extend(element.repeats.then_some(']'));
        }
        json + "}"
    }
}

#[inline]
fn unindented(text: &str, has_children: bool) -> &str {
    let may_be_padded = |end: Option<u8>| !end.is_none_or(|it| it.is_ascii_graphic());
    let is_padded = may_be_padded(text.bytes().next()) || may_be_padded(text.bytes().next_back());
    match is_padded && (has_children || text.contains('\n')) {
        true => text.trim(),
        false => text,
    }
}
