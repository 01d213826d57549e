use rowplay_table::{Schema, TableBuilder};

use super::{
    common::{answers::Answers, bound_sql::BoundSql},
    prelude::*,
};
use crate::{sql_lowering::Pairing, sql_text::detached};

pub struct TableJoin {
    query: BoundSql,
    types: Vec<Type>,
    added: Schema,
    limit: usize,
    outer_join: bool,
}

impl Transformation for TableJoin {
    const ABOUT: Description = Description {
        kind: "table_join",
        title: "Table join",
        group: Group::Combine,
        icon: "database-plus",
        help: "Runs a query once for each row, with each ? bound to a column, and gives one row for \
               each row of its result.",
        known_as: [
            "SQL transformation in query mode",
            "Lookup with a custom query",
            "Database join",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"wishes.csv" = """
WHO,WORD,MOST
Ada,%lamp%,50
Chen,%sofa%,100
"""

[databases.main]
setup = """
CREATE TABLE Product (NAME VARCHAR(20), PRICE INT);
INSERT INTO Product VALUES ('desk lamp', 30), ('floor lamp', 80), ('lamp shade', 12), ('sofa', 900);
"""

[[steps]]
name = "Wishes"
kind = "file_input"
file = "wishes.csv"

[[steps]]
name = "Offers"
kind = "table_join"
from = ["Wishes"]
sql = "SELECT NAME, PRICE FROM Product WHERE NAME LIKE ? AND PRICE <= ? ORDER BY PRICE"
parameters = ["WORD", "MOST"]
outer_join = true

[[checks]]
output = "Offers"
ordered = true
expect = """
WHO,NAME,PRICE
Ada,lamp shade,12
Ada,desk lamp,30
Chen,,
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let help = "Such as SELECT A FROM T WHERE ID = ?. It sees what earlier steps have written.";
        let mut all = BoundSql::fields("Query", help);
        all.extend(fields::for_each_query());
        all
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, database) = (check.input(), check.reads_database()?);
        let query = BoundSql::check(check, &*database)?;
        let types = Vec::from_iter(
            query
                .parameters
                .iter()
                .map(|it| input.ty(*it).without_size()),
        );
        let prepared = database.prepare_query(&query.sql.text, &types, usize::MAX);
        let added = prepared.map_err(|error| query.sql.blame(error))?.schema();
        check.summary(match query.parameters.is_empty() {
            true => "query".into(),
            false => format!("by {}", input.names(&query.parameters)),
        });
        check.output(input.passed().adding(added.iter().cloned()));
        Ok(TableJoin {
            query,
            types,
            added,
            limit: fields::rows_for_each_query(&check.options)?,
            outer_join: check.option("outer_join").flag(),
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        // Each query draws on the random numbers, which must not change a shared database.
        let (input, database, sql) = (run.input(), run.database()?.copy()?, &self.query.sql);
        let query = database.prepare_query(&sql.text, &self.types, self.limit);
        let query = query.map_err(|error| sql.blame(error))?;
        if query.schema() != self.added {
            return Err("an earlier step has changed the columns that the query gives".into());
        }
        let (parameters, mut values) = (input.columns_at(&self.query.parameters), Vec::new());
        let mut answers = Answers::new(
            parameters.clone(),
            input.len(),
            query.schema(),
            self.outer_join,
        );
        for row in 0..input.len() {
            run.counts.queries += 1;
            let state = database.random_state();
            if let Some(rows) = answers.known(row, state) {
                answers.give(row, rows, run)?;
                continue;
            }
            run.pace.tick(row).await?;
            values.clear();
            values.extend(parameters.iter().map(|it| it.scan(row)));
            match query.rows(&values) {
                Ok(found) => {
                    let mut rows = 0..found.len();
                    let add = |all: &mut TableBuilder| {
                        rows.try_for_each(|at| Ok(all.push(found.row(at))?))
                    };
                    let rows = answers.add(row, state, add)?;
                    answers.give(row, rows, run)?;
                }
                Err(error) => run.errors.reject(row, detached(error))?,
            }
        }
        Ok(vec![answers.finish(run)])
    }
}

impl Explain for TableJoin {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let (executed, joined) = (through.executed, Explanation::passed("joined by"));
        let (Some(row), Some(result)) = (through.only(0), &executed.result) else {
            return joined;
        };
        let explanation = if through.is_lost() {
            Explanation::dropped().because("its query gave no rows".to_owned())
        } else if result.extras.unanswered.contains(&(row as u32)) {
            let reason = "its query gave no rows, and the outer join keeps it with NULLs";
            Explanation::passed("kept by").because(reason.to_owned())
        } else {
            let count = result.outputs[0].1[0].forward(&[row as u32]).len();
            joined.because(match names::count(count, "row") {
                rows if count == self.limit => format!("its query gave {rows}, which is the limit"),
                rows => format!("its query gave {rows}"),
            })
        };
        explanation.running(self.query.on_row(executed.input(), row))
    }

    fn derive(&self, columns: &mut Derivations) {
        let flows = columns.survey(&self.query.sql.text, &self.query.parameters);
        columns.take(columns.inputs[0].schema.len(), flows);
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        self.query.probe(at)
    }
}

impl Lower for TableJoin {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (rows, sql) = (&lower.input(), lower.world.sql);
        let pairing = Pairing {
            rows,
            limit: self
                .limit
                .try_into()
                .ok()
                .filter(|_| self.limit < usize::MAX),
            keeps_unmatched: self.outer_join,
        };
        let joined = (self.query).lower(lower, |scope, query| sql.join(scope, query, pairing))?;
        lower.rows(joined);
        Ok(())
    }
}
