//! `rowplay import`, on the projects in `crates/import/tests/projects`.

use std::fs;

use rowplay_model::link;

use crate::{command::rowplay, project_root};

#[test]
fn each_project_is_written_with_its_data_and_runs_though_another_file_is_bad() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cut.ktr"), "<transformation>\n<step>").unwrap();
    let bomb = "<!DOCTYPE a [<!ENTITY x SYSTEM 'cut.ktr'>]><job>&x;</job>";
    fs::write(folder.path().join("entity.kjb"), bomb).unwrap();
    fs::write(
        folder.path().join("deep.dtsx"),
        "<Executable>".repeat(100_000),
    )
    .unwrap();
    let projects = project_root().join("crates/import/tests/projects");
    let call = [
        "import",
        ".",
        projects.to_str().unwrap(),
        "--out",
        "out",
        "--format",
        "csv",
    ];
    let (status, rows, errors) = rowplay(folder.path(), &call);
    assert_eq!(status, 1);
    for cause in [
        "cut.ktr: the XML is wrong at line 2",
        "&x; is not one of",
        "nest more than 100",
    ] {
        assert!(errors.contains(cause), "{errors}");
    }
    let mut rows = rows.lines();
    assert_eq!(rows.next(), Some("source,pipeline,steps,left_out"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split(','))));
    for tool in ["/ssis/", "/powercenter/", "/pdi/"] {
        assert!(rows.iter().any(|row| row[0].contains(tool)), "{tool}");
    }
    for row in rows.iter().filter(|row| row[3] == "0") {
        let (status, _, errors) = rowplay(folder.path(), &["run", row[1]]);
        assert_eq!(status, 0, "{}: {errors}", row[1]);
    }
}

#[test]
fn a_link_holds_a_placeholders_script_only_if_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let pipeline = r#"format = 1
        tasks = [{ name = "Send", kind = "placeholder", source = "try walrus", pass = true }, { name = "Load", kind = "flow" }]
        steps = [
          { name = "Rows", kind = "generate_rows", count = 1, flow = "Load" },
          { name = "Score", kind = "placeholder", from = ["Rows"], flow = "Load", source = "or walrus", pass = true },
        ]"#;
    fs::write(folder.path().join("p.toml"), pipeline).unwrap();
    let scripts = |call: &[&str]| {
        let (status, link, errors) = rowplay(folder.path(), call);
        assert_eq!(status, 0, "{errors}");
        let shared = link::decode(link.trim()).unwrap().to_string();
        assert!(shared.contains("Score"), "{shared}");
        shared.matches("walrus").count()
    };
    assert_eq!(scripts(&["link", "p.toml"]), 0);
    assert_eq!(scripts(&["link", "p.toml", "--scripts"]), 2);
    assert_eq!(scripts(&["trace", "p.toml", "Score", "1", "--link"]), 0);
}
