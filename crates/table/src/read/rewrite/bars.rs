//! Rows with a bar between their cells, as psql, MySQL and Markdown have them.

use std::borrow::Cow;

use memchr::{memchr, memchr2};
use unicode_width::UnicodeWidthStr;

use super::{
    columns::{self, Cells, MOST_PIECES},
    rules, trimmed,
};
use crate::{read::records::Remainder, simd};

pub const BARS: [char; 5] = ['|', '│', '┃', '║', '┆'];

pub struct Bars {
    /// The places of the rule's joints. A bar that stands elsewhere is part of a value.
    joints: Vec<usize>,
    /// Whether a bar stands before the first cell, and after the last.
    edges: [bool; 2],
    is_markdown: bool,
    /// The rule's width, if the table is drawn as psql does it.
    psql_width: Option<usize>,
}

impl Bars {
    pub fn new(header: &str, rule: &str) -> Bars {
        let joints =
            columns::glyphs(rule, false).filter(|it| rule[it.0.clone()].contains(rules::is_joint));
        let is_markdown = rule.contains('|') && !rule.contains('+');
        let is_padded = header.contains(" | ") || header.contains(" │ ");
        Bars {
            joints: joints
                .map(|(_, place)| place.start)
                .take(MOST_PIECES)
                .collect(),
            edges: [
                header.trim().starts_with(BARS),
                header.trim().ends_with(BARS),
            ],
            is_markdown,
            psql_width: (is_padded && !is_markdown).then(|| rule.trim_end().width()),
        }
    }

    pub fn cut<'a>(&self, line: &'a str) -> Cells<'a> {
        let cell = |piece: &'a str| match trimmed(piece) {
            cell if self.is_markdown && cell.contains('|') => {
                unmarked(cell).replace("\\|", "|").into()
            }
            cell if self.is_markdown => unmarked(cell).into(),
            cell => Cow::from(cell),
        };
        self.pieces(line).into_iter().map(cell).collect()
    }

    /// Takes a row, whose values may have several lines.
    pub fn take_row<'a>(&self, rest: &mut Remainder<'a>) -> Option<Cells<'a>> {
        let mut line = self.take_boxed(rest)?;
        let mut cells = self.cut(line);
        let mut goes_on = self.going_on(line);
        while goes_on.contains(&true)
            && let Some(next) = rest.take_line()
        {
            line = next;
            for ((cell, more), goes_on) in cells.iter_mut().zip(self.cut(line)).zip(&goes_on) {
                if *goes_on {
                    let text = cell.to_mut();
                    text.pop();
                    text.truncate(text.trim_end().len());
                    text.extend(["\n", &more]);
                }
            }
            goes_on = self.going_on(line);
        }
        Some(cells)
    }

    /// As [`Bars::take_row`], for a caller that does not want its cells.
    pub fn pass_row(&self, rest: &mut Remainder) {
        let mut ahead = *rest;
        match self.take_boxed(&mut ahead) {
            Some(line) if !may_go_on(line) => *rest = ahead,
            _ => _ = self.take_row(rest),
        }
    }

    /// MySQL prints a value's line breaks as they are, so its row ends only at the box's edge.
    fn take_boxed<'a>(&self, rest: &mut Remainder<'a>) -> Option<&'a str> {
        const MOST_LINES: usize = 100;
        let text = rest.text;
        let first = rest.take_line()?;
        let is_closed = |line: &str| line.trim_end().ends_with(BARS);
        if self.edges == [true; 2]
            && !self.is_markdown
            && first.starts_with(BARS)
            && !is_closed(first)
        {
            let mut ahead = *rest;
            for _ in 0..MOST_LINES {
                match ahead.take_line() {
                    Some(line) if line.starts_with(BARS) || rules::is_rule(line) => break,
                    Some(line) if is_closed(line) => {
                        *rest = ahead;
                        return Some(text[..text.len() - ahead.text.len()].trim_end());
                    }
                    Some(_) => {}
                    None => break,
                }
            }
        }
        Some(first)
    }

    /// For each cell, whether psql has marked that it goes on in the next line. The mark takes the
    /// place of the space before the bar.
    fn going_on(&self, line: &str) -> Vec<bool> {
        let Some(width) = self.psql_width.filter(|_| may_go_on(line)) else {
            return Vec::new();
        };
        let pieces = self.pieces(line);
        let is_marked = |(at, piece): (usize, &&str)| {
            let has_bar = at + 1 < pieces.len() || self.edges[1];
            piece.ends_with(['+', '↵']) && (has_bar || line.width() == width)
        };
        let is_lined_up = self.bars_at_joints(line).is_some();
        pieces
            .iter()
            .enumerate()
            .map(|it| is_lined_up && is_marked(it))
            .collect()
    }

    /// What stands between the bars, with its padding.
    fn pieces<'a>(&self, line: &'a str) -> Vec<&'a str> {
        let all = || {
            let bars = line.match_indices(BARS).map(|(at, _)| at);
            let is_escaped = |at: &usize| self.is_markdown && line[..*at].ends_with('\\');
            bars.filter(|at| !is_escaped(at))
                .take(MOST_PIECES)
                .collect()
        };
        let (mut pieces, mut start) = (Vec::with_capacity(self.joints.len() + 1), 0);
        for at in self.bars_at_joints(line).unwrap_or_else(all) {
            pieces.push(&line[start..at]);
            start = line.ceil_char_boundary(at + 1);
        }
        pieces.push(&line[start..]);
        if self.edges[1] && pieces.len() > 1 {
            pieces.pop_if(|last| last.trim().is_empty());
        }
        if self.edges[0] && pieces.len() > 1 && pieces[0].trim().is_empty() {
            pieces.remove(0);
        }
        pieces
    }

    /// The bytes at which the line has its bars, if it has one at every joint.
    fn bars_at_joints(&self, line: &str) -> Option<Vec<usize>> {
        if self.joints.is_empty() || self.is_markdown && line.contains("\\|") {
            return None;
        }
        let has_tabs = memchr(b'\t', line.as_bytes()).is_some();
        let (mut bars, mut at, mut place, mut plain) =
            (Vec::with_capacity(self.joints.len()), 0, 0, 0);
        for &joint in &self.joints {
            loop {
                if plain <= at && !has_tabs {
                    plain = at + simd::ascii_length(&line.as_bytes()[at..]);
                }
                // In ASCII, each byte takes one place.
                let skipped = plain.saturating_sub(at).min(joint.checked_sub(place)?);
                (at, place) = (at + skipped, place + skipped);
                let c = line[at..].chars().next()?;
                if place == joint && BARS.contains(&c) {
                    break bars.push(at);
                }
                (at, place) = (at + c.len_utf8(), columns::place_after(c, place, true));
            }
        }
        Some(bars)
    }
}

fn may_go_on(line: &str) -> bool {
    // The second starts the arrow.
    memchr2(b'+', 0xE2, line.as_bytes()).is_some() && (line.contains('+') || line.contains("↵"))
}

/// A cell of Markdown without the signs that make all of it bold, or code.
fn unmarked(cell: &str) -> &str {
    let inner = |sign: &&str| {
        let inner = cell.strip_prefix(sign)?.strip_suffix(sign)?;
        (!inner.is_empty() && !inner.contains(['*', '`'])).then_some(inner)
    };
    ["**", "`"].iter().find_map(inner).unwrap_or(cell)
}
