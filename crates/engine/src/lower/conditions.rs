//! Statements that do nothing unless a condition holds.

use rowplay_plan::{Expr, Query, Reads, Select, Source, Statement};

/// Says whether it could be made so. Tables and files are made either always or never.
pub fn make_conditional(statement: &mut Statement, condition: &Expr) -> bool {
    let is_source = Reads::of(statement).definitions.is_empty();
    match statement {
        // A flow that does not run has no rows to fail on.
        Statement::Define(it) if is_source => filter(&mut it.query, condition),
        Statement::Insert(_, rows) | Statement::Require(rows) => filter(rows, condition),
        Statement::Update(update) => {
            update.condition = condition.clone().and(update.condition.clone());
        }
        Statement::Delete(_, own) => *own = condition.clone().and(own.clone()),
        Statement::Define(_) | Statement::Set(..) => {}
        _ => return false,
    }
    true
}

fn filter(query: &mut Query, condition: &Expr) {
    for select in query.selects_mut() {
        // A total has a row even if nothing goes into it.
        if select.group.as_ref().is_some_and(Vec::is_empty) {
            *select = Select::all(&Source::stage("total", select.clone()));
        }
        *select = select.clone().filtered(condition.clone());
    }
}
