//! A transformation: its steps in the order of its hops, and what the hops themselves do.

use rowplay_model::{Setting, names};
use rowplay_table::Type;

use super::{
    document::{Document, Settings, Why, position, settings_text},
    expressions::{self, column},
    field::{self, Field},
    hops::Graph,
    step::{Effects, MAIN, Step},
    steps,
    stream::Stream,
    variables,
};
use crate::{
    Result,
    draft::{Draft, record},
    patterns::words,
    xml::Element,
};

/// Twice what a pipeline may hold, so that one that is a little too large still opens.
pub const MAX_NODES: usize = 1_000;

pub fn too_large(what: &str) -> rowplay_model::Diagnostic {
    format!("with all that it calls, it has over 1,000 {what}").into()
}

/// Adds a transformation's steps to the draft's current flow.
pub fn read(draft: &mut Draft, document: &Document) -> Result<Effects> {
    let (first, mut effects) = (draft.steps.len(), Effects::default());
    read_steps(draft, document, &mut effects, None)?;
    // Only now is it known which columns the later steps expect.
    for node in &mut draft.steps[first..] {
        let key = match &*node.kind {
            "placeholder" => "columns",
            "generate_rows" => "constants",
            _ => continue,
        };
        let columns = std::mem::take(&mut node.columns).into_iter().map(|it| {
            let ty = it.ty.unwrap_or(Type::TEXT).to_string();
            record([("name", it.name.into()), ("type", ty.into())])
        });
        node.set_some(key, Setting::list(columns));
    }
    Ok(effects)
}

/// For a sub-transformation, `given` is its caller's rows, and the result is those that go back.
fn read_steps(
    draft: &mut Draft,
    document: &Document,
    effects: &mut Effects,
    given: Option<&Stream>,
) -> Result<Option<Stream>> {
    let root = document.root;
    let nodes = Vec::from_iter(root.all("step").chain(root.all("transform")));
    if nodes.len() > MAX_NODES {
        return Err(too_large("steps"));
    }
    let graph = Graph::new(nodes, root.all("order/hop"));
    let mut streams: Vec<Option<Stream>> = vec![None; graph.hops.len()];
    let (mut idle, mut returned) = (Vec::new(), None);
    for node in steps_in_order(&graph) {
        let (xml, out) = (graph.nodes[node], &graph.out_of[node]);
        let kind = xml.text_of("type");
        let is_alone = graph.into[node].is_empty() && out.is_empty();
        if is_alone
            && (graph.is_wired[node] || !steps::needs_no_input(kind))
            && graph.nodes.len() > 1
        {
            idle.push(graph.name(node));
            continue;
        }
        let error_hop = error_hop(&graph, root, node);
        let input = |hop: &usize| {
            Some((
                graph.name(graph.hops[*hop].from).into(),
                streams[*hop].clone()?,
            ))
        };
        let inputs = Vec::from_iter(graph.into[node].iter().filter_map(input));
        let is_in_circle = inputs.len() < graph.into[node].len();
        let first = draft.steps.len();
        let mut step = Step {
            draft,
            document,
            effects,
            xml,
            inputs: inputs.clone(),
            is_read: out.len() > usize::from(error_hop.is_some()),
            has_error_hop: error_hop.is_some(),
            failures: None,
            error_column: None,
            error_details: [None, None],
            targets: Vec::new(),
            notes: Vec::new(),
        };
        let main = match (kind, given) {
            _ if is_in_circle => Err("Its hops go round in a circle.".into()),
            ("MappingInput", Some(given)) => Ok(step.pass(given)),
            ("SimpleMapping" | "Mapping", _) => mapping(&mut step),
            _ => steps::translate(&mut step),
        };
        let main = main.and_then(|main| match main.is_too_wide() {
            true => Err("Its rows have over 2,000 fields.".into()),
            false => Ok(main),
        });
        let mut main = main.unwrap_or_else(|why| {
            step.draft.steps.truncate(first);
            step.effects
                .result
                .take_if(|it| it.open.iter().any(|step| *step >= first));
            (step.inputs, step.notes, step.targets) = (inputs, Vec::new(), Vec::new());
            placeholder(&mut step, why)
        });
        main.made_by(graph.name(node));
        if kind == "MappingOutput" {
            returned = Some(main.clone());
        }
        let mut plain = Vec::new();
        for &hop in out {
            let target = graph.name(graph.hops[hop].to);
            let named = step
                .targets
                .iter()
                .find(|(name, _)| names::same(name, target));
            match (error_hop, named) {
                (Some((own, settings)), _) if own == hop => {
                    streams[hop] = Some(failures(&mut step, settings, &main))
                }
                (_, Some((_, stream))) => streams[hop] = Some(stream.clone()),
                _ => plain.push(hop),
            }
        }
        for (hop, stream) in plain.iter().zip(shares(&mut step, &main, plain.len())) {
            streams[*hop] = Some(stream);
        }
        describe(step, first);
        if draft.steps.len() > MAX_NODES {
            return Err(too_large("steps"));
        }
    }
    if !idle.is_empty() {
        let note = format!(
            "Left out of {}, since no enabled hop joins them: {}.",
            document.title(),
            idle.join(", ")
        );
        draft.import_notes.push(note);
    }
    Ok(returned)
}

/// The tool runs all steps at once. Here those that use a database run in the order of the file,
/// so the steps that a "Block until steps finish" waits for come before it.
fn steps_in_order(graph: &Graph) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; graph.nodes.len()]);
    let forward = graph.order(0..graph.nodes.len());
    let mut waiting = Vec::from_iter(forward.into_iter().rev().map(|node| (node, false)));
    while let Some((node, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            waiting.push((node, true));
            let xml = graph.nodes[node];
            let awaited = [
                xml.texts("steps/step/name"),
                xml.texts("transforms/transform/name"),
            ]
            .concat();
            let named = |name: &&str| (0..graph.nodes.len()).find(|it| graph.name(*it) == *name);
            let before = graph.into[node].iter().map(|hop| graph.hops[*hop].from);
            waiting.extend(
                before
                    .chain(awaited.iter().filter_map(named))
                    .map(|it| (it, false)),
            );
        }
    }
    order
}

/// The hop on which a step's failed rows leave, and its settings.
fn error_hop<'a>(graph: &Graph, root: &'a Element, node: usize) -> Option<(usize, &'a Element)> {
    let mut all = root
        .all("step_error_handling/error")
        .chain(root.all("transform_error_handling/error"));
    let is_own = |it: &&Element| it.any(&["source_step", "source_transform"]) == graph.name(node);
    let settings = all.find(is_own).filter(|it| it.yes("is_enabled"))?;
    let target = settings.any(&["target_step", "target_transform"]);
    let hop = graph.out_of[node]
        .iter()
        .find(|hop| graph.name(graph.hops[**hop].to) == target)?;
    Some((*hop, settings))
}

/// The rows on an error hop, with the fields that its settings name.
fn failures(step: &mut Step, settings: &Element, main: &Stream) -> Stream {
    step.has_error_hop = false;
    let failed = match step.failures.take() {
        Some(failed) => failed,
        None => step.add(
            "no row fails",
            "filter",
            &[main],
            [("condition", "false".into())],
        ),
    };
    let cause = step.error_column.take();
    let [fields, codes] = std::mem::take(&mut step.error_details);
    let added = [
        ("nr_valuename", Type::Integer, Some("1".into())),
        (
            "descriptions_valuename",
            Type::TEXT,
            cause.as_deref().map(column),
        ),
        ("fields_valuename", Type::TEXT, fields),
        ("codes_valuename", Type::TEXT, codes),
    ];
    let mut ports = Vec::new();
    for (key, ty, value) in added {
        let name = settings.text_of(key);
        if !name.is_empty() {
            if value.is_none() || key == "descriptions_valuename" && step.kind() != "Validator" {
                step.note("Its error hop says why a row failed in Rowplay's words, and gives no field names or codes.");
            }
            ports.push((Field::new(name, Some(ty)), value.unwrap_or("null".into())));
        }
    }
    if ["max_errors", "max_pct_errors"]
        .iter()
        .any(|key| settings.number(key) > Some(0))
    {
        step.note("Its limit on failed rows is not kept: the run goes on however many fail.");
    }
    let spare = cause.filter(|cause| {
        !ports
            .iter()
            .any(|(field, _)| names::same(&field.name, cause))
    });
    let described = step.compute("error fields", &failed, ports);
    step.alter("failed rows", &described, spare.as_slice(), &[])
}

/// The rows for each of a step's plain hops: all for each, or dealt out in turn.
fn shares(step: &mut Step, main: &Stream, hops: usize) -> Vec<Stream> {
    let is_placeholder = step
        .draft
        .steps
        .last()
        .is_some_and(|it| it.kind == "placeholder");
    let copies = step.xml.text_of("distribute") == "N" || is_placeholder;
    if hops < 2 || copies {
        return vec![main.clone(); hops];
    }
    step.note("Its rows are dealt out to its targets in turn, as the tool does unless a step is set to copy them.");
    let turn = |turn| {
        let condition = format!("MOD(CUME(1) - 1, {hops}) = {turn}");
        record([
            ("name", format!("Turn {}", turn + 1).into()),
            ("condition", condition.into()),
        ])
    };
    let options = [
        ("dialect", "informatica".into()),
        ("match", "all".into()),
        ("outputs", Setting::list((0..hops).map(turn))),
    ];
    let dealt = step.add("dealt out", "split", &[main], options);
    (1..=hops)
        .map(|turn| dealt.output(&format!("Turn {turn}")))
        .collect()
}

fn placeholder(step: &mut Step, why: String) -> Stream {
    let (mut added, mut source) = expressions::declared(step.xml);
    if source.is_empty() {
        source = settings_text(step.xml);
    }
    let typed = step.xml.all("fields/field").map(Field::read);
    added.extend(
        typed
            .filter(|it| it.ty.is_some() && !it.name.is_empty())
            .take(MAX_NODES),
    );
    // A lookup's rows go on from its other input.
    let reference = step.xml.text_of("from");
    step.inputs.sort_by_key(|(name, _)| name == reference);
    let inputs = Vec::from_iter(step.inputs.drain(..).map(|(_, stream)| stream));
    let options = [
        ("was", words(step.kind()).join(" ").into()),
        ("why", why.into()),
        ("source", source.into()),
        (
            "outputs",
            Setting::list(step.has_error_hop.then_some("failed")),
        ),
    ];
    let mut stream = step.add(MAIN, "placeholder", &Vec::from_iter(&inputs), options);
    let index = step.draft.steps.len() - 1;
    for field in added {
        if stream.find(&field.name).is_none() && !stream.is_too_wide() {
            stream.expect(step.draft, index, field);
        }
    }
    stream.open.insert(0, index);
    (step.failures, step.error_column) = (Some(stream.output("failed")), None);
    stream
}

/// Gives the steps from `first` on their place, and the main one the author's words and the notes.
fn describe(step: Step, first: usize) {
    let nodes = &mut step.draft.steps[first..];
    let is_helper =
        |name: &str| name.matches('(').count() > step.xml.text_of("name").matches('(').count();
    let main = nodes
        .iter()
        .position(|it| !is_helper(&it.name))
        .unwrap_or(0);
    match nodes.get_mut(main) {
        Some(node) => {
            node.position = position(step.xml);
            node.note += step.xml.text_of("description");
            for note in step.notes {
                node.report(note);
            }
        }
        None => step.draft.import_notes.extend(step.notes),
    }
}

/// A sub-transformation's steps stand in the place of the step that calls it.
fn mapping(step: &mut Step) -> Why<Stream> {
    let xml = step.xml;
    let (inputs, outputs) = (
        xml.all("mappings/input/mapping"),
        xml.all("mappings/output/mapping"),
    );
    if inputs.len() > 1 || outputs.len() > 1 {
        return Err("Its sub-transformation has several inputs or outputs.".into());
    }
    let connectors = |side: &str| {
        let all = xml.all(&format!("mappings/{side}/mapping/connector"));
        Vec::from_iter(all.map(|it| {
            (
                it.text_of("parent").to_owned(),
                it.text_of("child").to_owned(),
            )
        }))
    };
    let (going, coming) = (connectors("input"), connectors("output"));
    let mut input = (!step.inputs.is_empty()).then(|| step.input());
    if let Some(input) = &mut input {
        going
            .iter()
            .try_for_each(|(own, _)| step.need(input, own, None).map(drop))?;
        *input = step.alter("in", input, &[], &going);
    }
    for parameter in xml.all("mappings/parameters/variablemapping") {
        let name = parameter.text_of("variable");
        let value = variables::stored(step.draft, step.document, name, parameter.text_of("input"));
        step.draft.variable(name, value.as_str());
        if variables::value(step.draft, name) != Some(&value) {
            return Err(format!(
                "It gives the variable {name} a second value within one flow."
            ));
        }
    }
    let (file, first) = (
        steps::called_file(xml, step.resolved(xml.text_of("filename"))),
        step.draft.steps.len(),
    );
    let returned = step.document.call(&file, |called| {
        variables::declare_parameters(step.draft, called);
        read_steps(step.draft, called, step.effects, input.as_ref())
    })?;
    let returned = returned
        .map_err(|error| format!("Its sub-transformation is refused: {}.", error.message))?;
    step.draft.steps[first..]
        .iter_mut()
        .for_each(|it| it.position = None);
    let Some(mut returned) = returned else {
        return match step.is_read {
            true => Err("Its sub-transformation gives no rows back.".into()),
            false => Ok(Stream::default()),
        };
    };
    coming
        .iter()
        .try_for_each(|(theirs, _)| step.need(&mut returned, theirs, None).map(drop))?;
    let back = going.into_iter().map(|(own, theirs)| (theirs, own));
    let back = back.filter(|_| xml.yes("mappings/input/mapping/rename_on_output"));
    let is_free = |(theirs, _): &(String, String)| {
        field::find(&returned.fields, theirs).is_some()
            && !coming.iter().any(|(it, _)| it == theirs)
    };
    let renames = [Vec::from_iter(back.filter(is_free)), coming.clone()].concat();
    Ok(step.alter(MAIN, &returned, &[], &renames))
}
