//! Answers a subquery for many outer rows at once.

use std::{cell::OnceCell, mem, rc::Rc};

use rowplay_engine::Origin;
use rowplay_ops::{
    groups::{Groups, Members},
    join::Pairs,
    matcher::Comparison,
};
use rowplay_table::{Array, Column, RowIndex, Values, in_batches};

use super::{
    Executor, Frame, Made, Trace, evaluate::Vector, frame::numbers, join::joined, rows::stacked,
};
use crate::{
    Result,
    plan::{Apply, Id, JoinKind, Operator, Question, Subquery, Test},
    session::Session,
};

/// The arguments of the subquery that is running, with a row for each outer row that differs.
#[derive(Clone, Default)]
pub struct OuterRows {
    columns: Vec<Column>,
    pub len: usize,
    /// Whether the subquery has failed only for having so many.
    pub are_too_many: bool,
}

impl OuterRows {
    pub fn numbered(&self, id: Id) -> Frame {
        Frame::new(self.len, vec![(id, numbers(0..self.len as u32))])
    }

    /// One argument, in the outer rows with these numbers.
    pub fn values(&self, argument: usize, numbers: Vector, len: usize) -> Result<Vector> {
        let frame = Frame::new(len, vec![(0, numbers.into_array(len)?.into())]);
        Ok(Vector::Many(
            self.columns[argument].gather(&frame.numbers(0)?),
        ))
    }
}

/// A subquery's rows.
pub struct Answer {
    pub rows: Frame,
    /// The outer row that each is for, and how many of those there are.
    owners: Vec<u32>,
    outer_rows: usize,
    members: OnceCell<Members>,
    /// By their values, and by their owners if there are several.
    groups: OnceCell<Groups>,
}

impl Answer {
    fn new(rows: Frame, owners: Vec<u32>, outer_rows: usize) -> Rc<Answer> {
        let (members, groups) = Default::default();
        Rc::new(Answer {
            rows,
            owners,
            outer_rows,
            members,
            groups,
        })
    }

    fn rows_of(&self, owner: u32) -> &[u32] {
        let members = self
            .members
            .get_or_init(|| Members::of_groups(&self.owners, self.outer_rows));
        members.of(owner as usize)
    }
}

impl Executor<'_> {
    /// Of a subquery without arguments.
    pub(super) fn fixed_answer(&mut self, subquery: &Subquery) -> Result<Rc<Answer>> {
        if let Some(answer) = self.answers.get(&subquery.id) {
            return Ok(answer.clone());
        }
        let outer = mem::take(&mut self.outer);
        let rows = self.run(&subquery.plan);
        self.outer = outer;
        let rows = rows?;
        let owners = vec![0; rows.len];
        let answer = Answer::new(rows, owners, 1);
        self.answers.insert(subquery.id, answer.clone());
        Ok(answer)
    }

    /// With the outer row that stands for each of the `len` rows of the arguments.
    fn answer(
        &mut self,
        subquery: &Subquery,
        arguments: Vec<Column>,
        len: usize,
    ) -> Result<(Rc<Answer>, Vec<u32>)> {
        let Some(outer_row) = subquery.outer_row else {
            return Ok((self.fixed_answer(subquery)?, vec![0; len]));
        };
        let (all_firsts, of_row) = different_rows(&arguments, len);
        let (mut parts, mut owners) = (Vec::new(), Vec::new());
        let (mut start, mut size) = (0, all_firsts.len());
        while start < all_firsts.len() {
            let firsts = &all_firsts[start..all_firsts.len().min(start + size)];
            let own = OuterRows {
                columns: arguments
                    .iter()
                    .map(|it| it.gather_ascending(firsts).into())
                    .collect(),
                len: firsts.len(),
                are_too_many: false,
            };
            let outer = mem::replace(&mut self.outer, own);
            let earlier = self.trace_count();
            let rows = self.run(&subquery.plan);
            if mem::replace(&mut self.outer, outer).are_too_many {
                self.give_up_traces(earlier);
                size = firsts.len().div_ceil(8);
                continue;
            }
            let rows = rows?;
            owners.extend(rows.numbers(outer_row)?.iter().map(|it| it + start as u32));
            rowplay_ops::allow_rows(owners.len() as u64)?;
            parts.push(rows);
            start += firsts.len();
        }
        let mut rows = Frame::new(owners.len(), Vec::new());
        for column in &subquery.columns {
            let parts = parts
                .iter()
                .map(|part| part.column(column.id))
                .collect::<Result<Vec<_>, _>>()?;
            rows.columns.push((column.id, stacked(parts.into_iter())?));
        }
        let mut end = 0;
        let sources = parts.into_iter().map(|part| {
            end += part.len;
            let own = Origin::Stacked(end - part.len..end);
            (part, own)
        });
        let union = Operator::Union(Vec::new(), Vec::new());
        self.record(&mut rows, Trace::NO_PLAN, &union, sources.collect())?;
        Ok((Answer::new(rows, owners, all_firsts.len()), of_row))
    }

    /// Just the [witnesses](Executor::witnesses) for each row's operand.
    fn short_answer(
        &mut self,
        subquery: &Subquery,
        question: (&[Test], &[Column]),
        arguments: &[Column],
    ) -> Option<Rc<Answer>> {
        let (([test], [operands]), None) = (question, &self.traces) else {
            return None;
        };
        let len = operands.len();
        let own = OuterRows {
            columns: arguments.to_vec(),
            len,
            are_too_many: false,
        };
        let outer = mem::replace(&mut self.outer, own);
        let found = self.quickly(|it| it.witnesses(subquery, *test, operands));
        self.outer = outer;
        found.map(|(values, owners)| {
            let rows = Frame::new(values.len(), vec![(subquery.columns[0].id, values)]);
            Answer::new(rows, owners, len)
        })
    }

    pub(super) fn ask(
        &mut self,
        question: &Question,
        subquery: &Subquery,
        args: Vec<Vector>,
        len: usize,
    ) -> Result<Vector> {
        // What is the same in all rows is answered once.
        let len = if args.iter().all(|it| matches!(it, Vector::Same(_))) {
            1
        } else {
            len
        };
        let args = args
            .into_iter()
            .map(|arg| Ok(Column::from(arg.into_array(len)?)));
        let mut operands = args.collect::<Result<Vec<_>>>()?;
        let tests = if let Question::Any(tests) = question {
            &tests[..]
        } else {
            &[]
        };
        let arguments = operands.split_off(tests.len());
        let (answer, owners) = match self.short_answer(subquery, (tests, &operands), &arguments) {
            Some(answer) => (answer, (0..len as u32).collect()),
            None => self.answer(subquery, arguments, len)?,
        };
        let columns = subquery
            .columns
            .iter()
            .map(|it| answer.rows.column(it.id).cloned());
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let array = match question {
            Question::Value => {
                let only = |owner| match answer.rows_of(owner) {
                    [] => Ok(RowIndex::ABSENT),
                    [only] => Ok(*only),
                    _ => Err("a subquery that stands for one value gave more than one row"),
                };
                let rows = (0..answer.outer_rows as u32)
                    .map(only)
                    .collect::<Result<Vec<_>, _>>()?;
                columns[0].gather(&rows).gather(&owners)
            }
            Question::Exists => {
                let exists = owners
                    .iter()
                    .map(|owner| !answer.rows_of(*owner).is_empty());
                Array::from_values(Values::Boolean(exists.collect()))
            }
            Question::Any(_) => {
                let asked = Asked {
                    answer: &answer,
                    owners: &owners,
                    tests,
                    sides: [operands, columns],
                };
                self.any(&asked)?
            }
        };
        Ok(match len {
            1 => Vector::Same(array.get(0).into_owned()),
            _ => Vector::Many(array),
        })
    }

    fn any(&mut self, asked: &Asked) -> Result<Array> {
        let truths = match asked.tests[0].comparison {
            Comparison::Equal => asked.are_found()?,
            _ => asked.pass_an_extreme(),
        };
        let nulls = asked.are_unknown(&truths, &self.session)?;
        Ok(Array::new(Values::Boolean(truths), nulls))
    }

    pub(super) fn apply(&mut self, input: Frame, apply: &Apply) -> Result<Made> {
        let arguments = apply.arguments.iter().map(|it| self.column(it, &input));
        let arguments = arguments.collect::<Result<_>>()?;
        let outer = mem::replace(&mut self.traces_apply, self.traces.is_some());
        let answer = self.answer(&apply.subquery, arguments, input.len);
        self.traces_apply = outer;
        let (answer, owners) = answer?;
        let pairs = Pairs::new(|pair| {
            (0..)
                .zip(&owners)
                .for_each(|(row, owner)| pair(&[row], answer.rows_of(*owner)))
        })?;
        let kind = if apply.keeps_unmatched {
            JoinKind::Left
        } else {
            JoinKind::Inner
        };
        joined([input, answer.rows.clone()], pairs, kind)
    }
}

/// The first row with each set of arguments, and for each row which of those stands for it. Where
/// a sample has no row twice, too few repeat to be worth finding.
fn different_rows(arguments: &[Column], len: usize) -> (Vec<u32>, Vec<u32>) {
    const MANY: usize = 10_000;
    if len > MANY {
        // In pairs, since rows that repeat are often neighbours.
        let pairs =
            (0..4 * len.isqrt() as u64).map(|n| (n * 1_000_003 % (len as u64 / 2)) as u32 * 2);
        let sample = Vec::from_iter(pairs.flat_map(|row| [row, row + 1]));
        let values = arguments.iter().map(|it| it.gather(&sample).into());
        if Groups::of(values.collect(), sample.len()).len() == sample.len() {
            return ((0..len as u32).collect(), (0..len as u32).collect());
        }
    }
    let groups = Groups::of(arguments.to_vec(), len);
    (groups.firsts, groups.of_row)
}

/// Whether each row's operands pass the tests against any of its subquery's rows.
struct Asked<'q> {
    answer: &'q Answer,
    owners: &'q [u32],
    tests: &'q [Test],
    /// The operands, and the subquery's columns.
    sides: [Vec<Column>; 2],
}

impl Asked<'_> {
    /// What to compare these rows of a side by, or else all its rows: some columns, and the owner.
    fn keys(
        &self,
        side: usize,
        columns: &[usize],
        rows: Option<&RowIndex>,
    ) -> Result<Vec<Column>, String> {
        let all = [self.owners, &self.answer.owners][side];
        let owners = (self.answer.outer_rows > 1).then(|| match rows {
            Some(rows) => numbers(rows.as_slice().iter().map(|row| all[*row as usize])),
            None => numbers(all.iter().copied()),
        });
        let keys = columns.iter().map(|at| {
            let column = &self.sides[side][*at];
            let column = rows.map_or_else(|| column.clone(), |rows| column.take(rows));
            self.tests[*at].collation.keys(&column, column.ty())
        });
        keys.chain(owners.map(Ok)).collect()
    }

    /// These rows of a side, parted by which columns they have NULL in.
    fn by_nulls(&self, side: usize, rows: Vec<u32>) -> Result<Vec<(Vec<bool>, RowIndex)>> {
        let mut flags = Vec::new();
        for column in &self.sides[side] {
            let values = column.to_array()?;
            if values.has_nulls() {
                flags.push(numbers(
                    rows.iter().map(|row| values.is_null(*row as usize).into()),
                ));
            }
        }
        let part = |places: &[u32]| {
            let first = rows[places[0] as usize] as usize;
            let nulls = self.sides[side].iter().map(|it| it.get(first).is_null());
            (
                nulls.collect(),
                places.iter().map(|at| rows[*at as usize]).collect(),
            )
        };
        Ok(Groups::of(flags, rows.len())
            .members()
            .iter()
            .map(part)
            .collect())
    }

    /// Without a match it is unknown if some row would match but for a NULL. Empty if none is.
    fn are_unknown(&self, truths: &[bool], session: &Session) -> Result<Vec<bool>> {
        if self
            .sides
            .iter()
            .flatten()
            .all(|it| it.array().is_some_and(|it| !it.has_nulls()))
        {
            return Ok(Vec::new());
        }
        let open = (0..truths.len() as u32).filter(|row| !truths[*row as usize]);
        let (mut unknown, others) = (
            vec![false; truths.len()],
            self.by_nulls(1, self.answer.rows.all())?,
        );
        for (nulls, rows) in self.by_nulls(0, open.collect())? {
            for (other_nulls, others) in &others {
                let known =
                    Vec::from_iter((0..nulls.len()).filter(|at| !nulls[*at] && !other_nulls[*at]));
                if known.len() == nulls.len() {
                    continue;
                }
                session.spend(rows.len() + others.len())?;
                let groups = Groups::of(self.keys(1, &known, Some(others))?, others.len());
                let found = groups.find_each(&self.keys(0, &known, Some(&rows))?, rows.len());
                for (row, group) in rows.as_slice().iter().zip(found) {
                    unknown[*row as usize] |= group != RowIndex::ABSENT;
                }
            }
        }
        Ok(unknown)
    }

    fn are_found(&self) -> Result<Vec<bool>> {
        let columns = Vec::from_iter(0..self.tests.len());
        let keys = |side: usize| self.keys(side, &columns, None);
        let groups = match self.answer.groups.get() {
            Some(groups) => groups,
            None => {
                let groups = Groups::of(keys(1)?, self.answer.rows.len);
                self.answer.groups.get_or_init(|| groups)
            }
        };
        let found = groups.find_each(&keys(0)?, self.owners.len());
        let mut truths = Vec::from_iter(found.iter().map(|group| *group != RowIndex::ABSENT));
        for operand in &self.sides[0] {
            let values = operand.to_array()?;
            if values.has_nulls() {
                truths
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, truth)| *truth &= !values.is_null(row));
            }
        }
        Ok(truths)
    }

    /// If any value is above the operand, below it or other than it, the least or the greatest is.
    fn pass_an_extreme(&self) -> Vec<bool> {
        let (values, test) = (&self.sides[1][0], self.tests[0]);
        let mut extremes = vec![[None::<u32>; 2]; self.answer.outer_rows];
        for (row, owner) in self.answer.owners.iter().enumerate() {
            let value = values.scan(row);
            let both = extremes[*owner as usize]
                .iter_mut()
                .zip([Comparison::Less, Comparison::Greater]);
            for (best, comparison) in both.filter(|_| !value.is_null()) {
                let beats =
                    |best: u32| Test { comparison, ..test }.on(&value, &values.scan(best as usize));
                if best.is_none_or(|best| beats(best) == Some(true)) {
                    *best = Some(row as u32);
                }
            }
        }
        let mut truths = Vec::with_capacity(self.owners.len());
        let passes = |row: usize| {
            let mut both = extremes[self.owners[row] as usize].iter().flatten();
            let operand = self.sides[0][0].scan(row);
            both.any(|other| test.on(&operand, &values.scan(*other as usize)) == Some(true))
        };
        in_batches(self.owners.len(), |rows| truths.extend(rows.map(passes)));
        truths
    }
}
