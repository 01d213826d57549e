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

const SPENT: &str = "the sequence has no number left";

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
                None => run.errors.reject(row, SPENT)?,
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
        let (input, n) = (lower.input(), Expr::integer);
        let number = Expr::row_number(Vec::new(), lowering::in_order(&input));
        let first = self.first_number(lower)?;
        let value = match (self.end.filter(|_| self.cycle), first.integer_value()) {
            (Some(end), Some(_)) => {
                let count =
                    (end.abs_diff(self.start) / self.increment.unsigned_abs()).saturating_add(1);
                let count = n(count.try_into().unwrap_or(i64::MAX));
                first + (number - n(1)).remainder(count) * n(self.increment)
            }
            (Some(_), None) => {
                return Err("it both carries on from a table and starts again".into());
            }
            (None, Some(first)) if let Some(before) = first.checked_sub(self.increment) => {
                n(before) + number * n(self.increment)
            }
            (None, _) => first + (number - n(1)) * n(self.increment),
        };
        let name = lower.executed.shapes[0].name(input.schema.len());
        let rows = match self.end.filter(|_| !self.cycle) {
            None => lower.sound_rows(&input, Vec::new()).adding(name, value),
            Some(end) => {
                let all =
                    plan::Source::stage("numbered", plan::Select::all(&input).adding(name, value));
                let is_past = match self.increment > 0 {
                    true => all.last_column().above(n(end)),
                    false => all.last_column().below(n(end)),
                };
                lower.sound_rows(&all, vec![plan::Fault::new(is_past, Expr::text(SPENT))])
            }
        };
        lower.rows(rows);
        Ok(())
    }
}

impl Sequence {
    /// As [`Sequence::after_furthest`].
    fn first_number(&self, lower: &mut LowerContext) -> Result<Expr> {
        use plan::{Aggregator, Comparison, Relation, Statement};
        let start = Expr::integer(self.start);
        let Some((table, column)) = &self.after else {
            return Ok(start);
        };
        let database = lower.database()?;
        if database.sample.table(table)?.is_none() {
            return Ok(start);
        }
        let mut definition = database.rules(table)?.table;
        let table = definition.source.clone();
        let is_there = lower
            .script
            .statements()
            .rev()
            .find_map(|it| match (it, &table.relation) {
                (Statement::Create(made), own) if made.source.relation == *own => Some(true),
                (Statement::Drop(name), Relation::Table(own)) if name == own => Some(false),
                _ => None,
            });
        // On the first run, the step that fills the table has yet to create it.
        if is_there != Some(true) {
            definition.may_exist = true;
            lower.statement(Statement::Create(definition));
        }
        let (furthest, reaches) = match self.increment > 0 {
            true => (Aggregator::Max, Comparison::GreaterOrEqual),
            false => (Aggregator::Min, Comparison::LessOrEqual),
        };
        let used = table.column(
            table
                .schema
                .find(column)
                .ok_or("its table has no such column")?,
        );
        let used = plan::Aggregate::new(furthest)
            .of([used.clone()], used.ty)
            .cast(Type::Integer);
        let next = used.clone() + Expr::integer(self.increment);
        let first = [(
            "first".into(),
            used.compare(reaches, start.clone()).choose(next, start),
        )];
        let first = plan::Select::all(&table).grouped(Vec::new()).giving(first);
        Ok(Expr::subquery(plan::Question::Value, first, Vec::new()))
    }
}
