//! Saves each change to the user's pipelines at once, and opens them again.

use std::{cell::RefCell, collections::BTreeMap, mem, rc::Rc};

use gloo::{events::EventListener, utils::window};
use js_sys::{Date, JSON};
use rowplay_model::{Diagnostic, Pipeline, names};
use rowplay_protocol::Upload;
use rowplay_teach::Exercise;
use yew::{Callback, platform::spawn_local};

use super::{
    address::{self, Content, Entry},
    files, store, unique_key,
};
use crate::{
    sort,
    state::{
        Action, Editor, Notice, OpenPipeline, Opened, SaveOutcome, StorageAction, StorageClaim,
        StorageError, StoredPipeline, StoredUpload, ViewAction,
    },
};

#[derive(Clone)]
pub struct Autosave {
    state: Rc<RefCell<Saves>>,
    dispatch: Callback<Action>,
}

#[derive(Default)]
struct Saves {
    /// By the id of the open pipeline.
    pipelines: BTreeMap<u32, PipelineSave>,
    is_writing: bool,
    has_asked_to_persist: bool,
    /// Contents that did not fit. They are not tried again until something has been deleted.
    too_large: Vec<String>,
    /// What the address was last set for: a pipeline's id, key and selected step, and the notice.
    address_for: (u32, Option<String>, Option<String>, Option<Notice>),
}

struct PipelineSave {
    claim: StorageClaim,
    changes: u32,
    /// The latest version, until all of it is stored.
    unsaved: Option<(StoredPipeline, Vec<Upload>)>,
    is_due: bool,
}

/// A version that had not been stored when the tab was reloaded.
type Rescued = (StorageClaim, StoredPipeline);

impl Autosave {
    pub fn new(dispatch: Callback<Action>) -> Autosave {
        let state = Rc::default();
        Autosave { state, dispatch }
    }

    /// Starts to save whatever has changed, and has a reload come back to what is on show.
    /// Call it after every action: the page may go before it is next drawn.
    pub fn update(&self, editor: &Editor) {
        // A reader who tries out an embedded pipeline expects nothing to be kept.
        if editor.document().id != 0 && !address::is_compact() {
            self.save_changes(editor);
            self.update_address(editor);
        }
    }

    fn save_changes(&self, editor: &Editor) {
        let pipelines = &mut self.state.borrow_mut().pipelines;
        for open in editor.storage.all().filter(|open| open.is_own()) {
            let save = pipelines
                .entry(open.document.id)
                .or_insert_with(|| PipelineSave {
                    claim: open.saved.claim.clone().unwrap_or_else(new_claim),
                    changes: 0,
                    unsaved: None,
                    is_due: false,
                });
            if mem::replace(&mut save.changes, open.document.changes) != open.document.changes {
                save.unsaved = Some((snapshot(open), open.document.now.uploads.clone()));
                save.is_due = true;
                spawn_local(self.clone().write_due());
            }
        }
    }

    fn update_address(&self, editor: &Editor) {
        let (open, notice) = (&editor.storage.current, &editor.view.notice);
        let mut state = self.state.borrow_mut();
        let key = state
            .pipelines
            .get(&open.document.id)
            .map(|save| save.claim.key.clone());
        // A notice may be about a bad link, which must not stay in the address.
        let address_for = (
            open.document.id,
            key.clone(),
            open.document.selected_name(),
            notice.clone(),
        );
        if mem::replace(&mut state.address_for, address_for) == state.address_for {
            return;
        }
        // The address holds a link only while the page shows just what that link holds.
        let (link, content) = match (key, &open.link) {
            (Some(key), _) => ("", Some(Content::Stored(key))),
            (None, Some(link)) => (&**link, None),
            (None, None) => (
                "",
                Some(Content::Untouched(open.document.now.pipeline.to_string())),
            ),
        };
        let step = open.document.selected_name();
        address::set(link, content.map(|content| Entry { content, step }));
    }

    /// One write at a time, so that each knows the revision that it follows.
    async fn write_due(self) {
        if mem::replace(&mut self.state.borrow_mut().is_writing, true) {
            return;
        }
        let next = || {
            let pipelines = &mut self.state.borrow_mut().pipelines;
            let (id, save) = pipelines.iter_mut().find(|(_, save)| save.is_due)?;
            let (record, uploads) = save.unsaved.clone()?;
            let claim = save.claim.clone();
            save.is_due = false;
            // A rescue cannot know whether this write got through, so it may follow either.
            save.claim.revisions.push(record.revision.clone());
            Some((*id, save.changes, claim, record, uploads))
        };
        while let Some((id, changes, claim, record, uploads)) = next() {
            let saved = self.write(claim, record, &uploads).await;
            if saved.error.is_none()
                && !mem::replace(&mut self.state.borrow_mut().has_asked_to_persist, true)
            {
                store::ask_to_persist();
            }
            if let Some(save) = self.state.borrow_mut().pipelines.get_mut(&id) {
                save.claim = saved.claim.clone().unwrap_or_else(new_claim);
                save.unsaved
                    .take_if(|_| !save.is_due && saved.error.is_none());
            }
            let saved = StorageAction::Saved(id, SaveOutcome { changes, ..saved });
            self.dispatch.emit(saved.into());
        }
        self.state.borrow_mut().is_writing = false;
        if self.unsaved().is_empty() {
            self.rescue();
        }
    }

    /// Stores the pipeline, then each upload: a file that does not fit costs nothing else.
    async fn write(
        &self,
        mut claim: StorageClaim,
        record: StoredPipeline,
        uploads: &[Upload],
    ) -> SaveOutcome {
        let (mut saved, revisions) = (SaveOutcome::default(), vec![record.revision.clone()]);
        match store::write(&claim, record).await {
            Ok(key) => {
                claim = StorageClaim { key, revisions };
                for upload in uploads {
                    if let Err(error) = self.write_file(upload).await {
                        saved.error = Some(error);
                        saved.refused_files.push(upload.name.clone());
                    }
                }
            }
            Err(error) => saved.error = Some(error),
        }
        saved.claim = Some(claim);
        saved
    }

    async fn write_file(&self, upload: &Upload) -> Result<(), StorageError> {
        let key = files::key(upload);
        if self.state.borrow().too_large.contains(&key) {
            return Err(StorageError::Full);
        }
        let written = store::write_file(
            &key,
            &files::copy(upload).await.ok_or(StorageError::Failed)?,
        )
        .await;
        if written == Err(StorageError::Full) {
            self.state.borrow_mut().too_large.push(key);
        }
        written
    }

    fn unsaved(&self) -> Vec<Rescued> {
        let rescued =
            |save: &PipelineSave| Some((save.claim.clone(), save.unsaved.as_ref()?.0.clone()));
        let pipelines = &self.state.borrow().pipelines;
        pipelines.values().filter_map(rescued).collect()
    }

    /// A page that is going cannot wait for IndexedDB, so this leaves what is unsaved in the
    /// tab's session storage, for [`Autosave::start`]. If that fails too, the user has been asked.
    pub fn rescue(&self) {
        let (Some(storage), unsaved) = (store::session(), self.unsaved()) else {
            return;
        };
        let value = serde_wasm_bindgen::to_value(&unsaved).unwrap_or_default();
        let _ = match JSON::stringify(&value).ok().and_then(|it| it.as_string()) {
            Some(json) if !unsaved.is_empty() => storage.set_item(&store::name(), &json),
            _ => storage.remove_item(&store::name()),
        };
    }

    /// Opens what a page that has just loaded should show.
    pub async fn start(self) {
        let entry = address::entry();
        let mut rescued = rescued().unwrap_or_default();
        let wanted = entry.map(|entry| entry.content);
        let is_wanted = |(claim, _): &Rescued| wanted == Some(Content::Stored(claim.key.clone()));
        sort::by_key(&mut rescued, is_wanted);
        let is_rescued = rescued.last().is_some_and(is_wanted);
        let mut actions = Vec::new();
        for (claim, record) in rescued {
            actions.extend(opening(record, Some(claim)).await.unwrap_or_default());
        }
        if !is_rescued || address::fragment().is_some() {
            let destination = self.destination().await;
            // A link that turns out to be damaged leaves a working page.
            let fallback = address::fragment().is_some() && !address::is_compact();
            actions.extend(fallback.then(|| StorageAction::OpenFirstView.into()));
            actions.extend(destination);
        }
        // Nothing waits between the last look at the address and this, so no link is missed.
        let autosave = self.clone();
        let arrive = move |_: &_| spawn_local(autosave.clone().arrive());
        EventListener::new(&window(), "popstate", arrive).forget();
        self.apply(actions);
    }

    /// Opens what the address now stands for, after Back, Forward or a pasted link.
    async fn arrive(self) {
        self.apply(self.destination().await);
    }

    /// The address may change while the storage is read, and the latest counts.
    async fn destination(&self) -> Vec<Action> {
        let now = || (address::fragment(), address::entry().map(|it| it.content));
        loop {
            let (before, actions) = (now(), self.opening_of_address().await);
            if now() == before {
                return actions;
            }
        }
    }

    async fn opening_of_address(&self) -> Vec<Action> {
        if let Some(link) = address::fragment() {
            return vec![Action::OpenLink(link)];
        }
        let record = match address::entry() {
            Some(Entry { content, step }) => match content {
                Content::Untouched(text) => return vec![StorageAction::Open { text, step }.into()],
                Content::Stored(key) => {
                    let unsaved = self.state.borrow().pipelines.iter().find_map(|(id, save)| {
                        (save.claim.key == key && save.unsaved.is_some()).then_some(*id)
                    });
                    if let Some(id) = unsaved {
                        return vec![StorageAction::Resume(id).into()];
                    }
                    let record = store::record(&key).await.ok().flatten();
                    record.map(|record| StoredPipeline { step, ..record })
                }
            },
            None => store::list().await.unwrap_or_default().into_iter().next(),
        };
        let Some(record) = record else {
            return vec![StorageAction::OpenFirstView.into()];
        };
        let opening = opening(record, None).await;
        opening.unwrap_or_else(|problem| vec![StorageAction::OpenFirstView.into(), notify(problem)])
    }

    pub async fn open(self, key: String) {
        let opening = async { opening(existing(&key).await?, None).await };
        let actions = opening.await;
        self.apply(
            actions.unwrap_or_else(|it| vec![ViewAction::ShowDialog(None).into(), notify(it)]),
        );
    }

    pub async fn duplicate(&self, key: &str) -> Result<(), Diagnostic> {
        let mut record = existing(key).await?;
        record.title += " (copy)";
        let copy = Pipeline::parse(&record.text)?.titled(&record.title)?;
        let another = Exercise::of(&copy).map(|_| Exercise::set_id(unique_key()));
        record.text = copy.edited(another)?.to_string();
        (record.revision, record.saved_at) = (unique_key(), Date::now());
        (record.typed, record.is_conflict) = (None, false);
        store::write(&new_claim(), record).await.map_err(refused)?;
        Ok(())
    }

    pub async fn delete(&self, key: &str) -> Result<(), Diagnostic> {
        store::delete(key).await.map_err(refused)?;
        let mut state = self.state.borrow_mut();
        // There may now be room for what was refused.
        state.too_large.clear();
        for save in state.pipelines.values_mut() {
            save.unsaved.take_if(|_| save.claim.key == key);
            save.is_due = save.unsaved.is_some();
        }
        drop(state);
        self.apply(vec![StorageAction::Deleted(key.into()).into()]);
        spawn_local(self.clone().write_due());
        Ok(())
    }

    fn apply(&self, actions: Vec<Action>) {
        for action in actions {
            self.dispatch.emit(action);
        }
    }
}

fn new_claim() -> StorageClaim {
    let (key, revisions) = (unique_key(), Vec::new());
    StorageClaim { key, revisions }
}

fn snapshot(open: &OpenPipeline) -> StoredPipeline {
    let stored = |upload: &Upload| StoredUpload {
        name: upload.name.clone(),
        file: files::key(upload),
    };
    let half_typed = open
        .document
        .typed
        .as_ref()
        .filter(|(_, mistake)| mistake.is_some());
    StoredPipeline {
        revision: unique_key(),
        saved_at: Date::now(),
        title: open.document.title().into(),
        text: open.document.without_recording().to_string(),
        typed: half_typed.map(|(text, _)| text.to_string()),
        step: open.document.selected_name(),
        uploads: open.document.now.uploads.iter().map(stored).collect(),
        pasted: open.teaching.pasted.to_string(),
        ..StoredPipeline::default()
    }
}

/// The actions that open a record. A rescued one comes with its claim, and has yet to be stored.
async fn opening(
    record: StoredPipeline,
    rescued: Option<StorageClaim>,
) -> Result<Vec<Action>, Diagnostic> {
    let pipeline = Pipeline::parse(&record.text)?;
    let (mut uploads, mut lost) = (Vec::new(), Vec::new());
    for StoredUpload { name, file } in record.uploads {
        match store::file(&file).await {
            Ok(Some(content)) => uploads.push(files::hold(content, name, file)),
            _ => lost.push(name),
        }
    }
    let (key, revisions) = (record.key, vec![record.revision]);
    let open = StorageAction::OpenOwn(Box::new(Opened {
        pipeline,
        uploads,
        typed: record.typed,
        step: record.step,
        pasted: record.pasted,
        is_stored: rescued.is_none(),
        claim: rescued.or(Some(StorageClaim { key, revisions })),
    }))
    .into();
    let lost = (!lost.is_empty()).then(|| {
        let message = format!("this browser did not keep {}", names::list(lost, "and"));
        notify(Diagnostic::error(message).hint("add your copy again"))
    });
    Ok([open].into_iter().chain(lost).collect())
}

async fn existing(key: &str) -> Result<StoredPipeline, Diagnostic> {
    let record = store::record(key).await.map_err(refused)?;
    record.ok_or_else(|| "another tab has deleted this pipeline".into())
}

fn rescued() -> Option<Vec<Rescued>> {
    let json = store::session()?.get_item(&store::name()).ok()??;
    serde_wasm_bindgen::from_value(JSON::parse(&json).ok()?).ok()
}

fn refused(error: StorageError) -> Diagnostic {
    error.reason().into()
}

fn notify(problem: Diagnostic) -> Action {
    ViewAction::Notify(Some(problem.into())).into()
}
