//! Lessons and exercises: those under `static`, judging, auditing, setting and sharing.

use rowplay_engine::block_on;
use rowplay_model::{Edit, FileEntry, Pipeline, Place, Setting, checks::CheckFailure};
use rowplay_teach::{
    self as teach, Attempt, Breach, DataSet, Exercise, ExerciseChoices, ExerciseSet, Lesson,
    Verdict, marking,
};

use crate::{Bench, pipeline};

const EXERCISE: &str = r#"format = 1
title = "Well paid"
variables = { floor = 2000 }
files."emp.csv" = "ENAME,SAL\nKING,5000\nSMITH,800\nFORD,3000\n"
databases.main.load = { EMP = "emp.csv" }
steps = [
  { name = "EMP", kind = "file_input", file = "emp.csv" },
  { name = "Rich", kind = "file_output", file = "rich.csv" },
]
checks = [{ output = "Rich", ordered = true, expect = "ENAME,SAL\nKING,5000\nFORD,3000\n" }]

[exercise]
forbid = ["rank", "sql"]

[exercise.second]
files."emp.csv" = "ENAME,SAL\nWARD,1250\nADAMS,1100\n"
variables = { FLOOR = 1200 }
checks = [{ output = "Rich", expect = "ENAME,SAL\nWARD,1250\n" }]

[exercise.solution]
steps = [
  { name = "Keep", kind = "filter", from = ["EMP"], condition = "SAL > $$floor" },
  { name = "Rich", from = ["Keep"] },
]
"#;

const LESSON: &str = r#"format = 1
files."emp.csv" = "ENAME,SAL\nKING,5000\nSMITH,800"

[[steps]]
name = "EMP"
kind = "file_input"
file = "emp.csv"

[[steps]]
name = "Keep"
kind = "filter"
from = ["EMP"]
condition = "SAL > 2000"
note = "The rule"

[[lesson.stops]]
output = "Keep"
row = 1
column = "SAL"

[lesson.stops.try]
changes = [
  { step = "Keep", set = { condition = "SAL < 2000", dialect = "ssis" }, unset = ["note"] },
  { file = "emp.csv", append = "WARD,1250\n" },
]
checks = [{ output = "Keep", expect = "ENAME\nSMITH\nWARD\n" }]
"#;

/// The text with one part replaced.
fn changed(text: &str, old: &str, new: &str) -> Pipeline {
    assert!(text.contains(old), "{old}");
    pipeline(&text.replacen(old, new, 1))
}

fn audit(pipeline: &Pipeline) -> Result<String, String> {
    let bench = Bench::new();
    let audit = block_on(marking::audit(
        &bench.playground,
        pipeline,
        &bench.request(),
    ));
    audit.map_err(|faults| faults.iter().map(|it| format!("{it}\n")).collect())
}

/// The given steps, with these between them. The last is named `Last`.
fn answer(steps: &str) -> String {
    format!(
        r#"steps = [
  {{ name = "EMP", kind = "file_input", file = "emp.csv" }},
  {steps},
  {{ name = "Rich", kind = "file_output", file = "rich.csv", from = ["Last"] }},
]
"#
    )
}

fn filter(condition: &str) -> String {
    answer(&format!(
        r#"{{ name = "Last", kind = "filter", from = ["EMP"], condition = "{condition}" }}"#
    ))
}

fn judge_on(bench: &Bench, exercise: &Pipeline, attempt: &Pipeline) -> Verdict {
    let exercise = Exercise::of(exercise).unwrap();
    block_on(marking::judge(
        &bench.playground,
        exercise,
        attempt,
        &bench.request(),
    ))
}

fn judge(attempt: &str) -> Verdict {
    judge_on(&Bench::new(), &pipeline(EXERCISE), &pipeline(attempt))
}

fn faults(verdict: &Verdict) -> String {
    let faults = verdict.faults();
    let messages: Vec<_> = faults.iter().map(|it| it.message.as_str()).collect();
    messages.join("; ")
}

#[test]
fn any_right_answer_passes_on_both_data_sets() {
    let verdict = judge(&filter("NOT (SAL <= $$floor)"));
    assert_eq!(faults(&verdict), "");
    assert_eq!(verdict.trials.len(), 2);
    let in_ssis = format!("dialect = \"ssis\"\n{}", filter("!(SAL <= @floor)"));
    assert_eq!(faults(&judge(&in_ssis)), "");
}

#[test]
fn a_verdict_lists_missing_extra_and_differing_rows() {
    let attempt = answer(
        r#"{ name = "Some", kind = "filter", from = ["EMP"], condition = "SAL < 5000" },
  { name = "Raise", kind = "expression", from = ["Some"], ports = [{ name = "PAY", value = "SAL + 1" }] },
  { name = "Last", kind = "select", from = ["Raise"], drop = ["SAL"], rename = { PAY = "SAL" } }"#,
    );
    let verdict = judge(&attempt);
    let [CheckFailure::Rows { difference, .. }] = &verdict.trials[0].findings[..] else {
        panic!("{verdict:?}");
    };
    let row = |name: &str, pay: &str| vec![Some(name.to_owned()), Some(pay.to_owned())];
    assert_eq!(difference.missing.first, [row("KING", "5000")]);
    assert_eq!(difference.extra.first, [row("SMITH", "801")]);
    let nearly = (row("FORD", "3000"), row("FORD", "3001"), vec![1]);
    assert_eq!(difference.differing.first, [nearly]);
}

#[test]
fn the_right_rows_in_the_wrong_order_fail() {
    let attempt = answer(
        r#"{ name = "Keep", kind = "filter", from = ["EMP"], condition = "SAL > $$floor" },
  { name = "Last", kind = "sort", from = ["Keep"], keys = [{ column = "SAL" }] }"#,
    );
    assert_eq!(
        faults(&judge(&attempt)),
        "\"Rich\" has the right rows, but row 1 should be (KING, 5000)"
    );
}

#[test]
fn there_is_no_passing_without_solving() {
    let right = filter("SAL > $$floor");
    let source = |step: &str| answer(&format!("{{ name = \"Last\", {step} }}"));
    for (attempt, words) in [
        (filter("ENAME <> 'SMITH'"), "on the second data set"),
        (filter("SAL > 2000"), "on the second data set"),
        (filter("SAL >"), "a value"),
        (
            format!("{}checks = []\nexercise = {{}}", filter("TRUE")),
            "should not have (SMITH, 800)",
        ),
        (
            format!(
                "{}files.\"emp.csv\" = \"ENAME,SAL\\nKING,5000\\nFORD,3000\"",
                filter("TRUE")
            ),
            "should not have (SMITH, 800)",
        ),
        (
            format!("{}variables.own = 2000", filter("SAL > $$own")),
            "on the second data set",
        ),
        (
            source(r#"kind = "file_input", file = "answer.csv""#),
            "there is no file \"answer.csv\"",
        ),
        (
            source(r#"kind = "table_input", sql = "SELECT * FROM EMP WHERE SAL > ${floor}""#),
            "allows no SQL, and \"Last\" has some",
        ),
        (
            source(
                r#"kind = "SQL", from = ["EMP"], sql = "SELECT * FROM EMP WHERE SAL > ${floor}""#,
            ),
            "allows no SQL query step",
        ),
        (right.replace("\"Rich\"", "\"Mine\""), "\"Rich\" is missing"),
        (right.replace("rich.csv", "x.csv"), "must keep its file"),
        (
            right.replace(
                r#""file_input", file = "emp.csv""#,
                r#""table_input", table = "EMP""#,
            ),
            "\"EMP\" must keep its kind",
        ),
    ] {
        let mut bench = Bench::new();
        for name in ["answer.csv", "emp.csv"] {
            bench.upload(name, "ENAME,SAL\nKING,5000\nFORD,3000\n");
        }
        let verdict = judge_on(&bench, &pipeline(EXERCISE), &pipeline(&attempt));
        assert!(!verdict.passed(), "{attempt}");
        assert!(faults(&verdict).contains(words), "{}", faults(&verdict));
    }
}

#[test]
fn a_forbidden_step_fails_though_the_rows_are_right() {
    let exercise = changed(EXERCISE, "\"rank\"", "\"filter\"");
    let attempt = pipeline(&filter("SAL > $$floor"));
    let verdict = judge_on(&Bench::new(), &exercise, &attempt);
    assert_eq!(
        Vec::from_iter(verdict.breaches.iter().map(Breach::to_string)),
        ["this exercise allows no Filter step, and \"Last\" is one"]
    );
    assert!(verdict.trials.iter().all(|it| it.findings.is_empty()));
    assert!(!verdict.passed());
}

#[test]
fn an_attempt_holds_its_exercise_as_it_was_set() {
    let set = pipeline(EXERCISE);
    let exercise = Exercise::of(&set).unwrap();
    let start = pipeline(&Attempt::start(exercise).unwrap().to_string());
    assert_eq!(Attempt::of(&start).unwrap().exercise().unwrap(), set);
    assert!(audit(&start).unwrap_err().contains("no input yet"));
    let solved = start.edited(exercise.solution().unwrap().edits().unwrap());
    let data = Edit::Set(Place::top().join("files").join("emp.csv"), "A\n".into());
    let solved = solved.unwrap().edited([data]).unwrap();
    assert_eq!(audit(&solved).unwrap(), "it passes on both data sets");
}

#[test]
fn the_audit_finds_each_flaw_of_an_exercise() {
    assert!(audit(&pipeline(EXERCISE)).unwrap().contains("both"));
    for (old, new, words) in [
        (
            "SAL > $$floor",
            "SAL > 2000",
            "the solution fails: on the second",
        ),
        (
            "\"rank\"",
            "\"filter\"",
            "the solution fails: this exercise allows no",
        ),
        ("\"rank\"", "\"rnak\"", "did you mean \"rank\""),
        ("forbid", "forbit", "did you mean \"forbid\""),
        ("FLOOR", "FLOR", "did you mean \"floor\""),
        ("forbid", "level = \"easy\"\nforbid", "no choice \"easy\""),
        (
            r#"SAL\nWARD,1250\n" }"#,
            r#"SAL\nKING,5000\nFORD,3000\n" }"#,
            "the same rows",
        ),
        (
            r#"checks = [{ output = "Rich", expect"#,
            "#",
            "has no checks",
        ),
    ] {
        let faults = audit(&changed(EXERCISE, old, new)).unwrap_err();
        assert!(faults.contains(words), "{new}: {faults}");
    }
    let set = pipeline(EXERCISE);
    let solution = Exercise::of(&set).unwrap().solution().unwrap();
    let faults = audit(&solution.applied().unwrap()).unwrap_err();
    assert!(faults.contains("pass the checks already"), "{faults}");
}

#[test]
fn the_audit_finds_each_flaw_of_a_lesson() {
    assert!(audit(&pipeline(LESSON)).unwrap().contains("1 stop"));
    for (old, new, words) in [
        (
            "output = \"Keep\"\n",
            "output = \"Kep\"\n",
            "did you mean \"Keep\"",
        ),
        ("row = 1", "row = 2", "no row 2 among 1 row"),
        ("row = 1", "row = 0", "1 or more"),
        ("row = 1", "", "a column needs a row"),
        (
            "column = \"SAL\"",
            "column = \"SALE\"",
            "did you mean \"SAL\"",
        ),
        ("step = \"Keep\"", "step = \"Kep\"", "did you mean \"Keep\""),
        ("append", "apend", "did you mean \"append\""),
        ("SAL < 2000", "SAL < 1000", "lacks (WARD)"),
        ("SAL < 2000", "SAL <", "is applied"),
        (
            "changes = [",
            "row = 3\nchanges = [",
            "no row 3 among 2 rows",
        ),
    ] {
        let faults = audit(&changed(LESSON, old, new)).unwrap_err();
        assert!(faults.contains(words), "{new}: {faults}");
    }
}

#[test]
fn a_try_is_put_back_from_the_file_alone() {
    let before = pipeline(LESSON);
    let apply = |to: &Pipeline| {
        let stop = Lesson::of(to).unwrap().stops().next().unwrap();
        let edits = stop.to_try().unwrap().edits(to).unwrap();
        pipeline(&to.edited(edits).unwrap().to_string())
    };
    let tried = apply(&before);
    assert_eq!(Lesson::of(&tried).unwrap().tried(), Some(0));
    assert_eq!(apply(&tried).file("emp.csv"), tried.file("emp.csv"));
    let back = tried.edited(Lesson::put_back(&tried)).unwrap();
    assert_eq!(back.settings(), before.settings());
}

#[test]
fn renaming_a_step_reaches_lessons_and_exercises() {
    for (text, from) in [(LESSON, "Keep"), (EXERCISE, "Rich"), (EXERCISE, "EMP")] {
        let whole = pipeline(text);
        let renamed = whole.edited(teach::rename_step(&whole, from, "Other"));
        audit(&renamed.unwrap()).unwrap();
    }
}

fn set_exercise(
    bench: &Bench,
    whole: &Pipeline,
    draft: &ExerciseChoices,
) -> Result<Pipeline, String> {
    let made = block_on(marking::make_exercise(
        &bench.playground,
        whole,
        draft,
        &bench.request(),
    ));
    let made = made.map_err(|faults| faults[0].to_string())?;
    Ok(pipeline(&made.to_string()))
}

fn draft(second: &str) -> ExerciseChoices {
    ExerciseChoices {
        title: "Well paid".into(),
        given: vec!["EMP".into()],
        second_files: vec![("emp.csv".into(), second.into())],
        ..ExerciseChoices::default()
    }
}

#[test]
fn a_pipeline_becomes_an_exercise_with_a_target_and_expected_rows() {
    let (bench, whole) = (Bench::new(), pipeline(LESSON));
    let made = set_exercise(&bench, &whole, &draft("ENAME,SAL\nFORD,3000\nWARD,1\n")).unwrap();
    let given: Vec<_> = made.steps().map(|step| step.name()).collect();
    assert_eq!(given, ["EMP", "Answer"]);
    let expected = DataSet::ALL.map(|data| {
        let place = Exercise::checks_place(data).join(0).join("expect");
        made.get(&place).and_then(Setting::as_text).unwrap()
    });
    assert_eq!(
        expected,
        ["ENAME,SAL\nKING,5000\n", "ENAME,SAL\nFORD,3000\n"]
    );
    assert!(audit(&made).unwrap().contains("both"));

    let same = set_exercise(&bench, &whole, &draft("ENAME,SAL\nKING,5000\n"));
    assert!(same.unwrap_err().contains("the same rows"));
    let broken = set_exercise(&bench, &whole, &draft("ENAME\nKING\n"));
    assert!(broken.unwrap_err().contains("on the second data set"));
}

#[test]
fn a_link_can_leave_out_solutions_and_what_was_made_from_an_upload() {
    let mut bench = Bench::new();
    bench.upload("emp.csv", "ENAME,SAL\nSECRET,9000\nLOW,1\n");
    let made = set_exercise(&bench, &pipeline(LESSON), &draft("ENAME,SAL\nFORD,3000\n")).unwrap();
    let attempt = Attempt::start(Exercise::of(&made).unwrap()).unwrap();
    let set = ExerciseSet::make("Week 1", &[made.clone(), pipeline(EXERCISE)]).unwrap();
    let columns = vec!["ENAME".into(), "SAL".into()];
    let left_out = [("emp.csv".to_owned(), FileEntry::Wanted { columns })];
    for holder in [&made, &attempt, &set] {
        assert!(holder.to_string().contains("SECRET") && teach::has_secrets(holder));
        let shared = teach::with_files(holder, &left_out).unwrap();
        let shared = marking::learners_copy(&shared).unwrap();
        let text = shared.to_string();
        assert!(!teach::has_secrets(&shared));
        assert!(
            !text.contains("SECRET") && !text.contains("SAL >"),
            "{text}"
        );
    }
    // The second data set does not depend on the upload, so a learner can still be judged.
    let shared = teach::with_files(&made, &left_out).unwrap();
    let solved = Exercise::of(&made).unwrap().solution().unwrap().applied();
    let verdict = judge_on(&Bench::new(), &shared, &solved.unwrap());
    assert_eq!((verdict.trials.len(), verdict.passed()), (1, true));
}

#[test]
fn an_error_that_is_the_same_on_both_data_sets_is_given_once() {
    assert_eq!(judge(&filter("SAL >")).faults().len(), 1);
}
