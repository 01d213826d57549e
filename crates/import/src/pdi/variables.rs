//! `${NAME}` and `%%NAME%%`, which may stand in nearly any setting. Every variable is text.

use rowplay_model::names;

use super::document::Document;
use crate::{draft::Draft, private::is_private, project::file_name};

const MAX_VARIABLES: usize = 1_000;
const MAX_VALUE_BYTES: usize = 1 << 16;

/// `raw`, with what `value` gives for each variable in it, and the characters of `$[2C,20]`.
pub fn replaced(raw: &str, mut value: impl FnMut(&str) -> String) -> String {
    let (mut text, mut rest) = (String::new(), raw);
    while let Some(at) = rest.find(['$', '%']) {
        text += &rest[..at];
        rest = &rest[at..];
        let between = |open: &str, close: &str| {
            let inside = rest.strip_prefix(open)?;
            let is_name = |it: char| it.is_alphanumeric() || "._-, ".contains(it);
            let (name, after) = inside.split_at(inside.find(|it| !is_name(it))?);
            Some((name, after.strip_prefix(close)?)).filter(|_| !name.trim().is_empty())
        };
        let character = |hex: &str| char::from_u32(u32::from_str_radix(hex.trim(), 16).ok()?);
        let characters = |(hex, after): (&str, _)| {
            Some((
                hex.split(',').map(character).collect::<Option<String>>()?,
                after,
            ))
        };
        let variable = between("${", "}").or_else(|| between("%%", "%%"));
        let found = variable.map(|(name, after)| (value(name), after));
        let found = found.or_else(|| between("$[", "]").and_then(characters));
        let (piece, after) = found.unwrap_or_else(|| (rest[..1].into(), &rest[1..]));
        text += &piece;
        rest = after;
    }
    text + rest
}

/// Whether it names the folder of the running file, or the like.
fn is_folder(name: &str) -> bool {
    matches!(
        name,
        "PROJECT_HOME" | "java.io.tmpdir" | "user.home" | "user.dir" | "KETTLE_HOME"
    ) || name.starts_with("Internal.") && (name.ends_with("Directory") || name.ends_with("Folder"))
}

pub fn value<'d>(draft: &'d Draft, name: &str) -> Option<&'d str> {
    let found = draft
        .variables
        .iter()
        .find(|(own, _)| names::same(own, name));
    found.and_then(|(_, value)| value.as_text())
}

/// `raw` with the values that its variables start with. An unknown one stays as it is written.
pub fn resolved(draft: &Draft, document: &Document, raw: &str) -> String {
    let mut room = MAX_VALUE_BYTES;
    replaced(raw, |name| {
        let known = value(draft, name)
            .map(String::from)
            .or_else(|| given(document, name));
        let known = known.filter(|it| it.len() <= room);
        room -= known.as_ref().map_or(0, String::len);
        known.unwrap_or_else(|| format!("${{{name}}}"))
    })
}

/// `raw` as a pipeline writes it, with its variables declared.
pub fn filled(draft: &mut Draft, document: &Document, raw: &str) -> String {
    replaced(&raw.replace("\r\n", "\n"), |name| {
        if is_folder(name) {
            return ".".into();
        }
        declare(draft, document, name, name);
        format!("${{{name}}}")
    })
}

/// Declares a variable that is read, with `default` if the project does not give its value.
pub fn declare(draft: &mut Draft, document: &Document, name: &str, default: &str) {
    if value(draft, name).is_some() || draft.variables.len() >= MAX_VARIABLES {
        return;
    }
    let given = given(document, name);
    if given.is_none() {
        let note =
            format!("The files give no value for the variable {name}: set it under Variables.");
        draft.import_notes.push(note);
    }
    draft.variable(name, given.as_deref().unwrap_or(default));
}

/// What PDI itself, or a properties file that came along, says.
fn given(document: &Document, name: &str) -> Option<String> {
    if is_folder(name) {
        return Some(".".into());
    } else if name.starts_with("Internal.") && name.ends_with(".Name") {
        return Some(document.title());
    } else if is_private(name) {
        return None;
    }
    document.properties().get(name).cloned()
}

/// A value as a variable holds it. Files are known by their names alone.
pub fn stored(draft: &Draft, document: &Document, name: &str, raw: &str) -> String {
    match resolved(draft, document, raw) {
        _ if is_private(name) => String::new(),
        path if path.starts_with("./") || path.starts_with(".\\") => file_name(&path).into(),
        value => value,
    }
}

pub fn declare_parameters(draft: &mut Draft, document: &Document) {
    document.mark_secrets(draft);
    for (name, default) in document.parameters().take(MAX_VARIABLES) {
        if is_private(name) {
            draft.secret(default);
        }
        let value = stored(draft, document, name, default);
        draft.variable(name, value);
    }
}
