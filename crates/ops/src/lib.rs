//! The operators that steps are made of: columns in, row indexes out.

// Each module uses only those above it.
pub mod collation;

mod fingerprint;

pub mod rows;

pub mod compare;

mod packing;

mod members;

mod group_index;
pub mod groups;

mod radix;

pub mod order;

pub mod index;

pub mod matcher;

mod range_index;

pub mod lookup;

pub mod fold;

pub mod totals;

mod limit;

pub mod join;

pub mod merge;

pub mod diff;

pub mod window;

pub mod dimension;

pub mod fuzzy;

pub use limit::allow_rows;
