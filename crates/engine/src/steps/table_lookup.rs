use std::rc::Rc;

use rowplay_ops::order;

use super::{
    common::{lowering, target},
    lookup::{
        Finder, Rules, Stream,
        options::{self, Checked},
    },
    prelude::*,
};
use crate::{
    database::Database,
    provenance::{Lineage, Reading},
    sql_text::detached,
    step::{Pick, RowSet, SortKey, row_set},
};

pub struct TableLookup {
    /// As the option has it.
    table: String,
    /// The table's columns.
    shape: Shape,
    rules: Rules,
    stream: Stream,
    /// The stream's columns that narrow the search, under the table's names.
    keys: Vec<Pick>,
    order: Vec<SortKey>,
}

struct Notes {
    /// For each row of the main output, the table's row that it found.
    found: RowIndex,
    lineage: Rc<dyn Lineage>,
    database: Box<dyn Database>,
}

impl Transformation for TableLookup {
    const ABOUT: Description = Description {
        kind: "table_lookup",
        title: "Table lookup",
        group: Group::Combine,
        icon: "database-search",
        help: "Adds columns from the one row of a table that matches, and sees what earlier steps \
               have written to it.",
        known_as: ["Uncached Lookup", "Lookup with no cache", "Database lookup"],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[files]
"opened.csv" = """
DEPTNO,DNAME
30,SALES
"""
"emp.csv" = """
ENAME,DEPTNO
KING,10
WARD,30
NOVAK,25
"""

[databases.main]
setup = """
CREATE TABLE DEPT (DEPTNO INT PRIMARY KEY, DNAME VARCHAR(14));
INSERT INTO DEPT VALUES (10, 'ACCOUNTING');
"""

[[steps]]
name = "Opened"
kind = "file_input"
file = "opened.csv"

[[steps]]
name = "Add them"
kind = "table_output"
from = ["Opened"]
table = "DEPT"

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Department"
kind = "table_lookup"
from = ["EMP"]
table = "DEPT"
on = [{ left = "DEPTNO", right = "DEPTNO" }]
defaults = { DNAME = "Unknown" }

[[checks]]
output = "Department"
expect = """
ENAME,DNAME
KING,ACCOUNTING
WARD,SALES
NOVAK,Unknown
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let table = Field::required("table", "Table", Control::Table, "A table or a view.");
        let column = Control::Column(Columns::Offered);
        let order = Control::records([
            Field::required("column", "Column", column, "The column to order by."),
            Field::optional("descending", "Descending", Control::Flag, "Highest first."),
        ]);
        let on_help = "All must hold. Text compares as the table's column does.";
        let mut all = vec![fields::connection(), table];
        all.extend(options::shared_fields(Columns::Offered, on_help));
        all.extend([
            options::on_multiple("First and last go by order_by, and then by the table's order."),
            Field::optional("order_by", "Order by", order, "NULL is the lowest.").on_demand(),
            fields::nulls_match(),
        ]);
        all
    }

    fn outputs(options: &Options) -> Vec<String> {
        fields::outputs_on_miss(options)
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let (input, table) = (check.input(), check.option("table"));
        check.summary(table.text());
        let info = fields::existing_table(&table, &*check.reads_database()?)?;
        let shape = Shape::new(info.schema());
        check.offer(&shape);
        let checked = Checked::new(check, &shape, &info.name)?;
        let stream = Stream {
            columns: checked.stream_columns(check)?,
            routes_misses: check.option("on_miss").is("no_match"),
        };
        let added = checked.reference.picking(&checked.picks).schema;
        check.output(input.passed().adding(added.iter().cloned()));
        if stream.routes_misses {
            check.output(input.passed());
        }
        let (mut rules, mut keys) = (checked.rules, Vec::<Pick>::new());
        for test in &mut rules.tests {
            let (source, name) = (stream.columns[test.argument], shape.name(test.column));
            test.collation = info.columns[test.column].collation;
            let is_alike = input.ty(source).without_size() == shape.ty(test.column).without_size();
            if test.operator == "=" && is_alike && keys.iter().all(|key| key.name != name) {
                let name = name.into();
                keys.push(Pick { name, source });
            }
        }
        let order_by = check.option("order_by");
        if rules.on_multiple != fields::OnMultiple::Error {
            check.demand(&["order_by"]);
        } else if order_by.is_set() {
            let error = fields::removable(&order_by, "several matches are an error, in any order");
            return Err(error.fix_by_setting(
                "Take the first",
                check.option("on_multiple").place,
                "first",
            ));
        }
        let key = |(column, descending): (usize, bool)| SortKey {
            column,
            descending,
            collation: info.columns[column].collation,
        };
        let order = fields::read_sort_keys(&order_by, &shape)?;
        Ok(TableLookup {
            table: table.text().into(),
            order: order.into_iter().map(key).collect(),
            shape,
            rules,
            stream,
            keys,
        })
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let (input, database) = (run.input(), run.database()?);
        let keys = target::picked(input, &self.keys, 0..input.len());
        let read = database.read_matching(&self.table, &keys);
        let (mut rows, mut numbers) = read.map_err(detached)?;
        if *rows.schema() != self.shape.schema {
            let name = &self.rules.reference;
            return Err(format!("an earlier step has changed the columns of {name}").into());
        }
        if !self.order.is_empty() {
            let criteria = self.order.iter().map(|key| key.criterion(&rows));
            let order = order::sorted(rows.len(), &criteria.collect::<Result<Vec<_>>>()?).into();
            (rows, numbers) = (rows.take(&order), follow(&numbers, &order));
        }
        let finder = Finder::new(&self.rules, &rows)?.numbering(numbers.clone());
        let (outputs, found) = self
            .stream
            .run(run, &finder, &|| database.read_table(&self.table))
            .await?;
        run.counts.queries = input.len();
        run.extras.notes = Some(Box::new(Notes {
            found: follow(&numbers, &found),
            lineage: database.lineage(Reading::Table(self.table.clone()), Vec::new()),
            database: database.copy()?,
        }));
        Ok(outputs)
    }
}

/// The numbers of these rows.
fn follow(numbers: &RowIndex, rows: &RowIndex) -> RowIndex {
    let number = |row: &u32| {
        numbers
            .as_slice()
            .get(*row as usize)
            .unwrap_or(&RowIndex::ABSENT)
    };
    rows.as_slice().iter().map(number).copied().collect()
}

impl Explain for TableLookup {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        let (name, stream) = (&self.rules.reference, &self.stream);
        let found = self.consulted(through).map_or(Vec::new(), |(_, rows)| rows);
        let reason = match (through.only(0), &found[..]) {
            (Some(row), []) => {
                let key = stream.key(through.executed.input(), row);
                let miss = self.rules.miss(&key, name, &self.shape.schema);
                return stream.explain_miss(&self.rules, through, miss);
            }
            (None, []) => format!("none of them finds a row of {name}"),
            (None, _) => format!("they find {} of {name}", Explanation::rows(&found)),
            (Some(_), _) => {
                let key = through.values(0, &stream.columns).unwrap_or_default();
                let (row, note) = (Explanation::rows(&found), self.rules.note());
                format!("{key} finds {row} of {name}{note}")
            }
        };
        Explanation::passed("looked up by").because(reason)
    }

    fn derive(&self, columns: &mut Derivations) {
        let found = |(nth, column): (usize, &usize)| {
            let rule = self
                .rules
                .in_words(nth, &self.shape.schema, &columns.matching());
            Derivation::new(rule, columns.stored(&self.table, self.shape.name(*column)))
        };
        columns.add(Vec::from_iter(
            self.rules.returns.iter().enumerate().map(found),
        ));
    }

    fn near_miss(&self, executed: &ExecutedStep, row: usize) -> String {
        let rows = executed
            .notes::<Notes>()
            .and_then(|it| it.database.read_table(&self.table).ok());
        let key = self.stream.key(executed.input(), row);
        rows.map_or(String::new(), |rows| self.rules.near_miss(&key, &rows))
    }

    fn consulted(&self, through: &RowsThroughStep) -> Option<(Rc<dyn Lineage>, RowSet)> {
        let notes = through.executed.notes::<Notes>();
        let notes = notes.filter(|_| through.output == Some(0))?;
        let found = through
            .rows
            .iter()
            .filter_map(|row| notes.found.get(*row as usize));
        Some((notes.lineage.clone(), row_set(found.map(|row| row as u32))))
    }

    fn playback(&self, executed: &ExecutedStep, _: usize, number: usize) -> Playback {
        Playback::of_input_row(executed, number)
    }
}

impl Lower for TableLookup {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let mut rows = match lower.database()?.rows(&self.table)? {
            plan::Query::Select(all) if all.from.iter().any(|it| *all == plan::Select::all(it)) => {
                all.from.expect("it has been looked at")
            }
            rows => plan::Source::stage("view_rows", rows),
        };
        if !self.order.is_empty() {
            let sorted = plan::Select::all(&rows).sorted(lowering::sort_keys(&rows, &self.order)?);
            rows = plan::Source::stage("sorted", sorted);
        }
        let rows = rows.aliased(&lowering::alias(&self.rules.reference, &lower.input()));
        self.stream.lower(&self.rules, &rows, lower)
    }
}
