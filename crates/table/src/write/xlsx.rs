//! An Excel workbook.

use std::fmt::Write;

use rowplay_model::names;

use super::{estimate, zip::Archive};
use crate::{Date, Decimal, MAX_FILE_BYTES, Table, Timestamp, Value};

pub(super) const MAX_ROWS: usize = 1_048_575;
pub(super) const MAX_CELL_LENGTH: usize = 32_767;
/// Excel keeps this many digits of a number.
const MAX_DIGITS: u8 = 15;
/// The tags around a number, which are the shortest.
const CELL_MARKUP: u64 = 26;
const TOO_LARGE: &str = "the workbook would hold more than 600 MB; use CSV";

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
pub(super) const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// A cell's look, by its place in [`styles`]. Those after `Whole` have one more place each.
#[derive(Clone, Copy)]
enum Style {
    General,
    Name,
    Text,
    Date,
    Timestamp,
    Whole,
}

/// Text stays text. So does what Excel would change: a number of more than 15 digits, a date
/// before March 1900, a time finer than a millisecond.
pub fn xlsx(table: &Table, sheet_name: &str) -> Result<Vec<u8>, String> {
    xlsx_of_tables(&[(sheet_name, table)])
}

/// The same with a sheet for each table, whose names must differ.
pub fn xlsx_of_tables(tables: &[(&str, &Table)]) -> Result<Vec<u8>, String> {
    let mut sheets = Vec::new();
    for (name, table) in tables {
        if table.len() > MAX_ROWS {
            let rows = names::count(table.len(), "row");
            return Err(format!(
                "{rows} are more than the 1,048,575 that Excel holds; use CSV"
            ));
        } else if estimate(table, CELL_MARKUP) > MAX_FILE_BYTES as u64 {
            return Err(TOO_LARGE.into());
        }
        sheets.push((allowed_name(name), sheet(table)?));
    }
    package(sheets, styles())
}

/// A cell's row and column, from 0, and its value.
pub(crate) type Cell = (usize, usize, Value<'static>);

/// A workbook of these sheets, each with its name and its cells in reading order.
pub(crate) fn xlsx_of_cells(sheets: Vec<(String, Vec<Cell>)>) -> Result<Vec<u8>, String> {
    let sheet = |(name, cells): (String, Vec<Cell>)| {
        let mut xml = format!(r#"<worksheet xmlns="{MAIN}"><sheetData>"#);
        for row in cells.chunk_by(|a, b| a.0 == b.0) {
            let line = row[0].0 + 1;
            _ = write!(xml, r#"<row r="{line}">"#);
            for (_, column, value) in row {
                _ = write!(xml, r#"<c r="{}{line}" "#, letters(*column));
                push_value(&mut xml, value, Style::Text);
            }
            xml.push_str("</row>");
        }
        (name, xml + "</sheetData></worksheet>")
    };
    package(sheets.into_iter().map(sheet).collect(), styles())
}

/// The file around these sheets, each a name and its XML.
pub(super) fn package(sheets: Vec<(String, String)>, styles: String) -> Result<Vec<u8>, String> {
    let paths = Vec::from_iter((1..=sheets.len()).map(|n| format!("worksheets/sheet{n}.xml")));
    let declare = |path| {
        format!(r#"<Override PartName="/xl/{path}" ContentType="{CONTENT}.worksheet+xml"/>"#)
    };
    let types = format!(
        r#"<Types xmlns="{PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{CONTENT}.sheet.main+xml"/>
{}
<Override PartName="/xl/styles.xml" ContentType="{CONTENT}.styles+xml"/>
</Types>"#,
        String::from_iter(paths.iter().map(declare))
    );
    let parts = paths.iter().map(|path| ("worksheet", path.as_str()));
    let parts = Vec::from_iter(parts.chain([("styles", "styles.xml")]));
    let frame = [
        ("[Content_Types].xml", types),
        (
            "_rels/.rels",
            relations(&[("officeDocument", "xl/workbook.xml")]),
        ),
        (
            "xl/workbook.xml",
            workbook(sheets.iter().map(|(name, _)| name)),
        ),
        ("xl/_rels/workbook.xml.rels", relations(&parts)),
        ("xl/styles.xml", styles),
    ];
    let sheets = paths
        .iter()
        .zip(sheets)
        .map(|(path, (_, xml))| (format!("xl/{path}"), xml));
    let mut archive = Archive::default();
    for (name, mut content) in frame
        .map(|(name, xml)| (name.into(), xml))
        .into_iter()
        .chain(sheets)
    {
        content.insert_str(0, XML);
        archive.add(&name, content.as_bytes())?;
    }
    archive.finish()
}

fn relations(parts: &[(&str, &str)]) -> String {
    let relation = |(id, (kind, target)): (usize, &(&str, &str))| {
        format!(r#"<Relationship Id="rId{id}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    };
    let all: String = (1..).zip(parts).map(relation).collect();
    format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{all}</Relationships>"#)
}

/// As much of the name as Excel allows a sheet.
pub(super) fn allowed_name(name: &str) -> String {
    let is_allowed =
        |c: &char| c.is_alphanumeric() && c.len_utf16() == 1 || " -_.,()&".contains(*c);
    let allowed: String = name.chars().filter(is_allowed).take(31).collect();
    match allowed.trim() {
        name if name.is_empty() || names::same(name, "History") => "Sheet1".into(),
        name => name.into(),
    }
}

fn workbook<'a>(sheets: impl Iterator<Item = &'a String>) -> String {
    let sheet = |(id, name): (usize, &String)| {
        let name = name
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('"', "&quot;");
        format!(r#"<sheet name="{name}" sheetId="{id}" r:id="rId{id}"/>"#)
    };
    let sheets: String = (1..).zip(sheets).map(sheet).collect();
    format!(
        r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><sheets>{sheets}</sheets></workbook>"#
    )
}

fn styles() -> String {
    const FIRST_FREE_ID: usize = 164;
    let places = (1..=MAX_DIGITS).map(|places| format!("0.{}", "0".repeat(places.into())));
    let custom = ["yyyy\\-mm\\-dd", "yyyy\\-mm\\-dd\\ hh:mm:ss", "0"].map(String::from);
    let custom: Vec<_> = (FIRST_FREE_ID..)
        .zip(custom.into_iter().chain(places))
        .collect();
    let format =
        |(id, code): &(usize, String)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#);
    let style = |(id, font): (usize, u8)| {
        format!(
            r#"<xf numFmtId="{id}" fontId="{font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>"#
        )
    };
    // 49 is the format that keeps a cell text even after it is edited.
    let looks = [(0, 0), (49, 1), (49, 0)].into_iter();
    let looks: Vec<_> = looks
        .chain(custom.iter().map(|(id, _)| (*id, 0)))
        .map(style)
        .collect();
    let formats: String = custom.iter().map(format).collect();
    let font = r#"<sz val="11"/><name val="Calibri"/>"#;
    format!(
        r#"<styleSheet xmlns="{MAIN}"><numFmts count="{}">{formats}</numFmts>
<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="{}">{}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"#,
        custom.len(),
        looks.len(),
        looks.concat()
    )
}

// Writing to a string cannot fail, so those results are dropped from here on.

fn sheet(table: &Table) -> Result<String, String> {
    let mut xml = format!(
        r#"<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews>{}<sheetData>"#,
        widths(table)
    );
    let letters: Vec<_> = (0..table.schema().len()).map(letters).collect();
    for row in 0..=table.len() {
        let line = row + 1;
        _ = write!(xml, r#"<row r="{line}">"#);
        for (column, (field, letters)) in table.schema().iter().zip(&letters).enumerate() {
            let (value, style) = match row.checked_sub(1) {
                None => (Value::text(&field.name), Style::Name),
                Some(row) => (table.column(column).scan(row), Style::Text),
            };
            if value
                .as_text()
                .is_some_and(|text| text.encode_utf16().count() > MAX_CELL_LENGTH)
            {
                let name = Value::text(&field.name).quoted();
                return Err(format!(
                    "{name} in row {row} has more than the 32,767 characters that Excel holds \
                     in a cell; use CSV"
                ));
            } else if !value.is_null() {
                _ = write!(xml, r#"<c r="{letters}{line}" "#);
                push_value(&mut xml, &value, style);
            }
        }
        xml.push_str("</row>");
        if xml.len() > MAX_FILE_BYTES {
            return Err(TOO_LARGE.into());
        }
    }
    Ok(xml + "</sheetData></worksheet>")
}

/// Wide enough for the first rows, since Excel shows `####` for a date that does not fit.
fn widths(table: &Table) -> String {
    let width = |(number, (name, column)): (usize, (&str, &crate::Column))| {
        let cells = (0..table.len().min(200)).map(|row| column.get(row).to_string());
        let longest = cells.chain([name.into()]).map(|cell| cell.chars().count());
        let width = longest.max().unwrap_or(0).clamp(8, 60) + 2;
        format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#)
    };
    let columns = table.schema().names().zip(table.columns());
    match (1..).zip(columns).map(width).collect::<String>() {
        none if none.is_empty() => none,
        widths => format!("<cols>{widths}</cols>"),
    }
}

/// `A` for column 0, `AA` for column 26.
pub(super) fn letters(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(letters);
    format!(
        "{}{}",
        before.unwrap_or_default(),
        char::from(b'A' + (column % 26) as u8)
    )
}

/// Finishes a cell's tag.
fn push_value(xml: &mut String, value: &Value, text_style: Style) {
    let exact = |number: Decimal| {
        let style = Style::Whole as u8 + number.scale().min(MAX_DIGITS);
        let fits = number.normalized().digits() <= MAX_DIGITS;
        fits.then(|| (number.to_string(), style))
    };
    let number = match *value {
        Value::Boolean(true) => return xml.push_str(r#"t="b"><v>1</v></c>"#),
        Value::Boolean(false) => return xml.push_str(r#"t="b"><v>0</v></c>"#),
        Value::Integer(integer) => exact(integer.into()),
        Value::Decimal(decimal) => exact(decimal),
        Value::Float(_) => Some((value.to_string(), Style::General as u8)),
        Value::Date(date) => serial(date.into()).map(|days| (days, Style::Date as u8)),
        Value::Timestamp(time) => serial(time).map(|days| (days, Style::Timestamp as u8)),
        Value::Null | Value::Text(_) => None,
    };
    if let Some((number, style)) = number {
        _ = write!(xml, r#"s="{style}"><v>{number}</v></c>"#);
    } else {
        push_text(xml, &value.to_string(), text_style as u8);
    }
}

/// Finishes the tag of a cell of text, which is never a formula.
pub(super) fn push_text(xml: &mut String, text: &str, style: u8) {
    _ = write!(
        xml,
        r#"s="{style}" t="inlineStr"><is><t xml:space="preserve">"#
    );
    push_escaped(xml, text);
    xml.push_str("</t></is></c>");
}

/// Days as Excel counts them, which is right only after its made-up 29 February 1900.
fn serial(time: Timestamp) -> Option<String> {
    let since = time.duration_since(Date::constant(1899, 12, 30).into());
    let days = since.as_millis() as f64 / 86_400_000.0;
    (days >= 61.0 && time.subsec_nanosecond() % 1_000_000 == 0).then(|| days.to_string())
}

fn push_escaped(xml: &mut String, text: &str) {
    for (at, character) in text.char_indices() {
        // `_x000D_` is how Excel writes what XML cannot hold, so text of that form is escaped too.
        let is_escape = || matches!(text.as_bytes()[at..], [_, b'x', _, _, _, _, b'_', ..]);
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '\r' => xml.push_str("&#13;"),
            '\t' | '\n' => xml.push(character),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => _ = write!(xml, "_x{:04X}_", character as u32),
            '_' if is_escape() => xml.push_str("_x005F_"),
            _ => xml.push(character),
        }
    }
}
