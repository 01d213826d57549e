//! Conversions from text and to it. Text is read in its usual spellings, and a rarer one that a
//! database would take stops the run.

use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Fallible, Function, Places, decimal_type};
use rowplay_table::Type;

use super::{
    cast::{conformed, ranged},
    expr::beyond,
    lowerer::Lowerer,
    text::text_of,
};
use crate::{
    Result,
    functions::{Conversion, Occasion},
    types::{Kind, SqlType},
};

fn trimmed(text: &Expr) -> Expr {
    text.clone().through(Function::TrimWhitespace)
}

fn is_one_of(text: &Expr, words: &[&str]) -> Expr {
    trimmed(text).among(words.iter().map(|it| Expr::text(it)))
}

fn is_not(text: &Expr, what: &str) -> Expr {
    text.clone().quoted().followed_by(&format!(" is {what}"))
}

pub fn has_digit(text: &Expr) -> Expr {
    text.clone().matches(Expr::text(r"(?s).*\d.*"))
}

impl Lowerer<'_> {
    /// Text as a value of another type.
    pub fn read(&self, text: Expr, conversion: Conversion) -> Fallible {
        match conversion.to.base {
            Type::Date | Type::Timestamp => self.read_time(&text, conversion),
            Type::Boolean => self.read_truth(&text),
            _ => self.read_number(&text, conversion),
        }
    }

    fn read_time(&self, text: &Expr, conversion: Conversion) -> Fallible {
        let usual = Expr::call(Function::TimeIn, [text.clone()], Type::Timestamp);
        let time = usual.or_else(
            text.clone()
                .read_time(r"(\d{4})[/.]?(\d\d)[/.]?(\d\d)", r"\1-\2-\3"),
        );
        let is_usual = trimmed(text).matches(Expr::text(r"[1-9]\d{3}(-(0[1-9]|[1-9]\d)){2}"));
        let is_blank = is_one_of(text, &[""]).and(Expr::boolean(self.dialect == SqlServer));
        let is_odd = time
            .clone()
            .null_test()
            .and(has_digit(text).and(!is_usual).or(is_blank));
        let read = Fallible::from(time).stopping(
            is_odd,
            &beyond("a date that is not spelt as 2020-04-01 09:30:00 is"),
        );
        let occasion = if conversion.is_asked_for() {
            conversion.occasion
        } else {
            Occasion::Assignment
        };
        read.then(|time| Fallible::tried(text, time, is_not(text, "not a date such as 2020-04-01")))
            .then(|time| {
                self.as_time(
                    time,
                    Conversion {
                        occasion,
                        ..conversion
                    },
                )
            })
    }

    fn read_truth(&self, text: &Expr) -> Fallible {
        let Fallible { value, faults } = text.clone().convert(Type::Boolean);
        let arms = match self.dialect {
            SqlServer => {
                let number = trimmed(text)
                    .extract(Expr::text(r"^[+-]?\d+$"), 0)
                    .try_cast(Type::Integer);
                vec![
                    (is_one_of(text, &[""]), Expr::boolean(false)),
                    (number.is_present(), !number.equals(Expr::integer(0))),
                ]
            }
            _ => vec![
                (
                    is_one_of(text, &["t", "T", "y", "Y", "on", "ON"]),
                    Expr::boolean(true),
                ),
                (
                    is_one_of(text, &["f", "F", "n", "N", "off", "OFF"]),
                    Expr::boolean(false),
                ),
            ],
        };
        let is_word = trimmed(text)
            .through(Function::Lower)
            .among(["yes", "no"].map(Expr::text));
        let value = value.only_if(!is_word.and(Expr::boolean(self.dialect == SqlServer)));
        let message = faults
            .into_iter()
            .next()
            .map_or(Expr::text(""), |it| it.message);
        Fallible::tried(text, Expr::case(arms, value), message)
    }

    fn read_number(&self, text: &Expr, conversion: Conversion) -> Fallible {
        let Conversion {
            to,
            occasion,
            dialect,
            ..
        } = conversion;
        let (is_whole, is_money) = (to.base == Type::Integer, to.kind == Kind::Money);
        let is_strict = matches!(dialect, SqlServer | PostgreSql)
            || dialect == Standard && conversion.is_asked_for();
        let translated = |from, to| {
            text_of(
                Function::Translate,
                [text.clone(), Expr::text(from), Expr::text(to)],
            )
        };
        let (own, zeros): (_, &[&str]) = match (to.base, dialect) {
            (_, SqlServer) if is_money => (translated("$£€¥,", ""), &["", "+", "-", "."]),
            _ if is_money => (translated("$£€¥,", ""), &[]),
            (Type::Integer, SqlServer) => (text.clone(), &["", "+", "-"]),
            (Type::Float, SqlServer) => (translated("dD", "ee"), &[""]),
            _ => (text.clone(), &[]),
        };
        let digits = match dialect {
            MySql if occasion != Occasion::Assignment => {
                let number = if is_whole {
                    r"\d+"
                } else {
                    r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
                };
                let start = trimmed(&own).extract(Expr::text(&format!("^[+-]?{number}")), 0);
                start.or_else(Expr::text("0").only_if(text.is_present()))
            }
            _ => is_one_of(&own, zeros).choose(Expr::text("0"), own.through(Function::NumberIn)),
        };
        let has = |signs: &str| {
            digits
                .clone()
                .matches(Expr::text(&format!(".*[{signs}].*")))
        };
        let read = Fallible::tried(text, digits.clone(), is_not(text, "not a number"));
        let read = match to.base {
            Type::Integer if is_strict => {
                read.failing(has(".eE"), is_not(text, "not a whole number"))
            }
            Type::Decimal(_) if dialect == SqlServer => {
                read.failing(has("eE"), is_not(text, "a float, and not a decimal"))
            }
            _ => read,
        };
        let too_large = digits
            .clone()
            .followed_by(&format!(" is too large for {}", to.base));
        let with_places = |places| digits.clone().try_cast(decimal_type(38, places));
        read.then(|digits| match to.base {
            Type::Integer => {
                Fallible::tried(text, with_places(0).try_cast(Type::Integer), too_large)
                    .then(|it| ranged(it, to))
            }
            Type::Decimal(None) => {
                let has_more = !with_places(12).equals(with_places(24));
                Fallible::tried(text, with_places(12), too_large)
                    .stopping(has_more, &beyond("a number with more than 12 places"))
            }
            ty => Fallible::tried(text, digits.try_cast(ty), too_large),
        })
    }

    /// As the dialect writes it when it is given no format.
    pub fn as_text(&self, value: Expr, ty: SqlType) -> Result<Expr> {
        let dialect = self.dialect;
        let refusal = |advice: &str| {
            Err(format!("{} as text has no export here; {advice}", ty.noun()).into())
        };
        let without_zero = |text: Expr| {
            Expr::call(
                Function::ReplaceFirstMatch,
                [text, Expr::text(r"^(-?)0\."), Expr::text(r"\1.")],
                Type::TEXT,
            )
        };
        Ok(match (ty.base, ty.kind, dialect) {
            (_, Kind::Binary, _) | (_, Kind::Time, SqlServer) => {
                return refusal("convert it in a step");
            }
            (_, Kind::Char, PostgreSql) => value.through(Function::TrimEnd),
            _ if value.ty.is_text() => value,
            (Type::Boolean, _, PostgreSql) => value.printed(),
            (Type::Boolean, ..) => value.cast(Type::Integer).printed(),
            (Type::Decimal(_), _, Oracle) if value.digits().1 > 0 => {
                without_zero(value.printed_briefly())
            }
            (Type::Float, _, Oracle) => without_zero(value.printed()),
            (_, Kind::Money, SqlServer) => conformed(value, SqlType::scaled(Some(2))).printed(),
            (Type::Decimal(Some(_)), Kind::Plain, _) => conformed(value, ty).printed(),
            (Type::Decimal(_), Kind::Plain, Oracle) => value.printed(),
            (Type::Decimal(_), Kind::Plain, _) if value.digits().1 == 0 => {
                value.through(Function::Having(Places::Fixed(0))).printed()
            }
            (Type::Decimal(_), ..) => {
                return refusal(
                    "CAST it to a DECIMAL with a scale, since each value has places of its own",
                );
            }
            (Type::Float, _, SqlServer | PostgreSql | MySql) => {
                return refusal("CAST it to a DECIMAL first");
            }
            (Type::Date | Type::Timestamp, ..) => return self.time_as_text(value, ty),
            _ => value.printed(),
        })
    }

    /// Cut off, refused or filled up for the length of the type that it goes to.
    pub fn sized(&self, text: Expr, conversion: Conversion) -> Fallible {
        let Conversion {
            from, to, dialect, ..
        } = conversion;
        let (is_char, is_asked_for) = (to.kind == Kind::Char, conversion.is_asked_for());
        let longest = match from.base {
            Type::Text(longest) => longest,
            Type::Decimal(Some((precision, _))) => Some(u32::from(precision) + 3),
            Type::Integer => from.precision().map(|it| u32::from(it) + 1),
            Type::Date => Some(10),
            Type::Boolean => Some(5),
            _ => None,
        };
        let mut sized = Fallible::from(text.clone());
        if let Type::Text(Some(room)) = to.base {
            let count = Expr::integer(room.into());
            let is_longer = |text: Expr| text.length().above(count.clone());
            let refused = || {
                Expr {
                    ty: Type::TEXT,
                    ..text.clone()
                }
                .convert(to.base)
            };
            sized = match dialect {
                _ if longest.is_some_and(|it| it <= room) => sized,
                SqlServer
                    if from.base == Type::Integer
                        && from.kind != Kind::Plain
                        && !to.is_national =>
                {
                    is_longer(text.clone()).choose(Expr::text("*"), text).into()
                }
                PostgreSql | MySql if is_asked_for => text.left(count.clone()).into(),
                _ if is_asked_for && !from.is_number() => text.left(count.clone()).into(),
                _ if is_asked_for || matches!(dialect, Standard | Oracle) => refused(),
                // Only spaces may be cut off.
                _ => {
                    let mut refused = refused().map(|it| it.left(count.clone()));
                    refused.faults.iter_mut().for_each(|it| {
                        it.when = is_longer(text.clone().through(Function::TrimEnd))
                    });
                    refused
                }
            };
            if is_char && matches!(dialect, SqlServer | Oracle | PostgreSql) {
                sized = sized.map(|text| text_of(Function::PadEnd, [text, count, Expr::text(" ")]));
            }
        }
        match is_char && dialect == MySql && !is_asked_for {
            true => sized.map(|text| text.through(Function::TrimEnd)),
            false => sized,
        }
    }
}
