use rowplay_model::SqlDialect;

use super::prelude::*;
use crate::{
    database::{Database, TableInfo, Write},
    lowered::Parameters,
    provenance::{ColumnFlow, Reading, Source},
    sql_lowering::SqlScope,
    sql_text::{self, detached, input_table, quoted},
    step::{SortKey, label},
};

pub struct Sql {
    /// Has an empty table for each input. Rows go into copies of it, which are not kept.
    database: Box<dyn Database>,
    query: sql_text::Sql,
    /// What explanations call the inputs.
    labels: Vec<String>,
}

impl Transformation for Sql {
    const ABOUT: Description = Description {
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
        let dialect_help = "Whose rules the query follows where databases disagree.";
        vec![
            Field::required("sql", "Query", Control::Sql, help),
            Field::optional("dialect", "Dialect", Control::SqlDialect, dialect_help),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![
            ("dialect", SqlDialect::beside(start.dialect).key().into()),
            ("sql", "SELECT * FROM input_1".into()),
        ]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let database = check.scratch_database(check.option("sql"))?;
        let query = check.sql("sql")?;
        for (input, shape) in check.inputs.iter().enumerate() {
            database
                .create_table(&input_table(input), &shape.schema)
                .map_err(detached)?;
        }
        let mut labels = Vec::new();
        for (input, from) in check
            .option("from")
            .items()
            .filter(Options::is_set)
            .enumerate()
        {
            labels.push(label(from.text()));
            let name = quoted(from.text());
            if database.table(&name)?.is_none() {
                let view = format!("CREATE VIEW {name} AS SELECT * FROM {}", input_table(input));
                database.run_script(&view).map_err(detached)?;
            }
        }
        let schema = database
            .describe(&query.text)
            .map_err(|error| query.blame(error))?;
        check.output(Shape::new(schema).sorted_by(SortKey::all(database.sort_order(&query.text))));
        check.summary("query");
        check.report.has_plan = true;
        Ok(Sql {
            database,
            query,
            labels,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let database = self.database.copy()?;
        for (input, rows) in run.inputs.iter().enumerate() {
            if database.try_insert_all(&input_table(input), rows) {
                continue;
            }
            let columns: Vec<String> = rows.schema().names().map(String::from).collect();
            let mut insert =
                database.prepare_write(&input_table(input), Write::Insert { columns: &columns })?;
            for row in 0..rows.len() {
                let done = if input == 0 { row } else { run.input().len() };
                run.pace.tick(done).await?;
                insert
                    .execute(&rows.row(row).collect::<Vec<_>>())
                    .map_err(|mut error| {
                        error.message += &format!(", in row {} of {}", row + 1, input_table(input));
                        detached(error)
                    })?;
            }
        }
        let result = database
            .query(&self.query.text)
            .map_err(|error| self.query.blame(error))?;
        run.counts.queries = 1;
        let lineage =
            database.lineage(Reading::Query(self.query.text.clone()), self.labels.clone());
        let origins = (0..run.inputs.len()).map(|input| Origin::Queried(lineage.clone(), input));
        let rows = Rows::new(&result, origins.collect());
        run.extras.lineage = Some(lineage);
        Ok(vec![rows])
    }
}

impl Explain for Sql {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let lineage = through.executed.lineage();
        let mut sources = through.sources.iter().enumerate();
        let first = sources.find_map(|(input, rows)| Some((input, *rows.first()?)));
        let explanation = match lineage.zip(first).filter(|_| through.is_lost()) {
            Some((lineage, (input, row))) => {
                let (verb, fate, reason) = lineage.loss(input, row);
                Explanation::new(verb, fate).because(reason)
            }
            None => Explanation::passed("selected by")
                .because(lineage.map(|it| it.sources(&through.rows))),
        };
        explanation.running(probe::cut(self.query.text.clone()))
    }

    fn derive(&self, columns: &mut Derivations) {
        let reading = Reading::Query(self.query.text.clone());
        let mut flows = self.database.copy_without_rows().survey(&reading, &[]);
        flows.retain(|it| matches!(it, ColumnFlow::Selected(_)));
        let input = |table: &str, column: &str| {
            let input = (0..columns.inputs.len()).find(|it| input_table(*it) == table)?;
            Some(Source::Input(
                input,
                columns.inputs[input].schema.find(column)?,
            ))
        };
        for (_, derivation) in flows.iter_mut().flat_map(ColumnFlow::columns) {
            let sources = derivation.sources.iter().filter_map(|source| match source {
                Source::Stored(table, column) => input(table, column),
                _ => None,
            });
            derivation.sources = sources.collect();
        }
        columns.take(0, flows);
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        Vec::from_iter(at.result_of("sql", 0))
    }
}

impl Lower for Sql {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (world, inputs) = (lower.world, &lower.inputs);
        let source = |table: &TableInfo| {
            let input = (0..inputs.len()).find(|it| input_table(*it) == table.name);
            let name = plan::TableName {
                database: String::new(),
                name: table.full_name.clone(),
            };
            let own =
                || plan::Source::new(plan::Relation::Table(name), &table.name, table.schema());
            input.map_or_else(own, |it| inputs[it].clone())
        };
        let query = |sql: &str, parameters: &[Expr]| {
            let scope = SqlScope {
                name: "",
                database: &*self.database,
                source: &source,
                parameters,
                counters: world.counters,
                now: &|is_utc| world.variables.time(is_utc),
            };
            world.sql.query(scope, sql).map_err(detached)
        };
        let (statements, rows) = world.with_sql(
            lower.options,
            &lower.options.get("sql"),
            Parameters::Values(&[]),
            query,
        )?;
        if statements
            .iter()
            .any(|it| matches!(it, plan::Statement::Create(_)))
        {
            return Err("its SQL makes a temporary table; use WITH instead".into());
        }
        statements.into_iter().for_each(|it| lower.statement(it));
        lower.rows(rows);
        Ok(())
    }
}
