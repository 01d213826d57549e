//! Users' text as Python's.

use crate::sql::{finished, indented};

/// The text may be a part of a query, with names in it.
pub fn string(text: &str) -> String {
    let mut code = String::from('"');
    for c in finished(text).chars() {
        match c {
            '"' | '\\' => code.extend(['\\', c]),
            '\n' => code += "\\n",
            _ if c.is_control() => code += &format!("\\x{:02x}", u32::from(c)),
            _ => code.push(c),
        }
    }
    code + "\""
}

/// SQL, on lines of its own.
pub fn sql(code: &str) -> String {
    let code = finished(&indented(code));
    if code.contains("\"\"\"") || code.contains(|c: char| c.is_control() && c != '\n') {
        return string(&code);
    }
    let raw = if code.contains('\\') { "r" } else { "" };
    format!("{raw}\"\"\"\n{code}\n\"\"\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_cannot_end_a_string() {
        assert_eq!(string("a\"\\\n\r"), r#""a\"\\\n\x0d""#);
        assert_eq!(sql(r#"'"""'"#), r#""    '\"\"\"'""#);
        assert_eq!(sql(r"'\\'"), "r\"\"\"\n    '\\\\'\n\"\"\"");
    }
}
