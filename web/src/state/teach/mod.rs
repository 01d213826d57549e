//! Where the user is in a lesson or an exercise, as its reader or its author.

mod action;
mod focus;

use std::rc::Rc;

use rowplay_model::Pipeline;
use rowplay_protocol::Upload;
use rowplay_teach::{
    Attempt, Exercise, ExerciseChoices, ExerciseSet, Focus, Lesson, Mark, Stop, Verdict,
};

pub use action::{TeachAction, TeachHandler};
pub use focus::focus_on;

use super::document::Document;

/// Each open pipeline has one.
#[derive(Clone, Debug, Default)]
pub struct Teaching {
    /// The index of the tour's stop.
    stop: Option<usize>,
    pub is_editing: bool,
    /// What to look at, once the run has said which rows and columns there are.
    pending_focus: Option<Focus>,
    /// The last verdict, and the attempt that it is about.
    pub verdict: Option<(Pipeline, Rc<Verdict>)>,
    /// The choices so far for an exercise that is being set.
    pub draft: Option<Rc<ExerciseChoices>>,
    /// The text with the class's links.
    pub pasted: Rc<str>,
    /// Kept so that a look at one attempt does not have them all marked again.
    pub marked: Option<Rc<ClassMarks>>,
}

/// A class's marks, and what they were given by.
#[derive(Debug)]
pub struct ClassMarks {
    pub pipeline: Pipeline,
    pub uploads: Vec<Upload>,
    pub marks: Vec<Mark>,
}

/// What the guide beside the canvas shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guide {
    Tour,
    Attempt,
    /// The teacher's own copy.
    Exercise,
    Set,
}

impl Teaching {
    /// A pipeline that was left with a `try` applied opens where that can be put back.
    pub fn of(pipeline: &Pipeline) -> Teaching {
        let stop = Lesson::of(pipeline).and_then(Lesson::tried);
        Teaching {
            stop,
            ..Teaching::default()
        }
    }

    pub fn guide(&self, document: &Document) -> Option<Guide> {
        let pipeline = document.pipeline();
        let guides = [
            self.stop(document).map(|_| Guide::Tour),
            Exercise::of(pipeline).map(|_| Guide::Exercise),
            Attempt::of(pipeline).map(|_| Guide::Attempt),
            ExerciseSet::of(pipeline).map(|_| Guide::Set),
        ];
        guides.into_iter().flatten().next()
    }

    /// The tour's stop; its last, if undoing has left too few.
    pub fn stop<'a>(&self, document: &'a Document) -> Option<Stop<'a>> {
        let stops = Lesson::of(document.pipeline())?.stops();
        let recorded = document.now.recording.as_ref().map(|(stop, _)| *stop);
        stops.take(recorded.or(self.stop)?.saturating_add(1)).last()
    }
}
