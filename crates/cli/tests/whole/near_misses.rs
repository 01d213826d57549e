//! A missed match names the row that nearly matched, and a step counts its matches.

use rowplay_engine::Outcome;

use crate::{Bench, explaining::row, pipeline};

const CASE: &str = r#"row 1 has "Pen", which differs only in letter case"#;
const ON: &str = r#"on = [{ left = "ITEM", right = "ITEM" }]"#;

fn run(step: &str) -> Outcome {
    Bench::new().run(&pipeline(&format!(
        r#"format = 1
files."a.csv" = "ITEM,AT\npen,2024-03-01 09:30:00\nink,2024-03-01 00:00:00\ncap,2024-03-02 00:00:00"
files."b.csv" = "ITEM,DAY\nPen,2024-03-01\nink,2024-03-01\nink,2024-03-05"
databases.main.setup = "CREATE TABLE T (SK INT IDENTITY, ITEM VARCHAR(9) COLLATE Latin1_General_BIN, AT DATETIME); INSERT INTO T (ITEM) VALUES ('Pen'), ('ink')"
steps = [
  {{ name = "A", kind = "file_input", file = "a.csv" }},
  {{ name = "B", kind = "file_input", file = "b.csv" }},
  {{ name = "S", {step} }},
]"#
    )))
}

fn told(outcome: &Outcome) -> String {
    let after = outcome.trace(&row("A", 1)).unwrap().after;
    Vec::from_iter(after.iter().map(ToString::to_string)).join("\n")
}

#[test]
fn every_step_that_matches_rows_names_the_near_miss() {
    let both = format!(r#"from = ["A", "B"], {ON}"#);
    let table = r#"from = ["A"], table = "T""#;
    for step in [
        format!("kind = 'join', {both}"),
        format!("kind = 'join', type = 'left', {both}"),
        format!("kind = 'lookup', on_multiple = 'first', {both}"),
        format!("kind = 'lookup', on_multiple = 'first', on_miss = 'no_match', {both}"),
        format!("kind = 'lookup', on_multiple = 'first', on_miss = 'error', {both}"),
        format!("kind = 'lookup', on_miss = 'error', on_error = 'skip', {both}"),
        format!("kind = 'dynamic_lookup', on_multiple = 'first', {both}"),
        format!("kind = 'table_lookup', {ON}, {table}"),
        format!("kind = 'table_lookup', on_miss = 'error', {ON}, {table}"),
        format!("kind = 'dimension', keys = ['ITEM'], {table}"),
        format!("kind = 'dimension', mode = 'lookup', keys = ['ITEM'], {table}"),
        format!("kind = 'dimension', mode = 'lookup', on_error = 'skip', keys = ['ITEM'], {table}"),
        format!("kind = 'table_output', mode = 'update', keys = ['ITEM'], {table}"),
        format!("kind = 'table_output', mode = 'update', on_error = 'skip', keys = ['ITEM'], {table}"),
        format!("kind = 'table_output', mode = 'delete', on_miss = 'skip', keys = ['ITEM'], {table}"),
        format!("kind = 'table_output', mode = 'upsert', keys = ['ITEM'], {table}"),
        format!(
            "kind = 'lookup', from = ['B'], on_multiple = 'first', {ON} }},
             {{ name = 'E', kind = 'expression', from = ['A'], ports = [{{ name = 'D', value = ':LKP.S(ITEM)' }}]"
        ),
        "kind = 'remove_duplicates', from = ['B'], keys = ['ITEM'] },
         { name = 'D', kind = 'diff', from = ['S', 'A'], keys = ['ITEM']".into(),
        "kind = 'union', from = ['B', 'A'] },
         { name = 'D', kind = 'remove_duplicates', from = ['S'], keys = ['ITEM']".into(),
    ] {
        let told = told(&run(&step));
        assert_eq!(told.matches(CASE).count(), 1, "{step}: {told}");
    }
    for step in [
        "kind = 'map_values', column = 'ITEM', values = [{ from = 'Pen', to = 'x' }]",
        "kind = 'map_values', column = 'ITEM', values = [{ from = 'Pen', to = 'x' }], on_unlisted = 'error'",
        "kind = 'validate', rules = [{ column = 'ITEM', test = 'one_of', value = 'Pen, ink' }]",
        "kind = 'pivot', name_column = 'ITEM', value_column = 'AT', values = ['Pen']",
    ] {
        let told = told(&run(&format!("from = ['A'], {step}")));
        assert!(
            told.contains(&CASE.replace("row 1", "the list")),
            "{step}: {told}"
        );
    }
}

#[test]
fn a_key_of_several_columns_names_each_that_differs() {
    let on = r#"on = [{ left = "ITEM", right = "ITEM" }, { left = "AT", right = "DAY" }]"#;
    let join = format!("kind = 'join', from = ['A', 'B'], {on}");
    assert!(told(&run(&join)).ends_with(
        r#"; row 1 has ITEM "Pen" and DAY 2024-03-01, which differ only in letter case and the time of day"#
    ));
    let rest = "row 1 has DAY 2024-03-01, which differs only in the time of day";
    assert!(told(&run(&format!("{join}, collation = 'ignore_case'"))).ends_with(rest));
    let range = on.replace(r#"right = "DAY""#, r#"operator = "<=", right = "DAY""#);
    let lookup = format!(
        "kind = 'lookup', from = ['A', 'B'], collation = 'ignore_case', on_multiple = 'first', {range}"
    );
    assert!(told(&run(&lookup)).contains(rest));
}

#[test]
fn a_query_names_it_too() {
    let query = "SELECT * FROM A JOIN B ON A.ITEM = B.ITEM";
    let told = told(&run(&format!(
        "kind = 'sql', from = ['A', 'B'], sql = '{query}'"
    )));
    assert!(
        told.ends_with("; row 1 of B has 'Pen', which differs only in letter case"),
        "{told}"
    );
}

#[test]
fn a_join_or_a_lookup_counts_its_matches() {
    let query = "sql = 'SELECT SK FROM T WHERE ITEM <= ?', parameters = ['ITEM']";
    for (step, expected) in [
        (
            format!("kind = 'join', type = 'full', from = ['A', 'B'], {ON}"),
            "2 of 3 left rows found no match, and 1 was multiplied by several; 1 of 3 right rows found no match",
        ),
        (
            format!("kind = 'join', from = ['A', 'A'], {ON}"),
            "each left row found one match",
        ),
        (
            format!("kind = 'lookup', on_error = 'skip', from = ['A', 'B'], {ON}"),
            "2 of 3 rows found no match",
        ),
        (
            format!("kind = 'table_join', from = ['A'], {query}"),
            "2 of 3 rows were multiplied by several matches",
        ),
    ] {
        assert_eq!(
            run(&step).report.step("S").unwrap().matches(),
            Some(expected)
        );
    }
}
