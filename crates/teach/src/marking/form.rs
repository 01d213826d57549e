//! The keys of `[lesson]`, `[exercise]`, `[attempt]` and `exercises`.
//!
//! Only their form is checked with every run. Whether a stop's step is there is the audit's
//! question, so that a reader who removes that step can still run the rest.

use rowplay_engine::options::Options;
use rowplay_engine::{kind_of_step, kind_of_task, kinds_of_step, validate_check};
use rowplay_model::{
    Diagnostic, Setting,
    form::{Columns, Control, Field},
    names,
};

use super::seal::without_seal;
use crate::{Exercise, Level};

pub const KEYS: [&str; 4] = ["lesson", "exercise", "attempt", "exercises"];

pub fn validate(top: &Options, errors: &mut Vec<Diagnostic>) {
    let [lesson, exercise, attempt, exercises] = KEYS.map(|key| top.get(key));
    validate_lesson(&lesson, errors);
    validate_exercise(top, &exercise, errors);
    let held = Field::required("exercise", "", Control::Text, "The text of the exercise.");
    section(&attempt, &[text("name"), held], &[], errors);
    exercises.validate_control(&Control::list(Control::Text), errors);
}

fn validate_lesson(lesson: &Options, errors: &mut Vec<Diagnostic>) {
    section(lesson, &about(), &["stops", "tried"], errors);
    for stop in list(&lesson.get("stops"), errors) {
        validate_focus(&stop, text("title"), &["try"], errors);
        let to_try = stop.get("try");
        if to_try.setting.is_some() {
            validate_focus(&to_try, text("label"), &["changes", "checks"], errors);
            validate_changes(&to_try, errors);
            validate_checks(&to_try, errors);
        }
    }
    let tried = lesson.get("tried");
    section(&tried, &[number("stop")], &["changes"], errors);
    validate_changes(&tried, errors);
}

/// A stop or a `try`, which differ in their heading and in `others`.
fn validate_focus(it: &Options, heading: Field, others: &[&str], errors: &mut Vec<Diagnostic>) {
    let mut fields = Vec::from(["notes", "output", "table", "column", "task"].map(text));
    fields.extend([heading, number("row"), number("run"), number("turn")]);
    fields.push(field("play", Control::Flag));
    fields.push(field(
        "pane",
        Control::per_column(Columns::Offered, Control::Text),
    ));
    it.validate(&fields, others, errors);
    errors.extend(
        ["row", "run", "turn"]
            .map(|key| it.get(key).count(1, 1).err())
            .into_iter()
            .flatten(),
    );
    if it.get("output").is_set() && it.get("table").is_set() {
        errors.push(it.get("table").error("give an output or a table, not both"));
    }
    if it.get("column").is_set() && !it.get("row").is_set() {
        errors.push(
            it.get("column")
                .error("a column needs a row, to make a cell"),
        );
    }
}

fn validate_changes(holder: &Options, errors: &mut Vec<Diagnostic>) {
    for change in list(&holder.get("changes"), errors) {
        if change.get("file").is_set() {
            change.validate(&["file", "append", "text"].map(text), &[], errors);
        } else {
            let help = "Name the step to change, or else a task or a file.";
            let key = if change.get("task").is_set() {
                "task"
            } else {
                "step"
            };
            let step = Field::required(key, "", Control::Text, help);
            let unset = field("unset", Control::list(Control::Text));
            change.validate(&[step, unset], &["set"], errors);
            map(&change.get("set"), errors);
        }
    }
}

fn validate_exercise(top: &Options, exercise: &Options, errors: &mut Vec<Diagnostic>) {
    let mut fields = about();
    fields.push(text("id"));
    fields.extend(["exam", "withheld"].map(|key| field(key, Control::Flag)));
    let lists = ["editable", "forbid", "forbid_functions", "require", "hints"];
    fields.extend(lists.map(|key| field(key, Control::list(Control::Text))));
    section(exercise, &fields, &["points", "second", "solution"], errors);
    let points = exercise.get("points");
    if points.is_set() && Exercise::points_in(points.text()).is_none() {
        errors.push(points.error("the points must be a number from 0 to 1,000"));
    }
    let kinds = exercise
        .get("forbid")
        .items()
        .chain(exercise.get("require").items());
    let unknown = kinds.filter(|it| {
        kind_of_step(it.text())
            .or(kind_of_task(it.text()))
            .is_none()
    });
    errors.extend(unknown.map(|it| it.unknown("kind of step", kinds_of_step())));

    let second = exercise.get("second");
    let files = field(
        "files",
        Control::per_column(Columns::Offered, Control::Text),
    );
    section(&second, &[files], &["variables", "checks"], errors);
    for check in list(&second.get("checks"), errors) {
        let open = check.setting.map(without_seal);
        validate_check(
            &Options {
                setting: open.as_ref(),
                ..check
            },
            errors,
        );
    }
    map(&second.get("variables"), errors);
    let declared: Vec<_> = top.get("variables").entries().map(|it| it.0).collect();
    for (name, value) in second.get("variables").entries() {
        if !declared.iter().any(|known| names::same(known, name)) {
            errors.push(value.unknown_key("variable", name, declared.iter().copied()));
        }
    }

    let solution = exercise.get("solution");
    section(
        &solution,
        &[text("notes")],
        &["steps", "tasks", "persist"],
        errors,
    );
    for step in list(&solution.get("steps"), errors) {
        if !step.get("name").is_set() {
            errors.push(step.error("this step has no name"));
        }
    }
}

fn validate_checks(holder: &Options, errors: &mut Vec<Diagnostic>) {
    for check in list(&holder.get("checks"), errors) {
        validate_check(&check, errors);
    }
}

fn about() -> Vec<Field> {
    let levels = Control::choice(&Level::ALL.map(|level| (level.key(), level.title())));
    vec![text("topic"), field("level", levels), text("summary")]
}

fn field(key: &str, control: Control) -> Field {
    Field::optional(key, key, control, "")
}

fn text(key: &str) -> Field {
    field(key, Control::Text)
}

fn number(key: &str) -> Field {
    field(key, Control::Integer(None))
}

/// Holds a table to its form, if it is there.
fn section(it: &Options, fields: &[Field], others: &[&str], errors: &mut Vec<Diagnostic>) {
    if it.setting.is_some() {
        it.validate(fields, others, errors);
    }
}

fn list<'a>(it: &Options<'a>, errors: &mut Vec<Diagnostic>) -> Vec<Options<'a>> {
    if !matches!(it.setting, None | Some(Setting::List(_))) {
        errors.push(it.must_be("a list"));
    }
    it.items().collect()
}

fn map(it: &Options, errors: &mut Vec<Diagnostic>) {
    if !matches!(it.setting, None | Some(Setting::Map(_))) {
        errors.push(it.must_be("a table of names and values"));
    }
}
