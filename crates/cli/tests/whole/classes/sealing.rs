use std::fs;

use rowplay_model::Place;
use rowplay_teach::{
    Attempt, DataSet, ExerciseSet, exercises_of, has_secrets, marking::learners_copy,
};

use super::*;
use crate::project_root;

/// An exercise, an attempt at it, and a set with it.
fn holders(set: &Pipeline) -> [Pipeline; 3] {
    let attempt = Attempt::start(Exercise::of(set).unwrap()).unwrap();
    let one = std::slice::from_ref(set);
    [
        set.clone(),
        attempt,
        ExerciseSet::make("Week 1", one).unwrap(),
    ]
}

#[test]
fn a_learners_copy_judges_the_second_data_set_without_holding_its_answers() {
    for holder in holders(&exercise("")) {
        let copy = learners_copy(&holder).unwrap();
        let text = copy.to_string();
        assert!(has_secrets(&holder) && !has_secrets(&copy));
        assert!(text.contains("Try a Filter") && text.contains("Ward"));
        assert!(!text.contains("JONES") && !text.contains("SAL >"), "{text}");
        assert_eq!(learners_copy(&copy).unwrap(), copy);
        let copy = exercises_of(&copy).next().unwrap().unwrap();
        assert_eq!(points(&copy, &answer(RICH, NAMES, "")), 10.0);
        let verdict = grade(&copy, &answer(&filter("SAL >= 2000"), NAMES, ""));
        assert_eq!(verdict.points, Some(5.0));
        assert_eq!(
            verdict.reason().unwrap(),
            "on the second data set, \"Rich\" is not as it should be"
        );
    }
}

#[test]
fn a_learners_copy_of_an_exam_has_no_hints_and_no_second_data_set() {
    for holder in holders(&exercise("exam = true")) {
        let copy = learners_copy(&holder).unwrap();
        let text = copy.to_string();
        for secret in ["Try a", "Ward", "2975", "digest", "SAL >"] {
            assert!(!text.contains(secret), "{text}");
        }
        let copy = exercises_of(&copy).next().unwrap().unwrap();
        assert!(Exercise::of(&copy).unwrap().lacks_second() && !has_secrets(&copy));
        assert!(grade(&copy, &answer(&filter("NAME = 'King'"), NAMES, "")).passed());
    }
}

/// The digest was worked out with another SHA-256, from `\n\n\n5:Jones4:2975\n`.
#[test]
fn the_digest_in_links_that_are_out_never_changes() {
    let copy = learners_copy(&exercise("")).unwrap();
    let check: Place = Exercise::checks_place(DataSet::Second).join(0);
    assert_eq!(
        copy.text(&check.join("sealed").join("digest")),
        Some("3105a3d92d97fd66739069a3748bad26")
    );
}

#[test]
fn each_sort_of_check_holds_when_sealed_just_if_it_holds_in_the_open() {
    let with = |check: &str| {
        pipeline(&format!(
            r#"format = 1
variables = {{ rate = 1.5, on = true }}
files."in.csv" = "N,DAY,WORD\n1.50,2020-04-01,\"a\nb\"\n2,2020-04-02,\n"
tasks = [{{ name = "Flow", kind = "flow" }}]
steps = [{{ name = "In", kind = "file_input", file = "in.csv" }}, {{ name = "Out", kind = "file_output", from = ["In"], file = "out.csv" }}]
exercise.second.checks = [{{ {check} }}]"#
        ))
    };
    for (check, holds) in [
        (
            r#"output = "Out", expect = "day,N\n2020-04-02,2.0\n2020-04-01,1.5""#,
            true,
        ),
        (
            r#"output = "Out", ordered = true, expect = "N\n2\n1.5""#,
            false,
        ),
        (r#"output = "Out", expect = "N\n2\n2\n1.5""#, false),
        (r#"output = "Out", expect = "WORD\n\"\"\n\"a\r\nb\"""#, true),
        (
            r#"output = "Out", exact = true, expect = "N\n1.50\n2""#,
            false,
        ),
        (
            r#"output = "Out", exact = true, expect = "N,DAY,WORD\n1.50,2020-04-01,\"a\nb\"\n2,2020-04-02,""#,
            true,
        ),
        (
            r#"output = "Out", exact = true, expect = "N,DAY,WORD\n1.5,2020-04-01,\"a\nb\"\n2,2020-04-02,""#,
            false,
        ),
        (
            r#"output = "Out", exact = true, expect = "N,DAY,WORD\n1.50,2020-04-01,\"a\nb\"\n2,2020-04-02,\"\"""#,
            false,
        ),
        (
            r#"file = "out.csv", text = "N,DAY,WORD\n1.50,2020-04-01,\"a\nb\"\n2,2020-04-02,\n""#,
            true,
        ),
        (r#"file = "out.csv", text = """#, false),
        (
            r#"output = "In", counts = { rows_out = 2, rows_in = 0 }"#,
            true,
        ),
        (r#"output = "In", counts = { rows_out = 3 }"#, false),
        (
            r#"variables = { rate = 1.50, on = true }, tasks = { Flow = "done" }"#,
            true,
        ),
        ("variables = { rate = 2 }", false),
        (r#"tasks = { Flow = "skipped" }"#, false),
    ] {
        let (open, sealed) = (with(check), learners_copy(&with(check)).unwrap());
        assert!(!has_secrets(&sealed));
        assert_eq!(
            [&open, &sealed].map(|it| grade(it, &open).passed()),
            [holds; 2],
            "{check}"
        );
    }
}

#[test]
fn the_gallerys_solutions_pass_their_learners_copies() {
    for file in fs::read_dir(project_root().join("static/exercises")).unwrap() {
        let set = pipeline(&fs::read_to_string(file.unwrap().path()).unwrap());
        let (exercise, copy) = (Exercise::of(&set).unwrap(), learners_copy(&set).unwrap());
        let solved = exercise.solution().unwrap().applied().unwrap();
        let verdict = grade(&pipeline(&copy.to_string()), &solved);
        assert_eq!(
            (verdict.reason(), verdict.trials.len()),
            (None, exercise.data_sets().count()),
            "{}",
            exercise.title()
        );
        assert_eq!(points(&set, &set), 0.0, "{}", exercise.title());
    }
}
