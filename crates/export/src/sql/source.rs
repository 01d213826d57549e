//! `FROM` and its joins.

use std::collections::HashSet;

use rowplay_plan::{Alias, JoinKind, Relation, Select, Source};

use super::{
    Dialect, Named, Printer,
    words::{bracketed, clause, indented},
};
use crate::Result;

impl Printer {
    /// The code of each source, but for lists of items, which may read the others.
    pub(super) fn sources(
        &mut self,
        select: &Select,
        numbered: &HashSet<Alias>,
    ) -> Result<Vec<String>> {
        let code = |source: &Source| match source.relation {
            Relation::Items(_) => Ok(String::new()),
            _ => self.source(source, numbered.contains(&source.alias)),
        };
        select.sources().map(code).collect()
    }

    pub(super) fn joins(&mut self, select: &Select, sources: Vec<String>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for (at, (source, mut code)) in select.sources().zip(sources).enumerate() {
            if let Relation::Items(_) = source.relation {
                code = self.source(source, false)?;
            }
            let outer = source.outer_aliases();
            if select
                .sources()
                .take(at)
                .any(|it| outer.contains(&it.alias))
            {
                if code.contains("monotonically_increasing_id()") {
                    return Err("Spark cannot keep the order of the rows that each row looks up; end their ORDER BY with the table's key".into());
                }
                code.insert_str(0, "LATERAL ");
            }
            let Some(join) = at.checked_sub(1).map(|at| &select.joins[at]) else {
                lines.push(format!("FROM {code}"));
                continue;
            };
            let words = match join.kind {
                JoinKind::Inner if join.on.is_always_true() => {
                    lines.push(format!("CROSS JOIN {code}"));
                    continue;
                }
                JoinKind::Inner => "JOIN",
                JoinKind::Left | JoinKind::Lookup => "LEFT JOIN",
                JoinKind::Right => "RIGHT JOIN",
                JoinKind::Full => "FULL JOIN",
                JoinKind::Semi => "SEMI JOIN",
                JoinKind::Anti => "ANTI JOIN",
            };
            lines.push(clause(&format!("{words} {code} ON"), &self.expr(&join.on)?));
        }
        Ok(lines)
    }

    pub(super) fn source(&mut self, source: &Source, is_numbered: bool) -> Result<String> {
        let (code, alias) = (self.relation(source)?, self.dialect.name(&source.alias));
        if is_numbered && !source.outer_aliases().is_empty() {
            return Err("a result depends on the order of a correlated subquery's rows".into());
        } else if is_numbered && !self.uses_row_ids(source) {
            let number = self
                .dialect
                .pick("row_number() OVER ()", "monotonically_increasing_id()");
            let query = format!(
                "SELECT *, {number} AS {} FROM {code}",
                position_name(source)
            );
            return Ok(format!("{} AS {alias}", bracketed(&query)));
        }
        Ok(match source.relation {
            Relation::Values(_) | Relation::Count(_) | Relation::Items(_) => code,
            _ if code == alias => code,
            _ => format!("{code} AS {alias}"),
        })
    }

    fn relation(&mut self, source: &Source) -> Result<String> {
        if let Some(code) = Named::of(&source.relation).and_then(|it| self.bindings.get(&it)) {
            return Ok(code.clone());
        }
        let dialect = self.dialect;
        let names = || Vec::from_iter(source.schema.names().map(|it| dialect.name(it)));
        let named = |code: String, names: Vec<String>| {
            format!(
                "{code} AS {}({})",
                dialect.name(&source.alias),
                names.join(", ")
            )
        };
        Ok(match &source.relation {
            Relation::Defined(name) => dialect.name(name),
            Relation::Table(table) => self.table_name(table),
            Relation::File(read) => self.read(read),
            Relation::Stage(stage) if source.outer_aliases().is_empty() => self.stage(stage)?,
            Relation::Stage(stage) => self.stage_in_place(stage)?,
            Relation::Previous => self.previous()?,
            Relation::Values(rows) => {
                let mut lines = Vec::new();
                for (at, row) in rows.iter().enumerate() {
                    let values = row.iter().map(|value| match at {
                        0 => self.typed_expr(value),
                        _ => self.expr(value),
                    });
                    lines.push(format!(
                        "({})",
                        values.collect::<Result<Vec<_>>>()?.join(", ")
                    ));
                }
                named(
                    format!("(VALUES\n{}\n)", indented(&lines.join(",\n"))),
                    names(),
                )
            }
            Relation::Count(count) => {
                let code = match (
                    dialect,
                    count.value().and_then(|it| it.as_decimal()?.to_i64()),
                ) {
                    (Dialect::DuckDb, _) => format!("generate_series(1, {})", self.expr(count)?),
                    (Dialect::Spark, Some(count)) => format!("range(1, {})", count.max(0) + 1),
                    (Dialect::Spark, None) => {
                        format!(
                            "explode(slice(sequence(0L, greatest({0}, 0)), 2, greatest({0}, 0)))",
                            self.expr(count)?
                        )
                    }
                };
                named(code, names())
            }
            Relation::Items(list) => match (dialect, self.expr(list)?) {
                (Dialect::DuckDb, list) => {
                    named(format!("unnest({list}) WITH ORDINALITY"), names())
                }
                (Dialect::Spark, list) => {
                    let pairs = format!("transform({list}, (item, i) -> struct(item, i + 1L))");
                    named(format!("LATERAL inline({pairs})"), names())
                }
            },
        })
    }

    /// All of a source's columns.
    pub(super) fn star(&self, source: &Source, is_numbered: bool) -> String {
        let star = self.qualifier(&source.alias) + "*";
        match is_numbered && !self.uses_row_ids(source) {
            true => format!(
                "{star} {} ({})",
                self.dialect.pick("EXCLUDE", "EXCEPT"),
                position_name(source)
            ),
            false => star,
        }
    }

    pub(super) fn position(&self, alias: &Alias) -> Result<String> {
        let mut sources = self.scopes.iter().rev().flat_map(|scope| &scope.sources);
        let source = sources.find(|source| source.alias == *alias);
        let source = source.ok_or_else(|| format!("its query does not read \"{alias}\""))?;
        Ok(match self.uses_row_ids(source) {
            true => self.column(alias, "rowid"),
            false => self.column(alias, &position_name(source)),
        })
    }
}

fn position_name(source: &Source) -> String {
    let mut name = String::from("_row");
    while source.schema.find(&name).is_some() {
        name.insert(0, '_');
    }
    name
}
