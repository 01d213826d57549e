//! Queries, with their stages under `WITH`.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use rowplay_model::names;
use rowplay_plan::{Alias, Expr, Node, Query, Repetition, Select, SortKey, Source, Stage, Window};

use super::{
    Dialect, Named, Printer, window,
    words::{bracketed, clause, indented, listed},
};
use crate::{Result, order};

/// The stages that one query has printed.
#[derive(Default)]
pub struct With {
    names: HashMap<*const Stage, String>,
    code: Vec<String>,
    /// Whether it stands before a query, and so can take the stages of the subqueries in that.
    is_of_query: bool,
    is_recursive: bool,
    /// The names of the recursions that are being printed, the innermost last.
    recursions: Vec<String>,
}

/// The sources of one `SELECT`.
#[derive(Default)]
pub struct Scope {
    pub sources: Vec<Source>,
    /// Whether it reads an outer row too.
    is_correlated: bool,
    /// The names of results, in small letters, that would be taken for columns of the same name.
    shadowed: HashSet<String>,
    /// Those that are given under `WINDOW`, each with its name.
    pub windows: Vec<(String, Window)>,
}

impl Scope {
    pub fn of(sources: Vec<Source>) -> Scope {
        Scope {
            sources,
            ..Scope::default()
        }
    }
}

impl Printer {
    pub(super) fn query(&mut self, query: &Query, is_ordered: bool) -> Result<String> {
        if self.withs.last().is_some_and(|it| it.is_of_query) {
            return self.body(query, is_ordered, "UNION ALL");
        }
        self.with(|printer| {
            printer.stages().is_of_query = true;
            printer.body(query, is_ordered, "UNION ALL")
        })
    }

    /// The code, after the stages that it is the first to read.
    pub(super) fn with(
        &mut self,
        print: impl FnOnce(&mut Self) -> Result<String>,
    ) -> Result<String> {
        self.withs.push(With::default());
        let (body, with) = (print(self)?, self.withs.pop().unwrap_or_default());
        let recursive = if with.is_recursive { "RECURSIVE " } else { "" };
        Ok(match &with.code[..] {
            [] => body,
            stages => format!("WITH {recursive}{}\n{body}", stages.join(",\n")),
        })
    }

    fn stages(&mut self) -> &mut With {
        self.withs.last_mut().expect("a query is being printed")
    }

    /// Its name under `WITH`.
    pub(super) fn stage(&mut self, stage: &Rc<Stage>) -> Result<String> {
        let key = Rc::as_ptr(stage);
        if let Some(name) = self.withs.iter().find_map(|it| it.names.get(&key)) {
            return Ok(self.dialect.name(name));
        }
        let (name, body) = match stage.repetition {
            Some(repetition) => self.recursion(stage, repetition)?,
            None => {
                let body = self.body(&stage.query, self.needs.is_ordered(stage), "UNION ALL")?;
                (self.name_stage(stage), body)
            }
        };
        let code = format!("{name} AS (\n{}\n)", indented(&body));
        self.stages().code.push(code);
        Ok(name)
    }

    fn name_stage(&mut self, stage: &Rc<Stage>) -> String {
        let name = names::free_with(&stage.name, '_', |name| {
            let mut used = self.withs.iter().flat_map(|it| it.names.values());
            self.is_taken(name) || used.any(|it| it.eq_ignore_ascii_case(name))
        });
        let code = self.dialect.name(&name);
        self.stages().names.insert(Rc::as_ptr(stage), name);
        code
    }

    /// Its name and its body.
    fn recursion(&mut self, stage: &Rc<Stage>, rows: Repetition) -> Result<(String, String)> {
        let union = match (rows, self.dialect) {
            (Repetition::EachRow, Dialect::Spark) => {
                let values = names::list(stage.query.schema().names().skip(1), "and");
                let cause = "and Spark's recursion would run a job for each row";
                return Err(format!("no window function gives {values}, {cause}").into());
            }
            (Repetition::All | Repetition::EachRow, _) => "UNION ALL",
            (Repetition::New, Dialect::DuckDb) => "UNION",
            (Repetition::New, Dialect::Spark) => {
                return Err("Spark has recursive queries only with UNION ALL".into());
            }
        };
        let name = self.name_stage(stage);
        self.stages().is_recursive = true;
        self.stages().recursions.push(name.clone());
        let body = self.body(&stage.query, false, union)?;
        self.stages().recursions.pop();
        Ok((name, body))
    }

    pub(super) fn previous(&mut self) -> Result<String> {
        let name = self.stages().recursions.last().cloned();
        name.ok_or_else(|| "a recursion's last round is read outside it".into())
    }

    /// For one that reads an outer row, and so cannot stand under `WITH`.
    pub(super) fn stage_in_place(&mut self, stage: &Rc<Stage>) -> Result<String> {
        match stage.repetition {
            Some(_) => Err("a recursive query reads the row of an outer query".into()),
            None => Ok(bracketed(&self.body(&stage.query, false, "UNION ALL")?)),
        }
    }

    fn body(&mut self, query: &Query, is_ordered: bool, union: &str) -> Result<String> {
        let (mut selects, mut parts) = (Vec::new(), Vec::new());
        for select in query.selects() {
            selects.push(select.clone());
            selects.extend(total_of_nothing(select).filter(|_| self.dialect == Dialect::Spark));
        }
        for select in &selects {
            let (code, has_ending) = self.select(select, is_ordered)?;
            let needs_brackets = has_ending && selects.len() > 1;
            parts.push(if needs_brackets {
                bracketed(&code)
            } else {
                code
            });
        }
        Ok(parts.join(&format!("\n{union}\n")))
    }

    /// With whether it ends in an order or a limit.
    fn select(&mut self, select: &Select, is_ordered: bool) -> Result<(String, bool)> {
        let is_duckdb = self.dialect == Dialect::DuckDb;
        let joined = order::Joined {
            long_lists: is_duckdb,
            variables: is_duckdb
                && self
                    .bindings
                    .keys()
                    .any(|it| matches!(it, Named::Variable(_))),
        };
        let keys = order::sort_keys(select, is_ordered, joined);
        let numbered = order::numbered(select, &keys);
        let sources = self.sources(select, &numbered)?;
        self.scopes.push(Scope {
            windows: window::worth_naming(select),
            is_correlated: !select.outer_aliases().is_empty(),
            ..Scope::of(select.sources().cloned().collect())
        });
        let is_distinct = is_distinct(select, &keys);
        let verb = if is_distinct {
            "SELECT DISTINCT"
        } else {
            "SELECT"
        };
        let mut lines = vec![clause(verb, &listed(&self.results(select, &numbered)?))];
        lines.extend(self.joins(select, sources)?);
        if let Some(filter) = &select.filter {
            lines.push(clause("WHERE", &self.expr(filter)?));
        }

        if let Some(group) = select
            .group
            .as_ref()
            .filter(|it| !it.is_empty() && !is_distinct)
        {
            lines.push(clause("GROUP BY", &self.groups(group, &select.sets)?));
        }
        self.shadow(select);
        if let Some(having) = &select.having {
            lines.push(clause("HAVING", &self.expr(having)?));
        }
        lines.extend(self.window_clause()?);
        let (keys, clauses) = (keys.into_iter().filter(|it| varies(&it.expr)), lines.len());
        let keys = keys.map(|key| self.result_key(select, &key));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        lines.extend((!keys.is_empty()).then(|| clause("ORDER BY", &listed(&keys))));
        lines.extend(select.limit.map(|count| format!("LIMIT {count}")));
        lines.extend((select.offset > 0).then(|| format!("OFFSET {}", select.offset)));
        self.scopes.pop();
        self.drop_unused_alias(select, &mut lines);
        Ok((lines.join("\n"), lines.len() > clauses))
    }

    fn drop_unused_alias(&self, select: &Select, lines: &mut [String]) {
        let Some(only) = select.from.as_ref().filter(|_| select.joins.is_empty()) else {
            return;
        };
        let alias = self.dialect.name(&only.alias);
        let is_used = lines.iter().any(|it| it.contains(&format!("{alias}.")));
        // A stage of a subquery may read it too, and is printed ahead of these lines.
        let has_subquery = select
            .exprs()
            .any(|it| it.has(|node| matches!(node, Node::Subquery(..))));
        if let Some(from) = lines[1]
            .strip_suffix(&format!(" AS {alias}"))
            .filter(|_| !is_used && !has_subquery)
        {
            lines[1] = from.into();
        }
    }

    fn groups(&mut self, keys: &[Expr], sets: &[Vec<usize>]) -> Result<String> {
        if sets.is_empty() {
            let mut keys = self.exprs(keys.iter().filter(|it| varies(it)))?;
            keys.extend(keys.is_empty().then(|| "1 = 1".into()));
            return Ok(listed(&keys));
        }
        let keys = self.exprs(keys)?;
        let rollup = (0..=keys.len()).rev().map(|it| Vec::from_iter(0..it));
        if rollup.eq(sets.iter().cloned()) {
            return Ok(format!("ROLLUP {}", bracketed(&listed(&keys))));
        }
        let set = |set: &Vec<usize>| Vec::from_iter(set.iter().map(|at| keys[*at].clone()));
        let sets = Vec::from_iter(sets.iter().map(|it| bracketed(&listed(&set(it)))));
        Ok(format!("GROUPING SETS {}", bracketed(&listed(&sets))))
    }

    /// A key that is one of the results goes by its name.
    fn result_key(&mut self, select: &Select, key: &SortKey) -> Result<String> {
        let is_it = |(name, expr): &&(String, Expr)| *expr == key.expr && !is_column(expr, name);
        let code = match select.columns.iter().find(is_it) {
            Some((name, _)) => self.dialect.name(name),
            None => self.expr(&key.expr)?,
        };
        Ok(code + &self.direction(key))
    }

    fn shadow(&mut self, select: &Select) {
        let made = select
            .columns
            .iter()
            .filter(|(name, it)| !is_column(it, name));
        let names = made.map(|(name, _)| name.to_lowercase()).collect();
        if let Some(scope) = self.scopes.last_mut() {
            scope.shadowed = names;
        }
    }

    fn results(&mut self, select: &Select, numbered: &HashSet<Alias>) -> Result<Vec<String>> {
        let (mut results, mut rest) = (Vec::new(), &select.columns[..]);
        for source in select.sources().filter(|_| select.group.is_none()) {
            let width = source.schema.len();
            if width > 1
                && width <= rest.len()
                && source.columns().eq(rest[..width].iter().cloned())
            {
                results.push(self.star(source, numbered.contains(&source.alias)));
                rest = &rest[width..];
            }
        }
        for (name, expr) in rest {
            // Spark works the results out for the groups that `HAVING` drops too.
            let code = match &select.having {
                Some(having) if self.dialect == Dialect::Spark && expr.may_fail() => {
                    self.typed_expr(&expr.clone().only_if(having.clone()))?
                }
                _ => self.typed_expr(expr)?,
            };
            results.push(match is_column(expr, name) {
                true => code,
                false => format!("{code} AS {}", self.dialect.name(name)),
            });
        }
        results.extend(results.is_empty().then(|| "1".into()));
        Ok(results)
    }

    /// A column, with its source's name unless that goes without saying.
    pub(super) fn column(&self, alias: &Alias, name: &str) -> String {
        let is_shadowed = |it: &Scope| it.shadowed.contains(&name.to_lowercase());
        match self.scopes.last().is_some_and(is_shadowed) {
            true => format!("{}.{}", self.dialect.name(alias), self.dialect.name(name)),
            false => self.qualifier(alias) + &self.dialect.name(name),
        }
    }

    pub(super) fn qualifier(&self, alias: &Alias) -> String {
        match self
            .scopes
            .last()
            .map(|it| (&it.sources[..], it.is_correlated))
        {
            Some(([only], false)) if only.alias == *alias => String::new(),
            _ => self.dialect.name(alias) + ".",
        }
    }
}

/// The grand total where there are no rows, which Spark's grouping sets leave out.
fn total_of_nothing(select: &Select) -> Option<Select> {
    use rowplay_plan::{Aggregate, Aggregator};
    let has_total = select.sets.iter().any(Vec::is_empty);
    let keys = select.group.as_ref().filter(|_| has_total)?;
    let totalled = |expr: &Expr| match &expr.node {
        Node::Aggregate(it) if it.aggregator == Aggregator::Grouping => Some(Expr::integer(1)),
        Node::Aggregate(_) => Some(expr.clone()),
        _ => keys.contains(expr).then(|| Expr::null(expr.ty)),
    };
    let count = Aggregate::new(Aggregator::Count).of([], rowplay_table::Type::Integer);
    let having = select.having.clone().map(|it| it.replacing(&totalled));
    let mut total = Select {
        group: Some(Vec::new()),
        sets: Vec::new(),
        having: Some(Expr::all(
            [count.equals(Expr::integer(0))].into_iter().chain(having),
        )),
        order: Vec::new(),
        ..select.clone()
    };
    for (_, result) in &mut total.columns {
        *result = result.clone().replacing(&totalled);
    }
    Some(total)
}

fn is_column(expr: &Expr, name: &str) -> bool {
    matches!(&expr.node, Node::Column(_, own) if own == name)
}

/// A constant would be taken for the number of a column.
fn varies(expr: &Expr) -> bool {
    expr.value().is_none()
}

/// Whether its groups do no more than remove duplicates.
fn is_distinct(select: &Select, order: &[SortKey]) -> bool {
    let results = || select.columns.iter().map(|(_, expr)| expr);
    let keys = select.group.as_deref().unwrap_or_default();
    let is_plain = !keys.is_empty() && select.sets.is_empty() && select.having.is_none();
    is_plain && keys.iter().eq(results()) && order.iter().all(|it| keys.contains(&it.expr))
}
