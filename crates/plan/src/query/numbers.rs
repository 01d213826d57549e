//! Exact arithmetic, and the precision and the scale of decimals.

use std::ops::{Add, Mul, Neg, Sub};

use rowplay_table::{Decimal, Rest, Type, Value};

use super::{Expr, Node};
use crate::Function;

/// The operations that every target does exactly. Division is a [`Function`](crate::Function).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
}

/// The digits of a decimal that an engine keeps in a machine word.
const SHORT: u8 = 18;

/// The type, or for a decimal of no fixed scale, one that holds all these values.
pub fn settled_type<'a>(ty: Type, values: impl IntoIterator<Item = Value<'a>>) -> Type {
    if ty != Type::DECIMAL {
        return ty;
    }
    let (mut whole, mut scale) = (0, 0);
    for value in values.into_iter().filter_map(|it| it.as_decimal()) {
        whole = whole.max(value.digits().saturating_sub(value.scale()));
        scale = scale.max(value.scale());
    }
    match whole + scale {
        ..=SHORT => Type::Decimal(Some((SHORT, scale))),
        _ => Type::Decimal(Some((Decimal::MAX_DIGITS, scale))),
    }
}

/// The type that holds the values of both.
pub fn common_type(a: Type, b: Type) -> Type {
    match a.widen(b) {
        Some(Type::DECIMAL) => {
            let ((whole, scale), (other_whole, other_scale)) = (digits(a), digits(b));
            decimal_type(whole.max(other_whole), scale.max(other_scale))
        }
        ty => ty.unwrap_or(a),
    }
}

/// With so many digits before the point, as far as there is room, and so many after it.
pub fn decimal_type(whole: u8, scale: u8) -> Type {
    let precision = (whole + scale).clamp(1, Decimal::MAX_DIGITS);
    Type::Decimal(Some((precision, scale.min(precision))))
}

fn digits(ty: Type) -> (u8, u8) {
    match ty {
        Type::Decimal(Some((precision, scale))) => (precision - scale, scale),
        _ => (19, 0),
    }
}

impl Expr {
    /// The most digits that an exact number has before its point, and how many after it.
    pub fn digits(&self) -> (u8, u8) {
        match self.exact_value() {
            Some(it) => (it.digits().saturating_sub(it.scale()), it.scale()),
            None => digits(self.ty),
        }
    }

    pub fn exact_value(&self) -> Option<Decimal> {
        self.value()
            .filter(|it| it.ty() != Type::Float)?
            .as_decimal()
    }

    pub fn integer_value(&self) -> Option<i64> {
        match self.value()? {
            Value::Integer(integer) => Some(*integer),
            _ => None,
        }
    }

    pub fn float(float: f64) -> Expr {
        Expr::literal(Value::Float(float))
    }

    /// Ten to this power, as an exact number.
    pub fn power_of_ten(exponent: i32) -> Expr {
        let power = Decimal::parse(&format!("1e{}", exponent.clamp(-38, 37))).unwrap_or_default();
        match power.to_i64().filter(|_| exponent >= 0) {
            Some(whole) => Expr::integer(whole),
            None => Expr::literal(Value::Decimal(power)),
        }
    }

    /// With every place. An overflow stops the run.
    pub fn arithmetic(self, operation: Arithmetic, other: Expr) -> Expr {
        let ((whole, scale), (other_whole, other_scale)) = (self.digits(), other.digits());
        let ty = match (common_type(self.ty, other.ty), operation) {
            (Type::Decimal(_), Arithmetic::Multiply) => {
                decimal_type(whole + other_whole, scale + other_scale)
            }
            (Type::Decimal(_), _) => {
                decimal_type(whole.max(other_whole) + 1, scale.max(other_scale))
            }
            (ty, _) => ty,
        };
        let (a, b) = (self.integer_value(), other.integer_value());
        let (folded, neutral) = match operation {
            Arithmetic::Add => (a.zip(b).and_then(|(a, b)| a.checked_add(b)), 0_i64),
            Arithmetic::Subtract => (a.zip(b).and_then(|(a, b)| a.checked_sub(b)), 0),
            Arithmetic::Multiply => (a.zip(b).and_then(|(a, b)| a.checked_mul(b)), 1),
        };
        let is_neutral = |it: &Expr, rest: &Expr| {
            let keeps_type = it.ty == Type::Integer || rest.ty.without_size() == Type::DECIMAL;
            keeps_type
                && it
                    .exact_value()
                    .is_some_and(|it| it.scale() == 0 && it == neutral.into())
        };
        match folded {
            Some(result) => Expr::integer(result),
            None if self.is_null() || other.is_null() => Expr::null(ty),
            None if is_neutral(&other, &self) => self,
            None if is_neutral(&self, &other) && operation != Arithmetic::Subtract => other,
            None => Expr::new(Node::Arithmetic(operation), [self, other], ty),
        }
    }

    /// As a float. Here and in the next three, the divisor must not be zero: see
    /// [`Expr::unless_zero`].
    pub fn divide(self, other: Expr) -> Expr {
        let places = self.digits().1.max(other.digits().1);
        let is_decimal = matches!(common_type(self.ty, other.ty), Type::Decimal(_));
        match is_decimal {
            // Made whole, they would overflow, and have more digits than a float anyway.
            true if places > 9 => self.cast(Type::Float).divide(other),
            true => {
                let factor = Expr::power_of_ten(places.into());
                Expr::call(Function::Ratio, [self, other, factor], Type::Float)
            }
            false => Expr::call(Function::Divide, [self, other], Type::Float),
        }
    }

    /// Of integers, toward zero.
    pub fn divide_whole(self, other: Expr) -> Expr {
        match other.integer_value() {
            Some(1) => self,
            _ => Expr::call(Function::DivideIntegers, [self, other], Type::Integer),
        }
    }

    /// Of exact numbers, as a decimal with so many places.
    pub fn quotient(self, other: Expr, places: u8, rest: Rest) -> Expr {
        let ty = decimal_type(self.digits().0 + other.digits().1 + 1, places);
        let unit = Value::Decimal(Decimal::new(1, places).unwrap_or_default());
        let function = match rest {
            Rest::Rounded => Function::RoundedQuotient,
            Rest::CutOff => Function::CutQuotient,
        };
        Expr::call(function, [self, other, Expr::literal(unit)], ty)
    }

    /// With the sign of `self`.
    pub fn remainder(self, other: Expr) -> Expr {
        let ty = common_type(self.ty, other.ty);
        Expr::call(Function::Remainder, [self, other], ty)
    }

    /// NULL for zero.
    pub fn unless_zero(self) -> Expr {
        self.unless(Expr::integer(0))
    }

    /// Halves go away from zero, and a float counts for 15 digits. Negative places round to tens.
    pub fn round(self, places: i32) -> Expr {
        self.shorten(places, [Function::Round, Function::RoundFloat])
    }

    /// The same, toward zero.
    pub fn truncate(self, places: i32) -> Expr {
        self.shorten(places, [Function::Truncate, Function::TruncateFloat])
    }

    fn shorten(self, places: i32, [exactly, of_float]: [Function; 2]) -> Expr {
        let ((whole, scale), count) = (self.digits(), Expr::integer(places.into()));
        let ty = match self.ty {
            Type::Float => return Expr::call(of_float, [self, count], Type::Float),
            _ if places >= scale.into() || self.is_null() => return self,
            Type::Decimal(_) => decimal_type(whole + 1, places.max(0) as u8),
            ty => ty,
        };
        Expr::call(exactly, [self, count], ty)
    }

    /// A float counts for 15 digits.
    pub fn floor(self) -> Expr {
        self.whole(Function::Floor)
    }

    pub fn ceiling(self) -> Expr {
        self.whole(Function::Ceiling)
    }

    fn whole(self, function: Function) -> Expr {
        match (self.ty, self.digits()) {
            (Type::Float, _) => self.through(Function::Significant).through(function),
            (_, (whole, 1..)) => Expr::call(function, [self], decimal_type(whole + 1, 0)),
            _ => self,
        }
    }
}

impl Add for Expr {
    type Output = Expr;

    fn add(self, other: Expr) -> Expr {
        self.arithmetic(Arithmetic::Add, other)
    }
}

impl Sub for Expr {
    type Output = Expr;

    fn sub(self, other: Expr) -> Expr {
        self.arithmetic(Arithmetic::Subtract, other)
    }
}

impl Mul for Expr {
    type Output = Expr;

    fn mul(self, other: Expr) -> Expr {
        self.arithmetic(Arithmetic::Multiply, other)
    }
}

impl Neg for Expr {
    type Output = Expr;

    fn neg(mut self) -> Expr {
        let ty = self.ty;
        match self.node {
            Node::Negate => self.args.remove(0),
            Node::Literal(Value::Null) => self,
            Node::Literal(Value::Integer(it)) if it > i64::MIN => Expr::integer(-it),
            Node::Literal(Value::Decimal(it)) => Expr::literal(Value::Decimal(-it)),
            _ => Expr::new(Node::Negate, [self], ty),
        }
    }
}
