//! The pipelines to export.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use rowplay_engine::{catalog, task_catalog};
use rowplay_model::{Edit, Pipeline};
use rowplay_teach::{DataSet, Exercise};

use crate::common::{Bench, pipeline, project_root};

pub struct Case {
    pub name: String,
    pub pipeline: Pipeline,
    pub bench: Bench,
    /// Matches the message with which the export may stop, or must if Rowplay does.
    pub stop: Option<&'static str>,
    /// If the pipeline fails on the rows of its database: the same without them, and one that has
    /// only that database. Together they make an export, which must stop too.
    pub without_rows: Option<Pipeline>,
    pub only_rows: Option<Pipeline>,
    /// Those that the export is run on, in place of the bench's.
    pub real_files: BTreeMap<String, Rc<Vec<u8>>>,
}

impl Case {
    pub fn new(name: String, pipeline: Pipeline) -> Case {
        let bench = Bench::new();
        Case {
            name,
            pipeline,
            bench,
            stop: None,
            without_rows: None,
            only_rows: None,
            real_files: BTreeMap::new(),
        }
    }
}

impl Case {
    pub fn is_run_on_slow_engines(&self) -> bool {
        are_picked() || env::var_os("ROWPLAY_ALL").is_some() || FEW.contains(&&*self.name)
    }
}

const FEW: [&str; 8] = [
    "scenarios/join-without-a-joiner",
    "scenarios/insert-or-update",
    "lessons/04-joins",
    "lessons/07-error-rows",
    "lessons/09-dimension-type-2",
    "exercises/65-average-stock",
    "export/awkward-text",
    "steps/output-formats",
];

pub fn are_picked() -> bool {
    env::var_os("ROWPLAY_ONLY")
        .or(env::var_os("ROWPLAY_PIPELINES"))
        .is_some()
}

/// Every lesson, solution, example and case file.
pub fn all() -> Vec<Case> {
    picked(match env::var_os("ROWPLAY_PIPELINES") {
        Some(folder) => with_their_files(folder.as_ref()),
        None => own(),
    })
}

pub fn picked(mut cases: Vec<Case>) -> Vec<Case> {
    if let Ok(words) = env::var("ROWPLAY_ONLY") {
        cases.retain(|case| words.split(' ').any(|word| case.name.contains(word)));
    }
    cases
}

fn own() -> Vec<Case> {
    let mut cases = Vec::new();
    for folder in [
        "static/scenarios",
        "static/lessons",
        "static/exercises",
        "tests/cases/scenarios",
        "tests/cases/steps",
        "tests/export/cases",
    ] {
        for path in files(&project_root().join(folder))
            .iter()
            .filter(|it| is_pipeline(it))
        {
            let short = folder
                .trim_end_matches("/cases")
                .rsplit('/')
                .next()
                .unwrap();
            let name = format!("{short}/{}", path.file_stem().unwrap().display());
            let pipeline = pipeline(&fs::read_to_string(path).unwrap());
            let Some(exercise) = Exercise::of(&pipeline) else {
                cases.push(Case::new(name, pipeline));
                continue;
            };
            let solved = exercise.solution().unwrap().applied().unwrap();
            let mut edits = exercise.data_edits(DataSet::Second);
            let [own, other] = [DataSet::First, DataSet::Second].map(Exercise::checks_place);
            edits.extend(solved.get(&other).map(|it| Edit::Set(own, it.clone())));
            let second = solved.edited(edits).unwrap();
            cases.push(Case::new(format!("{name} second"), second));
            cases.push(Case::new(name, solved));
        }
    }
    for kind in [catalog(), task_catalog()].concat() {
        cases.push(Case::new(
            format!("example/{}", kind.title),
            pipeline(&kind.example),
        ));
    }
    cases.extend(crate::loads::cases());
    cases
}

/// The pipelines under a folder, each with the files in its own.
fn with_their_files(top: &Path) -> Vec<Case> {
    let relative = |path: &Path, to: &Path| path.strip_prefix(to).unwrap().display().to_string();
    let case = |path: &PathBuf| {
        let pipeline = Pipeline::parse(&fs::read_to_string(path).ok()?).ok()?;
        let (mut case, folder) = (Case::new(relative(path, top), pipeline), path.parent()?);
        for file in files(folder).iter().filter(|it| !is_pipeline(it)) {
            let bytes = Rc::new(fs::read(file).unwrap());
            case.bench.uploads.insert(relative(file, folder), bytes);
        }
        Some(case)
    };
    files(top)
        .iter()
        .filter(|it| is_pipeline(it))
        .filter_map(case)
        .collect()
}

fn is_pipeline(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "toml")
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return vec![path.into()];
    };
    let mut files = Vec::from_iter(entries.flat_map(|it| files(&it.unwrap().path())));
    files.sort();
    files
}
