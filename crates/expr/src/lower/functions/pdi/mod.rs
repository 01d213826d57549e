//! The functions and operators of PDI.

mod conversions;
mod dates;
mod loose;
mod masks;
mod text;

use loose::{compare, is_truthy, to_float};
use rowplay_plan::{Comparison, Expr, Function};
use rowplay_table::Type;

use super::{
    call::{Call, int, text},
    numbers::Shortening,
};
use crate::{
    kernels::numbers::{Arithmetic, overflow},
    lower::{Lowered, nodes::as_kind, walker::Walker},
    tree::Callee,
};

pub(super) fn function(call: &mut Call, callee: &Callee) -> Lowered {
    let same = |a: &Expr, b: &Expr| compare(a.clone(), Comparison::Equal, b.clone());
    let mut compared = |comparison| compare(call.shared(0), comparison, call.shared(1));
    Ok(match callee.name {
        "==" | ".equals" => compared(Comparison::Equal),
        "!=" => compared(Comparison::NotEqual),
        "<" => compared(Comparison::Less),
        "<=" => compared(Comparison::LessOrEqual),
        ">" => compared(Comparison::Greater),
        ">=" => compared(Comparison::GreaterOrEqual),
        "-" => -call.arg(0),
        "Boolean" => is_truthy(call.arg(0)),
        "!" | "NOT" => !is_truthy(call.arg(0)),
        "AND" => Expr::all(call.args.iter().cloned().map(is_truthy)),
        "OR" => Expr::any(call.args.iter().cloned().map(is_truthy)),
        "NULL_IF_EMPTY" => call.arg(0).unless(text("")),
        "NULL_IF_FALSE" => call.shared(0).only_if(is_truthy(call.arg(0)).into_test()),
        "NVL" => Walker::first_present(call.args.clone()),
        "NULL_IF" => {
            let (value, other) = (call.shared(0), call.shared(1));
            same(&value, &other).choose(Expr::null(value.ty), value)
        }
        "isEmpty" if call.args[0].ty.is_text() => call.arg(0).or_else(text("")).equals(text("")),
        "isEmpty" => call.arg(0).null_test(),
        "isNaN" => to_float(call.arg(0)).null_test(),
        "isNum" => to_float(call.arg(0)).is_present(),
        "IN_LIST" => {
            let args = call.all_shared();
            Expr::any(args[1..].iter().map(|it| same(&args[0], it)))
        }
        "CHOOSE" => call.chosen(),
        "decode" => {
            let (value, count) = (call.shared(0), call.count());
            let mut result = |at: usize| match call.node.ty {
                Type::Text(_) => call.printed(at),
                ty => Ok(as_kind(call.arg(at), ty)),
            };
            let otherwise = result(if count % 2 == 0 { count - 1 } else { 0 })?;
            let results = (2..count)
                .step_by(2)
                .map(result)
                .collect::<Lowered<Vec<_>>>()?;
            let tests = (1..count).step_by(2).map(|at| same(&value, &call.arg(at)));
            Expr::case(tests.zip(results), otherwise).only_if(value.is_present())
        }

        "ADD" if call.node.ty.is_text() => Expr::concatenate(call.args.clone()),
        "ADD" => call
            .args
            .iter()
            .cloned()
            .reduce(|a, b| a + b)
            .unwrap_or_else(|| int(0)),
        "SUBTRACT" => call.arg(0) - call.arg(1),
        "MULTIPLY" => call.arithmetic(Arithmetic::Multiply, [call.arg(0), call.arg(1)])?,
        "DIVIDE" => call.arithmetic(Arithmetic::Divide, [call.arg(0), call.arg(1)])?,
        "REMAINDER" => call.arithmetic(Arithmetic::Remainder, [call.arg(0), call.arg(1)])?,
        "ROUND" => call.shortened(Shortening::Round)?,
        "Math.round" => {
            let places = call.fixed_places()?;
            loose::round_up(call.arg(0), places)
        }
        "Math.floor" => call.arg(0).floor(),
        "Math.ceil" => call.arg(0).ceiling(),
        "Math.trunc" => call.arg(0).truncate(0),
        "Math.abs" => call.arg(0).through(Function::Abs),
        "Math.max" => call.extreme(Function::Greatest),
        "Math.min" => call.extreme(Function::Least),
        "Math.pow" => call.power(call.arg(1)),
        "Math.sqrt" => call.square_root(),
        "Math.exp" => call.exponential(),
        name @ ("Math.log" | "Math.log10") => {
            let is_low = !call.shared(0).above(int(0));
            call.fail(is_low, text(&overflow(Type::Float).message));
            call.logarithm(
                if name == "Math.log" {
                    Function::Ln
                } else {
                    Function::Log10
                },
                0,
            )
        }

        name => {
            let found = conversions::function(call, callee).transpose();
            let found = found.or_else(|| dates::function(call, name).transpose());
            return found.unwrap_or_else(|| text::function(call, name));
        }
    })
}
