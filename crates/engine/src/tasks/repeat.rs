use rowplay_model::{Pipeline, Task};

use super::prelude::*;
use crate::task::MAX_TURNS;

pub const KIND: TaskKind = TaskKind {
    kind: "while",
    title: "While",
    icon: "rotate-cw",
    help: "Runs the tasks inside it again and again, while a condition holds.",
    known_as: [
        "Decision task, and a restart",
        "For Loop Container",
        "Simple evaluation, and a hop back",
    ],
    holds: Holds::Loop,
    example: r#"
[variables]
day = 1

[databases.main]
setup = "CREATE TABLE Days (DAY_NO INT)"

[[tasks]]
name = "Each day"
kind = "while"
condition = "$$day <= 2"

[[tasks]]
name = "Add it"
kind = "sql"
inside = "Each day"
sql = "INSERT INTO Days VALUES (${day})"

[[tasks]]
name = "Next day"
kind = "set"
inside = "Each day"
values = { day = "$$day + 1" }

[[checks]]
table = "Days"
expect = """
DAY_NO
1
2
"""
"#,
    fields: || {
        let help =
            "It is tested before each turn. A task inside must change a variable that it reads.";
        vec![Field::required(
            "condition",
            "Condition",
            Control::Expression,
            help,
        )]
    },
    start: |_| Vec::new(),
};

pub const BEHAVIOUR: Behaviour = Behaviour {
    check: |task| {
        let condition = task.option("condition");
        task::condition(&condition, &task.environment()).map(|_| condition.text().into())
    },
    rehearse: |_| Ok(()),
    advance,
};

fn advance(task: &mut TaskContext) -> Result<Next> {
    let (condition, environment) = (task.option("condition"), task.environment());
    if !task::holds(&condition, &environment)? {
        return Ok(Next::Done);
    }
    let (values, most) = (
        task::values_in(condition.text(), &environment),
        names::grouped(MAX_TURNS),
    );
    let read = task::variables_in(condition.text(), &environment);
    let is_read = |name: &str| read.iter().any(|(own, _)| names::same(own, name));
    if task.turn == 1 && !can_end(task.pipeline(), task.world.task, &is_read) {
        let error = format!(
            "nothing inside the loop changes this, so it would pass the limit of {most} turns"
        );
        return Err(condition
            .error(error)
            .hint("put a Set task inside, which changes a variable that the condition reads"));
    } else if task.turn == MAX_TURNS {
        return Err(condition.error(format!(
            "this still holds at the limit of {most} turns, where {values}"
        )));
    }
    Ok(Next::Inside(values))
}

/// Whether anything inside the container may set one of the variables, or is there to fail.
fn can_end(pipeline: &Pipeline, container: &str, is_read: &dyn Fn(&str) -> bool) -> bool {
    let sets = |settings: &Setting| {
        let into = settings
            .get("into")
            .into_iter()
            .flat_map(Setting::items)
            .filter_map(Setting::as_text);
        let values = settings
            .get("values")
            .into_iter()
            .flat_map(Setting::entries);
        into.chain(values.map(|(name, _)| name.as_str()))
            .any(is_read)
            || settings.to_string().to_uppercase().contains("VARIABLE(")
    };
    let steps_set = |task: Task| {
        pipeline
            .steps()
            .any(|step| pipeline.flow_of(step) == Some(task) && sets(step.settings))
    };
    let mut inside = pipeline
        .tasks()
        .filter(|task| names::same(task.inside(), container));
    inside.any(|task| {
        names::same(task.kind(), super::fail::KIND.kind)
            || sets(task.settings)
            || steps_set(task)
            || can_end(pipeline, task.name(), is_read)
    })
}

/// It takes as many turns as it did on the pipeline's own data.
pub fn lower(task: &mut LowerTask) -> Result<()> {
    let holds = task
        .world
        .condition(task.options, &task.option("condition"))?;
    let truth = match task.turn < task.turns.len() {
        true => holds,
        false => holds.is_not_true(),
    };
    let turns = names::count(task.turns.len(), "turn");
    let what = format!("\"{}\" takes {turns}", task.world.sample.task);
    task.world.variables.rely_on(truth, &what);
    Ok(())
}
