//! Finding a pipeline's files and reading them into tables.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use rowplay_model::{
    Diagnostic, Edit, FileEntry, Pipeline, Place, names, pattern,
    report::{FileReport, FileSource},
};
use rowplay_table::{
    MAX_FILE_BYTES, Type,
    read::{self, MAX_FILES, NamedFile, Part, Reading},
    write::OpenWriter,
};

use super::Settings;
use crate::{
    Result,
    cache::{Cache, Stamp},
    options::Options,
    sql_text::detached,
};

/// The files that come from outside a pipeline: uploads, or files on disk.
pub trait Files {
    /// A file given here wins over one of the same name under the pipeline's `[files]`.
    /// Returning the same `Rc` each time spares the engine from comparing contents.
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>>;

    /// The names of those that match a [`pattern`], in any order. There may be others among them.
    fn names(&self, pattern: &str) -> Result<Vec<String>>;

    /// Where a file that it has is from.
    fn source(&self, _name: &str) -> FileSource {
        FileSource::Given
    }
}

/// The files that earlier tasks wrote, over those that were given.
pub struct Layers<'a> {
    pub written: &'a dyn Files,
    pub given: &'a dyn Files,
}

impl Files for Layers<'_> {
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>> {
        self.written
            .get(name)?
            .map_or_else(|| self.given.get(name), |bytes| Ok(Some(bytes)))
    }

    fn names(&self, pattern: &str) -> Result<Vec<String>> {
        Ok([self.written.names(pattern)?, self.given.names(pattern)?].concat())
    }

    fn source(&self, name: &str) -> FileSource {
        match self
            .written
            .names(name)
            .is_ok_and(|all| all.iter().any(|it| it == name))
        {
            true => FileSource::Written,
            false => self.given.source(name),
        }
    }
}

impl Files for BTreeMap<String, Rc<Vec<u8>>> {
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>> {
        Ok(BTreeMap::get(self, name).cloned())
    }

    fn names(&self, _: &str) -> Result<Vec<String>> {
        Ok(self.keys().cloned().collect())
    }
}

/// Reads one file, or several as one table.
pub type ReadFile = fn(&[NamedFile], &read::Options) -> Result<Reading>;

pub type FileCache = Cache<Vec<(String, Rc<Vec<u8>>)>, Result<Rc<Reading>>>;

pub struct FileLoader<'a> {
    pub pipeline: &'a Pipeline,
    pub settings: &'a Settings<'a>,
    pub given: &'a dyn Files,
    pub read: ReadFile,
    pub open_writer: OpenWriter,
    pub cache: &'a FileCache,
    /// Every file that was asked for.
    pub reports: &'a RefCell<Vec<FileReport>>,
    pub used: RefCell<Vec<UsedFile>>,
}

/// A file as one option had it read.
#[derive(Clone)]
pub struct UsedFile {
    pub place: Place,
    pub name: String,
    /// It, or those that it matches. Made-up rows have none.
    pub files: Vec<(String, Rc<Vec<u8>>)>,
    /// `Written` if any of them is.
    pub source: FileSource,
    pub reading: Rc<Reading>,
    /// The encoding, if it was guessed and its option is unset.
    guess: Option<String>,
}

impl UsedFile {
    /// A warning for a file under `load`, which has an encoding and none of a step's other
    /// options. Types are the table's affair.
    fn as_loaded(&self, warning: &Diagnostic) -> Option<Diagnostic> {
        let mut loaded = detached(warning.clone()).at(&self.place);
        loaded.message = format!("in {}, {}", self.name, warning.message);
        let (encoding, own) = (Place::top().join("encoding"), encoding_option(&self.place));
        for fix in &warning.fixes {
            loaded = match &fix.edits[..] {
                [Edit::Set(place, _)] if place.path.starts_with(&["types".into()]) => return None,
                [Edit::Set(place, name)] if *place == encoding => {
                    loaded.fix_by_setting(&fix.label, own.clone(), name.clone())
                }
                _ => loaded
                    .hint("to choose how it is read, load it with Read file and Write table steps"),
            };
        }
        Some(loaded)
    }
}

/// The option that sets the encoding of the file named at this place: by a step, or under a
/// database's `load`.
fn encoding_option(file: &Place) -> Place {
    option_beside(file, "encoding", "encodings")
}

fn option_beside(file: &Place, of_step: &str, of_database: &str) -> Place {
    let mut place = file.clone();
    match &mut place.path[..] {
        [.., load, _] => *load = of_database.into(),
        path => path.fill(of_step.into()),
    }
    place
}

/// Edits that set each guessed encoding. An option whose files differ from run to run is left.
pub fn guesses(used: &[UsedFile]) -> Vec<Edit> {
    let guessed = used
        .iter()
        .filter_map(|used| Some((&used.place, used.guess.as_ref()?)));
    let mut agreed = HashMap::new();
    for (place, encoding) in guessed.clone() {
        let known = agreed.entry(place).or_insert(Some(encoding));
        *known = known.filter(|known| *known == encoding);
    }
    let set = |(place, _)| {
        let encoding = agreed.remove(place)??.as_str();
        Some(Edit::Set(encoding_option(place), encoding.into()))
    };
    guessed.filter_map(set).collect()
}

impl FileLoader<'_> {
    /// The files whose names match a [`pattern`], in the order of their names.
    pub fn matching(&self, pattern: &str) -> Result<Vec<String>> {
        let pattern = self.settings.file_for(pattern);
        let mut names = self.given.names(pattern)?;
        names.extend(self.pipeline.file_names().map(String::from));
        names.retain(|name| pattern::matches(pattern, name));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// The rows that were made up for a file, while that is missing.
    fn made_up_for(&self, file: &Options) -> Option<&str> {
        let rows = self
            .pipeline
            .text(&option_beside(&file.place, "made_up", "made_up"))?;
        let name = self.settings.file_for(file.text());
        let is_missing = matches!(self.given.get(name), Ok(None))
            && (self.matching(file.text())).is_ok_and(|names| names.is_empty());
        is_missing.then_some(rows)
    }

    /// Reads the file that the option names, or those that it matches. An error in reading has no
    /// place yet.
    pub fn read(&self, file: &Options, options: &read::Options) -> Result<(Stamp, Rc<Reading>)> {
        let (name, mut found) = (self.settings.file_for(file.text()), Vec::new());
        let mut files = Vec::new();
        let result = match self.made_up_for(file) {
            Some(rows) => {
                found.push(FileReport {
                    name: name.into(),
                    source: FileSource::MadeUp,
                    ..FileReport::default()
                });
                self.read_made_up(name, rows, options)
            }
            None => self.find_all(name, file, &mut found).and_then(|all| {
                files.clone_from(&all);
                self.read_all(name, all, options, None)
            }),
        };
        if let Ok((_, reading)) = &result {
            let rows = (found.len() == 1).then_some(reading.table.len());
            let schema = reading.table.schema();
            let own = schema
                .names()
                .take(schema.len() - usize::from(options.file_column.is_some()));
            for report in &mut found {
                (report.columns, report.rows) = (own.clone().map(String::from).collect(), rows);
            }
            let is_set = Options::at(self.pipeline, encoding_option(&file.place)).is_set();
            let legacy = reading.sample.encoding.as_ref().filter(|_| !is_set);
            let sources = found.iter().map(|it| it.source);
            self.used.borrow_mut().push(UsedFile {
                guess: legacy.map(|legacy| legacy.used.encoding.clone()),
                place: file.place.clone(),
                name: name.into(),
                files,
                source: sources
                    .max_by_key(|it| *it == FileSource::Written)
                    .unwrap_or_default(),
                reading: reading.clone(),
            });
        }
        let mut reports = self.reports.borrow_mut();
        for report in found {
            if !reports.iter().any(|known| known.name == report.name) {
                reports.push(report);
            }
        }
        result
    }

    /// They are plain CSV, whatever the real file's layout.
    fn read_made_up(
        &self,
        name: &str,
        rows: &str,
        options: &read::Options,
    ) -> Result<(Stamp, Rc<Reading>)> {
        let plain = read::Options {
            delimiter: Some(",".into()),
            header_line: Some(1),
            types: options.types.clone(),
            file_column: options.file_column.clone(),
            ..read::Options::default()
        };
        let files = vec![(format!("the made-up {name}"), Rc::new(rows.into()))];
        let warning = Diagnostic::warning("the rows are made up")
            .hint(format!("supply {name} to use its own"));
        self.read_all(name, files, &plain, Some(warning))
    }

    fn read_all(
        &self,
        name: &str,
        files: Vec<(String, Rc<Vec<u8>>)>,
        options: &read::Options,
        warning: Option<Diagnostic>,
    ) -> Result<(Stamp, Rc<Reading>)> {
        let read = |_: &_| {
            let named = Vec::from_iter(files.iter().map(|(name, bytes)| (&**name, &bytes[..])));
            let mut reading = (self.read)(&named, options)?;
            let whole = || Part {
                file: named[0].0.into(),
                noun: "line",
                before: 0,
            };
            reading.parts.extend(reading.parts.is_empty().then(whole));
            reading.warnings.extend(warning);
            Ok(Rc::new(reading))
        };
        let (slot, clock) = (format!("{name} {options:?}"), &self.settings.clock);
        let (stamp, reading) = self.cache.get_or_make(slot, files.clone(), clock, read);
        Ok((stamp, reading?))
    }

    /// Whether made-up rows have been read in the place of this file.
    pub fn is_made_up(&self, name: &str) -> bool {
        let reports = self.reports.borrow();
        reports
            .iter()
            .any(|it| it.name == name && it.source == FileSource::MadeUp)
    }

    /// Reads a file that is named under a database's `load`, with these types.
    pub fn load(&self, file: &Options, types: Vec<(String, Type)>) -> Result<(Stamp, Rc<Reading>)> {
        let encoding = Options::at(self.pipeline, encoding_option(&file.place));
        let options = read::Options {
            encoding: encoding.optional_text().map(String::from),
            types,
            ..read::Options::default()
        };
        self.read(file, &options)
    }

    /// What there is to say about the files that were loaded. A step says it of its own.
    pub fn load_warnings(&self) -> Vec<Diagnostic> {
        let used = self.used.borrow();
        let loaded = used.iter().filter(|used| used.place.step.is_none());
        let said =
            loaded.flat_map(|used| used.reading.warnings.iter().map(|it| used.as_loaded(it)));
        said.flatten().collect()
    }

    /// A file's own name wins over a pattern that is spelt the same.
    fn find_all(
        &self,
        name: &str,
        file: &Options,
        reports: &mut Vec<FileReport>,
    ) -> Result<Vec<(String, Rc<Vec<u8>>)>> {
        let mut names = vec![name.into()];
        if pattern::is_pattern(name) {
            let matching = self
                .matching(file.text())
                .map_err(|error| error.at(&file.place))?;
            if matching.is_empty() {
                return Err(file.error(format!("no file's name matches {name}")));
            } else if matching.len() > MAX_FILES {
                return Err(file.error(read::too_many_files(name)));
            } else if !matching.contains(&names[0]) {
                names = matching;
            }
        }
        let (mut files, mut size) = (Vec::new(), 0);
        for own in names {
            // A run may put another file in the place of one that matches.
            let name = if own == name {
                name
            } else {
                self.settings.file_for(&own)
            };
            let mut report = FileReport {
                name: name.into(),
                ..FileReport::default()
            };
            let bytes = self.find(name, file, &mut report);
            reports.push(report);
            size += bytes.as_ref().map_or(0, |bytes| bytes.len());
            if size > MAX_FILE_BYTES && !files.is_empty() {
                return Err(file.error("the files of one table may hold at most 600 MB together"));
            }
            files.push(bytes.map(|bytes| (name.into(), bytes)));
        }
        files.into_iter().collect()
    }

    fn find(&self, name: &str, file: &Options, report: &mut FileReport) -> Result<Rc<Vec<u8>>> {
        if let Some(bytes) = self
            .given
            .get(name)
            .map_err(|error| error.at(&file.place))?
        {
            report.source = self.given.source(name);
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
                let listed = match &columns[..] {
                    [] => String::new(),
                    columns => format!(", with the columns {}", names::list(columns, "and")),
                };
                report.columns = columns;
                let error = file.error(format!("the file \"{name}\" was left out of this link"));
                Err(error.hint(format!("supply your own copy{listed}")))
            }
            None if name == file.text() => Err(file.unknown("file", self.pipeline.file_names())),
            None => Err(file.error(format!("there is no file \"{name}\" for this run"))),
        }
    }
}
