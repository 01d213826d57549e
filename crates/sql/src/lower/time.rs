//! The functions of dates and times.

use rowplay_expr::kernels::calendar::DatePart;
use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Function, Part, Unit};
use rowplay_table::{Decimal, Rest, Type, Value};

use super::{expr::unless, lowerer::Lowerer};
use crate::{
    Result,
    functions::{DateField, date_part, truncated_part},
    plan as sql,
    types::SqlType,
};

const DAY: i64 = 86_400_000_000;

fn n(integer: i64) -> Expr {
    Expr::integer(integer)
}

/// What to add for a count of this part, and how many microseconds that is, if it is always the same.
fn unit_of(part: DatePart) -> Option<(Unit, Option<i64>)> {
    use DatePart::*;
    Some(match part {
        Year => (Unit::Year, None),
        Quarter => (Unit::Quarter, None),
        Month => (Unit::Month, None),
        Week | IsoWeek => (Unit::Week, Some(7 * DAY)),
        DayOfYear | Weekday | Day => (Unit::Day, Some(DAY)),
        Hour => (Unit::Hour, Some(3_600_000_000)),
        Minute => (Unit::Minute, Some(60_000_000)),
        Second => (Unit::Second, Some(1_000_000)),
        Millisecond => (Unit::Millisecond, Some(1000)),
        Microsecond => (Unit::Microsecond, Some(1)),
        Nanosecond => return None,
    })
}

pub fn part_of(part: DatePart, time: Expr) -> Expr {
    match part {
        DatePart::Year => time.part(Part::Year),
        DatePart::Quarter => time.part(Part::Quarter),
        DatePart::Month => time.part(Part::Month),
        DatePart::Week => Expr::by_macro("week_from_sunday", [("t", time)], |[t]| {
            (t.clone().part(Part::DayOfYear) - t.part(Part::Weekday) + n(13)).divide_whole(n(7))
        }),
        DatePart::IsoWeek => time.part(Part::IsoWeek),
        DatePart::DayOfYear => time.part(Part::DayOfYear),
        DatePart::Weekday => time.part(Part::Weekday),
        DatePart::Day => time.part(Part::Day),
        DatePart::Hour => time.part(Part::Hour),
        DatePart::Minute => time.part(Part::Minute),
        DatePart::Second => time.part(Part::Second),
        DatePart::Millisecond => time.part(Part::Microsecond).divide_whole(n(1000)),
        DatePart::Microsecond => time.part(Part::Microsecond),
        DatePart::Nanosecond => time.part(Part::Microsecond) * n(1000),
    }
}

fn start_of(part: DatePart, time: Expr) -> Option<Expr> {
    Some(match part {
        DatePart::Week => time
            .later(Unit::Day, n(1))
            .start_of(Unit::Week)
            .later(Unit::Day, n(-1)),
        _ => time.start_of(unit_of(part)?.0),
    })
}

/// A date stays one, if it can.
fn added(time: Expr, unit: Unit, count: Expr) -> Expr {
    match (time.ty, unit) {
        _ if count.integer_value() == Some(0) => time,
        (Type::Date, Unit::Day) => Expr::call(Function::AddDays, [time, count], Type::Date),
        _ => time.later(unit, count),
    }
}

fn elapsed(from: Expr, to: Expr) -> Expr {
    to.microseconds() - from.microseconds()
}

/// How many times a new year, day and so on begins between the two.
fn boundaries(part: DatePart, from: Expr, to: Expr) -> Option<Expr> {
    let years = || to.clone().part(Part::Year) - from.clone().part(Part::Year);
    let within = |part| to.clone().part(part) - from.clone().part(part);
    Some(match unit_of(part)? {
        (Unit::Year, _) => years(),
        (Unit::Quarter, _) => years() * n(4) + within(Part::Quarter),
        (Unit::Month, _) => years() * n(12) + within(Part::Month),
        (Unit::Day, _) => from.days_until(to),
        (_, length) => elapsed(start_of(part, from)?, start_of(part, to)?).divide_whole(n(length?)),
    })
}

fn last_day(time: Expr) -> Expr {
    Expr::call(Function::LastDay, [time], Type::Date)
}

/// The last day of its month, at the same time of day.
fn at_month_end(time: Expr) -> Expr {
    match time.ty {
        Type::Date => last_day(time),
        _ => Expr::by_macro("at_month_end", [("t", time)], |[t]| {
            t.clone()
                .later(Unit::Day, t.clone().days_until(last_day(t)))
        }),
    }
}

/// A count of microseconds, in seconds or in another power of ten.
fn shifted(count: Expr, places: u8) -> Expr {
    count * Expr::power_of_ten(-i32::from(places))
}

impl Lowerer<'_> {
    pub fn time_call(
        &mut self,
        function: &sql::Function,
        call: &sql::Expr,
        args: &[Expr],
    ) -> Result<Option<Expr>> {
        let name = function.name.as_str();
        Ok(match args {
            [] => self.clock(name),
            _ => self
                .counted(name, call.ty, args)
                .or_else(|| self.taken_apart(name, args)),
        })
    }

    fn clock(&mut self, name: &str) -> Option<Expr> {
        self.varies = true;
        match name {
            "GETUTCDATE" | "UTC_TIMESTAMP" | "SYSUTCDATETIME" => Some((self.scope.now)(true)),
            "GETDATE" | "NOW" | "SYSDATE" | "CURRENT_TIMESTAMP" | "LOCALTIMESTAMP"
            | "SYSDATETIME" | "SYSTIMESTAMP" | "CLOCK_TIMESTAMP" | "CURDATE" | "CURRENT_DATE" => {
                Some((self.scope.now)(false))
            }
            _ => None,
        }
    }

    /// The functions that give a part of a date, or the start of one.
    fn taken_apart(&self, name: &str, args: &[Expr]) -> Option<Expr> {
        let (first, last) = (args[0].clone(), args[args.len() - 1].clone());
        let unit = || date_part(args[0].text_value()?).ok();
        let part = match name {
            "YEAR" => DatePart::Year,
            "QUARTER" => DatePart::Quarter,
            "MONTH" => DatePart::Month,
            "DAY" | "DAYOFMONTH" => DatePart::Day,
            "DAYOFYEAR" => DatePart::DayOfYear,
            "DAYOFWEEK" => DatePart::Weekday,
            "WEEKOFYEAR" => DatePart::IsoWeek,
            "HOUR" => DatePart::Hour,
            "MINUTE" => DatePart::Minute,
            "SECOND" => DatePart::Second,
            "DATEPART" => unit()?,
            "WEEKDAY" => return Some((last.part(Part::Weekday) + n(5)).remainder(n(7))),
            "MONTHNAME" => return Some(last.strftime("%B")),
            "DAYNAME" => return Some(last.strftime("%A")),
            "DATENAME" => {
                return Some(match unit()? {
                    DatePart::Month => last.strftime("%B"),
                    DatePart::Weekday => last.strftime("%A"),
                    part => part_of(part, last).printed(),
                });
            }
            "EXTRACT" | "DATE_PART" => return self.extracted(args[0].text_value()?, last),
            "DATE" => return Some(first.cast(Type::Date)),
            "DATETRUNC" => return start_of(unit()?, last),
            "DATE_TRUNC" => match DateField::named(args[0].text_value()?, self.dialect).ok()? {
                DateField::Part(part) => return start_of(part, last),
                _ => return None,
            },
            "TRUNC" if first.ty.is_time() => {
                match truncated_part(args.get(1).map_or(Some("DD"), Expr::text_value)?)? {
                    DatePart::Day => return Some(first.cast(Type::Date)),
                    part => return start_of(part, first),
                }
            }
            "LAST_DAY" if self.dialect == MySql => return Some(last_day(first)),
            "LAST_DAY" => return Some(at_month_end(first)),
            "EOMONTH" => {
                return Some(last_day(added(
                    first,
                    Unit::Month,
                    args.get(1).cloned().unwrap_or(n(0)),
                )));
            }
            "DATEFROMPARTS" | "MAKE_DATE" => {
                let parts = [("y", first), ("m", args[1].clone()), ("d", last)];
                return Some(Expr::by_macro("date_from_parts", parts, |parts| {
                    let date = Expr::call(Function::MakeDate, parts.clone(), Type::Date);
                    let is_wrong =
                        Expr::all(parts.iter().map(Expr::is_present)).and(date.clone().null_test());
                    unless(is_wrong, "there is no date with these parts", date)
                }));
            }
            _ => return None,
        };
        Some(part_of(part, last))
    }

    fn extracted(&self, field: &str, time: Expr) -> Option<Expr> {
        let within_minute = || {
            time.clone().part(Part::Second) * n(1_000_000) + time.clone().part(Part::Microsecond)
        };
        let (year, weekday) = (
            time.clone().part(Part::Year),
            time.clone().part(Part::Weekday),
        );
        Some(
            match (
                DateField::named(field, self.dialect).ok()?,
                &*field.to_lowercase(),
            ) {
                (DateField::Epoch, _) if time.ty == Type::Date => {
                    time.microseconds().divide_whole(n(1_000_000))
                }
                (DateField::Epoch, _) => shifted(time.microseconds(), 6),
                (DateField::Part(DatePart::Second), _) => shifted(within_minute(), 6),
                (DateField::Part(DatePart::Millisecond), _) => shifted(within_minute(), 3),
                (DateField::Part(DatePart::Microsecond), _) => within_minute(),
                (DateField::Part(part), _) => part_of(part, time),
                (_, "dow") => weekday - n(1),
                (_, "isodow") => (weekday + n(5)).remainder(n(7)) + n(1),
                (_, "isoyear") => time.part(Part::IsoYear),
                (_, "decade") => year.divide_whole(n(10)),
                (_, "century") => (year + n(99)).divide_whole(n(100)),
                (_, "year_month") => year * n(100) + time.part(Part::Month),
                (_, "second") => time.part(Part::Second),
                (_, "microsecond") => time.part(Part::Microsecond),
                _ => return None,
            },
        )
    }

    /// The functions that add to a date, or count the units between two.
    fn counted(&self, name: &str, ty: SqlType, args: &[Expr]) -> Option<Expr> {
        let (arg, unit) = (
            |at: usize| args[at].clone(),
            || date_part(args[0].text_value()?).ok(),
        );
        let is_whole = |it: &Expr| it.ty == Type::Integer;
        Some(match (name, args.len()) {
            ("DATEADD" | "TIMESTAMPADD", _) => added(arg(2), unit_of(unit()?)?.0, arg(1)),
            ("DATEDIFF", 2) => arg(1).days_until(arg(0)),
            ("DATEDIFF" | "DATEDIFF_BIG", _) => boundaries(unit()?, arg(1), arg(2))?,
            ("TIMESTAMPDIFF", _) => match unit_of(unit()?)? {
                (_, Some(length)) => elapsed(arg(1), arg(2)).divide_whole(n(length)),
                (Unit::Year, _) => whole_months(arg(1), arg(2)).divide_whole(n(12)),
                (Unit::Quarter, _) => whole_months(arg(1), arg(2)).divide_whole(n(3)),
                _ => whole_months(arg(1), arg(2)),
            },
            ("ADD_MONTHS", _) if self.dialect == MySql => arg(0).later(Unit::Month, arg(1)),
            ("ADD_MONTHS", _) => Expr::by_macro(
                "months_later",
                [("t", arg(0)), ("months", arg(1))],
                |[t, months]| {
                    let later = t.clone().later(Unit::Month, months);
                    t.clone()
                        .cast(Type::Date)
                        .equals(last_day(t))
                        .choose(at_month_end(later.clone()), later)
                },
            ),
            ("add_days", _) if is_whole(&args[1]) => added(arg(0), Unit::Day, arg(1)),
            ("add_days", _) if args[1].ty != Type::Float => {
                let (unit, in_day) = if self.dialect == SqlServer {
                    (Unit::Millisecond, DAY / 1000)
                } else {
                    (Unit::Second, DAY / 1_000_000)
                };
                let days = match arg(1).exact_value() {
                    Some(days) => Expr::literal(Value::Decimal(days.round(18).unwrap_or(days))),
                    None => arg(1),
                };
                let count = days * n(in_day);
                let known = days_as_count(&count).map(n);
                arg(0).later(
                    unit,
                    known.unwrap_or_else(|| count.round(0).cast(Type::Integer)),
                )
            }
            ("days_between", _) if args.iter().all(|it| it.ty == Type::Date) => {
                arg(1).days_until(arg(0))
            }
            ("days_between", _) => self.quotient(
                elapsed(arg(1), arg(0)).divide_whole(n(1000)),
                n(DAY / 1000),
                ty,
            ),
            ("add_interval", _) if args[1..3].iter().all(is_whole) => {
                let day = added(added(arg(0), Unit::Month, arg(1)), Unit::Day, arg(2));
                match args.get(3).map(|it| {
                    it.exact_value()
                        .filter(|it| it.normalized().scale() == 0)
                        .and_then(Decimal::to_i64)
                        .map_or(it.clone(), n)
                }) {
                    None => day,
                    Some(seconds) if seconds.ty == Type::Float || seconds.digits().1 > 6 => {
                        return None;
                    }
                    Some(seconds) if seconds.digits().1 == 0 => {
                        day.later(Unit::Second, seconds.cast(Type::Integer))
                    }
                    Some(seconds) => day.later(
                        Unit::Microsecond,
                        (seconds * n(1_000_000)).cast(Type::Integer),
                    ),
                }
            }
            ("elapsed_days", _) => elapsed(arg(1), arg(0)).divide_whole(n(DAY)),
            ("elapsed_seconds", _) => shifted(elapsed(arg(1), arg(0)).remainder(n(DAY)), 6),
            ("interval_part" | "interval_length", count) => {
                let [months, days, seconds] = [3, 2, 1].map(|back| arg(count - back));
                if months.integer_value() != Some(0)
                    || !is_whole(&days)
                    || seconds.ty == Type::Float
                {
                    return None;
                }
                // After arithmetic, the seconds may hold whole days.
                let is_rest = |time: &Expr| seconds == shifted(time.clone().remainder(n(DAY)), 6);
                let is_within_day = days.args.first().is_some_and(is_rest)
                    || seconds.exact_value() == Some(0_i64.into());
                match (count == 4)
                    .then(|| DateField::named(args[0].text_value()?, self.dialect).ok())
                {
                    None | Some(Some(DateField::Epoch)) => days * n(86_400) + seconds,
                    _ if !is_within_day => return None,
                    Some(Some(DateField::Part(DatePart::Day))) => days,
                    Some(Some(DateField::Part(DatePart::Hour))) => {
                        seconds.quotient(n(3600), 0, Rest::CutOff)
                    }
                    Some(Some(DateField::Part(DatePart::Minute))) => {
                        seconds.quotient(n(60), 0, Rest::CutOff).remainder(n(60))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// A product of two literals, rounded.
fn days_as_count(product: &Expr) -> Option<i64> {
    let [days, in_day] = [0, 1].map(|at| product.args.get(at)?.exact_value());
    days?.fitted_mul(in_day?)?.round(0)?.to_i64()
}

fn whole_months(from: Expr, to: Expr) -> Expr {
    Expr::by_macro("whole_months", [("a", from), ("b", to)], |[from, to]| {
        let into_month = |time: &Expr| elapsed(time.clone().start_of(Unit::Month), time.clone());
        let (start, end) = (into_month(&from), into_month(&to));
        let months = boundaries(DatePart::Month, from, to).unwrap_or(n(0));
        let arms = [
            (
                months
                    .clone()
                    .above(n(0))
                    .and(end.clone().below(start.clone())),
                months.clone() - n(1),
            ),
            (
                months.clone().below(n(0)).and(end.above(start)),
                months.clone() + n(1),
            ),
        ];
        Expr::case(arms, months)
    })
}
