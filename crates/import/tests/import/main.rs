mod data;
mod pdi;
mod powercenter;
mod ssis;

use std::{collections::BTreeMap, rc::Rc};

use rowplay_engine::{FormatExtension, Outcome, Playground, RunInputs, block_on};
use rowplay_import::{Imported, Project, import};
use rowplay_model::OutputRef;
use rowplay_table::{Clock, Table, write};

fn project(files: &[(&str, &str)]) -> Project {
    let mut project = Project::default();
    for (path, text) in files {
        let bytes = text.as_bytes().to_vec();
        project.add(path, move || Ok(bytes.clone())).unwrap();
    }
    project
}

/// The first pipeline of the first of these files.
fn imported(files: &[(&str, &str)]) -> Imported {
    import(&project(files), files[0].0).unwrap().remove(0)
}

fn run(imported: &Imported) -> Outcome {
    let files = imported.files.iter().cloned();
    let files = BTreeMap::from_iter(files.map(|(name, bytes)| (name, Rc::new(bytes))));
    let now = jiff::civil::date(2020, 4, 5).at(9, 0, 0, 0);
    let inputs = RunInputs {
        files: &files,
        clock: Clock::new(now, now),
        run: None,
        variables: &[],
    };
    let playground = Playground::new(rowplay_sql::DRIVERS, FormatExtension::NONE, Rc::new(|| 0.0));
    block_on(playground.run(&imported.pipeline, &inputs))
}

/// What a table holds after a run that must succeed.
fn stored(imported: &Imported, table: &str) -> String {
    let outcome = run(imported);
    let (report, pipeline) = (&outcome.report, &imported.pipeline);
    assert!(!report.failed(), "{:?}\n{pipeline}", report.diagnostics);
    csv(&outcome.table(None, table).unwrap())
}

fn csv(table: &Table) -> String {
    let mut bytes = Vec::new();
    write::csv_to(&mut bytes, table).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// An output's rows as CSV, from a run that must succeed.
fn rows(imported: &Imported, output: &str) -> String {
    let outcome = run(imported);
    let (report, pipeline) = (&outcome.report, &imported.pipeline);
    assert!(!report.failed(), "{:?}\n{pipeline}", report.diagnostics);
    csv(&outcome.output(OutputRef::parse(output)).unwrap())
}
