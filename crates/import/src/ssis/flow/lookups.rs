//! Components that search a reference: Lookup, and Slowly Changing Dimension.

use rowplay_model::Setting;
use rowplay_table::Type;

use super::{
    component::{Component, external_columns, input_columns, output_columns, port, quoted},
    sources::{self, Rows},
    stream::Field,
    targets::{CACHES, cache_table},
};
use crate::{
    draft::{Column, pick},
    ssis::{
        dts::{data_type, number},
        reader::Outcome,
    },
    xml::{self, Element},
};

const NO_MATCH: i64 = -1_071_607_778;

pub fn pair(left: &str, right: &str) -> Setting {
    Setting::map([("left", left.into()), ("right", right.trim().into())])
}

pub fn reference_columns(metadata: &str) -> Vec<Column> {
    let column = |it: &Element| {
        let [length, precision, scale] =
            ["length", "precision", "scale"].map(|key| number(it.attribute(key)));
        Column::new(
            it.attribute("name"),
            data_type(it.attribute("dataType"), length, precision, scale),
        )
    };
    let root = xml::parse(metadata).unwrap_or_default();
    root.all("referenceColumns/referenceColumn")
        .map(column)
        .collect()
}

/// Adds the step that reads the reference, and gives its name.
pub fn read_reference(it: &mut Component, rows: Rows, columns: Vec<Column>) -> Outcome<String> {
    let connection = it.connection();
    if it.property("ConnectionType") == "1" {
        let table = cache_table(&connection);
        it.reader
            .draft
            .database(CACHES, None)
            .table(&table, columns);
        it.helper("reference", "table_input", &[])
            .set("connection", CACHES)
            .set("table", table);
    } else {
        sources::read(it, "reference", &connection, rows, columns)?;
    }
    Ok(it.last_step().name.clone())
}

pub fn lookup(it: &mut Component) -> Outcome {
    let ((input, before), outputs) = (it.input()?, it.outputs());
    let (output, columns) = (
        it.output()?,
        reference_columns(it.property("ReferenceMetadataXml")),
    );
    let (mut after, mut on, mut picks) = (before.clone(), Vec::new(), Vec::new());
    let mut has_text_key = false;
    for column in input_columns(input) {
        let (field, key) = (
            before.field(column)?,
            column.property("JoinToReferenceColumn"),
        );
        if !key.is_empty() {
            has_text_key |= field.ty.is_text();
            on.push(pair(&field.name, key));
        }
        // The looked-up value takes the column's place, and the old one stays unused.
        let found = column.property("CopyFromReferenceColumn");
        if !found.is_empty() {
            after
                .fields
                .iter_mut()
                .filter(|it| it.name == field.name)
                .for_each(|it| it.id.clear());
            let name = after.add(Field {
                origin: None,
                ..field.clone()
            });
            picks.push(pick(&name, found));
        }
    }
    for column in output_columns(output) {
        picks.push(pick(
            &after.add(Field::of(column)),
            column.property("CopyFromReferenceColumn"),
        ));
    }
    let Some(first) = on.first() else {
        return Err("It has no column to match on.".into());
    };
    let is_cached = number(it.property("CacheType")) == 0;
    let conditions = it.property("SqlCommandParam").matches(['<', '>']).count();
    if !is_cached && conditions > it.property("SqlCommand").matches(['<', '>']).count() {
        return Err("It runs a query of its own, with ranges, for each row.".into());
    }
    if picks.is_empty() {
        // An empty list would add every column.
        let key = first.text_of("right");
        picks.push(pick(
            &after.add(Field::new(&format!("Matched {key}"), Type::TEXT)),
            key,
        ));
    }
    let query = it.reader.text(&it.property_code("SqlCommand"), "Query")?;
    let table = read_reference(it, Rows::Query(query), columns)?;
    let (sends_on, disposition) = (
        it.property("NoMatchBehavior") == "1",
        output.attribute("errorRowDisposition"),
    );
    let on_miss = match disposition {
        _ if sends_on => "no_match",
        "RedirectRow" => "no_match",
        "IgnoreFailure" => "null",
        _ => "error",
    };
    let step = it
        .step("lookup", &[&before.output, &table])
        .set("on", Setting::List(on));
    step.set("columns", Setting::List(picks))
        .set("on_miss", on_miss)
        .set("on_multiple", "first");
    step.set_some("nulls_match", is_cached);
    step.set_some(
        "collation",
        if has_text_key && !is_cached {
            "ignore_case"
        } else {
            ""
        },
    );
    let (name, mut failed) = (step.name.clone(), before.clone());
    let missed = before.from(format!("{name}:no_match"));
    it.give(output, after.from(&name));
    failed.output = format!("{name}:errors");
    failed.add(Field::new("error", Type::TEXT));
    // Of the two outputs for other rows, one gets the misses and the other none.
    let redirects = !sends_on && on_miss == "no_match";
    if let Some(unmatched) = outputs.get(1) {
        it.give(
            unmatched,
            if sends_on {
                missed.clone()
            } else {
                failed.clone()
            },
        );
    }
    it.give_errors(if redirects { missed } else { failed }, NO_MATCH, "");
    Ok(())
}

/// A lookup of the current row, and a split by what differs from it.
pub fn slowly_changing(it: &mut Component) -> Outcome {
    let (input, before) = it.input()?;
    let [unchanged, new, fixed, changing, historical, inferred] = it.outputs()[..] else {
        return Err("It lacks some of its six outputs.".into());
    };
    let (mut after, mut on, mut picks) = (before.clone(), Vec::new(), Vec::new());
    let (mut changes, mut all_null) = ([vec![], vec![], vec![]], Vec::new());
    for column in input_columns(input) {
        let (field, id) = (
            before.field(column)?,
            column.attribute("externalMetadataColumnId"),
        );
        let Some(held) = external_columns(input).find(|it| it.id() == id) else {
            continue;
        };
        let held = held.attribute("name");
        match number(column.property("ColumnType")) {
            1 => on.push(pair(&field.name, held)),
            kind @ 2..=4 => {
                let current = after.add(Field::new(&format!("Current {held}"), field.ty));
                picks.push(pick(&current, held));
                let (a, b) = (quoted(&field.name), quoted(&current));
                changes[kind as usize - 2].push(format!(
                    "REPLACENULL({a} != {b}, ISNULL({a}) != ISNULL({b}))"
                ));
                all_null.push(format!("ISNULL({b})"));
            }
            _ => {}
        }
    }
    if on.is_empty() || picks.is_empty() {
        return Err("It lacks a business key, or a column to compare.".into());
    }
    let mut query = it.property("SqlCommand").to_owned();
    let mut is_inferred = String::new();
    if it.flag("EnableInferredMember") {
        is_inferred = all_null.join(" && ");
        let flag = it
            .property("InferredMemberIndicator")
            .trim_matches(['[', ']']);
        if !flag.is_empty() {
            if !query.contains(&format!("[{flag}]")) {
                query = query.replacen("SELECT ", &format!("SELECT [{flag}], "), 1);
            }
            let name = after.add(Field::new(&format!("Current {flag}"), Type::Boolean));
            picks.push(pick(&name, flag));
            is_inferred = format!("REPLACENULL((DT_BOOL){}, FALSE)", quoted(&name));
        }
    }
    if !it.property("CurrentRowWhere").is_empty() {
        query += &format!(" WHERE {}", it.property("CurrentRowWhere"));
    }
    let mut columns = Vec::from_iter(external_columns(input).map(Element::column));
    columns.retain(|it| query.contains(&it.name));
    let table = read_reference(it, Rows::Query(query), columns)?;
    let has_text_key = on.iter().any(|it| {
        before
            .named(it.text_of("left"))
            .is_some_and(|it| it.ty.is_text())
    });
    let on_miss = if it.flag("FailOnLookupFailure") {
        "error"
    } else {
        "no_match"
    };
    let step = it.helper("current row", "lookup", &[&before.output, &table]);
    step.set("on", Setting::List(on))
        .set("columns", Setting::List(picks));
    step.set("on_miss", on_miss).set("on_multiple", "first");
    let found = step
        .set_some("collation", if has_text_key { "ignore_case" } else { "" })
        .name
        .clone();
    it.give(
        new,
        before.from(format!(
            "{found}:{}",
            if on_miss == "error" {
                "errors"
            } else {
                on_miss
            }
        )),
    );

    let [overwritten, versioned, forbidden] = changes.map(|tests| tests.join(" || "));
    let mut routes = vec![
        (inferred, "Inferred member", is_inferred),
        (fixed, "Fixed attribute", forbidden),
        (historical, "Historical attribute", versioned),
        (changing, "Changing attribute", overwritten),
    ];
    routes.retain(|route| !route.2.is_empty() || it.is_wired(route.0));
    // A row leaves by two outputs only if old versions are to be overwritten as well.
    let is_both = it.flag("UpdateChangingAttributeHistory");
    let (mut outputs, mut earlier) = (Vec::new(), String::new());
    for (output, name, test) in &routes {
        let test = if test.is_empty() { "FALSE" } else { test };
        let condition = if earlier.is_empty() {
            test.into()
        } else {
            format!("{earlier}({test})")
        };
        outputs.push(Setting::map([
            ("name", (*name).into()),
            ("condition", condition.into()),
        ]));
        if is_both && output.id() != historical.id() {
            earlier += &format!("!({test}) && ");
        }
    }
    let step = it
        .step("split", &[&found])
        .set("outputs", Setting::List(outputs));
    let split = step
        .set_some("match", if is_both { "all" } else { "" })
        .name
        .clone();
    it.give(unchanged, after.from(format!("{split}:default")));
    for (output, name, _) in &routes {
        it.give(output, after.from(format!("{split}:{name}")));
        if output.id() == fixed.id() && it.flag("FailOnFixedAttributeChange") {
            let stop = port("Refused", "ABORT('a fixed attribute has changed')");
            let step = it.helper("refusal", "expression", &[&format!("{split}:{name}")]);
            step.set("dialect", "informatica")
                .set("ports", Setting::list([stop]));
        }
    }
    Ok(())
}
