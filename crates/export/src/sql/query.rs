//! Queries, with their stages under `WITH`.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use rowplay_plan::{Alias, Expr, Node, Query, Select, Source, Stage};

use super::{
    Printer,
    words::{bracketed, clause, indented, listed},
};
use crate::{Result, order};

/// The stages that one query has printed.
#[derive(Default)]
pub struct With {
    names: HashMap<*const Stage, String>,
    code: Vec<String>,
}

/// The sources of one `SELECT`.
#[derive(Default)]
pub struct Scope {
    pub sources: Vec<Source>,
    /// The names of results, in small letters, that would be taken for columns of the same name.
    shadowed: HashSet<String>,
}

impl Scope {
    pub fn of(sources: Vec<Source>) -> Scope {
        let shadowed = HashSet::new();
        Scope { sources, shadowed }
    }
}

impl Printer {
    pub(super) fn query(&mut self, query: &Query, is_ordered: bool) -> Result<String> {
        self.with(|printer| printer.body(query, is_ordered))
    }

    /// The code, after the stages that it is the first to read.
    pub(super) fn with(
        &mut self,
        print: impl FnOnce(&mut Self) -> Result<String>,
    ) -> Result<String> {
        self.withs.push(With::default());
        let body = print(self)?;
        Ok(match &self.withs.pop().unwrap_or_default().code[..] {
            [] => body,
            stages => format!("WITH {}\n{body}", stages.join(",\n")),
        })
    }

    /// Its name under `WITH`.
    pub(super) fn stage(&mut self, stage: &Rc<Stage>) -> Result<String> {
        let key = Rc::as_ptr(stage);
        if let Some(name) = self.withs.iter().find_map(|it| it.names.get(&key)) {
            return Ok(name.clone());
        }
        let body = self.body(&stage.query, self.needs.is_ordered(stage))?;
        let is_free = |name: &String| {
            let mut used = self.withs.iter().flat_map(|it| it.names.values());
            !self.taken.contains(&name.to_lowercase())
                && !used.any(|it| it.eq_ignore_ascii_case(name))
        };
        let numbered = (2..).map(|n| format!("{}_{n}", stage.name));
        let name = [stage.name.clone()]
            .into_iter()
            .chain(numbered)
            .find(is_free);
        let name = name.unwrap_or_default();
        let code = format!("{} AS (\n{}\n)", self.dialect.name(&name), indented(&body));
        let with = self.withs.last_mut().expect("a query is being printed");
        with.code.push(code);
        with.names.insert(key, name.clone());
        Ok(name)
    }

    fn body(&mut self, query: &Query, is_ordered: bool) -> Result<String> {
        let (selects, mut parts) = (query.selects(), Vec::new());
        for select in &selects {
            let (code, has_ending) = self.select(select, is_ordered)?;
            let needs_brackets = has_ending && selects.len() > 1;
            parts.push(if needs_brackets {
                bracketed(&code)
            } else {
                code
            });
        }
        Ok(parts.join("\nUNION ALL\n"))
    }

    /// With whether it ends in an order or a limit.
    fn select(&mut self, select: &Select, is_ordered: bool) -> Result<(String, bool)> {
        let keys = order::sort_keys(select, is_ordered);
        let numbered = order::numbered(select, &keys);
        let sources = self.sources(select, &numbered)?;
        self.scopes
            .push(Scope::of(select.sources().cloned().collect()));
        let mut lines = vec![clause("SELECT", &listed(&self.results(select, &numbered)?))];
        lines.extend(self.joins(select, sources)?);
        if let Some(filter) = &select.filter {
            lines.push(clause("WHERE", &self.expr(filter)?));
        }
        // A constant would be taken for the number of a column.
        let varies = |expr: &Expr| expr.value().is_none();
        if let Some(group) = select.group.as_ref().filter(|it| !it.is_empty()) {
            let mut keys = self.exprs(group.iter().filter(|it| varies(it)))?;
            keys.extend(keys.is_empty().then(|| "1 = 1".into()));
            lines.push(clause("GROUP BY", &listed(&keys)));
        }
        self.shadow(select);
        if let Some(having) = &select.having {
            lines.push(clause("HAVING", &self.expr(having)?));
        }
        let (keys, clauses) = (keys.into_iter().filter(|it| varies(&it.expr)), lines.len());
        let keys = self.sort_keys(&Vec::from_iter(keys))?;
        lines.extend((!keys.is_empty()).then(|| clause("ORDER BY", &listed(&keys))));
        lines.extend(select.limit.map(|count| format!("LIMIT {count}")));
        lines.extend((select.offset > 0).then(|| format!("OFFSET {}", select.offset)));
        self.scopes.pop();
        Ok((lines.join("\n"), lines.len() > clauses))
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
            let code = self.typed_expr(expr)?;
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
        match self.scopes.last().map(|scope| &scope.sources[..]) {
            Some([only]) if only.alias == *alias => String::new(),
            _ => self.dialect.name(alias) + ".",
        }
    }
}

fn is_column(expr: &Expr, name: &str) -> bool {
    matches!(&expr.node, Node::Column(_, own) if own == name)
}
