//! `rowplay mark`: the gradebook of a folder of links and files.

use std::{
    fs, io,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    pin::pin,
    process::ExitCode,
    rc::Rc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use rowplay_engine::{Playground, block_on};
use rowplay_model::{Diagnostic, Pipeline, link, names};
use rowplay_table::{
    Table,
    write::{self, Formulas},
};
use rowplay_teach::{
    HandIn, Mark, exercises_of,
    marking::{self, Gradebook},
};
use same_file::is_same_file;

use crate::{
    Result, out,
    pipeline_file::{DRIVERS, Inputs, PipelineFile, cannot},
    print::{self, Format},
};

/// Room for a class's mail, or for several of the longest links.
const MAX_BYTES: u64 = 8 * link::MAX_BYTES as u64;

#[derive(clap::Args)]
pub struct Arguments {
    /// Your own copy of the exercise, or of the set
    #[arg(value_name = "EXERCISE_OR_SET")]
    exercises: String,
    /// Holds saved attempts, and any text with links in it; or is one such file
    folder: PathBuf,
    /// The table to give
    #[arg(long, value_enum, default_value_t)]
    show: Show,
    /// By default a table, or what the name of --out ends in
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write this file instead. An .xlsx has all three tables
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop an attempt that has run for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    limit: u64,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Show {
    /// A row for each learner
    #[default]
    Marks,
    /// A row for each sort of mistake
    Mistakes,
    /// A row for each link or file
    Attempts,
}

pub fn mark(arguments: &Arguments) -> Result<ExitCode> {
    let format = format(arguments)?;
    let source = PipelineFile::open(&arguments.exercises, &arguments.inputs)?;
    if !source.request(None).variables.is_empty() {
        return Err(
            "--var cannot change an exercise's variables, which its checks depend on".into(),
        );
    }
    let exercises = exercises_of(&source.pipeline).collect::<Result<Vec<_>>>()?;
    block_on(marking::check_fit_to_mark(
        &source.playground,
        &exercises,
        &source.request(None),
    ))?;

    let mut marks = Vec::new();
    for mark in collect(arguments, &source, &exercises)? {
        let mark = match mark.exercise {
            Some(index) => within_limit(&source, &exercises[index], &mark, arguments.limit)
                .unwrap_or_else(|error| Mark {
                    reason: error.message.clone(),
                    ..mark
                }),
            None => mark,
        };
        if mark.points.is_none() {
            print::message(&format!("not marked: {}: {}", mark.source, mark.reason));
        }
        marks.push(mark);
    }

    let gradebook = Gradebook::new(&exercises, &marks);
    let bytes = match (format, arguments.show) {
        (None, _) => gradebook.file("xlsx")?,
        (Some(format), Show::Marks) => written(&gradebook.marks()?, format)?,
        (Some(format), Show::Mistakes) => written(&gradebook.mistakes()?, format)?,
        (Some(format), Show::Attempts) => written(&gradebook.attempts()?, format)?,
    };
    match &arguments.out {
        Some(path) => save(path, &bytes, &source.paths.borrow())?,
        // The byte-order mark is for a spreadsheet that opens a file.
        None => _ = print::output(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))?,
    }
    print::message(&gradebook.summary());
    for line in gradebook.commonest() {
        print::message(&format!("  {line}"));
    }
    Ok(match marks.iter().all(|it| it.points.is_some()) {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    })
}

/// `None` for a workbook.
fn format(arguments: &Arguments) -> Result<Option<Format>> {
    let Some(path) = &arguments.out else {
        return Ok(Some(arguments.format.unwrap_or_default()));
    };
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    match (ending.to_str(), arguments.format) {
        (Some("xlsx"), None) => Ok(None),
        (Some("xlsx"), Some(_)) => Err("a workbook takes no --format".into()),
        (_, Some(format)) => Ok(Some(format)),
        (Some("csv"), None) => Ok(Some(Format::Csv)),
        (Some("json"), None) => Ok(Some(Format::Json)),
        _ => Err("give --out a name that ends in .csv, .xlsx or .json, or give --format".into()),
    }
}

/// All that was handed in. The files that it is in join the source's paths, and so are not replaced.
fn collect(
    arguments: &Arguments,
    source: &PipelineFile,
    exercises: &[Pipeline],
) -> Result<Vec<Mark>> {
    let (top, own, mut marks) = (&arguments.folder, source.paths.borrow().clone(), Vec::new());
    for path in files(top).map_err(|error| cannot("read", top, &error))? {
        let is_it = |other: &PathBuf| is_same_file(&path, other).unwrap_or(false);
        let found = hand_ins(&path);
        let is_old_gradebook = found.is_err() && arguments.out.as_ref().is_some_and(is_it);
        if is_old_gradebook || own.iter().any(is_it) {
            continue;
        }
        let found = found.unwrap_or_else(|error| vec![HandIn::whole(Err(error))]);
        let name = path.strip_prefix(top).ok().filter(|_| path != *top);
        let name = name.unwrap_or(&path).display();
        for hand_in in &found {
            let place = match found.len() {
                1 => name.to_string(),
                _ => format!("{name}, {}", hand_in.whereabouts()),
            };
            marks.push(marking::unmarked(hand_in, place, exercises));
        }
        source.paths.borrow_mut().push(path);
    }
    if marks.is_empty() {
        return Err(format!("there is nothing to mark in {}", top.display()).into());
    }
    Ok(marks)
}

/// Those in a folder and below it, in order, but for hidden ones. No link to a folder is followed.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut all = Vec::new();
    for entry in fs::read_dir(path)? {
        let (is_hidden, path) = entry.map(|it| {
            (
                it.file_name().as_encoded_bytes().starts_with(b"."),
                it.path(),
            )
        })?;
        if !is_hidden && (path.is_file() || path.is_dir() && !path.is_symlink()) {
            // Reading a folder that cannot be listed reports it.
            all.extend(files(&path).unwrap_or(vec![path]));
        }
    }
    all.sort();
    Ok(all)
}

/// A saved attempt, or the links in a text.
fn hand_ins(path: &Path) -> Result<Vec<HandIn>> {
    if path.metadata().is_ok_and(|it| it.len() > MAX_BYTES) {
        return Err("this file is larger than the limit of 64 MB".into());
    }
    let text = decoded(&fs::read(path).map_err(|error| cannot("read", path, &error))?);
    let saved = Pipeline::parse(text.trim_start_matches('\u{feff}'));
    let is_work = |it: &Pipeline| {
        ["steps", "attempt", "exercises"]
            .iter()
            .any(|key| it.settings().get(key).is_some())
    };
    if saved.as_ref().is_ok_and(is_work) {
        return Ok(vec![HandIn::whole(saved)]);
    }
    match (HandIn::find_all(&text), saved) {
        (links, _) if !links.is_empty() => Ok(links),
        (_, Err(error)) if path.extension().is_some_and(|it| it == "toml") => Err(error),
        _ => Err("this file is not an attempt, and has no link in it".into()),
    }
}

/// Windows saves some text as UTF-16.
fn decoded(bytes: &[u8]) -> String {
    match bytes.strip_prefix(b"\xFF\xFE") {
        Some(rest) => String::from_utf16_lossy(&Vec::from_iter(
            rest.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it)),
        )),
        None => String::from_utf8_lossy(bytes).into(),
    }
}

/// Marks an attempt in a playground of its own, and drops it at its first pause past the limit.
fn within_limit(
    source: &PipelineFile,
    exercise: &Pipeline,
    mark: &Mark,
    seconds: u64,
) -> Result<Mark> {
    let (started, limit) = (Instant::now(), Duration::from_secs(seconds));
    // A statement has no pause, so past the limit its clock races on to its own.
    let stopwatch = move || {
        let elapsed = started.elapsed();
        (elapsed + elapsed.saturating_sub(limit) * 10_000).as_secs_f64() * 1000.0
    };
    let playground = Playground::new(DRIVERS, marking::EXTENSION, Rc::new(stopwatch));
    let request = source.request(None);
    let mut work = pin!(marking::mark(&playground, exercise, mark.clone(), &request));
    loop {
        let advance = || work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        match panic::catch_unwind(AssertUnwindSafe(advance)) {
            _ if started.elapsed() > limit => {
                let limit = names::count(seconds as usize, "second");
                return Err(format!("this was stopped at the limit of {limit}").into());
            }
            Ok(Poll::Ready(mark)) => return mark,
            Ok(Poll::Pending) => {}
            Err(_) => return Err("the engine crashed on this".into()),
        }
    }
}

/// Names are the learners' own text, so CSV never lets one run as a formula.
fn written(table: &Table, format: Format) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let done = match format {
        Format::Table => print::aligned(&mut bytes, table),
        Format::Csv => write::csv_download(&mut bytes, table, Formulas::Guarded).map(drop),
        Format::Json => write::json(&mut bytes, table),
    };
    done.map_err(|error| Diagnostic::error(error.to_string()))?;
    Ok(bytes)
}

fn save(path: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result<()> {
    let name = path.file_name().and_then(|it| it.to_str());
    let name = name.ok_or("--out must be the name of a file")?;
    let whole = Path::new(".").join(path);
    let folder = whole.parent().unwrap_or(&whole);
    out::write_all(&[(name, bytes)], folder, inputs, |bytes, file| {
        io::Write::write_all(file, bytes)
    })
}
