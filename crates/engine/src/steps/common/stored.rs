//! A table that a step writes to, while the step is lowered.

use rowplay_plan::{
    Fallible, Fault, ForeignKey, Query, Question, Select, Source, Statement, TableRules, UniqueKey,
    Update, Writer,
};

use super::lowering;
use crate::{lowered::LoweredDatabase, step::Pick, steps::prelude::*};

pub struct Stored<'a> {
    pub database: LoweredDatabase<'a>,
    pub rules: TableRules,
    /// Its rows, as `stored`.
    pub rows: Source,
}

/// Values for some of a table's columns.
pub type Values = Vec<(usize, Expr)>;

impl<'a> Stored<'a> {
    pub fn new(lower: &LowerContext<'a>, table: &str) -> Result<Stored<'a>> {
        let database = lower.database()?;
        let rules = database.rules(table)?;
        Ok(Stored {
            rows: rules.source().aliased("stored"),
            database,
            rules,
        })
    }

    /// Of a name that the table is known to have.
    pub fn column(&self, name: &str) -> usize {
        self.rows.schema.find(name).unwrap_or_default()
    }

    pub fn columns(&self, picks: &[Pick]) -> Vec<usize> {
        picks.iter().map(|pick| self.column(&pick.name)).collect()
    }

    pub fn name_of(&self, column: usize) -> &str {
        &self.rows.schema[column].name
    }

    /// As the column would store it.
    pub fn fitted(&self, column: usize, value: Expr) -> Result<Fallible> {
        self.database
            .fitted(self.rules.name(), column, value, false)
    }

    /// What to look for in the column, to find this key.
    pub fn sought(&self, column: usize, key: Expr) -> Result<Fallible> {
        self.database.fitted(self.rules.name(), column, key, true)
    }

    /// Values that are the same where these columns take them as equal.
    pub fn keys(&self, columns: &[usize], values: &[Expr]) -> Result<Vec<Expr>> {
        let key = |(at, value): (&usize, &Expr)| Ok(self.rules.key(*at, value.clone())?);
        columns.iter().zip(values).map(key).collect()
    }

    /// The same, of those columns of its own rows.
    pub fn own_keys(&self, columns: &[usize], rows: &Source) -> Result<Vec<Expr>> {
        self.keys(
            columns,
            &Vec::from_iter(columns.iter().map(|at| rows.column(*at))),
        )
    }

    /// Whether one of its rows has these [keys](Stored::keys).
    pub fn matches(&self, columns: &[usize], keys: &[Expr], nulls_match: bool) -> Result<Expr> {
        let own = self.own_keys(columns, &self.rows)?;
        Ok(lowering::all_equal(own, keys.to_vec(), nulls_match))
    }

    pub fn writer(&self) -> Writer<'_> {
        self.database.writer(&self.rules)
    }

    pub fn insert(&self, lower: &mut LowerContext, rows: Select, values: Values) -> Result<()> {
        let columns = Vec::from_iter(values.iter().map(|(at, _)| *at));
        let named = |(at, value): (usize, Expr)| (self.name_of(at).to_owned(), value);
        let rows = rows.giving(values.into_iter().map(named));
        if !rows.filter.as_ref().is_some_and(Expr::is_never_true) {
            add(lower, self.writer().insert(&columns, rows.into())?);
        }
        Ok(())
    }

    /// Gives values to the rows for which the condition holds with one of `from`, which is a source
    /// with a filter.
    pub fn update(
        &self,
        lower: &mut LowerContext,
        from: Select,
        on: Expr,
        values: Values,
    ) -> Result<()> {
        let condition = Expr::all([on].into_iter().chain(from.filter));
        if !values.is_empty() && !condition.is_never_true() {
            let update = Update {
                table: self.rows.clone(),
                from: from.from,
                condition,
                values,
            };
            add(lower, self.writer().update(update)?);
        }
        Ok(())
    }

    /// Of the `NOT NULL` columns among these.
    pub fn null_faults(&self, row: &[Expr], columns: &[usize]) -> Vec<Fault> {
        let mut required = self.rules.table.required.clone();
        required.retain(|at| columns.contains(at));
        required.sort_unstable();
        let fault = |at: usize| Fault::new(row[at].clone().null_test(), self.null_message(at));
        required.into_iter().map(fault).collect()
    }

    pub fn null_message(&self, column: usize) -> Expr {
        let (column, table) = (self.name_of(column), self.rules.name());
        Expr::text(&format!(
            "column {column} of {table}: it is NOT NULL, but was given NULL"
        ))
    }

    pub fn duplicate_message(&self, key: &UniqueKey, row: &[Expr]) -> Expr {
        let kind = if key.is_primary {
            "primary key"
        } else {
            "unique constraint"
        };
        Expr::concatenate([
            Expr::text(&format!("{} already has a row with ", self.rules.name())),
            shown(&self.rows, &key.columns, &picked(row, &key.columns)),
            Expr::text(&format!(
                ", and its {kind}{} allows no duplicate",
                after_space(&key.name)
            )),
        ])
    }

    pub fn check_fault(&self, (text, check): &(String, Expr), row: &[Expr]) -> Fault {
        let columns = self.rules.read_by(check);
        let message = Expr::concatenate([
            Expr::text(&format!("a row of {} with ", self.rules.name())),
            shown(&self.rows, &columns, &picked(row, &columns)),
            Expr::text(&format!(" breaks the constraint {text}")),
        ]);
        Fault::new(!self.rules.on_row(check, row), message)
    }

    /// Whether the row refers to one that is there, and what is said if not.
    pub fn reference(&self, key: &ForeignKey, row: &[Expr]) -> Result<(Expr, Expr)> {
        let (parent, values) = (key.parent.aliased("parent"), picked(row, &key.columns));
        let message = Expr::concatenate([
            Expr::text(&format!(
                "a row of {} breaks the foreign key{}: {} has no row with ",
                self.rules.name(),
                called(key),
                parent.table_name()
            )),
            shown(&parent, &key.parent_columns, &values),
        ]);
        Ok((exists(&parent, key.finds(&parent, &values)?), message))
    }

    /// Whether another table refers to the row, which is then not deleted, and what is said if so.
    pub fn referred(&self, key: &ForeignKey, row: &[Expr]) -> Result<(Expr, Expr)> {
        let (child, values) = (key.child.aliased("child"), picked(row, &key.parent_columns));
        let keys = self.keys(&key.parent_columns, &values)?;
        let own = Vec::from_iter(key.columns.iter().map(|at| child.column(*at)));
        let on = lowering::all_equal(self.keys(&key.parent_columns, &own)?, keys, false);
        let message = Expr::concatenate([
            Expr::text(&format!("the row of {} with ", self.rules.name())),
            shown(&self.rows, &key.parent_columns, &values),
            Expr::text(&format!(
                " cannot be deleted: {} refers to it by the foreign key{}",
                child.table_name(),
                called(key)
            )),
        ]);
        Ok((exists(&child, on), message))
    }
}

pub fn add(lower: &mut LowerContext, statements: Vec<Statement>) {
    statements.into_iter().for_each(|it| lower.statement(it));
}

pub fn exists(rows: &Source, condition: Expr) -> Expr {
    if condition.is_never_true() {
        return Expr::boolean(false);
    }
    let rows: Query = Select::all(rows).filtered(condition).giving([]).into();
    Expr::subquery(Question::Exists, rows, Vec::new())
}

pub fn picked(row: &[Expr], columns: &[usize]) -> Vec<Expr> {
    columns.iter().map(|at| row[*at].clone()).collect()
}

/// `ID 3 and Name "Bo"`, of a table's columns.
pub fn shown(table: &Source, columns: &[usize], values: &[Expr]) -> Expr {
    let names = columns.iter().map(|at| &*table.schema[*at].name);
    listed(names, values, " and ")
}

/// Names with their values, and this before the last.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>, values: &[Expr], last: &str) -> Expr {
    let part = |(at, (name, value)): (usize, (&str, &Expr))| {
        let before = match at {
            0 => "",
            _ if at + 1 == values.len() => last,
            _ => ", ",
        };
        [
            Expr::text(&format!("{before}{name} ")),
            value.clone().quoted(),
        ]
    };
    Expr::concatenate(names.zip(values).enumerate().flat_map(part))
}

fn after_space(name: &Option<String>) -> String {
    name.as_ref().map_or(String::new(), |it| format!(" {it}"))
}

/// ` fk_dept on DEPTNO`.
fn called(key: &ForeignKey) -> String {
    let columns = key.columns.iter().map(|at| &key.child.schema[*at].name);
    format!(
        "{} on {}",
        after_space(&key.name),
        names::list(columns, "and")
    )
}
