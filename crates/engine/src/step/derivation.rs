//! What a step says of where its columns get their values, whatever rows there are.

use super::{Pick, Shape};
use crate::{
    database::Database,
    options::Options,
    provenance::{ColumnFlow, Derivation, Reading, Source},
};

/// What [`Explain::derive`](super::Explain::derive) sees and fills in.
pub struct Derivations<'a> {
    pub options: &'a Options<'a>,
    pub inputs: Vec<&'a Shape>,
    /// Its first.
    pub output: &'a Shape,
    /// An empty copy of its database, with the tables that have been made so far.
    pub database: Option<&'a dyn Database>,
    /// For columns of `output`, by their places.
    pub made: Vec<(usize, Derivation)>,
    /// What it does to tables.
    pub flows: Vec<ColumnFlow>,
    /// What a call to it gives.
    pub returned: Option<Derivation>,
}

impl Derivations<'_> {
    /// For the columns of the output from `first` on.
    pub fn set_from(&mut self, first: usize, all: impl IntoIterator<Item = Derivation>) {
        self.made.extend((first..).zip(all));
    }

    /// For the columns that follow those of the first input.
    pub fn add(&mut self, all: impl IntoIterator<Item = Derivation>) {
        self.set_from(self.inputs[0].schema.len(), all);
    }

    /// As the database lists it.
    pub fn table_name(&self, table: &str) -> String {
        let info = self.database.and_then(|it| it.table(table).ok()?);
        info.map_or_else(|| table.into(), |it| it.full_name)
    }

    /// A table's column, or what a view's is made of.
    pub fn stored(&self, table: &str, column: &str) -> Vec<Source> {
        let columns = self
            .database
            .map(|it| selected(it, &Reading::Table(table.into())));
        let found = columns.into_iter().flatten().find(|it| it.0 == column);
        found.map_or_else(Vec::new, |(_, it)| it.sources)
    }

    pub fn write<'p>(&mut self, table: &str, picks: impl IntoIterator<Item = &'p Pick>) {
        let column = |pick: &Pick| (pick.name.clone(), Derivation::copy(0, pick.source));
        let columns = picks.into_iter().map(column).collect();
        let table = self.table_name(table);
        self.flows.push(ColumnFlow::Written(table, columns));
    }

    /// What SQL does, with these columns of the first input for its `?`s.
    pub fn survey(&self, sql: &str, parameters: &[usize]) -> Vec<ColumnFlow> {
        let types = parameters
            .iter()
            .map(|it| self.inputs[0].ty(*it).without_size());
        let (reading, types) = (Reading::Query(sql.into()), Vec::from_iter(types));
        let flows = self.database.map(|it| it.survey(&reading, &types));
        let mut flows = flows.unwrap_or_default();
        let derivations = flows.iter_mut().flat_map(ColumnFlow::columns);
        for source in derivations.flat_map(|(_, it)| &mut it.sources) {
            if let Source::Input(_, column) = source {
                *column = parameters[*column];
            }
        }
        flows
    }

    /// Takes the first result for the columns from `first` on, and the rest as what it writes.
    pub fn take(&mut self, first: usize, flows: Vec<ColumnFlow>) {
        let mut first = Some(first);
        for flow in flows {
            match flow {
                ColumnFlow::Selected(columns) => {
                    if let Some(first) = first.take() {
                        self.set_from(first, columns.into_iter().map(|(_, it)| it));
                    }
                }
                other => self.flows.push(other),
            }
        }
    }

    /// `where DEPTNO = DEPT_ID`, from the `on` option.
    pub fn matching(&self) -> String {
        let test = |it: Options| {
            let [left, right] = ["left", "right"].map(|side| it.get(side).text());
            format!("{left} {} {right}", it.get("operator").text_or("="))
        };
        let tests = Vec::from_iter(self.options.get("on").items().map(test));
        format!("where {}", tests.join(" and "))
    }

    /// What the last of its inputs is called.
    pub fn reference(&self) -> &str {
        let last = self.options.get("from").items().last();
        last.map_or("", |it| it.text())
    }
}

fn selected(database: &dyn Database, reading: &Reading) -> Vec<(String, Derivation)> {
    let mut flows = database.survey(reading, &[]);
    flows
        .first_mut()
        .map_or_else(Vec::new, |it| it.columns().to_vec())
}
