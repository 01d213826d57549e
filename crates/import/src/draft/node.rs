use rowplay_model::Setting;

use super::Column;

/// A step or a task.
#[derive(Clone, Default)]
pub struct Node {
    pub name: String,
    pub kind: String,
    pub is_task: bool,
    /// A step's flow, or the loop or group around a task.
    pub holder: String,
    pub from: Vec<String>,
    pub options: Vec<(String, Setting)>,
    /// The author's own.
    pub note: String,
    /// On the tool's canvas, in its units.
    pub position: Option<(f64, f64)>,
    /// What was changed or left out: a sentence each.
    pub import_notes: Vec<String>,
    /// For a step that reads a file or runs a query, the columns that it is expected to give, as
    /// far as they are known. Missing data is made up to fit them.
    pub columns: Vec<Column>,
}

impl Node {
    pub(super) fn new(name: String, kind: &str) -> Node {
        Node {
            name,
            kind: kind.into(),
            ..Node::default()
        }
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        let found = self.options.iter().find(|(own, _)| own == key);
        found.map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).and_then(Setting::as_text).unwrap_or_default()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Setting>) -> &mut Node {
        match self.options.iter_mut().find(|(own, _)| own == key) {
            Some((_, old)) => *old = value.into(),
            None => self.options.push((key.into(), value.into())),
        }
        self
    }

    /// Sets an option, unless the value is `false` or an empty text, list or map.
    pub fn set_some(&mut self, key: &str, value: impl Into<Setting>) -> &mut Node {
        match value.into() {
            value if is_empty(&value) => self,
            value => self.set(key, value),
        }
    }

    /// Adds a line to the import's report.
    pub fn report(&mut self, sentence: impl Into<String>) -> &mut Node {
        let sentence = sentence.into();
        if !self.import_notes.contains(&sentence) {
            self.import_notes.push(sentence);
        }
        self
    }

    pub(super) fn to_setting(&self, holder_key: &str, at: Option<(i64, i64)>) -> Setting {
        let texts = |texts: &[String]| Setting::list(texts.iter().cloned());
        let some = |(key, value): (&str, Setting)| (!is_empty(&value)).then(|| (key.into(), value));
        let first = [
            ("name", self.name.as_str().into()),
            ("kind", self.kind.as_str().into()),
            (holder_key, self.holder.as_str().into()),
            ("from", texts(&self.from)),
            ("note", self.note.trim().into()),
        ];
        let last = [
            ("import_notes", texts(&self.import_notes)),
            ("at", Setting::list(at.into_iter().flat_map(<[_; 2]>::from))),
        ];
        let entries = first.into_iter().filter_map(some);
        let entries = entries.chain(self.options.iter().cloned());
        Setting::Map(entries.chain(last.into_iter().filter_map(some)).collect())
    }
}

pub(super) fn is_empty(setting: &Setting) -> bool {
    match setting {
        Setting::Text(text) => text.is_empty(),
        Setting::Flag(flag) => !flag,
        Setting::List(items) => items.is_empty(),
        Setting::Map(entries) => entries.is_empty(),
        Setting::Number(_) | Setting::Time(_) => false,
    }
}

/// A map without the entries that say nothing.
pub fn record<'k>(entries: impl IntoIterator<Item = (&'k str, Setting)>) -> Setting {
    let is_set = |value: &Setting| *value != Setting::Flag(false) && value.as_text() != Some("");
    Setting::map(entries.into_iter().filter(|(_, value)| is_set(value)))
}

/// An item of a step's `columns`.
pub fn pick(name: &str, source: &str) -> Setting {
    match name == source {
        true => name.into(),
        false => record([("name", name.into()), ("source", source.into())]),
    }
}

/// An item of a task's `after`. Without `on`, it is followed on success.
pub fn link(task: &str, on: &str, when: &str) -> Setting {
    record([
        ("task", task.into()),
        ("on", on.into()),
        ("when", when.into()),
    ])
}
