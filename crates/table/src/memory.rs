//! Counts the bytes that tables hold, so that work is refused before it exhausts the memory.
//!
//! Tables never leave their thread, so each thread keeps its own count.

use std::cell::Cell;

use crate::{Date, Decimal, Timestamp, Type};

thread_local! {
    static LIMIT: Cell<usize> = const { Cell::new(2 << 30) };
    static IN_USE: Cell<usize> = const { Cell::new(0) };
    static WAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

pub fn set_limit(bytes: usize) {
    LIMIT.set(bytes);
}

/// For work that may not be refused half way.
pub fn without_limit<T>(work: impl FnOnce() -> T) -> T {
    let limit = LIMIT.replace(usize::MAX);
    let done = work();
    LIMIT.set(limit);
    done
}

pub fn in_use() -> usize {
    IN_USE.get()
}

pub(crate) fn has_room(bytes: usize) -> bool {
    bytes.saturating_add(in_use()) <= LIMIT.get()
}

/// Whether a copy that only saves time leaves a quarter of the limit to what cannot do without.
pub(crate) fn can_spare(bytes: usize) -> bool {
    has_room(bytes.saturating_add(LIMIT.get() / 4))
}

/// Refuses this many more bytes, if they would pass the limit.
pub fn allow(bytes: usize) -> Result<(), String> {
    allow_alone(bytes.saturating_add(in_use()))
}

/// Refuses this many bytes, if they would pass the limit by themselves.
pub fn allow_alone(bytes: usize) -> Result<(), String> {
    if bytes <= LIMIT.get() {
        return Ok(());
    }
    WAS_REFUSED.set(true);
    Err(refusal())
}

/// Why something was refused since the last call, if anything was. A refusal may have been taken
/// for the fault of one row, or kept as a result, and it is neither.
pub fn take_refusal() -> Option<String> {
    WAS_REFUSED.replace(false).then(refusal)
}

fn refusal() -> String {
    let limit = match LIMIT.get() >> 20 {
        megabytes if megabytes % 1024 == 0 => format!("{} GB", megabytes / 1024),
        megabytes => format!("{megabytes} MB"),
    };
    format!("this would take the tables past their limit of {limit} of memory")
}

/// What this many rows of these types take, besides the letters of their text.
pub fn size(rows: usize, types: impl IntoIterator<Item = Type>) -> usize {
    let cell = |ty| match ty {
        Type::Boolean => 1,
        // A column of NULLs takes its type from a later step.
        Type::Integer | Type::Float | Type::Text(_) | Type::Null => 8,
        Type::Decimal(_) => size_of::<Decimal>(),
        Type::Date => size_of::<Date>(),
        Type::Timestamp => size_of::<Timestamp>(),
    };
    let with_null_flag = |ty| cell(ty) + 1;
    rows.saturating_mul(types.into_iter().map(with_null_flag).sum())
}

/// Bytes that count as in use until it is dropped.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Charge(usize);

impl Charge {
    pub fn new(bytes: usize) -> Charge {
        IN_USE.set(in_use() + bytes);
        Charge(bytes)
    }

    /// Makes it at least this large, unless that would pass the limit.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), String> {
        if bytes > self.0 {
            // In steps, so that the limit is seldom looked at.
            let bytes = bytes + bytes / 16;
            allow(bytes - self.0)?;
            *self = Charge::new(bytes);
        }
        Ok(())
    }
}

impl Clone for Charge {
    fn clone(&self) -> Charge {
        Charge::new(self.0)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        IN_USE.set(in_use() - self.0);
    }
}
