//! Makes pipelines of SSIS, PowerCenter, PDI and Hop projects.
//!
//! A tool's module reads one file of a [`Project`] into drafts. All the rest is the same for every
//! tool: finding or making up the data, taking out what is private, and laying out the canvas.

// Each module uses only those above it.
mod patterns;
mod sql;
mod xml;

mod project;

mod draft;

mod private;

mod pdi;
mod powercenter;
mod ssis;

mod data;

use rowplay_model::{Diagnostic, Pipeline};

pub use project::{Project, Tool};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// One pipeline, with the project's files that it reads.
pub struct Imported {
    pub pipeline: Pipeline,
    /// By the names that the pipeline knows them by.
    pub files: Vec<(String, Vec<u8>)>,
}

/// The pipelines that one of the project's [`sources`](Project::sources) holds.
pub fn import(project: &Project, path: &str) -> Result<Vec<Imported>> {
    let root = project.document(path)?;
    let drafts = match Tool::of(&root.name) {
        Some(Tool::Ssis) => ssis::read(&root, path, project),
        Some(Tool::PowerCenter) => powercenter::read(&root, path, project),
        Some(Tool::Pdi) => pdi::read(&root, path, project),
        None => Err("it is no file of SSIS, PowerCenter, PDI or Hop".into()),
    };
    let finish = |mut draft: draft::Draft| {
        draft.unwrap_lone_group();
        let withheld = private::remove(&mut draft);
        let files = data::supply(&mut draft, withheld, path, project)?;
        let pipeline = draft.pipeline()?;
        Ok(Imported { pipeline, files })
    };
    drafts?.into_iter().map(finish).collect()
}

/// The pipeline with those of its tables that the project's SQL scripts make, and their rows, in
/// place of its own.
pub fn with_scripts(pipeline: &Pipeline, project: &Project) -> Result<Imported> {
    let (pipeline, files) = data::with_scripts(pipeline, project)?;
    Ok(Imported {
        pipeline,
        files: Vec::from_iter(files),
    })
}

/// The error for a project that has no sources.
pub fn nothing_to_open() -> Diagnostic {
    Diagnostic::error("there is no file of SSIS, PowerCenter, PDI or Hop here")
        .hint("give a .dtsx, an .ispac, an XML export, a .ktr, a .kjb, an .hpl or an .hwf")
}
