//! The engine in a Web Worker: a `Playground` behind the messages of [`rowplay_protocol`].
//!
//! A run is a future. The worker polls it in short slices and reads its messages in between, so
//! that it can answer from the last finished run, and drop this one when a newer job arrives.

mod answer;
mod cell;
mod convert;
mod export;
mod host;
mod teach;
mod uploads;
mod window;

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    ops::Range,
    pin::Pin,
    rc::Rc,
    task::{Context, Waker},
};

use js_sys::Array;
use rowplay_engine::{Drivers, Meanings, Outcome, Playground, Watcher};
use rowplay_model::{
    Diagnostic, Following, Pipeline, assist::Function, job::Focus, report::Progress,
};
use rowplay_protocol::{Foreseen, Question, Reply, Request, RowSource, RunRequest};
use rowplay_table::Clock;
use rowplay_teach::{Exercise, marking};
use wasm_bindgen::prelude::*;
use web_sys::{MessageChannel, MessageEvent};

use crate::uploads::Uploads;
pub use crate::{convert::start_converter, host::region};

/// How many milliseconds a run may go on before the worker looks at its messages.
const SLICE_MS: f64 = 30.0;

/// Rows and columns.
type Area = (RowSource, Range<usize>, Range<usize>);

type Task = Pin<Box<dyn Future<Output = ()>>>;

/// The last job that finished, and what it left.
#[derive(Default)]
struct Finished {
    job: u32,
    request: Option<RunRequest>,
    /// Its checks that do not hold, once they are known.
    failed: OnceCell<Vec<Diagnostic>>,
    pipeline: Option<Pipeline>,
    clock: Clock,
    outcome: Outcome,
}

#[derive(Default)]
struct Jobs {
    /// The one that is running, until its rows are there.
    running: Cell<Option<u32>>,
    finished: RefCell<Rc<Finished>>,
}

impl Watcher for Jobs {
    fn progress(&self, progress: Progress) {
        if let Some(job) = self.running.get() {
            host::send(&Reply::Progress(job, progress), None);
        }
    }

    fn needs_memory(&self) {
        if self.running.get().is_some() {
            self.finished.take();
        }
    }
}

/// What few visits need is left out of the build unless it `IS_FULL`.
struct Worker<const IS_FULL: bool> {
    drivers: Drivers,
    sql_help: fn() -> Vec<Function>,
    playground: Playground,
    uploads: RefCell<Uploads>,
    running: RefCell<Option<Task>>,
    /// Answers that take runs of their own. They wait for the job.
    answering: RefCell<VecDeque<Task>>,
    jobs: Rc<Jobs>,
    /// The last question about the cells of a step's output. A table's may take long to find.
    last_window: RefCell<Option<Area>>,
    /// A message to itself brings on the next slice, without the delay of a timer.
    alarm: MessageChannel,
}

pub fn start_light(drivers: Drivers) -> Result<(), JsValue> {
    start::<false>(drivers, Vec::new)
}

/// SQL's help is handed in, as are its drivers, so that the light worker does not link SQL.
pub fn start_full(drivers: Drivers, sql_help: fn() -> Vec<Function>) -> Result<(), JsValue> {
    start::<true>(drivers, sql_help)
}

/// Listens to the page from now on.
fn start<const IS_FULL: bool>(
    drivers: Drivers,
    sql_help: fn() -> Vec<Function>,
) -> Result<(), JsValue> {
    console_error_panic_hook::set_once();
    let playground = Playground::new(
        drivers,
        marking::EXTENSION_FOR_EDITING,
        Rc::new(host::stopwatch()),
    );
    let jobs = Rc::new(Jobs::default());
    let worker = Rc::new(Worker::<IS_FULL> {
        drivers,
        sql_help,
        playground: playground.watched_by(jobs.clone()),
        uploads: RefCell::default(),
        running: RefCell::default(),
        answering: RefCell::default(),
        jobs,
        last_window: RefCell::default(),
        alarm: MessageChannel::new()?,
    });
    let (woken, stopwatch) = (worker.clone(), host::stopwatch());
    let advance = Closure::<dyn Fn()>::new(move || woken.advance(&stopwatch)).into_js_value();
    worker
        .alarm
        .port1()
        .set_onmessage(Some(advance.unchecked_ref()));
    let hear = move |event: MessageEvent| worker.hear(event.data().unchecked_into());
    let hear = Closure::<dyn Fn(_) -> _>::new(hear).into_js_value();
    host::scope().set_onmessage(Some(hear.unchecked_ref()));
    let kinds = [rowplay_engine::catalog(), rowplay_engine::task_catalog()];
    host::send(&Reply::Ready(kinds.into_iter().flatten().collect()), None);
    Ok(())
}

/// Has the page start again with the full worker. Nobody will see the error.
pub fn give_way<T>() -> Result<T, Diagnostic> {
    host::send(&Reply::NeedsFull, None);
    Err("this needs the full worker".into())
}

impl<const IS_FULL: bool> Worker<IS_FULL> {
    fn hear(self: &Rc<Self>, message: Array) -> Result<(), JsValue> {
        match serde_wasm_bindgen::from_value(message.shift())? {
            Request::Run(job) => {
                let files = message.iter().map(JsCast::unchecked_into);
                let uploads = self.uploads.borrow().renewed(job.uploads.iter().zip(files));
                self.uploads.replace(uploads.clone());
                self.wake_if_idle();
                self.running
                    .replace(Some(Box::pin(self.clone().run(job, uploads))));
            }
            Request::Stop => drop(self.running.take()),
            Request::Ask(number, question) => {
                if let Question::Window {
                    source: source @ RowSource::Output(_),
                    rows,
                    columns,
                } = &question
                {
                    self.last_window
                        .replace(Some((source.clone(), rows.clone(), columns.clone())));
                }
                let waits = question.needs_rows();
                let worker = self.clone();
                let mut task: Task = Box::pin(async move {
                    let finished = worker.jobs.finished.borrow().clone();
                    match worker.answer(&finished, question, &message).await {
                        Ok((answer, bytes)) => {
                            host::send(&Reply::Answer(number, Ok(answer)), bytes)
                        }
                        Err(problem) => host::send(&Reply::Answer(number, Err(problem)), None),
                    }
                });
                if waits || !is_done(&mut task) {
                    self.wake_if_idle();
                    self.answering.borrow_mut().push_back(task);
                }
            }
            Request::Ping(number) => host::send(&Reply::Pong(number), None),
        }
        Ok(())
    }

    fn wake(&self) {
        self.alarm
            .port2()
            .post_message(&JsValue::NULL)
            .unwrap_throw();
    }

    fn wake_if_idle(&self) {
        if self.running.borrow().is_none() && self.answering.borrow().is_empty() {
            self.wake();
        }
    }

    fn advance(&self, stopwatch: impl Fn() -> f64) {
        let deadline = stopwatch() + SLICE_MS;
        let (mut running, mut answering) = (self.running.borrow_mut(), self.answering.borrow_mut());
        while stopwatch() < deadline {
            if running.is_some() {
                running.take_if(is_done);
            } else if answering.is_empty() {
                return;
            } else {
                answering.pop_front_if(is_done);
            }
        }
        self.wake();
    }

    async fn run(self: Rc<Self>, job: RunRequest, uploads: Uploads) {
        if let Some(finished) = self.refocused(&job) {
            host::send(&Reply::Followed(job.id, Vec::new(), job.meanings), None);
            let failed = self.finish(finished).failed.get().cloned();
            return host::send(&Reply::Checked(job.id, failed.unwrap_or_default()), None);
        }
        let request = rowplay_engine::RunInputs {
            files: &uploads,
            clock: host::clock(),
            run: job.run,
            variables: &[],
        };
        self.jobs.running.set(Some(job.id));
        let stopwatch = host::stopwatch();
        let started = stopwatch();
        let mut failed = Vec::new();
        let pipeline = self.follow(&job, &request, &mut failed).await;
        let mut outcome = Outcome::default();
        match &pipeline {
            Ok(pipeline) => outcome = self.playground.run(pipeline, &request).await,
            Err(problem) => outcome.report.diagnostics.push(problem.clone()),
        }
        if job.focus != Focus::default() {
            outcome.show(&job.focus);
        }
        // Following the edit has read the files.
        outcome.report.ms = stopwatch() - started;
        self.jobs.running.set(None);
        // After an error, every check would only repeat it. An exercise's are about its solution.
        let pipeline = pipeline.ok();
        let to_check = pipeline
            .clone()
            .filter(|it| !outcome.report.failed() && Exercise::of(it).is_none());
        let finished = Finished {
            job: job.id,
            request: Some(job.clone()),
            failed: OnceCell::new(),
            pipeline,
            clock: request.clock.unread(),
            outcome,
        };
        let finished = Rc::downgrade(&self.finish(finished));
        if let Some(pipeline) = to_check {
            let request = rowplay_engine::RunInputs {
                run: None,
                ..request
            };
            failed = self.playground.verify(&pipeline, &request).await;
        }
        host::send(&Reply::Checked(job.id, failed.clone()), None);
        if let Some(finished) = finished.upgrade() {
            _ = finished.failed.set(failed);
        }
    }

    /// The last job's outcome, if this one only asks for another moment of it.
    fn refocused(&self, job: &RunRequest) -> Option<Finished> {
        let mut last = self.jobs.finished.borrow_mut();
        let (asked, pipeline) = last.request.as_ref().zip(last.pipeline.as_ref())?;
        let is_same = (asked.run, &asked.uploads) == (job.run, &job.uploads)
            && pipeline.to_string() == job.pipeline;
        if !is_same || asked.focus == job.focus || last.failed.get().is_none() {
            return None;
        }
        let mut finished = std::mem::take(Rc::get_mut(&mut last)?);
        finished.outcome.show(&job.focus);
        Some(Finished {
            job: job.id,
            request: Some(job.clone()),
            ..finished
        })
    }

    /// Tells the page of a job's outcome, and answers from it from now on.
    fn finish(&self, finished: Finished) -> Rc<Finished> {
        let (report, foreseen) = (finished.outcome.report.clone(), self.foresee(&finished));
        host::send(&Reply::Finished(finished.job, report, foreseen), None);
        self.jobs.finished.replace(Rc::new(finished));
        self.jobs.finished.borrow().clone()
    }

    /// The job's pipeline, with its names meaning what they did and, for an exercise, with the
    /// rows expected that its data now gives. The page hears of the edits.
    async fn follow(
        &self,
        job: &RunRequest,
        request: &rowplay_engine::RunInputs<'_>,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Pipeline, Diagnostic> {
        let (sent, before) = (
            Pipeline::parse(&job.pipeline)?,
            Meanings::from_bytes(&job.meanings),
        );
        let (mut edits, meanings) = self
            .playground
            .follow(
                &sent,
                &rowplay_teach::references(&sent),
                before,
                job.following,
                request,
            )
            .await;
        let mut pipeline = sent.edited(edits.clone())?;
        if let Some(exercise) = Exercise::of(&pipeline) {
            if !IS_FULL {
                return give_way();
            }
            let stale =
                Diagnostic::error("the expected rows are not those that the solution gives");
            match apart(marking::refresh_checks(&self.playground, exercise, request)).await {
                Ok(more) if more.is_empty() => {}
                Ok(more) if job.following == Following::Leave || job.has_typed_checks => {
                    problems.push(stale.fix("Expect those", more));
                }
                Ok(more) => {
                    pipeline = pipeline.edited(more.clone())?;
                    edits.extend(more);
                }
                Err(cause) => problems.push(stale.hint(format!("it fails: {}", cause.message))),
            }
        }
        host::send(
            &Reply::Followed(job.id, edits, meanings.to_bytes().into()),
            None,
        );
        Ok(pipeline)
    }

    fn foresee(&self, finished: &Finished) -> Option<Box<Foreseen>> {
        let (source, rows, columns) = self.last_window.borrow().clone()?;
        let Finished { job, outcome, .. } = finished;
        let window = window::cut::<IS_FULL>(outcome, *job, source, rows.clone(), columns.clone());
        Some(Box::new(Foreseen {
            window: window.ok()?,
            rows,
            columns,
        }))
    }
}

/// Keeps a future out of the light worker. Awaited in place, it would be linked even from a branch
/// that is never taken, since the code that resumes it does not stand in that branch.
fn apart<'f, T>(future: impl Future<Output = T> + 'f) -> Pin<Box<dyn Future<Output = T> + 'f>> {
    Box::pin(future)
}

/// Lets a task go on as far as its next pause.
fn is_done(task: &mut Task) -> bool {
    let mut context = Context::from_waker(Waker::noop());
    task.as_mut().poll(&mut context).is_ready()
}
