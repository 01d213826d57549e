//! The functions of PDI: those of its scripts, of its Calculator and of its Formula step.

pub(crate) mod conversions;
pub(crate) mod dates;
mod encodings;
mod logic;
mod methods;
mod numbers;
pub(crate) mod patterns;
mod text;

use super::{Function, Topics};
use crate::{
    signature::name_in,
    typing::{Call, Checked},
};

pub(super) const TOPICS: Topics = &[
    ("Tests and choices", logic::FUNCTIONS),
    ("Conversions", conversions::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Methods of text", methods::FUNCTIONS),
    ("Patterns", patterns::FUNCTIONS),
    ("Checksums and encodings", encodings::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Dates", dates::FUNCTIONS),
];

/// Further names of functions that several steps have, each with the name that it is declared by.
#[rustfmt::skip]
pub const ALIASES: &[(&str, &str)] = &[
    ("UPPER_CASE", "upper"), ("LOWER_CASE", "lower"), ("STRING_LEN", "LEN"), ("ISBLANK", "isEmpty"),
    ("ADD3", "ADD"), ("ROUND_STD_1", "ROUND"), ("ROUND_STD_2", "ROUND"), ("ROUND_1", "Math.round"),
    ("ROUND_2", "Math.round"), ("CEIL", "Math.ceil"), ("FLOOR", "Math.floor"), ("INT", "Math.floor"),
    ("trunc", "Math.floor"), ("ABS", "Math.abs"), ("SQRT", "Math.sqrt"), ("POWER", "Math.pow"),
    ("EXP", "Math.exp"), ("LN", "Math.log"), ("LOG10", "Math.log10"), ("YEAR_OF_DATE", "year"),
    ("MONTH_OF_DATE", "MONTH"), ("QUARTER_OF_DATE", "quarter"), ("WEEK_OF_YEAR", "week"),
    ("DAY", "DAY_OF_MONTH"), ("WEEKDAY", "DAY_OF_WEEK"), ("HOUR", "HOUR_OF_DAY"),
    ("MINUTE", "MINUTE_OF_HOUR"), ("SECOND", "SECOND_OF_MINUTE"), ("NOW", "Date"),
    ("getDigitsOnly", "GET_ONLY_DIGITS"), ("MASK_XML", "escapeXml"), (".includes", ".contains"),
    (".getFullYear", "year"), (".getMonth", "month"), (".getDate", "DAY_OF_MONTH"),
    (".getHours", "HOUR_OF_DAY"), (".getMinutes", "MINUTE_OF_HOUR"),
    (".getSeconds", "SECOND_OF_MINUTE"), (".toUpperCase", "upper"), (".toLowerCase", "lower"),
    (".trim", "trim"), (".length", "LEN"), (".isEmpty", "isEmpty"), (".toString", "String"),
];

/// A script's `month` is not a formula's `MONTH`, so the letter case counts where it can.
pub(crate) fn find(name: &str) -> Option<&'static Function> {
    let named = |same: fn(&str, &str) -> bool| {
        let alias = ALIASES.iter().find(|(alias, _)| same(alias, name));
        let mut all = TOPICS.iter().flat_map(|(_, functions)| *functions);
        all.find(|it| match alias {
            Some((_, declared)) => name_in(it.signature) == *declared,
            None => same(name_in(it.signature), name),
        })
    };
    named(|a, b| a == b).or_else(|| named(str::eq_ignore_ascii_case))
}

const fn function(
    signature: &'static str,
    help: &'static str,
    examples: &'static [(&'static str, &'static str)],
    build: fn(Call) -> Checked,
) -> Function {
    Function {
        signature,
        help,
        examples,
        build,
    }
}
