//! Marking is exact, follows the data, and knows which exercise an attempt answers.

use std::fs;

use rowplay_engine::block_on;
use rowplay_model::{Edit, Pipeline, Place, Setting, link};
use rowplay_teach::{Attempt, DataSet, Exercise, ExerciseChoices, HandIn, marking};

use crate::{Bench, pipeline, project_root};

const DATA: &str = "ID,NAME,PRICE\\n7,Ann,1.5\\n12,,20\\n";

/// A source, this step, and a target.
fn through(step: &str) -> Pipeline {
    pipeline(&format!(
        r#"format = 1
        files."in.csv" = "{DATA}"
        steps = [
          {{ name = "In", kind = "file_input", file = "in.csv" }},
          {{ name = "Work", from = ["In"], {step} }},
          {{ name = "Out", kind = "file_output", from = ["Work"], file = "out.csv" }},
        ]"#
    ))
}

fn port(name: &str, value: &str) -> String {
    format!(r#"kind = "expression", ports = [{{ name = "{name}", value = "{value}" }}]"#)
}

fn make(whole: &Pipeline, draft: &ExerciseChoices) -> Result<Pipeline, String> {
    let bench = Bench::new();
    let made = block_on(marking::make_exercise(
        &bench.playground,
        whole,
        draft,
        &bench.request(),
    ));
    Ok(pipeline(&made.map_err(|it| it[0].to_string())?.to_string()))
}

fn exercise_of(step: &str) -> Result<Pipeline, String> {
    let given = vec!["In".into()];
    make(
        &through(step),
        &ExerciseChoices {
            given,
            ..ExerciseChoices::default()
        },
    )
}

/// What is wrong with the answer, if anything.
fn mark(exercise: &Pipeline, answer: &Pipeline) -> Option<String> {
    let (bench, exercise) = (Bench::new(), Exercise::of(exercise).unwrap());
    block_on(marking::judge(
        &bench.playground,
        exercise,
        answer,
        &bench.request(),
    ))
    .reason()
}

fn set(pipeline: &Pipeline, path: &[&str], value: &str) -> Pipeline {
    let place = path
        .iter()
        .fold(Place::top(), |place, key| place.join(*key));
    pipeline.edited([Edit::Set(place, value.into())]).unwrap()
}

fn refreshed(exercise: &Pipeline) -> Pipeline {
    let (bench, it) = (Bench::new(), Exercise::of(exercise).unwrap());
    let edits = block_on(marking::refresh_checks(
        &bench.playground,
        it,
        &bench.request(),
    ));
    exercise.edited(edits.unwrap()).unwrap()
}

fn gallery() -> impl Iterator<Item = Pipeline> {
    let files = fs::read_dir(project_root().join("static/exercises")).unwrap();
    files.map(|file| pipeline(&fs::read_to_string(file.unwrap().path()).unwrap()))
}

#[test]
fn plain_wiring_passes_no_exercise() {
    let plain = through(r#"kind = "select""#);
    for (step, reason) in [
        (
            r#"kind = "select", drop = ["NAME"]"#,
            "has the columns ID, NAME and PRICE",
        ),
        (
            r#"kind = "select", keep = ["NAME", "ID", "PRICE"]"#,
            "has the columns",
        ),
        (&port("ID", "LPAD(TO_CHAR(ID), 5, '0')"), "2 differing rows"),
        (
            r#"kind = "select", types = { PRICE = "decimal(9,2)" }"#,
            "2 differing rows",
        ),
        (
            &port("NAME", "IIF(ISNULL(NAME), '', NAME)"),
            "1 differing row",
        ),
    ] {
        let exercise = exercise_of(step).unwrap();
        assert_eq!(mark(&exercise, &through(step)), None);
        let got = mark(&exercise, &plain).unwrap();
        assert!(got.contains(reason), "{step}: {got}");
    }
    let idle = exercise_of(r#"kind = "filter", condition = "ID > 0""#);
    assert!(idle.unwrap_err().contains("straight together"));
}

#[test]
fn an_expect_that_is_not_exact_goes_by_value_in_the_columns_it_names() {
    let exercise = exercise_of(&port("NAME", "'x'")).unwrap();
    let checks = r#"c = [{ output = "Out", expect = "PRICE,NAME\n1.50,Ann\n\n20.0,\"\"" }]"#;
    let checks = pipeline(checks).settings().get("c").cloned().unwrap();
    let exercise = exercise
        .edited([Edit::Set(Place::top().join("checks"), checks)])
        .unwrap();
    assert_eq!(mark(&exercise, &through(r#"kind = "select""#)), None);
    // It keeps its form when it follows the solution.
    let expect = Exercise::checks_place(DataSet::First)
        .join(0)
        .join("expect");
    assert_eq!(
        refreshed(&exercise).text(&expect),
        Some("PRICE,NAME\n1.5,x\n20,x\n")
    );
}

#[test]
fn the_gallery_is_marked_exactly() {
    let mut ids = Vec::new();
    for set in gallery() {
        let exercise = Exercise::of(&set).unwrap();
        for check in DataSet::ALL
            .iter()
            .flat_map(|it| set.items(Exercise::checks_place(*it)))
        {
            let has = |key| set.get(&check.join(key)).is_some();
            assert_eq!(has("expect"), has("exact"), "{}", exercise.title());
        }
        let solved = exercise.solution().unwrap().applied().unwrap();
        assert_eq!(
            make(&solved, &ExerciseChoices::of(exercise)).err(),
            None,
            "{}",
            exercise.title()
        );
        assert_eq!(refreshed(&set), set);
        ids.push(exercise.own_id().unwrap().to_owned());
    }
    ids.sort();
    ids.dedup();
    assert_eq!(ids.len(), gallery().count());
}

#[test]
fn expected_rows_follow_the_data() {
    let step = port("NAME", "UPPER(NAME) || ', \\\"é'");
    let exercise = exercise_of(&step).unwrap();
    let edited = set(
        &exercise,
        &["files", "in.csv"],
        "ID,NAME,PRICE\n1,\"B\r\no\",2\n",
    );
    assert!(mark(&edited, &through(&step)).is_some());
    assert_eq!(mark(&refreshed(&edited), &through(&step)), None);
}

#[test]
fn the_files_that_are_expected_follow_the_data() {
    let per_id = Edit::Set(Place::step("Out").join("file_per"), "ID".into());
    let whole = through(&port("NAME", "'x'")).edited([per_id]).unwrap();
    let given = vec!["In".into()];
    let exercise = make(
        &whole,
        &ExerciseChoices {
            given,
            ..ExerciseChoices::default()
        },
    )
    .unwrap();
    let renewed = refreshed(&set(
        &exercise,
        &["files", "in.csv"],
        "ID,NAME\n12,a\n3,b\n",
    ));
    let checks = renewed
        .get(&Exercise::checks_place(DataSet::First))
        .unwrap()
        .items()
        .iter();
    let files = checks.filter_map(|it| it.get("file").and_then(Setting::as_text));
    assert_eq!(Vec::from_iter(files), ["out_12.csv", "out_3.csv"]);
    assert_eq!(mark(&renewed, &whole), None);
}

#[test]
fn an_attempt_is_matched_by_what_it_answers_and_not_by_title() {
    let titled = |id: &str, step: &str| {
        let exercise = set(&exercise_of(step).unwrap(), &["title"], "Week 1");
        exercise
            .edited((!id.is_empty()).then(|| Exercise::set_id(id.into())))
            .unwrap()
    };
    let (upper, lower) = (port("NAME", "UPPER(NAME)"), port("NAME", "LOWER(NAME)"));
    for ids in [["a", "b"], ["", ""]] {
        let [first, second] = [titled(ids[0], &upper), titled(ids[1], &lower)];
        let attempt = Attempt::start(Exercise::of(&second).unwrap()).unwrap();
        let hand_in = HandIn::find_all(&link::encode("", &attempt).unwrap()).remove(0);
        let retitled = set(&second, &["title"], "Week 2");
        let retitled = retitled
            .edited(Exercise::keep_id(&second, &retitled))
            .unwrap();
        let both = [first.clone(), retitled];
        assert_eq!(hand_in.find_exercise(&both), Some(&both[1]));
    }
}

/// Progress in learners' browsers is stored under it.
#[test]
fn the_digest_of_an_exercise_without_an_id_never_changes() {
    let stored = fs::read_to_string(project_root().join("tests/stored/format-1-exercise.toml"));
    assert_eq!(
        Exercise::of(&pipeline(&stored.unwrap())).unwrap().id(),
        "digest-940932b3da781de3"
    );
}

/// **Work** keeps the wrong rows, and is the learner's to mend.
fn faulty_exercise() -> Pipeline {
    let parts = r#"
        checks = [{ output = "Out", exact = true, expect = "ID,NAME,PRICE\n12,,20\n" }]
        [exercise]
        editable = ["Work"]
        forbid = ["sql"]
        solution.steps = [{ name = "Work", condition = "ID > 7" }]"#;
    let faulty = through(r#"kind = "filter", condition = "ID < 12""#);
    pipeline(&format!("{faulty}{parts}"))
}

#[test]
fn an_editable_step_may_be_changed_or_removed_but_not_for_a_forbidden_one() {
    let exercise = faulty_exercise();
    let mended = through(r#"kind = "filter", condition = "ID = 12""#);
    assert_eq!(mark(&exercise, &mended), None);
    let renamed = rowplay_teach::rename_step(&mended, "Work", "Mine");
    assert_eq!(mark(&exercise, &mended.edited(renamed).unwrap()), None);
    let query = through(r#"kind = "sql", sql = "SELECT * FROM input_1 WHERE ID = 12""#);
    assert!(mark(&exercise, &query).unwrap().contains("allows no SQL"));
    let other_file = Edit::Set(Place::step("Out").join("file"), "other.csv".into());
    let tampered = mark(&exercise, &mended.edited([other_file]).unwrap());
    assert!(tampered.unwrap().contains("must keep its file"));
}

#[test]
fn an_exercise_that_is_renamed_in_and_made_again_keeps_its_faults() {
    let set = faulty_exercise();
    let renamed = rowplay_teach::rename_step(&set, "Work", "Keep");
    let set = set.edited(renamed).unwrap();
    let exercise = Exercise::of(&set).unwrap();
    let solved = exercise.solution().unwrap().applied().unwrap();
    let again = make(&solved, &ExerciseChoices::of(exercise)).unwrap();
    assert_eq!(again.settings().get("steps"), set.settings().get("steps"));
    assert_eq!(mark(&again, &solved), None);
}
