//! What each row of a member does to its versions, having seen the rows before it.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
};

use rowplay_table::{Table, Value};

use super::{
    Arrivals, Plan,
    outcome::{Event, Fault, Outcome},
    rules::{Attributes, OnMiss, Rules},
    versions::{Holder, Moment, NONE, Version, holding},
};
use crate::groups;

/// It numbers rows by their place in `arrivals`, which has them member by member.
pub(super) struct Planner<'a> {
    pub rules: &'a Rules,
    pub arrivals: &'a Arrivals,
    /// Its first columns are the attributes.
    pub stored: &'a Table,
    /// Those of the latest rows, which are yet to be put in their places.
    pub outcomes: Vec<Outcome>,
    pub plan: Plan,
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
    #[inline]
    fn as_of(&self, row: usize) -> Moment {
        self.arrivals.dates.as_ref()?.scan(row).as_timestamp()
    }

    fn lacks_date(&self, as_of: Moment) -> bool {
        self.arrivals.dates.is_some() && as_of.is_none()
    }

    #[inline(always)]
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

    #[inline]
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

    /// `stored` has the numbers of its versions, and those versions.
    pub fn look_up_member(
        &mut self,
        stored: (&[u32], &[Version]),
        rows: Range<u32>,
        on_miss: OnMiss,
    ) {
        let mut inferred = NONE;
        for row in rows {
            let outcome = self.look_up(row as usize, stored, &mut inferred, on_miss);
            self.outcomes.push(outcome);
        }
    }

    #[inline]
    fn look_up(
        &mut self,
        row: usize,
        (stored, line): (&[u32], &[Version]),
        inferred: &mut u32,
        on_miss: OnMiss,
    ) -> Outcome {
        let (rules, as_of) = (self.rules, self.as_of(row));
        let begun = &stored[..line.partition_point(|it| it.from <= as_of)];
        let (id, places) = (|at: u32| stored[at as usize], 0..begun.len() as u32);
        let held = holding(rules, line, places.rev(), as_of);
        let is_dated = !self.lacks_date(as_of);
        let has_key = || self.arrivals.keys.row(row).any(|it| !it.is_null());
        match (held.map(|it| it.map(id)).map_err(|it| it.map(id)), on_miss) {
            (Ok(Some(found)), _) if is_dated => Outcome {
                before: [Some(Holder::Stored(found)), None],
                ..Outcome::new(Event::Found, found)
            },
            (Err(both), _) if is_dated => Outcome::overlap(both),
            (_, OnMiss::Error) => Outcome::failed(Fault::Missed),
            (_, OnMiss::Key) => Outcome::new(Event::Missed, NONE),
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
                    ..Version::new(rules.inferred_from, rules.open_to, values)
                });
                Outcome::new(Event::Inferred, *inferred)
            }
        }
    }

    pub fn update_member(&mut self, stored: &[u32], rows: Range<u32>) {
        // Where the keys are all that there is, they are a combination of values, and NULL is one.
        let arrivals = self.arrivals;
        let mut key = arrivals.keys.row(rows.start as usize);
        if !arrivals.attributes.columns().is_empty() && key.any(|it| it.is_null()) {
            return self
                .outcomes
                .extend(rows.map(|_| Outcome::failed(Fault::Null)));
        }
        let mut member = Member::default();
        for id in stored {
            member.add(*id, &self.plan.versions[*id as usize]);
        }
        for row in rows {
            let outcome = self.update(&mut member, row);
            self.outcomes.push(outcome);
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
        let (rules, own, as_of) = (self.rules, Holder::Arriving(row), self.as_of(row as usize));
        let is_null = |at: &usize| self.value(own, *at).is_null();
        if self.lacks_date(as_of) || rules.required.iter().any(is_null) {
            return Outcome::failed(Fault::Null);
        }
        let Some((_, &latest)) = member.line.last_key_value() else {
            let version = Version::new(rules.first_from.or(as_of), rules.open_to, own);
            let id = self.make(version);
            member.add(id, &version);
            member.last_start = version.from;
            return Outcome::new(Event::New, id);
        };
        let values = self.version(latest).values;
        let overwritten = member.overwritten_by.map_or(values, Holder::Arriving);
        let overwrites = self.differ(&rules.overwrite, overwritten, own);
        let mut outcome = if self.is_inferred(member, latest) {
            self.complete(latest, row)
        } else if self.differ(&rules.fixed, values, own) {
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
        if self.differ(&self.rules.overwrite_current, before, Holder::Arriving(row)) {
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
        if self.rules.has_inferred_flag {
            return version.is_inferred;
        }
        member.line.len() == 1
            && version.from == self.rules.inferred_from
            && version.is_current
            && !self.rules.without_default.is_empty()
            && self.rules.without_default.iter().all(is_null)
    }

    fn complete(&mut self, id: u32, row: u32) -> Outcome {
        let (own, version) = (Holder::Arriving(row), *self.version(id));
        let kept = 0..self.rules.overwrite.start;
        if !version.is_inferred && !self.differ(&kept, version.values, own) {
            return Outcome::new(Event::Unchanged, id);
        }
        let version = self.version(id);
        (version.values, version.completed_by, version.is_inferred) = (own, row, false);
        Outcome::new(Event::Completed, id)
    }

    /// Gives the row's date a version with the row's values.
    fn keep_history(&mut self, member: &mut Member, row: u32, as_of: Moment) -> Outcome {
        let (rules, own, all) = (self.rules, Holder::Arriving(row), &self.plan.versions);
        // Most rows repeat the latest version, which then need not be searched for.
        let latest_first = member.line.values().rev().copied();
        if let Some(latest) = latest_first.clone().next()
            && all[latest as usize].from <= as_of
            && holding(rules, all, latest_first, as_of) == Ok(Some(latest))
            && !self.differ(&rules.history, all[latest as usize].values, own)
        {
            return Outcome::new(Event::Unchanged, latest);
        }
        let now = (as_of, u32::MAX);
        let begun = member.line.range(..=now).rev().map(|(_, id)| *id);
        let held = match holding(rules, all, begun.clone(), as_of) {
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
            && !self.differ(&rules.history, version.values, own)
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
                    && !self.differ(&rules.history, version.values, own) =>
            {
                member.line.remove(&place);
                (self.version(id).from, self.version(id).moved_by) = (as_of, row);
                (Event::Backdated, id)
            }
            _ => {
                let to = if held.is_some() {
                    end
                } else {
                    end.or(rules.open_to)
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
        self.plan.goes_back |= member.is_backdated && !rules.overwrite_current.is_empty();
        member.last_start = member.last_start.max(as_of);
        if let Some(previous) = previous.map(|id| self.version(id)) {
            if held.is_some() {
                (previous.to, previous.moved_by) = (as_of, row);
            }
            if previous.is_current && rules.has_current_flag {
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
