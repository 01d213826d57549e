//! Lookups in tables and in a dynamic cache: their results, their words and their mistakes.

use rowplay_engine::Outcome;

use crate::{Bench, explaining::row, lines, output, pipeline};

const ON: &str = r#"on = [{ left = "ID", right = "ID" }]"#;

/// `step` has the options of `It`. Before it, `Add` inserts member 3 into `Dim`, whose first row is deleted.
fn run(rows: &str, step: &str) -> Outcome {
    let step = step.replace("ON", ON).replace('\n', " ");
    Bench::new().run(&pipeline(&format!(
        r#"format = 1
files."in.csv" = """
ID,Town,Pay
{rows}"""
files."more.csv" = "ID,Town\n3,Ely"
databases.main.setup = """
CREATE TABLE Dim (SK INT IDENTITY, ID INT, Town VARCHAR(5), Pay DECIMAL(5,1));
INSERT INTO Dim (ID, Town, Pay) VALUES (0, 'Gone', 0), (1, 'Leeds', 1.5), (2, NULL, 2), (9, 'York', 1), (9, 'Bath', 2);
DELETE FROM Dim WHERE ID = 0;
CREATE VIEW Paid AS SELECT ID, Town FROM Dim WHERE Pay > 1"""
steps = [
  {{ name = "More", kind = "file_input", file = "more.csv" }},
  {{ name = "Add", kind = "table_output", from = ["More"], table = "Dim" }},
  {{ name = "In", kind = "file_input", file = "in.csv" }},
  {{ name = "Dim", kind = "table_input", table = "Dim" }},
  {{ name = "It", {step} }},
]"#
    )))
}

fn rows_and_reasons(rows: &str, step: &str) -> Vec<String> {
    let outcome = run(rows, step);
    let told = |(line, nth)| {
        let trace = outcome.trace(&row("It", nth)).unwrap();
        format!(
            "{line}: {}",
            trace.before.last().unwrap().reason.as_ref().unwrap()
        )
    };
    lines(&output(&outcome, "It"))
        .into_iter()
        .zip(1..)
        .map(told)
        .collect()
}

fn error(rows: &str, step: &str) -> String {
    run(rows, step).report.diagnostics[0].message.clone()
}

const TABLE: &str = r#"kind = "table_lookup", from = ["In"], ON, columns = ["Town"], table = "#;
const DYNAMIC: &str = r#"kind = "dynamic_lookup", from = ["In", "Dim"], ON, sequence = "SK",
    values = [{ left = "Town", right = "Town" }, { left = "Pay", right = "Pay" }]"#;
const JOIN: &str = r#"kind = "table_join", from = ["In"], parameters = ["ID"],
    sql = "SELECT SK FROM Dim WHERE ID = ? ORDER BY SK DESC""#;

#[test]
fn a_table_lookup_names_the_row_that_it_found_and_only_a_miss_gets_the_default() {
    let step = format!(r#"{TABLE}"Dim", defaults = {{ Town = "Unknown" }}"#);
    assert_eq!(
        rows_and_reasons("3,a,1\n2,a,1\n7,a,1\n", &step),
        [
            "3,a,1,Ely: ID 3 finds row 5 of Dim",
            "2,a,1,: ID 2 finds row 2 of Dim",
            r#"7,a,1,Unknown: no row of Dim has ID 7, so it gets the defaults: Town_1 "Unknown""#,
        ]
    );
    assert_eq!(
        rows_and_reasons("9,a,1\n", &format!(r#"{TABLE}"Paid""#)),
        ["9,a,1,Bath: ID 9 finds row 3 of Paid"]
    );
    let several = error("9,a,1\n", &format!(r#"{TABLE}"Dim""#));
    assert!(
        several.starts_with(r#"rows 3 and 4 of "Dim" both match ID 9"#),
        "{several}"
    );
}

#[test]
fn a_looked_up_row_leads_back_to_what_wrote_it() {
    let trace = run("3,a,1\n", &format!(r#"{TABLE}"Dim""#)).trace(&row("It", 1));
    let told = Vec::from_iter(trace.unwrap().before.iter().map(ToString::to_string));
    assert_eq!(told[1], r#"row 5 of Dim was inserted by "Add": its row 1"#);
}

#[test]
fn a_dynamic_lookup_says_what_it_found_and_what_changed() {
    assert_eq!(
        rows_and_reasons("1,Leeds,1.52\n1,Hull,1.5\n5,Ely,1\n5,Ely,1\n", DYNAMIC),
        [
            "1,Leeds,1.52,2,Leeds,1.5,0: ID 1 finds row 1 of Dim, and nothing that is compared differs: NewLookupRow 0",
            r#"1,Hull,1.5,2,Hull,1.5,2: ID 1 finds row 1 of Dim, and Town goes from "Leeds" to "Hull": NewLookupRow 2"#,
            "5,Ely,1,6,Ely,1.0,1: ID 5 is not in the cache, so it is inserted: NewLookupRow 1",
            "5,Ely,1,6,Ely,1.0,0: ID 5 finds what row 3 of In left in the cache, and nothing that is compared differs: NewLookupRow 0",
        ]
    );
}

#[test]
fn a_dynamic_lookup_can_give_the_old_values_or_only_insert() {
    let rows = "1,Hull,2\n5,Ely,1\n5,Bath,1\n";
    let result = |option| lines(&output(&run(rows, &format!("{DYNAMIC}, {option}")), "It"));
    assert_eq!(
        result("old_values = true"),
        [
            "1,Hull,2,2,Leeds,1.5,2",
            "5,Ely,1,6,,,1",
            "5,Bath,1,6,Ely,1.0,2"
        ]
    );
    assert_eq!(
        result("mode = 'insert'"),
        [
            "1,Hull,2,2,Leeds,1.5,0",
            "5,Ely,1,6,Ely,1.0,1",
            "5,Bath,1,6,Ely,1.0,0"
        ]
    );
}

#[test]
fn a_table_join_gives_each_row_of_its_query() {
    assert_eq!(
        rows_and_reasons("9,a,1\n7,a,1\n3,a,1\n", JOIN),
        [
            "9,a,1,5: its query gave 2 rows",
            "9,a,1,4: its query gave 2 rows",
            "3,a,1,6: its query gave 1 row",
        ]
    );
    assert_eq!(
        rows_and_reasons(
            "9,a,1\n7,a,1\n",
            &format!("{JOIN}, limit = 1, outer_join = true")
        ),
        [
            "9,a,1,5: its query gave 1 row, which is the limit",
            "7,a,1,: its query gave no rows, and the outer join keeps it with NULLs",
        ]
    );
}

#[test]
fn a_query_that_is_asked_again_has_its_own_places_and_random_numbers() {
    let outcome = Bench::new().run(&pipeline(
        r#"format = 1
files."in.csv" = "ID,PAY\n1,1.5\n2,1.50\n1,1.5\n1,1.5\n"
databases.main = { dialect = "postgresql", setup = "CREATE TABLE T (ID INT, N INT); INSERT INTO T VALUES (1, 7), (1, 8)" }
steps = [
  { name = "In", kind = "file_input", file = "in.csv" },
  { name = "Found", kind = "table_join", from = ["In"], sql = "SELECT N FROM T WHERE ID = ?", parameters = ["ID"], outer_join = true },
  { name = "Places", kind = "table_join", from = ["In"], sql = "SELECT LENGTH(CAST(? AS TEXT)) AS N", parameters = ["PAY"] },
  { name = "Drawn", kind = "table_join", from = ["In"], sql = "SELECT RANDOM() + ? AS R", parameters = ["ID"] },
  { name = "Counted", kind = "aggregate", from = ["Drawn"], ports = [{ name = "N", value = "COUNT(DISTINCT R)" }] },
]"#,
    ));
    let rows = |name| lines(&output(&outcome, name)).join(" ");
    assert_eq!(
        rows("Found"),
        "1,1.5,7 1,1.5,8 2,1.50, 1,1.5,7 1,1.5,8 1,1.5,7 1,1.5,8"
    );
    assert_eq!(rows("Places"), "1,1.5,3 2,1.50,4 1,1.5,3 1,1.5,3");
    assert_eq!(rows("Counted"), "4");
}

#[test]
fn mistakes_in_lookups_name_their_cause() {
    let table = |options| format!(r#"{TABLE}"Dim", {options}"#);
    for (rows, step, cause) in [
        (
            "1,a,1",
            table("defaults = { Pay = 1 }"),
            "Pay is not among the columns",
        ),
        (
            "1,a,1",
            table("defaults = { Town = 'x' }, on_miss = 'error'"),
            "no row gets these",
        ),
        (
            "1,a,1",
            table("order_by = [{ column = 'SK' }]"),
            "several matches are an error",
        ),
        ("x,a,1", table("on_miss = 'null'"), "cannot be compared"),
        (
            "9,a,1",
            DYNAMIC.into(),
            "rows 3 and 4 of the reference both have its key",
        ),
        ("5,Carlisle,1", DYNAMIC.into(), "Town: "),
        (
            "1,a,1",
            DYNAMIC.replace(r#""SK""#, r#""Pay""#),
            "Pay gets another value already",
        ),
        (
            "1,a,1",
            JOIN.replace("ID = ?", "ID IN (?, ?)"),
            "has 2 ? marks, for 1 column",
        ),
        (
            "1,a,1",
            JOIN.replace("SELECT SK", "DELETE")
                .replace(" ORDER BY SK DESC", ""),
            "only a query can run here",
        ),
    ] {
        let error = error(rows, &step);
        assert!(error.contains(cause), "{error}");
    }
}
