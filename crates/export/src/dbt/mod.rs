//! A dbt project for DuckDB: sources for the files, a model for each step and target, and tests.

mod checks;
mod jinja;
mod models;

use rowplay_model::{Diagnostic, names};
use rowplay_plan::{Script, Table};

use self::{
    jinja::{template, yaml},
    models::Models,
};
use crate::{
    Project,
    project::slug,
    sql::{Dialect, indented},
    versions,
};

const PROFILES: &str = "\
pipeline:
  target: local
  outputs:
    local:
      type: duckdb
      path: pipeline.duckdb
";

pub fn print(script: &Script, project: &mut Project) {
    let models = Models::of(script, project);
    let mut macros = Vec::new();
    for model in &models.models {
        let mut code = template(&model.sql);
        if let Some(hook) = &model.hook {
            let name = format!("write_{}", model.name);
            macros.push(definition(&name, hook));
            code = format!("{{{{ config(post_hook=\"{{{{ {name}() }}}}\") }}}}\n\n{code}");
        }
        project.add(&format!("models/{}/{}.sql", model.folder, model.name), code);
    }
    for (name, sql) in &models.tests {
        project.add(&format!("tests/{name}.sql"), template(sql));
    }
    let mut settings = format!(
        "# Run `dbt build` in this folder.\nname: {}\nprofile: pipeline\n\n\
         flags:\n  send_anonymous_usage_stats: false\n\n\
         # Tables keep their rows in order, which some steps depend on.\n\
         models:\n  +materialized: table\n",
        slug(&format!("{} pipeline", script.title))
    );
    if !models.printer.helpers.is_empty() {
        let helpers = Vec::from_iter(models.printer.helpers.iter().map(|it| format!("{it};")));
        macros.push(definition("create_functions", &helpers.join("\n\n")));
        settings += "\non-run-start:\n  - \"{{ create_functions() }}\"\n";
    }
    if !macros.is_empty() {
        project.add("macros/pipeline.sql", macros.join("\n"));
    }
    if !models.sources.is_empty() {
        project.add("models/sources.yml", sources(&models));
    }
    let tables = versions::final_tables(script).into_iter();
    let keys = String::from_iter(
        tables.filter_map(|(name, table)| constraints(models.tables.get(name)?, table)),
    );
    if !keys.is_empty() {
        project.add("models/targets/tables.yml", format!("models:\n{keys}"));
    }
    project.add("dbt_project.yml", settings);
    project.add("profiles.yml", PROFILES.into());
    project.add_output_folders(script);
    if let Some(left @ 1..) = script.stated_checks.checked_sub(models.tests.len()) {
        let checks = names::count(left, "check");
        project.report.push(Diagnostic::warning(format!(
            "there is no test for {checks}, as only the rows of the exported runs are tested"
        )));
    }
}

fn definition(name: &str, sql: &str) -> String {
    format!(
        "{{% macro {name}() %}}\n{}\n{{% endmacro %}}\n",
        template(&indented(sql))
    )
}

fn sources(models: &Models) -> String {
    let mut code = String::from("sources:\n  - name: files\n    tables:\n");
    for (name, read) in &models.sources {
        // The adapter fills in `%(name)s`, and leaves braces alone.
        let location = Vec::from_iter(read.lines().map(str::trim))
            .join(" ")
            .replace('%', "%%");
        code += &format!(
            "      - name: {name}\n        config:\n          meta:\n            formatter: oldstyle\n            external_location: {}\n",
            yaml(&location)
        );
    }
    code
}

/// A table's `NOT NULL`s and its key, as tests of its model.
fn constraints(model: &str, table: &Table) -> Option<String> {
    let name = |column: &usize| Dialect::DuckDb.name(&table.source.schema[*column].name);
    let mut tests = Vec::from_iter(table.required.iter().map(|it| ("not_null", name(it))));
    match &Vec::from_iter(table.primary_key.iter().map(name))[..] {
        [] => {}
        [only] => tests.push(("unique", only.clone())),
        several => tests.push(("unique", format!("row({})", several.join(", ")))),
    }
    // dbt renders a test's arguments twice.
    tests.retain(|(_, column)| !column.contains(['{', '\0']));
    let test = |(test, column): &(&str, String)| {
        format!(
            "      - {test}:\n          arguments:\n            column_name: {}\n",
            yaml(column)
        )
    };
    let tests = String::from_iter(tests.iter().map(test));
    (!tests.is_empty()).then(|| format!("  - name: {model}\n    data_tests:\n{tests}"))
}
