//! Regular expressions.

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

/// The source of a pattern's nth group.
fn group_source(source: &str, nth: usize) -> Option<&str> {
    // A bracket opens the group if the pattern has so many before it, once they are closed.
    let is_start = |at: &usize| {
        let closings = (1..=source.len().min(20)).map(|count| ")".repeat(count));
        let closed = closings.map(|it| format!("{}{it}", &source[..=*at]));
        let mut compiled = closed.filter_map(|it| regex::compile(&it, &it).ok());
        compiled
            .next()
            .is_some_and(|it| it.captures_len() == nth + 1)
    };
    let starts = source.match_indices('(').map(|it| it.0);
    let start = starts
        .filter(|at| !source[*at..].starts_with("(?:"))
        .find(is_start)?;
    let ends = source[start..].match_indices(')');
    let mut groups = ends.map(|(end, _)| &source[start..=start + end]);
    groups.find(|it| regex::compile(it, it).is_ok())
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
        let is_optional = ["|", ")?", ")*", "){0"]
            .iter()
            .any(|it| source.contains(it));
        // Spark gives empty text for a group that has no part in the match.
        match group_source(source, group).map(may_be_empty) {
            _ if group == 0 || !is_optional => Ok(found),
            Some(false) => Ok(found.unless(text(""))),
            _ if !source.contains('|') && !has_optional_end(source, group) => Ok(found),
            _ => Err(self.refusal("reads a group that may be either empty or absent")),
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

/// Whether the group, or something that ends after it, may be left out.
fn has_optional_end(source: &str, group: usize) -> bool {
    let Some(own) = group_source(source, group) else {
        return true;
    };
    let end = own.as_ptr() as usize - source.as_ptr() as usize + own.len();
    let mut depth = 1;
    source[end - 1..]
        .match_indices(['(', ')'])
        .any(|(at, bracket)| {
            depth += if bracket == "(" { 1 } else { -1 };
            let is_around = bracket == ")" && depth <= 0;
            depth = depth.max(0);
            is_around && source[end + at..].starts_with(['?', '*', '{'])
        })
}

/// Replaces each match of a pattern that the engines read as it is.
pub(super) fn replace_all(value: Expr, pattern: &str, new: &str) -> Expr {
    textual(Function::ReplaceMatches, [value, text(pattern), text(new)])
}
