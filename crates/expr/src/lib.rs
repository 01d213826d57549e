//! The Informatica, SSIS and PDI expression languages, and the kernels that they share with SQL.
//!
//! An expression such as `IIF(SAL > $$floor, 'rich')` goes through three stages:
//!
//! 1. `syntax` splits it into [`tokens`] and parses them by its dialect's grammar, into a tree that
//!    is the same for all dialects.
//! 2. `check` gives every part a type. `SAL` becomes a column's number, `$$floor` a constant, and
//!    the declaration of `IIF` in `functions` supplies the `''` that was left out. Every mistake
//!    that does not depend on a row is found here.
//! 3. `run` works the typed `tree` out for each row. It never asks for the dialect: checking has
//!    put the differences into the nodes, and `||`, which only Informatica has, follows its rules.
//!
//! A step compiles its options into a [`Condition`], an [`Expression`], [`Ports`] or
//! [`Aggregates`], and runs that on a whole table. Each shows its typed trees through `Display`.
//!
//! For an export, `lower` says the same in the terms of [`rowplay_plan`].
//!
//! SQL's functions use the [`kernels`] and the [`signature`]s too.

mod aggregates;
mod assignment;
mod built_in;
mod candidates;
mod casts;
mod check;
mod environment;
mod expression;
mod functions;
pub mod kernels;
mod lower;
mod ports;
mod print;
mod run;
pub mod signature;
mod syntax;
mod tree;
mod typing;

pub use aggregates::Aggregates;
pub use assignment::{Assignment, Setter, fit_variable};
pub use environment::{
    Environment, Failure, LateDialect, LoadDialect, LookupSignature, Lookups, OnFailure, Renumbered,
};
pub use expression::{Condition, Expression, Selection};
pub use functions::{Declaration, early_functions, functions, pdi::ALIASES as PDI_ALIASES};
pub use lower::{Given, Grouped, Host, Lowering, Ungrouped};
pub use ports::{Port, Ports};
pub use run::{Part, Reads, Working};
pub use syntax::{
    TokenKind, called_lookups, named_columns, quote_column, quote_text, quote_variable, tokens,
    unescape, variable_name,
};
