//! `FROM`: tables, views, subqueries and joins.

use std::rc::Rc;

use rowplay_model::names;
use rowplay_ops::matcher::Comparison;
use sqlparser::ast::{
    self, FunctionArg, FunctionArgExpr, JoinConstraint, JoinOperator, TableAlias, TableFactor,
    TableWithJoins,
};

use super::{
    Clause, Compiler, Relation, Scope, StoredTable, error_at, refuse_any,
    scope::{VisibleColumn, table_columns},
};
use crate::{
    Result,
    catalog::{Object, Table},
    name::{Identifier, Name},
    parse::is_bare,
    plan::{Apply, Attribute, Expr, JoinKind, Named, Node, Operator, Plan, Scan},
    types::SqlType,
    unknown, unsupported, within,
};

/// A table, or tables that are joined.
#[derive(Clone, Default)]
pub struct FromItem {
    pub plan: Plan,
    pub columns: Vec<VisibleColumn>,
    pub stored: Vec<StoredTable>,
    /// Whether it may read the tables before it.
    pub is_lateral: bool,
}

/// Finding a good order for more would take too long.
const MAX_JOINED: usize = 64;

impl Compiler<'_> {
    pub(super) fn sources(&mut self, from: &[TableWithJoins]) -> Result<Vec<FromItem>> {
        let tables: usize = from.iter().map(|it| 1 + it.joins.len()).sum();
        refuse_any([(tables > MAX_JOINED, "a join of more than 64 tables")])?;
        let (mut sources, mut before) = (Vec::<FromItem>::new(), Vec::new());
        for tables in from {
            before.extend(sources.last().iter().flat_map(|last| last.columns.clone()));
            sources.push(self.joins(tables, &before)?);
        }
        Ok(sources)
    }

    /// `before` has the columns that a lateral table can read.
    pub(super) fn joins(
        &mut self,
        tables: &TableWithJoins,
        before: &[VisibleColumn],
    ) -> Result<FromItem> {
        use JoinOperator as J;
        refuse_any([(
            tables.joins.len() >= MAX_JOINED,
            "a join of more than 64 tables",
        )])?;
        let mut left = self.factor(&tables.relation, before, false)?;
        for join in &tables.joins {
            let (kind, constraint) = match &join.join_operator {
                J::CrossJoin(JoinConstraint::None) | J::CrossApply => (JoinKind::Inner, None),
                J::OuterApply => (JoinKind::Left, None),
                J::Join(on) | J::Inner(on) | J::StraightJoin(on) => (JoinKind::Inner, Some(on)),
                J::Left(on) | J::LeftOuter(on) | J::Right(on) | J::RightOuter(on) => {
                    (JoinKind::Left, Some(on))
                }
                J::FullOuter(on) => (JoinKind::Full, Some(on)),
                _ => return Err(unsupported("this kind of join")),
            };
            let is_right = matches!(join.join_operator, J::Right(_) | J::RightOuter(_));
            let is_applied = matches!(join.join_operator, J::CrossApply | J::OuterApply);
            let visible = [
                before,
                if is_right || kind == JoinKind::Full {
                    &[]
                } else {
                    &left.columns
                },
            ]
            .concat();
            let right = self.factor(&join.relation, &visible, is_applied)?;
            let (split, mut columns) = (
                left.columns.len(),
                [&left.columns[..], &right.columns].concat(),
            );
            let shared = match constraint {
                Some(JoinConstraint::Using(names)) => {
                    let label = |name: Name| Identifier {
                        text: name.name,
                        span: name.span,
                    };
                    names.iter().map(Name::from).map(label).collect()
                }
                Some(JoinConstraint::Natural) => namesakes(&left.columns, &right.columns),
                _ => Vec::new(),
            };
            let conditions = match constraint {
                Some(JoinConstraint::On(condition)) => self.on(&columns, condition)?,
                Some(JoinConstraint::None) => return Err("a JOIN needs ON or USING".into()),
                _ => self.merge_columns(&mut columns, split, shared, (kind, is_right))?,
            };
            let sides = if is_right {
                (right, left)
            } else {
                (left, right)
            };
            left = FromItem {
                columns,
                ..self.join(sides.0, kind, sides.1, conditions)?
            };
        }
        Ok(left)
    }

    pub(super) fn join(
        &mut self,
        left: FromItem,
        kind: JoinKind,
        mut right: FromItem,
        conditions: Vec<Expr>,
    ) -> Result<FromItem> {
        let plan = if right.is_lateral && !right.plan.free_reads().is_disjoint(&left.plan.columns())
        {
            let mut columns: Vec<Attribute> = Vec::new();
            for column in &right.columns {
                column.expr.any(&mut |part| {
                    if let Node::Column(it) = &part.node {
                        columns.push(Attribute {
                            id: it.id,
                            name: it.name.clone(),
                            ty: part.ty,
                        });
                    }
                    false
                });
            }
            let (subquery, arguments) = self.subquery(right.plan.filtered(conditions), columns)?;
            right.stored.clear();
            let keeps_unmatched = kind != JoinKind::Inner;
            left.plan.then(Operator::Apply(Box::new(Apply {
                subquery,
                arguments,
                keeps_unmatched,
            })))
        } else {
            left.plan.joined(kind, right.plan, conditions)
        };
        super::allow_depth(plan.extent)?;
        Ok(FromItem {
            plan,
            columns: left.columns.into_iter().chain(right.columns).collect(),
            stored: left.stored.into_iter().chain(right.stored).collect(),
            is_lateral: left.is_lateral || right.is_lateral,
        })
    }

    pub(super) fn on(
        &mut self,
        columns: &[VisibleColumn],
        condition: &ast::Expr,
    ) -> Result<Vec<Expr>> {
        let scope = Scope::new(columns.to_vec(), Clause::On);
        self.scoped(scope, |compiler| compiler.terms("ON", condition))
    }

    /// `USING`: each shared column comes first, and once. The right table's start at `split`.
    fn merge_columns(
        &mut self,
        columns: &mut Vec<VisibleColumn>,
        split: usize,
        shared: Vec<Identifier>,
        (kind, is_right): (JoinKind, bool),
    ) -> Result<Vec<Expr>> {
        let (mut merged, mut conditions) = (Vec::new(), Vec::new());
        for label in shared {
            let (ours, theirs) = columns.split_at_mut(split);
            let take = |side: &mut [VisibleColumn]| {
                let known = side.iter().map(|column| column.name.as_str());
                let at = position(side, &label.text)
                    .ok_or_else(|| unknown("column", &label.text, &label.span, known))?;
                let column = side[at].clone();
                side[at].is_hidden = true;
                match position(side, &label.text) {
                    Some(_) => Err(error_at(
                        &label.span,
                        format!("the column \"{}\" is ambiguous", label.text),
                    )),
                    None => Ok(column),
                }
            };
            let (left, right) = (take(ours)?, take(theirs)?);
            self.widen(left.expr.ty, right.expr.ty)
                .map_err(within(&label.span))?;
            let mut both = vec![self.copy(&left.expr)?, self.copy(&right.expr)?];
            conditions.push(self.compare(both[0].clone(), Comparison::Equal, both[1].clone())?);
            let mut column = VisibleColumn {
                table: Rc::default(),
                ..if is_right { right } else { left }
            };
            if kind == JoinKind::Full {
                let ty = self.unify(&mut both)?;
                (column.expr, column.origin) = (Expr::new(Node::Coalesce, both, ty), None);
            }
            merged.push(column);
        }
        columns.splice(..0, merged);
        Ok(conditions)
    }

    pub(super) fn factor(
        &mut self,
        factor: &TableFactor,
        before: &[VisibleColumn],
        is_applied: bool,
    ) -> Result<FromItem> {
        let mut item = self.table_of(factor, before, is_applied)?;
        if self.is_for_export && !matches!(factor, TableFactor::NestedJoin { .. }) {
            let listed = item.columns.iter().filter(|it| !it.is_unlisted);
            let columns = listed.filter_map(|it| Some((it.expr.column()?, it.name.clone())));
            let alias = item.columns.first().map(|it| it.table.name.clone());
            let alias = alias.unwrap_or_default();
            let name = match factor {
                TableFactor::Table { name, .. } => Name::from(name).name,
                _ => alias.clone(),
            };
            let named = Named {
                name,
                alias,
                columns: columns.collect(),
            };
            item.plan = item.plan.then(Operator::Named(named.into()));
        }
        Ok(item)
    }

    fn table_of(
        &mut self,
        factor: &TableFactor,
        before: &[VisibleColumn],
        is_applied: bool,
    ) -> Result<FromItem> {
        let lateral = |compiler: &mut Self, compile: &dyn Fn(&mut Self) -> Result<FromItem>| {
            let item = compiler.scoped(Scope::new(before.to_vec(), Clause::On), compile)?;
            Ok(FromItem {
                is_lateral: true,
                ..item
            })
        };
        match factor {
            TableFactor::Table {
                name,
                alias,
                args: Some(args),
                with_ordinality,
                ..
            } if !is_hint(&args.args) => lateral(self, &|it| {
                it.table_function(name.into(), &args.args, *with_ordinality, alias.as_ref())
            }),
            TableFactor::Function {
                name,
                alias,
                args,
                with_ordinality,
                ..
            } => lateral(self, &|it| {
                it.table_function(name.into(), args, *with_ordinality, alias.as_ref())
            }),
            TableFactor::Table {
                name,
                alias,
                version: None,
                sample: None,
                ..
            } => {
                let name = Name::from(name);
                let span = name.span.clone();
                self.named(name, alias.as_ref()).map_err(within(&span))
            }
            TableFactor::Derived {
                lateral: is_lateral,
                subquery,
                alias,
                sample: None,
            } => {
                let derived = |compiler: &mut Self| {
                    derived(
                        compiler.inner_query(subquery)?,
                        Name::default(),
                        alias.as_ref(),
                    )
                };
                if *is_lateral || is_applied {
                    lateral(self, &derived)
                } else {
                    derived(self)
                }
            }
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => self.nested(|compiler| compiler.joins(table_with_joins, before)),
            TableFactor::Pivot { .. } | TableFactor::Unpivot { .. } => {
                self.nested(|compiler| compiler.turned(factor))
            }
            _ => Err(unsupported("this kind of table")),
        }
    }

    fn named(&mut self, name: Name, alias: Option<&TableAlias>) -> Result<FromItem> {
        if let Some(relation) = self.named_table(&name)? {
            return derived(relation, name, alias);
        }
        // `SCOTT.EMP` is `EMP`, as long as nothing is in a schema of that name.
        let catalog = self.catalog;
        catalog.refuse_elsewhere(&name)?;
        let is_unused_schema = || {
            !name
                .schema
                .as_ref()
                .is_some_and(|it| catalog.is_neighbour(it))
                && catalog
                    .objects
                    .iter()
                    .all(|object| !object.name().shares_schema(&name))
        };
        let relation = match catalog.find(&name) {
            None if let Some(relation) = self.system_table(&name) => relation,
            found => match found.or_else(|| {
                catalog
                    .find(&Name::plain(&name.name))
                    .filter(|_| is_unused_schema())
            }) {
                Some(Object::Table(table)) => return self.stored(table, name, alias),
                Some(Object::View(view)) => self.view(view)?,
                None => return Err(catalog.missing(&name)),
            },
        };
        derived(relation, name, alias)
    }

    pub(super) fn stored(
        &mut self,
        table: &Rc<Table>,
        name: Name,
        alias: Option<&TableAlias>,
    ) -> Result<FromItem> {
        let (called, ids, row) = (
            called(name, alias),
            self.new_ids(table),
            self.attribute("the row", SqlType::BIGINT),
        );
        let scan = Scan {
            table: table.id,
            name: table.name.to_string(),
            columns: table.live().map(|(at, _)| (ids[at], at)).collect(),
            row: Some(row.id),
        };
        let special = table
            .live()
            .filter_map(|(at, it)| Some((ids[at], it.special.clone()?)));
        self.special.extend(special);
        let mut columns = table_columns(table, &called, &ids, Some(row.id));
        let names = column_names(alias);
        super::query::allow_names(&names, columns.len())?;
        columns
            .iter_mut()
            .zip(names)
            .for_each(|(column, name)| column.name = name.text);
        Ok(FromItem {
            plan: Plan::leaf(Operator::Scan(scan)),
            columns,
            stored: vec![StoredTable {
                table: table.clone(),
                called,
                row,
                ids,
            }],
            is_lateral: false,
        })
    }
}

pub fn derived(mut relation: Relation, name: Name, alias: Option<&TableAlias>) -> Result<FromItem> {
    relation.rename(&column_names(alias))?;
    let called = Rc::new(called(name, alias));
    relation
        .stored
        .iter_mut()
        .for_each(|it| it.called = Name::clone(&called));
    Ok(FromItem {
        plan: relation.plan,
        columns: relation
            .columns
            .iter()
            .map(|it| VisibleColumn::new(&called, it))
            .collect(),
        stored: relation.stored,
        is_lateral: false,
    })
}

pub fn column_names(alias: Option<&TableAlias>) -> Vec<Identifier> {
    let columns = alias.iter().flat_map(|alias| &alias.columns);
    columns
        .map(|column| Identifier::from(&column.name))
        .collect()
}

/// SQL Server's older spelling of a hint looks like an argument.
fn is_hint(args: &[FunctionArg]) -> bool {
    matches!(args, [FunctionArg::Unnamed(FunctionArgExpr::Expr(hint))] if is_bare(hint, "NOLOCK"))
}

fn called(name: Name, alias: Option<&TableAlias>) -> Name {
    alias.map_or(name, |alias| Name::of([&alias.name]))
}

fn position(columns: &[VisibleColumn], name: &str) -> Option<usize> {
    columns
        .iter()
        .position(|column| !column.is_hidden && names::same(&column.name, name))
}

fn namesakes(ours: &[VisibleColumn], theirs: &[VisibleColumn]) -> Vec<Identifier> {
    let shared = ours
        .iter()
        .filter(|it| !it.is_hidden && position(theirs, &it.name).is_some());
    shared
        .map(|column| Identifier {
            text: column.name.clone(),
            span: 0..0,
        })
        .collect()
}
