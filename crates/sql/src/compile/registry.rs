//! Every function that a statement can name. One that is not declared is refused.

use rowplay_model::assist;

use super::{
    Inline,
    aggregate_functions::{AGGREGATES, Declared, WINDOW_FUNCTIONS},
    cast, choosers, expr, group, hierarchy, interval, system, table_function,
};
use crate::{
    declaration::{self, Declaration},
    functions::{self, TABLE_FUNCTIONS},
    parse,
    plan::{Aggregator, WindowFunction},
};

pub enum FunctionKind {
    Scalar,
    Inline(&'static Inline),
    OfIntervals(&'static interval::Declared),
    Aggregate(&'static Declared<Aggregator>),
    Window(&'static Declared<WindowFunction>),
    Table(&'static table_function::Declared),
}

fn inline() -> impl Iterator<Item = &'static Inline> {
    [
        choosers::FUNCTIONS,
        group::FUNCTIONS,
        hierarchy::FUNCTIONS,
        system::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

/// By its name in capitals.
pub fn find(name: &str) -> Option<FunctionKind> {
    let scalar = || functions::declared().find(|it| it.is_named(name));
    (inline()
        .find(|it| it.is_named(name))
        .map(FunctionKind::Inline))
    .or_else(|| declaration::find(interval::FUNCTIONS, name).map(FunctionKind::OfIntervals))
    .or_else(|| declaration::find(AGGREGATES, name).map(FunctionKind::Aggregate))
    .or_else(|| declaration::find(WINDOW_FUNCTIONS, name).map(FunctionKind::Window))
    .or_else(|| declaration::find(TABLE_FUNCTIONS, name).map(FunctionKind::Table))
    .or_else(|| scalar().map(|_| FunctionKind::Scalar))
}

/// The names of each function.
fn namesakes() -> impl Iterator<Item = Vec<&'static str>> {
    (functions::declared().map(all_names))
        .chain(interval::FUNCTIONS.iter().map(all_names))
        .chain(AGGREGATES.iter().map(all_names))
        .chain(WINDOW_FUNCTIONS.iter().map(all_names))
        .chain(TABLE_FUNCTIONS.iter().map(all_names))
        .chain(inline().map(all_names))
}

fn all_names<Body>(function: &Declaration<Body>) -> Vec<&'static str> {
    function.names().collect()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    namesakes().flatten()
}

/// The functions that the SQL calls, each with all its names: first the one that it is called by.
pub fn find_calls(sql: &str) -> Vec<Vec<&'static str>> {
    let called = parse::called_names(sql);
    let special = cast::SPECIAL_FORMS.iter().chain(expr::SPECIAL_FORMS);
    let if_called = |mut names: Vec<&'static str>| {
        let used = names.iter().position(|name| called.contains(*name))?;
        names.swap(0, used);
        Some(names)
    };
    let all = namesakes().chain(special.map(all_names));
    all.filter_map(if_called).collect()
}

/// SQL's functions, with their help.
pub fn function_help() -> Vec<assist::Function> {
    let special = cast::SPECIAL_FORMS.iter().chain(expr::SPECIAL_FORMS);
    (inline().flat_map(Declaration::help))
        .chain(special.flat_map(Declaration::help))
        .chain(functions::declared().flat_map(Declaration::help))
        .chain(interval::FUNCTIONS.iter().flat_map(Declaration::help))
        .chain(AGGREGATES.iter().flat_map(Declaration::help))
        .chain(WINDOW_FUNCTIONS.iter().flat_map(Declaration::help))
        .chain(TABLE_FUNCTIONS.iter().flat_map(Declaration::help))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn no_name_is_declared_twice() {
        let mut seen = HashSet::new();
        assert_eq!(super::names().find(|name| !seen.insert(*name)), None);
    }
}
