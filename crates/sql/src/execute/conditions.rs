//! Sorts a join's conditions into what must be equal, what must lie within bounds, and the rest.

use rowplay_ops::{collation::Collation, matcher::Comparison};

use super::Frame;
use crate::plan::{Expr, Node, Test};

/// A comparison of something of one side with something of the other.
#[derive(Clone, Copy)]
pub struct Term<'e> {
    pub whole: &'e Expr,
    pub sides: [&'e Expr; 2],
    pub test: Test,
}

impl<'e> Term<'e> {
    pub fn of(
        whole: &'e Expr,
        is_first: impl Fn(&Expr) -> bool,
        is_second: impl Fn(&Expr) -> bool,
    ) -> Option<Term<'e>> {
        let (test, sides) = match (&whole.node, &whole.args[..]) {
            (Node::Compare(test), [a, b]) => (*test, [a, b]),
            (Node::Or, [a, b]) => both_or_neither(a, b).or_else(|| both_or_neither(b, a))?,
            _ => return None,
        };
        let term = Term { whole, sides, test };
        [term, term.mirrored()]
            .into_iter()
            .find(|it| is_first(it.sides[0]) && is_second(it.sides[1]))
    }

    /// Whether a sorted index can serve it.
    pub fn is_exact_bound(&self) -> bool {
        self.test.comparison.is_bound() && self.test.collation == Collation::EXACT
    }

    fn mirrored(mut self) -> Term<'e> {
        self.sides.reverse();
        self.test.comparison = self.test.comparison.mirrored();
        self
    }

    /// With this side first.
    pub(super) fn from(self, side: usize) -> Term<'e> {
        if side == 0 { self } else { self.mirrored() }
    }
}

/// `a = b OR (a IS NULL AND b IS NULL)`, as it is written where there is no `IS NOT DISTINCT FROM`.
fn both_or_neither<'e>(equal: &'e Expr, nulls: &Expr) -> Option<(Test, [&'e Expr; 2])> {
    let (Node::Compare(test), [a, b]) = (&equal.node, &equal.args[..]) else {
        return None;
    };
    let tests = |side: &Expr| {
        nulls
            .args
            .iter()
            .any(|it| it.node == Node::IsNull && it.args[0] == *side)
    };
    let is_it = nulls.node == Node::And && nulls.args.len() == 2 && tests(a) && tests(b) && a != b;
    let test = Test {
        nulls_match: true,
        ..*test
    };
    (is_it && test.comparison == Comparison::Equal).then_some((test, [a, b]))
}

#[derive(Default)]
pub struct Conditions<'e> {
    pub keys: Vec<Term<'e>>,
    pub bounds: Vec<Term<'e>>,
    pub rest: Vec<&'e Expr>,
}

impl<'e> Conditions<'e> {
    /// Each term has first what is of `first`.
    pub fn of(all: impl IntoIterator<Item = &'e Expr>, first: &Frame) -> Conditions<'e> {
        let is_only_of = |is_first: bool| {
            move |side: &Expr| {
                side.reads(|_| true)
                    && !side.reads(|id| first.has(id) != is_first)
                    && !side.is_volatile()
            }
        };
        let mut conditions = Conditions::default();
        for condition in all {
            match Term::of(condition, is_only_of(true), is_only_of(false)) {
                Some(term) if term.test.comparison == Comparison::Equal => {
                    conditions.keys.push(term)
                }
                Some(term) if term.test.comparison.is_bound() => conditions.bounds.push(term),
                _ => conditions.rest.push(condition),
            }
        }
        conditions
    }

    /// An `OR` whose arms are best joined one by one, since nothing else narrows the pairs.
    pub fn alternatives(&self) -> Option<&'e Expr> {
        let found = self
            .rest
            .iter()
            .find(|it| it.node == Node::Or && !it.is_volatile());
        found
            .copied()
            .filter(|_| self.keys.is_empty() && self.bounds.is_empty())
    }

    /// An `OR` each of whose arms would narrow the pairs, if it were joined by itself.
    pub fn narrowing(&self, first: &Frame) -> Option<&'e Expr> {
        let narrows = |arm: &Expr| {
            let is_of_one =
                |it: &Expr| !it.reads(|id| first.has(id)) || !it.reads(|id| !first.has(id));
            let own = Conditions::of(arm.conjuncts(), first);
            own.rest.len() < arm.conjuncts().len() || own.rest.into_iter().any(is_of_one)
        };
        let is_it =
            |it: &&Expr| it.node == Node::Or && !it.is_volatile() && it.args.iter().all(narrows);
        self.rest.iter().copied().find(is_it)
    }

    pub fn all(&self) -> impl Iterator<Item = &'e Expr> {
        let terms = self.keys.iter().chain(&self.bounds);
        terms.map(|it| it.whole).chain(self.rest.iter().copied())
    }

    /// Whether all its bounds are on this value of the right side.
    pub fn bounds_only(&self, value: &Expr, collation: Collation) -> bool {
        self.bounds
            .iter()
            .all(|it| it.sides[1] == value && it.test.collation == collation)
    }

    /// Whether all but its keys are bounds on one value of the right side.
    pub fn can_be_ranges(&self) -> bool {
        let bounded = self.most_bounded(1).map_or(0, |(_, count)| count);
        self.rest.is_empty() && bounded == self.bounds.len()
    }

    /// A bound on the value of this side that has the most, and how many that has.
    pub fn most_bounded(&self, side: usize) -> Option<(usize, usize)> {
        let count = |term: &Term| {
            self.bounds
                .iter()
                .filter(|it| bounds_the_same(it, term, side))
                .count()
        };
        self.bounds
            .iter()
            .map(count)
            .enumerate()
            .rev()
            .max_by_key(|(_, count)| *count)
    }
}

pub fn bounds_the_same(a: &Term, b: &Term, side: usize) -> bool {
    a.sides[side] == b.sides[side] && a.test.collation == b.test.collation
}
