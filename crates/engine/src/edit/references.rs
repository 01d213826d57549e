//! Carrying a step's new names to a pipeline's [`References`]: the places outside its steps.

use rowplay_model::{
    Edit, Pipeline, Place, References, Setting,
    form::{Columns, Control},
    names,
    pane::PaneOptions,
};

use super::meanings::{Known, the_rename};
use crate::{
    flow::names::{Reader, Spelling, Use, connected, query, rewrite},
    options::Options,
};

pub fn follow(
    pipeline: &Pipeline,
    references: &References,
    reader: &Reader,
    old: &Known,
    new: &Known,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    if old.options.is_some() && old != new {
        edits.extend(spare_options(pipeline, references, reader, old, new));
        edits.extend(lookers(pipeline, references, old, new));
        edits.extend(stand_ins(pipeline, references, old, new));
    }
    edits
}

fn options(step: &Known) -> Options<'_> {
    let (setting, place) = (step.options.as_ref(), Place::top());
    Options { setting, place }
}

/// In the options that stand ready for the step.
fn spare_options(
    pipeline: &Pipeline,
    references: &References,
    reader: &Reader,
    old: &Known,
    new: &Known,
) -> Vec<Edit> {
    let [before, after] = [old, new].map(|step| {
        let all = options(step).filled(&reader.fields).into_iter();
        Vec::from_iter(
            all.filter(|it| *it.control == Control::NewColumn)
                .map(|it| it.text()),
        )
    });
    let [old_inputs, new_inputs] = [old, new].map(|step| connected(&options(step)));
    let (port, input) = (
        the_rename(&before, &after),
        the_rename(&old_inputs, &new_inputs),
    );
    let renamed = |rename: Option<(&str, &str)>, name: &str| {
        rename
            .filter(|(from, _)| names::same(from, name))
            .map(|(_, to)| to.to_owned())
    };
    let had = |input, name: &str| old.scopes.get(Columns::Input(input)).get(name).is_some();
    let mut edits = Vec::new();
    for (step, place) in references.spare_options.clone() {
        if !pipeline
            .text(&step)
            .is_some_and(|it| names::same(it, &new.name))
        {
            continue;
        }
        let spare = Options::at(pipeline, place);
        edits.extend(rewrite(&spare, &reader.uses(&spare, &had), |it| {
            new.scopes
                .get(it.scope)
                .renamed(old.scopes.get(it.scope), &it.name)
        }));
        for it in spare.filled(&reader.fields) {
            let text = match it.control {
                Control::NewColumn => renamed(port, it.text()),
                Control::Sql if reader.queries_inputs() && input.is_some() => {
                    Some(query::rename_tables(it.text(), |table| {
                        renamed(input, table)
                    }))
                }
                _ => None,
            };
            edits.extend(text.map(|text| Edit::Set(it.place, text.into())));
        }
    }
    edits
}

/// In what looks at the step's rows, or at the file or table that it makes.
fn lookers(pipeline: &Pipeline, references: &References, old: &Known, new: &Known) -> Vec<Edit> {
    let mut edits = Vec::new();
    for looker in references.lookers.clone() {
        let looker = Options::at(pipeline, looker);
        let output = rowplay_model::OutputRef::parse(looker.get("output").text());
        let is_made = |key| {
            let name = looker.get(key);
            !old.scopes.inputs.is_empty()
                && !old.fills_table
                && name.is_set()
                && name.is(options(old).get(key).text())
        };
        if is_made("file") && options(old).get("file").text() != options(new).get("file").text() {
            edits.push(Edit::Set(
                looker.place.join("file"),
                options(new).get("file").text().into(),
            ));
        }
        if !(names::same(output.step, &new.name) || is_made("file") || is_made("table")) {
            continue;
        }
        let [before, after] = [old, new].map(|step| {
            let found = step
                .outputs
                .iter()
                .find(|(name, _)| names::same(name, output.output));
            found.map(|(_, scope)| scope)
        });
        let Some((before, after)) = before.zip(after) else {
            continue;
        };
        let named = looker.get("columns").items().chain([looker.get("column")]);
        let named = named.chain(PaneOptions::COLUMNS.map(|key| looker.get("pane").get(key)));
        let uses = Vec::from_iter(named.map(|it| Use {
            name: it.text().into(),
            place: it.place,
            scope: Columns::Offered,
            spelling: Spelling::Value,
        }));
        edits.extend(rewrite(&looker, &uses, |it| {
            after.renamed(before, &it.name)
        }));
        edits.extend(looker.get("pane").entries().filter_map(|(key, option)| {
            let new = after.renamed(before, key.strip_prefix(PaneOptions::WITH)?)?;
            Some(Edit::RenameKey(
                option.place,
                [PaneOptions::WITH, &new].concat(),
            ))
        }));
        edits.extend(header(&looker.get("expect"), |name| {
            after.renamed(before, name)
        }));
    }
    edits
}

/// In the other rows that stand ready for the file that it reads.
fn stand_ins(pipeline: &Pipeline, references: &References, old: &Known, new: &Known) -> Vec<Edit> {
    let file = options(new).get("file").text();
    if !new.scopes.inputs.is_empty() || old.scopes.offered == new.scopes.offered {
        return Vec::new();
    }
    let texts = references.stand_ins.iter().filter(|(name, _)| name == file);
    let texts = texts.map(|(_, place)| place.clone());
    let renamed = |name: &str| new.scopes.offered.renamed(&old.scopes.offered, name);
    texts
        .filter_map(|place| header(&Options::at(pipeline, place), renamed))
        .collect()
}

/// Renames the columns in the first line of some CSV.
fn header(csv: &Options, renamed: impl Fn(&str) -> Option<String>) -> Option<Edit> {
    let text = csv.text();
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let old = reader.headers().ok()?.clone();
    old.iter().find_map(&renamed)?;
    let line = text[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']);
    let cell = |name: &str| match renamed(name).unwrap_or_else(|| name.into()) {
        name if name.contains([',', '"', '\r', '\n']) => crate::sql_text::quoted(&name),
        name => name,
    };
    let new = Vec::from_iter(old.iter().map(cell)).join(",") + &text[line.len()..];
    Some(Edit::Set(csv.place.clone(), Setting::Text(new)))
}
