use std::{fmt::Write, io};

use super::pass_on;
use crate::{Table, Value, simd};

/// An array of objects, one to a line. Numbers keep their exact digits.
pub fn json(out: &mut dyn io::Write, table: &Table) -> io::Result<()> {
    let (mut json, keys) = (String::from("["), keys(table));
    for row in 0..table.len() {
        json.push_str(if row == 0 { "\n  " } else { ",\n  " });
        push_fields(
            &mut json,
            &keys,
            table.columns().iter().map(|it| it.scan(row)),
        );
        pass_on(&mut json, out)?;
    }
    json.push_str(if table.is_empty() { "]\n" } else { "\n]\n" });
    out.write_all(json.as_bytes())
}

/// As [`json`], without the array around them.
pub fn json_lines(out: &mut dyn io::Write, table: &Table) -> io::Result<()> {
    let (mut json, keys) = (String::new(), keys(table));
    for row in 0..table.len() {
        push_fields(
            &mut json,
            &keys,
            table.columns().iter().map(|it| it.scan(row)),
        );
        json.push('\n');
        pass_on(&mut json, out)?;
    }
    out.write_all(json.as_bytes())
}

pub fn push_object(json: &mut String, table: &Table, row: usize) {
    push_fields(json, &keys(table), table.row(row));
}

/// What stands before each column's value.
fn keys(table: &Table) -> Vec<String> {
    let key = |(column, name)| {
        let mut key = String::from(if column == 0 { "" } else { ", " });
        push_text(&mut key, name);
        key + ": "
    };
    table.schema().names().enumerate().map(key).collect()
}

#[inline(never)]
fn push_fields<'a>(json: &mut String, keys: &[String], values: impl Iterator<Item = Value<'a>>) {
    json.push('{');
    for (key, value) in keys.iter().zip(values) {
        json.push_str(key);
        push_json(json, &value);
    }
    json.push('}');
}

#[inline]
pub fn push_json(json: &mut String, value: &Value) {
    match value {
        Value::Null => json.push_str("null"),
        Value::Text(text) => push_text(json, text),
        Value::Date(_) | Value::Timestamp(_) => {
            json.push('"');
            value.push_to(json);
            json.push('"');
        }
        _ => value.push_to(json),
    }
}

fn push_text(json: &mut String, mut text: &str) {
    json.push('"');
    loop {
        // The control characters above ASCII start with the last.
        let (plain, rest) =
            text.split_at(simd::find_or_control(text.as_bytes(), 0, *b"\"\\\x7f\xc2"));
        json.push_str(plain);
        let mut rest = rest.chars();
        match rest.next() {
            None => return json.push('"'),
            Some('"') => json.push_str("\\\""),
            Some('\\') => json.push_str("\\\\"),
            Some('\n') => json.push_str("\\n"),
            Some('\r') => json.push_str("\\r"),
            Some('\t') => json.push_str("\\t"),
            // Writing to a string cannot fail.
            Some(control) if control.is_control() => _ = write!(json, "\\u{:04x}", control as u32),
            Some(other) => json.push(other),
        }
        text = rest.as_str();
    }
}
