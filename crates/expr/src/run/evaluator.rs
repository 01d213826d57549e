//! Works a tree out a row at a time.

use rowplay_model::{Diagnostic, Span, names};
use rowplay_table::{Table, Value, Values};

use super::{moving_total::MovingTotal, operators};
use crate::{
    assignment::{Assignment, fit_variable},
    environment::{Failure, Lookups},
    kernels::numbers::truth,
    syntax::{Operator, excerpt},
    tree::{Apply, Assign, Decode, Formula, If, Link, Node, NodeKind, Reference, RunningTotal},
};

type Evaluated<'a> = Result<Value<'a>, Failure>;

/// One run's place in its table, and what it carries from row to row.
pub(crate) struct Evaluator<'a> {
    table: &'a Table,
    lookups: &'a dyn Lookups,
    row: usize,
    pub variables: Vec<Value<'a>>,
    totals: Vec<MovingTotal>,
    /// What this row adds to the totals, if it does not fail.
    additions: Vec<(&'a RunningTotal, Value<'a>)>,
    /// What the pipeline's variables have been set to so far, and what this row gives them.
    assigned: Vec<(&'a str, Value<'static>)>,
    assignments: Vec<(&'a Assign, Value<'static>)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(table: &'a Table, lookups: &'a dyn Lookups) -> Evaluator<'a> {
        Evaluator {
            table,
            lookups,
            row: 0,
            variables: Vec::new(),
            totals: Vec::new(),
            additions: Vec::new(),
            assigned: Vec::new(),
            assignments: Vec::new(),
        }
    }

    #[inline]
    pub fn start(&mut self, row: usize) {
        self.row = row;
        self.additions.clear();
        self.assignments.clear();
    }

    /// Whether what was worked out so far may depend on earlier rows.
    pub fn remembers(&self) -> bool {
        !self.variables.is_empty() || !self.totals.is_empty() || !self.assigned.is_empty()
    }

    /// Lets the row count toward running totals and variables.
    #[inline]
    pub fn commit(&mut self) {
        for (running, value) in &self.additions {
            self.totals[running.slot].push(value, running.window);
        }
        if !self.assignments.is_empty() {
            self.commit_assignments();
        }
    }

    #[cold]
    fn commit_assignments(&mut self) {
        for (assign, value) in std::mem::take(&mut self.assignments) {
            let (variable, setter) = (assign.variable.clone(), assign.setter);
            let held = self.held(assign);
            *held = setter.apply(held.clone(), value.clone());
            self.lookups.assign(Assignment {
                variable,
                setter,
                value,
            });
        }
    }

    /// What earlier rows have left in the variable.
    fn held(&mut self, assign: &'a Assign) -> &mut Value<'static> {
        let at = self
            .assigned
            .iter()
            .position(|(name, _)| *name == &*assign.variable);
        let at = at.unwrap_or_else(|| {
            self.assigned.push((&assign.variable, assign.start.clone()));
            self.assigned.len() - 1
        });
        &mut self.assigned[at].1
    }

    /// Works something out a second time, without adding it to running totals again.
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (added, assigned) = (self.additions.len(), self.assignments.len());
        let result = work(self);
        self.additions.truncate(added);
        self.assignments.truncate(assigned);
        result
    }

    #[inline]
    pub fn evaluate(&mut self, formula: &'a Formula) -> Evaluated<'a> {
        self.value(&formula.root)
            .or_else(|failure| self.failed(formula, failure))
    }

    #[cold]
    fn failed(&mut self, formula: &Formula, failure: Failure) -> Evaluated<'a> {
        let failure = self.explain(formula, failure);
        if !formula.null_on_error || failure.aborts {
            return Err(failure);
        }
        self.lookups.nulled(self.row, failure.diagnostic);
        Ok(Value::Null)
    }

    /// Adds to a bare cause the port, the part that failed and the values that the part read.
    #[cold]
    pub fn explain(&mut self, formula: &Formula, failure: Failure) -> Failure {
        let (text, mut diagnostic) = (&formula.text, failure.diagnostic);
        let span = diagnostic.span.clone().unwrap_or(formula.root.span.clone());
        let value = |(name, read)| match read {
            Reference::Column(column) => format!("{name} is {}", self.column(column).quoted()),
            Reference::Variable(slot) => format!("{name} is {}", self.variables[slot].quoted()),
        };
        let values = Vec::from_iter(formula.reads_in(&span).into_iter().map(value));
        let (part, message) = (excerpt(&text.source, &span), &mut diagnostic.message);
        if !part.contains(message.as_str()) {
            *message += &format!(", in {part}");
        }
        if !values.is_empty() {
            *message += &format!(", where {}", names::list(values, "and"));
        }
        if let Some(port) = &text.port {
            *message = format!("{port}: {message}");
        }
        Failure {
            diagnostic: diagnostic.span(span).at(&text.place),
            aborts: failure.aborts,
        }
    }

    /// Most nodes are leaves, which this reads without a call.
    #[inline(always)]
    pub(super) fn value(&mut self, node: &'a Node) -> Evaluated<'a> {
        match &node.kind {
            NodeKind::Constant(value) => Ok(value.borrowed()),
            NodeKind::Column(column) => Ok(self.column(*column)),
            NodeKind::Variable(slot) => Ok(self.variables[*slot].clone()),
            _ => self.compound(node),
        }
    }

    #[inline(never)]
    fn compound(&mut self, node: &'a Node) -> Evaluated<'a> {
        match &node.kind {
            NodeKind::Constant(_) | NodeKind::Column(_) | NodeKind::Variable(_) => self.value(node),

            NodeKind::Chain(first, links) => self.chain(first, links),
            NodeKind::If(choice) => self.choose(choice),
            NodeKind::Decode(decode) => self.decode(decode),
            NodeKind::Fallback(values) => self.fallback(values),
            NodeKind::Apply(apply) => match apply.given().len() {
                1 => self.apply(apply, &mut [Value::Null], &node.span),
                _ => self.apply_to_many(apply, &node.span),
            },
            NodeKind::Lookup(lookup, arguments) => self.look_up(*lookup, arguments, &node.span),
            NodeKind::RunningTotal(running) => self.running(running, node),
            NodeKind::Assign(assign) => self.assign(assign, &node.span),
            NodeKind::Fail { message, aborts } => self.fail(message, *aborts, &node.span),
        }
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> Value<'a> {
        self.table.column(column).scan(self.row)
    }

    pub(super) fn chain(&mut self, first: &'a Node, links: &'a [Link]) -> Evaluated<'a> {
        let mut left = self.value(first)?;
        for link in links {
            left = match operators::settled(link.operator, &left) {
                Some(truth) => operators::from_truth(truth, link.ty),
                None => {
                    let right = self.value(&link.right)?;
                    operators::binary(link.operator, link.ty, left, right)
                        .map_err(failed_at(&link.span))?
                }
            };
        }
        Ok(left)
    }

    fn choose(&mut self, choice: &'a If) -> Evaluated<'a> {
        let holds = match self.compares_integers(&choice.test) {
            None => truth(&self.value(&choice.test)?),
            known => known,
        };
        let branch = match holds {
            Some(true) => &choice.then,
            None if choice.strict => return Ok(Value::Null),
            _ => &choice.otherwise,
        };
        self.value(branch)
    }

    /// The truth of a test such as `ID = OLD_ID`, if both are integers. Most tests on variables
    /// are like that, and this is several times quicker than making values of them.
    #[inline]
    fn compares_integers(&self, test: &Node) -> Option<bool> {
        let integer = |node: &Node| match &node.kind {
            NodeKind::Constant(Value::Integer(integer)) => Some(*integer),
            NodeKind::Variable(slot) => match self.variables[*slot] {
                Value::Integer(integer) => Some(integer),
                _ => None,
            },
            NodeKind::Column(column) => match (self.table.column(*column).array())
                .filter(|it| !it.is_null(self.row))?
                .values()
            {
                Values::Integer(integers) => Some(integers[self.row]),
                _ => None,
            },
            _ => None,
        };
        if let NodeKind::Chain(left, links) = &test.kind
            && let [link] = &links[..]
            && let Operator::Compare(comparison) = link.operator
        {
            return Some(comparison.holds(integer(left)?.cmp(&integer(&link.right)?)));
        }
        None
    }

    fn decode(&mut self, decode: &'a Decode) -> Evaluated<'a> {
        let result = self.arm(decode)?;
        self.value(result)
    }

    pub(super) fn arm(&mut self, decode: &'a Decode) -> Result<&'a Node, Failure> {
        let value = self.value(&decode.value)?;
        if let Some(searches) = &decode.searches {
            return Ok(searches
                .position(&value)
                .map_or(&decode.otherwise, |at| &decode.arms[at].1));
        }
        for (search, result) in &decode.arms {
            let search = self.value(search)?;
            let both_null = value.is_null() && search.is_null();
            if both_null || value.compare(&search).is_some_and(|order| order.is_eq()) {
                return Ok(result);
            }
        }
        Ok(&decode.otherwise)
    }

    fn fallback(&mut self, [first, second]: &'a [Node; 2]) -> Evaluated<'a> {
        match self.value(first)? {
            Value::Null => self.value(second),
            value => Ok(value),
        }
    }

    #[inline]
    fn fill(&mut self, values: &mut [Value<'a>], nodes: &'a [Node]) -> Result<(), Failure> {
        for (value, node) in values.iter_mut().zip(nodes) {
            *value = self.value(node)?;
        }
        Ok(())
    }

    fn apply(&mut self, apply: &'a Apply, values: &mut [Value<'a>], span: &Span) -> Evaluated<'a> {
        self.fill(values, apply.given())?;
        apply.to(values).map_err(failed_at(span))
    }

    fn apply_to_many(&mut self, apply: &'a Apply, span: &Span) -> Evaluated<'a> {
        let count = apply.given().len();
        match [const { Value::Null }; 6].get_mut(..count) {
            Some(values) => self.apply(apply, values, span),
            None => self.apply(apply, &mut vec![Value::Null; count], span),
        }
    }

    fn look_up(&mut self, lookup: usize, arguments: &'a [Node], span: &Span) -> Evaluated<'a> {
        let mut values = vec![Value::Null; arguments.len()];
        self.fill(&mut values, arguments)?;
        let found = self.lookups.call(lookup, self.row, &values);
        found.map_err(Diagnostic::error).map_err(failed_at(span))
    }

    fn running(&mut self, running: &'a RunningTotal, node: &Node) -> Evaluated<'a> {
        let value = self.value(&running.value)?;
        if self.totals.len() <= running.slot {
            self.totals
                .resize_with(running.slot + 1, MovingTotal::default);
        }
        let total = self.totals[running.slot].with(&value);
        if !value.is_null() {
            self.additions.push((running, value));
        }
        match running.window {
            Some(size) if total.count() < size => Ok(Value::Null),
            _ if running.average => total.average(),
            _ => total.sum(node.ty),
        }
        .map_err(failed_at(&node.span))
    }

    fn assign(&mut self, assign: &'a Assign, span: &Span) -> Evaluated<'a> {
        let given = fit_variable(&assign.variable, &assign.start, self.value(&assign.value)?);
        let given = given.map_err(Diagnostic::error).map_err(failed_at(span))?;
        let held = self.held(assign).clone();
        if given.is_null() {
            return Ok(held);
        }
        self.assignments.push((assign, given.clone()));
        Ok(assign.setter.apply(held, given))
    }

    #[cold]
    fn fail(&mut self, message: &'a Node, aborts: bool, span: &Span) -> Evaluated<'a> {
        let message = match self.value(message)? {
            Value::Text(message) if !message.is_empty() => message.into_owned(),
            _ => "no reason was given".into(),
        };
        let diagnostic = Diagnostic::error(message).span(span.clone());
        Err(Failure { diagnostic, aborts })
    }
}

fn failed_at(span: &Span) -> impl FnOnce(Diagnostic) -> Failure {
    |cause| cause.span(span.clone()).into()
}
