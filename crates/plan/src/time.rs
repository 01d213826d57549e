//! Dates, and their formats.

use rowplay_model::Diagnostic;
use rowplay_table::{
    DateFormat, Type,
    date_format::{self, Piece, Style},
};

use crate::{Comparison, Expr, Function, Part, Unit, literal_pattern};

/// A piece of a time's text.
pub enum Written {
    Text(String),
    /// One of [`Function::FormatTime`]'s, such as `%Y`.
    Code(&'static str),
    Value(Expr),
}

impl Expr {
    pub fn part(self, part: Part) -> Expr {
        Expr::call(Function::Part(part), [self], Type::Integer)
    }

    /// So many units later, as a timestamp.
    pub fn later(self, unit: Unit, count: Expr) -> Expr {
        match count.integer_value() {
            Some(0) => self.cast(Type::Timestamp),
            _ => Expr::call(Function::Add(unit), [self, count], Type::Timestamp),
        }
    }

    pub fn start_of(self, unit: Unit) -> Expr {
        Expr::call(Function::StartOf(unit), [self], Type::Timestamp)
    }

    pub fn days_until(self, later: Expr) -> Expr {
        Expr::call(Function::DaysBetween, [self, later], Type::Integer)
    }

    /// Since 1970.
    pub fn microseconds(self) -> Expr {
        Expr::call(Function::Microseconds, [self], Type::Integer)
    }

    pub fn between(self, least: i64, most: i64) -> Expr {
        let is_enough = (self.clone()).compare(Comparison::GreaterOrEqual, Expr::integer(least));
        is_enough.and(self.compare(Comparison::LessOrEqual, Expr::integer(most)))
    }

    /// From a year, a month, a day, an hour, a minute, a second and a microsecond. It is NULL if
    /// there is no such time.
    pub fn make_time([y, m, d, h, mi, s, us]: [Expr; 7]) -> Expr {
        let date = Expr::call(Function::MakeDate, [y, m, d], Type::Date);
        if [&h, &mi, &s, &us]
            .iter()
            .all(|it| it.integer_value() == Some(0))
        {
            return date.cast(Type::Timestamp);
        }
        let parts = [("d", date), ("h", h), ("mi", mi), ("s", s), ("us", us)];
        Expr::by_macro("at_time", parts, |[date, h, mi, s, us]| {
            let limits = [(&h, 23), (&mi, 59), (&s, 59), (&us, 999_999)];
            let exists = Expr::all(limits.map(|(part, most)| part.clone().between(0, most)));
            let seconds = (h * Expr::integer(60) + mi) * Expr::integer(60) + s;
            let time = date
                .later(Unit::Second, seconds)
                .later(Unit::Microsecond, us);
            time.only_if(exists)
        })
    }

    /// From the first three letters of its English name.
    pub fn month_number(self) -> Expr {
        let names = Expr::text("janfebmaraprmayjunjulaugsepoctnovdec");
        let name = self.left(Expr::integer(3)).through(Function::Lower);
        let place = Expr::call(Function::Position, [names, name], Type::Integer);
        (place + Expr::integer(2)).divide_whole(Expr::integer(3))
    }

    /// From the digits after a second's point.
    pub fn microseconds_of_fraction(self) -> Expr {
        let padded = [self, Expr::integer(6), Expr::text("0")];
        Expr::call(Function::PadEnd, padded, Type::TEXT).cast(Type::Integer)
    }

    /// An integer's last digits, with zeros in front.
    pub fn last_digits(self, count: usize) -> Expr {
        let padded = Expr::concatenate([Expr::text(&"0".repeat(count - 1)), self.printed()]);
        Expr::call(
            Function::Right,
            [padded, Expr::integer(count as i64)],
            Type::TEXT,
        )
    }

    /// The first digits of a time's part of a second.
    pub fn written_fraction(&self, count: usize) -> Vec<Written> {
        match count {
            3 => vec![Written::Code("%g")],
            6.. => vec![Written::Code("%f"), Written::Text("0".repeat(count - 6))],
            _ => vec![Written::Value(
                self.strftime("%f").left(Expr::integer(count as i64)),
            )],
        }
    }

    pub fn strftime(&self, format: &str) -> Expr {
        Expr::call(
            Function::FormatTime,
            [self.clone(), Expr::text(format)],
            Type::TEXT,
        )
    }

    pub fn write_time(&self, pieces: Vec<Written>) -> Expr {
        let mut parts = Vec::new();
        let is_value = |it: &Written| matches!(it, Written::Value(_));
        for run in pieces.chunk_by(|a, b| !is_value(a) && !is_value(b)) {
            let has_code = run.iter().any(|it| matches!(it, Written::Code(_)));
            let text = String::from_iter(run.iter().map(|piece| match piece {
                Written::Text(text) if has_code => text.replace('%', "%%"),
                Written::Text(text) => text.clone(),
                Written::Code(code) => code.to_string(),
                Written::Value(_) => String::new(),
            }));
            parts.push(match &run[0] {
                Written::Value(value) => value.clone(),
                _ if has_code => self.strftime(&text),
                _ => Expr::text(&text),
            });
        }
        match Expr::concatenate(parts) {
            text if text.value().is_some() => text.only_if(self.is_present()),
            text => text,
        }
    }

    /// As [`DateFormat::format`].
    pub fn format_time(self, format: &DateFormat) -> Expr {
        let pieces = format.pieces().iter().flat_map(|piece| match piece {
            Piece::Literal(text) => vec![Written::Text(text.clone())],
            Piece::Separator(sign) => vec![Written::Text(sign.to_string())],
            Piece::Number(part, width) => vec![written_number(&self, *part, *width)],
            Piece::Fraction(width) => self.written_fraction(width.unwrap_or(6)),
            Piece::Name(_, names, style) => vec![written_name(&self, names[0], *style)],
        });
        self.write_time(pieces.collect())
    }

    /// As [`DateFormat::try_parse`]: a timestamp, or NULL.
    pub fn parse_time(self, format: &DateFormat) -> Result<Expr, Diagnostic> {
        let reader = Reader::new(format)?;
        let words = format
            .source()
            .split(|it: char| !it.is_ascii_alphanumeric());
        let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
        let name = format!("read_{}", words.join("_").to_lowercase());
        Ok(Expr::by_macro(&name, [("text", self)], |[text]| {
            reader.read(text)
        }))
    }

    /// Whether a text has the form of a date, even of one that does not exist.
    pub fn looks_like_time(self, format: &DateFormat) -> Expr {
        let pattern = Expr::text(&pattern(format, false));
        self.through(Function::TrimWhitespace).matches(pattern)
    }

    /// A timestamp or NULL, from a pattern and what puts its groups in the order `2020-4-1 9:30`.
    pub fn read_time(self, pattern: &str, order: &str) -> Expr {
        let args = [self, Expr::text(pattern), Expr::text(order)];
        Expr::call(Function::Rewrite, args, Type::TEXT).try_cast(Type::Timestamp)
    }
}

fn written_number(time: &Expr, part: date_format::Part, width: usize) -> Written {
    use date_format::Part::*;
    let of = |part| time.clone().part(part);
    let week = |part| (of(part) + Expr::integer(6)).divide_whole(Expr::integer(7));
    let number = match (part, width) {
        (Year, 4) => return Written::Code("%Y"),
        (Year | NearYear, 2) => return Written::Code("%y"),
        (Month, _) => return Written::Code("%m"),
        (DayOfYear, _) => return Written::Code("%j"),
        (Day, _) => return Written::Code("%d"),
        (Hour12 | Half, _) => return Written::Code("%I"),
        (Hour24, _) => return Written::Code("%H"),
        (Minute, _) => return Written::Code("%M"),
        (Second, _) => return Written::Code("%S"),
        (Quarter, _) => return Written::Value(of(Part::Quarter).printed()),
        (Weekday, _) => return Written::Value(of(Part::Weekday).printed()),
        (Year | NearYear, _) => of(Part::Year),
        (WeekOfYear, _) => week(Part::DayOfYear),
        (WeekOfMonth, _) => week(Part::Day),
        (Julian, _) => epoch().days_until(time.clone()) + Expr::integer(date_format::JULIAN_EPOCH),
        (SecondOfDay, _) => {
            let minutes = of(Part::Hour) * Expr::integer(60) + of(Part::Minute);
            minutes * Expr::integer(60) + of(Part::Second)
        }
    };
    Written::Value(number.last_digits(width))
}

fn epoch() -> Expr {
    Expr::literal(rowplay_table::Value::Date(date_format::EPOCH))
}

/// The first of its names shows which it is.
fn written_name(time: &Expr, first: &str, style: Style) -> Written {
    let code = match first {
        "January" => "%B",
        "Jan" => "%b",
        "Sunday" => "%A",
        "Sun" => "%a",
        _ => "%p",
    };
    let name = match first {
        "A.M." => time
            .strftime(code)
            .left(Expr::integer(1))
            .followed_by(".M."),
        _ if style == Style::Capitalized => return Written::Code(code),
        _ => time.strftime(code),
    };
    Written::Value(match style {
        Style::Lower => name.through(Function::Lower),
        _ => name.through(Function::Upper),
    })
}

/// It has a group for each piece that is no literal. `is_strict` leaves out the times of day that
/// the engines would roll over.
fn pattern(format: &DateFormat, is_strict: bool) -> String {
    use date_format::Part::*;
    let piece = |(at, piece): (usize, &Piece)| match piece {
        Piece::Literal(text) if text.contains(|it: char| it.is_ascii_alphabetic()) => {
            format!("(?i:{})", literal_pattern(text))
        }
        Piece::Literal(text) => literal_pattern(text),
        Piece::Separator(_) => "[-/. ]".into(),
        Piece::Number(part, width) => {
            let may_be_short = !matches!(part, Year | NearYear) && format.stands_apart(at);
            let short = if may_be_short { "?" } else { "" };
            match (part, width) {
                (Hour24, _) if is_strict => format!(r"([01]{short}\d|2[0-3])"),
                (Minute | Second, _) if is_strict => format!(r"([0-5]{short}\d)"),
                (_, 2) => format!(r"(\d\d{short})"),
                _ if may_be_short => format!(r"(\d{{1,{width}}})"),
                _ => format!(r"(\d{{{width}}})"),
            }
        }
        Piece::Fraction(width) => format!(r"(\d{{1,{}}})", width.unwrap_or(9)),
        Piece::Name(_, names, _) => {
            let names = Vec::from_iter(names.iter().map(|it| literal_pattern(it)));
            format!("((?i:{}))", names.join("|"))
        }
    };
    format.pieces().iter().enumerate().map(piece).collect()
}

struct Reader<'f> {
    pattern: String,
    /// The piece of each of its groups.
    groups: Vec<&'f Piece>,
}

fn part_of(piece: &Piece) -> Option<date_format::Part> {
    match *piece {
        Piece::Number(date_format::Part::NearYear, _) => Some(date_format::Part::Year),
        Piece::Number(part, _) | Piece::Name(part, ..) => Some(part),
        _ => None,
    }
}

impl<'f> Reader<'f> {
    fn new(format: &'f DateFormat) -> Result<Reader<'f>, Diagnostic> {
        use date_format::Part::*;
        let is_read = |it: &&Piece| !matches!(it, Piece::Literal(_) | Piece::Separator(_));
        let groups = Vec::from_iter(format.pieces().iter().filter(is_read));
        let parts = Vec::from_iter(groups.iter().map(|it| part_of(it)));
        let has_any = |some: &[_]| some.iter().any(|it| parts.contains(&Some(*it)));
        let overlaps = (1..parts.len()).any(|at| parts[..at].contains(&parts[at]))
            || has_any(&[Julian]) && has_any(&[Year, Month, Day, DayOfYear])
            || has_any(&[DayOfYear]) && has_any(&[Month, Day])
            || has_any(&[SecondOfDay]) && has_any(&[Hour12, Hour24, Minute, Second])
            || has_any(&[Hour12]) && has_any(&[Hour24]);
        if overlaps || !has_any(&[Year, Month, Day, DayOfYear, Julian, Hour12, Hour24, Minute]) {
            let format = format.source();
            return Err(format!("the date format {format} has a part twice, or too few").into());
        }
        let pattern = pattern(format, true);
        Ok(Reader { pattern, groups })
    }

    /// The engine's own cast reads it, if it only has to be put in order.
    fn order(&self) -> Option<String> {
        use date_format::Part::*;
        let mut parts = ["2000", "1", "1", "0", "00", "00", "0"].map(String::from);
        for (group, piece) in (1..).zip(&self.groups) {
            let (at, before) = match piece {
                Piece::Number(Year, width) => (0, &"2000"[..4 - width]),
                Piece::Number(Month, _) => (1, ""),
                Piece::Number(Day, _) => (2, ""),
                Piece::Number(Hour24, _) => (3, ""),
                Piece::Number(Minute, _) => (4, ""),
                Piece::Number(Second, _) => (5, ""),
                Piece::Fraction(_) => (6, ""),
                _ => return None,
            };
            parts[at] = format!(r"{before}\{group}");
        }
        let [y, m, d, h, mi, s, f] = parts;
        let order = format!("{y}-{m}-{d} {h}:{mi}:{s}.{f}");
        let order = order.strip_suffix(".0").unwrap_or(&order);
        Some(order.strip_suffix(" 0:00:00").unwrap_or(order).into())
    }

    fn read(&self, text: Expr) -> Expr {
        use date_format::Part::*;
        if let Some(order) = self.order() {
            return text.read_time(&self.pattern, &order);
        }
        let pattern = Expr::text(&format!("^{}$", self.pattern));
        let arguments = [
            ("text", text.through(Function::TrimWhitespace)),
            ("pattern", pattern),
        ];
        Expr::by_macro("time_in_groups", arguments, |[text, pattern]| {
            let found = |part| {
                let at = self.groups.iter().position(|it| part_of(it) == part)?;
                let group = text.clone().extract(pattern.clone(), at + 1);
                Some(number(self.groups[at], group))
            };
            let (n, of) = (Expr::integer, |part| found(Some(part)));
            let or = |part, absent| of(part).unwrap_or_else(|| n(absent));
            let (hour, is_hour) = match (of(Hour12), of(Half)) {
                (Some(hour), Some(half)) => {
                    (hour.clone().remainder(n(12)) + half, hour.between(1, 12))
                }
                (Some(hour), None) => (hour.clone(), hour.between(0, 12)),
                _ => (or(Hour24, 0), Expr::boolean(true)),
            };
            let (year, fraction) = (or(Year, 2000), found(None).unwrap_or_else(|| n(0)));
            let time = Expr::make_time([
                year.clone(),
                or(Month, 1),
                or(Day, 1),
                hour,
                or(Minute, 0),
                or(Second, 0),
                fraction,
            ]);
            let seconds = or(SecondOfDay, 0);
            let mut exists = is_hour.and(seconds.clone().below(n(86_400)));
            let mut time = time.later(Unit::Second, seconds);
            if let Some(day) = of(DayOfYear) {
                time = time.later(Unit::Day, day - n(1));
                exists = exists.and(time.clone().part(Part::Year).equals(year));
            } else if let Some(day) = of(Julian) {
                time = time.later(Unit::Day, day - n(date_format::JULIAN_EPOCH));
                exists = exists.and(time.clone().part(Part::Year).between(1, 9999));
            }
            time.only_if(exists)
        })
    }
}

/// What a piece's text stands for. That of AM or PM is the hours to add.
fn number(piece: &Piece, text: Expr) -> Expr {
    use date_format::Part::*;
    let n = Expr::integer;
    match piece {
        Piece::Name(Month, ..) => text.month_number(),
        Piece::Name(..) => text.matches(Expr::text("[pP].*")).choose(n(12), n(0)),
        Piece::Fraction(_) => text.microseconds_of_fraction(),
        Piece::Number(NearYear, _) => {
            (text.cast(Type::Integer) + n(50)).remainder(n(100)) + n(1950)
        }
        Piece::Number(Year, ..4) => text.cast(Type::Integer) + n(2000),
        _ => text.cast(Type::Integer),
    }
}
