//! Takes passwords, hosts, users, folders and authors out of a draft, since a pipeline travels in
//! links. The readers copy none on purpose: this finds those in scripts, notes, variables and rows.

mod names;
mod texts;

use std::collections::{BTreeMap, HashSet};

pub use names::{is_connection, is_private};
use rowplay_model::{Pipeline, Setting};
use texts::{REMOVED, is_in_word, without};

use crate::draft::{Draft, Node};

/// Accounts that give nobody away, and whose names are common words too.
const STOCK: &str = "admin administrator guest local localhost mysql oracle owner password postgres \
    public root server system test user";

#[derive(Default)]
struct Cleaner {
    /// The longest first.
    secrets: Vec<String>,
    /// The names of the draft's variables and columns, in small letters.
    known: HashSet<String>,
}

/// Gives the draft's own files that hold something private. They go beside the pipeline as they
/// are, since they would give other rows if they were cleaned.
pub fn remove(draft: &mut Draft) -> BTreeMap<String, Vec<u8>> {
    let cleaner = Cleaner::new(draft);
    for (_, value) in &mut draft.variables {
        each_text(value, &mut |text| {
            texts::without_addresses(&cleaner.code(text))
        });
    }
    draft
        .notes
        .iter_mut()
        .for_each(|it| *it = cleaner.prose(it));
    draft
        .import_notes
        .iter_mut()
        .for_each(|it| *it = cleaner.message(it));
    for database in &mut draft.databases {
        let scripts = [
            &mut database.before,
            &mut database.after,
            &mut database.procedures,
        ];
        scripts
            .into_iter()
            .flatten()
            .for_each(|sql| *sql = cleaner.code(sql));
    }
    let nodes = draft.steps.iter_mut().chain(&mut draft.tasks);
    nodes.for_each(|node| cleaner.node(node));
    let is_private = |(_, rows): &mut (String, String)| {
        let mut header = rows.lines().take(1).flat_map(|it| it.split([',', ':']));
        header.any(is_private) || cleaner.prose(rows) != *rows
    };
    let private = draft.files.extract_if(.., is_private);
    private.map(|(name, rows)| (name, rows.into())).collect()
}

/// A text that will be run, without what would give its author away.
pub fn clean_code(text: &str) -> String {
    Cleaner::default().code(text)
}

impl Cleaner {
    /// Takes the draft's secrets, and the values of its private variables.
    fn new(draft: &mut Draft) -> Cleaner {
        let mut secrets = std::mem::take(&mut draft.secrets);
        for (name, value) in &mut draft.variables {
            if let Setting::Text(text) = value
                && !text.is_empty()
                && (is_private(name) || secrets.contains(text) || is_connection(text))
            {
                secrets.push(std::mem::take(text));
                draft.import_notes.push(format!(
                    "The value of {name} is left out, as it may be private."
                ));
            }
        }
        let is_stock = |secret: &str| STOCK.split(' ').any(|it| it.eq_ignore_ascii_case(secret));
        secrets.retain(|it| it.len() > 2 && it.contains(char::is_alphanumeric) && !is_stock(it));
        secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        secrets.dedup();
        let mut known = HashSet::from_iter(draft.variables.iter().map(|it| it.0.to_lowercase()));
        for step in &draft.steps {
            let listed = step.options.iter().flat_map(|(_, it)| it.items());
            let listed = listed.map(|it| it.as_text().unwrap_or(it.text_of("name")));
            let names = step.columns.iter().map(|it| &*it.name).chain(listed);
            known.extend(names.map(str::to_lowercase));
        }
        Cleaner { secrets, known }
    }

    fn node(&self, node: &mut Node) {
        node.note = self.prose(&node.note);
        node.import_notes
            .iter_mut()
            .for_each(|it| *it = self.message(it));
        let mut has_lost_login = false;
        for (key, value) in &mut node.options {
            match (&*node.kind, &**key) {
                // Other steps and tasks go by these names.
                (_, "after" | "connection" | "outputs" | "subflow" | "rows") => {}
                (Pipeline::PLACEHOLDER, "source") => {
                    each_text(value, &mut |text| self.source(text))
                }
                (Pipeline::PLACEHOLDER, "why") | (_, "message") => {
                    each_text(value, &mut |text| self.prose(text))
                }
                ("log", _) => each_text(value, &mut |text| self.message(text)),
                _ => {
                    remove_constants(key, value);
                    each_text(value, &mut |text| {
                        let cleaned = self.code(text);
                        has_lost_login |= cleaned.contains(REMOVED);
                        cleaned
                    });
                }
            }
        }
        if has_lost_login {
            node.report(format!(
                "A password, a host or an address in it is now {REMOVED}."
            ));
        }
    }

    /// A plain word stays, even if it is a user's name: it may be a schema's or a column's too.
    fn code(&self, text: &str) -> String {
        let text = texts::without_logins(&texts::without_folders(text));
        let is_telling = |secret: &&String| secret.len() > 5 && !secret.chars().all(is_in_word);
        let telling = self.secrets.iter().filter(is_telling);
        telling.fold(text, |text, secret| text.replace(secret, REMOVED))
    }

    /// Text that is only shown. If it is an expression, it stays one.
    fn message(&self, text: &str) -> String {
        let text = self.code(&texts::without_addresses(text));
        self.secrets.iter().fold(text, |text, secret| {
            let (lower, secret) = (text.to_ascii_lowercase(), secret.to_ascii_lowercase());
            let found = lower
                .match_indices(&secret)
                .map(|(at, it)| at..at + it.len());
            let words = found.filter(|it| {
                let (before, after) = (&text[..it.start], &text[it.end..]);
                let is_variable = before.ends_with(['{', '$', '@'])
                    || before.ends_with("::")
                    || after.starts_with("::");
                !is_variable && !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
            });
            without(&text, words)
        })
    }

    fn prose(&self, text: &str) -> String {
        let text = self.message(text);
        let text = without(&text, texts::private_values(&text));
        without(&text, texts::told_values(&text))
    }

    /// A placeholder's script, or its settings.
    fn source(&self, text: &str) -> String {
        let text = self.prose(text);
        let text = without(&text, texts::doubtful_literals(&text, &self.known));
        // Settings often come in pairs of lines: a name, and then its value.
        let mut follows_private_name = false;
        let line = |line: &str| {
            let setting = line
                .split_once(" = ")
                .filter(|(key, _)| key.chars().all(is_in_word));
            let names_one =
                setting.is_some_and(|(_, it)| !it.contains([' ', ';']) && names::is_secret(it));
            match (
                std::mem::replace(&mut follows_private_name, names_one),
                setting,
            ) {
                (true, Some((key, _))) if !names_one => format!("{key} = {REMOVED}"),
                _ => line.into(),
            }
        };
        Vec::from_iter(text.split('\n').map(line)).join("\n")
    }
}

/// Takes out the fixed texts that an option gives to a column or a variable such as `password`.
fn remove_constants(key: &str, option: &mut Setting) {
    let remove = |name: &str, value: &mut Setting| {
        let Setting::Text(text) = value else { return };
        let span = match text.as_bytes() {
            [_, _, ..] if key == "constants" => 0..text.len(),
            [quote @ (b'"' | b'\''), inside @ .., last]
                if quote == last && inside.len() > 1 && !inside.contains(quote) =>
            {
                1..text.len() - 1
            }
            _ => return,
        };
        if names::is_secret(name) || names::is_host(name) {
            text.replace_range(span, REMOVED);
        }
    };
    match option {
        Setting::Map(values) => values.iter_mut().for_each(|(name, it)| remove(name, it)),
        Setting::List(items) => {
            for item in items {
                let (name, ty) = (item.text_of("name").to_owned(), item.text_of("type"));
                if (ty.is_empty() || ty.starts_with("text"))
                    && let Setting::Map(entries) = item
                    && let Some((_, value)) = entries.iter_mut().find(|(key, _)| key == "value")
                {
                    remove(&name, value);
                }
            }
        }
        _ => {}
    }
}

fn each_text(setting: &mut Setting, change: &mut dyn FnMut(&str) -> String) {
    match setting {
        Setting::Text(text) => *text = change(text),
        Setting::List(items) => items.iter_mut().for_each(|it| each_text(it, change)),
        Setting::Map(entries) => entries.iter_mut().for_each(|(_, it)| each_text(it, change)),
        _ => {}
    }
}

#[cfg(test)]
mod tests;
