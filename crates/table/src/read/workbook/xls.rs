//! Excel's `.xls`.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions};
use cfb::CompoundFile;
use rowplay_model::Diagnostic;

use super::{
    biff::Formats,
    book::{Book, Cell, Visit, damaged, too_large},
};
use crate::read::text::not_a_table;

/// In all the sheets, which are held at once.
const MAX_CELLS: usize = 20_000_000;

pub struct OldBook<'a> {
    book: Xls<Cursor<&'a [u8]>>,
    formats: Formats,
}

pub fn open(bytes: &[u8]) -> Result<OldBook<'_>, Diagnostic> {
    let locked =
        || not_a_table("a workbook with a password").hint("save it without one, and open that");
    let mut file = CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    let Ok(stream) = file
        .open_stream("Workbook")
        .or_else(|_| file.open_stream("Book"))
    else {
        return Err(match file.is_stream("EncryptedPackage") {
            true => locked(),
            false => not_a_table("an Office document other than a workbook")
                .hint("copy the table's cells, and paste them"),
        });
    };
    let mut records = Vec::new();
    stream
        .take(bytes.len() as u64)
        .read_to_end(&mut records)
        .map_err(damaged)?;
    let formats = Formats::of(&records).ok_or_else(too_large)?;
    let mut options = XlsOptions::default();
    options.max_cells = MAX_CELLS;
    match Xls::new_with_options(Cursor::new(bytes), options) {
        Ok(book) => Ok(OldBook { book, formats }),
        Err(XlsError::Password) => Err(locked()),
        Err(XlsError::CellLimitExceeded { .. }) => {
            Err("the workbook is too large: an .xls may have at most 20 million cells".into())
        }
        Err(error) => Err(damaged(error)),
    }
}

impl Book for OldBook<'_> {
    fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = self.book.sheets_metadata().iter();
        let sheets = sheets.filter(|it| it.typ == SheetType::WorkSheet);
        sheets
            .map(|it| (it.name.clone(), it.visible != SheetVisible::Visible))
            .collect()
    }

    fn for_each_cell(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Diagnostic> {
        let index = self
            .book
            .sheets_metadata()
            .iter()
            .position(|it| it.name == sheet);
        let range = self.book.worksheet_range(sheet).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        let mut text = String::new();
        for (row, column, value) in range.used_cells() {
            let (row, column) = (row + top as usize, column + left as usize);
            let format = || self.formats.at(index.unwrap_or(0), row, column);
            text.clear();
            match value {
                Data::Int(integer) => format().push_number(&mut text, *integer as f64),
                Data::Float(float) => format().push_number(&mut text, *float),
                Data::DateTime(time) => format().push_moment(&mut text, time),
                other => text = other.to_string(),
            }
            let is_number = matches!(value, Data::Int(_) | Data::Float(_));
            if !text.is_empty()
                && !visit(Cell {
                    row,
                    column,
                    text: &text,
                    is_number,
                })?
            {
                break;
            }
        }
        Ok(())
    }
}
