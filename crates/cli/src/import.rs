//! `import`: writes a pipeline for each of a project's files, with its data beside it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use rowplay_import::{Imported, Project};
use rowplay_model::{Diagnostic, names};
use rowplay_table::{Field, Schema, TableBuilder, Type, Value};

use crate::{
    Result,
    pipeline_file::{cannot, read},
    print::{self, Format},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders or zip archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write a folder for each pipeline under this one
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn import(arguments: &Arguments) -> Result<ExitCode> {
    let (mut project, mut has_failed) = (Project::default(), false);
    let mut fail = |path: &str, mut error: Diagnostic| {
        error.message = format!("{path}: {}", error.message);
        print::diagnostic(&error, None);
        has_failed = true;
    };
    for path in &arguments.paths {
        add(&mut project, path, &mut fail);
    }
    let texts = ["source", "pipeline"].map(|name| Field::new(name, Type::TEXT));
    let counts = ["steps", "left_out"].map(|name| Field::new(name, Type::Integer));
    let mut rows = TableBuilder::new(Schema::from_iter(texts).with(counts));
    let sources = Vec::from_iter(project.sources());
    for source in &sources {
        let done = rowplay_import::import(&project, source).and_then(|all| {
            all.iter().try_for_each(|imported| {
                let (path, pipeline) = (write(imported, &arguments.out)?, &imported.pipeline);
                let counts = [pipeline.steps().len(), pipeline.placeholders().count()];
                let texts = [source.to_string(), shown(&path)].map(Value::text);
                let counts = counts.map(|it| Value::Integer(it as i64));
                Ok(rows.push(texts.into_iter().chain(counts))?)
            })
        });
        done.unwrap_or_else(|error| fail(source, error));
    }
    if sources.is_empty() && !has_failed {
        return Err(rowplay_import::nothing_to_open());
    }
    print::rows(&rows.finish(), arguments.format)?;
    Ok(ExitCode::from(u8::from(has_failed)))
}

fn shown(path: &Path) -> String {
    let text = path.to_string_lossy();
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Adds a file, or what a folder holds. Hidden files, and links inside a folder, are passed over.
fn add(project: &mut Project, path: &Path, fail: &mut dyn FnMut(&str, Diagnostic)) {
    let mut waiting = vec![path.to_owned()];
    while let Some(path) = waiting.pop() {
        let name = shown(&path);
        let added = match path.metadata() {
            Ok(it) if it.is_file() => project.add(&name, move || read(&path)),
            Ok(_) => inside(&path)
                .map(|paths| waiting.extend(paths))
                .map_err(|error| cannot("list", &path, &error)),
            Err(error) => Err(error.to_string().into()),
        };
        added.unwrap_or_else(|error| fail(&name, error));
    }
}

fn inside(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (kind, name) = (entry.file_type()?, entry.file_name());
        if (kind.is_file() || kind.is_dir()) && !name.to_string_lossy().starts_with('.') {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

/// Writes into a new folder, so that nothing is ever replaced, and gives the pipeline's path.
fn write(imported: &Imported, out: &Path) -> Result<PathBuf> {
    let title = imported.pipeline.title().unwrap_or_default();
    let is_plain = |c: char| c.is_alphanumeric() || "-_ ".contains(c);
    let title: String = title
        .replace(|c| !is_plain(c), "_")
        .chars()
        .take(60)
        .collect();
    let title = Some(title.trim()).filter(|it| !it.is_empty());
    let name = names::free(title.unwrap_or("pipeline"), |name| out.join(name).exists());
    let folder = out.join(&name);
    let create = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| File::create_new(&path))
            .and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| cannot("write", &path, &error))?;
        Ok(path)
    };
    for (name, bytes) in &imported.files {
        create(name, bytes)?;
    }
    create(
        &format!("{name}.toml"),
        imported.pipeline.to_string().as_bytes(),
    )
}
