use rowplay_table::{ArrayBuilder, Schema};

use super::prelude::*;
use crate::{
    database::Database,
    sql_text::{detached, quoted},
    step::SortKey,
};

pub struct Sequence {
    start: i64,
    increment: i64,
    end: Option<i64>,
    cycle: bool,
    /// The table and the column whose furthest value it carries on from.
    after: Option<(String, String)>,
}

impl Transformation for Sequence {
    const ABOUT: Description = Description {
        kind: "sequence",
        title: "Sequence",
        group: Group::Shape,
        icon: "list-ordered",
        help: "Numbers the rows, going round in a cycle or on from a table's highest key if asked.",
        known_as: [
            "Sequence Generator",
            "Script Component (row number)",
            "Add sequence",
        ],
        takes: Takes::One,
        can_fail: true,
        example: r#"
[[steps]]
name = "Cards"
kind = "generate_rows"
count = 4

[[steps]]
name = "Deal"
kind = "sequence"
from = ["Cards"]
column = "HAND"
end = 3
cycle = true

[[checks]]
output = "Deal"
expect = """
N,HAND
1,1
2,2
3,3
4,1
"""
"#,
    };

    fn fields() -> Vec<Field> {
        let number = |key, label, default, help| {
            Field::optional(key, label, Control::Integer(default), help)
        };
        vec![
            Field::required(
                "column",
                "New column",
                Control::NewColumn,
                "The name of the column of numbers.",
            ),
            number("start", "Start", Some(1), "The first number."),
            number(
                "increment",
                "Increment",
                Some(1),
                "What is added for each row.",
            ),
            number(
                "end",
                "End",
                None,
                "The last number; a row past it is a row error.",
            ),
            Field::optional(
                "cycle",
                "Cycle",
                Control::Flag,
                "Starts again after the end.",
            ),
            Field::optional(
                "after_table",
                "Continue from table",
                Control::Table,
                "Carries on after this table's highest key.",
            ),
            Field::optional(
                "after_column",
                "Its key column",
                Control::Column(Columns::Offered),
                "By default, the one named like the new column.",
            ),
            fields::connection(),
        ]
    }

    fn start(_: &StartContext) -> Vec<(&'static str, Setting)> {
        vec![("column", "NEXTVAL".into())]
    }

    fn check(check: &mut CheckContext) -> Result<Self> {
        let [start, increment, end, cycle] =
            ["start", "increment", "end", "cycle"].map(|key| check.option(key));
        let sequence = Sequence {
            start: start.integer().unwrap_or(1),
            increment: increment.integer().unwrap_or(1),
            end: end.integer(),
            cycle: cycle.flag(),
            after: check_table(check)?,
        };
        if sequence.increment == 0 {
            return Err(increment.error("with an increment of 0, every row would get one number"));
        } else if sequence.cycle && sequence.end.is_none() {
            return Err(end.error("a cycle needs an end"));
        } else if sequence.is_past_end(sequence.start) {
            return Err(end.error(format!(
                "the end comes before the start, {}",
                sequence.start
            )));
        }
        let name = check.option("column").text();
        let mut shape = check
            .input()
            .passed()
            .adding([NewColumn::new(name, Type::Integer)]);
        if shape.order.is_empty() && !sequence.cycle {
            shape.order = SortKey::all([(shape.schema.len() - 1, sequence.increment < 0)]);
        }
        check.output(shape);
        check.summary(match &sequence.after {
            Some((table, _)) => format!("{name} after {table}"),
            None => format!("{name} from {}", sequence.start),
        });
        Ok(sequence)
    }

    async fn run(&self, run: &mut RunContext<'_>) -> Result<Vec<Rows>> {
        let mut next = match &self.after {
            Some((table, column)) => self.after_furthest(&*run.database()?, table, column)?,
            None => Some(self.start),
        };
        let mut numbers = ArrayBuilder::with_capacity(Type::Integer, run.input().len());
        for row in 0..run.input().len() {
            next = next
                .filter(|next| !self.is_past_end(*next))
                .or(self.cycle.then_some(self.start));
            match next {
                Some(number) => numbers.push(Value::Integer(number))?,
                None => run.errors.reject(row, "the sequence has no number left")?,
            }
            next = next.and_then(|number| number.checked_add(self.increment));
        }
        Ok(vec![run.survivors().adding([numbers.finish()])])
    }
}

impl Explain for Sequence {
    fn explain(&self, through: &RowsThroughStep) -> Explanation {
        Explanation::passed("numbered by").because(through.new_values())
    }
}

impl Sequence {
    fn is_past_end(&self, number: i64) -> bool {
        self.end
            .is_some_and(|end| number.cmp(&end) == self.increment.cmp(&0))
    }

    /// The first number to give, unless the table has used them all.
    fn after_furthest(
        &self,
        database: &dyn Database,
        table: &str,
        column: &str,
    ) -> Result<Option<i64>> {
        let Some(table) = database.table(table)? else {
            return Ok(Some(self.start));
        };
        let furthest = if self.increment > 0 { "MAX" } else { "MIN" };
        let sql = format!(
            "SELECT {furthest}({}) FROM {}",
            quoted(column),
            quoted(&table.name)
        );
        let found = database.query(&sql).map_err(detached)?;
        Ok(
            match found.column(0).get(0).convert_without_loss(Type::Integer)? {
                Value::Integer(used) if used.cmp(&self.start) != 0.cmp(&self.increment) => {
                    used.checked_add(self.increment)
                }
                _ => Some(self.start),
            },
        )
    }
}

fn check_table(check: &mut CheckContext) -> Result<Option<(String, String)>> {
    let (table, column) = (check.option("after_table"), check.option("after_column"));
    if !table.is_set() {
        return Ok(None);
    }
    let column = if column.is_set() {
        column
    } else {
        check.option("column")
    };
    let is_target = |step: rowplay_model::Step| {
        let target = step.settings.get("table").and_then(Setting::as_text);
        step.from().len() > 0 && target.is_some_and(|target| table.is(target))
    };
    match fields::existing_table(&table, &*check.reads_database()?) {
        Ok(info) => {
            let schema: Schema = info.columns.into_iter().map(|it| it.field).collect();
            check.offer(&Shape::new(schema.clone()));
            let found = column.column(&schema);
            let elsewhere = |_| {
                let option = check.option("after_column");
                let error = option.error(format!("{} has no column {}", info.name, column.text()));
                error.hint(format!("choose from {}", names::list(schema.names(), "or")))
            };
            let key = &schema[found.map_err(elsewhere)?];
            if !key.ty.is_number() {
                return Err(column.error(format!("{} is {}, not a number", key.name, key.ty)));
            }
        }
        // On the first run, the step that fills the table has yet to create it.
        Err(_) if check.pipeline.steps().any(is_target) => {}
        Err(error) => return Err(error),
    }
    Ok(Some((table.text().into(), column.text().into())))
}

impl Lower for Sequence {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        if self.after.is_some() {
            return Err("it reads a table".into());
        }
        let input = lower.input();
        let number = Expr::row_number(Vec::new(), lowering::in_order(&input));
        let [start, increment] = [self.start, self.increment].map(Expr::integer);
        let end = self.end.unwrap_or(if self.increment > 0 {
            i64::MAX
        } else {
            i64::MIN
        });
        let count = (i128::from(end) - i128::from(self.start)) / i128::from(self.increment) + 1;
        // No table is so long.
        let count = i64::try_from(count)
            .ok()
            .filter(|it| *it < 1 << 48)
            .map(Expr::integer);
        let nth = |number: Expr| match self.start.checked_sub(self.increment) {
            Some(before) => Expr::integer(before) + number * increment.clone(),
            None => start.clone() + (number - Expr::integer(1)) * increment.clone(),
        };
        let (rows, value) = match count {
            None => (lower.sound_rows(&input, Vec::new()), nth(number)),
            Some(count) if self.cycle => {
                let before = (number - Expr::integer(1)).remainder(count);
                (
                    lower.sound_rows(&input, Vec::new()),
                    start.clone() + before * increment.clone(),
                )
            }
            Some(count) => {
                let numbered = plan::Select::all(&input).adding("row_number", number);
                let numbered = plan::Source::stage("numbered", numbered);
                let message = Expr::text("the sequence has no number left");
                let spent = plan::Fault::new(numbered.last_column().above(count), message);
                let mut rows = lower.sound_rows(&numbered, vec![spent]);
                rows.columns.pop();
                (rows, nth(numbered.last_column()))
            }
        };
        lower.rows(rows.adding("number", value));
        Ok(())
    }
}
