//! Where columns get their values, whatever rows there are.

use rowplay_engine::{catalog, explain::column_lineage::ColumnAt};
use rowplay_model::Pipeline;

use crate::{Bench, explaining::staff, pipeline};

/// `target <- sources | rules`, for each column that is written.
fn mappings(pipeline: &Pipeline) -> Vec<String> {
    let outcome = Bench::new().run(pipeline);
    assert!(!outcome.report.failed(), "{:?}", outcome.report.diagnostics);
    let name = |it: &ColumnAt| format!("{}.{}", it.site, it.name);
    let lineage = outcome.column_lineage(pipeline);
    let lines = lineage.mappings().map(|it| {
        let sources = Vec::from_iter(it.sources.iter().map(|it| name(it)));
        let way = it.way.iter().map(|it| it.rule.clone().unwrap_or(name(it)));
        let way = String::from_iter(way.map(|it| format!(" | {it}")));
        format!("{} <- {}{way}", name(it.target), sources.join(", "))
    });
    lines.collect()
}

fn of_script(setup: &str, script: &str) -> Vec<String> {
    mappings(&pipeline(&format!(
        "format = 1\ndatabases.main.setup = '''{setup}'''\n\
         tasks = [{{ name = 'Load', kind = 'sql', sql = '''{script} ''' }}]"
    )))
}

#[test]
fn a_flow_gives_each_rule_as_it_was_typed() {
    let steps = r#"
      { name = "Name", kind = "lookup", from = ["EMP", "DEPT"], on = [{ left = "DEPTNO", right = "DEPTNO" }], defaults = { DNAME = "?" } },
      { name = "Year", kind = "expression", from = ["Name"], ports = [{ name = "v", value = "SAL * 12", variable = true }, { name = "PAY", value = "v +  1" }] },
      { name = "Sum", kind = "aggregate", from = ["Year"], group_by = ["DNAME"], ports = [{ name = "TOTAL", value = "SUM(PAY)" }] },
      { name = "Tidy", kind = "select", from = ["Sum"], rename = { TOTAL = "COST" }, types = { COST = "text" } },
      { name = "Out", kind = "file_output", from = ["Tidy"], file = "out.csv" },"#;
    assert_eq!(
        mappings(&staff(steps)),
        [
            r#"out.csv.DNAME <- dept.csv.DNAME | DNAME looked up in DEPT where DEPTNO = DEPTNO, or else "?""#,
            "out.csv.COST <- emp.csv.SAL | v +  1, where v = SAL * 12 | SUM(PAY) by DNAME | converted to text",
        ]
    );
}

#[test]
fn calls_queries_and_commands_are_followed() {
    let steps = r#"
      { name = "Find", kind = "lookup", from = ["DEPT"], on = [{ left = "N", right = "DEPTNO" }], columns = ["DNAME"] },
      { name = "Call", kind = "expression", from = ["EMP"], ports = [{ name = "D", value = ":LKP.Find(DEPTNO)" }] },
      { name = "Query", kind = "sql", from = ["Call"], sql = "SELECT ENAME, LENGTH(D) AS N FROM Call" },
      { name = "Set", kind = "sql_command", from = ["Query"], sql = "UPDATE Pay SET SAL = SAL + ? WHERE ENAME = ?", parameters = ["N", "ENAME"] },"#;
    assert_eq!(
        mappings(&staff(steps)),
        [
            "Pay.SAL <- emp.csv.DEPTNO, dept.csv.DNAME, Pay.SAL | DNAME looked up in DEPT where N = DEPTNO \
             | :LKP.Find(DEPTNO) | LENGTH(D) | SAL + ?"
        ]
    );
}

pub const JOB: &str = r#"format = 1
files."a.csv" = "ID,TEL\n1,5-5\n2,\n3,7"
databases.main.setup = "CREATE TABLE Stage (ID INT, TEL TEXT); CREATE TABLE Final (K INT, TEL TEXT)"
tasks = [
  { name = "Clean", kind = "subflow" },
  { name = "Report", kind = "flow", after = [{ task = "Move", on = "failure" }] },
  { name = "Extract", kind = "flow", after = [] },
  { name = "Staging", kind = "flow", after = [{ task = "Extract" }] },
  { name = "Move", kind = "sql", after = [{ task = "Staging" }], sql = "INSERT INTO Final SELECT ID * 10, TEL FROM Stage; TRUNCATE TABLE Stage" },
]
steps = [
  { name = "In", flow = "Clean", kind = "subflow_input", columns = [{ name = "P", type = "text" }] },
  { name = "Digits", flow = "Clean", kind = "expression", from = ["In"], ports = [{ name = "P", value = "LTRIM(P)" }] },
  { name = "Back", flow = "Clean", kind = "subflow_output", from = ["Digits"] },
  { name = "A", flow = "Extract", kind = "file_input", file = "a.csv" },
  { name = "Tel", flow = "Extract", kind = "subflow", from = ["A"], subflow = "Clean", columns = { P = "TEL" } },
  { name = "Mid", flow = "Extract", kind = "file_output", from = ["Tel"], file = "mid.csv" },
  { name = "Again", flow = "Staging", kind = "file_input", file = "mid.csv" },
  { name = "Stage", flow = "Staging", kind = "table_output", from = ["Again"], table = "stage" },
  { name = "Final", flow = "Report", kind = "table_input", sql = "SELECT MAX(TEL) AS M FROM Final" },
  { name = "Out", flow = "Report", kind = "file_output", from = ["Final"], file = "out.csv" },
]"#;

#[test]
fn a_job_is_followed_through_sub_flows_files_tables_and_a_skipped_flow() {
    assert_eq!(
        mappings(&pipeline(JOB)),
        [
            "mid.csv.ID <- a.csv.ID",
            "mid.csv.TEL <- a.csv.TEL | LTRIM(P)",
            "Final.K <- a.csv.ID | mid.csv.ID | Stage.ID | ID * 10",
            "Final.TEL <- a.csv.TEL | LTRIM(P) | mid.csv.TEL | Stage.TEL",
            "out.csv.M <- a.csv.TEL | LTRIM(P) | mid.csv.TEL | Stage.TEL | Final.TEL | MAX(TEL)",
        ]
    );
}

#[test]
fn sql_is_followed_column_by_column() {
    let setup = "CREATE TABLE S (A INT, B INT, C INT); CREATE TABLE U (A INT, D INT);
        CREATE TABLE T (X INT PRIMARY KEY); CREATE VIEW V AS SELECT A + B AS E FROM S";
    for (script, expected) in [
        (
            "INSERT INTO T SELECT E * 2 FROM V",
            "S.A, S.B | (A + B) * 2",
        ),
        (
            "INSERT INTO T SELECT SUM(B) FROM S WHERE C > 0 GROUP BY A",
            "S.B | SUM(B) by A",
        ),
        (
            "INSERT INTO T SELECT A FROM S UNION SELECT D FROM U",
            "S.A, U.D",
        ),
        ("INSERT INTO T SELECT D FROM S JOIN U ON S.A = U.A", "U.D"),
        (
            "INSERT INTO T SELECT (SELECT MAX(D) FROM U WHERE U.A = S.A) FROM S",
            "U.D | (SELECT MAX(D) …)",
        ),
        (
            "INSERT INTO T SELECT ROW_NUMBER() OVER (ORDER BY C) FROM S",
            "S.C | ROW_NUMBER() OVER (ORDER BY C)",
        ),
        (
            "WITH W AS (SELECT C FROM S) INSERT INTO T SELECT a.C FROM W a, W b",
            "S.C",
        ),
        (
            "INSERT INTO T WITH RECURSIVE R (P, Q) AS (SELECT A, B FROM S UNION SELECT Q, P FROM R) SELECT P FROM R",
            "S.A, S.B",
        ),
        (
            "MERGE INTO T USING S ON X = A WHEN MATCHED THEN UPDATE SET X = B WHEN NOT MATCHED THEN INSERT VALUES (C)",
            "S.B, S.C",
        ),
        (
            "INSERT INTO T SELECT A FROM S ON CONFLICT (X) DO UPDATE SET X = excluded.X",
            "S.A",
        ),
        (
            "INSERT INTO T SELECT A FROM S; DELETE FROM T; INSERT INTO T SELECT B FROM S",
            "S.B",
        ),
        (
            "IF 1 = 0 INSERT INTO T SELECT A FROM S ELSE INSERT INTO T SELECT B FROM S",
            "S.A, S.B",
        ),
        (
            "SELECT A + 1 AS N INTO #t FROM S; INSERT INTO T SELECT N FROM #t; DROP TABLE #t",
            "S.A | A + 1 | #t.N",
        ),
        (
            "CREATE PROCEDURE P @n INT AS INSERT INTO T SELECT C + @n FROM S\nGO\nEXEC P 1",
            "S.C | C + @n",
        ),
    ] {
        assert_eq!(
            of_script(setup, script),
            [format!("T.X <- {expected}")],
            "{script}"
        );
    }
}

/// A cell's own explanation follows rows, and so is a second opinion on columns that are copies.
#[test]
fn the_step_that_made_a_cell_is_behind_its_column() {
    use rowplay_engine::explain::column_lineage::Site;
    for kind in catalog() {
        let pipeline = pipeline(&kind.example);
        let outcome = Bench::new().run(&pipeline);
        let lineage = outcome.column_lineage(&pipeline);
        let mut cells = 0;
        for (at, column) in lineage.columns.iter().enumerate() {
            assert!(column.sources.iter().all(|it| *it < at));
            let Site::Step {
                output: Some(output),
                call: None,
                ..
            } = &*column.site
            else {
                continue;
            };
            let Ok(cell) = outcome.trace_cell(&crate::explaining::row(output, 1), &column.name)
            else {
                continue;
            };
            let is_maker = |it: usize| matches!(&*lineage.columns[it].site, Site::Step { name, .. } if *name == cell.made.step);
            assert!(
                lineage.behind(at).into_iter().any(is_maker),
                "{}: {column:?}",
                kind.kind
            );
            cells += 1;
        }
        assert!(cells > 0, "{}", kind.kind);
    }
}
