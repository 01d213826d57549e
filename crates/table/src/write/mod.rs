//! Writes a table as a file: exactly, for programs, or safely, for spreadsheets.

mod buffer;
mod contract;
mod delimited;
mod document;
mod encoding;
mod json;
mod lines;
mod open;
mod part;
mod pieces;
mod plain;
mod size;
mod spelling;
mod strings;
mod text;
mod xlsx;
mod zip;

use std::io;

pub use buffer::Buffer;
pub use contract::{LineEnd, Options, Reject, Writer};
pub use delimited::Formulas;
pub(crate) use delimited::push_cell;
pub use document::{Sheet, document};
pub use encoding::Encoding;
pub(crate) use json::push_object;
pub use json::{json, json_lines, push_json};
pub use open::{Kind, OpenWriter, open, open_plain, stem_and_ending};
pub use plain::{clipboard, csv, csv_download, csv_to};
pub use size::estimate;
pub use text::{delimiter_named, push_spaces};
pub(crate) use xlsx::xlsx_of_cells;
pub use xlsx::{xlsx, xlsx_of_tables};
pub use zip::{zip, zip_folder};

/// Writes the text out once there is enough of it, so that no file is held whole.
fn pass_on(text: &mut String, out: &mut dyn io::Write) -> io::Result<()> {
    if text.len() >= 64 << 10 {
        out.write_all(text.as_bytes())?;
        text.clear();
    }
    Ok(())
}
