//! Syntax colouring.

use std::mem;

use rowplay_expr::{TokenKind, tokens};
use rowplay_model::{Dialect, Span, assist::SQL_KEYWORDS, names};
use toml_parser::{Source, lexer::TokenKind as Toml};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Plain,
    Expression(Dialect),
    Sql,
    Toml,
}

impl Language {
    /// The dialect whose tokens it has. Informatica's comments, quotes and numbers are SQL's.
    pub fn lexed_as(self) -> Option<Dialect> {
        match self {
            Language::Plain | Language::Toml => None,
            Language::Expression(dialect) => Some(dialect),
            Language::Sql => Some(Dialect::Informatica),
        }
    }
}

pub const SQL_TYPES: &str = "BIGINT BIT BOOLEAN CHAR DATE DATETIME DECIMAL FLOAT INT INTEGER MONEY \
    NUMBER NUMERIC NVARCHAR TEXT TIMESTAMP VARCHAR VARCHAR2";

/// Keywords that are coloured, but too rare to be offered while typing.
const RARE_KEYWORDS: &str =
    "COPY EXCLUDE FILTER FOLLOWING NULLS PRECEDING RECURSIVE ROWS TO UNBOUNDED VARIABLE WINDOW";

/// Text past this many colours stays plain, so that typing in a long script stays quick.
const MOST_COLOURS: usize = 5000;

type Colours = Vec<(Span, &'static str)>;

/// The parts of `text` that have a colour, in order, each with its CSS class.
pub fn colours(language: Language, text: &str) -> Colours {
    if language == Language::Toml {
        return of_toml(text);
    }
    let tokens = language.lexed_as().map(|dialect| tokens(dialect, text));
    let mut last = "";
    let colour = |(span, kind): (Span, TokenKind)| {
        let previous = mem::replace(&mut last, &text[span.clone()]);
        // The lexer takes any name before a bracket for a function's.
        let mut leads = ["TABLE", "INTO", "REFERENCES"].into_iter();
        let is_table = language == Language::Sql && leads.any(|it| names::same(it, previous));
        let is_word = |keyword: &str| keyword.eq_ignore_ascii_case(&text[span.clone()]);
        let is_among = |words: &str| language == Language::Sql && words.split(' ').any(is_word);
        let class = match kind {
            TokenKind::Number | TokenKind::Text => "literal",
            TokenKind::Keyword | TokenKind::Variable => "keyword",
            TokenKind::Comment => "comment",
            TokenKind::Operator | TokenKind::Punctuation | TokenKind::Invalid => return None,
            _ if is_among(SQL_KEYWORDS) || is_among(RARE_KEYWORDS) => "keyword",
            TokenKind::Name if is_among("REPLACE") && names::same(previous, "OR") => "keyword",
            _ if is_among("FIRST LAST") && names::same(previous, "NULLS") => "keyword",
            TokenKind::Function if is_table => return None,
            TokenKind::Name if !is_among(SQL_TYPES) => return None,
            TokenKind::Name | TokenKind::Function | TokenKind::Type => "function",
        };
        Some((span, class))
    };
    let colours = tokens.into_iter().flatten().filter_map(colour);
    colours.take(MOST_COLOURS).collect()
}

fn of_toml(text: &str) -> Colours {
    let mut colours = Colours::new();
    // The brackets that are open in a value, and whether a value or else a key comes next.
    let (mut open, mut in_value, mut in_header) = (Vec::new(), false, false);
    for token in Source::new(text).lex() {
        let class = match token.kind() {
            _ if colours.len() == MOST_COLOURS => break,
            Toml::Comment => "comment",
            Toml::Whitespace | Toml::Eof => continue,
            Toml::Newline => {
                (in_value, in_header) = (in_value && !open.is_empty(), false);
                continue;
            }
            kind if in_header || kind == Toml::LeftSquareBracket && !in_value => {
                in_header = true;
                "section"
            }
            kind @ (Toml::LeftSquareBracket | Toml::LeftCurlyBracket) => {
                open.push(kind);
                in_value = kind == Toml::LeftSquareBracket;
                continue;
            }
            Toml::RightSquareBracket | Toml::RightCurlyBracket => {
                open.pop();
                in_value = true;
                continue;
            }
            kind @ (Toml::Equals | Toml::Comma) => {
                in_value = kind == Toml::Equals || open.last() == Some(&Toml::LeftSquareBracket);
                continue;
            }
            _ if in_value => "literal",
            _ => "keyword",
        };
        let span = token.span().start()..token.span().end();
        match colours.last_mut() {
            Some((last, same)) if last.end == span.start && *same == class => last.end = span.end,
            _ => colours.push((span, class)),
        }
    }
    colours
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_in_quotes_is_not_one() {
        let got = colours(Language::Sql, "select 'from' -- where");
        assert_eq!(
            got,
            [(0..6, "keyword"), (7..13, "literal"), (14..22, "comment")]
        );
    }

    #[test]
    fn a_table_before_its_columns_is_no_function() {
        let got = colours(Language::Sql, "INTO T (ABS(A))");
        assert_eq!(got, [(0..4, "keyword"), (8..11, "function")]);
    }

    #[test]
    fn toml_tells_headers_from_lists_and_keys_from_values() {
        let text = "[[steps]] # é\na = [\n[1.5], { b = '#' }]\nc = 2";
        let colours = colours(Language::Toml, text).into_iter();
        let got: Vec<_> = colours
            .map(|(span, class)| format!("{class} {}", &text[span]))
            .collect();
        let want = "section [[steps]], comment # é, keyword a, literal 1.5, keyword b, literal '#', keyword c, literal 2";
        assert_eq!(got.join(", "), want);
    }
}
