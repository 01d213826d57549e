use std::{collections::BTreeMap, rc::Rc};

use rowplay_model::Diagnostic;
use rowplay_plan::Script;

/// All that an export makes.
pub struct Project {
    /// By their paths in its folder.
    pub files: BTreeMap<String, Rc<Vec<u8>>>,
    /// The folders that must be there, though no file is in them yet.
    pub folders: Vec<String>,
    /// What its user must know.
    pub report: Vec<Diagnostic>,
}

impl Project {
    pub(crate) fn new(script: &Script) -> Project {
        Project {
            files: script.data.clone(),
            folders: Vec::new(),
            report: script.diagnostics.clone(),
        }
    }

    pub(crate) fn add(&mut self, path: &str, code: String) {
        let old = self.files.insert(path.into(), Rc::new(code.into_bytes()));
        if old.is_some() {
            let error = format!("the pipeline reads a file named {path}, which is the code's name");
            self.report.push(Diagnostic::error(error).hint("rename it"));
        }
    }

    pub(crate) fn checked(mut self) -> Result<Project, Vec<Diagnostic>> {
        if self.report.iter().any(Diagnostic::is_error) {
            self.report.retain(Diagnostic::is_error);
            return Err(self.report);
        }
        Ok(self)
    }
}
