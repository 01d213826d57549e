//! A pivot as a group with a filtered aggregate for each new column.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, Select, Source, Statement, Window, WindowFunction,
};

use super::Pivot;
use crate::{
    step::OnError,
    steps::{common::fields::OnMultiple, prelude::*},
};

impl Lower for Pivot {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let (mut rows, mut faults) = (lower.input(), Vec::new());
        let allows_one = self.on_multiple == OnMultiple::Error;
        if allows_one && lower.on_error == OnError::Stop {
            let listed = Select::all(&rows).filtered(self.is_listed(&rows)?);
            let message = format!("two rows fill one cell of {}", lower.outputs[0].reference);
            let repeated = lowering::repeated(listed, self.cell(&rows)?, &message);
            lower.statement(Statement::Require(repeated.into()));
        } else if allows_one {
            rows = self.with_first_rows(&rows)?;
            let [number, first] = lowering::added(&rows, &lower.input());
            let message = Expr::concatenate([
                Expr::text("row "),
                first
                    .clone()
                    .printed()
                    .followed_by(" has filled this group's cell for "),
                rows.column(self.name_column)
                    .quoted()
                    .followed_by(" already"),
            ]);
            faults.push(Fault::new(
                self.is_listed(&rows)?.and(number.above(first)),
                message,
            ));
        }
        if !self.skips_unlisted {
            let name = rows.column(self.name_column).quoted();
            let message = name.followed_by(" is not among the new columns");
            faults.push(Fault::new(self.is_listed(&rows)?.is_not_true(), message));
        }

        let of_row = |aggregator, value: Expr, filter: Option<Expr>| {
            let mut aggregate = Aggregate::new(aggregator);
            aggregate.filter = filter.map(Box::new);
            if aggregator != Aggregator::Max {
                aggregate.order = lowering::in_order(&rows);
            }
            aggregate.of([value.clone()], value.ty)
        };
        let keys = lowering::keys(&rows, &self.group_by, self.collation)?;
        let shown = |((name, value), key): ((String, Expr), &Expr)| match value == *key {
            true => (name, value),
            false => (name, of_row(Aggregator::First, value, None)),
        };
        let shown = lowering::columns(&rows, &self.group_by)
            .into_iter()
            .zip(&keys)
            .map(shown);
        let mut pivoted = lower.sound_rows(&rows, faults).giving(shown);
        let aggregator = match self.on_multiple {
            OnMultiple::Error => Aggregator::Max,
            OnMultiple::First => Aggregator::First,
            OnMultiple::Last => Aggregator::Last,
        };
        let (names, name) = self.new_columns.lower(rows.column(self.name_column))?;
        for listed in names {
            let (value, filter) = (rows.column(self.value_column), name.clone().equals(listed));
            pivoted = pivoted.adding("cell", of_row(aggregator, value, Some(filter)));
        }
        pivoted.having = keys
            .is_empty()
            .then(|| lowering::count().above(Expr::integer(0)));
        lower.rows(pivoted.grouped(keys));
        Ok(())
    }
}

impl Pivot {
    fn is_listed(&self, rows: &Source) -> Result<Expr> {
        let (names, name) = self.new_columns.lower(rows.column(self.name_column))?;
        Ok(name.among(names))
    }

    /// What tells apart the cells that rows fill.
    fn cell(&self, rows: &Source) -> Result<Vec<Expr>> {
        let columns = [&self.group_by[..], &[self.name_column]].concat();
        lowering::keys(rows, &columns, self.collation)
    }

    /// With each row's number, and that of the first row for its cell.
    fn with_first_rows(&self, rows: &Source) -> Result<Source> {
        let number = Expr::row_number(Vec::new(), lowering::in_order(rows));
        let rows = Source::stage("numbered", Select::all(rows).adding("row_number", number));
        let least = WindowFunction::Aggregate(Aggregate::new(Aggregator::Min));
        let first = Window::new(least, self.cell(&rows)?, Vec::new());
        let first = first.of([rows.last_column()], Type::Integer);
        Ok(Source::stage(
            "placed",
            Select::all(&rows).adding("first_row", first),
        ))
    }
}
