use rowplay_model::Pipeline;

use crate::state::*;

fn claim(key: &str, revision: &str) -> StorageClaim {
    let (key, revisions) = (key.into(), vec![revision.into()]);
    StorageClaim { key, revisions }
}

fn record(revision: &str, text: &str) -> StoredPipeline {
    StoredPipeline {
        revision: revision.into(),
        text: text.into(),
        ..StoredPipeline::default()
    }
}

fn stored(revision: &str, title: &str) -> Action {
    StorageAction::OpenOwn(Box::new(Opened {
        pipeline: Pipeline::parse(&format!("title = '{title}'")).unwrap(),
        uploads: Vec::new(),
        typed: None,
        step: None,
        pasted: String::new(),
        claim: Some(claim("k", revision)),
        is_stored: true,
    }))
    .into()
}

fn after(actions: impl IntoIterator<Item = Action>) -> Editor {
    let mut editor = Editor::default();
    actions
        .into_iter()
        .for_each(|action| _ = editor.apply(action));
    editor
}

fn save(editor: &mut Editor, claim: StorageClaim, error: Option<StorageError>) {
    let saved = SaveOutcome {
        claim: Some(claim),
        changes: editor.document().changes,
        error,
        refused_files: Vec::new(),
    };
    editor.apply(StorageAction::Saved(editor.document().id, saved));
}

fn typing(text: &str) -> Action {
    DocumentAction::TypeText(text.into()).into()
}

#[test]
fn a_tab_replaces_only_what_it_has_seen() {
    let place = |stored: Option<StoredPipeline>| {
        let placed = claim("k", "r1").place(record("r3", "mine"), stored.as_ref());
        (placed.key, placed.is_conflict)
    };
    assert_eq!(place(Some(record("r1", "old"))), ("k".into(), false));
    assert_eq!(place(Some(record("r2", "theirs"))), ("r3".into(), true));
    assert_eq!(place(Some(record("r2", "mine"))), ("k".into(), false));
    assert_eq!(place(None), ("k".into(), false));
}

#[test]
fn looking_at_an_example_does_not_make_it_the_users() {
    let look = ViewAction::Select(Selection::Step("EMP".into())).into();
    let mut editor = after([
        StorageAction::OpenFirstView.into(),
        look,
        ResultsAction::Run.into(),
        DocumentAction::Undo.into(),
    ]);
    assert!(!editor.storage.current.is_own() && !editor.storage.current.is_unsaved());
    editor.apply(typing("title = "));
    assert!(editor.storage.current.is_own() && editor.storage.current.is_unsaved());
}

#[test]
fn reopening_keeps_the_history_unless_another_tab_has_moved_on() {
    let mut editor = after([stored("r1", "A"), typing("title = 'B'")]);
    save(&mut editor, claim("k", "r2"), None);
    editor.apply(StorageAction::OpenFirstView);
    editor.apply(stored("r2", "B"));
    assert!(editor.document().can_undo());
    editor.apply(stored("r3", "C"));
    assert_eq!(
        Vec::from_iter(editor.storage.all().map(|it| it.document.title())),
        ["C"]
    );
}

#[test]
fn reopening_never_drops_what_is_unsaved() {
    let editor = after([stored("r1", "A"), typing("title = 'B'"), stored("r2", "C")]);
    assert_eq!(editor.document().title(), "B");
}

#[test]
fn a_refusal_is_told_once() {
    let mut editor = after([stored("r1", "A"), typing("title = 'B'")]);
    save(&mut editor, claim("k", "r1"), Some(StorageError::Full));
    let notice = editor.view.notice.take().unwrap();
    assert!(notice.text.ends_with("storage is full") && editor.storage.current.is_unsaved());
    save(&mut editor, claim("k", "r1"), Some(StorageError::Full));
    assert_eq!(editor.view.notice, None);
}

#[test]
fn half_typed_text_stays_until_it_is_discarded() {
    let remove = Action::from(DocumentAction::RemoveFile("a.csv".into()));
    let mut editor = after([stored("r1", "A"), typing("title = "), remove.clone()]);
    assert_eq!(&*editor.document().typed.clone().unwrap().0, "title = ");
    assert!(
        editor
            .view
            .notice
            .take()
            .unwrap()
            .text
            .contains("not valid TOML")
    );
    editor.apply(DocumentAction::DiscardText);
    editor.apply(remove);
    assert!(editor.document().typed.is_none() && editor.view.notice.is_none());
    editor.apply(DocumentAction::Undo);
    editor.apply(DocumentAction::Undo);
    assert_eq!(&*editor.document().typed.clone().unwrap().0, "title = ");
}
