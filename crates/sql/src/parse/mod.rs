//! From text to statements.
//!
//! `sqlparser` reads queries and expressions. The statements around them are read here, with its
//! parser, because no dialect of its own takes what SSMS, SQL*Plus and `pg_dump` write.

mod body;
mod calls;
mod chain;
mod change;
mod column;
mod control;
mod copy;
mod definition;
mod dialect;
mod idle;
mod literal;
mod names;
mod object;
mod routine;
mod script;
mod script_text;
mod spans;
mod split;
mod statement;
mod storage;
mod table;
mod tokens;
mod types;
mod words;

use std::rc::Rc;

use rowplay_model::SqlDialect;
use sqlparser::{parser::Parser, tokenizer::Token};

pub use calls::called_names;
pub use definition::*;
use dialect::{STATEMENT_STARTS, UnionDialect};
pub use literal::literal;
pub use script_text::ScriptText;
pub use spans::span;
pub use split::split;
pub use statement::*;
pub use types::{DeclaredType, is_unsupported_type};
pub use words::is_bare;
use words::{Parsed, ReadWords, diagnose, is_among, is_variable, is_word, refusal};

use crate::{Result, name::Name};

/// A level takes up to 20 KB of stack, of which wasm has 1 MB.
const MAX_DEPTH: usize = 32;
pub const TOO_DEEP: &str = "the statement is nested too deeply";

pub struct Script {
    pub source: Rc<ScriptText>,
    pub statements: Vec<Statement>,
    /// How many `?` there are.
    pub parameters: usize,
}

pub fn script(text: &str, vendor: SqlDialect) -> Result<Script> {
    let (statements, source, parameters) = read(text, vendor, |reader| reader.script())?;
    Ok(Script {
        source: Rc::new(source),
        statements,
        parameters,
    })
}

/// The list that `sp_executesql` takes: `@id INT, @name VARCHAR(9) OUTPUT`.
pub fn parameters(text: &str, vendor: SqlDialect) -> Result<Vec<Variable>> {
    let list = |reader: &mut script::Reader| {
        let list = reader.parameters();
        let end = list.and_then(|list| reader.parser.expect_token(&Token::EOF).map(|_| list));
        end.map_err(|error| diagnose(error, text))
    };
    Ok(read(text, vendor, list)?.0)
}

/// Also gives how many `?` there are.
fn read<T>(
    text: &str,
    vendor: SqlDialect,
    read: impl FnOnce(&mut script::Reader) -> Result<T>,
) -> Result<(T, ScriptText, usize)> {
    let dialect = UnionDialect::new(vendor);
    let (tokens, parameters) = tokens::tokenize(text, &dialect)?;
    let parser = Parser::new(&dialect)
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(tokens);
    let mut reader = script::Reader {
        parser,
        dialect: &dialect,
        vendor,
        text,
        depth: 0,
        has_scope: false,
    };
    let result = read(&mut reader)?;
    let source = ScriptText {
        text: text.into(),
        tokens: reader.parser.into_tokens(),
    };
    Ok((result, source, parameters))
}

/// A table's name from outside SQL: as SQL would write it, or else just as it is.
pub fn table_name(text: &str) -> Name {
    let dialect = UnionDialect::default();
    let parsed = tokens::tokenize(text, &dialect)
        .ok()
        .and_then(|(tokens, _)| {
            let is_whole = tokens
                .last()
                .is_some_and(|last| span(last.span).end == text.trim_end().len());
            let mut parser = Parser::new(&dialect).with_tokens_with_locations(tokens);
            parser
                .name()
                .ok()
                .filter(|_| is_whole && parser.peek_token_ref().token == Token::EOF)
        });
    Name {
        span: 0..0,
        ..parsed.unwrap_or_else(|| Name::plain(text))
    }
}
