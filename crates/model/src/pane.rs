//! A pane that the worker lays out, such as a chart. The page only asks for it and draws it.

use serde::{Deserialize, Serialize};

/// What a pane shows. A link or a lesson's stop holds the same pairs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PaneOptions(pub Vec<(String, String)>);

impl PaneOptions {
    /// The options whose values name a column.
    pub const COLUMNS: [&str; 4] = ["x", "y", "by", "column"];
    /// What stands before a column's name, in the key of a value that is sought.
    pub const WITH: &str = "with ";
    /// What stands before each key in a link.
    pub const IN_LINK: &str = "pane.";

    pub fn showing(kind: &str) -> PaneOptions {
        PaneOptions(vec![("show".into(), kind.into())])
    }

    /// `chart`, `diagram`, `lineage` or `missing`. It is empty if no pane is open.
    pub fn kind(&self) -> &str {
        self.get("show").unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|it| it.0 == key).map(|it| &*it.1)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.retain(|it| it.0 != key);
        self.0.push((key.into(), value.into()));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub title: String,
    pub content: Element,
    /// The wires to light on the canvas: the output at one end, and the step at the other.
    pub wires: Vec<(String, String)>,
    /// The steps to light, each with its class. A task's name has [`StepKind::TASK`] before it.
    ///
    /// [`StepKind::TASK`]: crate::form::StepKind::TASK
    pub lit: Vec<(String, String)>,
    /// The end of a link to go to at once, in place of showing anything.
    pub leads_to: Option<String>,
}

/// Of HTML or SVG. Tags and the names of attributes are the program's own, and the user's text is
/// only ever `text` or an attribute's value.
///
/// A click on one with `data-go` goes where that end of a link says. A `select` or an `input` sets
/// the option that is its `name`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    /// It comes before the children.
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn new(tag: &'static str) -> Element {
        Element {
            tag: tag.into(),
            ..Element::default()
        }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Element {
        self.attributes.push((name.into(), value.to_string()));
        self
    }

    pub fn text(mut self, text: impl Into<String>) -> Element {
        self.text = text.into();
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Element>) -> Element {
        self.children.extend(children);
        self
    }

    /// Empty if it has none of the name.
    pub fn attribute(&self, name: &str) -> &str {
        let found = self.attributes.iter().find(|it| it.0 == name);
        found.map_or("", |it| &it.1)
    }
}
