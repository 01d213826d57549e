//! Numbers, dates and times as digits, eight at a time.
//!
//! Each function writes at the start of a [`Room`], and gives the length. It may spoil the rest.

use jiff::civil::{Date, DateTime};

/// Enough for any one of them.
pub type Room = [u8; 40];

/// The most places that [`number`] writes.
pub const MOST_PLACES: u8 = 18;

/// Eight digits stand in the bytes of a number, the first in the lowest.
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// `-12.50` for -1250 with two places.
#[inline(always)]
pub fn number(room: &mut Room, units: i64, places: u8) -> usize {
    const ONES: [u64; MOST_PLACES as usize + 1] = {
        let (mut ones, mut places) = ([1; _], 1);
        while places < ones.len() {
            ones[places] = ones[places - 1] * 10;
            places += 1;
        }
        ones
    };
    room[0] = b'-';
    let (start, units) = (usize::from(units < 0), units.unsigned_abs());
    if places == 0 {
        return put(room, start, units, 1);
    }
    if units < EIGHT_DIGITS && places < 8 {
        let digits = eight(units);
        let point = put_eight(room, start, digits, u32::from(places) + 1) - usize::from(places);
        room[point] = b'.';
        let fraction = (digits | ZEROS) >> (64 - 8 * places);
        room[point + 1..][..8].copy_from_slice(&fraction.to_le_bytes());
        return point + 1 + usize::from(places);
    }
    let one = ONES[usize::from(places)];
    let point = put(room, start, units / one, 1);
    room[point] = b'.';
    put(room, point + 1, units % one, places.into())
}

/// `2020-04-01`, for a year that is not negative.
#[inline(always)]
pub fn date(room: &mut Room, date: Date) -> usize {
    let year = date.year() as u64;
    let pairs = (year / 100) | (year % 100) << 16 | (date.month() as u64) << 32;
    let digits = split_pairs(pairs | (date.day() as u64) << 48, SIDE_BY_SIDE) | ZEROS;
    room[..8].copy_from_slice(&digits.to_le_bytes());
    room[5..7].copy_from_slice(&((digits >> 32) as u16).to_le_bytes());
    room[8..10].copy_from_slice(&((digits >> 48) as u16).to_le_bytes());
    (room[4], room[7]) = (b'-', b'-');
    10
}

/// `2020-04-01 09:30:00`, with a fraction only as long as it must be.
#[inline(always)]
pub fn timestamp(room: &mut Room, time: DateTime) -> usize {
    date(room, time.date());
    room[10] = b' ';
    let pairs = time.hour() as u64 | (time.minute() as u64) << 24 | (time.second() as u64) << 48;
    let clock = split_pairs(pairs, AROUND_COLONS) | u64::from_le_bytes(*b"00:00:00");
    room[11..19].copy_from_slice(&clock.to_le_bytes());
    if time.subsec_nanosecond() == 0 {
        return 19;
    }
    room[19] = b'.';
    let end = put(room, 20, time.subsec_nanosecond() as u64, 9);
    end - room[..end]
        .iter()
        .rev()
        .take_while(|it| **it == b'0')
        .count()
}

/// Writes at least so many digits, and gives their end.
#[inline(always)]
fn put(room: &mut Room, at: usize, number: u64, least: u32) -> usize {
    if number >= EIGHT_DIGITS || least > 8 {
        return put_long(room, at, number, least);
    }
    put_eight(room, at, eight(number), least)
}

/// The eight digits of a number that has no more.
#[inline(always)]
fn eight(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    split_pairs(hundreds | (fours - hundreds * 100) << 16, SIDE_BY_SIDE)
}

#[inline(always)]
fn put_eight(room: &mut Room, at: usize, digits: u64, least: u32) -> usize {
    let unwanted = (digits | 1 << (64 - 8 * least)).trailing_zeros() / 8;
    let text = (digits | ZEROS) >> (8 * unwanted);
    room[at..][..8].copy_from_slice(&text.to_le_bytes());
    at + 8 - unwanted as usize
}

#[inline(never)]
fn put_long(room: &mut Room, at: usize, number: u64, least: u32) -> usize {
    let at = put(room, at, number / EIGHT_DIGITS, least.max(9) - 8);
    put(room, at, number % EIGHT_DIGITS, 8)
}

/// Where [`split_pairs`] finds its numbers.
const SIDE_BY_SIDE: u64 = 0x000F_000F_000F_000F;
const AROUND_COLONS: u64 = 0x000F_0000_0F00_000F;

/// Turns each of several numbers below 100 into its two digits.
#[inline(always)]
fn split_pairs(pairs: u64, places: u64) -> u64 {
    let tens = (pairs * 103) >> 10 & places;
    tens | (pairs - tens * 10) << 8
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn written(write: impl Fn(&mut Room) -> usize) -> String {
        let mut room = [0; _];
        let len = write(&mut room);
        String::from_utf8(room[..len].into()).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn numbers_are_written_as_std_writes_them(
            units in prop_oneof![any::<i64>(), Just(i64::MIN)],
            shift in 0..64_u32,
            places in 0..=MOST_PLACES,
        ) {
            let (units, width): (i64, _) = (units >> shift, usize::from(places) + 1);
            let mut want = format!("{:0width$}", units.unsigned_abs());
            want.insert(want.len() - usize::from(places), '.');
            let sign = if units < 0 { "-" } else { "" };
            let want = [sign, want.trim_end_matches('.')].concat();
            prop_assert_eq!(written(|room| number(room, units, places)), want);
        }

        #[test]
        fn times_are_written_as_jiff_writes_them(
            (year, month, day) in (0..=9999_i16, 1..=12_i8, 1..=28_i8),
            (hour, minute, second) in (0..24_i8, 0..60_i8, 0..60_i8),
            (fraction, zeros) in (0..1_000_000_000, 0..=9_u32),
        ) {
            let fraction = fraction - fraction % 10_i32.pow(zeros);
            let time = Date::constant(year, month, day).at(hour, minute, second, fraction);
            let want = time.to_string().replace('T', " ");
            prop_assert_eq!(written(|room| timestamp(room, time)), want);
        }
    }
}
