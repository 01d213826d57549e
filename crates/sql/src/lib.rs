//! An in-memory database that gives SQL Server's, Oracle's, PostgreSQL's or MySQL's answer, or
//! refuses.
//!
//! The modules are the way of a statement:
//!
//! 1. `parse` reads it with `sqlparser`, in a syntax that is the union of the four.
//! 2. `compile` looks up every name in the `catalog`, gives every expression a type by the
//!    dialect's rules, and makes a `plan`. What it does not know, it refuses.
//! 3. `optimize` moves filters down, orders joins, and turns subqueries into joins.
//! 4. `execute` runs the plan on the `store`'s columns, with the operators that steps use.
//! 5. `write` changes rows, and enforces types, identity columns and constraints.
//!
//! `run` takes a script through these, and `functions` has what works on one row's values.
//! `explain` says where a query's rows came from, and where a table's went, and `lower` turns
//! what `compile` makes into the plan that is exported.

mod batch;
mod catalog;
mod collation;
mod compile;
mod context;
mod database;
mod declaration;
mod detect;
mod execute;
mod explain;
mod functions;
mod lower;
mod name;
mod optimize;
mod parse;
mod plan;
mod prepared;
mod run;
mod session;
mod store;
mod types;
mod write;

use rowplay_engine::{
    Drivers, LateJobs, LateSteps,
    database::{Database, Stopwatch},
};
use rowplay_model::{Diagnostic, SqlDialect};

pub use compile::function_help;
pub use lower::Lowering;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// For a playground that has databases, and reads every kind of file.
pub const DRIVERS: Drivers = Drivers {
    open_database: open,
    detect_dialect: detect::detect,
    find_calls: compile::find_calls,
    load_steps: || Ok(LateSteps::ALL),
    load_dialect: rowplay_expr::LoadDialect::ALL,
    load_jobs: || Ok(LateJobs::ALL),
    read_file: rowplay_formats::read,
    open_writer: rowplay_formats::open_writer,
};

/// Opens an empty database, whose statements stop after 20 seconds by `stopwatch`.
pub fn open(stopwatch: Stopwatch, dialect: SqlDialect) -> Result<Box<dyn Database>> {
    Ok(Box::new(store::Store::new(session::Session::new(
        stopwatch, dialect,
    ))))
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("{what} is not supported"))
}

/// Gives an error this span, unless it has a narrower one.
fn within(span: &rowplay_model::Span) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| match error.span {
        None if !span.is_empty() => error.span(span.clone()),
        _ => error,
    }
}

/// There is no `what` of this name. Where the name has a span, the nearest one is a click away.
fn unknown<'a>(
    what: &str,
    name: &str,
    span: &rowplay_model::Span,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    use rowplay_model::{Edit, Place};
    let mut error = Diagnostic::unknown(what, name, known, |nearest| {
        let is_plain = nearest
            .chars()
            .all(|c| c.is_alphanumeric() || "_.".contains(c));
        let text = match is_plain {
            true => nearest.to_owned(),
            false => format!("\"{}\"", nearest.replace('"', "\"\"")),
        };
        Edit::Splice(Place::top(), span.clone(), text)
    });
    if span.is_empty() {
        error.fixes.clear();
    }
    within(span)(error)
}

fn joined<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}
