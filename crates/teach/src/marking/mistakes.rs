//! An attempt's mistakes, in words that do not depend on whose they are, so that they can be counted.

use std::collections::HashSet;

use rowplay_model::{
    checks::{CheckFailure, CheckTarget, Difference, Row},
    names,
};

use super::judge::expected_rows;
use crate::{Breach, DataSet, Exercise, Rule, Verdict};

/// How many wrong rows of one sort are looked at.
const EXAMPLES: usize = 10;

/// What is wrong, and an example or nothing.
type Mistake = (String, String);

/// Each once.
pub(super) fn mistakes(exercise: Exercise, verdict: &Verdict) -> Vec<Mistake> {
    let mut all = Vec::from_iter(
        verdict
            .breaches
            .iter()
            .map(|it| (of_breach(it), String::new())),
    );
    let mut earlier = &[][..];
    for trial in &verdict.trials {
        let is_new = |it: &&CheckFailure| !earlier.iter().any(|first| accounts_for(first, it));
        let found = trial.findings.iter().filter(is_new);
        let found = found.flat_map(|it| of_finding(exercise, trial.data, it));
        all.extend(found.map(|(what, example)| (trial.data.qualify(what), example)));
        earlier = &trial.findings;
    }
    for (what, example) in &mut all {
        (*what, *example) = (names::shortened(what, 300), names::shortened(example, 100));
    }
    let mut seen = HashSet::new();
    all.retain(|it| seen.insert(it.clone()));
    all
}

/// Whether what is wrong on the second data set was wrong on the first already.
fn accounts_for(first: &CheckFailure, second: &CheckFailure) -> bool {
    match (first, second) {
        (CheckFailure::Failed(_), _) => true,
        (CheckFailure::Rows { subject, .. }, CheckFailure::Rows { subject: other, .. }) => {
            subject == other
        }
        _ => first.diagnostic().message == second.diagnostic().message,
    }
}

fn of_breach(breach: &Breach) -> String {
    let what = if breach.is_task { "task" } else { "step" };
    match &breach.rule {
        Rule::Forbidden(kind) => format!("the forbidden {kind} {what} is used"),
        Rule::Sql => "SQL is used, which is forbidden".into(),
        Rule::Calls(ban, _) => format!("the banned function {ban} is called"),
        Rule::Unused => format!("the required {} {what} is not used", breach.name),
        Rule::Missing | Rule::Changed(_) => breach.to_string(),
    }
}

fn of_finding(exercise: Exercise, data: DataSet, finding: &CheckFailure) -> Vec<Mistake> {
    let what = match finding {
        CheckFailure::Failed(error) => {
            let given = error
                .place
                .step
                .as_ref()
                .and_then(|it| exercise.pipeline.step(it));
            let at = given.map_or(String::new(), |it| format!(" at \"{}\"", it.name()));
            format!("the run fails{at}: {}", error.message)
        }
        CheckFailure::Other(error) => match &error.hint {
            Some(hint) => format!("{} ({hint})", error.message),
            None => error.message.clone(),
        },
        CheckFailure::Rows {
            subject,
            difference,
            ..
        } => {
            let mut all = of_rows(&subject.name, difference);
            if data == DataSet::Second && repeats_first(exercise, subject, difference) {
                let what = "still has the starting data's rows, as an answer that is typed in does";
                all = vec![(format!("\"{}\" {what}", subject.name), String::new())];
            }
            return all
                .into_iter()
                .map(|(what, example)| (subject.qualify(what), example))
                .collect();
        }
    };
    vec![(what, String::new())]
}

/// Whether the second data set's wrong rows are all among those that are right for the first.
fn repeats_first(exercise: Exercise, subject: &CheckTarget, difference: &Difference) -> bool {
    let expected = expected_rows(exercise).unwrap_or_default();
    let first = expected.iter().filter(|it| it.subject == *subject);
    let first = HashSet::<&Row>::from_iter(first.flat_map(|it| &it.rows.first));
    let differing = difference.differing.first.iter().map(|(_, found, _)| found);
    let mut wrong = differing.chain(&difference.extra.first).peekable();
    wrong.peek().is_some() && wrong.all(|row| first.contains(row))
}

fn of_rows(name: &str, difference: &Difference) -> Vec<Mistake> {
    let mut all = Vec::new();
    for (expected, found, wrong) in difference.differing.first.iter().take(EXAMPLES) {
        for &at in wrong {
            let (column, how) = (
                &difference.columns[at],
                how_wrong(&expected[at], &found[at]),
            );
            let example = format!("{} for {}", cell(&found[at]), cell(&expected[at]));
            all.push((format!("in \"{name}\", {column} {how}"), example));
        }
    }
    let [missing, extra] = [&difference.missing, &difference.extra].map(|rows| {
        let cells = |row: &Row| Vec::from_iter(row.iter().map(cell)).join(", ");
        let rows = rows.first.iter().take(EXAMPLES);
        Vec::from_iter(rows.map(|row| format!("({})", cells(row))))
    });
    let mut add = |what: &str, example: String| all.push((format!("\"{name}\" {what}"), example));
    // A wrong total is one mistake, though it is both a missing row and an extra one.
    if difference.missing.total == difference.extra.total {
        for (found, expected) in extra.iter().zip(&missing) {
            add("has wrong rows", format!("{found} for {expected}"));
        }
    } else {
        missing.into_iter().for_each(|row| add("lacks rows", row));
        extra
            .into_iter()
            .for_each(|row| add("has rows that it should not", row));
    }
    if difference.misplaced.is_some() {
        add("has the right rows in the wrong order", String::new());
    }
    all
}

fn how_wrong(expected: &Option<String>, found: &Option<String>) -> &'static str {
    let number = |text: &str| text.parse::<f64>().ok();
    match (expected.as_deref(), found.as_deref()) {
        (None, _) => "has a value where it should be NULL",
        (_, None) => "is NULL where it should have a value",
        (Some(a), Some(b)) if a.trim() == b.trim() => "has the wrong spaces around it",
        (Some(a), Some(b)) if names::same(a, b) => "is in the wrong letter case",
        (Some(a), Some(b)) if number(a).is_some() && number(a) == number(b) => {
            "has the right number with the wrong zeros"
        }
        _ => "has wrong values",
    }
}

fn cell(cell: &Option<String>) -> String {
    match cell.as_deref() {
        None => "NULL".into(),
        Some(text) if text.is_empty() || text.trim() != text => format!("\"{text}\""),
        Some(text) => text.into(),
    }
}
