//! The rows that a question is about, and their columns in the lineage.

use rowplay_model::{Diagnostic, Edit, OutputRef, Place, names};
use rowplay_table::Table;

use super::column_lineage::{ColumnLineage, Site};
use crate::{Result, database::TableInfo, job::Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder<'a> {
    /// `Step`, or `Step:output`.
    Output(&'a str),
    /// `Table`, or `Database.Table`.
    Table(&'a str),
}

impl Outcome {
    pub fn rows_in(&self, holder: Holder) -> Result<Table> {
        match holder {
            Holder::Output(output) => self.output(OutputRef::parse(output)),
            Holder::Table(table) => self.table(None, table),
        }
    }

    /// A step need not have run to have them.
    pub fn column_names(&self, holder: Holder) -> Result<Vec<String>> {
        if let Holder::Output(output) = holder
            && let Some(known) = self.report.output(OutputRef::parse(output))
        {
            return Ok(known.columns.iter().map(|it| it.name.clone()).collect());
        }
        let rows = self.rows_in(holder)?;
        Ok(rows.schema().names().map(String::from).collect())
    }

    /// The name of the database that has a table, and the table as it was declared.
    pub fn declared(&self, table: &str) -> Result<(String, TableInfo)> {
        let ((name, table), database) = self.holder(None, table)?;
        Ok((
            name,
            database.table(&table)?.ok_or("there is no such table")?,
        ))
    }

    /// A column's places in the lineage. A table's has one for each time that it is written.
    pub fn places_of(
        &self,
        lineage: &ColumnLineage,
        holder: Holder,
        column: &str,
    ) -> Result<Vec<usize>> {
        let known = self.column_names(holder)?;
        if !known.iter().any(|it| names::same(it, column)) {
            return Err(unknown_column(column, known.iter().map(String::as_str)));
        }
        let is_there: Box<dyn Fn(&Site) -> bool> = match holder {
            Holder::Output(wanted) => {
                let step = self.report.step(OutputRef::parse(wanted).step);
                let shown = step.and_then(|it| it.call.as_ref());
                Box::new(move |site| {
                    matches!(site, Site::Step { output: Some(output), call, .. }
                        if names::same(output, wanted) && call.as_ref() == shown)
                })
            }
            Holder::Table(table) => {
                let (
                    database,
                    TableInfo {
                        full_name: table, ..
                    },
                ) = self.declared(table)?;
                let own = Site::Table { database, table };
                Box::new(move |site| *site == own)
            }
        };
        let all = lineage.columns.iter().enumerate();
        let own = all.filter(|(_, it)| names::same(&it.name, column) && is_there(&it.site));
        Ok(own.map(|(at, _)| at).collect())
    }
}

pub fn unknown_column<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    Diagnostic::unknown("column", name, known, |it| {
        Edit::Set(Place::top(), it.into())
    })
}
