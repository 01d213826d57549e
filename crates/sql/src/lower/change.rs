//! `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use std::rc::Rc;

use rowplay_model::SqlDialect;
use rowplay_plan::{
    Aggregate, Aggregator, Definition, Expr, Query, Question, Relation, Select, Source, Statement,
    TableRules, Update, Writer,
};
use rowplay_table::Type;

use super::{
    expr::{beyond, unless},
    lowerer::Lowerer,
    rows::{Ids, Rows},
    rules::place,
    sets::listed,
};
use crate::{
    Result,
    catalog::Table,
    compile::{Action, Given, WritePlan},
    plan::{self as sql, Id, Operator, Plan},
};

/// The table that a statement changes, and the statements that do so.
pub struct Target {
    pub table: Rc<Table>,
    pub rules: TableRules,
    pub statements: Vec<Statement>,
}

/// Values for columns, by their places among those that are not dropped.
pub type Values = Vec<(usize, Expr)>;

/// Tells a table's rows apart: its key, if that is one column, or else the position.
pub fn row_id(table: &Table, source: &Source) -> Expr {
    match table.primary_key().map(|it| &it.columns[..]) {
        Some([only]) => source.column(place(table, *only)),
        _ => source.position(),
    }
}

pub fn count() -> Expr {
    Aggregate::new(Aggregator::Count).of([], Type::Integer)
}

/// Names rows for later statements to read, as they are now.
pub fn define(name: String, query: impl Into<Query>, statements: &mut Vec<Statement>) -> Source {
    let (query, name) = (query.into(), Rc::<str>::from(name));
    let alias = name.rsplit(':').next().unwrap_or_default();
    let source = Source::new(Relation::Defined(name.clone()), alias, query.schema());
    statements.push(Statement::Define(Definition {
        name,
        output: None,
        query,
    }));
    source
}

impl Target {
    pub fn define(&mut self, what: &str, query: impl Into<Query>) -> Source {
        define(
            format!("{}:{what}", self.table.name),
            query,
            &mut self.statements,
        )
    }

    /// Stops the run if two of the rows have the same keys.
    pub fn require_once(&mut self, rows: Select, keys: Vec<Expr>, message: &str) {
        let having = Some(count().above(Expr::integer(1)));
        let repeated = Select {
            having,
            ..rows.grouped(keys)
        };
        self.statements
            .push(Statement::Require(repeated.saying(message).into()));
    }

    pub fn named(&self, values: &Values) -> Vec<(String, Expr)> {
        let name = |at: usize| self.rules.source().schema[at].name.clone();
        values
            .iter()
            .map(|(at, value)| (name(*at), value.clone()))
            .collect()
    }

    pub fn changed_twice(&self) -> String {
        format!(
            "a row of {} matches more than one row of the source, and would be changed twice",
            self.table.name
        )
    }
}

impl<'a> Lowerer<'a> {
    pub fn writer<'t>(&self, target: &'t Target) -> Writer<'t>
    where
        'a: 't,
    {
        Writer::new(&target.rules, self.scope.counters)
    }

    pub fn change(&mut self, plan: &WritePlan) -> Result<Vec<Statement>> {
        let (table, statements) = (plan.table.clone(), Vec::new());
        if plan.returning.as_ref().is_some_and(|it| it.into.is_some()) {
            return Err("OUTPUT INTO has no export".into());
        } else if let Some(trigger) = table
            .triggers
            .iter()
            .find(|it| it.is_enabled && fires(plan, &it.events))
        {
            return Err(format!("it may run the trigger {}", trigger.name).into());
        }
        let mut target = Target {
            rules: self.rules(&table)?,
            table,
            statements,
        };
        let (first, ids) = (&plan.clauses[0], read_by(plan));
        match &first.action {
            Action::InsertRows(..) => self.insert_listed(plan, &mut target)?,
            Action::Insert(values) if plan.row.is_none() => {
                let rows = self.rows(&plan.source, &ids)?;
                let rows = self.for_input(rows, &ids)?;
                let values = self.values_for(&target, values, &rows)?;
                self.insert(plan, &mut target, rows.select, values)?;
            }
            _ if self.input.is_some() => self.change_for_each(plan, &mut target, &ids)?,
            _ => {
                let rows = self.rows(&plan.source, &ids)?;
                let rows = self.for_input(rows, &ids)?;
                match (&plan.clauses[..], self.stored_rows(&target, &rows)) {
                    ([only], Some(own)) if only.conditions.is_empty() => {
                        self.change_in_place(&only.action, &mut target, own, &rows)?
                    }
                    _ => self.merge(plan, &mut target, rows, &ids)?,
                }
            }
        }
        Ok(target.statements)
    }

    /// The rows that the statement has for each row of the input, as far as the guard lets it run.
    pub fn for_input(&mut self, rows: Rows, ids: &Ids) -> Result<Rows> {
        let guard = self.guard.clone();
        match self.input.clone() {
            Some(input) => self.applied(Rows::of(&input, []).filtered(guard), rows, false, ids),
            None if guard.is_always_true() => Ok(rows),
            None => Ok(self.plain(rows, ids)?.filtered(guard)),
        }
    }

    pub fn values_for(
        &mut self,
        target: &Target,
        values: &[(usize, sql::Expr)],
        rows: &Rows,
    ) -> Result<Values> {
        let value = |(at, value): &(usize, sql::Expr)| {
            Ok((
                place(&target.table, *at),
                self.stored(&target.table, *at, value, rows)?,
            ))
        };
        values.iter().map(value).collect()
    }

    /// The table, if these are just some of its rows.
    pub fn stored_rows(&self, target: &Target, rows: &Rows) -> Option<Source> {
        let is_plain = rows.is_plain() && rows.select.joins.is_empty();
        rows.select
            .from
            .clone()
            .filter(|it| is_plain && it.relation == target.rules.source().relation)
    }

    fn change_in_place(
        &mut self,
        action: &Action,
        target: &mut Target,
        table: Source,
        rows: &Rows,
    ) -> Result<()> {
        let condition = Expr::all(rows.select.filter.clone());
        let statements = match action {
            Action::Update(values) => {
                let values = self.values_for(target, values, rows)?;
                self.writer(target).update(Update {
                    table,
                    from: None,
                    condition,
                    values,
                })?
            }
            _ => self.writer(target).delete(&table, condition)?,
        };
        target.statements.extend(statements);
        Ok(())
    }

    /// The rows of `VALUES`.
    fn insert_listed(&mut self, plan: &WritePlan, target: &mut Target) -> Result<()> {
        for clause in &plan.clauses {
            let Action::InsertRows(columns, given) = &clause.action else {
                continue;
            };
            let mut rows = Vec::new();
            for row in given {
                let value = |given: &Given| match given {
                    Given::Literal(value) => sql::Expr::literal(value.clone()),
                    Given::Computed(expr) => (**expr).clone(),
                };
                let row = Vec::from_iter(columns.iter().copied().zip(row.iter().map(value)));
                rows.push(self.values_for(target, &row, &Rows::default())?);
            }
            if plan.clauses.len() > 1
                && (self.input.is_some() || self.scanned.contains(&target.table.id))
            {
                return Err(
                    "the rows of its VALUES leave different columns to their defaults".into(),
                );
            }
            let (mut values, mut source) = (rows[0].clone(), Rows::default());
            if rows.len() > 1 {
                let names = Vec::from_iter(target.named(&values).into_iter().map(|it| it.0));
                let is_null = |at: usize| rows.iter().all(|row| row[at].1.is_null());
                let are_null = Vec::from_iter((0..names.len()).map(is_null));
                let rows = rows
                    .into_iter()
                    .map(|row| row.into_iter().map(|it| it.1).collect());
                source = self.read_from(listed(&names, rows.collect()), 0..names.len() as Id);
                for (at, (_, value)) in values.iter_mut().enumerate().filter(|it| !are_null[it.0]) {
                    *value = source.value(at as Id)?;
                }
            }
            if self.input.is_some() && source.is_correlated() {
                return Err("it inserts several rows of VALUES for each row".into());
            }
            let source = self.for_input(source, &Ids::new())?;
            self.insert(plan, target, source.select, values)?;
        }
        Ok(())
    }

    /// `rows` has no columns yet.
    pub fn insert(
        &mut self,
        plan: &WritePlan,
        target: &mut Target,
        rows: Select,
        mut values: Values,
    ) -> Result<()> {
        let mut gives_identity = false;
        if let Some(identity) = target.rules.identity {
            let fills_zero = self.store.session.borrow().fills_zero.get();
            let asks = |value: &Expr| {
                let is_zero = value
                    .clone()
                    .equals(Expr::integer(0))
                    .and(Expr::boolean(fills_zero));
                value
                    .clone()
                    .null_test()
                    .or(is_zero)
                    .and(Expr::boolean(identity.fills_null))
            };
            values.retain(|(at, value)| *at != identity.column || !asks(value).is_always_true());
            for (_, value) in values.iter_mut().filter(|it| it.0 == identity.column) {
                *value = unless(
                    asks(value),
                    &beyond("rows of which only some ask for the next identity"),
                    value.clone(),
                );
                gives_identity = true;
            }
        }
        let columns = Vec::from_iter(values.iter().map(|it| it.0));
        let rows = Rows {
            select: rows,
            ..Rows::default()
        }
        .query(target.named(&values));
        match &plan.upsert {
            Some(upsert) => self.upsert(upsert, target, &columns, rows)?,
            None => {
                let statements = self.writer(target).insert(&columns, rows)?;
                target.statements.extend(statements);
            }
        }
        // A sequence of theirs does not look at the table.
        if gives_identity && matches!(self.dialect, SqlDialect::PostgreSql | SqlDialect::Oracle) {
            self.scope.counters.fall_behind(&target.rules);
        }
        Ok(())
    }

    /// After a plain insert of one row, the identity that it was given.
    pub fn identity_made(&mut self, plan: &WritePlan) -> Result<Option<Expr>> {
        let (Some((at, _)), [clause], None) =
            (plan.table.identity(), &plan.clauses[..], &plan.upsert)
        else {
            return Ok(None);
        };
        if !matches!(&clause.action, Action::InsertRows(columns, rows) if rows.len() == 1 && !columns.contains(&at))
        {
            return Ok(None);
        }
        let rules = self.rules(&plan.table)?;
        let last = Writer::new(&rules, self.scope.counters).nth_identity(Expr::integer(0))?;
        Ok(Some(last.cast(Type::Integer)))
    }

    /// How many rows a statement of one clause is about to change.
    pub fn count_changed(&mut self, plan: &WritePlan) -> Result<Option<Expr>> {
        let ([clause], None) = (&plan.clauses[..], &plan.upsert) else {
            return Ok(None);
        };
        if let Action::InsertRows(_, rows) = &clause.action {
            return Ok(Some(Expr::integer(rows.len() as i64)));
        }
        let ids = read_by(plan);
        let rows = self.rows(&plan.source, &ids)?;
        let rows = self.plain(rows, &ids)?;
        let rows = self.filter(&clause.conditions, rows, &ids)?;
        let counted = match plan
            .row
            .filter(|_| !matches!(clause.action, Action::Insert(_)))
        {
            Some(row) => Aggregate {
                is_distinct: true,
                ..Aggregate::new(Aggregator::Count)
            }
            .of([rows.value(row)?], Type::Integer),
            None => count(),
        };
        let counted = rows
            .select
            .sorted(Vec::new())
            .grouped(Vec::new())
            .giving([("changed".into(), counted)]);
        Ok(Some(Expr::subquery(Question::Value, counted, Vec::new())))
    }
}

fn fires(plan: &WritePlan, events: &[crate::parse::Event]) -> bool {
    use crate::parse::Event;
    plan.clauses.iter().any(|clause| match clause.action {
        _ if plan.upsert.is_some() => true,
        Action::Insert(_) | Action::InsertRows(..) => events.contains(&Event::Insert),
        Action::Update(_) => events.contains(&Event::Update),
        Action::Delete => events.contains(&Event::Delete),
        Action::Nothing => false,
    })
}

/// The columns that its clauses read, and those that [find its rows again](found_by).
fn read_by(plan: &WritePlan) -> Ids {
    let mut ids = read_by_clauses(plan);
    ids.extend(
        plan.row.into_iter().chain(
            found_by(plan)
                .unwrap_or_default()
                .into_iter()
                .map(|it| it.0),
        ),
    );
    ids
}

fn read_by_clauses(plan: &WritePlan) -> Ids {
    let mut ids = Ids::new();
    for clause in &plan.clauses {
        let values = match &clause.action {
            Action::Insert(values) | Action::Update(values) => &values[..],
            _ => &[],
        };
        let exprs = values.iter().map(|it| &it.1).chain(&clause.conditions);
        exprs.for_each(|it| it.for_each_column(|id| _ = ids.insert(id)));
    }
    ids
}

/// The columns by which the rows to change are found again, each with its place: the key, or else
/// all that the statement reads, since rows that agree in those fare alike. `None` if that is not so.
pub fn found_by(plan: &WritePlan) -> Option<Vec<(Id, usize)>> {
    let (mut source, mut read, mut counts_rows, mut own): (Plan, _, _, _) =
        (plan.source.clone(), read_by_clauses(plan), false, None);
    source.for_each_operator(&mut |operator| {
        operator.for_each_read(&mut |id| _ = read.insert(id));
        match operator {
            Operator::Scan(scan) if scan.row == plan.row => own = Some(scan.columns.clone()),
            Operator::Limit(_) | Operator::Window(_) => counts_rows = true,
            _ => {}
        }
    });
    let is_kept = |(id, at): &(Id, usize)| match plan.table.primary_key() {
        Some(key) => key.columns.contains(at),
        None => read.contains(id),
    };
    let own = own.filter(|_| !counts_rows || plan.table.primary_key().is_some())?;
    Some(Vec::from_iter(
        own.into_iter()
            .filter(is_kept)
            .map(|(id, at)| (id, place(&plan.table, at))),
    ))
}
