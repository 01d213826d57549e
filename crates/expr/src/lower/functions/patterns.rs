//! Regular expressions.

use std::ops::Range;

use rowplay_plan::{Expr, Function};

use super::call::{Call, text, textual};
use crate::{kernels::regex, lower::Lowered};

/// A part of what replaces a match.
pub(super) enum Replacement {
    Text(char),
    Group(usize),
}

/// How many groups a pattern has, the whole match among them.
pub(super) fn count_groups(source: &str) -> usize {
    regex::compile(source, source).map_or(1, |it| it.captures_len())
}

/// Whether it has a match of no characters in one of a few texts.
fn may_be_empty(source: &str) -> bool {
    let is_empty_in =
        |pattern: &regex::Regex, text| pattern.find_iter(text).any(|it| it.is_empty());
    let pattern = regex::compile(source, source);
    pattern.map_or(true, |it| {
        ["", "a 1", " A"]
            .into_iter()
            .any(|text| is_empty_in(&it, text))
    })
}

/// A part of a pattern in brackets, or the whole of it.
#[derive(Default)]
struct Group {
    bytes: Range<usize>,
    is_numbered: bool,
    is_optional: bool,
    has_alternatives: bool,
}

/// In the order in which they open.
fn groups(source: &str) -> Vec<Group> {
    let whole = Group {
        bytes: 0..source.len(),
        is_numbered: true,
        ..Group::default()
    };
    let (mut all, mut open, mut in_class) = (vec![whole], Vec::new(), false);
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        let rest = &source[at + character.len_utf8()..];
        let starts_with_any = |starts: &[&str]| starts.iter().any(|it| rest.starts_with(it));
        match character {
            '\\' => _ = characters.next(),
            '[' | ']' => in_class = character == '[',
            _ if in_class => {}
            '(' => {
                open.push(all.len());
                all.push(Group {
                    bytes: at..at,
                    is_numbered: !rest.starts_with('?') || starts_with_any(&["?<", "?P<"]),
                    ..Group::default()
                });
            }
            ')' if let Some(own) = open.pop() => {
                all[own].bytes.end = at + 1;
                all[own].is_optional = starts_with_any(&["?", "*", "{0"]);
            }
            '|' => all[open.last().copied().unwrap_or(0)].has_alternatives = true,
            _ => {}
        }
    }
    all
}

/// The source of a pattern's nth group, if a match may leave that out.
fn optional_group(source: &str, nth: usize) -> Option<&str> {
    let all = groups(source);
    let own = all.iter().filter(|it| it.is_numbered).nth(nth)?;
    let is_around = |it: &&Group| !std::ptr::eq(*it, own) && it.bytes.contains(&own.bytes.start);
    let mut around = all.iter().filter(is_around);
    let is_optional = own.is_optional || around.any(|it| it.is_optional || it.has_alternatives);
    (nth > 0 && is_optional).then(|| &source[own.bytes.clone()])
}

impl Call<'_, '_, '_> {
    pub fn pattern(&self, source: &str) -> Lowered {
        Expr::pattern(source).map_err(|cause| self.because(cause))
    }

    /// What a group has in the first argument, or NULL.
    pub fn extracted(&mut self, source: &str, group: usize, is_whole: bool) -> Lowered {
        let pattern = match is_whole {
            true => self.pattern(&format!(r"\A(?:{source})\z"))?,
            false => self.pattern(source)?,
        };
        let found = self.arg(0).extract(pattern, group);
        // Spark gives empty text for a group that has no part in the match.
        match optional_group(source, group).map(may_be_empty) {
            None => Ok(found),
            Some(false) => Ok(found.unless(text(""))),
            Some(true) => Err(self.refusal("reads a group that may be either empty or absent")),
        }
    }

    /// Replaces the first match in the first argument, or all.
    pub fn replaced(&mut self, source: &str, new: &[Replacement], is_all: bool) -> Lowered {
        if is_all && !new.is_empty() && !source.starts_with('^') && may_be_empty(source) {
            return Err(self.refusal("may match no characters, and the engines differ on where"));
        }
        let mut written = String::new();
        for part in new {
            match part {
                Replacement::Text('\\') => written += r"\\",
                Replacement::Text(character) => written.push(*character),
                Replacement::Group(group @ ..=9) => written += &format!(r"\{group}"),
                Replacement::Group(_) => return Err(self.refusal("names a group past the ninth")),
            }
        }
        let function = match is_all {
            true => Function::ReplaceMatches,
            false => Function::ReplaceFirstMatch,
        };
        Ok(textual(
            function,
            [self.arg(0), self.pattern(source)?, text(&written)],
        ))
    }

    /// The pieces of the first argument between matches.
    pub fn pieces(&self, source: &str) -> Lowered {
        match may_be_empty(source) {
            true => Err(self.refusal("splits at matches of no characters")),
            false => Ok(textual(
                Function::SplitAtMatches,
                [self.arg(0), self.pattern(source)?],
            )),
        }
    }
}

/// Replaces each match of a pattern that the engines read as it is.
pub(super) fn replace_all(value: Expr, pattern: &str, new: &str) -> Expr {
    textual(Function::ReplaceMatches, [value, text(pattern), text(new)])
}
