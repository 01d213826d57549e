//! What these steps say of their rows, their forms and their mistakes.

use rowplay_engine::Outcome;

use crate::{Bench, explaining::row, lines, pipeline};

const DIMENSION: &str = r#"kind = "dimension", table = "Dim", keys = ["ID"], history = ["Town"], overwrite = ["Name"],
    valid_from = "Since", valid_to = "Until", as_of = "Day""#;

/// `step` has the options of `It`, which reads these rows.
fn text(rows: &str, step: &str) -> String {
    let step = step.replace('\n', " ");
    format!(
        r#"format = 1
files."in.csv" = """
ID,Name,Town,Day
{rows}"""
databases.main.setup = """
CREATE TABLE Dim (SK INT IDENTITY PRIMARY KEY, ID INT, Name VARCHAR(9), Town VARCHAR(9), Since DATE, Until DATE);
INSERT INTO Dim (ID, Name, Town, Since) VALUES (1, 'Ann', 'Leeds', '2020-01-01');
CREATE TABLE T (ID INT IDENTITY PRIMARY KEY, Name VARCHAR(9));
CREATE TABLE Other (A INT, B VARCHAR(9), C VARCHAR(9), D DATE)"""
steps = [{{ name = "In", kind = "file_input", file = "in.csv" }}, {{ name = "It", from = ["In"], {step} }}]"#
    )
}

fn run(rows: &str, step: &str) -> Outcome {
    Bench::new().run(&pipeline(&text(rows, step)))
}

/// What `It` says of each row.
fn reasons(rows: &str, step: &str) -> Vec<String> {
    let outcome = run(rows, step);
    let reason = |nth| {
        let trace = outcome.trace(&row("In", nth)).unwrap();
        trace.after[0].reason.clone().unwrap()
    };
    (1..=rows.lines().count()).map(reason).collect()
}

/// The writes of a table's row, counted from 1.
fn writes(outcome: &Outcome, table: &str, row: usize) -> Vec<String> {
    let trace = outcome.trace_stored(None, table, row - 1).unwrap();
    let all = trace.before.iter().map(ToString::to_string);
    all.filter(|it| it.contains("by \"It\": its")).collect()
}

const CHANGES: &str = "1,Ann,Leeds,2020-02-01\n1,Ann,Bath,2020-06-01\n2,Bo,York,2020-06-01\n\
    1,Anna,Bath,2020-07-01\n1,Anna,Ely,2020-04-01\n";

#[test]
fn a_dimension_says_what_changed_and_which_version_a_row_got() {
    assert_eq!(
        reasons(CHANGES, DIMENSION),
        [
            "Dim has ID 1 with the same values on 2020-02-01, as SK 1",
            r#"for ID 1, Town goes from "Leeds" to "Bath", so SK 1 ends and SK 2 starts on 2020-06-01"#,
            "ID 2 is new to Dim, and gets SK 3",
            r#"for ID 1, Name goes from "Ann" to "Anna", on every version; it keeps SK 2"#,
            r#"for ID 1, Town goes from "Leeds" to "Ely", so SK 1 ends and SK 4 starts on 2020-04-01, up to a later version"#,
        ]
    );
    let lookup = format!(r#"{DIMENSION}, mode = "lookup", on_miss = -1"#);
    assert_eq!(
        reasons("1,,,2020-02-01\n1,,,2019-02-01\n", &lookup),
        [
            "ID 1 on 2020-02-01 finds SK 1 of Dim, valid from 2020-01-01",
            "no row of Dim has ID 1 on 2019-02-01, so it gets -1",
        ]
    );
}

#[test]
fn a_version_leads_back_to_the_rows_that_wrote_it() {
    assert_eq!(
        writes(&run(CHANGES, DIMENSION), "Dim", 2),
        [
            r#"row 2 of Dim was inserted by "It": its row 2"#,
            r#"row 2 of Dim was updated by "It": its row 4"#,
        ]
    );
}

#[test]
fn a_fact_leads_back_to_what_wrote_its_version() {
    let outcome = run(
        "1,,,2020-02-01\n",
        &format!(r#"{DIMENSION}, mode = "lookup""#),
    );
    assert_eq!(
        outcome.trace(&row("It", 1)).unwrap().before[1].to_string(),
        "row 1 of Dim was inserted by the setup script: line 2"
    );
}

#[test]
fn a_row_of_a_batched_upsert_leads_back_to_each_row_that_wrote_it() {
    let rows = String::from_iter((0..40).map(|n| format!("{},N{n},,\n", n % 15)));
    let outcome = run(
        &rows,
        r#"kind = "table_output", table = "T", mode = "upsert", keep_identity = true"#,
    );
    assert_eq!(
        writes(&outcome, "T", 3),
        [
            r#"row 3 of T was inserted by "It": its row 3"#,
            r#"row 3 of T was updated by "It": its rows 18 and 33"#,
        ]
    );
}

#[test]
fn rows_with_mixed_marks_each_lead_back_to_their_own() {
    let rows = String::from_iter((1..=40).map(|n| format!("{},N{n},,\n", 1 + n % 2 * n)));
    let marking = r#"{ name = "Mark", from = ["In"], kind = "update_strategy", strategy = "IIF(ID = 1, DD_UPDATE, DD_INSERT)" },
{ name = "It", from = ["Mark"],"#;
    let step = r#"kind = "table_output", table = "Dim", keys = ["ID"]"#;
    let text = text(&rows, step).replace(r#"{ name = "It", from = ["In"],"#, marking);
    let outcome = Bench::new().run(&pipeline(&text));
    assert_eq!(
        writes(&outcome, "Dim", 4),
        [r#"row 4 of Dim was inserted by "It": its row 5"#]
    );
}

#[test]
fn what_a_target_leaves_out_is_said_in_its_form_and_of_each_row() {
    let (rows, step) = (
        "7,Ann,Ely,2020-01-01\n",
        r#"kind = "table_output", table = "T""#,
    );
    assert_eq!(
        reasons(rows, step),
        ["inserted into T, leaving out ID, Town and Day"]
    );
    assert_eq!(
        run(rows, step).report.step("It").unwrap().remarks,
        [("columns".into(), "Left out: ID, Town and Day.".into())]
    );
    let upsert = r#"kind = "table_output", table = "Dim", mode = "upsert", keys = ["ID"], insert_only = ["Town"]"#;
    assert_eq!(
        reasons(&rows.repeat(2), upsert),
        [
            "inserted into Dim, where no row had ID 7, leaving out Day",
            "it updated 1 row of Dim with ID 7, leaving out Town and Day",
        ]
    );
}

#[test]
fn each_mistake_is_named_and_its_first_fix_mends_it() {
    let dimension =
        |more: &str| format!(r#"kind = "dimension", table = "Dim", keys = ["ID"], {more}"#);
    let output = |more: &str| format!(r#"kind = "table_output", {more}"#);
    for (step, words, is_mended) in [
        (
            output(r#"table = "Dim", keys = ["ID"], on_miss = "skip""#),
            "every row would be inserted",
            true,
        ),
        (
            output(r#"table = "T", mode = "upsert""#),
            "the database fills ID",
            true,
        ),
        (
            output(r#"table = "T", mode = "delete", on_miss = "insert""#),
            "a delete inserts no row",
            false,
        ),
        (
            output(r#"table = "T", mode = "update", columns = ["ID"]"#),
            "nothing to update",
            false,
        ),
        (
            output(r#"table = "Other""#),
            "none of the arriving columns",
            true,
        ),
        (
            output(r#"table = "T", match = "position""#),
            "4 columns cannot go by position",
            false,
        ),
        (
            output(r#"table = "New", return_identity = "K""#),
            "has no identity column",
            true,
        ),
        (
            dimension(r#"history = ["Town"]"#),
            "nothing tells a member's versions apart",
            false,
        ),
        (
            dimension(r#"history = ["Town"], overwrite = ["Town"]"#),
            "under history already",
            false,
        ),
        (
            dimension(r#"overwrite = ["Day"]"#),
            "Dim has no column Day",
            false,
        ),
        (dimension(r#"valid_from = "Town""#), "not a date", false),
        (dimension(r#"as_of = "Day""#), "needs valid_from", true),
        (dimension("on_miss = -1"), "only a lookup has this", true),
        (
            dimension(r#"mode = "lookup", on_miss = "skip""#),
            "is not a number",
            false,
        ),
    ] {
        let wrong = pipeline(&text("1,Ann,Ely,2020-02-01\n", &step));
        let error = Bench::new().run(&wrong).report.diagnostics.remove(0);
        assert!(
            error.is_error() && error.message.contains(words),
            "{step}: {error}"
        );
        if is_mended {
            let mended = wrong.edited(error.fixes[0].edits.clone()).unwrap();
            assert!(!Bench::new().run(&mended).report.failed(), "{step}");
        }
    }
}

#[test]
fn a_key_that_would_be_rounded_into_another_member_is_refused() {
    let outcome = run("0.9,Bo,York,2020-02-01\n", DIMENSION);
    assert!(
        outcome.report.diagnostics[0]
            .message
            .contains("0.9 would be stored as 1")
    );
    assert_eq!(
        lines(&outcome.table(None, "Dim").unwrap()),
        ["1,1,Ann,Leeds,2020-01-01,"]
    );
}
