//! Makes tables, views and the other objects.

use std::rc::Rc;

use super::{ScriptRunner, objects::forget};
use crate::{
    Result,
    catalog::{Catalog, Column, Object, Table, View},
    compile::{Compiler, Relation},
    name::{Identifier, Name},
    parse::{Alteration, Definition, Kept, ObjectKind, Statement, StatementKind},
    store::{Cells, MAX_COLUMNS, Store},
    types::SqlType,
    unknown, within,
};

/// A table without constraints.
pub fn create_table<'n>(
    store: &Store,
    name: &Name,
    columns: impl Iterator<Item = (&'n str, SqlType)>,
) -> Result<Rc<Table>> {
    let mut table = new_table(store, name)?;
    table.columns = columns.map(|(name, ty)| Column::new(name, ty)).collect();
    check_width(&table, table.columns.len())?;
    store.edit_catalog(|catalog| catalog.put(table.clone()));
    Ok(Rc::new(table))
}

/// The same, for the rows of a query.
pub fn create_table_for(store: &Store, name: &Name, query: &Relation) -> Result<Rc<Table>> {
    let types = query.columns.iter().map(|it| SqlType {
        base: it.column.ty.outward(),
        ..it.column.ty
    });
    create_table(store, name, query.schema().names().zip(types))
}

fn new_table(store: &Store, name: &Name) -> Result<Table> {
    refuse_taken(&store.catalog(), name)?;
    Ok(Table {
        id: store.new_id(),
        name: name.clone(),
        ..Table::default()
    })
}

pub fn refuse_taken(catalog: &Catalog, name: &Name) -> Result<()> {
    catalog.refuse_elsewhere(name)?;
    match catalog.position(name) {
        Some(_) => Err(within(&name.span)(
            format!("a table or view named {name} already exists").into(),
        )),
        None => Ok(()),
    }
}

pub fn check_width(table: &Table, width: usize) -> Result<()> {
    match width {
        1..=MAX_COLUMNS => Ok(()),
        _ => Err(format!(
            "{} would have {width} columns, but a table has 1 to 2,000",
            table.name
        )
        .into()),
    }
}

impl ScriptRunner<'_> {
    pub(super) fn define(&self, definition: &Definition, statement: &Statement) -> Result<()> {
        let (store, catalog) = (self.store, self.store.catalog());
        match definition {
            Definition::Table {
                name,
                if_missing: true,
                ..
            }
            | Definition::TableAs {
                name,
                if_missing: true,
                ..
            } if catalog.position(name).is_some() => {}
            Definition::Table { name, parts, .. } => self.make_table(name, parts)?,
            Definition::TableAs {
                name,
                columns,
                query,
                ..
            } => self.make_table_as(name, columns, query)?,
            Definition::View {
                name,
                replaces,
                columns,
                query,
            } => {
                if *replaces {
                    store.edit_catalog(|catalog| forget(catalog, ObjectKind::View, name));
                }
                self.make_view(View {
                    name: name.clone(),
                    columns: columns.clone(),
                    query: query.clone(),
                    source: self.source.clone(),
                    triggers: Vec::new(),
                })?
            }
            Definition::Alter {
                table,
                if_exists,
                parts,
            } => match catalog.find(table) {
                Some(Object::Table(_)) => {
                    self.alter(Table::clone(&*catalog.table(table)?), parts)?
                }
                // `pg_dump` gives views and sequences their owners so.
                _ if parts.is_empty() => {}
                None if *if_exists || catalog.kept.iter().any(|it| it.name.is(table)) => {}
                _ => parts.iter().try_for_each(|part| match part {
                    Alteration::SwitchTrigger(name, switch) => {
                        self.switch_triggers(name.as_slice(), Some(table), *switch)
                    }
                    Alteration::AddIndex(..) => catalog.get(table).map(drop),
                    _ => catalog.table(table).map(drop),
                })?,
            },
            Definition::Sequence {
                name,
                if_missing: true,
                ..
            } if catalog.sequence(name).is_ok() => {}
            Definition::Sequence {
                name,
                is_new: true,
                options,
                ..
            } => self.make_sequence(name, options)?,
            Definition::Sequence { name, options, .. } => self.alter_sequence(name, options)?,
            Definition::Type(name, parts) => {
                let mut own = Table {
                    name: name.clone(),
                    ..Table::default()
                };
                parts
                    .iter()
                    .try_for_each(|part| self.alter_one(&mut own, part))?;
                self.replace(ObjectKind::Type, name, |catalog| {
                    catalog.types.push(Rc::new(own))
                });
            }
            Definition::Procedure(procedure) => {
                self.replace(ObjectKind::Procedure, &procedure.name, |catalog| {
                    catalog
                        .procedures
                        .push((procedure.clone(), self.source.clone()))
                })
            }
            Definition::Kept { object, .. } => self.keep(object.clone()),
            Definition::Trigger { table, trigger, .. } => match catalog.find(table) {
                None if catalog.kept.iter().any(|it| it.name.is(table)) => {}
                _ => self.add_trigger(table, trigger)?,
            },
            Definition::Triggers {
                names,
                table,
                switch,
            } => self.switch_triggers(names, table.as_ref(), *switch)?,
            Definition::Collation(name) => {
                let collation = self.collation(name)?;
                store.edit_catalog(|catalog| catalog.collation = collation);
            }
            Definition::Idle => {}
            Definition::Drop {
                kind,
                names,
                table,
                if_exists,
                cascades,
            } => {
                for name in names {
                    let is_dropped =
                        self.drop_object(*kind, name, names, table.as_ref(), *cascades)?;
                    if !is_dropped && !if_exists && !self.is_made_after(name, statement) {
                        return Err(match kind {
                            ObjectKind::Table | ObjectKind::View => catalog.missing(name),
                            _ => unknown(&kind.noun(), &name.name, &name.span, []),
                        });
                    }
                }
            }
        }
        Ok(())
    }

    fn replace(&self, kind: ObjectKind, name: &Name, add: impl FnOnce(&mut Catalog)) {
        self.store.edit_catalog(|catalog| {
            forget(catalog, kind, name);
            add(catalog);
        });
    }

    fn keep(&self, object: Kept) {
        let name = object.name.clone();
        self.replace(object.kind, &name, |catalog| {
            catalog.kept.push(Rc::new(object))
        });
    }

    pub(super) fn make_table(&self, name: &Name, parts: &[Alteration]) -> Result<()> {
        let table = new_table(self.store, name)?;
        let width = parts
            .iter()
            .filter(|part| matches!(part, Alteration::AddColumn(..) | Alteration::Like(_)));
        check_width(&table, width.count())?;
        self.alter(table, parts)?;
        self.link_waiting(name)
    }

    fn make_table_as(
        &self,
        name: &Name,
        columns: &[Identifier],
        query: &sqlparser::ast::Query,
    ) -> Result<()> {
        let (store, catalog) = (self.store, self.store.catalog());
        let mut compiler =
            Compiler::new(store, &catalog, &self.source, &[]).in_context(&self.context);
        let mut relation = compiler.whole_query(query)?;
        relation.rename(columns)?;
        let rows = self.executor().run(&relation.plan)?;
        let table = create_table_for(store, name, &relation)?;
        let cells = relation
            .columns
            .iter()
            .map(|it| Cells::Many(rows.column(it.column.id)?.clone()).detached());
        store.insert(table.id, &cells.collect::<Result<Vec<_>>>()?, rows.len)
    }

    /// One that needs something that is not supported is kept by name.
    fn make_view(&self, view: View) -> Result<()> {
        let catalog = self.store.catalog();
        refuse_taken(&catalog, &view.name)?;
        let relation =
            Compiler::new(self.store, &catalog, &view.source, &[]).whole_query(&view.query);
        match relation.and_then(|mut it| it.rename(&view.columns)) {
            Ok(()) => self.replace(ObjectKind::View, &view.name.clone(), |catalog| {
                catalog.objects.push(Object::View(Rc::new(view)))
            }),
            Err(error) if error.message.contains("not supported") => self.keep(Kept {
                kind: ObjectKind::View,
                name: view.name,
                reason: error.message.clone(),
            }),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Oracle's scripts drop each object before they make it, and go on if it was not there.
    fn is_made_after(&self, name: &Name, statement: &Statement) -> bool {
        let all = &self.script.statements;
        let later = &all[all.partition_point(|other| other.span.start <= statement.span.start)..];
        self.calls == 0
            && later.iter().any(|other| {
                matches!(&other.kind, StatementKind::Define(made) if made.made().is_some_and(|it| it.is(name)))
            })
    }
}
