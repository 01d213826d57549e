//! Makes and moves sequences, and the counters of identity columns.

use rowplay_model::SqlDialect;
use rowplay_table::{Type, Value};
use sqlparser::ast::{Expr, Query};

use super::ScriptRunner;
use crate::{
    Result,
    catalog::{Sequence, Table},
    name::Name,
    parse::{self, SequenceOptions},
    types::SqlType,
    within,
};

impl ScriptRunner<'_> {
    pub(super) fn make_sequence(&self, name: &Name, options: &SequenceOptions) -> Result<()> {
        if self
            .store
            .catalog()
            .sequences
            .iter()
            .any(|it| it.name.is(name))
        {
            return Err(within(&name.span)(
                format!("a sequence named {name} already exists").into(),
            ));
        }
        let mut sequence = Sequence::new(self.store.new_id(), name.clone(), 0, 1);
        self.shape(&mut sequence, options, true)?;
        self.store
            .edit_catalog(|catalog| catalog.sequences.push(sequence));
        Ok(())
    }

    pub(super) fn alter_sequence(&self, name: &Name, options: &SequenceOptions) -> Result<()> {
        let mut sequence = self.store.catalog().sequence(name)?;
        self.shape(&mut sequence, options, false)?;
        if let Some(next) = options.restart {
            self.restart(&sequence, next)?;
        }
        self.store.edit_catalog(|catalog| {
            let own = catalog.sequences.iter_mut().find(|it| it.id == sequence.id);
            own.map(|own| *own = sequence)
        });
        Ok(())
    }

    fn shape(
        &self,
        sequence: &mut Sequence,
        options: &SequenceOptions,
        is_new: bool,
    ) -> Result<()> {
        let ty = options
            .data_type
            .as_ref()
            .map(|it| super::type_of(self.store, it))
            .transpose()?;
        let range = ty
            .filter(|it| it.base == Type::Integer)
            .unwrap_or(SqlType::BIGINT)
            .range();
        sequence.step = options.step.unwrap_or(sequence.step);
        // SQL Server's spans its whole type, and the others' go from 1 or from -1.
        let (least, most) = match (self.store.dialect(), sequence.step > 0) {
            (SqlDialect::SqlServer, _) => range.into_inner(),
            (_, true) => (options.start.unwrap_or(1).min(1), *range.end()),
            (_, false) => (*range.start(), options.start.unwrap_or(-1).max(-1)),
        };
        let bound = |given: Option<Option<i64>>, default, own| match given {
            None if !is_new => own,
            given => given.flatten().unwrap_or(default),
        };
        let least = bound(options.min, least, *sequence.bounds.start());
        let most = bound(options.max, most, *sequence.bounds.end());
        let first = if sequence.step > 0 { least } else { most };
        sequence.start = options
            .start
            .unwrap_or(if is_new { first } else { sequence.start });
        (sequence.bounds, sequence.cycles) =
            (least..=most, options.cycles.unwrap_or(sequence.cycles));
        if let Some(owner) = &options.owner {
            sequence.owner = self.store.catalog().table(owner).ok().map(|it| it.id);
        }
        match sequence.step != 0 && sequence.bounds.contains(&sequence.start) {
            true => Ok(()),
            false => Err(format!(
                "the sequence {} needs a step other than 0, and a start within its bounds",
                sequence.name
            )
            .into()),
        }
    }

    /// Without a value, from its start.
    pub(super) fn restart(&self, sequence: &Sequence, next: Option<i64>) -> Result<()> {
        let next = next.filter(|next| *next != sequence.start);
        let counter = next.map(|next| {
            sequence
                .before(self.within_bounds(sequence, next)?)
                .ok_or_else(|| "overflow: the value is too far out".into())
        });
        let counter: Result<Option<i64>> = counter.transpose();
        self.store.set_counter(sequence.id, counter?);
        Ok(())
    }

    fn within_bounds(&self, sequence: &Sequence, value: i64) -> Result<i64> {
        match sequence.bounds.contains(&value) {
            true => Ok(value),
            false => Err(format!(
                "{value} is outside the bounds of the sequence {}",
                sequence.name
            )
            .into()),
        }
    }

    /// `setval(name, value [, is_used])`, for each row of the query.
    pub(super) fn set_sequence(&mut self, query: &Query) -> Result<()> {
        self.allow_write(&Name::plain("a sequence"))?;
        let relation = self.compiled(query, |it| it.whole_query(query))?;
        let rows = self.executor().run(&relation.plan)?;
        for row in 0..rows.len {
            let mut values = Vec::new();
            for (output, ty) in
                relation
                    .columns
                    .iter()
                    .zip([SqlType::TEXT, SqlType::BIGINT, SqlType::BOOLEAN])
            {
                let value = rows.column(output.column.id)?.get(row).into_owned();
                values.push(self.converted((value, output.column.ty), ty)?);
            }
            match &values[..] {
                [Value::Text(name), Value::Integer(value), is_used @ ..] => {
                    let sequence = self.store.catalog().sequence(&parse::table_name(name))?;
                    match is_used {
                        [Value::Boolean(false)] => self.restart(&sequence, Some(*value))?,
                        _ => self
                            .store
                            .set_counter(sequence.id, Some(self.within_bounds(&sequence, *value)?)),
                    }
                }
                [_, _, ..] => {}
                _ => return Err("setval takes a sequence and a value".into()),
            }
        }
        Ok(())
    }

    /// `DBCC CHECKIDENT`. Without a value, the counter catches up with the column.
    pub(super) fn reseed(&mut self, name: &Name, value: Option<&Expr>) -> Result<()> {
        self.allow_write(name)?;
        let table = self.store.catalog().table(name)?;
        let (sequence, counter) = (identity_of(&table)?, self.store.counter(table.id));
        match value.map(|it| self.integer(it)).transpose()?.flatten() {
            // A table that has never had a row starts at the value, and another after it.
            Some(value) if counter.is_none() => return self.restart(&sequence, Some(value)),
            Some(value) => self.store.set_counter(table.id, Some(value)),
            None => self
                .store
                .set_counter(table.id, counter.max(self.highest_identity(&table))),
        }
        Ok(())
    }

    pub(super) fn highest_identity(&self, table: &Table) -> Option<i64> {
        let ((at, _), rows) = (table.identity()?, self.store.rows(table.id));
        let values = rows
            .places()
            .into_iter()
            .filter_map(|row| rows.get(at, row).as_decimal()?.to_i64());
        values.max()
    }
}

pub fn identity_of(table: &Table) -> Result<Sequence> {
    Sequence::of_identity(table)
        .ok_or_else(|| format!("{} has no identity column", table.name).into())
}
