use std::rc::Rc;

use rowplay_model::Edit;

use super::{
    common::converting::{self, Conversion},
    prelude::*,
};
use crate::{
    database::Database,
    lowered::Parameters,
    provenance::{Lineage, Reading},
    step::SortKey,
};

pub struct TableInput {
    rows: Table,
    /// The same, before they are converted.
    given: Table,
    conversion: Conversion,
    source: Reading,
    lineage: Rc<dyn Lineage>,
}

impl Transformation for TableInput {
    const ABOUT: Description = Description {
        kind: "table_input",
        title: "Read table",
        group: Group::Read,
        icon: "table",
        help: "Reads a database table, or a query's result, before any step of its flow writes.",
        known_as: ["Source Qualifier", "OLE DB Source", "Table input"],
        takes: Takes::Nothing,
        can_fail: false,
        example: r#"
[variables]
floor = 2500

[databases.main]
setup = """
CREATE TABLE EMP (ENAME VARCHAR(10), SAL DECIMAL(7,2));
INSERT INTO EMP VALUES ('CLARK', 2450), ('FORD', 3000), ('KING', 5000);
"""

[[steps]]
name = "Well paid"
kind = "table_input"
sql = "SELECT ENAME, SAL FROM EMP WHERE SAL > ${floor} ORDER BY SAL DESC"

[[checks]]
output = "Well paid"
ordered = true
expect = """
ENAME,SAL
KING,5000.00
FORD,3000.00
"""
"#,
    };

    fn fields() -> Vec<Field> {
        vec![
            fields::connection(),
            Field::optional("table", "Table", Control::Table, "The table to read whole."),
            Field::optional(
                "sql",
                "Or a query",
                Control::Sql,
                "A SELECT, in which ${name} stands for a variable.",
            ),
            Field::optional(
                "names",
                "Names",
                Control::list(Control::Text),
                "The columns' names, by position.",
            )
            .rare(),
            converting::types("New types. A value that does not fit stops the run.").rare(),
            converting::too_long(),
        ]
    }

    fn start(start: &StartContext) -> Vec<(&'static str, Setting)> {
        let [database] = &start.report.databases[..] else {
            return Vec::new();
        };
        let mut tables = database
            .tables
            .iter()
            .map(|table| Setting::from(&*table.name));
        let is_read = |table: &Setting| {
            start
                .pipeline
                .steps()
                .any(|step| step.settings.get("table") == Some(table))
        };
        Vec::from_iter(
            tables
                .find(|table| !is_read(table))
                .map(|table| ("table", table)),
        )
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let table = check.option("table");
        let (rows, order, source) = match (table.is_set(), check.option("sql").is_set()) {
            (true, false) => {
                check.summary(table.text());
                let read = |database: &dyn Database| {
                    let info = fields::existing_table(&table, database)?;
                    database.read_table(&info.name)
                };
                (
                    check.read_database(format!("table {}", table.text()), read)?,
                    Vec::new(),
                    Reading::Table(table.text().into()),
                )
            }
            (false, true) => {
                check.summary("query");
                check.report.has_plan = true;
                let sql = check.sql("sql")?;
                let rows =
                    check.read_database(format!("query {}", sql.text), |it| it.query(&sql.text));
                let order = check.connection()?.start.database.sort_order(&sql.text);
                (
                    rows.map_err(|error| sql.blame(error))?,
                    order,
                    Reading::Query(sql.text),
                )
            }
            (true, true) => {
                let error = table.error("give a table or a query, not both");
                return Err(error.fix("Use the query", [Edit::Remove(table.place)]));
            }
            (false, false) => return Err(table.error("choose a table, or write a query")),
        };
        let rows = named(&rows, &check.option("names"))?;
        let mut shape = Shape::new(rows.schema().clone()).sorted_by(SortKey::all(order));
        let (types, mut warnings) = (check.option("types"), Vec::new());
        let stop = &mut |row, cause| Err(types.error(format!("{cause}, in row {}", row + 1)));
        let conversion = Conversion::check(check, &mut shape)?;
        let (rows, given) = (conversion.apply(&rows, &mut warnings, stop)?, rows);
        warnings.into_iter().for_each(|it| check.warn(it));
        check.output(shape);
        let lineage = check.lineage(source.clone())?;
        Ok(TableInput {
            rows,
            given,
            conversion,
            source,
            lineage,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        run.extras.lineage = Some(self.lineage.clone());
        Ok(vec![Rows::new(&self.rows, Vec::new())])
    }
}

impl Explain for TableInput {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let (explanation, rows) = (
            Explanation::new("read by", Fate::Started),
            Explanation::rows(&through.rows),
        );
        match &self.source {
            Reading::Table(table) => explanation.because(format!("{rows} of the table {table}")),
            Reading::Query(sql) => explanation
                .because(
                    through
                        .executed
                        .lineage()
                        .map(|it| it.sources(&through.rows)),
                )
                .running(probe::cut(sql.clone())),
        }
    }

    fn derive(&self, columns: &mut Derivations) {
        let flows = columns.database.map(|it| it.survey(&self.source, &[]));
        columns.take(0, flows.unwrap_or_default());
    }

    fn probe(&self, at: &ProbedRow) -> Samples {
        Vec::from_iter(at.result_of("sql", 0))
    }
}

fn named(rows: &Table, option: &Options) -> Result<Table> {
    if option.items().count() > rows.schema().len() {
        let columns = names::count(rows.schema().len(), "column");
        return Err(option.error(format!("there are more names than the {columns}")));
    }
    let mut names = option.items();
    let field = |old: &NewColumn| {
        let name = names.next().and_then(|it| it.optional_text());
        NewColumn::new(name.unwrap_or(&old.name), old.ty)
    };
    let schema = rowplay_table::Schema::from_iter(rows.schema().iter().map(field));
    Ok(Table::new(schema, rows.columns().to_vec(), rows.len()))
}

/// It is lowered before any step of its flow that writes, and so its rows are those that the flow found.
impl Lower for TableInput {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (database, option) = (lower.database()?, lower.options.get("sql"));
        let (statements, mut rows) = match &self.source {
            Reading::Table(table) => (Vec::new(), database.rows(table)?),
            Reading::Query(_) => {
                let query = |sql: &str, values: &[Expr]| database.query(sql, values);
                (lower.world).with_sql(lower.options, &option, Parameters::Values(&[]), query)?
            }
        };
        statements.into_iter().for_each(|it| lower.statement(it));
        if lower.options.get("types").is_set() {
            let read = match rows {
                plan::Query::Select(all) if matches!(&all.from, Some(it) if *all == plan::Select::all(it)) => {
                    all.from
                }
                ref rows => Some(plan::Source::stage("result", rows.clone())),
            };
            let read = read.ok_or("it reads no table")?;
            let mut columns = Vec::from_iter(read.columns());
            self.conversion.print_decimals(&mut columns, &self.given)?;
            let faults = self.conversion.lower(&mut columns, &self.rows);
            rows = plan::Select::all(&lower.require(&read, faults))
                .giving(columns)
                .into();
        }
        lower.rows(rows);
        Ok(())
    }
}
