//! The answers to the page's questions.

use js_sys::Array;
use rowplay_engine::{Files, explain};
use rowplay_model::{Diagnostic, OutputRef, Pipeline, inspect::Change, trace::RowRef};
use rowplay_protocol::{Answer, Question, RowSource};
use rowplay_table::read;
use wasm_bindgen::JsCast;

use crate::{Finished, Worker, apart, cell, export, give_way, teach, uploads::Uploads, window};

impl<const IS_FULL: bool> Worker<IS_FULL> {
    /// With the bytes that go with it, if any do.
    pub(crate) async fn answer(
        &self,
        finished: &Finished,
        question: Question,
        files: &Array,
    ) -> Result<(Answer, Option<Vec<u8>>), Diagnostic> {
        let Finished { job, outcome, .. } = finished;
        Ok(match question {
            Question::Teach(task, uploads) => {
                let files = files.iter().map(JsCast::unchecked_into);
                let uploads = Uploads::default().renewed(uploads.iter().zip(files));
                (
                    Answer::Teach(teach::carry_out::<IS_FULL>(self.drivers, task, &uploads)?),
                    None,
                )
            }
            Question::Window {
                source,
                rows,
                columns,
            } => {
                let window = window::cut::<IS_FULL>(outcome, *job, source, rows, columns)?;
                (Answer::Window(window), None)
            }
            Question::Functions => {
                let functions = rowplay_engine::functions::<IS_FULL>().chain((self.sql_help)());
                (Answer::Functions(functions.collect()), None)
            }
            Question::Probe { step, row } => {
                let row = row.as_ref().map(|(of, row)| (OutputRef::parse(of), *row));
                (Answer::Probe(outcome.probe(&step, row)), None)
            }
            Question::Prompt { .. } | Question::Changes(_) | Question::Pane(..) if !IS_FULL => {
                give_way()?
            }
            Question::Pane(options, shown) => {
                let pipeline = finished
                    .pipeline
                    .as_ref()
                    .ok_or("the pipeline has not run")?;
                (
                    Answer::Pane(rowplay_panes::draw(pipeline, outcome, &options, &shown)?),
                    None,
                )
            }
            Question::Prompt { database, sql } => {
                (Answer::Prompt(outcome.prompt(&database, &sql)?), None)
            }
            Question::Cell(source, at) => {
                let whole = cell::read(&window::listing::<IS_FULL>(outcome, &source)?, at);
                (Answer::Cell(whole), None)
            }
            Question::Profile(source, column) => {
                let profile = explain::profile(&window::table(outcome, &source)?, column);
                (Answer::Profile(profile), None)
            }
            Question::Find(source, search) => {
                let finding = explain::find(&window::listing::<IS_FULL>(outcome, &source)?, search);
                (Answer::Find(finding), None)
            }
            Question::Changes(source) => {
                let changes = window::listing::<IS_FULL>(outcome, &source)?.changes;
                (
                    Answer::Changes(Change::ALL.map(|it| changes.count(it))),
                    None,
                )
            }
            Question::Trace(RowSource::Output(output), row) => {
                (Answer::Trace(outcome.trace(&RowRef { output, row })?), None)
            }
            Question::Trace(RowSource::Table { .. }, _) | Question::Plan(_) if !IS_FULL => {
                give_way()?
            }
            Question::Trace(RowSource::Table { database, table }, row) => {
                let trace = outcome.trace_stored(Some(&database), &table, row)?;
                (Answer::Trace(trace), None)
            }
            Question::Plan(step) => (Answer::Plan(outcome.plan(&step)?), None),
            Question::TraceCell(at, name) => {
                (Answer::TraceCell(outcome.trace_cell(&at, &name)?), None)
            }
            Question::Play(output, position) => (
                Answer::Play(outcome.play(OutputRef::parse(&output), position)?),
                None,
            ),
            Question::Excerpt(_) | Question::Sheets(..) if !IS_FULL => give_way()?,

            Question::Excerpt(subject) => {
                let pipeline = finished
                    .pipeline
                    .as_ref()
                    .ok_or("the pipeline has not run")?;
                let excerpt = self
                    .playground
                    .excerpt(pipeline, &finished.clock, outcome, &subject);
                (Answer::Excerpt(apart(excerpt).await?), None)
            }
            Question::Export(what) => {
                let export::File {
                    name,
                    bytes,
                    guarded,
                    is_marked,
                } = export::make::<IS_FULL>(outcome, &what, self.drivers.open_writer)?;
                (
                    Answer::Export {
                        name,
                        guarded,
                        is_marked,
                    },
                    Some(bytes),
                )
            }
            Question::Sheets(upload, wanted) => {
                let files = [(&upload, files.get(0).unchecked_into())];
                let bytes = Uploads::default()
                    .renewed(files.into_iter())
                    .get(&upload.name)?;
                let workbook = bytes.filter(|bytes| read::is_workbook(bytes));
                let cut = workbook.map(|bytes| read::only_sheets(&bytes, &wanted));
                let (bytes, names) = cut.transpose()?.unzip();
                (Answer::Sheets(names.unwrap_or_default()), bytes)
            }
            Question::Gather(source) => {
                for column in window::table(outcome, &source)?.columns() {
                    column.array();
                }
                (Answer::Gathered, None)
            }
            Question::NewTask { pipeline, kind } => (
                Answer::NewStep(outcome.new_task(&Pipeline::parse(&pipeline)?, &kind)),
                None,
            ),
            Question::NewStep {
                pipeline,
                kind,
                from,
            } => {
                let step = outcome.new_step(&Pipeline::parse(&pipeline)?, &kind, &from);
                (Answer::NewStep(step), None)
            }
        })
    }
}
