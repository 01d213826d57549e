//! What a batch of rows does to a slowly changing dimension, or finds in it.

pub mod outcome;
mod planner;
mod rules;
mod versions;

use outcome::{Fault, Outcome};
use planner::Planner;
use rowplay_table::{
    Array, ArrayBuilder, Column, RowIndex, Table, Type, Values, in_batches, try_in_batches,
};
pub use rules::{Attributes, OnMiss, Rules};
use versions::Timelines;
pub use versions::{Holder, Moment, NONE, Stored, Version};

use crate::groups::Members;

/// A batch of rows, as the table would store them.
pub struct Arrivals {
    pub keys: Table,
    pub attributes: Table,
    /// If the table has dates.
    pub dates: Option<Column>,
}

pub struct Plan {
    /// The stored ones, in the order that they were read, and then the new ones.
    pub versions: Vec<Version>,
    /// One for each row.
    pub outcomes: Vec<Outcome>,
    /// Whether a row overwrote what an earlier row had overwritten with.
    pub overwrites_twice: bool,
    /// Whether a row was dated just before a version that an earlier row had begun, or changed a
    /// member whose version one had moved back. No export follows that.
    pub goes_back: bool,
}

impl Arrivals {
    /// Text is copied too, or it would still be read from all over the memory.
    fn in_order(&self, order: &RowIndex) -> Result<Arrivals, String> {
        let copy = |values: &Column| {
            let values = values.take(order);
            let Some(Values::Text(scattered)) = values.array().map(Array::values) else {
                return Ok(values);
            };
            let mut texts = ArrayBuilder::with_capacity(Type::TEXT, order.len());
            try_in_batches(order.len(), &mut |mut rows| {
                scattered.prefetch(rows.clone());
                rows.try_for_each(|row| texts.push(values.scan(row)))
            })?;
            Ok(texts.finish().into())
        };
        let attributes = self.attributes.columns().iter().map(copy);
        let attributes = attributes.collect::<Result<_, String>>()?;
        Ok(Arrivals {
            keys: self.keys.take(order),
            attributes: Table::new(self.attributes.schema().clone(), attributes, order.len()),
            dates: self.dates.as_ref().map(|it| it.take(order)),
        })
    }
}

impl Plan {
    /// `of_row` has each row's member, of which there are `count`.
    ///
    /// The rows are planned member by member, and put in that order first: fetching each from its
    /// own place would take most of the time.
    pub fn new(
        rules: &Rules,
        arrivals: &Arrivals,
        (of_row, count): (&[u32], usize),
        stored: &Stored,
    ) -> Result<Plan, String> {
        let (versions, timelines) = Timelines::read(stored, count);
        let members = Members::of_groups(of_row, count);
        let order = &members.rows;
        let mut planner = Planner {
            rules,
            arrivals: &arrivals.in_order(&order.clone().into())?,
            stored: stored.rows,
            outcomes: Vec::new(),
            plan: Plan {
                versions,
                outcomes: vec![Outcome::failed(Fault::Null); order.len()],
                overwrites_twice: false,
                goes_back: false,
            },
        };
        in_batches(count, |batch| {
            let rows = &order[members.range(batch.start).start as usize..];
            // A lookup changes none of them, so the batch's versions are fetched together.
            let ids = batch.clone().flat_map(|it| timelines.of(it));
            let ids = ids.take_while(|_| rules.on_miss.is_some());
            let copies = Vec::from_iter(ids.map(|id| planner.plan.versions[*id as usize]));
            let mut later = &copies[..];
            for member in batch {
                let (stored, rows) = (timelines.of(member), members.range(member));
                match rules.on_miss {
                    Some(on_miss) => {
                        let line = later.split_off(..stored.len()).unwrap_or_default();
                        planner.look_up_member((stored, line), rows, on_miss)
                    }
                    None => planner.update_member(stored, rows),
                }
            }
            // In a loop of their own, the waits for these places overlap.
            for (mut outcome, row) in planner.outcomes.drain(..).zip(rows) {
                (outcome.before.iter_mut().flatten()).for_each(|it| it.renumber(order));
                planner.plan.outcomes[*row as usize] = outcome;
            }
        });
        let mut plan = planner.plan;
        plan.versions.iter_mut().for_each(|it| it.renumber(order));
        Ok(plan)
    }
}
