//! The SQL of tasks and components: its names and its parameters.

use crate::patterns::regex;
use regex_lite::Regex;

/// The database, if it is named, and the table as a step names it.
pub fn table_name(written: &str) -> (Option<String>, String) {
    let parts = regex!(r#"\[([^\]]*)\]|"([^"]*)"|`([^`]*)`|([^.\s][^.]*)|\.(\.)"#);
    let parts = parts.captures_iter(written.trim());
    let part = |it: regex_lite::Captures| {
        let text = it
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map_or("", |it| it.as_str());
        if text == "." { "dbo" } else { text }.to_owned()
    };
    let mut parts = Vec::from_iter(parts.map(part));
    let (table, schema) = (parts.pop().unwrap_or_default(), parts.pop());
    let table = if table.contains('.') {
        format!("[{table}]")
    } else {
        table
    };
    match schema.filter(|it| !it.eq_ignore_ascii_case("dbo")) {
        Some(schema) => (parts.pop(), format!("{schema}.{table}")),
        None => (parts.pop(), table),
    }
}

/// The SQL with what `replace` gives in place of each `?`, `@name` and `:name`.
pub fn with_parameters(
    sql: &str,
    mut replace: impl FnMut(&str) -> Result<Option<String>, String>,
) -> Result<String, String> {
    let parts =
        regex!(r#"(?s)'[^']*'|"[^"]*"|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|\$\{[^}]*\}|@@\w+|\?|[@:]\w+"#);
    let (mut written, mut end) = (String::new(), 0);
    for part in parts
        .find_iter(sql)
        .filter(|it| it.as_str().starts_with(['?', '@', ':']))
    {
        if let Some(value) = replace(part.as_str())? {
            written += &sql[end..part.start()];
            written += &value;
            end = part.end();
        }
    }
    Ok(written + &sql[end..])
}

/// Without comments and the contents of texts.
pub fn bare(sql: &str) -> String {
    regex!(r"(?s)'[^']*'|--[^\n]*|/\*.*?\*/")
        .replace_all(sql, " ")
        .into()
}

/// As an editor would show it.
pub fn tidy(sql: &str) -> String {
    sql.replace("\r\n", "\n")
        .replace('\u{a0}', " ")
        .trim()
        .into()
}

/// The bare names, in small letters, in a pattern's first group.
fn procedures(sql: &str, pattern: &Regex) -> Vec<String> {
    let name = |it: regex_lite::Captures| {
        let name = it[1].rsplit('.').next().unwrap_or_default();
        name.trim_matches(['[', ']']).to_lowercase()
    };
    pattern.captures_iter(&bare(sql)).map(name).collect()
}

/// Those that are not built in.
pub fn called_procedures(sql: &str) -> Vec<String> {
    let call = regex!(r"(?i)\b(?:exec|execute|call)\s+(?:[?@]\w*\s*=\s*)?((?:\[[^\]]*\]|[\w.#])+)");
    let mut names = procedures(sql, call);
    names.retain(|it| {
        !matches!(
            &**it,
            "sp_executesql" | "sp_rename" | "immediate" | "as" | "on"
        )
    });
    names
}

pub fn made_procedures(sql: &str) -> Vec<String> {
    procedures(
        sql,
        regex!(r"(?i)\b(?:create|alter)\s+proc(?:edure)?\s+((?:\[[^\]]*\]|[\w.#])+)"),
    )
}

/// The procedures that a script makes, each with its statement.
pub fn definitions(script: &str) -> Vec<(String, String)> {
    let has_any = script
        .as_bytes()
        .windows(5)
        .any(|it| it[0] <= b' ' && it[1..].eq_ignore_ascii_case(b"proc"));
    let start = regex!(r"(?im)^\s*(?:create\s+or\s+alter|create|alter)\s+proc(?:edure)?\s");
    let batches = regex!(r"(?im)^\s*go\s*$").split(if has_any { script } else { "" });
    let definition = |batch: &str| {
        let statement = format!(
            "CREATE PROCEDURE {}",
            tidy(&batch[start.find(batch)?.end()..])
        );
        Some((made_procedures(&statement).first()?.clone(), statement))
    };
    batches.filter_map(definition).collect()
}

/// A batch may start with a procedure's bare name, and a driver takes `{call name(?)}`.
pub fn with_exec(sql: &str) -> String {
    let escape = regex!(r"(?is)^\{\s*(\?\s*=\s*)?call\s+([^(}]*)(?:\((.*)\))?\s*\}$");
    let name = regex!(r"^(?:\[[^\]]*\]|[\w.])+(\s*;?$|\s+[?@])");
    let word = regex!(
        r"(?i)^(select|exec|execute|declare|set|print|if|while|insert|update|delete|commit|rollback|return|checkpoint|go)\b"
    );
    match name.is_match(sql) && !word.is_match(sql) {
        true => format!("EXEC {sql}"),
        false => escape.replace(sql, "EXEC $1$2 $3").into(),
    }
}

/// The last word of each column of a script's last query, which is its name if it has one.
pub fn result_names(sql: &str) -> Option<Vec<String>> {
    let tokens = regex!(r#"(?s)--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|\[[^\]]*\]|\w+|\S"#);
    let (mut names, mut depth, mut is_in_list) = (Vec::new(), 0, false);
    for token in tokens.find_iter(sql).map(|it| it.as_str()) {
        match &*token.to_lowercase() {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ if depth != 0 || token.starts_with("--") || token.starts_with("/*") => {}
            "select" => (names, is_in_list) = (vec![String::new()], true),
            "from" | "where" | ";" => is_in_list = false,
            "," if is_in_list => names.push(String::new()),
            _ if is_in_list => {
                *names.last_mut()? = token.trim_matches(['[', ']', '"', '\'']).into()
            }
            _ => {}
        }
    }
    (!names.contains(&"*".into())).then_some(names)
}
