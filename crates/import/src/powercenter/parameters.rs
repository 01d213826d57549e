//! Parameter files.

use std::collections::HashMap;

use rowplay_model::names;

use crate::{Project, private::is_private};

/// Values by their names in small letters, dollars included.
#[derive(Clone, Default)]
pub struct Parameters(HashMap<String, String>);

impl Parameters {
    /// Adds what the file that is named, or else any parameter file of the project, has for a
    /// workflow, or for one of its sessions.
    pub fn read(
        &mut self,
        project: &Project,
        near: &str,
        file: &str,
        workflow: &str,
        session: &str,
    ) {
        let any = ["par", "prm", "parm", "param"].map(|it| project.with_ending(it, near));
        let paths = match project.find(file, near).filter(|_| !file.is_empty()) {
            Some(path) => vec![path],
            None => any.concat(),
        };
        // The nearest is read last, and so wins.
        for path in paths.iter().take(20).rev() {
            self.add(&project.text(path).unwrap_or_default(), workflow, session);
        }
    }

    fn add(&mut self, text: &str, workflow: &str, session: &str) {
        let (mut found, mut rank) = (Vec::new(), None);
        for line in text.lines().map(str::trim) {
            if let Some(heading) = line.strip_prefix('[') {
                rank = rank_of(heading.trim_end_matches(']'), workflow, session);
            } else if let Some(((name, value), rank)) = line.split_once('=').zip(rank) {
                // A mapplet's parameter is written after the mapplet's name.
                let name = name.find('$').map(|at| name[at..].trim().to_lowercase());
                found.extend(
                    name.filter(|_| !line.starts_with('#'))
                        .map(|it| (rank, it, value)),
                );
            }
        }
        found.sort_by_key(|(rank, ..)| *rank);
        let found = found
            .into_iter()
            .map(|(_, name, value)| (name, value.trim().into()));
        self.0.extend(found);
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let private = self.0.iter().filter(|(name, _)| is_private(name));
        private.map(|(_, value)| value.as_str())
    }
}

/// How closely a heading such as `Sales.WF:wf_load.ST:s_orders` fits, if it does.
fn rank_of(heading: &str, workflow: &str, session: &str) -> Option<u8> {
    let parts = || {
        heading
            .split('.')
            .map(|part| part.split_once(':').unwrap_or(("", part)))
    };
    let is_other = |(kind, name): (&str, &str)| {
        names::same(kind, "WF") && !workflow.is_empty() && !names::same(name, workflow)
    };
    match parts().next_back()? {
        _ if parts().any(is_other) => None,
        (kind, name) if names::same(name, "Global") || names::same(kind, "Service") => Some(0),
        (kind, _) if names::same(kind, "WF") => Some(1),
        (_, name) => names::same(name, session).then_some(2),
    }
}
