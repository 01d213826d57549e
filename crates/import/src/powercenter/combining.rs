//! Joiners, unions and normalizers.

use std::collections::HashMap;

use rowplay_model::Setting;
use rowplay_table::{Field, Schema, Type};

use super::{
    expressions::{self, Why, quoted},
    flow::{Flow, Formula, Input},
    graph::{Instance, Port},
    repository::number,
    routing,
    row::Row,
    variables::free,
};
use crate::draft::pick;

/// The comparisons of a condition such as `A = B AND C >= D`.
pub fn comparisons<'a, 's>(
    instance: &Instance<'a>,
    source: &'s str,
) -> Result<Vec<(Port<'a>, &'s str, Port<'a>)>, Why> {
    let words = Vec::from_iter(
        expressions::words(source)
            .into_iter()
            .map(|(span, _)| &source[span]),
    );
    let comparison = |words: &[&'s str]| match *words {
        [left, operator, right] => Some((instance.port(left)?, operator, instance.port(right)?)),
        _ => None,
    };
    let all = words
        .split(|it| it.eq_ignore_ascii_case("AND"))
        .map(comparison);
    let all: Option<Vec<_>> = all.collect();
    all.ok_or_else(|| format!("Its condition does not compare its ports: {source}"))
}

pub fn joiner(flow: &mut Flow) -> Result<(), Why> {
    let (instance, condition) = (flow.instance(), flow.get("Join Condition"));
    let pairs = comparisons(instance, condition)?;
    let (masters, details): (Vec<_>, Vec<_>) = flow
        .used_ports([condition])
        .into_iter()
        .partition(|it| it.is("MASTER"));
    let (detail, master) = (
        flow.receive("", &details)?,
        flow.receive("master", &masters)?,
    );
    let pair = |&(a, _, b): &(Port, &str, Port)| {
        let (left, right) = if a.is("MASTER") { (b, a) } else { (a, b) };
        Setting::map([
            ("left", flow.column(&detail, left).into()),
            ("right", flow.column(&master, right).into()),
        ])
    };
    let on = Setting::list(pairs.iter().map(pair));

    // The step numbers those of the master's columns whose names the detail has too.
    let mut both = Schema::from_iter(detail.row.names().map(|name| Field::new(name, Type::Null)));
    let mut renamed = HashMap::new();
    for name in master.row.names() {
        both.push(Field::new(name, Type::Null));
        renamed.insert(name.to_lowercase(), both[both.len() - 1].name.clone());
    }
    let (mut row, mut columns) = (detail.row.emptied(), Vec::new());
    for port in instance.ports("OUTPUT").filter(|it| instance.is_read(*it)) {
        let input = if port.is("MASTER") { &master } else { &detail };
        let Some(column) = input.columns.get(&port.key()) else {
            continue;
        };
        let Field { name, ty } = flow.field(*column).clone();
        let source = renamed
            .get(&name.to_lowercase())
            .filter(|_| port.is("MASTER"))
            .unwrap_or(&name);
        columns.push(pick(port.name, source));
        let column = flow.add(&mut row, port.name, ty);
        flow.bind(port, column);
    }
    let ty = match flow.get("Join Type") {
        ty if ty.starts_with("Master") => "left",
        ty if ty.starts_with("Detail") => "right",
        ty if ty.starts_with("Full") => "full",
        _ => "inner",
    };
    let collation = routing::collation(flow, "Case Sensitive String Comparison");
    let step = flow.step(&mut row, "", "join");
    step.from.push(master.row.wire);
    step.set("on", on)
        .set("type", ty)
        .set_some("collation", collation);
    step.set_some("columns", Setting::List(columns));
    flow.give("", row);
    Ok(())
}

pub fn union(flow: &mut Flow) -> Result<(), Why> {
    let instance = flow.instance();
    let dependencies = instance.definition.element.all("FIELDDEPENDENCY");
    let port = |it: &crate::xml::Element, key| instance.port(it.attribute(key));
    let pairs = dependencies.filter_map(|it| port(it, "INPUTFIELD").zip(port(it, "OUTPUTFIELD")));
    let pairs = Vec::from_iter(pairs.filter(|(_, output)| instance.is_read(*output)));
    let mut wires = Vec::new();
    for (side, _) in &instance.wires {
        let own = pairs
            .iter()
            .filter(|(input, _)| instance.side(*input) == *side);
        let own = Vec::from_iter(own.map(|(input, output)| (*input, output.name)));
        let mut input = flow.receive_apart(side, &Vec::from_iter(own.iter().map(|it| it.0)))?;
        routing::select(flow, &mut input, side, &own);
        wires.push(input.row.wire);
    }
    if wires.is_empty() {
        return Err("No rows reach it.".into());
    }
    let mut row = Row::default();
    for port in instance.ports("OUTPUT").filter(|it| instance.is_read(*it)) {
        flow.add_port(&mut row, port);
    }
    flow.step(&mut row, "", "union").from = wires;
    flow.give("", row);
    Ok(())
}

pub fn normalizer(flow: &mut Flow) -> Result<(), Why> {
    let instance = flow.instance();
    let mut occurrences: HashMap<_, Vec<_>> = HashMap::new();
    for port in instance.ports("INPUT") {
        occurrences
            .entry(port.get("REF_SOURCE_FIELD"))
            .or_default()
            .push(port);
    }
    let count = occurrences.values().map(Vec::len).max().unwrap_or(1);
    let (mut single, mut repeated, mut keys, mut indexes) = (vec![], vec![], vec![], vec![]);
    for port in instance.ports("OUTPUT").filter(|it| instance.is_read(*it)) {
        match occurrences
            .get(port.get("REF_SOURCE_FIELD"))
            .map(Vec::as_slice)
        {
            _ if port.is("GENERATED KEY") => keys.push(port),
            _ if port.is("GENERATED COLUMN ID") => indexes.push(port),
            Some([only]) => single.push((port, *only)),
            Some(inputs) => repeated.push((port, inputs)),
            None => {}
        }
    }
    let inputs = repeated
        .iter()
        .flat_map(|it| it.1)
        .copied()
        .chain(single.iter().map(|it| it.1));
    let mut input = flow.receive_apart("", &Vec::from_iter(inputs))?;
    for (port, from) in single {
        input
            .columns
            .get(&from.key())
            .into_iter()
            .for_each(|it| flow.bind(port, *it));
    }
    for port in keys {
        let column = flow.add_port(&mut input.row, port);
        let start = number(port.element, "SEQUENCE_GENERATOR_VALUE").max(1);
        flow.step(&mut input.row, port.name, "sequence")
            .set("column", column)
            .set("start", i64::from(start));
    }
    let name = indexes.first().map_or("GCID", |it| it.name);
    let index = free(name, |name| input.row.has(name));
    let column = flow.add(&mut input.row, &index, Type::Integer);
    indexes.iter().for_each(|port| flow.bind(*port, column));
    match repeated[..] {
        [(port, inputs)] if inputs.len() == count => {
            unpivot(flow, &mut input, port, inputs, &index)
        }
        _ => repeat(flow, &mut input, &repeated, &index, count),
    }
    flow.give("", input.row);
    Ok(())
}

fn unpivot(flow: &mut Flow, input: &mut Input, port: Port, inputs: &[Port], index: &str) {
    let columns = Vec::from_iter(inputs.iter().map(|it| flow.column(input, *it)));
    let value = flow.add_port(&mut input.row, port);
    let name = free("NAME", |name| input.row.has(name));
    flow.add(&mut input.row, &name, Type::TEXT);
    columns.iter().for_each(|it| input.row.remove(it));
    let step = flow
        .step(&mut input.row, "", "unpivot")
        .set("columns", Setting::list(columns));
    step.set("name_column", name)
        .set("value_column", value)
        .set("index_column", index);
}

/// Where several fields repeat, each row is paired with the numbers, which then choose.
fn repeat<'a>(
    flow: &mut Flow<'_, 'a>,
    input: &mut Input,
    fields: &[(Port<'a>, &[Port<'a>])],
    index: &str,
    count: usize,
) {
    let mut numbers = Row::default();
    flow.step(&mut numbers, "occurs", "generate_rows")
        .set("count", count as i64);
    let counter = free("N", |name| input.row.has(name));
    let columns = input
        .row
        .names()
        .map(|name| pick(name, if name == index { &counter } else { name }));
    let columns = Setting::list(columns);
    let step = flow
        .step(&mut input.row, "", "cross_join")
        .set("columns", columns);
    step.from.push(numbers.wire);
    let choice = |(port, inputs): &(Port<'a>, &[Port])| {
        let columns = Vec::from_iter(inputs.iter().map(|it| quoted(&flow.column(input, *it))));
        let source = format!("CHOOSE({}, {})", quoted(index), columns.join(", "));
        Formula {
            port: *port,
            source,
            ty: flow.type_of(*port),
        }
    };
    let choices = fields.iter().map(choice).collect();
    flow.work_out(input, choices);
    flow.pass(input);
}
