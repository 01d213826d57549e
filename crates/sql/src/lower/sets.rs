//! `VALUES`, `UNION` and its kin, and recursion.

use std::rc::Rc;

use rowplay_plan::{
    Expr, JoinKind, Node, Query, Relation, Repetition, Select, Source, common_type,
};
use rowplay_table::{Decimal, Field, Schema, Type};

use super::{
    from::joined,
    lowerer::Lowerer,
    rows::{Ids, Rows},
};
use crate::{
    Result,
    plan::{self as sql, Attribute, Id, Plan},
};

/// Rows that are written out, with these names for their columns.
pub fn listed(names: &[String], mut rows: Vec<Vec<Expr>>) -> Query {
    let types = unify(&mut rows);
    let row = |values: Vec<Expr>| Rows::default().giving(names.iter().cloned().zip(values));
    if rows.is_empty() {
        let nulls = names.iter().map(|_| Expr::null(Type::Null));
        return row(nulls.collect()).filtered(Expr::boolean(false)).into();
    } else if rows.len() == 1 {
        return row(rows.remove(0)).into();
    } else if rows.iter().flatten().any(|it| it.value().is_none()) {
        return Query::Union(rows.into_iter().map(|it| row(it).into()).collect());
    }
    let schema = Schema::from_iter(
        names
            .iter()
            .zip(types)
            .map(|(name, ty)| Field::new(name, ty)),
    );
    Select::all(&Source::new(
        Relation::Values(Rc::new(rows)),
        "listed",
        schema,
    ))
    .into()
}

/// Makes the values of each column such that an engine finds this type for them.
fn unify(rows: &mut [Vec<Expr>]) -> Vec<Type> {
    let of_column = |at: usize| {
        rows.iter()
            .map(|row| row[at].ty)
            .fold(Type::Null, common_type)
    };
    let types = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(of_column));
    for (value, ty) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&types)) {
        // The engines give up places when they run out of digits.
        let is_wide = matches!(ty, Type::Decimal(Some((Decimal::MAX_DIGITS, _))));
        if value.is_null() || is_wide && value.value().is_none() {
            *value = value.clone().cast(*ty);
        }
    }
    types
}

fn names(columns: &[Attribute]) -> Vec<String> {
    columns.iter().map(|it| it.name.to_string()).collect()
}

fn ids(columns: &[Attribute]) -> impl Iterator<Item = Id> {
    columns.iter().map(|it| it.id)
}

impl Lowerer<'_> {
    pub fn values(&mut self, columns: &[Attribute], rows: &[Vec<sql::Expr>]) -> Result<Rows> {
        if columns.is_empty() && rows.len() == 1 {
            return Ok(Rows::default());
        }
        let lowered = rows.iter().map(|row| self.exprs(row, &Rows::default()));
        let mut query = listed(&names(columns), lowered.collect::<Result<_>>()?);
        self.note_stacked(columns, rows);
        if let (Query::Select(select), true) = (&mut query, rows.is_empty()) {
            let pairs = select.columns.iter_mut().zip(columns);
            pairs.for_each(|((_, null), column)| *null = Expr::null(column.ty.base));
        }
        Ok(self.read_from(query, ids(columns)))
    }

    /// Of rows that are [`listed`], with an id for each column.
    pub fn read_from(&mut self, query: Query, ids: impl Iterator<Item = Id>) -> Rows {
        let own = query.selects()[0].from.clone();
        let source = own.unwrap_or_else(|| Source::stage("listed", query));
        Rows::of(&self.aliased(&source, "listed"), ids)
    }

    fn note_stacked(&mut self, columns: &[Attribute], rows: &[Vec<sql::Expr>]) {
        for (at, column) in columns.iter().enumerate() {
            self.note_places(column.id, rows.iter().map(|row| &row[at]));
        }
    }

    /// One input of a union, with these values of its rows.
    fn part(&mut self, input: &Plan, values: &[sql::Expr]) -> Result<(Rows, Vec<Expr>)> {
        let mut needed = Ids::new();
        values
            .iter()
            .for_each(|it| it.for_each_column(|id| _ = needed.insert(id)));
        self.nested(|this| {
            let rows = this.rows(input, &needed)?;
            let values = this.exprs(values, &rows)?;
            Ok((rows, values))
        })
    }

    pub fn union(
        &mut self,
        columns: &[Attribute],
        values: &[Vec<sql::Expr>],
        inputs: &[Plan],
    ) -> Result<Rows> {
        let parts = inputs
            .iter()
            .zip(values)
            .map(|(input, values)| self.part(input, values));
        let (parts, mut rows): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        self.note_stacked(columns, values);
        unify(&mut rows);
        let part =
            |(part, values): (Rows, Vec<Expr>)| part.query(names(columns).into_iter().zip(values));
        let union = Query::Union(parts.into_iter().zip(rows).map(part).collect());
        let source = self.aliased(&Source::stage("combined", union), "combined");
        Ok(Rows::of(&source, ids(columns)))
    }

    pub fn intersect(
        &mut self,
        intersect: &sql::Intersect,
        inputs: &[Plan],
        ids: &Ids,
    ) -> Result<Rows> {
        let kind = if intersect.is_except {
            JoinKind::Anti
        } else {
            JoinKind::Semi
        };
        let (mut sides, mut keys) = (Vec::new(), Vec::new());
        for (side, input) in inputs.iter().enumerate() {
            let own = |this: &mut Self, rows: &Rows| {
                let key = |(both, collation): &([sql::Expr; 2], _)| {
                    this.expr(&both[side], rows)?.equality_key(*collation)
                };
                intersect.keys.iter().map(key).collect::<Result<Vec<_>>>()
            };
            let rows = self.rows(input, ids)?;
            let mut rows = match side {
                0 => self.left_side(rows, kind, ids)?,
                _ => self.right_side(rows, kind, ids)?,
            };
            // Each row pairs with the one that has the same place among its equals.
            let mut place = None;
            if intersect.counts_rows {
                let number = Expr::row_number(own(self, &rows)?, rows.select.row_order());
                let (numbered, [number]) = self.staged_with(rows, ids, [("nth", number)])?;
                (rows, place) = (numbered, Some(number));
            }
            keys.push(Vec::from_iter(own(self, &rows)?.into_iter().chain(place)));
            sides.push(rows);
        }
        let pairs = keys.remove(0).into_iter().zip(keys.remove(0));
        let mut rows = joined(
            sides.remove(0),
            kind,
            Rows {
                columns: Default::default(),
                ..sides.remove(0)
            },
        );
        let on = Expr::all(pairs.map(|(left, right)| left.same_as(right)));
        rows.select
            .joins
            .last_mut()
            .into_iter()
            .for_each(|it| it.on = on.clone());
        Ok(rows)
    }

    pub fn recursion(&mut self, recursion: &sql::Recursion, inputs: &[Plan]) -> Result<Rows> {
        let (columns, names) = (&recursion.columns, names(&recursion.columns));
        if recursion.is_distinct && columns.iter().any(|it| !self.is_exact(it.ty)) {
            return Err(
                "a recursive UNION takes texts for equal that differ; use UNION ALL".into(),
            );
        }
        let (anchor, first) = self.part(&inputs[0], &recursion.values[0])?;
        let widest = |ty| match ty {
            Type::Decimal(Some((_, scale))) => Type::Decimal(Some((Decimal::MAX_DIGITS, scale))),
            ty => ty,
        };
        // Each round has the first's types, so that must have the places that later ones need.
        let mut types = Vec::from_iter(first.iter().map(|it| widest(it.ty)));
        for _ in 0..=columns.len() {
            let schema = Schema::from_iter(
                names
                    .iter()
                    .zip(&types)
                    .map(|(name, ty)| Field::new(name, *ty)),
            );
            self.previous.insert(
                recursion.id,
                Source::new(Relation::Previous, "previous", schema),
            );
            let was_ordered = std::mem::take(&mut self.is_ordered);
            let (step, next) = self.part(&inputs[1], &recursion.values[1])?;
            self.is_ordered = was_ordered;
            let given = types
                .iter()
                .zip(&next)
                .map(|(ty, it)| widest(common_type(*ty, it.ty)));
            let given = Vec::from_iter(given);
            if std::mem::replace(&mut types, given) != types {
                continue;
            }
            recursion
                .values
                .iter()
                .flatten()
                .try_for_each(|it| self.require_exact(it))?;
            let part = |rows: Rows, values: Vec<Expr>, is_first: bool| {
                let typed = |(value, ty): (Expr, &Type)| match ty {
                    Type::Integer | Type::Decimal(_)
                        if is_first && !matches!(value.node, Node::Column(..)) =>
                    {
                        Expr::new(Node::Cast, [value], *ty)
                    }
                    _ => value.cast(*ty),
                };
                let values = values.into_iter().zip(&types).map(typed);
                Query::from(rows.giving(names.iter().cloned().zip(values)))
            };
            let union = Query::Union(vec![part(anchor, first, true), part(step, next, false)]);
            let kept = if recursion.is_distinct {
                Repetition::New
            } else {
                Repetition::All
            };
            return Ok(Rows::of(
                &Source::repeating("rounds", union, Some(kept)),
                ids(columns),
            ));
        }
        Err(
            "a number of a recursive query gains places in every round; CAST it to a DECIMAL"
                .into(),
        )
    }

    /// The rows of a recursion, under the name of its table.
    pub fn as_recursion(
        &mut self,
        rows: Rows,
        [name, alias]: [&str; 2],
        columns: &[(Id, String)],
    ) -> Result<Rows> {
        let Some(Relation::Stage(stage)) = rows.select.from.map(|it| it.relation) else {
            return Err("a recursive query has no rounds".into());
        };
        let source = Source::repeating(name, stage.query.clone(), stage.repetition);
        Ok(Rows::of(
            &self.aliased(&source, alias),
            columns.iter().map(|it| it.0),
        ))
    }
}
