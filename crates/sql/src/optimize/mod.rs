//! Rewrites a plan into one that gives the same rows with less work.

mod decorrelate;
mod estimate;
mod join_order;
mod prune;
mod push_down;

use std::{collections::BTreeSet, mem, rc::Rc};

use rowplay_model::SqlDialect;

pub use decorrelate::{Decorrelation, take_arguments};
pub use estimate::Statistics;
pub use push_down::rejects_nulls;

use crate::plan::{Expr, Id, JoinKind, Node, Operator, Plan, Question, Subquery};

pub struct Optimizer<'a> {
    statistics: &'a dyn Statistics,
    dialect: SqlDialect,
    /// The tables of `WITH` that have had their turn.
    done: BTreeSet<Id>,
    /// Otherwise it changes nothing.
    is_on: bool,
}

impl<'a> Optimizer<'a> {
    pub fn new(statistics: &'a dyn Statistics, dialect: SqlDialect, is_on: bool) -> Optimizer<'a> {
        let done = BTreeSet::new();
        Optimizer {
            statistics,
            dialect,
            done,
            is_on,
        }
    }

    /// Of its columns, only those `needed` are sure to stay.
    pub fn plan(&mut self, plan: &mut Plan, needed: impl IntoIterator<Item = Id>) {
        if !self.is_on {
            return;
        }
        *plan = self.inline(mem::take(plan));
        *plan = self.push_down(mem::take(plan), Vec::new());
        prune::prune(plan, &mut needed.into_iter().collect());
        plan.for_each_operator(&mut |operator| {
            operator.for_each_expr(&mut |expr| self.expr(expr));
            if let Operator::Apply(apply) = operator {
                self.subquery(&mut apply.subquery);
            }
        });
    }

    /// Optimizes its subqueries.
    pub fn expr(&mut self, expr: &mut Expr) {
        if !self.is_on {
            return;
        }
        expr.args.iter_mut().for_each(|arg| self.expr(arg));
        if let Node::Subquery(question, subquery) = &mut expr.node {
            self.subquery(subquery);
            if let (Question::Exists, Some(outer_row)) = (question, subquery.outer_row) {
                stop_at_first_match(&mut subquery.plan, outer_row);
            }
        }
    }

    fn subquery(&mut self, subquery: &mut Subquery) {
        let columns = subquery.columns.iter().map(|column| column.id);
        self.plan(&mut subquery.plan, columns.chain(subquery.outer_row));
    }

    /// A table of `WITH` that is read once becomes part of its reader, so that filters reach it.
    fn inline(&mut self, plan: Plan) -> Plan {
        let Operator::Common(table, columns) = plan.operator else {
            let inputs = plan.inputs.into_iter().map(|input| self.inline(input));
            return Plan::new(plan.operator, inputs.collect());
        };
        let mut own = table.plan.take();
        // What varies is a recursion, which is worth keeping even for one reader.
        if Rc::strong_count(&table) == 1 && !self.done.contains(&table.id) && !own.varies {
            return self.inline(own).renaming(columns);
        }
        if self.done.insert(table.id) {
            self.plan(&mut own, columns.iter().map(|(_, id)| *id));
        }
        table.plan.replace(own);
        Plan::leaf(Operator::Common(table, columns))
    }
}

/// `EXISTS` needs only one match for each outer row.
fn stop_at_first_match(plan: &mut Plan, outer_row: Id) {
    if let Operator::Join(join) = &mut plan.operator
        && join.kind == JoinKind::Inner
    {
        join.kind = JoinKind::Semi;
        if !plan.inputs[0].columns().contains(&outer_row) {
            plan.inputs.reverse();
            join.starts_right ^= true;
        }
    }
}
