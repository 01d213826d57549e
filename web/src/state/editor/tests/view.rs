use rowplay_model::{
    inspect::{Cell, Finding},
    report::{OutputReport, Report, StepReport},
};

use crate::state::*;

fn finish(editor: &mut Editor, rows: usize) {
    let mut step = StepReport {
        name: "A".into(),
        ..StepReport::default()
    };
    step.outputs.push(OutputReport {
        rows: Some(rows),
        columns: vec![Default::default(); 2].into(),
        ..OutputReport::default()
    });
    let report = Report {
        steps: vec![step],
        ..Report::default()
    };
    editor.apply(ResultsAction::Finished(editor.results.job, report.into()));
}

fn editor() -> Editor {
    let mut editor = Editor::default();
    editor.apply(StorageAction::Open {
        text: "steps = [{ name = 'A', kind = 'source' }]".into(),
        step: Some("A".into()),
    });
    finish(&mut editor, 9);
    editor
}

#[test]
fn the_current_row_belongs_to_the_rows_that_it_was_chosen_in() {
    let mut editor = editor();
    editor.apply(ViewAction::SelectRow(Some(5)));
    editor.apply(ViewAction::ShowTab(Tab::Input));
    assert_eq!(editor.rows().current_row(), None);
    editor.apply(ViewAction::ShowTab(Tab::Output));
    finish(&mut editor, 5);
    assert_eq!(editor.rows().current_row(), None);
    finish(&mut editor, 6);
    assert_eq!(editor.rows().current_row(), Some(5));
    editor.apply(ViewAction::Select(Selection::Pipeline));
    assert_eq!(editor.rows().current_row(), None);
}

#[test]
fn only_the_latest_search_moves_the_current_cell() {
    let mut editor = editor();
    let [early, late] = ["k", "ki"].map(|text| {
        editor.apply(ViewAction::Grid(GridAction::Type(text.into())));
        editor.rows().search().unwrap().1.clone()
    });
    let cell = Cell { row: 2, column: 1 };
    editor.apply(ViewAction::Grid(GridAction::Found(
        early,
        Finding::At(cell, None),
    )));
    assert_eq!(editor.rows().current_cell(), None);
    editor.apply(ViewAction::Grid(GridAction::Found(
        late,
        Finding::At(cell, None),
    )));
    assert_eq!(editor.rows().current_cell(), Some(cell));
    assert!(editor.rows().search().is_none() && editor.rows().finding().is_some());
    editor.apply(ViewAction::Grid(GridAction::At(Cell::default())));
    assert_eq!(editor.rows().finding(), None);
}
