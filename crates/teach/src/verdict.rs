//! What the engine makes of an attempt.

use std::fmt;

use rowplay_model::{Diagnostic, checks::CheckFailure, names};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub breaches: Vec<Breach>,
    /// One for each data set that the exercise has checks for.
    pub trials: Vec<Trial>,
    /// What the attempt earns, if that was worked out.
    pub points: Option<f64>,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.faults().is_empty()
    }

    /// The first thing that is wrong, in few words.
    pub fn reason(&self) -> Option<String> {
        let found = self.trials.iter().find_map(|trial| {
            let reason = match trial.findings.first()? {
                CheckFailure::Rows {
                    subject,
                    difference,
                    ..
                } => subject.qualify(format!("\"{}\" has {}", subject.name, difference.summary())),
                CheckFailure::Failed(error) | CheckFailure::Other(error) => match &error.place.step
                {
                    Some(step) => format!("in \"{step}\", {}", error.message),
                    None => error.message.clone(),
                },
            };
            Some(trial.data.qualify(reason))
        });
        let found = found.filter(|_| self.breaches.is_empty());
        found.or_else(|| Some(self.faults().first()?.message.clone()))
    }

    /// All that is wrong, a line each.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let breach = |it: &Breach| Diagnostic::error(it.to_string());
        let mut faults: Vec<_> = self.breaches.iter().map(breach).collect();
        if self.trials.is_empty() {
            faults.push("this exercise has no checks to judge by".into());
        }
        for (index, trial) in self.trials.iter().enumerate() {
            // An error that has nothing to do with the data is the same on each set.
            let is_repeat = |finding: &CheckFailure| {
                let mut earlier = self.trials[..index].iter();
                matches!(finding, CheckFailure::Failed(_))
                    && earlier.any(|it| it.findings.contains(finding))
            };
            for finding in trial.findings.iter().filter(|it| !is_repeat(it)) {
                let mut fault = finding.diagnostic();
                fault.message = trial.data.qualify(fault.message.clone());
                faults.push(fault);
            }
        }
        faults
    }
}

/// A rule of the exercise that an attempt breaks, whatever its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    /// Of the step or the task; for a kind that is required, the kind's title.
    pub name: String,
    pub is_task: bool,
    pub rule: Rule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// With the kind's title.
    Forbidden(String),
    /// It is allowed, but not with SQL in it.
    Sql,
    /// It was given, and is gone or has another name.
    Missing,
    /// It was given, and has another value for this option.
    Changed(String),
    /// It calls a banned function: the ban, and the name that it is called by.
    Calls(String, String),
    /// The kind is required, and the attempt has none that its results depend on.
    Unused,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, what) = (&self.name, if self.is_task { "task" } else { "step" });
        match &self.rule {
            Rule::Forbidden(kind) => write!(
                f,
                "this exercise allows no {kind} {what}, and \"{name}\" is one"
            ),
            Rule::Sql => write!(f, "this exercise allows no SQL, and \"{name}\" has some"),
            Rule::Calls(ban, called) if names::same(ban, called) => {
                write!(f, "this exercise allows no {ban}, and \"{name}\" calls it")
            }
            Rule::Calls(ban, called) => write!(
                f,
                "this exercise allows no {ban} by any name, and \"{name}\" calls {called}"
            ),
            Rule::Unused => write!(
                f,
                "this exercise requires the {name} {what}, and the results depend on none"
            ),
            Rule::Missing => write!(f, "the given {what} \"{name}\" is missing or renamed"),
            Rule::Changed(option) => {
                write!(f, "the given {what} \"{name}\" must keep its {option}")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataSet {
    First,
    Second,
}

impl DataSet {
    pub const ALL: [DataSet; 2] = [DataSet::First, DataSet::Second];

    /// The message, saying that it is about the second data set if it is.
    pub fn qualify(self, message: String) -> String {
        match self {
            DataSet::First => message,
            DataSet::Second => format!("on the second data set, {message}"),
        }
    }
}

/// An attempt's run on one data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub data: DataSet,
    /// None, if every check holds.
    pub findings: Vec<CheckFailure>,
}
