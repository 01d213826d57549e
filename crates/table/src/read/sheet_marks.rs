//! The decimal mark of each column of a sheet.
//!
//! A sheet's numbers have no mark until they are written out, so only its text cells can show
//! whether the text `1,234` is about one or about a thousand.

use super::number::{self, Mark};

/// A column's mark, or else a cell that could be read with either.
pub type MarkFound = Result<Mark, String>;

/// What one column's cells show.
#[derive(Clone, Default)]
pub struct Evidence {
    /// The marks of the texts that read with only one.
    has_points: bool,
    has_commas: bool,
    /// The first text that reads with either.
    open: Option<String>,
    numbers: usize,
    words: usize,
}

impl Evidence {
    pub fn see_number(&mut self) {
        self.numbers += 1;
    }

    #[inline]
    pub fn see_text(&mut self, text: &str) {
        match text.as_bytes() {
            // No number starts as a word or a date does.
            [b'A'..=b'Z' | b'a'..=b'z', ..] | [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, ..] => {
                self.words += 1
            }
            _ => self.see_possible_number(text),
        }
    }

    fn see_possible_number(&mut self, text: &str) {
        let text = text.trim();
        let amount = number::currency_sign(text).map(|sign| number::without_sign(text, sign));
        let cell = amount.as_deref().unwrap_or(text);
        let reads = |mark| number::declared(cell, mark).is_some();
        match (reads(Mark::Point), reads(Mark::Comma)) {
            (false, false) => return self.words += 1,
            (true, false) => self.has_points = true,
            (false, true) => self.has_commas = true,
            _ if cell.contains(['.', ',']) => _ = self.open.get_or_insert_with(|| cell.into()),
            _ => {}
        }
        self.numbers += 1;
    }

    /// `1,2` among words may be anything.
    fn shown(&self) -> Option<Mark> {
        let mark = if self.has_commas {
            Mark::Comma
        } else {
            Mark::Point
        };
        (self.has_points != self.has_commas && self.numbers >= self.words).then_some(mark)
    }
}

pub fn settle(columns: &[Evidence]) -> Vec<MarkFound> {
    let mut shown = columns.iter().filter_map(Evidence::shown);
    let common = shown
        .next()
        .filter(|first| shown.all(|mark| mark == *first));
    let verdict = |column: &Evidence| match (column.shown(), &column.open) {
        (Some(mark), _) => Ok(mark),
        (None, Some(_)) if let Some(mark) = common => Ok(mark),
        (None, Some(cell)) if cell.contains(',') => Err(cell.clone()),
        _ => Ok(Mark::Point),
    };
    columns.iter().map(verdict).collect()
}
