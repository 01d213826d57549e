//! Reading and writing data files, through the crate's public functions.

mod cells;
#[path = "../common/mod.rs"]
mod common;
mod dialects;
mod encodings;
mod layouts;
mod pasted;
mod properties;
mod refusals;
mod sheets;
mod workbooks;
mod writing;

use common::*;
