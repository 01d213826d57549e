//! Window functions.

use rowplay_expr::kernels::numbers::Arithmetic;
use rowplay_plan::{
    Aggregate, Aggregator, Bound, Expr, Frame, Node, SortKey, Window, WindowFunction, common_type,
};
use rowplay_table::Type;

use super::{
    lowerer::Lowerer,
    query::then_by,
    rows::{Ids, Rows},
};
use crate::{
    Result, collation,
    plan::{self as sql, Attribute, WindowCall, WindowFrame},
};

/// How a window sees the rows.
struct View {
    partition: Vec<Expr>,
    order: Vec<SortKey>,
    /// What decides between rows that tie.
    ties: Vec<SortKey>,
}

impl View {
    fn full_order(&self) -> Vec<SortKey> {
        then_by(self.order.clone(), &self.ties)
    }
}

impl Lowerer<'_> {
    pub fn window(&mut self, window: &sql::Window, mut rows: Rows, ids: &Ids) -> Result<Rows> {
        let is_window = |node: &Node| matches!(node, Node::Window(_));
        // DuckDB allows no guard in the order of a window.
        let mut nests =
            (rows.select.order.iter()).any(|it| it.expr.has(is_window) || it.expr.may_fail());
        let (mut window, mut ids) = (window.clone(), ids.clone());
        for (key, id) in window.order.iter_mut().zip((0..sql::Id::MAX).rev()) {
            let value = self.expr(&key.expr, &rows)?;
            if value.may_fail() {
                let (name, ty) = ("sort_key".into(), key.expr.ty);
                let column = Attribute { id, name, ty };
                rows.add(&column, value);
                ids.insert(id);
                (key.expr, nests) = (column.expr(), true);
            }
        }
        let (window, ids) = (&window, &ids);
        sql::Operator::Window(window.clone().into()).for_each_read(&mut |id| {
            nests |= rows.columns.get(&id).is_some_and(|it| it.1.has(is_window));
        });
        if nests || rows.is_limited() {
            rows = self.staged(rows, ids)?;
        }
        let mut partition = Vec::new();
        for key in &window.partition {
            let value = self.expr(key, &rows)?;
            partition.push(self.key(value, key.ty)?);
        }
        partition.retain(|it| it.value().is_none());
        let view = View {
            partition,
            order: self.sort_keys(&window.order, &rows)?,
            ties: match self.tell_apart(&window.order, &rows) {
                true => Vec::new(),
                false => rows.select.row_order(),
            },
        };
        for (column, call) in &window.calls {
            let value = self.window_call(call, column, window, &view, &rows)?;
            rows.add(column, value);
        }
        rows.has_windows = true;
        let is_total = |call: &WindowCall| {
            matches!(call.function, sql::WindowFunction::Aggregate(_))
                && call.frame == WindowFrame::WHOLE
        };
        if window.calls.iter().all(|it| is_total(&it.1)) {
            return Ok(rows);
        }
        // The rows leave in the window's order.
        let nulls_first = !collation::is_null_highest(self.dialect);
        let key = |expr: &sql::Expr| sql::SortKey {
            expr: expr.clone(),
            descends: false,
            nulls_first,
        };
        let order = window
            .partition
            .iter()
            .map(key)
            .chain(window.order.iter().cloned());
        self.sort(&Vec::from_iter(order), rows, ids)
    }

    fn window_call(
        &mut self,
        call: &WindowCall,
        column: &Attribute,
        window: &sql::Window,
        view: &View,
        rows: &Rows,
    ) -> Result<Expr> {
        use sql::WindowFunction::*;
        let (mut args, name) = (self.exprs(&call.args, rows)?, &call.name);
        self.note_places(column.id, call.args.iter().step_by(2));
        let count = args
            .get(usize::from(call.function != Ntile))
            .and_then(Expr::integer_value);
        let with = |function, order| Window {
            ignores_nulls: call.ignores_nulls,
            ..Window::new(function, view.partition.clone(), order)
        };
        let ranking = |function, ty| {
            Ok(Window {
                ignores_nulls: false,
                ..with(function, view.order.clone())
            }
            .of([], ty))
        };
        match (&call.function, count) {
            (RowNumber, _) => Ok(Expr::row_number(view.partition.clone(), view.full_order())),
            (Rank, _) => ranking(WindowFunction::Rank, Type::Integer),
            (DenseRank, _) => ranking(WindowFunction::DenseRank, Type::Integer),
            (PercentRank, _) => ranking(WindowFunction::PercentRank, Type::Float),
            (CumeDist, _) => ranking(WindowFunction::CumeDist, Type::Float),
            (Ntile, Some(1..)) => {
                Ok(with(WindowFunction::Ntile, view.full_order()).of(args, Type::Integer))
            }
            (Lag | Lead, Some(0)) => Ok(args.remove(0)),
            (Lag | Lead, Some(count @ 1..)) => {
                let function = if call.function == Lag {
                    WindowFunction::Lag
                } else {
                    WindowFunction::Lead
                };
                let default = args.drain(2..).find(|it| !it.is_null());
                let ty = default
                    .iter()
                    .fold(args[0].ty, |ty, it| common_type(ty, it.ty));
                // The default takes the value's type, and an engine's own may be narrower.
                args[0] = match args[0].clone() {
                    value if value.value().is_some() => Expr::new(Node::Cast, [value], ty),
                    value => value.cast(ty),
                };
                args.truncate(if count == 1 && default.is_none() {
                    1
                } else {
                    2
                });
                args.extend(default);
                Ok(with(function, view.full_order()).of(args, ty))
            }
            (Nth | Last, Some(count @ 1..)) => {
                let (frame, ty) = (self.frame(&call.frame, window)?, args[0].ty);
                let function = match (&call.function, count) {
                    (Last, _) => WindowFunction::LastValue,
                    (_, 1) => WindowFunction::FirstValue,
                    _ => WindowFunction::NthValue,
                };
                args.truncate(if count == 1 { 1 } else { 2 });
                let is_first_of_all = function == WindowFunction::FirstValue
                    && !call.ignores_nulls
                    && frame.start.is_none()
                    && frame.end == Some(0);
                if !frame.is_range || is_first_of_all {
                    let frame = Frame::rows(frame.start, frame.end);
                    return Ok(with(function, view.full_order()).framed(frame).of(args, ty));
                }
                // A frame of values has no place for what decides between ties.
                let aggregator = match function {
                    WindowFunction::FirstValue => Aggregator::First,
                    WindowFunction::LastValue => Aggregator::Last,
                    _ => return Err(format!("{name} needs a frame of ROWS to be exported").into()),
                };
                let filter = call.ignores_nulls.then(|| args[0].is_present().into());
                let end = self::Aggregate {
                    order: view.full_order(),
                    filter,
                    ..self::Aggregate::new(aggregator)
                };
                Ok(framed(end, view, frame).of(args, ty))
            }
            (Aggregate(aggregate), _) => {
                let frame = self.frame(&call.frame, window)?;
                let over = |aggregate, args, ty| framed(aggregate, view, frame).of(args, ty);
                let order = if call.frame == WindowFrame::WHOLE {
                    rows.select.row_order()
                } else {
                    view.full_order()
                };
                self.aggregate_call(aggregate, column, rows, &order, &over)
            }
            _ => Err(format!("{name} needs a fixed number to be exported").into()),
        }
    }

    fn frame(&mut self, frame: &WindowFrame, window: &sql::Window) -> Result<Frame> {
        let mut bound = |bound: &sql::Bound| -> Option<(Bound, Option<bool>)> {
            Some(match bound {
                sql::Bound::Unbounded => (None, None),
                sql::Bound::Rows(count) => (Some(*count), Some(false)),
                sql::Bound::Peers(0) if window.order.is_empty() => (None, None),
                sql::Bound::Peers(0) => (Some(0), Some(true)),
                sql::Bound::Value(value)
                    if value.node == sql::Node::Arithmetic(Arithmetic::Add) =>
                {
                    let distance = self
                        .expr(&value.args[1], &Rows::default())
                        .ok()?
                        .exact_value()?;
                    let whole = distance.to_i64().filter(|it| distance == (*it).into())?;
                    (
                        Some(if window.order[0].descends {
                            -whole
                        } else {
                            whole
                        }),
                        Some(true),
                    )
                }
                _ => return None,
            })
        };
        match bound(&frame.start).zip(bound(&frame.end)) {
            Some(((start, own), (end, other)))
                if start.zip(end).is_none_or(|(start, end)| start <= end) =>
            {
                Ok(Frame {
                    is_range: own.or(other) == Some(true),
                    start,
                    end,
                })
            }
            _ => Err(
                "a window's frame is of GROUPS, of a span of time or a fraction, or empty".into(),
            ),
        }
    }
}

fn framed(aggregate: Aggregate, view: &View, frame: Frame) -> Window {
    let (function, partition) = (WindowFunction::Aggregate(aggregate), view.partition.clone());
    match frame {
        Frame::WHOLE => Window::new(function, partition, Vec::new()),
        _ if !frame.is_range => Window::new(function, partition, view.full_order()).framed(frame),
        _ if view.order.is_empty() => Window::new(function, partition, Vec::new()),
        // This is what an order alone means.
        Frame {
            start: None,
            end: Some(0),
            ..
        } => Window::new(function, partition, view.order.clone()),
        _ => Window::new(function, partition, view.order.clone()).framed(frame),
    }
}
