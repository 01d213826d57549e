//! Finding the reference row for a key.

use rowplay_ops::{
    lookup::{self, Found, Lookup, Taken},
    matcher::Comparison,
};
use rowplay_table::Schema;

use crate::{
    step::{Callable, label},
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
    pub lookup: Lookup,
}

impl Finder {
    pub fn new(rules: &Rules, reference: &Table) -> Result<Finder> {
        let tests = rules.tests.iter().map(|test| lookup::Test {
            column: reference.column(test.column).clone(),
            comparison: test.comparison().mirrored(),
            argument: test.argument,
            collation: test.collation,
        });
        let taken = match rules.on_multiple {
            OnMultiple::First => Taken::First,
            OnMultiple::Last => Taken::Last,
            OnMultiple::Error => Taken::Only,
        };
        Ok(Finder {
            rules: rules.clone(),
            reference: reference.clone(),
            numbers: None,
            lookup: Lookup::new(tests, reference.len(), taken, rules.nulls_match)?,
        })
    }

    pub fn numbering(self, numbers: RowIndex) -> Finder {
        let numbers = Some(numbers);
        Finder { numbers, ..self }
    }

    #[inline]
    pub fn is_error(&self, found: Found) -> bool {
        found.rival != RowIndex::ABSENT || found.row == RowIndex::ABSENT && self.rules.miss_is_error
    }

    /// Why what a key found is an error.
    pub fn cause(&self, key: &[Value], Found { row, rival }: Found) -> String {
        let (reference, key) = (&self.rules.reference, self.rules.describe(key));
        if row == RowIndex::ABSENT {
            return format!("no row of \"{reference}\" matches {key}");
        }
        let numbers = self.numbers.as_ref();
        let [first, second] =
            [row, rival].map(|row| numbers.map_or(row, |it| it.as_slice()[row as usize]) + 1);
        format!(
            "rows {first} and {second} of \"{reference}\" both match {key}{}, and on_multiple does not say which to take",
            self.rules.note()
        )
    }
}

impl Test {
    pub fn comparison(&self) -> Comparison {
        match self.operator {
            "=" => Comparison::Equal,
            "<" => Comparison::Less,
            "<=" => Comparison::LessOrEqual,
            ">" => Comparison::Greater,
            ">=" => Comparison::GreaterOrEqual,
            _ => Comparison::NotEqual,
        }
    }
}

impl Callable for Finder {
    /// `None` for a miss that is not an error.
    fn find(&self, key: &[Value]) -> Result<Option<u32>, String> {
        match self.lookup.find(key) {
            found if self.is_error(found) => Err(self.cause(key, found)),
            found => Ok(Some(found.row).filter(|row| *row != RowIndex::ABSENT)),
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
        let keys = self.tests.iter().map(|test| Key {
            name: &reference.schema()[test.column].name,
            column: reference.column(test.column),
            sought: key[test.argument].borrowed(),
            collation: test.collation,
            comparison: test.comparison(),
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
