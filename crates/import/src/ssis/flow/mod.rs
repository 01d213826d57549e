//! A data flow. Its components are read in the order that rows reach them.

// Each module uses only those above it.
mod stream;

mod component;

mod columns;
mod rows;
mod sources;

mod targets;

mod lookups;

mod fuzzy;

use std::collections::{BTreeSet, HashMap, HashSet};

use rowplay_model::{Setting, names};

use component::{Component, Wiring, input_columns, is_error_output, output_columns};

use stream::{Field, Stream};

use super::{
    order::in_order,
    reader::{Outcome, Reader, settings},
    script,
};
use crate::{
    Result,
    patterns::{regex, words},
    xml::Element,
};

const MAX_COMPONENTS: usize = 500;
const MAX_COLUMNS: usize = 2_000;

/// Adds the steps of a Data Flow task to the current flow.
pub fn read(reader: &mut Reader, task: &Element) -> Result<()> {
    let components = Vec::from_iter(task.data().all("components/component"));
    let mut ends = task.descendants();
    if components.len() > MAX_COMPONENTS || reader.draft.steps.len() > 4 * MAX_COMPONENTS {
        return Err("it has more components than the 500 steps that a pipeline may have".into());
    } else if ends.any(|it| it.name.ends_with("Columns") && it.children.len() > MAX_COLUMNS) {
        return Err("a component has more than 2,000 columns".into());
    }
    let paths = task.data().all("paths/path");
    let starts: HashMap<_, _> = paths
        .map(|it| (it.attribute("endId"), it.attribute("startId")))
        .collect();
    let mut owners = HashMap::new();
    let mut wiring = Wiring {
        wired: starts.values().copied().collect(),
        ..Wiring::default()
    };
    for (at, component) in components.iter().enumerate() {
        owners.extend(component.all("outputs/output").map(|it| (it.id(), at)));
        let read = component.all("inputs/input").flat_map(input_columns);
        read.for_each(|it| *wiring.used.entry(it.attribute("lineageId")).or_default() += 1);
    }
    let before = |component: &&Element| {
        let inputs = component.all("inputs/input");
        inputs
            .filter_map(|it| owners.get(starts.get(it.id())?).copied())
            .collect()
    };
    let canvas = &reader.package.canvas;
    let positions = Vec::from_iter(components.iter().map(|it| canvas.component(task, it)));
    for at in in_order(&Vec::from_iter(components.iter().map(before)), &positions) {
        let element = components[at];
        let inputs = element.all("inputs/input");
        let inputs =
            inputs.filter_map(|it| Some((it, wiring.streams.get(starts.get(it.id())?)?.clone())));
        let inputs = inputs.collect();
        let steps = reader.draft.steps.len();
        let mut component = Component {
            reader,
            wiring: &mut wiring,
            task,
            element,
            inputs,
        };
        if let Err(why) = translation(element).and_then(|translate| translate(&mut component)) {
            component.reader.draft.steps.truncate(steps);
            placeholder(&mut component, &why);
        }
    }
    Ok(())
}

type Translation = fn(&mut Component) -> Outcome;

/// Class ids differ by release and names are translated, so a component is known by its properties.
fn translation(component: &Element) -> Outcome<Translation> {
    let properties = component.descendants().filter(|it| it.name == "property");
    let properties: HashSet<_> = properties.map(|it| it.attribute("name")).collect();
    let has = |name: &str| properties.contains(name);
    let outputs = Vec::from_iter(
        component
            .all("outputs/output")
            .filter(|it| !is_error_output(it)),
    );
    let is_source = component.all("inputs/input").len() == 0;
    let class = match component.property("UserComponentTypeName") {
        "" => component.attribute("componentClassID"),
        managed => managed,
    };
    let is_stock = regex!(r"^(\{|Microsoft\.|DTS|Attunity\.SSISODBC)").is_match(class);
    let reads_table = [
        "OpenRowset",
        "TableOrViewName",
        "TableName",
        "BulkInsertTableName",
    ]
    .map(has)
    .contains(&true);
    Ok(match () {
        () if class.contains("ScriptComponent") => {
            return Err("Rowplay does not run C# or Visual Basic.".into());
        }
        () if !is_stock => return Err("It is not one of SSIS's own components.".into()),
        () if class.contains("DataReaderSource") => sources::database,
        () if class.contains("DataReaderDestination") => targets::recordset,
        () if class.contains("XmlSource") => sources::xml,
        () if has("RetainNulls") => sources::flat_file,
        () if has("Overwrite") && has("Header") => targets::flat_file,
        () if has("FileNameVariable") && is_source => sources::raw_file,
        () if has("FileNameVariable") => targets::raw_file,
        () if reads_table && is_source => sources::database,
        () if reads_table && outputs.is_empty() => targets::table,
        () if has("CurrentRowWhere") => lookups::slowly_changing,
        () if has("MatchIndexOptions") => fuzzy::fuzzy_lookup,
        () if has("ToBeCleaned") => fuzzy::fuzzy_group,
        () if has("CacheType") => lookups::lookup,
        () if has("SqlCommand") && !is_source => targets::command,
        () if has("CacheColumnName") => targets::cache,
        () if has("VariableName") && outputs.is_empty() => targets::recordset,
        () if has("VariableName") => targets::row_count,
        () if has("AllowAppend") => targets::export,
        () if has("EliminateDuplicates") => rows::sort,
        () if has("AutoExtendFactor") => rows::aggregate,
        () if has("NumKeyColumns") => rows::merge_join,
        () if has("OutputColumnLineageID") => rows::union,
        () if has("PivotUsage") => rows::pivot,
        () if has("PivotKey") => rows::unpivot,
        () if has("IsDefaultOut") => columns::split,
        () if has("FriendlyExpression") => columns::derive,
        () if has("SourceInputColumnLineageID") || has("copyColumnId") => columns::convert,
        () if has("MapFlags") => columns::map_characters,
        () if has("LineageItemSelected") => columns::audit,
        () if has("SamplingValue") => columns::sample,
        () if has("FileDataColumnID") => {
            return Err("It reads a file into each row, as bytes.".into());
        }
        () if properties.is_empty() && outputs.iter().all(|it| output_columns(it).len() == 0) => {
            columns::pass
        }
        () => return Err("Rowplay has no step like it.".into()),
    })
}

fn placeholder(it: &mut Component, why: &str) {
    let (element, input) = (it.element, it.input().map(|it| it.1).unwrap_or_default());
    let mut outputs = Vec::from_iter(element.all("outputs/output"));
    outputs.retain(|output| it.is_wired(output));
    let passes = |it: &&Element| !matches!(it.attribute("synchronousInputId"), "" | "0");
    let passes = outputs.is_empty() || outputs.iter().any(passes);
    let mut stream = if passes { input } else { Stream::default() };
    let kept = stream.fields.len();
    for column in outputs.iter().flat_map(|it| output_columns(it)) {
        stream.add(Field::of(column));
    }
    let column = |it: &Field| {
        Setting::map([
            ("name", it.name.as_str().into()),
            ("type", it.ty.to_string().into()),
        ])
    };
    let mut taken = BTreeSet::from(["errors".to_owned()]);
    let further = outputs.iter().skip(1).map(|it| {
        let name = it.attribute("name").replace(':', " ");
        let name = names::free(name.trim(), |it| {
            it.is_empty() || taken.contains(&it.to_lowercase())
        });
        taken.insert(name.to_lowercase());
        name
    });
    let further = Vec::from_iter(further);

    let inputs = it.inputs.clone();
    let step = it.step(
        "placeholder",
        &Vec::from_iter(inputs.iter().map(|it| &*it.1.output)),
    );
    step.set("was", kind(element))
        .set("why", why)
        .set_some("source", source(element));
    step.set_some("outputs", Setting::list(further.clone()));
    step.set_some(
        "columns",
        Setting::list(stream.fields[kept..].iter().map(column)),
    );
    let name = step
        .set_some("only_its_columns", !passes && !inputs.is_empty())
        .name
        .clone();
    let further = further.iter().map(|it| format!("{name}:{it}"));
    for (output, from) in outputs
        .into_iter()
        .zip([name.clone()].into_iter().chain(further))
    {
        it.give(output, stream.from(from));
    }
}

/// What the designer calls a component.
fn kind(component: &Element) -> String {
    let (managed, class) = (
        component.property("UserComponentTypeName"),
        component.attribute("componentClassID"),
    );
    // `Derived Column`, for `DTSTransform.DerivedColumn.3`.
    let last = |name: &str| {
        let parts = name.split(',').take(1).flat_map(|it| it.rsplit('.'));
        let last = parts.map(words).find(|it| !it.is_empty());
        last.unwrap_or_default()
            .join(" ")
            .replace("OLEDB", "OLE DB")
    };
    match component.attribute("contactInfo").split_once(';') {
        _ if managed.contains("ScriptComponent") => "Script Component".into(),
        _ if !managed.is_empty() => last(managed),
        Some((name, _)) if name.len() < 40 => words(name).join(" "),
        _ if class.starts_with('{') => "Component".into(),
        _ => last(class),
    }
}

fn source(component: &Element) -> String {
    let mut properties = component.all("properties/property");
    // A script's files are listed as a name, an encoding since 2012, and the text.
    if let Some(code) = properties
        .clone()
        .find(|it| it.attribute("name") == "SourceCode")
    {
        let items = code.all("arrayElements/arrayElement");
        return script::main_file(items.map(|it| &*it.text)).into();
    }
    let own = properties
        .by_ref()
        .map(|it| (it.attribute("name"), &*it.text));
    let expressions = component
        .descendants()
        .map(|it| (it.attribute("name"), it.property("FriendlyExpression")));
    settings(own.filter(|it| !it.0.ends_with("Xml")).chain(expressions))
}
