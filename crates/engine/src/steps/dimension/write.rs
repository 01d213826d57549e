//! Making a plan's changes, with one batch for each kind of change.

use rowplay_ops::dimension::{Arrivals, Moment, NONE, Plan, Version, outcome};
use rowplay_table::{Column, Schema};

use super::layout::{Attributes, Layout};
use crate::{
    database::{Batch, Database},
    step::column,
    steps::prelude::*,
};

pub struct Writer<'a> {
    pub layout: &'a Layout,
    pub database: &'a dyn Database,
    pub arrivals: &'a Arrivals,
    pub plan: &'a Plan,
    /// For a row of the batch that has not failed, its row of the step's output.
    pub author: &'a dyn Fn(u32) -> u32,
    /// How many rows of the table it has inserted or updated.
    pub changed: usize,
}

/// Columns to write, under the table's names.
type Columns = Vec<(NewColumn, Column)>;

/// Some versions, each with the row that it is written for.
struct Work {
    ids: RowIndex,
    rows: RowIndex,
}

impl Writer<'_> {
    /// Takes the stored versions' surrogates, and gives those of all versions. Unless the database
    /// makes them, new ones follow `highest`.
    pub fn write(&mut self, stored: &Column, highest: i64) -> Result<Column> {
        let (layout, mut surrogates) = (self.layout, stored.clone());
        // A version ends before the next begins, since the table may allow only one open version.
        let moved = self.work(stored.len(), |it| it.moved_by);
        self.update(&surrogates, &moved, self.spans(&moved)?)?;
        surrogates.append(&self.insert(stored.len(), highest)?)?;
        let completed = self.work(usize::MAX, |it| it.completed_by);
        let mut values = self.attributes(&completed, &(0..layout.overwrite.start));
        values.extend(self.flags(&completed, &layout.inferred, |it| it.is_inferred)?);
        self.update(&surrogates, &completed, values)?;
        let amended = self.work(usize::MAX, |it| it.amended_by);
        let values = self.attributes(&amended, &layout.overwrite_current);
        self.update(&surrogates, &amended, values)?;

        let overwritten = self.work(usize::MAX, |it| it.overwritten_by);
        let values = self.attributes(&overwritten, &layout.overwrite);
        self.update(&surrogates, &overwritten, values)?;
        Ok(surrogates)
    }

    /// Those of the first so many versions that have such a row.
    fn work(&self, count: usize, row: fn(&Version) -> u32) -> Work {
        let all = (0..).zip(self.plan.versions.iter().take(count).map(row));
        Work::new(all.filter(|(_, row)| *row != NONE))
    }

    /// Gives the new versions' surrogates, in the plan's order.
    fn insert(&mut self, stored: usize, highest: i64) -> Result<Column> {
        let (layout, outcomes) = (self.layout, &self.plan.outcomes);
        let making = outcome::making_rows(outcomes).into_iter();
        let new = Work::new(making.map(|row| (outcomes[row as usize].version, row)));
        let numbers =
            (1..=new.ids.len() as i64).map(|nth| Value::Integer(highest.saturating_add(nth)));
        let mut surrogates = column(layout.surrogate.ty, numbers.filter(|_| !layout.is_identity))?;
        if new.ids.is_empty() {
            return Ok(surrogates);
        }
        let mut keys = self.arrivals.keys.take(&new.rows);
        if layout.is_lookup() {
            keys = (self.database).fit(&layout.table, &keys, layout.keys.len())?;
        }
        let mut values = Vec::from_iter(keys.schema().iter().cloned().zip(keys.columns().to_vec()));
        values.extend(self.attributes(&new, &(0..layout.attributes.len())));
        values.extend(self.spans(&new)?);
        values.extend(self.flags(&new, &layout.inferred, |it| it.is_inferred)?);
        values.extend(self.made(&new, &layout.version, |it| Value::Integer(it.number))?);
        values
            .extend((!layout.is_identity).then(|| (layout.surrogate.clone(), surrogates.clone())));
        let [inserted, updated] = &layout.stamps;
        values.extend(self.stamps(&new, inserted, |_| true)?);
        // A version that a later row of the batch ends is inserted as it is after that.
        let only_updated = updated.iter().filter(|it| !inserted.contains(it));
        values.extend(self.stamps(&new, only_updated, |it| it.moved_by != NONE)?);
        self.sign(&new);
        let batch = Batch::Insert(new.table(values));
        let written = self.database.write_all(&layout.table, &batch)?;
        if layout.is_identity {
            surrogates = written.identities;
        }
        let mut order = vec![0; new.ids.len()];
        for (nth, id) in (0..).zip(new.ids.as_slice()) {
            order[*id as usize - stored] = nth;
        }
        Ok(surrogates.take(&order.into()))
    }

    fn update(&mut self, surrogates: &Column, work: &Work, mut values: Columns) -> Result<()> {
        if work.ids.is_empty() || values.is_empty() {
            return Ok(());
        }
        values.extend(self.stamps(work, &self.layout.stamps[1], |_| true)?);
        let (layout, surrogates) = (self.layout, surrogates.take(&work.ids));
        let batch = Batch::Update {
            keys: work.table(vec![(layout.surrogate.clone(), surrogates.clone())]),
            values: work.table(values),
        };
        self.sign(work);
        let found = self.database.write_all(&layout.table, &batch)?.found;
        let Some(nth) = found.iter().position(|count| *count != 1) else {
            return Ok(());
        };
        let (name, value) = (&layout.surrogate.name, surrogates.get(nth).quoted());
        let table = &layout.info.name;
        Err(format!("{name} {value} does not tell one row of {table} from all others").into())
    }

    fn sign(&mut self, work: &Work) {
        let authors = work.rows.as_slice().iter();
        (self.database).pick_author_rows(authors.map(|row| (self.author)(*row)).collect());
        self.changed += work.ids.len();
    }

    fn attributes(&self, work: &Work, attributes: &Attributes) -> Columns {
        let all = &self.arrivals.attributes;
        let one = |at: usize| (all.schema()[at].clone(), all.column(at).take(&work.rows));
        attributes.clone().map(one).collect()
    }

    fn spans(&self, work: &Work) -> Result<Columns> {
        let layout = self.layout;

        let columns = [
            self.dates(work, &layout.valid_from, |it| it.from)?,
            self.dates(work, &layout.valid_to, |it| it.to)?,
            self.flags(work, &layout.current, |it| it.is_current)?,
        ];
        Ok(columns.into_iter().flatten().collect())
    }

    fn stamps<'f>(
        &self,
        work: &Work,
        fields: impl IntoIterator<Item = &'f NewColumn>,
        is_stamped: fn(&Version) -> bool,
    ) -> Result<Columns> {
        let now = |version: &Version| is_stamped(version).then(|| self.layout.clock.now());
        let columns = fields
            .into_iter()
            .map(|it| self.dates(work, &Some(it.clone()), now));
        columns.filter_map(Result::transpose).collect()
    }

    fn dates(
        &self,
        work: &Work,
        field: &Option<NewColumn>,
        moment: impl Fn(&Version) -> Moment,
    ) -> Result<Option<(NewColumn, Column)>> {
        let is_day = field.as_ref().is_some_and(|it| it.ty == Type::Date);
        self.made(work, field, |version| match moment(version) {
            Some(moment) if is_day => Value::Date(moment.date()),
            moment => moment.map_or(Value::Null, Value::Timestamp),
        })
    }

    fn flags(
        &self,
        work: &Work,
        field: &Option<NewColumn>,
        is_set: fn(&Version) -> bool,
    ) -> Result<Option<(NewColumn, Column)>> {
        let Some(field) = field else { return Ok(None) };
        let both = column(
            field.ty,
            [false, true].map(|it| self.layout.flag(field, it)),
        )?;
        let flags = self.versions(work).map(|it| u32::from(is_set(it)));
        Ok(Some((field.clone(), both.take(&flags.collect()))))
    }

    /// A column that the table may have, with a value for each version.
    fn made(
        &self,
        work: &Work,
        field: &Option<NewColumn>,
        value: impl Fn(&Version) -> Value<'static>,
    ) -> Result<Option<(NewColumn, Column)>> {
        let Some(field) = field else { return Ok(None) };
        let values = column(field.ty, self.versions(work).map(value))?;
        Ok(Some((field.clone(), values)))
    }

    fn versions<'v>(&'v self, work: &'v Work) -> impl Iterator<Item = &'v Version> {
        let ids = work.ids.as_slice().iter();
        ids.map(|id| &self.plan.versions[*id as usize])
    }
}

impl Work {
    fn new(pairs: impl Iterator<Item = (u32, u32)>) -> Work {
        let (ids, rows): (Vec<_>, Vec<_>) = pairs.unzip();
        let (ids, rows) = (ids.into(), rows.into());
        Work { ids, rows }
    }

    fn table(&self, columns: Columns) -> Table {
        let (fields, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        Table::new(Schema::from_iter(fields), columns, self.ids.len())
    }
}
