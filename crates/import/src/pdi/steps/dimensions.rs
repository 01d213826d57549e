//! Dimension lookup/update and Combination lookup/update.

use rowplay_model::SqlDialect;

use super::{
    prelude::*,
    tables::{Mapped, table},
};
use crate::draft::Column;

/// The column of the technical key.
fn surrogate(xml: &Element) -> Why<Column> {
    let method = xml.text_of("fields/return/creation_method");
    match xml.text_of("fields/return/name") {
        "" => Err("It has no technical key.".into()),
        _ if matches!(method, "uuid" | "field") => {
            Err("Its technical key is no number that is counted on.".into())
        }
        name => Ok(Column {
            is_key: true,
            is_identity: method == "autoinc",
            ..Column::new(name, Type::Integer)
        }),
    }
}

/// Gives the later steps the fields that the tool does: the key under its name, and no `CHANGE`.
fn finish(
    step: &mut Step,
    mut stream: Stream,
    added: Vec<Field>,
    updates: bool,
    mut drop: Vec<String>,
) -> Stream {
    let names = Vec::from_iter(added.into_iter().map(|field| stream.push(field)));
    let rename = Some(step.xml.text_of("fields/return/rename")).filter(|it| !it.is_empty());
    let rename = names.first().cloned().zip(rename.map(String::from));
    drop.extend(updates.then(|| stream.push(Field::new("CHANGE", Some(Type::TEXT)))));
    match step.is_read {
        true => step.alter("tidied", &stream, &drop, rename.as_slice()),
        false => stream,
    }
}

pub fn combination(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let keys = Mapped::read(step, &mut input, xml.all("fields/key"), ["lookup", "name"])?;
    let surrogate = surrogate(xml)?;
    if xml.yes("crc") {
        step.note(format!(
            "It does not fill the column {}.",
            xml.text_of("crcfield")
        ));
    }
    let stamps = xml.texts("last_update_field");
    let stamped = Vec::from_iter(stamps.iter().map(|it| Column::new(it, Type::Timestamp)));
    let mut options = table(
        step,
        [vec![surrogate.clone()], keys.columns(), stamped].concat(),
    )?;
    options.push(("stamp_inserts", Setting::list(stamps)));
    options.extend([
        ("keys", keys.picks()),
        ("surrogate", surrogate.name.as_str().into()),
    ]);
    let stream = step.add(MAIN, "dimension", &[&input], options);
    let replaced = keys
        .0
        .into_iter()
        .filter(|_| xml.yes("replace"))
        .map(|(_, field)| field.name);
    Ok(finish(
        step,
        stream,
        vec![Field::new(&surrogate.name, surrogate.ty)],
        true,
        replaced.collect(),
    ))
}

pub fn dimension(step: &mut Step) -> Why<Stream> {
    let (xml, mut input) = (step.xml, step.input());
    let (surrogate, updates) = (surrogate(xml)?, xml.yes("update"));
    let keys = Mapped::read(step, &mut input, xml.all("fields/key"), ["lookup", "name"])?;
    let mut columns = [vec![surrogate.clone()], keys.columns()].concat();
    let mut options = vec![
        ("mode", if updates { "" } else { "lookup" }.into()),
        ("keys", keys.picks()),
        ("surrogate", surrogate.name.as_str().into()),
    ];
    let own = [
        ("valid_from", "fields/date/from", Type::Timestamp),
        ("valid_to", "fields/date/to", Type::Timestamp),
        ("version", "fields/return/version", Type::Integer),
    ];
    for (key, path, ty) in own
        .into_iter()
        .filter(|(_, path, _)| !xml.text_of(path).is_empty())
    {
        columns.push(Column::new(xml.text_of(path), ty));
        options.push((key, xml.text_of(path).into()));
    }
    if let [date] = xml.texts("fields/date/name")[..] {
        options.push((
            "as_of",
            step.need(&mut input, date, Type::Timestamp)?.name.into(),
        ));
    }
    let mut added = vec![Field::new(&surrogate.name, surrogate.ty)];
    let unknown = unknown_key(step, &surrogate);
    if updates {
        options.extend(changes(step, &mut input, &keys, &mut columns)?);
        options.extend(span(xml)?);
        options.push(("unknown_member", unknown.into()));
    } else {
        let returned = Vec::from_iter(
            xml.all("fields/field")
                .filter(|it| !it.text_of("lookup").is_empty()),
        );
        for value in &returned {
            let ty = type_named(value.any(&["type", "update"]));
            columns.push(Column::new(value.text_of("lookup"), ty));
            added.push(Field::new(value.any(&["name", "lookup"]), ty));
        }
        let returns = returned
            .iter()
            .map(|it| pick(it.any(&["name", "lookup"]), it.text_of("lookup")));
        options.extend([
            ("on_miss", unknown.into()),
            ("returns", Setting::list(returns)),
        ]);
    }
    let options = [table(step, columns)?, options].concat();
    let stream = step.add(MAIN, "dimension", &[&input], options);
    Ok(finish(step, stream, added, updates, Vec::new()))
}

type Options = Vec<(&'static str, Setting)>;

/// That of the row which stands for no member. MySQL would take a 0 as a request for a number.
fn unknown_key(step: &mut Step, surrogate: &Column) -> i64 {
    let name = step
        .document
        .database(step.draft, step.xml.text_of("connection"));
    let is_mysql = step.draft.database(&name, None).dialect == Some(SqlDialect::MySql);
    i64::from(is_mysql && surrogate.is_identity)
}

/// What a change does to each of the dimension's further `columns`, which are added.
fn changes(
    step: &mut Step,
    input: &mut Stream,
    keys: &Mapped,
    columns: &mut Vec<Column>,
) -> Why<Options> {
    let (xml, mut options) = (step.xml, Options::new());
    let of_kinds = |kinds: &'static [&str]| {
        xml.all("fields/field")
            .filter(move |it| kinds.contains(&it.text_of("update")))
    };
    let mut lists: Vec<(_, &'static [&str])> = vec![("history", &["Insert", "Y", ""])];
    // With only one version of each member, the two kinds are the same.
    match of_kinds(lists[0].1).next() {
        Some(_) => lists.extend([
            ("overwrite_current", &["Update", "N"][..]),
            ("overwrite", &["Punch through"]),
        ]),
        None => lists.push(("overwrite", &["Update", "N", "Punch through"])),
    }
    for (key, kinds) in lists {
        let mut mapped = Mapped::read(step, input, of_kinds(kinds), ["lookup", "name"])?;
        mapped
            .0
            .retain(|(column, _)| !keys.0.iter().any(|(key, _)| names::same(key, column)));
        columns.extend(mapped.columns());
        options.push((key, mapped.picks()));
    }
    if let Some(flag) = of_kinds(&["LastVersion"]).next() {
        columns.push(Column::new(flag.text_of("lookup"), Type::Boolean));
        options.push(("current", flag.text_of("lookup").into()));
    }
    for (key, kinds) in [
        ("stamp_inserts", &["DateInserted", "DateInsertedOrUpdated"]),
        ("stamp_updates", &["DateUpdated", "DateInsertedOrUpdated"]),
    ] {
        let stamps = Vec::from_iter(of_kinds(kinds).map(|it| it.text_of("lookup")));
        columns.extend(stamps.iter().map(|it| Column::new(it, Type::Timestamp)));
        options.push((key, Setting::list(stamps)));
    }
    Ok(options)
}

/// When a first version starts, and an open one ends.
fn span(xml: &Element) -> Why<Options> {
    let year = |key, default| {
        xml.number(key)
            .filter(|it| (1..=9999).contains(it))
            .unwrap_or(default)
    };
    let first_from = match xml.text_of("start_date_alternative") {
        _ if !xml.yes("use_start_date_alternative") => {
            format!("{:04}-01-01", year("min_year", 1900))
        }
        "sysdate" | "trans_start" | "pipeline_start"
            if xml.text_of("fields/date/name").is_empty() =>
        {
            String::new()
        }
        _ => return Err("Its versions start on another date than the row's.".into()),
    };
    let open_to = format!("{:04}-12-31 23:59:59", year("max_year", 2199));
    Ok(vec![
        ("first_from", first_from.into()),
        ("open_to", open_to.into()),
    ])
}
