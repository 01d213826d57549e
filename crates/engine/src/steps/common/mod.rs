//! What several steps share.

pub mod answers;
pub mod batches;
pub mod bound_sql;
pub mod collation;
pub mod converting;
pub mod expressions;
pub mod fields;
pub mod likeness;
pub mod listed;
pub mod lowering;
pub mod mapping;
pub mod merging;
pub mod near_miss;
pub mod pairing;
pub mod sorted_input;
pub mod stacking;
pub mod stored;
pub mod target;
pub mod worksheet;
