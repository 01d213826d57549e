//! Columns that build on each other, as the stages of a query.

use std::collections::{HashMap, HashSet};

use crate::{Alias, Expr, Fallible, Fault, Node, Relation, Select, Source};

/// What a sheet's expressions call its rows, whichever stage they come to be read in.
const OWN: &str = "";
/// How many parts an expression may have and still be repeated.
const SHORT: usize = 12;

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

    /// One of those that it started with.
    pub fn column(&self, column: usize) -> Expr {
        self.rows.aliased(OWN).column(column)
    }

    /// The first so many, each with its name.
    pub fn columns(&self, count: usize) -> Vec<(String, Expr)> {
        self.rows.aliased(OWN).columns().take(count).collect()
    }

    pub fn position(&self) -> Expr {
        self.rows.aliased(OWN).position()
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
        let numbered = (2..).map(|n| format!("{name}_{n}"));
        let mut names = [name.into()].into_iter().chain(numbered);
        let free = names.find(|it: &String| self.taken.insert(it.to_lowercase()));
        free.unwrap_or_default()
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
        exprs.into_iter().for_each(|it| needed.extend(names_in(it)));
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
        for columns in stages {
            let (name, mut select) = (format!("with_{}", columns[0].0), self.all());
            let bind = |(name, value)| (name, self.bound(value));
            select.columns.extend(columns.into_iter().map(bind));
            self.go_on(Select::all(&Source::stage(&name, select)));
        }
    }

    fn all(&self) -> Select {
        Select::all(&self.rows).filtered(self.bound(self.filter.clone()))
    }

    /// The rows with what has been worked out, for expressions that are [bound](Sheet::bound).
    pub fn rows(&mut self) -> Source {
        if !self.filter.is_always_true() {
            self.go_on(Select::all(&Source::stage("sound", self.all())));
        }
        self.rows.clone()
    }

    /// An expression that has been worked out, as one of [`Sheet::rows`].
    pub fn bound(&self, expr: Expr) -> Expr {
        realiased(expr, OWN, &self.rows.alias)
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
        if !found.faults.is_empty() {
            let error = add(&format!("{name}_error"), Fault::message(found.faults));
            result = result.failing(error.is_present(), error);
        }
        self.go_on(Select::all(&Source::stage(&format!("with_{name}"), select)));
        Ok(result)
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
            Node::Position(alias) if **alias == *old => Node::Position(new.clone()),
            _ => return None,
        };
        Some(Expr::new(node, [], part.ty))
    })
}
