//! A test for each case file, each step's example, and each lesson and exercise of the site.
//!
//! The files are listed when the tests start, so a new one needs no build.

#[path = "../common/mod.rs"]
mod common;
mod lineage;
mod wrong_answers;

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
    thread,
};

use common::{Bench, excerpts::excerpt, pipeline, project_root, traces};
use libtest_mimic::{Arguments, Trial};
use rowplay_engine::{Outcome, block_on, catalog, task_catalog};
use rowplay_model::{
    OutputRef, Pipeline, Step, Task,
    form::StepKind,
    report::StepState,
    trace::{RowRef, Subject},
};
use rowplay_table::{RowIndex, memory};
use rowplay_teach::{ExerciseChoices, marking};

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for (folder, test) in [
        ("tests/cases/scenarios", case as fn(&Path)),
        ("tests/cases/steps", case),
        ("static/scenarios", |path| audit(path, "")),
        ("static/lessons", |path| audit(path, "the tour holds")),
        ("static/exercises", |path| {
            audit(path, "passes on both");
            wrong_answers::are_caught(path);
        }),
    ] {
        for entry in fs::read_dir(project_root().join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let name = format!("{folder}/{}", path.file_name().unwrap().display());
            trials.push(trial(name, move || test(&path)));
        }
    }
    for kind in [catalog(), task_catalog()].concat() {
        trials.push(trial(format!("example/{}", kind.title), move || {
            example(&kind)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn read(path: &Path) -> Pipeline {
    pipeline(&fs::read_to_string(path).unwrap())
}

fn case(path: &Path) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rowplay"));
    let checked = command.arg("check").arg(path).output().unwrap();
    let said = String::from_utf8_lossy(&checked.stderr);
    assert!(
        checked.status.success() && said.contains(" passed\n"),
        "{said}"
    );
    holds_for_any_pipeline(&read(path));
}

fn example(kind: &StepKind) {
    let example = pipeline(&kind.example);
    let mut kinds = example
        .steps()
        .map(Step::kind)
        .chain(example.tasks().map(Task::kind));
    assert!(kinds.any(|it| it == kind.kind));
    assert!(example.settings().get("checks").is_some());
    let mut said = Bench::new().run(&example).report.diagnostics;
    said.retain(|it| !it.message.contains("the job went on") && !example.is_placeholder(&it.place));
    assert_eq!(said, []);
    assert_eq!(failures(&example), [""; 0]);
    holds_for_any_pipeline(&example);
}

fn audit(path: &Path, must_say: &str) {
    let bench = Bench::new();
    let holds = block_on(marking::audit(
        &bench.playground,
        &read(path),
        &bench.request(),
    ));
    let holds = holds.unwrap_or_else(|faults| panic!("{faults:#?}"));
    assert!(holds.contains(must_say), "{holds}");
}

fn failures(pipeline: &Pipeline) -> Vec<String> {
    let bench = Bench::new();
    let failures = block_on(bench.playground.verify(pipeline, &bench.request()));
    failures.iter().map(ToString::to_string).collect()
}

fn holds_for_any_pipeline(whole: &Pipeline) {
    let bench = Bench::new();
    let outcome = bench.run(whole);
    lineage::check(whole, &outcome);
    every_row_is_accounted_for(whole, &outcome);
    the_last_row_of_every_step_can_be_shared(&bench, whole, &outcome);
    if whole.steps().len() > 0 && !outcome.report.failed() {
        it_can_be_set_as_an_exercise(&bench, whole);
    }
    it_ends_the_same_with_no_memory_to_gather_columns_in(whole);
}

fn every_row_is_accounted_for(whole: &Pipeline, outcome: &Outcome) {
    let from = |step: Step| {
        (
            step.name().into(),
            step.from().map(|it| it.to_string()).collect(),
        )
    };
    traces::check_agreement(outcome, "the case");
    traces::check_accounts(
        outcome,
        &Vec::from_iter(whole.steps().map(from)),
        "the case",
    );
    whole
        .steps()
        .for_each(|step| traces::check_cells(outcome, step.name(), step.name()));
}

fn the_last_row_of_every_step_can_be_shared(bench: &Bench, whole: &Pipeline, outcome: &Outcome) {
    for step in &outcome.report.steps {
        let output = OutputRef {
            step: &step.name,
            output: &step.outputs[0].name,
        }
        .to_string();
        let subject = match step.outputs[0].rows {
            Some(rows @ 1..) => Subject::Row(RowRef {
                output,
                row: rows - 1,
            }),
            _ if step.state == StepState::Failed => Subject::Error(step.name.clone()),
            _ => continue,
        };
        let is_complete = excerpt(bench, whole, subject).map(|it| it.is_complete);
        assert_eq!(is_complete, Ok(true), "{}", step.name);
    }
}

fn it_can_be_set_as_an_exercise(bench: &Bench, whole: &Pipeline) {
    let (choices, inputs) = (ExerciseChoices::default(), bench.request());
    let made = block_on(marking::make_exercise(
        &bench.playground,
        whole,
        &choices,
        &inputs,
    ));
    // Some cases only pass their rows on, and so leave nothing to solve.
    if let Err(faults) = made {
        let says = |words| faults[0].message.contains(words);
        assert!(
            says("straight together") || says("pass the checks already"),
            "{faults:?}"
        );
    }
}

fn it_ends_the_same_with_no_memory_to_gather_columns_in(whole: &Pipeline) {
    let text = whole.to_string();
    // The limit is the thread's, and this one goes on to other tests.
    let starved = thread::spawn(move || {
        memory::set_limit(40 << 20);
        let _ballast = RowIndex::from(vec![0; 8 << 20]);
        failures(&pipeline(&text))
    });
    assert_eq!(starved.join().unwrap(), failures(whole));
}
