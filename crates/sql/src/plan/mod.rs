//! What a query does, as a tree of operators.
//!
//! An operator hands on its input's columns along with those that it makes, unless it says
//! otherwise. That costs nothing, since a column is gathered only when it is read.

mod expr;
mod print;
mod walk;

use std::{cell::RefCell, rc::Rc};

use rowplay_expr::kernels::aggregate::Variance;
use rowplay_ops::collation::Collation;

pub use expr::*;
pub use print::literal;

use crate::functions::TableFunction;

#[derive(Clone, Debug)]
pub struct Plan {
    pub operator: Operator,
    pub inputs: Vec<Plan>,
    pub extent: Extent,
    /// Whether its rows may differ from one time to the next within a statement.
    pub varies: bool,
}

#[derive(Clone, Debug)]
pub enum Operator {
    Scan(Scan),
    /// Rows that are written out. A query without `FROM` has one, with no columns.
    Values(Vec<Attribute>, Vec<Vec<Expr>>),
    /// The rows of a table of `WITH`, with which of its columns each of these is.
    Common(Rc<CommonTable>, Vec<(Attribute, Id)>),
    /// The rows that the last round of this recursion gave, with the place of each column.
    Previous(Id, Vec<(Attribute, usize)>),
    /// In a subquery, a row for each outer row, with its number.
    OuterRows(Attribute),
    Filter(Vec<Expr>),
    Compute(Vec<(Attribute, Expr)>),
    /// A row for each value that a function gives for a row.
    Expand(Box<Expansion>),
    Join(Join),
    /// Each row beside the rows that a subquery gives for it.
    Apply(Box<Apply>),
    /// Has only its own columns.
    Aggregate(Box<Aggregate>),
    Window(Box<Window>),
    /// Keeps the first row with each key.
    Distinct(Vec<Expr>),
    Sort(Vec<SortKey>),
    Limit(Box<Limit>),
    /// All the inputs' rows, in these columns only. Each input has a value for each.
    Union(Vec<Attribute>, Vec<Vec<Expr>>),
    /// The first input's rows that the second has too, or has not.
    Intersect(Intersect),
    /// As `Union`, but the second input runs on what it last gave, until that is nothing.
    Recursion(Box<Recursion>),
    Hierarchy(Box<Hierarchy>),
    /// Does nothing. Only a plan that is compiled for export has it, around each table of `FROM`.
    Named(Box<Named>),
}

/// What the user calls a table and its columns.
#[derive(Clone, Debug)]
pub struct Named {
    /// A view's own, or else the alias.
    pub name: String,
    pub alias: String,
    pub columns: Vec<(Id, String)>,
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: usize,
    pub name: String,
    /// Each with its position in the table.
    pub columns: Vec<(Id, usize)>,
    /// A column for where each row is stored.
    pub row: Option<Id>,
}

#[derive(Debug)]
pub struct CommonTable {
    pub id: Id,
    pub name: String,
    pub plan: RefCell<Plan>,
}

#[derive(Clone, Debug)]
pub struct Expansion {
    pub name: String,
    pub function: &'static TableFunction,
    pub args: Vec<Expr>,
    pub value: Attribute,
    /// Counts a row's values from 1.
    pub ordinal: Attribute,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub conditions: Vec<Expr>,
    /// The side that is likely the smaller runs first, so that an index may serve for the other.
    pub starts_right: bool,
}

/// Rows come in the left input's order, and each row's matches in the right's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Full,
    /// The left rows that have a match, each once.
    Semi,
}

#[derive(Clone, Debug)]
pub struct Apply {
    pub subquery: Subquery,
    pub arguments: Vec<Expr>,
    pub keeps_unmatched: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Aggregate {
    pub keys: Vec<(Attribute, Expr)>,
    /// The keys of each grouping, in which the others are NULL.
    pub sets: Vec<Vec<usize>>,
    /// Says which of the groupings a row is of.
    pub set_number: Option<Attribute>,
    pub calls: Vec<(Attribute, AggregateCall)>,
    /// In a subquery, each outer row has groups of its own, by this column, which is handed on.
    pub outer_row: Option<Id>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AggregateCall {
    pub name: String,
    pub aggregator: Aggregator,
    /// Rows in which the first is NULL are left out.
    pub args: Vec<Expr>,
    pub is_distinct: bool,
    pub order: Vec<SortKey>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aggregator {
    Count,
    Sum,
    Average,
    Min,
    Max,
    /// The first value.
    Any,
    Variance(Variance),
    Deviation(Variance),
    /// With the separator as its second argument.
    Concatenate,
    /// With the share of values below it as its second argument, between two values if need be.
    Percentile,
    /// The same, but always one of the values.
    DiscretePercentile,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descends: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Attribute, WindowCall)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowCall {
    pub name: String,
    pub function: WindowFunction,
    pub args: Vec<Expr>,
    pub frame: WindowFrame,
    pub ignores_nulls: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    /// Of a value, a distance and a default.
    Lag,
    Lead,
    /// Of a value, and which of the frame's rows to take it from.
    Nth,
    Last,
    Aggregate(AggregateCall),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowFrame {
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Unbounded,
    /// This many rows on, or back.
    Rows(i64),
    /// The same in groups of rows that tie.
    Peers(i64),
    /// Where the order reaches this value.
    Value(Expr),
}

#[derive(Clone, Debug, Default)]
pub struct Limit {
    pub count: Option<Expr>,
    pub offset: Option<Expr>,
    pub is_percent: bool,
    /// It sorts its input itself, as far as it has to.
    pub order: Vec<SortKey>,
    pub with_ties: bool,
    /// In a subquery, each outer row has the limit to itself, by this column.
    pub outer_row: Option<Id>,
}

impl Limit {
    /// How many of its input's first rows are all that it needs, where that is known beforehand.
    pub fn rows_needed(&self) -> Option<usize> {
        let number = |expr: &Expr| usize::try_from(expr.operand().as_integer()?).ok();
        let is_plain = self.order.is_empty() && !self.is_percent && self.outer_row.is_none();
        let count = number(self.count.as_ref().filter(|_| is_plain)?)?;
        count.checked_add(self.offset.as_ref().map_or(Some(0), number)?)
    }
}

#[derive(Clone, Debug)]
pub struct Intersect {
    pub keys: Vec<([Expr; 2], Collation)>,
    pub is_except: bool,
    /// Whether each row of the second input counts for only one of the first.
    pub counts_rows: bool,
}

#[derive(Clone, Debug)]
pub struct Recursion {
    pub id: Id,
    pub columns: Vec<Attribute>,
    pub values: [Vec<Expr>; 2],
    /// Whether a row that was there before is left out.
    pub is_distinct: bool,
}

/// Oracle's `CONNECT BY`: each row that starts a tree, and below each row those that it leads to.
#[derive(Clone, Debug)]
pub struct Hierarchy {
    pub start: Vec<Expr>,
    /// Between a row and what is known of its parent: the priors, and the row's own level.
    pub conditions: Vec<Expr>,
    pub level: Attribute,
    pub relatives: Vec<(Attribute, Relative, Expr)>,
    pub skips_cycles: bool,
}

/// Which other rows of a hierarchy an expression is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relative {
    Parent,
    Root,
    /// The texts of all from the root down, joined.
    Path,
    /// None: it is 1 for a row without children.
    IsLeaf,
}

impl Plan {
    pub fn new(mut operator: Operator, inputs: Vec<Plan>) -> Plan {
        let mut parts = Vec::from_iter(inputs.iter().map(|input| input.extent));
        operator.for_each_expr(&mut |expr| parts.push(expr.extent));
        match &operator {
            Operator::Apply(apply) => parts.push(apply.subquery.plan.extent),
            Operator::Common(table, _) => parts.push(Extent {
                size: 1,
                ..table.plan.borrow().extent
            }),
            _ => {}
        }
        let is_fed = matches!(operator, Operator::Previous(..) | Operator::OuterRows(_));
        Plan {
            varies: is_fed || inputs.iter().any(|input| input.varies),
            extent: Extent::above(parts),
            operator,
            inputs,
        }
    }

    pub fn leaf(operator: Operator) -> Plan {
        Plan::new(operator, Vec::new())
    }

    pub fn one_row() -> Plan {
        Plan::leaf(Operator::Values(Vec::new(), vec![Vec::new()]))
    }

    pub fn then(self, operator: Operator) -> Plan {
        Plan::new(operator, vec![self])
    }

    pub fn filtered(self, conditions: Vec<Expr>) -> Plan {
        match conditions.is_empty() {
            true => self,
            false => self.then(Operator::Filter(conditions)),
        }
    }

    pub fn computing(self, columns: Vec<(Attribute, Expr)>) -> Plan {
        match columns.is_empty() {
            true => self,
            false => self.then(Operator::Compute(columns)),
        }
    }

    /// With a further column that is the same as each of these.
    pub fn renaming(self, columns: Vec<(Attribute, Id)>) -> Plan {
        let copy =
            |(column, id): (Attribute, Id)| (column.clone(), Attribute { id, ..column }.expr());
        self.computing(columns.into_iter().map(copy).collect())
    }

    pub fn joined(self, kind: JoinKind, right: Plan, conditions: Vec<Expr>) -> Plan {
        let join = Join {
            kind,
            conditions,
            starts_right: false,
        };
        Plan::new(Operator::Join(join), vec![self, right])
    }
}

impl Default for Plan {
    fn default() -> Plan {
        Plan::one_row()
    }
}

impl Limit {
    /// How many rows it keeps, if that is a literal and they are just the first.
    pub fn plain_count(&self) -> Option<usize> {
        let is_plain = self.offset.is_none() && !self.with_ties && !self.is_percent;
        let count = self.count.as_ref().filter(|_| is_plain)?;
        count.operand().as_integer()?.try_into().ok()
    }

    /// Whether it gives a row whenever it is given one.
    pub fn keeps_a_row(&self) -> bool {
        let count = self.count.as_ref().and_then(|it| it.operand().as_integer());
        self.offset.is_none() && count > Some(0)
    }
}

impl Aggregator {
    /// Whether it needs all of a set's values side by side, in an order.
    pub fn needs_order(self) -> bool {
        matches!(
            self,
            Self::Concatenate | Self::Percentile | Self::DiscretePercentile
        )
    }
}

impl AggregateCall {
    pub fn new(name: &str, aggregator: Aggregator, value: Expr) -> AggregateCall {
        AggregateCall {
            name: name.into(),
            aggregator,
            args: vec![value],
            is_distinct: false,
            order: Vec::new(),
        }
    }
}

impl WindowFrame {
    pub const WHOLE: WindowFrame = WindowFrame {
        start: Bound::Unbounded,
        end: Bound::Unbounded,
    };
}
