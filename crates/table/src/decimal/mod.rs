mod fitted;

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    ops::Neg,
};

use ethnum::I256;
pub use fitted::Rest;

use crate::digits::{self, Room};

/// An exact number of up to 38 digits: `units` divided by ten to the power `scale`.
///
/// Each value keeps the places that it was written with, and compares by value: 1.50 equals 1.5.
/// Arithmetic gives `None` where the result has too many digits.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed)] // 17 bytes a row, not 32
pub struct Decimal {
    units: i128,
    scale: u8,
}

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = powers[n - 1] * 10;
        n += 1;
    }
    powers
};

impl Decimal {
    pub const MAX_DIGITS: u8 = 38;
    /// Where products and quotients are rounded, unless an operand has more places.
    const ROUNDED_PLACES: u8 = 12;
    /// How many digits they keep at least, however small they are.
    const KEPT_DIGITS: i32 = 6;

    #[inline]
    pub fn new(units: i128, scale: u8) -> Option<Decimal> {
        let limit = POWERS_OF_TEN[usize::from(Self::MAX_DIGITS)].unsigned_abs();
        (units.unsigned_abs() < limit && scale <= Self::MAX_DIGITS)
            .then_some(Decimal { units, scale })
    }

    #[inline]
    pub fn units(self) -> i128 {
        self.units
    }

    #[inline]
    pub fn scale(self) -> u8 {
        self.scale
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.units() == 0
    }

    /// How many digits `units` has.
    #[inline]
    pub fn digits(self) -> u8 {
        let units = self.units().unsigned_abs();
        let log = u64::try_from(units).map_or_else(|_| units.checked_ilog10(), u64::checked_ilog10);
        log.map_or(0, |log| log as u8 + 1)
    }

    /// The digits of `units`, with zeros after them to make 38.
    pub fn padded_digits(self) -> u128 {
        let padding = POWERS_OF_TEN[usize::from(Self::MAX_DIGITS - self.digits())];
        self.units().unsigned_abs() * padding.unsigned_abs()
    }

    /// Reads `-12.50`, `.5` or `1.2e3`, with nothing around it.
    pub fn parse(text: &str) -> Option<Decimal> {
        let (text, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&text[..at], text[at + 1..].parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, places) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = whole.bytes().chain(places.bytes()).map(|byte| {
            let digit = byte.wrapping_sub(b'0');
            (digit < 10).then_some(digit)
        });
        let units = match whole.len() + places.len() {
            0 => return None,
            // 128-bit multiplication is slow in wasm.
            1..=18 => i128::from(digits.try_fold(0, |n, digit| Some(n * 10 + i64::from(digit?)))?),
            _ => digits.try_fold(0_i128, |n, digit| {
                n.checked_mul(10)?.checked_add(digit?.into())
            })?,
        };
        let units = if text.starts_with('-') { -units } else { units };
        let scale = places.len() as i64 - i64::from(exponent);
        if scale >= 0 {
            Decimal::new(units, scale.try_into().ok()?)
        } else {
            Decimal::new(units.checked_mul(*POWERS_OF_TEN.get(-scale as usize)?)?, 0)
        }
    }

    /// The float's first 15 significant digits, without trailing zeros.
    pub fn from_f64(float: f64) -> Option<Decimal> {
        Decimal::by_scaling(float).or_else(|| Decimal::by_printing(float))
    }

    /// `None` where scaling the float to 15 whole digits leaves a doubt about the last.
    fn by_scaling(float: f64) -> Option<Decimal> {
        // These powers are exact as floats, and rounding a product never takes it across a half.
        let scaled = |scale: u8| float * POWERS_OF_TEN[usize::from(scale)] as i64 as f64;
        let scale = (0..=18).find(|scale| scaled(*scale).abs() >= 1e14)?;
        let (exact, units) = (scaled(scale), scaled(scale).round_ties_even());
        let is_sure = units.abs() > 1e14 && units.abs() < 1e15 && (exact - units).abs() < 0.5;
        let units = (units as i64).into();
        is_sure.then(|| Decimal { units, scale }.normalized())
    }

    fn by_printing(float: f64) -> Option<Decimal> {
        let exact = Decimal::parse(&format!("{float:.14e}"));
        // A tiny float has digits past the last place that a decimal can hold.
        let rounded = || Decimal::parse(&format!("{float:.38}")).filter(|_| float.abs() < 1.0);
        exact.or_else(rounded).map(Decimal::normalized)
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        if self.units().unsigned_abs() < 1 << 53 && self.scale <= 18 {
            // Both are exact as floats, so the division rounds once.
            self.units() as i64 as f64 / POWERS_OF_TEN[usize::from(self.scale)] as i64 as f64
        } else {
            self.to_string().parse().unwrap_or(f64::NAN)
        }
    }

    /// Orders this against the number that its nearest float stands for: the one of 15 digits
    /// that gives the float, as 0.1 does; or else its exact value if it is whole, and its shortest
    /// digits if not.
    pub(crate) fn cmp_with_nearest(self, float: f64) -> Ordering {
        if self.units().unsigned_abs() < 10_u128.pow(15) {
            return Ordering::Equal;
        }
        let short = Decimal::from_f64(float).filter(|short| short.to_f64() == float);
        let meant = short.or_else(|| match float.fract() == 0.0 {
            true => Decimal::new(float as i128, 0),
            false => Decimal::parse(&float.to_string()),
        });
        // A tiny float may have more places than any decimal, and then equals none.
        meant.map_or(0.0_f64.total_cmp(&float), |meant| self.cmp(&meant))
    }

    /// Rounded half away from zero.
    pub fn to_i64(self) -> Option<i64> {
        self.rescale(0)?.units().try_into().ok()
    }

    /// Without trailing zeros after the point.
    pub fn normalized(self) -> Decimal {
        let (mut units, mut scale) = (self.units(), self.scale);
        for zeros in [32, 16, 8, 4, 2, 1] {
            // Each zero is one in binary too, which spares most divisions.
            if zeros <= scale
                && u32::from(zeros) <= units.trailing_zeros()
                && let (fewer, 0) = divide(units, POWERS_OF_TEN[usize::from(zeros)])
            {
                (units, scale) = (fewer, scale - zeros);
            }
        }
        Decimal { units, scale }
    }

    /// With exactly `scale` places: padded with zeros, or rounded half away from zero.
    #[inline]
    pub fn rescale(self, scale: u8) -> Option<Decimal> {
        let factor = *POWERS_OF_TEN.get(usize::from(scale.abs_diff(self.scale)))?;
        match scale.cmp(&self.scale) {
            Ordering::Equal => Some(self),
            Ordering::Greater => Decimal::new(multiply(self.units(), factor)?, scale),
            Ordering::Less => self.round(scale.into()),
        }
    }

    /// With at most `places` places, half away from zero. Negative places round to tens and so on.
    pub fn round(self, places: i32) -> Option<Decimal> {
        self.shorten(places, true)
    }

    /// As [`Decimal::round`], but toward zero.
    pub fn truncate(self, places: i32) -> Option<Decimal> {
        self.shorten(places, false)
    }

    fn shorten(self, places: i32, rounds: bool) -> Option<Decimal> {
        let Ok(cut @ 1..) = usize::try_from(i64::from(self.scale) - i64::from(places)) else {
            return Some(self);
        };
        let Some(&factor) = POWERS_OF_TEN.get(cut) else {
            return Some(Decimal::default());
        };
        let (mut units, lost) = divide(self.units(), factor);
        if rounds && lost.abs() >= factor / 2 {
            units += lost.signum();
        }
        let zeros = POWERS_OF_TEN[places.min(0).unsigned_abs() as usize];
        Decimal::new(multiply(units, zeros)?, places.max(0) as u8)
    }

    /// Keeps the larger scale.
    #[inline(always)]
    pub fn checked_add(self, other: Decimal) -> Option<Decimal> {
        if let Some((a, b)) = self.short_units_beside(other)
            && let Some(sum) = a.checked_add(b)
        {
            let units = sum.into();
            return Some(Decimal { units, ..self });
        }
        let scale = self.scale.max(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(a), Some(b)) => Decimal::new(a.checked_add(b)?, scale),
            _ => self.wide_sum(other, scale),
        }
    }

    #[cold]
    fn wide_sum(self, other: Decimal, scale: u8) -> Option<Decimal> {
        narrow(self.wide(scale) + other.wide(scale), scale)
    }

    #[inline]
    pub fn checked_sub(self, other: Decimal) -> Option<Decimal> {
        self.checked_add(-other)
    }

    /// Adds the scales, and rounds at 12 places unless an operand has more or the result is tiny.
    #[inline(always)]
    pub fn checked_mul(self, other: Decimal) -> Option<Decimal> {
        let (exact, most) = (self.scale + other.scale, self.rounded_scale(other));
        if exact <= most {
            return Decimal::new(multiply(self.units(), other.units())?, exact);
        }
        let scale = Self::places_for(self.magnitude() + other.magnitude() - 1);
        self.rounded_product(other, scale.max(most).min(exact))
    }

    fn rounded_product(self, other: Decimal, scale: u8) -> Option<Decimal> {
        let product = I256::from(self.units()) * I256::from(other.units());
        let cut = wide_power((self.scale + other.scale - scale).into());
        narrow(divide_rounding(product, cut), scale)
    }

    /// Rounds as a product does. `None` also for a zero divisor.
    pub fn checked_div(self, other: Decimal) -> Option<Decimal> {
        let scale = Self::places_for(self.magnitude() - other.magnitude());
        let scale = self
            .rounded_scale(other)
            .max(if self.is_zero() { 0 } else { scale });
        self.quotient(other, scale, Rest::Rounded)
    }

    /// Has the sign of `self`. `None` for a zero divisor.
    pub fn checked_rem(self, other: Decimal) -> Option<Decimal> {
        let scale = self.scale.max(other.scale);
        narrow(self.wide(scale).checked_rem(other.wide(scale))?, scale)
    }

    /// How many digits stand before the point; negative for each zero just after it.
    pub fn magnitude(self) -> i32 {
        i32::from(self.digits()) - i32::from(self.scale)
    }

    /// The places that keep enough digits of a result that has this magnitude, or one more.
    fn places_for(magnitude: i32) -> u8 {
        (Self::KEPT_DIGITS - magnitude).clamp(0, Self::MAX_DIGITS.into()) as u8
    }

    fn rounded_scale(self, other: Decimal) -> u8 {
        Self::ROUNDED_PLACES.max(self.scale).max(other.scale)
    }

    /// The units of both, in the usual case: they have one scale, and fit in 64 bits.
    #[inline(always)]
    fn short_units_beside(self, other: Decimal) -> Option<(i64, i64)> {
        let (a, b) = (
            self.units().try_into().ok()?,
            other.units().try_into().ok()?,
        );
        (self.scale == other.scale).then_some((a, b))
    }

    /// The units at a scale no smaller than this one's.
    #[inline(always)]
    fn units_at(self, scale: u8) -> Option<i128> {
        match scale - self.scale {
            0 => Some(self.units()),
            more => multiply(self.units(), POWERS_OF_TEN[usize::from(more)]),
        }
    }

    #[cold]
    fn wide_order(self, other: Decimal, scale: u8) -> Ordering {
        self.wide(scale).cmp(&other.wide(scale))
    }

    /// As [`Decimal::units_at`], with room for any.
    fn wide(self, scale: u8) -> I256 {
        I256::from(self.units()) * wide_power((scale - self.scale).into())
    }
}

/// Wasm has no instruction for 128-bit multiplication, and most numbers need none.
#[inline(always)]
fn multiply(a: i128, b: i128) -> Option<i128> {
    #[inline(never)]
    fn long(a: i128, b: i128) -> Option<i128> {
        match (i64::try_from(a), i64::try_from(b)) {
            (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
            _ => a.checked_mul(b),
        }
    }
    let spare_bits = |number: i64| number.unsigned_abs().leading_zeros();
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) if spare_bits(a) + spare_bits(b) > 64 => Some((a * b).into()),
        _ => long(a, b),
    }
}

/// The quotient and the remainder, in 64 bits where that is enough.
#[inline]
fn divide(a: i128, b: i128) -> (i128, i128) {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b @ 1..)) => ((a / b).into(), (a % b).into()),
        _ => (a / b, a % b),
    }
}

fn wide_power(exponent: u32) -> I256 {
    match POWERS_OF_TEN.get(exponent as usize) {
        Some(power) => I256::new(*power),
        None => wide_power(exponent - 38) * POWERS_OF_TEN[38],
    }
}

fn narrow(units: I256, scale: u8) -> Option<Decimal> {
    Decimal::new(units.try_into().ok()?, scale)
}

fn divide_rounding(dividend: I256, divisor: I256) -> I256 {
    let quotient = dividend / divisor;
    if (dividend - quotient * divisor).abs() * 2 >= divisor.abs() {
        quotient + dividend.signum() * divisor.signum()
    } else {
        quotient
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(integer: i64) -> Decimal {
        Decimal {
            units: integer.into(),
            scale: 0,
        }
    }
}

impl Neg for Decimal {
    type Output = Decimal;

    fn neg(self) -> Decimal {
        Decimal {
            units: -self.units(),
            scale: self.scale,
        }
    }
}

impl Ord for Decimal {
    #[inline(always)]
    fn cmp(&self, other: &Decimal) -> Ordering {
        if let Some((a, b)) = self.short_units_beside(*other) {
            return a.cmp(&b);
        }
        let scale = self.scale.max(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.wide_order(*other, scale),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Decimal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Decimal) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normalized().units().hash(state);
    }
}

impl Decimal {
    /// Writes it, unless it is very long, and gives its length.
    #[inline(always)]
    pub(crate) fn put(self, room: &mut Room) -> Option<usize> {
        let units = self.units().try_into().ok()?;
        (self.scale <= digits::MOST_PLACES).then(|| digits::number(room, units, self.scale))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut room = [0; _];
        if let Some(Ok(text)) = self.put(&mut room).map(|len| str::from_utf8(&room[..len])) {
            return f.write_str(text);
        }
        let sign = if self.units() < 0 { "-" } else { "" };
        let (units, scale) = (self.units().unsigned_abs(), usize::from(self.scale));
        let one = POWERS_OF_TEN[scale].unsigned_abs();
        match scale {
            0 => write!(f, "{sign}{units}"),
            _ => write!(f, "{sign}{}.{:0scale$}", units / one, units % one),
        }
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn number(text: &str) -> Decimal {
        Decimal::parse(text).unwrap()
    }

    fn shown(result: Option<Decimal>) -> String {
        result.map_or("overflow".into(), |number| number.to_string())
    }

    #[test]
    fn text_keeps_its_places() {
        for (text, want) in [
            ("-12.50", "-12.50"),
            (".5", "0.5"),
            ("6.", "6"),
            ("1.2e3", "1200"),
            ("15E-4", "0.0015"),
        ] {
            assert_eq!(number(text).to_string(), want);
        }
        for wrong in ["", "-", ".", "1.2.3", "1e", "1 ", "--1", &"9".repeat(39)] {
            assert_eq!(Decimal::parse(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn arithmetic_follows_the_scale_rules() {
        assert_eq!(shown(number("0.1").checked_add(number("0.20"))), "0.30");
        assert_eq!(shown(number("1.5").checked_mul(number("-1.10"))), "-1.650");
        let seventh = number("0.1428571");
        assert_eq!(shown(seventh.checked_mul(seventh)), "0.020408151020");
        assert_eq!(
            shown(number("2").checked_div(number("3.0"))),
            "0.666666666667"
        );
        assert_eq!(shown(number("-7.5").checked_rem(number("2"))), "-1.5");
    }

    #[test]
    fn overflow_is_noticed() {
        let largest = number(&"9".repeat(38));
        assert_eq!(largest.checked_add(number("1")), None);
        assert_eq!(largest.checked_mul(largest), None);
        assert_eq!(largest.round(-1), None);
        assert!(largest > number("0.5"));
    }

    #[test]
    fn halves_round_away_from_zero() {
        assert_eq!(shown(number("2.675").round(2)), "2.68");
        assert_eq!(shown(number("-2.5").round(0)), "-3");
        assert_eq!(shown(number("1249.5").round(-2)), "1200");
        assert_eq!(shown(number("-2.79").truncate(1)), "-2.7");
        assert_eq!(shown(number("5").round(i32::MIN)), "0");
    }

    #[test]
    fn a_tiny_product_or_quotient_keeps_its_digits() {
        let product = |a, b| shown(number(a).checked_mul(number(b)));
        assert_eq!(product("0.0000001", "0.0000003"), "0.00000000000003");
        assert_eq!(product("1.1234567", "1.1234567"), "1.262154956775");
        let quotient = |a, b| shown(number(a).checked_div(number(b)));
        assert_eq!(quotient("1.0", "30000000000000"), "0.0000000000000333333");
        assert_eq!(quotient("1.0", "30"), "0.033333333333");
    }

    #[test]
    fn floats_count_for_fifteen_digits() {
        assert_eq!(shown(Decimal::from_f64(0.1 + 0.2)), "0.3");
        assert_eq!(shown(Decimal::from_f64(1e-300)), "0");
        assert_eq!(Decimal::from_f64(1e300), None);
        assert_eq!(number("0.3").to_f64(), 0.3);
    }

    /// Of every size up to 38 digits.
    fn units() -> impl Strategy<Value = i128> {
        (any::<i128>(), 1..128).prop_map(|(units, shift)| units >> shift)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn scaling_a_float_gives_the_digits_that_printing_does(
            digits in "-?([0-9]{1,17}|9{14,17}[0-9]|10{13,16}[0-9]|[1-9][0-9]{14}(5|49|51))",
            exponent in -24..3,
        ) {
            let float = format!("{digits}e{exponent}").parse().unwrap();
            prop_assert_eq!(shown(Decimal::from_f64(float)), shown(Decimal::by_printing(float)));
        }

        #[test]
        fn narrow_arithmetic_agrees_with_wide(a in units(), b in units(), cut in 1..=38_u8) {
            prop_assert_eq!(multiply(a, b), a.checked_mul(b));
            prop_assume!(b != 0);
            prop_assert_eq!(divide(a, b), (a / b, a % b));
            let rounded = narrow(divide_rounding(a.into(), wide_power(cut.into())), 0);
            prop_assert_eq!(Decimal::new(a, cut).unwrap().round(0), rounded);
        }
    }
}
