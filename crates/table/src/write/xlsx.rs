//! An Excel workbook.

use std::fmt::Write;

use rowplay_model::names;

use super::{
    estimate,
    part::{MAIN, Part},
    strings::Strings,
    zip::Archive,
};
use crate::{Date, Decimal, MAX_FILE_BYTES, Table, Timestamp, Value};

pub(super) const MAX_ROWS: usize = 1_048_575;
pub(super) const MAX_CELL_LENGTH: usize = 32_767;
/// Excel keeps this many digits of a number.
const MAX_DIGITS: u8 = 15;
/// In milliseconds.
const DAY: i64 = 86_400_000;
/// The tags around a number, which are the shortest.
const CELL_MARKUP: u64 = 26;
const TOO_LARGE: &str = "the workbook would hold more than 600 MB; use CSV";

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
    let (mut sheets, mut strings) = (Vec::new(), Strings::default());
    for (name, table) in tables {
        if table.len() > MAX_ROWS {
            let rows = names::count(table.len(), "row");
            return Err(format!(
                "{rows} are more than the 1,048,575 that Excel holds; use CSV"
            ));
        } else if estimate(table, CELL_MARKUP) > MAX_FILE_BYTES as u64 {
            return Err(TOO_LARGE.into());
        }
        sheets.push((allowed_name(name), sheet(table, &mut strings)?));
    }
    package(sheets, strings, styles())
}

/// A cell's row and column, from 0, and its value.
pub(crate) type Cell = (usize, usize, Value<'static>);

/// A workbook of these sheets, each with its name and its cells in reading order.
pub(crate) fn xlsx_of_cells(sheets: Vec<(String, Vec<Cell>)>) -> Result<Vec<u8>, String> {
    let mut strings = Strings::default();
    let sheet = |(name, cells): (String, Vec<Cell>)| {
        let mut xml = format!(r#"<worksheet xmlns="{MAIN}"><sheetData>"#);
        for row in cells.chunk_by(|a, b| a.0 == b.0) {
            let line = row[0].0 + 1;
            _ = write!(xml, r#"<row r="{line}">"#);
            for (_, column, value) in row {
                _ = write!(xml, r#"<c r="{}{line}" "#, letters(*column));
                push_value(&mut xml, &mut strings, value, Style::Text);
            }
            xml.push_str("</row>");
        }
        (name, Part::new(&(xml + "</sheetData></worksheet>")))
    };
    let sheets = sheets.into_iter().map(sheet).collect();
    package(sheets, strings, styles())
}

/// The file around these sheets, each a name and its XML.
pub(super) fn package(
    sheets: Vec<(String, Part)>,
    strings: Strings,
    styles: String,
) -> Result<Vec<u8>, String> {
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
<Override PartName="/xl/sharedStrings.xml" ContentType="{CONTENT}.sharedStrings+xml"/>
</Types>"#,
        String::from_iter(paths.iter().map(declare))
    );
    let parts = paths.iter().map(|path| ("worksheet", path.as_str()));
    let shared = [
        ("styles", "styles.xml"),
        ("sharedStrings", "sharedStrings.xml"),
    ];
    let parts = Vec::from_iter(parts.chain(shared));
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
    let mut archive = Archive::default();
    for (name, xml) in frame {
        archive.add_packed(name, Part::new(&xml).finish()?)?;
    }
    for (path, (_, part)) in paths.iter().zip(sheets) {
        archive.add_packed(&format!("xl/{path}"), part.finish()?)?;
    }
    archive.add_packed("xl/sharedStrings.xml", strings.finish()?)?;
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

fn sheet(table: &Table, strings: &mut Strings) -> Result<Part, String> {
    let mut part = Part::new(&format!(
        r#"<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews>{}<sheetData>"#,
        widths(table)
    ));
    let start = |column| format!(r#"<c r="{}"#, letters(column));
    let starts = Vec::from_iter((0..table.schema().len()).map(start));
    for row in 0..=table.len() {
        push_row(&mut part.xml, strings, table, row, &starts)?;
        if part.pass_on() + strings.part.pass_on() > MAX_FILE_BYTES {
            return Err(TOO_LARGE.into());
        }
    }
    part.xml.push_str("</sheetData></worksheet>");
    Ok(part)
}

/// The first has the names. `starts` are the cells' tags as far as their line.
#[inline(never)]
fn push_row(
    xml: &mut String,
    strings: &mut Strings,
    table: &Table,
    row: usize,
    starts: &[String],
) -> Result<(), String> {
    let line = format!(r#"{}" "#, row + 1);
    xml.extend([r#"<row r=""#, line.trim_end(), ">"]);
    for (column, (field, start)) in table.schema().iter().zip(starts).enumerate() {
        let (value, style) = match row.checked_sub(1) {
            None => (Value::text(&field.name), Style::Name),
            Some(row) => (table.column(column).scan(row), Style::Text),
        };
        let is_too_long = |text: &str| {
            text.len() > MAX_CELL_LENGTH && text.encode_utf16().count() > MAX_CELL_LENGTH
        };
        if value.as_text().is_some_and(is_too_long) {
            let name = Value::text(&field.name).quoted();
            return Err(format!(
                "{name} in row {row} has more than the 32,767 characters that Excel holds \
                 in a cell; use CSV"
            ));
        } else if !value.is_null() {
            xml.push_str(start);
            xml.push_str(&line);
            push_value(xml, strings, &value, style);
        }
    }
    xml.push_str("</row>");
    Ok(())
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
#[inline]
fn push_value(xml: &mut String, strings: &mut Strings, value: &Value, text_style: Style) {
    let fits = |it: Decimal| it.digits() <= MAX_DIGITS || it.normalized().digits() <= MAX_DIGITS;
    let (style, millis) = match *value {
        Value::Boolean(true) => return xml.push_str(r#"t="b"><v>1</v></c>"#),
        Value::Boolean(false) => return xml.push_str(r#"t="b"><v>0</v></c>"#),
        Value::Text(ref text) => return push_text(xml, strings, text, text_style as u8),
        Value::Integer(integer) if fits(integer.into()) => (Style::Whole as u8, None),
        Value::Decimal(it) if fits(it) => (Style::Whole as u8 + it.scale().min(MAX_DIGITS), None),
        Value::Float(_) => (Style::General as u8, None),
        Value::Date(it) if let millis @ Some(_) = serial(it.into()) => (Style::Date as u8, millis),
        Value::Timestamp(it) if let millis @ Some(_) = serial(it) => {
            (Style::Timestamp as u8, millis)
        }
        _ => return push_text(xml, strings, &value.to_string(), text_style as u8),
    };
    push_style(xml, style);
    xml.push_str(r#""><v>"#);
    match millis {
        None => value.push_to(xml),
        Some(millis) if millis % DAY == 0 => Value::Integer(millis / DAY).push_to(xml),
        Some(millis) => _ = write!(xml, "{}", millis as f64 / DAY as f64),
    }
    xml.push_str("</v></c>");
}

/// Without the closing quote. There are fewer than a hundred.
#[inline]
fn push_style(xml: &mut String, style: u8) {
    xml.push_str(r#"s=""#);
    xml.extend((style > 9).then(|| char::from(b'0' + style / 10)));
    xml.push(char::from(b'0' + style % 10));
}

/// Finishes the tag of a cell of text, which is never a formula.
pub(super) fn push_text(xml: &mut String, strings: &mut Strings, text: &str, style: u8) {
    push_style(xml, style);
    xml.push_str(r#"" t="s"><v>"#);
    Value::Integer(strings.number(text).into()).push_to(xml);
    xml.push_str("</v></c>");
}

/// The milliseconds of days as Excel counts them, which is right only after its made-up
/// 29 February 1900.
fn serial(time: Timestamp) -> Option<i64> {
    let millis = time
        .duration_since(Date::constant(1899, 12, 30).into())
        .as_millis() as i64;
    (millis >= 61 * DAY && time.subsec_nanosecond() % 1_000_000 == 0).then_some(millis)
}
