//! Finding the reference row for a key.

use crate::step::label;
use rowplay_ops::matcher::Comparison;
use std::{borrow::Cow, cmp::Ordering};

use rowplay_ops::{
    groups::{self, Groups, Members},
    range_index::RangeIndex,
};
use rowplay_table::{Column, Schema};

use crate::{
    step::Callable,
    steps::{
        common::{collation, fields::OnMultiple},
        prelude::*,
    },
};

pub const OPERATORS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];

/// `key[argument] OPERATOR reference[column]`.
#[derive(Clone)]
pub struct Test {
    pub argument: usize,
    pub operator: &'static str,
    pub column: usize,
    pub collation: Collation,
}

/// Which reference row a key finds.
#[derive(Clone)]
pub struct Rules {
    pub tests: Vec<Test>,
    /// The names of the key's parts, for messages.
    pub arguments: Vec<String>,
    /// What messages call the reference.
    pub reference: String,
    pub nulls_match: bool,
    pub miss_is_error: bool,
    pub on_multiple: OnMultiple,
    /// The reference columns that it returns.
    pub returns: Vec<usize>,
    /// What a miss gives for each of them.
    pub defaults: Vec<Value<'static>>,
}

pub struct Finder {
    pub rules: Rules,
    pub reference: Table,
    /// What its rows are numbered, if they are only some of a table's.
    numbers: Option<RowIndex>,
    /// The reference's rows, by the columns that are tested for equality.
    groups: Groups,
    search: Search,
}

/// How a row is found within its group.
enum Search {
    Any(Members),
    /// The other tests, each with the sort keys of its column.
    InRange(Vec<(Test, Column)>, RangeIndex),
}

impl Finder {
    pub fn new(rules: &Rules, reference: &Table) -> Result<Finder> {
        let ty = |test: &Test| reference.schema()[test.column].ty;
        let keys = |test: &Test| test.collation.keys(reference.column(test.column), ty(test));
        let keys = rules.equalities().map(keys).collect::<Result<_, _>>()?;
        let groups = Groups::of(keys, reference.len());
        let mut tests = Vec::from_iter(rules.tests.iter().filter(|it| it.operator != "=").cloned());
        tests.sort_by_key(|test| test.operator == "!=");
        let sort_keys = |test: &Test| {
            test.collation
                .sort_keys(reference.column(test.column), ty(test))
        };
        let columns = tests.iter().map(sort_keys).collect::<Result<Vec<_>, _>>()?;
        let search = if tests.is_empty() {
            Search::Any(groups.members())
        } else {
            let index = RangeIndex::new(&groups, &columns, rules.on_multiple == OnMultiple::Last);
            Search::InRange(tests.into_iter().zip(columns).collect(), index)
        };
        Ok(Finder {
            rules: rules.clone(),
            reference: reference.clone(),
            numbers: None,
            groups,
            search,
        })
    }

    pub fn numbering(self, numbers: RowIndex) -> Finder {
        let numbers = Some(numbers);
        Finder { numbers, ..self }
    }

    fn group(&self, key: &[Value]) -> Option<usize> {
        let keyed = self
            .rules
            .equalities()
            .map(|it| it.keyed(key, Collation::key));
        let group = self.groups.find(keyed);
        group.filter(|_| self.rules.nulls_match || !key.iter().any(Value::is_null))
    }

    pub fn misses(&self, key: &[Value]) -> bool {
        self.group(key)
            .is_none_or(|group| self.find_in(group, key, None).is_none())
    }

    /// The row of a group that the key takes, `except` aside.
    fn find_in(&self, group: usize, key: &[Value], except: Option<u32>) -> Option<u32> {
        match &self.search {
            Search::Any(members) => {
                let rows = members.of(group).iter().copied();
                let mut rows = rows.filter(|row| Some(*row) != except);
                match self.rules.on_multiple {
                    OnMultiple::Last => rows.next_back(),
                    _ => rows.next(),
                }
            }
            Search::InRange(tests, index) => {
                let keyed =
                    |(test, _): &(Test, _)| test.keyed(key, |it, text| it.sort_key(text).into());
                let key = Vec::from_iter(tests.iter().map(keyed));
                index.find(group, except, &|at, row| {
                    let (test, column) = &tests[at];
                    test.holds(&key[at], &column.scan(row as usize))
                })
            }
        }
    }
}

impl Test {
    /// Its part of the key, with text as `rewrite` gives it under the collation.
    fn keyed<'a>(&self, key: &'a [Value], rewrite: fn(Collation, &str) -> Cow<str>) -> Value<'a> {
        match &key[self.argument] {
            Value::Text(text) if self.collation != Collation::EXACT => {
                Value::Text(rewrite(self.collation, text))
            }
            other => other.borrowed(),
        }
    }

    fn holds(&self, ours: &Value, theirs: &Value) -> bool {
        let both_null = || groups::same(ours, theirs).then_some(Ordering::Equal);
        ours.compare(theirs)
            .or_else(both_null)
            .is_some_and(|order| match self.operator {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                ">=" => order.is_ge(),
                _ => order.is_ne(),
            })
    }
}

impl Callable for Finder {
    /// `None` for a miss that is not an error.
    fn find(&self, key: &[Value]) -> Result<Option<u32>, String> {
        let rules = &self.rules;
        let group = self.group(key);
        let find_but = |except| self.find_in(group?, key, except);
        let found = find_but(None);
        let reference = &rules.reference;
        let number = |row: u32| {
            self.numbers
                .as_ref()
                .map_or(row, |it| it.as_slice()[row as usize])
        };
        match found {
            None if rules.miss_is_error => Err(format!(
                "no row of \"{reference}\" matches {}",
                rules.describe(key)
            )),
            Some(first) if rules.on_multiple == OnMultiple::Error => match find_but(found) {
                Some(second) => Err(format!(
                    "rows {} and {} of \"{reference}\" both match {}, and on_multiple does not say which to take",
                    number(first) + 1,
                    number(second) + 1,
                    rules.describe(key) + &rules.note()
                )),
                None => Ok(found),
            },
            _ => Ok(found),
        }
    }

    fn returned(&self, row: Option<u32>) -> Value<'_> {
        match row {
            Some(row) => self
                .reference
                .column(self.rules.returns[0])
                .get(row as usize),
            None => self.rules.defaults[0].borrowed(),
        }
    }

    fn near_miss(&self, key: &[Value]) -> Option<String> {
        let (rules, name) = (&self.rules, label(&self.rules.reference));
        let near = rules.near_miss(key, &self.reference);
        (!near.is_empty()).then(|| rules.miss(key, &name, self.reference.schema()) + &near)
    }
}

impl Rules {
    pub fn equalities(&self) -> impl Iterator<Item = &Test> + Clone {
        self.tests.iter().filter(|test| test.operator == "=")
    }

    /// What to say of how text was compared.
    pub fn note(&self) -> String {
        let mut collations = self.tests.iter().map(|test| test.collation);
        let collation = collations.rfind(|it| *it != Collation::EXACT);
        let collation = collation.unwrap_or(Collation::EXACT);
        match self.equalities().count() == self.tests.len() {
            true => collation::equality_note(collation).into(),
            false => collation::order_note(collation),
        }
    }

    /// How one of the columns that it returns is found.
    pub fn in_words(&self, nth: usize, reference: &Schema, matching: &str) -> String {
        let column = &reference[self.returns[nth]].name;
        let found = format!("{column} looked up in {} {matching}", self.reference);
        match &self.defaults[nth] {
            Value::Null => found,
            default => format!("{found}, or else {}", default.quoted()),
        }
    }

    /// Why a key finds no row: `no row of DEPT has DEPTNO 25`.
    pub fn miss(&self, key: &[Value], name: &str, reference: &Schema) -> String {
        if !self.nulls_match && key.iter().any(Value::is_null) {
            return format!("it has {}, and NULL matches nothing", self.describe(key));
        }
        let test = |test: &Test| {
            let operator = match test.operator {
                "=" => "",
                "<" => "> ",
                "<=" => ">= ",
                ">" => "< ",
                ">=" => "<= ",
                _ => "!= ",
            };
            let column = &reference[test.column].name;
            format!("{column} {operator}{}", key[test.argument].quoted())
        };
        format!(
            "no row of {name} has {}{}",
            names::list(self.tests.iter().map(test), "and"),
            self.note()
        )
    }

    /// What to say after that, of a row that it only just misses.
    pub fn near_miss(&self, key: &[Value], reference: &Table) -> String {
        use Comparison::*;
        let all = [NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual];
        let keys = self.tests.iter().map(|test| Key {
            name: &reference.schema()[test.column].name,
            column: reference.column(test.column),
            sought: key[test.argument].borrowed(),
            collation: test.collation,
            comparison: OPERATORS[1..]
                .iter()
                .position(|it| *it == test.operator)
                .map_or(Equal, |at| all[at]),
        });
        let can_match = self.nulls_match || !key.iter().any(Value::is_null);
        let found = can_match.then(|| NearMiss::find(&Vec::from_iter(keys)));
        NearMiss::after(found.flatten(), "row")
    }

    fn describe(&self, key: &[Value]) -> String {
        let parts = self.arguments.iter().zip(key);
        names::list(
            parts.map(|(name, value)| format!("{name} {}", value.quoted())),
            "and",
        )
    }
}
