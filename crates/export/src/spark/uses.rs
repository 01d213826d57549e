//! What later statements need of the rows that each one names.

use std::collections::HashMap;

use rowplay_plan::{Query, Relation, Select, Statement};

use crate::{order::Needs, sql::Named, versions::Action};

#[derive(Clone, Copy, Default)]
pub struct Use {
    pub is_ordered: bool,
    /// Whether to work them out once. Otherwise a plan doubles with each step that is read twice.
    pub is_kept: bool,
}

/// One for each action.
pub fn uses<'a>(actions: impl DoubleEndedIterator<Item = &'a Action<'a>>) -> Vec<Use> {
    // For each name, how often it is read before it is next given, and whether in order.
    let mut reads: HashMap<Named, (usize, bool)> = HashMap::new();
    let mut uses = Vec::new();
    for action in actions.rev() {
        let value;
        let (named, query): (_, Option<&Query>) = match action {
            Action::Replace(table, rows) => (Some(Named::Table((*table).clone())), Some(rows)),
            Action::Other(Statement::Define(it)) => {
                (Some(Named::Defined(it.name.clone())), Some(&it.query))
            }
            Action::Other(Statement::Write(_, rows)) | Action::Require(rows) => (None, Some(rows)),
            Action::Other(Statement::Set(name, expr)) => {
                value = Select::default().adding(name, expr.clone()).into();
                (None, Some(&value))
            }
            Action::Other(_) => (None, None),
        };
        let (count, is_read_in_order) = named.and_then(|it| reads.remove(&it)).unwrap_or_default();
        let is_ordered = is_read_in_order || matches!(action, Action::Other(Statement::Write(..)));
        let sources = query
            .map(|it| Needs::of(it, is_ordered).sources)
            .unwrap_or_default();
        // A table's versions would otherwise nest without end.
        let is_change = matches!(action, Action::Replace(..))
            && sources
                .iter()
                .any(|(it, _)| matches!(it.relation, Relation::Table(_) | Relation::Defined(_)));
        let is_cheap = sources
            .iter()
            .all(|(it, _)| matches!(it.relation, Relation::Values(_)));
        uses.push(Use {
            is_ordered,
            is_kept: is_change || count > 1 && !is_cheap,
        });
        for (source, is_ordered) in sources {
            if let Some(named) = Named::of(&source.relation) {
                let (count, any) = reads.entry(named).or_default();
                (*count, *any) = (*count + 1, *any || is_ordered);
            }
        }
    }
    uses.reverse();
    uses
}
