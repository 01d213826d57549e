//! Judging and setting exercises. These run without a pause: the page gives them a worker of
//! their own, and ends it if they take too long.

use std::rc::Rc;

use rowplay_engine::{Drivers, Playground, Request, block_on, expected_rows};
use rowplay_model::{
    Diagnostic, Pipeline,
    teach::{Done, Exercise, Task},
};

use crate::{host, uploads::Uploads};

pub fn carry_out(drivers: Drivers, task: Task, uploads: &Uploads) -> Result<Done, Diagnostic> {
    // Nothing that one learner's run leaves is of use to the next.
    let playground = Playground::new(drivers, Rc::new(host::stopwatch()));
    let request = Request {
        files: uploads,
        clock: host::clock(),
        run: None,
        variables: &[],
    };
    Ok(match task {
        Task::Expected(text) => Done::Expected(expected_rows(exercise(&Pipeline::parse(&text)?)?)?),
        Task::Judge {
            exercise: text,
            attempt,
        } => {
            let (set, attempt) = (Pipeline::parse(&text)?, Pipeline::parse(&attempt)?);
            let verdict = playground.judge(exercise(&set)?, &attempt, &request);
            Done::Judged(block_on(verdict))
        }
        Task::Set { whole, draft } => {
            let whole = Pipeline::parse(&whole)?;
            let made = block_on(playground.set_exercise(&whole, &draft, &request));
            Done::Set(made.map(|made| made.to_string()))
        }
    })
}

fn exercise(pipeline: &Pipeline) -> Result<Exercise<'_>, Diagnostic> {
    Exercise::of(pipeline).ok_or_else(|| "this pipeline is not an exercise".into())
}
