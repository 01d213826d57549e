//! How files are read and written.

use rowplay_table::Schema;

/// Plain CSV with a header.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    /// From the input folder.
    pub file: String,
    pub schema: Schema,
}

/// Plain CSV with a header.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// From the output folder.
    pub file: String,
}
