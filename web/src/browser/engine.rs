//! The page's end of the worker: sends it work, and replaces it when it is stuck or has crashed.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use gloo::{
    events::{EventListener, EventListenerOptions},
    timers::callback::Timeout,
    utils::window,
};
use js_sys::Array;
use rowplay_model::{Diagnostic, report::Progress};
use rowplay_protocol::{Answer, Question, Reply, Request, RunRequest};
use wasm_bindgen::JsCast;
use web_sys::{Blob, Event, MessageEvent, Worker};
use yew::{
    Callback,
    platform::{pinned::oneshot, spawn_local},
};

use super::{
    files,
    launch::{self, Build},
};
use crate::state::{Action, ResultsAction};

/// How many milliseconds a busy worker has to listen to Stop, and to an edit. A new worker must
/// read the files again, so an edit waits a little longer.
const STOP_PATIENCE: u32 = 300;
const EDIT_PATIENCE: u32 = 1500;
/// Progress is shown this many milliseconds late, and no more often.
const PROGRESS_DELAY: u32 = 200;

/// An answer, and the `Blob` that came with it.
pub type Answered = Result<(Answer, Option<Blob>), Diagnostic>;
type Asker = Box<dyn FnOnce(Answered)>;

#[derive(Clone)]
pub struct Engine {
    state: Rc<RefCell<Connection>>,
    dispatch: Callback<Action>,
}

#[derive(Default)]
struct Connection {
    worker: Option<(Worker, [EventListener; 2])>,
    is_ready: bool,
    /// Whether to start the full worker.
    needs_full: bool,
    /// The job whose rows the worker holds.
    done: Option<RunRequest>,
    /// What is unfinished. A new worker is sent all of it.
    job: Option<RunRequest>,
    questions: BTreeMap<u32, (Question, Asker)>,
    /// The answer that came with the last run's report, and its question.
    prefetched: Option<(Question, Answer)>,
    /// The last number given to a question or a ping.
    number: u32,
    /// The ping that the worker has yet to answer, and its deadline.
    watchdog: Option<(u32, Timeout)>,
    /// The latest progress, while it waits to be shown.
    progress: Option<(u32, Progress)>,
}

impl Connection {
    fn finish(&mut self, id: u32) {
        if let Some(job) = self.job.take_if(|job| job.id == id) {
            self.done = Some(job);
        }
    }

    /// If a question needed the full worker, that must make the rows on show again.
    fn turn_to_full(&mut self) {
        self.needs_full = true;
        self.job = self.job.take().or(self.done.take());
    }
}

impl Engine {
    pub fn start(dispatch: Callback<Action>, needs_full: bool) -> Engine {
        let state = Rc::new(RefCell::new(Connection {
            needs_full,
            ..Connection::default()
        }));
        let engine = Engine { state, dispatch };
        engine.restart();
        engine
    }

    pub fn run(&self, job: RunRequest) {
        if self.state.borrow().worker.is_none() {
            self.restart();
        }
        self.send(&Request::Run(job.clone()));
        self.expect_attention(EDIT_PATIENCE);
        self.state.borrow_mut().job = Some(job);
    }

    /// Whether it is the full worker that answers.
    pub fn is_full(&self) -> bool {
        self.state.borrow().needs_full
    }

    pub fn stop(&self) {
        self.send(&Request::Stop);
        self.expect_attention(STOP_PATIENCE);
        self.state.borrow_mut().job = None;
    }

    pub fn ask(&self, question: Question, then: impl FnOnce(Answered) + 'static) {
        let prefetched = (self.state.borrow_mut().prefetched).take_if(|(own, _)| *own == question);
        if let Some((_, answer)) = prefetched {
            return spawn_local(async { then(Ok((answer, None))) });
        }
        let number = self.next_number();
        self.send(&Request::Ask(number, question.clone()));
        // Adding a step is an edit, and no edit waits behind a stuck run.
        if matches!(question, Question::NewStep { .. }) {
            self.expect_attention(EDIT_PATIENCE);
        }
        let questions = &mut self.state.borrow_mut().questions;
        questions.insert(number, (question, Box::new(then)));
    }

    /// As [`Engine::ask`], to wait for.
    pub async fn answer(&self, question: Question) -> Answered {
        let (sender, receiver) = oneshot::channel();
        self.ask(question, |answer| drop(sender.send(answer)));
        receiver
            .await
            .unwrap_or_else(|_| Err("the engine crashed".into()))
    }

    /// False once the worker's files could not be fetched.
    pub fn has_worker(&self) -> bool {
        self.state.borrow().worker.is_some()
    }

    fn next_number(&self) -> u32 {
        let mut state = self.state.borrow_mut();
        state.number += 1;
        state.number
    }

    fn send(&self, request: &Request) {
        let state = self.state.borrow();
        let Some((worker, _)) = state.worker.as_ref().filter(|_| state.is_ready) else {
            return;
        };
        let message = files::message(serde_wasm_bindgen::to_value(request), request.uploads());
        // Plain data and files can always be posted.
        let _ = worker.post_message(&message);
    }

    /// If a run is in progress, restarts the worker unless it shows in time that it is listening.
    fn expect_attention(&self, patience: u32) {
        if !self.state.borrow().is_ready || self.state.borrow().job.is_none() {
            return;
        }
        let (number, engine) = (self.next_number(), self.clone());
        self.send(&Request::Ping(number));
        let deadline = Timeout::new(patience, move || engine.restart());
        self.state.borrow_mut().watchdog = Some((number, deadline));
    }

    pub fn end_worker(&self) {
        let mut state = self.state.borrow_mut();
        if let Some((worker, _)) = state.worker.take() {
            worker.terminate();
        }
        (state.is_ready, state.watchdog, state.done) = (false, None, None);
        state.prefetched = None;
    }

    fn restart(&self) {
        self.end_worker();
        let build = if self.is_full() {
            Build::Full
        } else {
            Build::Light
        };
        let Some(worker) = launch::worker(build) else {
            return self.crashed();
        };
        let engine = self.clone();
        let on_message = EventListener::new(&worker, "message", move |event| engine.receive(event));
        let (engine, options) = (self.clone(), EventListenerOptions::enable_prevent_default());
        let on_error = EventListener::new_with_options(&worker, "error", options, move |event| {
            event.prevent_default();
            engine.crashed();
        });
        self.state.borrow_mut().worker = Some((worker, [on_message, on_error]));
    }

    /// Forgets the unfinished work, which would only crash the next worker too.
    fn crashed(&self) {
        let had_started = self.state.borrow().is_ready;
        self.end_worker();
        self.state.borrow_mut().job = None;
        self.state.borrow_mut().questions.clear();
        let problem = if had_started {
            self.restart();
            Diagnostic::error("the engine crashed, perhaps for lack of memory, and was restarted")
                .hint("your pipeline and files are intact: change something, or press Run")
        } else {
            Diagnostic::error("the engine could not be loaded")
                .hint("check your connection, then press Run")
        };
        self.dispatch.emit(ResultsAction::Crashed(problem).into());
    }

    fn receive(&self, event: &Event) {
        let message: Array = event
            .unchecked_ref::<MessageEvent>()
            .data()
            .unchecked_into();
        let Ok(reply) = serde_wasm_bindgen::from_value(message.get(0)) else {
            return self.crashed();
        };
        match reply {
            Reply::Ready(catalog) => {
                self.state.borrow_mut().is_ready = true;
                self.send_unfinished();
                self.dispatch.emit(ResultsAction::Ready(catalog).into());
                // The offline copy waits for this, so as not to slow the worker's download.
                if let Ok(event) = Event::new("rowplay-ready") {
                    let _ = window().dispatch_event(&event);
                }
            }
            Reply::Progress(id, progress) => self.note_progress(id, progress),
            Reply::Followed(id, edits, meanings) => {
                self.dispatch
                    .emit(ResultsAction::Followed(id, edits, meanings).into());
            }
            Reply::Finished(id, report, prefetched) => {
                self.state.borrow_mut().prefetched = prefetched.map(|it| it.into_parts());
                self.dispatch
                    .emit(ResultsAction::Finished(id, report.into()).into());
            }
            Reply::Checked(id, failed) => {
                self.state.borrow_mut().finish(id);
                self.dispatch
                    .emit(ResultsAction::Checked(id, failed).into());
            }
            Reply::Answer(number, answer) => {
                let asked = self.state.borrow_mut().questions.remove(&number);
                if let Some((_, then)) = asked {
                    then(answer.map(|answer| (answer, message.get(1).dyn_into().ok())));
                }
            }
            Reply::NeedsFull => {
                self.state.borrow_mut().turn_to_full();
                self.restart();
            }
            Reply::Pong(number) => {
                let watchdog = &mut self.state.borrow_mut().watchdog;
                watchdog.take_if(|(ping, _)| *ping == number);
            }
        }
    }

    /// Most runs are over before their progress is due, and cause no drawing for it.
    fn note_progress(&self, job: u32, progress: Progress) {
        let is_waiting = self
            .state
            .borrow_mut()
            .progress
            .replace((job, progress))
            .is_some();
        let engine = self.clone();
        let show = move || {
            let mut state = engine.state.borrow_mut();
            let (due, is_running) = (state.progress.take(), state.job.is_some());
            drop(state);
            if let Some((job, progress)) = due.filter(|_| is_running) {
                engine
                    .dispatch
                    .emit(ResultsAction::Progress(job, progress).into());
            }
        };
        if !is_waiting {
            Timeout::new(PROGRESS_DELAY, show).forget();
        }
    }

    /// Questions go first, since the job may be the one that got the last worker stuck. But some
    /// are about the job's rows.
    fn send_unfinished(&self) {
        let state = self.state.borrow();
        let asks = state
            .questions
            .iter()
            .map(|(number, it)| Request::Ask(*number, it.0.clone()));
        let needs_rows = |ask: &Request| matches!(ask, Request::Ask(_, it) if it.needs_rows());
        let (last, first): (Vec<_>, Vec<_>) = asks.partition(needs_rows);
        let run = state.job.clone().map(Request::Run);
        for request in first.iter().chain(&run).chain(&last) {
            self.send(request);
        }
    }
}
