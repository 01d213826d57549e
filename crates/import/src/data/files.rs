//! Finds the files that a draft reads among those of its project.

use std::collections::BTreeMap;

use rowplay_model::{names, pattern};

use super::survey::filled;
use crate::{
    Project,
    draft::{Draft, Node},
    project::file_name,
};

/// By the names that the pipeline has for them.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The names and the patterns that a pipeline has for files, which its tables' files must avoid.
pub struct TableFiles(pub Vec<String>);

impl TableFiles {
    /// A new name, after the table's. It has a folder if a pattern would otherwise read the file.
    pub fn add(&mut self, prefix: &str, table: &[String], ending: &str) -> String {
        let table = table
            .last()
            .map_or("", |it| it)
            .replace(|c: char| !c.is_alphanumeric() && c != '_', " ");
        let name = format!("{prefix}{table}.{ending}");
        let may_match = |it: &String| {
            pattern::is_pattern(it) && (it.contains('$') || pattern::matches(it, &name))
        };
        let folder = if self.0.iter().any(may_match) {
            "tables/"
        } else {
            ""
        };
        let named = |table: &str| format!("{folder}{prefix}{table}.{ending}");
        let is_taken = |table: &str| self.0.iter().any(|it| names::same(it, &named(table)));
        let name = named(&names::free(&table, is_taken));
        self.0.push_mut(name).clone()
    }
}

pub struct Found {
    pub files: Files,
    /// The indexes of the steps whose file is missing.
    pub missing: Vec<usize>,
}

pub fn find(draft: &mut Draft, files: Files, near: &str, project: &Project) -> Found {
    let mut found = Found {
        files,
        missing: Vec::new(),
    };
    // The variables of the loops that have files to go through.
    let mut supplied = Vec::new();
    for index in 0..draft.tasks.len() {
        let task = &draft.tasks[index];
        let wanted = filled(task.text("files"), draft);
        if task.kind != "for_each" || wanted.is_empty() {
            continue;
        }
        match found.take(&wanted, near, project, draft) {
            Ok(true) => supplied.extend(
                task.get("into")
                    .into_iter()
                    .flat_map(|it| it.items())
                    .filter_map(|it| it.as_text().map(String::from)),
            ),
            _ => {
                let name = wanted
                    .replace("*.*", "*.csv")
                    .replace('*', "made-up")
                    .replace('?', "1");
                draft.tasks[index].set("made_up", name);
            }
        }
    }
    for index in 0..draft.steps.len() {
        let step = &draft.steps[index];
        let (own, wanted) = (step.text("file"), filled(step.text("file"), draft));
        let is_looped = supplied
            .iter()
            .any(|it| own.contains(&format!("${{{it}}}")));
        if step.kind != "file_input" || is_looped || is_written_before(step, draft) {
            continue;
        }
        match found.take(&wanted, near, project, draft) {
            // A run may give the variable another value.
            Ok(true) if own == wanted => {}
            Ok(_) => found.missing.push(index),
            Err(error) => {
                draft.steps[index].report(format!("Its file cannot be read: {}.", error.message));
                found.missing.push(index);
            }
        }
    }
    found
}

fn is_written_before(reader: &Node, draft: &Draft) -> bool {
    let turn = |step: &Node| draft.tasks.iter().position(|it| it.name == step.holder);
    let writes_it = |it: &&Node| it.kind == "file_output" && it.text("file") == reader.text("file");
    draft
        .steps
        .iter()
        .filter(writes_it)
        .any(|it| turn(it) < turn(reader))
}

impl Found {
    /// Whether there is a file of this name, or one that matches this pattern.
    fn take(
        &mut self,
        wanted: &str,
        near: &str,
        project: &Project,
        draft: &Draft,
    ) -> crate::Result<bool> {
        if self.files.contains_key(wanted)
            || draft
                .files
                .iter()
                .any(|(name, _)| pattern::means(wanted, name))
        {
            return Ok(true);
        }
        let paths = match pattern::is_pattern(wanted) {
            true => project.matching(wanted, near),
            false => Vec::from_iter(project.find(wanted, near)),
        };
        // It will be a name in the pipeline's own folder.
        if wanted != file_name(wanted) || wanted.starts_with('.') || wanted.contains(':') {
            return Ok(false);
        }
        for path in &paths {
            let name = if pattern::is_pattern(wanted) {
                file_name(path)
            } else {
                wanted
            };
            self.files.insert(name.into(), project.bytes(path)?);
        }
        Ok(!paths.is_empty())
    }
}
