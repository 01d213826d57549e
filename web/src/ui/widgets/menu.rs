use yew::prelude::*;

use super::icon;
use crate::browser;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    /// Its accessible name, where the label alone does not say what it is.
    #[prop_or_default]
    pub name: Option<AttrValue>,
    /// Stands in for the label where there is little room.
    #[prop_or_default]
    pub icon: Option<AttrValue>,
    pub children: Html,
}

/// A button that drops a list of [items](menu_item).
#[component]
pub fn Menu(props: &Props) -> Html {
    let is_open = use_state_eq(|| false);
    let root = use_node_ref();
    use_effect_with((*is_open, root.clone()), |(is_open, root)| {
        if *is_open {
            browser::focus(root.cast(), "[role^=menuitem]");
        }
    });
    let close = {
        let (is_open, root) = (is_open.setter(), root.clone());
        Callback::from(move |()| {
            browser::focus(root.cast(), "[aria-haspopup]");
            is_open.set(false);
        })
    };
    let onkeydown = {
        let (close, root) = (close.clone(), root.clone());
        move |event: KeyboardEvent| {
            match event.key().as_str() {
                "Escape" | "Tab" => close.emit(()),
                "ArrowDown" => browser::focus(root.cast(), ":focus ~ button"),
                "ArrowUp" => browser::focus(root.cast(), "button:has(+ :focus, + p + :focus)"),
                _ => return,
            }
            event.prevent_default();
        }
    };
    let open = is_open.setter();
    html! {
        <div class="menu" ref={root}>
            <button aria-haspopup="menu" aria-expanded={is_open.to_string()}
                aria-label={props.name.clone()}
                title={props.icon.as_ref().map(|_| props.label.clone())} onclick={move |_| open.set(true)}>
                if let Some(name) = &props.icon { <i class="stand-in">{ icon(name) }</i> }
                <span>{ &props.label }</span>{ icon("chevron-down") }
            </button>
            if *is_open {
                <div class="backdrop" onclick={close.reform(drop)} />
                <div class="card" role="menu" aria-label={&props.label} {onkeydown}
                    onclick={close.reform(drop)}>{ props.children.clone() }</div>
            }
        </div>
    }
}

pub fn menu_item(label: &str, aside: &str, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button role="menuitem" {onclick}><span>{ label }</span>{ " " }<small>{ aside }</small></button>
    }
}
