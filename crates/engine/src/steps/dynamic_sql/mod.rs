mod lower;

use std::{borrow::Cow, ops::Range};

use rowplay_expr::Environment;
use rowplay_model::Place;
use rowplay_table::{Schema, TableBuilder};

use super::{common::answers::Answers, prelude::*};
use crate::{
    database::Database,
    sql_text::{self, Sql, detached},
};

pub struct DynamicSql {
    sql_column: usize,
    template: Schema,
    limit: usize,
    outer_join: bool,
    only_on_change: bool,
    environment: Environment,
    replace_variables: bool,
}

impl Transformation for DynamicSql {
    const ABOUT: Description = Description {
        kind: "dynamic_sql",
        title: "Dynamic SQL",
        group: Group::Combine,
        icon: "database-zap",
        help: "Runs the query held in a column, and gives one row for each row of its result.",
        known_as: ["SQL transformation", "Script Component", "Dynamic SQL row"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"asked.csv" = """
ASK,SQL
1,SELECT ENAME FROM EMP WHERE DEPTNO = 10
2,SELECT ENAME FROM EMP WHERE DEPTNO = 40
"""
"emp.csv" = """
ENAME,DEPTNO
CLARK,10
FORD,20
KING,10
"""

[databases.main]
load = { EMP = "emp.csv" }

[[steps]]
name = "Asked"
kind = "file_input"
file = "asked.csv"

[[steps]]
name = "Answers"
kind = "dynamic_sql"
from = ["Asked"]
sql_column = "SQL"
template = "SELECT 'a string' AS ENAME"
outer_join = true

[[checks]]
output = "Answers"
expect = """
ASK,ENAME
1,CLARK
1,KING
2,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let flag = |key, label, help| Field::optional(key, label, Control::Flag, help);
        let [limit, outer_join] = fields::for_each_query();
        vec![
            fields::connection(),
            Field::required(
                "sql_column",
                "SQL field name",
                fields::COLUMN,
                "The column that holds the statement.",
            ),
            Field::required(
                "template",
                "Template SQL",
                Control::Sql,
                "Any query with the result's shape: it names and types the new columns.",
            ),
            limit,
            outer_join,
            flag(
                "replace_variables",
                "Replace variables",
                "Fills in ${name}, in the statement and the template.",
            ),
            flag(
                "only_on_change",
                "Query only on change",
                "Reuses the result while the statement equals the previous row's.",
            ),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let column = start
            .columns()
            .find(|name| name.to_uppercase().contains("SQL"));
        Vec::from_iter(column.map(|name| ("sql_column", name.into())))
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, column) = (check.input(), check.option("sql_column"));
        let sql_column = column.column(&input.schema)?;
        if input.ty(sql_column).widen(Type::TEXT).is_none() {
            return Err(column.error(format!(
                "{} is {}, not text",
                column.text(),
                input.ty(sql_column)
            )));
        }
        check.summary(format!("runs {}", column.text()));
        let replace = check.option("replace_variables");
        check.declared.reads_any_variable = true;
        let sql = match replace.flag() {
            true => check.sql("template")?,
            false => Sql::as_written(&check.option("template")),
        };
        let template = check.reads_database()?.describe(&sql.text);
        let blame = |error| match !replace.flag() && sql.text.contains("${") {
            true => offer_to_replace(sql.blame(error), replace.place.clone()),
            false => sql.blame(error),
        };
        let mut template = template.map_err(blame)?;
        for column in 0..template.len() {
            if template[column].ty == Type::Null {
                template.set_type(column, Type::TEXT);
            }
        }
        check.output(input.passed().adding(template.iter().cloned()));
        Ok(DynamicSql {
            sql_column,
            template,
            limit: fields::rows_for_each_query(&check.options)?,
            outer_join: check.option("outer_join").flag(),
            only_on_change: check.option("only_on_change").flag(),
            environment: check.environment.clone(),
            replace_variables: replace.flag(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        // Each query draws on the random numbers, which must not change a shared database.
        let (input, database) = (run.input(), run.database()?.copy()?);
        let option = || Place::top().join("replace_variables");
        let (cells, template) = (input.column(self.sql_column), self.template.clone());
        let mut answers = Answers::new(vec![cells.clone()], input.len(), template, self.outer_join);
        // The previous row's statement, and where its rows are among the results.
        let mut previous: Option<(Cow<str>, Result<Range<u32>>)> = None;
        for (row, cell) in cells.iter().enumerate() {
            let state = database.random_state();
            let known = answers.known(row, state);
            if known.is_none() {
                run.pace.tick(row).await?;
            }
            let reusable = previous.take().filter(|_| self.only_on_change);
            let found = self.statement(cell.clone()).and_then(|sql| {
                let found = match reusable {
                    Some((same, found)) if same == sql => found,
                    _ => {
                        run.counts.queries += 1;
                        let query = |all: &mut _| self.query(&*database, &sql, all);
                        known.map_or_else(|| answers.add(row, state, query), Ok)
                    }
                };
                previous.insert((sql, found)).1.clone()
            });
            match found {
                Ok(rows) => answers.give(row, rows, run)?,
                Err(error) if self.left_unfilled(&cell).is_some() => {
                    run.errors
                        .reject(row, offer_to_replace(detached(error), option()))?;
                }
                Err(error) => run.errors.reject(row, detached(error))?,
            }
        }
        // Between quotes, `${name}` fails nothing: it just finds the wrong rows.
        let is_declared = |name: &&str| {
            self.environment
                .variables
                .iter()
                .any(|it| names::same(&it.0, name))
        };
        let unfilled = |cell: Value| {
            self.left_unfilled(&cell)
                .filter(is_declared)
                .map(String::from)
        };
        if let Some(name) = cells.iter().find_map(unfilled) {
            let warning =
                Diagnostic::warning(format!("${{{name}}} in a statement was not filled in"));
            run.extras
                .warnings
                .push(offer_to_replace(warning, option()));
        }
        Ok(vec![answers.finish(run)])
    }
}

impl Explain for DynamicSql {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let Some(row) = through.only(0) else {
            return Explanation::passed("answered by");
        };
        let statements = through.executed.input().column(self.sql_column);
        let statement = |row| self.statement(statements.get(row)).ok();
        let is_reused = self.only_on_change && row > 0 && statement(row - 1) == statement(row);
        let asked = match is_reused {
            true => "the row before had the same statement, so the cache answered",
            false => "its statement ran",
        };
        let unanswered = through
            .executed
            .result
            .iter()
            .flat_map(|it| &it.extras.unanswered);
        let explanation = if through.is_lost() {
            Explanation::dropped().because(format!("{asked}, with no rows"))
        } else if unanswered.copied().any(|it| it as usize == row) {
            let reason = format!("{asked}, with no rows, and the outer join keeps it with NULLs");
            Explanation::passed("kept by").because(reason)
        } else {
            Explanation::passed("answered by").because(asked.to_owned())
        };
        explanation.running(statement(row).map(|it| probe::cut(it.into())))
    }

    fn derive(&self, columns: &mut Derivations) {
        let mut flows = columns.survey(columns.options.get("template").text(), &[]);
        let name = columns.inputs[0].name(self.sql_column);
        for (column, it) in flows.iter_mut().flat_map(|it| it.columns()) {
            it.is_verbatim = false;
            let rule = it.rule.as_ref().unwrap_or(column);
            it.rule = Some(format!(
                "{rule} of the statement in {name}, going by its template"
            ));
        }
        columns.take(columns.inputs[0].schema.len(), flows);
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        let input = at.executed.input();
        let statement = |row| match self.statement(input.column(self.sql_column).get(row)) {
            Ok(statement) => Sample::Statement(probe::cut(statement.into())),
            Err(error) => Sample::Failed(error.message.clone()),
        };
        let statement = at
            .row
            .map(|row| (vec!["sql_column".into()], statement(row)));
        let result = at.result_of("template", input.schema().len());
        statement.into_iter().chain(result).collect()
    }
}

impl DynamicSql {
    fn statement<'a>(&self, cell: Value<'a>) -> Result<Cow<'a, str>> {
        match cell {
            Value::Text(sql) if !self.replace_variables => Ok(sql),
            Value::Text(sql) => Ok(sql_text::fill(&sql, &self.environment)?.into()),
            _ => Err("the statement is NULL".into()),
        }
    }

    /// The first `${name}` of a statement that is run as it stands.
    fn left_unfilled<'a>(&self, cell: &'a Value) -> Option<&'a str> {
        let sql = cell
            .as_text()
            .filter(|it| !self.replace_variables && it.contains('$'))?;
        Some(sql.split_once("${")?.1.split_once('}')?.0)
    }

    /// Adds a statement's rows to the results.
    fn query(&self, database: &dyn Database, sql: &str, results: &mut TableBuilder) -> Result<()> {
        let template = &self.template;
        let fits = |width: usize| match width == template.len() {
            true => Ok(()),
            false => Err(Diagnostic::error(format!(
                "the statement gives {}, but the template has {}",
                names::count(width, "column"),
                template.len()
            ))),
        };
        let width = database.for_each_row(sql, self.limit, &mut |row| {
            fits(row.len())?;
            let converted = row.iter().zip(template.iter()).map(|(value, field)| {
                let converted = value.borrowed().convert_without_loss(field.ty);
                converted.map_err(|cause| {
                    format!("the template's {} is {}, and {cause}", field.name, field.ty)
                })
            });
            Ok(results.push(converted.collect::<Result<Vec<_>, _>>()?)?)
        });
        width.and_then(fits)
    }
}

fn offer_to_replace(problem: Diagnostic, option: Place) -> Diagnostic {
    let problem = problem.hint("${...} is filled in only when replace_variables is on");
    problem.fix_by_setting("Turn on Replace variables", option, true)
}
