//! Draws an option from its declaration.

use rowplay_model::{
    Edit, Key, OutputRef, Place, Setting, SqlDialect,
    form::{Columns, Control, Field},
    names,
};
use rowplay_teach::references;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{file::FileControl, list, ruler};
use crate::{
    sort,
    state::{DocumentAction, ViewAction},
    ui::{
        form::{
            context::Popup,
            popup::new_table,
            reveal::mark,
            scope::{Scope, SettingSlot},
        },
        widgets::{Code, Language, Select, TextBox, icon, options},
    },
};

pub const NO_COLUMNS: &str = "No columns to choose from yet";

const TYPES: [&str; 9] = [
    "integer",
    "decimal",
    "decimal(7,2)",
    "float",
    "text",
    "text(10)",
    "boolean",
    "date",
    "timestamp",
];

/// One of a step's options: its label, its control, its help and its problems.
pub fn field(scope: &Scope, step: &Place, field: &Field) -> Html {
    let slot = SettingSlot {
        is_optional: !field.required,
        found: scope.found(&field.key),
        ..SettingSlot::new(step.join(&*field.key), &field.label)
    };
    if sheets(scope, &slot).is_some_and(|sheets| sheets.is_empty())
        && scope.get(&slot.place).is_none()
    {
        return Html::default();
    }
    let control = view(scope, &slot, &field.control);
    let is_tick = matches!(field.control, Control::Flag | Control::FlagOn);
    let label = (!is_tick).then_some(&*field.label);
    let is_found = slot.found.is_some() && scope.get(&slot.place).is_none();
    let remarks = scope.report().into_iter().flat_map(|it| &it.remarks);
    let is_hinted = scope.hints(&slot.place, &field.help);
    let is_tucked = field.is_rare && !is_found && scope.get(&slot.place).is_none();
    html! {
        <div class={classes!("field", is_tucked.then_some("rare"))} data-place={mark(&slot.place)}>
            if let Some(label) = label {
                <h3 class="label">
                    { label }
                    if is_found { <em>{ "found" }</em> }
                    if let Some(row) = scope.sampled_row(&slot.place) { <span class="at-row">{ "at " }{ row }</span> }
                </h3>
            }
            { ruler::view(scope, &slot) }
            { control }
            { scope.sample(&slot).unwrap_or_default() }
            { scope.problems(&slot.place) }
            for (_, remark) in remarks.filter(|(key, _)| *key == field.key) {
                <p class="remark">{ remark }</p>
            }
            <p class="help" hidden={is_hinted}>{ &field.help }</p>
            { shortcut(scope, &slot.place, &field.control).unwrap_or_default() }
        </div>
    }
}

/// What can be done with the table, the database or the sub-flow that an option names.
fn shortcut(scope: &Scope, place: &Place, control: &Control) -> Option<Html> {
    match control {
        Control::Table => new_table::offer(scope, place),
        Control::Subflow => {
            let (session, call) = (scope.session, scope.step?);
            Some(html! {
                <div class="buttons">
                    if session.pipeline().called_by(call).is_some() {
                        <button class="add" onclick={session.does(ViewAction::OpenCall(call.name().into()))}>{ icon("puzzle") }{ "Open its steps" }</button>
                    }
                    <button class="add" onclick={session.does(DocumentAction::StartSubflow(call.name().into()))}>{ icon("plus") }{ "New sub-flow" }</button>
                </div>
            })
        }
        Control::Connection => {
            let database = scope.database(place)?;
            let prompt = Popup::Prompt(database.name.clone());
            Some(html! {
                <p class="help">
                    { "Its dialect is " }{ database.dialect.title() }{ ". " }
                    <button class="plain" onclick={scope.context.opens(prompt)}>{ "Open a SQL prompt" }</button>
                </p>
            })
        }
        _ => None,
    }
}

pub fn view(scope: &Scope, slot: &SettingSlot, control: &Control) -> Html {
    match control {
        Control::Text => match sheets(scope, slot).filter(|sheets| !sheets.is_empty()) {
            Some(sheets) => sheet(scope, slot, &sheets),
            None => text(scope, slot, "", Vec::new()),
        },
        Control::NewColumn => text(scope, slot, "", Vec::new()),
        Control::OutputName => output_name(scope, slot),
        Control::Integer(default) => integer(scope, slot, *default),
        Control::Flag => flag(scope, slot, false),
        Control::FlagOn => flag(scope, slot, true),
        Control::Choice(choices) => choice(scope, slot, choices),
        Control::WordOrValue(words) => text(scope, slot, "", words.clone()),
        Control::Type => text(scope, slot, "type", TYPES.map(String::from).into()),
        Control::Expression => code(scope, slot, Language::Expression(scope.dialect()), ""),
        Control::Sql => code(scope, slot, Language::Sql, "tall"),
        Control::Lines => code(scope, slot, Language::Plain, "tall"),
        Control::SqlDialect => sql_dialect(scope, slot),
        Control::File => html! {
            <FileControl place={slot.place.clone()} label={slot.label.clone()} context={scope.context.clone()} />
        },
        Control::Connection => {
            let databases = scope.session.report().databases.iter();
            let names = databases.map(|it| &*it.name).collect();
            name_from(scope, slot, names, "The default")
        }
        Control::Table => {
            let tables = scope.tables(&slot.place).iter();
            text(
                scope,
                slot,
                "name",
                tables.map(|it| it.name.clone()).collect(),
            )
        }
        Control::Column(columns) => column(scope, slot, scope.columns(*columns)),
        Control::Pick(columns) => pick(scope, slot, *columns),
        Control::List(item) => list::list(scope, slot, item),
        Control::Record(fields) => record(scope, slot, fields),
        Control::PerColumn(columns, value) => {
            list::per_name(scope, slot, scope.columns(*columns), value)
        }
        Control::PerVariable(value) => list::per_variable(scope, slot, variables(scope), value),
        Control::Variable => text(
            scope,
            slot,
            "name",
            variables(scope).into_iter().map(String::from).collect(),
        ),
        Control::Task => {
            let tasks = scope.session.pipeline().tasks().map(|it| it.name());
            name_from(scope, slot, tasks.collect(), "Choose a task")
        }
        Control::Subflow => {
            let tasks = scope.session.pipeline().tasks();
            let names = tasks.filter(|it| it.is_subflow()).map(|it| it.name());
            name_from(scope, slot, names.collect(), "Choose a sub-flow")
        }
        Control::Output => {
            let outputs = scope.outputs(|_| true);
            let outputs = outputs.iter().map(|it| &**it).collect();
            name_from(scope, slot, outputs, "No step")
        }
    }
}

fn variables<'a>(scope: &Scope<'a>) -> Vec<&'a str> {
    scope
        .session
        .report()
        .variables
        .iter()
        .map(|it| &*it.name)
        .collect()
}

pub fn text(
    scope: &Scope,
    slot: &SettingSlot,
    class: &'static str,
    suggestions: Vec<String>,
) -> Html {
    html! {
        <TextBox {class} label={slot.label.clone()} value={scope.text(&slot.place)} {suggestions}
            placeholder={slot.found.clone()} on_input={scope.types(slot, Setting::Text)} />
    }
}

/// For the option that chooses a sheet, those of the file: none unless it is a workbook.
fn sheets(scope: &Scope, slot: &SettingSlot) -> Option<Vec<String>> {
    let sample = scope.report()?.reads.as_ref()?;
    (slot.place.path == [Key::from("sheet")]).then(|| sample.sheets.clone())
}

/// A list, so that it is plain that a workbook has other sheets than the one on show.
fn sheet(scope: &Scope, slot: &SettingSlot, sheets: &[String]) -> Html {
    let known: Vec<&str> = sheets.iter().map(String::as_str).collect();
    let set = scope.get(&slot.place).map(|_| scope.text(&slot.place));
    let (own, name) = (slot.clone(), set.or(slot.found.clone()).unwrap_or_default());
    html! {
        <Select label={slot.label.clone()} value={spelt(&known, &name)} options={options(known)}
            on_change={scope.edits(move |name: String| own.set(name.into()))} />
    }
}

pub fn code(scope: &Scope, slot: &SettingSlot, language: Language, class: &'static str) -> Html {
    html! {
        <Code {class} {language} label={slot.label.clone()} value={scope.text(&slot.place)}
            placeholder={slot.found.clone()} mistake={scope.mistake(&slot.place)}
            words={scope.words(language, &slot.place)}
            on_input={scope.types(slot, Setting::Text)} />
    }
}

fn integer(scope: &Scope, slot: &SettingSlot, default: Option<i64>) -> Html {
    let read = |text: String| {
        text.trim()
            .parse::<i64>()
            .map_or(text.into(), Setting::from)
    };
    html! {
        <TextBox class="integer" label={slot.label.clone()} value={scope.text(&slot.place)}
            placeholder={slot.found.clone().or(default.map(|n| n.to_string()))}
            on_input={scope.types(slot, read)} />
    }
}

pub fn flag(scope: &Scope, slot: &SettingSlot, default: bool) -> Html {
    let checked = scope
        .get(&slot.place)
        .map_or(default, |it| *it == true.into());
    let own = slot.clone();
    let onchange = scope.edits(move |event: Event| {
        match (
            event.target_unchecked_into::<HtmlInputElement>().checked(),
            default,
        ) {
            (is_on, false) => own.set(is_on.into()),
            (true, true) => Edit::Remove(own.place.clone()),
            (false, true) => Edit::Set(own.place.clone(), false.into()),
        }
    });
    html! {
        <label class="tick">
            <input type="checkbox" aria-label={slot.label.clone()} {checked} {onchange} />
            { &slot.caption }
        </label>
    }
}

fn choice(scope: &Scope, slot: &SettingSlot, choices: &[(String, String)]) -> Html {
    let set = scope.get(&slot.place).map(|_| scope.text(&slot.place));
    let first = choices.first().map(|(value, _)| value.clone());
    let own = slot.clone();
    html! {
        <Select label={slot.label.clone()} options={choices.to_vec()}
            value={set.or(first).unwrap_or_default()}
            on_change={scope.edits(move |value: String| own.set(value.into()))} />
    }
}

/// While none is set, the first choice says which was detected.
fn sql_dialect(scope: &Scope, slot: &SettingSlot) -> Html {
    let set = scope.text(&slot.place);
    let set = SqlDialect::ALL
        .into_iter()
        .find(|it| names::same(it.key(), &set));
    let blank = match slot.found.as_ref().filter(|_| set.is_none()) {
        Some(found) => format!("{found} (detected)"),
        None => "Detect it from the SQL".into(),
    };
    let options = SqlDialect::ALL.map(|it| (it.key().into(), it.title().into()));
    let own = slot.clone();
    html! {
        <Select label={slot.label.clone()} value={set.map_or("", SqlDialect::key)} {blank}
            options={options.to_vec()} on_change={scope.edits(move |key: String| own.set(key.into()))} />
    }
}

fn column(scope: &Scope, slot: &SettingSlot, known: Vec<&str>) -> Html {
    let blank = match known.is_empty() {
        true => NO_COLUMNS,
        false => "Choose a column",
    };
    name_from(scope, slot, known, blank)
}

fn name_from(scope: &Scope, slot: &SettingSlot, known: Vec<&str>, blank: &'static str) -> Html {
    let (own, value) = (slot.clone(), scope.text(&slot.place));
    let choose = scope.edits(move |name: String| own.set(name.into()));
    html! {
        <Select class="name" label={slot.label.clone()} value={spelt(&known, &value)} {blank}
            options={options(known)} on_change={choose} />
    }
}

/// A name as the list spells it.
pub fn spelt(known: &[&str], name: &str) -> String {
    let known = known.iter().find(|known| names::same(known, name));
    known.copied().unwrap_or(name).into()
}

/// A column, and the name that it is to have.
fn pick(scope: &Scope, slot: &SettingSlot, columns: Columns) -> Html {
    let setting = scope.get(&slot.place);
    let part = |key: &str| setting.and_then(|s| s.get(key)?.as_text());
    let source = setting
        .and_then(Setting::as_text)
        .or(part("source"))
        .or(part("name"));
    let source = source.unwrap_or_default().to_owned();
    let name = part("source")
        .and(part("name"))
        .unwrap_or_default()
        .to_owned();
    let place = slot.place.clone();
    let picked = move |source: &str, name: &str| {
        let renamed = Setting::map([("name", name.into()), ("source", source.into())]);
        Edit::Set(
            place.clone(),
            if name.is_empty() {
                source.into()
            } else {
                renamed
            },
        )
    };
    let choose = scope.edits({
        let (picked, name) = (picked.clone(), name.clone());
        move |source: String| picked(&source, &name)
    });
    let rename = scope.session.dispatch.reform({
        let (place, source) = (slot.place.clone(), source.clone());
        move |name: String| DocumentAction::Type(place.clone(), vec![picked(&source, &name)]).into()
    });
    let known = scope.columns(columns);
    html! {
        <>
            <Select class="name" label={slot.label.clone()} value={spelt(&known, &source)}
                options={options(known)} on_change={choose} />
            <TextBox class="name" label={format!("{} new name", slot.label)} placeholder="rename"
                value={name} on_input={rename} />
        </>
    }
}

/// The name of an output. The wires that leave it follow each keystroke.
fn output_name(scope: &Scope, slot: &SettingSlot) -> Html {
    let (place, value) = (slot.place.clone(), scope.text(&slot.place));
    let outputs = scope
        .report()
        .into_iter()
        .flat_map(|report| &report.outputs);
    let mut taken: Vec<String> = outputs.map(|output| output.name.clone()).collect();
    taken.push(OutputRef::ERRORS.into());
    // The report may be a few keystrokes old, so this output is known by its number.
    if let [_, Key::Index(own), _] = place.path[..]
        && own < taken.len()
    {
        taken.remove(own);
    }
    let refuse = Callback::from(move |name: String| match name.trim() {
        "" => Some("an output needs a name".into()),
        name if taken.iter().any(|taken| names::same(taken, name)) => {
            Some(format!("there is an output \"{name}\" already"))
        }
        _ => None,
    });
    let rename = scope.session.handler(move |session, to: String| {
        let mut edits = vec![Edit::Set(place.clone(), to.as_str().into())];
        let from = session.pipeline().get(&place).and_then(Setting::as_text);
        if let (Some(step), Some(from)) = (place.step.clone(), from.filter(|f| !f.is_empty())) {
            let pipeline = session.pipeline();
            edits.extend(references(pipeline).follow_output(pipeline, &step, from, &to));
        }
        session.apply(DocumentAction::Type(place.clone(), edits));
    });
    html! { <TextBox label={slot.label.clone()} {value} {refuse} on_input={rename} /> }
}

/// A record's short fields side by side, and its code on lines of their own.
fn record(scope: &Scope, slot: &SettingSlot, fields: &[Field]) -> Html {
    let name = fields
        .first()
        .map(|first| scope.text(&slot.place.join(&*first.key)));
    let is_column = |field: &&Field| matches!(field.control, Control::Column(_));
    let has_one_column = fields.iter().filter(is_column).count() == 1;
    let part = |(index, field): (usize, &Field)| {
        let mut inner = slot.inner(&*field.key, &field.label);
        (inner.is_optional, inner.caption) = (!field.required, field.label.clone());
        let is_plain = match field.control {
            Control::Flag | Control::Choice(_) | Control::Expression | Control::Type => true,
            Control::Column(_) => has_one_column && index == 0,
            _ => index == 0 && field.required,
        };
        let found = name.as_ref().filter(|_| field.control == Control::Type);
        let found = found.and_then(|name| scope.found(name));
        inner.found = found.or(is_plain.then(|| field.label.to_lowercase()));
        let shape = match field.control {
            _ if is_wide(field) => "wide",
            Control::Choice(_) => "choice",
            Control::Flag | Control::Type => "narrow",
            _ if is_plain && index == 0 => "lead",
            _ => "",
        };
        let is_tucked = field.is_rare && scope.get(&inner.place).is_none();
        html! {
                <div class={classes!("part", shape, is_tucked.then_some("rare"))} data-place={mark(&inner.place)} title={field.help.clone()}>
                if !is_plain { <small aria-hidden="true">{ &field.label }</small> }
                { view(scope, &inner, &field.control) }
            </div>
        }
    };
    let mut fields: Vec<_> = fields.iter().enumerate().collect();

    sort::by_key(&mut fields, |(_, field)| {
        (is_wide(field), field.control == Control::Flag)
    });
    // An expression's value goes on the first line, ahead of any tick box.
    let (after, before): (Vec<_>, Vec<_>) = fields
        .iter()
        .partition(|(_, field)| is_wide(field) || field.control == Control::Flag);
    let expression = fields
        .iter()
        .find(|(_, field)| field.control == Control::Expression);
    let sample = expression.map(|(_, field)| scope.sample(&slot.inner(&*field.key, &field.label)));
    html! {
        <>
            { for before.into_iter().map(&part) }
            if let Some(sample) = sample { <div class="part value">{ sample }</div> }
            { for after.into_iter().map(&part) }
        </>
    }
}

fn is_wide(field: &Field) -> bool {
    matches!(
        field.control,
        Control::Expression | Control::Sql | Control::List(_)
    )
}
