use rowplay_expr::quote_variable;

use rowplay_model::Severity;

use super::prelude::*;
use crate::{load::Variables, options::Options};

pub const KIND: TaskKind = TaskKind {
    kind: "set",
    title: "Set",
    icon: "variable",
    help: "Sets variables to expressions, for later tasks.",
    known_as: ["Assignment task", "Expression Task", "Set variables"],
    holds: Holds::Nothing,
    example: r#"
persist = ["batch"]

[variables]
batch = 41
file = ""

[[tasks]]
name = "Next batch"
kind = "set"
values = { batch = "$$batch + 1", file = "'sales-' || $$batch || '.csv'" }

[[checks]]
runs = 2
variables = { batch = 43, file = "sales-43.csv" }
"#,
    fields: || {
        let values = Control::PerVariable(Box::new(Control::Expression));
        vec![Field::required(
            "values",
            "Values",
            values,
            "They are set from top to bottom.",
        )]
    },
    start: |start| {
        // A loop's counter that stayed as it is would take it to its limit.
        let values = start.report.variables.first().map(|it| {
            let step = if it.ty == "integer" { " + 1" } else { "" };
            Setting::map([(
                &*it.name,
                (quote_variable(start.dialect, &it.name) + step).into(),
            )])
        });
        Vec::from_iter(values.map(|values| ("values", values)))
    },
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check,
    rehearse: |task| set(task).or(Ok(())),
    advance: |task| set(task).map(|()| Next::Done),
};

fn check(task: &mut TaskContext) -> Result<String> {
    for (name, value) in task.option("values").entries() {
        task.world.variables.keyed_by(name, &value)?;
        let checked = task::expression(&value, &task.environment());
        match (checked, assignment(name, &value)) {
            (Err(error), said) => return Err(said.unwrap_or(error)),
            (Ok(_), said) => task.notes.warnings.extend(said.map(|mut it| {
                it.severity = Severity::Warning;
                it
            })),
        }
    }
    Ok(names::list(
        task.option("values").entries().map(|(name, _)| name),
        "and",
    ))
}

/// The tools' loops write `@n = @n + 1`, which as an expression is a comparison.
fn assignment(name: &str, value: &Options) -> Option<Diagnostic> {
    let (left, right) = value.text().split_once('=')?;
    let (left, right) = (left.trim(), right.trim());
    let is_own = !left.contains(' ') && names::same(Variables::bare(left), name);
    (is_own && !right.starts_with('=')).then(|| {
        let error = value.error(format!(
            "the value of {name} goes here by itself, without {left} ="
        ));
        error.fix_by_setting(format!("Write {right}"), value.place.clone(), right)
    })
}

fn set(task: &mut TaskContext) -> Result<()> {
    task.option("values")
        .entries()
        .try_for_each(|(name, option)| {
            let value = task::value(&option, &task.environment())?;
            task.set(name, value)
                .map_err(|error| error.at(&option.place))
        })
}

pub fn lower(task: &mut LowerTask) -> Result<()> {
    for (name, option) in task.option("values").entries() {
        let value = task.value(&option)?;
        task.set(name, value);
    }
    Ok(())
}
