//! The `rowplay` command: a playground behind arguments.

mod check;
mod export;
mod import;
mod link;
mod mark;
mod moment;
mod out;
mod peek;
mod pipeline_file;
mod print;
mod progress;
mod run;
mod summary;
mod trace;

use std::process::ExitCode;

use clap::Parser;
use rowplay_model::Diagnostic;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Runs, checks and shares ETL pipelines. A PIPELINE is a file or a link.
#[derive(Parser)]
#[command(name = "rowplay", version)]
enum Command {
    /// Run a pipeline, and print its summary, a step's rows or a database table
    Run(run::Arguments),
    /// Run pipelines and hold them to their [[checks]], lessons and exercises
    Check(check::Arguments),
    /// Write a pipeline as code for DuckDB, Spark or dbt, or as a mapping document
    Export(export::Arguments),
    /// Make pipelines of SSIS, PowerCenter, PDI and Hop projects
    Import(import::Arguments),
    /// Print a link that opens a pipeline in the browser
    Link(link::Arguments),
    /// Mark a folder of links or files by an exercise or a set, and print the gradebook
    Mark(mark::Arguments),
    /// Show how a data file is read
    Peek(Box<peek::Arguments>),
    /// Explain where a row came from, and where it went
    Trace(trace::Arguments),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Export(arguments) => export::export(&arguments),
        Command::Import(arguments) => import::import(&arguments),
        Command::Link(arguments) => link::link(&arguments),
        Command::Mark(arguments) => mark::mark(&arguments),
        Command::Peek(arguments) => peek::peek(&arguments),
        Command::Trace(arguments) => trace::trace(&arguments),
    };
    done.unwrap_or_else(|error| {
        print::diagnostic(&error, None);
        ExitCode::FAILURE
    })
}
