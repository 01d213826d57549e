//! A step's options in the words of its form.

use rowplay_model::{
    Setting,
    form::{Control, Field},
};

/// `Label: value`, unless the option is unset and so says nothing.
pub fn line(field: &Field, settings: &Setting) -> Option<String> {
    let (label, value) = (&field.label, settings.get(&field.key));
    match (&field.control, value) {
        (Control::Flag, Some(Setting::Flag(true))) => Some(label.clone()),
        (Control::Sql, _) => words(&field.control, value),
        (control, _) => match words(control, value)? {
            list if list.starts_with('\n') => Some(format!("{label}:{list}")),
            words => Some(format!("{label}: {words}")),
        },
    }
}

fn words(control: &Control, value: Option<&Setting>) -> Option<String> {
    let words = match (control, value) {
        (Control::Choice(choices), _) => {
            let chosen = value
                .and_then(Setting::as_text)
                .unwrap_or(&choices.first()?.0);
            let known = choices.iter().find(|it| it.0.eq_ignore_ascii_case(chosen));
            known.map_or(chosen, |(_, label)| label).into()
        }
        (Control::Integer(default), None) => default.filter(|it| *it != 0)?.to_string(),
        (Control::Flag, _) | (_, None) => return None,
        (Control::List(item), Some(list)) => {
            let items = list.items().iter().filter_map(|it| words(item, Some(it)));
            match **item {
                Control::Record(_) if list.items().len() > 1 => {
                    items.map(|it| format!("\n• {it}")).collect()
                }
                _ => Vec::from_iter(items).join(", "),
            }
        }
        (Control::Record(fields), Some(record)) => of_record(fields, record),
        (Control::Pick(_), Some(pick @ Setting::Map(_))) => {
            format!("{} (from {})", pick.text_of("name"), pick.text_of("source"))
        }
        (_, Some(Setting::Text(text))) => text.trim().into(),
        (_, Some(other)) => other.to_string(),
    };
    Some(words).filter(|it| !it.is_empty())
}

/// `DEPTNO = DEPTNO` for a pair of columns, and otherwise its parts in order.
fn of_record(fields: &[Field], record: &Setting) -> String {
    if let [Some(left), Some(right)] = ["left", "right"].map(|it| record.get(it)?.as_text()) {
        let operator = record.get("operator").and_then(Setting::as_text);
        return format!("{left} {} {right}", operator.unwrap_or("="));
    }
    let part = |field: &Field| match field.control {
        Control::Flag => line(field, record),
        _ => words(&field.control, record.get(&field.key)),
    };
    Vec::from_iter(fields.iter().filter_map(part)).join(" – ")
}
