//! Columns that build on each other, as the stages of a query.

use std::collections::{HashMap, HashSet};

use rowplay_model::names;
use rowplay_table::Type;

use crate::{
    Alias, Expr, Fallible, Fault, JoinKind, Node, Query, Relation, Repetition, Select, Source,
};

/// What a sheet's expressions call its rows, whichever stage they come to be read in.
const OWN: &str = "";
/// How many parts an expression may have and still be repeated.
const SHORT: usize = 12;

/// A value that each row makes of the one before.
pub struct Recurrence {
    pub name: String,
    /// The [argument](Node::Argument) that stands for the one before.
    pub previous: Expr,
    pub start: Expr,
    pub next: Expr,
}

/// Rows, and named values of them. A value becomes a column only once a query reads it, in the
/// first stage that has all that it needs.
#[derive(Clone)]
pub struct Sheet {
    rows: Source,
    /// What the next stage is to keep of them.
    filter: Expr,
    /// Those that `rows` lacks. Each reads only those before it.
    waiting: Vec<(String, Expr)>,
    /// All that were named.
    named: Vec<(Expr, Expr)>,
    /// In small letters.
    taken: HashSet<String>,
    /// The names of those that depend on other rows.
    of_many_rows: HashSet<String>,
}

impl Sheet {
    pub fn new(rows: &Source) -> Sheet {
        let taken = rows.schema.names().chain(["error"]);
        Sheet {
            taken: taken.map(str::to_lowercase).collect(),
            rows: rows.clone(),
            filter: Expr::boolean(true),
            waiting: Vec::new(),
            named: Vec::new(),
            of_many_rows: HashSet::new(),
        }
    }

    pub fn column(&self, column: usize) -> Expr {
        self.rows.aliased(OWN).column(column)
    }

    /// The first so many, each with its name.
    pub fn columns(&self, count: usize) -> Vec<(String, Expr)> {
        self.rows.aliased(OWN).columns().take(count).collect()
    }

    pub fn position(&self) -> Expr {
        Expr::new(Node::Position(OWN.into()), [], Type::Integer)
    }

    /// The value as a column, unless it is one or a literal. A window must be named before another
    /// window, an aggregate or a filter reads it.
    pub fn named(&mut self, name: &str, value: Expr) -> Expr {
        if matches!(value.node, Node::Column(..) | Node::Literal(_)) || is_foreign(&value) {
            return value;
        }
        if let Some((_, column)) = self.named.iter().find(|(known, _)| *known == value) {
            return column.clone();
        }
        let name = self.free_name(name);
        if self.reads_other_rows(&value) {
            self.of_many_rows.insert(name.clone());
        }
        let column = Expr::new(Node::Column(OWN.into(), name.clone()), [], value.ty);
        self.waiting.push((name, value.clone()));
        self.named.push((value, column.clone()));
        column
    }

    /// The value in a form that is short enough to repeat.
    pub fn shared(&mut self, name: &str, value: Expr) -> Expr {
        match value.size() > SHORT {
            true => self.named(name, value),
            false => value,
        }
    }

    fn free_name(&mut self, name: &str) -> String {
        let name = names::free_with(name, '_', |it| self.taken.contains(&it.to_lowercase()));
        self.taken.insert(name.to_lowercase());
        name
    }

    pub fn reads_other_rows(&self, value: &Expr) -> bool {
        value.has(|node| match node {
            Node::Column(_, name) => self.of_many_rows.contains(name),
            _ => matches!(node, Node::Window(_)),
        })
    }

    /// Whether a window has been worked out, so that to leave rows out now would be too late.
    pub fn has_read_other_rows(&self) -> bool {
        let mut names = self.rows.schema.names();
        names.any(|name| self.of_many_rows.contains(name))
    }

    /// Adds the stages that these expressions need.
    pub fn work_out<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        let mut needed = HashSet::new();
        let exprs = Vec::from_iter(exprs);
        exprs.iter().for_each(|it| needed.extend(names_in(it)));
        for (name, value) in self.waiting.iter().rev() {
            if needed.contains(name) {
                needed.extend(names_in(value));
            }
        }
        let (mut stages, mut stage_of) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (name, value) in self.waiting.extract_if(.., |it| needed.contains(&it.0)) {
            let read = names_in(&value).into_iter();
            let stage = read.filter_map(|it| Some(stage_of.get(&it)? + 1)).max();
            let stage = stage.unwrap_or(0);
            stages.resize(stages.len().max(stage + 1), Vec::new());
            stage_of.insert(name.clone(), stage);
            stages[stage].push((name, value));
        }
        let later = stages.iter().skip(1).flatten().map(|it| &it.1);
        let is_in_order =
            |it: &Expr| it.has(|node| matches!(node, Node::Position(_) | Node::Window(_)));
        let reads_order = later.chain(exprs).any(is_in_order);
        for columns in stages {
            let (name, mut select) = (format!("with_{}", columns[0].0), self.all());
            let bind = |(name, value)| (name, self.bound(value));
            select.columns.extend(columns.into_iter().map(bind));
            self.add_stage(&name, select, reads_order);
        }
    }

    /// Where a later stage reads the order of the rows, they are numbered once for all.
    fn add_stage(&mut self, name: &str, mut select: Select, reads_order: bool) {
        let own = self.rows.position();
        let mut position = select.columns.iter().position(|it| it.1 == own);
        if reads_order && position.is_none() {
            position = Some(select.columns.len());
            select.columns.push((self.free_name("row_order"), own));
        }
        self.go_on(Select::all(&Source::numbered_stage(name, select, position)));
    }

    fn all(&self) -> Select {
        Select::all(&self.rows).filtered(self.bound(self.filter.clone()))
    }

    /// The rows with what has been worked out, for expressions that are [bound](Sheet::bound).
    pub fn rows(&mut self) -> Source {
        if !self.filter.is_always_true() {
            self.add_stage("sound", self.all(), false);
        }
        self.rows.clone()
    }

    /// An expression that has been worked out, as one of [`Sheet::rows`].
    pub fn bound(&self, expr: Expr) -> Expr {
        let position = |it: &Expr| (*it == self.position()).then(|| self.rows.position());
        realiased(expr.replacing(&position), OWN, &self.rows.alias)
    }

    pub fn bound_faults(&self, faults: Vec<Fault>) -> Vec<Fault> {
        let bind = |fault: Fault| Fault {
            when: self.bound(fault.when),
            message: self.bound(fault.message),
            ..fault
        };
        faults.into_iter().map(bind).collect()
    }

    /// Goes on from the source and the filter of a query, which must have the sheet's columns.
    pub fn go_on(&mut self, select: Select) {
        let rows = select.from.expect("it reads rows");
        let filter = select.filter.unwrap_or_else(|| Expr::boolean(true));
        self.filter = realiased(filter, &rows.alias, OWN);
        self.taken
            .extend(rows.schema.names().map(str::to_lowercase));
        self.rows = match &rows.relation {
            Relation::Defined(name) => rows.aliased(name),
            _ => rows,
        };
    }

    /// Lets `keep` put a table in place of the stages so far.
    pub fn store(&mut self, keep: impl FnOnce(&Source) -> Source) {
        self.rows = keep(&self.rows);
    }

    /// A value that takes a join. That is given the rows and the arguments, and keeps each row once.
    pub fn joined<E>(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        join: impl FnOnce(&Source, Vec<Expr>) -> Result<(Select, Fallible), E>,
    ) -> Result<Fallible, E> {
        self.work_out(&arguments);
        let is_of_many = arguments.iter().any(|it| self.reads_other_rows(it));
        let rows = self.rows();
        let (select, found) = join(
            &rows,
            arguments.into_iter().map(|it| self.bound(it)).collect(),
        )?;
        let mut select = select.giving(rows.columns());
        let mut add = |name: &str, value: Expr| {
            let (name, ty) = (self.free_name(name), value.ty);
            self.of_many_rows.extend(is_of_many.then(|| name.clone()));
            select.columns.push((name.clone(), value));
            Expr::new(Node::Column(OWN.into(), name), [], ty)
        };
        let mut result = Fallible::from(add(name, found.value));
        let stage = format!("with_{}", names_in(&result.value).concat());
        if !found.faults.is_empty() {
            let error = add(&format!("{name}_error"), Fault::message(found.faults));
            result = result.failing(error.is_present(), error);
        }
        self.add_stage(&stage, select, true);
        Ok(result)
    }

    /// Their values on each row, by a recursive query that takes one row in each round.
    pub fn recurring(&mut self, recurrences: &[Recurrence]) -> Vec<Expr> {
        self.work_out(recurrences.iter().map(|it| &it.next));
        let (turn, rows) = (self.free_name("turn"), self.rows());
        let number = Expr::row_number(Vec::new(), vec![rows.position().into()]);
        let numbered = Select::all(&rows).adding(&turn, number);
        self.rows = Source::numbered_stage("numbered", numbered, Some(rows.schema.len()));
        let (rows, names) = (
            self.rows.clone(),
            Vec::from_iter(recurrences.iter().map(|it| self.free_name(&it.name))),
        );
        let exactly = |value: Expr, ty| Expr::new(Node::Cast, [value], ty);
        let round = |number, values: Vec<Expr>| {
            let values = names.iter().cloned().zip(values);
            Select::default().giving(
                [(turn.clone(), exactly(number, Type::Integer))]
                    .into_iter()
                    .chain(values),
            )
        };
        let starts = recurrences
            .iter()
            .map(|it| exactly(it.start.clone(), it.previous.ty));
        let first = Query::from(round(Expr::integer(0), starts.collect()));
        let before = Source::new(Relation::Previous, "before", first.schema());
        let previous = |part: &Expr| {
            Some(before.column(1 + recurrences.iter().position(|it| it.previous == *part)?))
        };
        let next = |it: &Recurrence| {
            exactly(
                self.bound(it.next.clone()).replacing(&previous),
                it.previous.ty,
            )
        };
        let mut later = round(rows.position(), recurrences.iter().map(next).collect());
        later.from = Some(before.clone());
        let later = later.joined(
            JoinKind::Inner,
            &rows,
            rows.position().equals(before.column(0) + Expr::integer(1)),
        );
        let carried = Source::repeating(
            "carried",
            Query::Union(vec![first, later.into()]),
            Some(Repetition::EachRow),
        );
        let mut select = Select::all(&rows).joined(
            JoinKind::Lookup,
            &carried,
            rows.position().equals(carried.column(0)),
        );
        select.columns.extend(carried.columns().skip(1));
        self.add_stage(&format!("with_{}", names[0]), select, false);
        self.of_many_rows.extend(names);
        (rows.schema.len()..self.rows.schema.len())
            .map(|at| self.column(at))
            .collect()
    }

    /// A query that has no source yet, and that reads the sheet.
    pub fn select(&mut self, mut select: Select) -> Select {
        self.work_out(select.exprs());
        let filter = select.filter.take().unwrap_or_else(|| Expr::boolean(true));
        let mut select = select.filtered(self.filter.clone()).filtered(filter);
        for expr in select.exprs_mut() {
            *expr = self.bound(expr.clone());
        }
        select.from = Some(self.rows.clone());
        select
    }
}

fn names_in(expr: &Expr) -> Vec<String> {
    let mut names = Vec::new();
    expr.walk(&mut |part| {
        if let Node::Column(_, name) = &part.node {
            names.push(name.clone());
        }
    });
    names
}

/// Whether it reads what no stage has.
fn is_foreign(expr: &Expr) -> bool {
    expr.has(|node| matches!(node, Node::Argument(_)))
}

fn realiased(expr: Expr, old: &str, new: &str) -> Expr {
    let new = Alias::from(new);
    expr.replacing(&|part| {
        let node = match &part.node {
            Node::Column(alias, name) if **alias == *old => Node::Column(new.clone(), name.clone()),
            _ => return None,
        };
        Some(Expr::new(node, [], part.ty))
    })
}
