//! How a job's tasks hold and follow each other, and the order in which they run.

use rowplay_model::{
    Diagnostic, Link, On, Pipeline, Place, Step, Task,
    form::{Control, Field, Holds},
    names,
};

use crate::{
    flow::Flow,
    options::Options,
    steps::{self, LoadSteps},
    task::Behaviour,
    tasks,
};

const MAX_DEPTH: usize = 20;

pub struct Job<'a> {
    /// In file order.
    pub tasks: Vec<TaskNode<'a>>,
    /// The tasks that nothing holds, in the order in which they run.
    pub top: Vec<usize>,
    /// The steps that are in no flow, each with its error.
    pub strays: Flow<'a>,
}

pub struct TaskNode<'a> {
    pub task: Task<'a>,
    pub options: Options<'a>,
    pub holds: Holds,
    pub behaviour: &'static Behaviour,
    /// The tasks that it holds, in the order in which they run.
    pub inside: Vec<usize>,
    pub flow: Option<Flow<'a>>,
    /// Each link, with the task that it comes from and its `when` option.
    pub links: Vec<(Link<'a>, usize, Options<'a>)>,
    /// What is wrong with its name, kind, links or the form of its options.
    pub errors: Vec<Diagnostic>,
}

impl<'a> Job<'a> {
    /// The steps among `open_ends` may wait for an input.
    pub fn new(pipeline: &'a Pipeline, load: LoadSteps, open_ends: &[String]) -> Job<'a> {
        let node = |(index, task): (usize, Task<'a>)| {
            let is_in = |step: Step| pipeline.is_in(step, task);
            let mut flow = task.is_flow().then(|| Flow::new(pipeline, &is_in, load));
            flow.iter_mut().for_each(|flow| flow.let_wait(open_ends));
            TaskNode {
                flow,
                ..TaskNode::new(pipeline, index, task)
            }
        };
        let mut job = Job {
            tasks: pipeline.tasks().enumerate().map(node).collect(),
            top: Vec::new(),
            strays: Flow::new(pipeline, &|step| pipeline.flow_of(step).is_none(), load),
        };
        for node in job
            .strays
            .nodes
            .iter_mut()
            .filter(|it| it.callers.is_empty())
        {
            node.errors = vec![no_flow(pipeline, node.step)];
        }
        let parents = Vec::from_iter((0..job.tasks.len()).map(|index| job.parent(index)));
        for index in 0..job.tasks.len() {
            job.link(pipeline, index, &parents);
        }
        job.top = job.schedule(None, &parents);
        for index in 0..job.tasks.len() {
            job.tasks[index].inside = job.schedule(Some(index), &parents);
        }
        job
    }

    /// Every task, each ahead of those that it holds and those that follow it.
    pub fn in_order(&self) -> Vec<&TaskNode<'a>> {
        let (mut all, mut ahead) = (Vec::new(), Vec::from_iter(self.top.iter().rev()));
        while let Some(next) = ahead.pop() {
            all.push(&self.tasks[*next]);
            ahead.extend(self.tasks[*next].inside.iter().rev());
        }
        all
    }

    fn find(&self, name: &str) -> Option<usize> {
        let mut all = self.tasks.iter();
        all.position(|it| {
            !name.is_empty() && !it.task.is_subflow() && names::same(it.task.name(), name)
        })
    }

    /// A task whose `inside` is wrong stands at the top, with its error.
    fn parent(&mut self, index: usize) -> Option<usize> {
        let option = self.tasks[index].options.get("inside");
        option.optional_text()?;
        let is_container = |it: &TaskNode| matches!(it.holds, Holds::Tasks | Holds::Loop);
        let above = |task: &usize| self.find(self.tasks[*task].task.inside());
        let error = match above(&index).filter(|it| is_container(&self.tasks[*it])) {
            None => {
                let containers = self.tasks.iter().filter(|it| is_container(it));
                option.unknown("loop or group", containers.map(|it| it.task.name()))
            }
            Some(parent) => match std::iter::successors(Some(parent), above).nth(MAX_DEPTH) {
                None => return Some(parent),
                Some(_) => option.error(format!(
                    "it is inside itself, or more than {MAX_DEPTH} deep"
                )),
            },
        };
        self.tasks[index].errors.push(error);
        None
    }

    fn link(&mut self, pipeline: &'a Pipeline, index: usize, parents: &[Option<usize>]) {
        let after = self.tasks[index].options.get("after");
        let is_sibling = |other: &usize| *other != index && parents[*other] == parents[index];
        let mut entries = after.items();
        for link in pipeline.links(index) {
            let entry = entries.next().unwrap_or_else(|| after.clone());
            let error = match self.find(link.task) {
                Some(from) if is_sibling(&from) => {
                    self.tasks[index]
                        .links
                        .push((link, from, entry.get("when")));
                    continue;
                }
                // The form's check, or the other task's, has said so.
                _ if !entry.get("task").is_set() => continue,
                Some(from) if from == index => {
                    entry.get("task").error("a task cannot come after itself")
                }
                Some(_) => entry
                    .get("task")
                    .error(format!(
                        "\"{}\" is not in the same loop or group",
                        link.task
                    ))
                    .hint("link the loop or the group itself"),
                None => {
                    let siblings = (0..parents.len()).filter(is_sibling);
                    entry
                        .get("task")
                        .unknown("task", siblings.map(|it| self.tasks[it].task.name()))
                }
            };
            self.tasks[index].errors.push(error);
        }
    }

    /// What a container holds, in file order as far as the links allow.
    fn schedule(&mut self, container: Option<usize>, parents: &[Option<usize>]) -> Vec<usize> {
        let mut left = Vec::from_iter(
            (0..parents.len())
                .filter(|it| parents[*it] == container && !self.tasks[*it].task.is_subflow()),
        );
        let mut order = Vec::new();
        while !left.is_empty() {
            let awaited = |task: &usize| {
                self.tasks[*task]
                    .links
                    .iter()
                    .map(|it| it.1)
                    .find(|from| left.contains(from))
            };
            let next = left.iter().copied().find(|it| awaited(it).is_none());
            let next = next.unwrap_or_else(|| {
                // Every task that is left waits for another, so following them ends in a circle.
                std::iter::successors(Some(left[0]), awaited)
                    .nth(left.len())
                    .unwrap_or(left[0])
            });
            if awaited(&next).is_some() {
                let node = &mut self.tasks[next];
                let error = node
                    .options
                    .get("after")
                    .error("its links go round in a circle");
                node.errors
                    .push(error.hint("to repeat tasks, put them inside a While"));
                node.links.clear();
            }
            left.retain(|it| *it != next);
            order.push(next);
        }
        order
    }
}

fn no_flow(pipeline: &Pipeline, step: Step) -> Diagnostic {
    let option = Options::new(step.settings, step.place()).get("flow");
    let flows = pipeline.tasks().filter(|it| it.is_flow()).map(Task::name);
    if option.is_set() {
        return option.unknown("flow", flows);
    }
    let error = option
        .error("this step is in no flow")
        .hint("in a job, each step names a task of the kind flow");
    let put = |error: Diagnostic, flow| {
        error.fix_by_setting(format!("Put it in {flow}"), option.place.clone(), flow)
    };
    flows.take(3).fold(error, put)
}

/// The options that every task has, beside `name`, `kind` and `at`.
fn common_fields(task: Task) -> Vec<Field> {
    let field = |key, control| Field::optional(key, key, control, "");
    if task.is_subflow() {
        return vec![field("note", Control::Text), steps::import_notes_field()];
    }
    let link = [
        Field::required(
            "task",
            "Task",
            Control::Task,
            "Name the task that it comes after.",
        ),
        field(
            "on",
            Control::choice(&On::ALL.map(|it| (it.key(), it.key()))),
        ),
        field("when", Control::Expression),
    ];
    vec![
        field("inside", Control::Text),
        field("after", Control::records(link)),
        field("needs", Control::choice(&[("all", "all"), ("any", "any")])),
        field("note", Control::Text),
        steps::import_notes_field(),
        steps::dialect_field(),
    ]
}

impl<'a> TaskNode<'a> {
    pub fn new(pipeline: &Pipeline, index: usize, task: Task<'a>) -> TaskNode<'a> {
        let (name, mut earlier) = (task.name(), pipeline.tasks().take(index));
        let flaw = match name {
            "" => Some("this task has no name".into()),
            _ if earlier.any(|it| names::same(it.name(), name)) => {
                Some(format!("there is a task \"{name}\" already"))
            }
            _ => None,
        };
        // A task whose name does not lead to it is known by its number.
        let place = flaw
            .as_ref()
            .map_or(task.place(), |_| Place::top().join("tasks").join(index));
        let options = Options::new(task.settings, place);
        let mut errors = Vec::from_iter(flaw.map(|flaw| {
            let free = pipeline.free_task_name(if name.is_empty() { "Task" } else { name });
            let option = options.get("name");
            option
                .error(flaw)
                .fix_by_setting(format!("Name it {free}"), option.place, free)
        }));
        let kind = tasks::find(task.kind());
        match kind {
            Some(kind) => options.validate(
                &[(kind.fields)(), common_fields(task)].concat(),
                &["name", "kind", "at"],
                &mut errors,
            ),
            None => errors.push(options.get("kind").unknown("kind of task", tasks::kinds())),
        }
        if options.get("at").is_set() && task.position().is_none() {
            errors.push(options.get("at").must_be("two numbers, [x, y]"));
        }
        TaskNode {
            task,
            options,
            holds: kind.map_or(Holds::Nothing, |kind| kind.holds),
            behaviour: tasks::behaviour(task.kind()).unwrap_or(&Behaviour::HOLDER),
            inside: Vec::new(),
            flow: None,
            links: Vec::new(),
            errors,
        }
    }
}
