//! `rowplay export`: writes a pipeline as code for another engine, or as a mapping document.

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use rowplay_engine::block_on;
use rowplay_export::{Project, Target, mapping};
use rowplay_model::Diagnostic;

use crate::{
    Result, out,
    pipeline_file::{Inputs, PipelineFile, cannot},
    print,
};

#[derive(clap::Args)]
pub struct Arguments {
    pipeline: String,
    /// The engine to write code for, or a mapping document
    #[arg(long, value_enum)]
    to: To,
    /// Write the code and its data under this folder
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    Duckdb,
    Spark,
    Dbt,
    Mapping,
}

pub fn export(arguments: &Arguments) -> Result<ExitCode> {
    let source = PipelineFile::open(&arguments.pipeline, &arguments.inputs)?;
    let project = match make(&source, arguments.to) {
        Ok(project) => project,
        Err(refusals) => {
            refusals.iter().for_each(|it| print::diagnostic(it, None));
            return Ok(ExitCode::FAILURE);
        }
    };
    project
        .report
        .iter()
        .for_each(|it| print::diagnostic(it, None));
    let folder = &arguments.out;
    // An export beside its pipeline finds its data there already.
    let is_there = |path: &Path, bytes: &[u8]| fs::read(path).is_ok_and(|old| old == bytes);
    let files = project
        .files
        .iter()
        .filter(|(name, bytes)| !is_there(&folder.join(name), bytes));
    let files = Vec::from_iter(files.map(|(name, bytes)| (&**name, &bytes[..])));
    out::write_all(&files, folder, &source.paths.borrow(), |bytes, file| {
        std::io::Write::write_all(file, bytes)
    })?;
    for path in project.folders.iter().map(|it| folder.join(it)) {
        fs::create_dir_all(&path).map_err(|error| cannot("write to", &path, &error))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn make(source: &PipelineFile, to: To) -> Result<Project, Vec<Diagnostic>> {
    let (playground, pipeline, request) =
        (&source.playground, &source.pipeline, source.request(None));
    let target = match to {
        To::Duckdb => Target::DuckDb,
        To::Spark => Target::Spark,
        To::Dbt => Target::Dbt,
        To::Mapping => {
            let document = mapping::document(playground, pipeline, &request);
            return block_on(document).map_err(|it| vec![it]);
        }
    };
    let script = block_on(playground.lower(pipeline, &request, &rowplay_sql::Lowering));
    rowplay_export::export(&script.map_err(|it| vec![it])?, target)
}
