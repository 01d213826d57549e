//! Reading `.xlsx` files, put together here as other programs write them.

use std::io::{Cursor, Write};

use rowplay_table::read::Options;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{click, messages, open, open_with, options, refusal, show};

/// Styles 1 to 5 are a date, a date and time, a time, a postcode and money.
const STYLES: &str = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>
    <numFmt numFmtId="165" formatCode="#,##0.00"/></numFmts><cellXfs><xf numFmtId="0"/>
    <xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="21"/><xf numFmtId="164"/>
    <xf numFmtId="165"/></cellXfs></styleSheet>"##;

/// Each sheet is its attributes and its rows.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    workbook_with(sheets, &[("xl/styles.xml", STYLES)])
}

/// With other parts, each a path and its XML.
pub fn workbook_with(sheets: &[(&str, &str)], parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(name, stored).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    };
    let relation = |id: usize, kind: &str, target: &str| {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!(r#"<Relationship Id="r{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
    };
    let (mut list, mut relations) = (String::new(), String::new());
    for (id, (attributes, rows)) in sheets.iter().enumerate() {
        let path = format!("worksheets/sheet{id}.xml");
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        add(&format!("xl/{path}"), &sheet);
        list += &format!(r#"<sheet {attributes} r:id="r{id}"/>"#);
        relations += &relation(id, "worksheet", &path);
    }
    let main = relation(0, "officeDocument", "xl/workbook.xml");
    add(
        "_rels/.rels",
        &format!("<Relationships>{main}</Relationships>"),
    );
    add(
        "xl/_rels/workbook.xml.rels",
        &format!("<Relationships>{relations}</Relationships>"),
    );
    add(
        "xl/workbook.xml",
        &format!("<workbook><sheets>{list}</sheets></workbook>"),
    );
    parts.iter().for_each(|(path, xml)| add(path, xml));
    zip.finish().unwrap().into_inner()
}

fn text(at: &str, text: &str) -> String {
    format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn number(at: &str, style: u8, number: &str) -> String {
    format!(r#"<c r="{at}" s="{style}"><v>{number}</v></c>"#)
}

fn one_sheet(cells: &[String]) -> Vec<u8> {
    workbook(&[(r#"name="Data""#, &format!("<row>{}</row>", cells.concat()))])
}

#[test]
fn cells_read_as_excel_shows_them() {
    for (cell, want) in [
        (number("A2", 0, "1.234"), "decimal / 1.234"),
        (number("A2", 0, "0.30000000000000004"), "decimal / 0.3"),
        (
            number("A2", 0, "1234567890123456"),
            "integer / 1234567890123456",
        ),
        (number("A2", 1, "43942"), "date / 2020-04-21"),
        (
            number("A2", 2, "43942.395833333336"),
            "timestamp / 2020-04-21 09:30:00",
        ),
        (
            number("A2", 2, "43942.99999999999"),
            "timestamp / 2020-04-22 00:00:00",
        ),
        (number("A2", 3, "0.5"), "text / \"12:00:00\""),
        (number("A2", 4, "1234"), "text / \"01234\""),
        (number("A2", 5, "1234.5"), "decimal / 1234.50"),
        (text("A2", "007"), "text / \"007\""),
        (r#"<c r="A2" t="b"><v>1</v></c>"#.into(), "boolean / true"),
        (
            r#"<c r="A2" t="e"><v>#N/A</v></c>"#.into(),
            "text / \"#N/A\"",
        ),
        (r#"<c r="A2"><f>1+1</f><v>2</v></c>"#.into(), "integer / 2"),
    ] {
        let table = open(one_sheet(&[text("A1", "x"), cell])).table;
        assert_eq!(show(&table), format!("x:{want}"));
    }
}

#[test]
fn lines_are_the_sheets_row_numbers() {
    let reading = open(one_sheet(&[
        text("B1", "A title\nin two lines"),
        text("B3", "who"),
        text("C3", "n"),
        text("B4", "Ada\n\"A\""),
        number("C4", 0, "1"),
        number("C7", 0, "2"),
        text("D7", "aside"),
    ]));
    let want = "who:text n:integer column_4:text / \"Ada\n\"A\"\" 1 NULL / NULL 2 \"aside\"";
    assert_eq!(show(&reading.table), want);
    assert_eq!(reading.lines.as_slice(), [4, 7]);
    assert_eq!(reading.sample.skipped_lines, [1, 2, 5, 6]);
}

#[test]
fn the_first_visible_sheet_with_cells_is_read_unless_another_is_chosen() {
    let rows = |name| format!("<row>{}</row>", text("A1", name));
    let file = workbook(&[
        (r#"name="Secret" state="hidden""#, &rows("s")),
        (r#"name="Blank""#, ""),
        (r#"name="Sales""#, &rows("a")),
        (r#"name="Costs""#, &rows("b")),
    ]);
    let reading = open(&file);
    assert_eq!(reading.found[0], ("sheet".into(), "Sales".into()));
    assert_eq!(reading.sample.sheets, ["Secret", "Blank", "Sales", "Costs"]);
    let said =
        r#"only sheet "Sales" is read, and the workbook has cells in "Costs" and "Secret" too"#;
    assert_eq!(messages(&reading), [said]);
    let kept = click(&reading.warnings[0], "Keep Sales", Options::default());
    assert_eq!(open_with(&file, &kept).warnings, []);
    let sheet = |name| options(&[("sheet", name)]);
    assert_eq!(show(&open_with(&file, &sheet("costs")).table), "b:null");
    assert_eq!(refusal(&file, &sheet("Cost")).fixes[0].label, "Use Costs");
    assert!(refusal(&file, &sheet("Blank")).message.contains("empty"));
}

#[test]
fn a_small_workbook_cannot_take_much_memory() {
    let message = |file| refusal(file, &Options::default()).message.clone();
    let corners = one_sheet(&[text("A1", "x"), text("XFD1048576", "y")]);
    assert!(message(corners).contains("at most 5,000"));

    // The size that the archive's directory states for its first part.
    let stating = |size: u32| {
        let mut file = one_sheet(&[text("A1", "x")]);
        let entry = file
            .windows(4)
            .position(|bytes| bytes == b"PK\x01\x02")
            .unwrap();
        file[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        file
    };
    assert!(message(stating(1 << 30)).contains("600 MB"));
    assert!(message(stating(10)).contains("damaged"));
}

#[test]
fn a_formula_with_no_saved_result_is_not_silently_null() {
    let warnings = |cell: &str| open(one_sheet(&[text("A1", "x"), cell.into()])).warnings;
    let unsaved = warnings(r#"<c r="A3"><f>1+1</f><v></v></c>"#);
    assert!(unsaved[0].message.contains("row 3"), "{unsaved:?}");
    assert_eq!(warnings(r#"<c r="A3" t="str"><f>""</f><v></v></c>"#), []);
}

/// Columns `a` and `b`. A cell that starts with an apostrophe is text.
fn two_columns(rows: &[[&str; 2]]) -> Vec<u8> {
    let mut cells = vec![text("A1", "a"), text("B1", "b")];
    for (line, row) in (2..).zip(rows) {
        for (letter, cell) in ["A", "B"].iter().zip(row) {
            let at = format!("{letter}{line}");
            cells.push(
                cell.strip_prefix('\'')
                    .map_or(number(&at, 0, cell), |it| text(&at, it)),
            );
        }
    }
    one_sheet(&cells)
}

#[test]
fn only_text_cells_show_the_decimal_mark_of_text_cells() {
    for (rows, want) in [
        (
            &[["'1,234", "2.5"]][..],
            r#"a:text b:decimal / "1,234" 2.5"#,
        ),
        (
            &[["'1,234", "1"], ["2.5", "2"]],
            r#"a:text b:integer / "1,234" 1 / "2.5" 2"#,
        ),
        (&[["'1,234", "'2.5"]], "a:integer b:decimal / 1234 2.5"),
        (&[["'1,234", "'2,5"]], "a:decimal b:decimal / 1.234 2.5"),
        (
            &[["'1.234", "'1.234,50"]],
            "a:integer b:decimal / 1234 1234.50",
        ),
        (&[["1.234", "'2,5"]], "a:decimal b:decimal / 1.234 2.5"),
        (
            &[["1.234", "1"], ["'2,5", "2"]],
            "a:decimal b:integer / 1.234 1 / 2.5 2",
        ),
    ] {
        assert_eq!(show(&open(two_columns(rows)).table), want, "{rows:?}");
    }
    let file = two_columns(&[["'1,234", "0.5"], ["2.5", "1"]]);
    for (label, want) in [("Read as 1234", "1234"), ("Read as 1.234", "1.234")] {
        let answered = click(&open(&file).warnings[0], label, Options::default());
        let want = format!("a:decimal b:decimal / {want} 0.5 / 2.5 1");
        assert_eq!(show(&open_with(&file, &answered).table), want);
    }
}

#[test]
fn a_workbook_is_cut_down_to_the_sheets_that_are_read() {
    let row = |cells: &[String]| format!("<row>{}</row>", cells.concat());
    let header = ["A2", "B2", "C2", "D2", "F2"].map(|at| text(at, at));
    let cells = [
        number("A3", 4, "1234"),
        number("B3", 5, "1.5"),
        number("C3", 2, "43942.5"),
        text("D3", "2,5"),
        number("F3", 0, "1234567890123456"),
    ];
    let data = row(&header) + &row(&cells) + &row(&[number("D4", 0, "1.234")]);
    let secret = row(&[text("A1", "secret")]);
    let whole = workbook(&[
        (r#"name="Hidden" state="hidden""#, &secret),
        (r#"name="R&amp;D""#, &data),
        (r#"name="Unused""#, &secret),
        (r#"name="Codes""#, &row(&[text("A1", "code")])),
    ]);
    let wanted = [Some("codes".into()), None, Some("R&D".into())];
    let (cut, names) = rowplay_table::read::only_sheets(&whole, &wanted).unwrap();
    assert_eq!(names, ["R&D", "Codes"]);
    assert_eq!(open(&cut).sample.sheets, names);
    assert_eq!(show(&open(&cut).table), show(&open(&whole).table));
    assert_eq!(open(&cut).lines, open(&whole).lines);
}
