//! Targets: tables and files.

use rowplay_model::Setting;
use rowplay_table::Type;

use super::{
    databases,
    expressions::{self, Why},
    files,
    flow::{Flow, Input, Origin, too_long},
    graph::Port,
    repository::{is_yes, name_of, number},
    sources::table_name,
    types,
};
use crate::{
    draft::{Column, pick},
    xml::Element,
};

pub fn target(flow: &mut Flow) -> Result<(), Why> {
    let instance = flow.instance();
    let kind = instance.definition.attribute("DATABASETYPE");
    match flow.session.layout(instance) {
        _ if kind == "XML" => Err("An XML file cannot be written.".into()),
        Some(layout) => file(flow, layout),
        None if kind.starts_with("PWX_SEQ") => {
            flow.notes.push(
                "A mainframe's file is written as lines of text, with its numbers in plain digits."
                    .into(),
            );
            let attributes = vec![("DELIMITED".into(), "NO".into())];
            file(
                flow,
                &Element {
                    attributes,
                    ..Element::default()
                },
            )
        }
        None => table(flow),
    }
}

/// The writer itself cuts text and rounds numbers, so only a value of another kind needs a step.
fn receive<'a>(flow: &mut Flow<'_, 'a>, fields: &[Port<'a>]) -> Result<Input, Why> {
    let ty = |port: Port, given: Type| match types::stored(port.element) {
        ty if given == Type::Null || !types::are_alike(given, ty) => Some(ty),
        _ => Some(given),
    };
    let (mut input, formulas) = flow.arrive("", fields, ty)?;
    flow.work_out(&mut input, formulas);
    Ok(input)
}

fn given(flow: &Flow, input: &Input, field: Port) -> Type {
    input
        .columns
        .get(&field.key())
        .map_or(Type::Null, |it| flow.field(*it).ty)
}

fn file(flow: &mut Flow, layout: &Element) -> Result<(), Why> {
    let instance = flow.instance();
    let mut input = receive(flow, &instance.ports)?;
    let (named, fields): (Vec<_>, Vec<_>) = instance
        .ports
        .iter()
        .copied()
        .partition(|it| is_yes(it.get("ISFILENAMEFIELD")));
    let (is_fixed, header) = (files::is_fixed(layout), flow.get("Header Options"));
    let has_header = header == "Output Field Names" || !flow.session.exists();
    if header.contains("command")
        || flow.get("Output Type") == "Command"
        || !flow.get("Footer Command").is_empty()
    {
        flow.notes
            .push("A shell command added to this file, or took its rows. That is not run.".into());
    }
    let has_hash = has_header
        && !flow
            .session
            .own("Custom Properties")
            .to_lowercase()
            .contains("removeoutputheaderhash=yes");
    let (mut columns, mut retyped) = (Vec::new(), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        let name = format!(
            "{}{}",
            if has_hash && at == 0 { "#" } else { "" },
            field.name
        );
        columns.push(pick(&name, &flow.column(&input, *field)));
        let (given, ty) = (given(flow, &input, *field), types::stored(field.element));
        let ty = match ty {
            Type::Decimal(None) if field.get("DATATYPE") == "number" => {
                Type::Decimal(Some((15, 0)))
            }
            ty => ty,
        };
        let is_kept = match ty {
            Type::Text(_) => is_fixed || types::fits(given, ty),
            Type::Decimal(Some((_, 0))) => types::fits(given, Type::Integer),
            _ => given == ty || ty.is_time(),
        };
        retyped.extend((!is_kept).then_some((name, ty)));
    }
    let date_format = files::date_format(flow, instance, &fields);
    let width = |it: &Port| match types::stored(it.element) {
        Type::Timestamp => date_format
            .as_deref()
            .map_or(19, |it| types::example_date(it).len() as u32),
        Type::Decimal(Some((precision, scale))) => u32::from(precision) + 2 * u32::from(scale > 0),
        _ => number(it.element, "PRECISION").max(1),
    };
    let widths = Setting::list(
        fields
            .iter()
            .filter(|_| is_fixed)
            .map(|it| i64::from(width(it))),
    );
    let file = ["Output filename", "File Name Override"]
        .into_iter()
        .find_map(|it| flow.variables.file(flow.get(it)));
    let ending = if is_fixed { "txt" } else { "csv" };
    let file =
        file.unwrap_or_else(|| format!("{}.{ending}", name_of(instance.element).to_lowercase()));
    let file_per = named
        .first()
        .filter(|it| instance.inputs.contains_key(&it.key()));
    let file_per = file_per
        .map(|it| flow.column(&input, *it))
        .unwrap_or_default();
    let (appends, on_error) = (flow.is_on("Append if Exists"), flow.on_error(true));
    let has_commas = flow.get("Decimal Separator") == ",";
    let cuts = is_fixed || retyped.iter().any(|(_, ty)| ty.is_text());

    let step = flow
        .step(&mut input.row, "", "file_output")
        .set("file", file)
        .set("columns", Setting::List(columns));
    step.set_some(
        "types",
        types::option(retyped.iter().map(|(name, ty)| (&**name, *ty))),
    );
    step.set_some("append", appends).set_some("widths", widths);
    if !file_per.is_empty() {
        step.set("file_per", file_per)
            .report("Each file's name comes after the target's own.");
    }
    if !has_header {
        step.set("header", false);
    }
    if !is_fixed {
        let quote = layout.attribute("QUOTE_CHARACTER");
        step.set_some(
            "delimiter",
            Some(files::delimiter(layout))
                .filter(|it| it != ",")
                .unwrap_or_default(),
        );
        step.set_some("quote", if quote == "SINGLE" { "'" } else { "" });
        if matches!(quote, "SINGLE" | "DOUBLE") {
            step.set("quote_all", true)
                .set_some("plain_header", has_header);
        } else {
            step.set("quote", "none").set("raw", true);
        }
    }
    let is_windows = layout.attribute("CODEPAGE").starts_with("MS");
    step.set_some("null_value", files::null_value(layout).unwrap_or_default());
    step.set_some("encoding", files::encoding(layout))
        .set_some("line_end", if is_windows { "crlf" } else { "" });
    step.set_some("date_format", date_format.unwrap_or_default());
    step.set_some("decimal_mark", if has_commas { "," } else { "" });
    step.set_some("too_long", too_long(cuts))
        .set_some("on_error", on_error);
    Ok(())
}

/// What the session and an update strategy have a target do.
#[derive(Default)]
struct Writes {
    inserts: bool,
    updates: bool,
    deletes: bool,
}

impl Writes {
    fn new(flow: &Flow, marks: Option<&str>) -> Writes {
        let Some(marks) = marks else {
            let treatment = flow.session.own("Treat source rows as");
            let (updates, deletes) = (treatment == "Update", treatment == "Delete");
            return Writes {
                inserts: !updates && !deletes,
                updates,
                deletes,
            };
        };
        let named = Vec::from_iter(expressions::ports_in(marks).filter(|it| it.starts_with("dd_")));
        let may = |mark: &str| named.is_empty() || named.iter().any(|it| it == mark);
        Writes {
            inserts: may("dd_insert"),
            updates: may("dd_update"),
            deletes: named.iter().any(|it| it == "dd_delete"),
        }
    }
}

fn table(flow: &mut Flow) -> Result<(), Why> {
    let instance = flow.instance();
    let is_linked = |it: &Port| instance.inputs.contains_key(&it.key());
    let fields = Vec::from_iter(instance.ports.iter().copied().filter(is_linked));
    let marks = flow.row("").and_then(|it| it.marks.clone());
    let writes = Writes::new(flow, marks.as_deref());
    let upserts = writes.updates && flow.is_on("Update else Insert");
    let is_off = |setting| flow.get(setting) == "NO";
    if writes.updates && !flow.get("Update Override").is_empty() {
        return Err("It updates by a statement of its own.".into());
    }
    if writes.inserts && is_off("Insert")
        || writes.deletes && is_off("Delete")
        || writes.updates && is_off("Update as Update") && !upserts
    {
        return Err("The session keeps it from writing some rows as they are marked.".into());
    }
    let all_keys = Vec::from_iter(
        instance
            .ports
            .iter()
            .copied()
            .filter(|it| types::is_key(it.element)),
    );
    let mut keys = Vec::from_iter(all_keys.iter().filter(|it| is_linked(it)).map(|it| it.name));
    if keys.is_empty() && (writes.updates || writes.deletes) {
        return Err(
            "It has no key by which to update or delete, so PowerCenter would refuse those rows."
                .into(),
        );
    } else if keys.is_empty() {
        keys.extend(fields.first().map(|it| it.name));
    }
    let mut input = receive(flow, &fields)?;
    let database = flow.database(
        flow.session.connection(instance),
        databases::dialect(&instance.definition),
    );
    let table = table_name(flow, instance);
    // A key that no link fills must be one that the database numbers.
    let column = |field: &Port| match types::column(field.element) {
        column if column.is_key && !is_linked(field) && writes.inserts => {
            let is_identity = all_keys.len() == 1 && column.ty.is_some_and(Type::is_number);
            Column {
                is_identity,
                is_key: is_identity,
                ty: column.ty.filter(|_| !is_identity).or(Some(Type::Integer)),
                ..column
            }
        }
        column => Column {
            is_key: column.is_key && all_keys.iter().all(is_linked),
            ..column
        },
    };
    flow.job
        .draft
        .database(&database, None)
        .table(&table, instance.ports.iter().map(column));
    flow.scripts(&database);
    let flow_name = &flow.job.draft.flow;
    let mut earlier = flow
        .job
        .draft
        .steps
        .iter()
        .filter(|it| it.holder == *flow_name && it.kind == "table_output");
    let truncates =
        flow.is_on("Truncate target table option") && !earlier.any(|it| it.text("table") == table);
    let columns = Setting::list(
        fields
            .iter()
            .map(|it| pick(it.name, &flow.column(&input, *it))),
    );
    let cuts = fields.iter().any(|it| {
        given(flow, &input, *it).is_text()
            && !types::fits(given(flow, &input, *it), types::stored(it.element))
    });
    let on_error = flow.on_error(true);
    for key in all_keys.iter().filter(|_| !truncates && writes.inserts) {
        continue_sequence(flow, &input, *key, &database, &table);
    }

    let step = flow
        .step(&mut input.row, "", "table_output")
        .set("connection", database)
        .set("table", table);
    step.set("columns", columns).set_some("truncate", truncates);
    if marks.is_none() && !writes.inserts {
        step.set("mode", if writes.updates { "update" } else { "delete" });
    }
    if marks.is_some() || !writes.inserts {
        step.set("keys", Setting::list(keys))
            .set("on_miss", if upserts { "insert" } else { "skip" });
    }
    step.set_some("too_long", too_long(cuts))
        .set_some("on_error", on_error);
    Ok(())
}

/// The repository remembers where a sequence stopped. Here the table that it numbers does.
fn continue_sequence(flow: &mut Flow, input: &Input, key: Port, database: &str, table: &str) {
    let column = input.columns.get(&key.key());
    if let Some(Origin::Sequence(step)) = column.map(|it| flow.origin(*it).clone()) {
        let step = &mut flow.job.draft.steps[step];
        step.set("after_table", table)
            .set("after_column", key.name)
            .set("connection", database);
    }
}
