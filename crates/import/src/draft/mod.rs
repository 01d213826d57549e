//! A pipeline in the making: what every tool's reader fills in.

mod database;
mod layout;
mod node;

use std::collections::HashSet;

use rowplay_model::{Dialect, Edit, Pipeline, Place, Setting, SqlDialect, names};

pub use database::{Column, Database, Table};
pub use node::{Node, link, pick, record};

use crate::Result;

#[derive(Clone, Default)]
pub struct Draft {
    pub title: String,
    /// Markdown: the author's description, and the remarks on the canvas.
    pub notes: Vec<String>,
    pub dialect: Dialect,
    pub variables: Vec<(String, Setting)>,
    pub persist: Vec<String>,
    /// Rows that the tool's own file holds, as CSV, by a file's name.
    pub files: Vec<(String, String)>,
    pub databases: Vec<Database>,
    pub tasks: Vec<Node>,
    pub steps: Vec<Node>,
    /// The flow that new steps go into; empty in a pipeline without tasks.
    pub flow: String,
    /// What was changed or left out, where no one step or task is concerned.
    pub import_notes: Vec<String>,
    /// The passwords, hosts, users and authors that the reader came across.
    pub secrets: Vec<String>,
}

impl Draft {
    pub fn new(title: &str, dialect: Dialect) -> Draft {
        Draft {
            title: title.into(),
            dialect,
            ..Draft::default()
        }
    }

    /// Adds a step to the current flow. Its name is made fit and unique, so read that back.
    pub fn step<T: AsRef<str>>(
        &mut self,
        name: &str,
        kind: &str,
        from: impl IntoIterator<Item = T>,
    ) -> &mut Node {
        let mut step = Node::new(free(&name.replace(':', " "), kind, &self.steps), kind);
        step.holder.clone_from(&self.flow);
        step.from = from.into_iter().map(|it| it.as_ref().into()).collect();
        self.steps.push_mut(step)
    }

    /// Adds a task, inside a loop or a group unless `inside` is empty. Read its name back too.
    pub fn task(&mut self, name: &str, kind: &str, inside: &str) -> &mut Node {
        let mut task = Node::new(free(name, kind, &self.tasks), kind);
        (task.is_task, task.holder) = (true, inside.into());
        self.tasks.push_mut(task)
    }

    /// Declares a variable, unless it is declared.
    pub fn variable(&mut self, name: &str, value: impl Into<Setting>) {
        if !self.variables.iter().any(|(own, _)| names::same(own, name)) {
            self.variables.push((name.into(), value.into()));
        }
    }

    /// The database of this name, which is declared if it is new.
    pub fn database(&mut self, name: &str, dialect: Option<SqlDialect>) -> &mut Database {
        let mut all = self.databases.iter();
        let database = match all.position(|it| names::same(&it.name, name)) {
            Some(index) => &mut self.databases[index],
            None => self.databases.push_mut(Database::new(name)),
        };
        database.dialect = database.dialect.or(dialect);
        database
    }

    /// Has made-up rows take these values in the sources' columns of this name.
    pub fn suggest<T: Into<String>>(&mut self, column: &str, values: impl IntoIterator<Item = T>) {
        let values = Vec::from_iter(values.into_iter().map(T::into));
        let columns = self.steps.iter_mut().flat_map(|it| &mut it.columns);
        columns
            .filter(|it| names::same(&it.name, column))
            .for_each(|it| it.examples.clone_from(&values));
    }

    /// Has every mention of this value taken out of the pipeline.
    pub fn secret(&mut self, value: &str) {
        self.secrets.push(value.trim().into());
    }

    /// A job that is one group would open on a canvas with nothing to see.
    pub fn unwrap_lone_group(&mut self) {
        let mut top = (0..self.tasks.len())
            .filter(|it| self.tasks[*it].holder.is_empty() && self.tasks[*it].kind != "subflow");
        if let (Some(index), None) = (top.next(), top.next())
            && self.tasks[index].kind == "group"
            && self
                .tasks
                .iter()
                .any(|it| it.holder == self.tasks[index].name)
        {
            let group = self.tasks.remove(index);
            self.tasks
                .iter_mut()
                .filter(|it| it.holder == group.name)
                .for_each(|it| it.holder.clear());
            self.keep_words_of(group);
        }
    }

    /// One flow needs no job around it.
    pub fn unwrap_lone_flow(&mut self) {
        if matches!(&self.tasks[..], [only] if only.kind == "flow") {
            let flow = self.tasks.remove(0);
            self.keep_words_of(flow);
            self.steps.iter_mut().for_each(|step| step.holder.clear());
        }
    }

    fn keep_words_of(&mut self, task: Node) {
        self.notes
            .extend(Some(task.note).filter(|it| !it.trim().is_empty()));
        self.import_notes.extend(task.import_notes);
    }

    /// With one database, no step has to name it.
    pub fn omit_lone_connection(&mut self) {
        if self.databases.len() == 1 {
            for node in self.steps.iter_mut().chain(&mut self.tasks) {
                node.options.retain(|(key, _)| key != "connection");
            }
        }
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        let texts = |texts: &[String]| Setting::list(texts.iter().cloned());
        let files = self.files.iter();
        let files = files.map(|(name, text)| (&**name, text.as_str().into()));
        let databases = self.databases.iter();
        let databases = databases.map(|it| (&*it.name, it.to_setting()));
        let nodes = |nodes: &[Node], holder_key| {
            let places = nodes.iter().zip(layout::places(nodes));
            Setting::list(places.map(|(node, at)| node.to_setting(holder_key, at)))
        };
        let entries = [
            ("title", self.title.as_str().into()),
            ("notes", self.notes.join("\n\n").into()),
            ("dialect", self.dialect.key().into()),
            ("persist", texts(&self.persist)),
            ("import_notes", texts(&self.import_notes)),
            ("variables", Setting::Map(self.variables.clone())),
            ("databases", Setting::map(databases)),
            ("files", Setting::map(files)),
            ("tasks", nodes(&self.tasks, "inside")),
            ("steps", nodes(&self.steps, "flow")),
        ];
        let entries = entries.into_iter().filter(|(_, it)| !node::is_empty(it));
        Pipeline::default().edited(entries.map(|(key, it)| Edit::Set(Place::top().join(key), it)))
    }
}

fn free(name: &str, kind: &str, others: &[Node]) -> String {
    let name = Vec::from_iter(name.split_whitespace()).join(" ");
    let taken: HashSet<_> = others.iter().map(|it| it.name.to_lowercase()).collect();
    let base = if name.is_empty() { kind } else { &name };
    names::free(base, |name| taken.contains(&name.to_lowercase()))
}
