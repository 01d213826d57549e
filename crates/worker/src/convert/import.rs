//! Opening another tool's project.

use rowplay_import::{Imported, Project};
use rowplay_model::Diagnostic;
use rowplay_protocol::{
    Upload,
    convert::{Converted, ImportedPipeline},
};
use web_sys::Blob;

use crate::uploads;

pub fn project<'a>(files: impl Iterator<Item = (&'a Upload, Blob)>) -> Result<Project, Diagnostic> {
    let mut project = Project::default();
    for (upload, file) in files {
        let name = upload.name.clone();
        project.add(&upload.name, move || uploads::read(&name, &file))?;
    }
    Ok(project)
}

/// The pipelines' files follow one another in the bytes.
pub fn answer(all: Vec<Imported>) -> (Converted, Option<Vec<u8>>) {
    let (mut pipelines, mut bytes) = (Vec::new(), Vec::new());
    for imported in all {
        let mut files = Vec::new();
        for (name, content) in imported.files {
            files.push((name, bytes.len()..bytes.len() + content.len()));
            bytes.extend(content);
        }
        let text = imported.pipeline.to_string();
        pipelines.push(ImportedPipeline { text, files });
    }
    (Converted::Imported(pipelines), Some(bytes))
}
