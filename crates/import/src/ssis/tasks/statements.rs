//! Execute SQL.

use rowplay_model::{Setting, names};
use rowplay_table::Type;

use super::{bulk, task::Task};
use crate::{
    draft::Column,
    patterns::regex,
    ssis::{
        dts::{is_true, number},
        reader::{Outcome, Reader},
        sql,
        values::split,
    },
    xml::Element,
};

pub fn execute(it: &mut Task) -> Outcome {
    let connection = it.reader.connection(&[it.data("Connection")]);
    if connection.is_workbook() {
        it.log("Would prepare a workbook's sheets", Vec::new());
        return Ok(());
    }
    let statement = statement(it)?;
    if regex!(r"(?i)^\s*(backup\s|dbcc\s+(shrink|check(db|table))|update\s+statistics|waitfor\s+delay\s*'[^']*'\s*;?$)")
        .is_match(&statement)
    {
        it.log("Would wait, or look after the database", Vec::new());
        return Ok(());
    }
    if let Some(load) = bulk::Load::of_statement(it, &statement) {
        load.add(it, &connection);
        return Ok(());
    }
    let database = it.reader.database_for(&connection, &statement);
    it.reader.provide_for(&statement, &database)?;
    let results = Vec::from_iter(it.element.data().all("ResultBinding"));
    let (mut statement, mut into) = bind(it, &statement)?;
    match (it.data("ResultType"), &results[..]) {
        ("ResultSetType_XML", _) => return Err("It puts XML into a variable.".into()),
        ("ResultSetType_Rowset", [result, ..]) => {
            it.add_flow();
            let name = format!("{} rows", it.name());
            let step = it.reader.draft.step(&name, "table_input", [""; 0]);
            let step = step
                .set("connection", database)
                .set("sql", statement)
                .name
                .clone();
            let variable = split(result.attribute("DtsVariableName")).1.to_lowercase();
            it.reader.recordsets.insert(variable, step);
            return Ok(());
        }
        ("ResultSetType_SingleRow", [_, ..]) if !into.is_empty() => {
            return Err("It has both output parameters and a result.".into());
        }
        ("ResultSetType_SingleRow", [result])
            if let Some(query) = inserted(it, &statement, result, &database) =>
        {
            statement = query;
            into = row_into(it, &statement, &results)?;
        }
        ("ResultSetType_SingleRow", _) => into = row_into(it, &statement, &results)?,
        _ => {}
    }
    let numbered = regex!(
        r"(?is)\binsert\s+(?:into\s+)?((?:\[[^\]]*\]|[\w.])+).*(?:scope_identity|@@identity)"
    );
    if let (Some(found), Some(variable)) = (numbered.captures(&statement), into.first()) {
        it.reader.identities.push([
            database.clone(),
            sql::table_name(&found[1]).1,
            variable.clone(),
        ]);
    }
    let node = it
        .add("sql")
        .set("connection", database)
        .set("sql", statement);
    node.set_some("into", Setting::list(into));
    Ok(())
}

fn statement(it: &mut Task) -> Outcome<String> {
    let source = it.data("SqlStatementSource");
    let text = match it.data("SqlStmtSourceType") {
        "Variable" => it.reader.text(&format!("@[{source}]"), "Statement")?,
        "FileConnection" => {
            let file = it
                .reader
                .connection(&[source])
                .file(&mut it.reader.variables)?;
            let found = it.reader.project.find(&file, &it.reader.package.path);
            let text = found.and_then(|path| it.reader.project.text(path).ok());
            text.ok_or(format!("Its script, {file}, is not in the project."))?
        }
        _ => it
            .reader
            .text(&it.code("SqlStatementSource", source), "Statement")?,
    };
    if text.trim().is_empty() {
        return Err("It has no statement.".into());
    } else if !is_true(it.data("IsStoredProc")) {
        return Ok(sql::with_exec(&sql::tidy(&text)));
    }
    let argument = |binding: &Element| {
        let name = binding.attribute("ParameterName").trim_start_matches('@');
        match binding.attribute("ParameterDirection") {
            "ReturnValue" => None,
            "Output" => Some(format!("@{name} = @{name} OUTPUT")),
            _ => Some(format!("@{name}=@{name}")),
        }
    };
    let arguments = it
        .element
        .data()
        .all("ParameterBinding")
        .filter_map(argument);
    Ok(format!(
        "EXEC {} {}",
        text.trim(),
        Vec::from_iter(arguments).join(", ")
    ))
}

/// The statement with its parameters filled in, and the variables for those that it sets.
fn bind(it: &mut Task, statement: &str) -> Outcome<(String, Vec<String>)> {
    let mut bindings = Vec::from_iter(it.element.data().all("ParameterBinding"));
    let name = |binding: &'_ Element| {
        binding
            .attribute("ParameterName")
            .trim_start_matches(['@', ':'])
            .to_owned()
    };
    bindings.sort_by_cached_key(|it| number(name(it).trim_start_matches(char::is_alphabetic)));
    let (mut marks, variables) = (bindings.iter(), &mut it.reader.variables);
    let (mut declarations, mut outputs, mut into) = (String::new(), Vec::new(), Vec::new());
    // In `@a = @a`, the first is a procedure's own name for its parameter.
    let own_names = regex!(r"(?i)([\s,])@(\w+\s*=\s*[@?])");
    let is_call = !sql::called_procedures(statement).is_empty();
    let guarded = if is_call {
        own_names.replace_all(statement, "$1@@$2")
    } else {
        statement.into()
    };
    let filled = sql::with_parameters(&guarded, |mark| {
        let binding = match mark {
            "?" => marks
                .next()
                .ok_or("A ? of its statement has no variable.")?,
            _ => match bindings
                .iter()
                .find(|it| names::same(&name(it), &mark[1..]))
            {
                Some(binding) => binding,
                None => return Ok(None),
            },
        };
        let variable = binding.attribute("DtsVariableName");
        let value = variables.sql_value(variable)?;
        if matches!(binding.attribute("ParameterDirection"), "Input" | "") {
            return Ok(Some(value));
        }
        let target = variables.target(variable)?;
        let local = format!("@{}", names::callable(&target).replace(':', "_"));
        if !outputs.contains(&local) {
            declarations += &format!(
                "DECLARE {local} {} = {value};\n",
                sql_type(variables.ty(variable))
            );
            outputs.push(local.clone());
            into.push(target);
        }
        Ok(Some(local))
    })?;
    let filled = if is_call {
        regex!(r"([\s,])@@(\w+\s*=)")
            .replace_all(&filled, "$1@$2")
            .into()
    } else {
        filled
    };
    Ok(match outputs.is_empty() {
        true => (filled, into),
        false => (
            format!("{declarations}{filled}\nSELECT {};", outputs.join(", ")),
            into,
        ),
    })
}

/// For an `INSERT` whose result is its `OUTPUT`, a script that ends with a query for that.
fn inserted(it: &mut Task, statement: &str, result: &Element, database: &str) -> Option<String> {
    let insert = regex!(
        r"(?is)^(insert\s+(?:into\s+)?((?:\[[^\]]*\]|[\w.])+)(.*?)\boutput\s+inserted\.\[?(\w+)\]?)(?:\s+as\s+\w+)?(\s+values\b.*)"
    );
    let (found, ty) = (
        insert.captures(statement)?,
        it.reader.variables.ty(result.attribute("DtsVariableName")),
    );
    let (start, name, rest) = (&found[1], &found[4], &found[5]);
    let mut given = found[3].split(|c: char| !c.is_alphanumeric() && c != '_');
    if ty == Some(Type::Integer) && !given.any(|it| names::same(it, name)) {
        let column = Column {
            is_identity: true,
            ..Column::new(name, ty)
        };
        it.reader
            .draft
            .database(database, None)
            .table(&sql::table_name(&found[2]).1, [column]);
    }
    let ty = sql_type(ty);
    Some(format!(
        "DECLARE @new TABLE ({name} {ty});\n{start} INTO @new{rest}\nSELECT {name} FROM @new;"
    ))
}

fn sql_type(ty: Option<Type>) -> &'static str {
    match ty {
        Some(Type::Integer) => "BIGINT",
        Some(Type::Boolean) => "BIT",
        Some(Type::Timestamp) => "DATETIME",
        Some(ty) if ty.is_number() => "FLOAT",
        _ => "NVARCHAR(MAX)",
    }
}

/// A variable for each column of the result, which a binding knows by its place or its name.
fn row_into(it: &mut Task, statement: &str, results: &[&Element]) -> Outcome<Vec<String>> {
    let columns = sql::result_names(statement);
    let mut places = Vec::new();
    for result in results {
        let name = result.attribute("ResultName");
        let by_name = || {
            columns
                .as_ref()?
                .iter()
                .position(|it| names::same(it, name))
        };
        let only = (results.len() == 1 && !statement.contains('*')).then_some(0);
        let place = name.parse().ok().or_else(by_name).or(only);
        let place = place.ok_or(format!(
            "It is not known which column of its result is {name}."
        ))?;
        places.push((place, result.attribute("DtsVariableName")));
    }
    it.reader.variables.in_places(&places)
}

/// Gives each table whose identity a task asks for such a column: the one that a later statement
/// compares with that value, if there is one.
pub fn declare_identities(reader: &mut Reader) {
    let comparison = regex!(r"(?i)(?:where|and)\s+(?:\w+\.)?\[?(\w+)\]?\s*=\s*\$\{([^}]*)\}");
    for [database, table, variable] in &reader.identities {
        let statements = reader.draft.tasks.iter().map(|it| it.text("sql"));
        let mut found = statements
            .filter(|it| it.contains(table))
            .flat_map(|it| comparison.captures_iter(it));
        let name = found
            .find(|it| it[2] == **variable)
            .map_or("Id".into(), |it| it[1].to_owned());
        let column = Column {
            is_identity: true,
            ..Column::new(&name, Type::Integer)
        };
        reader.draft.database(database, None).table(table, [column]);
    }
}
