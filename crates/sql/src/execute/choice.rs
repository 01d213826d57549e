//! `AND`, `OR`, `CASE` and `COALESCE`, on a batch of rows.
//!
//! A part is worked out only for the rows that reach it, so each guards what follows.

use rowplay_ops::{
    groups::{Groups, Members},
    matcher::Comparison,
};
use rowplay_table::{Array, ArrayBuilder, Column, RowIndex, Value, Values};

use super::{
    Executor, Frame,
    evaluate::{Vector, keep},
};
use crate::{
    Result,
    plan::{Expr, Node, Test},
};

/// Up to so many conditions, or rows, it is quicker to try each than to look for the right one.
const FEW: usize = 8;

/// Results for a batch, which come a part at a time.
struct Mixture {
    all: Array,
    index: Vec<u32>,
}

impl Mixture {
    fn new(len: usize) -> Mixture {
        Mixture {
            all: Array::nulls(0),
            index: vec![0; len],
        }
    }

    fn put(&mut self, places: &[u32], values: Vector) -> Result<()> {
        let ((values, mask), start) = (values.masked()?, self.all.len());
        for (nth, at) in places.iter().enumerate() {
            self.index[*at as usize] = (start + (nth & mask)) as u32;
        }
        Ok(self.all.append(&values)?)
    }

    fn finish(self) -> Vector {
        Vector::Many(self.all.gather(&self.index))
    }
}

impl Executor<'_> {
    /// For the rows at these places.
    fn vector_at(
        &mut self,
        expr: &Expr,
        frame: &Frame,
        rows: &[u32],
        places: &[u32],
    ) -> Result<Vector> {
        if places.len() == rows.len() {
            return self.vector(expr, frame, rows);
        }
        let some = Vec::from_iter(places.iter().map(|at| rows[*at as usize]));
        self.vector(expr, frame, &some)
    }

    #[inline(never)]
    pub(super) fn logical(&mut self, expr: &Expr, frame: &Frame, rows: &[u32]) -> Result<Vector> {
        let decisive = expr.node == Node::Or;
        let (mut truths, mut open) = (vec![decisive; rows.len()], places(rows));
        if decisive && let Some(found) = self.first_to_hold(expr.args.iter(), frame, rows)? {
            // Only a NULL can leave it unknown.
            truths = found
                .conditions
                .iter()
                .map(|it| *it != RowIndex::ABSENT)
                .collect();
            open = those(&open, &found.has_null, true);
            open.iter().for_each(|at| truths[*at as usize] = true);
        }
        let mut unknown = Vec::new();
        for term in &expr.args {
            let values = self.vector_at(term, frame, rows, &open)?;
            let (nulls, decides) = (values.nulls(open.len()), values.is(decisive, open.len()));
            if any(&nulls) {
                unknown.resize(rows.len(), false);
                open.iter()
                    .zip(nulls)
                    .for_each(|(at, is_null)| unknown[*at as usize] |= is_null);
            }
            if any(&decides) {
                open = those(&open, &decides, false);
            }
        }
        open.iter().for_each(|at| truths[*at as usize] = !decisive);
        for (is_unknown, truth) in unknown.iter_mut().zip(&truths) {
            *is_unknown &= *truth != decisive;
        }
        Ok(Vector::Many(Array::new(Values::Boolean(truths), unknown)))
    }

    #[inline(never)]
    pub(super) fn case(&mut self, expr: &Expr, frame: &Frame, rows: &[u32]) -> Result<Vector> {
        let ((arms, otherwise), mut open) = (expr.args.as_chunks::<2>(), places(rows));
        let found = self.first_to_hold(arms.iter().map(|[it, _]| it), frame, rows)?;
        let found = found.map(|found| {
            let arm = |it: &u32| (*it).min(arms.len() as u32);
            Members::of_groups(
                &Vec::from_iter(found.conditions.iter().map(arm)),
                arms.len() + 1,
            )
        });
        let mut mixture = Mixture::new(rows.len());
        for (at, result) in arms.iter().map(|[_, it]| it).chain(otherwise).enumerate() {
            let own = match (&found, arms.get(at)) {
                (Some(found), _) => found.of(at).to_vec(),
                _ if open.is_empty() => break,
                (_, None) => std::mem::take(&mut open),
                (_, Some([condition, _])) => {
                    let holds = self
                        .vector_at(condition, frame, rows, &open)?
                        .is(true, open.len());
                    let own = those(&open, &holds, true);
                    open = those(&open, &holds, false);
                    own
                }
            };
            if own.len() == rows.len() {
                return self.vector(result, frame, rows);
            } else if !own.is_empty() {
                mixture.put(&own, self.vector_at(result, frame, rows, &own)?)?;
            }
        }
        Ok(mixture.finish())
    }

    #[inline(never)]
    pub(super) fn coalesce(&mut self, expr: &Expr, frame: &Frame, rows: &[u32]) -> Result<Vector> {
        let (mut mixture, mut open) = (Mixture::new(rows.len()), places(rows));
        for arg in &expr.args {
            let values = self.vector_at(arg, frame, rows, &open)?;
            let rest = those(&open, &values.nulls(open.len()), true);
            if rest.is_empty() && open.len() == rows.len() {
                return Ok(values);
            }
            mixture.put(&open, values)?;
            open = rest;
            if open.is_empty() {
                break;
            }
        }
        Ok(mixture.finish())
    }

    /// Looks each row's values up, if there are many conditions that differ only in their literals.
    #[inline(never)]
    fn first_to_hold<'e>(
        &mut self,
        conditions: impl ExactSizeIterator<Item = &'e Expr>,
        frame: &Frame,
        rows: &[u32],
    ) -> Result<Option<Found>> {
        let len = conditions.len();
        let Some(keys) = (len > FEW && rows.len() > FEW)
            .then(|| keys(conditions))
            .flatten()
        else {
            return Ok(None);
        };
        let (mut known, mut sought, mut has_null) =
            (Vec::new(), Vec::new(), vec![false; rows.len()]);
        for (key, literals) in keys {
            let values = self.vector(key.value, frame, rows)?;
            let pairs = has_null.iter_mut().zip(values.nulls(rows.len()));
            pairs.for_each(|(has_null, is_null)| *has_null |= is_null);
            let keys = |it: Array| key.test.collation.keys(&Column::from(it), key.literal.ty());
            known.push(keys(literals.finish())?);
            sought.push(keys(values.into_array(rows.len())?)?);
        }
        let groups = Groups::of(known, len);
        let first = |group: &u32| {
            *groups
                .firsts
                .get(*group as usize)
                .unwrap_or(&RowIndex::ABSENT)
        };
        let conditions = groups
            .find_each(&sought, rows.len())
            .iter()
            .map(first)
            .collect();
        Ok(Some(Found {
            conditions,
            has_null,
        }))
    }
}

struct Found {
    /// For each row, the first that holds, or [`RowIndex::ABSENT`].
    conditions: Vec<u32>,
    has_null: Vec<bool>,
}

/// `value = literal`.
struct Equality<'e> {
    value: &'e Expr,
    literal: &'e Value<'static>,
    test: Test,
}

impl Equality<'_> {
    fn of(term: &Expr) -> Option<Equality<'_>> {
        match (&term.node, &term.args[..]) {
            (Node::Compare(test), [value, literal]) if test.comparison == Comparison::Equal => {
                let (literal, test) = (literal.value().filter(|it| !it.is_null())?, *test);
                Some(Equality {
                    value,
                    literal,
                    test,
                })
            }
            _ => None,
        }
    }
}

/// The terms of the first condition, each with the literals that stand in its place in all of them.
fn keys<'e>(
    conditions: impl Iterator<Item = &'e Expr>,
) -> Option<Vec<(Equality<'e>, ArrayBuilder)>> {
    let (mut conditions, mut keys) = (conditions.peekable(), Vec::new());
    for term in conditions.peek().copied()?.conjuncts() {
        // An earlier term may guard one that can fail.
        let is_safe = |it: &Equality| {
            it.value.column().is_some() || keys.is_empty() && !it.value.is_volatile()
        };
        let key = Equality::of(term).filter(is_safe)?;
        let literals = ArrayBuilder::new(key.literal.ty());
        keys.push((key, literals));
    }
    for condition in conditions {
        let terms = Some(condition.conjuncts()).filter(|it| it.len() == keys.len())?;
        for (term, (key, literals)) in terms.iter().zip(&mut keys) {
            let is_alike = |it: &Equality| {
                (it.value, it.test, it.literal.ty()) == (key.value, key.test, key.literal.ty())
            };
            literals
                .push(Equality::of(term).filter(is_alike)?.literal.borrowed())
                .ok()?;
        }
    }
    Some(keys)
}

fn places(rows: &[u32]) -> Vec<u32> {
    (0..rows.len() as u32).collect()
}

fn those(places: &[u32], flags: &[bool], wanted: bool) -> Vec<u32> {
    let mut kept = Vec::new();
    keep(places, flags, wanted, &mut kept);
    kept
}

/// Without a branch for each.
fn any(flags: &[bool]) -> bool {
    flags.iter().fold(false, |any, flag| any | flag)
}
