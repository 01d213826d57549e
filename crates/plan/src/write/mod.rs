//! Changes to a table as its database makes them, in statements that leave nothing to one.

mod constraints;
mod counters;

pub use counters::Counters;
use rowplay_table::Type;

use crate::{Expr, Node, Query, Reaction, Relation, Select, Source, Statement, TableRules, Update};

type Result<T> = std::result::Result<T, String>;

/// Fills in what a change leaves out, and holds the table to its constraints afterwards. The values
/// that it is given have been converted for their columns. An error is a refusal.
pub struct Writer<'a> {
    rules: &'a TableRules,
    counters: &'a Counters,
}

impl<'a> Writer<'a> {
    pub fn new(rules: &'a TableRules, counters: &'a Counters) -> Writer<'a> {
        Writer { rules, counters }
    }

    /// The rows have a value for each of these columns.
    pub fn insert(&self, columns: &[usize], rows: Query) -> Result<Vec<Statement>> {
        let table = self.rules.source();
        let identity = self.rules.identity.map(|it| it.column);
        let is_numbered = identity.is_some_and(|it| !columns.contains(&it));
        let mut select = match rows {
            Query::Select(select) if !is_numbered || is_plain(&select) => *select,
            rows => Select::all(&Source::stage("new", rows)),
        };
        let order = select.from.iter().map(|it| it.position().into()).collect();
        let number = match select.from {
            Some(_) => Expr::row_number(Vec::new(), order),
            None => Expr::integer(1),
        };
        let values = select.columns.drain(..).map(|(_, value)| value);
        let row = self.completed(columns.iter().copied().zip(values).collect(), number)?;
        let names = table.schema.names().map(String::from);
        let all = Vec::from_iter(0..table.schema.len());
        let mut statements = vec![Statement::Insert(
            table.clone(),
            select.giving(names.zip(row)).into(),
        )];
        statements.extend(self.rules.verification(&all)?);
        Ok(statements)
    }

    /// A whole row, from the values that are given. `number` counts the new rows from 1.
    pub fn completed(&self, mut given: Vec<(usize, Expr)>, number: Expr) -> Result<Vec<Expr>> {
        let (rules, mut row) = (self.rules, Vec::new());
        if let Some(identity) = rules.identity.filter(|it| it.fills_null) {
            given.retain(|(at, value)| *at != identity.column || !value.is_null());
        }
        for (at, column) in rules.columns.iter().enumerate() {
            let ty = rules.source().schema[at].ty;
            row.push(match given.iter().find(|(own, _)| *own == at) {
                Some((_, value)) if value.is_null() => Expr::null(ty),
                Some((_, value)) => value.clone(),
                None if rules.identity.is_some_and(|it| it.column == at) => {
                    self.nth_identity(number.clone())?
                }
                None => column.default.clone()?,
            });
        }
        rules.compute(&mut row);
        Ok(row)
    }

    /// The identity of the new row that has this number, from 1.
    pub fn nth_identity(&self, number: Expr) -> Result<Expr> {
        let identity = self.rules.identity.ok_or("the table has no identity")?;
        let ty = self.rules.source().schema[identity.column].ty;
        Ok(self.counters.nth(self.rules, identity, number)?.cast(ty))
    }

    /// Has later identities follow this one, unless it is NULL, though no row may keep it.
    pub fn pass_identity(&self, last: Expr) -> Result<Statement> {
        let last = last
            .cast(Type::Integer)
            .or_else(self.nth_identity(Expr::integer(0))?.cast(Type::Integer));
        Ok(self.counters.set(self.rules, last))
    }

    pub fn update(&self, mut update: Update) -> Result<Vec<Statement>> {
        let rules = self.rules;
        let old = Vec::from_iter(update.table.columns().map(|(_, it)| it));
        let (mut row, mut statements) = (old.clone(), Vec::new());
        for (at, value) in &update.values {
            row[*at] = value.clone();
        }
        let differs = |(at, value): &(usize, Expr)| !old[*at].clone().same_as(value.clone());
        let is_changed = Expr::any(update.values.iter().map(differs));
        for (at, column) in rules.columns.iter().enumerate() {
            if let Some(stamp) = column.on_update.clone().filter(|_| row[at] == old[at]) {
                row[at] = Expr::case([(is_changed.clone(), stamp)], old[at].clone());
            }
        }
        rules.compute(&mut row);
        let is_given = |at: usize| update.values.iter().any(|(own, _)| *own == at);
        let follows = |(at, value): &(usize, Expr)| {
            let unchanged = rules.columns[*at].computed.as_ref();
            let unchanged = unchanged.map_or(old[*at].clone(), |it| rules.on_row(it, &old));
            !is_given(*at) && *value != unchanged
        };
        let followers = Vec::from_iter(row.into_iter().enumerate().filter(follows));
        update.values.extend(followers);
        let changed = Vec::from_iter(update.values.iter().map(|(at, _)| *at));
        if rules
            .identity
            .is_some_and(|it| changed.contains(&it.column))
        {
            statements.extend(self.counters.remember(rules));
        }
        statements.push(Statement::Update(update));
        statements.extend(rules.verification(&changed)?);
        for key in rules.referrers() {
            if key.parent_columns.iter().any(|at| changed.contains(at)) {
                statements.push(key.verification_after(key.on_update)?);
            }
        }
        Ok(statements)
    }

    /// The condition reads the table as `table`.
    pub fn delete(&self, table: &Source, condition: Expr) -> Result<Vec<Statement>> {
        let mut statements = Vec::from_iter(self.counters.remember(self.rules));
        statements.push(Statement::Delete(table.clone(), condition));
        for key in self.rules.referrers() {
            statements.push(key.verification_after(key.on_delete)?);
        }
        Ok(statements)
    }

    /// `restarts` says whether the identity starts again.
    pub fn truncate(&self, restarts: bool) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        match restarts {
            true => self.counters.restart(self.rules),
            false => statements.extend(self.counters.remember(self.rules)),
        }
        let all = Expr::boolean(true);
        statements.push(Statement::Delete(self.rules.source().clone(), all));
        for key in self.rules.referrers() {
            statements.push(key.verification_after(Reaction::Refuse)?);
        }
        Ok(statements)
    }
}

/// Whether its rows are those of one source at most, in their order.
fn is_plain(select: &Select) -> bool {
    let is_cut = select.limit.is_some() || select.offset > 0;
    select.joins.is_empty() && select.group.is_none() && select.order.is_empty() && !is_cut
}

impl TableRules {
    pub fn source(&self) -> &Source {
        &self.table.source
    }

    /// As its database knows it.
    pub fn name(&self) -> &str {
        self.source().table_name()
    }

    /// One of its expressions, for a row with these values.
    pub fn on_row(&self, expr: &Expr, row: &[Expr]) -> Expr {
        if let Node::Column(_, name) = &expr.node
            && let Some(at) = self.source().schema.find(name)
        {
            return row[at].clone();
        }
        let args = Vec::from_iter(expr.args.iter().map(|it| self.on_row(it, row)));
        Expr::new(expr.node.clone(), args, expr.ty)
    }

    /// The columns that one of its expressions reads, in order.
    pub fn read_by(&self, expr: &Expr) -> Vec<usize> {
        let reads = |name: &str| expr.has(|it| matches!(it, Node::Column(_, own) if own == name));
        let columns = self.source().schema.names().enumerate();
        Vec::from_iter(columns.filter(|(_, name)| reads(name)).map(|(at, _)| at))
    }

    /// Works out a row's computed columns.
    pub fn compute(&self, row: &mut [Expr]) {
        for (at, column) in self.columns.iter().enumerate() {
            if let Some(computed) = &column.computed {
                row[at] = self.on_row(computed, row);
            }
        }
    }
}

impl Source {
    /// As its database knows it, if it is a table.
    pub fn table_name(&self) -> &str {
        match &self.relation {
            Relation::Table(table) => &table.name,
            _ => &self.alias,
        }
    }
}
