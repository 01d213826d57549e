//! The tables, views, sequences and procedures as the user declared them.

mod sequence;
mod table;
mod trigger;

use std::rc::Rc;

use rowplay_model::{Diagnostic, names};
use rowplay_ops::collation::Collation;
use sqlparser::ast::{DataType, Query};

pub use sequence::Sequence;
pub use table::*;

use crate::{
    Result,
    name::{Identifier, Name},
    parse::{Kept, ObjectKind, Procedure, ScriptText, Trigger},
    unknown, within,
};

/// A view is compiled wherever it is used.
#[derive(Clone, Debug)]
pub struct View {
    pub name: Name,
    pub columns: Vec<Identifier>,
    pub query: Rc<Query>,
    pub source: Rc<ScriptText>,
    pub triggers: Vec<Trigger>,
}

#[derive(Clone, Debug)]
pub enum Object {
    Table(Rc<Table>),
    View(Rc<View>),
}

impl Object {
    pub fn name(&self) -> &Name {
        match self {
            Object::Table(table) => &table.name,
            Object::View(view) => &view.name,
        }
    }

    pub fn triggers(&self) -> &[Trigger] {
        match self {
            Object::Table(table) => &table.triggers,
            Object::View(view) => &view.triggers,
        }
    }

    pub fn triggers_mut(&mut self) -> &mut Vec<Trigger> {
        match self {
            Object::Table(table) => &mut Rc::make_mut(table).triggers,
            Object::View(view) => &mut Rc::make_mut(view).triggers,
        }
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    /// In the order they were made.
    pub objects: Vec<Object>,
    pub sequences: Vec<Sequence>,
    /// Domains and enums, each as a table of one column.
    pub types: Vec<Rc<Table>>,
    /// Each with the script that it stands in.
    pub procedures: Vec<(Rc<Procedure>, Rc<ScriptText>)>,
    pub kept: Vec<Rc<Kept>>,
    /// For new columns, in place of the dialect's.
    pub collation: Option<Collation>,
    /// The last id given to a table or a sequence.
    pub last_id: usize,
    /// The names of the pipeline's other databases.
    pub neighbours: Vec<String>,
}

impl Catalog {
    pub fn position(&self, name: &Name) -> Option<usize> {
        self.objects
            .iter()
            .position(|object| object.name().is(name))
    }

    /// A name without a schema also finds the only table of that name in another schema.
    pub fn find(&self, name: &Name) -> Option<&Object> {
        let mut namesakes = self
            .objects
            .iter()
            .filter(|object| names::same(&object.name().name, &name.name));
        let exact = namesakes.clone().find(|object| object.name().is(name));
        exact.or_else(|| {
            namesakes
                .next()
                .filter(|_| name.schema.is_none() && namesakes.next().is_none())
        })
    }

    pub fn get(&self, name: &Name) -> Result<&Object> {
        self.refuse_elsewhere(name)?;
        self.find(name).ok_or_else(|| self.missing(name))
    }

    /// Refuses a name that means another database's table, lest its namesake here stand in for it.
    pub fn refuse_elsewhere(&self, name: &Name) -> Result<()> {
        let Some(database) = &name.database else {
            return Ok(());
        };
        let made_in = self.find(name).and_then(|it| it.name().database.as_ref());
        if !self.is_neighbour(database) && made_in.is_none_or(|it| names::same(it, database)) {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "{name} of {database} is in another database, and SQL reaches only its own"
        ));
        let error =
            error.hint("give each database its own steps, and bring their rows together there");
        Err(crate::within(&name.span)(error))
    }

    pub fn is_neighbour(&self, database: &str) -> bool {
        self.neighbours.iter().any(|it| names::same(it, database))
    }

    /// Refuses the use of something of these kinds that has only its name.
    pub fn refuse_kept(&self, name: &Name, kinds: &[ObjectKind]) -> Result<()> {
        let is_it = |it: &&Rc<Kept>| kinds.contains(&it.kind) && it.name.may_be(name);
        let Some(Kept { kind, reason, .. }) = self.kept.iter().find(is_it).map(Rc::as_ref) else {
            return Ok(());
        };
        let error = format!(
            "using the {} {name} is not supported: {reason}",
            kind.noun()
        );
        Err(within(&name.span)(error.into()))
    }

    /// The domain or the enum that this names, if it names one.
    pub fn user_type(&self, data_type: &DataType) -> Result<Option<&Table>> {
        let DataType::Custom(name, _) = data_type else {
            return Ok(None);
        };
        let name = Name::from(name);
        self.refuse_kept(&name, &[ObjectKind::Type])?;
        Ok(self
            .types
            .iter()
            .find(|it| it.name.may_be(&name))
            .map(Rc::as_ref))
    }

    pub fn procedure(&self, name: &Name) -> Result<(Rc<Procedure>, Rc<ScriptText>)> {
        let all = || self.procedures.iter();
        let found = (all().find(|it| it.0.name.is(name)))
            .or_else(|| all().find(|it| it.0.name.may_be(name)));
        if let Some(found) = found {
            return Ok(found.clone());
        }
        self.refuse_kept(name, &[ObjectKind::Procedure, ObjectKind::Function])?;
        if let Some(package) = &name.schema {
            self.refuse_kept(&Name::plain(package), &[ObjectKind::Package])?;
        }
        let is_system = ["sp_", "xp_"]
            .iter()
            .any(|it| name.name.to_lowercase().starts_with(it));
        let error = unknown(
            "procedure",
            &name.name,
            &name.span,
            all().map(|it| it.0.name.name.as_str()),
        );
        Err(match is_system && error.fixes.is_empty() {
            true => within(&name.span)(crate::unsupported(format!("the procedure {name}"))),
            false => error,
        })
    }

    pub fn missing(&self, name: &Name) -> Diagnostic {
        if let Err(refusal) = self.refuse_kept(
            name,
            &[ObjectKind::Table, ObjectKind::View, ObjectKind::Synonym],
        ) {
            return refusal;
        }
        let known = self.names();
        unknown(
            "table",
            &name.to_string(),
            &name.span,
            known.iter().map(String::as_str),
        )
    }

    pub fn names(&self) -> Vec<String> {
        self.objects
            .iter()
            .map(|object| object.name().to_string())
            .collect()
    }

    /// A table that can be changed.
    pub fn table(&self, name: &Name) -> Result<Rc<Table>> {
        match self.get(name)? {
            Object::Table(table) => Ok(table.clone()),
            Object::View(_) => {
                let error = format!("{name} is a view, and only a table can be changed");
                Err(crate::within(&name.span)(error.into()))
            }
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Rc<Table>> {
        self.objects.iter().filter_map(|object| match object {
            Object::Table(table) => Some(table),
            Object::View(_) => None,
        })
    }

    pub fn by_id(&self, id: usize) -> Result<&Rc<Table>> {
        self.tables()
            .find(|table| table.id == id)
            .ok_or_else(|| "the table has been dropped".into())
    }

    /// The foreign keys that refer to a table, each with its own table.
    pub fn referrers(&self, parent: usize) -> impl Iterator<Item = (&Rc<Table>, &ForeignKey)> {
        let all = self
            .tables()
            .flat_map(|table| table.foreign_keys.iter().map(move |key| (table, key)));
        all.filter(move |(_, key)| key.parent == parent)
    }

    /// These tables, and all that refer to them, however indirectly.
    pub fn with_referrers(&self, mut tables: Vec<Rc<Table>>) -> Vec<Rc<Table>> {
        let mut next = 0;
        while let Some(table) = tables.get(next).cloned() {
            for (child, _) in self.referrers(table.id) {
                if tables.iter().all(|it| it.id != child.id) {
                    tables.push(child.clone());
                }
            }
            next += 1;
        }
        tables
    }

    /// Adds the table, or replaces its earlier form.
    pub fn put(&mut self, table: Table) {
        let is_it =
            |object: &&mut Object| matches!(object, Object::Table(old) if old.id == table.id);
        match self.objects.iter_mut().find(is_it) {
            Some(object) => *object = Object::Table(Rc::new(table)),
            None => self.objects.push(Object::Table(Rc::new(table))),
        }
    }
}
