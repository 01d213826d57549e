//! Workflows and worklets: their tasks, and the links between those.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use regex_lite::Captures;
use rowplay_model::{Setting, names};

use super::{
    expressions::Why,
    flow::Job,
    repository::{Object, name_of, setting},
    session::Session,
    tasks::{self, Run, placeholder, task},
    variables::Variables,
};
use crate::{
    Result,
    draft::{Node, link},
    patterns::regex,
    xml::Element,
};

const MAX_DEPTH: usize = 15;
/// Of those that stand by themselves in one condition.
const MAX_STATUSES: usize = 50;

/// What a task instance has become.
struct Made {
    task: usize,
    steps: Range<usize>,
    is_enabled: bool,
}

/// A workflow or a worklet, while its tasks are made.
pub struct Workflow<'w, 'a> {
    job: &'w mut Job<'a>,
    holder: Object<'a>,
    variables: Variables<'a>,
    /// The name of the outermost.
    name: &'a str,
    inside: String,
    depth: usize,
    made: HashMap<String, Made>,
}

pub fn read<'a>(job: &mut Job<'a>, holder: Object<'a>) -> Result<()> {
    let (mut variables, name) = (Variables::default(), name_of(holder.element));
    variables.parameter_file = variables.file(setting([holder.element], "Parameter Filename"));
    let file = variables.parameter_file.clone().unwrap_or_default();
    variables
        .parameters
        .read(job.project, job.path, &file, name, "");
    variables
        .parameters
        .secrets()
        .for_each(|it| job.draft.secret(it));
    let (inside, made) = (String::new(), HashMap::new());
    Workflow {
        job,
        holder,
        variables,
        name,
        inside,
        depth: 0,
        made,
    }
    .tasks()
}

/// A session, with what an instance of it overrides, if it has one.
pub fn session<'a>(
    job: &mut Job<'a>,
    session: Object<'a>,
    instance: &'a Element,
    outer: &mut Variables<'a>,
    workflow: &str,
    inside: &str,
) -> Result<(usize, Range<usize>)> {
    let (name, wanted) = (name_of(instance), session.attribute("MAPPINGNAME"));
    let Some(mapping) = job.repository.find("MAPPING", wanted, session.folder) else {
        let why = format!("Its mapping, {wanted}, is not among these files.");
        return Ok((
            tasks::add(job, placeholder(name, "Session", &why, ""), inside)?,
            0..0,
        ));
    };
    let references = [instance, session.element].map(|it| it.first("CONFIGREFERENCE"));
    let config = job.repository.find(
        "CONFIG",
        references[1].attribute("REFOBJECTNAME"),
        session.folder,
    );
    let holders = [instance, session.element].into_iter().chain(references);
    let session = Session::new(holders.chain(config.map(|it| it.element)).collect());
    Run {
        name,
        mapping,
        session,
        outer,
        workflow,
    }
    .add(job, inside)
}

impl<'a> Workflow<'_, 'a> {
    fn tasks(mut self) -> Result<()> {
        let holder = self.holder.element;
        self.variables.define(holder.all("WORKFLOWVARIABLE"));
        let mut links: HashMap<_, Vec<_>> = HashMap::new();
        for link in holder.all("WORKFLOWLINK") {
            links
                .entry(link.attribute("TOTASK"))
                .or_default()
                .push(link);
        }
        let tested = holder
            .all("WORKFLOWLINK")
            .filter(|it| !it.attribute("CONDITION").is_empty());
        let tested: HashSet<_> = tested.map(|it| it.attribute("FROMTASK")).collect();
        for instance in in_order(holder, &links) {
            let links = links.get(name_of(instance)).map_or(&[][..], |it| it);
            if instance.attribute("TASKTYPE") == "Start" && !tested.contains(name_of(instance)) {
                continue;
            }
            let after: Result<Vec<_>, Why> = links
                .iter()
                .filter_map(|it| self.link(it).transpose())
                .collect();
            let is_enabled = instance.attribute("ISENABLED") != "NO";
            let (task, steps) = match &after {
                _ if !is_enabled => self.add(tasks::log(name_of(instance), "It is disabled."))?,
                Ok(_) => self.task(instance)?,
                Err(why) => self.add(placeholder(
                    name_of(instance),
                    instance.attribute("TASKTYPE"),
                    why,
                    "",
                ))?,
            };
            let unconditional = || {
                links
                    .iter()
                    .filter_map(|it| self.made.get(&it.attribute("FROMTASK").to_lowercase()))
            };
            let after = after.unwrap_or_else(|_| {
                unconditional()
                    .map(|it| link(&self.job.draft.tasks[it.task].name, "completion", ""))
                    .collect()
            });
            let needs_any = after.len() > 1 && instance.attribute("TREAT_INPUTLINK_AS_AND") == "NO";
            let node = &mut self.job.draft.tasks[task];
            node.set("after", Setting::List(after))
                .set_some("needs", if needs_any { "any" } else { "" });
            self.made.insert(
                name_of(instance).to_lowercase(),
                Made {
                    task,
                    steps,
                    is_enabled,
                },
            );
        }
        Ok(())
    }

    fn add(&mut self, task: Node) -> Result<(usize, Range<usize>)> {
        Ok((tasks::add(self.job, task, &self.inside)?, 0..0))
    }

    fn task(&mut self, instance: &'a Element) -> Result<(usize, Range<usize>)> {
        let (name, kind) = (name_of(instance), instance.attribute("TASKTYPE"));
        let tag = match kind {
            "Session" => "SESSION",
            "Worklet" => "WORKLET",
            _ => "TASK",
        };
        let Some(definition) =
            self.holder
                .find(self.job.repository, tag, instance.attribute("TASKNAME"))
        else {
            return self.add(placeholder(
                name,
                kind,
                "Its definition is not among these files.",
                "",
            ));
        };
        let task = match kind {
            "Session" => {
                return session(
                    self.job,
                    definition,
                    instance,
                    &mut self.variables,
                    self.name,
                    &self.inside,
                );
            }
            "Worklet" if self.depth < MAX_DEPTH => return self.worklet(instance, definition),
            "Command" => tasks::command(
                name,
                if tasks::pairs(instance).is_empty() {
                    &definition
                } else {
                    instance
                },
            ),
            "Email" => tasks::mail(self.job, &mut self.variables, name, &definition),
            "Worklet" => placeholder(name, kind, "Worklets nest too deep here.", ""),
            "Start" => tasks::log(name, "Started"),
            "Timer" | "Event Wait" | "Event Raise" => {
                tasks::log(name, "Would wait, or tell others to go on")
            }
            "Control"
                if ["Fail", "Abort"]
                    .iter()
                    .any(|it| setting([&*definition], "Control Option").starts_with(it)) =>
            {
                task(name, "fail")
                    .set("message", setting([&*definition], "Control Option"))
                    .clone()
            }
            "Assignment" | "Decision" => {
                let set = self.set(name, definition.element);
                set.unwrap_or_else(|why| placeholder(name, kind, &why, ""))
            }
            _ => placeholder(name, kind, "Rowplay has no task of this kind.", ""),
        };
        let added = self.add(task)?;
        self.job.draft.tasks[added.0].note = definition.attribute("DESCRIPTION").into();
        Ok(added)
    }

    fn worklet(&mut self, instance: &Element, holder: Object<'a>) -> Result<(usize, Range<usize>)> {
        let (group, _) = self.add(task(name_of(instance), "group"))?;
        let (first, inside) = (
            self.job.draft.steps.len(),
            self.job.draft.tasks[group].name.clone(),
        );
        let (variables, name, depth) = (self.variables.clone(), self.name, self.depth + 1);
        if instance.all("VALUEPAIR").next().is_some() {
            self.job.draft.tasks[group]
                .report("It shares the workflow's variables by name, and is assigned none.");
        }
        Workflow {
            job: self.job,
            holder,
            variables,
            name,
            inside,
            depth,
            made: HashMap::new(),
        }
        .tasks()?;
        Ok((group, first..self.job.draft.steps.len()))
    }

    fn set(&mut self, name: &str, definition: &Element) -> Result<Node, Why> {
        let mut values = Vec::new();
        for (variable, source) in tasks::pairs(definition) {
            let variable = self.variables.declare(&mut self.job.draft, variable);
            values.push((variable, self.expression(source)?.into()));
        }
        if definition.attribute("TYPE") == "Decision" {
            let source = Some(setting([definition], "Decision Name")).filter(|it| !it.is_empty());
            let variable = format!("{}_Condition", names::callable(name));
            self.variables
                .declare_own(&mut self.job.draft, &variable, 0);
            values.push((variable, self.condition(source.unwrap_or("TRUE"))?.into()));
        }
        Ok(match values.is_empty() {
            true => tasks::log(name, "It sets nothing."),
            false => task(name, "set")
                .set("values", Setting::Map(values))
                .clone(),
        })
    }

    /// A link with no condition is followed even after a failure.
    fn link(&mut self, element: &Element) -> Result<Option<Setting>, Why> {
        let status_test = regex!(
            r"(?is)^\s*\$(\w+)\.(?:PrevTask)?Status\s*=\s*(SUCCEEDED|FAILED)\s*(?:AND\b(.*))?$"
        );
        let (from, mut when) = (
            element.attribute("FROMTASK"),
            element.attribute("CONDITION"),
        );
        let Some(made) = self.made.get(&from.to_lowercase()) else {
            return Ok(None);
        };
        let (task, mut on) = (self.job.draft.tasks[made.task].name.clone(), "completion");
        let status = status_test
            .captures(when)
            .filter(|it| names::same(&it[1], from));
        let is_whole = !when.to_uppercase().split_whitespace().any(|it| it == "OR");
        if let Some(status) =
            status.filter(|_| is_whole && (made.is_enabled || when.contains("PrevTask")))
        {
            on = if names::same(&status[2], "FAILED") {
                "failure"
            } else {
                ""
            };
            when = status.get(3).map_or("", |it| it.as_str());
        }
        let when = match when.trim() {
            "" => String::new(),
            when => self.condition(when)?,
        };
        Ok(Some(link(&task, on, &when)))
    }

    /// A status is a number that is never 0, so one that stands by itself holds.
    fn condition(&mut self, source: &str) -> Result<String, Why> {
        let bare = regex!(
            r"(?i)((?:^|\b(?:AND|OR|NOT)\b)[\s(]*)(\$\w+\.(?:PrevTask)?Status)([\s)]*(?:$|\b(?:AND|OR)\b))"
        );
        let mut source = source.to_owned();
        for _ in 0..MAX_STATUSES {
            let Some(found) = bare.captures(&source) else {
                break;
            };
            let note = format!(
                "{} is compared with nothing, so it holds whatever the status is. Its author may have meant = SUCCEEDED.",
                &found[2]
            );
            self.job.draft.import_notes.push(note);
            source = bare.replace(&source, "${1}TRUE$3").into_owned();
        }
        self.expression(&source)
    }

    /// What is known about a task, such as `$s_load.TgtSuccessRows`, becomes a variable.
    fn expression(&mut self, source: &str) -> Result<String, Why> {
        let fact_or_status = regex!(
            r"(?i)'[^']*'|\$(\w+)\.(\w+)|\$*\b(SUCCEEDED|FAILED|DISABLED|NOTSTARTED|STARTED|STOPPED|ABORTED)\b"
        );
        let mut unknown = None;
        let replace = |found: &Captures| match (found.get(1), found.get(3)) {
            (Some(task), _) => self.fact(task.as_str(), &found[2]).unwrap_or_else(|| {
                unknown = Some(format!(
                    "It depends on {}, which a run does not keep.",
                    &found[0]
                ));
                String::new()
            }),
            (_, Some(status)) if !found[0].starts_with('$') => {
                format!("'{}'", status.as_str().to_uppercase())
            }
            _ => found[0].into(),
        };
        let source = fact_or_status.replace_all(source, replace).into_owned();
        unknown.map_or_else(
            || tasks::expression(self.job, &mut self.variables, &source),
            Err,
        )
    }

    fn fact(&mut self, name: &str, fact: &str) -> Option<String> {
        let (made, draft) = (self.made.get(&name.to_lowercase())?, &mut self.job.draft);
        let own = draft.tasks[made.task].name.clone();
        let counted = |kinds: &[&str]| {
            let steps = draft.steps[made.steps.clone()].iter();
            let steps =
                steps.filter(|it| kinds.contains(&&*it.kind) && !it.name.contains(" cache"));
            Vec::from_iter(steps.map(|it| (it.name.clone(), it.holder.clone())))
        };
        let counted = match &*fact.to_lowercase() {
            "condition" => return Some(format!("$${}_Condition", names::callable(name))),
            "starttime" | "endtime" => return Some("SYSDATE".into()),
            "status" if !made.is_enabled => return Some("'DISABLED'".into()),
            "status" | "prevtaskstatus" => {
                let variable = format!("{}_Status", names::callable(&own));
                let is_new = self.variables.declare_own(draft, &variable, "NOTSTARTED");
                for (on, status) in [("", "SUCCEEDED"), ("failure", "FAILED")]
                    .into_iter()
                    .filter(|_| is_new)
                {
                    let task = draft.task(
                        &format!("{own} {}", status.to_lowercase()),
                        "set",
                        &self.inside,
                    );
                    task.set(
                        "values",
                        Setting::map([(&*variable, format!("'{status}'").into())]),
                    );
                    task.set("after", Setting::list([link(&own, on, "")]));
                }
                return Some(format!("$${variable}"));
            }
            "tgtsuccessrows" => counted(&["table_output", "file_output"]),
            "srcsuccessrows" => counted(&["table_input", "file_input"]),
            _ => return None,
        };
        let mut counts = Vec::new();
        for (step, flow) in counted {
            let variable = format!("{}_rows", names::callable(&step));
            if self.variables.declare_own(draft, &variable, 0) {
                draft.flow = flow;
                let count = draft.step(&format!("{step} rows"), "set_variables", [&step]);
                count.set("values", Setting::map([(&*variable, "COUNT(*)".into())]));
            }
            counts.push(format!("$${variable}"));
        }
        Some(match &counts[..] {
            [] => "0".into(),
            [only] => only.clone(),
            _ => format!("({})", counts.join(" + ")),
        })
    }
}

/// Each task instance after those that it is linked from.
fn in_order<'a>(holder: &'a Element, links: &HashMap<&str, Vec<&'a Element>>) -> Vec<&'a Element> {
    let all: HashMap<_, _> = holder
        .all("TASKINSTANCE")
        .map(|it| (name_of(it), it))
        .collect();
    let mut waiting = Vec::from_iter(holder.all("TASKINSTANCE").rev().map(|it| (it, false)));
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    while let Some((instance, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(instance);
        } else if seen.insert(name_of(instance)) {
            let before = links.get(name_of(instance)).into_iter().flatten().rev();
            waiting.push((instance, true));
            waiting
                .extend(before.filter_map(|it| Some((*all.get(it.attribute("FROMTASK"))?, false))));
        }
    }
    order
}
