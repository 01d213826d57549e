//! What a step keeps that asks its database a query for each row. A query that was asked before is
//! not run again, unless a random number has been drawn since.

use std::ops::Range;

use rowplay_ops::{allow_rows, groups::Groups};
use rowplay_table::{Column, Schema, TableBuilder};

use crate::steps::prelude::*;

pub struct Answers {
    /// The rows of every query that has run.
    results: TableBuilder,
    /// For each input row, a number that those with the same query share.
    queries: Vec<u32>,
    /// For each of those, the random state that it last ran in, and its rows among the results.
    known: Vec<Option<(u64, Range<u32>)>>,
    /// For each row that comes out, its row of the input and its row of the results.
    asked: Vec<u32>,
    answered: Vec<u32>,
    keeps_unanswered: bool,
}

impl Answers {
    /// `given` is what the queries of `len` rows are made of.
    pub fn new(given: Vec<Column>, len: usize, schema: Schema, keeps_unanswered: bool) -> Answers {
        // A query can tell 1.5 from 1.50, and 0 from -0.
        let is_plain = |it: &Column| match it.ty() {
            Type::Decimal(_) => it.array().is_some_and(|it| it.common_scale().is_some()),
            ty => ty != Type::Float,
        };
        let queries = match given.iter().all(is_plain) {
            true => Groups::of(given, len).of_row,
            false => rowplay_ops::rows::all(len),
        };
        Answers {
            results: TableBuilder::new(schema),
            known: vec![None; queries.iter().max().map_or(0, |last| *last as usize + 1)],
            queries,
            asked: Vec::new(),
            answered: Vec::new(),
            keeps_unanswered,
        }
    }

    /// Where the rows of this row's query are, if it need not run.
    pub fn known(&self, row: usize, random_state: u64) -> Option<Range<u32>> {
        let (state, rows) = self.known[self.queries[row] as usize].clone()?;
        (state == random_state).then_some(rows)
    }

    /// Has `query` add the rows of this row's query to the results, all or none. The random
    /// state is that from before it ran.
    pub fn add(
        &mut self,
        row: usize,
        random_state: u64,
        query: impl FnOnce(&mut TableBuilder) -> Result<()>,
    ) -> Result<Range<u32>> {
        let start = self.results.len();
        query(&mut self.results).inspect_err(|_| self.results.truncate(start))?;
        let rows = start as u32..self.results.len() as u32;
        self.known[self.queries[row] as usize] = Some((random_state, rows.clone()));
        Ok(rows)
    }

    /// Lets an input row come out with these of the results.
    pub fn give(&mut self, row: usize, rows: Range<u32>, run: &mut RunContext) -> Result<()> {
        if rows.is_empty() && self.keeps_unanswered {
            self.answered.push(RowIndex::ABSENT);
            run.extras.unanswered.push(row as u32);
        }
        allow_rows((self.answered.len() + rows.len()) as u64)?;
        self.answered.extend(rows);
        self.asked.resize(self.answered.len(), row as u32);
        Ok(())
    }

    pub fn finish(self, run: &mut RunContext) -> Rows {
        let mut unanswered = run.extras.unanswered.iter().peekable();
        let asked = self.asked.iter().copied();
        let matched = asked.filter(|row| unanswered.next_if(|it| *it == row).is_none());
        run.extras.matches = Some(MatchCounts::count(run.input().len(), matched).in_words("row"));
        let results = self.results.finish().take(&self.answered.into());
        Rows::picked(run.input(), self.asked).adding(results.columns().to_vec())
    }
}
