//! The precision and the scale of decimals.

use rowplay_table::{Decimal, Type, Value};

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
    let digits = |ty| match ty {
        Type::Decimal(Some((precision, scale))) => (precision - scale, scale),
        _ => (19, 0),
    };
    match a.widen(b) {
        Some(Type::DECIMAL) => {
            let ((whole, scale), (other_whole, other_scale)) = (digits(a), digits(b));
            let (whole, scale) = (whole.max(other_whole), scale.max(other_scale));
            Type::Decimal(Some((Decimal::MAX_DIGITS.min(whole + scale), scale)))
        }
        ty => ty.unwrap_or(a),
    }
}
