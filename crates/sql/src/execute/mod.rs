//! Runs a plan: each operator finds row indexes with `ops`, and picks its input's columns by them.

mod aggregate;
mod band;
mod build;
mod choice;
mod compare;
mod conditions;
mod evaluate;
mod firsts;
mod frame;
mod grouped_join;
mod join;
mod matches;
mod ordered;
mod pairs;
mod patterns;
mod ranges;
mod recursion;
mod rows;
mod seek;
mod subquery;
mod term;
mod totals;
mod trace;
mod window;

use std::{cell::Ref, collections::HashMap, rc::Rc};

use rowplay_engine::Origin;
use rowplay_model::SqlDialect;
use rowplay_table::{Column, RowIndex, Value};

pub use frame::Frame;
pub use term::Term;
pub use trace::Trace;

use crate::{
    Result,
    plan::{Id, Operator, Plan},
    session::Session,
    store::Store,
};

/// Runs the plans of one statement. It must be gone before the statement writes.
pub struct Executor<'a> {
    store: &'a Store,
    pub session: Ref<'a, Session>,
    dialect: SqlDialect,
    parameters: &'a [Value<'a>],
    outer: subquery::OuterRows,
    /// The rows of each table of `WITH`, and of the last round of each recursion.
    frames: HashMap<Id, Frame>,
    /// Of the subqueries that have no arguments.
    answers: HashMap<Id, Rc<subquery::Answer>>,
    /// For each join that has run, by its address, what it keeps for the next time.
    joins: HashMap<usize, Option<build::Build>>,
    /// A recursion that is to stop after so many rows. It takes this away if it does.
    cutoff: Option<(Id, usize)>,
    /// If they are wanted. Each comes after its sources.
    traces: Option<Vec<Trace>>,
    /// Whether a subquery is being traced whose rows become the query's own.
    traces_apply: bool,
}

/// An operator's rows, and how they relate to those that it read.
type Made = (Frame, Vec<(Frame, Origin)>);

pub fn address(plan: &Plan) -> usize {
    std::ptr::from_ref(plan).addr()
}

impl<'a> Executor<'a> {
    pub fn new(store: &'a Store, parameters: &'a [Value<'a>]) -> Executor<'a> {
        Executor {
            store,
            session: store.session.borrow(),
            dialect: store.dialect(),
            parameters,
            outer: subquery::OuterRows::default(),
            frames: HashMap::new(),
            answers: HashMap::new(),
            joins: HashMap::new(),
            cutoff: None,
            traces: None,
            traces_apply: false,
        }
    }

    pub fn run(&mut self, plan: &Plan) -> Result<Frame> {
        self.run_for(plan, &[])
    }

    /// Rows that do not meet the `wishes` may be left out, where an index makes that quicker.
    fn run_for(&mut self, plan: &Plan, wishes: &[seek::Wish]) -> Result<Frame> {
        let (mut frame, sources) = self.operate(plan, wishes)?;
        self.session.spend(frame.len + 16)?;
        self.record(&mut frame, address(plan), &plan.operator, sources)?;
        Ok(frame)
    }

    fn operate(&mut self, plan: &Plan, wishes: &[seek::Wish]) -> Result<Made> {
        let inputs = &plan.inputs[..];
        match &plan.operator {
            Operator::Scan(scan) => self.scan(scan, wishes),
            Operator::Values(columns, rows) => self.values(columns, rows),
            Operator::Common(table, columns) => self.common(table, columns),
            Operator::Previous(recursion, columns) => Ok(self.previous(*recursion, columns)),
            Operator::OuterRows(number) => Ok((self.outer.numbered(number.id), Vec::new())),
            Operator::Filter(conditions) => self.filter(&inputs[0], conditions, wishes),
            Operator::Compute(columns) => self.compute(&inputs[0], columns, wishes),
            Operator::Join(join) => self.join(plan, join, wishes),
            Operator::Union(columns, values) => self.union(inputs, columns, values),
            Operator::Intersect(intersect) => self.intersect(inputs, intersect),
            Operator::Recursion(recursion) => self.recursion(inputs, recursion),
            Operator::Aggregate(aggregate) => self.aggregate(&inputs[0], aggregate),
            Operator::Limit(limit) => self.limit(&inputs[0], limit),
            Operator::Expand(it) => self.on(&inputs[0], |this, rows| this.expand(rows, it)),
            Operator::Apply(it) => self.on(&inputs[0], |this, rows| this.apply(rows, it)),
            Operator::Window(it) => self.on(&inputs[0], |this, rows| this.window(rows, it)),
            Operator::Distinct(it) => self.on(&inputs[0], |this, rows| this.distinct(rows, it)),
            Operator::Sort(it) => self.on(&inputs[0], |this, rows| this.sort(rows, it)),
            Operator::Hierarchy(it) => self.on(&inputs[0], |this, rows| this.hierarchy(rows, it)),
            Operator::Named(_) => self.operate(&inputs[0], wishes),
        }
    }

    /// What a quick way gives, unless it fails. It may do so on a row that the plain way never comes
    /// to, so that one has the last word.
    fn quickly<T>(&mut self, way: impl FnOnce(&mut Self) -> Result<Option<T>>) -> Option<T> {
        let earlier = self.trace_count();
        let found = way(self).ok().flatten();
        if found.is_none() {
            self.give_up_traces(earlier);
        }
        found
    }

    /// Not inlined, so that deep plans take little stack.
    #[inline(never)]
    fn on(
        &mut self,
        input: &Plan,
        work: impl FnOnce(&mut Self, Frame) -> Result<Made>,
    ) -> Result<Made> {
        let rows = self.run(input)?;
        work(self, rows)
    }
}

/// Some of the input's rows, with further columns.
fn picked(input: Frame, rows: impl Into<RowIndex>, more: Vec<(Id, Column)>) -> Made {
    let rows = rows.into();
    (
        input.take(&rows).with(more),
        vec![(input, Origin::Picked(rows))],
    )
}

/// All of the input's rows, with further columns.
fn extended(input: Frame, more: Vec<(Id, Column)>) -> Made {
    let all = Origin::Stacked(0..input.len);
    (input.clone().with(more), vec![(input, all)])
}
