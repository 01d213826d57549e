//! Arithmetic, rounding and running totals.

use rowplay_table::{Decimal, Type, Value};

use super::{Function, dates};
use crate::{
    functions::numbers::{self, of_float},
    kernels::numbers::{Arithmetic, Computed, ceiling, finite, floor, places, shorten},
    run::operators::arithmetic,
    tree::{NodeKind, RunningTotal},
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "ROUND(value [, places])",
        help: "Rounds a number, halves away from zero; negative places round to tens and so on. \
               Rounds a date to the nearest day, or to a part such as `'MM'`.",
        examples: &[
            ("ROUND(2.675, 2)", "2.68"),
            ("ROUND(1249.5, -2)", "1200"),
            ("ROUND(TO_DATE('04/16/1998'), 'MM')", "1998-05-01 00:00:00"),
        ],
        build: |call| match is_for_date(&call) {
            true => dates::round(call),
            false => shorten_to_places(call, Decimal::round),
        },
    },
    Function {
        signature: "TRUNC(value [, places])",
        help: "Cuts a number toward zero. Cuts a date to the start of its day, or of a part such \
               as `'MM'`.",
        examples: &[
            ("TRUNC(-2.79, 1)", "-2.7"),
            ("TRUNC(SYSDATE, 'MM')", "2020-04-01 00:00:00"),
        ],
        build: |call| match is_for_date(&call) {
            true => dates::truncate(call),
            false => shorten_to_places(call, Decimal::truncate),
        },
    },
    Function {
        signature: "CEIL(number)",
        help: "The nearest whole number that is not lower.",
        examples: &[("CEIL(-1.5)", "-1")],
        build: |call| shorten_to_places(call, |number, _| ceiling(number)),
    },
    Function {
        signature: "FLOOR(number)",
        help: "The nearest whole number that is not higher.",
        examples: &[("FLOOR(-1.5)", "-2")],
        build: |call| shorten_to_places(call, |number, _| floor(number)),
    },
    Function {
        signature: "MOD(number, divisor)",
        help: "The remainder, which has the sign of the number.",
        examples: &[("MOD(8, 5)", "3"), ("MOD(-7.5, 2)", "-1.5")],
        build: |call| {
            let call = call.takes(&[Number])?;
            let ty = call.ty(0).widen(call.ty(1)).unwrap_or(Type::Float);
            call.strict(ty, move |a| {
                arithmetic(Arithmetic::Remainder, ty, a.get(0), a.get(1))
            })
        },
    },
    Function {
        signature: "ABS(number)",
        help: "The number without its sign.",
        examples: &[("ABS(-2)", "2")],
        build: numbers::abs,
    },
    Function {
        signature: "SIGN(number)",
        help: "-1, 0 or 1.",
        examples: &[("SIGN(-2)", "-1")],
        build: numbers::sign,
    },
    Function {
        signature: "POWER(base, exponent)",
        help: "The base to this power, as a float; for a negative base, the exponent is rounded.",
        examples: &[("POWER(2, 10)", "1024")],
        build: |call| {
            call.takes(&[Number])?
                .strict(Type::Float, |a| match (a.float(0), a.float(1)) {
                    (base, exponent) if base < 0.0 => numbers::power(base, exponent.round()),
                    (base, exponent) => numbers::power(base, exponent),
                })
        },
    },
    Function {
        signature: "SQRT(number)",
        help: "The square root.",
        examples: &[("SQRT(144)", "12")],
        build: |call| of_float(call, numbers::square_root),
    },
    Function {
        signature: "EXP(number)",
        help: "e to this power.",
        examples: &[("EXP(1)", "2.71828182845905")],
        build: |call| of_float(call, |number| finite(number.exp())),
    },
    Function {
        signature: "LN(number)",
        help: "The natural logarithm.",
        examples: &[("LN(1)", "0")],
        build: |call| of_float(call, |number| logarithm(std::f64::consts::E, number)),
    },
    Function {
        signature: "LOG(base, number)",
        help: "The logarithm to this base.",
        examples: &[("LOG(2, 8)", "3")],
        build: |call| {
            call.takes(&[Number])?
                .strict(Type::Float, |a| logarithm(a.float(0), a.float(1)))
        },
    },
    Function {
        signature: "CUME(number [, condition])",
        help: "The total of the rows so far; a row with NULL or a false condition repeats \
               the last.",
        examples: &[("CUME(N)", "10, 10, 50, 60")],
        build: |call| running(call.takes(&[Number, Truth])?, None, false),
    },
    Function {
        signature: "MOVINGSUM(number, rows [, condition])",
        help: "The total of the last `rows` numbers, skipping NULL; NULL until there are so many.",
        examples: &[("MOVINGSUM(N, 2)", "NULL, NULL, 50, 50")],
        build: |call| moving(call, false),
    },
    Function {
        signature: "MOVINGAVG(number, rows [, condition])",
        help: "As MOVINGSUM, but the mean.",
        examples: &[("MOVINGAVG(N, 3)", "NULL, NULL, NULL, 20")],
        build: |call| moving(call, true),
    },
];

fn is_for_date(call: &Call) -> bool {
    call.ty(0).is_time() || (call.ty(0) == Type::Null && call.ty(1).is_text())
}

fn shorten_to_places(call: Call, how: fn(Decimal, i32) -> Option<Decimal>) -> Checked {
    let ty = call.ty(0);
    call.takes(&[Number, Whole])?.strict(ty, move |a| {
        shorten(a.get(0), |number| how(number, places(a.whole(1))))
    })
}

fn logarithm(base: f64, number: f64) -> Computed<'static> {
    match () {
        _ if number <= 0.0 => Err("only a number above 0 has a logarithm".into()),
        _ if base <= 0.0 || base == 1.0 => Err("the base must be above 0, and not 1".into()),
        // The general formula misses whole results, such as that for 1000.
        _ if base == 10.0 => finite(number.log10()),
        _ => finite(number.log(base)),
    }
}

fn moving(call: Call, average: bool) -> Checked {
    let mut call = call.takes(&[Number, Whole, Truth])?;
    let Some(&Value::Integer(rows @ 1..)) = call.constant(1) else {
        return Err(call.error(1, "the count of rows must be a fixed number, 1 or more"));
    };
    call.fix(1, "rows");
    running(call, Some(rows.try_into().unwrap_or(usize::MAX)), average)
}

fn running(mut call: Call, window: Option<usize>, average: bool) -> Checked {
    let ty = if average { Type::Float } else { call.ty(0) };
    let running = RunningTotal {
        slot: *call.running_totals,
        value: call.filtered(),
        window,
        average,
    };
    *call.running_totals += 1;
    call.node(NodeKind::RunningTotal(Box::new(running)), ty)
}
