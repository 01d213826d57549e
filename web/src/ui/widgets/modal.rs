use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::icon_button;
use crate::browser;

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub title: AttrValue,
    pub on_close: Callback<Event>,
    pub children: Html,
}

/// A dialog that is open for as long as it is drawn. `data-autofocus` marks where to start.
#[component]
pub fn Modal(props: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        if let Some(dialog) = node.cast::<HtmlDialogElement>() {
            let _ = dialog.show_modal();
            browser::focus(node.cast(), "[data-autofocus]");
        }
    });
    // Closed this way, the browser gives the focus back to where it was.
    let dialog = node.clone();
    let close = Callback::from(move |_| {
        if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
            dialog.close();
        }
    });
    html! {
        <dialog ref={node} class="card" aria-label={&props.title} onclose={&props.on_close}>
            <div class="heading">
                <h2>{ &props.title }</h2>
                { icon_button("x", "Close", Some(close)) }
            </div>
            { props.children.clone() }
        </dialog>
    }
}
