//! Writes down what Rowplay itself made of a pipeline.

use std::{collections::BTreeMap, fs, path::Path};

use rowplay_engine::Outcome;
use rowplay_model::OutputRef;
use rowplay_plan::{Script, Statement};
use rowplay_table::{Table, Value};
use serde_json::{Value as Json, json};

/// `expected.json`, and the pipeline's files under `expected`.
pub fn write(outcome: &Outcome, script: &Script, folder: &Path) {
    let mut steps = BTreeMap::new();
    for statement in script.statements() {
        if let Statement::Define(it) = statement {
            let output = it.output.as_deref().map(OutputRef::parse);
            match output.and_then(|it| outcome.output(it).ok()) {
                Some(table) => steps.insert(&*it.name, rows(&table)),
                None => steps.remove(&*it.name),
            };
        }
    }
    let mut databases = BTreeMap::new();
    for database in outcome
        .report
        .databases
        .iter()
        .filter(|it| !it.tables.is_empty())
    {
        let tables = database.tables.iter().map(|it| {
            let table = outcome.table(Some(&database.name), &it.name).unwrap();
            (&it.name, rows(&table))
        });
        databases.insert(&database.name, BTreeMap::from_iter(tables));
    }
    let mut files = BTreeMap::new();
    for (file, content) in outcome.files() {
        let path = folder.join("expected").join(&file.name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.bytes().unwrap()).unwrap();
        files.insert(&file.name, rows(&content.rows().unwrap()));
    }
    // Spark and dbt have a view's query wherever it is read, and do not keep the view.
    let views = Vec::from_iter(script.statements().filter_map(|it| match it {
        Statement::View(view, _) => Some(&view.name),
        _ => None,
    }));
    let all = json!({ "steps": steps, "databases": databases, "views": views, "files": files });
    fs::write(folder.join("expected.json"), all.to_string()).unwrap();
}

fn rows(table: &Table) -> Json {
    let cell = |value: Value| (!value.is_null()).then(|| value.to_string());
    let rows = (0..table.len()).map(|row| Vec::from_iter(table.row(row).map(cell)));
    let types = table
        .schema()
        .iter()
        .map(|it| it.ty.without_size().to_string());
    json!({
        "columns": Vec::from_iter(table.schema().names()),
        "types": Vec::from_iter(types),
        "rows": Vec::from_iter(rows),
    })
}
