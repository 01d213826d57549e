//! What a pipeline does, in terms that any SQL engine has.
//!
//! Steps, expressions and SQL *lower* to it, and `rowplay-export` prints it. It knows no dialect of
//! theirs: NULL behaves as in standard SQL, text compares by code point, and each other rule is
//! spelt out. Two things differ from SQL:
//!
//! - **Rows have an order**, as they do between steps: see [`Select`]. A printer sorts only where
//!   that order decides a result.
//! - **A decimal's type always has a precision and a scale.**

mod check;
mod collation;
mod convert;
mod fault;
mod files;
mod function;
mod places;
mod query;
mod reads;
mod rules;
mod script;
mod sheet;
mod text;
mod time;
mod write;

pub use check::{Check, Subject};
pub use fault::{Fallible, Fault};
pub use files::{Encoding, Header, Read, ReadFormat, Write, WriteFormat};
pub use function::{Function, Part, Unit};
pub use places::Places;
pub use query::*;
pub use reads::Reads;
pub use rowplay_ops::matcher::Comparison;
pub use rules::*;
pub use script::*;
pub use sheet::{Recurrence, Sheet};
pub use text::literal_pattern;
pub use time::Written;
pub use write::{Counters, Writer};
