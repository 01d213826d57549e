//! The pipeline's variables as expressions.
//!
//! One that a run starts with is a *parameter*: a statement at the top sets it. Where its value has
//! gone into something that a statement cannot vary, such as a file's name, it is *fixed*: the
//! pipeline is lowered again, with a literal in its place.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    mem,
};

use rowplay_model::names;
use rowplay_plan::{Expr, Fallible, Function, Node, Reads, Select, Statement};
use rowplay_table::{Type, Value};

#[derive(Clone, Default)]
pub struct LoweredVariables(RefCell<State>);

#[derive(Clone, Default)]
struct State {
    declared: Vec<Variable>,
    /// The names of the parameters that are fixed.
    fixed: BTreeSet<String>,
    /// The script's variables, each with what it stands for. None changes its type.
    slots: Vec<(String, Expr)>,
    origins: HashMap<String, Origin>,
    /// The local time and UTC.
    clock: Vec<Expr>,
    /// What the flow will set when it ends, and whether later runs start from that.
    assigned: Vec<(String, Expr, bool)>,
    /// Where the task that is being lowered runs, unless it always does.
    condition: Option<Expr>,
    /// What the statements that are being made rest on, each with its line for the report.
    guards: Vec<(Statement, String)>,
}

#[derive(Clone)]
struct Variable {
    name: String,
    value: Expr,
    /// The value that the last run was given, while nothing has changed it.
    given: Option<Expr>,
    /// What the next run starts with.
    saved: Option<Expr>,
}

/// What a value depends on.
#[derive(Clone, Default)]
struct Origin {
    parameters: BTreeSet<String>,
    is_data: bool,
}

impl LoweredVariables {
    /// For lowering the pipeline again.
    pub fn anew(&self) -> LoweredVariables {
        LoweredVariables(RefCell::new(State {
            fixed: self.0.borrow().fixed.clone(),
            ..State::default()
        }))
    }

    /// What has been fixed since stays so.
    pub fn go_back(&mut self, mut earlier: LoweredVariables) {
        let (own, old) = (self.0.get_mut(), earlier.0.get_mut());
        old.fixed = mem::take(&mut own.fixed);
        *self = earlier;
    }

    /// The names of those that later runs start from.
    pub fn saved(&self) -> Vec<String> {
        let state = self.0.borrow();
        let saved = state.declared.iter().filter(|it| it.saved.is_some());
        saved.map(|it| it.name.clone()).collect()
    }

    pub fn fixed_count(&self) -> usize {
        self.0.borrow().fixed.len()
    }

    pub fn get(&self, name: &str) -> Option<Expr> {
        let state = self.0.borrow();
        Some(state.declared[state.position(name)?].value.clone())
    }

    pub fn time(&self, is_utc: bool) -> Expr {
        self.0.borrow().clock[usize::from(is_utc)].clone()
    }

    /// Starts a run at this time, or else at the time when the script started.
    pub fn start_clock(&self, time: Option<Value>) -> Vec<Statement> {
        let (state, mut statements) = (&mut *self.0.borrow_mut(), Vec::new());
        match time {
            Some(time) => state.clock = vec![Expr::literal(time); 2],
            None if !state.clock.is_empty() => {}
            None => {
                for (name, now) in [("run_time", Function::Now), ("run_utc", Function::UtcNow)] {
                    let now = Expr::call(now, [], Type::Timestamp);
                    let time = state.hold(&format!("{name} "), now, &mut statements);
                    state.clock.push(time);
                }
            }
        }
        statements
    }

    /// Starts a run with the value that an earlier run has saved, unless it `is_given` this one anew.
    pub fn start(&self, name: &str, value: Value, is_given: bool) -> Vec<Statement> {
        let (state, mut statements) = (&mut *self.0.borrow_mut(), Vec::new());
        let given = Expr::literal(value);
        let at = state.position(name).unwrap_or(state.declared.len());
        let earlier = state.declared.get(at).cloned();
        let saved = earlier.as_ref().and_then(|it| it.saved.clone());
        let saved = saved.filter(|_| !is_given);
        let value = match (&saved, earlier) {
            (Some(saved), _) => saved.clone(),
            (None, Some(earlier)) if earlier.given.as_ref() == Some(&given) => earlier.value,
            _ if state.fixed.contains(name) => given.clone(),
            _ => {
                let slot = state.slot(name, given.ty);
                let origin = Origin {
                    parameters: [name.into()].into(),
                    is_data: false,
                };
                statements.push(state.store(&slot, given.clone(), origin));
                slot
            }
        };
        let variable = Variable {
            name: name.into(),
            given: saved.is_none().then_some(given),
            value,
            saved,
        };
        match state.declared.get_mut(at) {
            Some(own) => *own = variable,
            None => state.declared.push(variable),
        }
        statements
    }

    /// Gives a variable another value of its type, or stops the run.
    pub fn set(&self, name: &str, value: Expr) -> Vec<Statement> {
        let (state, mut statements) = (&mut *self.0.borrow_mut(), Vec::new());
        let Some(at) = state.position(name) else {
            return statements;
        };
        let old = state.declared[at].clone();
        let mut value = fitted(&old, value);
        if let Some(condition) = &state.condition {
            value = condition.clone().choose(value, old.value.clone());
        }
        if let Some(saved) = old.saved.filter(|it| *it == old.value) {
            let name = format!("{} saved", old.name);
            state.declared[at].saved = Some(state.hold(&name, saved, &mut statements));
        }
        state.declared[at].value = state.hold(&old.name, value, &mut statements);
        state.declared[at].given = None;
        statements
    }

    /// Has later runs start with the value that the variable has now.
    pub fn save(&self, name: &str) {
        let state = &mut *self.0.borrow_mut();
        if let Some(at) = state.position(name) {
            state.declared[at].saved = Some(state.declared[at].value.clone());
        }
    }

    /// Sets a variable when the flow ends, to what `value` makes of the value that it would have had.
    pub fn assign(&self, name: &str, persists: bool, value: impl FnOnce(Expr) -> Expr) {
        let mut all = mem::take(&mut self.0.borrow_mut().assigned);
        match all.iter_mut().find(|(own, ..)| names::same(own, name)) {
            Some(own) => (own.1, own.2) = (value(own.1.clone()), own.2 || persists),
            None => all.extend(self.get(name).map(|it| (name.into(), value(it), persists))),
        }
        self.0.borrow_mut().assigned = all;
    }

    /// Makes a flow's assignments, none of which sees another.
    pub fn end_flow(&self) -> Vec<Statement> {
        let (mut all, mut statements) = (mem::take(&mut self.0.borrow_mut().assigned), Vec::new());
        let mut changed = Vec::new();
        for (name, value, _) in &mut all {
            let read = Reads::of_expr(value).variables;
            let own = self.get(name).map(|it| it.node);
            if changed.iter().any(|it| read.contains(it)) {
                *value = self.hold(&format!("{name} next"), value.clone(), &mut statements);
            }
            if let Some(Node::Variable(own)) = own {
                changed.push(own);
            }
        }
        for (name, value, persists) in all {
            statements.extend(self.set(&name, value));
            if persists {
                self.save(&name);
            }
        }
        statements
    }

    /// A value as it is now, for later statements to read.
    pub fn hold(&self, name: &str, value: Expr, statements: &mut Vec<Statement>) -> Expr {
        self.0.borrow_mut().hold(name, value, statements)
    }

    /// The same, of an earlier moment, when it may have depended on anything.
    pub fn hold_data(&self, name: &str, value: Expr, statements: &mut Vec<Statement>) -> Expr {
        let state = &mut *self.0.borrow_mut();
        let (slot, parameters) = (state.slot(name, value.ty), BTreeSet::new());
        let origin = Origin {
            parameters,
            is_data: true,
        };
        statements.push(state.store(&slot, value, origin));
        slot
    }

    /// Has [`LoweredVariables::set`] change nothing unless this holds.
    pub fn set_condition(&self, condition: Option<Expr>) {
        self.0.borrow_mut().condition = condition;
    }

    /// Whether it is the same for all data and parameters.
    pub fn is_constant(&self, value: &Expr) -> bool {
        let origin = self.0.borrow().origin(value);
        !origin.is_data && origin.parameters.is_empty()
    }

    /// Has the script go on only where this is true, as it was on the pipeline's own data. `what`
    /// finishes the sentence `this export holds only if …`.
    pub fn rely_on(&self, truth: Expr, what: &str) {
        let state = &mut *self.0.borrow_mut();
        let origin = state.origin(&truth);
        if !origin.is_data {
            return state.fixed.extend(origin.parameters);
        }
        let words = format!("this export holds only if {what}, as on the pipeline's own data");
        let fault = Select::default().filtered(truth.is_not_true());
        let guard = Statement::Require(fault.saying(&words).into());
        state.guards.push((guard, words + "; otherwise it stops"));
    }

    /// For code that has the variable's value written into it.
    pub fn fix(&self, name: &str, sample: Value) {
        let Some(value) = self.get(name) else { return };
        let (what, sample) = (
            format!("{name} is {}", sample.quoted()),
            Expr::literal(sample),
        );
        self.rely_on(value.clone().equals(sample.clone()), &what);
        let state = &mut *self.0.borrow_mut();
        let is_guarded = state.condition.is_none() && state.origin(&value).is_data;
        if let Some(at) = state.position(name).filter(|_| is_guarded) {
            state.declared[at].value = sample;
        }
    }

    pub fn take_guards(&self) -> Vec<(Statement, String)> {
        mem::take(&mut self.0.borrow_mut().guards)
    }
}

impl State {
    fn position(&self, name: &str) -> Option<usize> {
        let names = || self.declared.iter().map(|it| &it.name);
        let exact = names().position(|own| own == name);
        exact.or_else(|| names().position(|own| names::same(own, name)))
    }

    fn origin(&self, value: &Expr) -> Origin {
        let reads = Reads::of_expr(value);
        let is_clock = |it: &Node| matches!(it, Node::Call(Function::Now | Function::UtcNow));
        let mut all = Origin {
            parameters: BTreeSet::new(),
            is_data: reads.has_rows() || value.has(is_clock),
        };
        for origin in reads.variables.iter().map(|it| self.origins.get(it)) {
            all.is_data |= origin.is_none_or(|it| it.is_data);
            let parameters = origin.iter().flat_map(|it| it.parameters.clone());
            all.parameters.extend(parameters);
        }
        all
    }

    fn slot(&mut self, owner: &str, ty: Type) -> Expr {
        let ty = if ty.is_text() { Type::TEXT } else { ty };
        if let Some((_, slot)) = self.slots.iter().find(|it| it.0 == owner && it.1.ty == ty) {
            return slot.clone();
        }
        let is_taken = |name: &str| self.origins.keys().any(|own| names::same(own, name));
        let slot = Expr::new(Node::Variable(names::free(owner.trim(), is_taken)), [], ty);
        self.slots.push((owner.into(), slot.clone()));
        slot
    }

    fn store(&mut self, slot: &Expr, value: Expr, origin: Origin) -> Statement {
        let Node::Variable(name) = &slot.node else {
            unreachable!("a slot is a variable");
        };
        self.origins.insert(name.clone(), origin);
        Statement::Set(name.clone(), value)
    }

    fn hold(&mut self, owner: &str, value: Expr, statements: &mut Vec<Statement>) -> Expr {
        if value.value().is_some() {
            return value;
        }
        let (origin, slot) = (self.origin(&value), self.slot(owner, value.ty));
        statements.push(self.store(&slot, value, origin));
        slot
    }
}

/// As [`fit_variable`](rowplay_expr::fit_variable) has it.
fn fitted(variable: &Variable, value: Expr) -> Expr {
    let ty = variable.value.ty.without_size();
    let mut fitted = Fallible::from(value.clone());
    if value.ty.without_size() != ty {
        fitted = value.clone().convert(ty);
        if value.ty.is_number() && ty == Type::Integer {
            let loses = !value.equals(fitted.value.clone());
            let message = format!("the variable {} is an integer", variable.name);
            fitted = fitted.failing(loses, Expr::text(&message));
        }
    }
    let value = fitted.or_stop();
    let message = format!("the variable {} cannot hold NULL", variable.name);
    let failure = Expr::failure(Expr::text(&message), value.ty);
    match value.has(|it| matches!(it, Node::Subquery(..) | Node::Call(_) | Node::Case)) {
        true => value.or_else(failure),
        false => value,
    }
}
