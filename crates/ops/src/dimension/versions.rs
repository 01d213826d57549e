//! The versions of a batch's members, and which of them holds on a date.

use rowplay_table::{Column, RowIndex, Table, Timestamp, Value, in_batches};

use super::rules::Rules;
use crate::groups::{self, Members};

/// No row, or no version.
pub const NONE: u32 = RowIndex::ABSENT;

/// `None` is before any date at a version's start, and after any at its end.
pub type Moment = Option<Timestamp>;

/// Where some attributes' values are.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Stored(u32),
    Arriving(u32),
}

impl Holder {
    /// Gives an arriving row the number that `rows` has for it.
    pub(super) fn renumber(&mut self, rows: &[u32]) {
        if let Holder::Arriving(row) = self {
            *row = rows[*row as usize];
        }
    }
}

#[derive(Clone, Copy)]
pub struct Version {
    pub from: Moment,
    pub to: Moment,
    pub is_current: bool,
    pub is_inferred: bool,
    pub number: i64,
    pub values: Holder,
    /// The last rows to have changed its span, completed it, overwritten it alone, and overwritten
    /// it with its member's other versions.
    pub moved_by: u32,
    pub completed_by: u32,
    pub amended_by: u32,
    pub overwritten_by: u32,
}

impl Version {
    pub fn new(from: Moment, to: Moment, values: Holder) -> Version {
        Version {
            from,
            to,
            is_current: true,
            is_inferred: false,
            number: 1,
            values,
            moved_by: NONE,
            completed_by: NONE,
            amended_by: NONE,
            overwritten_by: NONE,
        }
    }

    pub(super) fn renumber(&mut self, rows: &[u32]) {
        self.values.renumber(rows);
        for row in [
            &mut self.moved_by,
            &mut self.completed_by,
            &mut self.amended_by,
            &mut self.overwritten_by,
        ] {
            *row = rows.get(*row as usize).copied().unwrap_or(NONE);
        }
    }
}

/// The versions that the table has of a batch's members.
pub struct Stored<'a> {
    /// Its first columns are the attributes.
    pub rows: &'a Table,
    /// Each row's member.
    pub members: &'a [u32],
    pub from: Option<&'a Column>,
    pub to: Option<&'a Column>,
    pub number: Option<&'a Column>,
    /// Each with the value that sets it.
    pub current: Option<(&'a Column, Value<'a>)>,
    pub inferred: Option<(&'a Column, Value<'a>)>,
}

/// Each member's stored versions, in the order of their start.
pub(super) struct Timelines {
    members: Members,
    order: Vec<u32>,
}

impl Timelines {
    pub fn read(stored: &Stored, members: usize) -> (Vec<Version>, Timelines) {
        let (from, to, number) = (stored.from, stored.to, stored.number);
        let (current, inferred, len) = (&stored.current, &stored.inferred, stored.rows.len());
        let version = |row: usize| {
            let moment = |column: Option<&Column>| column?.scan(row).as_timestamp();
            let number = number.and_then(|it| it.scan(row).as_decimal()?.to_i64());
            Version {
                is_current: current
                    .as_ref()
                    .is_none_or(|(it, yes)| is_set(it.scan(row), yes)),
                is_inferred: inferred
                    .as_ref()
                    .is_some_and(|(it, yes)| is_set(it.scan(row), yes)),
                number: number.unwrap_or(0),
                ..Version::new(moment(from), moment(to), Holder::Stored(row as u32))
            }
        };
        let mut all = Vec::with_capacity(len);
        in_batches(len, |rows| all.extend(rows.map(version)));
        let members = Members::of_groups(stored.members, members);
        let mut order = Vec::with_capacity(all.len());
        for own in members.iter() {
            let start = order.len();
            order.extend(own);
            order[start..].sort_by_key(|id: &u32| {
                let it = &all[*id as usize];
                (it.from, it.to.is_none(), it.to, it.is_current, it.number)
            });
        }
        (all, Timelines { members, order })
    }

    pub fn of(&self, member: usize) -> &[u32] {
        let range = self.members.range(member);
        &self.order[range.start as usize..range.end as usize]
    }
}

/// A `CHAR` pads its flag with spaces.
fn is_set(value: Value, yes: &Value) -> bool {
    match value.as_text().zip(yes.as_text()) {
        Some((text, yes)) => text.trim_end().eq_ignore_ascii_case(yes),
        None => groups::same(&value, yes),
    }
}

/// The version that holds, among those that have `begun`, the latest first; or two that both do.
#[inline]
pub(super) fn holding(
    rules: &Rules,
    all: &[Version],
    mut begun: impl Iterator<Item = u32>,
    as_of: Moment,
) -> Result<Option<u32>, [u32; 2]> {
    let (has_start, has_end) = (rules.has_start, rules.has_end);
    let holds = |id: &u32| match &all[*id as usize] {
        version if has_start => version.to.is_none() || as_of < version.to,
        version => version.is_current,
    };
    // With nothing to mark its end, a version lasts until the next one.
    let ends_by_itself = match has_start {
        true => has_end,
        false => rules.has_current_flag || !rules.has_number,
    };
    let Some(latest) = begun.next().filter(holds) else {
        return Ok(None);
    };
    match begun.next().filter(|it| ends_by_itself && holds(it)) {
        Some(other) => Err([other, latest]),
        None => Ok(Some(latest)),
    }
}
