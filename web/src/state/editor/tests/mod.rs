//! Actions as the page sends them, through all the parts.

mod canvas;
mod deep_link;
mod jobs;
mod next_day;
mod redraw;
mod storage;
mod view;

use rowplay_model::{
    Dialect, Edit, FileEntry, Pipeline, Place, Setting,
    form::{Control, Field, Group, Inputs, StepKind},
    link,
    report::{FileReport, FileSource, Report},
};
use rowplay_protocol::Upload;

use crate::{diagram, state::*};

const CHAIN: &str = r#"
[[steps]]
name = "A"
kind = "source"
file = "a.csv"

[[steps]]
name = "B"
kind = "compute"
from = ["A"]

[[steps]]
name = "C"
kind = "pair"
from = ["B", "A"]
"#;

fn kind(kind: &str, inputs: Inputs, key: &str, control: Control) -> StepKind {
    StepKind {
        kind: kind.into(),
        title: kind.into(),
        group: Group::Shape,
        is_rare: false,
        icon: String::new(),
        help: String::new(),
        known_as: Default::default(),
        inputs,
        fields: vec![Field::required(key, key, control, "")],
        example: String::new(),
    }
}

fn open(text: &str) -> Action {
    let (text, step) = (text.into(), None);
    StorageAction::Open { text, step }.into()
}

fn editor(actions: impl IntoIterator<Item = Action>) -> Editor {
    let mut editor = Editor::default();
    editor.apply(ResultsAction::Ready(vec![
        kind("source", Inputs::None, "file", Control::File),
        kind("compute", Inputs::One, "value", Control::Expression),
        kind(
            "pair",
            Inputs::Two("Left".into(), "Right".into()),
            "connection",
            Control::Connection,
        ),
    ]));
    editor.apply(open(CHAIN));
    actions
        .into_iter()
        .for_each(|action| _ = editor.apply(action));
    editor
}

fn typing(text: &str) -> Action {
    let place = Place::step("B").join("value");
    DocumentAction::Type(place.clone(), vec![Edit::Set(place, text.into())]).into()
}

fn upload(id: u32) -> Action {
    let name = "a.csv".into();
    DocumentAction::Upload(Upload { name, id }, None).into()
}

/// Ends the current job, having read `a.csv` with these columns.
fn finish(editor: &mut Editor, columns: &[&str]) {
    let files = vec![FileReport {
        name: "a.csv".into(),
        source: FileSource::Given,
        columns: columns.iter().map(|name| name.to_string()).collect(),
        rows: Some(1),
    }];
    editor.apply(ResultsAction::Finished(
        editor.results.job,
        Report {
            files,
            ..Report::default()
        }
        .into(),
    ));
}

fn setting(editor: &Editor, step: &str, key: &str) -> Option<Setting> {
    editor.pipeline().get(&Place::step(step).join(key)).cloned()
}

#[test]
fn a_spell_of_typing_is_undone_and_redone_as_one() {
    let mut editor = editor([
        typing("1"),
        typing("12"),
        DocumentAction::EndTyping.into(),
        typing("123"),
    ]);
    let mut after = |action: Action| {
        editor.apply(action);
        setting(&editor, "B", "value")
    };
    assert_eq!(after(DocumentAction::Undo.into()), Some("12".into()));
    assert_eq!(after(DocumentAction::Undo.into()), None);
    assert_eq!(after(DocumentAction::Redo.into()), Some("12".into()));
    after(typing("9"));
    assert!(!editor.document().can_redo());
}

#[test]
fn only_the_latest_job_is_heard_and_stop_holds_until_the_next() {
    let mut editor = editor([]);
    let superseded = editor.results.job;
    editor.apply(typing("1"));
    editor.apply(ResultsAction::Finished(superseded, Default::default()));
    assert_eq!(editor.status(), Status::Running);
    editor.apply(ResultsAction::Stop);
    finish(&mut editor, &[]);
    assert_eq!(editor.status(), Status::Stopped);
    editor.apply(ResultsAction::Run);
    finish(&mut editor, &[]);
    assert_eq!(editor.status(), Status::Done);
}

#[test]
fn moving_steps_runs_nothing_and_tidying_takes_it_back() {
    let mut editor = editor([]);
    let (job, places) = (
        editor.results.job,
        diagram::layout(&editor.document().board()),
    );
    editor.apply(DocumentAction::Arrange(edits::pin(
        &editor.document().board(),
    )));
    assert!(
        editor
            .pipeline()
            .steps()
            .all(|step| step.position().is_some())
    );
    assert_eq!(diagram::layout(&editor.document().board()), places);
    editor.apply(DocumentAction::Arrange(edits::tidy(
        &editor.document().board(),
    )));
    assert_eq!(
        (editor.results.job, &*editor.pipeline().to_string()),
        (job, CHAIN)
    );
}

#[test]
fn a_link_keeps_the_work_it_replaces_and_cannot_reach_its_uploads() {
    let mut editor = editor([upload(7), typing("mine")]);
    let link = link::encode("", &Pipeline::parse(CHAIN).unwrap()).unwrap();
    editor.apply(Action::OpenLink(link));
    assert_eq!(editor.run_request().uploads, []);
    editor.apply(DocumentAction::Undo);
    assert_eq!(editor.run_request().uploads, []);
    let Some(NoticeButton::Resume(id)) = editor.view.notice.clone().unwrap().button else {
        panic!("no way back");
    };
    editor.apply(StorageAction::Resume(id));
    assert_eq!(setting(&editor, "B", "value"), Some("mine".into()));
    assert_eq!(editor.run_request().uploads[0].id, 7);
}

#[test]
fn a_damaged_link_changes_nothing() {
    let editor = editor([Action::OpenLink("#v1.AAAA".into())]);
    assert_eq!(editor.pipeline().to_string(), CHAIN);
    assert!(editor.view.notice.unwrap().text.contains("damaged"));
}

#[test]
fn an_upload_is_shared_only_if_ticked() {
    let mut editor = editor([upload(1)]);
    finish(&mut editor, &["ID"]);
    let shared = |ticked: &[_]| {
        editor
            .to_share(editor.pipeline(), ticked)
            .unwrap()
            .file("a.csv")
            .unwrap()
            .unwrap()
    };
    let (columns, content) = (vec![], b"ID\n1\n".to_vec());
    assert_eq!(shared(&[]), FileEntry::Wanted { columns });
    assert_eq!(
        shared(&[("a.csv".into(), content.clone())]),
        FileEntry::Content(content)
    );
}

#[test]
fn replacing_a_file_names_the_columns_that_went_and_can_be_undone() {
    let mut editor = editor([upload(1)]);
    finish(&mut editor, &["ID", "Name", "City"]);
    assert_eq!(editor.view.notice, None);
    editor.apply(upload(2));
    finish(&mut editor, &["id", "Town"]);
    let notice = editor.view.notice.clone().unwrap();
    assert_eq!(notice.text, "the new a.csv lacks the columns Name and City");
    editor.apply(DocumentAction::Undo);
    assert_eq!(editor.document().upload("a.csv").unwrap().id, 1);
}

#[test]
fn deleting_a_left_wire_leaves_the_right_one_on_the_right() {
    let wire = ViewAction::Select(Selection::Wire("C".into(), 0)).into();
    let editor = editor([wire, DocumentAction::DeleteSelected.into()]);
    assert_eq!(
        setting(&editor, "C", "from"),
        Some(Setting::list(["", "A"]))
    );
    assert_eq!(*editor.selection(), Selection::Pipeline);
}

#[test]
fn a_new_step_goes_on_the_wire_and_is_selected() {
    let mut editor = editor([]);
    editor.apply(DocumentAction::AddStep(NewStep {
        document: editor.document().id,
        settings: Setting::map([("name", "B".into()), ("kind", "compute".into())]),
        wire: Some(("C".into(), 1)),
        at: None,
    }));
    assert_eq!(
        setting(&editor, "C", "from"),
        Some(Setting::list(["B", "B 2"]))
    );
    assert_eq!(*editor.selection(), Selection::Step("B 2".into()));
}

#[test]
fn a_new_dialect_leaves_existing_expressions_in_the_old_one() {
    let mut editor = editor([]);
    editor.apply(DocumentAction::Edit(
        editor.document().change_dialect(Dialect::Ssis),
    ));
    assert_eq!(editor.pipeline().dialect(), Dialect::Ssis);
    assert_eq!(setting(&editor, "B", "dialect"), Some("informatica".into()));
    assert_eq!(setting(&editor, "A", "dialect"), None);
}

#[test]
fn renaming_a_database_renames_its_uses() {
    let text = format!("databases.main.setup = ''\n{CHAIN}connection = 'MAIN'");
    let mut editor = editor([open(&text)]);
    editor.apply(DocumentAction::Edit(
        editor.document().rename_database("main", "Sales"),
    ));
    assert_eq!(setting(&editor, "C", "connection"), Some("Sales".into()));
}

#[test]
fn text_that_is_not_toml_is_kept_beside_the_last_good_pipeline() {
    let editor = editor([DocumentAction::TypeText("title = ".into()).into()]);
    assert_eq!(editor.pipeline().to_string(), CHAIN);
    let (text, mistake) = editor.document().typed.clone().unwrap();
    assert_eq!(&*text, "title = ");
    assert!(mistake.unwrap().message.starts_with("line 1"));
}

#[test]
fn the_first_view_opens_on_a_step_and_not_on_its_tour() {
    let editor = editor([StorageAction::OpenFirstView.into()]);
    assert!(editor.selected_step().is_some());
    assert!(editor.has_tour() && editor.guide().is_none());
}
