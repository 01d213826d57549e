//! The functions on numbers that the dialects share.

use rowplay_plan::{Expr, Function};
use rowplay_table::Type;

use super::call::{Call, counted, int, text};
use crate::{
    kernels::numbers::{self, Arithmetic},
    lower::{Lowered, operators},
};

/// How a number loses places.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortening {
    Round,
    Truncate,
}

fn float(function: Function, args: impl Into<Vec<Expr>>) -> Expr {
    Expr::call(function, args, Type::Float)
}

impl Call<'_, '_, '_> {
    pub fn sign(&self) -> Expr {
        counted(Function::Sign, [self.arg(0)])
    }

    /// The first argument, to as many places as the second says, or to none.
    pub fn shortened(&mut self, how: Shortening) -> Lowered {
        let (number, rounds) = (self.arg(0), how == Shortening::Round);
        if number.ty == Type::Float && self.count() > 1 && self.args[1].value().is_none() {
            let function = if rounds {
                Function::RoundFloat
            } else {
                Function::TruncateFloat
            };
            return Ok(float(function, [number, self.arg(1)]));
        }
        let places = self.fixed_places()?;
        Ok(match rounds {
            true => number.round(places),
            false => number.truncate(places),
        })
    }

    /// What the second argument says, or 0.
    pub fn fixed_places(&mut self) -> Lowered<i32> {
        let places = Expr::literal(self.fixed(1, "count of places")?).integer_value();
        Ok(numbers::places(places.unwrap_or(0)).clamp(-38, 38))
    }

    pub fn arithmetic(&mut self, operation: Arithmetic, sides: [Expr; 2]) -> Lowered {
        operators::arithmetic(
            self.walker,
            operation,
            sides,
            (self.node.ty, &self.node.span),
        )
    }

    pub fn square_root(&mut self) -> Expr {
        let number = self.shared(0);
        let is_negative = number.clone().below(int(0));
        self.fail(
            is_negative.clone(),
            text("a negative number has no square root"),
        );
        float(Function::SquareRoot, [number.only_if(!is_negative)])
    }

    pub fn exponential(&mut self) -> Expr {
        let result = float(Function::Exp, [self.shared(0)]);
        self.finite(result)
    }

    /// The row fails where the float is infinite.
    pub fn finite(&mut self, result: Expr) -> Expr {
        let is_infinite = result.clone().is_infinite();
        self.fail(is_infinite, text(&numbers::overflow(Type::Float).message));
        result
    }

    pub fn power(&mut self, exponent: Expr) -> Expr {
        let (base, exponent) = (self.shared(0), self.walker.shared(exponent));
        let is_zero = base.clone().equals(int(0));
        self.fail(
            is_zero.and(exponent.clone().below(int(0))),
            text("zero has no negative powers"),
        );
        if exponent.ty != Type::Integer {
            let is_broken = !exponent.clone().remainder(int(1)).equals(int(0));
            let message = text("a negative number has only whole powers");
            self.fail(base.clone().below(int(0)).and(is_broken), message);
        }
        // No exact number is large enough to overflow by a small power.
        let is_safe = base.ty != Type::Float && matches!(exponent.integer_value(), Some(0..=8));
        let result = float(Function::Power, [base, exponent]);
        if is_safe { result } else { self.finite(result) }
    }

    /// NULL unless the argument is above 0.
    pub fn logarithm(&mut self, function: Function, at: usize) -> Expr {
        let number = self.shared(at);
        float(function, [number.clone().only_if(number.above(int(0)))])
    }
}
