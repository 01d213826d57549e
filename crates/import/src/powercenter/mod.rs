//! Reads PowerCenter's XML exports.

// Each module uses only those above it.
mod repository;

mod parameters;
mod types;

mod variables;

mod databases;
mod expressions;
mod graph;

mod session;

mod row;

mod flow;

mod inputs;

mod files;
mod routing;

mod calculations;
mod cobol;
mod combining;
mod views;

mod sources;

mod lookups;
mod queries;
mod targets;

mod mapping;

mod tasks;

mod workflow;

use std::{collections::HashSet, rc::Rc};

use rowplay_model::Dialect;

use self::{
    databases::Databases,
    flow::Job,
    repository::{Object, Repository, name_of},
    session::Session,
    tasks::Run,
    variables::Variables,
};
use crate::{Project, Result, draft::Draft, project::stem, xml::Element};

const MAX_PIPELINES: usize = 500;

pub fn read(root: &Element, path: &str, project: &Project) -> Result<Vec<Draft>> {
    let others = others(root, path, project);
    let mut repository = Repository::default();
    let objects = repository.add(root);
    for other in &others {
        repository.add(other);
    }
    let used = used(root);
    let is_outermost = |it: &&Object| {
        matches!(
            &*it.name,
            "WORKFLOW" | "WORKLET" | "SESSION" | "MAPPING" | "MAPPLET"
        ) && !used.contains(&(it.name.clone(), name_of(it).into()))
    };
    let outermost = Vec::from_iter(objects.iter().filter(is_outermost));
    if outermost.len() > MAX_PIPELINES {
        return Err("an export may hold 500 workflows and mappings".into());
    }
    let job = |title: &str| Job {
        draft: Draft::new(title, Dialect::Informatica),
        databases: Databases::default(),
        repository: &repository,
        project,
        path,
    };
    if outermost.is_empty() {
        return Ok(vec![definitions(job(stem(path)), &objects)]);
    }
    outermost
        .into_iter()
        .map(|it| pipeline(job(name_of(it)), *it))
        .collect()
}

/// The tags and names of what other objects run or hold.
fn used(root: &Element) -> HashSet<(String, String)> {
    let mut used = HashSet::new();
    for element in root.descendants() {
        let (tag, key) = match &*element.name {
            "SESSION" => ("MAPPING", "MAPPINGNAME"),
            "TASKINSTANCE" => (element.attribute("TASKTYPE"), "TASKNAME"),
            "INSTANCE" => (element.attribute("TYPE"), "TRANSFORMATION_NAME"),
            "SHORTCUT" => (element.attribute("OBJECTTYPE"), "REFOBJECTNAME"),
            _ => continue,
        };
        used.insert((tag.to_uppercase(), element.attribute(key).into()));
    }
    used
}

/// The project's other exports, the nearest first, if this one names something that it lacks.
fn others(root: &Element, path: &str, project: &Project) -> Vec<Rc<Element>> {
    let mut lacking = used(root);
    for element in root.descendants() {
        for tag in [
            &*element.name,
            element.attribute("OBJECTTYPE"),
            element.attribute("TYPE"),
        ] {
            if !matches!(&*element.name, "INSTANCE" | "TASKINSTANCE") {
                lacking.remove(&(tag.to_uppercase(), name_of(element).into()));
            }
        }
    }
    let paths = ["xml", ""].map(|it| {
        if lacking.is_empty() {
            vec![]
        } else {
            project.with_ending(it, path)
        }
    });
    let documents = paths
        .concat()
        .into_iter()
        .filter(|it| *it != path)
        .take(150);
    let documents = documents.filter_map(|it| project.document(it).ok());
    documents.filter(|it| it.name == root.name).collect()
}

fn pipeline<'a>(mut job: Job<'a>, object: Object<'a>) -> Result<Draft> {
    let outer = &mut Variables::default();
    match &*object.name {
        "WORKFLOW" | "WORKLET" => workflow::read(&mut job, object)?,
        "SESSION" => {
            workflow::session(&mut job, object, object.element, outer, "", "")?;
        }
        _ => {
            let (name, session) = (name_of(object.element), Session::default());
            Run {
                name,
                mapping: object,
                session,
                outer,
                workflow: "",
            }
            .add(&mut job, "")?;
        }
    }
    let mut draft = job.draft;
    // A folder's owner is often named for the product's own account, which is a common word too.
    let owner = job.repository.folder(object).attribute("OWNER");
    if !owner.eq_ignore_ascii_case("Administrator") {
        draft.secret(owner);
    }
    draft.secret(object.attribute("SERVER_DOMAINNAME"));
    if matches!(&*object.name, "WORKFLOW" | "WORKLET") {
        draft
            .notes
            .push(object.attribute("DESCRIPTION").replace("\r\n", "\n"));
    }
    simplify(&mut draft);
    Ok(draft)
}

/// One flow needs no task, and one database no name.
fn simplify(draft: &mut Draft) {
    draft.unwrap_lone_flow();
    draft.omit_lone_connection();
    draft.flow.clear();
    draft.notes.retain(|it| !it.trim().is_empty());
    if let [only] = &mut draft.databases[..] {
        only.name = "main".into();
    }
}

/// An export with nothing to run shows its sources and targets, as tables.
fn definitions(mut job: Job, objects: &[Object]) -> Draft {
    let tables = objects
        .iter()
        .filter(|it| matches!(&*it.name, "SOURCE" | "TARGET"));
    for table in tables
        .filter(|it| it.first(&format!("{}FIELD", it.name)).exists())
        .take(100)
    {
        let (name, dialect) = (name_of(table), databases::dialect(table));
        let database = job.databases.name(&mut job.draft, "", dialect);
        databases::declare(&mut job.draft, &database, name, table);
        job.draft
            .step(name, "table_input", [""; 0])
            .set("connection", database)
            .set("table", name);
    }
    job.draft
        .import_notes
        .push("This export holds only definitions, and no mapping.".into());
    simplify(&mut job.draft);
    job.draft
}
