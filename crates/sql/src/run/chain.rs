//! Runs the parts of a statement that hand rows on, and all read the tables as they were.

use rowplay_model::SqlDialect;
use rowplay_table::Value;

use super::{ScriptRunner, create_table};
use crate::{
    Result,
    compile::{Action, Compiler, Relation},
    execute::{Executor, Frame},
    name::{Identifier, Name},
    parse::{Statement, StatementKind},
    store::{Cells, Store},
    types::SqlType,
    unsupported, within,
    write::Writer,
};

impl ScriptRunner<'_> {
    /// Gives how many rows the parts without a name have changed.
    #[inline(never)]
    pub(super) fn chain(&mut self, parts: &[(Option<Identifier>, Statement)]) -> Result<usize> {
        self.has_begun = true;
        let mut results = None;
        if let (
            _,
            call @ Statement {
                kind: StatementKind::Call(_) | StatementKind::Execute(_),
                ..
            },
        ) = &parts[0]
        {
            let outer = self.results.replace(Vec::new());
            let flow = self.steer(call);
            results = std::mem::replace(&mut self.results, outer);
            flow?;
        }
        let (store, reader) = (self.store, self.store.duplicate());
        if let (Some(results), Some(name)) = (results, &parts[0].0) {
            if results.is_empty() {
                return Ok(0);
            }
            for (nth, (relation, rows)) in results.iter().enumerate() {
                keep_result(&reader, name, relation, rows, nth == 0)?;
            }
        }
        let (mut changed, mut altered) = (0, Vec::new());
        Writer::statement(store, |writer| {
            for (name, part) in parts {
                let count = self.part(writer, &reader, name.as_ref(), part, &mut altered);
                let count = count.map_err(within(&part.span))?;
                changed += if name.is_none() { count } else { 0 };
            }
            Ok(())
        })?;
        self.changed += changed;
        Ok(changed)
    }

    /// `altered` has the tables in which rows have been updated or deleted, and the sequences that
    /// have been advanced.
    fn part(
        &self,
        writer: &mut Writer,
        reader: &Store,
        name: Option<&Identifier>,
        part: &Statement,
        altered: &mut Vec<usize>,
    ) -> Result<usize> {
        let (catalog, values): (_, &[Value]) = (reader.catalog(), &self.context.variables.values);
        let mut compiler =
            Compiler::new(reader, &catalog, &self.source, &[]).in_context(&self.context);
        reader.catch_up_with(&self.store.counters());
        let mut count = 0;
        match (&part.kind, name) {
            (StatementKind::Query(query), Some(name)) => {
                let relation = compiler.whole_query(query)?;
                let rows = Executor::new(reader, values).run(&relation.plan)?;
                keep_result(reader, name, &relation, &rows, true)?;
            }
            (StatementKind::Change(ctes, change), _) => {
                let (plan, mut given) = (compiler.change(ctes, change)?, Vec::new());
                self.allow_plan(&plan)?;
                // Oracle would give all the parts one value.
                for id in compiler.advanced_sequences() {
                    if altered.contains(&id) && reader.dialect() == SqlDialect::Oracle {
                        return Err(unsupported("NEXTVAL in more than one INTO"));
                    }
                    altered.extend((!altered.contains(&id)).then_some(id));
                }
                let only_adds = plan.upsert.is_none()
                    && plan
                        .clauses
                        .iter()
                        .all(|it| matches!(it.action, Action::Insert(_) | Action::InsertRows(..)));
                if !only_adds && altered.contains(&plan.table.id) {
                    return Err(unsupported(format!(
                        "changing rows of {} in two parts of a statement",
                        plan.table.name
                    )));
                }
                altered.extend((!only_adds).then_some(plan.table.id));
                count = writer.apply(reader, &plan, values, &mut given)?;
                if let Some((name, returning)) = name.zip(plan.returning.as_ref()) {
                    let columns = returning
                        .items
                        .iter()
                        .map(|(name, item)| (name.as_str(), item.ty));
                    let id = shadow(reader, name, columns)?;
                    for (cells, len) in given {
                        reader.insert(
                            id,
                            &Vec::from_iter(cells.into_iter().map(|it| it.1)),
                            len,
                        )?;
                    }
                }
            }
            _ => {}
        }
        self.store.catch_up_with(&reader.counters());
        Ok(count)
    }
}

/// Makes a table that hides any other of its name, and gives its id.
pub(super) fn shadow<'n>(
    reader: &Store,
    name: &Identifier,
    columns: impl Iterator<Item = (&'n str, SqlType)>,
) -> Result<usize> {
    let name = Name::plain(&name.text);
    reader.edit_catalog(|catalog| catalog.objects.retain(|it| !it.name().is(&name)));
    Ok(create_table(reader, &name, columns)?.id)
}

fn keep_result(
    reader: &Store,
    name: &Identifier,
    relation: &Relation,
    rows: &Frame,
    is_first: bool,
) -> Result<()> {
    if !is_first {
        return Err(unsupported("INSERT ... EXEC of several queries"));
    }
    let id = shadow(
        reader,
        name,
        relation
            .columns
            .iter()
            .map(|it| (it.name.as_str(), it.column.ty)),
    )?;
    let cells = relation
        .columns
        .iter()
        .map(|it| Cells::Many(rows.column(it.column.id)?.clone()).detached());
    reader.insert(id, &cells.collect::<Result<Vec<_>>>()?, rows.len)
}
