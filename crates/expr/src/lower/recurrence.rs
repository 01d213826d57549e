//! What a row does to a variable, found from the algebra of its formula.
//!
//! A row either resets the variable to a value, or combines a value with it. If every row combines
//! in the same way, the variable is an aggregate of the rows since the last reset.

use rowplay_plan::{Arithmetic, Comparison, Expr, Function, Node};
use rowplay_table::Type;

use super::{
    nodes::reads_previous,
    operators::{JOINED, concatenate, concatenate_present},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Combine {
    Add,
    Append,
    Max,
    Min,
    /// The variable stays as it is, unless that is NULL.
    First,
}

/// What becomes of a variable that is NULL, when a value is combined with it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Stay,
    GiveWay,
}

pub(super) struct Update {
    /// True on the rows that reset it.
    pub reset: Expr,
    /// To combine NULL changes nothing, but that it makes NULL of a sum or a text where NULLs stay.
    pub value: Expr,
    /// `None` if the rows that do not reset it leave it alone.
    pub how: Option<(Combine, Nulls)>,
}

/// How many conditions may be taken apart, each of which can double the work.
const MOST_SPLITS: usize = 400;

struct Solver<'s> {
    previous: &'s Expr,
    splits: usize,
}

impl Update {
    /// `next` is the variable after a row, in terms of the one before. `start` is the first.
    pub fn of(next: &Expr, previous: &Expr, start: &Expr) -> Option<Update> {
        let mut solver = Solver {
            previous,
            splits: 0,
        };
        let mut next = plain(next.clone());
        // One that takes each value that differs can never become NULL.
        if let (Node::Case, [test, then, otherwise]) = (&next.node, &next.args[..])
            && !start.is_null()
            && solver.compared(test) == Some((Comparison::NotEqual, then))
            && otherwise == previous
        {
            next = Expr::call(
                Function::Coalesce,
                [then.clone(), previous.clone()],
                next.ty,
            );
        }
        let mut update = solver.solve(&next)?;
        let nothing = match update.how {
            Some((Combine::Add, Nulls::Stay)) => Expr::integer(0),
            Some((Combine::Append, Nulls::Stay)) => Expr::text(""),
            _ => Expr::null(previous.ty),
        };
        update.value = on_results(update.value, &|it| match reads_previous(&it) {
            true => nothing.clone(),
            false => it,
        });
        Some(update)
    }

    fn combining(combine: Combine, nulls: Nulls, value: Expr) -> Update {
        Update {
            reset: Expr::boolean(false),
            value,
            how: Some((combine, nulls)),
        }
    }
}

/// Without the casts that change no value.
fn plain(expr: Expr) -> Expr {
    expr.replacing(&|part| match (&part.node, &part.args[..], part.ty) {
        (Node::Cast | Node::TryCast, [inner], Type::Decimal(_))
            if matches!(inner.ty, Type::Decimal(_))
                && inner.digits().1 == part.digits().1
                && reads_previous(inner) =>
        {
            Some(plain(inner.clone()))
        }
        _ => None,
    })
}

/// Changes each result that a value may be. The variable itself stands for "nothing" among them.
fn on_results(value: Expr, change: &dyn Fn(Expr) -> Expr) -> Expr {
    if value.node != Node::Case || !reads_previous(&value) {
        return change(value);
    }
    let mut args = value.args;
    let otherwise = on_results(args.pop().expect("it has a last result"), change);
    let arm = |arm: &[Expr]| (arm[0].clone(), on_results(arm[1].clone(), change));
    Expr::case(args.chunks(2).map(arm), otherwise)
}

impl Solver<'_> {
    fn solve(&mut self, next: &Expr) -> Option<Update> {
        if next == self.previous || !reads_previous(next) {
            return Some(Update {
                reset: Expr::boolean(next != self.previous),
                value: next.clone(),
                how: None,
            });
        }
        let is_own = |it: &Expr| it == self.previous;
        match (&next.node, &next.args[..]) {
            (Node::Case, [test, then, rest @ ..]) => {
                let otherwise = match rest {
                    [only] => only.clone(),
                    _ => Expr::new(Node::Case, rest, next.ty),
                };
                self.choose(test, then, &otherwise)
            }
            (Node::Call(Function::Coalesce), [first, second]) => {
                self.choose(&first.clone().null_test(), second, first)
            }
            (Node::Arithmetic(Arithmetic::Add), [a, b]) if !reads_previous(a) => {
                self.add(b, a.clone())
            }
            (Node::Arithmetic(Arithmetic::Add), [a, b]) => self.add(a, b.clone()),
            (Node::Arithmetic(Arithmetic::Subtract), [a, b]) => self.add(a, -b.clone()),
            (Node::Call(Function::Concatenate), [first, rest @ ..]) => {
                let join = |a, b| Expr::concatenate([a, b]);
                self.strictly(
                    Combine::Append,
                    first,
                    Expr::concatenate(rest.to_vec()),
                    &join,
                )
            }
            (Node::Call(Function::ConcatenatePresent), [first, rest @ ..]) => {
                self.append(first, concatenate_present(rest.to_vec()))
            }
            (Node::Macro(it), [first, rest]) if it.name == JOINED => {
                self.append(first, rest.clone())
            }
            (Node::Call(extreme @ (Function::Greatest | Function::Least)), [a, b]) => {
                let other = if is_own(a) { b } else { a };
                let combine = match extreme {
                    Function::Greatest => Combine::Max,
                    _ => Combine::Min,
                };
                ((is_own(a) || is_own(b)) && !reads_previous(other))
                    .then(|| Update::combining(combine, Nulls::GiveWay, other.clone()))
            }
            _ => None,
        }
    }

    fn add(&mut self, sum: &Expr, term: Expr) -> Option<Update> {
        self.strictly(Combine::Add, sum, term, &|a, b| a + b)
    }

    /// An operation that gives NULL if a side is.
    fn strictly(
        &mut self,
        combine: Combine,
        left: &Expr,
        right: Expr,
        join: &dyn Fn(Expr, Expr) -> Expr,
    ) -> Option<Update> {
        let mut update = self.solve(left).filter(|_| !reads_previous(&right))?;
        match update.how {
            None => update.how = Some((combine, Nulls::Stay)),
            Some(how) if how == (combine, Nulls::Stay) => {}
            Some(how) if how.0 == combine && update.value.is_never_null() => {
                update.reset = update.reset.or(right.clone().null_test());
            }
            Some(_) => return None,
        }
        update.value = on_results(update.value, &|it| match reads_previous(&it) {
            true => right.clone(),
            false => join(it, right.clone()),
        });
        Some(update)
    }

    /// Joins text, and skips a side that is NULL.
    fn append(&mut self, left: &Expr, right: Expr) -> Option<Update> {
        let mut update = self.solve(left).filter(|_| !reads_previous(&right))?;
        let how = (Combine::Append, Nulls::GiveWay);
        (*update.how.get_or_insert(how) == how).then_some(())?;
        update.value = on_results(update.value, &|it| match reads_previous(&it) {
            true => right.clone(),
            false => concatenate(it, right.clone()),
        });
        Some(update)
    }

    /// How a test compares a value with the variable, and the value.
    fn compared<'e>(&self, test: &'e Expr) -> Option<(Comparison, &'e Expr)> {
        use Comparison::*;
        let (comparison, a, b) = match (&test.node, &test.args[..]) {
            (Node::Compare(comparison), [a, b]) => (*comparison, a, b),
            (Node::Same, [a, b]) => (Equal, a, b),
            _ => return None,
        };
        let (comparison, other) = match comparison {
            _ if b == self.previous => (comparison, a),
            _ if a != self.previous => return None,
            Less | LessOrEqual => (Greater, b),
            Greater | GreaterOrEqual => (Less, b),
            Equal | NotEqual => (comparison, b),
        };
        (!reads_previous(other)).then_some((comparison, other))
    }

    fn choose(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Option<Update> {
        self.splits += 1;
        if self.splits > MOST_SPLITS {
            return None;
        }
        if !reads_previous(test) {
            return either(test, self.solve(then)?, self.solve(otherwise)?);
        }
        let nested = |test: Expr| test.choose(then.clone(), otherwise.clone());
        match (&test.node, &test.args[..]) {
            (Node::Or, [first, rest @ ..]) => {
                self.choose(first, then, &nested(Expr::any(rest.to_vec())))
            }
            (Node::And, terms) => {
                // What does not read the variable goes outside.
                let at = terms.iter().position(|it| !reads_previous(it)).unwrap_or(0);
                let rest = [&terms[..at], &terms[at + 1..]].concat();
                self.choose(&terms[at], &nested(Expr::all(rest)), otherwise)
            }
            (Node::Same, [inner, truth]) if truth.is_always_true() => {
                self.choose(inner, then, otherwise)
            }
            (Node::Not, [inner]) if inner.is_never_null() => self.choose(inner, otherwise, then),
            (Node::IsNull, [value]) if value == self.previous => self.unless_null(then, otherwise),
            _ => self.by_comparison(test, then, otherwise),
        }
    }

    /// `if_null` where the variable is NULL, and else `otherwise`.
    fn unless_null(&mut self, if_null: &Expr, otherwise: &Expr) -> Option<Update> {
        if reads_previous(if_null) {
            return None;
        }
        if otherwise == self.previous {
            let combine = match if_null.value() {
                Some(zero) if zero.as_float() == Some(0.0) => Combine::Add,
                Some(empty) if empty.as_text() == Some("") => Combine::Append,
                _ => Combine::First,
            };
            return Some(Update::combining(combine, Nulls::GiveWay, if_null.clone()));
        }
        let mut update = self.solve(otherwise)?;
        let (combine, nulls) = update.how.filter(|_| !reads_previous(&update.value))?;
        let is_strict = matches!(combine, Combine::Add | Combine::Append);
        let is_same = |a: &Expr, b: &Expr| a == b || a.clone().equals(b.clone()).is_always_true();
        if if_null.is_null() && update.reset.is_never_true() && (nulls == Nulls::Stay || !is_strict)
        {
            update.how = Some((combine, Nulls::Stay)).filter(|_| combine != Combine::First);
            return update.how.is_some().then_some(update);
        }
        is_same(if_null, &update.value).then_some(())?;
        if is_strict && nulls == Nulls::Stay {
            update.reset = update.reset.or(update.value.clone().null_test());
        }
        update.how = Some((combine, Nulls::GiveWay));
        Some(update)
    }

    fn by_comparison(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Option<Update> {
        let (comparison, other) = self.compared(test)?;
        let is_own = |it: &Expr| it == self.previous;
        let is_other = |it: &Expr| {
            it == other || it.node == Node::Cast && it.args[0] == *other && keeps_value(it)
        };
        let [higher, lower] = match comparison {
            Comparison::Greater | Comparison::GreaterOrEqual => [Combine::Max, Combine::Min],
            Comparison::Less | Comparison::LessOrEqual => [Combine::Min, Combine::Max],
            // Where they are equal, either will do.
            Comparison::Equal if is_own(then) && is_other(otherwise) => {
                return self.solve(otherwise);
            }
            Comparison::Equal if is_other(then) && is_own(otherwise) => {
                return self.solve(otherwise);
            }
            _ => return None,
        };
        if is_other(then) && is_own(otherwise) {
            return Some(Update::combining(higher, Nulls::Stay, then.clone()));
        }
        let mut update = Update::combining(lower, Nulls::GiveWay, otherwise.clone());
        update.reset = otherwise.clone().null_test();
        (is_own(then) && is_other(otherwise)).then_some(update)
    }
}

/// Whether a cast only widens.
fn keeps_value(cast: &Expr) -> bool {
    match (cast.args[0].ty, cast.ty) {
        (Type::Integer, Type::Decimal(_) | Type::Float) => true,
        (from, to) => (from, to) == (Type::Date, Type::Timestamp),
    }
}

/// The one update where a test that does not read the variable is true, and else the other.
fn either(test: &Expr, then: Update, otherwise: Update) -> Option<Update> {
    let how = match (then.how, otherwise.how) {
        (Some(a), Some(b)) if a != b => return None,
        (a, b) => a.or(b),
    };
    let (a, b) = (then.reset, otherwise.reset);
    let reset = match (a.value().is_some(), b.value().is_some()) {
        _ if a == b => a,
        (true, _) if a.is_always_true() => test.clone().or(b),
        (true, _) => test.is_not_true().and(b),
        (_, true) if b.is_always_true() => test.is_not_true().or(a),
        (_, true) => test.clone().and(a),
        _ => test.clone().choose(a, b),
    };
    let value = match then.value == otherwise.value {
        true => then.value,
        false => test.clone().choose(then.value, otherwise.value),
    };
    Some(Update { reset, value, how })
}
