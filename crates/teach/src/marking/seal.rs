//! A learner's copy, which does not say what the second data set should give.
//!
//! A sealed check has a digest in place of its answer. That tells a right answer from a wrong one,
//! and so confirms a guess too; and the second data set's rows are there to work the answer out
//! from. An exam therefore leaves out that data set altogether.

use rowplay_engine::{COUNTS, Outcome, checks, options::Options};
use rowplay_model::{
    Diagnostic, Edit, Pipeline, Setting,
    checks::{CheckFailure, Row},
};
use rowplay_table::{Type, Value};
use sha2::{Digest, Sha256};

use super::Result;
use crate::{DataSet, Exercise, has_secrets, sharing::rewrite_held, sparse};

/// The key of a check that holds its digest, and says what that is of.
pub(super) const KEY: &str = "sealed";
/// The parts of a check that are tables of names and values.
const STATES: [&str; 3] = ["counts", "tasks", "variables"];

/// The pipeline without any [secrets](has_secrets), in it or in an exercise that it holds.
pub fn learners_copy(pipeline: &Pipeline) -> Result<Pipeline> {
    if !has_secrets(pipeline) {
        return Ok(pipeline.clone());
    }
    let mut edits = rewrite_held(pipeline, |held| learners_copy(held.pipeline))?;
    let place = Exercise::place();
    edits.push(Edit::Remove(place.join("solution")));
    let second = Options::at(pipeline, Exercise::checks_place(DataSet::Second));
    if Exercise::of(pipeline).is_some_and(Exercise::is_exam) {
        let has_second = pipeline.get(&place.join("second")).is_some();
        edits.extend(["hints", "second"].map(|key| Edit::Remove(place.join(key))));
        edits.extend(has_second.then(|| Edit::Set(place.join("withheld"), true.into())));
    } else if second.is_set() {
        let sealed = second
            .items()
            .map(|it| sealed(&it))
            .collect::<Result<_>>()?;
        // Their comments go too.
        edits.push(Edit::Remove(second.place.clone()));
        edits.push(Edit::Set(second.place, Setting::List(sealed)));
    }
    pipeline.edited(edits)
}

/// The check as the engine knows checks.
pub(super) fn without_seal(check: &Setting) -> Setting {
    let mut open = check.clone();
    open.replace(&[KEY.into()], None);
    open
}

fn sealed(check: &Options) -> Result<Setting> {
    let mut kept = check.setting.map_or(&[][..], Setting::entries).to_vec();
    kept.retain(|(key, _)| !Exercise::ANSWERS.contains(&key.as_str()));
    if kept.len() == check.entries().count() {
        return Ok(Setting::Map(kept));
    }
    let (mut parts, mut answer) = (Vec::new(), Vec::new());
    for key in STATES {
        let stated = Vec::from_iter(check.get(key).entries());
        parts.push((key, Setting::list(stated.iter().map(|(name, _)| *name))));
        answer.push(Row::from_iter(stated.iter().map(
            |(_, it)| match it.setting {
                Some(Setting::Flag(flag)) => by_value(Value::Boolean(*flag)),
                _ if key == "tasks" => Some(it.text().to_lowercase()),
                _ => by_value(Value::text(it.text())),
            },
        )));
    }
    if let Some(text) = check.get("text").setting.and_then(Setting::as_text) {
        parts.push(("text", true.into()));
        answer.push(vec![Some(text.trim_start_matches('\u{feff}').into())]);
    }
    if check.get("expect").is_set() {
        let expected = checks::expectation(check).map_err(|error| error.at(&check.place))?;
        let columns = Setting::list(expected.columns);
        if check.get("exact").flag() && !check.get("columns").is_set() {
            kept.retain(|(key, _)| key != "columns");
            kept.push(("columns".into(), columns.clone()));
        }
        parts.push(("rows", columns));
        let cells = |row: Row| {
            row.into_iter()
                .map(|cell| cell.map_or(Value::Null, Value::text))
        };
        answer.extend(spelt(check, expected.records.into_iter().map(cells)));
    }
    parts.push(("digest", digest(&answer).into()));
    kept.push((KEY.into(), sparse(parts)));
    Ok(Setting::Map(kept))
}

/// As the engine's judge, for a check that may have a seal.
pub(super) fn judge(
    check: &Options,
    seal: &Options,
    outcome: &Outcome,
) -> Result<Option<CheckFailure>> {
    if !seal.is_set() {
        return checks::judge(check, outcome);
    } else if check.get("columns").is_set() || check.get("fails").setting.is_some() {
        checks::judge(check, outcome)?;
    }
    if digest(&answer(check, seal, outcome)?) == seal.get("digest").text() {
        return Ok(None);
    }
    let message = match &*checks::subject(check).name {
        "" => "the run does not end as it should".into(),
        name => format!("\"{name}\" is not as it should be"),
    };
    Err(Diagnostic::error(message)
        .hint("this copy does not hold the answer, so it cannot show what differs"))
}

/// What a run has in the place of each part of a sealed answer.
fn answer(check: &Options, seal: &Options, outcome: &Outcome) -> Result<Vec<Row>> {
    let state = |key, name: Options| -> Result<Option<String>> {
        Ok(match key {
            "counts" => {
                let mut counts = COUNTS.into_iter().zip(checks::counts(check, outcome)?);
                let count = counts.find(|(key, _)| name.is(key));
                count.map(|(_, count)| count.to_string())
            }
            "tasks" => outcome
                .report
                .task(name.text())
                .map(|it| it.state.key().into()),
            _ => by_value(checks::variable(name.text(), &name, outcome)?.borrowed()),
        })
    };
    let states = STATES.map(|key| seal.get(key).items().map(|name| state(key, name)).collect());
    let mut answer: Vec<Row> = states.into_iter().collect::<Result<_>>()?;
    if seal.get("text").flag() {
        answer.push(vec![Some(checks::text(check, outcome)?)]);
    }
    if seal.get("rows").is_set() {
        let rows = checks::rows(check, outcome)?;
        let columns = seal.get("rows").items().map(|it| it.column(rows.schema()));
        let columns = rows.columns_at(&columns.collect::<Result<Vec<_>>>()?);
        let cells = |row| columns.iter().map(move |it| it.get(row));
        answer.extend(spelt(check, (0..rows.len()).map(cells)));
    }
    Ok(answer)
}

/// The rows in the one form that all have which the check takes to be the same.
fn spelt<'v>(
    check: &Options,
    rows: impl Iterator<Item = impl Iterator<Item = Value<'v>>>,
) -> Vec<Row> {
    let is_exact = check.get("exact").flag();
    let cell = |value: Value| match is_exact {
        true => (!value.is_null()).then(|| value.to_string().replace("\r\n", "\n")),
        false => by_value(value),
    };
    let mut rows = Vec::from_iter(rows.map(|row| Row::from_iter(row.map(cell))));
    if !check.get("ordered").flag() {
        rows.sort_unstable();
    }
    rows
}

/// One spelling for all that are equal as some type, since an expected value has no type.
fn by_value(value: Value) -> Option<String> {
    let text = match value.as_decimal() {
        Some(number) => number.to_string(),
        None => value.to_string().replace("\r\n", "\n"),
    };
    if value.is_null() || text.is_empty() {
        return None;
    }
    let mut types = [Type::DECIMAL, Type::Boolean, Type::Timestamp].into_iter();
    Some(
        match types.find_map(|ty| Value::text(text.as_str()).convert(ty).ok()) {
            Some(Value::Decimal(number)) => number.normalized().to_string(),
            Some(Value::Boolean(flag)) => u8::from(flag).to_string(),
            Some(time) => time.to_string(),
            None => text.clone(),
        },
    )
}

/// Links that are out hold it, so it must never change.
fn digest(answer: &[Row]) -> String {
    let mut hasher = Sha256::new();
    for row in answer {
        for cell in row {
            hasher.update(
                cell.as_ref()
                    .map_or("-".into(), |it| format!("{}:{it}", it.len())),
            );
        }
        hasher.update("\n");
    }
    hasher.finalize()[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
