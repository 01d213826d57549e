use crate::{assert_says, messages, open, open_with, refusal, rows, show};

#[test]
fn records_are_found_however_they_are_laid_out() {
    let (ann, bo) = (
        r#"{"id": 1, "home": {"town": "Leeds"}}"#,
        r#"{"home": null, "id": 2}"#,
    );
    let utf16 = format!("\u{feff}[{ann},\r\n{bo}]")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        format!("[{ann}, {bo}]"),
        format!("\u{feff}{ann}\r\n\r\n{bo}\r\n"),
        format!("{ann}{bo}"),
        format!("{}\n{bo}", ann.replace(", ", ",\n")),
        format!(r#"{{"data": {{"people": [{ann}, {bo}]}}}}"#),
        r#"[["id", "home.town"], [1, "Leeds"], [2]]"#.into(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let reading = open(&file);
        assert_eq!(
            show(&reading.table),
            r#"id:integer home.town:text / 1 "Leeds" / 2 NULL"#
        );
        assert_eq!(
            (reading.lines.as_slice(), reading.parts[0].noun),
            (&[1, 2][..], "record")
        );
        assert_eq!(reading.warnings, []);
    }
    assert_eq!(
        rows("[1, 2.5, null]", &[]),
        "value:decimal / 1 / 2.5 / NULL"
    );
    assert_eq!(
        rows(r#"{"a": 1, "a": 2, "A": [ 1, "b c" ]}"#, &[]),
        r#"a:integer a_1:integer A_2:text / 1 2 "[1,"b c"]""#
    );
}

#[test]
fn a_data_frame_is_a_table_however_it_is_turned() {
    for file in [
        r#"{"id":{"0":1,"1":2},"name":{"0":"Ann","1":null}}"#,
        r#"{"0":{"id":1,"name":"Ann"},"1":{"id":2,"name":null}}"#,
        r#"{"columns":["id","name"],"index":[0,1],"data":[[1,"Ann"],[2,null]]}"#,
        r#"{"columns":["id","name"],"data":[[1,"Ann"],[2,null]]}"#,
    ] {
        let reading = open(file);
        assert_eq!(
            show(&reading.table),
            r#"id:integer name:text / 1 "Ann" / 2 NULL"#
        );
        assert_eq!(reading.warnings, []);
    }
    let filtered = r#"{"pay":{"3":1.5,"7":2}}"#;
    assert_eq!(
        rows(filtered, &[]),
        "index:integer pay:decimal / 3 1.5 / 7 2"
    );
    assert_eq!(
        rows(filtered, &[("path", ".")]),
        "pay.3:decimal pay.7:integer / 1.5 2"
    );
    assert_eq!(
        rows(r#"{"a":{"0":1,"1":2},"b":{"0":3}}"#, &[]),
        "a.0:integer a.1:integer b.0:integer / 1 2 3"
    );
}

#[test]
fn text_that_only_starts_like_json_or_xml_is_a_table() {
    assert_eq!(
        rows("[Name],[Age]\nAnn,[3]", &[]),
        r#"[Name]:text [Age]:text / "Ann" "[3]""#
    );
    assert_eq!(
        rows("<id>,<n>\n1,<2>", &[]),
        r#"<id>:integer <n>:text / 1 "<2>""#
    );
}

#[test]
fn digits_stay_exact_and_strings_stay_text() {
    for (values, want) in [
        ("9007199254740993, -1", "integer / 9007199254740993 / -1"),
        (
            "12345678901234567890123, 1.10",
            "decimal / 12345678901234567890123 / 1.10",
        ),
        ("1.5e3, 1E-2", "decimal / 1500 / 0.01"),
        ("1e300, 0.5", "float / 1e300 / 0.5"),
        ("1e400", r#"text / "1e400""#),
        (r#""12", "", "true""#, r#"text / "12" / "" / "true""#),
        (r#"1.5, "2""#, "decimal / 1.5 / 2"),
        (r#""2020-04-21", null"#, "date / 2020-04-21 / NULL"),
        (
            r#""2020-04-21T09:30:00+02:00""#,
            "timestamp / 2020-04-21 07:30:00",
        ),
        (r#""\u00e9\ud83d\ude00""#, r#"text / "é😀""#),
    ] {
        let records = Vec::from_iter(values.split(", ").map(|it| format!(r#"{{"v": {it}}}"#)));
        assert_eq!(
            rows(format!("[{}]", records.join(",")), &[]),
            format!("v:{want}")
        );
    }
}

#[test]
fn the_options_and_the_advice_are_those_of_csv() {
    let file =
        r#"[{"n": 1, "day": "01/02/2020", "pay": 1.50}, {"n": "NA", "day": null, "pay": 2}]"#;
    let said = messages(&open(file)).join("\n");
    assert_says(&said, "could be day first or month first");
    assert_says(&said, "because of \"NA\" in record 2");
    let set = [
        ("null_values", "NA"),
        ("date_format", "DD/MM/YYYY"),
        ("types.pay", "text"),
    ];
    assert_eq!(
        rows(file, &set),
        r#"n:integer day:date pay:text / 1 2020-02-01 "1.50" / NULL NULL "2""#
    );
    let typed = open_with(file, &[("types.n", "integer"), ("types.day", "text")]);
    assert_eq!(messages(&typed), ["record 2: n: \"NA\" is not a number"]);
    assert_eq!(
        typed.excerpt(&[1, 2]),
        "n,day,pay\n1,01/02/2020,1.50\n\"NA\",,\"2\"\n"
    );
    assert_says(
        &refusal(file, &[("types.pya", "text")]),
        "did you mean \"pay\"",
    );
}

#[test]
fn a_path_into_records_makes_a_row_of_each_item_and_loses_no_record() {
    let file = r#"{"count": 2, "orders": [{"id": 1, "items": [{"n": 5}, {"n": 6}], "to": {"zip": "01"}}, {"id": 2, "items": []}]}"#;
    let reading = open(file);
    assert_eq!(
        messages(&reading),
        [
            "only the records at orders are read, and not count",
            "column \"items\" holds lists of records, as JSON text"
        ]
    );
    assert_says(reading.warnings[1].hint.as_ref().unwrap(), "orders.items");
    for path in ["orders.items", "/orders/items", "$.orders[*].items[*]"] {
        assert_eq!(
            rows(file, &[("path", path)]),
            r#"id:integer to.zip:text items.n:integer / 1 "01" 5 / 1 "01" 6 / 2 NULL NULL"#
        );
    }
    assert_eq!(open_with(file, &[("path", ".")]).table.len(), 1);
    assert_says(
        &refusal(file, &[("path", "order")]),
        "did you mean \"orders\"",
    );
    assert_says(
        &refusal(file, &[("path", "orders.itmes")]),
        "did you mean \"orders.items\"",
    );
}

#[test]
fn a_broken_line_spoils_only_its_own_row() {
    let reading = open("{\"a\": 1}\n\n{\"a\": \n{\"a\": 3}\n");
    assert_eq!(show(&reading.table), "a:integer / 1 / 3");
    assert_eq!(
        messages(&reading),
        ["record 2: line 3 is not JSON (it ends too soon): {\"a\": "]
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let wide = Vec::from_iter((0..5001).map(|n| format!("{{\"c{n}\": 1}}"))).join("\n");
    for (file, words) in [
        ("[{\"a\": 1},\n {\"a\": 2,}]".into(), "line 2, column 10"),
        ("[{\"a\": 1}".into(), "ends too soon"),
        ("{\"rows\": []}".into(), "no records"),
        (
            format!("[{}1{}]", "{\"a\":".repeat(10_000), "}".repeat(10_000)),
            "nested more than 64",
        ),
        (wide, "5,000 columns"),
    ] {
        assert_says(&refusal(file, &[]), words);
    }
    assert_eq!(rows("[]", &[("types.id", "integer")]), "id:integer");
}

#[test]
fn a_fence_or_a_comment_that_was_copied_along_is_skipped() {
    for file in [
        "```json\n[{\"n\": 1}, {\"n\": 2}]\n```\n",
        "// orders.jsonl\r\n\r\n{\"n\": 1}\r\n{\"n\": 2}\r\n",
        "```xml\n<?xml version='1.0'?>\n<r><i n='1'/><i n='2'/></r>\n```",
    ] {
        assert_eq!(rows(file, &[]), "n:integer / 1 / 2");
    }
    assert_says(&refusal("```\n[{\"n\": 1},\n]\n```", &[]), "line 3");
    let hosts = rows("//a/b,1\n//c/d,2\n", &[("header_line", "0")]);
    assert_says(&hosts, r#""//a/b" 1"#);
}

#[test]
fn every_record_counts_for_whether_strings_are_dates() {
    let record = |n: usize| {
        let late = if n < 2500 { " " } else { "2020-04-21" };
        let spoilt = if n < 2900 { "2020-04-21" } else { "no. 1" };
        let day = if n < 2900 { "01/02/2020" } else { "13/02/2020" };
        format!(
            r#"{{"key": "k{n}", "at": "2020-04-21T09:30:00Z", "late": "{late}", "spoilt": "{spoilt}", "DAY": "{day}"}}"#
        )
    };
    let file = Vec::from_iter((0..3000).map(record)).join("\n");
    let types = |file: &str| {
        let table = open(file).table;
        Vec::from_iter(table.schema().iter().map(|it| it.ty.to_string())).join(" ")
    };
    assert_eq!(types(&file), "text timestamp text text date");
    assert_eq!(
        types(&file.replace("13/02", "12/02")),
        "text timestamp text text text"
    );
    assert_eq!(
        types(&file.replace("\" \"", "null").replace("01/02", "21/02")),
        "text timestamp date text date"
    );
}
