//! SQL transformations, which run a statement for each row.

use rowplay_model::Setting;
use rowplay_table::Type;

use super::{
    databases::sql_name,
    expressions::{Why, quoted},
    flow::{Flow, port_option},
    sources,
};
use crate::{
    draft::record,
    patterns::regex,
    project::{ending, file_name, folder},
};

const MAX_SCRIPTS: usize = 10;

pub fn sql_transformation(flow: &mut Flow) -> Result<(), Why> {
    let (instance, sql) = (flow.instance(), flow.sql(flow.get("SQL_Query")));
    if flow.get("SQL_Mode") == "1" {
        return scripts(flow);
    }
    if instance
        .ports("INPUT")
        .any(|it| sql.to_lowercase().contains(&format!("~{}~", it.key())))
    {
        return Err("It pastes its ports into its SQL.".into());
    }
    let mut input = flow.receive("", &Vec::from_iter(instance.ports("INPUT")))?;
    flow.pass(&input);
    let (mut bound, mut parameters) = (String::new(), Vec::new());
    let mut parts = sql.trim_end_matches(';').split('?').peekable();
    while let Some(part) = parts.next() {
        bound += part;
        bound.extend(parts.peek().map(|_| '?'));
        if let Some(port) = parts.peek().and_then(|it| instance.port(it)) {
            parameters.push(flow.column(&input, port));
            parts.next();
        }
    }
    let (mut results, mut passes) = (Vec::new(), false);
    for port in instance.ports("OUTPUT").filter(|it| !it.is("INPUT")) {
        let passed = port
            .key()
            .strip_suffix("_output")
            .and_then(|it| input.columns.get(it));
        match (passed.copied(), port.name) {
            (Some(column), _) => {
                passes = true;
                flow.bind(port, column);
            }
            (_, "SQLError") => {}
            (_, "NumRowsAffected") if instance.is_read(port) => {
                return Err("It counts the rows that its SQL changes.".into());
            }
            (_, "NumRowsAffected") => {}
            _ => results.push(sql_name(&flow.add_port(&mut input.row, port))),
        }
    }
    let database = sources::database(flow, "");
    flow.declare_named(&database, &bound);
    let (on_error, is_passive) = (flow.on_error(true), instance.is_passive());
    let limit = if is_passive {
        1
    } else {
        flow.get("Max_Out_Row_Count").parse::<i64>().unwrap_or(0)
    };
    let step = flow.step(
        &mut input.row,
        "",
        if results.is_empty() {
            "sql_command"
        } else {
            "table_join"
        },
    );
    step.set("connection", database)
        .set("sql", &*bound)
        .set_some("parameters", Setting::list(parameters));
    if !results.is_empty() {
        // Its columns go to the ports by position.
        step.set(
            "sql",
            format!(
                "SELECT * FROM (\n{bound}\n) result ({})",
                results.join(", ")
            ),
        );
        step.set("limit", limit)
            .set_some("outer_join", is_passive || passes);
    }
    step.set_some("on_error", on_error);
    flow.give("", input.row);
    Ok(())
}

/// In script mode, each row names a file of SQL. Rows are split among the project's scripts.
fn scripts(flow: &mut Flow) -> Result<(), Why> {
    let (instance, scripts) = (flow.instance(), project_scripts(flow));
    let name = instance.port("ScriptName").filter(|_| !scripts.is_empty());
    let name = name.ok_or("It runs the script files that its rows name, and none came along.")?;
    if instance
        .port("NumRowsAffected")
        .is_some_and(|it| instance.is_read(it))
    {
        return Err("It counts the rows that its SQL changes.".into());
    }
    // A path is of no use once it is cut.
    let (mut input, _) = flow.arrive("", &[name], |_, given| Some(given))?;
    let column = flow.column(&input, name);
    flow.job
        .draft
        .suggest(&column, scripts.iter().map(|(file, _)| file));
    let test = |file: &str| {
        format!(
            r"REG_MATCH({}, '(?i)(.*[\\/])?{}')",
            quoted(&column),
            regex_lite::escape(file)
        )
    };
    let output = |(file, _): &(String, String)| {
        record([
            ("name", file.as_str().into()),
            ("condition", test(file).into()),
        ])
    };
    let step = flow.step(&mut input.row, "", "split");
    step.set("outputs", Setting::list(scripts.iter().map(output)));
    step.report(
        "It can run only the scripts that came along, and its rows come out script by script.",
    );
    let (split, database) = (step.name.clone(), sources::database(flow, ""));
    let mut wires = vec![format!("{split}:default")];
    for (file, sql) in &scripts {
        flow.declare_named(&database, sql);
        let step = flow
            .job
            .draft
            .step(file, "sql_command", [format!("{split}:{file}")]);
        step.set("connection", &*database)
            .set("sql", sql.replace("${", "$ {"));
        wires.extend([step.name.clone(), format!("{}:errors", step.name)]);
    }
    flow.step(&mut input.row, "rows", "union").from = wires;
    flow.add(&mut input.row, "error", Type::TEXT);
    let is_known = Vec::from_iter(scripts.iter().map(|(file, _)| test(file))).join(" OR ");
    let mut ports = Vec::new();
    for (port, value) in [
        (
            "ScriptResult",
            format!("IIF(ISNULL(\"error\") AND ({is_known}), 'PASSED', 'FAILED')"),
        ),
        (
            "ScriptError",
            format!("IIF({is_known}, \"error\", 'there is no such script')"),
        ),
    ] {
        let name = instance
            .port(port)
            .map(|it| flow.add_port(&mut input.row, it));
        ports.extend(name.map(|it| port_option(&it, &value, None)));
    }
    flow.expression_step(&mut input.row, "results", ports);
    flow.give("", input.row);
    Ok(())
}

/// The names and the texts of the files of SQL in the nearest folder that has any.
fn project_scripts(flow: &Flow) -> Vec<(String, String)> {
    let (project, near) = (flow.job.project, flow.job.path);
    let statement = regex!(
        r"(?is)^(\s|--[^\n]*\n|/\*.*?\*/)*(create|drop|alter|truncate|insert\s+into|delete\s+from|update|merge\s+into)\s"
    );
    let read = |path| {
        Some((
            path,
            project
                .text(path)
                .ok()
                .filter(|it| it.len() < 64 << 10 && statement.is_match(it))?,
        ))
    };
    let paths = project.nearest(near, |path| {
        matches!(&*ending(path), "sql" | "txt") && !file_name(path).contains(['\'', ':'])
    });
    let mut scripts = paths.into_iter().take(200).filter_map(read).peekable();
    let nearest = scripts.peek().map(|(path, _)| folder(path));
    let scripts = scripts
        .filter(|(path, _)| Some(folder(path)) == nearest)
        .take(MAX_SCRIPTS);
    scripts
        .map(|(path, sql)| (file_name(path).into(), sql.trim().replace("\r\n", "\n")))
        .collect()
}
