//! Functions that remember earlier rows: running totals, and those that set variables.

use rowplay_plan::{Aggregate, Aggregator, Expr, Frame, Function, WindowFunction, decimal_type};
use rowplay_table::{Decimal, Type};

use super::{Given, Lowered, nodes::reads_previous, walker::Walker};
use crate::{
    Setter,
    tree::{Assign, Node, RunningTotal},
};

/// The type of a sum of such values.
pub(super) fn sum_type(value: &Expr) -> Type {
    match value.ty {
        Type::Decimal(_) => decimal_type(Decimal::MAX_DIGITS, value.digits().1),
        ty => ty,
    }
}

impl Walker<'_, '_> {
    /// An aggregate of the rows so far.
    pub fn running(&self, aggregator: Aggregator, value: Expr, partition: Vec<Expr>) -> Expr {
        self.running_within(Frame::SO_FAR, aggregator, value, partition)
    }

    fn running_within(&self, frame: Frame, how: Aggregator, value: Expr, by: Vec<Expr>) -> Expr {
        let window = self.so_far(WindowFunction::Aggregate(Aggregate::new(how)), by);
        let (window, ty) = (window.framed(frame), value.ty);
        match how {
            Aggregator::Count if value.is_never_null() => window.of([], Type::Integer),
            Aggregator::Count => window.of([value], Type::Integer),
            Aggregator::Average => window.of([value], Type::Float),
            Aggregator::Concatenate => window.of([value, Expr::text("")], Type::TEXT),
            Aggregator::Sum => window.of([value.clone()], sum_type(&value)),
            _ => window.of([value], ty),
        }
    }

    /// The value on the rows that reach this part, and NULL on the others.
    fn where_reached(&mut self, value: Expr, node: &Node) -> Lowered {
        self.remembering += 1;
        let value = value.only_if(self.is_reached());
        match reads_previous(&value) {
            true => Err(self.refusal(&node.span, "builds on what it gave on earlier rows")),
            false => Ok(value),
        }
    }

    pub fn running_total(&mut self, running: &RunningTotal, node: &Node) -> Lowered {
        let value = self.value(&running.value)?;
        let value = self.where_reached(value, node)?;
        let how = match running.average {
            _ if value.is_null() => return Ok(Expr::null(node.ty)),
            true => Aggregator::Average,
            false => Aggregator::Sum,
        };
        let Some(size) = running.window else {
            let total = self.running(how, value, Vec::new());
            return Ok(self.named("total", total));
        };
        // The rows with a number are counted apart, and each other row repeats the last of them.
        let (value, size) = (self.shared(value), size.min(i32::MAX as usize) as i64);
        let frame = Frame::rows(Some(1 - size), Some(0));
        let apart = Vec::from_iter((!value.is_never_null()).then(|| value.clone().null_test()));
        let over = |how| self.running_within(frame, how, value.clone(), apart.clone());
        let total = over(how).only_if(over(Aggregator::Count).equals(Expr::integer(size)));
        let total = self.named("moving", total);
        Ok(match apart.is_empty() {
            true => total,
            false => self.named("latest", self.latest(total)),
        })
    }

    pub fn assign(&mut self, assign: &Assign, node: &Node) -> Lowered {
        let (variable, setter) = (assign.variable.clone(), assign.setter);
        if self.lowering.given.iter().any(|it| it.variable == variable) {
            return Err(self.refusal(
                &node.span,
                "sets a variable that the step sets elsewhere too",
            ));
        }
        let (ty, mut value) = (assign.start.ty(), self.value(&assign.value)?);
        if ty.is_text() {
            value = self.printed(&assign.value, value)?;
        }
        let fitted = self.shared(value).convert_without_loss(ty);
        let fitted = fitted.after(&format!("the variable {variable} is {ty}: "));
        let value = self.take(fitted, &node.span);
        let value = self.where_reached(value, node)?;
        let value = self.shared(value);
        let start = self.lowering.host.variable(&variable);
        let start = start.unwrap_or_else(|| Expr::literal(assign.start.borrowed()));
        let so_far = match setter {
            Setter::Last => self.latest(value.clone()),
            _ => self.running(setter.aggregator(), value.clone(), Vec::new()),
        };
        let held = match setter {
            _ if value.is_null() => start,
            Setter::Last if value.is_never_null() => value.clone(),
            _ => self.named("held", setter.lower(start, so_far)),
        };
        self.lowering.given.push(Given {
            variable,
            setter,
            value,
        });
        Ok(held)
    }
}

impl Setter {
    /// What makes one value of all that rows give.
    pub fn aggregator(self) -> Aggregator {
        match self {
            Setter::Last => Aggregator::Last,
            Setter::Greatest => Aggregator::Max,
            Setter::Least => Aggregator::Min,
            Setter::Count => Aggregator::Sum,
        }
    }

    /// As [`Setter::apply`].
    pub fn lower(self, held: Expr, given: Expr) -> Expr {
        let ty = rowplay_plan::common_type(held.ty, given.ty);
        match self {
            Setter::Last => given.or_else(held),
            Setter::Greatest => Expr::call(Function::Greatest, [held, given], ty),
            Setter::Least => Expr::call(Function::Least, [held, given], ty),
            Setter::Count => held + given.or_else(Expr::integer(0)),
        }
    }
}
