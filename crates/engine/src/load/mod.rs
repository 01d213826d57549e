//! Everything that steps are checked against: settings, files and databases.

mod databases;
mod files;
mod settings;

pub use databases::{Connection, DatabaseCache, Databases, Version, first_error};
pub use files::{FileCache, FileLoader, Files, ReadFile, Used};
pub use settings::{Settings, Variables, validate};
