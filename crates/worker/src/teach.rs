//! Setting, giving out and marking exercises. These run without a pause: the page gives them a worker of
//! their own, and ends it if they take too long.

use std::rc::Rc;

use rowplay_engine::{Drivers, Playground, RunInputs, block_on};
use rowplay_model::{Diagnostic, Pipeline};
use rowplay_teach::{
    Done, Exercise, HandIn, Task, exercises_of,
    marking::{self, Gradebook, expected_rows},
};

use crate::{give_way, host, uploads::Uploads};

pub fn carry_out<const IS_FULL: bool>(
    drivers: Drivers,
    task: Task,
    uploads: &Uploads,
) -> Result<Done, Diagnostic> {
    // Nothing that one learner's run leaves is of use to the next.
    let playground = Playground::new(drivers, marking::EXTENSION, Rc::new(host::stopwatch()));
    let request = RunInputs {
        files: uploads,
        clock: host::clock(),
        run: None,
        variables: &[],
    };
    Ok(match task {
        Task::Expected(text) => Done::Expected(expected_rows(exercise(&Pipeline::parse(&text)?)?)?),
        _ if !IS_FULL => give_way()?,
        Task::Judge {
            exercise: text,
            attempt,
        } => {
            let (set, attempt) = (Pipeline::parse(&text)?, Pipeline::parse(&attempt)?);
            let exercise = exercise(&set)?;
            Done::Judged(
                match exercise.points().is_some() && !exercise.lacks_second() {
                    true => block_on(marking::grade(&playground, exercise, &attempt, &request)),
                    false => block_on(marking::judge(&playground, exercise, &attempt, &request)),
                },
            )
        }
        Task::Set { whole, draft } => {
            let whole = Pipeline::parse(&whole)?;
            let made = block_on(marking::make_exercise(
                &playground,
                &whole,
                &draft,
                &request,
            ));
            Done::Set(made.map(|made| made.to_string()))
        }
        Task::GiveOut(text) => {
            Done::GivenOut(marking::learners_copy(&Pipeline::parse(&text)?)?.to_string())
        }
        Task::Collect(text, pasted) => {
            let exercises = exercises(&text)?;
            block_on(marking::check_fit_to_mark(
                &playground,
                &exercises,
                &request,
            ))?;
            let unmarked = |it: &HandIn| marking::unmarked(it, it.whereabouts(), &exercises);
            Done::Marks(HandIn::find_all(&pasted).iter().map(unmarked).collect())
        }
        Task::Mark(text, mark) => {
            let set = Pipeline::parse(&text)?;
            Done::Marks(vec![block_on(marking::mark(
                &playground,
                &set,
                mark,
                &request,
            ))?])
        }
        Task::Gradebook(text, marks, ending) => {
            let exercises = exercises(&text)?;
            let gradebook = Gradebook::new(&exercises, &marks);
            match ending {
                Some(ending) => Done::File(gradebook.file(&ending)?),
                None => Done::Table(gradebook.in_words()?),
            }
        }
    })
}

fn exercise(pipeline: &Pipeline) -> Result<Exercise<'_>, Diagnostic> {
    Exercise::of(pipeline).ok_or_else(|| "this pipeline is not an exercise".into())
}

fn exercises(text: &str) -> Result<Vec<Pipeline>, Diagnostic> {
    exercises_of(&Pipeline::parse(text)?).collect()
}
