//! Joins on `LIKE`. One search of each text finds the patterns whose longest plain part it has, and
//! only those are tried on it.

use aho_corasick::{Input, automaton::Automaton, nfa::contiguous::NFA};
use rowplay_ops::{collation::Collation, matcher::Matcher};
use rowplay_table::{ArrayBuilder, Column, MAX_ROWS, Type, Value};

use super::{Executor, Frame, build::Candidates};
use crate::{
    functions::like::{self, Piece},
    plan::{Expr, Node},
};

/// Stands before each text, and before a part that must come first.
const START: char = '\0';

pub struct Patterns {
    /// The side of the texts, and those.
    pub own: usize,
    texts: Column,
    collation: Collation,
    /// The patterns' rows, by their parts.
    by_part: Matcher,
    parts: NFA,
}

impl Patterns {
    /// `None` unless the condition holds one side's text to the other's pattern. What fails here is
    /// left to the plain way, where another condition may guard it.
    pub fn of(condition: &Expr, sides: [&Frame; 2], executor: &mut Executor) -> Option<Patterns> {
        let (Node::Call(function), [text, pattern, escape @ ..]) =
            (&condition.node, &condition.args[..])
        else {
            return None;
        };
        let collation = like::collation_of(&function.name, function.collation)?;
        let own = (0..2).find(|own| sides[*own].gives(text) && sides[1 - own].gives(pattern))?;
        let escape = match escape {
            [escape] => Some(escape.value()?.as_text()?),
            _ => None,
        };
        let sources = executor.column(pattern, sides[1 - own]).ok()?;
        let mut parts = ArrayBuilder::with_capacity(Type::TEXT, sources.len());
        for source in sources.iter() {
            let part = match source.as_text() {
                Some(it) => {
                    longest_part(&like::read(it, escape, collation, executor.dialect).ok()?)
                }
                None => String::new(),
            };
            parts.push(Value::text(part)).ok()?;
        }
        let parts = Column::from(parts.finish());
        let by_part = Matcher::new(vec![parts.clone()], parts.len());
        let different = parts.gather(&by_part.groups().firsts);
        // NULL matches nothing, and no text has this byte.
        let bytes = different.iter().map(|part| match part.as_text() {
            Some("") | None => vec![0xFF],
            Some(part) => part.as_bytes().to_vec(),
        });
        Some(Patterns {
            own,
            texts: executor.column(text, sides[own]).ok()?,
            collation,
            parts: NFA::new(bytes).ok()?,
            by_part,
        })
    }

    /// `None` if they are more than `most`.
    pub fn candidates(&self, most: u64) -> Option<Candidates<'_>> {
        let (mut owners, mut ranges, mut count) = (Vec::new(), Vec::new(), 0);
        let (mut folded, mut found) = (String::new(), Vec::new());
        for (row, text) in (0..).zip(self.texts.iter()) {
            let Some(text) = text.as_text() else { continue };
            folded.clear();
            folded.push(START);
            folded.extend(text.chars().map(|it| self.collation.fold(it)));
            let matches = self
                .parts
                .try_find_overlapping_iter(Input::new(&folded))
                .ok()?;
            found.clear();
            found.extend(matches.map(|it| it.pattern().as_usize()));
            found.sort_unstable();
            found.dedup();
            for range in found.iter().map(|part| self.by_part.range_of(*part)) {
                count += range.len() as u64;
                owners.push(row);
                ranges.push(range);
            }
            if count > most || ranges.len() > MAX_ROWS {
                return None;
            }
        }
        Some(Candidates {
            own: self.own,
            owners: Some(owners),
            ranges,
            rows: self.by_part.rows(),
            second: None,
        })
    }
}

/// What every text that matches has in it, after [`START`].
fn longest_part(pieces: &[Piece]) -> String {
    let mut parts = vec![String::from(START)];
    for piece in pieces {
        match (piece, parts.last_mut()) {
            (Piece::Just(letter), Some(part)) => part.push(*letter),
            _ => parts.push(String::new()),
        }
    }
    // The last of the longest, so that `%a` gives `a`.
    parts
        .into_iter()
        .max_by_key(String::len)
        .unwrap_or_default()
}
