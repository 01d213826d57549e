//! The XML of an `.xlsx` in its many spellings, held to how calamine reads it.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use rowplay_table::{Table, Type, read::Options};

use crate::{open, open_with, refusal, show, workbooks::workbook_with};

/// What a string may hold.
const STRING: &str = concat!(
    r#"(<t( xml:space="preserve")?>[ \n]?w([é_x ]|&lt;|&#233;|\r\n|_x0041_|_xD83D__xDE00_|_x005F_|<!\[CDATA\[<\]\]>){0,4}</t>"#,
    r#"|(<r>(<rPr><b/></rPr>)?<t>run </t></r>){1,2})(<rPh><t>sound</t></rPh>)?"#
);

/// What follows a cell's place. `STRING` stands for one of those.
const CELL: &str = concat!(
    r#"( s="0")?( t="n")?>(<f>A1&lt;1</f>|<f t="shared" si="0"/>)?<v>-?[1-9][0-9]{0,5}(\.[0-9]{1,4})?</v></c>"#,
    r#"| t="s"><v>[0-2]</v></c>| t="inlineStr"><is>STRING</is></c>| t="b"><v>[01]</v></c>"#,
    r#"| t="str"><f>A1</f><v>a(&amp;|_x000A_)?b</v></c>| t="e"><v>#N/A</v></c>| s="0"/>|></c>"#
);

fn book(rows: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    workbook_with(&[(r#"name="Data""#, rows)], parts)
}

/// A column `x` with this cell below it.
fn one_cell(cell: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let name = r#"<c t="inlineStr"><is><t>x</t></is></c>"#;
    book(&format!("<row>{name}</row><row>{cell}</row>"), parts)
}

fn by_calamine(file: &[u8]) -> calamine::Range<Data> {
    let mut book = Xlsx::new(Cursor::new(file)).unwrap();
    book.worksheet_range("Data").unwrap()
}

/// Every row, as text.
fn as_text(file: &[u8], width: usize) -> Table {
    let name = |column| format!("column_{column}");
    let options = Options {
        header_line: Some(0),
        types: (1..=width).map(|it| (name(it), Type::TEXT)).collect(),
        ..Options::default()
    };
    open_with(file, &options).table
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn cells_are_those_that_calamine_reads(
        rows in vec(vec((CELL, STRING, any::<bool>()), 3), 1..5),
        strings in vec(STRING, 3),
        (gap, prefix) in select(&[("", ""), ("", ""), ("\n ", ""), ("", "x:")][..]),
    ) {
        let mut xml = String::new();
        for (line, row) in (1..).zip(&rows) {
            xml += &format!(r#"<row r="{line}" spans="1:5"><c><v>1</v></c>"#);
            for (letter, (cell, string, has_place)) in ('B'..).zip(row) {
                let place = if *has_place { format!(r#" r="{letter}{line}""#) } else { String::new() };
                xml += &format!("{gap}<c{place}{}", cell.replace("STRING", string));
            }
            xml += "<c><v>1</v></c></row>";
        }
        for name in ["row", "c", "v"] {
            for (start, end) in [("<", " "), ("<", ">"), ("</", ">")] {
                xml = xml.replace(&format!("{start}{name}{end}"), &format!("{start}{prefix}{name}{end}"));
            }
        }
        let strings = format!("<sst><si>{}</si></sst>", strings.join("</si><si>"));
        let file = book(&xml, &[("xl/sharedStrings.xml", &strings)]);
        let table = as_text(&file, 5);
        let ours = (0..table.len()).flat_map(|row| table.row(row)).map(|it| it.to_string());
        let theirs = by_calamine(&file);
        prop_assert_eq!(Vec::from_iter(ours), Vec::from_iter(theirs.cells().map(|it| it.2.to_string())));
    }
}

#[test]
fn a_number_is_a_date_or_a_duration_where_calamine_says_so() {
    let codes = r#"General|0.00|#,##0 "days"|0\d|0.0E+00|[Red]0;d|[$-409]d-mmm|[$€-2] 0.0|_(* 0_)|@|0 acres|A/P|aaa|[h]|[mm]:ss|[Blue]YYYY|ge.m.d|bb|"a"h|General" m"|0_m|*s0"#;
    let own = |code: &str| (164, code.replace('"', "&quot;"));
    let built_in = (0..70).map(|id| (id, String::new()));
    for (id, code) in codes.split('|').map(own).chain(built_in) {
        let styles = format!(
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts>
            <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="{id}"/></cellXfs></styleSheet>"#
        );
        let file = one_cell(
            r#"<c s="1"><v>100.5</v></c>"#,
            &[("xl/styles.xml", &styles)],
        );
        let want = match by_calamine(&file)[(1, 0)] {
            Data::DateTime(time) if time.is_duration() => r#"x:text / "2412:00:00""#,
            Data::DateTime(_) => "x:timestamp / 1900-04-09 12:00:00",
            _ => "x:decimal / 100.5",
        };
        let shown = show(&open(&file).table);
        assert!(shown.starts_with(want), "{id} {code}: {shown}");
    }
}

#[test]
fn a_long_sheet_is_read_whole() {
    let row = |n| {
        format!(
            r#"<row r="{n}"><c r="A{n}"><v>{n}</v></c><c t="inlineStr"><is><t>é{n}</t></is></c></row>"#
        )
    };
    let table = as_text(&book(&String::from_iter((1..=5000).map(row)), &[]), 2);
    let cells = (0..table.len()).flat_map(|row| table.row(row));
    let want = (1..=5000).flat_map(|n| [format!("{n}"), format!("é{n}")]);
    assert!(cells.map(|it| it.to_string()).eq(want));
}

#[test]
fn a_zip_whose_two_headers_differ_in_a_flag_is_read() {
    // As fflate streams it: only a part's own header says that its size follows it.
    let mut file = one_cell("<c><v>1</v></c>", &[]);
    file[6] |= 8;
    assert_eq!(show(&open(file).table), "x:integer / 1");
}

#[test]
fn a_damaged_sheet_is_refused() {
    let mut changed = one_cell("<c><v>12345</v></c>", &[]);
    let at = changed.windows(5).position(|it| it == b"12345").unwrap();
    changed[at] = b'9';
    let cells = [
        r#"<c t="s"><v>0</v></c>"#,
        r#"<c t="n"><v>one</v></c>"#,
        r#"<c t="b"><v>2</v></c>"#,
        r#"<c t="other"><v>1</v></c>"#,
        r#"<c r="A1048577"><v>1</v></c>"#,
        r#"<c r="AAAAAAAAAAAAAAAAAAAA2"><v>1</v></c>"#,
        r#"<c><v>1</v></c></row><row r="0"><c><v>1</v></c>"#,
        "<c><v>&unknown;</v></c>",
        "<c><v><v><v><v>1",
    ];
    for file in cells
        .map(|it| one_cell(it, &[]))
        .into_iter()
        .chain([changed])
    {
        let message = &refusal(file, &Options::default()).message;
        assert!(message.contains("damaged"), "{message}");
    }
}
