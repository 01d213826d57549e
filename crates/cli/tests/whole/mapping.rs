//! The mapping document.

use std::fs;

use rowplay_engine::{block_on, catalog};
use rowplay_export::{Project, mapping};
use rowplay_model::Pipeline;
use rowplay_table::read::{Options, read};

use crate::{Bench, column_lineage::JOB, explaining::staff, pipeline, project_root};

fn document(pipeline: &Pipeline) -> Project {
    let bench = Bench::new();
    block_on(mapping::document(
        &bench.playground,
        pipeline,
        &bench.request(),
    ))
    .unwrap()
}

fn text(project: &Project, path: &str) -> String {
    String::from_utf8(project.files[path].to_vec()).unwrap()
}

fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

#[test]
fn a_flow_has_its_columns_and_only_the_steps_that_decide_its_rows() {
    let project = document(&staff(
        r#"
      { name = "Both", kind = "join", from = ["EMP", "DEPT"], type = "left", on = [{ left = "DEPTNO", right = "DEPTNO" }] },
      { name = "Aside", kind = "filter", from = ["Both"], condition = "SAL < 0" },
      { name = "Route", kind = "split", from = ["Both"], outputs = [{ name = "rich", condition = "SAL > 2000" }] },
      { name = "Year", kind = "expression", from = ["Route:rich"], ports = [{ name = "PAY", value = "SAL * 12" }] },
      { name = "Out", kind = "file_output", from = ["Year"], file = "out.csv", columns = ["ENAME", "PAY"] },"#,
    ));
    let markdown = text(&project, "mapping.md");
    assert_has(
        &markdown,
        &[
            "## out.csv\n\nFile, written by Out.",
            "| ENAME | text | emp.csv: ENAME | Copied |",
            "| PAY | integer | emp.csv: SAL | Year › PAY: SAL \\* 12 |",
            "| Both | Join | Inputs: EMP, DEPT<br>",
            "DEPTNO = DEPTNO",
            "rich – SAL > 2000",
            "Output taken: rich",
        ],
    );
    assert!(!markdown.contains("Aside") && !markdown.contains("KING"));
    assert_eq!(project.report, []);

    let options = Options {
        sheet: Some("Columns".into()),
        header_line: Some(4),
        ..Options::default()
    };
    let table = read(&project.files["mapping.xlsx"], &options)
        .unwrap()
        .table;
    let row = table.columns().iter().map(|it| it.get(1).to_string());
    assert_eq!(
        Vec::from_iter(row),
        [
            "out.csv",
            "PAY",
            "integer",
            "emp.csv: SAL",
            "Year › PAY: SAL * 12"
        ]
    );
}

#[test]
fn a_job_has_a_drawing_of_each_canvas_and_the_sql_that_writes() {
    let project = document(&pipeline(JOB));
    assert_has(
        &text(&project, "mapping.md"),
        &[
            "Table, written by Move.",
            "INSERT INTO Final SELECT ID \\* 10, TEL FROM Stage",
            "1. Digits in Tel › P: LTRIM(P)<br>2. Stored in mid.csv: TEL<br>3. Stored in Stage: TEL",
            "![Clean](diagrams/1-Clean.svg)",
        ],
    );
    assert_has(
        &text(&project, "diagram.svg"),
        &[">Extract</text>", ">Move</text>"],
    );
    assert_has(&text(&project, "diagrams/3-Extract.svg"), &[">Mid</text>"]);
}

#[test]
fn a_placeholder_is_a_gap_and_what_follows_it_is_described() {
    let project = document(&staff(
        r#"
      { name = "<Score> & co", kind = "placeholder", from = ["EMP"], was = "Script Component", columns = [{ name = "S", type = "integer" }] },
      { name = "Out", kind = "file_output", from = ["<Score> & co"], file = "out.csv" },"#,
    ));
    assert_has(
        &text(&project, "mapping.md"),
        &[
            "placeholder for Script Component",
            "| S | integer |",
            "| ENAME | text | emp.csv: ENAME | Copied |",
        ],
    );
    assert_has(&text(&project, "diagram.svg"), &["&lt;Score&gt; &amp; co"]);
    assert_eq!(project.report.len(), 1);
}

#[test]
fn rows_that_are_written_nowhere_are_described_where_they_end() {
    let project = document(&staff(
        r#"
      { name = "None", kind = "expression", from = ["DEPT"], ports = [{ name = "DNAME", value = "'?'" }] },
      { name = "Both", kind = "union", from = ["DEPT", "None"] },"#,
    ));
    assert_has(
        &text(&project, "mapping.md"),
        &[
            "## Both\n\nIts rows end here",
            "| DNAME | text | dept.csv: DNAME | Copied on some rows. On others:<br>None › DNAME: '?' |",
        ],
    );
}

#[test]
fn every_column_of_every_lesson_and_example_has_a_type() {
    let lessons = fs::read_dir(project_root().join("static/lessons")).unwrap();
    let lessons = lessons.map(|it| fs::read_to_string(it.unwrap().path()).unwrap());
    let mut columns = 0;
    for source in lessons.chain(catalog().into_iter().map(|it| it.example)) {
        let markdown = text(&document(&pipeline(&source)), "mapping.md");
        for table in markdown.split("| Rules |\n").skip(1) {
            for line in table.lines().skip(1).take_while(|it| !it.is_empty()) {
                assert_ne!(line.split(" | ").nth(1), Some(""), "{line} in\n{markdown}");
                columns += 1;
            }
        }
    }
    assert!(columns > 100, "{columns}");
}
