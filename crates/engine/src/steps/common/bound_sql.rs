//! SQL that runs once for each row, with a column for each `?`.

use crate::{
    database::Database, lowered::Parameters, sql_lowering::SqlScope, sql_text::Sql, step::OnError,
    steps::prelude::*,
};

pub const NO_FAULTS: &str =
    "it sets aside the rows whose SQL fails, and a query cannot tell those beforehand";

/// For a step whose SQL fails for no row of the pipeline's own data.
pub fn report_stopping(lower: &mut LowerContext) {
    if lower.on_error != OnError::Stop {
        lower.report(
            "if its SQL fails for a row, the export stops, where Rowplay would set the row aside",
        );
    }
}

pub struct BoundSql {
    pub sql: Sql,
    pub parameters: Vec<usize>,
}

impl BoundSql {
    pub fn fields(label: &str, help: &str) -> Vec<Field> {
        let in_order = "A column for each ?, in order.";
        vec![
            fields::connection(),
            Field::required("sql", label, Control::Sql, help),
            Field::optional("parameters", "Parameters", fields::columns(), in_order),
        ]
    }

    pub fn check(check: &CheckContext, database: &dyn Database) -> Result<BoundSql> {
        let (input, listed) = (check.input(), check.option("parameters"));
        let parameters = listed.items().map(|name| name.column(&input.schema));
        let (sql, parameters) = (check.sql("sql")?, parameters.collect::<Result<Vec<_>>>()?);
        let statement = database.prepare(&sql.text);
        let marks = statement
            .map_err(|error| sql.blame(error))?
            .parameter_count();
        if marks != parameters.len() {
            let error = listed.error(format!(
                "the statement has {}, for {}",
                names::count(marks, "? mark"),
                names::count(parameters.len(), "column"),
            ));
            let error = error.hint("list one column for each ?, in order");
            let named = named_columns(&sql.text, input);
            if named.is_empty() || named.len() != marks {
                return Err(error);
            }
            let label = format!("Use {}", names::list(&named, "and"));
            return Err(error.fix_by_setting(label, listed.place, Setting::list(named)));
        }
        Ok(BoundSql { sql, parameters })
    }

    /// Has `work` lower it, in a scope where each `?` reads its column of the input.
    pub fn lower<T>(
        &self,
        lower: &mut LowerContext,
        work: impl Fn(SqlScope, &str) -> Result<T>,
    ) -> Result<T> {
        if lower
            .executed
            .outputs()
            .last()
            .is_some_and(|(failed, _)| !failed.is_empty())
        {
            return Err(NO_FAULTS.into());
        }
        let (input, database) = (lower.input(), lower.database()?);
        let values = Vec::from_iter(self.parameters.iter().map(|at| input.column(*at)));
        let work = |sql: &str, values: &[Expr]| database.in_scope(values, |scope| work(scope, sql));
        let lowered = (lower.world).with_sql(
            lower.options,
            &lower.options.get("sql"),
            Parameters::Values(&values),
            work,
        )?;
        report_stopping(lower);
        lower.sound_rows(&input, Vec::new());
        Ok(lowered)
    }

    /// With the row's values in place of the marks.
    pub fn on_row(&self, input: &Table, row: usize) -> String {
        let values = self.parameters.iter().map(|it| input.column(*it).get(row));
        probe::bound(&self.sql.text, values)
    }

    pub fn probe(&self, at: &ProbedRow) -> Samples {
        let statement = at.row.map(|row| self.on_row(at.executed.input(), row));
        Vec::from_iter(statement.map(|it| (vec!["sql".into()], Sample::Statement(it))))
    }
}

/// The input's columns that a statement names outside its strings, in order. If there is one for
/// each `?`, they are most likely its parameters.
fn named_columns<'a>(sql: &str, input: &'a Shape) -> Vec<&'a str> {
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    let words = sql
        .split('\'')
        .step_by(2)
        .flat_map(|code| code.split(is_gap));
    let columns = words.filter_map(|word| input.schema.find(word));
    columns.map(|column| input.name(column)).collect()
}
