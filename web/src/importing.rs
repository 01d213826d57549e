//! Opening the projects of SSIS, PowerCenter, PDI and Hop. The converter does the work.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Edit, Pipeline, Place};
use rowplay_protocol::{
    Upload,
    convert::{Converted, Wanted},
};
use web_sys::File;

use crate::{
    browser::{self, converter::Converter, files},
    state::{Action, Dialog, DocumentAction, Opened, Project, StorageAction, ViewAction},
};

/// What the Open dialog offers.
pub const ENDINGS: &str = ".dtsx,.ispac,.ktr,.kjb,.hpl,.hwf,.xml,.zip";

/// The project that these files make, if they are one. Plain data never asks the converter,
/// which would have to be fetched.
pub async fn project(converter: &Converter, files: &[File]) -> Result<Option<Project>, Diagnostic> {
    let mut may_be = false;
    for file in files {
        may_be = may_be || may_be_source(file).await;
    }
    if !may_be {
        return Ok(None);
    }
    let files = held(files);
    Ok(
        match converter.ask(Wanted::Sources, &files).await.transpose()? {
            Some((Converted::Sources(sources), _)) if !sources.is_empty() => {
                Some(Project { files, sources })
            }
            _ => None,
        },
    )
}

fn held(files: &[File]) -> Vec<Upload> {
    let hold = |file: &File| files::hold(file.clone().into(), file.name(), browser::unique_key());
    files.iter().map(hold).collect()
}

async fn may_be_source(file: &File) -> bool {
    let name = file.name().to_lowercase();
    if name.ends_with(".zip") {
        return may_hold_source(file).await;
    } else if !name.ends_with(".xml") && name.contains('.') {
        return may_be_named(&name);
    }
    let Ok(start) = file.slice_with_i32_and_i32(0, 4096) else {
        return false;
    };
    let mut start = files::read(&start).await.unwrap_or_default();
    // So that UTF-16 reads alike.
    start.retain(|byte| *byte != 0);
    String::from_utf8_lossy(&start).contains("<POWERMART")
}

/// Whether a source may have this path, which is in small letters.
fn may_be_named(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let has_ending = ENDINGS.split(',').any(|ending| name.ends_with(ending));
    has_ending || !name.is_empty() && !name.contains('.')
}

/// Goes by the names in the directory at a zip's end.
async fn may_hold_source(zip: &File) -> bool {
    /// Room for the directory of the 50,000 files that a project may have.
    const TAIL: i32 = 16 << 20;
    let Ok(tail) = zip.slice_with_i32(-TAIL) else {
        return false;
    };
    let tail = files::read(&tail).await.unwrap_or_default();
    let name = |at: usize| {
        let entry = tail[at..].strip_prefix(b"PK\x01\x02")?;
        let length = u16::from_le_bytes([*entry.get(24)?, *entry.get(25)?]);
        entry.get(42..42 + usize::from(length))
    };
    let mut names = (0..tail.len())
        .filter(|at| tail[*at] == b'P')
        .filter_map(name);
    names.any(|name| may_be_named(&String::from_utf8_lossy(name).to_lowercase()))
}

/// The pipelines of one of a project's sources.
pub async fn pipelines(
    converter: &Converter,
    project: &Project,
    source: &str,
) -> Result<Vec<Opened>, Diagnostic> {
    let all = imported(converter, Wanted::Import(source.into()), &project.files).await;
    all.map_err(|mut problem| {
        problem.message = format!("{source} cannot be opened: {}", problem.message);
        problem
    })
}

/// Whether these are SQL scripts, and the pipeline has made-up tables that they may make.
pub fn are_awaited_scripts(files: &[File], pipeline: &Pipeline) -> bool {
    let mut databases = pipeline.entries(&Place::top().join("databases")).iter();
    !files.is_empty()
        && files
            .iter()
            .all(|it| it.name().to_lowercase().ends_with(".sql"))
        && databases.any(|(_, it)| it.get("made_up").is_some())
}

/// What puts the scripts' tables, and their rows, in the place of the pipeline's own.
pub async fn use_scripts(
    converter: &Converter,
    scripts: &[File],
    pipeline: &Pipeline,
) -> Result<Vec<DocumentAction>, Diagnostic> {
    let mut actions = Vec::new();
    for changed in imported(
        converter,
        Wanted::Scripts(pipeline.to_string()),
        &held(scripts),
    )
    .await?
    {
        actions.extend(
            changed
                .uploads
                .into_iter()
                .map(|it| DocumentAction::Upload(it, None)),
        );
        let place = Place::top().join("databases");
        let databases = changed.pipeline.get(&place).cloned();
        actions.extend(databases.map(|it| DocumentAction::Replace(vec![Edit::Set(place, it)])));
    }
    Ok(actions)
}

async fn imported(
    converter: &Converter,
    wanted: Wanted,
    files: &[Upload],
) -> Result<Vec<Opened>, Diagnostic> {
    let answer = converter.ask(wanted, files).await.transpose()?;
    let Some((Converted::Imported(imported), Some(bytes))) = answer else {
        return Ok(Vec::new());
    };
    let mut all = Vec::new();
    for pipeline in imported {
        let mut uploads = Vec::new();
        for (name, range) in pipeline.files {
            let content = bytes.slice_with_f64_and_f64(range.start as f64, range.end as f64);
            let content = content.map_err(|_| "the browser has no room for the project's files")?;
            uploads.push(files::hold(content, name, browser::unique_key()));
        }
        all.push(Opened::fresh(Pipeline::parse(&pipeline.text)?, uploads));
    }
    Ok(all)
}

/// Opens its only pipeline, or else asks which.
pub async fn open(converter: &Converter, project: Project) -> Result<Vec<Action>, Diagnostic> {
    if let [source] = &project.sources[..]
        && let [only] = &pipelines(converter, &project, source).await?[..]
    {
        return Ok(vec![StorageAction::OpenOwn(Box::new(only.clone())).into()]);
    }
    let show = ViewAction::ShowDialog(Some(Dialog::Project));
    Ok(vec![
        ViewAction::KeepProject(Rc::new(project)).into(),
        show.into(),
    ])
}
