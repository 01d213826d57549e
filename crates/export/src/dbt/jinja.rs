//! Users' text in files that dbt renders.

use crate::sql::finished;

/// Stands on either side of a piece of Jinja, until the code around it has been escaped.
const MARK: &str = "\0j";

/// A Jinja expression, to put into SQL.
pub fn expression(code: &str) -> String {
    format!("{MARK}{code}{MARK}")
}

/// The template that renders as this SQL.
pub fn template(sql: &str) -> String {
    let parts = sql.split(MARK).enumerate().map(|(at, part)| match at % 2 {
        0 => escaped(&finished(part)),
        _ => format!("{{{{ {part} }}}}"),
    });
    parts.collect()
}

fn escaped(text: &str) -> String {
    let (mut template, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        match (c, chars.peek()) {
            ('{', Some('{' | '%' | '#')) => template += "{{ '{' }}",
            // dbt looks for the ends of blocks before it renders anything.
            ('%' | '#', Some('}')) => template += &format!("{{{{ '{c}' }}}}"),
            _ => template.push(c),
        }
    }
    template
}

/// A string of YAML's that renders as this text.
pub fn yaml(text: &str) -> String {
    serde_json::Value::from(escaped(&finished(text))).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_braces_are_jinja() {
        let sql = format!("'{{{{ x }}}} {{% {{a}}' FROM {}", expression("ref('b')"));
        assert_eq!(
            template(&sql),
            "'{{ '{' }}{ x }} {{ '{' }}% {a}' FROM {{ ref('b') }}"
        );
    }
}
