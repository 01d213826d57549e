//! Exports pipelines, has `tests/export/compare.py` run them on the real engines, and compares the
//! rows. `cargo xtask test export` installs those and names their Python in `ROWPLAY_PYTHON`.
//!
//! `ROWPLAY_ONLY` picks the cases whose names have one of its words, and `ROWPLAY_PIPELINES` names a
//! folder of other pipelines to try in their place. Otherwise Spark and dbt, which are slow, run
//! only a few, unless `ROWPLAY_ALL` is set. The exports are left in `target/tmp/export`.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod expected;
mod expressions;
mod loads;
mod other_data;
mod random;
mod statements;

use std::{env, fs, path::Path, process::Command};

use cases::Case;
use common::project_root;
use rowplay_engine::block_on;
use rowplay_export::{Project, Target};
use rowplay_model::Diagnostic;
use rowplay_plan::{Expr, Function, Node, Script, Statement};
use rowplay_table::{Clock, Value};

#[test]
fn duckdb_gives_the_same_rows() {
    agree(Target::DuckDb, "duckdb", cases::all(), 95);
}

#[test]
fn spark_gives_the_same_rows() {
    agree(Target::Spark, "spark", cases::all(), 90);
}

#[test]
fn dbt_gives_the_same_rows() {
    agree(Target::Dbt, "dbt", cases::all(), 90);
}

#[test]
fn statements_give_the_same_rows() {
    agree(chosen_engine(), "statements", statements::all(), 60);
}

#[test]
fn expressions_give_the_same_values() {
    agree(chosen_engine(), "expressions", expressions::cases(), 100);
}

#[test]
fn random_pipelines_agree() {
    agree(chosen_engine(), "random", random::cases(), 95);
}

#[test]
fn other_data_is_read_alike_or_stops_the_run() {
    agree(
        chosen_engine(),
        "other-data",
        cases::picked(other_data::cases()),
        100,
    );
}

/// The one that `ROWPLAY_ENGINE` names, or else DuckDB.
fn chosen_engine() -> Target {
    match env::var("ROWPLAY_ENGINE").as_deref() {
        Ok("spark") => Target::Spark,
        Ok("dbt") => Target::Dbt,
        _ => Target::DuckDb,
    }
}

/// At least this percentage of the cases must export, and none may give other rows.
fn agree(target: Target, name: &str, cases: Vec<Case>, least: usize) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("export")
        .join(name);
    _ = fs::remove_dir_all(&folder);
    let (mut tried, mut exported) = (0, 0);
    for case in &cases {
        let bench = &case.bench;
        let mut real = common::Bench::new();
        real.uploads.extend(
            bench
                .uploads
                .clone()
                .into_iter()
                .chain(case.real_files.clone()),
        );
        let outcome = real.run(&case.pipeline);
        // Some cases are about an error.
        let own = folder.join(case.name.replace(['/', ' '], "-"));
        if outcome.report.failed() {
            let project = match case.real_files.is_empty() {
                true => failing(case, target),
                false => Some(export(case, target).expect("the sample exports").1),
            };
            if let Some(project) = project {
                write(&project, &own.join("export"));
                fs::write(own.join("stops"), case.stop.unwrap_or_default()).unwrap();
                fs::write(
                    own.join("expected.json"),
                    r#"{"steps":{},"databases":{},"files":{}}"#,
                )
                .unwrap();
            }
            continue;
        }
        tried += 1;
        match export(case, target) {
            Ok((script, project)) => {
                exported += 1;
                if target == Target::DuckDb || case.is_run_on_slow_engines() {
                    write(&project, &own.join("export"));
                    expected::write(&outcome, &script, &own);
                    if let Some(message) = case.stop {
                        fs::write(own.join("may-stop"), message).unwrap();
                    }
                }
            }
            Err(refusals) => println!("refused {}: {}", case.name, refusals[0].message),
        }
    }
    println!("{name}: {exported} of {tried} export");
    if let Some(python) = env::var_os("ROWPLAY_PYTHON").filter(|_| folder.exists()) {
        let mut compare = Command::new(python);
        compare.arg(project_root().join("tests/export/compare.py"));
        let status = compare
            .arg(target_name(target))
            .arg(&folder)
            .status()
            .unwrap();
        assert!(status.success(), "{name} gives other rows");
    }
    assert!(cases::are_picked() || exported * 100 >= tried * least);
}

/// On its sample, with its real files in place of that.
fn export(case: &Case, target: Target) -> Result<(Script, Project), Vec<Diagnostic>> {
    let (playground, request) = (&case.bench.playground, case.bench.request());
    let script = block_on(playground.lower(&case.pipeline, &request, &rowplay_sql::Lowering));
    let mut script = script.map_err(|it| vec![it])?;
    stop_clock(&mut script, &request.clock);
    let mut project = rowplay_export::export(&script, target)?;
    project.files.extend(case.real_files.clone());
    Ok((script, project))
}

/// See [`Case::without_rows`].
fn failing(case: &Case, target: Target) -> Option<Project> {
    let request = case.bench.request();
    let [script, rows] = [&case.without_rows, &case.only_rows].map(|pipeline| {
        let lowered =
            case.bench
                .playground
                .lower(pipeline.as_ref()?, &request, &rowplay_sql::Lowering);
        block_on(lowered).ok()
    });
    let (mut script, mut rows) = (script?, rows?);
    let tables = |script: &Script| {
        script
            .blocks
            .iter()
            .position(|it| it.title.starts_with("Sample tables"))
    };
    let (own, other) = (tables(&script)?, tables(&rows)?);
    script.blocks[own] = rows.blocks.remove(other);
    stop_clock(&mut script, &request.clock);
    rowplay_export::export(&script, target).ok()
}

/// Has the script run at the time that Rowplay has.
fn stop_clock(script: &mut Script, clock: &Clock) {
    for statement in script.blocks.iter_mut().flat_map(|it| &mut it.statements) {
        if let Statement::Set(_, value) = statement {
            match value.node {
                Node::Call(Function::Now) => *value = Expr::literal(Value::Timestamp(clock.now())),
                Node::Call(Function::UtcNow) => {
                    *value = Expr::literal(Value::Timestamp(clock.utc()))
                }
                _ => {}
            }
        }
    }
}

fn target_name(target: Target) -> String {
    format!("{target:?}").to_lowercase()
}

fn write(project: &Project, folder: &Path) {
    for (name, bytes) in &project.files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &**bytes).unwrap();
    }
    for name in &project.folders {
        fs::create_dir_all(folder.join(name)).unwrap();
    }
}
