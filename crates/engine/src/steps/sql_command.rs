use super::{common::bound_sql::BoundSql, prelude::*};
use crate::{sql_text::detached, step::Effect};

pub struct SqlCommand(BoundSql);

impl Transformation for SqlCommand {
    const ABOUT: Description = Description {
        kind: "sql_command",
        title: "SQL command",
        group: Group::Write,
        icon: "terminal",
        help: "Runs a statement once for each row, with each ? bound to a column, and passes the rows on.",
        known_as: [
            "SQL transformation",
            "OLE DB Command",
            "Execute SQL script, for each row",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"moves.csv" = """
ID,CITY
2,Denver
"""

[databases.main]
setup = """
CREATE TABLE Customer (ID INT PRIMARY KEY, CITY VARCHAR(20));
INSERT INTO Customer VALUES (1, 'Austin'), (2, 'Fresno');
"""

[[steps]]
name = "Moves"
kind = "file_input"
file = "moves.csv"

[[steps]]
name = "Update"
kind = "sql_command"
from = ["Moves"]
sql = "UPDATE Customer SET CITY = ? WHERE ID = ?"
parameters = ["CITY", "ID"]

[[checks]]
table = "Customer"
expect = """
ID,CITY
1,Austin
2,Denver
"""
"#,
    };

    fn fields() -> Vec<Field> {
        BoundSql::fields("Statement", "Such as UPDATE T SET A = ? WHERE ID = ?")
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let text = check.sql("sql")?.text;
        check.summary(Vec::from_iter(text.split_whitespace().take(3)).join(" "));
        let database = check.changes_database()?;
        let statement = BoundSql::check(check, &*database)?;
        check.output(check.input().passed());
        Ok(SqlCommand(statement))
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, database) = (run.input(), run.database()?);
        let BoundSql { sql, parameters } = &self.0;
        let mut statement = database
            .prepare(&sql.text)
            .map_err(|error| sql.blame(error))?;
        let (parameters, mut values) = (input.columns_at(parameters), Vec::new());
        for row in 0..input.len() {
            run.pace.tick(row).await?;
            values.clear();
            values.extend(parameters.iter().map(|parameter| parameter.scan(row)));
            run.counts.queries += 1;
            run.sign(1);
            match statement.execute(&values) {
                Ok(changed) => {
                    run.counts.changed += changed;
                    run.extras.effects.push(Effect::Changed(changed as u32));
                }
                Err(error) => run.errors.reject(row, detached(error))?,
            }
        }
        Ok(vec![run.survivors()])
    }
}

impl Explain for SqlCommand {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let changed = through.effects().map(Effect::rows).sum();
        let fate = if changed == 0 {
            Fate::Skipped
        } else {
            Fate::Applied
        };
        let changed = names::count(changed, "row");
        let reason = match through.rows.len() {
            1 => format!("its statement changed {changed}"),
            rows => format!("{} changed {changed}", names::count(rows, "statement")),
        };
        let statement = through
            .only(0)
            .map(|row| self.0.on_row(through.executed.input(), row));
        Explanation::new("run by", fate)
            .because(reason)
            .running(statement)
    }

    fn derive(&self, columns: &mut Derivations) {
        columns.flows = columns.survey(&self.0.sql.text, &self.0.parameters);
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        self.0.probe(at)
    }
}

impl Lower for SqlCommand {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (rows, sql) = (lower.input(), lower.world.sql);
        let statements = (self.0).lower(lower, |scope, script| {
            sql.script_for_each(scope, script, &rows)
        })?;
        statements.into_iter().for_each(|it| lower.statement(it));
        lower.rows(plan::Select::all(&rows));
        Ok(())
    }
}
