//! A workbook of text that is meant to be read: each sheet has a title, and a table whose cells wrap.

use std::{borrow::Cow, fmt::Write};

use unicode_width::UnicodeWidthStr;

use super::{
    part::{MAIN, Part},
    strings::Strings,
    xlsx::{MAX_CELL_LENGTH, MAX_ROWS, allowed_name, letters, package, push_text},
};

pub struct Sheet {
    pub name: &'static str,
    pub title: String,
    /// A line under the title.
    pub about: String,
    /// Each column's heading, and the most characters that it may be wide.
    pub columns: &'static [(&'static str, usize)],
    pub rows: Vec<Vec<String>>,
}

/// A cell's look, by its place in [`styles`].
#[derive(Clone, Copy)]
enum Style {
    Title = 1,
    About,
    Heading,
    Cell,
    /// Every other run of rows that start alike is tinted.
    Tinted,
}

/// The line of the headings, from 1.
const HEADINGS: usize = 4;

/// Every cell is text, and stays text when it is edited. One that Excel cannot hold is cut, and says so.
pub fn document(sheets: &[Sheet]) -> Result<Vec<u8>, String> {
    if sheets.iter().any(|it| it.rows.len() + HEADINGS > MAX_ROWS) {
        return Err("the workbook would have more rows than Excel holds".into());
    }
    let mut strings = Strings::default();
    let sheets = sheets
        .iter()
        .map(|it| (allowed_name(it.name), Part::new(&sheet(it, &mut strings))));
    let sheets = sheets.collect();
    package(sheets, strings, styles())
}

fn sheet(sheet: &Sheet, strings: &mut Strings) -> String {
    let widths = widths(sheet);
    let column = |(number, width)| {
        format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#)
    };
    let mut xml = format!(
        r#"<worksheet xmlns="{MAIN}"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>
<sheetViews><sheetView showGridLines="0" workbookViewId="0">
<pane ySplit="{HEADINGS}" topLeftCell="A{}" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews><cols>{}</cols><sheetData>"#,
        HEADINGS + 1,
        String::from_iter((1..).zip(&widths).map(column))
    );
    push_row(&mut xml, strings, 1, 24, Style::Title, [&*sheet.title]);
    push_row(&mut xml, strings, 2, 18, Style::About, [&*sheet.about]);
    let headings = sheet.columns.iter().map(|(heading, _)| *heading);
    push_row(&mut xml, strings, HEADINGS, 18, Style::Heading, headings);
    let runs = sheet.rows.chunk_by(|a, b| a.first() == b.first());
    let styles = [Style::Cell, Style::Tinted].into_iter().cycle();
    let rows = runs
        .zip(styles)
        .flat_map(|(run, style)| run.iter().map(move |row| (row, style)));
    for (line, (row, style)) in (HEADINGS + 1..).zip(rows) {
        let cells = row.iter().map(String::as_str);
        push_row(&mut xml, strings, line, height(row, &widths), style, cells);
    }
    let last_column = letters(sheet.columns.len().saturating_sub(1));
    let last_line = HEADINGS + sheet.rows.len();
    xml + &format!(
        r#"</sheetData><autoFilter ref="A{HEADINGS}:{last_column}{last_line}"/>
<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>"#
    )
}

/// About how wide a line is in Excel's unit, a digit. Capitals are wider.
fn length(line: &str) -> usize {
    line.width() + line.width() / 6
}

fn widths(sheet: &Sheet) -> Vec<usize> {
    let width = |(at, (heading, most)): (usize, &(&str, usize))| {
        let cells = sheet.rows.iter().filter_map(|row| row.get(at));
        let lines = cells.flat_map(|cell| cell.lines()).chain([*heading]);
        // A heading has a button.
        (lines.map(length).max().unwrap_or(0) + 4).min(*most)
    };
    sheet.columns.iter().enumerate().map(width).collect()
}

/// In points. Not every spreadsheet fits a row to its wrapped text when it opens a file.
fn height(row: &[String], widths: &[usize]) -> usize {
    const MOST: usize = 409;
    let lines = |(cell, width): (&String, &usize)| {
        cell.lines().map(|it| length(it) / width + 1).sum::<usize>()
    };
    let lines = row.iter().zip(widths).map(lines).fold(1, usize::max);
    (lines * 15 + 3).min(MOST)
}

fn push_row<'a>(
    xml: &mut String,
    strings: &mut Strings,
    line: usize,
    height: usize,
    style: Style,
    cells: impl IntoIterator<Item = &'a str>,
) {
    _ = write!(xml, r#"<row r="{line}" ht="{height}" customHeight="1">"#);
    for (column, text) in cells.into_iter().enumerate() {
        _ = write!(xml, r#"<c r="{}{line}" "#, letters(column));
        push_text(xml, strings, &fitted(text), style as u8);
    }
    xml.push_str("</row>");
}

fn fitted(text: &str) -> Cow<'_, str> {
    const CUT: &str = "… (cut: a cell holds no more)";
    match text.encode_utf16().count() > MAX_CELL_LENGTH {
        true => {
            let end = text.floor_char_boundary(MAX_CELL_LENGTH - CUT.len());
            [&text[..end], CUT].concat().into()
        }
        false => text.into(),
    }
}

fn styles() -> String {
    let font = |look: &str, size: u8, colour: &str| {
        format!(
            r#"<font>{look}<sz val="{size}"/><color rgb="FF{colour}"/><name val="Calibri"/></font>"#
        )
    };
    let fonts = [
        font("", 11, "1B2130"),
        font("<b/>", 16, "1B2130"),
        font("", 11, "5D667A"),
        font("<b/>", 11, "FFFFFF"),
    ];
    let fills = ["3454D1", "F0F2F7"].map(|colour| {
        format!(
            r#"<fill><patternFill patternType="solid"><fgColor rgb="FF{colour}"/></patternFill></fill>"#
        )
    });
    let sides = ["left", "right", "top", "bottom"]
        .map(|side| format!(r#"<{side} style="thin"><color rgb="FFCCD2DE"/></{side}>"#));
    // Only the table's cells have a border, and wrap.
    let looks = [(1, 0, 0), (2, 0, 0), (3, 2, 1), (0, 0, 1), (0, 3, 1)].map(|(font, fill, boxed)| {
        format!(
            r#"<xf numFmtId="49" fontId="{font}" fillId="{fill}" borderId="{boxed}" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyBorder="1" applyAlignment="1"><alignment vertical="top" wrapText="{boxed}"/></xf>"#
        )
    });
    let [fonts, fills, sides, looks] = [&fonts[..], &fills, &sides, &looks].map(|it| it.concat());
    format!(
        r#"<styleSheet xmlns="{MAIN}"><fonts count="4">{fonts}</fonts>
<fills count="4"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill>{fills}</fills>
<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>
<border>{sides}<diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="6"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>{looks}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"#
    )
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use calamine::{Reader, Xlsx};

    use super::*;

    #[test]
    fn a_row_is_as_high_as_its_longest_cell() {
        let row = ["a\nb".into(), "x".repeat(45)];
        assert_eq!([[20, 60], [20, 20]].map(|it| height(&row, &it)), [33, 48]);
    }

    #[test]
    fn a_formula_is_text_and_a_long_cell_is_cut() {
        let sheet = Sheet {
            name: "Rules",
            title: "=1+1".into(),
            about: String::new(),
            columns: &[("A", 20), ("B", 20)],
            rows: vec![vec!["=SUM(A1) <&>".into(), "é".repeat(40_000)]],
        };
        let mut book = Xlsx::new(Cursor::new(document(&[sheet]).unwrap())).unwrap();
        assert!(book.worksheet_formula("Rules").unwrap().is_empty());
        let cells = book.worksheet_range("Rules").unwrap();
        assert_eq!(cells[(0, 0)], "=1+1");
        assert_eq!(cells[(HEADINGS, 0)], "=SUM(A1) <&>");
        let long = cells[(HEADINGS, 1)].to_string();
        assert!(long.chars().count() <= MAX_CELL_LENGTH && long.ends_with("no more)"));
    }
}
