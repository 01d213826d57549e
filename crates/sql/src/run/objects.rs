//! Drops objects of every kind, and switches triggers.

use std::rc::Rc;

use rowplay_model::{Diagnostic, SqlDialect, names};

use super::{ScriptRunner, call::drop_tables};
use crate::{
    Result,
    catalog::{Catalog, Object, Table},
    name::{Identifier, Name, is_named},
    parse::{Alteration, ObjectKind, Switch, Trigger},
    unknown,
};

/// Forgets whatever has this name and kind, unless it is a table or has one. False if nothing has.
pub fn forget(catalog: &mut Catalog, kind: ObjectKind, name: &Name) -> bool {
    let count = |it: &Catalog| {
        it.kept.len() + it.procedures.len() + it.sequences.len() + it.types.len() + it.objects.len()
    };
    let before = count(catalog);
    catalog
        .kept
        .retain(|it| !(it.kind == kind && it.name.is(name)));
    match kind {
        ObjectKind::Procedure => catalog.procedures.retain(|it| !it.0.name.is(name)),
        ObjectKind::Sequence => catalog.sequences.retain(|it| !it.name.is(name)),
        ObjectKind::Type => catalog.types.retain(|it| !it.name.is(name)),
        ObjectKind::View => catalog
            .objects
            .retain(|it| !matches!(it, Object::View(view) if view.name.is(name))),
        _ => {}
    }
    count(catalog) < before
}

/// Without a name, all of them. False if there is no such trigger.
pub fn switch_in(triggers: &mut [Trigger], name: Option<&Identifier>, switch: Switch) -> bool {
    let is_it =
        |it: &&mut Trigger| name.map_or(!it.is_rule, |name| names::same(&it.name.name, &name.text));
    let switched = triggers
        .iter_mut()
        .filter(is_it)
        .map(|it| it.is_enabled = switch == Switch::On);
    switched.count() > 0 || name.is_none()
}

pub fn no_trigger(catalog: &Catalog, name: &Identifier) -> Diagnostic {
    let known = catalog.objects.iter().flat_map(Object::triggers);
    unknown(
        "trigger",
        &name.text,
        &name.span,
        known.map(|it| it.name.name.as_str()),
    )
}

impl ScriptRunner<'_> {
    /// Of one table or view, or else of all. Gives whether `edit` did for any.
    fn edit_triggers(
        &self,
        table: Option<&Name>,
        mut edit: impl FnMut(&mut Vec<Trigger>) -> bool,
    ) -> Result<bool> {
        let table = table
            .map(|it| self.store.catalog().get(it).map(|it| it.name().clone()))
            .transpose()?;
        Ok(self.store.edit_catalog(|catalog| {
            let is_it = |it: &&mut Object| {
                table
                    .as_ref()
                    .map_or(!it.triggers().is_empty(), |table| it.name().is(table))
            };
            let edited = catalog
                .objects
                .iter_mut()
                .filter(is_it)
                .map(|it| edit(it.triggers_mut()));
            edited.filter(|is_edited| *is_edited).count() > 0
        }))
    }

    pub(super) fn add_trigger(&self, table: &Name, trigger: &Trigger) -> Result<()> {
        self.edit_triggers(Some(table), |all| {
            all.retain(|it| !it.name.may_be(&trigger.name));
            all.push(trigger.clone());
            true
        })
        .map(drop)
    }

    pub(super) fn switch_triggers(
        &self,
        names: &[Identifier],
        table: Option<&Name>,
        switch: Switch,
    ) -> Result<()> {
        if names.is_empty() {
            self.edit_triggers(table, |all| switch_in(all, None, switch))?;
        }
        for name in names {
            let is_kept = self
                .store
                .catalog()
                .refuse_kept(&Name::plain(&name.text), &[ObjectKind::Trigger])
                .is_err();
            if !self.edit_triggers(table, |all| switch_in(all, Some(name), switch))? && !is_kept {
                return Err(no_trigger(&self.store.catalog(), name));
            }
        }
        Ok(())
    }

    /// One of `names`, which may be on a `table`. False if there is no such thing.
    pub(super) fn drop_object(
        &self,
        kind: ObjectKind,
        name: &Name,
        names: &[Name],
        table: Option<&Name>,
        cascades: bool,
    ) -> Result<bool> {
        let catalog = self.store.catalog();
        catalog.refuse_elsewhere(name)?;
        if self
            .store
            .edit_catalog(|catalog| forget(catalog, kind, name))
        {
            return Ok(true);
        }
        match (kind, catalog.position(name).map(|at| &catalog.objects[at])) {
            (ObjectKind::Table, Some(Object::Table(table))) => {
                self.drop_table(table, cascades, names).map(|()| true)
            }
            (ObjectKind::Table | ObjectKind::View, Some(_)) => {
                Err(format!("{name} is not a {}", kind.noun()).into())
            }
            (ObjectKind::Trigger, _) => {
                let table = table.filter(|it| catalog.find(it).is_some());
                self.edit_triggers(table, |all| {
                    all.extract_if(.., |it| it.name.may_be(name)).count() > 0
                })
            }
            (ObjectKind::Index, _) => {
                let name = Identifier::from(name.clone());
                let has_it = |own: &&Rc<Table>| {
                    let is_there = own.keys.iter().any(|key| is_named(&key.name, &name))
                        || own.indexes.iter().any(|it| names::same(it, &name.text));
                    is_there && table.is_none_or(|table| own.name.may_be(table))
                };
                if let Some(table) = catalog.tables().find(has_it) {
                    let part = Alteration::DropConstraint {
                        name: name.clone(),
                        if_exists: true,
                    };
                    self.alter(Table::clone(table), &[part])?;
                }
                Ok(true)
            }
            // A package and its body have one name, and so may functions.
            (kind, _) => Ok(matches!(kind, ObjectKind::Package | ObjectKind::Function)),
        }
    }

    fn drop_table(&self, table: &Table, cascades: bool, names: &[Name]) -> Result<()> {
        let (store, name) = (self.store, &table.name);
        let is_checked = store.session.borrow().checks_foreign_keys.get();
        for (child, key) in store.catalog().referrers(table.id) {
            if is_checked && !cascades && !names.iter().any(|name| child.name.is(name)) {
                let error = Diagnostic::error(format!(
                    "{name} cannot be dropped: {} refers to it by a foreign key",
                    child.name
                ));
                return Err(error.hint(format!("drop {} first", child.name)));
            }
            let mut child = Table::clone(store.catalog().by_id(child.id)?);
            child.foreign_keys.retain(|it| it != key);
            if !is_checked && store.dialect() == SqlDialect::MySql {
                let reference = super::constraint::reference_of(key, &child, table);
                child.waiting.push((key.name.clone(), reference));
            }
            store.edit_catalog(|catalog| catalog.put(child));
        }
        drop_tables(store, |it| it.id == table.id);
        store.edit_catalog(|catalog| catalog.sequences.retain(|it| it.owner != Some(table.id)));
        Ok(())
    }
}
