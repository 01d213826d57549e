//! The labelled fields of the teacher's forms.

use yew::prelude::*;

use crate::ui::widgets::{Code, TextBox};

pub fn field(label: &str, help: &str, control: Html) -> Html {
    html! {
        <div class="field">
            <h3 class="label">{ label }</h3>
            { control }
            if !help.is_empty() { <p class="help">{ help }</p> }
        </div>
    }
}

pub fn line(label: &'static str, value: &str, on_input: Callback<String>) -> Html {
    helped_line(label, "", value, on_input)
}

pub fn helped_line(
    label: &'static str,
    help: &str,
    value: &str,
    on_input: Callback<String>,
) -> Html {
    field(
        label,
        help,
        html! { <TextBox {label} value={value.to_owned()} {on_input} /> },
    )
}

pub fn exam(is_exam: bool, on_change: Callback<bool>) -> Html {
    html! {
        <div class="field">
            { tick("It is an exam", is_exam, Some(on_change)) }
            <p class="help">{ "Learners then get no hints and no second data set." }</p>
        </div>
    }
}

pub fn prose(label: &'static str, help: &str, value: &str, on_input: Callback<String>) -> Html {
    let value = value.to_owned();
    field(
        label,
        help,
        html! { <Code class="prose tall" {label} {value} {on_input} /> },
    )
}

/// Without a handler it cannot be changed.
pub fn tick(label: &str, checked: bool, on_change: Option<Callback<bool>>) -> Html {
    let onchange = on_change.map(|it| it.reform(move |_| !checked));
    html! {
        <label class="tick">
            <input type="checkbox" {checked} disabled={onchange.is_none()} {onchange} />{ label }
        </label>
    }
}
