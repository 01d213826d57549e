//! Regular expressions.

mod backtracker;
mod steps;
mod tokens;

use std::{
    cell::{Cell, RefCell},
    ops::Range,
};

use backtracker::Backtracker;
use regex_lite::RegexBuilder;
pub use regex_lite::escape;
use rowplay_table::Value;
pub use tokens::{Times, is_quantifier, tokens};

/// A backtracker takes about as long to make as so many searches do.
const SEARCHES_FOR_A_BACKTRACKER: u64 = 200;

/// The bytes of a match, and then those of each bracketed group that took part in it.
pub type Groups = Vec<Option<Range<usize>>>;

pub struct Regex {
    plain: regex_lite::Regex,
    quick: RefCell<Option<Backtracker>>,
    searches: Cell<u64>,
}

impl Regex {
    pub fn as_str(&self) -> &str {
        self.plain.as_str()
    }

    /// The whole match is one of them.
    pub fn captures_len(&self) -> usize {
        self.plain.captures_len()
    }

    pub fn is_match(&self, text: &str) -> bool {
        let quick = self.quickly(text, 0, |_| Some(()));
        quick.map_or_else(|| self.plain.is_match(text), |found| found.is_some())
    }

    /// The first match from the byte `start` on.
    pub fn find_at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let quick = self.quickly(text, start, |it| it.group(0));
        quick.unwrap_or_else(|| Some(self.plain.find_at(text, start)?.range()))
    }

    /// The same, with its groups.
    pub fn groups_at(&self, text: &str, start: usize) -> Option<Groups> {
        let all = || 0..self.captures_len();
        let quick = self.quickly(text, start, |it| Some(all().map(|n| it.group(n)).collect()));
        quick.unwrap_or_else(|| {
            let found = self.plain.captures_at(text, start)?;
            Some(all().map(|n| Some(found.get(n)?.range())).collect())
        })
    }

    /// As in Perl, an empty match may follow right after another match.
    pub fn all_matches(&self, text: &str) -> impl Iterator<Item = Groups> {
        let mut start = Some(0);
        std::iter::from_fn(move || {
            let groups = self.groups_at(text, start?)?;
            start = after(text, matched(&groups));
            Some(groups)
        })
    }

    /// The bytes of each match, without such empty ones.
    pub fn find_iter(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut end = None;
        let all = self.all_matches(text).map(|groups| matched(&groups));
        all.filter(move |found| end.replace(found.end) != Some(found.end))
    }

    /// What `read` makes of the match, if there is one. `None` leaves the search to the library.
    fn quickly<T>(
        &self,
        text: &str,
        start: usize,
        read: impl FnOnce(&Backtracker) -> Option<T>,
    ) -> Option<Option<T>> {
        if self.searches.replace(self.searches.get() + 1) == SEARCHES_FOR_A_BACKTRACKER {
            self.quick
                .replace(Backtracker::new(self.as_str(), self.captures_len()));
        }
        let mut quick = self.quick.borrow_mut();
        let quick = quick.as_mut()?;
        Some(quick.search(text, start)?.then(|| read(quick)).flatten())
    }
}

/// Matching takes time in proportion to the text's length and the pattern's size, which is limited.
/// An error quotes the pattern as it was `written`.
pub fn compile(source: &str, written: &str) -> Result<Regex, String> {
    const MOST_BYTES: usize = 100_000;
    let built = RegexBuilder::new(source).size_limit(MOST_BYTES).build();
    let quoted = || Value::text(written).quoted();
    Ok(Regex {
        plain: built.map_err(|cause| format!("{} is no usable pattern: {cause}", quoted()))?,
        quick: RefCell::default(),
        searches: Cell::default(),
    })
}

/// A pattern that the whole of a text must match.
pub fn whole(source: &str) -> Result<Regex, String> {
    // Alone first, so that a stray bracket cannot pair with ours.
    compile(source, source).and_then(|_| compile(&format!(r"\A(?:{source})\z"), source))
}

/// The bytes of the whole match.
pub fn matched(groups: &Groups) -> Range<usize> {
    groups[0].clone().unwrap_or_default()
}

/// What a group holds. That is nothing if it took no part in the match, or there is no such group.
pub fn held<'t>(text: &'t str, groups: &Groups, group: usize) -> &'t str {
    &text[groups.get(group).cloned().flatten().unwrap_or_default()]
}

/// Where to look for the match that follows this one.
pub fn after(text: &str, found: Range<usize>) -> Option<usize> {
    match found.is_empty() {
        true => Some(found.end + text[found.end..].chars().next()?.len_utf8()),
        false => Some(found.end),
    }
}
