//! Functions and casts. Each dialect's are known by their names.

mod call;
mod informatica;
mod numbers;
mod patterns;
mod pdi;
mod ssis;
mod time;

use call::Call;
pub(super) use informatica::to_text as informatica_text;
use rowplay_model::Dialect;
use rowplay_plan::Expr;
use rowplay_table::{Type, Value};

use super::{
    Lowered,
    operators::{failed, truth},
    walker::Walker,
};
use crate::{
    casts::Cast,
    syntax::Unary,
    tree::{Apply, Node, Operation},
};

pub(super) fn apply(walker: &mut Walker, node: &Node, apply: &Apply) -> Lowered {
    let args = apply.arguments.iter().map(|it| walker.value(it));
    let args = args.collect::<Lowered<Vec<_>>>()?;
    if apply.strict && args.iter().any(Expr::is_null) {
        return Ok(Expr::null(node.ty));
    }
    let known: Option<Vec<_>> = args.iter().map(|it| it.value().cloned()).collect();
    match known.map(|mut values| apply.to(&mut values)) {
        Some(Ok(Value::Text(long))) if long.len() > 200 => {}
        Some(Ok(value)) => return Ok(Expr::literal(value)),
        Some(Err(cause)) => return Ok(walker.take(failed(node.ty, &cause.message), &node.span)),
        None => {}
    }
    let (dialect, mut call) = (walker.formula.dialect, Call::new(walker, node, apply, args));
    let call = &mut call;
    match &apply.operation {
        Operation::Function(callee) => match dialect {
            Dialect::Informatica => informatica::function(call, callee),
            Dialect::Ssis => ssis::function(call, callee.name),
            Dialect::Pdi => pdi::function(call, callee),
        },
        Operation::Unary(Unary::Plus) => Ok(call.arg(0)),
        Operation::Unary(Unary::Minus) => Ok(-call.arg(0)),
        Operation::Unary(Unary::Not) => Ok(!truth(call.arg(0))),
        Operation::Unary(Unary::Complement) => Ok(Expr::integer(-1) - call.arg(0)),
        Operation::Cast(Cast::Convert | Cast::Widen) => call.converted(node.ty),
        Operation::Cast(Cast::Cut) => Ok(match node.ty {
            Type::Text(Some(most)) => call.printed(0)?.left(Expr::integer(most.into())),
            _ => call.printed(0)?,
        }),
        Operation::Cast(Cast::InformaticaText) => Ok(informatica::to_text(call.arg(0))),
        Operation::Cast(Cast::SsisImplicit) => ssis::convert(call, node.ty),
        Operation::Cast(Cast::Ssis(ty)) => ssis::cast(call, ty),
    }
}
