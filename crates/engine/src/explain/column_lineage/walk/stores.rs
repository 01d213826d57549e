//! What the tables and the files hold, at the point that the walk has reached.

use std::rc::Rc;

use rowplay_model::{names, pattern};

use super::{Context, Site, Walk};
use crate::{options::Options, provenance::ColumnFlow, sql_text::fill_text, step::Shape};

impl Walk<'_> {
    /// A table's column as it is by now.
    pub(super) fn stored(&mut self, database: &str, table: String, column: String) -> usize {
        let key = (database.to_owned(), table);
        if let Some(known) = self.tables.get(&key).and_then(|it| it.get(&column)) {
            return *known;
        }
        let new = self.add(&table_site(&key), &column, None, Vec::new());
        self.tables.entry(key).or_default().insert(column, new);
        new
    }

    pub(super) fn apply(&mut self, writer: &Rc<Site>, flows: Vec<ColumnFlow>, context: &Context) {
        for flow in flows {
            match flow {
                ColumnFlow::Emptied(table) => {
                    _ = self.tables.remove(&(context.database.into(), table))
                }
                ColumnFlow::Written(table, columns) => {
                    let key = (context.database.to_owned(), table);
                    // All the values are worked out before any is written.
                    let values = columns
                        .into_iter()
                        .map(|(name, it)| self.derive(writer, &name, it, context));
                    let (values, site) = (Vec::from_iter(values), table_site(&key));
                    for value in values {
                        let name = self.columns[value].name.clone();
                        let earlier = self.tables.get(&key).and_then(|it| it.get(&name).copied());
                        let earlier = earlier.filter(|it| self.is_written(*it));
                        let new = self.add(
                            &site,
                            &name,
                            None,
                            earlier.into_iter().chain([value]).collect(),
                        );
                        self.tables
                            .entry(key.clone())
                            .or_default()
                            .insert(name, new);
                    }
                }
                ColumnFlow::Selected(_) => {}
            }
        }
    }

    fn is_written(&self, column: usize) -> bool {
        !self.columns[column].sources.is_empty()
    }

    /// For each column that is read from a file, the file's own.
    pub(super) fn read(&mut self, file: &str, shape: &Shape) -> Vec<Vec<usize>> {
        let is_it = |names: &[String]| names.iter().any(|it| pattern::means(file, it));
        let written = self.files.iter().filter(|(names, _)| is_it(names));
        let written = Vec::from_iter(written.map(|(_, columns)| columns.clone()));
        let site = Rc::new(Site::File(file.into()));
        let columns = shape.schema.names().enumerate().map(|(at, name)| {
            let found = written.iter().filter_map(|columns| {
                let named = columns
                    .iter()
                    .find(|it| names::same(&self.columns[**it].name, name));
                named.or(columns
                    .get(at)
                    .filter(|_| columns.len() == shape.schema.len()))
            });
            match Vec::from_iter(found.copied()) {
                none if none.is_empty() => vec![self.add(&site, name, None, none)],
                found => found,
            }
        });
        columns.collect()
    }

    /// `written` has the names of the files, if the step has run.
    pub(super) fn write_file(&mut self, options: &Options, written: &[String], values: &[usize]) {
        let (option, variables) = (options.get("file"), &self.outcome.end.variables);
        let filled = fill_text(
            &option,
            &self.environment(self.pipeline.settings(), variables),
        );
        let name = match written {
            [only] => only.clone(),
            _ => filled.unwrap_or_else(|_| option.text().into()),
        };
        let known = self.files.iter().position(|(names, _)| names[0] == name);
        let earlier = known.map(|at| self.files.remove(at).1);
        let earlier = earlier
            .filter(|_| options.get("append").flag())
            .unwrap_or_default();
        let site = Rc::new(Site::File(name.clone()));
        let columns = values.iter().enumerate().map(|(at, value)| {
            let sources = earlier.get(at).into_iter().chain([value]).copied();
            let name = self.columns[*value].name.clone();
            self.add(&site, &name, None, sources.collect())
        });
        let columns = columns.collect();
        self.files.push(([&[name], written].concat(), columns));
    }

    /// Table by table and file by file, in the order in which they were last written.
    pub(super) fn targets(&self) -> Vec<usize> {
        let tables = self
            .tables
            .iter()
            .filter_map(|((database, table), columns)| {
                let (_, database) = self.databases.iter().find(|(name, _)| name == database)?;
                let declared = database.table(table).ok()??.columns.into_iter();
                let own = declared.filter_map(|it| columns.get(&it.field.name).copied());
                Some(Vec::from_iter(own.filter(|it| self.is_written(*it))))
            });
        let files = self.files.iter().map(|(_, columns)| columns.clone());
        let mut all = Vec::from_iter(tables.chain(files));
        all.sort_by_key(|columns| columns.iter().max().copied());
        all.concat()
    }
}

fn table_site((database, table): &(String, String)) -> Rc<Site> {
    let (database, table) = (database.clone(), table.clone());
    Rc::new(Site::Table { database, table })
}
