//! What one canvas holds: the steps of a flow, or the tasks of a job, a loop or a group.

use rowplay_model::{Link, On, OutputRef, Pipeline, Place, Setting, Step, Task, names};

/// The engine refuses a pipeline with more steps, and a link that holds one must not hang the page.
pub const MOST_STEPS: usize = 500;

/// Which of a pipeline's canvases. The name is that of the task which is open, if any is.
#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    Steps(String),
    Tasks(String),
}

impl Default for Level {
    fn default() -> Level {
        Level::Steps(String::new())
    }
}

impl Level {
    pub fn top(pipeline: &Pipeline) -> Level {
        match pipeline.is_job() {
            true => Level::Tasks(String::new()),
            false => Level::default(),
        }
    }

    pub fn of_step(pipeline: &Pipeline, step: Step) -> Level {
        Level::Steps(pipeline.flow_of(step).map_or("", Task::name).into())
    }

    /// A sub-flow stands on no canvas, and so goes with its own.
    pub fn of_task(pipeline: &Pipeline, task: Task) -> Level {
        match task.is_subflow() {
            true => Level::inside(task),
            false => Level::Tasks(pipeline.ancestry(task).nth(1).map_or("", Task::name).into()),
        }
    }

    pub fn inside(task: Task) -> Level {
        match task.is_flow() || task.is_subflow() {
            true => Level::Steps(task.name().into()),
            false => Level::Tasks(task.name().into()),
        }
    }

    pub fn has_tasks(&self) -> bool {
        matches!(self, Level::Tasks(_))
    }

    pub fn name(&self) -> &str {
        let (Level::Steps(name) | Level::Tasks(name)) = self;
        name
    }

    /// The task that is open.
    pub fn task<'a>(&self, pipeline: &'a Pipeline) -> Option<Task<'a>> {
        Some(self.name())
            .filter(|it| !it.is_empty())
            .and_then(|it| pipeline.task(it))
    }
}

pub struct Board<'a> {
    pub has_tasks: bool,
    /// In file order.
    pub members: Vec<Member<'a>>,
}

/// A step or a task.
pub struct Member<'a> {
    pub name: &'a str,
    pub settings: &'a Setting,
    /// Among all the pipeline's steps, or all its tasks.
    pub index: usize,
    /// A step's inputs, or a task's links, each from the [`port`] of its outcome.
    pub sources: Vec<OutputRef<'a>>,
}

impl Member<'_> {
    pub fn position(&self) -> Option<(f64, f64)> {
        self.settings.get("at")?.as_position()
    }
}

/// The name of the output that a task's links on this outcome leave from.
pub fn port(on: On) -> &'static str {
    match on {
        On::Success => "",
        _ => on.key(),
    }
}

impl<'a> Board<'a> {
    pub fn new(pipeline: &'a Pipeline, level: &Level) -> Board<'a> {
        let mut members = Vec::new();
        let mut add = |index, settings: &'a Setting, sources| {
            let name = settings.text_of("name");
            members.push(Member {
                name,
                settings,
                index,
                sources,
            });
        };
        if level.has_tasks() {
            for (index, task) in pipeline.tasks().enumerate().take(MOST_STEPS) {
                let source = |it: Link<'a>| OutputRef {
                    step: it.task,
                    output: port(it.on),
                };
                if Level::of_task(pipeline, task) == *level {
                    add(
                        index,
                        task.settings,
                        pipeline.links(index).into_iter().map(source).collect(),
                    );
                }
            }
        } else {
            for (index, step) in pipeline.steps().enumerate().take(MOST_STEPS + 1) {
                if Level::of_step(pipeline, step) == *level {
                    add(index, step.settings, step.from().collect());
                }
            }
        }
        Board {
            has_tasks: level.has_tasks(),
            members,
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.members
            .iter()
            .position(|it| names::same(it.name, name))
    }

    /// By its number, which holds even when its name does not.
    pub fn place(&self, member: &Member) -> Place {
        let list = if self.has_tasks { "tasks" } else { "steps" };
        Place::top().join(list).join(member.index)
    }
}
