//! What the document says, whatever its form.

use std::collections::BTreeSet;

use rowplay_engine::{
    Outcome,
    explain::column_lineage::{ColumnAt, ColumnLineage, Mapping, Site},
};
use rowplay_model::{Diagnostic, OutputRef, Pipeline, Place, Step, names, report::Report};

use super::rows::{RowRule, RowRules};

pub struct Contents {
    pub title: String,
    pub targets: Vec<Target>,
    /// Warnings of what it cannot describe.
    pub gaps: Vec<Diagnostic>,
}

/// A table or a file that the pipeline writes or, if there is none, a step at which its rows end.
pub struct Target {
    pub name: String,
    pub kind: Kind,
    pub writers: Vec<String>,
    /// The files and tables that its values stem from.
    pub sources: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: Vec<RowRule>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    File,
    Table,
    Step,
}

pub struct Column {
    pub name: String,
    pub ty: String,
    /// For each file or table, its name and its columns: `emp.csv: SAL, COMM`.
    pub sources: Vec<String>,
    /// The earliest first.
    pub rules: Vec<String>,
}

impl Contents {
    pub fn of(pipeline: &Pipeline, outcome: &Outcome) -> Contents {
        let (report, mut lineage) = (&outcome.report, outcome.column_lineage(pipeline));
        if lineage.targets.is_empty() {
            lineage.targets = loose_ends(pipeline, &lineage);
        }
        let reader = Reader {
            report,
            lineage: &lineage,
            are_copies: copies(&lineage),
            rows: RowRules::new(pipeline),
        };
        let mappings = Vec::from_iter(lineage.mappings());
        let targets = mappings.chunk_by(|a, b| a.target.site == b.target.site);
        let targets = Vec::from_iter(targets.map(|it| reader.target(it)));
        Contents {
            title: pipeline.title().unwrap_or("Untitled pipeline").into(),
            gaps: gaps(pipeline, report, targets.is_empty()),
            targets,
        }
    }
}

struct Reader<'a> {
    report: &'a Report,
    lineage: &'a ColumnLineage,
    /// For each column of the lineage.
    are_copies: Vec<bool>,
    rows: RowRules<'a>,
}

impl<'a> Reader<'a> {
    fn target(&self, mappings: &[Mapping<'a>]) -> Target {
        let site = &*mappings[0].target.site;
        let writers = self.writers(mappings);
        let sources = mappings.iter().flat_map(|it| &it.sources);
        Target {
            name: match site {
                Site::Step {
                    output: Some(output),
                    ..
                } => output.clone(),
                _ => self.name(site),
            },
            kind: match site {
                Site::File(_) => Kind::File,
                Site::Table { .. } => Kind::Table,
                _ => Kind::Step,
            },
            writers: distinct(writers.iter().map(|it| self.name(it))),
            sources: distinct(sources.map(|it| self.name(&it.site))),
            columns: mappings.iter().map(|it| self.column(it)).collect(),
            rows: self.rows.of(site, &writers),
        }
    }

    /// The steps and scripts that write these columns of one target, in the order in which they run.
    fn writers(&self, mappings: &[Mapping<'a>]) -> Vec<&'a Site> {
        let (columns, own) = (&self.lineage.columns, &mappings[0].target.site);
        if !own.is_stored() {
            return vec![own];
        }
        let mut rest = Vec::from_iter(mappings.iter().map(|it| it.target));
        let mut values = BTreeSet::new();
        while let Some(column) = rest.pop() {
            for &source in &column.sources {
                match columns[source].site == *own {
                    true => rest.push(&columns[source]),
                    false => _ = values.insert(source),
                }
            }
        }
        let mut writers = Vec::from_iter(values.into_iter().map(|it| &*columns[it].site));
        writers.dedup();
        writers
    }

    fn column(&self, mapping: &Mapping) -> Column {
        let places = distinct(mapping.sources.iter().map(|it| self.name(&it.site)));
        let source = |place: String| {
            let own = mapping
                .sources
                .iter()
                .filter(|it| self.name(&it.site) == place);
            let columns = distinct(own.map(|it| it.name.clone()));
            format!("{place}: {}", columns.join(", "))
        };
        let rule = |column: &&ColumnAt| {
            let (place, name) = (self.name(&column.site), &column.name);
            match &column.rule {
                // A port that only names a column is there for its type.
                Some(rule)
                    if self.is_name_of_source(rule, column)
                        && let Some(ty) = self.type_of(column) =>
                {
                    format!("{place} › {name}: {rule} as {ty}")
                }
                Some(rule) => format!("{place} › {name}: {rule}"),
                None => format!("Stored in {place}: {name}"),
            }
        };
        let target = mapping.target;
        let way = mapping
            .way
            .iter()
            .chain(target.rule.is_some().then_some(&target));
        let has_rules = way.clone().any(|it| it.rule.is_some());
        let is_copy = target.rule.is_none() && target.sources.iter().any(|it| self.are_copies[*it]);
        let copied = is_copy.then_some(if has_rules {
            "Copied on some rows. On others:"
        } else {
            "Copied"
        });
        let mut rules = distinct(way.map(rule));
        if rules.len() > 1 {
            rules = (1..)
                .zip(rules)
                .map(|(number, rule)| format!("{number}. {rule}"))
                .collect();
        }
        rules.splice(..0, copied.map(String::from));
        Column {
            name: mapping.target.name.clone(),
            ty: self.type_of(mapping.target).unwrap_or_default().into(),
            sources: places.into_iter().map(source).collect(),
            rules,
        }
    }

    fn is_name_of_source(&self, rule: &str, column: &ColumnAt) -> bool {
        matches!(column.sources[..], [only] if names::same(rule, &self.lineage.columns[only].name))
    }

    /// A file, or a table that the run did not come to make, has the type of what is written to it.
    fn type_of(&self, column: &ColumnAt) -> Option<&'a str> {
        let known = match &*column.site {
            Site::Table { database, table } => (self.report.database(database))
                .and_then(|it| it.tables.iter().find(|it| names::same(&it.name, table)))
                .map(|it| &it.columns),
            Site::Step { output, .. } => (output.as_deref())
                .and_then(|it| self.report.output(OutputRef::parse(it)))
                .map(|it| &*it.columns),
            _ => None,
        };
        let mut known = known.into_iter().flatten();
        match known.find(|it| names::same(&it.name, &column.name)) {
            Some(known) => Some(&known.ty),
            None if column.rule.is_some() => None,
            None => self.type_of(&self.lineage.columns[*column.sources.last()?]),
        }
    }

    fn name(&self, site: &Site) -> String {
        match site {
            Site::Table { database, table } if self.report.databases.len() > 1 => {
                format!("{table} in {database}")
            }
            Site::Step { name, call, .. } => match call.as_ref().filter(|it| *it != name) {
                Some(call) => format!("{name} in {call}"),
                None => name.clone(),
            },
            Site::Task(name) => name.clone(),
            _ => site.to_string(),
        }
    }
}

/// The columns of the steps that nothing reads, outside sub-flows.
fn loose_ends(pipeline: &Pipeline, lineage: &ColumnLineage) -> Vec<usize> {
    let inputs = pipeline.steps().flat_map(Step::from);
    let read = BTreeSet::from_iter(inputs.map(|it| it.step.to_lowercase()));
    let is_end = |at: &usize| match &*lineage.columns[*at].site {
        Site::Step {
            name,
            output: Some(output),
            call,
            ..
        } => {
            let is_errors = OutputRef::parse(output).output == OutputRef::ERRORS;
            call.as_ref().is_none_or(|it| it == name)
                && !is_errors
                && !read.contains(&name.to_lowercase())
        }
        _ => false,
    };
    (0..lineage.columns.len()).filter(is_end).collect()
}

/// For each column, whether some way leads to it from a file or a table without any rule.
fn copies(lineage: &ColumnLineage) -> Vec<bool> {
    let mut are_copies = Vec::with_capacity(lineage.columns.len());
    for column in &lineage.columns {
        let is_origin = column.site.is_stored() && column.sources.is_empty();
        let passes = column.rule.is_none() && column.sources.iter().any(|it| are_copies[*it]);
        are_copies.push(is_origin || passes);
    }
    are_copies
}

fn gaps(pipeline: &Pipeline, report: &Report, has_no_target: bool) -> Vec<Diagnostic> {
    let placeholders = pipeline.placeholders().map(|(place, settings)| {
        let was = Some(settings.text_of("was")).filter(|it| !it.is_empty());
        let was = was.map_or(String::new(), |it| format!(" for {it}"));
        Diagnostic::warning(format!(
            "this is a placeholder{was}, so its rules are not known"
        ))
        .at(&place)
    });
    // A row's values, which an error may quote, have no place in the document.
    let unchecked = report.diagnostics.iter().filter(|it| {
        let step = it.place.step.as_ref().and_then(|it| report.step(it));
        it.is_error()
            && !pipeline.is_placeholder(&it.place)
            && !step.is_some_and(|it| it.was_checked())
    });
    let unchecked = unchecked.map(|error| {
        let message = format!("what depends on this may be missing: {}", error.message);
        Diagnostic::warning(message).at(&error.place)
    });
    let empty = has_no_target.then(|| {
        Diagnostic::warning("no column is known to be written, so there are none to describe")
    });
    empty
        .into_iter()
        .chain(unchecked)
        .chain(placeholders)
        .collect()
}

/// Where a gap is, in words.
pub fn place_of(gap: &Diagnostic) -> String {
    match gap.place == Place::top() {
        true => "The pipeline".into(),
        false => gap.place.to_string(),
    }
}

/// In the order of their first appearance.
fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    texts.filter(|it| seen.insert(it.clone())).collect()
}
