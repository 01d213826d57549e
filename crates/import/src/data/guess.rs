//! One guess at the missing data, and the draft that comes of it.

use std::{collections::HashSet, rc::Rc};

use rowplay_model::{Setting, names};

use super::{
    clues::Clues,
    files::{Files, TableFiles},
    schema,
    scripts::Scripted,
    survey::{self, Expected, ExpectedTable},
    usage::Access,
    values,
};
use crate::draft::{self, Column, Draft};

/// A lookup with more different keys than this is given no rows for them.
const MOST_KEYS: usize = 50_000;

/// Rows that a table with these columns must have, since a lookup asks for them.
#[derive(Clone)]
pub struct Keys {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Clone)]
pub struct Guess {
    pub clues: Clues,
    /// One for each of the draft's databases.
    pub databases: Vec<Expected>,
    pub scripts: Vec<Option<Rc<Scripted>>>,
    /// Whether some values are NULL, and the tables that are written start with a few rows.
    pub is_varied: bool,
    pub keys: Vec<Keys>,
    /// Whether those keys may come from the user's own files.
    pub has_real_data: bool,
}

/// A draft with its data, and the files that go with it.
pub type Supplied = (Draft, Files);

impl Guess {
    /// With these keys too, if any is new. Each turn of a loop may ask for more.
    pub fn with_keys(
        &self,
        columns: Vec<String>,
        asked: impl Iterator<Item = Vec<String>>,
    ) -> Option<Guess> {
        let known = self.keys.iter().find(|it| it.columns == columns);
        let mut rows = known.map_or(Vec::new(), |it| it.rows.clone());
        let (count, mut seen) = (rows.len(), HashSet::<_>::from_iter(rows.clone()));
        rows.extend(asked.filter(|it| seen.insert(it.clone())));
        (count + 1..=MOST_KEYS).contains(&rows.len()).then(|| {
            let mut guess = self.clone();
            guess.keys.retain(|it| it.columns != columns);
            guess.keys.push(Keys { columns, rows });
            guess
        })
    }

    /// `missing` has the steps whose files are missing, and `beside` the names of those that are not.
    pub fn apply(
        &self,
        draft: &Draft,
        missing: &[usize],
        beside: impl Iterator<Item = String>,
    ) -> Supplied {
        let (mut draft, mut files) = (draft.clone(), Files::new());
        for index in missing {
            if let Some(columns) = self.columns_by_position(&draft, *index) {
                draft.steps[*index].columns = columns;
            }
            let step = &mut draft.steps[*index];
            if step.columns.is_empty() {
                let named = step
                    .get("names")
                    .into_iter()
                    .flat_map(Setting::items)
                    .filter_map(Setting::as_text);
                step.columns = named.map(|name| Column::new(name, None)).collect();
            }
            let own = |it: &&Column| !names::same(&it.name, step.text("file_column"));
            let columns = Vec::from_iter(step.columns.iter().filter(own).cloned());
            if !columns.is_empty() {
                let count = values::row_count(&columns, &self.clues);
                step.set("made_up", self.rows(&columns, count, None));
            }
        }
        let named = draft
            .steps
            .iter()
            .map(|it| it.text("file"))
            .chain(draft.tasks.iter().map(|it| it.text("files")));
        let mut taken = TableFiles(named.map(String::from).chain(beside).collect());
        for (index, expected) in self.databases.iter().enumerate() {
            let (database, dialect) = (&mut draft.databases[index], expected.dialect);
            database.dialect = Some(dialect);
            let scripted = self.scripts[index].as_deref();
            for (file, script) in scripted.iter().flat_map(|it| &it.definitions) {
                database.setup.push(script.clone());
                draft
                    .import_notes
                    .push(format!("Tables of {} are made by {file}.", database.name));
            }
            for filled in scripted.iter().flat_map(|it| &it.filled) {
                let file = taken.add("", &filled.path, filled.ending);
                files.insert(file.clone(), filled.bytes.clone());
                database.load.push((filled.table.clone(), file));
            }
            let sequences = expected
                .sequences
                .iter()
                .map(|it| schema::name(it, dialect).to_lowercase());
            for name in std::collections::BTreeSet::from_iter(sequences) {
                database.setup.push(format!("CREATE SEQUENCE {name}"));
            }
            let tables = expected.tables.iter();
            for table in tables.filter(|it| it.first.is_some_and(|it| it != Access::Create)) {
                self.table(table, database, scripted, &mut files, &mut taken);
            }
        }
        (draft, files)
    }

    /// For a file of unknown columns that goes straight into a table, those of the table.
    fn columns_by_position(&self, draft: &Draft, source: usize) -> Option<Vec<Column>> {
        let source = Some(&draft.steps[source]).filter(|it| it.columns.is_empty())?;
        let mut targets = draft
            .steps
            .iter()
            .filter(|it| it.text("match") == "position");
        let target = targets.find(|it| it.from == [&*source.name])?;
        let (database, name) = (survey::database_of(target, draft)?, target.text("table"));
        let path = survey::path(name);
        if let Some(columns) = self.scripts[database]
            .as_ref()
            .and_then(|it| it.columns(&path))
        {
            return Some(columns);
        }
        let columns = &self.databases[database].find(&path)?.table.columns;
        Some(if columns.is_empty() {
            vec![Column::new("id", None)]
        } else {
            columns.clone()
        })
    }

    fn table(
        &self,
        expected: &ExpectedTable,
        database: &mut draft::Database,
        scripted: Option<&Scripted>,
        files: &mut Files,
        taken: &mut TableFiles,
    ) {
        let dialect = database.dialect.unwrap_or_default();
        let name = scripted
            .and_then(|it| it.name_of(&expected.path))
            .map(String::from);
        let name = name.unwrap_or_else(|| schema::name(&expected.path, dialect));
        let mut columns = expected.table.columns.clone();
        match scripted.and_then(|it| it.columns(&expected.path)) {
            _ if scripted.is_some_and(|it| it.fills(&expected.path)) => return,
            Some(own) => columns = own,
            None => {
                if columns.is_empty() {
                    columns.push(Column::new("id", None));
                }
                database.setup.push(schema::create_table(
                    &expected.path,
                    &columns,
                    dialect,
                    &self.clues,
                ));
            }
        }
        let has = |name: &String| columns.iter().any(|it| self.clues.agree(&it.name, name));
        let keys = self.keys.iter().find(|keys| keys.columns.iter().all(has));
        let count = match (keys, expected.is_written) {
            _ if expected.first != Some(Access::Read) => return,
            (Some(keys), _) => keys.rows.len(),
            (_, true) if !self.is_varied => return,
            // So that a load finds some of its rows there, and some not.
            (_, true) => values::ROWS / 2,
            _ => values::row_count(&columns, &self.clues),
        };
        let rows = self.rows(&columns, count, keys);
        // The user's own values stay out of the pipeline's text, and so out of links.
        if keys.is_some() && self.has_real_data {
            let file = taken.add("made-up ", &expected.path, "csv");
            files.insert(file.clone(), rows.into());
            database.load.push((name, file));
        } else {
            database
                .load
                .push((name.clone(), taken.add("", &expected.path, "csv")));
            database.made_up.push((name, rows));
        }
    }

    fn rows(&self, columns: &[Column], count: usize, keys: Option<&Keys>) -> String {
        let column = |column: &Column| {
            let is_it = |name: &String| self.clues.agree(name, &column.name);
            match keys.and_then(|it| Some((it, it.columns.iter().position(is_it)?))) {
                Some((keys, at)) => keys.rows.iter().map(|row| row[at].clone()).collect(),
                None => values::column(column, &self.clues, count, self.is_varied),
            }
        };
        values::csv(columns, &Vec::from_iter(columns.iter().map(column)))
    }
}
