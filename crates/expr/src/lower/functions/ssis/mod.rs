//! The functions and casts of SSIS.

mod casts;

pub(super) use casts::{cast, convert};
use rowplay_plan::{Expr, Function, decimal_type, literal_pattern};
use rowplay_table::Type;

use super::{
    call::{Call, counted, int, text, textual},
    numbers::Shortening,
    time::{boundaries, part_of},
};
use crate::{kernels::calendar::DatePart, lower::Lowered};

pub(super) fn function(call: &mut Call, name: &str) -> Lowered {
    let part = |call: &mut Call| {
        let named = |name: &str| DatePart::from_microsoft_name(name).ok_or("no such part".into());
        call.read(0, "part of a date", named)
    };
    Ok(match name {
        "ISNULL" => call.arg(0).null_test(),

        "SUBSTRING" => {
            let (start, length) = (call.at_least(1, 1, "start"), call.at_least(2, 0, "length"));
            textual(Function::Substring, [call.arg(0), start, length])
        }
        "LEFT" => call.with_count(Function::Left, "length"),
        "RIGHT" => call.with_count(Function::Right, "length"),
        "REPLICATE" => call.with_count(Function::Repeat, "count"),
        "LEN" => call.arg(0).length(),
        "TRIM" => call.plainly(Function::Trim),
        "LTRIM" => call.plainly(Function::TrimStart),
        "RTRIM" => call.plainly(Function::TrimEnd),
        "UPPER" => call.plainly(Function::FullUpper),
        "LOWER" => call.plainly(Function::FullLower),
        "REVERSE" => call.plainly(Function::Reverse),
        "FINDSTRING" => {
            let nth = call.at_least(2, 1, "occurrence");
            call.find(int(1), nth)
        }
        "REPLACE" => {
            let is_empty = call.shared(1).equals(text(""));
            call.fail(is_empty, text("the text to replace may not be empty"));
            call.plainly(Function::Replace)
        }
        "TOKEN" => {
            let nth = call.at_least(2, 1, "occurrence");
            let token = textual(Function::Item, [tokens(call)?, nth]);
            token.or_else(text("").only_if(call.are_present(&int(0))))
        }
        "TOKENCOUNT" => {
            call.args[0] = call.arg(0).or_else(text(""));
            counted(Function::ItemCount, [tokens(call)?])
        }
        "CODEPOINT" => call.plainly(Function::CodePoint),
        "HEX" => {
            let number = call.shared(0);
            let digits = textual(Function::Hex, [number.clone()]);
            let short = textual(Function::Right, [digits.clone(), int(8)]);
            number.between(i32::MIN.into(), -1).choose(short, digits)
        }

        "ROUND" => {
            call.at_least(1, 0, "count of places");
            let rounded = call.shortened(Shortening::Round)?;
            with_places_of(rounded, call)
        }
        "CEILING" => with_places_of(call.arg(0).ceiling(), call),
        "FLOOR" => with_places_of(call.arg(0).floor(), call),
        "ABS" => call.arg(0).through(Function::Abs),
        "SIGN" => call.sign(),
        "SQUARE" => call.power(int(2)),
        "SQRT" => call.square_root(),
        "POWER" => call.power(call.arg(1)),
        "EXP" => call.exponential(),
        "LN" => call.logarithm(Function::Ln, 0),
        "LOG" => call.logarithm(Function::Log10, 0),

        "DATEADD" => {
            let part = part(call)?;
            call.later(part, call.arg(2), call.arg(1))?
        }
        "DATEDIFF" => boundaries(part(call)?, call.arg(1), call.arg(2)),
        "DATEPART" => part_of(part(call)?, call.arg(1)),
        "YEAR" => part_of(DatePart::Year, call.arg(0)),
        "MONTH" => part_of(DatePart::Month, call.arg(0)),
        "DAY" => part_of(DatePart::Day, call.arg(0)),
        _ => return call.unknown(),
    })
}

impl Call<'_, '_, '_> {
    /// A function of a text and a count, which may not be negative.
    pub fn with_count(&mut self, function: Function, what: &str) -> Expr {
        let count = match self.count() {
            1 => int(1),
            _ => self.at_least(1, 0, what),
        };
        textual(function, [self.arg(0), count])
    }
}

/// A decimal keeps its count of places.
fn with_places_of(number: Expr, call: &Call) -> Expr {
    match (number.ty, call.args[0].digits().1) {
        (Type::Decimal(_), places) if places != number.digits().1 => {
            let ty = decimal_type(number.digits().0, places);
            number.cast(ty)
        }
        _ => number,
    }
}

fn tokens(call: &mut Call) -> Lowered {
    let pattern = call.read(1, "delimiters", |delimiters| {
        let class = literal_pattern(delimiters)
            .replace('-', r"\-")
            .replace('&', r"\&");
        Ok(if class.is_empty() {
            "(?s).+".into()
        } else {
            format!("[^{class}]+")
        })
    })?;
    Ok(textual(Function::ExtractAll, [call.arg(0), text(&pattern)]))
}
