//! Conversions: those of PDI's steps, with Java's masks, and those of its scripts.

use rowplay_table::{Decimal, Type, Value};

use super::{Function, function};
use crate::{
    casts::pdi::{self, DATE_MASK, DateMask, Days, Halves, Marks, NumberMask},
    kernels::{
        Arguments,
        calendar::DatePart,
        numbers::{Computed, finite, shorten},
    },
    tree::Node,
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "toText(value [, mask [, decimal [, group]]])",
        "A number or a date in a [mask](#masks-in-pdi), with these marks for its `.` and `,`; true and false are Y and N.",
        &[
            (r##"toText(1234.5, "#,##0.00", ",", ".")"##, r#""1.234,50""#),
            ("toText(new Date())", r#""2020/04/05 09:30:00.000""#),
            ("toText(2.00)", r#""2.0""#),
        ],
        |call| masked(call, Type::TEXT),
    ),
    function(
        "toNumber(value [, mask [, decimal [, group]]])",
        "As a float. The whole of a text must fit the mask; a date counts milliseconds from 1970.",
        &[(r##"toNumber("1.234,5", "#,##0.#", ",", ".")"##, "1234.5")],
        |call| masked(call, Type::Float),
    ),
    function(
        "toBigNumber(value [, mask [, decimal [, group]]])",
        "The same, as a decimal.",
        &[(r#"toBigNumber("12.50")"#, "12.50")],
        |call| masked(call, Type::DECIMAL),
    ),
    function(
        "toInteger(value [, mask [, decimal [, group]]])",
        "The same, as an integer: a number is rounded, but text loses its fraction.",
        &[("toInteger(2.5)", "3"), (r#"toInteger("2.5")"#, "2")],
        |call| masked(call, Type::Integer),
    ),
    function(
        "toDate(value [, mask])",
        "As a timestamp. A day that does not exist is an error.",
        &[(
            r#"toDate("17 Dec 1980", "dd MMM yyyy")"#,
            "1980-12-17 00:00:00",
        )],
        |call| masked(call, Type::Timestamp),
    ),
    function(
        "toBoolean(value)",
        "True for Y, yes, true and any number but 0; of the digits, text may hold only 1.",
        &[(r#"toBoolean("y")"#, "true")],
        |call| masked(call, Type::Boolean),
    ),
    function(
        "date2str(date [, mask [, language]])",
        "A date in a mask. Names are in English only.",
        &[(
            r#"date2str(new Date(), "EEE, d MMMM yy")"#,
            r#""Sun, 5 April 20""#,
        )],
        |call| masked(in_english(call.reads(&[Time, Text])?)?, Type::TEXT),
    ),
    function(
        "str2date(text [, mask [, language]])",
        "As toDate, but a day that does not exist rolls over.",
        &[(
            r#"str2date("2021-02-30", "yyyy-MM-dd")"#,
            "2021-03-02 00:00:00",
        )],
        |call| read_date(in_english(call.reads(&[Text])?)?, Days::RollOver),
    ),
    function(
        "num2str(number [, mask [, language]])",
        "A number in a mask, with the marks of a language such as \"de\".",
        &[
            (r#"num2str(7, "000")"#, r#""007""#),
            ("num2str(1234.5678)", r#""1,234.568""#),
        ],
        |call| masked(in_language(call.reads(&[Number, Text])?)?, Type::TEXT),
    ),
    function(
        "str2num(text [, mask [, language]])",
        "The number that the text starts with.",
        &[(r#"str2num("1,234.5 kg")"#, "1234.5")],
        |call| {
            let call = in_language(call.reads(&[Text])?)?;
            let mask = call.prepare(1, NumberMask::new)?;
            call.strict(Type::Float, move |a| {
                match mask.get(&a)?.read(a.text(0), marks(&a)) {
                    Some((digits, _)) => finite(digits.parse().unwrap_or_default()),
                    None => Err(format!("{} is not a number", a.get(0).quoted()).into()),
                }
            })
        },
    ),
    function(
        "String(value)",
        "As `\"\" + value`, but NULL stays NULL.",
        &[("String(2.50)", r#""2.5""#)],
        |call| call.strict(Type::TEXT, |mut a| Ok(pdi::to_text(a.take(0)))),
    ),
    function(
        "Number(value)",
        "As a float, or NULL for text that is no number.",
        &[(r#"Number(" 12.5")"#, "12.5")],
        |call| {
            call.strict(Type::Float, |a| {
                Ok(pdi::to_float(a.get(0)).map_or(Value::Null, Value::Float))
            })
        },
    ),
    function(
        "parseFloat(text)",
        "The number that the text starts with, or NULL.",
        &[(r#"parseFloat("3.5 kg")"#, "3.5")],
        |call| {
            let mask = NumberMask::new("#")?;
            call.reads(&[Text])?.strict(Type::Float, move |a| {
                let text = a
                    .text(0)
                    .trim_start()
                    .trim_start_matches('+')
                    .replace('e', "E");
                let number = mask
                    .read(&text, Marks::new("", ""))
                    .and_then(|it| it.0.parse().ok());
                number.map_or(Ok(Value::Null), finite)
            })
        },
    ),
    function(
        "parseInt(text [, radix])",
        "The whole number that the text starts with, or NULL.",
        &[
            (r#"parseInt("12.9")"#, "12"),
            (r#"parseInt("ff", 16)"#, "255"),
        ],
        |call| {
            call.reads(&[Text, Whole])?.strict(Type::Integer, |a| {
                let (text, radix) = (
                    a.text(0).trim_start(),
                    a.whole_or(1, 10).clamp(2, 36) as u32,
                );
                let rest = text
                    .strip_prefix(['+', '-'])
                    .unwrap_or(text)
                    .trim_start_matches(|c: char| c.is_digit(radix));
                Ok(i64::from_str_radix(&text[..text.len() - rest.len()], radix)
                    .map_or(Value::Null, Value::Integer))
            })
        },
    ),
    function(
        ".toFixed([places])",
        "A number as text with so many places.",
        &[("(2.5).toFixed(2)", r#""2.50""#)],
        |call| {
            call.reads(&[Number, Whole])?.strict(Type::TEXT, |a| {
                let (number, places) = (a.float(0), a.whole(1).clamp(0, 100) as usize);
                // The float's exact value counts, and an exact half goes away from zero.
                let is_half = (number * 2_f64.powi(places as i32 + 1)).abs() % 2.0 == 1.0;
                let number = if is_half {
                    number.abs().next_up().copysign(number)
                } else {
                    number
                };
                Ok(Value::text(format!("{number:.places$}")))
            })
        },
    ),
];

fn marks(a: &Arguments) -> Marks {
    Marks::new(a.text(2), a.text(3))
}

/// Takes out the argument that names a language.
fn language(call: &mut Call) -> Checked<String> {
    let name = call
        .constant(2)
        .and_then(Value::as_text)
        .map(str::to_lowercase);
    if call.arguments.len() > 2 && name.is_none() {
        return Err(call.error(2, "write the language in quotes, as in \"en\""));
    }
    call.fix(2, "language");
    Ok(name.unwrap_or("en".into()))
}

fn in_english(mut call: Call) -> Checked<Call> {
    let mask = call.prepare(1, DateMask::new)?.constant();
    if language(&mut call)? != "en" && mask.is_none_or(|it| it.has_names()) {
        return Err(call.error(1, "months and weekdays have only their English names"));
    }
    Ok(call.or_default(1, Value::text("M/d/yy h:mm a")))
}

fn in_language(mut call: Call) -> Checked<Call> {
    let (decimal, group) = match &*language(&mut call)? {
        "en" | "ja" | "ko" | "zh" => (".", ","),
        "da" | "de" | "es" | "id" | "it" | "nl" | "pt" | "tr" => (",", "."),
        "cs" | "fr" | "pl" | "ru" | "sv" => (",", "\u{a0}"),
        other => return Err(call.error(1, format!("the marks of \"{other}\" are not known"))),
    };
    let call = call.or_default(1, Value::text("#,##0.###"));
    Ok(call
        .or_default(2, Value::text(decimal))
        .or_default(3, Value::text(group)))
}

/// The mask in which PDI writes a value of this type, where none is given.
pub(crate) fn usual_mask(ty: Type) -> &'static str {
    match ty {
        Type::Date | Type::Timestamp => DATE_MASK,
        Type::Float => "0.0#########",
        Type::Decimal(_) => "0.0###################",
        _ => "0",
    }
}

fn masked(call: Call, to: Type) -> Checked {
    let from = call.ty(0);
    let other = if to.is_text() { from } else { to };
    let mut call = call.reads(&[Any, Text])?;
    if from.is_text() == to.is_text() || !(other.is_time() || other.is_number()) {
        call.arguments.truncate(1);
        return call.strict(to, move |mut a| change(a.take(0), to));
    }
    let usual = Value::text(usual_mask(other));
    if call.constant(1).is_some_and(|it| it.as_text() == Some("")) {
        call.arguments[1] = call.value(usual.clone());
    }
    let call = call.or_default(1, usual);
    if to.is_time() && call.constant(1).and_then(Value::as_text) == Some(DATE_MASK) {
        return read_usual_date(call);
    }
    if to.is_time() {
        return read_date(call, Days::Strict);
    }
    if from.is_time() {
        let mask = call.prepare(1, DateMask::new)?;
        return call.strict(to, move |a| Ok(Value::text(mask.get(&a)?.write(a.time(0)))));
    }
    let mask = call.prepare(1, NumberMask::new)?;
    call.strict(to, move |a| match to.is_text() {
        true => Ok(Value::text(mask.get(&a)?.write(a.get(0), marks(&a)))),
        false => read_number(a.text(0), &*mask.get(&a)?, marks(&a), to),
    })
}

fn read_date(call: Call, days: Days) -> Checked {
    let mask = call.prepare(1, DateMask::new)?;
    // Only a run that needs the time reads the clock.
    let needs_year = mask.constant().is_none_or(|it| it.has_short_year());
    let now = needs_year.then(|| call.context.environment.clock.now());
    let this_year = now.map_or(0, |now| DatePart::Year.of(now));
    call.strict(Type::Timestamp, move |a| match a.text(0).trim() {
        "" => Ok(Value::Null),
        text => Ok(Value::Timestamp(mask.get(&a)?.read(text, days, this_year)?)),
    })
}

/// PDI's timestamps are also read as SQL writes them.
fn read_usual_date(call: Call) -> Checked {
    let mask = DateMask::new(DATE_MASK)?;
    call.strict(Type::Timestamp, move |a| match a.text(0).trim() {
        "" => Ok(Value::Null),
        text => {
            let time = pdi::to_time(text).map_or_else(|| mask.read(text, Days::Strict, 0), Ok);
            Ok(Value::Timestamp(time?))
        }
    })
}

fn read_number(text: &str, mask: &NumberMask, marks: Marks, to: Type) -> Computed<'static> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let read = mask
        .read(text, marks)
        .filter(|(_, rest)| rest.trim().is_empty());
    let (digits, _) =
        read.ok_or_else(|| format!("{} is not a number", Value::text(text).quoted()))?;
    let number = match Decimal::parse(&digits).filter(|_| to != Type::Float) {
        Some(exact) => Value::Decimal(exact),
        None => finite(digits.parse().unwrap_or_default())?,
    };
    Ok(match to {
        Type::Integer => shorten(&number, |it| it.truncate(0))?.convert(to)?,
        _ => number.convert(to)?,
    })
}

/// A conversion that no mask has a part in, or that takes the usual one.
fn change(value: Value, to: Type) -> Computed {
    let (from, marks) = (value.ty(), Marks::new("", ""));
    Ok(match (&value, to) {
        (Value::Text(_), Type::Text(_)) => value,
        (Value::Text(text), _) if text.is_empty() => Value::Null,
        (Value::Text(text), Type::Boolean) => Value::Boolean(pdi::is_yes(text)),
        (Value::Text(text), Type::Timestamp) => Value::Timestamp(
            pdi::to_time(text).ok_or_else(|| format!("{} is not a date", value.quoted()))?,
        ),
        (Value::Text(text), _) => read_number(text, &NumberMask::new("0")?, marks, to)?,
        (Value::Boolean(flag), Type::Text(_)) => Value::text(if *flag { "Y" } else { "N" }),
        (_, Type::Text(_)) => Value::text(match value.as_timestamp() {
            Some(time) => DateMask::new(DATE_MASK)?.write(time),
            None => NumberMask::new(usual_mask(from))?.write(&value, marks),
        }),
        (_, Type::Boolean) => {
            Value::Boolean(pdi::to_float(&value).is_some_and(|it| it.trunc() != 0.0))
        }
        _ if from.is_time() && to.is_number() => {
            Value::Integer(pdi::milliseconds(value.as_timestamp().unwrap_or_default()))
                .convert(to)?
        }
        (_, Type::Timestamp) if from.is_number() => Value::Timestamp(pdi::from_milliseconds(
            value.as_float().unwrap_or_default() as i64,
        )?),
        (Value::Float(_) | Value::Decimal(_), Type::Integer) => {
            shorten(&value, |it| pdi::round(it, 0, Halves::Up))?.convert(to)?
        }
        _ => value.convert(to)?,
    })
}

/// As the Calculator brings its second value to the type of its first.
pub(super) fn convert(node: Node, to: Type) -> Node {
    match node.ty {
        from if from == to || from == Type::Null || (from.is_text() && to.is_text()) => node,
        _ => node.through("convert", to, move |mut a| change(a.take(0), to)),
    }
}
