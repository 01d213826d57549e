//! Holding a table to its constraints, once it has changed.

use rowplay_model::names;
use rowplay_ops::collation::Collation;
use rowplay_table::Type;

use super::Result;
use crate::{
    Aggregate, Aggregator, Expr, ForeignKey, JoinKind, Query, Reaction, Select, Source, Statement,
    Table, TableRules, UniqueKey,
};

impl Select {
    /// With this message as its only column, for [`Statement::Require`].
    pub fn saying(self, message: &str) -> Select {
        self.giving([("fault".into(), Expr::text(message))])
    }

    /// A row for each value of these keys that several rows have.
    pub fn repeating(self, keys: Vec<Expr>) -> Select {
        let count = Aggregate::new(Aggregator::Count).of([], Type::Integer);
        Select {
            having: Some(count.above(Expr::integer(1))),
            ..self.grouped(keys)
        }
    }
}

impl Table {
    /// For a target that enforces nothing: the faults that `NOT NULL` and the primary key would find.
    pub fn breaches(&self) -> Vec<Query> {
        let (table, name, mut all) = (&self.source, self.source.table_name(), Vec::new());
        if !self.required.is_empty() {
            let lacks = Expr::any(self.required.iter().map(|at| table.column(*at).null_test()));
            let message = format!("{name} has NULL in a column that is NOT NULL");
            all.push(Select::all(table).filtered(lacks).saying(&message).into());
        }
        if !self.primary_key.is_empty() {
            let values = self.primary_key.iter().map(|at| table.column(*at));
            all.push(duplicates(table, &self.primary_key, values.collect()).into());
        }
        all
    }
}

impl TableRules {
    /// Its own foreign keys.
    pub fn references(&self) -> impl Iterator<Item = &ForeignKey> {
        let all = self.foreign_keys.iter();
        all.filter(|it| it.child.relation == self.source().relation)
    }

    /// The foreign keys that refer to it.
    pub fn referrers(&self) -> impl Iterator<Item = &ForeignKey> {
        let all = self.foreign_keys.iter();
        all.filter(|it| it.parent.relation == self.source().relation)
    }

    /// A value that is the same for those that this column takes as equal.
    pub fn key(&self, column: usize, value: Expr) -> Result<Expr> {
        let key = value.equality_key(self.columns[column].collation);
        key.map_err(|it| it.message.clone())
    }

    /// Whether a [`Table`](crate::Table) has it, as it has `NOT NULL`. Each target enforces those.
    pub fn is_declared(&self, key: &UniqueKey) -> bool {
        let is_exact = |at: &usize| self.columns[*at].collation == Collation::EXACT;
        key.is_primary && key.columns.iter().all(is_exact)
    }

    /// For the other constraints on any of these columns.
    pub fn verification(&self, changed: &[usize]) -> Result<Vec<Statement>> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let (table, name, mut all) = (self.source(), self.name(), Vec::new());
        let is_on = |columns: &[usize]| columns.iter().any(|at| changed.contains(at));
        for key in self
            .keys
            .iter()
            .filter(|it| is_on(&it.columns) || is_on(&self.read_by(&it.applies)))
            .filter(|it| !self.is_declared(it))
        {
            all.push(self.uniqueness(key)?);
        }
        for (text, check) in self.checks.iter().filter(|it| is_on(&self.read_by(&it.1))) {
            let message = format!("a row of {name} breaks the constraint {text}");
            let faults = Select::all(table).filtered(!check.clone()).saying(&message);
            all.push(Statement::Require(faults.into()));
        }
        for key in self.references().filter(|it| is_on(&it.columns)) {
            all.push(key.verification_after(Reaction::Refuse)?);
        }
        Ok(all)
    }

    fn uniqueness(&self, key: &UniqueKey) -> Result<Statement> {
        let table = self.source();
        let values = key
            .columns
            .iter()
            .map(|at| self.key(*at, table.column(*at)));
        let mut faults = duplicates(table, &key.columns, values.collect::<Result<_>>()?);
        if !key.is_primary {
            faults = faults.filtered(key.applies.clone());
        }
        Ok(Statement::Require(faults.into()))
    }
}

impl ForeignKey {
    /// Whether these values are all set, and so must be found.
    pub fn applies_to(values: &[Expr]) -> Expr {
        Expr::all(values.iter().map(|it| !it.clone().null_test()))
    }

    /// Whether a row of `parent` is the one that these values refer to.
    pub fn finds(&self, parent: &Source, values: &[Expr]) -> Result<Expr> {
        let pairs = self.parent_columns.iter().zip(&self.collations).zip(values);
        let equal = |((at, collation), value): ((&usize, &Collation), &Expr)| {
            let key = |it: Expr| it.equality_key(*collation).map_err(|it| it.message.clone());
            Ok(key(value.clone())?.equals(key(parent.column(*at))?))
        };
        Ok(Expr::all(pairs.map(equal).collect::<Result<Vec<_>>>()?))
    }

    /// For a change to which it reacts in this way.
    pub(super) fn verification_after(&self, reaction: Reaction) -> Result<Statement> {
        let (own, other) = (self.child.table_name(), self.parent.table_name());
        if reaction != Reaction::Refuse {
            return Err(format!(
                "a foreign key carries a change of {other} on to {own}; change {own} first, and let the key refuse"
            ));
        }
        let [child, parent] = [self.child.aliased("child"), self.parent.aliased("parent")];
        let values = Vec::from_iter(self.columns.iter().map(|at| child.column(*at)));
        let columns = listed(&child, &self.columns);
        let message = format!("a row of {own} has a {columns} that {other} has no row for");
        let orphans = Select::all(&child)
            .joined(JoinKind::Anti, &parent, self.finds(&parent, &values)?)
            .filtered(ForeignKey::applies_to(&values));
        Ok(Statement::Require(orphans.saying(&message).into()))
    }
}

/// `values` are the same for the rows whose key in these columns is.
fn duplicates(table: &Source, columns: &[usize], values: Vec<Expr>) -> Select {
    let (name, columns) = (table.table_name(), listed(table, columns));
    let message = format!("{name} would have two rows with the same {columns}");
    Select::all(table).repeating(values).saying(&message)
}

fn listed(table: &Source, columns: &[usize]) -> String {
    names::list(columns.iter().map(|at| &table.schema[*at].name), "and")
}
