//! Finds the first rows past a bound through an index, as a loop that walks a table asks for them:
//! `SELECT MIN(id) FROM t WHERE id > @last`, or the same with `TOP` and `ORDER BY`.

use rowplay_ops::{collation::Collation, matcher::Comparison};

use super::{Executor, Frame, Term, seek::position};
use crate::{
    Result, collation,
    plan::{Aggregate, Aggregator, Expr, Limit, Node, Operator, Plan, Test},
};

/// How many more rows than are wanted are looked at, since some may be gone or fail other conditions.
const SPARE_ROWS: usize = 32;

impl Executor<'_> {
    /// Enough of the input's rows for it.
    pub(super) fn run_for_aggregate(
        &mut self,
        input: &Plan,
        aggregate: &Aggregate,
    ) -> Result<Frame> {
        if let ([(_, call)], [], None) = (
            &aggregate.calls[..],
            &aggregate.keys[..],
            aggregate.outer_row,
        ) && matches!(call.aggregator, Aggregator::Min | Aggregator::Max)
            && let Some(rows) =
                self.first_rows(input, &call.args[0], call.aggregator == Aggregator::Max, 1)?
        {
            return Ok(rows);
        }
        self.run(input)
    }

    /// The same for a limit.
    pub(super) fn run_for_limit(&mut self, input: &Plan, limit: &Limit) -> Result<Frame> {
        if let (Some(key), Some(count), None) =
            (limit.order.first(), limit.plain_count(), limit.outer_row)
            && let Some(rows) = self.first_rows(input, &key.expr, key.descends, count)?
        {
            return Ok(rows);
        }
        self.run_enough(input, limit)
    }

    /// The plan's rows up to some value of `key`, if an index gives at least `count` of them.
    fn first_rows(
        &mut self,
        plan: &Plan,
        key: &Expr,
        descends: bool,
        count: usize,
    ) -> Result<Option<Frame>> {
        let (Operator::Filter(conditions), [table]) = (&plan.operator, &plan.inputs[..]) else {
            return Ok(None);
        };
        let is_plain = self.traces.is_none()
            && collation::of(key.ty, self.dialect) == Collation::EXACT
            && !conditions.iter().any(Expr::is_volatile);
        let (Operator::Scan(scan), Some(id), true) = (&table.operator, key.column(), is_plain)
        else {
            return Ok(None);
        };
        let terms = conditions
            .iter()
            .filter_map(|it| Term::of(it, |side| side == key, Expr::is_fixed));
        let terms = Vec::from_iter(terms.filter(Term::is_exact_bound));
        // A bound that fails is left to the filter, where something may guard it.
        let bounds = terms
            .iter()
            .map(|it| Some((it.test.comparison, self.value(it.sides[1]).ok()?)));
        let bounds = bounds
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty());
        let Some((column, bounds)) = position(scan, id).zip(bounds) else {
            return Ok(None);
        };
        let nth = count.saturating_add(SPARE_ROWS);
        let Some(last) = self
            .store
            .rows(scan.table)
            .nth_within(column, &bounds, nth, descends)?
        else {
            return Ok(None);
        };
        let comparison = if descends {
            Comparison::GreaterOrEqual
        } else {
            Comparison::LessOrEqual
        };
        let test = Test {
            comparison,
            ..terms[0].test
        };
        let near = Expr::condition(Node::Compare(test), vec![key.clone(), Expr::literal(last)]);
        let conditions = Vec::from_iter([near].into_iter().chain(conditions.iter().cloned()));
        let (rows, _) = self.filter(table, &conditions, &[])?;
        Ok((rows.len >= count).then_some(rows))
    }
}
