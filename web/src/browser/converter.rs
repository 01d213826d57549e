//! The page's end of the worker that imports and exports.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use gloo::events::{EventListener, EventListenerOptions};
use js_sys::Array;
use rowplay_model::Diagnostic;
use rowplay_protocol::{
    Upload,
    convert::{Conversion, Converted, Wanted},
};
use wasm_bindgen::JsCast;
use web_sys::{Blob, Event, MessageEvent, Worker};
use yew::platform::pinned::oneshot;

use super::{
    files,
    launch::{self, Build},
};

/// An answer, and the `Blob` that came with it.
pub type Answered = Result<(Converted, Option<Blob>), Diagnostic>;

/// Its worker starts at the first question, and ends when this is dropped.
#[derive(Default)]
pub struct Converter(Rc<RefCell<Connection>>);

#[derive(Default)]
struct Connection {
    worker: Option<(Worker, [EventListener; 2])>,
    is_ready: bool,
    /// The messages that wait for an answer, in order. The first has been sent, if it is ready.
    waiting: VecDeque<(Array, oneshot::Sender<Answered>)>,
}

impl Converter {
    /// The future gives `None` if the converter is dropped first.
    pub fn ask(
        &self,
        wanted: Wanted,
        uploads: &[Upload],
    ) -> impl Future<Output = Option<Answered>> + use<> {
        let uploads = uploads.to_vec();
        let conversion = Conversion { uploads, wanted };
        let message = files::message(
            serde_wasm_bindgen::to_value(&conversion),
            &conversion.uploads,
        );
        let ((sender, receiver), mut state) = (oneshot::channel(), self.0.borrow_mut());
        state.waiting.push_back((message, sender));
        if state.worker.is_none() {
            state.worker = self.start();
        }
        match state.worker {
            None => state.fail(),
            Some(_) if state.waiting.len() == 1 => state.send_next(),
            Some(_) => {}
        }
        async { receiver.await.ok() }
    }

    fn start(&self) -> Option<(Worker, [EventListener; 2])> {
        let worker = launch::worker(Build::Converter)?;
        let listen = |name, handle: fn(&mut Connection, &Event)| {
            let options = EventListenerOptions::enable_prevent_default();
            let state = Rc::downgrade(&self.0);
            EventListener::new_with_options(&worker, name, options, move |event| {
                event.prevent_default();
                if let Some(state) = state.upgrade() {
                    handle(&mut state.borrow_mut(), event);
                }
            })
        };
        let listeners = [
            listen("message", Connection::receive),
            listen("error", |state, _| state.fail()),
        ];
        Some((worker, listeners))
    }
}

impl Connection {
    fn send_next(&self) {
        let worker = self.worker.as_ref().filter(|_| self.is_ready);
        if let Some(((worker, _), (message, _))) = worker.zip(self.waiting.front()) {
            // Plain data and files can always be posted.
            _ = worker.post_message(message);
        }
    }

    fn receive(&mut self, event: &Event) {
        let message = event.unchecked_ref::<MessageEvent>().data();
        let message: Array = message.unchecked_into();
        if std::mem::replace(&mut self.is_ready, true) {
            let answer = serde_wasm_bindgen::from_value::<Result<_, _>>(message.get(0));
            let Ok(answer) = answer else {
                return self.fail();
            };
            if let Some((_, sender)) = self.waiting.pop_front() {
                // Whoever asked may have gone.
                _ = sender.send(answer.map(|it| (it, message.get(1).dyn_into().ok())));
            }
        }
        self.send_next();
    }

    /// The next question starts another worker.
    fn fail(&mut self) {
        let problem = match std::mem::take(&mut self.is_ready) {
            true => Diagnostic::error("the engine crashed, perhaps for lack of memory")
                .hint("your pipeline and files are intact"),
            false => Diagnostic::error("the part that imports and exports could not be loaded")
                .hint("it is fetched when it is first used: check your connection, or reload"),
        };
        self.end_worker();
        for (_, sender) in self.waiting.drain(..) {
            _ = sender.send(Err(problem.clone()));
        }
    }

    fn end_worker(&mut self) {
        if let Some((worker, _)) = self.worker.take() {
            worker.terminate();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.end_worker();
    }
}
