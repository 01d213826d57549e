//! One flow: its steps and wires, and checking and running them in a [`World`].
//!
//! A flow knows nothing of other tasks, of `[[runs]]`, or of the SQL before and after it.

mod check;
mod form;
mod graph;
pub mod names;
mod run;
mod stale;
mod subflows;
mod variables;

pub use check::FlowChecker;
pub use graph::{Flow, Half, Node, Wire, Wiring, find_output};
use rowplay_model::report::Progress;
pub use run::FlowOutcome;
use run::{FlowRunner, StepCache, WriteCache};

pub use variables::filled_options;

use crate::{load::World, step::QueryCache};

/// What came of running `flow` in `world`, and the world after it.
pub async fn run<'w>(
    flow: &Flow<'_>,
    world: &World<'w>,
    cache: &FlowCache,
    watcher: &dyn Watcher,
) -> (FlowOutcome, World<'w>) {
    let mut after = world.clone();
    let outcome = FlowRunner::run(FlowChecker::new(flow, world, cache, watcher), &mut after).await;
    (outcome, after)
}

/// The results of steps, which any number of flows may keep here side by side.
#[derive(Default)]
pub struct FlowCache {
    queries: QueryCache,
    steps: StepCache,
    written: WriteCache,
}

impl FlowCache {
    pub fn clear(&self) {
        self.queries.clear();
        self.steps.clear();
        self.written.clear();
    }

    /// Drops what no flow has asked for since the last sweep.
    pub fn sweep(&self) {
        self.queries.sweep();
        self.steps.sweep();
        self.written.sweep();
    }
}

/// Hears from runs while they go on.
pub trait Watcher {
    fn progress(&self, _: Progress) {}

    fn finished(&self) {}

    /// A run is about to try again. Any outcome that is still held takes memory from it.
    fn needs_memory(&self) {}
}

impl Watcher for () {}
