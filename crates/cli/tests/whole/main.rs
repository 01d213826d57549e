//! Tests of the whole: the engine on real SQLite, and the command.

mod against_sqlite;
mod caching;
mod cases;
mod changes;
mod command;
mod excerpts;
mod explaining;
mod files;
mod limits;
mod lineage;
mod mistakes;
mod playing;
mod probes;
mod reference;
mod stored;
mod teaching;
mod tracing;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use rowplay_engine::{Outcome, Playground, Request, block_on};
use rowplay_model::{OutputRef, Pipeline};
use rowplay_table::{Clock, Table, time};

fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A playground with uploads and a clock.
struct Bench {
    playground: Playground,
    uploads: BTreeMap<String, Rc<Vec<u8>>>,
    now: &'static str,
}

impl Bench {
    fn new() -> Bench {
        Bench {
            playground: Playground::new(rowplay_sql::DRIVERS, Rc::new(|| 0.0)),
            uploads: BTreeMap::new(),
            now: "2024-05-06 07:08:09",
        }
    }

    fn upload(&mut self, name: &str, text: &str) {
        self.uploads.insert(name.into(), Rc::new(text.into()));
    }

    fn request(&self) -> Request<'_> {
        let now = time::parse_timestamp(self.now).unwrap();
        Request {
            files: &self.uploads,
            clock: Clock::new(now, now),
            run: None,
            variables: &[],
        }
    }

    fn run(&self, pipeline: &Pipeline) -> Outcome {
        block_on(self.playground.run(pipeline, &self.request()))
    }
}

fn pipeline(text: &str) -> Pipeline {
    Pipeline::parse(text).unwrap()
}

fn output(outcome: &Outcome, name: &str) -> Table {
    let rows = outcome.output(OutputRef::parse(name));
    rows.unwrap_or_else(|error| panic!("{error}: {:?}", outcome.report.diagnostics))
}

/// Each row as its values with commas between.
fn lines(table: &Table) -> Vec<String> {
    let line = |row| {
        table
            .row(row)
            .map(|it| it.to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    (0..table.len()).map(line).collect()
}
