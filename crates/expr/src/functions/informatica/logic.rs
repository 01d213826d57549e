//! Tests and choices.

use std::cmp::Ordering;

use rowplay_table::{Type, Value};

use super::{Function, flag};
use crate::{
    candidates::compare,
    tree::{Decode, NodeKind, initial_value},
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "IIF(condition, then [, otherwise])",
        help: "`then` if the condition is true, and `otherwise` if it is false or NULL; left out, \
               that is 0, empty text or a NULL date.",
        examples: &[
            ("IIF(7 > 5, 'high', 'low')", "\"high\""),
            ("IIF(NULL > 5, 'high', 'low')", "\"low\""),
            ("IIF(3 > 5, 100)", "0"),
        ],
        build: |mut call| {
            let (test, then) = (call.first(), call.first());
            let absent = if then.ty.is_time() {
                Value::Null
            } else {
                initial_value(then.ty)
            };
            let otherwise = call.remove(0).unwrap_or_else(|| call.value(absent));
            call.context
                .choice("IIF", [test, then, otherwise], &call.span)
        },
    },
    Function {
        signature: "DECODE(value, search, result [, search, result ...] [, otherwise])",
        help: "The result after the first search that equals the value, where NULL equals NULL; \
               failing that, `otherwise` or NULL.",
        examples: &[
            ("DECODE(2, 1, 'one', 2, 'two', 'many')", "\"two\""),
            ("DECODE(3, 1, 'one')", "NULL"),
            (
                "DECODE(TRUE, 7 < 5, 'low', 7 < 10, 'mid', 'high')",
                "\"mid\"",
            ),
        ],
        build: decode,
    },
    Function {
        signature: "ISNULL(value)",
        help: "1 if the value is NULL, and 0 if not.",
        examples: &[("ISNULL(NULL)", "1"), ("ISNULL('')", "0")],
        build: |call| call.lenient(Type::Integer, |a| flag(a.get(0).is_null())),
    },
    Function {
        signature: "IN(value, candidate [, candidate ...] [, case_flag])",
        help: "1 if the value is among the candidates, 0 if not, and NULL if it is NULL; \
               after text, a case flag of 0 ignores letter case.",
        examples: &[
            ("IN(20, 10, 20)", "1"),
            ("IN('a', 'A', 'B')", "0"),
            ("IN('a', 'A', 'B', 0)", "1"),
        ],
        build: |call| search(call, |position| position.min(1)),
    },
    Function {
        signature: "INDEXOF(value, candidate [, candidate ...] [, case_flag])",
        help: "Which candidate equals the value, counting from 1, or 0 if none does; \
               otherwise as IN.",
        examples: &[
            ("INDEXOF('b', 'a', 'b')", "2"),
            ("INDEXOF('c', 'a', 'b')", "0"),
        ],
        build: |call| search(call, |position| position),
    },
    Function {
        signature: "CHOOSE(index, choice [, choice ...])",
        help: "The choice at this position, counting from 1, or NULL if there is none.",
        examples: &[
            ("CHOOSE(2, 'a', 'b')", "\"b\""),
            ("CHOOSE(3, 'a', 'b')", "NULL"),
        ],
        build: |call| {
            let mut call = call.takes(&[Whole, Any])?;
            let ty = widen_all(&mut call, 1)?;
            call.lenient(ty, |mut a| match usize::try_from(a.whole(0)) {
                Ok(index @ 1..) => Ok(a.take(index)),
                _ => Ok(Value::Null),
            })
        },
    },
    Function {
        signature: "GREATEST(value [, value ...] [, case_flag])",
        help: "The highest value, or NULL if any is NULL; after text, a case flag of 0 ignores \
               letter case.",
        examples: &[
            ("GREATEST(1, 2.5, 2)", "2.5"),
            ("GREATEST(1, NULL)", "NULL"),
        ],
        build: |call| extreme(call, Ordering::Greater),
    },
    Function {
        signature: "LEAST(value [, value ...] [, case_flag])",
        help: "The lowest value; otherwise as GREATEST.",
        examples: &[
            ("LEAST('a', 'B')", "\"B\""),
            ("LEAST('a', 'B', 0)", "\"a\""),
        ],
        build: |call| extreme(call, Ordering::Less),
    },
    Function {
        signature: "ERROR(message)",
        help: "Makes the row fail: it goes to the step's errors output, or else stops the run.",
        examples: &[("IIF(5 < 0, ERROR('a negative amount'), 5)", "5")],
        build: |call| fail(call, false),
    },
    Function {
        signature: "ABORT(message)",
        help: "Stops the run, even if the step's errors output is read.",
        examples: &[("IIF(ISNULL(5), ABORT('the key is missing'), 5)", "5")],
        build: |call| fail(call, true),
    },
];

fn decode(mut call: Call) -> Checked {
    let value = call.first();
    let otherwise = call.remove(call.arguments.len() / 2 * 2);
    let otherwise = otherwise.unwrap_or_else(|| call.value(Value::Null));
    let searches = [&value].into_iter().chain(call.arguments.iter().step_by(2));
    call.context.common("the searches of DECODE", searches)?;
    let results = call.arguments.iter().skip(1).step_by(2).chain([&otherwise]);
    let ty = call.context.common("the results of DECODE", results)?;
    let mut parts = call.arguments.drain(..);
    let arms = std::iter::from_fn(|| Some((parts.next()?, parts.next()?.widen(ty)))).collect();
    drop(parts);
    let decode = Decode::new(value, arms, otherwise.widen(ty));
    call.node(NodeKind::Decode(Box::new(decode)), ty)
}

/// Gives the arguments from `start` on one type.
fn widen_all(call: &mut Call, start: usize) -> Checked<Type> {
    let values = call.arguments.split_off(start);
    let ty = call.context.common(call.name(), &values)?;
    call.arguments
        .extend(values.into_iter().map(|value| value.widen(ty)));
    Ok(ty)
}

/// Takes out the number that may follow text, and says whether it asks to ignore letter case.
fn take_case_flag(call: &mut Call) -> bool {
    let last = call.arguments.len() - 1;
    match call.constant(last) {
        Some(&Value::Integer(flag)) if last >= 2 && call.ty(last - 1).is_text() => {
            call.fix(last, "case_flag");
            flag == 0
        }
        _ => false,
    }
}

fn search(mut call: Call, result: fn(usize) -> usize) -> Checked {
    let ignore_case = take_case_flag(&mut call);
    call.context.common(call.name(), &call.arguments)?;
    let result = move |value: &Value, found: Option<usize>| match value {
        Value::Null => Value::Null,
        _ => Value::Integer(result(found.map_or(0, |at| at + 1)) as i64),
    };
    if let Some(all) = call.candidates(1..call.arguments.len(), ignore_case) {
        return call.of_first(Type::Integer, move |a| {
            Ok(result(a.get(0), all.position(a.get(0))))
        });
    }
    call.lenient(Type::Integer, move |a| {
        let equal = |other: &Value| compare(a.get(0), other, ignore_case) == Some(Ordering::Equal);
        Ok(result(a.get(0), a.0[1..].iter().position(equal)))
    })
}

fn extreme(mut call: Call, better: Ordering) -> Checked {
    let ignore_case = take_case_flag(&mut call);
    let ty = widen_all(&mut call, 0)?;
    call.strict(ty, move |mut a| {
        let beats = |at, best| compare(a.get(at), a.get(best), ignore_case) == Some(better);
        let best = (1..a.count()).fold(0, |best, at| if beats(at, best) { at } else { best });
        Ok(a.take(best))
    })
}

fn fail(call: Call, aborts: bool) -> Checked {
    let mut call = call.takes(&[Text])?;
    let message = Box::new(call.first());
    call.node(NodeKind::Fail { message, aborts }, Type::Null)
}
