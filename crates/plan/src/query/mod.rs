//! Queries and expressions, which hold each other.

mod expr;
mod logic;
mod macros;
mod numbers;
mod order;
mod select;
mod source;
mod window;

pub use expr::{Expr, Node, Question};
pub use macros::Macro;
pub use numbers::{Arithmetic, common_type, decimal_type, settled_type};
pub use select::{Join, JoinKind, Query, Select, SortKey};
pub use source::{Alias, Relation, Repetition, Source, Stage, TableName};
pub use window::{Aggregate, Aggregator, Bound, Frame, Window, WindowFunction};
