//! Taking and editing a tour, and answering and setting an exercise.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Edit, Following, Pipeline};
use rowplay_teach::{Attempt, Exercise, ExerciseChoices, Focus, Lesson, Stop, Try, Verdict};

use super::{ClassMarks, Teaching, focus_on};
use crate::state::view::ViewHandler;

#[derive(Clone, Debug)]
pub enum TeachAction {
    /// Goes to the stop with this index, or ends the tour. Any `try` is put back.
    Visit(Option<usize>),
    Try,
    PutBack,

    EditTour(bool),
    /// Adds a stop that looks at what is selected, after this stop or else at the end.
    AddStop,
    /// Has this stop look at what is selected.
    Aim,
    MoveStop(usize),
    RemoveStop,
    Record,
    /// Takes back the changes since [`TeachAction::Record`]. If true, they become the stop's `try`.
    EndRecording(bool),

    /// The verdict on this attempt, for the document with this id.
    Judged(u32, Pipeline, Rc<Verdict>),
    Draft(Option<Rc<ExerciseChoices>>),
    /// Puts an exercise that has been set anew in place of the teacher's copy.
    Revise(Pipeline),
    /// Takes the text with a class's links.
    Paste(Rc<str>),
    Marked(Rc<ClassMarks>),
}

/// A pipeline's teaching, with the view and the document that its actions work on.
pub struct TeachHandler<'a> {
    pub teaching: &'a mut Teaching,
    pub page: ViewHandler<'a>,
}

impl TeachHandler<'_> {
    pub(super) fn pipeline(&self) -> &Pipeline {
        self.page.document.pipeline()
    }

    pub(super) fn stop(&self) -> Option<Stop<'_>> {
        self.teaching.stop(self.page.document)
    }

    /// Opens a lesson at this stop, or an exercise as a fresh attempt.
    pub fn begin(&mut self, stop: Option<usize>) -> Result<(), Diagnostic> {
        if let Some(exercise) = Exercise::of(self.pipeline()) {
            self.page.document.now.pipeline = Attempt::start(exercise)?;
            self.page.document.select_first_step();
        }
        let tried = Lesson::of(self.pipeline()).and_then(Lesson::tried);
        self.teaching.stop = tried.or(stop);
        self.go_to_stop();
        Ok(())
    }

    pub fn handle(&mut self, action: TeachAction) -> Result<(), Diagnostic> {
        let index = self.stop().map(|stop| stop.index);
        match action {
            TeachAction::Visit(stop) => {
                self.put_back()?;
                let teaching = &mut *self.teaching;
                (teaching.stop, teaching.pending_focus) = (stop, None);
                teaching.is_editing &= stop.is_some();
                self.page.view.dialog = None;
                self.go_to_stop();
            }
            TeachAction::Try => {
                let to_try = self.stop().and_then(Stop::to_try);
                let edits = to_try.map(|it| it.edits(self.pipeline())).transpose()?;
                self.page.document.replace(edits.unwrap_or_default())?;
                self.go_to_stop();
            }
            TeachAction::PutBack => self.handle(TeachAction::Visit(index))?,

            TeachAction::EditTour(is_editing) => {
                self.handle(TeachAction::EndRecording(false))?;
                self.teaching.is_editing = is_editing;
            }
            TeachAction::AddStop => self.add_stop(index)?,
            TeachAction::Aim => {
                if let Some(stop) = self.stop() {
                    let play = stop.focus().play;
                    let edits = Focus {
                        play,
                        ..focus_on(self.page.rows())
                    }
                    .edits(&stop.place());
                    self.page.document.edit(edits, None)?;
                }
            }
            TeachAction::MoveStop(to) => {
                self.put_back()?;
                let edit = index.map(|index| Edit::Move(Stop::place_of(index), to));
                self.page.document.edit(Vec::from_iter(edit), None)?;
                self.teaching.stop = Some(to);
            }
            TeachAction::RemoveStop => {
                self.put_back()?;
                let stops = Lesson::of(self.pipeline()).map_or(0, |it| it.stops().len());
                let place = index.filter(|_| stops > 1).map(Stop::place_of);
                self.page
                    .document
                    .edit(vec![Edit::Remove(place.unwrap_or(Lesson::place()))], None)?;
                self.go_to_stop();
            }
            TeachAction::Record => {
                self.put_back()?;
                self.page
                    .document
                    .push_change(|it| Ok(it.clone()), None, Following::Leave)?;
                self.page.document.now.recording =
                    index.map(|stop| (stop, self.pipeline().clone()));
            }
            TeachAction::EndRecording(keep) => self.end_recording(keep)?,

            TeachAction::Judged(id, ..) if id != self.page.document.id => {}
            TeachAction::Judged(_, attempt, verdict) => {
                self.teaching.verdict = Some((attempt, verdict));
            }
            TeachAction::Draft(draft) => self.teaching.draft = draft,
            TeachAction::Revise(pipeline) => {
                self.page.document.commit(pipeline, Following::Leave)?;
                (self.teaching.draft, self.page.view.dialog) = (None, None);
            }
            TeachAction::Marked(marked) => self.teaching.marked = Some(marked),
            TeachAction::Paste(text) => {
                self.teaching.pasted = text;
                self.page.document.changes += 1;
            }
        }
        Ok(())
    }

    fn put_back(&mut self) -> Result<(), Diagnostic> {
        self.end_recording(false)?;
        self.page
            .document
            .replace(Lesson::put_back(self.pipeline()))
    }

    fn add_stop(&mut self, after: Option<usize>) -> Result<(), Diagnostic> {
        let focus = focus_on(self.page.rows());
        self.put_back()?;
        let count = Lesson::of(self.pipeline()).map_or(0, |lesson| lesson.stops().len());
        let (end, index) = (Stop::place_of(count), after.map_or(count, |it| it + 1));
        let subject = focus
            .output
            .as_deref()
            .or(focus.table.as_deref())
            .or(focus.task.as_deref());
        let title = subject.unwrap_or("The whole pipeline");
        let mut edits = vec![Edit::Set(end.join("title"), title.into())];
        edits.extend(focus.edits(&end));
        edits.push(Edit::Move(end, index));
        self.page.document.edit(edits, None)?;
        (self.teaching.stop, self.teaching.is_editing) = (Some(index), true);
        self.page.view.dialog = None;
        Ok(())
    }

    fn end_recording(&mut self, is_kept: bool) -> Result<(), Diagnostic> {
        let Some((stop, before)) = self.page.document.now.recording.clone() else {
            return Ok(());
        };
        let mut edits = Vec::new();
        if is_kept {
            let place = Stop::place_of(stop).join("try");
            let changes = Try::record(&before, self.pipeline())?;
            edits.push(Edit::Set(place.join("label"), "Try it".into()));
            edits.push(Edit::Set(place.join("changes"), changes));
            edits.extend(focus_on(self.page.rows()).edits(&place));
        }
        self.page
            .document
            .commit(before.edited(edits)?, Following::Leave)?;
        self.page.document.now.recording = None;
        Ok(())
    }
}
