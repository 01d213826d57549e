//! Dates and timestamps, which have no time zone and run from year 1 to 9999.

use std::{cell::Cell, rc::Rc};

use jiff::civil::Time;
pub use jiff::civil::{Date, DateTime as Timestamp};

/// The time that a run started, which notes whether anyone looked.
///
/// A result that never read the clock stays cached from one run to the next. Clones share the note.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    now: Timestamp,
    utc: Timestamp,
    read: Rc<Cell<bool>>,
}

impl Clock {
    pub fn new(now: Timestamp, utc: Timestamp) -> Clock {
        let read = Rc::default();
        Clock { now, utc, read }
    }

    /// The same moment, not yet read.
    pub fn unread(&self) -> Clock {
        Clock::new(self.now, self.utc)
    }

    pub fn now(&self) -> Timestamp {
        self.read.set(true);
        self.now
    }

    pub fn utc(&self) -> Timestamp {
        self.read.set(true);
        self.utc
    }

    /// Whether what was worked out with this clock still holds under `other`.
    pub fn agrees_with(&self, other: &Clock) -> bool {
        !self.read.get() || (self.now, self.utc) == (other.now, other.utc)
    }
}

/// The date, if it exists.
#[inline]
pub fn date(year: i64, month: i64, day: i64) -> Option<Date> {
    let year = i16::try_from(year).ok().filter(|year| *year >= 1)?;
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Reads `2020-04-01`.
#[inline]
pub fn parse_date(text: &str) -> Option<Date> {
    date_in(text.as_bytes())
}

#[inline(always)]
pub(crate) fn date_in(bytes: &[u8]) -> Option<Date> {
    let (century, rest) = bytes.split_first_chunk::<2>()?;
    let [year, month, day] = pairs(rest, b'-')?;
    date(digits(century)? * 100 + year, month, day)
}

/// Reads `09:30`, `9:30:00` or `09:30:00.125`.
#[inline]
pub fn parse_time(text: &str) -> Option<Time> {
    clock_in(text.as_bytes()).or_else(|| parse_any_time(text))
}

/// The quick way for `09:30:00`.
#[inline(always)]
fn clock_in(bytes: &[u8]) -> Option<Time> {
    let [hour, minute, second] = pairs(bytes, b':')?;
    Time::new(hour as i8, minute as i8, second as i8, 0).ok()
}

/// The quick way for `2020-04-01 09:30:00`.
#[inline(always)]
pub(crate) fn timestamp_in(bytes: &[u8]) -> Option<Timestamp> {
    match bytes.split_at_checked(10)? {
        (day, [b' ' | b'T', clock @ ..]) => Some(date_in(day)?.to_datetime(clock_in(clock)?)),
        _ => None,
    }
}

fn parse_any_time(text: &str) -> Option<Time> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let (hour, minute, second) = match clock.as_bytes() {
        [hour @ .., b':', m1, m2, b':', s1, s2] => (hour, [*m1, *m2], [*s1, *s2]),
        [hour @ .., b':', m1, m2] if clock == text => (hour, [*m1, *m2], *b"00"),
        _ => return None,
    };
    let part = |bytes: &[u8]| i8::try_from(digits(bytes)?).ok();
    let nanoseconds = digits(fraction.as_bytes())? * 10_i64.pow(9 - fraction.len() as u32);
    Time::new(
        part(hour)?,
        part(&minute)?,
        part(&second)?,
        nanoseconds as i32,
    )
    .ok()
}

/// Reads a date, alone or followed by a space or `T` and a time.
pub fn parse_timestamp(text: &str) -> Option<Timestamp> {
    let (day, time) = text.split_at_checked(10)?;
    let time = match time {
        "" => Time::midnight(),
        _ => parse_time(time.strip_prefix([' ', 'T'])?)?,
    };
    Some(parse_date(day)?.to_datetime(time))
}

/// The numbers in the likes of `09:30:00`, all read at once.
#[inline(always)]
fn pairs(bytes: &[u8], between: u8) -> Option<[i64; 3]> {
    let word = u64::from_le_bytes;
    let pattern = [b'0', b'0', between, b'0', b'0', between, b'0', b'0'];
    let digits = word(bytes.try_into().ok()?) ^ word(pattern);
    // This takes a byte that is more than it may be past 127.
    let lift = word([9, 9, 0, 9, 9, 0, 9, 9].map(|most| 127 - most));
    let is_sound = (digits.wrapping_add(lift) | digits) & word([128; 8]) == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    is_sound.then(|| [0, 24, 48].map(|shift| i64::from((pairs >> shift) as u8)))
}

/// The value of one to nine digits.
#[inline(always)]
pub(crate) fn digits(bytes: &[u8]) -> Option<i64> {
    let valid = (1..=9).contains(&bytes.len()) && bytes.iter().all(u8::is_ascii_digit);
    valid.then(|| bytes.iter().fold(0, |n, b| n * 10 + i64::from(b - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iso_spellings_are_read() {
        let read = |text| parse_timestamp(text).map(|time| time.to_string());
        assert_eq!(read("2020-02-29").unwrap(), "2020-02-29T00:00:00");
        assert_eq!(read("2020-04-01T9:30").unwrap(), "2020-04-01T09:30:00");
        assert_eq!(
            read("2020-04-01 09:30:05.25").unwrap(),
            "2020-04-01T09:30:05.25"
        );
        for wrong in [
            "2021-02-29",
            "0000-01-01",
            "2020-04-01 24:00",
            "2020-04-01T09:30Z",
        ] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn only_a_clock_that_was_read_goes_stale() {
        let later = parse_timestamp("2020-04-01").unwrap();
        let (clock, later) = (Clock::default(), Clock::new(later, later));
        assert!(clock.agrees_with(&later));
        clock.clone().now();
        assert!(!clock.agrees_with(&later));
    }
}
