//! Fuzzy Lookup and Fuzzy Grouping.

use rowplay_model::{Setting, names};
use rowplay_table::Type;

use super::{
    component::{Component, input_columns, output_columns, port, quoted},
    lookups::{pair, read_reference, reference_columns},
    sources::Rows,
    stream::{Field, Stream},
};
use crate::{
    draft::pick,
    ssis::{
        dts::{number, reference, unescape},
        reader::Outcome,
    },
    xml::Element,
};

const OTHER_SCORES: &str =
    "SSIS does not publish how it measures similarity, so the scores and the matches may differ.";

/// Gives the stream's field of this name the id of an output column.
fn identify(stream: &mut Stream, name: &str, column: &Element) {
    let same = stream
        .fields
        .iter_mut()
        .filter(|it| names::same(&it.name, name));
    same.for_each(|it| it.id = column.attribute("lineageId").into());
}

/// Adds the further scores of a fuzzy component, which are all its one similarity here.
fn add_scores(it: &mut Component, stream: &mut Stream, score: &str, columns: &[&Element]) {
    let used = columns
        .iter()
        .filter(|column| it.wiring.used.contains_key(column.attribute("lineageId")));
    let ports =
        Vec::from_iter(used.map(|column| port(&stream.add(Field::of(column)), quoted(score))));
    if !ports.is_empty() {
        let last = it.last_step().name.clone();
        it.helper("scores", "expression", &[&last])
            .set("ports", Setting::List(ports));
    }
    it.give_last(stream);
}

pub fn fuzzy_lookup(it: &mut Component) -> Outcome {
    let ((input, before), output) = (it.input()?, it.output()?);
    let (mut after, mut on, mut picks, mut scores) = (before.clone(), vec![], vec![], vec![]);
    for column in input_columns(input).filter(|it| !it.property("JoinToReferenceColumn").is_empty())
    {
        let pair = pair(
            &before.field(column)?.name,
            &unescape(column.property("JoinToReferenceColumn")),
        );
        let exact = (column.property("JoinType") == "1").then(|| ("exact".into(), true.into()));
        on.push(Setting::Map(
            pair.entries().iter().cloned().chain(exact).collect(),
        ));
    }
    for column in output_columns(output) {
        match (
            column.property("ColumnType"),
            column.property("CopyFromReferenceColumn"),
        ) {
            ("0", "") => {
                let source =
                    before.by_id(reference(column.property("SourceInputColumnLineageID")))?;
                identify(&mut after, &source.name, column);
            }
            ("0", found) => picks.push(pick(&after.add(Field::of(column)), &unescape(found))),
            _ => scores.push(column),
        }
    }
    let (Some(first), Some(score)) = (on.first(), scores.first()) else {
        return Err("It has no column to match on.".into());
    };
    if picks.is_empty() {
        let key = first.text_of("right");
        picks.push(pick(
            &after.add(Field::new(&format!("Matched {key}"), Type::TEXT)),
            key,
        ));
    }
    let score = after.add(Field::of(score));
    let columns = reference_columns(&unescape(it.property("ReferenceMetadataXml")));
    let table = read_reference(
        it,
        Rows::Table(unescape(it.property("ReferenceTableName"))),
        columns,
    )?;
    let (threshold, matches) = (
        it.property("MinSimilarity"),
        number(it.property("MaxOutputMatchesPerInput")),
    );
    let step = it
        .step("fuzzy_lookup", &[&before.output, &table])
        .set("on", Setting::List(on));
    step.set("threshold", threshold)
        .set("matches", matches.max(1));
    step.set("columns", Setting::List(picks))
        .set("similarity_column", score.as_str());
    step.report(OTHER_SCORES);
    add_scores(it, &mut after, &score, &scores[1..]);
    Ok(())
}

pub fn fuzzy_group(it: &mut Component) -> Outcome {
    let ((input, before), output) = (it.input()?, it.output()?);
    let (mut after, mut alike, mut exact) = (before.clone(), Vec::new(), Vec::new());
    for column in input_columns(input).filter(|it| it.property("ToBeCleaned") == "true") {
        let name = before.field(column)?.name.clone();
        if column.property("ExactFuzzy") == "1" {
            exact.push(name);
        } else {
            after.add(Field::new(&format!("{name}_CLEAN"), Type::TEXT));
            alike.push(name);
        }
    }
    let (mut options, mut scores) = (Vec::new(), Vec::new());
    for column in output_columns(output) {
        let source = before
            .by_id(reference(column.property("InputId")))
            .map(|it| &it.name);
        match column.property("ColumnType") {
            "1" => options.push(("row_column", after.add(Field::of(column)))),
            "2" => options.push(("group_column", after.add(Field::of(column)))),
            "3" => options.push(("similarity_column", after.add(Field::of(column)))),
            "5" => identify(&mut after, source?, column),
            "6" => identify(&mut after, &format!("{}_CLEAN", source?), column),
            _ => scores.push(column),
        }
    }
    let threshold = it.property("MinSimilarity");
    let step = it
        .step("fuzzy_group", &[&before.output])
        .set("columns", Setting::list(alike));
    step.set_some("exact", Setting::list(exact))
        .set("threshold", threshold)
        .report(OTHER_SCORES);
    options
        .into_iter()
        .for_each(|(key, name)| _ = step.set(key, name));
    let score = step.text("similarity_column").to_owned();
    add_scores(it, &mut after, &score, &scores);
    Ok(())
}
