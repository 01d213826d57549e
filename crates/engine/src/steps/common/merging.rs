//! Lowering for the steps that merge two sorted inputs: the check of their order, and where they
//! have their NULLs.

use rowplay_plan::{
    Aggregate, Aggregator, Comparison, JoinKind, Node, Query, Relation, Select, Source, Statement,
    Window, WindowFunction,
};

use super::{lowering, sorted_input::SortedInput};
use crate::steps::prelude::*;

/// Stops the run unless both inputs are sorted.
pub fn require_sorted(sides: &[SortedInput; 2], lower: &mut LowerContext) -> Result<()> {
    for (side, rows) in sides.iter().zip(lower.inputs.clone()) {
        if side.is_known {
            continue;
        }
        let moves = moves(side, &rows)?;
        let is_seen = |what: &str| {
            let is_it = moves.column(0).equals(Expr::text(what));
            Aggregate::new(Aggregator::Max).of([is_it], Type::Boolean)
        };
        let at_both_ends = |key| Expr::all(null_moves(key).map(|it| is_seen(&it)));
        let faults = (0..side.keys.len()).map(at_both_ends);
        let message = format!("{} needs {}", lower.outputs[0].reference, side.need);
        let fault = Select {
            having: Some(Expr::any([is_seen(BACK)].into_iter().chain(faults))),
            ..Select::all(&moves).grouped(Vec::new())
        };
        let fault = fault.giving([("fault".into(), Expr::text(&message))]);
        lower.statement(Statement::Require(fault.into()));
    }
    Ok(())
}

/// Sorts the merged rows by these values of their keys. NULLs go where the first input has them,
/// or else the second.
pub fn sorted(
    mut rows: Select,
    values: Vec<Expr>,
    sides: &[SortedInput; 2],
    lower: &LowerContext,
) -> Result<Select> {
    let inputs = || sides.iter().zip(&lower.inputs);
    let has_nulls_low = |(side, input): (&SortedInput, &Source)| {
        let mut columns = side.keys.iter().map(|key| input.column(key.column));
        side.is_known && columns.all(|it| sorts_nulls_low(lower, input, &it))
    };
    let mut ends = Vec::new();
    if !inputs().all(has_nulls_low) {
        for (side, input) in inputs() {
            let own = null_ends(side, input)?.aliased(&format!("nulls_{}", ends.len() + 1));
            rows = rows.joined(JoinKind::Lookup, &own, Expr::boolean(true));
            ends.push(own);
        }
    }
    for (at, (key, value)) in sides[0].keys.iter().zip(values).enumerate() {
        if let [first, second] = &ends[..] {
            let told = first.column(at).or_else(second.column(at));
            let are_first = told.or_else(Expr::boolean(!key.descending));
            let is_late = !value.clone().null_test().equals(are_first);
            rows.order.push(is_late.into());
        }
        let value = value.order_key(key.collation)?;
        (rows.order).push(plan::SortKey::new(value, key.descending, !key.descending));
    }
    Ok(rows)
}

const BACK: &str = "back";

fn null_moves(key: usize) -> [String; 2] {
    ["from", "to"].map(|way| format!("{way} NULL in key {}", key + 1))
}

/// For each row, how its first key that differs moves on from the row before.
fn moves(side: &SortedInput, rows: &Source) -> Result<Source> {
    let mut pairs = Select::all(rows).giving([]);
    for (key, value) in side.keys.iter().zip(lowering::sort_keys(rows, &side.keys)?) {
        let (name, value) = (&rows.schema[key.column].name, value.expr);
        let lag = Window::new(WindowFunction::Lag, Vec::new(), lowering::in_order(rows));
        let previous = lag.of([value.clone(), Expr::integer(1), value.clone()], value.ty);
        pairs = (pairs.adding(name, value)).adding(&format!("previous_{name}"), previous);
    }
    let (pairs, mut arms) = (Source::stage("neighbours", pairs), Vec::new());
    for (at, key) in side.keys.iter().enumerate() {
        let [value, previous] = [2 * at, 2 * at + 1].map(|it| pairs.column(it));
        let [less, greater] = [Comparison::Less, Comparison::Greater]
            .map(|it| value.clone().compare(it, previous.clone()));
        let (on, back) = match key.descending {
            true => (less, greater),
            false => (greater, less),
        };
        let [is_null, was_null] = [value, previous].map(Expr::null_test);
        let [from_null, to_null] = null_moves(at).map(|it| Expr::text(&it));
        arms.extend([
            (on, Expr::text("on")),
            (back, Expr::text(BACK)),
            (Expr::all([was_null.clone(), !is_null.clone()]), from_null),
            (Expr::all([!was_null, is_null]), to_null),
        ]);
    }
    let moved = [("move".into(), Expr::case(arms, Expr::null(Type::TEXT)))];
    Ok(Source::stage("moves", Select::all(&pairs).giving(moved)))
}

/// One row, which says for each key whether its NULLs come first, where the rows tell.
fn null_ends(side: &SortedInput, rows: &Source) -> Result<Source> {
    let moves = moves(side, rows)?;
    let are_first = |key: usize| {
        let is_move = null_moves(key).map(|it| moves.column(0).equals(Expr::text(&it)));
        let arms = is_move.into_iter().zip([true, false].map(Expr::boolean));
        let told = Expr::case(arms, Expr::null(Type::Boolean));
        let told = Aggregate::new(Aggregator::Max).of([told], Type::Boolean);
        (format!("first_in_key_{}", key + 1), told)
    };
    let all = Select::all(&moves).grouped(Vec::new());
    let ends = all.giving((0..side.keys.len()).map(are_first));
    Ok(Source::stage("null_ends", ends))
}

/// Whether the query that last sorted these rows did so by this column, with NULL below every value.
fn sorts_nulls_low(lower: &LowerContext, rows: &Source, column: &Expr) -> bool {
    let query = match &rows.relation {
        Relation::Stage(stage) => Some(&stage.query),
        Relation::Defined(name) => lower.script.statements().rev().find_map(|it| match it {
            Statement::Define(it) if it.name == *name => Some(&it.query),
            _ => None,
        }),
        _ => None,
    };
    let at = rows.columns().position(|(_, it)| it == *column);
    let (Some(Query::Select(select)), Some(at)) = (query, at) else {
        return false;
    };
    let value = &select.columns[at].1;
    let is_by_it = |key: &&plan::SortKey| key.expr.has(|node| *node == value.node);
    let adds_nulls = |join: &plan::Join| matches!(join.kind, JoinKind::Right | JoinKind::Full);
    match (
        &value.node,
        select.order.iter().find(is_by_it),
        &select.from,
    ) {
        (Node::Column(..), Some(key), _) => key.nulls_first == Some(!key.descends),
        (Node::Column(..), None, Some(from)) if select.order.is_empty() => {
            !select.joins.iter().any(adds_nulls) && sorts_nulls_low(lower, from, value)
        }
        _ => false,
    }
}
