//! What lowering keeps track of within a formula, and how it words a fault.

use rowplay_model::{Diagnostic, Dialect, Span};
use rowplay_plan::{Expr, Fallible, Fault, Frame, Function, Window, WindowFunction};
use rowplay_table::{Decimal, Type, Value};

use super::{Lowered, Lowering};
use crate::{
    run::Program,
    syntax::excerpt,
    tree::{Formula, Node, NodeKind, Reference},
};

/// A value, and the test of it that holds.
pub(super) type Assumption = (Expr, fn(&Expr) -> Expr);

pub(super) struct Walker<'w, 'h> {
    pub lowering: &'w mut Lowering<'h>,
    pub program: &'w Program,
    pub formula: &'w Formula,
    /// What each variable is set to on this row, once that is known.
    pub current: Vec<Option<Expr>>,
    /// What stands for a variable's value on the row before, while its recurrence is solved.
    pub previous: Vec<Option<Expr>>,
    /// How many variables are set before the formula is worked out.
    pub set: usize,
    /// How many calls so far remember what a row gives them.
    pub remembering: usize,
    /// The calls of lookups so far, and what they return.
    pub found: Vec<((usize, Vec<Expr>), Fallible)>,
}

impl<'w, 'h> Walker<'w, 'h> {
    pub fn new(lowering: &'w mut Lowering<'h>, program: &'w Program, formula: &'w Formula) -> Self {
        let unknown = vec![None; program.variables.len()];
        Walker {
            lowering,
            program,
            formula,
            current: unknown.clone(),
            previous: unknown,
            set: 0,
            remembering: 0,
            found: Vec::new(),
        }
    }

    pub fn port(&self) -> &'w str {
        self.formula.text.port.as_deref().unwrap_or("condition")
    }

    pub fn named(&mut self, what: &str, value: Expr) -> Expr {
        let name = format!("{}_{what}", self.port());
        self.lowering.sheet.named(&name, value)
    }

    /// The value in a form that is short enough to repeat.
    pub fn shared(&mut self, value: Expr) -> Expr {
        let name = format!("{}_part", self.port());
        self.lowering.sheet.shared(&name, value)
    }

    /// A window over the rows so far, in their order.
    pub fn so_far(&self, function: WindowFunction, partition: Vec<Expr>) -> Window {
        let order = vec![self.lowering.sheet.position().into()];
        match function {
            WindowFunction::RowNumber | WindowFunction::Lag => {
                Window::new(function, partition, order)
            }
            _ => Window::new(function, partition, order).framed(Frame::SO_FAR),
        }
    }

    /// The latest value so far that is not NULL.
    pub fn latest(&self, value: Expr) -> Expr {
        let (mut window, ty) = (self.so_far(WindowFunction::LastValue, Vec::new()), value.ty);
        window.ignores_nulls = true;
        window.of([value], ty)
    }

    pub fn read(&mut self, read: Reference) -> Expr {
        let slot = match read {
            Reference::Column(column) => match self.lowering.sheet.column(column) {
                column if column.ty == Type::Null => return Expr::null(Type::Null),
                column => return column,
            },
            Reference::Variable(slot) => slot,
        };
        if let (true, Some(previous)) = (slot >= self.set, &self.previous[slot]) {
            return previous.clone();
        }
        let current = self.current[slot].clone();
        let current = current.expect("a variable is lowered before those that read it");
        if slot < self.set {
            return current;
        }
        let (ty, start) = (current.ty, self.start(slot));
        let mut args = vec![current];
        args.extend(
            (!start.is_null())
                .then(|| [Expr::integer(1), start])
                .into_iter()
                .flatten(),
        );
        let before = self.so_far(WindowFunction::Lag, Vec::new()).of(args, ty);
        let name = self.program.variables[slot].text.port.as_deref();
        let name = format!("{}_before", name.unwrap_or_default());
        self.lowering.sheet.named(&name, before)
    }

    /// What a variable holds before the first row.
    pub fn start(&self, slot: usize) -> Expr {
        let variable = &self.program.variables[slot];
        match self.program.initial_value(variable) {
            Value::Null => Expr::null(variable.root.ty),
            Value::Decimal(_) | Value::Float(_) => Expr::integer(0),
            value => Expr::literal(value),
        }
    }

    /// Lowers a part that only some rows reach. It gives the value back, perhaps in a shorter form.
    pub fn assuming<T>(
        &mut self,
        assumption: Assumption,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(Expr, T)> {
        self.lowering.assumptions.push(assumption);
        let lowered = lower(self)?;
        let (value, _) = self.lowering.assumptions.pop().expect("it was pushed");
        Ok((value, lowered))
    }

    /// Whether a row reaches the part that is being lowered.
    pub fn is_reached(&mut self) -> Expr {
        let mut tests = Vec::new();
        for at in 0..self.lowering.assumptions.len() {
            let (value, test) = self.lowering.assumptions[at].clone();
            self.lowering.assumptions[at].0 = self.shared(value);
            tests.push(test(&self.lowering.assumptions[at].0));
        }
        Expr::all(tests).into_test()
    }

    pub fn fail(&mut self, fault: Fault, span: &Span) {
        self.fail_saying(fault, span, false);
    }

    /// `is_own` says whether the message is the author's, which may be in the part as it is.
    pub fn fail_saying(&mut self, fault: Fault, span: &Span, is_own: bool) {
        let mut assumed = self
            .lowering
            .assumptions
            .iter()
            .map(|(value, test)| test(value));
        if fault.when.is_never_true() || assumed.any(|it| it.excludes(&fault.when)) {
            return;
        }
        let when = self.is_reached().and(fault.when);
        let message = self.explain(fault.message, span, is_own, fault.aborts);
        let fault = Fault {
            when,
            message,
            ..fault
        };
        self.lowering
            .faults
            .extend((!fault.when.is_never_true()).then_some(fault));
    }

    pub fn take(&mut self, fallible: Fallible, span: &Span) -> Expr {
        for fault in fallible.faults {
            self.fail(fault, span);
        }
        fallible.value
    }

    /// As the evaluator explains a failure.
    fn explain(&mut self, cause: Expr, span: &Span, is_own: bool, aborts: bool) -> Expr {
        let (text, is_shown) = (&self.formula.text, self.lowering.shows_values && !aborts);
        let part = excerpt(&text.source, span);
        let is_in_part = match cause.text_value() {
            Some(cause) => Expr::boolean(part.contains(cause)),
            None if is_own && is_shown => Expr::call(
                Function::Contains,
                [Expr::text(&part), cause.clone()],
                Type::Boolean,
            ),
            None => Expr::boolean(false),
        };
        let port = text.port.iter().map(|it| Expr::text(&format!("{it}: ")));
        let place = is_in_part.choose(Expr::text(""), Expr::text(&format!(", in {part}")));
        let mut words = Vec::from_iter(port.chain([cause, place]));
        let reads = self.formula.reads_in(span);
        for (at, (name, read)) in reads.iter().enumerate().filter(|_| is_shown) {
            let before = match at {
                0 => ", where",
                _ if at + 1 == reads.len() => " and",
                _ => ",",
            };
            words.extend([
                Expr::text(&format!("{before} {name} is ")),
                self.shown(*read),
            ]);
        }
        Expr::concatenate(words)
    }

    fn shown(&mut self, read: Reference) -> Expr {
        let (value, (kind, ty)) = match read {
            Reference::Column(at) => {
                let ty = self.lowering.sample.schema()[at].ty;
                (self.read(read), (NodeKind::Column(at), ty))
            }
            Reference::Variable(at) => {
                let ty = self.program.variables[at].root.ty;
                (self.read(read), (NodeKind::Variable(at), ty))
            }
        };
        self.quoted(&Node::new(kind, ty, &(0..0)), value)
    }

    /// As a message shows a part's value.
    pub fn quoted(&self, node: &Node, value: Expr) -> Expr {
        if node.ty != Type::DECIMAL {
            return value.quoted();
        }
        match value.clone().shown_like(self.sample(node)) {
            shown if shown == value.clone().printed() => value.quoted(),
            shown => shown.or_else(Expr::text("NULL")),
        }
    }

    fn sample(&self, node: &Node) -> Vec<Value<'static>> {
        let lookups = self.lowering.host.lookups();
        self.program.sample(node, &self.lowering.sample, lookups)
    }

    /// The most places that a part has on the pipeline's own data, if it has any values there.
    pub fn places(&self, node: &Node) -> Option<u8> {
        let decimals = self
            .sample(node)
            .into_iter()
            .filter_map(|it| it.as_decimal());
        decimals.map(Decimal::scale).max()
    }

    /// As Rowplay prints a part.
    pub fn printed(&self, node: &Node, value: Expr) -> Lowered {
        if node.ty != Type::DECIMAL {
            return Ok(value.printed());
        }
        let why = "becomes text with as many places as each value has, which a column in SQL does \
                   not keep; give it a type such as decimal(18,2) first";
        (value.printed_like(self.sample(node))).ok_or_else(|| self.refusal(&node.span, why))
    }

    /// Whether all of a decimal's values have the places of its type in Rowplay too.
    pub fn has_even_places(&self, number: &Expr) -> bool {
        let sample = &self.lowering.sample;
        let is_it = |at: &usize| self.lowering.sheet.column(*at) == *number;
        match (0..sample.schema().len()).find(is_it) {
            Some(at) => (sample.column(at).iter().filter_map(|it| it.as_decimal()))
                .all(|it| it.scale() == number.digits().1),
            None => {
                number.value().is_some()
                    || self.formula.dialect == Dialect::Ssis && number.args.len() == 1
            }
        }
    }

    /// The engines compare a float with an exact number by making that a float too.
    pub fn refuse_long_numbers_among_floats(&self) -> Lowered<()> {
        let column = |(_, read): &(_, Reference)| match *read {
            Reference::Column(at) => Some((
                self.lowering.sample.schema()[at].ty,
                self.lowering.sample.column(at),
            )),
            Reference::Variable(_) => None,
        };
        let columns = || self.formula.reads.iter().filter_map(column);
        let is_long = |value: Value| value.as_decimal().is_some_and(|it| it.magnitude() > 15);
        let mut exact = columns().filter(|it| matches!(it.0, Type::Integer | Type::Decimal(_)));
        match columns().any(|it| it.0 == Type::Float) && exact.any(|it| it.1.iter().any(is_long)) {
            true => Err(self.refusal(
                &self.formula.root.span,
                "mixes floats with numbers of more than 15 digits",
            )),
            false => Ok(()),
        }
    }

    /// `why` finishes a sentence that starts with the part.
    pub fn refusal(&self, span: &Span, why: &str) -> Diagnostic {
        let text = &self.formula.text;
        let port = text.port.as_ref().map(|it| format!("in the port {it}, "));
        let (port, part) = (port.unwrap_or_default(), excerpt(&text.source, span));
        let refusal = Diagnostic::error(format!("{port}{part} {why}"));
        refusal.span(span.clone()).at(&text.place)
    }
}
