//! Values as a column stores them.

use rowplay_model::{Diagnostic, SqlDialect};
use rowplay_table::{Array, ArrayBuilder, Decimal, Type, Value, Values, try_in_batches};

use crate::{
    Result,
    catalog::{Column, Special, Table},
    functions::{Conversion, Occasion},
    store::Cells,
    types::{Kind, SqlType},
};

fn refusal(table: &Table, at: usize, cause: &str) -> Diagnostic {
    format!(
        "column {} of {}: {cause}",
        table.columns[at].name, table.name
    )
    .into()
}

fn conversion(table: &Table, at: usize, from: SqlType, dialect: SqlDialect) -> Conversion {
    Conversion {
        from,
        to: table.columns[at].ty,
        occasion: Occasion::Assignment,
        dialect,
    }
}

/// Of a value that has no other type than its own.
#[inline]
pub fn fit_value<'v>(
    table: &Table,
    at: usize,
    value: Value<'v>,
    dialect: SqlDialect,
) -> Result<Value<'v>> {
    let conversion = conversion(table, at, SqlType::plain(value.ty()), dialect);
    conversion
        .apply(value)
        .and_then(|value| labelled(&table.columns[at], value, dialect))
        .map_err(|cause| refusal(table, at, &cause))
}

pub fn fit<'v>(
    table: &Table,
    at: usize,
    cells: Cells<'v>,
    from: SqlType,
    dialect: SqlDialect,
) -> Result<Cells<'v>> {
    let conversion = conversion(table, at, from, dialect);
    let (own, is_plain) = (&table.columns[at], table.columns[at].special.is_none());
    let fitted = || match cells {
        _ if is_plain && conversion.changes_nothing() => Ok(cells),
        Cells::Same(value) => labelled(own, conversion.apply(value)?, dialect).map(Cells::Same),
        Cells::Many(column) => {
            let values = column.to_array()?;
            if is_plain && surely_fit(&values, conversion) {
                return Ok(Cells::Many(column.clone()));
            } else if is_plain && let Some(scaled) = rescaled(&values, conversion) {
                return Ok(Cells::Many(scaled.into()));
            }
            let mut fitted =
                ArrayBuilder::with_capacity(conversion.to.without_size(), values.len());
            try_in_batches(values.len(), &mut |mut rows| {
                rows.try_for_each(|row| {
                    fitted.push(labelled(own, conversion.apply(values.get(row))?, dialect)?)
                })
            })?;
            Ok(Cells::Many(fitted.finish().into()))
        }
    };
    fitted().map_err(|cause: String| refusal(table, at, &cause))
}

/// To a key as its column holds it, but never rounded into another row's key.
pub fn seeking(table: &Table, at: usize, key: Type, dialect: SqlDialect) -> Conversion {
    let (own, from) = (table.columns[at].ty, SqlType::plain(key));
    let to = match own.base {
        Type::Integer | Type::Decimal(_) if key == Type::Integer => from,
        Type::Integer | Type::Decimal(_) => SqlType::DECIMAL,
        Type::Text(_) if own.is_string() => SqlType::TEXT,
        Type::Date if key == Type::Date => from,
        Type::Date => SqlType::TIMESTAMP,
        Type::Timestamp if own.kind != Kind::DateTime => SqlType::TIMESTAMP,
        _ => own,
    };
    Conversion {
        to,
        ..conversion(table, at, from, dialect)
    }
}

/// What to look for in a column, to find this key.
pub fn sought_value<'v>(
    table: &Table,
    at: usize,
    key: Value<'v>,
    dialect: SqlDialect,
) -> Result<Value<'v>> {
    let sought = seeking(table, at, key.ty(), dialect).apply(key);
    sought.map_err(|cause| refusal(table, at, &cause))
}

/// As [`sought_value`] of each.
pub fn sought(
    table: &Table,
    at: usize,
    keys: &rowplay_table::Column,
    dialect: SqlDialect,
) -> Result<rowplay_table::Column> {
    let conversion = seeking(table, at, keys.ty(), dialect);
    if conversion.changes_nothing() {
        return Ok(keys.clone());
    }
    let mut sought = ArrayBuilder::with_capacity(conversion.to.without_size(), keys.len());
    try_in_batches(keys.len(), &mut |mut rows| {
        rows.try_for_each(|row| sought.push(conversion.apply(keys.scan(row))?))
    })
    .map_err(|cause| refusal(table, at, &cause))?;
    Ok(sought.finish().into())
}

/// A value of an enum or a set, as its labels were declared.
#[inline]
fn labelled<'v>(
    column: &Column,
    value: Value<'v>,
    dialect: SqlDialect,
) -> Result<Value<'v>, String> {
    let (Some(Special::Enum(labels) | Special::Set(labels)), Some(text)) =
        (&column.special, value.as_text())
    else {
        return Ok(value);
    };
    let collation = crate::collation::of(column.ty, dialect);
    let find = |text: &str| {
        labels
            .iter()
            .position(|label| collation.equal(label, text))
            .ok_or_else(|| {
                let known = rowplay_model::names::list(labels.iter(), "or");
                format!("{} is not one of {known}", Value::text(text).quoted())
            })
    };
    let mut found = match column.special {
        Some(Special::Set(_)) => text
            .split_terminator(',')
            .map(find)
            .collect::<Result<_, _>>()?,
        _ => vec![find(text)?],
    };
    found.sort_unstable();
    found.dedup();
    Ok(Value::text(crate::joined(
        found.iter().map(|at| &labels[*at]),
        ",",
    )))
}

/// Whether the column plainly stores all the values as they are, so that it can share them.
fn surely_fit(
    values: &Array,
    Conversion {
        from, to, dialect, ..
    }: Conversion,
) -> bool {
    match (values.values(), to.base) {
        (Values::Integer(integers), Type::Integer) => {
            let range = to.range();
            values.all_or_null(|row| range.contains(&integers[row]))
        }
        (Values::Decimal(decimals), Type::Decimal(Some((precision, scale)))) => {
            values.all_or_null(|row| {
                decimals[row].scale() == scale && decimals[row].digits() <= precision
            })
        }
        (Values::Text(texts), Type::Text(room))
            if from.kind == Kind::Plain && to.kind == Kind::Plain =>
        {
            let lengths =
                usize::from(dialect == SqlDialect::Oracle)..=room.unwrap_or(u32::MAX) as usize;
            values.all_or_null(|row| lengths.contains(&texts.len_of(row)))
        }
        (Values::Timestamp(times), Type::Timestamp) if to.kind != Kind::SmallDateTime => {
            values.all_or_null(|row| times[row].subsec_nanosecond() == 0)
        }
        _ => false,
    }
}

/// Exact numbers with the places of their column, if all of them fit it.
fn rescaled(values: &Array, conversion: Conversion) -> Option<Array> {
    let Type::Decimal(Some((precision, scale))) = conversion.to.base else {
        return None;
    };
    let fitted = |it: Decimal| it.rescale(scale).filter(|it| it.digits() <= precision);
    let mut all = Vec::with_capacity(values.len());
    try_in_batches(values.len(), &mut |mut rows| {
        rows.try_for_each(|row| {
            let number = match values.values() {
                Values::Integer(integers) => integers[row].into(),
                Values::Decimal(decimals) => decimals[row],
                _ => return Err(()),
            };
            let null = || values.is_null(row).then(Decimal::default);
            fitted(number)
                .or_else(null)
                .map(|it| all.push(it))
                .ok_or(())
        })
    })
    .ok()?;
    Some(Array::new(
        Values::Decimal(all),
        values.null_flags().to_vec(),
    ))
}

/// Refuses NULL for a column that is `NOT NULL`.
pub fn require(table: &Table, at: usize, cells: &Cells, len: usize) -> Result<()> {
    let has_null = || match cells {
        Cells::Same(value) => value.is_null(),
        Cells::Many(column) => {
            column.array().is_none_or(Array::has_nulls) && column.iter().any(|it| it.is_null())
        }
    };
    match table.columns[at].is_required && len > 0 && has_null() {
        true => Err(refusal(table, at, "it is NOT NULL, but was given NULL")),
        false => Ok(()),
    }
}

/// Of values that have each been fitted.
pub fn collect<'v>(
    table: &Table,
    at: usize,
    mut values: impl ExactSizeIterator<Item = Result<Value<'v>>>,
) -> Result<Cells<'static>> {
    if values.len() == 1 {
        return Ok(Cells::Same(
            values.next().transpose()?.unwrap_or_default().into_owned(),
        ));
    }
    let mut all = ArrayBuilder::with_capacity(table.columns[at].ty.without_size(), values.len());
    for value in values {
        all.push(value?)?;
    }
    Ok(Cells::Many(all.finish().into()))
}
