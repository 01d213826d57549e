//! Finding private things in a text, by how they look or by what stands before them.

use std::{collections::HashSet, ops::Range};

use regex_lite::Captures;

use super::names::{is_connection, is_private, is_secret};
use crate::{patterns::regex, project::ending};

pub const REMOVED: &str = "[removed]";

/// With [`REMOVED`] in place of these parts, which are in order.
pub fn without(text: &str, parts: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for part in parts {
        if part.start >= done {
            kept.extend([&text[done..part.start], REMOVED]);
            done = part.end;
        }
    }
    kept + &text[done..]
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Absolute paths keep only their file's name.
pub fn without_folders(text: &str) -> String {
    if !text.contains(['/', '\\']) {
        return text.into();
    }
    // Its root, its folders, and its last part.
    let path = regex!(
        r#"(?ix) (^|[\s"'`=(,;>])
        (?: file:/* )?
        (?: [a-z]:[\\/]+
          | \\{2,}[\w.$-]{2,}\\+[\w.$\x20-]{2,}\\+
          | /(?:home|users|opt|var|tmp|data|mnt|media|usr|etc|srv|root|apps?|u\d\d|volumes|export)/ )
        (?: [^\\/"'`\r\n<>|:;,]*[\\/]+ )*
        ([^\\/"'`\r\n<>|:;,)]*)"#
    );
    let last_part = |found: &Captures| {
        // Only between quotes, or as the whole text, can it be told where a name with spaces ends.
        let is_enclosed = matches!(&found[1], "" | "'" | "\"");
        let end = found[2]
            .find(' ')
            .filter(|_| !is_enclosed)
            .unwrap_or(found[2].len());
        let is_file = found[2][..end].contains(['.', '*', '$', '?']);
        [&found[1], &found[2][if is_file { 0 } else { end }..]].concat()
    };
    // A user's own folder on Windows, even in the middle of a name.
    let home = regex!(r#"(?i)\b[a-z]:[\\/]+users[\\/]+[^\\/"'\r\n]+"#);
    home.replace_all(&path.replace_all(text, last_part), "")
        .into()
}

/// For SQL or an expression that is run, and so loses only what is plainly a way in to a server.
pub fn without_logins(code: &str) -> String {
    let lower = code.to_ascii_lowercase();
    let mut code = code.to_owned();
    if lower.contains("password") || lower.contains("identified") {
        let login =
            regex!(r#"(?i)\b(with\s+password\s*=?\s*N?|identified\s+by\s+)('[^']*'|"[^"]*"|\w+)"#);
        code = login.replace_all(&code, format!("$1'{REMOVED}'")).into();
    }
    if lower.contains("://") || lower.contains("bearer ") {
        let address = regex!(
            r#"(?i)\b(?:https?|s?ftps?|jdbc:[a-z:]+|mongodb|postgres\w*)://[^\s"'<>)]+|\bbearer\s+[\w.~+/=-]{8,}"#
        );
        code = address.replace_all(&code, REMOVED).into();
    }
    let mut parts = Vec::new();
    // A bare `token` is as often a word of a text.
    let is_secret = |name: &str| is_secret(name) && !name.eq_ignore_ascii_case("token");
    for (before, span) in literals(&code) {
        if is_connection(&code[span.clone()]) {
            let values = private_values(&code[span.clone()]).into_iter();
            parts.extend(values.map(|it| span.start + it.start..span.start + it.end));
        } else if span.len() > 1 && assigned(before).is_some_and(is_secret) {
            parts.push(span);
        }
    }
    without(&code, parts)
}

/// Addresses of any kind, and hosts that are known by their endings.
pub fn without_addresses(text: &str) -> String {
    if !text.contains(['.', ':', '(']) {
        return text.into();
    }
    let address = regex!(
        r#"(?ix) \b[a-z][a-z:]+://[^\s"'<>)]+ | [\w.+-]+@[\w-]+(?:\.[\w-]+)+ | \b\d{1,3}(?:\.\d{1,3}){3}\b
        | \b\w*Credential\([^)]*\) | \bbasic\s+[\w+/]{16,}=*
        | (?-i:\b[a-z][\w-]*(?:\.[\w-]+)*\.(?:com|net|org|gov|edu|local|internal|corp|lan)\b)"#
    );
    let found = address
        .find_iter(text)
        .filter(|it| it.as_str() != "java.net");
    without(text, found.map(|it| it.range()))
}

/// The values in `Password=x`, `host: x` and `--user x`.
pub fn private_values(text: &str) -> Vec<Range<usize>> {
    let key = regex!(
        r#"(?i)((?:data |user |created )?[a-z][\w-]*)["'\]]*[ \t]*[=:]+[ \t]*|(?:^|\s)--?([a-z][\w-]*)[ \t]+"#
    );
    let value = regex!(r#"^(?:[@N]?"([^"\r\n]*)"|N?'([^'\r\n]*)'|([^;"'\r\n]+))"#);
    let (mut values, mut done) = (Vec::new(), 0);
    while let Some(key) = key.captures_at(text, done) {
        let (whole, name) = (
            key.get(0).map_or(0..0, |it| it.range()),
            key.get(1).or(key.get(2)),
        );
        done = whole.end;
        let (name, sign) = (name.map_or("", |it| it.as_str()), &text[whole]);
        let is_switch = key.get(2).is_some() && matches!(name, "U" | "P" | "S" | "u" | "h");
        // An address is found by its look, and what follows `mail:` is as often a subject.
        let is_private = |name: &str| is_private(name) && !name.to_lowercase().ends_with("mail");
        if sign.contains("::") || sign.contains("==") || !is_switch && !is_private(name) {
            continue;
        }
        let Some(found) = value.captures(&text[done..]) else {
            continue;
        };
        // In code, such a value is worked out, and only its literals can be private.
        let is_worked_out = |value: &str| {
            value.contains(['(', '['])
                || value.starts_with("new ")
                || text[..done - sign.len()].ends_with('.')
        };
        let is_code = found
            .get(3)
            .is_some_and(|it| sign.ends_with(" = ") && is_worked_out(it.as_str()));
        // So is one that is added to the text which ends here.
        let is_added = text[done..]
            .trim_start_matches(['"', '\''])
            .trim_start()
            .starts_with(['+', '&']);
        let own = found.iter().skip(1).flatten().next();
        if let Some(own) = own.filter(|it| !it.is_empty() && !is_code && !is_added) {
            values.push(done + own.start()..done + own.end());
            done += own.end();
        }
    }
    values
}

/// The values in sentences such as `the password is x` and `log in with user "x"`.
pub fn told_values(text: &str) -> Vec<Range<usize>> {
    let told = regex!(
        r#"(?ix) \b(?: pass(?:word|phrase|code) | pwd | (?:api|access|secret)\ key | user\ ?(?:name|id) )
        (?: (?:\ (?:for|of|to|on)(?:\ \S+){1,3}?)? \ (?:is|was)(?:\ (?:now|still))? :?\ +(\S+)
          | \ +("[^"\r\n]+" | '[^'\r\n]+' | \S*\d\S*) )"#
    );
    let values = told.captures_iter(text);
    let values = values.filter_map(|it| it.get(1).or(it.get(2)));
    let is_plain = |word: &str| {
        let word = word.trim_end_matches(['.', ',', ';']);
        [
            "not", "null", "empty", "blank", "missing", "wrong", "required", "the", "a", "in",
        ]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(word))
    };
    Vec::from_iter(
        values
            .filter(|it| !is_plain(it.as_str()))
            .map(|it| it.range()),
    )
}

/// The texts in a script that may be a password or a host: single words that it passes or keeps,
/// unless they are among the `known` names. Those that it only compares with stay.
pub fn doubtful_literals(script: &str, known: &HashSet<String>) -> Vec<Range<usize>> {
    let is_known = |name: &str| known.contains(&name.to_lowercase());
    let format = regex!(r"^(?:[yMdHhmsft#0,:/._{}-]+|\d{1,3}|(?:\\.)+|[@$]\w+|\S+::\w+)$");
    let is_harmless = |text: &str| {
        let is_file = [
            "csv", "txt", "xml", "xls", "xlsx", "json", "zip", "log", "sql", "dat",
        ]
        .contains(&&*ending(text));
        text.len() < 3
            || text.contains([' ', '\t', '"'])
            || !text.contains(char::is_alphanumeric)
            || is_file
            || is_known(text)
            || format.is_match(text)
    };
    let compares = regex!(
        r"(?ix) (?: [=!]= | <> | \[ | \b(?:case|like|fields\.\w+,) | \b(?:if|where|and|or|when|on)\b[^)]*(?:=|\bin\s*\([^)]*)
        | \b(?:\w*variables|\w*reader|columns|item|fields|equals|contains|startswith|endswith|getvariable)\s*\( ) \s*N?$"
    );
    let is_doubtful = |(before, span): &(&str, Range<usize>)| {
        let (text, target) = (&script[span.clone()], assigned(before));
        let mut names = before.split(|c| !is_in_word(c));
        match names.any(|it| is_private(it) && it != "User") {
            true if target.is_some() => !text.is_empty() && !text.ends_with('='),
            _ if is_harmless(text) => false,
            true => true,
            false => {
                is_passed(before) && !compares.is_match(before) && !target.is_some_and(is_known)
            }
        }
    };
    literals(script)
        .into_iter()
        .filter(is_doubtful)
        .map(|it| it.1)
        .collect()
}

/// Whether a literal that follows this is a value in code, and not a word that a comment quotes.
fn is_passed(before: &str) -> bool {
    let before = before.trim_end_matches(['@', 'N']).trim_end();
    !before.ends_with(is_in_word) || before.to_lowercase().ends_with("return")
}

/// What stands between quotes on one line, each with the end of the statement before it. Those in
/// single quotes are also sought within those in double quotes.
fn literals(code: &str) -> Vec<(&str, Range<usize>)> {
    let mut found = Vec::new();
    for quote in ['"', '\''] {
        let mut open: Option<usize> = None;
        for (at, sign) in code.match_indices([quote, '\n']) {
            match open.take() {
                _ if sign == "\n" => {}
                Some(start) => {
                    let near = &code[code.floor_char_boundary(start.saturating_sub(100))..start];
                    found.push((
                        near.rsplit(['\n', ';']).next().unwrap_or(near),
                        start + 1..at,
                    ));
                }
                None => open = Some(at),
            }
        }
    }
    found.sort_by_key(|(_, span)| span.start);
    found
}

/// The name before the `=` that this ends with.
fn assigned(before: &str) -> Option<&str> {
    let target = before
        .trim_end_matches(['@', 'N'])
        .trim_end()
        .strip_suffix('=')?;
    let target = target.trim_end_matches([' ', ']', '"', '`']);
    target
        .rsplit(|c| !is_in_word(c))
        .next()
        .filter(|it| !it.is_empty())
}
