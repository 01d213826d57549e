//! The control flow: containers, their tasks, and the packages that those call.

// Each module uses only those above it.
mod links;
mod task;

mod bulk;
mod chores;
mod loops;

mod statements;

use std::mem;

use rowplay_model::{Setting, names};

pub use statements::declare_identities;
use task::Task;

use super::{
    dts::is_true,
    flow,
    order::in_order,
    reader::{Outcome, Package, Reader, settings, size},
};
use crate::{Result, patterns::words, xml::Element};

const MAX_TASKS: usize = 500;
const MAX_CALLS: usize = 10;

/// Adds the tasks of a package, a sequence or a loop.
pub fn contents(reader: &mut Reader, container: &Element, inside: &str) -> Result<()> {
    let tasks = container.list("Executable");
    let links = links::of(container, &tasks);
    let before = Vec::from_iter(
        links
            .iter()
            .map(|all| Vec::from_iter(all.iter().map(|it| it.from))),
    );
    let positions = Vec::from_iter(tasks.iter().map(|it| reader.package.canvas.task(it)));
    let order = in_order(&before, &positions);
    // A task that is switched off counts as done, so it stays only if another waits for it.
    let mut is_kept = Vec::from_iter(tasks.iter().map(|it| !is_off(it)));
    for at in order.iter().rev() {
        if is_kept[*at] {
            before[*at]
                .iter()
                .for_each(|earlier| is_kept[*earlier] = true);
        }
    }
    let (mut names, mut above) = (vec![String::new(); tasks.len()], String::new());
    for at in order.iter().copied().filter(|at| is_kept[*at]) {
        if reader.draft.tasks.len() >= MAX_TASKS {
            return Err(
                "with what it calls, it has more than the 500 tasks that a job may have".into(),
            );
        }
        let waits = match before[at].iter().any(|it| names[*it].is_empty()) {
            true => Err("Its links go round in a circle.".into()),
            false => links::settings(reader, &links[at], &names),
        };
        note_handlers(reader, tasks[at]);
        let mark = reader.variables.enter(tasks[at]);
        let mut task = Task {
            reader,
            element: tasks[at],
            inside,
            added: Vec::new(),
        };
        read(&mut task, waits.as_ref().err())?;
        let added = task.added;
        reader.variables.leave(mark);
        let (Some(first), Some(last)) = (added.first(), added.last()) else {
            continue;
        };
        let (after, needs_any) = waits.unwrap_or_default();
        let usual = (!above.is_empty()).then(|| Setting::map([("task", above.into())]));
        let node = &mut reader.draft.tasks[*first];
        if after != Vec::from_iter(usual) {
            node.options
                .insert(0, ("after".into(), Setting::List(after)));
        }
        node.set_some("needs", if needs_any { "any" } else { "" });
        above = reader.draft.tasks[*last].name.clone();
        names[at].clone_from(&above);
    }
    let off = tasks.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept);
    let off = Vec::from_iter(off.map(|(task, _)| format!("\"{}\"", task.setting("ObjectName"))));
    if !off.is_empty() {
        let note = format!(
            "Switched off in SSIS, and left out: {}.",
            names::list(off, "and")
        );
        reader.draft.import_notes.push(note);
    }
    Ok(())
}

fn is_off(task: &Element) -> bool {
    is_true(task.setting("Disabled"))
}

pub fn note_handlers(reader: &mut Reader, holder: &Element) {
    for handler in holder
        .list("EventHandler")
        .into_iter()
        .filter(|it| !is_off(it))
    {
        let tasks = handler.list("Executable");
        let tasks = Vec::from_iter(
            tasks
                .iter()
                .map(|it| format!("\"{}\"", it.setting("ObjectName"))),
        );
        if !tasks.is_empty() {
            let (event, owner) = (handler.setting("EventName"), holder.setting("ObjectName"));
            let tasks = names::list(tasks, "and");
            let note = format!("The {event} handler of \"{owner}\" is left out, with {tasks}.");
            reader.draft.import_notes.push(note);
        }
    }
}

/// The last part of its type's name: `ExecuteSQLTask`, `SEQUENCE`.
fn kind(task: &Element) -> &str {
    let whole = task
        .attribute("ExecutableType")
        .split(',')
        .next()
        .unwrap_or_default();
    whole
        .rsplit(['.', ':'])
        .find(|it| it.parse::<u8>().is_err())
        .unwrap_or_default()
}

fn read(it: &mut Task, flaw: Option<&String>) -> Result<()> {
    let (element, draft) = (it.element, &it.reader.draft);
    let (tasks, steps) = (draft.tasks.len(), draft.steps.len());
    let (mut next_turn, mut called) = (None, None);
    let outcome = match (kind(element), &*element.data().name) {
        _ if flaw.is_some() => Err(flaw.cloned().unwrap_or_default()),
        _ if is_off(element) => Ok(_ = it.log("Switched off in SSIS", Vec::new())),
        ("SEQUENCE", _) => Ok(_ = it.add("group")),
        ("FORLOOP", _) => loops::counted(it).map(|next| next_turn = next),
        ("FOREACHLOOP", _) => loops::each(it),
        (_, "pipeline") if element.data().all("components/component").len() == 0 => {
            Ok(_ = it.log("Its data flow is empty", Vec::new()))
        }
        (_, "pipeline") => {
            it.add_flow();
            Ok(flow::read(it.reader, element)?)
        }
        (_, "ExecutePackageTask") => callee(it).map(|path| called = Some(path)),
        (kind, _) if let Some(errand) = chores::errand(kind) => Ok(_ = it.log(errand, Vec::new())),
        (_, "SqlTaskData") => statements::execute(it),
        (_, "BulkInsertTaskData") => bulk::task(it),
        (_, "SendMailTaskData") => chores::mail(it),
        (_, "FileSystemData") => chores::file_system(it),
        (_, "FtpData") => chores::ftp(it),
        (_, "ExpressionTask") => chores::expression(it),
        ("ScriptTask", _) => chores::script(it),
        ("ExecuteProcess", _) => Err("It runs a program, and Rowplay runs none.".into()),
        _ => Err("Rowplay has no task like it.".into()),
    };
    if let Err(why) = outcome {
        it.reader.draft.tasks.truncate(tasks);
        it.reader.draft.steps.truncate(steps);
        it.reader.variables.pending.clear();
        it.added.clear();
        placeholder(it, &why);
    }
    it.prepare();
    let Some(own) = it.added.last().map(|at| &it.reader.draft.tasks[*at]) else {
        return Ok(());
    };
    let name = own.name.clone();
    if let Some(path) = called {
        return call(it, &path, &name);
    } else if matches!(&*own.kind, "group" | "while" | "for_each") {
        contents(it.reader, element, &name)?;
    }
    if let Some(value) = next_turn {
        // It waits for nothing, so that it runs last even where a task before it is skipped.
        let node = it
            .reader
            .draft
            .task(&format!("Next turn of {name}"), "set", &name);
        node.set("after", Setting::List(Vec::new()))
            .set("values", Setting::Map(vec![value]));
    }
    Ok(())
}

fn placeholder(it: &mut Task, why: &str) {
    let data = it.element.data();
    let all = data.descendants().flat_map(|it| &it.attributes);
    let source = match (
        chores::script_source(it),
        data.attribute("SqlStatementSource"),
    ) {
        ("", "") => settings(all.map(|(name, value)| (&**name, &**value))),
        ("", source) | (source, _) => source.into(),
    };
    let was = match kind(it.element) {
        "FOREACHLOOP" => "Foreach Loop".into(),
        "FORLOOP" => "For Loop".into(),
        kind => words(kind).join(" "),
    };
    let holds_tasks = !it.element.list("Executable").is_empty();
    let node = it
        .add("placeholder")
        .set("was", was)
        .set("why", why)
        .set_some("source", source);
    // What a loop holds is still worth seeing, so it follows as a group.
    if holds_tasks {
        let name = format!("Inside {}", node.name);
        it.added.push(it.reader.draft.tasks.len());
        it.reader.draft.task(&name, "group", it.inside);
    }
}

/// Adds the group for an Execute Package task, and gives the path of its package.
fn callee(it: &mut Task) -> Outcome<String> {
    let data = it.element.data();
    let name = match it.reader.text(
        &it.code("PackageName", data.text_of("PackageName")),
        "Package",
    )? {
        name if name.is_empty() => it
            .reader
            .connection(&[data.text_of("Connection")])
            .file(&mut it.reader.variables)?,
        name => name,
    };
    let reader = &it.reader;
    let find = |name: &str| reader.project.find(name, &reader.package.path);
    let path = find(&name).or_else(|| find(&format!("{name}.dtsx")));
    let name = crate::project::file_name(&name);
    let path = path
        .ok_or(format!("The package {name} is not among the files."))?
        .to_owned();
    if path == reader.package.path
        || reader.callers.contains(&path)
        || reader.callers.len() == MAX_CALLS
    {
        return Err(format!(
            "Its calls lead back to {name}, or go more than {MAX_CALLS} deep."
        ));
    }
    let root = reader.project.document(&path);
    let more = size(&*root.map_err(|it| format!("{name} cannot be read: {}.", it.message))?);
    let sum = [0, 1].map(|at| reader.size[at] + more[at]);
    // Some tasks and components become two.
    if sum.iter().any(|it| *it > MAX_TASKS * 3 / 4) {
        return Err(format!(
            "With {name}, the job would be too large. Open that package by itself."
        ));
    }
    it.reader.size = sum;
    it.add("group");
    Ok(path)
}

/// Puts a package's tasks inside the group.
fn call(it: &mut Task, path: &str, group: &str) -> Result<()> {
    let reader = &mut *it.reader;
    let root = reader.project.document(path)?;
    let package = Package::new(&root, path, reader.project, &mut reader.draft);
    let outer_name = reader.variables.called.replace(package.name.clone());
    let caller = mem::replace(&mut reader.package, package);
    reader.callers.push(caller.path.clone());
    reader.variables.survey(&root);
    let mark = reader.variables.enter(&root);
    for given in it.element.data().all("ParameterAssignment") {
        let [parameter, variable] =
            ["ParameterName", "BindedVariableOrParameterName"].map(|it| given.text_of(it));
        reader
            .variables
            .bind(parameter, variable, mark, &caller.name);
    }
    note_handlers(reader, &root);
    contents(reader, &root, group)?;
    reader.variables.leave(mark);
    reader.callers.pop();
    (reader.package, reader.variables.called) = (caller, outer_name);
    Ok(())
}
