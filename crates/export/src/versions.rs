//! For the targets that cannot change a table: each change as a query for the table's next rows.

use std::collections::{HashMap, HashSet};

use rowplay_plan::{
    Block, Expr, JoinKind, Node, Query, Question, Relation, Script, Select, Source, Statement,
    Table, TableName, Update,
};
use rowplay_table::Value;

/// A statement, as such a target sees it.
pub enum Action<'a> {
    /// The table has these rows from now on.
    Replace(&'a TableName, Query),
    /// As [`Statement::Require`].
    Require(Query),
    Other(&'a Statement),
}

/// What is known of the tables so far.
#[derive(Default)]
struct Tables<'a> {
    made: HashMap<&'a TableName, &'a Table>,
    empty: HashSet<&'a TableName>,
    /// Those whose rows may break a `NOT NULL` or the primary key.
    unchecked: HashSet<&'a TableName>,
}

impl<'a> Tables<'a> {
    /// Constraints are checked at the end, and before any statement that could hide a breach.
    fn checks_before(&mut self, statement: &'a Statement) -> Vec<Query> {
        let (name, hides, breaks) = match statement {
            Statement::Insert(table, rows) => {
                let starts = name_of(table).is_some_and(|it| self.empty.contains(it));
                (
                    name_of(table),
                    false,
                    !(starts && rows.selects().into_iter().all(is_given)),
                )
            }
            Statement::Update(update) => {
                let name = name_of(&update.table);
                let is_bound = |(at, _): &(usize, Expr)| {
                    let table = name.and_then(|it| self.made.get(it));
                    table.is_some_and(|it| it.required.contains(at) || it.primary_key.contains(at))
                };
                let is_bound = update.values.iter().any(is_bound);
                (name, is_bound, is_bound)
            }
            Statement::Create(Table { source: table, .. }) | Statement::Delete(table, _) => {
                (name_of(table), true, false)
            }
            Statement::Drop(name) => (Some(name), true, false),
            _ => (None, false, false),
        };
        let Some(name) = name else {
            return Vec::new();
        };
        let due = self
            .made
            .get(name)
            .filter(|_| hides && self.unchecked.remove(name));
        let checks = due.map_or(Vec::new(), |it| it.breaches());
        self.unchecked.extend(breaks.then_some(name));
        if let Statement::Create(table) = statement {
            self.made.insert(name, table);
        }
        checks
    }
}

/// What each block does.
pub fn actions(script: &Script) -> Vec<(&Block, Vec<Action<'_>>)> {
    let mut tables = Tables::default();
    let blocks = script.blocks.iter();
    blocks
        .map(|block| (block, of_block(block, &mut tables)))
        .collect()
}

fn of_block<'a>(block: &'a Block, tables: &mut Tables<'a>) -> Vec<Action<'a>> {
    let mut actions = Vec::new();
    for statement in &block.statements {
        actions.extend(
            tables
                .checks_before(statement)
                .into_iter()
                .map(Action::Require),
        );
        let table = match statement {
            Statement::Create(Table { source: table, .. })
            | Statement::Insert(table, _)
            | Statement::Update(Update { table, .. })
            | Statement::Delete(table, _) => Some(table),
            _ => None,
        };
        let Some((table, name)) = table.zip(table.and_then(name_of)) else {
            actions.push(match statement {
                Statement::Require(faults) => Action::Require(faults.clone()),
                _ => Action::Other(statement),
            });
            continue;
        };
        let was_empty = tables.empty.remove(name);
        let rows = match statement {
            Statement::Insert(_, rows) if was_empty => {
                // Nothing has seen the table empty, unless these rows read it.
                let is_next =
                    matches!(actions.last(), Some(Action::Replace(last, _)) if *last == name);
                if is_next && rows.selects().into_iter().all(is_given) {
                    actions.pop();
                }
                fitted(table, rows)
            }
            Statement::Insert(_, rows) => {
                Query::Union(vec![Select::all(table).into(), fitted(table, rows)])
            }
            Statement::Update(update) => updated(update).into(),
            Statement::Delete(_, condition) if !condition.is_always_true() => Select::all(table)
                .filtered(is_not_true(condition.clone()))
                .into(),
            _ => {
                tables.empty.insert(name);
                without_rows(table).into()
            }
        };
        actions.push(Action::Replace(name, rows));
    }
    actions
}

/// The tables that are there at the end, in the order in which they were made.
pub fn final_tables(script: &Script) -> Vec<(&TableName, &Table)> {
    let mut tables: Vec<(&TableName, &Table)> = Vec::new();
    for statement in script.statements() {
        match statement {
            Statement::Create(table) => {
                let name = name_of(&table.source);
                tables.retain(|(own, _)| Some(*own) != name);
                tables.extend(name.zip(Some(table)));
            }
            Statement::Drop(name) => tables.retain(|(own, _)| *own != name),
            _ => {}
        }
    }
    tables
}

fn name_of(table: &Source) -> Option<&TableName> {
    match &table.relation {
        Relation::Table(name) => Some(name),
        _ => None,
    }
}

/// Whether its rows are written out, or are in a file.
fn is_given(select: &Select) -> bool {
    let is_given = |it: &Source| matches!(it.relation, Relation::Values(_) | Relation::File(_));
    let is_subquery = |node: &Node| matches!(node, Node::Subquery(..));
    select.sources().all(is_given) && !select.exprs().any(|it| it.has(is_subquery))
}

fn without_rows(table: &Source) -> Select {
    let nulls = table
        .schema
        .iter()
        .map(|it| (it.name.clone(), Expr::null(it.ty)));
    Select::default()
        .giving(nulls)
        .filtered(Expr::boolean(false))
}

/// With the table's names and types.
fn fitted(table: &Source, rows: &Query) -> Query {
    let mut rows = rows.clone().named(table.schema.names());
    for select in rows.selects_mut() {
        // An engine gives a literal the least type that holds it.
        let is_written_out = select
            .sources()
            .all(|it| matches!(it.relation, Relation::Values(_)));
        for ((_, value), column) in select.columns.iter_mut().zip(table.schema.iter()) {
            *value = match (is_written_out || value.value().is_some()) && !column.ty.is_text() {
                true => Expr::new(Node::Cast, [value.clone()], column.ty),
                false => value.clone().cast(column.ty),
            };
        }
    }
    rows
}

fn updated(update: &Update) -> Select {
    let (mut rows, mut is_changed) = (Select::all(&update.table), update.condition.clone());
    if let Some(from) = &update.from {
        let marked = Select::all(from).adding("is_found", Expr::boolean(true));
        let from = Source::stage("changes", marked).aliased(&from.alias);
        rows = rows.joined(JoinKind::Lookup, &from, is_changed);
        is_changed = from.last_column();
    }
    for (column, value) in &update.values {
        let old = update.table.column(*column);
        let new = value.clone().cast(old.ty);
        rows.columns[*column].1 = Expr::case([(is_changed.clone(), new)], old);
    }
    rows
}

fn is_not_true(condition: Expr) -> Expr {
    let test = match &condition.node {
        Node::Not => &condition.args[0],
        _ => &condition,
    };
    match test.node {
        Node::Subquery(Question::Exists, _) | Node::IsNull | Node::Same => !condition,
        _ => !condition.or_else(Expr::literal(Value::Boolean(false))),
    }
}
