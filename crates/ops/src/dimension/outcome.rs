//! What became of each row.

use rowplay_table::in_batches;

use super::versions::{Holder, NONE};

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

    pub(super) fn overlap([other, version]: [u32; 2]) -> Outcome {
        Outcome {
            other,
            ..Outcome::new(Event::Failed(Fault::Overlap), version)
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.event, Event::Failed(_))
    }

    /// Whether its member, or a version for its date, was not there.
    pub fn has_missed(&self) -> bool {
        matches!(
            self.event,
            Event::New | Event::Inferred | Event::Missed | Event::Failed(Fault::Missed)
        )
    }

    pub fn makes_version(&self) -> bool {
        matches!(
            self.event,
            Event::New | Event::History | Event::Late | Event::Inferred
        )
    }
}

/// What [`changes`] numbers.
pub const CHANGES: [&str; 4] = ["new", "history", "overwritten", "unchanged"];

pub fn failed_rows(outcomes: &[Outcome]) -> Vec<u32> {
    rows_where(outcomes, Outcome::has_failed)
}

pub fn missed_rows(outcomes: &[Outcome]) -> Vec<u32> {
    rows_where(outcomes, Outcome::has_missed)
}

/// The rows that made a version.
pub fn making_rows(outcomes: &[Outcome]) -> Vec<u32> {
    rows_where(outcomes, Outcome::makes_version)
}

/// For each row that has not failed, its version, or else `unknown`, which is past them all.
pub fn versions(outcomes: &[Outcome], unknown: u32) -> Vec<u32> {
    of_passed(outcomes, |it| it.version.min(unknown))
}

/// For each row that has not failed, the place of its word in [`CHANGES`].
pub fn changes(outcomes: &[Outcome]) -> Vec<u32> {
    of_passed(outcomes, |it| match it.event {
        Event::New => 0,
        Event::History | Event::Late => 1,
        Event::Unchanged => 3,
        _ => 2,
    })
}

/// For each row of a lookup that has not failed, the stored version that it found.
pub fn stored_versions(outcomes: &[Outcome]) -> Vec<u32> {
    of_passed(outcomes, |it| match it.before[0] {
        Some(Holder::Stored(row)) => row,
        _ => NONE,
    })
}

fn rows_where(outcomes: &[Outcome], is_it: impl Fn(&Outcome) -> bool) -> Vec<u32> {
    let mut rows = Vec::new();
    in_batches(outcomes.len(), |batch| {
        rows.extend(
            batch
                .filter(|row| is_it(&outcomes[*row]))
                .map(|row| row as u32),
        )
    });
    rows
}

fn of_passed(outcomes: &[Outcome], number: impl Fn(&Outcome) -> u32) -> Vec<u32> {
    let mut numbers = Vec::with_capacity(outcomes.len());
    in_batches(outcomes.len(), |batch| {
        numbers.extend(
            outcomes[batch]
                .iter()
                .filter(|it| !it.has_failed())
                .map(&number),
        )
    });
    numbers
}
