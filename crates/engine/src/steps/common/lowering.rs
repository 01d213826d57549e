//! What the lowerings of several steps share.

use rowplay_plan::{Aggregate, Aggregator, Comparison, Select, Source};
use rowplay_table::{Decimal, Schema};

use crate::{lowered::own_places, step::SortKey, steps::prelude::*};

/// From here on, not every whole number has a float's 15 digits.
const LONG: f64 = 1e15;

/// What to group or to join these columns by.
pub fn keys(rows: &Source, columns: &[usize], collation: Collation) -> Result<Vec<Expr>> {
    let key = |column: &usize| rows.column(*column).equality_key(collation);
    columns.iter().map(key).collect()
}

/// With NULL below every value.
pub fn sort_keys(rows: &Source, keys: &[SortKey]) -> Result<Vec<plan::SortKey>> {
    let key = |key: &SortKey| {
        let value = rows.column(key.column).order_key(key.collation)?;
        Ok(plan::SortKey::new(value, key.descending, !key.descending))
    };
    keys.iter().map(key).collect()
}

/// The order in which the rows come.
pub fn in_order(rows: &Source) -> Vec<plan::SortKey> {
    vec![rows.position().into()]
}

/// The rows of a stage, without the columns that it added to the input's.
pub fn passed(stage: &Source, input: &Source) -> Select {
    Select::all(stage).giving(stage.columns().take(input.schema.len()))
}

/// The columns that a stage added to the input's.
pub fn added<const N: usize>(stage: &Source, input: &Source) -> [Expr; N] {
    std::array::from_fn(|at| stage.column(input.schema.len() + at))
}

/// These columns, each with its name.
pub fn columns(rows: &Source, columns: &[usize]) -> Vec<(String, Expr)> {
    let column = |at: &usize| (rows.schema[*at].name.clone(), rows.column(*at));
    columns.iter().map(column).collect()
}

/// This alias, or one like it if the other source has it.
pub fn alias(wanted: &str, other: &Source) -> String {
    names::free_with(wanted, '_', |it| names::same(it, &other.alias))
}

pub fn union(parts: impl IntoIterator<Item = Select>) -> plan::Query {
    plan::Query::Union(parts.into_iter().map(Select::into).collect())
}

pub fn schema<'a>(fields: impl IntoIterator<Item = (&'a str, Type)>) -> Schema {
    let field = |(name, ty)| NewColumn::new(name, ty);
    fields.into_iter().map(field).collect()
}

/// A value as Rowplay prints it. `sample` has some of its values in this column.
pub fn printed(value: Expr, sample: &Table, column: usize) -> Result<Expr> {
    let printed = value.printed_like(sample.column(column).iter());
    printed.ok_or_else(|| own_places(&sample.schema()[column].name))
}

pub fn count() -> Expr {
    Aggregate::new(Aggregator::Count).of([], Type::Integer)
}

/// A query for [`plan::Statement::Require`]: the groups that have more than one row.
pub fn repeated(rows: Select, keys: Vec<Expr>, message: &str) -> Select {
    rows.repeating(keys).saying(message)
}

/// Compares two keys. If `nulls_match`, NULL equals NULL.
pub fn test(left: Expr, comparison: Comparison, right: Expr, nulls_match: bool) -> Expr {
    use Comparison::{Equal, GreaterOrEqual, LessOrEqual};
    let takes_nulls = nulls_match && matches!(comparison, Equal | LessOrEqual | GreaterOrEqual);
    let both_null = [&left, &right].map(|it| it.clone().null_test());
    let both_null = Expr::all(both_null.into_iter().chain([Expr::boolean(takes_nulls)]));
    let (left, right) = match [left, right] {
        both if both.iter().any(|it| it.ty == Type::Float) => {
            let [left, right] = both.map(as_float);
            (left, right)
        }
        [left, right] => (left, right),
    };
    match comparison {
        // An engine has no such type, and may not compare the one that stands for it.
        _ if left.ty == Type::Null || right.ty == Type::Null => both_null,
        Equal if nulls_match => left.same_as(right),
        _ => Expr::any([left.compare(comparison, right), both_null]),
    }
}

/// The condition that two lists of keys are equal.
pub fn all_equal(left: Vec<Expr>, right: Vec<Expr>, nulls_match: bool) -> Expr {
    let equal = |(left, right)| test(left, Comparison::Equal, right, nulls_match);
    Expr::all(left.into_iter().zip(right).map(equal))
}

/// The engines take a long number for the nearest float, so it stops the run.
fn as_float(number: Expr) -> Expr {
    if !matches!(number.ty, Type::Integer | Type::Decimal(_)) || number.value().is_some() {
        return number;
    }
    Expr::by_macro("among_floats", [("number", number)], |[number]| {
        let is_long = !number
            .clone()
            .through(plan::Function::Abs)
            .below(Expr::float(LONG));
        let message = number
            .clone()
            .printed()
            .followed_by(" would lose digits among floats");
        is_long.choose(
            Expr::failure(message, Type::Float),
            number.cast(Type::Float),
        )
    })
}

/// Refuses keys on which [`test`] would stop the run, even with the rows at hand.
pub fn allow_keys(
    executed: &ExecutedStep,
    keys: impl IntoIterator<Item = (usize, usize)>,
) -> Result<()> {
    let [left, right] = &executed.inputs[..] else {
        return Ok(());
    };
    for (a, b) in keys {
        for [(own, at), (other, other_at)] in [[(left, a), (right, b)], [(right, b), (left, a)]] {
            let is_long = |it: Value| {
                it.ty() != Type::Float && it.as_float().is_some_and(|it| it.abs() >= LONG)
            };
            if other.schema()[other_at].ty == Type::Float && own.column(at).iter().any(is_long) {
                let name = &own.schema()[at].name;
                let error = format!("the engines would round {name} to compare it with floats");
                return Err(Diagnostic::error(error).hint("convert the floats to decimal first"));
            }
        }
    }
    Ok(())
}

/// Values that are to share a column, as [`Value::widen`] would leave them.
pub fn widened(values: Vec<Expr>) -> Vec<Expr> {
    let types = values.iter().map(|it| it.ty);
    let ty = types.fold(Type::Null, plan::common_type);
    let widened = |value: Expr| match (value.ty, ty) {
        (Type::Null, _) => Expr::null(ty),
        (_, Type::Float) => as_float(value),
        // Left to themselves, the engines give up places when they run out of digits.
        (Type::Date, _) | (_, Type::Decimal(Some((Decimal::MAX_DIGITS, _)))) => value.cast(ty),
        _ => value,
    };
    values.into_iter().map(widened).collect()
}
