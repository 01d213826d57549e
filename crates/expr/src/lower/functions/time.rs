//! Counting in the parts of a date.

use rowplay_plan::{Expr, Function, Node, Part, Unit};
use rowplay_table::Type;

use super::call::{Call, int, text};
use crate::{
    kernels::calendar::{DatePart, Length},
    lower::Lowered,
};

fn unit(part: DatePart) -> Unit {
    match part {
        DatePart::Year => Unit::Year,
        DatePart::Quarter => Unit::Quarter,
        DatePart::Month => Unit::Month,
        DatePart::Week | DatePart::IsoWeek => Unit::Week,
        DatePart::DayOfYear | DatePart::Weekday | DatePart::Day => Unit::Day,
        DatePart::Hour => Unit::Hour,
        DatePart::Minute => Unit::Minute,
        DatePart::Second => Unit::Second,
        DatePart::Millisecond => Unit::Millisecond,
        DatePart::Microsecond | DatePart::Nanosecond => Unit::Microsecond,
    }
}

/// As [`DatePart::of`].
pub(super) fn part_of(part: DatePart, time: Expr) -> Expr {
    time.clone().part(match part {
        DatePart::Year => Part::Year,
        DatePart::Quarter => Part::Quarter,
        DatePart::Month => Part::Month,
        DatePart::IsoWeek => Part::IsoWeek,
        DatePart::DayOfYear => Part::DayOfYear,
        DatePart::Weekday => Part::Weekday,
        DatePart::Day => Part::Day,
        DatePart::Hour => Part::Hour,
        DatePart::Minute => Part::Minute,
        DatePart::Second => Part::Second,
        DatePart::Microsecond => Part::Microsecond,
        DatePart::Millisecond => return time.part(Part::Microsecond).divide_whole(int(1000)),
        DatePart::Nanosecond => return time.part(Part::Microsecond) * int(1000),
        DatePart::Week => {
            return Expr::by_macro("week_from_sunday", [("t", time)], |[time]| {
                let days = time.clone().part(Part::DayOfYear) - time.part(Part::Weekday);
                (days + int(13)).divide_whole(int(7))
            });
        }
    })
}

/// As [`DatePart::truncate`], for any part but a week.
pub(super) fn start_of(part: DatePart, time: Expr) -> Expr {
    match part {
        _ if time.ty == Type::Date && part >= DatePart::DayOfYear => time,
        DatePart::Microsecond | DatePart::Nanosecond => time,
        _ => time.start_of(unit(part)),
    }
}

/// As [`DatePart::boundaries`].
pub(super) fn boundaries(part: DatePart, from: Expr, to: Expr) -> Expr {
    let times = [("earlier", from.clone()), ("later", to.clone())];
    match (part, part.length()) {
        (DatePart::Year, _) => to.part(Part::Year) - from.part(Part::Year),
        (_, Length::Months(months)) => {
            let (name, own) = match months {
                1 => ("months_begun", Part::Month),
                _ => ("quarters_begun", Part::Quarter),
            };
            let count =
                |time: Expr| time.clone().part(Part::Year) * int(12 / months) + time.part(own);
            Expr::by_macro(name, times, |[from, to]| count(to) - count(from))
        }
        (DatePart::Week | DatePart::IsoWeek, _) => {
            Expr::by_macro("weeks_begun", times, |[from, to]| {
                let days = from.clone().days_until(to.clone());
                (days + from.part(Part::Weekday) - to.part(Part::Weekday)).divide_whole(int(7))
            })
        }
        _ if !part.is_time_of_day() => from.days_until(to),
        (_, Length::Nanoseconds(length)) => {
            microseconds_between(start_of(part, from), start_of(part, to))
                .divide_whole(int(length / 1000))
        }
    }
}

pub(super) fn microseconds_between(from: Expr, to: Expr) -> Expr {
    to.microseconds() - from.microseconds()
}

pub(super) fn days_in_month(time: Expr) -> Expr {
    Expr::call(Function::LastDay, [time], Type::Date).part(Part::Day)
}

/// At the same time of day.
pub(super) fn last_of_month(time: Expr) -> Expr {
    match time.ty {
        Type::Date => time.through(Function::LastDay),
        _ => Expr::by_macro("last_of_month", [("t", time)], |[time]| {
            let days = days_in_month(time.clone()) - time.clone().part(Part::Day);
            time.later(Unit::Day, days)
        }),
    }
}

impl Call<'_, '_, '_> {
    /// As [`DatePart::add`].
    pub fn later(&mut self, part: DatePart, time: Expr, amount: Expr) -> Lowered {
        let result = match unit(part) {
            _ if part == DatePart::Nanosecond => return Err(self.nanoseconds()),
            Unit::Day if time.ty == Type::Date => {
                Expr::call(Function::AddDays, [time, amount], Type::Date)
            }
            unit => time.later(unit, amount),
        };
        Ok(self.within_years(result))
    }

    pub fn nanoseconds(&self) -> rowplay_model::Diagnostic {
        self.refusal("counts nanoseconds, and the engines keep only microseconds")
    }

    /// The row fails where the time is not in the years that Rowplay has.
    pub fn within_years(&mut self, time: Expr) -> Expr {
        if !time.has(|node| matches!(node, Node::Column(..) | Node::Argument(_))) {
            return time;
        }
        let way = time.args.get(1).and_then(Expr::integer_value);
        let way =
            way.filter(|_| matches!(time.node, Node::Call(Function::Add(_) | Function::AddDays)));
        let time = self.walker.shared(time);
        let year = time.clone().part(Part::Year);
        let is_outside = match way {
            Some(0..) => year.above(int(9999)),
            Some(_) => year.below(int(1)),
            None => year.clone().below(int(1)).or(year.above(int(9999))),
        };
        self.fail(
            is_outside,
            text("overflow: the result is outside the years 1 to 9999"),
        );
        time
    }

    /// As [`calendar::timestamp`](crate::kernels::calendar::timestamp), but of microseconds.
    pub fn time_of(&mut self, parts: [Expr; 7]) -> Expr {
        let parts = parts.map(|it| self.walker.shared(it));
        let [y, m, d, h, mi, s, us] = parts.clone();
        let date = Expr::call(
            Function::MakeDate,
            [y.clone(), m.clone(), d.clone()],
            Type::Date,
        );
        let written = [
            padded(y, 4),
            text("-"),
            padded(m, 2),
            text("-"),
            padded(d, 2),
        ];
        let no_date = Expr::concatenate([text("there is no date ")].into_iter().chain(written));
        let written = [
            padded(h, 2),
            text(":"),
            padded(mi, 2),
            text(":"),
            padded(s, 2),
        ];
        let words = [text("there is no time ")].into_iter().chain(written);
        let no_time = Expr::concatenate(words.chain([text("."), padded(us * int(1000), 9)]));
        let has_time = parts[3..].iter().any(|it| it.integer_value() != Some(0));
        let (time, message) = match has_time {
            true => (
                Expr::make_time(parts),
                date.null_test().choose(no_date, no_time),
            ),
            false => (date, no_date),
        };
        let time = self.walker.shared(time);
        let is_given = Expr::all(self.all_shared().iter().map(Expr::is_present));
        self.fail(is_given.and(time.clone().null_test()), message);
        time
    }
}

/// As Rust writes `{:0width$}`.
pub(super) fn padded(number: Expr, width: i64) -> Expr {
    if let Some(known) = number.integer_value() {
        return text(&format!("{known:00$}", width as usize));
    }
    Expr::by_macro(
        "with_zeros",
        [("n", number), ("width", int(width))],
        |[number, width]| {
            let sign = number.clone().below(int(0)).choose(text("-"), text(""));
            let missing = width - number.clone().printed().length();
            let zeros = Expr::call(Function::Repeat, [text("0"), missing], Type::TEXT);
            Expr::concatenate([sign, zeros, number.through(Function::Abs).printed()])
        },
    )
}
