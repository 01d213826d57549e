//! Delimited text that is not plain CSV, and fixed widths.

use rowplay_table::{Type, read, write};

use crate::{assert_reads, messages, open, open_with, options, show, table};

const PEOPLE: &str = r#"id:integer name:text / 1 "Ann" / 2 "Bo""#;

#[test]
fn a_dialect_is_found_whatever_the_line_ends() {
    for file in [
        "id||name\n1||Ann\n2||Bo\n",
        "id~name\n1~Ann\n2~Bo\n",
        "id~|~name\n1~|~\"Ann\"\n2~|~Bo\n",
        "id::name\n1::Ann\n2::Bo\n",
        "id, name\n1, Ann\n2, Bo\n",
        "id; name\n1; \"Ann\"\n2; Bo\n",
        "id | name\n1 | Ann\n2 | Bo\n",
        "'id','name'\n1,'Ann'\n2,'Bo'\n",
        "id,name\n1,'Ann'\n2,'Bo'\n",
        "# made today\n#\nid,name\n1,Ann\n# a note, of sorts\n2,Bo\n# end\n",
        "# top,\n# by me, today\nid,name\n1,Ann\n# note,\n2,Bo\n",
        "# top\n# by me, today\nid, name\n1, Ann\n2, Bo\n",
        "#top\nid,name\n1,Ann\n#note\n2,Bo\n",
        "# by me, today\nid,name\n1,Ann\n2,Bo\n",
        "id,name\n1,=\"Ann\"\n2,=\"Bo\"\n",
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let reading = open(file.replace('\n', ending));
            assert_eq!(show(&reading.table), PEOPLE, "{file}");
            assert_eq!(messages(&reading), [""; 0], "{file}");
            let lines = reading.table.len() + 1 + reading.sample.skipped;
            assert_eq!(lines, file.lines().count(), "{file}");
        }
    }
}

#[test]
fn quotes_escapes_and_codes_give_their_values() {
    assert_reads(&[
        (
            "n,a\n1,'Lee, Ann'\n2,'O''Neil'\n",
            r#"n:integer a:text / 1 "Lee, Ann" / 2 "O'Neil""#,
        ),
        (
            "n,a\n1,\"x \\\"y\\\", z\"\n\\N,\"\\\\\"\n",
            r#"n:integer a:text / 1 "x "y", z" / NULL "\""#,
        ),
        (
            "n\ta\n1\tx\\ty\\nz\n2\t\\N\n",
            "n:integer a:text / 1 \"x\ty\nz\" / 2 NULL",
        ),
        (
            "n,a\n1,x\\,y\n2,z\n",
            r#"n:integer a:text / 1 "x,y" / 2 "z""#,
        ),
        (
            "n\ta\n1\t\"open\n2\tx\n",
            r#"n:integer a:text / 1 ""open" / 2 "x""#,
        ),
        (
            "n,a\n1,=\"12\"\n2,\"=\"\"007\"\"\"\n",
            r#"n:integer a:text / 1 "12" / 2 "007""#,
        ),
        (
            "n,a\n\\N,C:\\new\n2,x\n",
            r#"n:integer a:text / NULL "C:\new" / 2 "x""#,
        ),
    ]);
}

#[test]
fn what_only_looks_like_a_dialect_is_data() {
    assert_reads(&[
        (
            "n,a\n1,C:\\new\\table\n2,\"D:\\\"\n",
            r#"n:integer a:text / 1 "C:\new\table" / 2 "D:\""#,
        ),
        (
            "a,n\nC:\\temp\\,1\n\\\\host\\new,2\n",
            r#"a:text n:integer / "C:\temp\" 1 / "\\host\new" 2"#,
        ),
        (
            "a,b\nO'Neil,D'Arcy\n'tis,dogs'\n",
            r#"a:text b:text / "O'Neil" "D'Arcy" / "'tis" "dogs'""#,
        ),
        ("a,b\n'x',1\ny,2\n", r#"a:text b:integer / "'x'" 1 / "y" 2"#),
        (
            "tag,n\n#rust,1\n# go,2\n",
            r##"tag:text n:integer / "#rust" 1 / "# go" 2"##,
        ),
        ("#,who\n1,Ann\n", r##"#:integer who:text / 1 "Ann""##),
        ("# x, y\n1, 2\n3, 4\n", "# x:integer y:integer / 1 2 / 3 4"),
        ("tag\n#rust\n# go\n", r##"tag:text / "#rust" / "# go""##),
        (
            "a||c\n1|2|3\n4||6\n",
            "a:integer column_2:integer c:integer / 1 2 3 / 4 NULL 6",
        ),
        ("a,b\n~1,x~y\n", r#"a:text b:text / "~1" "x~y""#),
        ("a,b\n-,-\nx,y\n", r#"a:text b:text / "-" "-" / "x" "y""#),
        (
            "Full name\nAnn Lee\nBo Wu\n",
            r#"Full name:text / "Ann Lee" / "Bo Wu""#,
        ),
        (
            "Street address\n12 Broadway\n3 Strand\n",
            r#"Street address:text / "12 Broadway" / "3 Strand""#,
        ),
    ]);
}

#[test]
fn the_first_sign_of_a_dialect_may_be_far_down() {
    let start = "n,a\n".to_string() + &"1,x\n".repeat(2000);
    for (end, want) in [
        ("2,\"a \\\"b\\\"\"\n", "a \"b\""),
        ("\\N,y\n", "y"),
        ("2,=\"007\"\n", "007"),
        ("# end\n", "x"),
    ] {
        let table = open(format!("{start}{end}")).table;
        assert_eq!(table.schema()[0].ty, Type::Integer, "{end}");
        assert_eq!(table.column(1).get(table.len() - 1).to_string(), want);
    }
}

#[test]
fn each_finding_has_an_option() {
    for (file, setting, want) in [
        (
            "a@|@b\n1@|@x\n",
            ("delimiter", "@|@"),
            r#"a:integer b:text / 1 "x""#,
        ),
        (
            "a→b\n1→x\n",
            ("delimiter", "→"),
            r#"a:integer b:text / 1 "x""#,
        ),
        (
            "a, b\n1, x\n",
            ("delimiter", ","),
            r#"a:integer b:text / 1 " x""#,
        ),
        (
            "a,b\n1,\"x\"\n",
            ("quote", "none"),
            r#"a:integer b:text / 1 ""x"""#,
        ),
        (
            "a,b\n1,|x,y|\n",
            ("quote", "|"),
            r#"a:integer b:text / 1 "x,y""#,
        ),
        (
            "a,b\n1,\\N\n",
            ("escape", "none"),
            r#"a:integer b:text / 1 "\N""#,
        ),
        (
            "a,b\n1,x\\ty\n",
            ("escape", "\\"),
            "a:integer b:text / 1 \"x\ty\"",
        ),
        (
            "a,b\n--x,y\n1,2\n",
            ("comment", "--"),
            "a:integer b:integer / 1 2",
        ),
        (
            "a,b\n# x\ny,z\n",
            ("comment", "none"),
            r##"a:text b:text / "# x" NULL / "y" "z""##,
        ),
        (
            "a,b\n1,=\"2\"\n",
            ("text_mark", "none"),
            r#"a:integer b:text / 1 "="2"""#,
        ),
    ] {
        assert_eq!(show(&open_with(file, &options(&[setting])).table), want);
    }
}

#[test]
fn rows_keep_their_lines_and_their_errors() {
    let reading = open(
        "# top\nn||a\n1||\"x\ny\"\n# note\n\n2||\"open\n3||z\n".to_string()
            + &"4||z\n".repeat(9)
            + "5||6||7\n",
    );
    assert_eq!(reading.lines.as_slice()[..3], [3, 8, 9]);
    assert_eq!(reading.sample.skipped_lines, [1, 5, 6]);
    let errors = [
        "line 7: a quote is not closed",
        "line 18: 3 fields for 2 columns, which leaves over \"7\"",
    ];
    assert_eq!(messages(&reading), errors);
    let excerpt = open(reading.excerpt(&[3, 7]));
    assert_eq!(show(&excerpt.table), "n:integer a:text / 1 \"x\ny\"");
    assert_eq!(excerpt.rejected.len(), 1);
}

#[test]
fn written_text_never_passes_for_a_dialect() {
    for cell in ["\\N", "'x'", "# x", "---", "NULL"] {
        let fields = [("a", Type::TEXT), ("b", Type::TEXT)];
        let table = table(&fields, &[&[cell, " y"], &[cell, " z"]]);
        assert_eq!(show(&open(write::csv(&table)).table), show(&table));
    }
}

#[test]
fn fixed_widths_count_characters() {
    let settings = options(&[
        ("widths", "3,5,5"),
        ("header_line", "0"),
        ("names", "CODE,NAME,PAY"),
    ]);
    let reading = open_with(
        "007Zoë  12.50\r\n\r\n042\"B,o\r\n001Cy    3.00 over\r\n",
        &settings,
    );
    let want = r#"CODE:text NAME:text PAY:decimal / "007" "Zoë" 12.50 / "042" ""B,o" NULL"#;
    assert_eq!(show(&reading.table), want);
    assert_eq!(
        messages(&reading),
        ["line 4: 4 fields for 3 columns, which leaves over \"over\""]
    );
    let reading = open_with("IDNAME\n 1Ann\n", &options(&[("widths", "2,4")]));
    assert_eq!(show(&reading.table), r#"ID:integer NAME:text / 1 "Ann""#);
}

#[test]
fn plain_csv_needs_none_of_this() {
    let file = "ID,NAME,HIRED,PAY\n1,O'Neil,17-DEC-1980,800.50\n2,\"Lee, Ann\",20-FEB-1981,\n";
    let reading = read::read_utf8(file.as_bytes(), &options(&[]));
    assert_eq!(reading.unwrap().unwrap().table.len(), 2);
}

#[test]
fn quotes_that_are_all_escaped_show_escapes_outside_quoted_fields() {
    let reading = open("n,a\n1,say \\\"hi\\\"\n2,C:\\\\tmp\n");
    let texts = Vec::from_iter(reading.table.column(1).iter().map(|it| it.to_string()));
    assert_eq!(texts, ["say \"hi\"", "C:\\tmp"]);
    let json = r#"{"a": "say \"hi\""}"#;
    let reading = open(format!("n\ta\n1\t{json}\n2\t{json}\n"));
    assert_eq!(reading.table.column(1).get(0).to_string(), json);
}

#[test]
fn escaped_quotes_beside_paths_are_pointed_out() {
    let reading = open("path,note\nC:\\new,\"say \\\"hi\\\"\"\n");
    assert_eq!(reading.table.column(0).get(0).to_string(), "C:\\new");
    let [warning] = &reading.warnings[..] else {
        panic!("{:?}", reading.warnings);
    };
    assert!(
        warning
            .message
            .starts_with(r#""say \"hi\"" keeps its quotes"#)
    );
    assert_eq!(open("path,n\n\"C:\\new\\\",1\n").warnings, []);
}
