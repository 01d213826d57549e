use super::prelude::*;
use crate::sql_text::fill_text;

pub const KIND: TaskKind = TaskKind {
    kind: "log",
    title: "Log",
    icon: "send",
    help: "Shows a message and some values. It stands for mail, logging and moving files, which are not done here.",
    known_as: ["Email task", "Send Mail Task", "Write to log"],
    holds: Holds::Nothing,
    example: r#"
[variables]
rows = 12

[[tasks]]
name = "Tell the team"
kind = "log"
message = "Would send mail"
values = [{ name = "Subject", value = "$$rows || ' rows came'" }]

[[checks]]
tasks = { "Tell the team" = "done" }
"#,
    fields: || {
        let value = [
            Field::required("name", "Name", Control::Text, "What the value is."),
            Field::required(
                "value",
                "Expression",
                Control::Expression,
                "It may read variables.",
            ),
        ];
        vec![
            Field::optional(
                "message",
                "Message",
                Control::Text,
                "${name} stands for a variable.",
            ),
            Field::optional(
                "values",
                "Values",
                Control::records(value),
                "What to show with it.",
            ),
        ]
    },
    start: |_| Vec::new(),
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check,
    rehearse: |_| Ok(()),
    advance,
};

fn check(task: &mut TaskContext) -> Result<String> {
    for item in task.option("values").items() {
        task::expression(&item.get("value"), &task.environment())?;
    }
    fill_text(&task.option("message"), &task.environment())
}

fn advance(task: &mut TaskContext) -> Result<Next> {
    let mut lines = vec![check(task)?];
    for item in task.option("values").items() {
        let value = task::value(&item.get("value"), &task.environment())?;
        lines.push(format!("{}: {value}", item.get("name").text()));
    }
    task.notes.message = Some(lines.join("\n").trim().into());
    Ok(Next::Done)
}

/// Its message and its values become a row.
pub fn lower(task: &mut LowerTask) -> Result<()> {
    let message = task.world.text(task.options, &task.option("message"))?;
    let mut row = plan::Select::default().adding("message", message);
    for item in task.option("values").items() {
        row = row.adding(item.get("name").text(), task.value(&item.get("value"))?);
    }
    task.define(row);
    Ok(())
}
