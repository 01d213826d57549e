//! Tables as terminals show them and tutorials print them.

use crate::{assert_reads, click, messages, open, open_with, options, show};

const STAFF: &str = r#"id:integer name:text pay:decimal / 1 "Ann Lee" 2.50 / 22 "Bo" NULL"#;

#[test]
fn every_clients_table_gives_the_same_rows() {
    let files = [
        // psql, and with borders.
        "db=# SELECT * FROM staff;\n id |  name   | pay  \n----+---------+------\n  1 | Ann Lee | 2.50\n 22 | Bo      |     \n(2 rows)\n\ndb=# ",
        "┌────┬─────────┬──────┐\n│ id │  name   │ pay  │\n├────┼─────────┼──────┤\n│  1 │ Ann Lee │ 2.50 │\n│ 22 │ Bo      │      │\n└────┴─────────┴──────┘\n(2 rows)\n",
        "id |  name   | pay\n----+---------+------\n  1 | Ann Lee | 2.50\n 22 | Bo      |\n",
        "id|name|pay\n1|Ann Lee|2.50\n22|Bo|\n(2 rows)\n",
        // MySQL.
        "mysql> select id, name, pay from staff;\n+----+---------+------+\n| id | name    | pay  |\n+----+---------+------+\n|  1 | Ann Lee | 2.50 |\n| 22 | Bo      | NULL |\n+----+---------+------+\n2 rows in set (0.00 sec)\n",
        // SQL*Plus: whole, over two pages, and with its first spaces lost.
        "SQL> select * from staff;\n\n        id name              pay\n---------- ---------- ----------\n         1 Ann Lee          2.50\n        22 Bo\n\n2 rows selected.\n\nSQL> ",
        "\n        id name              pay\n---------- ---------- ----------\n         1 Ann Lee          2.50\n\n        id name              pay\n---------- ---------- ----------\n\t22 Bo\n",
        "id name              pay\n---------- ---------- ----------\n         1 Ann Lee          2.50\n        22 Bo\n",
        // sqlcmd, and with -s , -W.
        "1> SELECT * FROM staff\n2> GO\nid          name       pay\n----------- ---------- -------\n          1 Ann Lee       2.50\n         22 Bo            NULL\n\n(2 rows affected)\n",
        "id,name,pay\n--,----,---\n1,Ann Lee,2.50\n22,Bo,NULL\n\n(2 rows affected)\n",
        // Markdown.
        "Our staff:\n\n| id | name | pay |\n|---:|:-----|-----|\n| 1 | Ann Lee | 2.50 |\n| 22 | Bo | |\n\nThat is all, for now.\n",
        "id|name|pay\n---|---|---\n1|Ann Lee|2.50\n22|Bo|\n",
        // Lined up.
        "id  name     pay\n1   Ann Lee  2.50\n22  Bo\n",
        "```\nid  name     pay\n 1  Ann Lee  2.50\n22  Bo\n```\n",
        "id  name     pay\n-----------------\n1   Ann Lee  2.50\n22  Bo\n",
    ];
    for ending in ["\n", "\r\n"] {
        let files = files.map(|file| file.replace('\n', ending));
        assert_reads(&files.each_ref().map(|file| (file.as_str(), STAFF)));
        for file in files {
            assert_eq!(messages(&open(&file)), [""; 0], "{file}");
        }
    }
}

#[test]
fn values_may_hold_bars_line_breaks_and_wide_letters() {
    assert_reads(&[
        (
            " a | b\n---+-----\n 1 | x|y\n",
            r#"a:integer b:text / 1 "x|y""#,
        ),
        (
            "| a | b |\n|---|---|\n| 1 | x\\|y |\n",
            r#"a:integer b:text / 1 "x|y""#,
        ),
        (
            " a | b \n---+---\n 1 | x+\n   | y\n(1 row)\n",
            "a:integer b:text / 1 \"x\ny\"",
        ),
        (
            "a    b\n---- --\n東京 x\nOslo y\n",
            r#"a:text b:text / "東京" "x" / "Oslo" "y""#,
        ),
        (
            " n \n---\n 1\n  \n 3\n(3 rows)\n",
            "n:integer / 1 / NULL / 3",
        ),
        (" a | b \n---+---\n(0 rows)\n", "a:null b:null"),
        (
            "id name\n1 Ann\n2 Bo\n",
            r#"id:integer name:text / 1 "Ann" / 2 "Bo""#,
        ),
        (
            "   a    b\n0  1  x y\n1  2    z\n",
            r#"column_1:integer a:integer b:text / 0 1 "x y" / 1 2 "z""#,
        ),
        (
            "| a |  b  |\n|---|-----|\n| 1 | x|y |\n",
            r#"a:integer b:text / 1 "x|y""#,
        ),
        (
            "| **a** | `b` |\n|---|---|\n| 1 | ***** |\n",
            r#"a:integer b:text / 1 "*****""#,
        ),
        (
            "+-+----+\n|a|   b|\n+-+----+\n|1|null|\n+-+----+\n",
            "a:integer b:null / 1 NULL",
        ),
        (
            "id name\n—— ——-\n1 Ann\n",
            r#"id:integer name:text / 1 "Ann""#,
        ),
        (
            "ENAME JOB LOC\nA B C\nD E F\n",
            r#"ENAME:text JOB:text LOC:text / "A" "B" "C" / "D" "E" "F""#,
        ),
        (
            "1  Van Dyke  80\n2  Wu         9\n",
            r#"column_1:integer column_2:text column_3:integer / 1 "Van Dyke" 80 / 2 "Wu" 9"#,
        ),
        // An underlined title is no header.
        (
            "Staff\n-----\nid,name\n1,Ann\n",
            r#"id:integer name:text / 1 "Ann""#,
        ),
    ]);
}

#[test]
fn a_row_that_does_not_line_up_is_an_error_on_its_line() {
    let reading = open(
        "a   b   c\n--- --- ---\n1   x   y\n2 runs over it all\n3   p   q\n\n9 rows selected.\n",
    );
    assert_eq!(reading.lines.as_slice(), [3, 5]);
    let want = [
        "line 7 says 9 rows, but the table above it has 3",
        "line 4: its values do not line up with the columns",
    ];
    assert_eq!(messages(&reading), want);
    assert_eq!(open(reading.excerpt(&[3, 4])).rejected.len(), 1);
}

#[test]
fn a_row_that_has_lost_its_gaps_is_not_guessed_at() {
    let reading = open("NO NAME SAL COMM DEPT\n1 Ann 800 20\n2 Bo 900 300 30\n");
    assert_eq!(reading.lines.as_slice(), [3]);
    assert_eq!(
        messages(&reading),
        ["line 2: its values do not line up with the columns"]
    );
}

#[test]
fn a_stray_line_does_not_cut_off_the_rows_below_it() {
    let reading = open("+---+---+\n| a | b |\n+---+---+\n| 1 | x |\noops\n| 2 | y |\n+---+---+\n");
    assert_eq!(reading.lines.as_slice(), [4, 6]);
    assert_eq!(reading.rejected_lines.as_slice(), [5]);
    let reading = open("a   b\n--- ---\n1   x\n\nAdvertisement\n\n2   y\n");
    let want = "the table ends before line 5, but line 7 looks like one of its rows";
    assert_eq!(messages(&reading), [want]);
    let boxes =
        "One:\n+-+-+\n|a|b|\n+-+-+\n|1|2|\n+-+-+\nTwo:\n+-+-+\n|c|d|\n+-+-+\n|3|4|\n+-+-+\n";
    let reading = open_with(boxes, &options(&[("table", "2")]));
    assert_eq!(show(&reading.table), "c:integer d:integer / 3 4");
}

#[test]
fn the_second_query_of_a_session_is_a_click_away() {
    let file = "SQL> select * from a;\n\n  N WHO\n--- ---\n  1 Ann\n\nSQL> select * from b;\n\nTO    KM\n---- ---\nRome   3\n";
    let reading = open(file);
    assert_eq!(show(&reading.table), r#"N:integer WHO:text / 1 "Ann""#);
    let second = click(
        &reading.warnings[0],
        "Read the table at line 9 (TO, KM)",
        options(&[]),
    );
    let reading = open_with(file, &second);
    assert_eq!(show(&reading.table), r#"TO:text KM:integer / "Rome" 3"#);
    assert_eq!(reading.lines.as_slice(), [11]);
}

#[test]
fn columns_line_up_whether_a_wide_letter_was_given_one_place_or_two() {
    for name in ["李 雷      ", "李 雷    "] {
        let reading = open(format!(
            "id  name       zip    pay\n1   Ann de Wit 10001\n2   {name}  10002  0.5\n"
        ));
        assert_eq!(
            show(&reading.table),
            r#"id:integer name:text zip:integer pay:decimal / 1 "Ann de Wit" 10001 NULL / 2 "李 雷" 10002 0.5"#
        );
    }
}

#[test]
fn names_with_one_space_between_are_two_where_their_values_are_apart() {
    let reading =
        open("Disk   Used Avail  Mounted on\nsda1   5.1G   14G  /\ntmpfs    0B  3.9G  /dev\n");
    assert_eq!(
        show(&reading.table),
        r#"Disk:text Used:text Avail:text Mounted on:text / "sda1" "5.1G" "14G" "/" / "tmpfs" "0B" "3.9G" "/dev""#
    );
}

#[test]
fn a_frame_is_read_as_polars_prints_it() {
    let file = "\
shape: (2, 3)
┌─────┬──────┬──────┐
│ id  ┆ name ┆ pay  │
│ --- ┆ ---  ┆ ---  │
│ i64 ┆ str  ┆ f64  │
╞═════╪══════╪══════╡
│ 1   ┆ A, B ┆ 1.5  │
│ 2   ┆ null ┆ 2.25 │
└─────┴──────┴──────┘
";
    assert_reads(&[(
        file,
        r#"id:integer name:text pay:decimal / 1 "A, B" 1.5 / 2 NULL 2.25"#,
    )]);
}
