//! What every component is given: the editor, and the ways to change it.
//!
//! The methods here are the gestures that need the worker or the browser. Each ends in an action.

use std::{
    cell::{Cell, OnceCell, RefCell},
    ops::Deref,
    rc::Rc,
};

use rowplay_model::{Diagnostic, Place, Setting, form::StepKind, names, pattern};
use rowplay_protocol::{Answer, Content, Export, Question};
use rowplay_teach as teach;
use web_sys::{Blob, File};
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::{
        autosave::Autosave, clipboard::Reserved, converter::Converter, engine::Engine, files,
        pipeline_file,
    },
    diagram::Point,
    importing,
    state::{
        Action, DocumentAction, Editor, NewStep, Notice, NoticeButton, Redraw, ResultsAction,
        Selection, Status, StorageAction, ViewAction,
    },
};

#[derive(Clone)]
pub struct Session {
    /// The editor as it was when this session was handed out.
    pub editor: Rc<Editor>,
    latest: Rc<RefCell<Rc<Editor>>>,
    /// The one component that draws each kind of change.
    watchers: Rc<RefCell<Vec<(Redraw, UseForceUpdateHandle)>>>,
    /// The clipboard, for rows that wait for the run.
    copying: Rc<Cell<Option<Reserved>>>,
    pub dispatch: Callback<Action>,
    pub engine: Engine,
    pub autosave: Autosave,
}

#[hook]
pub fn use_session() -> Session {
    use_context().expect("every component is inside the app")
}

/// The latest session, for the component that draws changes too small to redraw the page.
#[hook]
pub fn use_watching(change: Redraw) -> Session {
    let session = use_session();
    session.watch(change, use_force_update());
    session.current()
}

impl PartialEq for Session {
    fn eq(&self, other: &Session) -> bool {
        Rc::ptr_eq(&self.editor, &other.editor)
    }
}

impl Deref for Session {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl Session {
    /// Starts the worker, and opens the first pipeline.
    pub fn start() -> Session {
        let editor = Rc::new(Editor::default());
        let latest = Rc::new(RefCell::new(editor.clone()));
        let autosave = Rc::new(OnceCell::<Autosave>::new());
        let watchers = Rc::new(RefCell::new(Vec::<(Redraw, UseForceUpdateHandle)>::new()));
        let (changed, follower, watching) = (latest.clone(), autosave.clone(), watchers.clone());
        let dispatch = Callback::from(move |action: Action| {
            let redraw = Rc::make_mut(&mut changed.borrow_mut()).apply(action);
            if let Some(autosave) = follower.get() {
                autosave.update(&changed.borrow());
            }
            // A component may be drawn at once, and then registers anew.
            let watchers = watching.borrow().clone();
            for (_, component) in watchers.iter().filter(|it| redraw.includes(it.0)) {
                component.force_update();
            }
        });
        let engine = Engine::start(dispatch.clone(), false);
        let autosave = autosave
            .get_or_init(|| Autosave::new(dispatch.clone()))
            .clone();
        spawn_local(autosave.clone().start());
        Session {
            editor,
            latest,
            watchers,
            copying: Rc::default(),
            dispatch,
            engine,
            autosave,
        }
    }

    /// Has this component, in place of any other, drawn again after each such change.
    pub fn watch(&self, change: Redraw, component: UseForceUpdateHandle) {
        let mut watchers = self.watchers.borrow_mut();
        watchers.retain(|(watched, _)| *watched != change);
        watchers.push((change, component));
    }

    /// The session after every action so far. Several events can arrive between two drawings,
    /// so whatever builds on the last of them must look here.
    pub fn current(&self) -> Session {
        let editor = self.latest.borrow().clone();
        Session {
            editor,
            ..self.clone()
        }
    }

    pub fn apply(&self, action: impl Into<Action>) {
        self.dispatch.emit(action.into());
    }

    /// A handler that applies this action.
    pub fn does<E: 'static>(&self, action: impl Into<Action>) -> Callback<E> {
        // Apart, so that it is compiled once for each event, and not again for each part's actions.
        fn sends<E: 'static>(dispatch: &Callback<Action>, action: Action) -> Callback<E> {
            dispatch.reform(move |_| action.clone())
        }
        sends(&self.dispatch, action.into())
    }

    /// A handler that is given the [current](Session::current) session.
    pub fn handler<E, R>(&self, handle: impl Fn(&Session, E) -> R + 'static) -> Callback<E, R> {
        let session = self.clone();
        Callback::from(move |event| handle(&session.current(), event))
    }

    pub fn notify(&self, notice: impl Into<Notice>) {
        self.apply(ViewAction::Notify(Some(notice.into())));
    }

    pub fn or_notify<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.notify(problem)).ok()
    }

    /// Adds a step or a task with these options after the selected ones, or on the selected wire.
    pub fn add_step(&self, kind: &str, options: Vec<(String, Setting)>, at: Option<Point>) {
        let from = self.inputs_for(kind);
        let wire = self.selection().wire().filter(|_| !from.is_empty());
        let wire = wire.map(|(name, input)| (name.into(), input));
        let source = kind
            .starts_with(StepKind::TASK)
            .then(|| from.first().cloned());
        self.new_step(kind, from, move |step| {
            let settings = Setting::Map([step.settings.entries(), &options].concat());
            let new = NewStep {
                settings,
                wire,
                at,
                ..step
            };
            match source {
                Some(source) => DocumentAction::AddTask(new, source).into(),
                None => DocumentAction::AddStep(new).into(),
            }
        });
    }

    /// Feeds `source` to an input of `step`, and fills in the options that follow, such as a
    /// join's keys. An empty source disconnects it.
    pub fn wire(&self, source: &str, step: &str, input: usize) {
        self.apply(DocumentAction::Connect(source.into(), step.into(), input));
        let session = self.current();
        let Some(step) = session.pipeline().step(step) else {
            return;
        };
        let question = Question::NewStep {
            pipeline: session.pipeline().to_string(),
            kind: step.kind().into(),
            from: step.from().map(|input| input.to_string()).collect(),
        };
        let (name, dispatch) = (step.name().into(), self.dispatch.clone());
        self.engine.ask(question, move |answer| {
            if let Ok((Answer::NewStep(settings), _)) = answer {
                dispatch.emit(DocumentAction::Suggest(name, settings).into());
            }
        });
    }

    pub fn select_all(&self) {
        let board = self.document().board();
        let steps = board.members.iter().filter(|_| !board.has_tasks);
        self.apply(ViewAction::Select(Selection::of(
            steps.map(|step| step.name.into()),
        )));
    }

    pub fn duplicate(&self) {
        if let Some(steps) = self.document().copied() {
            self.apply(DocumentAction::Paste(steps));
        }
    }

    fn new_step(
        &self,
        kind: &str,
        from: Vec<String>,
        add: impl FnOnce(NewStep) -> Action + 'static,
    ) {
        let pipeline = self.pipeline().to_string();
        let question = match kind.strip_prefix(StepKind::TASK) {
            Some(kind) => Question::NewTask {
                pipeline,
                kind: kind.into(),
            },
            None => Question::NewStep {
                pipeline,
                kind: kind.into(),
                from,
            },
        };
        let session = self.clone();
        self.engine.ask(question, move |answer| {
            if let Some((Answer::NewStep(settings), _)) = session.or_notify(answer) {
                session.apply(add(NewStep {
                    document: session.document().id,
                    settings,
                    wire: None,
                    at: None,
                }));
            }
        });
    }

    /// Takes files that were dropped or picked. Pipelines open, and the rest go to them: to each
    /// that names them, or else to the last. With no pipeline among them, they go to the open one.
    pub fn receive(&self, files: Vec<File>) {
        let is_pipeline = |file: &File| file.name().to_lowercase().ends_with(".toml");
        let (pipelines, data): (Vec<_>, Vec<_>) = files.into_iter().partition(is_pipeline);
        let session = self.clone();
        if pipelines.is_empty() {
            return spawn_local(async move {
                let received = session.receive_data(data).await;
                session.or_notify(received);
            });
        }
        spawn_local(async move {
            let mut unclaimed = data.clone();
            for (number, file) in (1..).zip(&pipelines) {
                let Some(opened) = session.or_notify(pipeline_file::open(file).await) else {
                    return;
                };
                let is_named = |it: &File| {
                    pattern::tails(&it.name()).any(|name| teach::names_file(&opened.pipeline, name))
                };
                let mut own = Vec::from_iter(data.iter().filter(|it| is_named(it)).cloned());
                unclaimed.retain(|it| !is_named(it));
                own.extend(
                    unclaimed
                        .iter()
                        .filter(|_| number == pipelines.len())
                        .cloned(),
                );
                session.apply(StorageAction::OpenOwn(Box::new(opened)));
                session.add_files(own);
            }
        });
    }

    /// Opens a new pipeline, in the dialect of the one on show.
    pub fn start_empty(&self) {
        let dialect = self.pipeline().dialect().key();
        let text = format!(
            "{}dialect = \"{dialect}\"\n",
            rowplay_model::Pipeline::default()
        );
        self.apply(StorageAction::Open { text, step: None });
    }

    /// Another tool's project opens, with its data.
    async fn receive_data(&self, files: Vec<File>) -> Result<(), Diagnostic> {
        let converter = Converter::default();
        if importing::are_awaited_scripts(&files, self.pipeline()) {
            let actions = importing::use_scripts(&converter, &files, self.pipeline()).await?;
            let gesture = self.current().document().next_gesture();
            actions
                .into_iter()
                .for_each(|it| self.apply(it.part_of(gesture)));
            return Ok(());
        }
        match importing::project(&converter, &files).await? {
            Some(project) => importing::open(&converter, project)
                .await?
                .into_iter()
                .for_each(|it| self.apply(it)),
            None => self.add_files(files),
        }
        Ok(())
    }

    /// A file that the pipeline already reads is replaced; any other gets a step that reads it.
    /// The files of a folder that differ only in their numbers share one.
    fn add_files(&self, files: Vec<File>) {
        let (gesture, mut added) = (self.current().document().next_gesture(), Vec::new());
        let names = Vec::from_iter(files.iter().map(File::name));
        for file in files {
            let (session, path) = (self.current(), file.name());
            let awaited = session.results.awaited_as(&path);
            let known = awaited
                .or_else(|| pattern::tails(&path).find(|name| session.document().reads(name)));
            let family = pattern::family(&path).filter(|it| {
                path.contains('/')
                    && names
                        .iter()
                        .filter(|name| pattern::matches(it, name))
                        .count()
                        > 1
            });
            let name = match String::from(known.unwrap_or(&path)) {
                twin if added.contains(&twin) => session.document().free_file_name(&twin),
                name => name,
            };
            let is_read = awaited.is_some()
                || session.document().reads(&name)
                || family.as_ref().is_some_and(|it| added.contains(it));
            if let Some(upload) = self.or_notify(files::keep(file, name.clone())) {
                self.apply(DocumentAction::Upload(upload, None).part_of(gesture));
                // On a job's canvas there is no flow for such a step to go into.
                let has_flow = !session.document().level().has_tasks();
                if !is_read && has_flow && !session.document().is_half_typed() {
                    session.add_reader(family.clone().unwrap_or(name.clone()), gesture);
                }
                added.push(name);
                added.extend(family);
            }
        }
    }

    /// Makes `file` the upload of this name, and has the setting at `place` name it.
    pub fn upload(&self, file: File, name: &str, place: Option<Place>) {
        if let Some(upload) = self.or_notify(files::keep(file, name.into())) {
            self.apply(DocumentAction::Upload(upload, place));
        }
    }

    /// Adds a step that reads this file, as part of a gesture.
    pub fn add_reader(&self, file: String, gesture: u32) {
        let Some((kind, key)) = self.document().file_reader() else {
            return;
        };
        let key = key.to_owned();
        self.new_step(kind, Vec::new(), move |step| {
            let stem = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
            let stem = stem
                .split('*')
                .next()
                .unwrap_or(stem)
                .trim_end_matches(['-', '_', ' ', '/']);
            let name = pattern::tails(stem)
                .last()
                .filter(|it| !it.is_empty())
                .unwrap_or(&file);
            let rest = step.settings.entries().iter();
            let rest = rest.filter(|(k, _)| k != "name" && *k != key);
            let entries = [("name", name.into())].into_iter();
            let entries = entries.chain(rest.map(|(k, value)| (k.as_str(), value.clone())));
            let settings = Setting::map(entries.chain([(&*key, file.as_str().into())]));
            DocumentAction::AddStep(NewStep { settings, ..step })
                .part_of(gesture)
                .into()
        });
    }

    /// Takes cells copied from a spreadsheet as an upload.
    pub fn paste(&self, cells: &str) {
        let taken = self.document().file_names();
        let mut names = (1..).map(|n| match n {
            1 => "Pasted.tsv".into(),
            _ => format!("Pasted {n}.tsv"),
        });
        let name = names.find(|name: &String| !taken.contains(&name.as_str()));
        self.receive(Vec::from_iter(
            name.and_then(|n| files::from_text(&n, cells)),
        ));
    }

    /// Saves the pipeline alone, and says which uploads that leaves out.
    pub fn save(&self) {
        self.save_as_file(self.document().id, false);
        let uploads = self
            .document()
            .now
            .uploads
            .iter()
            .map(|upload| &upload.name);
        if uploads.len() > 0 {
            self.notify(Notice {
                button: Some(NoticeButton::Save(self.document().id)),
                ..Notice::new(format!(
                    "the saved file does not hold {}",
                    names::list(uploads, "or")
                ))
            });
        }
    }

    /// Downloads the open pipeline with this id as a file.
    pub fn save_as_file(&self, id: u32, with_uploads: bool) {
        let session = self.clone();
        spawn_local(async move {
            if let Some(open) = session.storage.find(id) {
                session.or_notify(pipeline_file::save(&open.document, with_uploads).await);
            }
        });
    }

    /// Downloads or copies rows, and says so if any had to be guarded.
    pub fn export(&self, export: Export) {
        let is_copy = matches!(export.content, Content::Cells(_));
        self.copying.set(is_copy.then(Reserved::start));
        self.continue_export(export);
    }

    /// The worker has the rows of the last run that finished, so during a run this waits.
    pub fn continue_export(&self, export: Export) {
        match self.status() {
            Status::Done => {}
            Status::Starting | Status::Running => {
                return self.apply(ResultsAction::AwaitExport(Some(export)));
            }
            _ => {
                return self.notify(Diagnostic::error(
                    "the run did not finish, so there is nothing to download",
                ));
            }
        }
        let (session, question) = (self.clone(), Question::Export(export.clone()));
        let copying = self.copying.take();
        self.engine.ask(question, move |answer| {
            if let Some((
                Answer::Export {
                    name,
                    guarded,
                    is_marked,
                },
                Some(blob),
            )) = session.or_notify(answer)
            {
                spawn_local(async move {
                    let notice = hand_over(export, copying, &name, &blob, guarded, is_marked).await;
                    let notice = notice.unwrap_or_else(|problem| Some(problem.into()));
                    session.apply(ViewAction::Notify(notice));
                });
            }
        });
    }

    /// A handler that exports this, guarded.
    pub fn exports<E>(&self, content: Content) -> Callback<E> {
        self.handler(move |session, _| {
            let (content, exact) = (content.clone(), false);
            session.export(Export { content, exact });
        })
    }
}

async fn hand_over(
    mut export: Export,
    copying: Option<Reserved>,
    name: &str,
    blob: &Blob,
    guarded: usize,
    is_marked: bool,
) -> Result<Option<Notice>, Diagnostic> {
    let is_copy = copying.is_some();
    match copying {
        Some(clipboard) => clipboard.fill(blob).await?,
        None => files::download(name, blob)?,
    }
    if guarded == 0 && !is_marked {
        return Ok(is_copy.then(|| Notice::new("copied, ready to paste into a spreadsheet")));
    }
    export.exact = true;
    if guarded == 0 {
        return Ok(Some(Notice {
            button: Some(NoticeButton::Export(export)),
            ..Notice::new("added a byte-order mark, which Excel needs to read the accents")
        }));
    }
    let cells = names::count(guarded, "cell");
    Ok(Some(Notice {
        hint: Some("an apostrophe in front keeps such a cell as text".into()),
        button: Some(NoticeButton::Export(export)),
        ..Notice::new(format!(
            "guarded {cells} that a spreadsheet would run as a formula"
        ))
    }))
}
