//! A pipeline's `[[checks]]`.

mod expectation;
mod states;
mod text;

use std::collections::BTreeMap;

use crate::job::validate_check;
pub use expectation::Expectation;
use rowplay_model::{
    Diagnostic, OutputRef, Pipeline, Place,
    checks::{CheckFailure, CheckTarget},
    names,
};
use rowplay_table::Table;
pub use states::variable;

use crate::{
    Result,
    job::{COUNTS, Outcome, OutputFile, Playground},
    load::RunInputs,
    options::Options,
};

/// The keys that can name what a check looks at.
const SUBJECTS: [&str; 3] = ["output", "table", "file"];

impl Playground {
    /// The pipeline's checks that do not hold.
    pub async fn verify(&self, pipeline: &Pipeline, request: &RunInputs<'_>) -> Vec<Diagnostic> {
        let checks = Options::at(pipeline, Place::top().join("checks"));
        let findings = self.hold_to(&checks, pipeline, request).await;
        findings.iter().map(CheckFailure::diagnostic).collect()
    }

    /// Why the pipeline does not meet this list of checks. Where a run fails that should not, its
    /// errors stand for all the checks on it.
    pub async fn hold_to(
        &self,
        checks: &Options<'_>,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
    ) -> Vec<CheckFailure> {
        self.hold_by(checks, pipeline, request, &mut judge).await
    }

    /// The same, with another [`judge`] of each check whose run has gone as it should.
    pub async fn hold_by(
        &self,
        checks: &Options<'_>,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        judge: &mut dyn FnMut(&Options, &Outcome) -> Result<Option<CheckFailure>>,
    ) -> Vec<CheckFailure> {
        let mut by_run: BTreeMap<Option<usize>, Vec<Options>> = BTreeMap::new();
        let mut mistakes = Vec::new();
        for check in checks.items() {
            validate_check(&check, &mut mistakes);
            match run_of(&check) {
                Ok(run) => by_run.entry(run).or_default().push(check),
                Err(error) => mistakes.push(error),
            }
        }
        let mut findings: Vec<_> = mistakes.iter().cloned().map(CheckFailure::Other).collect();
        for (run, checks) in by_run {
            let request = RunInputs {
                run,
                ..request.clone()
            };
            let outcome = self.run_keeping_all(pipeline, &request).await;
            for check in checks {
                if outcome.report.failed()
                    && !outcome.has_failed_as_it_may()
                    && check.get("fails").setting.is_none()
                {
                    let errors = errors(&outcome).filter(|error| !mistakes.contains(error));
                    let mut errors: Vec<_> = errors.cloned().map(CheckFailure::Failed).collect();
                    errors.retain(|error| !findings.contains(error));
                    findings.extend(errors);
                } else {
                    let other = |mut error: Diagnostic| {
                        error.message = subject(&check).qualify(error.message.clone());
                        Some(CheckFailure::Other(error.at(&check.place)))
                    };
                    findings.extend(judge(&check, &outcome).unwrap_or_else(other));
                }
            }
        }
        findings
    }
}

pub fn errors(outcome: &Outcome) -> impl Iterator<Item = &Diagnostic> {
    outcome.report.diagnostics.iter().filter(|it| it.is_error())
}

pub fn run_of(check: &Options) -> Result<Option<usize>> {
    Ok(Some(check.get("runs").count(1, 0)?).filter(|run| *run > 0))
}

pub fn subject(check: &Options) -> CheckTarget {
    let key = SUBJECTS.into_iter().find(|key| check.get(key).is_set());
    let key = key.unwrap_or_default();
    CheckTarget {
        key: key.into(),
        name: check.get(key).text().into(),
        run: run_of(check).unwrap_or_default(),
    }
}

pub fn expectation(check: &Options) -> Result<Expectation> {
    Expectation::parse(check.get("expect").text(), check.get("exact").flag())
}

/// What the step that a check looks at has of each of [`COUNTS`].
pub fn counts(check: &Options, outcome: &Outcome) -> Result<[usize; 4]> {
    let output = check.get("output");
    let step = outcome.report.step(OutputRef::parse(output.text()).step);
    let known = outcome.report.steps.iter().map(|step| step.name.as_str());
    let got = step.ok_or_else(|| output.unknown("step", known))?.counts;
    Ok([got.rows_in, got.rows_out, got.queries, got.changed])
}

/// The rows that a check, or a lesson's stop, looks at.
pub fn rows(check: &Options, outcome: &Outcome) -> Result<Table> {
    let [output, table, file] = SUBJECTS.map(|key| check.get(key));
    match [&output, &table, &file].map(Options::optional_text) {
        [Some(name), None, None] => {
            let rows = outcome.output(OutputRef::parse(name));
            rows.map_err(|error| error.at(&output.place))
        }
        [None, Some(name), None] => {
            let rows = outcome.table(None, name);
            rows.map_err(|error| error.at(&table.place))
        }
        [None, None, Some(_)] => written(&file, outcome)?.rows(),
        _ => Err("this needs an output, a table or a file, and only one of them".into()),
    }
}

fn written<'o>(file: &Options, outcome: &'o Outcome) -> Result<&'o OutputFile> {
    let found = outcome.files().find(|(it, _)| it.name == file.text());
    let error = || file.error(format!("no step writes a file named {}", file.text()));
    Ok(found.ok_or_else(error)?.1)
}

/// The text of the file that a check looks at.
pub fn text(check: &Options, outcome: &Outcome) -> Result<String> {
    match check.get("file") {
        file if file.is_set() => written(&file, outcome)?.text(),
        _ => Err("text is about a written file, so this needs a file".into()),
    }
}

/// Rows that differ are a finding; whatever else does not hold is an error.
pub fn judge(check: &Options, outcome: &Outcome) -> Result<Option<CheckFailure>> {
    let [expect, columns, counts, fails, text] =
        ["expect", "columns", "counts", "fails", "text"].map(|key| check.get(key));
    if fails.setting.is_some() {
        let errors: Vec<_> = errors(outcome).map(Diagnostic::to_string).collect();
        let errors = errors.join("\n");
        let lacks = |word: &Options| !errors.to_lowercase().contains(&word.text().to_lowercase());
        match fails.items().find(lacks) {
            _ if errors.is_empty() => return Err("the run should fail, and it does not".into()),
            Some(word) => {
                let message = format!("the run fails, but does not mention \"{}\"", word.text());
                return Err(Diagnostic::error(message).hint(errors));
            }
            None => {}
        }
    } else if !expect.is_set()
        && !columns.is_set()
        && counts.entries().next().is_none()
        && text.setting.is_none()
        && !states::are_stated(check)
    {
        return Err(
            "this check states nothing: give it expect, columns, counts, text, tasks, variables or fails".into(),
        );
    }
    states::compare(check, outcome)?;
    if text.setting.is_some() {
        text::compare(
            check.get("file").text(),
            &self::text(check, outcome)?,
            text.text(),
        )?;
    }
    if counts.is_set() {
        let output = check.get("output");
        for (key, got) in COUNTS.into_iter().zip(self::counts(check, outcome)?) {
            if let Some(want) = counts.get(key).integer().filter(|want| *want != got as i64) {
                return Err(format!("\"{}\" has {key} {got}, not {want}", output.text()).into());
            }
        }
    }
    if !expect.is_set() && !columns.is_set() {
        return Ok(None);
    }
    let (subject, rows) = (subject(check), rows(check, outcome)?);
    let (name, got, expected) = (&subject.name, rows.schema().names(), expectation(check)?);
    let listed = Vec::from_iter(columns.items().map(|column| column.text().to_owned()));
    let exact = Some(&expected.columns).filter(|_| check.get("exact").flag());
    for want in [&listed]
        .into_iter()
        .chain(exact)
        .filter(|it| !it.is_empty())
    {
        let are_same = |(want, got): (&String, &str)| names::same(want, got);
        if want.len() != rows.schema().len() || !want.iter().zip(got.clone()).all(are_same) {
            let error = format!("\"{name}\" has the columns {}", names::list(got, "and"));
            let hint = format!("it should have {}, in that order", names::list(want, "and"));
            return Err(Diagnostic::error(error).hint(hint));
        }
    }
    if !expect.is_set() {
        return Ok(None);
    }
    let difference = expected
        .difference(&rows, check.get("ordered").flag())
        .map_err(|mut error| {
            error.message = format!("in \"{name}\", {}", error.message);
            error
        })?;
    Ok(difference.map(|difference| CheckFailure::Rows {
        check: check.place.clone(),
        subject,
        difference: difference.into(),
    }))
}
