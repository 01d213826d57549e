use super::prelude::*;
use crate::steps::fields;

pub const KIND: TaskKind = TaskKind {
    kind: rowplay_model::Pipeline::PLACEHOLDER,
    title: "Placeholder",
    icon: "circle-dashed",
    help: "Stands for a task that cannot be run here, and stops the job until you pass over it or replace it.",
    known_as: ["Command task", "Execute Process Task", "Shell"],
    holds: Holds::Nothing,
    example: r#"
[[tasks]]
name = "Unpack"
kind = "placeholder"
was = "Execute Process Task"
source = "unzip sales.zip"
pass = true

[[checks]]
tasks = { Unpack = "done" }
"#,
    fields: || fields::placeholder("Pass over it", "It succeeds, and does nothing."),
    start: |_| Vec::new(),
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check: |task| Ok(task.option("was").text().into()),
    rehearse: |_| Ok(()),
    advance: |task| {
        fields::placeholder_stop(task.options, "Pass over it").map_or(Ok(()), Err)?;
        let warning = fields::placeholder_passed(task.options);
        task.notes.warnings.push(warning.at(&task.options.place));
        Ok(Next::Done)
    },
};

pub fn lower(task: &mut LowerTask) -> Result<()> {
    if fields::placeholder_stop(task.options, "Pass over it").is_some() {
        return Err(
            "it stands for a task that cannot be run here; replace it, or pass over it".into(),
        );
    }
    task.lines
        .push(fields::placeholder_passed(task.options).message.clone());
    Ok(())
}
