//! Goes through a draft in the order in which it runs, to find the tables that it expects.

use std::collections::{BTreeMap, HashMap};

use rowplay_engine::{kind_of_step, kind_of_task, options::Options};
use rowplay_model::{Dialect, Place, Setting, SqlDialect, form::Control, names};

use super::{
    clues::Clues,
    tokens::{Token, tokens},
    usage::{Access, Output, Path, Usage},
};
use crate::draft::{Column, Draft, Node, Table};

/// What a draft expects of one database.
#[derive(Clone, Default)]
pub struct Expected {
    pub dialect: SqlDialect,
    pub tables: Vec<ExpectedTable>,
    pub sequences: Vec<Path>,
    /// The SQL with which the pipeline makes tables itself.
    pub definitions: Vec<String>,
    /// The indexes of the tables, in the order that they are first used.
    used: Vec<usize>,
    /// By [`key`].
    indexes: HashMap<String, usize>,
}

#[derive(Clone)]
pub struct ExpectedTable {
    pub path: Path,
    pub table: Table,
    /// What is done to it first.
    pub first: Option<Access>,
    pub is_written: bool,
}

/// The same for every way to spell a table's name.
pub fn key(path: &[String]) -> String {
    let parts = path[path.len().saturating_sub(2)..]
        .iter()
        .map(|it| it.to_lowercase());
    let mut parts = Vec::from_iter(parts);
    if matches!(&parts[..], [schema, _] if schema == "dbo" || schema == "public") {
        parts.remove(0);
    }
    parts.join(".")
}

/// Whether they are one name, with or without its schema.
pub fn may_be_same(a: &[String], b: &[String]) -> bool {
    let is_bare = a.len() == 1 || b.len() == 1;
    a.last()
        .zip(b.last())
        .is_some_and(|(a, b)| names::same(a, b))
        && (is_bare || key(a) == key(b))
}

/// Of a step's `table`.
pub fn path(name: &str) -> Path {
    match &tokens(name, true)[..] {
        [Token::Name(parts, _)] => parts.clone(),
        _ => name.split('.').map(String::from).collect(),
    }
}

impl Expected {
    pub fn find(&self, path: &[String]) -> Option<&ExpectedTable> {
        self.indexes
            .get(&key(path))
            .map(|index| &self.tables[*index])
    }

    pub fn table(&mut self, path: &[String]) -> &mut ExpectedTable {
        let index = *self.indexes.entry(key(path)).or_insert(self.tables.len());
        if index == self.tables.len() {
            self.tables.push(ExpectedTable {
                path: path.to_vec(),
                table: Table::default(),
                first: None,
                is_written: false,
            });
        }
        &mut self.tables[index]
    }

    fn access(&mut self, path: &[String], access: Access) {
        let table = self.table(path);
        table.is_written |= access != Access::Read;
        if table.first.is_none() {
            table.first = Some(access);
            self.used.push(self.indexes[&key(path)]);
        }
    }

    /// Takes `Invoice` and `Chinook.Invoice` for one table, if no other schema has that name. But
    /// one that is read, and then written by its other name, is being copied.
    fn join_spellings(&mut self) {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for index in &self.used {
            let name = self.tables[*index].path.last().map(|it| it.to_lowercase());
            by_name.entry(name).or_default().push(*index);
        }
        for spellings in by_name.into_values() {
            let [first, second] = spellings[..] else {
                continue;
            };
            let [kept, other] = [first, second].map(|it| self.tables[it].clone());
            let is_copy = !kept.is_written && other.is_written;
            if may_be_same(&kept.path, &other.path)
                && !is_copy
                && other.first != Some(Access::Create)
            {
                self.indexes.insert(key(&other.path), first);
                self.tables[second].first = None;
                let kept = &mut self.tables[first];
                kept.is_written |= other.is_written;
                // The bare name will find it too.
                if other.path.len() > kept.path.len() {
                    kept.path = other.path;
                }
                other
                    .table
                    .columns
                    .into_iter()
                    .for_each(|it| kept.table.add(it));
            }
        }
    }

    /// Puts a column in one of these tables, unless one has it: in that whose name is most like its own.
    pub fn place(&mut self, column: Column, tables: &[Path]) {
        let has = |it: &ExpectedTable| {
            it.table
                .columns
                .iter()
                .any(|it| names::same(&it.name, &column.name))
        };
        let likeness = |path: &&Path| {
            let table = path.last().map(|it| it.to_lowercase()).unwrap_or_default();
            let name = column.name.to_lowercase();
            table
                .chars()
                .zip(name.chars())
                .take_while(|(a, b)| a == b)
                .count()
                .saturating_sub(2)
        };
        let owner = tables.iter().find(|path| has(self.table(path)));
        if let Some(path) = owner.or(tables.iter().rev().max_by_key(likeness)) {
            self.table(path).table.add(column);
        }
    }

    fn fill(&mut self, path: &[String], output: &Output) {
        let named = output
            .names
            .iter()
            .enumerate()
            .map(|(at, name)| match &**name {
                "" => Column::new(&format!("column_{}", at + 1), None),
                name => Column::new(name, None),
            });
        let copied = Vec::from_iter(
            output
                .tables
                .iter()
                .flat_map(|it| self.table(it).table.columns.clone()),
        );
        let table = &mut self.table(path).table;
        if table.columns.is_empty() {
            named.chain(copied).for_each(|column| table.add(column));
        }
    }
}

/// One for each of the draft's databases.
pub fn survey(draft: &mut Draft, clues: &mut Clues) -> Vec<Expected> {
    if draft.databases.is_empty() && in_order(draft).any(uses_database) {
        draft.database(rowplay_model::Pipeline::MAIN_DATABASE, None);
    }
    for node in in_order(draft) {
        read_clues(node, draft, clues);
    }
    let all = Vec::from_iter((0..draft.databases.len()).map(|index| expected(draft, index, clues)));
    for column in all
        .iter()
        .flat_map(|it| &it.tables)
        .flat_map(|it| &it.table.columns)
    {
        clues.column(column);
    }
    all
}

/// A flow's sources come before its other steps.
fn in_order(draft: &Draft) -> impl Iterator<Item = &Node> {
    let flows = draft.tasks.iter().enumerate();
    let flows: HashMap<_, _> = flows.map(|(index, it)| (&it.name, index)).collect();
    let mut nodes = Vec::from_iter(draft.tasks.iter().chain(&draft.steps));
    nodes.sort_by_key(|it| {
        (
            flows.get(if it.is_task { &it.name } else { &it.holder }),
            !it.from.is_empty(),
        )
    });
    nodes.into_iter()
}

fn fields(node: &Node) -> Vec<rowplay_model::form::Field> {
    let kind = if node.is_task {
        kind_of_task
    } else {
        kind_of_step
    };
    kind(&node.kind).map(|it| it.fields).unwrap_or_default()
}

fn uses_database(node: &Node) -> bool {
    (node.kind != "sequence" || node.get("after_table").is_some())
        && fields(node)
            .iter()
            .any(|it| it.control == Control::Connection)
}

/// The index of the database that a step or a task uses.
pub fn database_of(node: &Node, draft: &Draft) -> Option<usize> {
    let mut all = draft.databases.iter();
    match node.text("connection") {
        _ if !uses_database(node) => None,
        "" if draft.databases.len() == 1 => Some(0),
        "" => all.position(|it| it.name == rowplay_model::Pipeline::MAIN_DATABASE),
        name => all.position(|it| names::same(&it.name, name)),
    }
}

fn read_clues(node: &Node, draft: &Draft, clues: &mut Clues) {
    node.columns.iter().for_each(|it| clues.column(it));
    node.options
        .iter()
        .for_each(|(key, value)| clues.option(key, value));
    let (settings, fields) = (Setting::Map(node.options.clone()), fields(node));
    let quotes_names = Dialect::set_in(&settings).unwrap_or(draft.dialect) == Dialect::Informatica;
    let ports = node.get("ports").map_or(&[][..], Setting::items);
    for port in ports {
        clues.code(
            port.text_of("value"),
            quotes_names,
            Some(port.text_of("name")),
        );
        port.text_of("type")
            .parse()
            .into_iter()
            .for_each(|ty| clues.of(port.text_of("name")).typed(ty));
    }
    let options = Options::new(&settings, Place::top());
    for option in options
        .filled(&fields)
        .into_iter()
        .filter(|_| ports.is_empty())
    {
        if *option.control == Control::Expression {
            clues.code(option.text(), quotes_names, None);
        }
    }
    let (column, values) = (
        node.text("column"),
        node.get("values").map_or(&[][..], Setting::items),
    );
    for value in values {
        let (column, value) = match value.as_text() {
            Some(value) => (node.text("name_column"), value),
            None => (column, value.text_of("from")),
        };
        clues.test(column, "=", &Token::Text(value.into()));
    }
    if node.kind == "number_ranges" {
        clues.of(column).typed(rowplay_table::Type::DECIMAL);
    }
}

/// A text with the values that its variables are declared with.
pub fn filled(text: &str, draft: &Draft) -> String {
    draft
        .variables
        .iter()
        .fold(text.into(), |text, (name, value)| match value {
            Setting::Text(value) | Setting::Number(value) if text.contains('$') => text
                .replace(&format!("${{{name}}}"), value)
                .replace(&format!("$${name}"), value),
            _ => text,
        })
}

fn expected(draft: &Draft, index: usize, clues: &mut Clues) -> Expected {
    let database = &draft.databases[index];
    let nodes = Vec::from_iter(in_order(draft).filter(|it| database_of(it, draft) == Some(index)));
    let scripts = database
        .before
        .iter()
        .chain(&database.after)
        .map(String::as_str);
    let scripts = Vec::from_iter(scripts.chain(nodes.iter().map(|it| it.text("sql"))));
    let detected = || Some((rowplay_sql::DRIVERS.detect_dialect)(&scripts)?.dialect);
    let mut expected = Expected {
        dialect: database
            .dialect
            .or_else(detected)
            .unwrap_or(SqlDialect::beside(draft.dialect)),
        ..Expected::default()
    };
    for table in &database.tables {
        let own = &mut expected.table(&path(&filled(&table.name, draft))).table;
        table.columns.iter().for_each(|it| own.add(it.clone()));
    }
    let (before, after) = (database.before.join(";\n"), database.after.join(";\n"));
    let own = nodes.iter().map(|node| (node.text("sql"), Some(*node)));
    let mut usages = Vec::new();
    for (sql, node) in [(&*before, None)]
        .into_iter()
        .chain(own)
        .chain([(&*after, None)])
        .chain(database.procedures.iter().map(|it| (&**it, None)))
    {
        let (sql, quotes_names) = (filled(sql, draft), expected.dialect != SqlDialect::MySql);
        clues.code(&sql, quotes_names, None);
        let mut usage = Usage::of(&sql, quotes_names);
        usage
            .tables
            .iter()
            .for_each(|(path, access)| expected.access(path, *access));
        expected.sequences.append(&mut usage.sequences);
        if usage
            .tables
            .iter()
            .any(|(_, access)| *access == Access::Create)
        {
            expected.definitions.push(sql);
        }
        if let Some(node) = node {
            named_table(node, draft, &mut expected, &mut usage);
        }
        usages.push((usage, node));
    }
    // In SQL Server, a name without a schema is always dbo's.
    if expected.dialect != SqlDialect::SqlServer {
        expected.join_spellings();
    }
    // A column whose table is plain to see goes first, so that the rest can find it there.
    let mut columns = Vec::from_iter(usages.iter().flat_map(|(usage, _)| &usage.columns));
    columns.sort_by_key(|(_, tables)| tables.len() > 1);
    for (name, tables) in columns {
        expected.place(Column::new(name, None), tables);
    }
    for (usage, node) in &usages {
        let is_listed = |it: &&Column| {
            usage
                .output
                .names
                .iter()
                .any(|name| names::same(name, &it.name))
        };
        for column in node
            .iter()
            .flat_map(|it| &it.columns)
            .filter(|it| !is_listed(it))
        {
            expected.place(column.clone(), &usage.output.tables);
        }
        usage
            .filled
            .iter()
            .for_each(|(path, output)| expected.fill(path, output));
    }
    expected
}

/// Notes the table that a step names in an option.
fn named_table(node: &Node, draft: &Draft, expected: &mut Expected, usage: &mut Usage) {
    let Some(name) = ["table", "after_table"]
        .map(|it| node.text(it))
        .into_iter()
        .find(|it| !it.is_empty())
    else {
        return;
    };
    let path = path(&filled(name, draft));
    let writes =
        node.kind == "table_output" || node.kind == "dimension" && node.text("mode") != "lookup";
    if node.kind != "table_output" && !writes || matches!(node.text("mode"), "update" | "delete") {
        expected.access(&path, Access::Read);
    }
    if writes {
        expected.access(&path, Access::Write);
    }
    usage.output.tables.push(path);
}
