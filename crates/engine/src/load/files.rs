//! Finding a pipeline's files and reading them into tables.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use rowplay_model::{
    FileEntry, Pipeline, Place, names,
    report::{FileReport, FileSource},
};
use rowplay_table::read::{self, Reading};

use super::Settings;
use crate::{
    Result,
    memo::{Memo, Stamp},
    options::Options,
};

/// The files that come from outside a pipeline: uploads, or files on disk.
pub trait Files {
    /// A file given here wins over one of the same name under the pipeline's `[files]`.
    /// Returning the same `Rc` each time spares the engine from comparing contents.
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>>;
}

impl Files for BTreeMap<String, Rc<Vec<u8>>> {
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>> {
        Ok(BTreeMap::get(self, name).cloned())
    }
}

pub type ReadFile = fn(&[u8], &read::Options) -> Result<Reading>;

pub type FileCache = Memo<Rc<Vec<u8>>, Result<Rc<Reading>>>;

pub struct FileLoader<'a> {
    pub pipeline: &'a Pipeline,
    pub settings: &'a Settings<'a>,
    pub given: &'a dyn Files,
    pub read: ReadFile,
    pub cache: &'a FileCache,
    /// Every file that was asked for.
    pub reports: &'a RefCell<Vec<FileReport>>,
    pub used: RefCell<Vec<Used>>,
}

/// A file as one option had it read.
#[derive(Clone)]
pub struct Used {
    pub place: Place,
    pub name: String,
    pub reading: Rc<Reading>,
}

impl FileLoader<'_> {
    /// Reads the file that the option names. An error in reading it has no place yet.
    pub fn read(&self, file: &Options, options: &read::Options) -> Result<(Stamp, Rc<Reading>)> {
        let name = self.settings.file_for(file.text());
        let mut report = FileReport {
            name: name.into(),
            ..FileReport::default()
        };
        let bytes = self.find(name, file, &mut report);
        let result = bytes.and_then(|bytes| {
            let (slot, clock) = (format!("{name} {options:?}"), &self.settings.clock);
            let read = |_: &_| (self.read)(&bytes, options).map(Rc::new);
            let (stamp, reading) = self.cache.get_or_make(slot, bytes.clone(), clock, read);
            Ok((stamp, reading?))
        });
        if let Ok((_, reading)) = &result {
            report.columns = reading.table.schema().names().map(String::from).collect();
            report.rows = Some(reading.table.len());
            self.used.borrow_mut().push(Used {
                place: file.place.clone(),
                name: name.into(),
                reading: reading.clone(),
            });
        }
        let mut reports = self.reports.borrow_mut();
        if !reports.iter().any(|known| known.name == name) {
            reports.push(report);
        }
        result
    }

    fn find(&self, name: &str, file: &Options, report: &mut FileReport) -> Result<Rc<Vec<u8>>> {
        if let Some(bytes) = self
            .given
            .get(name)
            .map_err(|error| error.at(&file.place))?
        {
            report.source = FileSource::Given;
            return Ok(bytes);
        }
        match self.pipeline.file(name).transpose()? {
            Some(FileEntry::Content(bytes)) => {
                report.source = FileSource::Inline;
                Ok(Rc::new(bytes))
            }
            Some(FileEntry::Upload(bytes)) => {
                report.source = FileSource::Given;
                Ok(Rc::new(bytes))
            }
            Some(FileEntry::Wanted { columns }) => {
                let listed = names::list(&columns, "and");
                report.columns = columns;
                let error = file.error(format!("the file \"{name}\" was left out of this link"));
                Err(error.hint(format!("supply your own copy, with the columns {listed}")))
            }
            None if name == file.text() => Err(file.unknown("file", self.pipeline.file_names())),
            None => Err(file.error(format!("there is no file \"{name}\" for this run"))),
        }
    }
}
