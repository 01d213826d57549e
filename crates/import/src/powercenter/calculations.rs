//! Expressions and aggregators.

use std::collections::{HashMap, HashSet};

use rowplay_expr::TokenKind;
use rowplay_model::Setting;
use rowplay_table::{Field, Type};

use super::{
    expressions::{self, Scope, Why, quoted},
    flow::{Flow, Formula, Origin, is_constant, port_option},
    graph::Port,
    types,
    variables::free,
};

/// The ports that have an expression of their own, with that.
fn formulas<'a>(flow: &Flow<'_, 'a>) -> Result<Vec<Formula<'a>>, Why> {
    let own = flow.instance().ports.iter().filter(|it| !it.is("INPUT"));
    let formula = |port: &Port<'a>| {
        let source = flow.expanded(port.get("EXPRESSION"))?;
        Ok(Formula {
            port: *port,
            source,
            ty: flow.type_of(*port),
        })
    };
    own.map(formula).collect()
}

fn is_variable(port: Port) -> bool {
    port.is("LOCAL VARIABLE")
}

/// A formula as a step has it, and the type of what it gives.
fn translated(
    flow: &mut Flow,
    formula: &Formula,
    scope: &Scope,
    is_aggregate: bool,
) -> Result<(String, Type), Why> {
    let mut translator = flow.translator();
    translator.is_aggregate = is_aggregate;
    let (source, given) = translator.translate(&formula.source, scope)?;
    Ok((
        types::converted(&source, given, formula.ty, translator.date_format),
        given,
    ))
}

/// The type to declare, which is none if it would change nothing.
fn declared(given: Type, ty: Type) -> Option<Type> {
    Some(ty).filter(|_| {
        ty.is_text() || !types::fits(given, ty) || (given, ty) == (Type::Float, Type::DECIMAL)
    })
}

fn with(mut port: Setting, key: &str, value: impl Into<Setting>) -> Setting {
    if let Setting::Map(entries) = &mut port {
        entries.push((key.into(), value.into()));
    }
    port
}

pub fn expression(flow: &mut Flow) -> Result<(), Why> {
    let (instance, own) = (flow.instance(), formulas(flow)?);
    let sources = || own.iter().map(|it| &*it.source);
    let read: HashSet<_> = sources().flat_map(expressions::ports_in).collect();
    let (input, conversions) = flow.arrive("", &flow.used_ports(sources()), |_, _| None)?;
    flow.pass(&input);
    let (mut scope, mut row) = (flow.scope(&input), input.row);

    // An input port that changes its value is a variable, ahead of the author's own.
    let (mut taken, mut ports) = (HashSet::new(), Vec::new());
    let is_held = |it: &&Formula| {
        is_variable(it.port) || it.port.is("INPUT") && read.contains(&it.port.key())
    };
    for formula in conversions.iter().chain(&own).filter(is_held) {
        let is_taken = |name: &str| row.has(name) || taken.contains(&name.to_lowercase());
        let name = match formula.port.name {
            name if is_taken(name) || instance.is_read(formula.port) => {
                free(&format!("v_{name}"), is_taken)
            }
            name => name.into(),
        };
        taken.insert(name.to_lowercase());
        scope.insert(formula.port.key(), Field::new(name, formula.ty));
    }
    let mut outputs = Vec::new();
    let leads_on = instance.ports.iter().any(|it| instance.is_read(*it));
    for formula in conversions.iter().chain(&own) {
        let (port, ty) = (formula.port, formula.ty);
        let (mut source, given) = match port.is("INPUT") {
            true => (formula.source.clone(), Type::Null),
            false => translated(flow, formula, &scope, false)?,
        };
        if let Some(variable) = scope.get(&port.key()).filter(|_| is_held(&formula)) {
            ports.push(with(
                port_option(&variable.name, &source, Some(ty)),
                "variable",
                true,
            ));
            source = quoted(&variable.name);
        }
        if port.is("OUTPUT") && (!port.is("INPUT") || instance.is_read(port)) {
            let is_taken =
                |name: &str| taken.contains(&name.to_lowercase()) || flow.is_needed(&row, name);
            let name = flow.name_for(port, is_taken);
            taken.insert(name.to_lowercase());
            let declared = declared(given, ty);
            let mut option = port_option(&name, &source, declared);
            let default = port.get("DEFAULTVALUE").trim();
            // PowerCenter does not work out a port that leads nowhere, so that can drop no row.
            let is_idle = !instance.is_read(port) && leads_on;
            if !port.is("INPUT")
                && (is_constant(default) || is_idle)
                && expressions::can_fail(&source)
            {
                option = with(option, "on_error", "null");
                if !is_idle && !default.eq_ignore_ascii_case("NULL") {
                    flow.notes
                        .push(format!("Where {name} fails it is NULL, and not {default}."));
                }
            }
            ports.push(option);
            outputs.push((port, name, declared.unwrap_or(given)));
        }
    }
    for (port, name, ty) in outputs {
        let column = flow.add(&mut row, &name, ty);
        flow.bind(port, column);
        let source = port.get("EXPRESSION");
        if let [(span, TokenKind::Text)] = &expressions::words(source)[..] {
            *flow.origin(column) = Origin::Constant(source[span.clone()].trim_matches('\'').into());
        }
    }
    flow.expression_step(&mut row, "", ports);
    flow.give("", row);
    Ok(())
}

pub fn aggregator(flow: &mut Flow) -> Result<(), Why> {
    let (instance, mut own) = (flow.instance(), formulas(flow)?);
    let is_key = |port: &Port| port.get("EXPRESSIONTYPE") == "GROUPBY";
    let keys = Vec::from_iter(instance.ports.iter().copied().filter(is_key));
    let sources = own
        .iter()
        .map(|it| &*it.source)
        .chain(keys.iter().map(|it| it.name));
    let mut input = flow.receive("", &flow.used_ports(sources))?;
    if own.iter().any(|it| is_variable(it.port)) {
        return Err("An aggregator's variable ports cannot be run.".into());
    }
    let (scope, mut made) = (flow.scope(&input), Vec::new());
    for formula in own.extract_if(.., |it| is_key(&it.port)) {
        let (source, _) = translated(flow, &formula, &scope, false)?;
        made.push(Formula { source, ..formula });
    }
    flow.work_out(&mut input, made);

    let mut row = input.row.emptied();
    let mut group_by = Vec::new();
    for key in &keys {
        let (name, column) = (flow.column(&input, *key), input.columns.get(&key.key()));
        let column = *column.ok_or_else(|| format!("It groups by {name}, which nothing gives."))?;
        group_by.extend((!row.has(&name)).then(|| name.clone()));
        row.put(&name, column);
        flow.bind(*key, column);
    }
    let (mut ports, mut can_fail) = (Vec::new(), false);
    let own: HashMap<_, _> = own.iter().map(|it| (it.port.key(), it)).collect();
    for port in instance.ports("OUTPUT").filter(|it| !is_key(it)) {
        let (mut source, ty) = match (own.get(&port.key()), scope.get(&port.key())) {
            (Some(formula), _) => {
                let (source, given) = translated(flow, formula, &scope, true)?;
                (
                    source,
                    declared(given, formula.ty).filter(|it| !it.is_text()),
                )
            }
            (None, Some(column)) if instance.is_read(port) => (quoted(&column.name), None),
            _ => continue,
        };
        let mut read =
            expressions::ports_in(port.get("EXPRESSION")).filter_map(|it| scope.get(&it));
        if let ty @ Type::Text(Some(most)) = flow.type_of(port)
            && (read.any(|it| !types::fits(it.ty, ty)) || source.contains("||"))
        {
            source = format!("SUBSTR({}, 1, {most})", types::closed(&source));
        }
        can_fail |= expressions::can_fail(&source);
        ports.push(port_option(&flow.add_port(&mut row, port), &source, ty));
    }
    let on_error = flow.on_error(can_fail);
    let sorts = !keys.is_empty() && !flow.is_on("Sorted Input");
    let sums = |port: &Setting| port.text_of("value").to_uppercase().contains("SUM");
    let has_decimals = scope.values().any(|it| matches!(it.ty, Type::Decimal(_)));
    let float_sums = !flow.session.is_precise() && has_decimals && ports.iter().any(sums);
    let step = flow.step(&mut row, "", "aggregate");
    // Without keys, that only has no rows make no group.
    step.set_some("adjacent", keys.is_empty());
    step.set_some("group_by", Setting::list(group_by))
        .set_some("ports", Setting::List(ports));
    step.set_some("sorted", sorts)
        .set_some("float_sums", float_sums);
    step.set_some("on_error", on_error);
    flow.give("", row);
    Ok(())
}
