use rowplay_model::{
    Dialect, Edit, FileEntry, Pipeline, Place, Setting,
    form::{Control, Field, Group, Inputs, StepKind},
    link,
    message::Upload,
    report::{FileReport, FileSource, Report},
};

use super::*;
use crate::{diagram, scenarios::first_view};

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

pub(super) fn kind(kind: &str, inputs: Inputs, key: &str, control: Control) -> StepKind {
    StepKind {
        kind: kind.into(),
        title: kind.into(),
        group: Group::Shape,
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
    Action::Open { text, step }
}

fn editor(actions: impl IntoIterator<Item = Action>) -> Editor {
    let mut editor = Editor::default();
    editor.apply(Action::Ready(vec![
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
    actions.into_iter().for_each(|action| editor.apply(action));
    editor
}

fn typing(text: &str) -> Action {
    let place = Place::step("B").join("value");
    Action::Type(place.clone(), vec![Edit::Set(place, text.into())])
}

fn upload(id: u32) -> Action {
    let name = "a.csv".into();
    Action::Upload(Upload { name, id }, None)
}

/// Ends the current job, having read `a.csv` with these columns.
fn finish(editor: &mut Editor, columns: &[&str]) {
    let files = vec![FileReport {
        name: "a.csv".into(),
        source: FileSource::Given,
        columns: columns.iter().map(|name| name.to_string()).collect(),
        rows: Some(1),
    }];
    editor.apply(Action::Finished(
        editor.job,
        Report {
            files,
            ..Report::default()
        },
    ));
}

fn setting(editor: &Editor, step: &str, key: &str) -> Option<Setting> {
    editor.pipeline().get(&Place::step(step).join(key)).cloned()
}

#[test]
fn a_spell_of_typing_is_undone_and_redone_as_one() {
    let mut editor = editor([typing("1"), typing("12"), Action::EndTyping, typing("123")]);
    let mut after = |action| {
        editor.apply(action);
        setting(&editor, "B", "value")
    };
    assert_eq!(after(Action::Undo), Some("12".into()));
    assert_eq!(after(Action::Undo), None);
    assert_eq!(after(Action::Redo), Some("12".into()));
    after(typing("9"));
    assert!(!editor.work.can_redo());
}

#[test]
fn only_the_latest_job_is_heard_and_stop_holds_until_the_next() {
    let mut editor = editor([]);
    let superseded = editor.job;
    editor.apply(typing("1"));
    editor.apply(Action::Finished(superseded, Report::default()));
    assert_eq!(editor.status(), Status::Running);
    editor.apply(Action::Stop);
    finish(&mut editor, &[]);
    assert_eq!(editor.status(), Status::Stopped);
    editor.apply(Action::Run);
    finish(&mut editor, &[]);
    assert_eq!(editor.status(), Status::Done);
}

#[test]
fn moving_steps_runs_nothing_and_tidying_takes_it_back() {
    let mut editor = editor([]);
    let (job, places) = (editor.job, diagram::layout(editor.pipeline()));
    editor.apply(Action::Arrange(edits::pin(editor.pipeline())));
    assert!(
        editor
            .pipeline()
            .steps()
            .all(|step| step.position().is_some())
    );
    assert_eq!(diagram::layout(editor.pipeline()), places);
    editor.apply(Action::Arrange(edits::tidy(editor.pipeline())));
    assert_eq!((editor.job, &*editor.pipeline().to_string()), (job, CHAIN));
}

#[test]
fn a_link_keeps_the_work_it_replaces_and_cannot_reach_its_uploads() {
    let mut editor = editor([upload(7), typing("mine")]);
    let link = link::encode("", &Pipeline::parse(CHAIN).unwrap()).unwrap();
    editor.apply(Action::OpenLink(link));
    assert_eq!(editor.to_job().uploads, []);
    editor.apply(Action::Undo);
    assert_eq!(editor.to_job().uploads, []);
    let Some(Offer::Resume(id)) = editor.notice.clone().unwrap().offer else {
        panic!("no way back");
    };
    editor.apply(Action::Resume(id));
    assert_eq!(setting(&editor, "B", "value"), Some("mine".into()));
    assert_eq!(editor.to_job().uploads[0].id, 7);
}

#[test]
fn a_damaged_link_changes_nothing() {
    let editor = editor([Action::OpenLink("#v1.AAAA".into())]);
    assert_eq!(editor.pipeline().to_string(), CHAIN);
    assert!(editor.notice.unwrap().text.contains("damaged"));
}

#[test]
fn an_upload_is_shared_only_if_ticked() {
    let mut editor = editor([upload(1)]);
    finish(&mut editor, &["ID"]);
    let shared = |ticked: &[_]| {
        editor
            .to_share(ticked)
            .unwrap()
            .file("a.csv")
            .unwrap()
            .unwrap()
    };
    let (columns, content) = (vec!["ID".into()], b"ID\n1\n".to_vec());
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
    assert_eq!(editor.notice, None);
    editor.apply(upload(2));
    finish(&mut editor, &["id", "Town"]);
    let notice = editor.notice.clone().unwrap();
    assert_eq!(notice.text, "the new a.csv lacks the columns Name and City");
    editor.apply(Action::Undo);
    assert_eq!(editor.upload("a.csv").unwrap().id, 1);
}

#[test]
fn deleting_a_left_wire_leaves_the_right_one_on_the_right() {
    let wire = Action::Select(Selection::Wire("C".into(), 0));
    let editor = editor([wire, Action::DeleteSelected]);
    assert_eq!(
        setting(&editor, "C", "from"),
        Some(Setting::list(["", "A"]))
    );
    assert_eq!(*editor.selection(), Selection::Pipeline);
}

#[test]
fn a_new_step_goes_on_the_wire_and_is_selected() {
    let mut editor = editor([]);
    editor.apply(Action::AddStep(NewStep {
        work: editor.work.id,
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
    editor.apply(Action::Edit(editor.change_dialect(Dialect::Ssis)));
    assert_eq!(editor.pipeline().dialect(), Dialect::Ssis);
    assert_eq!(setting(&editor, "B", "dialect"), Some("informatica".into()));
    assert_eq!(setting(&editor, "A", "dialect"), None);
}

#[test]
fn renaming_a_database_renames_its_uses() {
    let text = format!("databases.main.setup = ''\n{CHAIN}connection = 'MAIN'");
    let mut editor = editor([open(&text)]);
    editor.apply(Action::Edit(editor.rename_database("main", "Sales")));
    assert_eq!(setting(&editor, "C", "connection"), Some("Sales".into()));
}

#[test]
fn text_that_is_not_toml_is_kept_beside_the_last_good_pipeline() {
    let editor = editor([Action::TypeText("title = ".into())]);
    assert_eq!(editor.pipeline().to_string(), CHAIN);
    let (text, mistake) = editor.work.typed.unwrap();
    assert_eq!(&*text, "title = ");
    assert!(mistake.unwrap().message.starts_with("line 1"));
}

#[test]
fn the_first_view_opens_on_a_step_and_not_on_its_tour() {
    let editor = editor([first_view()]);
    assert!(editor.selected_step().is_some());
    assert!(editor.has_tour() && editor.guide().is_none());
}
