//! Identity columns. The next value follows the highest that a table has, or has had.

use std::{cell::RefCell, collections::HashMap};

use rowplay_table::Type;

use super::Result;
use crate::{
    Aggregate, Aggregator, Comparison, Expr, Identity, Node, Question, Relation, Select, Statement,
    TableRules,
};

/// The identities that their tables' rows do not tell, as the statements so far leave them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters(RefCell<HashMap<String, Counter>>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Counter {
    /// A variable has a value that may have left the table.
    Remembered,
    /// The table has values that the counter has not reached.
    Behind,
}

impl Counters {
    /// Takes over the counter of a table whose identity column has these values.
    pub fn start(
        &self,
        rules: &TableRules,
        values: impl Iterator<Item = i64>,
    ) -> Option<Statement> {
        let identity = rules.identity?;
        let (start, sign) = (before_first(identity), identity.step.signum());
        let distance = |value: &i64| value.saturating_mul(sign);
        let highest = values.chain([start]).max_by_key(distance)?;
        let (last, mut all) = (identity.last.unwrap_or(start), self.0.borrow_mut());
        if distance(&last) < distance(&highest) {
            all.insert(name(rules), Counter::Behind);
        } else if last != highest {
            all.insert(name(rules), Counter::Remembered);
            return Some(Statement::Set(name(rules), Expr::integer(last)));
        }
        None
    }

    /// The identity of the new row that has this number, from 1.
    pub(super) fn nth(&self, rules: &TableRules, identity: Identity, number: Expr) -> Result<Expr> {
        if self.0.borrow().get(&name(rules)) == Some(&Counter::Behind) {
            let table = rules.name();
            return Err(format!(
                "{table} has rows with higher identity values than the next that it would give"
            ));
        }
        Ok(self.last(rules, identity) + number * Expr::integer(identity.step))
    }

    /// Whether none has been restarted since.
    pub fn goes_on_from(&self, earlier: &Counters) -> bool {
        let own = self.0.borrow();
        earlier.0.borrow().keys().all(|it| own.contains_key(it))
    }

    /// For a change that may remove the highest value.
    pub(super) fn remember(&self, rules: &TableRules) -> Option<Statement> {
        Some(self.set(rules, self.last(rules, rules.identity?)))
    }

    pub(super) fn set(&self, rules: &TableRules, last: Expr) -> Statement {
        let mut all = self.0.borrow_mut();
        all.entry(name(rules)).or_insert(Counter::Remembered);
        Statement::Set(name(rules), last)
    }

    /// For a table that is given values of which its counter does not hear.
    pub fn fall_behind(&self, rules: &TableRules) {
        self.0.borrow_mut().insert(name(rules), Counter::Behind);
    }

    /// For a table that is emptied, or made anew.
    pub fn restart(&self, rules: &TableRules) {
        self.0.borrow_mut().remove(&name(rules));
    }

    fn last(&self, rules: &TableRules, identity: Identity) -> Expr {
        let least = match self.0.borrow().contains_key(&name(rules)) {
            true => Expr::new(Node::Variable(name(rules)), [], Type::Integer),
            false => Expr::integer(before_first(identity)),
        };
        let (aggregator, beyond) = match identity.step {
            ..0 => (Aggregator::Min, Comparison::Less),
            _ => (Aggregator::Max, Comparison::Greater),
        };
        let value = rules.source().column(identity.column).cast(Type::Integer);
        let last = Aggregate::new(aggregator).of([value.clone()], Type::Integer);
        let given = Select::all(rules.source()).filtered(value.compare(beyond, least.clone()));
        let last = [("last".into(), last.or_else(least))];
        Expr::subquery(Question::Value, given.grouped(vec![]).giving(last), vec![])
    }
}

fn before_first(identity: Identity) -> i64 {
    identity.seed.saturating_sub(identity.step)
}

/// Also of its variable.
fn name(rules: &TableRules) -> String {
    match &rules.source().relation {
        Relation::Table(table) => format!("{}.{} identity", table.database, table.name),
        _ => format!("{} identity", rules.name()),
    }
}
