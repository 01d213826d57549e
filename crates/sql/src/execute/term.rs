//! A comparison that an index or a join may serve.

use rowplay_ops::{collation::Collation, matcher::Comparison};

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
