//! Where a step's options name a column, and how each place is given another name.

use std::rc::Rc;

use rowplay_expr::{named_columns, quote_column};
use rowplay_model::{
    Dialect, Edit, Place, Setting, Span,
    form::{Columns, Control, Field},
};

use super::query;
use crate::{flow::Node, options::Options};

/// One mention of a column.
#[derive(Clone, Debug)]
pub struct Use {
    pub place: Place,
    pub scope: Columns,
    pub name: String,
    pub spelling: Spelling,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Spelling {
    /// The option's whole value.
    Value,
    /// A key of the option's map.
    Key,
    /// An entry of `columns`, which may give it another name.
    Pick,
    /// The same, where that name is one of a table's columns and has to stay.
    Mapping,
    Expression(Span, Dialect),
    Sql(Span),
}

/// What it takes to read a step's options.
pub struct Reader<'a> {
    pub fields: Rc<[Field]>,
    pub dialect: Dialect,
    /// What its query may call each input.
    pub inputs: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(node: &Node<'a>, dialect: Dialect) -> Reader<'a> {
        Reader {
            fields: node.fields(),
            dialect,
            inputs: connected(&node.options),
        }
    }

    pub fn has(&self, control: Control) -> bool {
        self.fields.iter().any(|field| field.control == control)
    }

    /// A step's SQL reads its inputs unless it has a database to read.
    pub fn queries_inputs(&self) -> bool {
        self.has(Control::Sql) && !self.has(Control::Connection)
    }

    /// Those in one option come together, in order. `has` says whether an input has a column.
    pub fn uses(&self, options: &Options, has: &dyn Fn(usize, &str) -> bool) -> Vec<Use> {
        let mut uses = Vec::new();
        for filled in options.filled(&self.fields) {
            let mut add = |scope, name: &str, spelling| {
                uses.push(Use {
                    place: filled.place.clone(),
                    scope,
                    name: name.into(),
                    spelling,
                });
            };
            match *filled.control {
                Control::Column(scope) => add(scope, filled.text(), Spelling::Value),
                Control::Pick(scope) if self.has(Control::Table) => {
                    add(scope, pick(filled.setting).0, Spelling::Mapping);
                }
                Control::Pick(scope) => add(scope, pick(filled.setting).0, Spelling::Pick),
                Control::PerColumn(scope, _) => {
                    let entries = filled.setting.entries().iter();
                    entries.for_each(|(name, _)| add(scope, name, Spelling::Key));
                }
                Control::Expression => {
                    for (span, name) in named_columns(self.dialect, filled.text()) {
                        let spelling = Spelling::Expression(span, self.dialect);
                        add(Columns::Input(0), &name, spelling);
                    }
                }
                Control::Sql if self.queries_inputs() => {
                    for (span, name, input) in query::columns(filled.text(), &self.inputs, has) {
                        add(Columns::Input(input), &name, Spelling::Sql(span));
                    }
                }
                _ => {}
            }
        }
        uses
    }
}

impl Use {
    pub fn span(&self) -> Option<Span> {
        match &self.spelling {
            Spelling::Expression(span, _) | Spelling::Sql(span) => Some(span.clone()),
            _ => None,
        }
    }

    fn respell(&self, setting: &Setting, new: &str) -> Setting {
        let splice = |span: &Span, new: String| {
            let mut text = setting.as_text().unwrap_or_default().to_owned();
            text.replace_range(span.clone(), &new);
            Setting::Text(text)
        };
        let picked = |name: Option<&str>| match name.filter(|name| *name != new) {
            Some(name) => Setting::map([("name", name.into()), ("source", new.into())]),
            None => new.into(),
        };
        match &self.spelling {
            Spelling::Value | Spelling::Key => new.into(),
            Spelling::Pick => picked(pick(setting).1),
            Spelling::Mapping => picked(pick(setting).1.or(Some(&self.name))),
            Spelling::Expression(span, dialect) => splice(span, quote_column(*dialect, new)),
            Spelling::Sql(span) => splice(span, query::spelt(new)),
        }
    }
}

/// The edits that give each use the name that `new` has for it, all at once, so that two names can
/// change places.
pub fn rewrite(options: &Options, uses: &[Use], new: impl Fn(&Use) -> Option<String>) -> Vec<Edit> {
    let edit = |uses: &[Use]| {
        let (place, old) = (&uses[0].place, options.below(&uses[0].place)?);
        let setting = if uses[0].spelling == Spelling::Key {
            let key = |key: &String| new(uses.iter().find(|it| it.name == *key)?);
            let entry = |(old, value): &(String, Setting)| {
                (key(old).unwrap_or_else(|| old.clone()), value.clone())
            };
            Setting::Map(old.entries().iter().map(entry).collect())
        } else {
            let renamed = uses.iter().rev().filter_map(|it| Some((it, new(it)?)));
            renamed.fold(old.clone(), |setting, (it, new)| it.respell(&setting, &new))
        };
        (setting != *old).then(|| Edit::Set(place.clone(), setting))
    };
    let by_option = uses.chunk_by(|a, b| a.place == b.place);
    by_option.filter_map(edit).collect()
}

/// The outputs that a step reads.
pub fn connected<'a>(options: &Options<'a>) -> Vec<&'a str> {
    let from = options.get("from").items();
    from.filter_map(|input| input.optional_text()).collect()
}

/// The column that an entry of `columns` takes, and the name that it gives it, if any.
fn pick(entry: &Setting) -> (&str, Option<&str>) {
    let text = |key| entry.get(key)?.as_text().filter(|text| !text.is_empty());
    match text("source") {
        Some(source) => (source, text("name")),
        None => (text("name").or(entry.as_text()).unwrap_or_default(), None),
    }
}
