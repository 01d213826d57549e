//! SSIS expressions as text: finding their references, and taking joined texts apart.

use rowplay_expr::{TokenKind, tokens};
use rowplay_model::Dialect;

use super::dts::reference;
use crate::patterns::regex;

/// What an expression refers to.
pub enum Reference<'a> {
    /// By its lineage id, with the code in front of it.
    Column(&'a str, &'a str),
    /// As it is written, with its `@`.
    Variable(&'a str),
}

/// The expression as the designer shows it, with each reference replaced.
pub fn rewrite(
    code: &str,
    mut replace: impl FnMut(Reference) -> Result<String, String>,
) -> Result<String, String> {
    let parts = regex!(
        r#"(?s)"(?:[^"\\]|\\.)*"|#\{.*?\]\}|#\{[^}]*\}|#\d+|@\[[^\]]*\]|@\$?[\w\x{80}-\x{ffff}]+(?:::\w+)?|\[\w+\]\(|\[[^\]]*\]"#
    );
    let (mut written, mut end) = (String::new(), 0);
    for part in parts.find_iter(code) {
        written += &code[end..part.start()];
        end = part.end();
        written += &match part.as_str() {
            id if id.starts_with('#') => {
                replace(Reference::Column(reference(id), &code[..part.start()]))?
            }
            name if name.starts_with('@') => replace(Reference::Variable(name))?,
            function if function.ends_with("](") => function.replace(['[', ']'], ""),
            other => other.into(),
        };
        if written.len() > 64 << 10 {
            return Err("An expression is longer than 64 KB.".into());
        }
    }
    // A file's name has no folder here, so the search for its last backslash needs one to find.
    let last_backslash = regex!(r#"(?i)(FINDSTRING\(\s*REVERSE\([^()]*\))(\s*,\s*"\\\\")"#);
    written += &code[end..];
    Ok(last_backslash
        .replace_all(written.trim(), r#"$1 + "\\"$2"#)
        .into())
}

/// The terms of a sum; or else the whole, if a looser operator is outside its brackets.
pub fn terms(code: &str) -> Vec<&str> {
    let (mut terms, mut start, mut depth) = (Vec::new(), 0, 0);
    for (span, kind) in tokens(Dialect::Ssis, code) {
        match &code[span.clone()] {
            "(" => depth += 1,
            ")" => depth -= 1,
            "+" if depth == 0 => {
                terms.push(code[start..span.start].trim());
                start = span.end;
            }
            _ if kind == TokenKind::Operator && depth == 0 => return vec![code.trim()],
            _ => {}
        }
    }
    terms.push(code[start..].trim());
    terms
}

/// The code in brackets, unless it is plainly one value.
pub fn operand(code: &str) -> String {
    match terms(code).len() == 1 && !has_operator(code) {
        true => code.into(),
        false => format!("({code})"),
    }
}

fn has_operator(code: &str) -> bool {
    let mut all = tokens(Dialect::Ssis, code).into_iter();
    all.any(|(_, kind)| kind == TokenKind::Operator)
}

pub fn quote(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('\r', r"\r").replace('\n', r"\n"))
}

/// The text of a literal.
pub fn unquote(code: &str) -> Option<String> {
    let inside = regex!(r#"(?s)^"((?:[^"\\]|\\.)*)"$"#).captures(code)?;
    let character = |escape: &regex_lite::Captures| match &escape[1] {
        "n" => "\n".into(),
        "r" => "\r".into(),
        "t" => "\t".into(),
        code if code.len() == 5 => super::dts::unescape(&format!("_{code}_")),
        other => other.to_owned(),
    };
    let escape = regex!(r"(?s)\\(x[0-9A-Fa-f]{4}|.)");
    Some(escape.replace_all(&inside[1], character).into())
}

/// The variable and the value of `@name = value`.
pub fn assignment(code: &str) -> Option<(&str, &str)> {
    let found = regex!(r"(?s)^\s*(@\[[^\]]*\]|@[\w:]*\w)\s*:?=([^=].*)$").captures(code)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str().trim()))
}
