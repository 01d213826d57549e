//! A job's tasks, as the file has them. What is missing or malformed reads as empty.

use crate::{Pipeline, Place, Setting, Step, names};

/// One entry of `[[tasks]]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task<'a> {
    pub settings: &'a Setting,
}

impl<'a> Task<'a> {
    /// The kind of task that runs steps.
    pub const FLOW: &'static str = "flow";
    /// The kind that only defines steps, for other steps to call.
    pub const SUBFLOW: &'static str = "subflow";
    /// The kinds of step at a sub-flow's two ends.
    pub const SUBFLOW_INPUT: &'static str = "subflow_input";
    pub const SUBFLOW_OUTPUT: &'static str = "subflow_output";
    const LOOPS: [&'static str; 2] = ["for_each", "while"];

    pub fn name(self) -> &'a str {
        self.settings.text_of("name")
    }

    pub fn kind(self) -> &'a str {
        self.settings.text_of("kind")
    }

    pub fn is_flow(self) -> bool {
        names::same(self.kind(), Task::FLOW)
    }

    pub fn is_subflow(self) -> bool {
        names::same(self.kind(), Task::SUBFLOW)
    }

    /// The loop or group that holds it; empty at the top of the job.
    pub fn inside(self) -> &'a str {
        self.settings.text_of("inside")
    }

    /// Whether one of its links is enough.
    pub fn needs_any(self) -> bool {
        names::same(self.settings.text_of("needs"), "any")
    }

    /// Where it is on the canvas, if it was placed.
    pub fn position(self) -> Option<(f64, f64)> {
        self.settings.get("at")?.as_position()
    }

    pub fn place(self) -> Place {
        Place::task(self.name())
    }
}

/// What must have happened before a task runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link<'a> {
    pub task: &'a str,
    pub on: On,
    /// A condition, or nothing.
    pub when: &'a str,
}

impl Link<'_> {
    /// As an entry of `after`.
    pub fn to_setting(self) -> Setting {
        let mut entries = vec![("task", self.task.into())];
        entries.extend((self.on != On::Success).then(|| ("on", self.on.key().into())));
        entries.extend((!self.when.is_empty()).then(|| ("when", self.when.into())));
        Setting::map(entries)
    }
}

/// How the earlier task of a [`Link`] must have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum On {
    #[default]
    Success,
    Failure,
    Completion,
}

impl On {
    pub const ALL: [On; 3] = [On::Success, On::Failure, On::Completion];

    /// As a pipeline file spells it.
    pub fn key(self) -> &'static str {
        match self {
            On::Success => "success",
            On::Failure => "failure",
            On::Completion => "completion",
        }
    }
}

impl Pipeline {
    /// Whether it has tasks to run. If not, it is one flow.
    pub fn is_job(&self) -> bool {
        self.tasks().any(|task| !task.is_subflow())
    }

    pub fn tasks(&self) -> impl ExactSizeIterator<Item = Task<'_>> + DoubleEndedIterator + Clone {
        let tasks = self.settings.get("tasks").map_or(&[][..], Setting::items);
        tasks.iter().map(|settings| Task { settings })
    }

    pub fn task(&self, name: &str) -> Option<Task<'_>> {
        self.tasks().find(|task| names::same(task.name(), name))
    }

    pub fn task_index(&self, name: &str) -> Option<usize> {
        self.settings.get("tasks")?.position(name)
    }

    /// The links of the task at this index. Without `after`, that is the success of the task above
    /// it in its container.
    pub fn links(&self, index: usize) -> Vec<Link<'_>> {
        let Some(task) = self.tasks().nth(index).filter(|it| !it.is_subflow()) else {
            return Vec::new();
        };
        let Some(after) = task.settings.get("after") else {
            let mut above = self.tasks().take(index).rev();
            let above = above
                .find(|other| !other.is_subflow() && names::same(other.inside(), task.inside()));
            let (on, when) = (On::Success, "");
            return Vec::from_iter(above.map(Task::name).map(|task| Link { task, on, when }));
        };
        let links = after.items().iter().map(|link| {
            let is_it = |on: &On| names::same(on.key(), link.text_of("on"));
            Link {
                task: link.text_of("task"),
                on: On::ALL.into_iter().find(is_it).unwrap_or_default(),
                when: link.text_of("when"),
            }
        });
        links.collect()
    }

    /// The task that a step is in: the one that it names, or else the only flow.
    pub fn flow_of(&self, step: Step) -> Option<Task<'_>> {
        let mut flows = self.tasks().filter(|task| task.is_flow());
        match step.settings.text_of("flow") {
            "" => flows.next().filter(|_| flows.next().is_none()),
            name => self.task(name).filter(|it| it.is_flow() || it.is_subflow()),
        }
    }

    pub fn steps_in<'a>(&'a self, task: Task<'a>) -> impl Iterator<Item = Step<'a>> {
        self.steps().filter(move |step| self.is_in(*step, task))
    }

    pub fn is_in(&self, step: Step, flow: Task) -> bool {
        // This spares most steps a search through the tasks.
        let named = step.settings.text_of("flow");
        (named.is_empty() || names::same(named, flow.name()))
            && self
                .flow_of(step)
                .is_some_and(|it| std::ptr::eq(it.settings, flow.settings))
    }

    /// The sub-flow that a step calls, if it is such a step and names one.
    pub fn called_by(&self, step: Step) -> Option<Task<'_>> {
        let name =
            names::same(step.kind(), Task::SUBFLOW).then(|| step.settings.text_of("subflow"));
        self.task(name?).filter(|it| it.is_subflow())
    }

    /// Each step that calls a sub-flow, with that sub-flow.
    pub fn calls(&self) -> impl Iterator<Item = (Step<'_>, Task<'_>)> {
        self.steps()
            .filter_map(|it| Some((it, self.called_by(it)?)))
    }

    /// The names of the steps at which rows leave a sub-flow.
    pub fn outputs_of<'a>(&'a self, subflow: Task) -> Vec<&'a str> {
        let is_own = |step: &Step| {
            names::same(step.kind(), Task::SUBFLOW_OUTPUT)
                && names::same(step.settings.text_of("flow"), subflow.name())
        };
        self.steps().filter(is_own).map(Step::name).collect()
    }

    /// The task itself, and then each loop or group that it is inside, the innermost first.
    pub fn ancestry<'a>(&'a self, task: Task<'a>) -> impl Iterator<Item = Task<'a>> {
        let holder = |it: &Task| self.task(it.inside()).filter(|_| !it.inside().is_empty());
        std::iter::successors(Some(task), holder).take(self.tasks().len())
    }

    /// The innermost loop that the task is, or is inside.
    pub fn loop_around<'a>(&'a self, task: Task<'a>) -> Option<Task<'a>> {
        self.ancestry(task)
            .find(|it| Task::LOOPS.iter().any(|kind| names::same(kind, it.kind())))
    }

    /// `base`, or `base 2` and so on: a name that no task has yet.
    pub fn free_task_name(&self, base: &str) -> String {
        names::free(base, |name| self.task(name).is_some())
    }
}
