//! The statements that Rowplay's own SQL is tested with, each as a pipeline.
//!
//! A few are run, unless `ROWPLAY_ALL` is set or some are picked. `ROWPLAY_SEEDS` says how many sets
//! of random ones to make.

#[allow(dead_code, reason = "only one spelling is needed here")]
#[path = "../../../sql/tests/differential/generate/mod.rs"]
mod generate;

use std::{env, fs, rc::Rc};

use generate::Spelling;
use rowplay_model::SqlDialect;

use crate::{
    cases::{self, Case},
    common::{pipeline, project_root},
};

/// It runs the script and then the query on the tables of the setup.
fn case(name: String, dialect: SqlDialect, [setup, script, query]: [&str; 3]) -> Case {
    let [setup, script, query] = [setup, script, query].map(|it| serde_json::json!(it));
    let dialect = dialect.key();
    let text = format!(
        "format = 1\n[databases.main]\ndialect = '{dialect}'\nsetup = {setup}\nbefore = {script}\n\
         [[steps]]\nname = 'Answer'\nkind = 'table_input'\nsql = {query}"
    );
    Case {
        stop: Some("this export cannot take"),
        ..Case::new(name, pipeline(&text))
    }
}

/// The lines of `crates/sql/tests/sql/cases`.
fn listed() -> Vec<Case> {
    let folder = project_root().join("crates/sql/tests/sql/cases");
    let (setup, mut all) = (
        fs::read_to_string(folder.join("setup.sql")).unwrap(),
        Vec::new(),
    );
    for path in cases::files(&folder)
        .iter()
        .filter(|it| it.extension().unwrap() == "tsv")
    {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let dialect = SqlDialect::ALL
            .into_iter()
            .find(|it| it.key() == stem)
            .unwrap_or_default();
        let file = path.strip_prefix(&folder).unwrap().with_extension("");
        for (line, text) in (1..).zip(fs::read_to_string(path).unwrap().lines()) {
            let Some((source, _)) = text.split_once('\t').filter(|_| !text.starts_with('#')) else {
                continue;
            };
            let (script, query) = source.rsplit_once(" ;; ").unwrap_or(("", source));
            let (name, script) = (
                format!("listed/{}/{line}.", file.display()),
                script.replace("\\n", "\n"),
            );
            let without_rows = setup
                .split_inclusive(";\n")
                .filter(|it| !it.contains("INSERT INTO"));
            let unfilled = String::from_iter(without_rows);
            all.push(Case {
                without_rows: Some(
                    case(name.clone(), dialect, [&unfilled, &script, query]).pipeline,
                ),
                only_rows: Some(case(name.clone(), dialect, [&setup, "", "SELECT 1"]).pipeline),
                ..case(name, dialect, [&setup, &script, query])
            });
        }
    }
    all
}

/// Each query and change of the differential test, on the tables that those before it have left.
fn random(seed: u64, dialect: SqlDialect) -> Vec<Case> {
    let database = rowplay_sql::open(Rc::new(|| 0.0), dialect).unwrap();
    let (mut setup, mut all, mut seen) = (String::new(), Vec::new(), Vec::new());
    for (number, statement) in generate::statements(seed, dialect, Spelling::Dialect)
        .into_iter()
        .enumerate()
    {
        let (name, sql) = (
            format!("random/{}/{seed}/{number}.", dialect.key()),
            statement.sql,
        );
        let is_query = ["SELECT", "WITH", "("].iter().any(|it| sql.starts_with(it));
        let unordered = format!("CREATE TABLE Result AS {sql}");
        let [script, query] = match (is_query, statement.is_ordered) {
            (true, true) => ["", &sql],
            (true, false) => [&unordered, "SELECT 1"],
            (false, _) => [&sql, "SELECT 1"],
        };
        if !statement.shows_change && !seen.contains(&sql) && (is_query || !all.is_empty()) {
            all.push(case(name, dialect, [&setup, script, query]));
        }
        if !is_query && database.run_script(&sql).is_ok() {
            setup += &format!("{sql};\n");
        }
        seen.push(sql);
    }
    all
}

pub fn all() -> Vec<Case> {
    let seeds = env::var("ROWPLAY_SEEDS").map_or(1, |it| it.parse().unwrap());
    let dialects = [
        SqlDialect::Standard,
        SqlDialect::PostgreSql,
        SqlDialect::MySql,
    ];
    let random =
        (0..seeds).flat_map(|seed| dialects.into_iter().flat_map(move |it| random(seed, it)));
    let all = cases::picked(listed().into_iter().chain(random).collect());
    let runs_all = cases::are_picked() || env::var_os("ROWPLAY_ALL").is_some();
    all.into_iter()
        .step_by(if runs_all { 1 } else { 4 })
        .collect()
}
