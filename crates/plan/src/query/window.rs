//! Functions of many rows.

use rowplay_table::Type;

use super::{Expr, Node, SortKey};

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub aggregator: Aggregator,
    pub is_distinct: bool,
    /// Only the rows for which it is true count.
    pub filter: Option<Box<Expr>>,
    /// For `First`, `Last`, `Concatenate`, and a `Sum` of floats with no filter. End it with a position, to leave no ties.
    pub order: Vec<SortKey>,
}

/// All but `First` and `Last` leave NULL out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aggregator {
    /// With no argument, of rows.
    Count,
    Sum,
    /// As a float.
    Average,
    /// Of floats, between the middle two if need be.
    Median,
    /// Of floats that are a sample.
    Variance,
    Min,
    Max,
    First,
    Last,
    /// With the separator as its second argument.
    Concatenate,
    /// Of a key of [grouping sets](crate::Select::sets): 1 where the row totals over it, or else 0.
    Grouping,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub function: WindowFunction,
    pub partition: Vec<Expr>,
    /// End it with a position, unless rows that tie are to be peers.
    pub order: Vec<SortKey>,
    /// `None` for the functions that take no frame, and for a whole partition without an order.
    pub frame: Option<Frame>,
    pub ignores_nulls: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    /// Of a literal number of buckets.
    Ntile,
    /// Of a value, and if need be a distance and a default.
    Lag,
    Lead,
    FirstValue,
    LastValue,
    /// Of a value, and a literal number from 1.
    NthValue,
    Aggregate(Aggregate),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// Whether the bounds are of values, so that peers count, and not of rows.
    pub is_range: bool,
    pub start: Bound,
    pub end: Bound,
}

/// So many rows on, or back; `None` is the partition's end.
pub type Bound = Option<i64>;

impl Frame {
    pub const WHOLE: Frame = Frame::rows(None, None);
    pub const SO_FAR: Frame = Frame::rows(None, Some(0));
    pub const BEFORE: Frame = Frame::rows(None, Some(-1));

    pub const fn rows(start: Bound, end: Bound) -> Frame {
        let is_range = false;
        Frame {
            is_range,
            start,
            end,
        }
    }
}

impl Aggregate {
    pub fn new(aggregator: Aggregator) -> Aggregate {
        Aggregate {
            aggregator,
            is_distinct: false,
            filter: None,
            order: Vec::new(),
        }
    }

    pub fn of(self, args: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        Expr::new(Node::Aggregate(Box::new(self)), args, ty)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Expr> {
        let keys = self.order.iter().map(|key| &key.expr);
        self.filter.as_deref().into_iter().chain(keys)
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let keys = self.order.iter_mut().map(|key| &mut key.expr);
        self.filter.as_deref_mut().into_iter().chain(keys)
    }
}

impl Window {
    pub fn new(function: WindowFunction, partition: Vec<Expr>, order: Vec<SortKey>) -> Window {
        Window {
            function,
            partition,
            order,
            frame: None,
            ignores_nulls: false,
        }
    }

    pub fn framed(self, frame: Frame) -> Window {
        let frame = Some(frame);
        Window { frame, ..self }
    }

    pub fn of(self, args: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        Expr::new(Node::Window(Box::new(self)), args, ty)
    }

    pub(super) fn parts(&self) -> Vec<&Expr> {
        let keys = self.order.iter().map(|key| &key.expr);
        let mut parts = Vec::from_iter(self.partition.iter().chain(keys));
        if let WindowFunction::Aggregate(aggregate) = &self.function {
            parts.extend(aggregate.parts());
        }
        parts
    }

    pub(super) fn parts_mut(&mut self) -> Vec<&mut Expr> {
        let keys = self.order.iter_mut().map(|key| &mut key.expr);
        let mut parts = Vec::from_iter(self.partition.iter_mut().chain(keys));
        if let WindowFunction::Aggregate(aggregate) = &mut self.function {
            parts.extend(aggregate.parts_mut());
        }
        parts
    }
}

impl Expr {
    /// Counts each partition's rows from 1.
    pub fn row_number(partition: Vec<Expr>, order: Vec<SortKey>) -> Expr {
        Window::new(WindowFunction::RowNumber, partition, order).of([], Type::Integer)
    }
}

impl Expr {
    /// Of an aggregate, over a group or a window.
    pub fn aggregator(&self) -> Option<Aggregator> {
        match &self.node {
            Node::Aggregate(aggregate) => Some(aggregate.aggregator),
            Node::Window(window) => match &window.function {
                WindowFunction::Aggregate(aggregate) => Some(aggregate.aggregator),
                _ => None,
            },
            _ => None,
        }
    }
}
