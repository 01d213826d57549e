//! The elements and links that several panes have.

use rowplay_engine::explain::Holder;
use rowplay_model::{
    OutputRef,
    pane::{Element, PaneOptions},
};

pub fn classed(tag: &'static str, class: &str) -> Element {
    Element::new(tag).with("class", class)
}

pub fn note(text: &str) -> Element {
    classed("p", "soft").text(rowplay_model::names::sentence(text))
}

pub fn labelled(label: &str, control: Element) -> Element {
    let control = control.with("aria-label", label);
    Element::new("label").holding([Element::new("small").text(label), control])
}

/// It sets the option `key` to one of these values, each of which has a label.
pub fn select<'a>(
    label: &str,
    key: &str,
    value: &str,
    choices: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Element {
    let option = |(value, label)| Element::new("option").with("value", value).text(label);
    let select = Element::new("select")
        .with("name", key)
        .with("value", value);
    labelled(label, select.holding(choices.into_iter().map(option)))
}

pub fn button(text: impl Into<String>, link: &Link) -> Element {
    classed("button", "plain event")
        .with("data-go", &link.0)
        .text(text)
}

/// The end of a link.
#[derive(Clone, Default)]
pub struct Link(pub String);

impl Link {
    pub fn to(holder: Holder) -> Link {
        match holder {
            Holder::Output(output) => {
                let step = OutputRef::parse(output).step;
                Link::default().with("step", step).with("output", output)
            }
            Holder::Table(table) => {
                let (database, table) = table.split_once('.').unwrap_or(("", table));
                Link::default()
                    .with("database", database)
                    .with("table", table)
            }
        }
    }

    pub fn with(mut self, key: &str, value: &str) -> Link {
        let pair = form_urlencoded::Serializer::new(String::new())
            .append_pair(key, value)
            .finish();
        self.0 += &format!("&{pair}");
        self
    }

    /// It explains this row, from 0, and its cell in `column` unless that is empty.
    pub fn row(self, row: usize, column: &str) -> Link {
        self.with("row", &(row + 1).to_string())
            .with("column", column)
    }

    pub fn opening(self, pane: &PaneOptions) -> Link {
        let add = |link: Link, (key, value): &(String, String)| {
            link.with(&[PaneOptions::IN_LINK, key].concat(), value)
        };
        pane.0.iter().fold(self, add)
    }
}
