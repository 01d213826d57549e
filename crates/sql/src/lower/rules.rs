//! A table's defaults and constraints, and values as its columns store them.

use rowplay_model::SqlDialect;
use rowplay_plan::{
    self as plan, ColumnRules, Expr, Fallible, ForeignKey, Identity, Reaction, TableRules,
    UniqueKey,
};
use rowplay_table::Type;

use super::{expr::literal, lowerer::Lowerer, rows::Rows};
use crate::{
    Result,
    catalog::{self, Special, Table},
    collation,
    functions::{Conversion, Occasion},
    parse::ReferentialAction,
    plan as sql,
    types::SqlType,
    write,
};

/// Where a column is among those that are not dropped.
pub fn place(table: &Table, column: usize) -> usize {
    table.live().take_while(|(at, _)| *at < column).count()
}

fn places(table: &Table, columns: &[usize]) -> Vec<usize> {
    columns.iter().map(|at| place(table, *at)).collect()
}

impl Lowerer<'_> {
    pub fn rules(&mut self, table: &Table) -> Result<TableRules> {
        let source = self.source(table);
        let rows = Rows::of(&source, table.live().map(|(at, _)| at as sql::Id));
        let (mut columns, mut checks, mut refusal) = (Vec::new(), Vec::new(), None);
        let mut or_refusal = |lowered: Result<Expr>| {
            let cause = |it: &rowplay_model::Diagnostic| {
                format!("{} has a rule in which {}", table.name, it.message)
            };
            lowered.inspect_err(|it| refusal = Some(cause(it))).ok()
        };
        for (at, column) in table.live() {
            let mut stored = |value| self.stored(table, at, value, &rows);
            let default = match (&column.default, &column.refused_default) {
                (_, Some(cause)) => Err(cause.clone()),
                (Some(default), _) => stored(default).map_err(|it| it.message.clone()),
                (None, None) => Ok(Expr::null(source.schema[place(table, at)].ty)),
            };
            let [computed, on_update] =
                [&column.computed, &column.on_update].map(|it| or_refusal(stored(it.as_ref()?)));
            columns.push(ColumnRules {
                collation: collation::of(column.ty, self.dialect),
                default: default.map_err(|it| {
                    format!(
                        "{} of {} has a default in which {it}",
                        column.name, table.name
                    )
                }),
                computed,
                on_update,
            });
        }
        for check in &table.checks {
            let name = check
                .name
                .as_ref()
                .map_or(String::new(), |it| format!("{it}, "));
            let condition = or_refusal(self.expr(&check.condition, &rows));
            checks.extend(condition.map(|it| (format!("{name}CHECK {}", check.text), it)));
        }
        let mut keys = Vec::new();
        for key in &table.keys {
            let (mut own, mut condition) = (&key.columns[..], None);
            if key.is_filtered
                && let Some((last, others)) = own.split_last()
            {
                let marker = table.columns[*last].computed.as_ref();
                condition = marker.and_then(|it| or_refusal(self.expr(it, &rows)));
                own = others;
            }
            if own.iter().any(|at| table.columns[*at].is_dropped) {
                or_refusal(Err("a unique index is on an expression".into()));
            } else {
                keys.push(self.unique_key(table, key, own, condition));
            }
        }
        let required = table.live().filter(|(_, column)| column.is_required);
        Ok(TableRules {
            identity: self.identity(table),
            keys,
            foreign_keys: self.foreign_keys(table)?,
            table: plan::Table {
                source,
                required: required.map(|(at, _)| place(table, at)).collect(),
                primary_key: table
                    .primary_key()
                    .map_or(Vec::new(), |it| places(table, &it.columns)),
                may_exist: false,
            },
            columns,
            checks,
            refusal,
        })
    }

    /// A sequence that only one column draws on is that column's identity.
    fn identity(&self, table: &Table) -> Option<Identity> {
        let sequence_of = |column: &catalog::Column| {
            let mut drawn = column.default.as_ref()?;
            while let sql::Node::Cast(_) = drawn.node {
                drawn = &drawn.args[0];
            }
            match drawn.node {
                sql::Node::NextValue(id, _) => Some(id),
                _ => None,
            }
        };
        let (at, counter, seed, step, fills_null) = match table.identity() {
            Some((at, own)) => (at, table.id, own.seed, own.step, own.fills_null),
            None => {
                let (at, id) = table
                    .live()
                    .find_map(|(at, it)| Some((at, sequence_of(it)?)))?;
                let columns = self.catalog.tables().flat_map(|it| it.live());
                let is_alone = columns
                    .filter(|(_, it)| sequence_of(it) == Some(id))
                    .count()
                    == 1;
                let own = self
                    .catalog
                    .sequence_by_id(id)
                    .ok()
                    .filter(|it| is_alone && !it.cycles)?;
                (at, id, own.start, own.step, false)
            }
        };
        Some(Identity {
            column: place(table, at),
            seed,
            step,
            last: self.store.counter(counter),
            fills_null,
        })
    }

    /// The marker is NULL for the rows that a filtered index leaves out.
    fn unique_key(
        &self,
        table: &Table,
        key: &catalog::Key,
        columns: &[usize],
        marker: Option<Expr>,
    ) -> UniqueKey {
        let (source, columns) = (self.source(table), places(table, columns));
        let are_set = Vec::from_iter(columns.iter().map(|at| source.column(*at).is_present()));
        let is_listed = marker.map(|it| it.is_present());
        let counts = match self.dialect {
            _ if key.is_primary => Expr::boolean(true),
            SqlDialect::SqlServer => Expr::boolean(true),
            SqlDialect::Oracle if key.is_filtered => Expr::boolean(true),
            SqlDialect::Oracle => Expr::any(are_set),
            _ => Expr::all(are_set),
        };
        UniqueKey {
            name: key.name.clone(),
            columns,
            is_primary: key.is_primary,
            applies: Expr::all(is_listed.into_iter().chain([counts])),
        }
    }

    fn foreign_keys(&self, table: &Table) -> Result<Vec<ForeignKey>> {
        if !write::has_foreign_keys_on(self.store, table) {
            return Ok(Vec::new());
        }
        let own = table.foreign_keys.iter().map(|key| (table, key));
        let others = self
            .catalog
            .referrers(table.id)
            .filter(|it| it.0.id != table.id);
        let reaction = |action| match action {
            ReferentialAction::Refuse => Reaction::Refuse,
            ReferentialAction::Cascade => Reaction::Cascade,
            ReferentialAction::SetNull => Reaction::SetNull,
        };
        let lowered = |(child, key): (&Table, &catalog::ForeignKey)| {
            let parent = self.catalog.by_id(key.parent)?;
            Ok(ForeignKey {
                name: key.name.clone(),
                child: self.source(child),
                columns: places(child, &key.columns),
                parent: self.source(parent),
                parent_columns: places(parent, &key.parent_columns),
                collations: Vec::from_iter(
                    parent
                        .key(&key.parent_columns, self.dialect)
                        .into_iter()
                        .map(|it| it.1),
                ),
                on_delete: reaction(key.on_delete),
                on_update: reaction(key.on_update),
            })
        };
        own.chain(others.map(|(child, key)| (&**child, key)))
            .map(lowered)
            .collect()
    }

    /// A statement's value as a column stores it. One that does not fit stops the run.
    pub fn stored(
        &mut self,
        table: &Table,
        column: usize,
        value: &sql::Expr,
        rows: &Rows,
    ) -> Result<Expr> {
        let (from, to, dialect) = (value.ty, table.columns[column].ty, self.dialect);
        let conversion = Conversion {
            from,
            to,
            occasion: Occasion::Assignment,
            dialect,
        };
        let mut value = value.clone();
        // The text that Oracle's SQL makes is never empty.
        if !(Conversion {
            occasion: Occasion::Implicit,
            ..conversion
        })
        .changes_nothing()
            || value.reads_parameter()
        {
            value = sql::Expr::new(sql::Node::Cast(conversion), vec![value], to);
        }
        self.require_exact(&value)?;
        let value = self.expr(&value, rows)?;
        Ok(self.labelled(table, column, value)?.or_stop())
    }

    /// See [`SqlLowering::fitted`](rowplay_engine::sql_lowering::SqlLowering::fitted).
    pub fn fitted(
        &self,
        table: &Table,
        column: usize,
        value: Expr,
        is_sought: bool,
    ) -> Result<Fallible> {
        let mut conversion = write::seeking(table, column, value.ty.without_size(), self.dialect);
        conversion.from = SqlType::plain(match value.ty {
            Type::Decimal(_) if conversion.to.is_string() => Type::DECIMAL,
            ty => ty,
        });
        if !is_sought {
            conversion.to = table.columns[column].ty;
        }
        let mut fitted = self.converted(conversion, value)?;
        if !is_sought {
            let labelled = self.labelled(table, column, fitted.value.clone())?;
            fitted = fitted.then(|_| labelled);
        }
        let place = format!("column {} of {}: ", table.columns[column].name, table.name);
        fitted.faults = fitted
            .faults
            .into_iter()
            .map(|it| it.after(&place))
            .collect();
        Ok(fitted)
    }

    /// A value of an enum, as its label was declared.
    fn labelled(&self, table: &Table, at: usize, value: Expr) -> Result<Fallible> {
        let column = &table.columns[at];
        let labels = match (&column.special, value.value()) {
            (None | Some(Special::Foreign(_)), _) => return Ok(value.into()),
            (_, Some(known))
                if let Ok(known) = write::fit_value(table, at, known.borrowed(), self.dialect) =>
            {
                return Ok(if known.is_null() {
                    value
                } else {
                    literal(known)?
                }
                .into());
            }
            (Some(Special::Set(_)), _) => {
                return Err(format!("{} of {} is a SET", column.name, table.name).into());
            }
            (Some(Special::Enum(labels)), _) => labels,
        };
        let key = self.key(value.clone(), column.ty)?;
        let arm = |label: &String| {
            Ok((
                key.clone().equals(self.key(Expr::text(label), column.ty)?),
                Expr::text(label),
            ))
        };
        let label = Expr::case(
            labels.iter().map(arm).collect::<Result<Vec<_>>>()?,
            Expr::null(Type::TEXT),
        );
        let known = rowplay_model::names::list(labels.iter(), "or");
        let message = value
            .clone()
            .quoted()
            .followed_by(&format!(" is not one of {known}"));
        Ok(Fallible::tried(&value, label, message))
    }
}
