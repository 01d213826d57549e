//! A call that is being lowered.

use rowplay_model::Diagnostic;
use rowplay_plan::{Expr, Fallible, Fault, Function};
use rowplay_table::{Type, Value};

use crate::{
    lower::{Lowered, walker::Walker},
    tree::{Apply, Node},
};

/// The places of a decimal that is made of text or a float, if the pipeline's data has none.
const USUAL_PLACES: u8 = 6;

pub(super) struct Call<'c, 'w, 'h> {
    pub walker: &'c mut Walker<'w, 'h>,
    pub node: &'c Node,
    pub apply: &'c Apply,
    pub args: Vec<Expr>,
}

pub(super) fn int(integer: i64) -> Expr {
    Expr::integer(integer)
}

pub(super) fn text(text: &str) -> Expr {
    Expr::text(text)
}

/// A function that gives text.
pub(super) fn textual(function: Function, args: impl Into<Vec<Expr>>) -> Expr {
    Expr::call(function, args, Type::TEXT)
}

/// A function that gives an integer.
pub(super) fn counted(function: Function, args: impl Into<Vec<Expr>>) -> Expr {
    Expr::call(function, args, Type::Integer)
}

impl<'c, 'w, 'h> Call<'c, 'w, 'h> {
    pub fn new(
        walker: &'c mut Walker<'w, 'h>,
        node: &'c Node,
        apply: &'c Apply,
        args: Vec<Expr>,
    ) -> Self {
        Call {
            walker,
            node,
            apply,
            args,
        }
    }

    pub fn count(&self) -> usize {
        self.args.len()
    }

    pub fn arg(&self, at: usize) -> Expr {
        self.args[at].clone()
    }

    pub fn arg_or(&self, at: usize, absent: Expr) -> Expr {
        self.args.get(at).cloned().unwrap_or(absent)
    }

    /// An argument that can be repeated.
    pub fn shared(&mut self, at: usize) -> Expr {
        self.args[at] = self.walker.shared(self.arg(at));
        self.arg(at)
    }

    pub fn all_shared(&mut self) -> Vec<Expr> {
        (0..self.count()).map(|at| self.shared(at)).collect()
    }

    /// A function of all its arguments.
    pub fn plainly(&self, function: Function) -> Expr {
        Expr::call(function, self.args.clone(), self.node.ty.without_size())
    }

    /// The value of an argument that is the same on every row. The export then holds only for the
    /// values that its variables have.
    pub fn known(&mut self, at: usize) -> Option<Value<'static>> {
        if let Some(value) = self.args.get(at)?.value() {
            return Some(value.clone());
        }
        let node = &self.apply.arguments[at];
        let value = node.fixed_value()?;
        node.variables()
            .iter()
            .for_each(|it| self.walker.lowering.host.fix(it));
        self.args[at] = Expr::literal(value.borrowed());
        Some(value)
    }

    /// The same, or else a refusal. It is NULL if it was left out.
    pub fn fixed(&mut self, at: usize, what: &str) -> Lowered<Value<'static>> {
        match self.known(at) {
            None if at < self.count() => {
                Err(self.refusal(&format!("takes its {what} from each row")))
            }
            value => Ok(value.unwrap_or_default()),
        }
    }

    /// What a fixed text is read into.
    pub fn read<T>(
        &mut self,
        at: usize,
        what: &str,
        read: fn(&str) -> Result<T, String>,
    ) -> Lowered<T> {
        let value = self.fixed(at, what)?;
        read(value.as_text().unwrap_or_default()).map_err(|cause| self.because(cause.into()))
    }

    /// `why` finishes a sentence that starts with the call.
    pub fn refusal(&self, why: &str) -> Diagnostic {
        self.walker.refusal(&self.node.span, why)
    }

    pub fn because(&self, cause: Diagnostic) -> Diagnostic {
        self.refusal(&format!("has no query: {}", cause.message))
    }

    pub fn unknown(&self) -> Lowered {
        Err(self.refusal("is a function that the engines lack"))
    }

    /// Whether no argument is NULL, but for those that a test would not hold without.
    pub fn are_present(&mut self, test: &Expr) -> Expr {
        let is_read = |arg: &Expr| {
            let mut is_found = false;
            test.walk(&mut |part| is_found |= part == arg);
            is_found
        };
        let others = Vec::from_iter((0..self.count()).filter(|at| !is_read(&self.args[*at])));
        Expr::all(
            others
                .into_iter()
                .map(|at| match self.args[at].is_never_null() {
                    true => Expr::boolean(true),
                    false => self.shared(at).is_present(),
                }),
        )
    }

    /// The test must not be true where an argument that it reads is NULL.
    pub fn fail(&mut self, when: Expr, message: Expr) {
        self.take(Fallible::from(Expr::null(Type::Null)).failing(when, message));
    }

    pub fn take(&mut self, fallible: Fallible) -> Expr {
        for Fault {
            mut when,
            message,
            aborts,
        } in fallible.faults
        {
            if self.apply.strict && self.count() > 1 {
                when = self.are_present(&when).and(when);
            }
            self.walker.fail(
                Fault {
                    when,
                    message,
                    aborts,
                },
                &self.node.span,
            );
        }
        fallible.value
    }

    /// A position or a count, which fails where it is too low.
    pub fn at_least(&mut self, at: usize, least: i64, what: &str) -> Expr {
        let number = self.shared(at);
        let words = text(&format!("the {what} must be at least {least}, not "));
        self.fail(
            number.clone().below(int(least)),
            Expr::concatenate([words, number.clone().printed()]),
        );
        self.raised(number, least)
    }

    /// A position or a count that is not below `least`, and that the engines take.
    pub fn raised(&mut self, number: Expr, least: i64) -> Expr {
        if let Some(known) = number.integer_value() {
            return int(known.clamp(least, 1 << 30));
        }
        let number = self.walker.shared(number);
        number.clone().below(int(least)).choose(int(least), number)
    }

    /// Part of the first argument. A start below 1 is as 1, and a length below 0 as 0.
    pub fn substring(&mut self, start: Expr, length: Option<Expr>) -> Expr {
        let mut args = vec![self.arg(0), self.raised(start, 1)];
        args.extend(length.map(|it| self.raised(it, 0)));
        textual(Function::Substring, args)
    }

    /// An argument as Rowplay prints it.
    pub fn printed(&mut self, at: usize) -> Lowered {
        self.walker.printed(&self.apply.arguments[at], self.arg(at))
    }

    /// How many places its result needs, if that is a decimal of no fixed scale.
    pub fn places(&self) -> u8 {
        let is_needed = self.node.ty == Type::DECIMAL
            && !matches!(self.args[0].ty, Type::Integer | Type::Decimal(_));
        let least = if self.args[0].ty == Type::Float {
            16
        } else {
            0
        };
        let seen = is_needed.then(|| self.walker.places(self.node)).flatten();
        seen.unwrap_or(USUAL_PLACES).max(least)
    }

    /// The first argument, by the rules of [`Value::convert`].
    pub fn converted(&mut self, ty: Type) -> Lowered {
        let converted = self.converting(ty)?;
        Ok(self.take(converted))
    }

    pub fn converting(&mut self, ty: Type) -> Lowered<Fallible> {
        if ty.is_text() {
            self.args[0] = self.printed(0)?;
        }
        let places = self.places();
        let converted = self.arg(0).convert_within(ty, places);
        Ok(match converted.faults.is_empty() {
            true => converted,
            false => self.shared(0).convert_within(ty, places),
        })
    }

    /// The greatest or the least of its arguments, or NULL if any is.
    pub fn extreme(&mut self, function: Function) -> Expr {
        let args = self.all_shared();
        let ty = args
            .iter()
            .map(|it| it.ty)
            .fold(Type::Null, rowplay_plan::common_type);
        let are_present = Expr::all(args.iter().map(Expr::is_present));
        Expr::call(function, args, ty).only_if(are_present)
    }

    /// The argument at the position that the first gives, or NULL.
    pub fn chosen(&mut self) -> Expr {
        let index = self.shared(0);
        let arm = |at: usize| (index.clone().equals(int(at as i64)), self.arg(at));
        Expr::case((1..self.count()).map(arm), Expr::null(self.node.ty))
    }
}
