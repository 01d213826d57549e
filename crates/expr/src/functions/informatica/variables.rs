//! Setting the pipeline's variables.

use rowplay_model::names;
use rowplay_table::{Type, Value};

use super::Function;
use crate::{
    assignment::Setter,
    syntax::{quote_variable, variable_name},
    tree::{Assign, Decode, Node, NodeKind},
    typing::{Call, Checked, Want},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "SETVARIABLE(variable, value)",
        help: "The value, which later tasks and runs find in the variable if the flow succeeds. \
               NULL sets nothing. Within the flow, `$$name` stays as it started.",
        examples: &[("SETVARIABLE($$rate, N)", "10, 10, 40, 10")],
        build: |call| assign(call, Setter::Last),
    },
    Function {
        signature: "SETMAXVARIABLE(variable, value)",
        help: "The greatest of the variable and the values so far, set as by `SETVARIABLE`.",
        examples: &[("SETMAXVARIABLE($$rate, N)", "10, 10, 40, 40")],
        build: |call| assign(call, Setter::Greatest),
    },
    Function {
        signature: "SETMINVARIABLE(variable, value)",
        help: "The least of the variable and the values so far, set as by `SETVARIABLE`.",
        examples: &[("SETMINVARIABLE($$rate, 30 - N)", "3, 3, -10, -10")],
        build: |call| assign(call, Setter::Least),
    },
    Function {
        signature: "SETCOUNTVARIABLE(variable)",
        help: "The variable plus the rows so far, set as by `SETVARIABLE`. A row that is marked for \
               deleting counts as -1, and one for updating or rejecting as 0.",
        examples: &[("SETCOUNTVARIABLE($$rate)", "4")],
        build: |call| assign(call, Setter::Count),
    },
];

pub(in crate::functions) fn assign(mut call: Call, setter: Setter) -> Checked {
    let written = &call.context.source[call.arguments[0].span.clone()];
    let mut declared = call.context.environment.variables.iter();
    let is_it = |name: &str| written.starts_with('$') && names::same(name, &variable_name(written));
    let Some((variable, start)) = declared.find(|(name, _)| is_it(name)) else {
        return Err(call.error(
            0,
            format!(
                "this must be one of the pipeline's variables, written {}",
                quote_variable(call.context.dialect(), "name")
            ),
        ));
    };
    let ty = start.ty();
    let value = match call.remove(1) {
        Some(value) if value.ty.widen(ty).is_some() || ty.is_text() || value.ty.is_text() => value,
        Some(value) if ty == Type::Boolean && value.ty == Type::Integer => value,
        Some(value) => return Err(call.context.mismatch(written, Want::like(ty), &value)),
        None if ty == Type::Integer => row_count(&call),
        None => {
            return Err(call.error(
                0,
                format!("a count needs a whole number, and {written} is {ty}"),
            ));
        }
    };
    let assign = Assign {
        variable: variable.as_str().into(),
        start: start.clone(),
        setter,
        value,
    };
    let node = call.node(NodeKind::Assign(Box::new(assign)), ty)?;
    Ok(if ty == Type::Boolean {
        node.convert(Type::Integer)
    } else {
        node
    })
}

/// What one row counts as, by its mark.
fn row_count(call: &Call) -> Node {
    let number = |number| call.value(Value::Integer(number));
    let Some(marks) = call.context.environment.marks else {
        return number(1);
    };
    let arm = |(mark, count): (&'static str, i64)| (call.value(Value::text(mark)), number(count));
    let value = Node::new(NodeKind::Column(marks), Type::TEXT, &call.span);
    let arms = [("delete", -1), ("update", 0), ("reject", 0)].map(arm);
    let decode = Decode::new(value, arms.into(), number(1));
    Node::new(
        NodeKind::Decode(Box::new(decode)),
        Type::Integer,
        &call.span,
    )
}
