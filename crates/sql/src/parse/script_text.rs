//! A script's text and tokens, by which a result's columns are named as they were written.

use rowplay_model::Span;
use sqlparser::{
    ast,
    tokenizer::{Token, TokenWithSpan},
};

use super::{STATEMENT_STARTS, is_among, is_word, span};

#[derive(Debug, Default)]
pub struct ScriptText {
    pub text: String,
    pub(super) tokens: Vec<TokenWithSpan>,
}

impl ScriptText {
    /// The items of the `SELECT` at `select`, as the user wrote them.
    pub fn select_items(&self, select: &ast::Select) -> Vec<&str> {
        const ENDS: [&str; 15] = [
            "FROM",
            "INTO",
            "WHERE",
            "GROUP",
            "HAVING",
            "ORDER",
            "UNION",
            "EXCEPT",
            "INTERSECT",
            "MINUS",
            "LIMIT",
            "OFFSET",
            "FETCH",
            "WINDOW",
            "ON",
        ];
        let first = self
            .tokens
            .partition_point(|token| token.span.start <= select.select_token.0.span.start);
        let distinct = select.distinct.as_ref().map_or(0, |distinct| {
            if matches!(distinct, ast::Distinct::On(_)) {
                3
            } else {
                1
            }
        });
        let top = select.top.as_ref().map_or(0, |top| {
            2 + usize::from(top.percent) + 2 * usize::from(top.with_ties)
        });
        let before = distinct + top;
        // A token, or a whole bracket or CASE, at a time.
        let mut pieces: Vec<(&Token, Span)> = Vec::new();
        let mut depth = 0_usize;
        let tokens = &self.tokens[first..];
        for (nth, TokenWithSpan { token, span: at }) in tokens.iter().enumerate() {
            let follows = |word| pieces.last().is_some_and(|(last, _)| is_word(last, word));
            let is_end = matches!(token, Token::RParen | Token::SemiColon)
                || ENDS
                    .iter()
                    .chain(&STATEMENT_STARTS)
                    .any(|word| is_word(token, word));
            let last = pieces.last().map(|(last, _)| *last);
            let is_call = is_among(token, "IF INSERT TRUNCATE")
                && tokens
                    .get(nth + 1)
                    .is_some_and(|it| it.token == Token::LParen)
                && (pieces.len() == before || last.is_some_and(wants_a_value));
            let is_name = is_call || last == Some(&Token::Period);
            if depth == 0
                && is_end
                && !is_name
                && !["DISTINCT", "WITHIN", "AS"].into_iter().any(follows)
            {
                break;
            }
            match pieces.last_mut() {
                Some((_, last)) if depth > 0 => last.end = span(*at).end,
                _ => pieces.push((token, span(*at))),
            }
            depth += usize::from(*token == Token::LParen || is_word(token, "CASE"));
            depth = depth.saturating_sub((*token == Token::RParen || is_word(token, "END")).into());
        }
        let items = pieces
            .get(before..)
            .unwrap_or_default()
            .split(|(token, _)| **token == Token::Comma);
        let text =
            |item: &[(&Token, Span)]| self.text.get(item.first()?.1.start..item.last()?.1.end);
        items.map(|item| text(item).unwrap_or_default()).collect()
    }
}

/// Whether a value must follow this piece, and so no statement can.
fn wants_a_value(piece: &Token) -> bool {
    const OPERATORS: &str = "AND OR XOR NOT LIKE ILIKE RLIKE REGEXP BETWEEN DIV MOD INTERVAL FROM";
    match piece {
        Token::Word(_) => is_among(piece, OPERATORS),
        Token::LParen
        | Token::Number(..)
        | Token::SingleQuotedString(_)
        | Token::NationalStringLiteral(_)
        | Token::HexStringLiteral(_)
        | Token::Placeholder(_) => false,
        _ => true,
    }
}
