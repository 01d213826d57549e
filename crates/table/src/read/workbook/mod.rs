//! Writes out a sheet of a workbook as tab-separated text, to be read like any other.

mod biff;
mod book;
mod format;
mod ods;
mod xls;
mod xlsx;

use std::io::{self, Cursor, Read};

use book::{Book, Cell, damaged, too_large};
use rowplay_model::{Diagnostic, Edit, Place, names};
use zip::ZipArchive;

use super::{
    advice,
    format::{is_old_office, is_zip},
    layout::too_wide,
    number::Mark,
    sheet_marks::{self, Evidence, MarkFound},
    text::not_a_table,
};
use crate::{
    Decimal, MAX_COLUMNS, MAX_FILE_BYTES, Value,
    write::{push_cell, xlsx_of_cells},
};

pub struct Sheet {
    pub name: String,
    pub all_names: Vec<String>,
    /// A line for each row.
    pub text: String,
    pub width: usize,
    /// Those that the columns' numbers were written with, unless an option sets one for all.
    pub marks: Vec<MarkFound>,
    pub warnings: Vec<Diagnostic>,
}

/// Whether it is a zip of files, and no document that is kept as one.
pub fn is_archive(bytes: &[u8]) -> bool {
    let documents = [
        "[Content_Types].xml",
        "xl/workbook.xml",
        "mimetype",
        "Index/Document.iwa",
    ];
    let is_plain = |zip: ZipArchive<_>| documents.iter().all(|it| zip.index_for_name(it).is_none());
    is_zip(bytes) && ZipArchive::new(Cursor::new(bytes)).is_ok_and(is_plain)
}

pub fn is_workbook(bytes: &[u8]) -> bool {
    is_old_office(bytes) || is_zip(bytes) && !is_archive(bytes)
}

/// The sheet of this name, or else the first that is visible and not empty.
pub fn open(bytes: &[u8], wanted: Option<&str>, mark: Option<Mark>) -> Result<Sheet, Diagnostic> {
    sheet(&mut *book(bytes)?, wanted, mark)
}

fn sheet(
    workbook: &mut dyn Book,
    wanted: Option<&str>,
    mark: Option<Mark>,
) -> Result<Sheet, Diagnostic> {
    let mut sheets = workbook.sheets();
    let all_names: Vec<_> = sheets.iter().map(|(name, _)| name.clone()).collect();
    sheets.sort_by_key(|(_, is_hidden)| *is_hidden);
    sheets.retain(|(name, _)| wanted.is_none_or(|wanted| names::same(name, wanted)));
    if let (Some(wanted), []) = (wanted, &sheets[..]) {
        let known = all_names.iter().map(String::as_str);
        let choose = |name: &str| Edit::Set(Place::top().join("sheet"), name.into());
        return Err(Diagnostic::unknown("sheet", wanted, known, choose));
    }
    let mut filled = Vec::new();
    for (name, _) in sheets.into_iter().take(100) {
        match has_cells(workbook, &name) {
            Ok(false) => {}
            Err(error) if filled.is_empty() => return Err(error),
            // A damaged sheet matters only once it is read.
            _ => filled.push(name),
        }
    }
    if let [name, others @ ..] = &filled[..] {
        let (text, columns) = write_out(workbook, name, |_| mark.unwrap_or(Mark::Point))?;
        let on_sheets = (!others.is_empty()).then(|| advice::on_sheets(name, others));
        let on_formulas = workbook.unsaved_formula().map(on_formulas);
        let mut sheet = Sheet {
            name: name.clone(),
            all_names,
            text,
            width: columns.len(),
            marks: mark.map_or_else(|| sheet_marks::settle(&columns), |_| Vec::new()),
            warnings: on_sheets.into_iter().chain(on_formulas).collect(),
        };
        if sheet.marks.contains(&Ok(Mark::Comma)) {
            let mark = |column: usize| *sheet.marks[column].as_ref().unwrap_or(&Mark::Point);
            (sheet.text, _) = write_out(workbook, name, mark)?;
        }
        return Ok(sheet);
    }
    Err(match wanted {
        Some(name) => Diagnostic::error(format!("sheet \"{name}\" is empty")).fix(
            "Use the first sheet with cells",
            [Edit::Remove(Place::top().join("sheet"))],
        ),
        None => "the workbook is empty".into(),
    })
}

/// Refuses any other kind of document, and one that unpacks to more than the limit.
fn book(bytes: &[u8]) -> Result<Box<dyn Book + '_>, Diagnostic> {
    if is_old_office(bytes) {
        return Ok(Box::new(xls::open(bytes)?));
    }
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let has = |name| zip.index_for_name(name).is_some();
    let is_open_document = has("content.xml") && has("mimetype");
    let save_as = "save it as .xlsx or CSV, and open that";
    let other = if has("xl/workbook.bin") {
        Some(("a binary Excel workbook (.xlsb)", save_as))
    } else if has("Index/Document.iwa") {
        Some(("an Apple Numbers or Pages document", save_as))
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        Some((
            "a Word or PowerPoint document",
            "copy the table's cells, and paste them",
        ))
    } else {
        None
    };
    if let Some((what, hint)) = other {
        return Err(not_a_table(what).hint(hint));
    }
    let mut room = MAX_FILE_BYTES as u64;
    for index in 0..zip.len() {
        let size = zip.by_index_data(index).map_err(damaged)?.size();
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    if !is_open_document {
        return Ok(Box::new(xlsx::open(zip)?));
    }
    let mut part = |name| {
        let part = zip.by_name(name).map_err(damaged)?;
        let size = part.size();
        match io::read_to_string(part.take(size + 1)).map_err(damaged)? {
            text if text.len() as u64 > size => Err(damaged("a part is larger than it says")),
            text => Ok(text),
        }
    };
    if !part("mimetype")?.contains("spreadsheet") {
        Err(not_a_table("a document other than a spreadsheet")
            .hint("copy the table's cells, and paste them"))
    } else if part("META-INF/manifest.xml").is_ok_and(|it| it.contains("encryption-data")) {
        Err(not_a_table("a workbook with a password").hint("save it without one, and open that"))
    } else {
        Ok(Box::new(ods::open(part("content.xml")?)?))
    }
}

fn has_cells(workbook: &mut dyn Book, name: &str) -> Result<bool, Diagnostic> {
    let mut has_any = false;
    workbook.for_each_cell(name, &mut |_| {
        has_any = true;
        Ok(false)
    })?;
    Ok(has_any)
}

/// The sheet's text, with each column's numbers in its `mark`, and what each column shows.
fn write_out(
    workbook: &mut dyn Book,
    name: &str,
    mark: impl Fn(usize) -> Mark,
) -> Result<(String, Vec<Evidence>), Diagnostic> {
    let (mut text, mut columns, mut last) = (String::new(), Vec::new(), None);
    workbook.for_each_cell(name, &mut |cell| {
        let Cell {
            row,
            column,
            text: value,
            is_number,
        } = cell;
        if last >= Some((row, column)) {
            return Err(damaged("its cells are out of order"));
        } else if column >= MAX_COLUMNS {
            return Err(too_wide(column + 1));
        } else if text.len() + value.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        if columns.len() <= column {
            columns.resize(column + 1, Evidence::default());
        }
        let (last_row, last_column) = last.replace((row, column)).unwrap_or_default();
        let tabs = if row == last_row {
            column - last_column
        } else {
            column
        };
        (last_row..row).for_each(|_| text.push('\n'));
        (0..tabs).for_each(|_| text.push('\t'));
        if is_number {
            columns[column].see_number();
            match mark(column) {
                Mark::Point => text.push_str(value),
                Mark::Comma => text.push_str(&value.replace('.', ",")),
            }
        } else {
            columns[column].see_text(value);
            push_cell(&mut text, value, '\t');
        }
        Ok(true)
    })?;
    Ok((text, columns))
}

/// A new workbook with the cells of these sheets as they are read, and nothing else: no other
/// sheet, formula, comment or author. `None` is the sheet that is read by default. The sheets'
/// names come with it.
pub fn only_sheets(
    bytes: &[u8],
    wanted: &[Option<String>],
) -> Result<(Vec<u8>, Vec<String>), Diagnostic> {
    let mut wanted = wanted.to_vec();
    // The default is the first.
    wanted.sort();
    let (mut workbook, mut sheets) = (book(bytes)?, Vec::<(String, Vec<_>)>::new());
    for wanted in wanted {
        let name = sheet(&mut *workbook, wanted.as_deref(), None)?.name;
        if sheets.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let mut cells = Vec::new();
        workbook.for_each_cell(&name, &mut |cell| {
            let is_exact = |it: &Decimal| cell.is_number && it.to_string() == cell.text;
            let value = match Decimal::parse(cell.text).filter(is_exact) {
                Some(number) => Value::Decimal(number),
                None => Value::text(cell.text.to_owned()),
            };
            cells.push((cell.row, cell.column, value));
            Ok(true)
        })?;
        sheets.push((name, cells));
    }
    let names = sheets.iter().map(|(name, _)| name.clone()).collect();
    Ok((xlsx_of_cells(sheets)?, names))
}

/// Programs that write workbooks often leave formulas for a spreadsheet to work out.
fn on_formulas(row: usize) -> Diagnostic {
    let message = format!(
        "formulas with no saved result are read as NULL; the first is in row {}",
        row + 1
    );
    Diagnostic::warning(message).hint("open the workbook in a spreadsheet, and save it again")
}
