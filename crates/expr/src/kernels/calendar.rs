//! The parts of a date, and counting in them.

use jiff::{SignedDuration, Span, civil::Time};
use rowplay_table::{Date, Timestamp, Type, Value, time};

/// A part of a date, from the longest to the shortest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum DatePart {
    Year,
    Quarter,
    Month,
    /// Starts on Sunday. The one with 1 January in it is the first of the year.
    Week,
    /// Starts on Monday. The one with 4 January in it is the first of the year.
    IsoWeek,
    DayOfYear,
    /// Sunday is 1.
    Weekday,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

/// How long a part is.
pub enum Length {
    Months(i64),
    Nanoseconds(i64),
}

/// In nanoseconds, as every length here is.
pub const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1000 * MILLISECOND;
pub const DAY: i64 = 86_400 * SECOND;

/// A Sunday's midnight, so that every part of fixed length starts then, a week too.
const ORIGIN: Timestamp = Timestamp::constant(0, 12, 31, 0, 0, 0, 0);

impl DatePart {
    /// As SQL Server and SSIS name it, in any letter case.
    pub fn from_microsoft_name(name: &str) -> Option<DatePart> {
        Some(match name.to_ascii_lowercase().as_str() {
            "year" | "yy" | "yyyy" => DatePart::Year,
            "quarter" | "qq" | "q" => DatePart::Quarter,
            "month" | "mm" | "m" => DatePart::Month,
            "dayofyear" | "dy" | "y" => DatePart::DayOfYear,
            "day" | "dd" | "d" => DatePart::Day,
            "week" | "wk" | "ww" => DatePart::Week,
            "weekday" | "dw" | "w" => DatePart::Weekday,
            "hour" | "hh" => DatePart::Hour,
            "minute" | "mi" | "n" => DatePart::Minute,
            "second" | "ss" | "s" => DatePart::Second,
            "millisecond" | "ms" => DatePart::Millisecond,
            _ => return None,
        })
    }

    pub fn is_time_of_day(self) -> bool {
        self > DatePart::Day
    }

    pub fn length(self) -> Length {
        Length::Nanoseconds(match self {
            DatePart::Year => return Length::Months(12),
            DatePart::Quarter => return Length::Months(3),
            DatePart::Month => return Length::Months(1),
            DatePart::Week | DatePart::IsoWeek => 7 * DAY,
            DatePart::DayOfYear | DatePart::Weekday | DatePart::Day => DAY,
            DatePart::Hour => 3600 * SECOND,
            DatePart::Minute => 60 * SECOND,
            DatePart::Second => SECOND,
            DatePart::Millisecond => MILLISECOND,
            DatePart::Microsecond => 1000,
            DatePart::Nanosecond => 1,
        })
    }

    pub fn of(self, time: Timestamp) -> i64 {
        let fraction = i64::from(time.subsec_nanosecond());
        match self {
            DatePart::Year => time.year().into(),
            DatePart::Quarter => (i64::from(time.month()) + 2) / 3,
            DatePart::Month => time.month().into(),
            DatePart::Week => self.boundaries(time.first_of_year(), time) as i64 + 1,
            DatePart::IsoWeek => time.date().iso_week_date().week().into(),
            DatePart::DayOfYear => time.day_of_year().into(),
            DatePart::Weekday => time.weekday().to_sunday_one_offset().into(),
            DatePart::Day => time.day().into(),
            DatePart::Hour => time.hour().into(),
            DatePart::Minute => time.minute().into(),
            DatePart::Second => time.second().into(),
            DatePart::Millisecond => fraction / 1_000_000,
            DatePart::Microsecond => fraction / 1000,
            DatePart::Nanosecond => fraction,
        }
    }

    /// How many times a new year, day and so on begins between the two times.
    pub fn boundaries(self, from: Timestamp, to: Timestamp) -> i128 {
        self.ordinal(to) - self.ordinal(from)
    }

    /// Counts years, days and so on from a fixed start, and says which one `time` is in.
    fn ordinal(self, time: Timestamp) -> i128 {
        match self.length() {
            Length::Months(months) => {
                ((DatePart::Year.of(time) * 12 + DatePart::Month.of(time) - 1) / months).into()
            }
            Length::Nanoseconds(length) => {
                let to_monday = if self == DatePart::IsoWeek { DAY } else { 0 };
                let since = time.duration_since(ORIGIN);
                match length / SECOND {
                    // 128-bit division is slow.
                    0 => since.as_nanos() / i128::from(length),
                    seconds => ((since.as_secs() - to_monday / SECOND) / seconds).into(),
                }
            }
        }
    }

    /// A day that the new month lacks becomes its last.
    pub fn add(self, time: Timestamp, amount: i64) -> Result<Timestamp, String> {
        let sum = || match self.length() {
            _ if amount == 0 => Some(time),
            Length::Months(months) => {
                let span = Span::new().try_months(amount.checked_mul(months)?).ok()?;
                Some(time.date().checked_add(span).ok()?.to_datetime(time.time()))
            }
            Length::Nanoseconds(length) => {
                let duration = if length >= SECOND {
                    SignedDuration::from_secs(amount.checked_mul(length / SECOND)?)
                } else {
                    let per_second = SECOND / length;
                    SignedDuration::new(amount / per_second, (amount % per_second * length) as i32)
                };
                later_by(time, duration)
            }
        };
        let sum = sum().filter(|sum| sum.year() >= 1);
        sum.ok_or_else(|| "overflow: the result is outside the years 1 to 9999".into())
    }

    /// The start of the year, month and so on that `time` is in.
    pub fn truncate(self, time: Timestamp) -> Result<Timestamp, String> {
        let midnight = time.start_of_day();
        let days_back = |days: i8| DatePart::Day.add(midnight, (-days).into());
        match (self, self.length()) {
            (DatePart::Week, _) => days_back(time.weekday().to_sunday_zero_offset()),
            (DatePart::IsoWeek, _) => days_back(time.weekday().to_monday_zero_offset()),
            (_, Length::Months(months)) => {
                let month = (DatePart::Month.of(time) - 1) / months * months + 1;
                Ok(date(DatePart::Year.of(time), month, 1)?.into())
            }
            (_, Length::Nanoseconds(DAY)) => Ok(midnight),
            (_, Length::Nanoseconds(length)) => {
                DatePart::Nanosecond.add(time, -(nanoseconds(midnight, time) as i64 % length))
            }
        }
    }
}

/// `time.checked_add(duration)`, which can panic with an error of jiff's and so links all of its
/// messages into a first visit.
fn later_by(time: Timestamp, duration: SignedDuration) -> Option<Timestamp> {
    let since = (time.time().duration_since(Time::midnight())).checked_add(duration)?;
    let seconds = since
        .as_secs()
        .checked_sub((since.subsec_nanos() < 0).into())?;
    let of_day = seconds.rem_euclid(DAY / SECOND);
    let days = SignedDuration::from_secs(seconds.checked_sub(of_day)?);
    let [hour, minute, second] = [of_day / 3600, of_day / 60 % 60, of_day % 60].map(|it| it as i8);
    let nanosecond = since.subsec_nanos().rem_euclid(SECOND as i32);
    let clock = Time::new(hour, minute, second, nanosecond).ok()?;
    Some(time.date().checked_add(days).ok()?.to_datetime(clock))
}

pub fn date(year: i64, month: i64, day: i64) -> Result<Date, String> {
    time::date(year, month, day)
        .ok_or_else(|| format!("there is no date {year:04}-{month:02}-{day:02}"))
}

/// From a year, a month, a day, an hour, a minute, a second and a nanosecond.
pub fn timestamp(parts: [i64; 7]) -> Result<Timestamp, String> {
    let [year, month, day, hour, minute, second, nanosecond] = parts;
    let time = || {
        let [hour, minute, second] = [hour, minute, second].map(|n| i8::try_from(n).ok());
        Time::new(hour?, minute?, second?, nanosecond.try_into().ok()?).ok()
    };
    let wrong = || format!("there is no time {hour:02}:{minute:02}:{second:02}.{nanosecond:09}");
    Ok(date(year, month, day)?.to_datetime(time().ok_or_else(wrong)?))
}

/// The months between the starts of the two times' months, and how many nanoseconds further into
/// its month `to` is. What share of a month those are is the vendor's choice.
pub fn months_between(from: Timestamp, to: Timestamp) -> (i128, i128) {
    let into_month = |time: Timestamp| nanoseconds(time.first_of_month().start_of_day(), time);
    (
        DatePart::Month.boundaries(from, to),
        into_month(to) - into_month(from),
    )
}

pub fn nanoseconds(from: Timestamp, to: Timestamp) -> i128 {
    to.duration_since(from).as_nanos()
}

/// As a date, or else as a timestamp.
pub fn time_as(ty: Type, time: Timestamp) -> Value<'static> {
    match ty {
        Type::Date => Value::Date(time.date()),
        _ => Value::Timestamp(time),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_added_as_jiff_adds_it() {
        let noon = Timestamp::constant(2020, 2, 28, 12, 0, 0, 500);
        let sizes = [
            0,
            1,
            501,
            SECOND,
            DAY / 2,
            DAY - 1,
            DAY,
            400 * DAY + 7,
            i64::MAX,
        ];
        let durations = (sizes.into_iter().flat_map(|it| [it, -it])).flat_map(|it| {
            [
                SignedDuration::from_nanos(it),
                SignedDuration::from_secs(it),
            ]
        });
        for duration in durations {
            for time in [noon, noon.start_of_day(), Timestamp::MAX, Timestamp::MIN] {
                assert_eq!(later_by(time, duration), time.checked_add(duration).ok());
            }
        }
    }
}
