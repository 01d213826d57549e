//! Informatica's functions.

mod conversions;
mod dates;
mod text;

pub(in crate::lower) use conversions::to_text;
use rowplay_plan::{Expr, Function};
use rowplay_table::{Type, Value};

use super::{
    call::{Call, int, text},
    numbers::Shortening,
};
use crate::{kernels::numbers::Arithmetic, lower::Lowered, tree::Callee};

pub(super) fn function(call: &mut Call, callee: &Callee) -> Lowered {
    let ignores_case = callee.fixed.contains(&("case_flag", Value::Integer(0)));
    let is_of_date = call.args.first().is_some_and(|it| it.ty.is_time());
    Ok(match callee.name {
        "ISNULL" => call.arg(0).null_test(),
        "IN" => is_among(call, ignores_case),
        "INDEXOF" => {
            let keys = keys(call, ignores_case);
            let arm = |at: usize| (keys[0].clone().equals(keys[at].clone()), int(at as i64));
            Expr::case(
                (1..keys.len()).map(arm),
                int(0).only_if(keys[0].is_present()),
            )
        }
        "CHOOSE" => call.chosen(),
        "GREATEST" => extreme(call, Function::Greatest, ignores_case),
        "LEAST" => extreme(call, Function::Least, ignores_case),

        "ROUND" if !is_of_date => call.shortened(Shortening::Round)?,
        "TRUNC" if !is_of_date => call.shortened(Shortening::Truncate)?,
        "CEIL" => call.arg(0).ceiling(),
        "FLOOR" => call.arg(0).floor(),
        "MOD" => call.arithmetic(Arithmetic::Remainder, [call.arg(0), call.arg(1)])?,
        "ABS" => call.arg(0).through(Function::Abs),
        "SIGN" => call.sign(),
        "POWER" => {
            let exponent = match call.args[1].ty {
                Type::Integer => call.arg(1),
                _ => (call.shared(0).below(int(0))).choose(call.shared(1).round(0), call.arg(1)),
            };
            call.power(exponent)
        }
        "SQRT" => call.square_root(),
        "EXP" => call.exponential(),
        "LN" | "LOG" => logarithm(call),

        name => {
            let found = conversions::function(call, name).transpose();
            let found = found.or_else(|| dates::function(call, name).transpose());
            return found.unwrap_or_else(|| text::function(call, name));
        }
    })
}

/// The arguments, as they are compared.
fn keys(call: &mut Call, ignores_case: bool) -> Vec<Expr> {
    let key = |value: Expr| match value.text_value() {
        _ if !ignores_case => value,
        Some(known) => text(&String::from_iter(
            known.chars().flat_map(char::to_lowercase),
        )),
        None => value.through(Function::Lower),
    };
    call.all_shared().into_iter().map(key).collect()
}

fn is_among(call: &mut Call, ignores_case: bool) -> Expr {
    let mut keys = keys(call, ignores_case);
    let value = keys.remove(0);
    keys.retain(|it| !it.is_null());
    let is_among = value.clone().among(keys.clone());
    match !keys.is_empty() && keys.iter().all(Expr::is_never_null) {
        true => is_among,
        false => is_among.is_true().only_if(value.is_present()),
    }
}

fn extreme(call: &mut Call, function: Function, ignores_case: bool) -> Expr {
    if !ignores_case {
        return call.extreme(function);
    }
    let (keys, values) = (keys(call, true), call.args.clone());
    call.args = keys.clone();
    let best = call.extreme(function);
    let best = call.walker.shared(best);
    let tests = keys.into_iter().map(|key| key.equals(best.clone()));
    Expr::case(tests.zip(values), Expr::null(Type::TEXT))
}

fn logarithm(call: &mut Call) -> Expr {
    let at = call.count() - 1;
    let is_low = !call.shared(at).above(int(0));
    call.fail(is_low, text("only a number above 0 has a logarithm"));
    if at == 0 {
        return call.logarithm(Function::Ln, 0);
    }
    let base = call.shared(0);
    let is_wrong = (!base.clone().above(int(0))).or(base.clone().equals(int(1)));
    call.fail(is_wrong, text("the base must be above 0, and not 1"));
    let general =
        (call.logarithm(Function::Ln, 1)).divide(call.logarithm(Function::Ln, 0).unless_zero());
    base.equals(int(10))
        .choose(call.logarithm(Function::Log10, 1), general)
}
