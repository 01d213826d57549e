//! What places on an axis stand for, and where its ticks go.

use jiff::{SignedDuration, civil};
use rowplay_table::{Type, Value};

const EPOCH: civil::DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const DAY: f64 = 86_400.0;

pub enum Scale {
    /// At 0, 1, 2 and so on.
    Categories(Vec<String>),
    /// With whether they are all whole.
    Numbers(bool),
    /// In seconds, with whether they are all whole days.
    Times(bool),
}

/// A number, or a time in seconds.
pub fn place(value: &Value) -> Option<f64> {
    let time = || Some(value.as_timestamp()?.duration_since(EPOCH).as_secs_f64());
    value.as_float().or_else(time)
}

fn time(place: f64) -> civil::DateTime {
    EPOCH.saturating_add(SignedDuration::from_millis((place * 1000.0).round() as i64))
}

/// To 15 digits, with commas between the thousands from 10,000 on, which spares years.
pub fn number(value: f64) -> String {
    if !value.is_finite() {
        return "too large".into();
    }
    let mut text = Value::Float(value + 0.0).to_string();
    if (10_000.0..1e21).contains(&value.abs()) {
        let (start, end) = (
            usize::from(value < 0.0),
            text.find('.').unwrap_or(text.len()),
        );
        for at in (start + 1..end).rev().skip(2).step_by(3) {
            text.insert(at, ',');
        }
    }
    text
}

/// 1, 2 or 5 times a power of ten, and at least this.
pub fn round_step(least: f64) -> f64 {
    let power = 10_f64.powi(least.max(1e-300).log10().floor() as i32);
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|it| it * power);
    steps.find(|it| *it >= least).unwrap_or(10.0 * power)
}

impl Scale {
    /// For a column of numbers or times.
    pub fn of(ty: Type) -> Scale {
        match ty.is_time() {
            true => Scale::Times(ty == Type::Date),
            false => Scale::Numbers(ty == Type::Integer),
        }
    }

    pub fn label(&self, place: f64) -> String {
        match self {
            Scale::Categories(labels) => labels.get(place as usize).cloned().unwrap_or_default(),
            Scale::Numbers(_) => number(place),
            Scale::Times(true) => time(place).date().to_string(),
            Scale::Times(false) => Value::Timestamp(time(place)).to_string(),
        }
    }

    /// At most so many round places in the range, and one more, each with its label.
    pub fn ticks(&self, (low, high): (f64, f64), most: usize) -> Vec<(f64, String)> {
        let least = high / most as f64 - low / most as f64;
        let multiples = |step: f64, unit: f64| {
            let first = (low / unit / step).ceil();
            let all = (0..=most + 1).map(move |nth| (first + nth as f64) * step * unit);
            all.take_while(move |it| *it <= high + step * unit * 1e-9)
        };
        let labelled = |place: f64| (place, self.label(place));
        match self {
            Scale::Numbers(false) => multiples(round_step(least), 1.0).map(labelled).collect(),
            Scale::Numbers(true) | Scale::Categories(_) => {
                multiples(round_step(least.max(1.0)), 1.0)
                    .map(labelled)
                    .collect()
            }
            Scale::Times(_) if least > 20.0 * DAY => months(low, high, least / (30.4 * DAY)),
            Scale::Times(are_days) if *are_days || least > DAY / 2.0 => {
                let day = |place: f64| (place, Scale::Times(true).label(place));
                multiples(round_step((least / DAY).max(1.0)), DAY)
                    .map(day)
                    .collect()
            }
            Scale::Times(_) => {
                let steps = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 43_200].map(f64::from);
                let step = steps.into_iter().find(|it| *it >= least).unwrap_or(DAY);
                multiples(step, 1.0).map(labelled).collect()
            }
        }
    }
}

/// The starts of months or of years, at least so many months apart.
fn months(low: f64, high: f64, least: f64) -> Vec<(f64, String)> {
    let step = [1, 2, 3, 6].into_iter().find(|it| f64::from(*it) >= least);
    let step = step.unwrap_or(12 * round_step((least / 12.0).max(1.0)) as i32);
    let first = i32::from(time(low).year()) * 12 / step * step;
    let starts = (first..).step_by(step as usize).map_while(|month| {
        let date =
            civil::Date::new(i16::try_from(month / 12).ok()?, (month % 12 + 1) as i8, 1).ok()?;
        let label = date
            .strftime(if step < 12 { "%Y-%m" } else { "%Y" })
            .to_string();
        Some((place(&Value::Date(date))?, label))
    });
    starts
        .skip_while(|it| it.0 < low)
        .take_while(|it| it.0 <= high)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, range: (f64, f64), most: usize) -> String {
        Vec::from_iter(scale.ticks(range, most).into_iter().map(|it| it.1)).join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(
            labels(Scale::Numbers(false), (-0.1, 0.3), 4),
            "-0.1 0 0.1 0.2 0.3"
        );
        assert_eq!(labels(Scale::Numbers(true), (0.0, 2.0), 8), "0 1 2");
        assert_eq!(
            labels(Scale::Numbers(true), (-1e5, 1.2e6), 3),
            "0 500,000 1,000,000"
        );
        assert_eq!(
            labels(Scale::Times(true), (10.0 * DAY, 200.0 * DAY), 4),
            "1970-03 1970-05 1970-07"
        );
        assert_eq!(
            labels(Scale::Times(true), (0.0, DAY), 4),
            "1970-01-01 1970-01-02"
        );
        assert!(Scale::Numbers(false).ticks((f64::MIN, f64::MAX), 5).len() < 8);
        assert_eq!(number(-123_456.5), "-123,456.5");
    }
}
