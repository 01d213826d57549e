//! Components that read a table, a query or a file.

use rowplay_model::Setting;
use rowplay_table::{Type, read};

use super::{
    component::{Component, external_columns, output_columns, quoted},
    stream::{Field, Stream},
};
use crate::{
    draft::{Column, Node},
    patterns::regex,
    project::stem,
    ssis::{code, connections::Connection, dts::number, reader::Outcome, sql},
    xml::Element,
};

const CONVERSION_FAILED: i64 = -1_071_607_676;

pub enum Rows {
    Table(String),
    Query(String),
}

/// OLE DB, ADO.NET, ODBC and Excel.
pub fn database(it: &mut Component) -> Outcome {
    let is_odbc = it.element.attribute("componentClassID").contains("ODBC");
    let code = match (number(it.property("AccessMode")), it.property("AccessMode")) {
        (0, "0") if is_odbc => Rows::Table(it.property_code("TableName")),
        (0, "0") if it.property("OpenRowset").is_empty() => {
            Rows::Table(it.property_code("TableOrViewName"))
        }
        (0, "0") => Rows::Table(it.property_code("OpenRowset")),
        (1, _) if !is_odbc => Rows::Table(it.variable_code("OpenRowsetVariable")),
        (3, _) => Rows::Query(it.variable_code("SqlCommandVariable")),
        _ => Rows::Query(it.property_code("SqlCommand")),
    };
    let rows = match code {
        Rows::Table(code) => Rows::Table(it.reader.text(&code, "Table")?),
        Rows::Query(code) => {
            let query = it.reader.text(&code, "Query")?;
            Rows::Query(bind(it, &query)?)
        }
    };
    let (output, connection) = (it.output()?, it.connection());
    let columns = described(output);
    let names = read(it, "", &connection, rows, columns.clone())?;
    let stream = given(it, output, &columns, &names);
    it.give_last(&stream);
    if it.error_output().is_some() {
        // Reading a table cannot fail for one row.
        let none = it.helper("failures", "filter", &[&stream.output]);
        let mut failed = stream.from(&none.set("condition", "FALSE").name);
        failed.fields.iter_mut().for_each(|field| field.id.clear());
        it.give_errors(failed, CONVERSION_FAILED, "");
    }
    Ok(())
}

fn bind(it: &mut Component, query: &str) -> Outcome<String> {
    let mapping =
        regex!(r#""([^":]*)[^"]*",(\{[^}]*\})"#).captures_iter(it.property("ParameterMapping"));
    let mut variables = mapping.map(|it| it[2].to_owned());
    sql::with_parameters(query, |mark| match mark {
        "?" => {
            let variable = variables
                .next()
                .ok_or("A ? of its query has no variable.")?;
            it.reader.variables.sql_value(&variable).map(Some)
        }
        _ => Ok(None),
    })
}

/// The columns of the table or the file behind an output.
fn described(output: &Element) -> Vec<Column> {
    let external = Vec::from_iter(external_columns(output).map(Element::column));
    match external.is_empty() {
        true => output_columns(output).map(Element::column).collect(),
        false => external,
    }
}

/// The stream from the last step, which gives these columns under these names.
fn given(it: &mut Component, output: &Element, columns: &[Column], names: &[String]) -> Stream {
    let step = it.reader.draft.steps.len() - 1;
    let mut stream = Stream::default().from(&it.last_step().name);
    for (column, name) in columns.iter().zip(names) {
        let mut field = match made_of(output, &column.name) {
            Some(made) => Field {
                name: name.clone(),
                ..Field::of(made)
            },
            None => Field::new(name, Type::TEXT),
        };
        field.ty = column.ty.unwrap_or(field.ty);
        field.origin = Some((step, name.clone()));
        stream.fields.push(field);
    }
    stream
}

/// The output column that a table's or a file's column becomes.
fn made_of<'e>(output: &'e Element, name: &str) -> Option<&'e Element> {
    let external = external_columns(output).find(|it| it.attribute("name") == name);
    output_columns(output).find(|it| match external {
        Some(external) => it.attribute("externalMetadataColumnId") == external.id(),
        None => it.attribute("name") == name,
    })
}

/// Adds a step that reads these columns, and gives their names there.
pub fn read(
    it: &mut Component,
    role: &str,
    connection: &Connection,
    rows: Rows,
    columns: Vec<Column>,
) -> Outcome<Vec<String>> {
    let whole =
        regex!(r#"(?i)^\s*select\s+\*\s+from\s+((?:\[[^\]]*\]|"[^"]*"|`[^`]*`|[\w.$])+)\s*;?\s*$"#);
    let rows = match rows {
        Rows::Query(query) => match whole.captures(&query) {
            Some(table) => Rows::Table(table[1].into()),
            None => Rows::Query(sql::with_exec(&sql::tidy(&query))),
        },
        table => table,
    };
    let (key, value, database) = match rows {
        Rows::Table(text) | Rows::Query(text) if text.trim().is_empty() => {
            return Err("It names no table or query.".into());
        }
        _ if connection.is_workbook() => return workbook(it, role, connection, rows, columns),
        Rows::Table(table) => {
            let (other, table) = sql::table_name(&table);
            let database = it.reader.database(connection, other);
            it.reader
                .draft
                .database(&database, None)
                .table(&table, columns.clone());
            ("table", table, database)
        }
        Rows::Query(query) => {
            let database = it.reader.database_for(connection, &query);
            it.reader.provide_for(&query, &database)?;
            ("sql", query, database)
        }
    };
    let step = it.helper(role, "table_input", &[]);
    step.set("connection", database).set(key, value).columns = columns;
    Ok(step.columns.iter().map(|it| it.name.clone()).collect())
}

fn workbook(
    it: &mut Component,
    role: &str,
    connection: &Connection,
    rows: Rows,
    columns: Vec<Column>,
) -> Outcome<Vec<String>> {
    let sheet = regex!(r"(?i)\bfrom\s+(\[[^\]]*\]|`[^`]*`)");
    let (range, query) = match &rows {
        Rows::Table(name) => (name.clone(), None),
        Rows::Query(query) => match &Vec::from_iter(sheet.captures_iter(query))[..] {
            [only] => (only[1].to_owned(), Some(query.replace(&only[1], "input_1"))),
            _ => return Err("Its query joins several sheets.".into()),
        },
    };
    let range = range.trim_matches(['[', ']', '`', '\'', '"', ' ']);
    let (sheet, cells) = range.rsplit_once('$').unwrap_or((range, ""));
    let first_row = match regex!(r"^(?:[Aa](\d*):[A-Za-z]+(\d*))?$").captures(cells) {
        Some(found) if found.get(2).is_none_or(|it| it.is_empty()) => {
            found.get(1).map_or(1, |it| number(it.as_str()).max(1))
        }
        _ => return Err("It reads a range of cells, and Rowplay reads whole sheets.".into()),
    };
    let file = connection.file(&mut it.reader.variables)?;
    let names = Vec::from_iter(columns.iter().map(|it| it.name.trim().to_owned()));
    let sheet = sheet.trim_matches('\'');
    let is_named_range = !range.contains('$') && lacks_sheet(it, &file, sheet);
    let step = it.helper(
        if query.is_some() { "sheet" } else { role },
        "file_input",
        &[],
    );
    match (step.set("file", file), is_named_range) {
        (step, true) => step.report(format!(
            "It reads the first sheet, in place of the range named {sheet}."
        )),
        (step, false) => step.set("sheet", sheet),
    };
    if !connection.has_header() || first_row > 1 {
        step.set(
            "header_line",
            first_row - i64::from(!connection.has_header()),
        );
    }
    // The driver makes up names such as F3, and writes # for a point.
    if query.is_none() && names.iter().any(|it| regex!(r"^F\d+$|[#\n]").is_match(it)) {
        step.set("names", Setting::list(names.clone()));
    }
    let named = columns.into_iter().zip(&names);
    typed(
        step,
        named
            .map(|(column, name)| Column::new(name, column.ty))
            .collect(),
    );
    if let Some(query) = query {
        step.options.retain(|(key, _)| key != "types");
        let sheet = step.name.clone();
        it.helper(role, "sql", &[&sheet])
            .set("sql", query)
            .set("dialect", "sqlserver");
    }
    Ok(names)
}

/// Whether the project has this workbook, without such a sheet.
fn lacks_sheet(it: &Component, file: &str, sheet: &str) -> bool {
    let project = it.reader.project;
    let bytes = project
        .find(file, &it.reader.package.path)
        .and_then(|it| project.bytes(it).ok());
    let reading = bytes.and_then(|it| read::read(&it, &read::Options::default()).ok());
    reading.is_some_and(|it| !it.sample.sheets.iter().any(|own| own == sheet))
}

fn typed(step: &mut Node, columns: Vec<Column>) {
    let types = columns
        .iter()
        .filter_map(|it| Some((&*it.name, it.ty?.to_string().into())));
    step.set_some("types", Setting::map(types));
    step.columns = columns;
}

pub fn flat_file(it: &mut Component) -> Outcome {
    let (output, connection) = (it.output()?, it.connection());
    let mut columns = connection.columns();
    if columns.is_empty() {
        columns = described(output);
    }
    let mut named = Stream::default();
    for column in &mut columns {
        let made = made_of(output, &column.name);
        column.ty = Some(made.map_or(Type::TEXT, Element::ty));
        let name = made.map_or(&*column.name, |it| it.attribute("name"));
        named.add(Field::new(name, made.map_or(Type::TEXT, Element::ty)));
    }
    let names = Vec::from_iter(named.fields.iter().map(|it| it.name.clone()));
    let file = connection.file(&mut it.reader.variables)?;
    let (keeps_nulls, file_column) = (it.flag("RetainNulls"), it.property("FileNameColumnName"));
    let ignores = it.disposes("errorRowDisposition", "IgnoreFailure")
        && columns
            .iter()
            .any(|it| it.ty.is_some_and(|ty| !ty.is_text()));

    let step = it.step("file_input", &[]);
    connection.lay_out(step.set("file", file))?;
    if step.get("widths").is_none() {
        step.set("quote", connection.quote().unwrap_or("none".into()));
        step.set_some("extra_fields", if names.len() > 1 { "join" } else { "" });
    }
    step.set("header_line", connection.header_line());
    step.set("names", Setting::list(names.clone()));
    connection.localize(step, &columns);
    typed(
        step,
        named
            .fields
            .iter()
            .map(|it| Column::new(&it.name, it.ty))
            .collect(),
    );
    step.set_some("empty", if keeps_nulls { "" } else { "blank" });
    if ignores {
        step.report(
            "A value that does not fit its type fails its row, where SSIS would make it NULL.",
        );
    }
    let mut stream = given(it, output, &columns, &names);
    if let Some(column) = output_columns(output).find(|it| it.attribute("name") == file_column) {
        let name = stream.add(Field::of(column));
        it.last_step().set("file_column", name);
    }
    it.give_last(&stream);

    let cells = names
        .iter()
        .map(|name| format!("REPLACENULL({}, \"\")", quoted(name)));
    let between = format!(
        " + {} + ",
        code::quote(&connection.delimiter()?.unwrap_or_default())
    );
    let line = Vec::from_iter(cells).join(&between);
    let mut failed = Stream::default();
    names
        .iter()
        .for_each(|name| _ = failed.add(Field::new(name, Type::TEXT)));
    it.route_errors(&failed, CONVERSION_FAILED, &line);
    Ok(())
}

/// The name of a raw file, whose own format Rowplay does not have.
pub fn raw_name(it: &mut Component) -> Outcome<String> {
    let code = match it.property("AccessMode") {
        "1" => it.variable_code("FileNameVariable"),
        _ => it.property_code("FileName"),
    };
    let (path, purpose) = (
        it.reader.variables.pieces(&code)?,
        format!("{} file", it.name()),
    );
    let name = it.reader.variables.file_name(path, &purpose);
    Ok(format!("{}.parquet", stem(&name)))
}

pub fn raw_file(it: &mut Component) -> Outcome {
    let (file, output) = (raw_name(it)?, it.output()?);
    let step = it.step("file_input", &[]).set("file", file);
    step.report("Its raw file is a Parquet file here.").columns = described(output);
    give_described(it, output);
    Ok(())
}

/// One step for each kind of element that is used.
pub fn xml(it: &mut Component) -> Outcome {
    let code = match it.property("AccessMode") {
        "1" => it.variable_code("XMLDataVariable"),
        "2" => return Err("It reads XML from a variable, and not from a file.".into()),
        _ => it.property_code("XMLData"),
    };
    let path = it.reader.variables.pieces(&code)?;
    let file = it.reader.variables.file_name(path, "XML file");
    let mut outputs = it.outputs();
    outputs.retain(|output| it.is_wired(output));
    let [output] = outputs[..] else {
        return Err("It makes several tables of one XML file, with keys of its own.".into());
    };
    let has_several = it.outputs().len() > 1;
    let step = it.step("file_input", &[]).set("file", file);
    if has_several {
        step.report(format!(
            "Check that the records it finds are the {} elements.",
            output.attribute("name")
        ));
    }
    typed(step, described(output));
    give_described(it, output);
    Ok(())
}

fn give_described<'e>(it: &mut Component<'_, 'e, '_>, output: &'e Element) {
    let columns = described(output);
    let names = Vec::from_iter(columns.iter().map(|it| it.name.clone()));
    let stream = given(it, output, &columns, &names);
    it.give(output, stream);
}
