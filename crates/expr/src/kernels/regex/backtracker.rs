//! The quick way to a match: one choice at a time, going back to the last when it fails.
//!
//! On a cell's text that is several times quicker than the library, which follows all choices at
//! once. But it can take exponential time, so it gives up unless it keeps getting further.

use std::{mem, ops::Range};

use super::steps::{Step, steps};

/// How much work each byte that has been reached allows.
const WORK_FOR_A_BYTE: usize = 24;
const MOST_RETRIES: usize = 10_000;
const UNSET: usize = usize::MAX;

pub struct Backtracker {
    steps: Vec<Step>,
    /// Where each group of the last match starts and ends.
    slots: Vec<usize>,
    retries: Vec<Retry>,
    work: usize,
    /// The bytes that this search has reached.
    reached: (usize, usize),
}

/// What to do when a choice has failed.
#[derive(Clone, Copy)]
enum Retry {
    /// Go on from `step` at each place from `last` back to `first`.
    From {
        step: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        place: usize,
    },
}

impl Backtracker {
    pub fn new(source: &str, groups: usize) -> Option<Backtracker> {
        Some(Backtracker {
            steps: steps(source)?,
            slots: vec![UNSET; 2 * groups],
            retries: Vec::new(),
            work: 0,
            reached: (0, 0),
        })
    }

    /// Whether there is a match from the byte `start` on. `None` if it gives up.
    pub fn search(&mut self, text: &str, start: usize) -> Option<bool> {
        self.slots.fill(UNSET);
        self.retries.clear();
        (self.work, self.reached) = (0, (start, start));
        let first = self
            .steps
            .iter()
            .position(|it| !matches!(it, Step::Save(_)));
        for at in (start..=text.len()).filter(|at| text.is_char_boundary(*at)) {
            let may_match = match first.map(|first| &self.steps[first]) {
                Some(Step::Start) if at > 0 => break,
                Some(Step::Run(set, 1.., _)) => set.takes(text, at).is_some(),
                _ => true,
            };
            if may_match && self.matches_at(text, at)? {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Of the last match.
    pub fn group(&self, group: usize) -> Option<Range<usize>> {
        let (start, end) = (self.slots[2 * group], self.slots[2 * group + 1]);
        (end != UNSET).then_some(start..end)
    }

    fn matches_at(&mut self, text: &str, start: usize) -> Option<bool> {
        let mut next = Some((0, start));
        while let Some((step, at)) = next {
            if let Some(end) = self.follow(text, step, at) {
                (self.slots[0], self.slots[1]) = (start, end);
                return Some(true);
            }
            let allowed = WORK_FOR_A_BYTE * (self.reached.1 - self.reached.0 + 16);
            if self.work > allowed || self.retries.len() > MOST_RETRIES {
                return None;
            }
            next = self.retry(text);
        }
        Some(false)
    }

    /// Takes the first choice at each step, and gives where that ends if it matches.
    #[inline(always)]
    fn follow(&mut self, text: &str, mut step: usize, mut at: usize) -> Option<usize> {
        let is_word = |at: usize| {
            let byte = text.as_bytes().get(at);
            byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_')
        };
        while let Some(this) = self.steps.get(step) {
            let mut by = 1;
            self.work += 1;
            match *this {
                _ if self.retries.len() > MOST_RETRIES => return None,
                Step::Run(ref set, least, most) => {
                    let (mut count, mut first) = (0, at);
                    while count < most
                        && let Some(len) = set.takes(text, at)
                    {
                        (count, at) = (count + 1, at + len);
                        first = if count == least { at } else { first };
                    }
                    (self.work, self.reached.1) = (self.work + count, self.reached.1.max(at));
                    if count < least {
                        return None;
                    } else if count > least {
                        let (step, last) = (step + 1, at - 1);
                        self.retries.push(Retry::From { step, first, last });
                    }
                }
                Step::Fork(one, other) => {
                    let (step, first, last) = (step.wrapping_add_signed(other), at, at);
                    self.retries.push(Retry::From { step, first, last });
                    by = one;
                }
                Step::Jump(far) => by = far,
                Step::Save(slot) => {
                    let place = mem::replace(&mut self.slots[slot], at);
                    self.retries.push(Retry::Restore { slot, place });
                }
                Step::Start if at == 0 => {}
                Step::End if at == text.len() => {}
                Step::WordEdge if is_word(at) != is_word(at.wrapping_sub(1)) => {}
                Step::Start | Step::End | Step::WordEdge => return None,
            }
            step = step.wrapping_add_signed(by);
        }
        Some(at)
    }

    /// The step and the place of the latest choice that is left.
    #[inline(always)]
    fn retry(&mut self, text: &str) -> Option<(usize, usize)> {
        loop {
            match self.retries.pop()? {
                Retry::Restore { slot, place } => self.slots[slot] = place,
                Retry::From { step, first, last } => {
                    let may_go_on = |at: &usize| match self.steps.get(step) {
                        _ if !text.is_char_boundary(*at) => false,
                        Some(Step::Run(set, 1.., _)) => set.takes(text, *at).is_some(),
                        _ => true,
                    };
                    let Some(at) = (first..last + 1).rfind(may_go_on) else {
                        continue;
                    };
                    if at > first {
                        let last = at - 1;
                        self.retries.push(Retry::From { step, first, last });
                    }
                    return Some((step, at));
                }
            }
        }
    }
}
