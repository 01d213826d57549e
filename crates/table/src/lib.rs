//! Types, values and tables, and the files that tables are read from and written to.
//!
//! A [`Table`] is a [`Schema`] and one immutable [`Column`] per field. Picking rows from a table
//! copies nothing: the new columns remember a [`RowIndex`] into the old ones, and gather their
//! values only when something asks for the whole [`Array`].

mod array;
mod batch;
mod column;
mod convert;
pub mod date_format;
mod decimal;
mod digits;
pub mod memory;
pub mod number_format;
pub mod read;
mod row_index;
mod schema;
pub mod simd;
mod table;
pub mod time;
mod types;
mod value;
pub mod write;

pub use array::{Array, ArrayBuilder, HEAD_BYTES, Texts, Values, head};
pub use batch::{BATCH_ROWS, in_batches, try_in_batches};
pub use column::Column;
pub use date_format::DateFormat;
pub use decimal::{Decimal, Rest};
pub use row_index::RowIndex;
pub use schema::{Field, Schema};
pub use table::{Table, TableBuilder};
pub use time::{Clock, Date, Timestamp};
pub use types::Type;
pub use value::Value;

/// The most bytes in a file, and in a workbook once it is unpacked.
pub const MAX_FILE_BYTES: usize = 600 << 20;
/// The most rows that one table may have.
pub const MAX_ROWS: usize = 25_000_000;
/// The most columns that one table may have.
pub const MAX_COLUMNS: usize = 5_000;
/// The most bytes in one text value.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
