//! Sorts a join's conditions into what must be equal, what must lie within bounds, and the rest.

use std::cmp::Ordering;

use rowplay_ops::{collation::Collation, matcher::Comparison};

use super::{Frame, band::Band, term::Term};
use crate::plan::{Expr, Node, Test};

/// A value of one side, and how it is sorted.
pub type Bounded<'e> = (&'e Expr, Collation);

#[derive(Default)]
pub struct Conditions<'e> {
    pub keys: Vec<Term<'e>>,
    pub bounds: Vec<Term<'e>>,
    pub rest: Vec<&'e Expr>,
    /// For each side, those of the rest that leave a range of it, if it is sorted.
    pub bands: [Vec<Band<'e>>; 2],
    /// For each side, those of the rest that read nothing else, as an outer join may have.
    pub filters: [Vec<&'e Expr>; 2],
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
        conditions.bands = [true, false].map(|is_first| {
            let band = |it: &&'e Expr| Band::of(it, &|id| first.has(id) == is_first);
            conditions.rest.iter().filter_map(band).collect()
        });
        conditions.filters = [true, false].map(|is_first| {
            let is_filter = |it: &&Expr| is_only_of(is_first)(it) && !it.has_subquery();
            conditions.rest.iter().copied().filter(is_filter).collect()
        });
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
            .filter(|_| self.keys.is_empty() && self.edges(1).next().is_none())
    }

    /// An `OR` each of whose arms would narrow the pairs, if it were joined by itself.
    pub fn narrowing(&self, first: &Frame) -> Option<&'e Expr> {
        let narrows = |arm: &Expr| {
            let is_of_one =
                |it: &Expr| !it.reads(|id| first.has(id)) || !it.reads(|id| !first.has(id));
            let own = Conditions::of(arm.conjuncts(), first);
            own.rest.len() < arm.conjuncts().len()
                || own.edges(1).next().is_some()
                || own.rest.into_iter().any(is_of_one)
        };
        let is_it =
            |it: &&Expr| it.node == Node::Or && !it.is_volatile() && it.args.iter().all(narrows);
        self.rest.iter().copied().find(is_it)
    }

    pub fn all(&self) -> impl Iterator<Item = &'e Expr> {
        let terms = self.keys.iter().chain(&self.bounds);
        terms.map(|it| it.whole).chain(self.rest.iter().copied())
    }

    /// Whether it has only keys.
    pub fn is_plain(&self) -> bool {
        self.bounds.is_empty() && self.rest.is_empty()
    }

    /// For each limit that it sets to a value of this side, that value.
    fn edges(&self, side: usize) -> impl Iterator<Item = Bounded<'e>> {
        let bands = self.bands[side].iter();
        let edges = bands.flat_map(|it| vec![(it.value, Collation::EXACT); it.edge_count()]);
        self.bounds
            .iter()
            .map(move |it| bounded(it, side))
            .chain(edges)
    }

    /// The value of this side that has the most limits, and how many that has.
    pub fn most_bounded(&self, side: usize) -> Option<(Bounded<'e>, usize)> {
        let count = |value| self.edges(side).filter(|it| *it == value).count();
        // Two bounds are both served, as where periods overlap, and a band may be far wider.
        let is_bounded = |value: &Bounded| self.bounds.iter().any(|it| bounded(it, side) == *value);
        let values = self
            .edges(side)
            .filter(|it| self.bounds.len() < 2 || is_bounded(it));
        let all = values.map(|value| (value, count(value)));
        all.reduce(|best, other| if other.1 > best.1 { other } else { best })
    }

    /// Whether all but its keys, and the other side's filters, are limits to this value of this side.
    pub fn bounds_only(&self, side: usize, value: Bounded) -> bool {
        let bands = &self.bands[side];
        self.edges(side).all(|it| it == value)
            && bands.len() + self.filters[1 - side].len() == self.rest.len()
            && bands.iter().all(Band::is_exact)
    }

    /// Whether each row's matches on this side are a range, once that is grouped and sorted.
    pub fn leave_a_range(&self, side: usize) -> bool {
        let best = self.most_bounded(side);
        best.map_or(self.is_plain(), |(value, _)| self.bounds_only(side, value))
    }
}

pub fn bounded<'e>(term: &Term<'e>, side: usize) -> Bounded<'e> {
    (term.sides[side], term.test.collation)
}

/// The conditions as alternatives that each [leave a range](Conditions::leave_a_range) of this side,
/// and of which no two hold for one pair. `a <> b` is `a < b` or `a > b`.
pub fn as_ranges(all: &[Expr], first: &Frame, side: usize) -> Option<Vec<Vec<Expr>>> {
    const MOST_ARMS: usize = 8;
    let leave_a_range = |all: &[Expr]| Conditions::of(all, first).leave_a_range(side);
    if leave_a_range(all) {
        return Some(vec![all.to_vec()]);
    }
    let (at, arms) = all.iter().enumerate().find_map(|(at, it)| match it.node {
        Node::Or if it.args.len() <= MOST_ARMS => Some((at, it.args.clone())),
        Node::Compare(test) if test.comparison == Comparison::NotEqual && !test.nulls_match => {
            let arm = |comparison| {
                Expr::condition(Node::Compare(Test { comparison, ..test }), it.args.clone())
            };
            Some((at, vec![arm(Comparison::Less), arm(Comparison::Greater)]))
        }
        _ => None,
    })?;
    let are_apart = (0..arms.len()).all(|at| arms[..at].iter().all(|it| excludes(it, &arms[at])));
    let whole = |arm: &Expr| [&all[..at], arm.conjuncts(), &all[at + 1..]].concat();
    let parts = Vec::from_iter(arms.iter().map(whole));
    (are_apart && parts.iter().all(|it| leave_a_range(it))).then_some(parts)
}

/// Whether they compare the same two values, and want those in different orders.
fn excludes(one: &Expr, other: &Expr) -> bool {
    let clashes = |a: &Expr, b: &Expr| {
        let a = Term::of(a, |_| true, |_| true)?;
        let b = Term::of(b, |it| it == a.sides[0], |it| it == a.sides[1])?;
        let both = |order| a.test.comparison.accepts(order) && b.test.comparison.accepts(order);
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        let are_plain = !a.test.nulls_match && !b.test.nulls_match;
        Some(are_plain && a.test.collation == b.test.collation && !orders.into_iter().any(both))
    };
    let mut terms = one.conjuncts().iter();
    terms.any(|a| {
        other
            .conjuncts()
            .iter()
            .any(|b| clashes(a, b) == Some(true))
    })
}
