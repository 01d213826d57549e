//! What SQL calls, as far as its tokens tell. It need not be valid, and may be in any dialect.

use std::collections::HashSet;

use rowplay_model::SqlDialect;
use sqlparser::tokenizer::Token;

use super::{UnionDialect, is_among, is_word, tokens::tokenize};

/// These are called without brackets.
const BARE: &str = "SYSDATE SYSTIMESTAMP CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME \
    LOCALTIMESTAMP UTC_TIMESTAMP";
/// Functions, unless they stand where a type does.
const TYPES: &str = "CHAR NCHAR TIME";
/// The words that a value follows.
const BEFORE_VALUES: &str =
    "SELECT DISTINCT WHERE HAVING ON BY AND OR NOT LIKE CASE WHEN THEN ELSE RETURN";
/// The words that a table and its columns follow.
const BEFORE_TABLES: &str = "INTO TABLE VIEW WITH RECURSIVE REFERENCES";
/// With one of these about, text in quotes may be run.
const RUNNERS: &str = "EXEC EXECUTE SP_EXECUTESQL FUNCTION PROCEDURE DO";
/// How deep in quotes SQL is looked for.
const MAX_QUOTES: usize = 3;

/// In capitals.
pub fn called_names(sql: &str) -> HashSet<String> {
    let mut names = HashSet::new();
    // MySQL alone has other comments and escapes.
    for dialect in [SqlDialect::Standard, SqlDialect::MySql] {
        add_calls(sql, &UnionDialect::new(dialect), 0, &mut names);
    }
    names
}

fn add_calls(sql: &str, dialect: &UnionDialect, quotes: usize, names: &mut HashSet<String>) {
    let (tokens, _) = tokenize(sql, dialect).unwrap_or_default();
    let tokens = Vec::from_iter(tokens.into_iter().map(|it| it.token));
    let runs_text = quotes < MAX_QUOTES && tokens.iter().any(|it| is_among(it, RUNNERS));
    for (at, token) in tokens.iter().enumerate() {
        let before = tokens[..at].last().unwrap_or(&Token::SemiColon);
        match token {
            Token::Word(word) if is_call(before, token, tokens.get(at + 1)) => {
                names.insert(word.value.to_uppercase());
            }
            Token::SingleQuotedString(text) | Token::NationalStringLiteral(text) if runs_text => {
                add_calls(text, dialect, quotes + 1, names);
            }
            Token::DollarQuotedString(text) if runs_text => {
                add_calls(&text.value, dialect, quotes + 1, names);
            }
            _ => {}
        }
    }
}

fn is_call(before: &Token, word: &Token, after: Option<&Token>) -> bool {
    if after != Some(&Token::LParen) {
        return is_among(word, BARE);
    }
    let is_type = is_among(word, TYPES)
        && matches!(before, Token::Word(_) | Token::DoubleColon)
        && !is_among(before, BEFORE_VALUES);
    let is_statement = is_among(word, "IF INSERT")
        && (*before == Token::SemiColon || is_among(before, "BEGIN END"))
        || is_word(word, "INSERT") && is_word(before, "THEN");
    !(is_type || is_statement || is_among(before, BEFORE_TABLES))
}
