//! Lookups: connected, called from expressions, or with a dynamic cache.

use std::collections::HashSet;

use rowplay_expr::LookupSignature;
use rowplay_model::{Setting, SqlDialect, names};
use rowplay_table::Type;

use super::{
    combining::comparisons,
    databases::{self, sql_name},
    expressions::{Callee, Why},
    files,
    flow::{Flow, Input, Origin, is_constant, too_long},
    graph::{Instance, Port, TARGET},
    repository::name_of,
    row::Row,
    sources, types,
    variables::free,
};
use crate::draft::{Column, Node, pick};

/// An input port, how it compares, and a lookup port.
type Test<'a> = (Port<'a>, &'static str, Port<'a>);

/// A condition has the lookup port first, and a step the input.
fn tests<'a>(flow: &Flow<'_, 'a>) -> Result<Vec<Test<'a>>, Why> {
    const TURNED: [(&str, &str); 5] = [
        ("=", "="),
        ("<", ">"),
        ("<=", ">="),
        (">", "<"),
        (">=", "<="),
    ];
    let test = |(searched, operator, input): (Port<'a>, &str, Port<'a>)| {
        let turned = TURNED.iter().find(|it| it.0 == operator);
        (input, turned.map_or("!=", |it| it.1), searched)
    };
    let all = comparisons(flow.instance(), flow.get("Lookup condition"))?;
    Ok(all.into_iter().map(test).collect())
}

fn on(tests: &[Test], left: impl Fn(Port) -> String) -> Setting {
    let test = |(input, operator, searched): &Test| {
        let operator = (*operator != "=").then(|| ("operator", (*operator).into()));
        let ends = [("left", left(*input).into())].into_iter().chain(operator);
        Setting::map(ends.chain([("right", searched.name.into())]))
    };
    Setting::list(tests.iter().map(test))
}

enum Reference {
    Rows(Row),
    /// A database, and a table that can be searched in place.
    Table(String, String),
}

/// Adds the step that reads what is searched, if there has to be one. `used` are its columns.
fn reference<'a>(
    flow: &mut Flow<'_, 'a>,
    used: &[Port<'a>],
    may_be_table: bool,
) -> Result<Reference, Why> {
    let (instance, mut row) = (flow.instance(), Row::default());
    if flow.get("Source Type") == "Flat File" {
        files::read(
            flow,
            &mut row,
            instance,
            &Vec::from_iter(instance.ports("LOOKUP")),
        )?;
        return Ok(Reference::Rows(row));
    } else if !matches!(flow.get("Source Type"), "" | "Database") {
        return Err("It searches the rows of another part of its mapping.".into());
    }
    let table = flow
        .variables
        .whole(flow.get("Lookup table name"))
        .unwrap_or_else(|it| it.trim_start_matches('$'));
    // One with SQL of its own need name no table, and that SQL may be in a missing parameter file.
    let table = if table.is_empty() {
        &instance.name
    } else {
        table
    };
    let table = table.replace(['"', '[', ']'], "");
    let database = sources::database(flow, &table);
    let [mut sql, filter] =
        ["Lookup Sql Override", "Lookup Source Filter"].map(|it| flow.sql(flow.get(it)));
    let mut retyped = Vec::from_iter(used.iter().map(|it| (it.name, flow.type_of(*it))));
    if sql.is_empty() {
        for definition in flow.job.repository.tables(&table) {
            databases::declare(&mut flow.job.draft, &database, &table, definition);
        }
        let ports = instance
            .ports("LOOKUP")
            .map(|it| Column::new(it.name, types::stored(it.element)));
        let known = flow
            .job
            .draft
            .database(&database, None)
            .table(&table, ports);
        let type_of = |name| {
            known
                .columns
                .iter()
                .find(|it| names::same(&it.name, name))?
                .ty
        };
        retyped.retain(|(name, ty)| !type_of(name).is_some_and(|given| types::fits(given, *ty)));
        let is_ordered = ["First", "Last"]
            .iter()
            .any(|it| flow.get("Lookup policy on multiple match").contains(it));
        let names_it = |it: &&Instance| {
            it.kind == TARGET
                && table
                    .to_lowercase()
                    .ends_with(&name_of(&it.definition).to_lowercase())
        };
        let is_written = flow.graph.instances.iter().any(|it| names_it(&it));
        // A cache is filled before any row is written, and compares text exactly.
        let is_exact =
            flow.job.draft.database(&database, None).dialect != Some(SqlDialect::SqlServer);
        let is_same = flow.get("Lookup caching enabled") == "NO" || !is_written && is_exact;
        if may_be_table && is_same && filter.is_empty() && retyped.is_empty() && !is_ordered {
            return Ok(Reference::Table(database, table));
        }
        let columns = Vec::from_iter(used.iter().map(|it| sql_name(it.name))).join(", ");
        sql = format!(
            "SELECT {columns}\nFROM {}",
            Vec::from_iter(table.split('.').map(sql_name)).join(".")
        );
        sql.extend((!filter.is_empty()).then(|| format!("\nWHERE {filter}")));
        sql.extend(is_ordered.then(|| format!("\nORDER BY {columns}")));
    }
    flow.declare_named(&database, &sql);
    let mut read = Node::default();
    read.set("connection", database)
        .set("sql", sql)
        .set_some("types", types::option(retyped.iter().copied()));
    read.set_some(
        "too_long",
        too_long(retyped.iter().any(|it| it.1.is_text())),
    );
    let draft = &flow.job.draft;
    if let Some(same) = draft
        .steps
        .iter()
        .find(|it| it.holder == draft.flow && it.options == read.options)
    {
        row.wire.clone_from(&same.name);
    } else {
        let step = flow.step(&mut row, "cache", "table_input");
        step.options = read.options;
        step.columns = used.iter().map(|it| types::column(it.element)).collect();
    }
    Ok(Reference::Rows(row))
}

fn searched<'a>(tests: &[Test<'a>], returned: &[Port<'a>]) -> Vec<Port<'a>> {
    let mut seen = HashSet::new();
    let all = tests.iter().map(|it| it.2).chain(returned.iter().copied());
    all.filter(|it| seen.insert(it.key())).collect()
}

fn on_multiple(flow: &Flow) -> &'static str {
    match flow.get("Lookup policy on multiple match") {
        policy if policy.contains("Last") => "last",
        policy if policy.contains("Error") => "error",
        _ => "first",
    }
}

/// A lookup with no links, which expressions call.
pub fn unconnected(flow: &mut Flow) -> Result<(), Why> {
    let (instance, mut tests) = (flow.instance(), tests(flow)?);
    let inputs = Vec::from_iter(instance.ports("INPUT"));
    tests.sort_by_key(|(input, ..)| inputs.iter().position(|it| it.name == input.name));
    let returned = instance
        .ports("RETURN")
        .chain(instance.ports("OUTPUT"))
        .find(|it| it.is("LOOKUP"));
    let returned = returned.ok_or("It returns no port.")?;
    let Reference::Rows(reference) = reference(flow, &searched(&tests, &[returned]), false)? else {
        return Err("It has nothing to search.".into());
    };
    let compared = |port: &Port| {
        tests
            .iter()
            .find(|it| it.0.name == port.name)
            .map(|it| flow.type_of(it.2))
    };
    let inputs = Vec::from_iter(inputs.iter().map(compared));
    let (on_multiple, returns) = (on_multiple(flow), flow.type_of(returned));
    let step = flow.step(&mut Row::default(), "", "lookup");
    step.from = vec![String::new(), reference.wire];
    step.set("on", on(&tests, |it| it.name.into()))
        .set("columns", Setting::list([returned.name]));
    step.set("on_multiple", on_multiple)
        .set("nulls_match", true);
    let parameters = inputs.iter().flatten().copied().collect();
    let signature = LookupSignature {
        name: names::callable(&step.name),
        parameters,
        returns,
    };
    flow.callees.insert(
        name_of(instance.element).to_lowercase(),
        Callee { signature, inputs },
    );
    Ok(())
}

pub fn connected(flow: &mut Flow) -> Result<(), Why> {
    let (instance, tests) = (flow.instance(), tests(flow)?);
    let is_dynamic = flow.is_on("Dynamic Lookup Cache");
    if !instance.is_passive() {
        return Err("It gives a row for every match.".into());
    }
    let returned = Vec::from_iter(instance.ports("LOOKUP").filter(|it| instance.is_read(*it)));
    let associated = instance
        .ports("LOOKUP")
        .filter_map(|it| Some((instance.port(it.get("REF_FIELD"))?, it)));
    let associated = Vec::from_iter(
        associated.filter(|(_, it)| is_dynamic && !tests.iter().any(|test| test.2.name == it.name)),
    );
    let numbered = instance
        .ports("LOOKUP")
        .find(|it| is_dynamic && it.get("REF_FIELD") == "Sequence-ID");
    let named = associated
        .iter()
        .map(|it| it.0.name)
        .chain([flow.get("Lookup condition")]);
    let mut input = flow.receive("", &flow.used_ports(named))?;
    flow.pass(&input);
    let cached = returned
        .iter()
        .copied()
        .chain(associated.iter().map(|it| it.1))
        .chain(numbered);
    let reference = reference(
        flow,
        &searched(&tests, &Vec::from_iter(cached)),
        !is_dynamic,
    )?;
    suggest_constants(flow, &input, &tests, &reference);
    let on = on(&tests, |it| flow.column(&input, it));
    let (mut columns, mut defaults) = (Vec::new(), Vec::new());
    // With none listed, the step would add them all.
    let first = tests.first().map(|it| it.2).filter(|_| returned.is_empty());
    for port in returned.into_iter().chain(first) {
        let (name, default) = (
            flow.add_port(&mut input.row, port),
            port.get("DEFAULTVALUE").trim(),
        );
        columns.push(pick(&name, port.name));
        if is_constant(default) && !names::same(default, "NULL") {
            defaults.push((port.name.into(), default.trim_matches('\'').into()));
        }
    }
    let on_multiple = on_multiple(flow);
    let mut options = Node::default();
    options
        .set("on", on)
        .set("columns", Setting::List(columns))
        .set("on_multiple", on_multiple);
    let kind = match &reference {
        _ if is_dynamic => {
            dynamic(flow, &mut input, &mut options, &associated, numbered);
            "dynamic_lookup"
        }
        Reference::Rows(_) => "lookup",
        Reference::Table(..) => "table_lookup",
    };
    if !is_dynamic {
        options
            .set("nulls_match", true)
            .set_some("defaults", Setting::Map(defaults));
        options.set_some("on_error", flow.on_error(on_multiple == "error"));
    }
    let step = flow.step(&mut input.row, "", kind);
    match reference {
        Reference::Rows(row) => step.from.push(row.wire),
        Reference::Table(database, table) => {
            step.set("connection", database).set("table", table);
        }
    }
    step.options.extend(options.options);
    flow.give("", input.row);
    Ok(())
}

/// Where every row looks for the same text, one made-up row should have it.
fn suggest_constants(flow: &mut Flow, input: &Input, tests: &[Test], reference: &Reference) {
    for (port, _, searched) in tests {
        let origin = input
            .columns
            .get(&port.key())
            .map(|it| flow.origin(*it).clone());
        let Some(Origin::Constant(text)) = origin else {
            continue;
        };
        let other = if text == "N" { "Y" } else { "N" };
        let examples = [&*text]
            .into_iter()
            .chain([other; 19])
            .map(String::from)
            .collect();
        let (column, draft) = (
            Column {
                examples,
                ..Column::new(searched.name, None)
            },
            &mut flow.job.draft,
        );
        match reference {
            Reference::Table(database, table) => {
                draft.database(database, None).table(table, [column]);
            }
            Reference::Rows(row) => {
                let steps = draft.steps.iter_mut().filter(|it| it.name == row.wire);
                let mut known = steps.flat_map(|it| &mut it.columns);
                if let Some(known) = known.find(|it| it.name == column.name) {
                    known.examples = column.examples;
                }
            }
        }
    }
}

fn dynamic(
    flow: &mut Flow,
    input: &mut Input,
    options: &mut Node,
    associated: &[(Port, Port)],
    numbered: Option<Port>,
) {
    let value = |(from, port): &(Port, Port)| {
        let flags = [
            ("ignore_null", "IGNORE_NULL_INPUTS"),
            ("ignore_in_comparison", "IGNORE_IN_COMPARISON"),
        ];
        let flags = flags
            .into_iter()
            .filter(|(_, it)| port.get(it) == "YES")
            .map(|(key, _)| (key, true.into()));
        let ends = [
            ("left", flow.column(input, *from).into()),
            ("right", port.name.into()),
        ];
        Setting::map(ends.into_iter().chain(flags))
    };
    options.set_some("values", Setting::list(associated.iter().map(value)));
    options.set_some("sequence", numbered.map_or("", |it| it.name));
    options.set_some(
        "mode",
        if flow.is_on("Insert Else Update") {
            ""
        } else {
            "insert"
        },
    );
    options.set_some("old_values", flow.is_on("Output Old Value On Update"));
    let name = free("NewLookupRow", |name| input.row.has(name));
    let column = flow.add(&mut input.row, &name, Type::Integer);
    flow.instance()
        .port("NewLookupRow")
        .into_iter()
        .for_each(|it| flow.bind(it, column));
}
