//! What a target prints in place of the names in a plan.

use std::rc::Rc;

use rowplay_plan::{Read, Relation, TableName};

/// Something that a statement reads by name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Named {
    Defined(Rc<str>),
    Table(TableName),
    File(*const Read),
    Variable(String),
}

impl Named {
    pub fn of(relation: &Relation) -> Option<Named> {
        match relation {
            Relation::Defined(name) => Some(Named::Defined(name.clone())),
            Relation::Table(table) => Some(Named::Table(table.clone())),
            Relation::File(read) => Some(Named::file(read)),
            _ => None,
        }
    }

    pub fn file(read: &Rc<Read>) -> Named {
        Named::File(Rc::as_ptr(read))
    }
}
