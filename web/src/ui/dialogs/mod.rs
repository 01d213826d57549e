//! The dialogs that the top bar opens, apart from the teacher's.

pub mod export;
pub mod keys_sheet;
pub mod library;
pub mod project;
pub mod share;
