//! Each dialect's conversions.

use rowplay_expr::kernels::numbers::Arithmetic::Divide;
use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Fallible, Function, Node, Part, Unit, decimal_type};
use rowplay_table::{Decimal, Type};

use super::{
    expr::literal,
    lowerer::Lowerer,
    numbers::{half_even, toward_zero},
};
use crate::{
    Result,
    functions::{Conversion, Occasion},
    plan as sql,
    types::{Kind, SqlType},
};

/// As a number, a date and so on of this type, though an integer may stand for a decimal.
pub fn of_kind(value: Expr, ty: SqlType) -> Expr {
    match (value.ty.without_size(), ty.without_size()) {
        (_, Type::Null) | (Type::Integer, Type::DECIMAL) => value,
        (own, wanted) if own == wanted => value,
        (_, wanted) => value.cast(wanted),
    }
}

/// As a result of this type, with all its places.
pub fn conformed(value: Expr, ty: SqlType) -> Expr {
    let (whole, places) = value.digits();
    match (ty.base, value.ty) {
        (Type::Decimal(size), own @ (Type::Integer | Type::Decimal(_))) => {
            match size.map_or(places, |it| it.1) {
                scale if scale == places && own != Type::Integer => value,
                scale => value.cast(decimal_type(whole + u8::from(scale < places), scale)),
            }
        }
        _ => of_kind(value, ty),
    }
}

/// Stops the run on an integer that a narrow type has no room for.
pub fn in_range(value: Expr, ty: SqlType) -> Expr {
    match ranged(value.clone(), ty).faults.is_empty() {
        true => value,
        false => Expr::by_macro(&format!("as_{}", word(ty)), [("x", value)], |[x]| {
            ranged(x, ty).or_stop()
        }),
    }
}

pub fn ranged(value: Expr, ty: SqlType) -> Fallible {
    let (least, most) = ty.range().into_inner();
    let fits = |it: i64| least <= -it && it <= most;
    if value.ty != Type::Integer
        || ty.kind == Kind::Plain
        || ty.base != Type::Integer
        || bound(&value).is_some_and(fits)
    {
        return value.into();
    }
    let words = format!(" is out of the type's range, {least} to {most}");
    let message = Expr::concatenate([
        Expr::text("overflow: "),
        value.clone().printed(),
        Expr::text(&words),
    ]);
    Fallible::from(value.clone()).failing(!value.between(least, most), message)
}

/// For the name of a macro that gives it.
fn word(ty: SqlType) -> String {
    match (ty.kind, ty.base) {
        (Kind::Signed(32), _) => "int".into(),
        (Kind::Signed(bits), _) => format!("int{bits}"),
        (Kind::Unsigned(bits), _) => format!("unsigned{bits}"),
        (Kind::DateTime | Kind::SmallDateTime, _) => "datetime".into(),
        (_, Type::Text(Some(length))) => format!("text{length}"),
        _ => ty.without_size().to_string(),
    }
}

/// For an operand of a sum or a product, whose own result is checked.
pub fn unchecked(mut value: Expr) -> Expr {
    match &value.node {
        Node::Macro(it)
            if it.name == "as_int" && matches!(value.args[0].node, Node::Arithmetic(_)) =>
        {
            value.args.remove(0)
        }
        _ => value,
    }
}

/// How far from zero an integer may be, where its form shows that.
fn bound(value: &Expr) -> Option<i64> {
    let sides = || value.args.iter().map(bound).collect::<Option<Vec<_>>>();
    match &value.node {
        Node::Call(Function::Part(_)) => Some(1_000_000),
        Node::Call(Function::Length | Function::Position | Function::DaysBetween) => Some(1 << 24),
        Node::Arithmetic(rowplay_plan::Arithmetic::Multiply) => {
            sides()?.into_iter().try_fold(1, i64::checked_mul)
        }
        Node::Arithmetic(_) | Node::Negate => sides()?.into_iter().try_fold(0, i64::checked_add),
        _ => value.integer_value()?.checked_abs(),
    }
}

impl Lowerer<'_> {
    /// `value` is what `written` has been lowered to.
    pub fn cast(
        &mut self,
        conversion: Conversion,
        written: &sql::Expr,
        value: Expr,
    ) -> Result<Expr> {
        let Conversion {
            to,
            occasion,
            dialect,
            ..
        } = conversion;
        let gives_null = occasion == Occasion::TryCast
            || dialect == MySql && to.is_time() && occasion != Occasion::Assignment;
        let mut value = value;
        if to.is_string() {
            self.require_exact(written)?;
            // By the steps' rules, a quotient has no zeros at its end.
            if dialect == Standard
                && written.node == sql::Node::Arithmetic(Divide)
                && written.ty == SqlType::DECIMAL
            {
                value = value.printed_briefly();
            }
        }
        let converted = self.converted(conversion, value.clone())?;
        let is_exact = |ty| matches!(ty, Type::Integer | Type::Decimal(_));
        Ok(match converted {
            Fallible { value, faults } if faults.is_empty() => value,
            _ if value.value().is_some() => converted.or_stop(),
            // The engines' own cast stops where this would.
            _ if is_exact(value.ty) && matches!(to.base, Type::Decimal(_)) && !gives_null => {
                value.cast(to.base)
            }
            _ => {
                let converted = self.converted(conversion, Expr::argument("x", value.ty))?;
                let name = format!("{}_{}", if gives_null { "try" } else { "as" }, word(to));
                Expr::by_macro(&name, [("x", value)], |_| match gives_null {
                    true => converted.or_null(),
                    false => converted.or_stop(),
                })
            }
        })
    }

    /// With Rowplay's messages. It repeats the value, so give it a short one.
    pub fn converted(&self, conversion: Conversion, value: Expr) -> Result<Fallible> {
        let Conversion {
            from, to, dialect, ..
        } = conversion;
        let refusal = || {
            Err(format!(
                "the conversion of {} to {} has no export",
                from.noun(),
                to.noun()
            )
            .into())
        };
        if let Some(known) = value.value() {
            return Ok(match conversion.apply(known.borrowed()) {
                Ok(known) if known.is_null() => Expr::null(to.base).into(),
                Ok(known) => literal(known)?.into(),
                Err(cause) => Fallible::from(Expr::null(to.base))
                    .failing(Expr::boolean(true), Expr::text(&cause)),
            });
        }
        // Where a step writes it, Oracle's text may yet be empty.
        let is_stored = matches!(value.node, Node::Call(Function::NullIf))
            || conversion.occasion != Occasion::Assignment;
        let value = if value.ty.is_text() && !is_stored {
            self.text_result(value)
        } else {
            value
        };
        Ok(match (from.base, to.base) {
            _ if value.ty == Type::Null => Expr::null(to.base).into(),
            _ if conversion.changes_nothing() => value.into(),
            (_, Type::Text(_)) if to.is_string() => {
                self.sized(self.as_text(value, from)?, conversion)
            }
            (Type::Text(_), _) if from.is_string() && !to.is_text() => self.read(value, conversion),
            (Type::Text(_), _) | (_, Type::Text(_) | Type::Null) => return refusal(),
            _ if from.is_time() != to.is_time() => return refusal(),
            (_, Type::Date | Type::Timestamp) => self.as_time(value, conversion),
            (_, Type::Boolean)
                if conversion.is_asked_for() || matches!(dialect, SqlServer | MySql) =>
            {
                (!value.equals(Expr::integer(0))).into()
            }
            (_, Type::Boolean) => value.convert(Type::Boolean),
            (Type::Boolean, Type::Integer) => value.cast(Type::Integer).into(),
            (Type::Boolean, _) => self.as_number(value.cast(Type::Integer), conversion),
            _ => self.as_number(value, conversion),
        })
    }

    fn as_number(&self, number: Expr, conversion: Conversion) -> Fallible {
        let Conversion {
            from, to, dialect, ..
        } = conversion;
        let (is_float, (whole, places)) = (number.ty == Type::Float, number.digits());
        match to.base {
            Type::Integer => {
                let whole = match dialect {
                    SqlServer if is_float => toward_zero(number),
                    SqlServer if from.kind != Kind::Money => number.truncate(0),
                    PostgreSql | MySql if is_float => half_even(number),
                    _ => number.round(0),
                };
                match conversion.occasion == Occasion::TryCast && whole.ty != Type::Integer {
                    true => ranged(whole.try_cast(Type::Integer), to),
                    false => ranged(whole.cast(Type::Integer), to),
                }
            }
            _ if is_float || to.base == Type::Float => number.convert(to.base),
            Type::Decimal(Some((Decimal::MAX_DIGITS, scale))) => number.round(scale.into()).into(),
            Type::Decimal(Some((precision, scale)))
                if places != scale || whole + scale > precision =>
            {
                number.convert(to.base)
            }
            _ => number.into(),
        }
    }

    pub fn as_time(&self, time: Expr, conversion: Conversion) -> Fallible {
        let Conversion { to, dialect, .. } = conversion;
        let is_loose = dialect != Standard || conversion.is_asked_for();
        let (micros, n) = (
            |time: &Expr| time.clone().part(Part::Microsecond),
            Expr::integer,
        );
        let rounding = |name: &str, time: Expr, kept: &dyn Fn(Expr) -> Expr| {
            Expr::by_macro(name, [("t", time)], |[t]| {
                t.clone()
                    .start_of(Unit::Second)
                    .later(Unit::Microsecond, kept(micros(&t)))
            })
        };
        let keeps_fraction = matches!(time.node, Node::Call(Function::Add(unit)) if !matches!(unit, Unit::Millisecond | Unit::Microsecond));
        Fallible::from(match (to.base, to.kind) {
            (Type::Date, _) if is_loose => time.cast(Type::Date),
            (Type::Date, _) => return time.convert(Type::Date),
            _ if time.ty == Type::Date => time.cast(Type::Timestamp),
            (_, Kind::SmallDateTime) => time.later(Unit::Second, n(30)).start_of(Unit::Minute),
            // The compiler has a sum rounded to the type of the time that it was added to.
            _ if keeps_fraction && conversion.occasion == Occasion::Implicit => time,
            (_, Kind::DateWithTime) => time.start_of(Unit::Second),
            (_, Kind::Places(0)) if dialect == MySql => time.start_of(Unit::Second),
            (_, Kind::DateTime) => rounding("to_300ths", time, &|micros| {
                let ticks = (micros * n(3) + n(5000)).divide_whole(n(10_000));
                (ticks * n(20) + n(3)).divide_whole(n(6)) * n(1000)
            }),
            (_, Kind::Places(places @ ..6)) => {
                rounding(&format!("to_{places}_places"), time, &|micros| {
                    let unit = 10_i64.pow(6 - u32::from(places));
                    (micros + n(if dialect == MySql { 0 } else { unit / 2 })).divide_whole(n(unit))
                        * n(unit)
                })
            }
            _ => time,
        })
    }
}
