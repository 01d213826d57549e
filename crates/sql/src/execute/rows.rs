//! The operators that make, pick, sort and stack rows.

use rowplay_engine::Origin;
use rowplay_expr::kernels::Arguments;
use rowplay_ops::{
    allow_rows,
    collation::Collation,
    groups::{self, Groups},
    order::{self, Criterion},
};
use rowplay_table::{Array, ArrayBuilder, Column, RowIndex, Value, memory};

use super::{Executor, Frame, Made, extended, frame::numbers, picked, seek::Wish};
use crate::{
    Result, collation,
    functions::{Call, Memo},
    plan::{Attribute, CommonTable, Expansion, Expr, Id, Intersect, Limit, Plan, SortKey},
};

impl Executor<'_> {
    pub(super) fn values(&mut self, columns: &[Attribute], rows: &[Vec<Expr>]) -> Result<Made> {
        let mut frame = Frame::new(rows.len(), Vec::new());
        for (at, column) in columns.iter().enumerate() {
            let mut values = ArrayBuilder::new(column.ty.without_size());
            for row in rows {
                values.push(self.value(&row[at])?)?;
            }
            frame.columns.push((column.id, values.finish().into()));
        }
        Ok((frame, Vec::new()))
    }

    pub(super) fn common(
        &mut self,
        table: &CommonTable,
        columns: &[(Attribute, Id)],
    ) -> Result<Made> {
        let rows = match self.frames.get(&table.id) {
            Some(rows) => rows.clone(),
            None => self.run(&table.plan.borrow())?,
        };
        self.frames.insert(table.id, rows.clone());
        let own = columns
            .iter()
            .map(|(own, id)| Ok((own.id, rows.column(*id)?.clone())));
        let frame = Frame::new(rows.len, own.collect::<Result<_>>()?);
        let all = Origin::Stacked(0..rows.len);
        Ok((frame, vec![(rows, all)]))
    }

    pub(super) fn filter(
        &mut self,
        input: &Plan,
        conditions: &[Expr],
        wishes: &[Wish],
    ) -> Result<Made> {
        let all = Vec::from_iter(wishes.iter().cloned().chain([Wish::Passing(conditions)]));
        let input = self.run_for(input, &all)?;
        let rows = self.select(conditions, &input)?;
        Ok(picked(input, rows, Vec::new()))
    }

    pub(super) fn compute(
        &mut self,
        input: &Plan,
        columns: &[(Attribute, Expr)],
        wishes: &[Wish],
    ) -> Result<Made> {
        let wishes = Vec::from_iter(wishes.iter().map(|wish| wish.before(columns)));
        let input = self.run_for(input, &wishes)?;
        let computed = columns
            .iter()
            .map(|(column, expr)| Ok((column.id, self.column(expr, &input)?)));
        let computed = computed.collect::<Result<_>>()?;
        Ok(extended(input, computed))
    }

    pub(super) fn expand(&mut self, input: Frame, expansion: &Expansion) -> Result<Made> {
        let args = expansion.args.iter().map(|arg| self.cells(arg, &input));
        let (args, memo) = (args.collect::<Result<Vec<_>>>()?, Memo::default());
        let mut values = ArrayBuilder::new(expansion.value.ty.base);
        let (mut rows, mut ordinals) = (Vec::new(), Vec::new());
        for row in 0..input.len {
            let (mut given, first) = (
                Vec::from_iter(args.iter().map(|it| it.get(row))),
                rows.len(),
            );
            if given.iter().any(Value::is_null) {
                continue;
            }
            let call = Call {
                arguments: Arguments(&mut given),
                session: &self.session,
                collation: Collation::EXACT,
                memo: &memo,
            };
            (expansion.function.run)(&call, &mut |value| {
                rows.push(row as u32);
                ordinals.push((rows.len() - first) as u32);
                allow_rows(rows.len() as u64)?;
                self.session.spend(1)?;
                values.push(value)
            })?;
        }
        let more = vec![
            (expansion.value.id, values.finish().into()),
            (expansion.ordinal.id, numbers(ordinals)),
        ];
        Ok(picked(input, rows, more))
    }

    /// What stands for an expression's values where they are grouped or joined.
    pub(super) fn keys(
        &mut self,
        expr: &Expr,
        frame: &Frame,
        collation: Collation,
    ) -> Result<Column> {
        Ok(collation.keys(&self.column(expr, frame)?, expr.ty.base)?)
    }

    pub(super) fn groups<'e>(
        &mut self,
        keys: impl IntoIterator<Item = &'e Expr>,
        frame: &Frame,
    ) -> Result<Groups> {
        let keys = keys
            .into_iter()
            .map(|key| self.keys(key, frame, collation::of(key.ty, self.dialect)));
        Ok(Groups::of(keys.collect::<Result<_>>()?, frame.len))
    }

    pub(super) fn criteria(&mut self, order: &[SortKey], frame: &Frame) -> Result<Vec<Criterion>> {
        let criterion = |key: &SortKey| {
            let collation = collation::of(key.expr.ty, self.dialect);
            Ok(Criterion {
                column: collation.sort_keys(&self.column(&key.expr, frame)?, key.expr.ty.base)?,
                descending: key.descends,
                nulls_first: key.nulls_first,
            })
        };
        order.iter().map(criterion).collect()
    }

    pub(super) fn distinct(&mut self, input: Frame, keys: &[Expr]) -> Result<Made> {
        let firsts = self.groups(keys, &input)?.firsts;
        Ok(picked(input, firsts, Vec::new()))
    }

    pub(super) fn sort(&mut self, input: Frame, order: &[SortKey]) -> Result<Made> {
        let rows = order::sorted(input.len, &self.criteria(order, &input)?);
        Ok(picked(input, rows, Vec::new()))
    }

    pub(super) fn limit(&mut self, input: &Plan, limit: &Limit) -> Result<Made> {
        if let Some(frame) = self.quickly(|it| it.first_of_ranges(input, limit)) {
            return Ok((frame, Vec::new()));
        }
        let input = self.run_for_limit(input, limit)?;
        let (criteria, mut kept) = (self.criteria(&limit.order, &input)?, Vec::new());
        let mut keep = |rows: &[u32], (start, end): (usize, usize)| {
            let tie = |a: u32, b: &&u32| {
                let same = |it: &Criterion| {
                    groups::same(&it.column.scan(a as usize), &it.column.scan(**b as usize))
                };
                limit.with_ties && criteria.iter().all(same)
            };
            let (first, rest) = rows.split_at(end.min(rows.len()));
            kept.extend(first.iter().skip(start));
            if let Some(last) = first.last().filter(|_| start < end) {
                kept.extend(rest.iter().take_while(|row| tie(*last, row)));
            }
        };
        match limit.outer_row {
            _ if input.len == 0 => {}
            None => {
                let range = self.kept_range(limit, &input, 0, input.len)?;
                keep(&order::sorted_start(input.len, &criteria, range.1), range);
            }
            Some(id) => {
                let groups = Groups::of(vec![input.column(id)?.clone()], input.len);
                for rows in groups.chunks(&order::sorted_within(&groups, criteria.clone())) {
                    keep(rows, self.kept_range(limit, &input, rows[0], rows.len())?);
                }
            }
        }
        Ok(picked(input, kept, Vec::new()))
    }

    /// Of `len` rows, of which this is one, from which place to which are kept.
    fn kept_range(
        &mut self,
        limit: &Limit,
        input: &Frame,
        row: u32,
        len: usize,
    ) -> Result<(usize, usize)> {
        let mut number = |expr: &Option<Expr>| -> Result<_> {
            let value = expr
                .as_ref()
                .map(|it| self.value_in(it, input, row))
                .transpose()?;
            match value.and_then(|it| it.as_float()) {
                Some(..0.0) => Err("a number of rows cannot be negative".into()),
                number => Ok(number),
            }
        };
        let start = number(&limit.offset)?.unwrap_or(0.0) as usize;
        let count = match number(&limit.count)? {
            Some(percent) if limit.is_percent => (percent * len as f64 / 100.0).ceil() as usize,
            count => count.map_or(len, |count| count as usize),
        };
        Ok((start, start.saturating_add(count)))
    }

    pub(super) fn union(
        &mut self,
        inputs: &[Plan],
        columns: &[Attribute],
        values: &[Vec<Expr>],
    ) -> Result<Made> {
        let (mut parts, mut sources, mut len) = (Vec::new(), Vec::new(), 0);
        for (input, values) in inputs.iter().zip(values) {
            let input = self.run(input)?;
            let part = values.iter().map(|value| self.column(value, &input));
            parts.push(part.collect::<Result<Vec<_>>>()?);
            let start = len;
            len = allow_rows((len + input.len) as u64)?;
            sources.push((input, Origin::Stacked(start..len)));
        }
        let column = |(at, column): (usize, &Attribute)| {
            Ok((column.id, stacked(parts.iter().map(|it| &it[at]))?))
        };
        let columns = columns.iter().enumerate().map(column);
        Ok((Frame::new(len, columns.collect::<Result<_>>()?), sources))
    }

    pub(super) fn intersect(&mut self, inputs: &[Plan], intersect: &Intersect) -> Result<Made> {
        let sides = [self.run(&inputs[0])?, self.run(&inputs[1])?];
        let mut keys = |side: usize| {
            let keys = intersect
                .keys
                .iter()
                .map(|(both, collation)| self.keys(&both[side], &sides[side], *collation));
            keys.collect::<Result<Vec<_>>>()
        };
        let groups = Groups::of(keys(1)?, sides[1].len);
        let found = groups.find_each(&keys(0)?, sides[0].len);
        let mut counts = vec![0_u32; groups.len()];
        groups
            .of_row
            .iter()
            .for_each(|group| counts[*group as usize] += 1);
        let is_kept = |row: &u32| {
            let count = counts
                .get_mut(found[*row as usize] as usize)
                .filter(|it| **it > 0);
            let is_there = count
                .map(|it| *it -= u32::from(intersect.counts_rows))
                .is_some();
            is_there != intersect.is_except
        };
        let kept = Vec::from_iter((0..sides[0].len as u32).filter(is_kept));
        let partner = |row: &u32| match intersect.is_except {
            true => RowIndex::ABSENT,
            false => groups.firsts[found[*row as usize] as usize],
        };
        let ([left, right], partners) = (sides, kept.iter().map(partner).collect());
        let (frame, mut sources) = picked(left, kept, Vec::new());
        sources.push((right, Origin::Picked(partners)));
        Ok((frame, sources))
    }
}

/// Columns of one type, one after another.
pub fn stacked<'c>(parts: impl Iterator<Item = &'c Column> + Clone) -> Result<Column> {
    let mut filled = parts.clone().filter(|part| !part.is_empty());
    if let (Some(only), None) = (filled.next(), filled.next()) {
        return Ok(only.clone());
    }
    let mut all = Array::nulls(0);
    for part in parts {
        memory::allow(memory::size(all.len() + part.len(), [part.ty()]))?;
        all.append(&*part.to_array()?)?;
    }
    Ok(all.into())
}
