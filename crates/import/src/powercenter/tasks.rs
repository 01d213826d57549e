//! The tasks of a workflow that hold no others. A session may need several, and is then a group.

use std::{collections::HashMap, ops::Range};

use rowplay_model::Setting;

use super::{
    expressions::{Scope, Translator, Why},
    flow::{Flow, Job},
    graph::Graph,
    mapping,
    repository::{Object, name_of, number, setting},
    session::Session,
    variables::Variables,
};
use crate::{Result, draft::Node, project::file_name, xml::Element};

pub fn task(name: &str, kind: &str) -> Node {
    Node {
        name: name.into(),
        kind: kind.into(),
        ..Node::default()
    }
}

pub fn placeholder(name: &str, was: &str, why: &str, source: &str) -> Node {
    let mut task = task(name, "placeholder");
    task.set("was", was)
        .set("why", why)
        .set_some("source", source);
    task
}

pub fn log(name: &str, message: &str) -> Node {
    let mut task = task(name, "log");
    task.set("message", message);
    task
}

/// Adds a task under a name that is free, and gives its place.
pub fn add(job: &mut Job, task: Node, inside: &str) -> Result<usize> {
    if job.draft.tasks.len() >= 500 {
        return Err("a workflow may have 500 tasks, with those of its worklets".into());
    }
    let added = job.draft.task(&task.name, &task.kind, inside);
    (added.options, added.import_notes) = (task.options, task.import_notes);
    Ok(job.draft.tasks.len() - 1)
}

/// An expression that reads no row.
pub fn expression<'a>(
    job: &mut Job<'a>,
    variables: &mut Variables<'a>,
    source: &str,
) -> Result<String, Why> {
    let (draft, callees) = (&mut job.draft, &HashMap::new());
    let mut translator = Translator {
        draft,
        variables,
        callees,
        date_format: "",
        is_aggregate: false,
    };
    Ok(translator.translate(source.trim(), &Scope::new())?.0)
}

/// In the order in which they are carried out.
pub fn pairs(holder: &Element) -> Vec<(&str, &str)> {
    let mut pairs = Vec::from_iter(holder.all("VALUEPAIR"));
    pairs.sort_by_key(|it| number(it, "EXECORDER"));
    pairs
        .into_iter()
        .map(|it| (name_of(it), it.attribute("VALUE")))
        .collect()
}

/// A command's arguments may hold anything private, so only its program is shown.
pub fn command(name: &str, holder: &Element) -> Node {
    let program = |(_, command): (&str, &str)| {
        let first = file_name(command.split_whitespace().next().unwrap_or_default());
        first
            .chars()
            .take_while(|c| c.is_alphanumeric() || "._-".contains(*c))
            .collect::<String>()
    };
    let programs = Vec::from_iter(pairs(holder).into_iter().map(program)).join(", ");
    let mut task = log(
        name,
        format!("Would run a shell command: {programs}").trim_end_matches([':', ' ']),
    );
    task.report("No shell command is run.");
    task
}

pub fn mail<'a>(
    job: &mut Job<'a>,
    variables: &mut Variables<'a>,
    name: &str,
    mail: &Element,
) -> Node {
    let users = setting([mail], "Email User Name").split([',', ';']);
    users
        .filter(|it| !it.contains('$'))
        .for_each(|it| job.draft.secret(it));
    let [subject, text] =
        ["Email Subject", "Email Text"].map(|it| setting([mail], it).replace("\\n", "\n"));
    log(
        name,
        variables
            .text(
                &mut job.draft,
                &format!("Would send mail: {subject}\n{text}"),
            )
            .trim(),
    )
}

/// Copies variables between a workflow and a session or a worklet.
pub fn assignments<'a>(
    job: &mut Job<'a>,
    name: &str,
    holder: &Element,
    to: &mut Variables<'a>,
    from: &mut Variables<'a>,
) -> Option<Node> {
    let mut values = Vec::new();
    for (target, source) in pairs(holder) {
        let (target, source) = (
            to.declare(&mut job.draft, target),
            from.declare(&mut job.draft, source),
        );
        values.extend((target != source).then(|| (target, format!("$${source}").into())));
    }
    let mut task = task(name, "set");
    (!values.is_empty()).then(|| task.set("values", Setting::Map(values)).clone())
}

/// A mapping, and how it is run.
pub struct Run<'r, 'a> {
    pub name: &'r str,
    pub mapping: Object<'a>,
    pub session: Session<'a>,
    /// Those of the workflow.
    pub outer: &'r mut Variables<'a>,
    pub workflow: &'r str,
}

impl<'a> Run<'_, 'a> {
    /// Adds its task, and gives the place of that and of its steps.
    pub fn add(mut self, job: &mut Job<'a>, inside: &str) -> Result<(usize, Range<usize>)> {
        let (name, first_step) = (self.name, job.draft.steps.len());
        let graph = Graph::new(self.mapping, job.repository)?;
        let mut variables = self.variables(job, &graph);
        mapping::keep_databases_apart(job, &graph, &self.session);
        let mut parts = Vec::from_iter(self.component(
            job,
            &mut variables,
            "Pre-session command",
            "command before",
        ));
        if let Some(holder) = self.session.component("Pre-session variable assignment") {
            parts.extend(assignments(
                job,
                &format!("{name} variables in"),
                holder,
                &mut variables,
                self.outer,
            ));
        }
        let mut flows = Vec::new();
        for instances in mapping::flows(&graph, &self.session) {
            // Its task has no name yet.
            job.draft.flow = format!("\0{}", job.draft.steps.len());
            let first = job.draft.steps.len();
            let mut flow = Flow::new(job, &mut variables, &graph, &self.session);
            mapping::steps(&mut flow, &instances)?;
            let script = |when, (database, sql): (String, String)| {
                task(&format!("{name} {when}"), "sql")
                    .set("connection", database)
                    .set("sql", sql)
                    .clone()
            };
            let Flow { before, after, .. } = flow;
            parts.extend(before.into_iter().map(|it| script("pre-SQL", it)));
            flows.push((parts.len(), first..job.draft.steps.len()));
            parts.push(task(name_of(&self.mapping), "flow"));
            parts.extend(after.into_iter().map(|it| script("post-SQL", it)));
        }
        if let Some(holder) = self
            .session
            .component("Post-session success variable assignment")
        {
            parts.extend(assignments(
                job,
                &format!("{name} variables out"),
                holder,
                self.outer,
                &mut variables,
            ));
        }
        parts.extend(self.component(
            job,
            &mut variables,
            "Post-session success command",
            "command after",
        ));
        parts.extend(self.component(job, &mut variables, "Success Email", "mail"));

        let whole = add(
            job,
            task(name, if parts.len() == 1 { "flow" } else { "group" }),
            inside,
        )?;
        let (group, mut places) = (job.draft.tasks[whole].name.clone(), Vec::new());
        for part in parts
            .into_iter()
            .filter(|_| job.draft.tasks[whole].kind == "group")
            .collect::<Vec<_>>()
        {
            places.push(add(job, part, &group)?);
        }
        for (part, steps) in flows {
            let flow = job.draft.tasks[*places.get(part).unwrap_or(&whole)]
                .name
                .clone();
            job.draft.steps[steps]
                .iter_mut()
                .for_each(|it| it.holder.clone_from(&flow));
        }
        job.draft.tasks[whole].note = self.mapping.attribute("DESCRIPTION").replace("\r\n", "\n");
        if self.mapping.attribute("ISVALID") == "NO" {
            job.draft.tasks[whole]
                .report("PowerCenter has marked its mapping as not valid, and would not run it.");
        }
        if ["Failure Email", "Post-session failure command"]
            .iter()
            .any(|it| self.session.component(it).is_some())
        {
            job.draft.tasks[whole].report("The mail or the command for when it fails is left out.");
        }
        Ok((whole, first_step..job.draft.steps.len()))
    }

    fn variables(&self, job: &mut Job<'a>, graph: &Graph<'a>) -> Variables<'a> {
        let mut variables = Variables::new(self.outer.parameters.clone());
        let file = self
            .outer
            .file(self.session.own("Parameter Filename"))
            .or(self.outer.parameter_file.clone());
        variables.parameters.read(
            job.project,
            job.path,
            &file.unwrap_or_default(),
            self.workflow,
            self.name,
        );
        variables
            .parameters
            .secrets()
            .for_each(|it| job.draft.secret(it));
        for holder in &graph.holders {
            variables.define(holder.all("MAPPINGVARIABLE"));
            variables.study(holder);
        }
        variables.set_constant("$PMMappingName", name_of(&self.mapping));
        variables.set_constant("$PMSessionName", self.name);
        for instance in &graph.instances {
            variables.set_constant(
                &format!("$PM{}@TableName", instance.name),
                name_of(&instance.definition),
            );
        }
        variables
    }

    fn component(
        &mut self,
        job: &mut Job<'a>,
        variables: &mut Variables<'a>,
        ty: &str,
        suffix: &str,
    ) -> Option<Node> {
        let (component, name) = (
            self.session.component(ty)?,
            format!("{} {suffix}", self.name),
        );
        let reusable = || {
            job.repository.find(
                "TASK",
                component.attribute("REFOBJECTNAME"),
                self.mapping.folder,
            )
        };
        let task = component
            .all("TASK")
            .next()
            .or_else(|| Some(reusable()?.element))?;
        match ty.ends_with("Email") {
            true => Some(mail(job, variables, &name, task)),
            false => Some(command(&name, task)).filter(|_| !pairs(task).is_empty()),
        }
    }
}
