//! Queries inside expressions.

use rowplay_model::names;
use rowplay_ops::matcher::Comparison;
use sqlparser::ast::{self, Query};

use super::{Clause, Compiler, Relation};
use crate::{
    Result,
    optimize::{Decorrelation, take_arguments},
    plan::{Attribute, Expr, Node, Operator, Plan, Question, Subquery},
    types::SqlType,
    unsupported,
};

impl Compiler<'_> {
    pub(super) fn inner_query(&mut self, query: &Query) -> Result<Relation> {
        match self.clause() {
            Clause::Definition => Err(
                "a CHECK constraint, a default or a computed column cannot have a subquery".into(),
            ),
            _ => self.query(query),
        }
    }

    /// With its arguments: the outer columns that it reads.
    pub(super) fn subquery(
        &mut self,
        mut plan: Plan,
        columns: Vec<Attribute>,
    ) -> Result<(Subquery, Vec<Expr>)> {
        let (free, mut arguments, mut outer_row) = (plan.free_reads(), Vec::new(), None);
        if let Some(table) = self
            .ctes
            .iter()
            .find(|it| it.recursion().is_some_and(|id| free.contains(&id)))
        {
            return Err(format!("{} cannot be read in a subquery of its own", table.name).into());
        } else if self.is_for_export {
            plan.for_each_operator(&mut |operator| {
                operator.for_each_expr(&mut |it| take_arguments(it, &free, &mut arguments, &[]));
            });
        } else if !free.is_empty() {
            self.spend(plan.extent.size)?;
            let (own, number) = Decorrelation::of(&mut plan, free, &mut self.last_id);
            (arguments, outer_row) = (own, Some(number));
        }
        let id = self.new_id();
        Ok((
            Subquery {
                id,
                plan,
                columns,
                outer_row,
            },
            arguments,
        ))
    }

    fn ask(
        &mut self,
        question: Question,
        mut operands: Vec<Expr>,
        plan: Plan,
        columns: Vec<Attribute>,
    ) -> Result<Expr> {
        let ty = if question == Question::Value {
            columns[0].ty
        } else {
            SqlType::BOOLEAN
        };
        let (subquery, arguments) = self.subquery(plan, columns)?;
        operands.extend(arguments);
        Ok(Expr::new(
            Node::Subquery(question, Box::new(subquery)),
            operands,
            ty,
        ))
    }

    pub(super) fn scalar(&mut self, query: &Query) -> Result<Expr> {
        let mut values = self.scalars(query)?;
        match values.len() {
            1 => Ok(values.remove(0)),
            several => {
                Err(format!("a subquery that stands for one value has {several} columns").into())
            }
        }
    }

    /// The values of a subquery's one row.
    pub(super) fn scalars(&mut self, query: &Query) -> Result<Vec<Expr>> {
        let relation = self.inner_query(query)?;
        let (columns, mut plan) = (relation.attributes(), relation.plan);
        let last = columns.len() - 1;
        let each = columns.into_iter().enumerate().map(|(at, column)| {
            let plan = if at == last {
                std::mem::take(&mut plan)
            } else {
                self.copy_plan(&plan)?
            };
            self.ask(Question::Value, Vec::new(), plan, vec![column])
        });
        each.collect()
    }

    pub(super) fn copy_plan(&mut self, plan: &Plan) -> Result<Plan> {
        self.spend(plan.extent.size).map(|()| plan.clone())
    }

    pub(super) fn exists(&mut self, query: &Query) -> Result<Expr> {
        let mut plan = self.inner_query(query)?.plan;
        while matches!(
            plan.operator,
            Operator::Compute(_) | Operator::Sort(_) | Operator::Distinct(_)
        ) || matches!(&plan.operator, Operator::Limit(it) if it.keeps_a_row())
        {
            plan = plan.inputs.remove(0);
        }
        self.ask(Question::Exists, Vec::new(), plan, Vec::new())
    }

    /// `IN`, and `ANY`.
    pub(super) fn any_row(
        &mut self,
        left: &ast::Expr,
        comparison: Comparison,
        query: &Query,
    ) -> Result<Expr> {
        let (left, relation) = (self.row(left)?, self.inner_query(query)?);
        if relation.columns.len() != left.len() {
            let columns = names::count(relation.columns.len(), "column");
            return Err(format!(
                "the subquery has {columns}, but is compared with {}",
                left.len()
            )
            .into());
        } else if left.len() > 1 && comparison != Comparison::Equal {
            return Err(unsupported(
                "a row of values before ANY or ALL, other than for equality,",
            ));
        }
        let (mut tests, mut operands, mut columns, mut computed) = (vec![], vec![], vec![], vec![]);
        for (left, output) in left.into_iter().zip(&relation.columns) {
            let (test, [left, right]) = self.test(left, comparison, output.column.expr())?;
            let column = self.attribute(&output.name, right.ty);
            tests.push(test);
            operands.push(left);
            columns.push(column.clone());
            computed.push((column, right));
        }
        self.ask(
            Question::Any(tests),
            operands,
            relation.plan.computing(computed),
            columns,
        )
    }

    /// A long list after `IN` is looked through as a subquery's rows are.
    pub(super) fn among_literals(&mut self, left: Expr, items: Vec<Expr>) -> Result<Expr> {
        let items = items
            .into_iter()
            .map(|item| Ok(self.test(left.clone(), Comparison::Equal, item)?.1[1].clone()));
        let mut items = items.collect::<Result<Vec<_>>>()?;
        let ty = self.unify(&mut items)?;
        let (test, [left, _]) = self.test(left, Comparison::Equal, Expr { ty, ..Expr::null() })?;
        let column = self.attribute("the list", ty);
        let rows = items.into_iter().map(|item| vec![item]).collect();
        let plan = Plan::leaf(Operator::Values(vec![column.clone()], rows));
        self.ask(Question::Any(vec![test]), vec![left], plan, vec![column])
    }
}
