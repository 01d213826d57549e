//! Tests and choices.

use std::mem;

use rowplay_table::{Type, Value};

use super::{Function, conversions::convert, function};
use crate::{
    assignment::Setter,
    casts::pdi::{is_truthy, order, to_float},
    functions::informatica::variables::assign,
    kernels::Arguments,
    tree::NodeKind,
    typing::{Call, Checked, Want::*, alike},
};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "IF(condition, then [, otherwise])",
        "As `condition ? then : otherwise`; left out, that is NULL.",
        &[(r#"IF(7 > 5, "high", "low")"#, r#""high""#)],
        |mut call| {
            let parts = [call.first(), call.first(), call.first()];
            Ok(call.context.loose_choice(parts, &call.span))
        },
    ),
    function(
        "AND(condition [, condition ...])",
        "Whether all are true.",
        &[("AND(1 < 2, 2 < 1)", "false")],
        |call| test(call, |a| a.0.iter().all(is_truthy)),
    ),
    function(
        "OR(condition [, condition ...])",
        "Whether any is true.",
        &[("OR(1 < 2, 2 < 1)", "true")],
        |call| test(call, |a| a.0.iter().any(is_truthy)),
    ),
    function(
        "NOT(condition)",
        "As `!condition`.",
        &[("NOT(1 < 2)", "false")],
        |call| test(call, |a| !is_truthy(a.get(0))),
    ),
    function(
        "NVL(value, other [, other ...])",
        "The first that is not NULL, in the type of the value.",
        &[
            ("NVL(N, 0)", "10, 0, 40, 10"),
            (r#"NVL(N, "7")"#, "10, 7, 40, 10"),
        ],
        first_present,
    ),
    function(
        "NULL_IF(value, other)",
        "NULL if the two are equal, and else the value.",
        &[("NULL_IF(N, 10)", "NULL, NULL, 40, NULL")],
        |call| {
            let ty = call.ty(0);
            call.lenient(ty, |mut a| {
                Ok(if same(a.get(0), a.get(1)) {
                    Value::Null
                } else {
                    a.take(0)
                })
            })
        },
    ),
    function(
        "isEmpty(value)",
        "Whether the value is NULL or empty text.",
        &[(r#"isEmpty("")"#, "true"), ("isEmpty(0)", "false")],
        |call| {
            test(call, |a| {
                a.get(0).is_null() || a.get(0).as_text() == Some("")
            })
        },
    ),
    function(
        "isNaN(value)",
        "Whether the value is NULL, or text that is no number.",
        &[(r#"isNaN("12x")"#, "true")],
        |call| test(call, |a| to_float(a.get(0)).is_none()),
    ),
    function(
        "isNum(value)",
        "The opposite of isNaN.",
        &[(r#"isNum(" 1.5")"#, "true")],
        |call| test(call, |a| to_float(a.get(0)).is_some()),
    ),
    function(
        "IN_LIST(value, candidate [, candidate ...])",
        "Whether the value equals any of the candidates.",
        &[("IN_LIST(20, 10, 20)", "true")],
        |call| match call.candidates(1..call.arguments.len(), false) {
            Some(all) => call.of_first(Type::Boolean, move |a| {
                Ok(Value::Boolean(all.position(a.get(0)).is_some()))
            }),
            None => test(call, |a| a.0[1..].iter().any(|it| same(a.get(0), it))),
        },
    ),
    function(
        ".equals(other)",
        "As `==`.",
        &[(r#""a".equals("A")"#, "false")],
        |call| test(call, |a| same(a.get(0), a.get(1))),
    ),
    function(
        "CHOOSE(index, choice [, choice ...])",
        "The choice at this position, counting from 1, or NULL if there is none.",
        &[(r#"CHOOSE(2, "a", "b")"#, r#""b""#)],
        |call| {
            let mut call = call.reads(&[Whole, Any])?;
            let (ty, choices) = alike(call.arguments.split_off(1));
            call.arguments.extend(choices);
            call.lenient(ty, |mut a| {
                Ok(match usize::try_from(a.whole(0)) {
                    Ok(at @ 1..) => a.take(at),
                    _ => Value::Null,
                })
            })
        },
    ),
    function(
        "decode(value, search, result [, search, result ...] [, otherwise])",
        "The result after the first search that equals the value; failing that, `otherwise` or the value itself.",
        &[
            (r#"decode(2, 1, "one", 2, "two", "many")"#, r#""two""#),
            (r#"decode("x", "a", "b")"#, r#""x""#),
        ],
        decode,
    ),
    function(
        "SETVARIABLE(variable, value)",
        "The value, which later tasks and runs find in the variable if the flow succeeds. NULL sets nothing.",
        &[("SETVARIABLE(${rate}, N)", "10, 10, 40, 10")],
        |call| assign(call, Setter::Last),
    ),
    function(
        "ERROR(message)",
        "Makes the row fail: it goes to the step's errors output, or else stops the run.",
        &[(r#"5 < 0 ? ERROR("a negative amount") : 5"#, "5")],
        |call| fail(call, false),
    ),
    function(
        "ABORT(message)",
        "Stops the run, even if the step's errors output is read.",
        &[(r#"5 == null ? ABORT("the key is missing") : 5"#, "5")],
        |call| fail(call, true),
    ),
];

fn same(left: &Value, right: &Value) -> bool {
    order(left, right).is_some_and(|order| order.is_eq())
}

/// A function that is true or false, and never NULL.
pub(super) fn test(call: Call, holds: fn(&Arguments) -> bool) -> Checked {
    call.lenient(Type::Boolean, move |a| Ok(Value::Boolean(holds(&a))))
}

fn first_present(mut call: Call) -> Checked {
    let mut types = (0..call.arguments.len()).map(|at| call.ty(at));
    let ty = types.find(|ty| *ty != Type::Null).unwrap_or(Type::Null);
    // A date may stand for one of PDI's, which has a time.
    let ty = if ty.is_time() { Type::Timestamp } else { ty };
    let arguments = mem::take(&mut call.arguments).into_iter();
    call.arguments = arguments.map(|it| convert(it, ty)).collect();
    call.lenient(ty, |mut a| {
        let first = a.0.iter().position(|it| !it.is_null());
        Ok(a.take(first.unwrap_or(0)))
    })
}

fn decode(call: Call) -> Checked {
    let count = call.arguments.len();
    let otherwise = if count.is_multiple_of(2) {
        count - 1
    } else {
        0
    };
    let mut results = (2..count).step_by(2).chain([otherwise]);
    let ty = results.try_fold(Type::Null, |ty, at| ty.widen(call.ty(at)));
    let ty = ty.unwrap_or(Type::TEXT);
    let constants = Option::<Vec<_>>::from_iter((1..count).map(|at| call.constant(at).cloned()));
    if let Some((searches, constants)) = call
        .candidates((1..count - 1).step_by(2), false)
        .zip(constants)
    {
        return call.of_first(ty, move |mut a| {
            let result = match searches
                .position(a.get(0))
                .map_or(otherwise, |arm| 2 * arm + 2)
            {
                at if at == 0 || a.get(0).is_null() => a.take(0),
                at => constants[at - 1].clone(),
            };
            Ok(result.convert(ty)?)
        });
    }
    call.lenient(ty, move |mut a| {
        if a.get(0).is_null() {
            return Ok(Value::Null);
        }
        let found = (2..count)
            .step_by(2)
            .find(|at| same(a.get(0), a.get(at - 1)));
        Ok(a.take(found.unwrap_or(otherwise)).convert(ty)?)
    })
}

fn fail(call: Call, aborts: bool) -> Checked {
    let mut call = call.reads(&[Text])?;
    let message = Box::new(call.first());
    call.node(NodeKind::Fail { message, aborts }, Type::Null)
}
