//! The tables of `FROM`, and joins.

use std::mem;

use rowplay_model::SqlDialect;
use rowplay_plan::{Expr, Function, Join, JoinKind, Relation, Select, Source};
use rowplay_table::{Field, Schema, Type};

use super::{
    lowerer::Lowerer,
    rows::{Ids, Rows},
};
use crate::{
    Result,
    plan::{self as sql, Attribute, CommonTable, Id, Named, Operator, Plan},
};

impl Lowerer<'_> {
    pub fn named(&mut self, named: &Named, input: &Plan, needed: &Ids) -> Result<Rows> {
        let or_usual = |name: &str| if name.is_empty() { "subquery" } else { name }.to_owned();
        let (name, alias) = (or_usual(&named.name), or_usual(&named.alias));
        // A change needs to know where the rows of a view are stored.
        let mut columns = named.columns.clone();
        let is_listed = |id: &Id| named.columns.iter().any(|it| it.0 == *id);
        let unlisted = (&input.columns() & needed)
            .into_iter()
            .filter(|id| !is_listed(id));
        columns.extend(unlisted.map(|id| (id, "row_id".into())));
        match &input.operator {
            Operator::Scan(scan) => self.scan(scan, &alias),
            Operator::Common(table, own) => self.common(table, own, &columns, &alias),
            Operator::Previous(recursion, own) => {
                let source = self.previous.get(recursion).cloned();
                let source = self.aliased(&source.ok_or("a recursion is read outside it")?, &alias);
                Ok(Rows::of(&source, own.iter().map(|it| it.0.id)))
            }
            Operator::Expand(expansion) if input.inputs[0].inputs.is_empty() => {
                self.expand(expansion, &alias, Rows::default(), needed)
            }
            _ => {
                let ids = columns.iter().map(|it| it.0).collect();
                let rows = self.apart(|it| it.rows(input, &ids))?;
                match self.whole_source(&rows, &columns) {
                    Some(source) => Ok(Rows {
                        key: rows.key,
                        ..Rows::of(
                            &self.aliased(&source, &alias),
                            columns.iter().map(|it| it.0),
                        )
                    }),
                    None => self.staged_as(rows, [&name, &alias], &columns),
                }
            }
        }
    }

    /// The source, if these are just its rows and columns.
    fn whole_source(&self, rows: &Rows, columns: &[(Id, String)]) -> Option<Source> {
        let source = rows.select.from.clone()?;
        let own = columns
            .iter()
            .filter_map(|(id, name)| Some((name.clone(), rows.value(*id).ok()?)));
        (rows.select.clone().giving(own) == Select::all(&source)).then_some(source)
    }

    fn scan(&mut self, scan: &sql::Scan, alias: &str) -> Result<Rows> {
        let table = self.catalog.by_id(scan.table)?.clone();
        let source = self.source(&table);
        let is_stored = matches!(source.relation, Relation::Table(_));
        let alias = match is_stored || alias != table.name.name {
            true => alias.to_owned(),
            false => source.alias.to_string(),
        };
        let source = self.aliased(&source, &alias);
        let mut rows = Rows::of(&source, scan.columns.iter().map(|it| it.0));
        // A step's rows are read as if they had been put into a table.
        for (_, value) in rows.columns.values_mut().filter(|_| !is_stored) {
            if value.ty.is_text() && self.dialect == SqlDialect::Oracle {
                *value = value.clone().unless(Expr::text(""));
            }
        }
        let id = |at: &usize| Some(scan.columns.iter().find(|it| it.1 == *at)?.0);
        rows.key = table
            .primary_key()
            .and_then(|it| it.columns.iter().map(id).collect());
        let row = (super::change::row_id(&table, &source), scan.row);
        rows.columns
            .extend(row.1.map(|id| (id, ("row_id".into(), row.0))));
        self.scanned.push(table.id);
        self.varies = true;
        Ok(rows)
    }

    /// `own` pairs each column of this use with the table's, and `columns` are those to read.
    fn common(
        &mut self,
        table: &CommonTable,
        own: &[(Attribute, Id)],
        columns: &[(Id, String)],
        alias: &str,
    ) -> Result<Rows> {
        let inner = |(id, name): &(Id, String)| {
            Some((own.iter().find(|it| it.0.id == *id)?.1, name.clone()))
        };
        let inner = Vec::from_iter(columns.iter().filter_map(inner));
        let key = (table.id, Vec::from_iter(inner.iter().map(|it| it.0)));
        let rows = match self.common.get(&key).cloned() {
            Some(source) => Rows::of(&self.aliased(&source, alias), key.1.iter().copied()),
            None => {
                let (ids, arguments) = (
                    key.1.iter().copied().collect(),
                    mem::take(&mut self.arguments),
                );
                let rows = self.apart(|it| it.rows(&table.plan.borrow(), &ids));
                self.arguments = arguments;
                let rows = match (rows?, &table.plan.borrow().operator) {
                    (rows, Operator::Recursion(_)) => {
                        self.as_recursion(rows, [&table.name, alias], &inner)?
                    }
                    (rows, _) => self.staged_as(rows, [&table.name, alias], &inner)?,
                };
                if rows.select.order.is_empty() {
                    self.common
                        .extend(rows.select.from.clone().map(|it| (key, it)));
                }
                rows
            }
        };
        let mut renamed = Rows {
            select: rows.select,
            ..Rows::default()
        };
        for (column, id) in own {
            renamed
                .columns
                .extend(rows.columns.get(id).map(|it| (column.id, it.clone())));
            if self.inexact.contains(id) {
                self.inexact.insert(column.id);
            }
        }
        Ok(renamed)
    }

    pub fn join(&mut self, join: &sql::Join, inputs: &[Plan], ids: &Ids) -> Result<Rows> {
        let kind = match join.kind {
            sql::JoinKind::Inner => JoinKind::Inner,
            sql::JoinKind::Left => JoinKind::Left,
            sql::JoinKind::Full => JoinKind::Full,
            sql::JoinKind::Semi => JoinKind::Semi,
        };
        let left = self.rows(&inputs[0], ids)?;
        let left = self.left_side(left, kind, ids)?;
        let right = self.rows(&inputs[1], ids)?;
        let mut rows = joined(left, kind, self.right_side(right, kind, ids)?);
        let on = self.conditions(&join.conditions, &rows)?;
        rows.select
            .joins
            .last_mut()
            .into_iter()
            .for_each(|it| it.on = on.clone());
        Ok(rows)
    }

    /// The rows, where such a join can follow.
    pub fn left_side(&mut self, rows: Rows, kind: JoinKind, ids: &Ids) -> Result<Rows> {
        let is_sorted = rows.select.order.iter().any(|it| it.nulls_first.is_some());
        let is_bare = rows.select.filter.is_none() && rows.gives_own_columns(ids) && !is_sorted;
        match rows.is_plain() && rows.select.from.is_some() && (is_bare || kind != JoinKind::Full) {
            true => Ok(rows),
            false => self.staged(rows, ids),
        }
    }

    /// The rows as one source.
    pub fn right_side(&mut self, rows: Rows, kind: JoinKind, ids: &Ids) -> Result<Rows> {
        let select = &rows.select;
        let is_one = select.from.is_some() && select.joins.is_empty() && select.filter.is_none();
        let is_outer = matches!(kind, JoinKind::Left | JoinKind::Full);
        match is_one && rows.is_plain() && (!is_outer || rows.gives_own_columns(ids)) {
            true => Ok(rows),
            false => self.staged(rows, ids),
        }
    }

    pub fn apply(&mut self, apply: &sql::Apply, rows: Rows, ids: &Ids) -> Result<Rows> {
        let left = self.left_side(rows, JoinKind::Inner, ids)?;
        let arguments = self.exprs(&apply.arguments, &left)?;
        let outer = mem::replace(&mut self.arguments, arguments);
        let right = self.rows(&apply.subquery.plan, ids);
        self.arguments = outer;
        self.applied(left, right?, apply.keeps_unmatched, ids)
    }

    /// Each of the left rows beside the right rows, which read it.
    pub fn applied(
        &mut self,
        mut left: Rows,
        mut right: Rows,
        keeps_unmatched: bool,
        ids: &Ids,
    ) -> Result<Rows> {
        let kind = if keeps_unmatched {
            JoinKind::Left
        } else {
            JoinKind::Inner
        };
        let select = &right.select;
        if select.from.is_none() && select.filter.is_none() && right.is_plain() {
            left.columns.append(&mut right.columns);
            return Ok(left);
        }
        let keeps_right = select.joins.iter().any(|it| it.kind == JoinKind::Full);
        let is_flat = match keeps_unmatched {
            true => select.joins.is_empty() && right.gives_own_columns(ids),
            false => !keeps_right,
        };
        if !(is_flat && right.is_plain() && select.from.is_some()) {
            right = self.staged(right, ids)?;
        }
        let (filter, is_one) = (right.select.filter.take(), right.select.joins.is_empty());
        let (first, mut rows) = (left.select.joins.len(), joined(left, kind, right));
        match filter {
            Some(filter) if is_one => rows.select.joins[first].on = filter,
            Some(filter) => rows = rows.filtered(filter),
            None => {}
        }
        Ok(rows)
    }

    pub fn expand(
        &mut self,
        expansion: &sql::Expansion,
        alias: &str,
        mut rows: Rows,
        ids: &Ids,
    ) -> Result<Rows> {
        if rows.select != Select::default() {
            rows = self.left_side(rows, JoinKind::Inner, ids)?;
        }
        let (args, name) = (self.exprs(&expansion.args, &rows)?, expansion.name.as_str());
        let [value, number] = [("value", Type::TEXT), ("ordinal", Type::Integer)]
            .map(|(name, ty)| Field::new(name, ty));
        let (source, value) = match (name, &args[..]) {
            ("STRING_SPLIT" | "STRING_TO_TABLE", [text, separator, ..])
                if separator.text_value().is_some_and(|it| !it.is_empty()) =>
            {
                let list = Expr::call(
                    Function::Split,
                    [text.clone(), separator.clone()],
                    Type::TEXT,
                );
                let items = Source::new(
                    Relation::Items(list.into()),
                    alias,
                    Schema::from_iter([value, number]),
                );
                let items = self.aliased(&items, alias);
                (items.clone(), items.column(0))
            }
            ("GENERATE_SERIES", [first, last, step @ ..])
                if expansion.value.ty.base == Type::Integer =>
            {
                let (count, step) = self.series(first, last, step.first())?;
                let numbers = Source::new(
                    Relation::Count(count.into()),
                    alias,
                    Schema::from_iter([number]),
                );
                let numbers = self.aliased(&numbers, alias);
                (
                    numbers.clone(),
                    numbers.column(0) * step.clone() + (first.clone() - step),
                )
            }
            _ => return Err(format!("{name} has no export with these arguments").into()),
        };
        let mut own = Rows::of(&source, []);
        own.add(&expansion.value, value);
        own.add(&expansion.ordinal, source.last_column());
        if rows.select.from.is_none() {
            own.columns.append(&mut rows.columns);
            return Ok(own);
        }
        Ok(joined(rows, JoinKind::Inner, own))
    }

    /// How many numbers it has, and its step.
    fn series(&self, first: &Expr, last: &Expr, step: Option<&Expr>) -> Result<(Expr, Expr)> {
        let span = last.clone() - first.clone();
        let step = match step {
            Some(step) => step.integer_value().filter(|it| *it != 0),
            None if self.dialect == SqlDialect::SqlServer => {
                span.integer_value().map(|it| if it < 0 { -1 } else { 1 })
            }
            None => Some(1),
        };
        match step.filter(|_| !span.has(|it| matches!(it, rowplay_plan::Node::Column(..)))) {
            Some(step) => {
                let step = Expr::integer(step);
                Ok(((span + step.clone()).divide_whole(step.clone()), step))
            }
            None => Err("GENERATE_SERIES has bounds that differ from row to row".into()),
        }
    }
}

/// With no condition yet. The right side's first source is the one that is joined in this way.
pub fn joined(mut left: Rows, kind: JoinKind, mut right: Rows) -> Rows {
    let adds_rows = !matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Lookup);
    if adds_rows && !(left.select.order.is_empty() && right.select.order.is_empty()) {
        left.spell_out_order();
        for key in left
            .select
            .order
            .iter_mut()
            .filter(|_| kind == JoinKind::Full)
        {
            key.nulls_first = Some(false);
        }
        left.select.order.extend(right.select.row_order());
    } else if adds_rows {
        left.select.has_no_ties = false;
    }
    let on = Expr::boolean(true);
    left.select
        .joins
        .extend(right.select.from.map(|source| Join { kind, source, on }));
    left.select.joins.extend(right.select.joins);
    left.columns.append(&mut right.columns);
    left.key = left.key.filter(|_| !adds_rows);
    left
}
