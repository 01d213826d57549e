//! The types that operators take and give.

use rowplay_model::{Diagnostic, Dialect, Span};
use rowplay_table::{Type, Value};

use super::Checker;
use crate::{
    kernels::numbers::{Arithmetic, negate, truth},
    run::operators::from_truth,
    syntax::{Operand, Operator, Syntax, Unary},
    tree::{Link, Node, NodeKind, Operation, unsized_type},
    typing::{Checked, Context, Want},
};

impl Checker<'_, '_> {
    pub(super) fn unary(&mut self, unary: Unary, inner: &Syntax, span: &Span) -> Checked {
        let value = self.node(inner)?;
        self.context.unary(unary, value, span)
    }

    pub(super) fn chain(&mut self, first: &Syntax, rest: &[Operand]) -> Checked {
        let first = Box::new(self.node(first)?);
        let mut links: Vec<Link> = Vec::with_capacity(rest.len());
        for operand in rest {
            let right = self.node(&operand.right)?;
            self.context.add_link(&first, &mut links, operand, right)?;
        }
        let (ty, span) = so_far(&first, &links);
        let span = span.clone();
        Ok(Node::new(NodeKind::Chain(first, links), ty, &span))
    }

    pub(super) fn choice(&mut self, [test, then, other]: &[Syntax; 3], span: &Span) -> Checked {
        let parts = [self.node(test)?, self.node(then)?, self.node(other)?];
        self.context.choice("? :", parts, span)
    }
}

fn so_far<'n>(first: &'n Node, links: &'n [Link]) -> (Type, &'n Span) {
    let last = links.last();
    last.map_or((first.ty, &first.span), |link| (link.ty, &link.span))
}

impl Context<'_> {
    fn unary(self, unary: Unary, value: Node, span: &Span) -> Checked {
        let (who, want) = match unary {
            Unary::Plus => ("+", Want::Number),
            Unary::Minus => ("-", Want::Number),
            Unary::Not => (self.either("NOT", "!"), Want::Truth),
            Unary::Complement => ("~", Want::Integer),
        };
        let value = self.fit(who, want, value).map_err(|error| match unary {
            Unary::Not => error.hint(format!(
                "{who} applies only to the value next to it, so put a comparison in brackets"
            )),
            _ => error,
        })?;
        let (ty, truth_type) = (value.ty, self.truth());
        let operation = Operation::Unary(unary);
        Ok(match unary {
            Unary::Plus => Node {
                span: span.clone(),
                ..value
            },
            Unary::Minus => value.map(operation, ty, span, |a| negate(a.get(0))),
            Unary::Complement => value.map(operation, Type::Integer, span, |a| {
                Ok(Value::Integer(!a.whole(0)))
            }),
            Unary::Not => value.map(operation, truth_type, span, move |a| {
                Ok(from_truth(truth(a.get(0)) == Some(false), truth_type))
            }),
        })
    }

    fn add_link(
        self,
        first: &Node,
        links: &mut Vec<Link>,
        operand: &Operand,
        right: Node,
    ) -> Checked<()> {
        let ty = self.binary(operand, [so_far(first, links), (right.ty, &right.span)])?;
        links.push(Link {
            operator: operand.operator,
            span: first.span.start..right.span.end,
            right,
            ty,
        });
        Ok(())
    }

    fn binary(self, operand: &Operand, sides: [(Type, &Span); 2]) -> Checked<Type> {
        use Arithmetic::*;
        let (operator, [left, right]) = (operand.operator, sides);
        let who = &self.source[operand.operator_span.clone()];
        let ssis = self.dialect() == Dialect::Ssis;
        let wider = left.0.widen(right.0).map(unsized_type);
        let common = || wider.ok_or_else(|| self.clash(who, left, right));
        let both = |want| match sides.into_iter().find(|(ty, _)| !self.accepts(want, *ty)) {
            Some(side) => Err(self.mismatch_at(who, want, side)),
            None => Ok(()),
        };
        let misspelt = |ours: &str| {
            let message = format!(
                "{} joins text with {ours}, not {who}",
                self.dialect().title()
            );
            let error = Diagnostic::error(message).span(operand.operator_span.clone());
            Err(error.fix_by_writing(ours))
        };
        let texts = sides.iter().filter(|(ty, _)| ty.is_text()).count();
        let words = sides.iter().any(|(_, span)| self.is_words(span));
        match operator {
            Operator::Concatenate => Ok(Type::TEXT),
            Operator::Compare(_) => common().map(|_| self.truth()),
            Operator::Or | Operator::Bits(_) if ssis && texts == 2 => misspelt("+"),
            Operator::And | Operator::Or => both(Want::Truth).map(|()| self.truth()),
            Operator::Bits(_) => both(Want::Integer).map(|()| Type::Integer),
            Operator::Arithmetic(Add) if ssis && texts > 0 => both(Want::Text).map(|()| Type::TEXT),
            Operator::Arithmetic(Add) if texts == 2 || words => misspelt("||"),
            Operator::Arithmetic(Add | Subtract) if left.0.is_time() || right.0.is_time() => {
                let error = Diagnostic::error(format!("{who} does not work on dates"));
                Err(error.span(left.1.start..right.1.end).hint(self.either(
                    "write ADD_TO_DATE(date, 'DD', days), or DATE_DIFF(later, earlier, 'DD')",
                    "write DATEADD(\"dd\", days, date), or DATEDIFF(\"dd\", earlier, later)",
                )))
            }
            Operator::Arithmetic(Remainder) if ssis => both(Want::Integer).map(|()| Type::Integer),
            Operator::Arithmetic(Divide) if !ssis => both(Want::Number).map(|()| Type::Float),
            Operator::Arithmetic(_) => both(Want::Number).and_then(|()| common()),
        }
    }
}
