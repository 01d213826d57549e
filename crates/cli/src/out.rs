//! `--out`: writes a pipeline's files, each whole or not at all, and never over what it reads.

use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process,
};

use rowplay_engine::Outcome;
use rowplay_model::Diagnostic;
use rowplay_table::write::Formulas;
use same_file::Handle;

use crate::{Result, pipeline_file::cannot};

pub fn write_files(outcome: &Outcome, folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    // A flow that fails writes no file, as it changes no database. The runs and tasks before it stand.
    let report = &outcome.report;
    let stands = outcome
        .files()
        .filter(|(file, _)| !report.failed() || file.run < report.run || !report.tasks.is_empty());
    let files = Vec::from_iter(stands.map(|(file, content)| (&*file.name, content)));
    write_all(&files, folder, inputs, |content, file| {
        content.write(file, Formulas::Exact).map(drop)
    })
}

pub fn write_all<T: ?Sized>(
    files: &[(&str, &T)],
    folder: &Path,
    inputs: &[PathBuf],
    write: impl Fn(&T, &mut File) -> io::Result<()>,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let inputs = inputs.iter().filter_map(|path| identity(path)).collect();
    for (name, _) in files {
        check_target(folder, &folder.join(name), &inputs)?;
    }
    // No old file is touched until all the new ones are whole.
    let drafts = fs::create_dir_all(folder).and_then(|()| drafts_in(folder));
    let drafts = drafts.map_err(|error| cannot("write to", folder, &error))?;
    let for_each = |act: &dyn Fn(&T, &Path, &Path) -> io::Result<()>| {
        files.iter().try_for_each(|(name, content)| {
            let (draft, target) = (drafts.path().join(name), folder.join(name));
            act(content, &draft, &target).map_err(|error| cannot("write", &target, &error))
        })
    };
    for_each(&|content, draft, target| write_draft(draft, target, |file| write(content, file)))?;
    for_each(&|_, _, target| create_folder_of(target))?;
    for_each(&|_, draft, target| fs::rename(draft, target))
}

/// The same for a file by any name: through a link, or in another letter case where that is free.
fn identity(path: &Path) -> Option<Handle> {
    // Opening a pipe could wait for ever.
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn check_target(folder: &Path, target: &Path, inputs: &HashSet<Handle>) -> Result<()> {
    let (shown, old) = (target.display(), target.metadata().ok());
    let mut below = target.ancestors().take_while(|part| *part != folder);
    if below.any(Path::is_symlink) {
        Err(format!("{shown} leads out of the output folder").into())
    } else if identity(target).is_some_and(|file| inputs.contains(&file)) {
        let error = Diagnostic::error(format!(
            "writing {shown} would destroy a file that this run reads"
        ));
        Err(error
            .hint("choose another folder with --out, or another name in the step that writes it"))
    } else if old.is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        Err(format!("cannot write {shown}: it is read-only, or not a file").into())
    } else {
        Ok(())
    }
}

/// A folder that goes away when it is dropped, or on Ctrl+C.
fn drafts_in(folder: &Path) -> io::Result<tempfile::TempDir> {
    let drafts = tempfile::Builder::new()
        .prefix("rowplay-unfinished-")
        .tempdir_in(folder)?;
    let path = drafts.path().to_owned();
    // Without the handler, only the tidying is lost.
    _ = ctrlc::set_handler(move || {
        _ = fs::remove_dir_all(&path);
        process::exit(130);
    });
    Ok(drafts)
}

fn write_draft(
    draft: &Path,
    target: &Path,
    write: impl Fn(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    create_folder_of(draft)?;
    let mut file = File::create_new(draft)?;
    if let Ok(old) = target.metadata() {
        file.set_permissions(old.permissions())?;
    }
    write(&mut file)?;
    file.sync_all()
}

fn create_folder_of(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}
