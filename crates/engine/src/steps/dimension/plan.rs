//! What each row of a batch does to its member's versions, having seen the rows before it.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
};

use rowplay_ops::groups::{self, Members};
use rowplay_table::{Column, in_batches};

use super::{
    layout::{Attributes, Layout, OnMiss},
    versions::{Holder, Moment, NONE, Timelines, Version, holding},
};
use crate::{database::Matches, step::column, steps::prelude::*};

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    New,
    /// It starts a version that is the latest.
    History,
    /// It starts a version before the latest.
    Late,
    /// It is earlier than a version with the same values, which now starts with it.
    Backdated,
    Completed,
    Overwritten,
    /// It overwrote only the version that holds.
    Amended,
    Unchanged,
    Found,
    /// No version of its member held on its date, and none could be inferred.
    Nearest,
    Inferred,
    Missed,
    Failed(Fault),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Its key, its date or a value that the table needs is NULL.
    Null,
    Missed,
    FixedChanged,
    /// Both `version` and `other` hold.
    Overlap,
    /// The database refused it.
    Refused,
}

#[derive(Clone, Copy)]
pub struct Outcome {
    pub event: Event,
    /// The version whose surrogate the row gets.
    pub version: u32,
    /// The version that it ended.
    pub other: u32,
    /// What it was compared with: for history or fixed columns, and for those to overwrite.
    pub before: [Option<Holder>; 2],
}

impl Outcome {
    pub fn new(event: Event, version: u32) -> Outcome {
        Outcome {
            event,
            version,
            other: NONE,
            before: [None; 2],
        }
    }

    pub fn failed(fault: Fault) -> Outcome {
        Outcome::new(Event::Failed(fault), NONE)
    }

    fn overlap([other, version]: [u32; 2]) -> Outcome {
        Outcome {
            other,
            ..Outcome::new(Event::Failed(Fault::Overlap), version)
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.event, Event::Failed(_))
    }

    pub fn makes_version(&self) -> bool {
        matches!(
            self.event,
            Event::New | Event::History | Event::Late | Event::Inferred
        )
    }
}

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
    fn in_order(&self, order: &RowIndex) -> Result<Arrivals> {
        let copy = |values: &Column| match values.take(order) {
            texts if texts.ty().is_text() => column(Type::TEXT, texts.iter()),
            others => Ok(others),
        };
        let attributes = self.attributes.columns().iter().map(copy);
        let attributes = attributes.collect::<Result<_>>()?;
        Ok(Arrivals {
            keys: self.keys.take(order),
            attributes: Table::new(self.attributes.schema().clone(), attributes, order.len()),
            dates: self.dates.as_ref().map(|it| it.take(order)),
        })
    }
}

impl Plan {
    /// The rows are planned member by member, and put in that order first: fetching each from its
    /// own place would take most of the time.
    pub fn new(layout: &Layout, arrivals: &Arrivals, matches: &Matches) -> Result<Plan> {
        let (versions, timelines) = Timelines::read(layout, matches);
        let members = Members::of_groups(&matches.asked_keys, matches.key_count);
        let order = RowIndex::from_iter(members.iter().flatten().copied());
        let info = |at: usize| layout.column(&layout.attributes[at].name);
        let attributes = || 0..layout.attributes.len();
        let mut planner = Planner {
            layout,
            arrivals: &arrivals.in_order(&order)?,
            order: order.as_slice(),
            stored: &matches.found,
            required: attributes().filter(|at| info(*at).is_required).collect(),
            without_default: attributes().filter(|at| !info(*at).has_default).collect(),
            plan: Plan {
                versions,
                outcomes: vec![Outcome::failed(Fault::Null); order.len()],
                overwrites_twice: false,
                goes_back: false,
            },
        };
        in_batches(matches.key_count, |batch| {
            for member in batch {
                let (stored, rows) = (timelines.of(member), members.range(member));
                match &layout.on_miss {
                    Some(on_miss) => planner.look_up_member(stored, rows, on_miss),
                    None => planner.update_member(stored, rows),
                }
            }
        });
        let mut plan = planner.plan;
        for version in &mut plan.versions {
            version.renumber(order.as_slice());
        }
        Ok(plan)
    }
}

/// It numbers rows by their place in `order`.
struct Planner<'a> {
    layout: &'a Layout,
    arrivals: &'a Arrivals,
    order: &'a [u32],
    /// Its first columns are the attributes.
    stored: &'a Table,
    /// Some of the attributes.
    required: Vec<usize>,
    without_default: Vec<usize>,
    plan: Plan,
}

/// One member, while its rows are planned.
#[derive(Default)]
struct Member {
    /// Its versions, by their start and then in the order that they came to have it.
    line: BTreeMap<(Moment, u32), u32>,
    added: u32,
    highest_number: i64,
    /// The row whose values every version now has in the columns to overwrite.
    overwritten_by: Option<u32>,
    /// The latest start that a row has given a version, and whether one has moved a start back.
    last_start: Moment,
    is_backdated: bool,
}

impl Member {
    fn add(&mut self, id: u32, version: &Version) {
        self.line.insert((version.from, self.added), id);
        self.added += 1;
        self.highest_number = self.highest_number.max(version.number);
    }
}

impl Planner<'_> {
    fn as_of(&self, row: usize) -> Moment {
        self.arrivals.dates.as_ref()?.scan(row).as_timestamp()
    }

    fn lacks_date(&self, as_of: Moment) -> bool {
        self.arrivals.dates.is_some() && as_of.is_none()
    }

    fn value(&self, holder: Holder, attribute: usize) -> Value<'_> {
        match holder {
            Holder::Stored(row) => self.stored.column(attribute).scan(row as usize),
            Holder::Arriving(row) => self
                .arrivals
                .attributes
                .column(attribute)
                .scan(row as usize),
        }
    }

    fn differ(&self, attributes: &Attributes, a: Holder, b: Holder) -> bool {
        (attributes.clone()).any(|at| !groups::same(&self.value(a, at), &self.value(b, at)))
    }

    fn version(&mut self, id: u32) -> &mut Version {
        &mut self.plan.versions[id as usize]
    }

    fn make(&mut self, version: Version) -> u32 {
        self.plan.versions.push(version);
        self.plan.versions.len() as u32 - 1
    }

    fn note(&mut self, row: u32, mut outcome: Outcome) {
        for holder in outcome.before.iter_mut().flatten() {
            holder.renumber(self.order);
        }
        self.plan.outcomes[self.order[row as usize] as usize] = outcome;
    }

    fn look_up_member(&mut self, stored: &[u32], rows: Range<u32>, on_miss: &OnMiss) {
        let mut inferred = NONE;
        for row in rows {
            let outcome = self.look_up(row as usize, stored, &mut inferred, on_miss);
            self.note(row, outcome);
        }
    }

    fn look_up(
        &mut self,
        row: usize,
        stored: &[u32],
        inferred: &mut u32,
        on_miss: &OnMiss,
    ) -> Outcome {
        let (layout, all, as_of) = (self.layout, &self.plan.versions, self.as_of(row));
        let begun = &stored[..stored.partition_point(|id| all[*id as usize].from <= as_of)];
        let is_dated = !self.lacks_date(as_of);
        let has_key = || self.arrivals.keys.row(row).any(|it| !it.is_null());
        match (
            holding(layout, all, begun.iter().rev().copied(), as_of),
            on_miss,
        ) {
            (Ok(Some(found)), _) if is_dated => Outcome {
                before: [Some(Holder::Stored(found)), None],
                ..Outcome::new(Event::Found, found)
            },
            (Err(both), _) if is_dated => Outcome::overlap(both),
            (_, OnMiss::Error) => Outcome::failed(Fault::Missed),
            (_, OnMiss::Key(_)) => Outcome::new(Event::Missed, NONE),
            _ if !is_dated || !has_key() => Outcome::failed(Fault::Null),
            _ if let Some(&nearest) = begun.last().or(stored.first()) => Outcome {
                before: [Some(Holder::Stored(nearest)), None],
                ..Outcome::new(Event::Nearest, nearest)
            },
            _ if *inferred != NONE => Outcome::new(Event::Found, *inferred),
            _ => {
                let values = Holder::Arriving(row as u32);
                *inferred = self.make(Version {
                    is_inferred: true,
                    ..Version::new(layout.inferred_from, layout.open_to, values)
                });
                Outcome::new(Event::Inferred, *inferred)
            }
        }
    }

    fn update_member(&mut self, stored: &[u32], rows: Range<u32>) {
        // Where the keys are all that there is, they are a combination of values, and NULL is one.
        let arrivals = self.arrivals;
        let mut key = arrivals.keys.row(rows.start as usize);
        if !self.layout.attributes.is_empty() && key.any(|it| it.is_null()) {
            return;
        }
        let mut member = Member::default();
        for id in stored {
            member.add(*id, &self.plan.versions[*id as usize]);
        }
        for row in rows {
            let outcome = self.update(&mut member, row);
            self.note(row, outcome);
        }
        let Some(last) = member.overwritten_by else {
            return;
        };
        for id in member.line.into_values() {
            let is_stored = (id as usize) < self.stored.len();
            let version = self.version(id);
            // One that this row or a later one made has the values already.
            if is_stored
                || version.completed_by != NONE
                || matches!(version.values, Holder::Arriving(row) if row < last)
            {
                version.overwritten_by = last;
            }
        }
    }

    fn update(&mut self, member: &mut Member, row: u32) -> Outcome {
        let (layout, own, as_of) = (self.layout, Holder::Arriving(row), self.as_of(row as usize));
        let is_null = |at: &usize| self.value(own, *at).is_null();
        if self.lacks_date(as_of) || self.required.iter().any(is_null) {
            return Outcome::failed(Fault::Null);
        }
        let Some((_, &latest)) = member.line.last_key_value() else {
            let version = Version::new(layout.first_from.or(as_of), layout.open_to, own);
            let id = self.make(version);
            member.add(id, &version);
            member.last_start = version.from;
            return Outcome::new(Event::New, id);
        };
        let values = self.version(latest).values;
        let overwritten = member.overwritten_by.map_or(values, Holder::Arriving);
        let overwrites = self.differ(&layout.overwrite, overwritten, own);
        let mut outcome = if self.is_inferred(member, latest) {
            self.complete(latest, row)
        } else if self.differ(&layout.fixed, values, own) {
            Outcome {
                before: [Some(values), None],
                ..Outcome::failed(Fault::FixedChanged)
            }
        } else {
            self.keep_history(member, row, as_of)
        };
        if matches!(outcome.event, Event::Unchanged | Event::Backdated) {
            self.amend(&mut outcome, row);
        }
        if overwrites && !outcome.has_failed() {
            self.plan.overwrites_twice |= member.overwritten_by.replace(row).is_some();
            outcome.before[1] = Some(overwritten);
            if outcome.event == Event::Unchanged {
                outcome.event = Event::Overwritten;
            }
        }
        outcome
    }

    fn amend(&mut self, outcome: &mut Outcome, row: u32) {
        let version = *self.version(outcome.version);
        let before = match version.amended_by {
            NONE => version.values,
            earlier => Holder::Arriving(earlier),
        };
        if self.differ(
            &self.layout.overwrite_current,
            before,
            Holder::Arriving(row),
        ) {
            self.plan.overwrites_twice |= version.amended_by != NONE;
            self.version(outcome.version).amended_by = row;
            if outcome.event == Event::Unchanged {
                (outcome.event, outcome.before[0]) = (Event::Amended, Some(before));
            }
        }
    }

    /// Whether a lookup made the member, with only its key.
    fn is_inferred(&self, member: &Member, latest: u32) -> bool {
        let version = &self.plan.versions[latest as usize];
        let is_null = |at: &usize| self.value(version.values, *at).is_null();
        if self.layout.inferred.is_some() {
            return version.is_inferred;
        }
        member.line.len() == 1
            && version.from == self.layout.inferred_from
            && version.is_current
            && !self.without_default.is_empty()
            && self.without_default.iter().all(is_null)
    }

    fn complete(&mut self, id: u32, row: u32) -> Outcome {
        let (own, version) = (Holder::Arriving(row), *self.version(id));
        let kept = 0..self.layout.overwrite.start;
        if !version.is_inferred && !self.differ(&kept, version.values, own) {
            return Outcome::new(Event::Unchanged, id);
        }
        let version = self.version(id);
        (version.values, version.completed_by, version.is_inferred) = (own, row, false);
        Outcome::new(Event::Completed, id)
    }

    /// Gives the row's date a version with the row's values.
    fn keep_history(&mut self, member: &mut Member, row: u32, as_of: Moment) -> Outcome {
        let (layout, own, all) = (self.layout, Holder::Arriving(row), &self.plan.versions);
        let now = (as_of, u32::MAX);
        let begun = member.line.range(..=now).rev().map(|(_, id)| *id);
        let held = match holding(layout, all, begun.clone(), as_of) {
            Ok(held) => held.map(|id| (id, all[id as usize])),
            Err(both) => return Outcome::overlap(both),
        };
        let later = || {
            member
                .line
                .range((Bound::Excluded(now), Bound::Unbounded))
                .next()
        };
        let is_begun_here = |id: u32| id as usize >= self.stored.len() || member.is_backdated;
        self.plan.goes_back |=
            as_of < member.last_start && later().is_some_and(|(_, id)| is_begun_here(*id));
        if let Some((id, version)) = held
            && !self.differ(&layout.history, version.values, own)
        {
            return Outcome::new(Event::Unchanged, id);
        }
        let previous = begun.clone().next();
        let next = later().map(|(place, id)| (*place, *id, all[*id as usize]));
        let ends = [
            held.and_then(|(_, it)| it.to),
            next.and_then(|(_, _, it)| it.from),
        ];
        let end = ends.into_iter().flatten().min();
        // Of two versions with one start, the one that was made later must be the later.
        let is_taken = previous.is_some_and(|id| all[id as usize].from == as_of);
        let (event, id) = match next {
            Some((place, id, version))
                if !is_taken
                    && version.from == end
                    && !self.differ(&layout.history, version.values, own) =>
            {
                member.line.remove(&place);
                (self.version(id).from, self.version(id).moved_by) = (as_of, row);
                (Event::Backdated, id)
            }
            _ => {
                let to = if held.is_some() {
                    end
                } else {
                    end.or(layout.open_to)
                };
                let goes_on = held.is_none_or(|(_, it)| it.is_current || it.to.is_none());
                let version = Version {
                    is_current: next.is_none() && goes_on,
                    number: member.highest_number.saturating_add(1),
                    ..Version::new(as_of, to, own)
                };
                let event = if next.is_some() {
                    Event::Late
                } else {
                    Event::History
                };
                (event, self.make(version))
            }
        };
        member.add(id, &self.plan.versions[id as usize]);
        self.plan.goes_back |= member.is_backdated;
        member.is_backdated |= event == Event::Backdated;
        self.plan.goes_back |= member.is_backdated && !layout.overwrite_current.is_empty();
        member.last_start = member.last_start.max(as_of);
        if let Some(previous) = previous.map(|id| self.version(id)) {
            if held.is_some() {
                (previous.to, previous.moved_by) = (as_of, row);
            }
            if previous.is_current && layout.current.is_some() {
                (previous.is_current, previous.moved_by) = (false, row);
            }
        }
        Outcome {
            other: held.map_or(NONE, |(id, _)| id),
            before: [held.map(|(_, it)| it.values), None],
            ..Outcome::new(event, id)
        }
    }
}
