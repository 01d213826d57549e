//! The tables that the project's own SQL scripts make and fill.

use std::rc::Rc;

use rowplay_engine::database::{Database, ScriptPart, Write, script_of};
use rowplay_model::SqlDialect;
use rowplay_table::{Schema, Table, Type, Value, read, write};

use super::{
    schema,
    survey::{self, may_be_same},
    tokens::{Token, tokens},
    usage::Path,
};
use crate::{Project, Result, draft::Column, private, project::file_name};

const MOST_BYTES: usize = 4 << 20;
const MOST_SCRIPTS: usize = 200;

pub struct Scripted {
    /// Each script's file name, and the statements of it that make tables.
    pub definitions: Vec<(String, String)>,
    /// The tables, with their names in SQL.
    made: Vec<(Path, String)>,
    /// Those with rows, in the order that they were made.
    pub filled: Vec<Filled>,
    /// It has the tables, with their rows.
    pub database: Box<dyn Database>,
}

impl Scripted {
    /// The scripts' own name for a table, if they make it.
    pub fn name_of(&self, table: &[String]) -> Option<&str> {
        let found = self.made.iter().find(|(own, _)| may_be_same(own, table));
        found.map(|(_, name)| name.as_str())
    }

    /// Those of a table that they make.
    pub fn columns(&self, table: &[String]) -> Option<Vec<Column>> {
        let info = self.database.table(self.name_of(table)?).ok()??;
        Some(
            info.columns
                .iter()
                .map(|it| Column::new(&it.field.name, it.field.ty))
                .collect(),
        )
    }

    pub fn fills(&self, table: &[String]) -> bool {
        self.filled.iter().any(|it| may_be_same(&it.path, table))
    }
}

/// A table's rows are the user's data, so they become a file, and stay out of the pipeline's text.
pub struct Filled {
    pub path: Path,
    /// As SQL has it.
    pub table: String,
    pub ending: &'static str,
    pub bytes: Vec<u8>,
}

/// Takes each of the `missing` tables from the nearest script that makes it. `database` is empty.
pub fn find(
    mut missing: Vec<&Path>,
    database: Box<dyn Database>,
    dialect: SqlDialect,
    near: &str,
    project: &Project,
) -> Option<Rc<Scripted>> {
    let (mut definitions, mut all, mut room) = (Vec::new(), Vec::new(), MOST_BYTES);
    for file in project
        .with_ending("sql", near)
        .into_iter()
        .take(MOST_SCRIPTS)
    {
        if missing.is_empty() {
            break;
        }
        let names_one = |text: &String| {
            let text = text.to_lowercase();
            let mut names = missing.iter().filter_map(|it| it.last());
            text.contains("create") && names.any(|it| text.contains(&it.to_lowercase()))
        };
        let text = project.text(file).ok().filter(|it| it.len() <= room);
        let Some(parts) = text
            .filter(names_one)
            .and_then(|it| database.split_script(&it))
        else {
            continue;
        };
        let (made, kept) = needed(&parts, &missing);
        let script = script_of(kept.iter().copied());
        if made.is_empty()
            || database
                .atomically(&mut || database.run_script(&script))
                .is_err()
        {
            continue;
        }
        missing.retain(|it| !made.iter().any(|made| may_be_same(made, it)));
        room -= script.len().min(room);
        let script = script_of(kept.into_iter().filter(|it| it.row_of.is_none()));
        definitions.push((file_name(file).into(), private::clean_code(&script)));
        all.extend(made);
    }
    let made = Vec::from_iter(
        all.into_iter()
            .map(|it| (it.clone(), schema::name(&it, dialect))),
    );
    let filled = made
        .iter()
        .filter_map(|it| Filled::new(it.clone(), &*database).ok()?)
        .collect();
    (!definitions.is_empty()).then(|| {
        Rc::new(Scripted {
            definitions,
            made,
            filled,
            database,
        })
    })
}

/// The missing tables that a script makes, and its parts that make them and insert their rows. It
/// often goes on to change rows, as its author tried the load again.
fn needed<'p>(parts: &'p [ScriptPart], missing: &[&Path]) -> (Vec<Path>, Vec<&'p ScriptPart>) {
    let (mut made, mut kept) = (Vec::<Path>::new(), Vec::new());
    for part in parts {
        let is_made = |path: &Path| made.iter().any(|it| may_be_same(it, path));
        let is_needed = match &part.row_of {
            Some(table) => is_made(&survey::path(table)),
            None => match defined(&part.text) {
                Some(Definition::Table(path))
                    if !is_made(&path) && missing.iter().any(|it| may_be_same(it, &path)) =>
                {
                    made.push(path);
                    true
                }
                Some(Definition::Default(path)) => is_made(&path),
                _ => false,
            },
        };
        kept.extend(is_needed.then_some(part));
    }
    (made, kept)
}

pub enum Definition {
    Table(Path),
    /// SQL Server's tools give a table its defaults afterwards.
    Default(Path),
}

pub fn defined(statement: &str) -> Option<Definition> {
    let mut words = statement.split_whitespace();
    words
        .nth(1)?
        .get(..5)
        .filter(|it| it.eq_ignore_ascii_case("table"))?;
    let tokens = tokens(statement, true);
    let path = tokens.iter().find_map(Token::path)?.to_vec();
    let has = |word| tokens.iter().any(|it| it.is(word));
    match tokens.first()? {
        first if first.is("create") => Some(Definition::Table(path)),
        first if first.is("alter") && has("default") && has("for") => {
            Some(Definition::Default(path))
        }
        _ => None,
    }
}

impl Filled {
    /// `None` for a table without rows.
    fn new((path, table): (Path, String), database: &dyn Database) -> Result<Option<Filled>> {
        let all = database.read_table(&table)?;
        if all.is_empty() {
            return Ok(None);
        }
        // A computed column cannot be loaded.
        let is_stored = |at: &usize| {
            let columns = &[all.schema()[*at].name.clone()];
            database
                .prepare_write(&table, Write::Insert { columns })
                .is_ok()
        };
        let stored = Vec::from_iter((0..all.schema().len()).filter(is_stored));
        let schema = Schema::from_iter(stored.iter().map(|at| all.schema()[*at].clone()));
        let rows = Table::new(
            schema,
            stored.iter().map(|at| all.column(*at).clone()).collect(),
            all.len(),
        );
        let (mut ending, mut bytes) = ("csv", write::csv(&rows));
        if !reads_back(&bytes, &rows) {
            (ending, bytes) = ("parquet", Vec::new());
            let writer = rowplay_formats::open_writer(
                "rows.parquet",
                &write::Options::default(),
                rows.schema(),
            )?;
            writer
                .write(&mut bytes, &rows, write::Formulas::Exact)
                .map_err(|error| error.to_string())?;
        }
        Ok(Some(Filled {
            path,
            table,
            ending,
            bytes,
        }))
    }
}

/// Whether loading the CSV gives these rows. It cannot tell empty text from NULL, for one.
fn reads_back(csv: &[u8], rows: &Table) -> bool {
    let texts = rows.schema().iter().filter(|it| it.ty.is_text());
    let options = read::Options {
        types: texts.map(|it| (it.name.clone(), Type::TEXT)).collect(),
        ..read::Options::default()
    };
    let Ok(read::Reading { table, .. }) = read::read(csv, &options) else {
        return false;
    };
    let is_same = |(own, read): (Value, Value)| match own {
        Value::Null => read.is_null(),
        own => read.convert(own.ty()).is_ok_and(|it| it == own),
    };
    table.len() == rows.len()
        && table.schema().names().eq(rows.schema().names())
        && (0..rows.len()).all(|row| rows.row(row).zip(table.row(row)).all(is_same))
}
