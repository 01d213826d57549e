//! Cuts a line whose cells have only spaces between them.

use std::{borrow::Cow, ops::Range};

use unicode_width::UnicodeWidthChar;

pub const MISALIGNED: &str = "its values do not line up with the columns";

pub type Cells<'a> = Vec<Cow<'a, str>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// By where the columns stand on a screen.
    Places,
    /// The same, for a line that has lost the spaces before its first number.
    Outdented,
    /// At two spaces or more.
    Phrases,
    /// At any spaces.
    Words,
    /// At each space.
    Spaces,
}

pub struct Columns {
    pub count: usize,
    /// Where each stands, if that is known.
    pub places: Vec<Range<usize>>,
    /// The ways to try, in order.
    pub cuts: &'static [Cut],
}

impl Columns {
    /// A cell for each column, or else the line's pieces as an error.
    pub fn cut<'a>(&self, line: &'a str) -> Result<Cells<'a>, Cells<'a>> {
        let cells = self.cuts.iter().find_map(|cut| self.cut_by(*cut, line));
        cells.ok_or_else(|| match phrases(line) {
            phrases if phrases.len() > 1 => phrases,
            _ => words(line),
        })
    }

    pub fn cut_by<'a>(&self, cut: Cut, line: &'a str) -> Option<Cells<'a>> {
        let cells = match cut {
            Cut::Places => self.by_places(line, 0)?,
            Cut::Outdented => {
                let (first, _) = line.split_once(' ').filter(|_| line.contains("  "))?;
                self.by_places(line, self.places.first()?.end.checked_sub(first.len())?)?
            }
            Cut::Phrases => phrases(line),
            Cut::Words => words(line),
            Cut::Spaces => line.split(' ').take(MOST_PIECES).map(Cow::from).collect(),
        };
        Some(cells).filter(|cells| cells.len() == self.count)
    }

    /// Some programs give a wide letter two places, and others one.
    fn by_places<'a>(&self, line: &'a str, indent: usize) -> Option<Cells<'a>> {
        [true, false].into_iter().find_map(|is_wide| {
            let (mut spans, mut column) = (vec![0..0; self.count], 0);
            for (bytes, place) in glyphs(line, is_wide) {
                let (start, end) = (place.start + indent, place.end + indent);
                while !place.is_empty()
                    && self
                        .places
                        .get(column + 1)
                        .is_some_and(|it| it.start <= start)
                {
                    column += 1;
                }
                let own = self.places.get(column)?;
                if start < own.start || end > own.end && column + 1 < self.count {
                    return None;
                }
                let span = &mut spans[column];
                *span = if span.end == 0 {
                    bytes
                } else {
                    span.start..bytes.end
                };
            }
            Some(spans.into_iter().map(|span| line[span].into()).collect())
        })
    }
}

/// The bytes of each character that is no space, and the places that it takes on a screen.
pub fn glyphs(line: &str, is_wide: bool) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let mut next = 0;
    line.char_indices().filter_map(move |(at, c)| {
        let place = next;
        next = place_after(c, place, is_wide);
        (!c.is_whitespace()).then_some((at..at + c.len_utf8(), place..next))
    })
}

#[inline]
pub fn place_after(c: char, place: usize, is_wide: bool) -> usize {
    match c {
        '\t' => place + 8 - place % 8,
        _ if is_wide => place + c.width().unwrap_or(1),
        _ => place + 1,
    }
}

/// A line with more is too wide for a table, however many it has.
pub const MOST_PIECES: usize = crate::MAX_COLUMNS + 1;

pub fn phrases(line: &str) -> Cells<'_> {
    let pieces = line.split('\t').flat_map(|piece| piece.split("  "));
    let pieces = pieces.map(str::trim).filter(|piece| !piece.is_empty());
    pieces.take(MOST_PIECES).map(Cow::from).collect()
}

/// A word in double quotes may hold spaces.
pub fn words(line: &str) -> Cells<'_> {
    let (mut words, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() && words.len() < MOST_PIECES {
        let quoted = rest.strip_prefix('"').and_then(|it| it.split_once('"'));
        let quoted =
            quoted.filter(|(_, after)| after.chars().next().is_none_or(char::is_whitespace));
        let bare = || rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (word, after) = quoted.unwrap_or_else(bare);
        words.push(word.into());
        rest = after.trim_start();
    }
    words
}
