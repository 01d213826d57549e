//! Works out expressions, a batch of rows at a time.

use rowplay_expr::kernels::{
    Arguments,
    numbers::Arithmetic::{self, *},
};
use rowplay_model::SqlDialect;
use rowplay_table::{Array, ArrayBuilder, Column, Type, Value, Values, memory};

use super::{Executor, Frame, compare};
use crate::{
    Result,
    functions::{Call, Conversion, Occasion, arithmetic},
    plan::{Expr, Function, Node},
    session::Session,
    store::Cells,
    types::SqlType,
};

const BATCH_ROWS: usize = 2048;

/// An expression's values in some rows.
pub enum Vector {
    Same(Value<'static>),
    Many(Array),
}

impl Vector {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Value<'_> {
        match self {
            Vector::Same(value) => value.borrowed(),
            Vector::Many(array) => array.get(row),
        }
    }

    pub fn into_array(self, len: usize) -> Result<Array> {
        match self {
            Vector::Same(value) => Ok(Array::repeated(&value, len)?),
            Vector::Many(array) => Ok(array),
        }
    }

    /// Its values, and what to mask a row's number with to find its value among them.
    pub(super) fn masked(self) -> Result<(Array, usize)> {
        let mask = if matches!(self, Vector::Same(_)) {
            0
        } else {
            usize::MAX
        };
        Ok((self.into_array(1)?, mask))
    }

    /// For each of `len` rows, whether it has this truth, and so is not NULL.
    pub(super) fn is(&self, wanted: bool, len: usize) -> Vec<bool> {
        match self {
            Vector::Many(array) if let Values::Boolean(truths) = array.values() => {
                let mut flags = Vec::from_iter(truths.iter().map(|it| *it == wanted));
                let pairs = flags.iter_mut().zip(array.null_flags());
                pairs.for_each(|(flag, is_null)| *flag &= !is_null);
                flags
            }
            _ => vec![self.get(0) == Value::Boolean(wanted); len],
        }
    }

    pub(super) fn nulls(&self, len: usize) -> Vec<bool> {
        match self {
            Vector::Many(array) if !array.null_flags().is_empty() => array.null_flags().to_vec(),
            _ => vec![self.get(0).is_null(); len],
        }
    }
}

/// Adds those of `rows` whose flag is as wanted.
pub(super) fn keep(rows: &[u32], flags: &[bool], wanted: bool, kept: &mut Vec<u32>) {
    let mut end = kept.len();
    kept.resize(end + rows.len(), 0);
    let places = &mut kept[..];
    // Without a branch, which could not be predicted.
    for (row, flag) in rows.iter().zip(flags) {
        places[end] = *row;
        end += usize::from(*flag == wanted);
    }
    kept.truncate(end);
}

/// A subquery runs once for each batch, so it is given all the rows.
fn batches<'r>(expr: &Expr, rows: &'r [u32]) -> impl Iterator<Item = &'r [u32]> + use<'r> {
    rows.chunks(if expr.has_subquery() {
        usize::MAX
    } else {
        BATCH_ROWS
    })
}

impl Executor<'_> {
    /// Of an expression that reads no column.
    pub fn value(&mut self, expr: &Expr) -> Result<Value<'static>> {
        self.value_in(expr, &Frame::new(1, Vec::new()), 0)
    }

    pub fn value_in(&mut self, expr: &Expr, frame: &Frame, row: u32) -> Result<Value<'static>> {
        Ok(self.vector(expr, frame, &[row])?.get(0).into_owned())
    }

    pub fn column(&mut self, expr: &Expr, frame: &Frame) -> Result<Column> {
        match expr.column() {
            Some(id) => Ok(frame.column(id)?.clone()),
            None => self.cells(expr, frame)?.into_column(frame.len),
        }
    }

    pub fn cells(&mut self, expr: &Expr, frame: &Frame) -> Result<Cells<'static>> {
        if frame.len == 1 || frame.len > 0 && expr.is_fixed() {
            return self.value_in(expr, frame, 0).map(Cells::Same);
        } else if let Some(id) = expr.column() {
            return Ok(Cells::Many(frame.column(id)?.clone()));
        }
        memory::allow(memory::size(frame.len, [expr.ty.base]))?;
        let mut all = Array::nulls(0);
        for rows in batches(expr, &frame.all()) {
            match self.vector(expr, frame, rows)?.into_array(rows.len())? {
                only if rows.len() == frame.len => all = only,
                more => all.append(&more)?,
            }
        }
        Ok(Cells::Many(all.into()))
    }

    /// The rows for which all the conditions are true.
    pub fn select<'e>(
        &mut self,
        conditions: impl IntoIterator<Item = &'e Expr>,
        frame: &Frame,
    ) -> Result<Vec<u32>> {
        let mut rows = frame.all();
        for condition in conditions {
            let mut kept = Vec::new();
            for batch in batches(condition, &rows) {
                let holds = self.vector(condition, frame, batch)?.is(true, batch.len());
                keep(batch, &holds, true, &mut kept);
            }
            rows = kept;
        }
        Ok(rows)
    }

    /// The rows ascend.
    pub(super) fn vector(&mut self, expr: &Expr, frame: &Frame, rows: &[u32]) -> Result<Vector> {
        self.session.spend(rows.len())?;
        let picked = |column: &Column, rows: &[u32]| match rows {
            [row] => Vector::Same(column.get(*row as usize).into_owned()),
            _ => Vector::Many(column.gather_ascending(rows)),
        };
        match &expr.node {
            _ if rows.is_empty() => Ok(Vector::Same(Value::Null)),
            Node::Literal(value) => Ok(Vector::Same(value.clone())),
            Node::Column(column) => Ok(picked(frame.column(column.id)?, rows)),
            Node::Parameter(at) => Ok(Vector::Same(self.parameters[*at].clone().into_owned())),
            Node::And | Node::Or => self.logical(expr, frame, rows),
            Node::Case => self.case(expr, frame, rows),
            Node::Coalesce => self.coalesce(expr, frame, rows),
            _ => {
                let mut args = Vec::with_capacity(expr.args.len());
                for arg in &expr.args {
                    args.push(self.vector(arg, frame, rows)?);
                }
                self.apply_node(expr, args, rows.len())
            }
        }
    }

    /// For what needs all its arguments. Not inlined, so that deep expressions take little stack.
    #[inline(never)]
    fn apply_node(&mut self, expr: &Expr, mut args: Vec<Vector>, len: usize) -> Result<Vector> {
        let truths = |truths, nulls| Vector::Many(Array::new(Values::Boolean(truths), nulls));
        let mut last = || args.pop().unwrap_or(Vector::Same(Value::Null));
        match &expr.node {
            Node::Outer(at, _) => self.outer.values(*at, last(), len),
            Node::Compare(test) => {
                let (right, left) = (last(), last());
                compare::compare(*test, [left, right], len)
            }
            Node::Arithmetic(operation) => {
                let (right, left) = (last(), last());
                calculate(*operation, [left, right], expr.ty, &self.session, len)
            }
            Node::Not => Ok(match &last() {
                Vector::Same(Value::Boolean(truth)) => Vector::Same(Value::Boolean(!truth)),
                Vector::Many(array) if let Values::Boolean(all) = array.values() => truths(
                    all.iter().map(|it| !it).collect(),
                    array.null_flags().to_vec(),
                ),
                _ => Vector::Same(Value::Null),
            }),
            Node::IsNull => Ok(match last() {
                Vector::Same(value) => Vector::Same(Value::Boolean(value.is_null())),
                many => truths(many.nulls(len), Vec::new()),
            }),
            Node::Cast(conversion) => {
                let values = last();
                if conversion.to.is_string() {
                    self.session
                        .allow_places((0..len).map(|row| values.get(row)))?;
                }
                convert(*conversion, values, len)
            }
            Node::Call(function) => match concatenated(function, &args, len) {
                Some(joined) => Ok(Vector::Many(joined)),
                None => self.call(function, &args, expr.ty, len),
            },
            Node::NextValue(id, _) => {
                let sequence = self.store.catalog().sequence_by_id(*id)?;
                each(Type::Integer, len, |_| {
                    let next = sequence.after(self.store.counter(*id))?;
                    self.store.set_counter(*id, Some(next));
                    Ok(Value::Integer(next))
                })
            }
            Node::Subquery(question, subquery) => self.ask(question, subquery, args, len),
            _ => Ok(last()),
        }
    }

    fn call(
        &self,
        function: &Function,
        args: &[Vector],
        ty: SqlType,
        len: usize,
    ) -> Result<Vector> {
        let (overload, mut values) = (function.overload, Vec::with_capacity(args.len()));
        let is_once = !overload.is_volatile && args.iter().all(|it| matches!(it, Vector::Same(_)));
        let len = if is_once { 1 } else { len };
        let kept = if ty.hides_places(self.dialect) {
            Type::DECIMAL
        } else {
            ty.base
        };
        let mut results = ArrayBuilder::with_capacity(kept, len);
        for row in 0..len {
            values.clear();
            values.extend(args.iter().map(|arg| arg.get(row)));
            if !overload.takes_nulls && values.iter().any(Value::is_null) {
                results.push_null();
                continue;
            } else if let Some(Value::Text(text)) = values.first() {
                self.session.spend(text.len() / 64)?;
            }
            let call = Call {
                arguments: Arguments(&mut values),
                session: &self.session,
                collation: function.collation,
                memo: &function.memo,
            };
            match (overload.run)(&call)? {
                Value::Text(text) if text.is_empty() && self.dialect == SqlDialect::Oracle => {
                    results.push_null()
                }
                value => results.push(value)?,
            }
        }
        self.session.spend(results.text_bytes() / 64)?;
        let results = results.finish();
        Ok(match len {
            1 => Vector::Same(results.get(0).into_owned()),
            _ => Vector::Many(results),
        })
    }
}

/// The commonest call of all, without a string for each row. `None` leaves it to the plain way.
fn concatenated(function: &Function, args: &[Vector], len: usize) -> Option<Array> {
    const MOST_BYTES: usize = 1 << 20;
    let is_plain = |arg: &Vector| match arg {
        Vector::Same(value) => value.as_text().is_some_and(|text| !text.is_empty()),
        Vector::Many(array) => !array.has_nulls(),
    };
    let varies = args.iter().any(|arg| matches!(arg, Vector::Many(_)));
    if !["||", "CONCAT"].contains(&&*function.name) || !varies || !args.iter().all(is_plain) {
        return None;
    }
    let parts = args.iter().map(|arg| match arg {
        Vector::Same(value) => Array::repeated(value, len).ok(),
        Vector::Many(array) => Some(array.clone()),
    });
    Array::joined(&parts.collect::<Option<Vec<_>>>()?, MOST_BYTES)
}

fn each<'v>(
    ty: Type,
    len: usize,
    mut of_row: impl FnMut(usize) -> Result<Value<'v>, String>,
) -> Result<Vector> {
    let mut values = ArrayBuilder::with_capacity(ty, len);
    (0..len).try_for_each(|row| values.push(of_row(row)?))?;
    Ok(Vector::Many(values.finish()))
}

fn convert(conversion: Conversion, values: Vector, len: usize) -> Result<Vector> {
    let array = match values {
        Vector::Same(value) => return Ok(Vector::Same(conversion.apply(value)?)),
        Vector::Many(array) => array,
    };
    let widened = match (array.values(), conversion.to.base) {
        (Values::Integer(all), Type::DECIMAL) => {
            Values::Decimal(all.iter().map(|it| (*it).into()).collect())
        }
        (Values::Integer(all), Type::Float) if conversion.occasion != Occasion::Widening => {
            Values::Float(all.iter().map(|it| *it as f64).collect())
        }
        (_, ty) => {
            return each(ty.without_size(), len, |row| {
                conversion.apply(array.get(row))
            });
        }
    };
    Ok(Vector::Many(Array::new(
        widened,
        array.null_flags().to_vec(),
    )))
}

/// The quick loops give up at anything odd, which the plain one then reports, or finds in a NULL.
fn calculate(
    operation: Arithmetic,
    [left, right]: [Vector; 2],
    ty: SqlType,
    session: &Session,
    len: usize,
) -> Result<Vector> {
    #[inline(always)]
    fn zip<T: Copy + Default>(
        [a, b]: [(&[T], usize); 2],
        (len, nulls): (usize, &[bool]),
        operate: impl Fn(T, T) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut is_odd = false;
        let results = Vec::from_iter((0..len).map(|row| {
            operate(a.0[row & a.1], b.0[row & b.1]).unwrap_or_else(|| {
                is_odd |= nulls.get(row) != Some(&true);
                T::default()
            })
        }));
        (!is_odd).then_some(results)
    }
    if let (Vector::Same(a), Vector::Same(b)) = (&left, &right) {
        return Ok(Vector::Same(arithmetic::apply(
            operation,
            [a, b],
            ty,
            session,
        )?));
    }
    let ((a, mask_a), (b, mask_b)) = (left.masked()?, right.masked()?);
    let nulls = compare::either_null([(&a, mask_a), (&b, mask_b)], len);
    let rows = (len, &nulls[..]);
    let quick = match (a.values(), b.values()) {
        (Values::Integer(a), Values::Integer(b)) => {
            let (sides, range) = ([(&a[..], mask_a), (&b[..], mask_b)], ty.range());
            let fitting = |result: Option<i64>| result.filter(|it| range.contains(it));
            match operation {
                Add => zip(sides, rows, |a, b| fitting(a.checked_add(b))),
                Subtract => zip(sides, rows, |a, b| fitting(a.checked_sub(b))),
                _ => zip(sides, rows, |a, b| fitting(operation.on_integers(a, b))),
            }
            .map(Values::Integer)
        }
        (Values::Float(a), Values::Float(b)) => {
            let operate = |a, b| Some(operation.on_floats(a, b)).filter(|it: &f64| it.is_finite());
            zip([(a, mask_a), (b, mask_b)], rows, operate).map(Values::Float)
        }
        (Values::Decimal(a), Values::Decimal(b)) => {
            let operate = |a, b| arithmetic::on_decimals(operation, [a, b], ty, session);
            let short = operation.on_short_decimals([a, b], len);
            (short.filter(|all| arithmetic::keeps_places(all, ty, session.dialect)))
                .or_else(|| zip([(a, mask_a), (b, mask_b)], rows, operate))
                .map(Values::Decimal)
        }
        _ => None,
    };
    match quick {
        Some(values) => Ok(Vector::Many(Array::new(values, nulls))),
        None => each(ty.without_size(), len, |row| {
            arithmetic::apply(
                operation,
                [&a.get(row & mask_a), &b.get(row & mask_b)],
                ty,
                session,
            )
        }),
    }
}
