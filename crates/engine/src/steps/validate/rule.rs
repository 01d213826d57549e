//! What a column's values must be.

use std::cmp::Ordering;

use rowplay_expr::kernels::regex::{self, Regex};
use rowplay_ops::groups::Groups;
use rowplay_table::Column;

use crate::steps::{common::listed::Listed, prelude::*};

/// Each test's value and label. The label also words a rule that has no name.
const TESTS: [(&str, &str); 9] = [
    ("present", "must be present"),
    ("unique", "must be unique"),
    ("type", "must be of type"),
    ("at_least", "must be at least"),
    ("at_most", "must be at most"),
    ("one_of", "must be one of"),
    ("pattern", "must match the pattern"),
    ("min_length", "must have a length of at least"),
    ("max_length", "must have a length of at most"),
];

pub fn control() -> Control {
    Control::records([
        Field::required("column", "Column", fields::COLUMN, "The column to test."),
        Field::optional(
            "test",
            "Test",
            Control::choice(&TESTS),
            "NULL and blank text break only the first. A repeated value breaks the second in its later rows.",
        ),
        Field::optional(
            "value",
            "Value",
            Control::Text,
            "A type, a bound, values with commas between, a regular expression for the whole text, or a length.",
        ),
        Field::optional(
            "name",
            "Name",
            Control::Text,
            "By default, the rule in words.",
        ),
    ])
}

pub struct Rule {
    pub name: String,
    pub column: usize,
    test: Test,
}

enum Test {
    Present,
    Unique,
    Type(Type),
    /// A value must not lie on this side of it.
    Bound(Value<'static>, Ordering),
    Length(usize, Ordering),
    OneOf(Box<Listed>),
    Pattern(Regex),
}

impl Rule {
    pub fn new(rule: &Options, input: &Shape) -> Result<Rule> {
        let (column, value) = (rule.get("column").column(&input.schema)?, rule.get("value"));
        let chosen = TESTS.into_iter().find(|(key, _)| rule.get("test").is(key));
        let ((key, words), ty) = (chosen.unwrap_or(TESTS[0]), input.ty(column).without_size());
        let words = format!("{} {words}", input.name(column));
        let length = || match value.integer() {
            Some(_) => value.count(0, 0),
            None => Err(value.must_be("a whole number")),
        };
        let test = match key {
            "present" | "unique" if value.is_set() => {
                return Err(value.error(format!("\"{words}\" takes no value")));
            }
            "present" => Test::Present,
            "unique" => Test::Unique,
            _ if !value.is_set() => return Err(value.error(format!("{words} what?"))),
            "type" => Test::Type(value.text().parse().map_err(|it: String| value.error(it))?),
            "at_least" => Test::Bound(value.bound(ty)?, Ordering::Less),
            "at_most" => Test::Bound(value.bound(ty)?, Ordering::Greater),
            "min_length" => Test::Length(length()?, Ordering::Less),
            "max_length" => Test::Length(length()?, Ordering::Greater),
            "one_of" => {
                let all = Vec::from_iter(value.text().split(',').map(|it| it.trim().into()));
                let items =
                    Vec::from_iter(all.iter().map(|it| Options::new(it, value.place.clone())));
                Test::OneOf(Listed::new(&items, ty, Collation::EXACT)?.into())
            }
            _ => Test::Pattern(regex::whole(value.text()).map_err(|it| value.error(it))?),
        };
        let words = format!("{words} {}", value.text());
        let name = rule.get("name").text_or(words.trim_end()).into();
        Ok(Rule { name, column, test })
    }

    /// What to say after a row's value, of a listed one that it only just misses.
    pub fn near_miss(&self, table: &Table, row: usize) -> String {
        match &self.test {
            Test::OneOf(listed) => listed.near_miss(&table.column(self.column).get(row)),
            _ => String::new(),
        }
    }

    /// The rows that break it, in order.
    pub fn broken_by(&self, table: &Table) -> Vec<u32> {
        let groups = matches!(self.test, Test::Unique).then(|| Groups::new(table, &[self.column]));
        let is_repeat = |row: u32, it: &Groups| it.firsts[it.of_row[row as usize] as usize] != row;
        let column = table.column(self.column);
        let breaks = |row: &u32| {
            let value = column.scan(*row as usize);
            if value.is_null() || value.as_text().is_some_and(|it| it.trim().is_empty()) {
                return matches!(self.test, Test::Present);
            }
            match &self.test {
                Test::Present => false,
                Test::Unique => groups.as_ref().is_some_and(|it| is_repeat(*row, it)),
                Test::Type(ty) => value.convert_without_loss(*ty).is_err(),
                Test::Bound(bound, side) => {
                    let as_number = || value.borrowed().convert(bound.ty()).ok()?.compare(bound);
                    value
                        .compare(bound)
                        .or_else(as_number)
                        .is_none_or(|it| it == *side)
                }
                Test::Length(bound, side) => {
                    fields::printed(&value).chars().count().cmp(bound) == *side
                }
                Test::OneOf(listed) => listed.find(&value).is_none(),
                Test::Pattern(pattern) => !pattern.is_match(&fields::printed(&value)),
            }
        };
        let rows = 0..table.len() as u32;
        let is_slow = matches!(self.test, Test::Pattern(_) | Test::Type(_));
        match is_slow.then(|| Groups::of_repeated_text(column)).flatten() {
            Some(Groups { of_row, firsts, .. }) => {
                let breaks = Vec::from_iter(firsts.iter().map(breaks));
                rows.filter(|row| breaks[of_row[*row as usize] as usize])
                    .collect()
            }
            None => rows.filter(breaks).collect(),
        }
    }
}

impl Rule {
    /// True for the rows that break it. `sample` is its column in the pipeline's own data.
    pub fn lower(&self, sheet: &mut plan::Sheet, sample: &Column) -> Result<Expr> {
        let value = sheet.column(self.column);
        let is_filled = match value.ty.is_text() {
            true => !(value.clone().through(plan::Function::TrimWhitespace)).equals(Expr::text("")),
            false => value.is_present(),
        };
        let printed = || {
            let printed = value.clone().printed_like(sample.iter());
            printed.ok_or_else(|| {
                format!(
                    "\"{}\" reads decimals as text, and theirs vary in places",
                    self.name
                )
            })
        };
        let beyond = |value: Expr, bound: Expr, side: &Ordering| match side {
            Ordering::Less => value.below(bound),
            _ => value.above(bound),
        };
        let breaks = match &self.test {
            Test::Present => return Ok(is_filled.is_not_true()),
            Test::Unique => {
                let copy = Expr::row_number(vec![value], vec![sheet.position().into()]);
                sheet.named("copy", copy).above(Expr::integer(1))
            }
            Test::Type(ty) => {
                let mut faults = value.convert_without_loss(*ty).faults;
                faults.retain(|it| !it.aborts);
                plan::Fault::any(&faults)
            }
            Test::Bound(bound, side) if value.ty.widen(bound.ty()).is_some() => {
                return Ok(
                    beyond(value.clone(), Expr::literal(bound.borrowed()), side).and(
                        if value.ty.is_text() {
                            is_filled
                        } else {
                            Expr::boolean(true)
                        },
                    ),
                );
            }
            Test::Bound(bound, side) => {
                let mut converted = value.convert_within(bound.ty(), 18);
                converted.faults.retain(|it| !it.aborts);
                let is_beyond = beyond(converted.or_null(), Expr::literal(bound.borrowed()), side);
                (!is_beyond).is_not_true()
            }
            Test::Length(bound, side) => {
                beyond(printed()?.length(), Expr::integer(*bound as i64), side)
            }
            Test::OneOf(listed) => {
                let (keys, key) = listed.lower(value)?;
                !key.among(keys)
            }
            Test::Pattern(pattern) => !printed()?.matches(Expr::pattern(pattern.as_str())?),
        };
        Ok(is_filled.and(breaks))
    }
}
