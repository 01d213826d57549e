//! The functions. Each declares its signature, help, examples, types and behaviour in one place.

mod aggregate;
pub(crate) mod informatica;
mod numbers;
pub(crate) mod pdi;
pub(crate) mod ssis;
mod text;

use rowplay_model::Dialect;

pub(crate) use aggregate::{Aggregation, Fold, GroupedValues, sum_of_floats};

use crate::{
    signature::name_in,
    tree::Node,
    typing::{Call, Checked},
};

/// What a function tells its users.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Declaration {
    pub name: &'static str,
    /// "Text", "Dates" and so on.
    pub topic: &'static str,
    /// As in `SUBSTR(text, start [, length])`.
    pub signature: &'static str,
    pub help: &'static str,
    /// Expressions, and their results as [`rowplay_table::Value::quoted`] shows them.
    ///
    /// One that reads `N` runs on four rows, where that is 10, NULL, 40 and 10. It shows a result
    /// for each row or, for an aggregate, for all of them. The time is 2020-04-05 09:30:00, and UTC
    /// is an hour earlier. The variable `rate` is 3.
    pub examples: &'static [(&'static str, &'static str)],
    /// Whether only an Aggregate step can use it.
    pub is_aggregate: bool,
}

/// Every function of a dialect, topic by topic.
pub fn functions(dialect: Dialect) -> impl Iterator<Item = Declaration> {
    declarations(match dialect {
        Dialect::Pdi => pdi::TOPICS,
        _ => topics(dialect),
    })
}

/// The same, but for those of a [late dialect](crate::LateDialect).
pub fn early_functions(dialect: Dialect) -> impl Iterator<Item = Declaration> {
    declarations(topics(dialect))
}

fn declarations(topics: Topics) -> impl Iterator<Item = Declaration> {
    let scalars = topics.iter().flat_map(|(topic, functions)| {
        functions
            .iter()
            .map(|function| function.declare(topic, false))
    });
    scalars.chain(
        aggregate::FUNCTIONS
            .iter()
            .map(|f| f.declare("Aggregates", true)),
    )
}

pub(crate) struct Function<Built = Node> {
    /// Also gives the name, and how many arguments a call may have.
    pub signature: &'static str,
    help: &'static str,
    examples: &'static [(&'static str, &'static str)],
    pub build: fn(Call) -> Checked<Built>,
}

type Topics = &'static [(&'static str, &'static [Function])];

impl<Built> Function<Built> {
    fn declare(&self, topic: &'static str, is_aggregate: bool) -> Declaration {
        Declaration {
            name: name_in(self.signature),
            topic,
            signature: self.signature,
            help: self.help,
            examples: self.examples,
            is_aggregate,
        }
    }

    fn is_named(&self, name: &str) -> bool {
        name_in(self.signature).eq_ignore_ascii_case(name)
    }
}

fn topics(dialect: Dialect) -> Topics {
    match dialect {
        Dialect::Informatica => informatica::TOPICS,
        Dialect::Ssis => ssis::TOPICS,
        Dialect::Pdi => &[],
    }
}

pub(crate) fn scalar(dialect: Dialect, name: &str) -> Option<&'static Function> {
    let mut all = topics(dialect).iter().flat_map(|(_, functions)| *functions);
    all.find(|function| function.is_named(name))
}

pub(crate) fn aggregate(name: &str) -> Option<&'static Function<Aggregation>> {
    let mut all = aggregate::FUNCTIONS.iter();
    all.find(|function| function.is_named(name))
}
