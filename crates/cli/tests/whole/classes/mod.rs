//! A teacher's side of exercises: points, rules, a learner's copy, and a class's marks.

mod command;
mod credit;
mod rules;
mod sealing;

use rowplay_engine::block_on;
use rowplay_model::Pipeline;
use rowplay_teach::{Exercise, Verdict, marking};

use crate::{Bench, pipeline};

const SOURCE: &str = r#"{ name = "EMP", kind = "file_input", file = "emp.csv" }"#;

/// `Rich` is to have those who earn over 2000, and `Names` all the names in capitals.
fn exercise(settings: &str) -> Pipeline {
    pipeline(&format!(
        r#"format = 1
title = "Staff"
files."emp.csv" = "NAME,SAL\nKing,5000\nSmith,800\n"
steps = [
  {SOURCE},
  {{ name = "Rich", kind = "file_output", file = "rich.csv" }},
  {{ name = "Names", kind = "file_output", file = "names.csv" }},
]
checks = [
  {{ output = "Rich", exact = true, expect = "NAME,SAL\nKing,5000\n" }},
  {{ output = "Names", exact = true, expect = "NAME,SAL\nKING,5000\nSMITH,800\n" }},
]
[exercise]
id = "staff"
points = 10
hints = ["Try a Filter."]
{settings}
second.files."emp.csv" = "NAME,SAL\nWard,2000\nJones,2975\n"
second.checks = [
  {{ output = "Rich", exact = true, expect = "NAME,SAL\nJones,2975\n" }},
  {{ output = "Names", exact = true, expect = "NAME,SAL\nWARD,2000\nJONES,2975\n" }},
]
solution.steps = [
  {{ name = "Keep", from = ["EMP"], {RICH} }},
  {{ name = "Rich", from = ["Keep"] }},
  {{ name = "Shout", from = ["EMP"], {NAMES} }},
  {{ name = "Names", from = ["Shout"] }},
]
"#
    ))
}

const RICH: &str = r#"kind = "filter", condition = "SAL > 2000""#;
const NAMES: &str = r#"kind = "expression", ports = [{ name = "NAME", value = "UPPER(NAME)" }]"#;

fn filter(condition: &str) -> String {
    RICH.replace("SAL > 2000", condition)
}

fn name_is(value: &str) -> String {
    NAMES.replace("UPPER(NAME)", value)
}

/// With a step of these options before each target, or none if they are empty; and further steps.
fn answer(rich: &str, names: &str, more: &str) -> Pipeline {
    let branch = |own: &str, options: &str, target: &str| {
        let target = format!(
            r#"name = "{target}", kind = "file_output", file = "{}.csv""#,
            target.to_lowercase()
        );
        match options {
            "" => format!("{{ {target} }}"),
            _ => format!(
                r#"{{ name = "{own}", from = ["EMP"], {options} }}, {{ {target}, from = ["{own}"] }}"#
            ),
        }
    };
    let (rich, names) = (branch("A", rich, "Rich"), branch("B", names, "Names"));
    pipeline(&format!(
        "format = 1\nsteps = [{SOURCE}, {rich}, {names}, {more}]\n"
    ))
}

fn grade(exercise: &Pipeline, answer: &Pipeline) -> Verdict {
    let (bench, exercise) = (Bench::new(), Exercise::of(exercise).unwrap());
    block_on(marking::grade(
        &bench.playground,
        exercise,
        answer,
        &bench.request(),
    ))
}

fn points(exercise: &Pipeline, answer: &Pipeline) -> f64 {
    grade(exercise, answer).points.unwrap()
}

fn audit(exercise: &Pipeline) -> Result<String, String> {
    let bench = Bench::new();
    let audit = block_on(marking::audit(
        &bench.playground,
        exercise,
        &bench.request(),
    ));
    audit.map_err(|faults| faults[0].to_string())
}

fn changed(old: &Pipeline, from: &str, to: &str) -> Pipeline {
    assert!(old.to_string().contains(from), "{from}");
    pipeline(&old.to_string().replace(from, to))
}
