//! The row that a key would have matched, but for letter case, spaces, zeros, type or a time of day.
//!
//! A search looks at each row once, so it is for a row that is asked about, and never for all of them.

use std::{cmp::Ordering, fmt::Write};

use rowplay_model::names;
use rowplay_ops::{collation::Collation, matcher::Comparison};
use rowplay_table::{Column, Type, Value};

/// One part of what was sought.
pub struct Key<'a> {
    /// What to call the column.
    pub name: &'a str,
    pub column: &'a Column,
    pub sought: Value<'a>,
    pub collation: Collation,
    /// How the sought value has to compare with a row's.
    pub comparison: Comparison,
}

pub struct NearMiss {
    pub row: usize,
    /// Its values that differ, each with its column's name if the key has several.
    values: Vec<(String, Value<'static>)>,
    differences: Vec<&'static str>,
}

/// What may set two texts apart. `loosen` takes each away.
const DIFFERENCES: [&str; 5] = [
    "the time of day",
    "spaces",
    "letter case",
    "leading zeros",
    "zeros after the point",
];

impl<'a> Key<'a> {
    pub fn equal(name: &'a str, column: &'a Column, sought: Value<'a>, by: Collation) -> Key<'a> {
        Key {
            name,
            column,
            sought,
            collation: by,
            comparison: Comparison::Equal,
        }
    }

    fn is_met_by(&self, value: &Value) -> bool {
        let order = match (&self.sought, value) {
            (Value::Text(a), Value::Text(b)) if self.collation.equal(a, b) => Some(Ordering::Equal),
            (Value::Text(a), Value::Text(b)) => Some(self.collation.compare(a, b)),
            (Value::Null, Value::Null) => Some(Ordering::Equal),
            (a, b) => a.compare(b),
        };
        order.is_some_and(|it| self.comparison.accepts(it))
    }

    /// Of a value that is the same once both are loosened.
    fn differences(&self, value: &Value, all: &mut Vec<&'static str>) -> Option<()> {
        let (mut own, mut other, mut found) = (String::new(), String::new(), Vec::new());
        for (kept, name) in DIFFERENCES.into_iter().enumerate() {
            loosen(&self.sought, Some(kept), &mut own);
            loosen(value, Some(kept), &mut other);
            found.extend((!self.collation.equal(&own, &other)).then_some(name));
        }
        let types = (self.sought.ty(), value.ty());
        if types.0.widen(types.1).is_none() || found.is_empty() && types.0 != types.1 {
            found.push("type");
        } else if found.is_empty() && self.sought != *value && types.0 == Type::Float {
            found.push("digits that are too far down to show");
        }
        found.first()?;
        found.retain(|it| !all.contains(it));
        all.extend(found);
        Some(())
    }
}

impl NearMiss {
    /// The first of the nearest rows, unless a row meets the key.
    pub fn find(keys: &[Key]) -> Option<NearMiss> {
        NearMiss::search(keys, false)
    }

    /// The same, where the sought row may be among the rows.
    pub fn find_other(keys: &[Key]) -> Option<NearMiss> {
        NearMiss::search(keys, true)
    }

    fn search(keys: &[Key], passes_matches: bool) -> Option<NearMiss> {
        let loosened = |key: &Key| {
            let mut text = String::new();
            loosen(&key.sought, None, &mut text);
            let are_whole = key.sought.ty() == Type::Integer && key.column.ty() == Type::Integer;
            (!are_whole && !key.sought.is_null()).then_some(text)
        };
        let sought = Vec::from_iter(keys.iter().map(loosened));
        sought.iter().flatten().next()?;
        let (mut best, mut text) = (None::<NearMiss>, String::new());
        'rows: for row in 0..keys[0].column.len() {
            let mut near = Vec::new();
            for (key, sought) in keys.iter().zip(&sought) {
                let value = key.column.scan(row);
                if key.is_met_by(&value) {
                    continue;
                }
                let Some(sought) = sought.as_ref().filter(|_| !value.is_null()) else {
                    continue 'rows;
                };
                loosen(&value, None, &mut text);
                if text != *sought {
                    continue 'rows;
                }
                near.push((key, value));
            }
            if near.is_empty() && !passes_matches {
                return None;
            }
            let fewest = best.as_ref().map_or(usize::MAX, NearMiss::distance);
            if !near.is_empty() && near.len() + 1 < fewest {
                let found = NearMiss::of(row, near, keys.len() > 1);
                best = found.filter(|it| it.distance() < fewest).or(best);
            }
        }
        best
    }

    fn of(row: usize, near: Vec<(&Key, Value)>, is_named: bool) -> Option<NearMiss> {
        let (mut values, mut differences) = (Vec::new(), Vec::new());
        for (key, value) in near {
            key.differences(&value, &mut differences)?;
            let name = if is_named {
                format!("{} ", key.name)
            } else {
                String::new()
            };
            values.push((name, value.into_owned()));
        }
        Some(NearMiss {
            row,
            values,
            differences,
        })
    }

    fn distance(&self) -> usize {
        self.values.len() + self.differences.len()
    }

    /// `has "Pen", which differs only in letter case`.
    pub fn in_words(&self, quote: fn(&Value) -> String) -> String {
        let values = self
            .values
            .iter()
            .map(|(name, value)| name.clone() + &quote(value));
        format!(
            "has {}, which differ{} only in {}",
            names::list(values, "and"),
            if self.values.len() == 1 { "s" } else { "" },
            names::list(&self.differences, "and")
        )
    }

    /// What follows a miss: `; row 1 has "Pen", which…`, or nothing. `noun` is what the rows are.
    pub fn after(found: Option<NearMiss>, noun: &str) -> String {
        found.map_or(String::new(), |it| {
            let words = it.in_words(|value| value.quoted());
            format!("; {noun} {} {words}", names::grouped(it.row + 1))
        })
    }
}

/// Writes the value without any of the [`DIFFERENCES`] but the one that is `kept`.
fn loosen(value: &Value, kept: Option<usize>, text: &mut String) {
    let drops = |difference| kept != Some(difference);
    text.clear();
    // Writing to a string cannot fail.
    _ = write!(text, "{value}");
    let start = text.len() - text.trim_start().len();
    if let [
        _,
        _,
        _,
        _,
        b'-',
        _,
        _,
        b'-',
        _,
        _,
        b' ' | b'T',
        _,
        _,
        b':',
        ..,
    ] = text.as_bytes()[start..]
        && (drops(0) || text.trim_end().ends_with(" 00:00:00"))
    {
        text.truncate(start + 10);
    }
    if drops(1) {
        text.retain(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}'));
    }
    match drops(2) {
        true if text.is_ascii() => text.make_ascii_lowercase(),
        true => *text = text.to_lowercase(),
        false => {}
    }
    let start = text.len() - text.trim_start().len();
    let pairs = text.as_bytes()[start..].windows(2);
    let zeros = pairs.take_while(|it| drops(3) && it[0] == b'0' && it[1].is_ascii_alphanumeric());
    text.replace_range(start..start + zeros.count(), "");
    let is_digits = |part: &str| part.bytes().all(|it| it.is_ascii_digit());
    let parts = text.trim().trim_start_matches('-').split_once('.');
    // A number's own zeros never keep it from matching.
    if (drops(4) || value.ty().is_number())
        && parts.is_some_and(|(a, b)| is_digits(a) && is_digits(b))
    {
        let end = text.trim_end();
        let zeros = end.trim_end_matches('0').trim_end_matches('.').len()..end.len();
        text.replace_range(zeros, "");
    }
}

#[cfg(test)]
mod tests {
    use rowplay_table::{ArrayBuilder, time::parse_timestamp};

    use super::*;

    fn column(values: &[Value]) -> Column {
        let mut column = ArrayBuilder::new(values[values.len() - 1].ty());
        values
            .iter()
            .for_each(|it| column.push(it.borrowed()).unwrap());
        column.finish().into()
    }

    fn near(sought: Value, values: &[Value]) -> String {
        let column = column(values);
        let key = Key::equal("K", &column, sought, Collation::EXACT);
        NearMiss::after(NearMiss::find(&[key]), "row")
    }

    #[test]
    fn each_difference_is_named_and_no_other() {
        let time = |text| Value::Timestamp(parse_timestamp(text).unwrap());
        let day = Value::Date(parse_timestamp("2024-03-01 00:00:00").unwrap().date());
        let text = Value::text;
        for (sought, value, difference) in [
            (text("pen"), text("Pen"), "letter case"),
            (text("ÉCU"), text("écu"), "letter case"),
            (text("pen"), text("pen\u{a0}"), "spaces"),
            (
                text("New York"),
                text(" NEW  YORK"),
                "spaces and letter case",
            ),
            (text("7"), text("007"), "leading zeros"),
            (text("7"), text(" 07"), "spaces and leading zeros"),
            (text("70"), text("70.00"), "zeros after the point"),
            (Value::Integer(7), text("7"), "type"),
            (Value::Integer(7), text("07"), "leading zeros and type"),
            (day.clone(), time("2024-03-01 09:30:00"), "the time of day"),
            (day, text("2024-03-01 00:00:00"), "type"),
            (
                Value::Float(0.3),
                Value::Float(0.1 + 0.2),
                "digits that are too far down to show",
            ),
        ] {
            let expected = format!(
                "; row 2 has {}, which differs only in {difference}",
                value.quoted()
            );
            assert_eq!(near(sought, &[Value::Null, value]), expected);
        }
        for (sought, value) in [("pen", "pens"), ("7", "70"), ("0.5", "5"), ("", "0")] {
            assert_eq!(near(text(sought), &[Value::Null, text(value)]), "");
        }
    }

    #[test]
    fn the_nearest_row_is_named_unless_one_matches() {
        let values = [" PEN", "Pen", "PEN"].map(Value::text);
        assert!(near(Value::text("pen"), &values).starts_with("; row 2 has \"Pen\""));
        assert_eq!(near(Value::text("PEN"), &values), "");
    }
}
