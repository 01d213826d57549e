//! The files that came together: a tool's own, and the data and scripts beside them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    io,
    rc::Rc,
};

use rowplay_formats::Archive;
use rowplay_model::{Diagnostic, pattern};
use rowplay_table::MAX_FILE_BYTES;

use crate::{
    Result,
    xml::{self, Element},
};

const MAX_DOCUMENT_BYTES: usize = 100 << 20;
const MAX_FILES: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Ssis,
    PowerCenter,
    /// Or Hop.
    Pdi,
}

impl Tool {
    /// By the name of a document's root.
    pub(crate) fn of(root: &str) -> Option<Tool> {
        match root {
            "Executable" => Some(Tool::Ssis),
            "POWERMART" => Some(Tool::PowerCenter),
            "transformation" | "job" | "pipeline" | "workflow" => Some(Tool::Pdi),
            _ => None,
        }
    }
}

type Reader = Box<dyn Fn() -> Result<Vec<u8>>>;

/// Paths have `/` between their parts. A file in an archive is `sales.ispac/Load.dtsx`.
#[derive(Default)]
pub struct Project {
    files: BTreeMap<String, Reader>,
    /// The paths, by their last part in small letters.
    by_name: HashMap<String, Vec<String>>,
    documents: RefCell<HashMap<String, Result<Rc<Element>>>>,
    unpacked_bytes: u64,
}

impl Project {
    /// Adds a file, which is read when it is needed.
    pub fn add(&mut self, path: &str, read: impl Fn() -> Result<Vec<u8>> + 'static) -> Result<()> {
        if self.files.len() == MAX_FILES {
            return Err("a project may have at most 50,000 files".into());
        }
        if matches!(&*ending(path), "zip" | "ispac") {
            self.unpack(path, &read()?)?;
        }
        self.insert(path.into(), Box::new(read));
        Ok(())
    }

    fn insert(&mut self, path: String, read: Reader) {
        let named = self.by_name.entry(file_name(&path).to_lowercase());
        named.or_default().push(path.clone());
        self.files.insert(path, read);
    }

    fn unpack(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let damaged = |cause: io::Error| format!("it cannot be unpacked: {cause}");
        let mut archive = Archive::open(Rc::<[u8]>::from(bytes)).map_err(damaged)?;
        let files = archive.files();
        let sizes = files.iter().map(|(_, index)| archive.size(*index));
        let sizes = sizes.collect::<io::Result<Vec<_>>>().map_err(damaged)?;
        let unpacked = sizes
            .iter()
            .fold(self.unpacked_bytes, |sum, it| sum.saturating_add(*it));
        if unpacked > MAX_FILE_BYTES as u64 || self.files.len() + files.len() >= MAX_FILES {
            return Err("unpacked, a project may hold 600 MB, in 50,000 files".into());
        }
        self.unpacked_bytes = unpacked;
        for ((name, index), size) in files.into_iter().zip(sizes) {
            let archive = archive.clone();
            let read = move || {
                let mut bytes = Vec::new();
                archive
                    .clone()
                    .copy(index, &mut bytes, size)
                    .map_err(damaged)?;
                Ok(bytes)
            };
            // An .ispac spells its packages' names as addresses do.
            let name = name.replace("%20", " ").replace('\\', "/");
            self.insert(format!("{path}/{name}"), Box::new(read));
        }
        Ok(())
    }

    /// The files that a tool wrote, and that hold something to run.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.paths().filter(|path| match &*ending(path) {
            "dtsx" | "ktr" | "kjb" | "hpl" | "hwf" => true,
            "xml" | "" => self.bytes(path).is_ok_and(|bytes| {
                let root = xml::root(&xml::decode(&bytes[..bytes.len().min(4096)]));
                root.is_some_and(|root| root.name == "POWERMART")
            }),
            _ => false,
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The files with this ending, those nearest to the file `near` first.
    pub(crate) fn with_ending(&self, wanted: &str, near: &str) -> Vec<&str> {
        self.nearest(near, |path| ending(path) == wanted)
    }

    /// The files that pass a test, those nearest to the file `near` first.
    pub(crate) fn nearest(&self, near: &str, test: impl Fn(&str) -> bool) -> Vec<&str> {
        let mut found = Vec::from_iter(self.paths().filter(|path| test(path)));
        found.sort_by_cached_key(|path| distance(near, path));
        found
    }

    /// The file that the author's own path means: by its name in any letter case, then by its
    /// folders, and then by nearness to the file `near`.
    pub(crate) fn find(&self, wanted: &str, near: &str) -> Option<&str> {
        let named = self.by_name.get(&file_name(wanted).to_lowercase())?;
        let shared = |path: &str| {
            let pairs = wanted.rsplit(['/', '\\']).zip(path.rsplit('/'));
            pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        let best = named
            .iter()
            .min_by_key(|path| (usize::MAX - shared(path), distance(near, path)));
        best.map(String::as_str)
    }

    /// The data files whose names match a pattern, in the nearest folder that has any.
    pub(crate) fn matching(&self, wanted: &str, near: &str) -> Vec<&str> {
        let is_data = |path: &str| {
            ["csv", "txt", "tsv", "dat", "xls", "xlsx", "json"].contains(&&*ending(path))
                || ending(path) == ending(wanted)
        };
        let mut found = self.nearest(near, |it| {
            pattern::matches(wanted, file_name(it)) && is_data(it)
        });
        let nearest = found.first().map(|it| folder(it));
        found.retain(|path| Some(folder(path)) == nearest);
        found
    }

    pub(crate) fn bytes(&self, path: &str) -> Result<Vec<u8>> {
        let missing = || Diagnostic::error(format!("there is no file {path}"));
        self.files.get(path).ok_or_else(missing)?()
    }

    /// A script, a parameter file or the like, as text.
    pub(crate) fn text(&self, path: &str) -> Result<String> {
        match self.bytes(path)? {
            bytes if bytes.len() > MAX_DOCUMENT_BYTES => {
                Err("it is larger than the 100 MB that a project's own file may hold".into())
            }
            bytes => Ok(xml::decode(&bytes)),
        }
    }

    pub(crate) fn document(&self, path: &str) -> Result<Rc<Element>> {
        let mut documents = self.documents.borrow_mut();
        // Enough for a job and what it calls, and a bound on a large folder's memory.
        if documents.len() > 200 {
            documents.clear();
        }
        let parse = || Ok(Rc::new(xml::parse(&self.text(path)?)?));
        documents.entry(path.into()).or_insert_with(parse).clone()
    }
}

/// The last part of a path of any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

/// A file's name without its ending.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// In small letters.
pub fn ending(path: &str) -> String {
    let ending = file_name(path).rsplit_once('.').unwrap_or_default().1;
    ending.to_lowercase()
}

/// How many folders up from one file, and how many down, the other is.
fn distance(from: &str, to: &str) -> (usize, usize) {
    let (from, to) = (from.split('/'), to.split('/'));
    let shared = from.clone().zip(to.clone()).take_while(|(a, b)| a == b);
    let shared = shared.count();
    (from.count() - shared, to.count() - shared)
}
