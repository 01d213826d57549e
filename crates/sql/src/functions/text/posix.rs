//! Which of its matches a regular expression takes in PostgreSQL, and what its groups hold.
//!
//! The kernel, like Perl, takes the first choice that leads to a match. PostgreSQL takes the longest
//! match, or the shortest if the pattern starts by being lazy, and then shares it out from the left.

use std::{collections::BTreeSet, iter::Peekable, mem, ops::Range};

use rowplay_expr::kernels::regex::{self, Groups, Regex, Times, is_quantifier};

use crate::session::Session;

/// Offsets in the text.
type Places = BTreeSet<usize>;

pub struct Posix {
    root: Node,
}

struct Node {
    part: Part,
    /// Whether it would rather be long than short, if it has a choice.
    is_greedy: Option<bool>,
    /// Whether some of it is greedy and some lazy.
    is_mixed: bool,
    has_groups: bool,
}

enum Part {
    Character(Regex),
    /// It takes no text, as `^` does not.
    Anchor(Regex),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Group(usize, Box<Node>),
    Repeat(Box<Node>, Times),
}

impl Posix {
    /// Of a pattern that the kernel has accepted after `modes`, such as `(?i)`.
    /// `None` if it has so little choice that the kernel's match is the right one.
    pub fn new(modes: &str, source: &str) -> Result<Option<Posix>, String> {
        let tokens = regex::tokens(source);
        let repeats = tokens.iter().filter(|it| is_quantifier(it)).count();
        let repeats_a_group = tokens
            .windows(2)
            .any(|it| it[0] == ")" && is_quantifier(it[1]));
        if repeats <= 1 && !repeats_a_group && !tokens.contains(&"|") {
            return Ok(None);
        }
        let mut parser = Parser {
            modes,
            tokens: tokens.into_iter().peekable(),
            groups: 0,
        };
        parser.either().map(|root| Some(Posix { root }))
    }

    /// Of a match that is known to begin at `start`. There are `count` groups, the whole among them.
    pub fn groups(
        &self,
        text: &str,
        start: usize,
        count: usize,
        session: &Session,
    ) -> Result<Groups, String> {
        let search = Search {
            text,
            within: start..text.len(),
            goes_back: false,
            session,
        };
        let ends = search.reach(&self.root, [start].into())?;
        let (end, mut groups) = (
            preferred(&self.root, ends).unwrap_or(start),
            vec![None; count],
        );
        groups[0] = Some(start..end);
        search.share(&self.root, start..end, &mut groups)?;
        Ok(groups)
    }
}

fn preferred(node: &Node, ends: impl IntoIterator<Item = usize>) -> Option<usize> {
    match node.is_greedy {
        Some(false) => ends.into_iter().min(),
        _ => ends.into_iter().max(),
    }
}

impl Node {
    /// Without a preference of its own, it has the first that is inside it.
    fn new(part: Part, is_greedy: Option<bool>) -> Node {
        let inner: &[Node] = match &part {
            Part::Sequence(nodes) | Part::Either(nodes) => nodes,
            Part::Group(_, node) | Part::Repeat(node, _) => std::slice::from_ref(&**node),
            Part::Character(_) | Part::Anchor(_) => &[],
        };
        let is_greedy = is_greedy.or(inner.iter().find_map(|it| it.is_greedy));
        Node {
            is_greedy,
            is_mixed: inner.iter().any(|it| it.clashes(is_greedy)),
            has_groups: matches!(part, Part::Group(..)) || inner.iter().any(|it| it.has_groups),
            part,
        }
    }

    fn clashes(&self, is_greedy: Option<bool>) -> bool {
        self.is_mixed || self.is_greedy.zip(is_greedy).is_some_and(|(a, b)| a != b)
    }
}

struct Parser<'p> {
    modes: &'p str,
    tokens: Peekable<std::vec::IntoIter<&'p str>>,
    groups: usize,
}

impl Parser<'_> {
    fn either(&mut self) -> Result<Node, String> {
        let mut branches = vec![self.sequence()?];
        while self.tokens.next() == Some("|") {
            branches.push(self.sequence()?);
        }
        Ok(match branches.len() {
            1 => branches.remove(0),
            _ => Node::new(Part::Either(branches), Some(true)),
        })
    }

    /// Neighbours that have no groups, and agree, get their share of a match together.
    fn sequence(&mut self) -> Result<Node, String> {
        let joined = |nodes| Node::new(Part::Sequence(nodes), None);
        let (mut shares, mut run, mut is_greedy) = (Vec::new(), Vec::new(), None);
        while let Some(token) = self.tokens.next_if(|it| !["|", ")"].contains(it)) {
            let node = self.atom(token)?;
            let node = self.repeated(node)?;
            if node.has_groups || node.clashes(is_greedy) {
                shares.extend([joined(mem::take(&mut run)), node]);
                is_greedy = None;
            } else {
                is_greedy = is_greedy.or(node.is_greedy);
                run.push(node);
            }
        }
        shares.push(joined(run));
        shares.retain(|it| !matches!(&it.part, Part::Sequence(nodes) if nodes.is_empty()));
        Ok(joined(shares))
    }

    fn atom(&mut self, token: &str) -> Result<Node, String> {
        let alone = || regex::compile(&format!("{}{token}", self.modes), token);
        let part = match token {
            "(?:" => return self.either(),
            "(" => {
                self.groups += 1;
                Part::Group(self.groups, self.either()?.into())
            }
            _ if token.starts_with("(?") || is_quantifier(token) => {
                return Err(format!(
                    "{token} is not supported at this place in a regular expression"
                ));
            }
            "^" | "$" | r"\A" | r"\z" | r"\B" => Part::Anchor(alone()?),
            _ if token.starts_with(r"\b") => Part::Anchor(alone()?),
            _ => Part::Character(alone()?),
        };
        Ok(Node::new(part, None))
    }

    fn repeated(&mut self, node: Node) -> Result<Node, String> {
        let Some(token) = self.tokens.next_if(|it| is_quantifier(it)) else {
            return Ok(node);
        };
        let times = Times::of(token)
            .ok_or_else(|| format!("{token} is not supported in a regular expression"))?;
        let is_exact = token.starts_with('{') && !token.contains(',');
        let is_greedy = (!is_exact).then_some(times.is_greedy);
        Ok(match times.most {
            Some(0) => Node::new(Part::Sequence(Vec::new()), None),
            _ => Node::new(Part::Repeat(node.into(), times), is_greedy),
        })
    }
}

#[derive(Clone)]
struct Search<'s> {
    text: &'s str,
    within: Range<usize>,
    goes_back: bool,
    session: &'s Session,
}

impl Search<'_> {
    /// Where a match of the node can end, if it begins at one of these places.
    fn reach(&self, node: &Node, mut places: Places) -> Result<Places, String> {
        if places.is_empty() {
            return Ok(places);
        }
        self.session.spend(places.len())?;
        Ok(match &node.part {
            Part::Character(one) => places
                .into_iter()
                .filter_map(|at| self.pass(one, at))
                .collect(),
            Part::Anchor(anchor) => {
                places.retain(|at| self.holds(anchor, *at));
                places
            }
            Part::Sequence(nodes) => {
                let onward = |places, node| self.reach(node, places);
                match self.goes_back {
                    true => nodes.iter().rev().try_fold(places, onward)?,
                    false => nodes.iter().try_fold(places, onward)?,
                }
            }
            Part::Either(nodes) => {
                let mut all = Places::new();
                for node in nodes {
                    all.extend(self.reach(node, places.clone())?);
                }
                all
            }
            Part::Group(_, node) => self.reach(node, places)?,
            Part::Repeat(node, times) => self.repeat(node, *times, places)?,
        })
    }

    fn repeat(&self, node: &Node, times: Times, places: Places) -> Result<Places, String> {
        let mut fresh = (0..times.least).try_fold(places, |places, _| self.reach(node, places))?;
        let (mut all, mut done) = (fresh.clone(), times.least);
        while !fresh.is_empty() && times.most != Some(done) {
            fresh = self.reach(node, fresh)?;
            fresh.retain(|at| all.insert(*at));
            done += 1;
        }
        Ok(all)
    }

    /// The other side of the next character, if that is the one wanted.
    fn pass(&self, wanted: &Regex, at: usize) -> Option<usize> {
        let bytes = match self.goes_back {
            true => {
                at - self.text[self.within.start..at]
                    .chars()
                    .next_back()?
                    .len_utf8()..at
            }
            false => at..at + self.text[at..self.within.end].chars().next()?.len_utf8(),
        };
        let next = if self.goes_back {
            bytes.start
        } else {
            bytes.end
        };
        wanted.is_match(&self.text[bytes]).then_some(next)
    }

    /// An anchor sees no further than a character to each side.
    fn holds(&self, anchor: &Regex, at: usize) -> bool {
        let start = self.text.floor_char_boundary(at.saturating_sub(1));
        let around = &self.text[start..self.text.ceil_char_boundary(at + 1)];
        anchor
            .find_at(around, at - start)
            .is_some_and(|it| it.start == at - start)
    }

    /// Searches of just these bytes: forwards, and backwards.
    fn of(&self, bytes: &Range<usize>) -> [Self; 2] {
        [false, true].map(|goes_back| Search {
            within: bytes.clone(),
            goes_back,
            ..*self
        })
    }

    /// Where the node would rather end, of the places from which the rest can go on.
    fn end_of(
        &self,
        node: &Node,
        start: usize,
        rest: impl Fn(&usize) -> bool,
    ) -> Result<usize, String> {
        let ends = self.reach(node, [start].into())?;
        Ok(preferred(node, ends.into_iter().filter(rest)).unwrap_or(self.within.end))
    }

    /// Shares out among its groups the bytes that a node has matched.
    fn share(&self, node: &Node, bytes: Range<usize>, groups: &mut Groups) -> Result<(), String> {
        let ([forth, back], Range { mut start, end }) = (self.of(&bytes), bytes.clone());
        let fits = |node| Ok::<_, String>(forth.reach(node, [bytes.start].into())?.contains(&end));
        match &node.part {
            _ if !node.has_groups => {}
            Part::Character(_) | Part::Anchor(_) => {}
            Part::Group(number, inner) => {
                groups[*number] = Some(start..end);
                self.share(inner, start..end, groups)?;
            }
            Part::Either(branches) => {
                for branch in branches {
                    if fits(branch)? {
                        return self.share(branch, start..end, groups);
                    }
                }
            }
            Part::Sequence(nodes) => {
                let mut rests = vec![Places::from([end])];
                for node in nodes[1..].iter().rev() {
                    rests.push(back.reach(node, rests[rests.len() - 1].clone())?);
                }
                for (node, rest) in nodes.iter().zip(rests.iter().rev()) {
                    let next = forth.end_of(node, start, |at| rest.contains(at))?;
                    self.share(node, start..next, groups)?;
                    start = next;
                }
            }
            // Only the last time round counts. If there must be one, the others go first, together.
            Part::Repeat(inner, times) if times.least > 0 => {
                let others = forth.repeat(inner, times.less(1), [start].into())?;
                let last = back.reach(inner, [end].into())?;
                let next = preferred(node, others.intersection(&last).copied());
                self.share(inner, next.unwrap_or(start)..end, groups)?;
            }
            Part::Repeat(inner, _) if start == end => {
                if inner.is_greedy != Some(false) && fits(inner)? {
                    self.share(inner, start..end, groups)?;
                }
            }
            Part::Repeat(inner, times) => {
                let mut rest = Places::new();
                for done in 1.. {
                    if done == 1 || times.most.is_some() {
                        rest = back.repeat(inner, times.less(done), [end].into())?;
                    }
                    match forth.end_of(inner, start, |at| *at > start && rest.contains(at))? {
                        next if next < end => start = next,
                        _ => break,
                    }
                }
                self.share(inner, start..end, groups)?;
            }
        }
        Ok(())
    }
}
