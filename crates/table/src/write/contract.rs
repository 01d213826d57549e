//! What every format is given, and what it provides.

use std::io;

use rowplay_model::Diagnostic;

use super::delimited::Formulas;
use crate::Table;

/// How to write a text file. With none set, it is plain CSV.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Some characters, `tab` or `space`.
    pub delimiter: Option<String>,
    /// One character, or `none`.
    pub quote: Option<String>,
    /// Whether text is quoted even where it need not be.
    pub quotes_all: bool,
    /// Whether the names are not, all the same.
    pub has_plain_header: bool,
    /// Whether, with no quote, a value that holds the delimiter or a line break is written all the same.
    pub is_raw: bool,
    pub omits_header: bool,
    pub encoding: Option<String>,
    pub line_end: LineEnd,
    /// In characters, one for each column.
    pub widths: Vec<usize>,
    pub date_format: Option<String>,
    pub decimal_mark: Option<String>,
    /// A date or number format by the index of its column, with the key that sets it.
    pub formats: Vec<(usize, String, String)>,
    pub null_value: Option<String>,
    /// Whether a name in the header is cut to its fixed width.
    pub cuts_names: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineEnd {
    #[default]
    Lf,
    CrLf,
    Cr,
}

impl LineEnd {
    pub fn as_str(self) -> &'static str {
        match self {
            LineEnd::Lf => "\n",
            LineEnd::CrLf => "\r\n",
            LineEnd::Cr => "\r",
        }
    }
}

/// Is told of a row that a file cannot hold, and why. It may end the search.
pub type Reject<'a> = dyn FnMut(usize, String) -> Result<(), Diagnostic> + 'a;

/// Writes tables of one schema in one format.
pub trait Writer {
    /// Gives the number of cells that were guarded. An error of the kind `Other` is the rows'
    /// fault, and says why.
    fn write(&self, out: &mut dyn io::Write, rows: &Table, formulas: Formulas)
    -> io::Result<usize>;

    /// Writes rows that go on from others, in a file that is delimited or of fixed widths.
    fn append(&self, _: &mut dyn io::Write, _rows: &Table, _: Formulas) -> io::Result<usize> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Finds the rows that cannot be written.
    fn check(&self, _rows: &Table, _: &mut Reject) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// What it wrote as text, unless it is binary.
    fn decode(&self, bytes: Vec<u8>) -> Option<String> {
        String::from_utf8(bytes).ok()
    }
}
