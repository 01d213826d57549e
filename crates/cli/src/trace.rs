use std::{fmt::Write, num::NonZeroUsize, process::ExitCode};

use rowplay_engine::{
    block_on,
    explain::{Absence, Holder, column_lineage::ColumnLineage},
    numbered,
};
use rowplay_model::{
    OutputRef, Pipeline, link, names,
    trace::{CellTrace, Excerpt, RowRef, Sentence, Subject, Trace},
};

use crate::{
    Result,
    moment::Moment,
    pipeline_file::{Inputs, PipelineFile},
    print,
};

#[derive(clap::Args)]
pub struct Arguments {
    pipeline: String,
    /// A step, or Step:output; with --table, a database table
    output: String,
    /// Counted from 1
    #[arg(required_unless_present_any = ["missing", "lineage"])]
    row: Option<NonZeroUsize>,
    /// In place of a row: show where the rows with this value were lost. It may be repeated
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = pair)]
    #[arg(conflicts_with_all = ["row", "column", "link", "lineage"])]
    missing: Vec<(String, String)>,
    /// In place of a row: show where this column comes from and goes, through the whole job
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["row", "column", "link"])]
    lineage: Option<String>,
    /// OUTPUT is a table, as the run leaves it. Of a row, show what wrote it
    #[arg(long, conflicts_with_all = ["column", "link"])]
    table: bool,
    /// Show how this column or variable got its value
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Print a link to this site with only what it takes to show the row, and list what that is
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = crate::link::SITE)]
    #[arg(conflicts_with_all = ["column", "variables"])]
    link: Option<String>,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    inputs: Inputs,
    /// Run this many times on the same databases, and explain the last
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("it has no = in it")?;
    Ok((column.into(), value.into()))
}

pub fn trace(arguments: &Arguments) -> Result<ExitCode> {
    let source = PipelineFile::open(&arguments.pipeline, &arguments.inputs)?;
    let (pipeline, playground) = (&source.pipeline, &source.playground);
    let request = source.request(arguments.runs.map(NonZeroUsize::get));
    let mut outcome = block_on(playground.run(pipeline, &request));
    // Steps before an error have rows, and where those went is worth knowing.
    print::diagnostics(&outcome.report, pipeline);
    source.check_given_files(&outcome.report)?;
    arguments.moment.show(&mut outcome)?;
    let at = RowRef {
        output: arguments.output.clone(),
        row: arguments.row.map_or(0, |it| it.get() - 1),
    };
    let holder = match arguments.table {
        true => Holder::Table(&at.output),
        false => Holder::Output(&at.output),
    };
    let lines = match (&arguments.link, &arguments.column) {
        _ if !arguments.missing.is_empty() => {
            let values = Vec::from_iter(arguments.missing.iter().map(|(a, b)| (&**a, &**b)));
            absence(&at.output, &outcome.absence(pipeline, holder, &values)?)
        }
        _ if let Some(column) = &arguments.lineage => {
            let all = outcome.column_lineage(pipeline);
            lineage(&all, &outcome.places_of(&all, holder, column)?)
        }
        (Some(site), _) => {
            let subject = Subject::Row(at);
            let excerpt =
                block_on(playground.excerpt(pipeline, &request.clock, &outcome, &subject))?;
            link_to(site, &excerpt)?
        }
        (_, Some(column)) => cell(&outcome.trace_cell(&at, column)?),
        _ if arguments.table => path(&at, &outcome.trace_stored(None, &at.output, at.row)?),
        (None, None) => {
            let step = outcome.report.step(OutputRef::parse(&at.output).step);
            let matches =
                step.and_then(|it| Some(format!("In \"{}\", {}", it.name, it.matches()?)));
            let mut lines = path(&at, &outcome.trace(&at)?);
            lines.extend(matches.into_iter().flat_map(|it| [String::new(), it]));
            lines
        }
    };
    let text = lines.iter().fold(String::new(), |mut text, line| {
        _ = writeln!(text, "{}", print::harmless(line));
        text
    });
    print::output(text.as_bytes())?;
    Ok(ExitCode::from(u8::from(outcome.report.failed())))
}

fn path(at: &RowRef, trace: &Trace) -> Vec<String> {
    let row = names::grouped(at.row + 1);
    let mut lines = vec![format!("Row {row} of \"{}\": {}", at.output, trace.values)];
    if !trace.ending.text.is_empty() {
        lines.push(format!("In the end: {}", trace.ending.text));
    }
    for (heading, sentences) in [
        ("Where it came from", &trace.before),
        ("Where it went", &trace.after),
    ] {
        if !sentences.is_empty() {
            lines.extend([String::new(), heading.into()]);
            lines.extend(sentences.iter().flat_map(sentence));
        }
    }
    lines
}

fn absence(holder: &str, absence: &Absence) -> Vec<String> {
    let mut lines = vec![match &absence.here[..] {
        [] => format!("No row of \"{holder}\" has these values"),
        rows => format!("They are in \"{holder}\": {}", numbered("row", rows, 1)),
    }];
    for lead in &absence.leads {
        lines.extend([String::new(), lead.heading.clone()]);
        lines.extend(lead.sentences.iter().flat_map(sentence));
        lines.push(format!("  In the end: {}", lead.ending.text));
    }
    lines.extend(
        absence
            .notes
            .iter()
            .flat_map(|it| [String::new(), it.clone()]),
    );
    lines
}

fn lineage(lineage: &ColumnLineage, places: &[usize]) -> Vec<String> {
    if places.is_empty() {
        return vec!["No step reads or writes it".into()];
    }
    let mut lines = Vec::new();
    for (heading, columns) in ["Where it comes from", "Where it goes"]
        .into_iter()
        .zip(lineage.around(places))
    {
        let events = lineage.events(&columns);
        lines.extend((!events.is_empty()).then(|| heading.to_owned()));
        lines.extend(events.into_iter().map(|(column, what)| {
            let what =
                what.map(|it| format!(": {}", Vec::from_iter(it.lines().map(str::trim)).join(" ")));
            format!(
                "  {} in {}{}",
                column.name,
                column.site,
                what.unwrap_or_default()
            )
        }));
    }
    lines
}

fn sentence(sentence: &Sentence) -> Vec<String> {
    let statement = sentence.statement.iter().flat_map(|it| it.trim().lines());
    let statement = statement.map(|line| format!("      {line}"));
    [format!("  {sentence}")]
        .into_iter()
        .chain(statement)
        .collect()
}

fn cell(cell: &CellTrace) -> Vec<String> {
    let mut lines = vec![format!("{} is {}", cell.name, cell.value)];
    lines.extend(sentence(&cell.made));
    if let Some(working) = &cell.working {
        lines.extend(working.parts.iter().map(|part| {
            let text = Vec::from_iter(working.source[part.span.clone()].lines().map(str::trim));
            let value = part
                .value
                .as_ref()
                .map_or("fails".into(), |it| format!("is {it}"));
            let remark = part
                .remark
                .as_ref()
                .map_or(String::new(), |it| format!(", {it}"));
            format!(
                "    {}{} {value}{remark}",
                "  ".repeat(part.depth),
                text.join(" ")
            )
        }));
    }
    lines
}

fn link_to(site: &str, excerpt: &Excerpt) -> Result<Vec<String>> {
    print::message("the link holds this, and nothing else:");
    for (heading, text) in excerpt.contents() {
        let lines = text.lines().map(|line| format!("\n    {line}"));
        print::message(&format!("  {heading}{}", String::from_iter(lines)));
    }
    if !excerpt.is_complete {
        print::message(Excerpt::INCOMPLETE);
    }
    if let Some(at) = &excerpt.row {
        print::message(&format!(
            "the row is row {} of \"{}\"",
            at.row + 1,
            at.output
        ));
    }
    Ok(vec![link::encode(
        site,
        &Pipeline::parse(&excerpt.pipeline)?,
    )?])
}
