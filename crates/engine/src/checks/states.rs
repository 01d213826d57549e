//! Holding a run to how its tasks ended, and to what its variables hold.

use rowplay_expr::fit_variable;
use rowplay_table::Value;

use crate::{Result, job::Outcome, load::literal, options::Options};

pub fn are_stated(check: &Options) -> bool {
    ["tasks", "variables"]
        .iter()
        .any(|key| check.get(key).entries().next().is_some())
}

/// What the variable that this entry of a check names holds in the end.
pub fn variable<'o>(
    name: &str,
    entry: &Options,
    outcome: &'o Outcome,
) -> Result<&'o Value<'static>> {
    outcome.moment.variables.keyed_by(name, entry)
}

pub fn compare(check: &Options, outcome: &Outcome) -> Result<()> {
    for (name, wanted) in check.get("tasks").entries() {
        let known = outcome.report.tasks.iter().map(|it| it.name.as_str());
        let task = outcome
            .report
            .task(name)
            .ok_or_else(|| wanted.unknown_key("task", name, known))?;
        if !wanted.is(task.state.key()) {
            let mut error = wanted.error(format!(
                "\"{name}\" is {}, not {}",
                task.state.key(),
                wanted.text()
            ));
            error.hint.clone_from(&task.reason);
            return Err(error);
        }
    }
    for (name, wanted) in check.get("variables").entries() {
        let held = variable(name, &wanted, outcome)?;
        let value =
            fit_variable(name, held, literal(&wanted)?).map_err(|cause| wanted.error(cause))?;
        if held.compare(&value).is_none_or(|order| order.is_ne()) {
            return Err(wanted.error(format!(
                "{name} is {}, not {}",
                held.quoted(),
                value.quoted()
            )));
        }
    }
    Ok(())
}
