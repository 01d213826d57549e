use super::prelude::*;
use crate::sql_text::fill_text;

const UNEXPLAINED: &str = "the job was told to fail here";

pub const KIND: TaskKind = TaskKind {
    kind: "fail",
    title: "Fail",
    icon: "octagon-x",
    help: "Fails with a message. Put a condition on its link, to fail only when that holds.",
    known_as: [
        "Control task",
        "Script Task (TaskResult = Failure)",
        "Abort job",
    ],
    holds: Holds::Nothing,
    example: r#"
[variables]
rows = 0

[[tasks]]
name = "Count"
kind = "sql"
sql = "SELECT 12"
into = ["rows"]

[[tasks]]
name = "Nothing came"
kind = "fail"
after = [{ task = "Count", when = "$$rows < 10" }]
message = "only ${rows} rows came"

[[checks]]
tasks = { "Nothing came" = "skipped" }
"#,
    fields: || {
        vec![Field::optional(
            "message",
            "Message",
            Control::Text,
            "${name} stands for a variable.",
        )]
    },
    start: |_| Vec::new(),
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check: |task| message(task).map(|_| task.option("message").text().into()),
    rehearse: |_| Ok(()),
    advance: |task| Err(message(task)?.into()),
};

fn message(task: &TaskContext) -> Result<String> {
    match task.option("message") {
        message if message.is_set() => fill_text(&message, &task.environment()),
        _ => Ok(UNEXPLAINED.into()),
    }
}

pub fn lower(task: &mut LowerTask) -> Result<()> {
    let message = match task.option("message") {
        message if message.is_set() => task.world.text(task.options, &message)?,
        _ => Expr::text(UNEXPLAINED),
    };
    let fault = plan::Select::default().adding("fault", message);
    task.statements.push(plan::Statement::Require(fault.into()));
    Ok(())
}
