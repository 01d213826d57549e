//! The quick way to a decimal's logarithm, in numbers of 96 binary places.

use rowplay_table::Decimal;

const BITS: u32 = 96;
const LN_2: i128 = 0xb17217f7d1cf79abc9e3b398;
const LN_10: i128 = 0x24d763776aaa2b05ba95b58ae;
/// Far more than the last bits of all the terms can add up to.
const DOUBT: u128 = 1 << 10;

/// Its units, rounded to so many places. `None` unless the last of them is sure.
pub fn rounded(number: Decimal, places: u32) -> Option<i128> {
    let units = u64::try_from(number.units())
        .ok()
        .filter(|it| (1..1 << 63).contains(it))?;
    let logarithm = ln(units) - i128::from(number.scale()) * LN_10;
    let power = 10_u128.checked_pow(places).filter(|it| *it < 1 << 80)?;
    let round = |size: u128| product(size, 2 * power).div_ceil(2);
    let size = logarithm.unsigned_abs();
    let low = round(size.saturating_sub(DOUBT));
    (low == round(size + DOUBT)).then_some(logarithm.signum() * low as i128)
}

/// That of the nearest power of two, and twice the series for atanh((n - power) / (n + power)).
fn ln(number: u64) -> i128 {
    let twos = (f64::log2(number as f64)).round() as u32;
    let (number, power) = (u128::from(number), 1 << twos);
    let (above, below) = (number.abs_diff(power) << (BITS / 2), number + power);
    let ratio = ((above / below) << (BITS / 2)) + ((above % below) << (BITS / 2)) / below;
    let (square, mut term, mut odd, mut sum) = (product(ratio, ratio), ratio, 1, 0);
    while term > 0 {
        sum += (term / odd) as i128;
        (term, odd) = (product(term, square), odd + 2);
    }
    i128::from(twos) * LN_2 + if number < power { -2 * sum } else { 2 * sum }
}

/// Rounded down. Each is below 2 to the power 110.
fn product(a: u128, b: u128) -> u128 {
    const HALF: u32 = BITS / 2;
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|it| (it >> HALF, it % (1 << HALF)));
    a_high * b_high + ((a_high * b_low + a_low * b_high + ((a_low * b_low) >> HALF)) >> HALF)
}
