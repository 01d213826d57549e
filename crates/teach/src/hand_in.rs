//! Finding a class's links in whatever text they were sent in.

use std::collections::HashSet;

use rowplay_model::{Diagnostic, Pipeline, link, names};

use crate::{Attempt, Exercise};

/// One link.
#[derive(Clone, Debug, PartialEq)]
pub struct HandIn {
    /// From 1.
    pub line: usize,
    /// The words just before it, which often say whose it is.
    pub lead: String,
    pub attempt: Result<Pipeline, Diagnostic>,
}

impl HandIn {
    /// Every link in the text, each once. One that a mail program has wrapped is joined up again.
    pub fn find_all(text: &str) -> Vec<HandIn> {
        // Mail filters put a link inside one of their own.
        let text = text.replace("%23v", "#v");
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let (mut line, mut counted) = (1, 0);
        for (start, _) in text.match_indices("#v") {
            line += text[counted..start].matches('\n').count();
            counted = start;
            let (before, rest) = (&text[..start], &text[start + 2..]);
            let (version, rest) = rest.split_at(leading(rest, |c| c.is_ascii_digit()));
            let Some(rest) = rest.strip_prefix('.').filter(|_| !version.is_empty()) else {
                continue;
            };
            let (data, attempt) = decode(version, rest);
            if attempt.is_err() || seen.insert(data) {
                found.push(HandIn {
                    line,
                    lead: lead(before),
                    attempt,
                });
            }
        }
        found
    }

    /// A file that is an attempt, or should be.
    pub fn whole(attempt: Result<Pipeline, Diagnostic>) -> HandIn {
        let (line, lead) = (1, String::new());
        HandIn {
            line,
            lead,
            attempt,
        }
    }

    /// Where it is in the text: `line 7, after “From Flo”`.
    pub fn whereabouts(&self) -> String {
        match &*self.lead {
            "" => format!("line {}", self.line),
            lead => format!("line {}, after “{lead}”", self.line),
        }
    }

    /// The name that the learner gave, if they gave one.
    pub fn name(&self) -> Option<&str> {
        let name = Attempt::of(self.attempt.as_ref().ok()?)?.name();
        (!name.is_empty()).then_some(name)
    }

    /// The title of the exercise that it says it answers.
    pub fn answers(&self) -> Option<String> {
        let held = self.exercise();
        let title = held.as_ref().and_then(Exercise::of).map(Exercise::title);
        title
            .or(self.attempt.as_ref().ok()?.title())
            .map(String::from)
    }

    fn exercise(&self) -> Option<Pipeline> {
        Attempt::of(self.attempt.as_ref().ok()?)?.exercise().ok()
    }

    /// The one of these exercises that it answers. If it has no id of its own to go by, that is
    /// the one with its title, or else the only one whose given steps it has.
    pub fn find_exercise<'a>(&self, exercises: &'a [Pipeline]) -> Option<&'a Pipeline> {
        let (attempt, held) = (self.attempt.as_ref().ok()?, self.exercise());
        let (held, title) = (
            held.as_ref().and_then(Exercise::of),
            self.answers().unwrap_or_default(),
        );
        let (id, all) = (
            held.map(Exercise::id),
            exercises.iter().filter_map(Exercise::of),
        );
        if let Some(same) = all.clone().find(|it| Some(it.id()) == id) {
            return Some(same.pipeline);
        }
        let all = all.filter(|_| held.and_then(Exercise::own_id).is_none());
        let by_title = all.clone().find(|it| names::same(it.title(), &title));
        let mut alike = all.filter(|it| {
            it.pipeline
                .steps()
                .all(|step| attempt.step(step.name()).is_some())
        });
        let found = by_title.or_else(|| alike.next().filter(|_| alike.next().is_none()));
        found.map(|it| it.pipeline)
    }
}

/// How many bytes at the start of the text are such characters.
fn leading(text: &str, is_such: fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(is_such).len()
}

/// The data at the start of `text`, with as many further lines as it takes to make it whole.
fn decode(version: &str, mut text: &str) -> (String, Result<Pipeline, Diagnostic>) {
    const MOST_LINES: usize = 2000;
    let is_data = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let (mut data, mut lines) = (String::new(), 0);
    loop {
        let (part, rest) = text.split_at(leading(text, is_data));
        data.push_str(part);
        lines += 1;
        let decoded = link::decode(&format!("#v{version}.{data}"));
        // A saved mail ends a wrapped line with `=`.
        match rest.trim_start_matches([' ', '=', '\r']).strip_prefix('\n') {
            Some(next) if decoded.is_err() && !part.is_empty() && lines < MOST_LINES => {
                text = next.trim_start_matches(['>', ' ']);
            }
            _ => return (data, decoded),
        }
    }
}

fn lead(before: &str) -> String {
    const MOST_WORDS: usize = 6;
    // The site's address reaches back to the last space.
    let before = before.trim_end_matches(|c: char| !c.is_whitespace());
    let line = before.trim_end().lines().last().unwrap_or_default();
    let words = line.split_whitespace().rev();
    let words = words.take_while(|word| word.chars().count() < 40);
    let mut words: Vec<_> = words.take(MOST_WORDS).collect();
    words.reverse();
    words
        .join(" ")
        .trim_end_matches([':', ',', '-', ' '])
        .into()
}
