//! A pipeline named on the command line, and the files that it may read.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs, io,
    num::NonZeroUsize,
    path::{Component, Path, PathBuf},
    rc::Rc,
    time::Instant,
};

use jiff::{Timestamp, Unit, tz::TimeZone};
use rowplay_engine::{Drivers, Files, Playground, RunInputs};
use rowplay_model::{Diagnostic, FileEntry, Pipeline, link, names, pattern, report::Report};
use rowplay_table::{Clock, MAX_FILE_BYTES, memory};
use rowplay_teach::marking;

use crate::{Result, progress::Bar};

pub const DRIVERS: Drivers = Drivers {
    read_file: |files, options| rowplay_formats::read_in(sys_locale::get_locale(), files, options),
    ..rowplay_sql::DRIVERS
};

/// What a pipeline may be given.
#[derive(clap::Args)]
pub struct Inputs {
    /// Read PATH wherever the pipeline names the file NAME
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = pair)]
    files: Vec<(String, String)>,
    /// Give a declared variable another value
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
    variables: Vec<(String, String)>,
    /// Let tables take this many megabytes of memory
    #[arg(long, value_name = "MB", default_value = "2048")]
    memory: NonZeroUsize,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it has no = in it")?;
    Ok((name.into(), value.into()))
}

pub struct PipelineFile<'a> {
    pub pipeline: Pipeline,
    pub playground: Playground,
    inputs: &'a Inputs,
    /// The pipeline file's folder. A link has none.
    folder: Option<PathBuf>,
    /// The pipeline's own file, and those that it has read from disk.
    pub paths: RefCell<Vec<PathBuf>>,
    read: RefCell<BTreeMap<String, Rc<Vec<u8>>>>,
}

impl<'a> PipelineFile<'a> {
    pub fn open(file_or_link: &str, inputs: &'a Inputs) -> Result<PipelineFile<'a>> {
        let path = Path::new(file_or_link);
        let is_link =
            !path.exists() && (file_or_link.contains("://") || file_or_link.contains("#v"));
        let (pipeline, folder) = if is_link {
            (link::decode(file_or_link)?, None)
        } else {
            let text = fs::read_to_string(path).map_err(|error| cannot("read", path, &error))?;
            let folder = Path::new(".")
                .join(path)
                .parent()
                .and_then(|it| it.canonicalize().ok());
            (Pipeline::parse(&text)?, folder)
        };
        let read =
            |(name, path): &(String, String)| Ok((name.clone(), Rc::new(read(path.as_ref())?)));
        memory::set_limit(inputs.memory.get().saturating_mul(1 << 20));
        let started = Instant::now();
        let stopwatch = Rc::new(move || started.elapsed().as_secs_f64() * 1000.0);
        let given = inputs.files.iter().map(|(_, path)| path.into());
        Ok(PipelineFile {
            paths: RefCell::new(given.chain([path.into()]).collect()),
            pipeline,
            playground: Playground::new(DRIVERS, marking::EXTENSION, stopwatch)
                .watched_by(Rc::new(Bar::default())),
            inputs,
            folder,
            read: RefCell::new(inputs.files.iter().map(read).collect::<Result<_>>()?),
        })
    }

    pub fn request(&self, run: Option<usize>) -> RunInputs<'_> {
        let now = Timestamp::now();
        let now = now.round(Unit::Millisecond).unwrap_or(now);
        RunInputs {
            files: self,
            clock: Clock::new(
                TimeZone::system().to_datetime(now),
                TimeZone::UTC.to_datetime(now),
            ),
            run,
            variables: &self.inputs.variables,
        }
    }

    /// Refuses a `--file` that the pipeline never asked for: a slip in its name would otherwise
    /// run the pipeline on other data than was meant.
    pub fn check_given_files(&self, report: &Report) -> Result<()> {
        let asked = report.files.iter().map(|file| file.name.as_str());
        let is_asked = |name: &str| asked.clone().any(|asked| asked == name);
        match self.inputs.files.iter().find(|(name, _)| !is_asked(name)) {
            Some((name, _)) if !report.failed() => {
                let error = Diagnostic::error(format!(
                    "--file gives \"{name}\", which this pipeline does not read"
                ));
                Err(error.hint(format!("it reads {}", names::list(asked, "and"))))
            }
            _ => Ok(()),
        }
    }

    /// Where a file or a folder of this name is, if it is there.
    fn beside(&self, name: &str) -> Result<Option<PathBuf>> {
        let Some(folder) = &self.folder else {
            return Ok(None);
        };
        refuse_way_out(name)?;
        // A symbolic link may lead out too.
        match folder.join(name).canonicalize() {
            Ok(path) if path.starts_with(folder) => Ok(Some(path)),
            Ok(_) => Err(outside(name)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot("read", name.as_ref(), &error)),
        }
    }

    fn read_beside(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.beside(name)?;
        self.paths.borrow_mut().extend(path.clone());
        path.as_deref().map(read).transpose()
    }

    /// The files on disk that match. Only the folders that the pattern leads through are listed.
    fn matching_beside(&self, pattern: &str) -> Result<Vec<String>> {
        let Some(top) = &self.folder else {
            return Ok(Vec::new());
        };
        refuse_way_out(pattern)?;
        // Each ends in a slash, or is empty.
        let mut found = vec![String::new()];
        for part in pattern.split('/') {
            let mut inside = Vec::new();
            for folder in found.iter().filter(|it| top.join(it).is_dir()) {
                let names = match self.beside(folder)? {
                    Some(path) if pattern::is_pattern(part) => entries(&path)?,
                    _ => vec![part.into()],
                };
                let names = names.iter().filter(|name| pattern::matches(part, name));
                inside.extend(names.map(|name| format!("{folder}{name}/")));
            }
            found = inside;
        }
        let names = found.iter().map(|name| name.trim_end_matches('/'));
        Ok(names
            .filter(|it| top.join(it).is_file())
            .map(String::from)
            .collect())
    }
}

fn refuse_way_out(name: &str) -> Result<()> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    match Path::new(name).components().all(is_plain) {
        true => Ok(()),
        false => Err(outside(name)),
    }
}

fn outside(name: &str) -> Diagnostic {
    let error = Diagnostic::error(format!("\"{name}\" is outside the pipeline's folder"));
    match pattern::is_pattern(name) || name.ends_with('/') {
        true => error.hint("move the files into it, or give each with --file NAME=PATH"),
        false => error.hint(format!("give it with --file {name}=PATH")),
    }
}

fn entries(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let names = fs::read_dir(folder).and_then(|entries| entries.map(name).collect());
    names.map_err(|error| cannot("list", folder, &error))
}

impl Files for PipelineFile<'_> {
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>> {
        if !self.read.borrow().contains_key(name) {
            let bytes = match self.pipeline.file(name) {
                Some(Ok(FileEntry::Content(_)) | Err(_)) => None,
                Some(Ok(FileEntry::Upload(bytes))) => Some(bytes),
                Some(Ok(FileEntry::Wanted { .. })) | None => self.read_beside(name)?,
            };
            let found = bytes.map(|bytes| (name.into(), Rc::new(bytes)));
            self.read.borrow_mut().extend(found);
        }
        Ok(BTreeMap::get(&self.read.borrow(), name).cloned())
    }

    fn names(&self, pattern: &str) -> Result<Vec<String>> {
        let given = self.inputs.files.iter().map(|(name, _)| name.clone());
        Ok(given.chain(self.matching_beside(pattern)?).collect())
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path
        .metadata()
        .is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64)
    {
        return Err(format!(
            "{} is larger than the 600 MB that a file may hold",
            path.display()
        )
        .into());
    }
    fs::read(path).map_err(|error| cannot("read", path, &error))
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {verb} {}: {error}", path.display()))
}
