//! Turns the commoner patterns into steps for a [backtracker](super::backtracker).

use std::rc::Rc;

use regex_lite::Regex;

use super::tokens::{Times, is_quantifier, tokens};

#[derive(Clone)]
pub enum Step {
    /// From so many characters of the set to so many, the more the better.
    Run(Rc<Set>, usize, usize),
    /// Goes on by the first number of steps, and failing that by the second.
    Fork(isize, isize),
    Jump(isize),
    /// Notes a group's start in an even slot, and its end in the next.
    Save(usize),
    Start,
    End,
    WordEdge,
}

/// The characters that a token takes. The library is asked, so that it alone knows what they mean.
pub struct Set {
    latin: [bool; 256],
    token: Regex,
}

impl Set {
    fn new(token: &str) -> Option<Set> {
        let (token, mut latin) = (Regex::new(token).ok()?, [false; 256]);
        for byte in 0..=u8::MAX {
            latin[usize::from(byte)] = token.is_match(char::from(byte).encode_utf8(&mut [0; 2]));
        }
        Some(Set { latin, token })
    }

    /// The length of the character at this byte, if it is one of these.
    #[inline(always)]
    pub fn takes(&self, text: &str, at: usize) -> Option<usize> {
        match *text.as_bytes().get(at)? {
            byte @ ..128 => self.latin[usize::from(byte)].then_some(1),
            _ => self.takes_long(&text[at..]),
        }
    }

    #[inline(never)]
    fn takes_long(&self, rest: &str) -> Option<usize> {
        let next = rest.chars().next()?;
        let (len, known) = (next.len_utf8(), self.latin.get(next as usize).copied());
        (known.unwrap_or_else(|| self.token.is_match(&rest[..len]))).then_some(len)
    }
}

/// `None` if the pattern has anything rare.
pub fn steps(source: &str) -> Option<Vec<Step>> {
    let mut parser = Parser {
        tokens: &tokens(source),
        groups: 0,
    };
    Some(parser.either(&mut String::new())?.steps)
}

struct Part {
    steps: Vec<Step>,
    may_be_empty: bool,
}

impl Part {
    fn single(step: Step) -> Part {
        Part {
            may_be_empty: !matches!(step, Step::Run(_, 1.., _)),
            steps: vec![step],
        }
    }

    fn repeated(self, times: Times) -> Option<Part> {
        let least = times.least as usize;
        if let ([Step::Run(set, 1, 1)], true) = (&self.steps[..], times.is_greedy) {
            let most = times.most.map_or(usize::MAX, |it| it as usize);
            return Some(Part::single(Step::Run(set.clone(), least, most)));
        } else if self.may_be_empty {
            // Engines differ on what a round that takes no text leaves in its groups.
            return None;
        }
        let fork = |past| match times.is_greedy {
            true => Step::Fork(1, past),
            false => Step::Fork(past, 1),
        };
        let (mut steps, round) = (Vec::new(), self.steps.len() as isize + 1);
        (0..least).for_each(|_| steps.extend_from_slice(&self.steps));
        if let Some(more) = times.less(times.least).most {
            for left in (1..=more as isize).rev() {
                steps.push(fork(left * round));
                steps.extend_from_slice(&self.steps);
            }
        } else {
            steps.push(fork(round + 1));
            steps.extend_from_slice(&self.steps);
            steps.push(Step::Jump(-round));
        }
        let may_be_empty = least == 0;
        Some(Part {
            steps,
            may_be_empty,
        })
    }
}

struct Parser<'p> {
    tokens: &'p [&'p str],
    groups: usize,
}

impl Parser<'_> {
    /// Up to the end of the group, for which `modes` such as `(?i)` hold.
    fn either(&mut self, modes: &mut String) -> Option<Part> {
        let mut all = self.sequence(modes)?;
        let mut jumps = Vec::new();
        while self.tokens.split_off_first() == Some(&"|") {
            let start = jumps.last().map_or(0, |at| at + 1);
            let fork = Step::Fork(1, (all.steps.len() - start) as isize + 2);
            all.steps.insert(start, fork);
            jumps.push(all.steps.len());
            all.steps.push(Step::Jump(0));
            let branch = self.sequence(modes)?;
            all.steps.extend_from_slice(&branch.steps);
            all.may_be_empty |= branch.may_be_empty;
        }
        for at in jumps {
            all.steps[at] = Step::Jump((all.steps.len() - at) as isize);
        }
        Some(all)
    }

    fn sequence(&mut self, modes: &mut String) -> Option<Part> {
        let (mut steps, mut may_be_empty) = (Vec::new(), true);
        loop {
            let mut part = match self.tokens {
                [] | ["|" | ")", ..] => {
                    return Some(Part {
                        steps,
                        may_be_empty,
                    });
                }
                [mode @ ("(?i" | "(?s"), ")", rest @ ..] => {
                    modes.extend([*mode, ")"]);
                    self.tokens = rest;
                    continue;
                }
                [token, rest @ ..] => {
                    self.tokens = rest;
                    self.atom(token, modes)?
                }
            };
            if self.tokens.first().is_some_and(|it| is_quantifier(it)) {
                part = part.repeated(Times::of(self.tokens.split_off_first()?)?)?;
            }
            steps.extend_from_slice(&part.steps);
            may_be_empty &= part.may_be_empty;
        }
    }

    fn atom(&mut self, token: &str, modes: &str) -> Option<Part> {
        const RARE: [&str; 7] = ["(?", r"\b{", r"\B", r"\<", r"\>", r"\u", r"\U"];
        Some(Part::single(match token {
            "(?:" => return self.either(&mut modes.into()),
            "(" => {
                self.groups += 1;
                let (slot, mut group) = (2 * self.groups, self.either(&mut modes.into())?);
                group.steps.insert(0, Step::Save(slot));
                group.steps.push(Step::Save(slot + 1));
                return Some(group);
            }
            "^" | r"\A" => Step::Start,
            "$" | r"\z" => Step::End,
            r"\b" => Step::WordEdge,
            _ if is_quantifier(token) || RARE.iter().any(|it| token.starts_with(it)) => {
                return None;
            }
            _ => Step::Run(Set::new(&(modes.to_owned() + token))?.into(), 1, 1),
        }))
    }
}
