use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    rc::Rc,
};

use rowplay_model::Diagnostic;
use rowplay_plan::{Block, Script, Statement, refusal};

/// All that an export makes.
#[derive(Default)]
pub struct Project {
    /// By their paths in its folder.
    pub files: BTreeMap<String, Rc<Vec<u8>>>,
    /// The folders that must be there, though no file is in them yet.
    pub folders: Vec<String>,
    /// What its user must know.
    pub report: Vec<Diagnostic>,
}

impl Project {
    /// Its files and folders, as one file.
    pub fn zip(&self) -> Result<Vec<u8>, Diagnostic> {
        let folders = BTreeSet::from_iter(self.folders.iter().map(|it| format!("{it}/")));
        let files = self.files.iter().map(|(path, bytes)| (&**path, &bytes[..]));
        let entries = files.chain(folders.iter().map(|it| (&**it, &[][..])));
        Ok(rowplay_table::write::zip_folder(&Vec::from_iter(entries))?)
    }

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

    /// DuckDB makes no folder for a file that it writes.
    pub(crate) fn add_output_folders(&mut self, script: &Script) {
        self.folders.push("out".into());
        for statement in script.statements() {
            if let Statement::Write(write, _) = statement
                && let Some((folder, _)) = write.file.rsplit_once('/')
            {
                self.folders.push(format!("out/{folder}"));
            }
        }
    }

    pub(crate) fn refuse(&mut self, block: &Block, cause: Diagnostic) {
        self.report.push(refusal(&block.title, &block.place, cause));
    }

    /// With each line of its report once, however often its step runs.
    pub(crate) fn checked(mut self) -> Result<Project, Vec<Diagnostic>> {
        let mut seen = HashSet::new();
        (self.report).retain(|it| seen.insert((it.place.clone(), it.message.clone())));
        if self.report.iter().any(Diagnostic::is_error) {
            self.report.retain(Diagnostic::is_error);
            return Err(self.report);
        }
        Ok(self)
    }
}

/// A name that is safe for a file, and needs no quotes in any language: `big_orders`.
pub fn slug(title: &str) -> String {
    const LONGEST: usize = 60;
    let words = title.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = Vec::from_iter(words.filter(|it| !it.is_empty())).join("_");
    slug.truncate(LONGEST);
    match slug.starts_with(|c: char| c.is_ascii_alphabetic()) {
        true => slug.to_ascii_lowercase(),
        false => format!("rows_{}", slug.to_ascii_lowercase()),
    }
}
