//! Why a row is not there.

use rowplay_engine::explain::Holder::{self, Output, Table};
use rowplay_model::Pipeline;

use crate::{Bench, column_lineage::JOB, command::rowplay, explaining::staff, pipeline};

/// `heading => ending` for each lead, and then the notes.
fn why(pipeline: &Pipeline, holder: Holder, values: &[(&str, &str)]) -> Vec<String> {
    let outcome = Bench::new().run(pipeline);
    assert!(!outcome.report.failed(), "{:?}", outcome.report.diagnostics);
    let absence = outcome.absence(pipeline, holder, values).unwrap();
    let leads = absence
        .leads
        .iter()
        .map(|it| format!("{} => {}", it.heading, it.ending.text));
    leads.chain(absence.notes).collect()
}

pub const PAID: &str = r#"
  { name = "Paid", kind = "filter", from = ["EMP"], condition = "SAL > 850 OR ISNULL(SAL)" },
  { name = "Aside", kind = "sort", from = ["Paid:rejected"], keys = [{ column = "SAL" }] },
  { name = "Join", kind = "join", from = ["Paid", "DEPT"], on = [{ left = "DEPTNO", right = "DEPTNO" }] },
  { name = "Year", kind = "expression", from = ["Join"], ports = [{ name = "PAY", value = "SAL * 12" }, { name = "LOW", value = "LOWER(ENAME)" }] },
  { name = "Named", kind = "select", from = ["Year"], rename = { ENAME = "WHO" } },
  { name = "Top", kind = "filter", from = ["Named"], condition = "PAY > 40000" },"#;

#[test]
fn the_source_rows_are_followed_to_where_they_were_lost() {
    let why = |values: &[_]| why(&staff(PAID), Output("Top"), values);
    assert_eq!(
        why(&[("WHO", "NEW")]),
        [r#"row 4 of EMP has ENAME "NEW" => dropped by "Join""#]
    );
    assert_eq!(
        why(&[("SAL", "NULL")]),
        [r#"row 4 of EMP has SAL NULL => dropped by "Join""#]
    );
    assert_eq!(
        why(&[("WHO", "SMITH")]),
        [r#"row 1 of EMP has ENAME "SMITH" => sent by "Paid" to rejected as row 1"#]
    );
    assert_eq!(
        why(&[("DNAME", "OPERATIONS")]),
        [r#"row 3 of DEPT has DNAME "OPERATIONS" => dropped by "Join""#]
    );
    assert_eq!(
        why(&[("WHO", "NOBODY")]),
        [r#"no row of EMP has ENAME "NOBODY""#]
    );
}

#[test]
fn a_value_may_be_worked_out_on_the_way_or_be_nearly_right() {
    let why = |values: &[_]| why(&staff(PAID), Output("Top"), values);
    assert_eq!(
        why(&[("PAY", "36000")]),
        [r#"row 2 of Year has PAY 36000 => dropped by "Top""#]
    );
    assert_eq!(
        why(&[("LOW", "new")]),
        [r#"row 4 of EMP has ENAME "NEW" => dropped by "Join""#]
    );
    assert_eq!(
        why(&[("WHO", "KING"), ("PAY", "1")]),
        [r#"row 2 of EMP has ENAME "KING" => arrived as row 1, which has PAY 60000, not 1"#]
    );
    assert_eq!(
        why(&[("WHO", "new")]),
        [
            r#"row 4 of EMP has ENAME "NEW"; in place of "new", it has "NEW", which differs only in letter case => dropped by "Join""#
        ]
    );
}

#[test]
fn a_wrong_total_leads_to_the_rows_that_it_lacks() {
    let steps = r#"
  { name = "Paid", kind = "filter", from = ["EMP"], condition = "SAL > 850" },
  { name = "Sum", kind = "aggregate", from = ["Paid"], ports = [{ name = "N", value = "COUNT(*)" }] },"#;
    assert_eq!(
        why(&staff(steps), Output("Sum"), &[("N", "5")]),
        [
            r#"the values are worked out, so any row of EMP may count => 2 rows dropped by "Paid"; arrived as row 1, which has N 3, not 5"#,
            "no row of Sum has N 5"
        ]
    );
}

#[test]
fn a_row_is_followed_through_the_flows_and_loops_of_a_job() {
    let job = pipeline(
        r#"format = 1
variables = { file = "a1.csv" }
files."a1.csv" = "ID,QTY\n1,5\n2,0"
files."a2.csv" = "ID,QTY\n3,70\n4,8"
tasks = [
  { name = "Each", kind = "for_each", files = "a*.csv", into = ["file"] },
  { name = "Extract", kind = "flow", inside = "Each" },
  { name = "Load", kind = "flow" },
]
steps = [
  { name = "A", flow = "Extract", kind = "file_input", file = "${file}" },
  { name = "Some", flow = "Extract", kind = "filter", from = ["A"], condition = "QTY > 0" },
  { name = "Stage", flow = "Extract", kind = "table_output", from = ["Some"], table = "Stage" },
  { name = "Staged", flow = "Load", kind = "table_input", sql = "SELECT ID AS K, QTY FROM Stage WHERE QTY < 50" },
  { name = "Fact", flow = "Load", kind = "table_output", from = ["Staged"], table = "Fact" },
]"#,
    );
    let why = |key| why(&job, Table("Fact"), &[("K", key)]);
    assert_eq!(why("2"), [r#"row 2 of A has ID 2 => dropped by "Some""#]);
    assert_eq!(
        why("3")[0],
        r#"row 2 of the table Stage has ID 3 => dropped by "Staged""#
    );
    assert_eq!(why("4"), ["row 2 of A has ID 4 => arrived as row 2"]);
}

#[test]
fn a_script_on_the_way_is_owned_up_to() {
    let told = why(&pipeline(JOB), Table("Final"), &[("TEL", "7")]);
    let note = r#"on the way is the SQL of "Move", through which rows are not followed"#;
    assert_eq!(told.last().unwrap(), note);
}

/// The trace of a row is a second opinion on where its values lead.
#[test]
fn the_values_of_a_row_that_is_there_lead_to_it() {
    for kind in rowplay_engine::catalog() {
        let pipeline = pipeline(&kind.example);
        let outcome = Bench::new().run(&pipeline);
        for step in &outcome.report.steps {
            let Ok(rows) = outcome.rows_in(Output(&step.name)) else {
                continue;
            };
            for row in 0..rows.len().min(3) {
                let typed = |value: rowplay_table::Value| match value.to_string() {
                    text if text.is_empty() => value.quoted(),
                    text => text,
                };
                let values = Vec::from_iter(rows.row(row).map(typed));
                let values =
                    Vec::from_iter(rows.schema().names().zip(values.iter().map(|it| &**it)));
                let absence = outcome
                    .absence(&pipeline, Output(&step.name), &values)
                    .unwrap();
                let arrives = |lead: &rowplay_engine::explain::Lead| {
                    lead.arrival
                        .is_some_and(|it| absence.here.contains(&(it as u32)))
                };
                assert!(
                    absence.here.contains(&(row as u32)),
                    "{}: {values:?}",
                    kind.kind
                );
                assert!(
                    absence.leads.iter().any(arrives),
                    "{}: {values:?} {absence:?}",
                    kind.kind
                );
            }
        }
    }
}

#[test]
fn the_command_finds_a_missing_row_and_follows_a_column() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("p.toml"), staff(PAID).to_string()).unwrap();
    let trace =
        |more: &[&str]| rowplay(folder.path(), &[&["trace", "p.toml", "Top"], more].concat());
    let (status, text, _) = trace(&["--missing", "who=NEW", "--missing", "DEPTNO=25"]);
    assert!(
        status == 0 && text.contains("  dropped by \"Join\": no row of DEPT has DEPTNO 25\n"),
        "{text}"
    );
    assert_eq!(
        trace(&["--lineage", "PAY"]).1,
        "Where it comes from\n  SAL in emp.csv\n  PAY in \"Year\": SAL * 12\n"
    );
    assert!(
        trace(&["--missing", "ENAME=NEW"])
            .2
            .contains("there is no column \"ENAME\"")
    );
    assert_eq!(trace(&[]).0, 2);
}
