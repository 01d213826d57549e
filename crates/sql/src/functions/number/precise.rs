//! PostgreSQL's roots, powers, logarithms and variances of decimals, to the places that it gives.
//!
//! It aims at 16 digits, by a guess at the result's size, and never gives fewer places than it was given.

use std::f64::consts::LOG10_E;

use num_bigint::{BigInt, Sign};
use rowplay_expr::kernels::aggregate::Variance;
use rowplay_table::Decimal;

use super::short_ln;
use crate::{functions::arithmetic::places_of_quotient, session::Session};

/// The binary places that exponentials and logarithms are worked out in: about 96 decimal ones.
const BITS: u32 = 320;
/// Whole powers up to this one are exact, so that a last 5 is rounded as it should be.
const MOST_EXACT_POWER: i128 = 200;

/// A result before it is rounded.
pub struct Quotient {
    dividend: BigInt,
    /// Above zero.
    divisor: BigInt,
    places: u32,
}

impl Quotient {
    fn new(dividend: BigInt, divisor: BigInt, places: u32) -> Quotient {
        let (sign, divisor) = divisor.into_parts();
        Quotient {
            dividend: if sign == Sign::Minus {
                -dividend
            } else {
                dividend
            },
            divisor: divisor.into(),
            places,
        }
    }

    /// Of a number with [`BITS`] binary places.
    fn fixed(number: BigInt, places: u32) -> Quotient {
        Quotient::new(number, one(), places)
    }

    /// Rounded half away from zero.
    fn units(&self, places: u32) -> BigInt {
        let doubled = &self.dividend * ten_to(places) * 2_u8 / &self.divisor;
        let away: i8 = if doubled.sign() == Sign::Minus { -1 } else { 1 };
        (doubled + away) / 2_u8
    }

    /// The same if they fit, and mostly without long numbers.
    fn short_units(&self, places: u32) -> Option<i128> {
        let short = |number: &BigInt| i128::try_from(number).ok();
        let power = 10_i128.checked_pow(places)?;
        match (short(&self.dividend), short(&self.divisor)) {
            (Some(units), Some(divisor)) if divisor == power => Some(units),
            _ => short(&self.units(places)),
        }
    }

    /// With as many of its places as there is room for. `None` if it is too large even without them.
    pub fn rounded(self, session: &Session) -> Option<Decimal> {
        let most = self.places.min(Decimal::MAX_DIGITS.into());
        let with = |places: u32| Decimal::new(self.short_units(places)?, places as u8);
        let result = (0..=most).rev().find_map(with)?;
        Some(session.noted(result, self.places))
    }
}

pub fn sqrt(number: Decimal) -> Option<Quotient> {
    let group = weight(number).div_euclid(4);
    let places = places(2 * group + 1, &[number]);
    (number.units() >= 0).then(|| root(number.units().into(), number.scale().into(), places))
}

pub fn exp(exponent: Decimal) -> Option<Quotient> {
    let places = places((exponent.to_f64() * LOG10_E) as i32, &[exponent]);
    Some(Quotient::fixed(fixed_exp(&fixed(exponent))?, places))
}

pub fn ln(number: Decimal) -> Option<Quotient> {
    let places = places(weight_of_ln(number), &[number]);
    match short_ln::rounded(number, places) {
        Some(units) => Some(Quotient::new(units.into(), ten_to(places), places)),
        None => Some(Quotient::fixed(fixed_ln(number)?, places)),
    }
}

pub fn log(base: Decimal, number: Decimal) -> Option<Quotient> {
    let (dividend, divisor) = (fixed_ln(number)?, fixed_ln(base)?);
    let places = places(weight_of_ln(number) - weight_of_ln(base), &[base, number]);
    (base != 1.into()).then(|| Quotient::new(dividend, divisor, places))
}

pub fn power(base: Decimal, exponent: Decimal) -> Option<Quotient> {
    let whole = Some(exponent.normalized()).filter(|it| it.scale() == 0);
    let whole = whole.map(Decimal::units);
    let size = if base < 0.into() {
        whole.map(|_| -base)?
    } else {
        base
    };
    let places = match whole.map(i32::try_from) {
        Some(Ok(_)) => places(0, &[base]),
        _ if base.is_zero() => places(0, &[]),
        _ => places(
            (size.to_f64().log10() * exponent.to_f64()) as i32,
            &[base, exponent],
        ),
    };
    if base.is_zero() && !exponent.is_zero() {
        return (exponent.units() > 0).then(|| Quotient::fixed(BigInt::ZERO, places));
    }
    if let Some(times) = whole.filter(|it| it.abs() <= MOST_EXACT_POWER) {
        let parts = [base.units().into(), ten_to(base.scale().into())];
        let [above, below] = parts.map(|it: BigInt| it.pow(times.unsigned_abs() as u32));
        return Some(match times {
            ..0 => Quotient::new(below, above, places),
            _ => Quotient::new(above, below, places),
        });
    }
    let result =
        fixed_exp(&(fixed_ln(size)? * exponent.units() / ten_to(exponent.scale().into())))?;
    let is_negative = size != base && whole.is_some_and(|it| it % 2 != 0);
    Some(Quotient::fixed(
        if is_negative { -result } else { result },
        places,
    ))
}

/// What an exact variance needs to know of some decimals.
#[derive(Clone, Default)]
pub struct Sums {
    count: u32,
    /// The most places that any of them has.
    scale: u32,
    units: BigInt,
    squares: BigInt,
}

impl Sums {
    pub fn of(number: Decimal) -> Sums {
        let units = BigInt::from(number.units());
        Sums {
            count: 1,
            scale: number.scale().into(),
            squares: &units * &units,
            units,
        }
    }

    pub fn merged(self, other: Sums) -> Sums {
        let (mut finer, mut coarser) = match self.scale < other.scale {
            true => (other, self),
            false => (self, other),
        };
        if coarser.scale < finer.scale {
            coarser.units *= ten_to(finer.scale - coarser.scale);
            coarser.squares *= ten_to(2 * (finer.scale - coarser.scale));
        }
        finer.count += coarser.count;
        finer.units += coarser.units;
        finer.squares += coarser.squares;
        finer
    }

    /// `None` for no numbers, and for a sample of one.
    pub fn variance(&self, variance: Variance) -> Option<Quotient> {
        let degrees = self
            .count
            .checked_sub((variance == Variance::Sample).into());
        let pairs = u64::from(self.count) * u64::from(degrees.filter(|it| *it > 0)?);
        let spread = &self.squares * self.count - &self.units * &self.units;
        let scale = 2 * self.scale;
        let places = match spread.sign() {
            Sign::Plus => {
                let groups = [first_group(&spread, scale), first_group(&pairs.into(), 0)];
                places_of_quotient(groups).max(scale)
            }
            _ => 0,
        };
        Some(Quotient::new(spread, ten_to(scale) * pairs, places))
    }

    /// The root of the variance as it would be shown.
    pub fn deviation(&self, variance: Variance) -> Option<Quotient> {
        let variance = self.variance(variance)?;
        let places = variance.places;
        Some(root(variance.units(places), places, places))
    }
}

/// The place and value of a number's first group of four digits.
fn first_group(units: &BigInt, scale: u32) -> (i32, u128) {
    let digits = units.to_string();
    let weight = digits.len() as i32 - scale as i32 - 1;
    let group = &format!("{digits:0<4}")[..=weight.rem_euclid(4) as usize];
    (weight.div_euclid(4), group.parse().unwrap_or(0))
}

/// For a result whose first digit is thought to be worth ten to the power `weight`.
fn places(weight: i32, given: &[Decimal]) -> u32 {
    let wanted = 16_i32.saturating_sub(weight).max(0) as u32;
    given
        .iter()
        .map(|it| it.scale().into())
        .fold(wanted, u32::max)
}

fn weight(number: Decimal) -> i32 {
    if number.is_zero() {
        0
    } else {
        number.magnitude() - 1
    }
}

fn weight_of_ln(number: Decimal) -> i32 {
    // Near 1, the logarithm is about the distance from it.
    let is_near = |it: &Decimal| it.to_f64().abs() <= 0.1;
    match number.checked_sub(1.into()).filter(is_near) {
        Some(distance) => weight(distance),
        None => number.to_f64().ln().abs().log10() as i32,
    }
}

/// Of a number with no more than `places`. One place more decides the rounding.
fn root(units: BigInt, scale: u32, places: u32) -> Quotient {
    let square = units * ten_to(2 * (places + 1) - scale);
    match u128::try_from(&square) {
        Ok(short) if places <= Decimal::MAX_DIGITS.into() => {
            Quotient::new(((short.isqrt() + 5) / 10).into(), ten_to(places), places)
        }
        _ => Quotient::new(square.sqrt(), ten_to(places + 1), places),
    }
}

fn ten_to(power: u32) -> BigInt {
    (10_u128.checked_pow(power)).map_or_else(|| BigInt::from(10).pow(power), BigInt::from)
}

fn one() -> BigInt {
    BigInt::from(1) << BITS
}

fn fixed(number: Decimal) -> BigInt {
    (BigInt::from(number.units()) << BITS) / ten_to(number.scale().into())
}

/// By Taylor's series for a small part of the exponent, and then squaring.
/// `None` if it is far too large for a decimal.
fn fixed_exp(exponent: &BigInt) -> Option<BigInt> {
    const HALVINGS: u32 = 15;
    if exponent.bits() > u64::from(BITS) + 7 {
        return (exponent.sign() == Sign::Minus).then_some(BigInt::ZERO);
    }
    let (mut sum, mut term, mut count) = (BigInt::ZERO, one(), 0_u32);
    while term != BigInt::ZERO {
        count += 1;
        sum += &term;
        term = ((term * exponent) >> (BITS + HALVINGS)) / count;
    }
    Some((0..HALVINGS).fold(sum, |power, _| (&power * &power) >> BITS))
}

/// A float's logarithm, and the series for what that leaves over.
fn fixed_ln(number: Decimal) -> Option<BigInt> {
    const GUESSED_BITS: u32 = 50;
    let float = Some(number.to_f64()).filter(|it| *it > 0.0)?;
    let guess = (float.ln() * (1_u64 << GUESSED_BITS) as f64) as i64;
    let mut sum = BigInt::from(guess) << (BITS - GUESSED_BITS);
    let ratio = fixed_exp(&-&sum)? * number.units() / ten_to(number.scale().into());
    let (short, mut power) = (one() - ratio, one());
    for count in 1..=7_u32 {
        power = (power * &short) >> BITS;
        sum -= &power / count;
    }
    Some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_logarithm_is_the_long_one_rounded() {
        let (mut random, mut answered) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let units = 1 + i128::from(random.u64(..) >> random.u32(1..64));
            let (number, places) = (
                Decimal::new(units, random.u8(..20)).unwrap(),
                random.u32(..22),
            );
            if let Some(short) = short_ln::rounded(number, places) {
                let long = Quotient::fixed(fixed_ln(number).unwrap(), places);
                assert_eq!(BigInt::from(short), long.units(places), "{number}");
                answered += 1;
            }
        }
        assert!(answered > 1900);
    }
}
