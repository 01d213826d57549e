//! Each kind of node.

use rowplay_plan::{self as plan, Expr, Fault, Function, decimal_type};
use rowplay_table::Type;

use super::{
    Lowered, functions,
    operators::{self, compare, truth},
    walker::Walker,
};
use crate::tree::{Decode, Formula, If, Node, NodeKind, Origin, Reference};

/// How many parts a value may have before it becomes a column, and before it is refused if it cannot.
const LONG: usize = 150;
const TOO_LONG: usize = 3000;

/// As the kind of value that its node has. The engines widen where branches meet, but not in a
/// branch that is left alone.
pub(super) fn as_kind(value: Expr, ty: Type) -> Expr {
    match (value.value(), ty) {
        _ if value.ty.without_size() == ty.without_size() => value,
        (Some(_), _) => value.convert(ty.without_size()).value,
        (_, Type::Null) => Expr::null(ty),
        (_, Type::Decimal(_)) => value.cast(decimal_type(19, 0)),
        _ => value.cast(ty),
    }
}

impl<'w> Walker<'w, '_> {
    /// The value of a whole formula, which follows so many variables.
    pub fn formula(&mut self, formula: &'w Formula, set: usize) -> Lowered {
        (self.formula, self.set) = (formula, set);
        self.refuse_long_numbers_among_floats()?;
        let (earlier, remembering) = (self.lowering.faults.len(), self.remembering);
        let value = self.value(&formula.root)?;
        if !formula.null_on_error || self.lowering.faults.len() == earlier {
            return Ok(value);
        }
        if self.remembering > remembering {
            let why = "remembers its rows, and may fail on one and become NULL";
            return Err(self.refusal(&formula.root.span, why));
        }
        let mut nulling = Vec::new();
        for mut fault in self.lowering.faults.split_off(earlier) {
            if fault.aborts {
                fault.when = Fault::any(&nulling).is_not_true().and(fault.when);
                self.lowering.faults.push(fault);
            } else {
                nulling.push(fault);
            }
        }
        let faults = nulling;
        Ok(plan::Fallible { value, faults }.or_null())
    }

    pub fn value(&mut self, node: &Node) -> Lowered {
        let value = match (&node.kind, node.origin.as_deref()) {
            (_, Some(Origin::Clock { is_utc })) => self.lowering.host.now(*is_utc),
            (_, Some(Origin::Applied(apply))) => functions::apply(self, node, apply)?,
            (NodeKind::Constant(value), origin) => match origin {
                Some(Origin::Variable(name)) => self.lowering.host.variable(name),
                _ => None,
            }
            .unwrap_or_else(|| Expr::literal(value.borrowed())),
            (NodeKind::Column(column), _) => self.read(Reference::Column(*column)),
            (NodeKind::Variable(slot), _) => self.read(Reference::Variable(*slot)),
            (NodeKind::Chain(first, links), _) => {
                let mut left = self.value(first)?;
                for link in links {
                    left = operators::link(self, left, link)?;
                    left = self.bounded(as_kind(left, link.ty), node)?;
                }
                left
            }
            (NodeKind::If(choice), _) => self.choice(choice)?,
            (NodeKind::Decode(decode), _) => self.decode(decode)?,
            (NodeKind::Fallback(values), _) => {
                let first = (self.value(&values[0])?, is_null as _);
                let (first, second) = self.assuming(first, |it| it.value(&values[1]))?;
                first.or_else(second)
            }
            (NodeKind::Apply(apply), _) => functions::apply(self, node, apply)?,
            (NodeKind::Lookup(lookup, arguments), _) => self.look_up(*lookup, arguments, node)?,
            (NodeKind::RunningTotal(running), _) => self.running_total(running, node)?,
            (NodeKind::Assign(assign), _) => self.assign(assign, node)?,
            (NodeKind::Fail { message, aborts }, _) => {
                let message = self.value(message)?.unless(Expr::text(""));
                let message = self.shared(message.or_else(Expr::text("no reason was given")));
                let (when, aborts) = (Expr::boolean(true), *aborts);
                self.fail_saying(
                    Fault {
                        when,
                        message,
                        aborts,
                    },
                    &node.span,
                    true,
                );
                Expr::null(node.ty)
            }
        };
        self.bounded(as_kind(value, node.ty), node)
    }

    fn bounded(&mut self, value: Expr, node: &Node) -> Lowered {
        let value = match value.size() > LONG {
            true => self.shared(value),
            false => value,
        };
        match value.size() > TOO_LONG {
            true => Err(self.refusal(&node.span, "reads an earlier row's value too often")),
            false => Ok(value),
        }
    }

    fn choice(&mut self, choice: &If) -> Lowered {
        let mut test = truth(self.value(&choice.test)?);
        let is_strict = choice.strict && !test.is_never_null();
        test = match is_strict {
            true => self.shared(test),
            false => test.into_test(),
        };
        let (test, then) = self.assuming((test, Expr::clone), |it| it.value(&choice.then))?;
        let other = if is_strict {
            is_false
        } else {
            Expr::is_not_true
        };
        let (test, otherwise) = self.assuming((test, other), |it| it.value(&choice.otherwise))?;
        let null = Expr::null(then.ty);
        Ok(match is_strict {
            true => Expr::case([(test.clone(), then), (!test, otherwise)], null),
            false => test.choose(then, otherwise),
        })
    }

    fn decode(&mut self, decode: &Decode) -> Lowered {
        let value = self.value(&decode.value)?;
        let (value, depth) = (self.shared(value), self.lowering.assumptions.len());
        let mut results = Vec::new();
        for (search, result) in &decode.arms {
            let search = self.value(search)?;
            let is_plain = |a: &Expr, b: &Expr| a.is_never_null() && !b.is_null();
            let test = match is_plain(&value, &search) || is_plain(&search, &value) {
                true => compare(value.clone(), plan::Comparison::Equal, search),
                false => value.clone().same_as(search),
            };
            let test = (test.into_test(), Expr::clone as _);
            let (test, result) = self.assuming(test, |it| it.value(result))?;
            self.lowering.pass_over(test);
            results.push(result);
        }
        let otherwise = self.value(&decode.otherwise)?;
        let tests = self.lowering.assumptions.drain(depth..).map(|it| it.0);
        Ok(Expr::case(tests.zip(results), otherwise))
    }

    fn look_up(&mut self, lookup: usize, arguments: &[Node], node: &Node) -> Lowered {
        let arguments = arguments.iter().map(|it| self.value(it));
        let call = (lookup, arguments.collect::<Lowered<Vec<_>>>()?);
        if call.1.iter().any(reads_previous) {
            let why = "looks up what it gave on an earlier row, which no join does";
            return Err(self.refusal(&node.span, why));
        }
        let known = self.found.iter().find(|it| it.0 == call);
        let found = match known {
            Some((_, found)) => found.clone(),
            None => {
                let (host, name) = (self.lowering.host.clone(), format!("{}_found", self.port()));
                let join = |rows: &_, arguments| host.look_up(lookup, rows, arguments);
                let found = self.lowering.sheet.joined(&name, call.1.clone(), join)?;
                self.found.push((call, found.clone()));
                found
            }
        };
        Ok(self.take(found, &node.span))
    }

    /// The first of some values that is not NULL.
    pub fn first_present(values: Vec<Expr>) -> Expr {
        let ty = values.iter().map(|it| it.ty).reduce(plan::common_type);
        match values.len() {
            ..=2 => values.into_iter().reduce(Expr::or_else),
            _ => ty.map(|ty| Expr::call(Function::Coalesce, values, ty)),
        }
        .unwrap_or_else(|| Expr::null(Type::Null))
    }
}

/// Whether it reads a variable whose recurrence is being solved.
pub(super) fn reads_previous(value: &Expr) -> bool {
    value.has(|node| matches!(node, plan::Node::Argument(_)))
}

fn is_null(value: &Expr) -> Expr {
    value.clone().null_test()
}

fn is_false(test: &Expr) -> Expr {
    !test.clone()
}
