use std::{collections::BTreeMap, rc::Rc};

use rowplay_engine::{FormatExtension, Playground, RunInputs, block_on};
use rowplay_model::{Dialect, Pipeline, Setting, SqlDialect, report::Report};
use rowplay_table::{Clock, Type};

use super::{sandbox::stopwatch, supply, usage::Usage};
use crate::{
    Project,
    draft::{Column, Draft},
};

/// `Read t, Write u; a in t`.
fn usage(sql: &str) -> String {
    let usage = Usage::of(sql, true);
    let tables = usage
        .tables
        .iter()
        .map(|(path, access)| format!("{access:?} {}", path.join(".")));
    let columns = usage
        .columns
        .iter()
        .filter(|(_, tables)| !tables.is_empty());
    let columns = columns.map(|(name, tables)| format!("{name} in {}", tables.concat().join("|")));
    [Vec::from_iter(tables), Vec::from_iter(columns)]
        .map(|it| it.join(", "))
        .join("; ")
}

#[test]
fn sql_shows_its_tables_and_their_columns() {
    let cases = [
        (
            "SELECT TOP 5 a, b x FROM dbo.[T 1] ORDER BY x",
            "Read dbo.T 1; a in dbo|T 1, b in dbo|T 1",
        ),
        (
            "select t.a, b from t left join u v on v.k = t.k",
            "Read t, Read u; a in t, b in t|u, k in u, k in t",
        ),
        (
            "WITH c AS (SELECT a, 1 n FROM t) SELECT n, a FROM c",
            "Read t; a in t",
        ),
        (
            "SELECT b FROM (SELECT * FROM t) s WHERE DATEPART(yy, d) IN (SELECT y FROM u)",
            "Read t, Read u; b in t, d in t, y in u",
        ),
        (
            "TRUNCATE TABLE s INSERT INTO s (a) SELECT EXTRACT(YEAR FROM d) FROM t",
            "Write s, Write s, Read t; a in s, d in t",
        ),
        (
            "SELECT 1 FROM t JOIN u USING (a) JOIN v USING (b)",
            "Read t, Read u, Read v; a in u, a in t, b in v, b in t|u",
        ),
        (
            "UPDATE o SET a = ? FROM orders o",
            "Read orders; a in orders",
        ),
        (
            "DROP TABLE IF EXISTS t; CREATE TABLE t (a INT); SELECT 1 FROM dual",
            "Create t; ",
        ),
    ];
    for (sql, expected) in cases {
        assert_eq!(usage(sql), expected, "{sql}");
    }
}

fn record(pairs: &[(&str, &str)]) -> Setting {
    Setting::list([Setting::map(
        pairs.iter().map(|(key, value)| (*key, (*value).into())),
    )])
}

fn supplied(mut draft: Draft, files: &[(&str, &'static str)]) -> (Pipeline, Report) {
    let mut project = Project::default();
    for &(path, text) in files {
        project.add(path, move || Ok(text.into())).unwrap();
    }
    let files = supply(&mut draft, BTreeMap::new(), "load/Load.dtsx", &project)
        .unwrap()
        .into_iter();
    let files = BTreeMap::from_iter(files.map(|(name, bytes)| (name, Rc::new(bytes))));
    let now = jiff::civil::date(2020, 4, 5).at(9, 0, 0, 0);
    let inputs = RunInputs {
        files: &files,
        clock: Clock::new(now, now),
        run: None,
        variables: &[],
    };
    let playground = Playground::new(rowplay_sql::DRIVERS, FormatExtension::NONE, stopwatch());
    let pipeline = draft.pipeline().unwrap();
    let report = block_on(playground.run(&pipeline, &inputs)).report;
    assert!(!report.failed(), "{:?}\n{pipeline}", report.diagnostics);
    (pipeline, report)
}

fn counts(report: &Report, step: &str) -> Vec<usize> {
    report
        .step(step)
        .unwrap()
        .outputs
        .iter()
        .flat_map(|it| it.rows)
        .collect()
}

/// Reads `orders.csv`, and looks each row's customer up in a table.
fn orders() -> Draft {
    let mut draft = Draft::new("Orders", Dialect::Informatica);
    let source = draft.step("Orders", "file_input", [""; 0]);
    source.set("file", "orders.csv").set("delimiter", ";");
    source.columns = ["CUST", "STATUS", "PLACED"]
        .map(|it| Column::new(it, Type::TEXT))
        .into();
    draft
        .step("Customers", "table_input", [""; 0])
        .set("sql", "SELECT CODE, CITY FROM CUSTOMERS");
    let lookup = draft.step("Find", "lookup", ["Orders", "Customers"]);
    lookup
        .set("on", record(&[("left", "CUST"), ("right", "CODE")]))
        .set("on_miss", "error");
    draft
}

#[test]
fn made_up_rows_match_and_reach_both_sides_of_a_condition() {
    let mut draft = orders();
    let condition = "STATUS = 'OPEN' AND TO_DATE(PLACED, 'DD.MM.YYYY') < SYSDATE";
    draft
        .step("Open", "filter", ["Find"])
        .set("condition", condition);
    let (_, report) = supplied(draft, &[]);
    assert_eq!(counts(&report, "Open"), [3, 3, 0]);
    assert_eq!(report.step("Orders").unwrap().summary, "made-up rows");
}

#[test]
fn a_made_up_table_has_a_real_files_keys_and_the_pipeline_does_not() {
    let files = [
        ("other/far/orders.csv", "x"),
        ("load/ORDERS.CSV", "CUST;STATUS\nQ77;a\nZ12;b\nQ77;c\n"),
    ];
    let (pipeline, report) = supplied(orders(), &files);
    assert_eq!(counts(&report, "Find")[0], 3);
    assert!(!pipeline.to_string().contains("Q77"), "{pipeline}");
}

#[test]
fn a_script_that_came_along_makes_and_fills_its_tables() {
    let script = "CREATE TABLE Other (A INT); CREATE TABLE T (A INT, B INT); INSERT INTO T VALUES (1, 2); DELETE FROM T;";
    let mut draft = Draft::new("", Dialect::Ssis);
    draft
        .step("T", "table_input", [""; 0])
        .set("table", "[dbo].[T]");
    let (pipeline, report) = supplied(draft, &[("make.sql", script)]);
    assert_eq!(counts(&report, "T")[0], 1);
    assert!(!pipeline.to_string().contains("Other"), "{pipeline}");
}

#[test]
fn a_guess_is_mended_until_the_query_runs() {
    let mut draft = Draft::new("", Dialect::Informatica);
    draft.database("dw", Some(SqlDialect::PostgreSql));
    let sql = "SELECT *, weight + 1 AS more FROM parcels WHERE shipped > CURRENT_DATE - 9000";
    draft
        .step("Parcels", "table_input", [""; 0])
        .set("sql", sql);
    draft
        .step("Sorted", "sort", ["Parcels"])
        .set("keys", record(&[("column", "depot")]));
    draft
        .step("Store", "table_output", ["Sorted"])
        .set("table", "heavy");
    let (_, report) = supplied(draft, &[]);
    assert_eq!(report.step("Store").unwrap().counts.changed, 6);
}

#[test]
fn made_up_values_fit_narrow_columns() {
    let types = [
        ("row_id", Type::Text(Some(1))),
        ("start_date", Type::Text(Some(8))),
        ("key", Type::Decimal(Some((4, 3)))),
    ];
    let mut clues = super::clues::Clues::default();
    for (name, ty) in types {
        let column = Column::new(name, ty);
        clues.column(&column);
        let most = if name == "start_date" { 8 } else { 1 };
        let values = super::values::column(&column, &clues, 12, false);
        assert!(values.iter().all(|it| it.len() == most), "{values:?}");
    }
}
