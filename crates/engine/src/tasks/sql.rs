use std::rc::Rc;

use rowplay_table::Clock;

use super::prelude::*;
use crate::{
    cache::Stamp,
    database::Database,
    load::Version,
    lowered::Parameters,
    provenance::AuthorKind,
    sql_text::{Sql, unfilled},
    steps,
};

pub const KIND: TaskKind = TaskKind {
    kind: "sql",
    title: "Run SQL",
    icon: "database-zap",
    help: "Runs a script on a database, and can put its last query's first row into variables.",
    known_as: ["Pre- or post-session SQL", "Execute SQL Task", "SQL"],
    holds: Holds::Nothing,
    example: r#"
[variables]
last = 0

[databases.main]
setup = """
CREATE TABLE Staged (ID INT);
CREATE TABLE Target (ID INT);
INSERT INTO Staged VALUES (9);
INSERT INTO Target VALUES (1), (2);
"""

[[tasks]]
name = "Prepare"
kind = "sql"
sql = """
TRUNCATE TABLE Staged;
SELECT COALESCE(MAX(ID), 0) FROM Target;
"""
into = ["last"]

[[checks]]
variables = { last = 2 }
"#,
    fields: || {
        let help = "A variable for each column of the last query's first row. An empty name skips a column.";
        vec![
            steps::connection_field(),
            Field::required(
                "sql",
                "Script",
                Control::Sql,
                "Statements, in which ${name} stands for a variable.",
            ),
            Field::optional(
                "parameters",
                "Parameters",
                Control::list(Control::Variable),
                "A variable for each ? in the script, in order.",
            ),
            Field::optional(
                "into",
                "Into variables",
                Control::list(Control::Variable),
                help,
            ),
        ]
    },
    start: |_| Vec::new(),
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check,
    rehearse,
    advance,
};

fn script(task: &TaskContext) -> Result<(Sql, String, Version)> {
    let (name, version) = task.world.database(&task.option("connection"))?;
    let parameters = task.option("parameters").items();
    let values = parameters.map(|it| task.world.variables.named_by(&it));
    let values = values.collect::<Result<Vec<_>>>()?;
    let sql = Sql::with_parameters(&task.option("sql"), &task.environment(), &values)?;
    Ok((sql, name, version))
}

fn check(task: &mut TaskContext) -> Result<String> {
    let sql = task.option("sql");
    task.notes
        .warnings
        .extend(unfilled(&sql, &task.environment()));
    task.check_into()?;
    script(task)?;
    let code = sql
        .text()
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"));
    Ok(Vec::from_iter(code.flat_map(str::split_whitespace).take(3)).join(" "))
}

fn rehearse(task: &mut TaskContext) -> Result<()> {
    let (sql, name, version) = script(task)?;
    let (stamp, database) = (
        Stamp::new(),
        Rc::<dyn Database>::from(version.database.copy()?),
    );
    database
        .run_definitions(&sql.text)
        .map_err(|error| sql.blame(error))?;
    task.world.set_database(
        &name,
        Version {
            stamp,
            database,
            ..version
        },
    );
    Ok(())
}

fn advance(task: &mut TaskContext) -> Result<Next> {
    let (sql, name, version) = script(task)?;
    let world = &*task.world;
    let run = |clock: &Clock| {
        task.notes.has_worked = true;
        let database = version.database.copy()?;
        database.set_clock(clock.clone());
        database.set_author(world.author(AuthorKind::Task(
            world.task.into(),
            sql.text.as_str().into(),
        )));
        let result = database.run_for_result(&sql.text)?;
        Ok((database.into(), result))
    };
    let key = (version.stamp, sql.text.clone());
    let (stamp, done) = task
        .scripts
        .get_or_make(world.slot(), key, &world.clock, run);
    let (database, result) = done.map_err(|error| sql.blame(error))?;

    let into = task.option("into");
    match &result.rows {
        _ if !into.is_set() => {}
        Some(rows) if !rows.is_empty() => task.set_from(rows, 0)?,
        Some(_) => {
            let error = into.error("the query gives no row");
            return Err(error.hint("an aggregate, such as COALESCE(MAX(ID), 0), always gives one"));
        }
        None => return Err(into.error("the script has no query to take values from")),
    }
    task.notes.changed = result.changed;
    task.world.set_database(
        &name,
        Version {
            stamp,
            database,
            ..version
        },
    );
    Ok(Next::Done)
}

pub fn lower(task: &mut LowerTask) -> Result<()> {
    let [sql, parameters, into] = ["sql", "parameters", "into"].map(|key| task.option(key));
    let database = task.world.database(&task.option("connection"))?;
    let parameters = Parameters::Variables(&parameters);
    let script = (task.world).with_sql(task.options, &sql, parameters, |sql, values| {
        database.script(sql, values)
    })?;
    task.statements.extend(script.statements);
    let Some(rows) = script.rows.filter(|_| into.is_set()) else {
        return Ok(());
    };
    let mut row = match rows {
        plan::Query::Select(select) if select.limit.is_none_or(|it| it > 0) => *select,
        rows => plan::Select::all(&plan::Source::stage("result", rows)),
    };
    if row.from.is_some() && row.group.as_ref().is_none_or(|it| !it.is_empty()) {
        row.limit = Some(1);
    }
    // The query may read the variables, and is worked out once.
    if into.items().len() > 1 {
        row = plan::Select::all(&task.define(row));
    }
    task.set_from(&row);
    Ok(())
}
