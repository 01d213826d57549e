//! SSIS packages. The control flow becomes tasks, and each data flow's components become steps.

// Each module uses only those above it.
mod dts;

mod canvas;
mod code;
mod order;
mod sql;
mod values;

mod databases;
mod variables;

mod connections;
mod script;

mod reader;

mod flow;

mod tasks;

use crate::{Project, Result, draft::Draft, xml::Element};

pub fn read(root: &Element, path: &str, project: &Project) -> Result<Vec<Draft>> {
    let mut reader = reader::Reader::new(root, path, project);
    reader.variables.survey(root);
    reader.variables.enter(root);
    tasks::note_handlers(&mut reader, root);
    tasks::contents(&mut reader, root, "")?;
    tasks::declare_identities(&mut reader);

    let (mut draft, variables) = (reader.draft, reader.variables);
    draft.variables = variables.declared;
    draft.secrets.extend(variables.secrets);
    let description = root.setting("Description").trim();
    draft
        .notes
        .extend((!description.is_empty()).then(|| description.into()));
    draft.notes.extend(reader.package.canvas.remarks);
    draft.unwrap_lone_flow();
    databases::settle(&mut draft);
    if !root.list("Configuration").is_empty() {
        let note = "Its configurations are not applied: variables start as the package has them.";
        draft.import_notes.push(note.into());
    }
    Ok(vec![draft])
}
