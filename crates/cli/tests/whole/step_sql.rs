//! The SQL of one step or task.

use rowplay_engine::block_on;
use rowplay_model::{Diagnostic, Place};

use crate::{Bench, pipeline};

const JOB: &str = r#"format = 1
files."a.csv" = "N\n2\n1"
files."b.csv" = "N\n3"
variables.FILE = ""
runs = [{}, {}]
tasks = [
  { name = "Tidy", kind = "subflow" },
  { name = "Each", kind = "for_each", files = "*.csv", into = ["FILE"] },
  { name = "Load", kind = "flow", inside = "Each" },
]
steps = [
  { name = "In", flow = "Tidy", kind = "subflow_input", columns = [{ name = "N", type = "integer" }] },
  { name = "Order", flow = "Tidy", kind = "sort", from = ["In"], keys = [{ column = "N" }] },
  { name = "Back", flow = "Tidy", kind = "subflow_output", from = ["Order"] },
  { name = "Read", flow = "Load", kind = "file_input", file = "${FILE}" },
  { name = "Call", flow = "Load", kind = "subflow", from = ["Read"], subflow = "Tidy" },
]"#;

fn sql(text: &str, place: Place) -> (String, Vec<Diagnostic>) {
    let (bench, pipeline) = (Bench::new(), pipeline(text));
    let request = bench.request();
    let script = bench
        .playground
        .lower(&pipeline, &request, &rowplay_sql::Lowering);
    rowplay_export::sql_of(&place, &pipeline, &block_on(script).unwrap())
}

#[test]
fn each_part_has_what_it_holds_and_calls_as_it_last_ran() {
    for (place, expected) in [
        (Place::step("Read"), [1, 0]),
        (Place::step("Call"), [0, 1]),
        (Place::step("Order"), [0, 1]),
        (Place::task("Load"), [1, 1]),
        (Place::task("Each"), [2, 2]),
    ] {
        let (code, report) = sql(JOB, place.clone());
        assert!(!report.iter().any(Diagnostic::is_error), "{report:?}");
        let parts = ["TABLE Read ", "TABLE \"Call:Order\""];
        assert_eq!(
            parts.map(|it| code.matches(it).count()),
            expected,
            "{place}: {code}"
        );
    }
}

#[test]
fn a_step_that_the_run_does_not_reach_has_the_reason() {
    let text = r#"format = 1
files."a.csv" = "N\n1"
steps = [
  { name = "Read", kind = "file_input", file = "a.csv" },
  { name = "Keep", kind = "filter", from = ["Read"], condition = "M > 1" },
  { name = "Out", kind = "file_output", from = ["Keep"], file = "out.csv" },
]"#;
    let (code, report) = sql(text, Place::step("Out"));
    assert_eq!(code, "");
    assert_eq!(report[0].place.step.as_deref(), Some("Keep"));
    let (code, report) = sql(text, Place::step("Read"));
    assert!(
        code.contains("read_csv") && report.is_empty(),
        "{code} {report:?}"
    );
}
