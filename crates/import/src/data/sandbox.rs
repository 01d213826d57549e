//! What a trial runs with. The same project always gives the same pipeline.

use std::{cell::Cell, rc::Rc};

use rowplay_engine::database::{Database, Stopwatch};
use rowplay_model::SqlDialect;
use rowplay_table::Clock;

use crate::Result;

/// It ticks whenever it is read, so that the engine's limits end a run without end.
pub fn stopwatch() -> Stopwatch {
    let ticks = Cell::new(0.0);
    Rc::new(move || ticks.replace(ticks.get() + 1.0))
}

pub fn clock() -> Clock {
    let now = jiff::civil::date(2024, 6, 3).at(9, 0, 0, 0);
    Clock::new(now, now)
}

pub fn database(dialect: SqlDialect) -> Result<Box<dyn Database>> {
    let database = rowplay_sql::open(stopwatch(), dialect)?;
    database.set_clock(clock());
    Ok(database)
}
