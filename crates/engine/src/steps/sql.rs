use std::cell::Cell;

use rowplay_table::{Column, Schema};

use super::prelude::*;
use crate::{
    database::{Database, Write},
    shape::SortKey,
    sql_text::{self, detached, quoted},
};

pub struct Sql {
    /// Has an empty table for each input. The run takes it, so that its copies of the rows go.
    database: Cell<Option<Box<dyn Database>>>,
    query: sql_text::Sql,
    schema: Schema,
}

impl Step for Sql {
    const ABOUT: About = About {
        kind: "sql",
        title: "SQL query",
        group: Group::Combine,
        icon: "database",
        help: "Runs one query over its inputs, as tables named input_1, input_2 and so on, or after their steps.",
        known_as: [
            "SQL override",
            "Staging tables and OLE DB Source",
            "Staging tables and Table input",
        ],
        takes: Takes::Many,
        can_fail: false,
        example: r#"
[files]
"emp.csv" = """
ENAME,SAL,DEPTNO
SMITH,800,20
FORD,3000,20
KING,5000,10
"""

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Above average"
kind = "sql"
from = ["EMP"]
sql = """
SELECT ENAME FROM EMP e
WHERE SAL > (SELECT AVG(SAL) FROM EMP WHERE DEPTNO = e.DEPTNO)
"""

[[checks]]
output = "Above average"
expect = """
ENAME
FORD
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "A SELECT, in which ${name} stands for a variable.";
        vec![Field::required("sql", "Query", Control::Sql, help)]
    }

    fn start(_: &Start) -> Vec<(&'static str, Setting)> {
        vec![("sql", "SELECT * FROM input_1".into())]
    }

    fn check(check: &mut Check) -> Result<Self> {
        let (database, query) = (check.scratch_database()?, check.sql("sql")?);
        for (input, shape) in check.inputs.iter().enumerate() {
            database
                .create_table(&table(input), &shape.schema)
                .map_err(detached)?;
        }
        for (input, from) in check
            .option("from")
            .items()
            .filter(Options::is_set)
            .enumerate()
        {
            let name = quoted(from.text());
            if database.table(&name)?.is_none() {
                let view = format!("CREATE VIEW {name} AS SELECT * FROM {}", table(input));
                database.run_script(&view).map_err(detached)?;
            }
        }
        let schema = database
            .describe(&query.text)
            .map_err(|error| query.blame(error))?;
        check.output(
            Shape::new(schema.clone()).sorted_by(SortKey::all(database.sort_order(&query.text))),
        );
        check.summary("query");
        Ok(Sql {
            database: Some(database).into(),
            query,
            schema,
        })
    }

    async fn run(&self, run: &mut Run<'_>) -> Result<Vec<Rows>> {
        let database = self.database.take().ok_or("this query has run already")?;
        for (input, rows) in run.inputs.iter().enumerate() {
            let columns: Vec<String> = rows.schema().names().map(String::from).collect();
            let mut insert =
                database.prepare_write(&table(input), Write::Insert { columns: &columns })?;
            for row in 0..rows.len() {
                let done = if input == 0 { row } else { run.input().len() };
                run.pace.tick(done).await?;
                insert
                    .execute(&rows.row(row).collect::<Vec<_>>())
                    .map_err(|mut error| {
                        error.message += &format!(", in row {} of {}", row + 1, table(input));
                        detached(error)
                    })?;
            }
        }
        let result = database
            .query(&self.query.text)
            .map_err(|error| self.query.blame(error))?;
        run.counts.queries = 1;
        // A type that was guessed without rows must hold for the rows too.
        let as_checked = |(column, field): (usize, &NewColumn)| {
            let values = result.column(column);
            if result.schema()[column].ty == field.ty {
                return Ok(values.clone());
            }
            let converted = values
                .iter()
                .map(|value| value.convert_without_loss(field.ty));
            let converted = converted.collect::<Result<Vec<_>, _>>().map_err(|cause| {
                let error = Diagnostic::error(format!(
                    "the type of {} is not known in advance: {cause}",
                    field.name
                ));
                self.query.blame(error.hint("state it with CAST"))
            })?;
            crate::run::column(field.ty, converted)
        };
        Ok(vec![Rows {
            columns: self
                .schema
                .iter()
                .enumerate()
                .map(as_checked)
                .collect::<Result<Vec<Column>>>()?,
            len: result.len(),
            origins: run
                .inputs
                .iter()
                .map(|input| Origin::Whole(input.len()))
                .collect(),
        }])
    }
}

impl Explain for Sql {
    fn tell(&self, passage: &Passage) -> Told {
        let told = match passage.is_lost() {
            true => Told::dropped().because("the query gave no rows".to_owned()),
            false => Told::passed("queried by").because(
                "a query does not say which rows are behind which, so all of them count".to_owned(),
            ),
        };
        told.running(probe::cut(self.query.text.clone()))
    }

    fn probe(&self, at: &At) -> Samples {
        Vec::from_iter(at.result_of("sql", 0))
    }
}

fn table(input: usize) -> String {
    format!("input_{}", input + 1)
}
