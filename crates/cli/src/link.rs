use std::process::ExitCode;

use rowplay_engine::{Files, block_on};
use rowplay_model::{
    Diagnostic, FileEntry, link, names,
    report::{FileReport, FileSource},
};
use rowplay_table::read;
use rowplay_teach as teach;

use crate::{
    Result,
    pipeline_file::{Inputs, PipelineFile},
    print,
};

/// Where `cargo xtask serve` serves the page.
pub const SITE: &str = "http://localhost:8080/";

#[derive(clap::Args)]
pub struct Arguments {
    pipeline: String,
    /// The address of the site that is to open it
    #[arg(long, value_name = "URL", default_value = SITE)]
    base: String,
    /// Put this data file into the link; otherwise it carries only the file's name and columns
    #[arg(long, value_name = "NAME")]
    include: Vec<String>,
    /// Leave an exercise's solution and answers in the link, and an exam's hints
    #[arg(long)]
    solution: bool,
    /// Leave the scripts of an import's placeholders in the link
    #[arg(long)]
    scripts: bool,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn link(arguments: &Arguments) -> Result<ExitCode> {
    let source = PipelineFile::open(&arguments.pipeline, &arguments.inputs)?;
    // Only a run tells which files the pipeline reads, and their columns.
    let report = block_on(
        source
            .playground
            .run(&source.pipeline, &source.request(None)),
    )
    .report;
    source.check_given_files(&report)?;
    let own: Vec<_> = report
        .files
        .iter()
        .filter(|file| file.source == FileSource::Given)
        .collect();
    if let Some(name) = arguments
        .include
        .iter()
        .find(|name| own.iter().all(|file| file.name != **name))
    {
        return Err(format!(
            "--include names \"{name}\", which this pipeline does not read from disk"
        )
        .into());
    }
    let entry = |file: &&FileReport| {
        let name = file.name.clone();
        if let Some(bytes) = source
            .get(&name)?
            .filter(|_| arguments.include.contains(&name))
        {
            let bytes = match read::is_workbook(&bytes) {
                true => read::only_sheets(&bytes, &teach::sheets_read(&source.pipeline, &name))?.0,
                false => bytes.to_vec(),
            };
            return Ok((name, FileEntry::Content(bytes)));
        }
        let warning = Diagnostic::warning(format!(
            "the link asks for \"{name}\", and does not hold its rows"
        ));
        print::diagnostic(
            &warning.hint(format!("to send them, add --include {name}")),
            None,
        );
        let columns = file.columns.clone();
        Ok((name, FileEntry::Wanted { columns }))
    };
    let files = own.iter().map(entry).collect::<Result<Vec<_>>>()?;
    // A guess depends on the region, and a link must read the same everywhere.
    let pinned = source.pipeline.edited(report.guesses.clone())?;
    let mut shared = teach::with_files(&pinned, &files)?;
    if !arguments.solution {
        shared = teach::marking::learners_copy(&shared)?;
    }
    if !arguments.scripts && teach::has_scripts(&shared) {
        shared = teach::without_scripts(&shared)?;
        let warning = Diagnostic::warning("the link leaves out the placeholders' scripts");
        let hint = "read them for passwords, and then add --scripts";
        print::diagnostic(&warning.hint(hint), None);
    }
    let link = link::encode(&arguments.base, &shared)?;
    if link.len() > link::SAFE_LENGTH {
        let (length, safe) = (
            names::grouped(link.len()),
            names::grouped(link::SAFE_LENGTH),
        );
        let message =
            format!("this link has {length} characters, and some apps cut those over {safe}");
        print::diagnostic(&Diagnostic::warning(message), None);
    }
    print::output(format!("{link}\n").as_bytes())
}
