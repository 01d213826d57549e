//! What a dimension's columns are for.

use std::ops::Range;

use rowplay_table::Timestamp;

/// Some of the attributes: the columns, besides the keys, that a row gives its member.
pub type Attributes = Range<usize>;

pub struct Rules {
    /// These four are all of the attributes, in this order.
    pub history: Attributes,
    pub fixed: Attributes,
    pub overwrite_current: Attributes,
    pub overwrite: Attributes,
    /// The attributes that may not be NULL, and those that an insert leaves so.
    pub required: Vec<usize>,
    pub without_default: Vec<usize>,
    /// Which columns the table has for its versions.
    pub has_start: bool,
    pub has_end: bool,
    pub has_number: bool,
    pub has_current_flag: bool,
    pub has_inferred_flag: bool,
    /// Where a first version starts, an open one ends, and an inferred one starts.
    pub first_from: Option<Timestamp>,
    pub open_to: Option<Timestamp>,
    pub inferred_from: Option<Timestamp>,
    /// `None` unless it is a lookup.
    pub on_miss: Option<OnMiss>,
}

/// What becomes of a row that a lookup finds no version for.
#[derive(Clone, Copy)]
pub enum OnMiss {
    Error,
    /// It gets a fixed key.
    Key,
    Infer,
}
