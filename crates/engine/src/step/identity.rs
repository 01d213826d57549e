//! Which column is which, whatever it is called by now.

use std::{collections::HashMap, rc::Rc};

use rowplay_table::Schema;
use serde::{Deserialize, Serialize};

use super::Shape;

/// A column, by the step that made it and the name that it got there.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ColumnId {
    pub step: Rc<str>,
    pub column: Rc<str>,
    /// Tells apart the two sides of a join that both stem from `step`.
    pub copy: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// Several, where inputs were stacked.
    pub ids: Vec<ColumnId>,
    /// The columns whose place it took, as a port takes that of the column of its name.
    pub replaced: Vec<ColumnId>,
}

impl Identity {
    pub fn all(&self) -> impl Iterator<Item = &ColumnId> {
        self.ids.iter().chain(&self.replaced)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut ColumnId> {
        self.ids.iter_mut().chain(&mut self.replaced)
    }

    /// The column that a step makes in place of this one, if this is one.
    pub fn replaced_by(self, step: &str, column: &str) -> Identity {
        let (step, column, copy) = (step.into(), column.into(), 0);
        Identity {
            ids: vec![ColumnId { step, column, copy }],
            replaced: [self.ids, self.replaced].concat(),
        }
    }

    /// The columns of a join's second input, once they stand beside those of its first.
    pub fn beside(first: &[Identity], second: &[Identity]) -> Vec<Identity> {
        let mut copies: HashMap<&str, usize> = HashMap::new();
        for id in first.iter().flat_map(Identity::all) {
            let known = copies.entry(&id.step).or_default();
            *known = id.copy.saturating_add(1).max(*known);
        }
        let mut second = second.to_vec();
        for id in second.iter_mut().flat_map(Identity::all_mut) {
            id.copy = id.copy.saturating_add(*copies.get(&*id.step).unwrap_or(&0));
        }
        second
    }

    /// The columns of `schema`, each of which stacks the inputs' columns of its name. Two inputs
    /// that stem from one step have the same columns, unless they are to be `kept_apart`.
    pub fn stacked(schema: &Schema, inputs: &[&Shape], kept_apart: bool) -> Vec<Identity> {
        let mut stacked = vec![Identity::default(); schema.len()];
        for input in inputs {
            let earlier = if kept_apart { &stacked[..] } else { &[] };
            let identities = Identity::beside(earlier, &input.identities);
            for (name, identity) in input.schema.names().zip(identities) {
                if let Some(column) = schema.find(name) {
                    add_new(&mut stacked[column].ids, &identity.ids);
                    add_new(&mut stacked[column].replaced, &identity.replaced);
                }
            }
        }
        stacked
    }
}

fn add_new(ids: &mut Vec<ColumnId>, more: &[ColumnId]) {
    for id in more {
        if !ids.contains(id) {
            ids.push(id.clone());
        }
    }
}
