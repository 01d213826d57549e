//! Works a tree out a column at a time, where nothing is carried from row to row.
//!
//! Each part is worked out for just the rows that the [`Evaluator`] would reach
//! it on. If one fails the answer is `None`, and the caller goes through the batch row by row to
//! say why.

use std::{borrow::Cow, cmp::Ordering, iter};

use rowplay_table::{Array, ArrayBuilder, Decimal, RowIndex, Table, Type, Value, Values};

use super::{Evaluator, operators};
use crate::{
    casts::informatica::to_text,
    kernels::numbers::{Arithmetic, truth},
    syntax::Operator,
    tree::{Apply, If, Link, Node, NodeKind, unsized_type},
};

/// Row by row only one value is held at a time, so long texts are left to that.
const MOST_TEXT_BYTES: usize = 1 << 20;

/// Whether no row depends on another, and there are few enough parts to hold a batch of each.
pub(crate) fn suits(root: &Node) -> bool {
    const MOST_PARTS: usize = 100;
    parts(root).is_some_and(|count| count <= MOST_PARTS)
}

/// How many arrays it makes; what goes row by row makes one. `None` if it keeps or reaches anything besides its row.
fn parts(node: &Node) -> Option<usize> {
    fn sum(nodes: &mut dyn Iterator<Item = &Node>) -> Option<usize> {
        nodes.map(parts).sum()
    }
    let inner = match &node.kind {
        NodeKind::Constant(_) | NodeKind::Column(_) => 0,
        NodeKind::Chain(first, links) => {
            parts(first)? + sum(&mut links.iter().map(|it| &it.right))?
        }
        NodeKind::If(it) => parts(&it.test)? + parts(&it.then)? + parts(&it.otherwise)?,
        NodeKind::Apply(apply) => sum(&mut apply.given().iter())?,
        NodeKind::Fallback(both) => sum(&mut both.iter()).and(Some(0))?,
        NodeKind::Decode(it) => {
            let arms = it.arms.iter().flat_map(|(search, result)| [search, result]);
            sum(&mut arms.chain([&it.value, &it.otherwise])).and(Some(0))?
        }
        NodeKind::Fail { message, .. } => parts(message)?,
        _ => return None,
    };
    Some(1 + inner)
}

/// A value for each of the rows.
pub(crate) fn evaluate(node: &Node, table: &Table, rows: &[u32]) -> Option<Array> {
    match &node.kind {
        _ if rows.is_empty() => Some(Array::nulls(0)),
        NodeKind::Constant(value) => {
            let once = build(value.ty(), 1, |_| Some(value.borrowed()))?;
            Some(once.gather(&vec![0; rows.len()]))
        }
        NodeKind::Column(column) => {
            let (array, first) = (table.column(*column).array()?, rows[0] as usize);
            // Unlike `all`, this looks at many at a time.
            let gaps = (rows[0]..).zip(rows).fold(0, |any, (a, b)| any | a ^ b);
            Some(match gaps {
                0 => array.slice(first..first + rows.len()),
                _ => array.gather(rows),
            })
        }
        NodeKind::Chain(first, links) => chain(first, links, table, rows),
        NodeKind::If(choice) => choose(choice, node.ty, table, rows),
        NodeKind::Apply(function) => apply(function, node.ty, table, rows),
        _ => {
            let mut evaluator = Evaluator::new(table, &());
            build(node.ty, rows.len(), |at| {
                evaluator.start(rows[at] as usize);
                evaluator.value(node).ok()
            })
        }
    }
}

#[inline]
fn build<'a>(
    ty: Type,
    len: usize,
    mut value: impl FnMut(usize) -> Option<Value<'a>>,
) -> Option<Array> {
    let mut built = ArrayBuilder::with_capacity(unsized_type(ty), len);
    for row in 0..len {
        built.push(value(row)?).ok()?;
        if built.text_bytes() > MOST_TEXT_BYTES {
            return None;
        }
    }
    Some(built.finish())
}

/// Works a node out for those of the rows whose places are `wanted`. The others get NULL.
fn evaluate_where(
    node: &Node,
    table: &Table,
    rows: &[u32],
    wanted: impl Fn(usize) -> bool,
) -> Option<Array> {
    let (mut some, mut places) = (Vec::new(), vec![RowIndex::ABSENT; rows.len()]);
    for at in (0..rows.len()).filter(|at| wanted(*at)) {
        places[at] = some.len() as u32;
        some.push(rows[at]);
    }
    Some(evaluate(node, table, &some)?.gather(&places))
}

fn choose(choice: &If, ty: Type, table: &Table, rows: &[u32]) -> Option<Array> {
    let test = evaluate(&choice.test, table, rows)?;
    let holds = |at| truth(&test.get(at)).or((!choice.strict).then_some(false));
    let then = evaluate_where(&choice.then, table, rows, |at| holds(at) == Some(true))?;
    let otherwise = evaluate_where(&choice.otherwise, table, rows, |at| {
        holds(at) == Some(false)
    })?;
    let chosen = |at| if then.is_null(at) { &otherwise } else { &then };
    build(ty, rows.len(), |at| Some(chosen(at).get(at)))
}

fn apply(function: &Apply, ty: Type, table: &Table, rows: &[u32]) -> Option<Array> {
    let arguments = function
        .given()
        .iter()
        .map(|node| evaluate(node, table, rows));
    let arguments: Vec<Array> = arguments.collect::<Option<_>>()?;
    let mut values = vec![Value::Null; arguments.len()];
    build(ty, rows.len(), |at| {
        for (value, argument) in values.iter_mut().zip(&arguments) {
            *value = argument.get(at);
        }
        function.to(&mut values).ok()
    })
}

fn chain(first: &Node, links: &[Link], table: &Table, rows: &[u32]) -> Option<Array> {
    let mut left = evaluate(first, table, rows)?;
    let both_join = |a: &Link, b: &Link| [a.operator, b.operator] == [Operator::Concatenate; 2];
    for run in links.chunk_by(both_join) {
        let link = &run[0];
        left = match link.operator {
            Operator::Concatenate => {
                let rest = run.iter().map(|link| evaluate(&link.right, table, rows));
                concatenate(iter::once(Some(left)).chain(rest), rows.len())?
            }
            Operator::And | Operator::Or => {
                let is_open = |at| operators::settled(link.operator, &left.get(at)).is_none();
                binary(
                    link,
                    &left,
                    &evaluate_where(&link.right, table, rows, is_open)?,
                )?
            }
            _ if let Some(truths) = against_number(link, &left) => truths,
            _ => binary(link, &left, &evaluate(&link.right, table, rows)?)?,
        };
    }
    Some(left)
}

fn concatenate(parts: impl Iterator<Item = Option<Array>>, len: usize) -> Option<Array> {
    let as_text = |part: Option<Array>| match part? {
        part if matches!(part.values(), Values::Text(_)) => Some(part),
        part => build(Type::TEXT, len, |at| Some(to_text(part.get(at)))),
    };
    let parts: Vec<Array> = parts.map(as_text).collect::<Option<_>>()?;
    Array::joined(&parts, MOST_TEXT_BYTES)
}

fn binary(link: &Link, left: &Array, right: &Array) -> Option<Array> {
    match of_exact_numbers(link, left.values(), right.values()) {
        Some(values) => Some(
            Array::from_values(values)
                .with_nulls_of(left)
                .with_nulls_of(right),
        ),
        None => build(link.ty, left.len(), |at| {
            operators::binary(link.operator, link.ty, left.get(at), right.get(at)).ok()
        }),
    }
}

/// The commonest operations, on bare numbers. What a NULL row comes to does not matter.
fn of_exact_numbers(link: &Link, left: &Values, right: &Values) -> Option<Values> {
    use Arithmetic::*;
    match (link.operator, link.ty, left, right) {
        (Operator::Compare(comparison), ..) => {
            let holds = |order: Ordering| Some(comparison.holds(order));
            let truths = match (left, right) {
                (Values::Integer(a), Values::Integer(b)) => zip(a, b, |a, b| holds(a.cmp(&b))),
                _ => zip(&decimals(left)?, &decimals(right)?, |a, b| holds(a.cmp(&b))),
            }?;
            Some(as_truths(link, truths))
        }
        (
            Operator::Arithmetic(operation),
            Type::Integer,
            Values::Integer(a),
            Values::Integer(b),
        ) => match operation {
            Add => zip(a, b, i64::checked_add),
            Subtract => zip(a, b, i64::checked_sub),
            Multiply => zip(a, b, i64::checked_mul),
            Divide | Remainder => None,
        }
        .map(Values::Integer),
        (Operator::Arithmetic(operation), Type::DECIMAL, ..) => {
            let (a, b) = (decimals(left)?, decimals(right)?);
            (operation.on_short_decimals([&a, &b], a.len()))
                .or_else(|| zip(&a, &b, |a, b| operation.on_decimals(a, b)))
                .map(Values::Decimal)
        }
        _ => None,
    }
}

/// The commonest condition, as in `SAL > 2000`. With the same places, decimals compare as integers.
fn against_number(link: &Link, left: &Array) -> Option<Array> {
    let (Operator::Compare(comparison), NodeKind::Constant(number)) =
        (link.operator, &link.right.kind)
    else {
        return None;
    };
    let [less, equal, greater] =
        [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| comparison.holds(it));
    let holds =
        |order: Ordering| less & order.is_lt() | equal & order.is_eq() | greater & order.is_gt();
    let truths = match (left.values(), number) {
        (Values::Integer(all), Value::Integer(number)) => {
            all.iter().map(|it| holds(it.cmp(number))).collect()
        }
        (Values::Decimal(all), Value::Integer(_) | Value::Decimal(_)) => {
            let (number, scale) = (number.as_decimal()?, all.iter().map(|it| it.scale()).max()?);
            let number = number
                .rescale(scale)
                .filter(|it| *it == number)
                .unwrap_or(number);
            all.iter().map(|it| holds(it.cmp(&number))).collect()
        }
        _ => return None,
    };
    Some(Array::from_values(as_truths(link, truths)).with_nulls_of(left))
}

fn as_truths(link: &Link, truths: Vec<bool>) -> Values {
    match link.ty {
        Type::Boolean => Values::Boolean(truths),
        _ => Values::Integer(truths.into_iter().map(i64::from).collect()),
    }
}

fn decimals(values: &Values) -> Option<Cow<'_, [Decimal]>> {
    match values {
        Values::Decimal(decimals) => Some(decimals.into()),
        Values::Integer(integers) => Some(integers.iter().map(|it| (*it).into()).collect()),
        _ => None,
    }
}

#[inline]
fn zip<T: Copy, R>(left: &[T], right: &[T], work: impl Fn(T, T) -> Option<R>) -> Option<Vec<R>> {
    let mut results = Vec::with_capacity(left.len());
    for (a, b) in left.iter().zip(right) {
        results.push(work(*a, *b)?);
    }
    Some(results)
}
