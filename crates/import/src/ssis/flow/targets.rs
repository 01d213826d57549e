//! Components that write: to a table, a file, a cache or a variable.

use rowplay_model::Setting;
use rowplay_table::Type;

use super::{
    component::{Component, external_columns, input_columns, port},
    sources::raw_name,
    stream::{Field, Stream},
};
use crate::{
    draft::{Column, pick},
    patterns::regex,
    project::stem,
    ssis::{connections::Connection, dts::number, reader::Outcome, sql, values::split},
    xml::Element,
};

/// The database whose tables stand for cache connections.
pub const CACHES: &str = "Caches";
const WRITE_FAILED: i64 = -1_071_607_685;

/// Each external column, with the field that goes into it.
fn mapped<'e>(input: &'e Element, stream: &Stream) -> Outcome<Vec<(&'e Element, Option<Field>)>> {
    let pair = |external: &'e Element| {
        let mut columns = input_columns(input);
        let column = columns.find(|it| it.attribute("externalMetadataColumnId") == external.id());
        Ok((
            external,
            column.map(|it| stream.field(it).cloned()).transpose()?,
        ))
    };
    external_columns(input).map(pair).collect()
}

fn picks(pairs: &[(&Element, Option<Field>)]) -> Outcome<Setting> {
    let picks = pairs.iter();
    let picks =
        picks.filter_map(|(to, from)| Some(pick(to.attribute("name"), &from.as_ref()?.name)));
    match Vec::from_iter(picks) {
        none if none.is_empty() => Err("None of its columns is mapped.".into()),
        picks => Ok(Setting::List(picks)),
    }
}

pub fn table(it: &mut Component) -> Outcome {
    let ((input, stream), connection) = (it.input()?, it.connection());
    let keys = [
        "OpenRowset",
        "BulkInsertTableName",
        "TableOrViewName",
        "TableName",
    ];
    let key = keys.iter().find(|key| !it.property(key).is_empty());
    let code = match it.property("AccessMode") {
        "1" | "4" if !it.property("OpenRowsetVariable").is_empty() => {
            it.variable_code("OpenRowsetVariable")
        }
        "2" if !it.property("SqlCommand").is_empty() => {
            let table = regex!(r"(?i)\bfrom\s+((?:\[[^\]]*\]|[\w.#])+)")
                .captures(it.property("SqlCommand"));
            crate::ssis::code::quote(&table.ok_or("Its query names no table.")?[1])
        }
        _ => it.property_code(key.ok_or("It names no table.")?),
    };
    let (written, pairs) = (it.reader.text(&code, "Table")?, mapped(input, &stream)?);
    if connection.is_workbook() {
        return workbook(it, &connection, &written, &pairs);
    }
    let mut columns = Vec::new();
    for (at, (external, field)) in pairs.iter().enumerate() {
        // The package does not say which column is an identity, but a first one that gets no value is.
        let is_identity = at == 0 && field.is_none() && external.ty() == Type::Integer;
        columns.push(Column {
            is_identity,
            ..external.column()
        });
        field
            .iter()
            .for_each(|field| it.expect(field, external.ty()));
    }
    let (other, table) = sql::table_name(&written);
    let database = it.reader.database(&connection, other);
    it.reader
        .draft
        .database(&database, None)
        .table(&table, columns);
    let keeps_identity = it.flag("FastLoadKeepIdentity") || it.flag("BulkInsertKeepIdentity");
    let is_fast = matches!(it.property("AccessMode"), "3" | "4");
    let takes_defaults = is_fast && it.property("FastLoadKeepNulls") == "false"
        || it.property("BulkInsertKeepNulls") == "false";
    let step = it.step("table_output", &[&stream.output]);
    step.set("connection", database)
        .set("table", table)
        .set("columns", picks(&pairs)?);
    step.set_some("keep_identity", keeps_identity)
        .set_some("on_null", if takes_defaults { "default" } else { "" });
    it.route_errors(&stream, WRITE_FAILED, "");
    Ok(())
}

fn workbook(
    it: &mut Component,
    connection: &Connection,
    sheet: &str,
    pairs: &[(&Element, Option<Field>)],
) -> Outcome {
    let (stream, file) = (it.input()?.1, connection.file(&mut it.reader.variables)?);
    let (stem, sheet) = (stem(&file), sheet.trim_matches(['$', '`', '\'', '[', ']']));
    let first = it.reader.sheets.entry(stem.into()).or_insert(sheet.into());
    let (is_first, file) = (first == sheet, format!("{stem}.xlsx"));
    let step = it.step("file_output", &[&stream.output]).set("file", file);
    if !is_first {
        step.set("file", format!("{stem} {sheet}.xlsx"));
        step.report("Its sheet is written as a workbook of its own.");
    }
    step.set("columns", picks(pairs)?).set("append", true);
    it.route_errors(&stream, WRITE_FAILED, "");
    Ok(())
}

pub fn flat_file(it: &mut Component) -> Outcome {
    let ((input, mut stream), connection) = (it.input()?, it.connection());
    let (mut pairs, order) = (mapped(input, &stream)?, connection.columns());
    picks(&pairs)?;
    pairs.sort_by_cached_key(|(to, _)| order.iter().position(|it| it.name == to.attribute("name")));
    let mut empty = Vec::new();
    for (external, field) in pairs.iter_mut().filter(|it| it.1.is_none()) {
        let name = stream.add(Field::new(external.attribute("name"), Type::TEXT));
        empty.push(port(&name, "\"\""));
        *field = Some(Field::new(&name, Type::TEXT));
    }
    if !empty.is_empty() {
        let step = it.helper("unmapped columns", "expression", &[&stream.output]);
        stream
            .output
            .clone_from(&step.set("ports", Setting::List(empty)).name);
    }
    let file = connection.file(&mut it.reader.variables)?;
    let (appends, heading) = (!it.flag("Overwrite"), it.property("Header"));
    let step = it.step("file_output", &[&stream.output]);
    connection.lay_out(step.set("file", file).set("columns", picks(&pairs)?))?;
    step.options
        .retain(|(key, value)| key != "delimiter" || value.as_text() != Some(","));
    match connection.quote() {
        _ if step.get("widths").is_some() => &mut *step,
        Some(quote) => step.set("quote", quote).set("quote_all", true),
        None => step.set("quote", "none").set("raw", true),
    };
    if !connection.has_header() {
        step.set("header", false);
    }
    if !heading.is_empty() {
        step.report("The text that SSIS writes above the rows is left out.");
    }
    step.set("line_end", "crlf").set_some("append", appends);
    Ok(())
}

fn used(input: &Element, stream: &Stream) -> Outcome<Vec<Field>> {
    input_columns(input)
        .map(|it| stream.field(it).cloned())
        .collect()
}

pub fn raw_file(it: &mut Component) -> Outcome {
    let ((input, stream), file) = (it.input()?, raw_name(it)?);
    let alias = |(column, field): (&Element, Field)| match column.attribute("name") {
        "" => pick(&field.label, &field.name),
        name => pick(name, &field.name),
    };
    let columns = input_columns(input).zip(used(input, &stream)?).map(alias);
    let appends = it.property("WriteOption") == "2";
    let step = it.step("file_output", &[&stream.output]).set("file", file);
    step.set_some("columns", Setting::list(columns))
        .set_some("append", appends);
    step.report("Its raw file is a Parquet file here.");
    Ok(())
}

/// A recordset in a variable, or the rows for a program that runs the package.
pub fn recordset(it: &mut Component) -> Outcome {
    let (input, stream) = it.input()?;
    let keep = used(input, &stream)?.into_iter().map(|it| it.name);
    let step = it.step("select", &[&stream.output]);
    let step = step.set_some("keep", Setting::list(keep)).name.clone();
    let variable = split(it.property("VariableName")).1.to_lowercase();
    it.reader.recordsets.insert(variable, step);
    Ok(())
}

pub fn cache(it: &mut Component) -> Outcome {
    let ((input, stream), connection) = (it.input()?, it.connection());
    let (mut columns, mut picks) = (Vec::new(), Vec::new());
    for (column, field) in input_columns(input).zip(used(input, &stream)?) {
        let name = column.property("CacheColumnName");
        columns.push(Column::new(name, field.ty));
        picks.push(pick(name, &field.name));
    }
    let table = cache_table(&connection);
    it.reader
        .draft
        .database(CACHES, None)
        .table(&table, columns);
    let step = it.step("table_output", &[&stream.output]);
    step.set("connection", CACHES).set("table", table);
    step.set_some("columns", Setting::List(picks))
        .set("truncate", true);
    it.give_last(&stream);
    Ok(())
}

pub fn cache_table(connection: &Connection) -> String {
    connection.name().replace('.', " ")
}

pub fn row_count(it: &mut Component) -> Outcome {
    let stream = it.input()?.1;
    let variable = it.reader.variables.target(it.property("VariableName"))?;
    let values = Setting::map([(&*variable, "COUNT(*)".into())]);
    it.step("set_variables", &[&stream.output])
        .set("values", values);
    it.give_last(&stream);
    Ok(())
}

pub fn command(it: &mut Component) -> Outcome {
    let ((input, stream), connection) = (it.input()?, it.connection());
    let statement = sql::tidy(
        &it.reader
            .text(&it.property_code("SqlCommand"), "Statement")?,
    );
    let statement = sql::with_exec(&statement);
    let database = it.reader.database_for(&connection, &statement);
    it.reader.provide_for(&statement, &database)?;
    if input_columns(input).any(|it| it.attribute("usageType") == "readWrite") {
        return Err("It puts a procedure's results into columns.".into());
    }
    let mut pairs = mapped(input, &stream)?;
    pairs.retain(|(to, _)| to.attribute("name") != "@RETURN_VALUE");
    // A procedure's go by its own names for them, and are listed in no order.
    let procedures = &it.reader.draft.database(&database, None).procedures;
    let called = sql::called_procedures(&statement);
    let body = procedures
        .iter()
        .find(|it| sql::made_procedures(it) == called);
    let texts = [&*statement, body.map_or("", String::as_str)]
        .map(sql::bare)
        .concat();
    let named = Vec::from_iter(regex!(r"@\w+").find_iter(&texts).map(|it| it.as_str()));
    pairs.sort_by_cached_key(|(to, _)| {
        let name = to.attribute("name");
        let place = named.iter().position(|it| it.eq_ignore_ascii_case(name));
        (place, number(name.trim_start_matches("Param_")))
    });
    let mut parameters = Vec::new();
    for (external, field) in pairs {
        let field = field.ok_or("One of its parameters has no column.")?;
        it.expect(&field, external.ty());
        parameters.push(field.name);
    }
    let step = it
        .step("sql_command", &[&stream.output])
        .set("connection", database);
    step.set("sql", statement)
        .set_some("parameters", Setting::list(parameters));
    it.give_last(&stream);
    it.route_errors(&stream, WRITE_FAILED, "");
    Ok(())
}

/// Export Column, which writes a file for each row.
pub fn export(it: &mut Component) -> Outcome {
    let stream = it.input()?.1;
    let step = it.step("select", &[&stream.output]);
    step.report("It would write a column of each row to a file of its own, and here only passes the rows on.");
    it.give_last(&stream);
    Ok(())
}
