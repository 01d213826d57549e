//! A rough reading of SQL and of every expression language: enough to see names and literals.

use crate::sql::{is_blank, is_reserved, pieces};

const MAX_DEPTH: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// The parts of a name with dots in it, and whether the last was in quotes.
    Name(Vec<String>, bool),
    Text(String),
    Number(String),
    /// A variable or a `?`.
    Unknown,
    Sign(String),
    /// What stands in brackets.
    Group(Vec<Token>),
}

impl Token {
    /// In small letters, if it is one bare word.
    pub fn word(&self) -> String {
        match self {
            Token::Name(parts, false) if parts.len() == 1 => parts[0].to_lowercase(),
            _ => String::new(),
        }
    }

    /// Whether it is one of these words or signs, which have spaces between them.
    pub fn is(&self, any: &str) -> bool {
        let own = match self {
            Token::Sign(sign) => sign,
            Token::Name(parts, false) if parts.len() == 1 => &parts[0],
            _ => return false,
        };
        any.split_whitespace()
            .any(|it| it.eq_ignore_ascii_case(own))
    }

    /// The parts of a name that is no reserved word.
    pub fn path(&self) -> Option<&[String]> {
        match self {
            Token::Name(parts, false) if matches!(&parts[..], [word] if is_reserved(word)) => None,
            Token::Name(parts, _) => Some(parts),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.path()?.last().map(String::as_str)
    }

    pub fn inside(&self) -> Option<&[Token]> {
        match self {
            Token::Group(tokens) => Some(tokens),
            _ => None,
        }
    }
}

/// `quotes_names` says whether `"x"` is a name, as in SQL, or a text.
pub fn tokens(source: &str, quotes_names: bool) -> Vec<Token> {
    let (mut current, mut above) = (Vec::new(), Vec::new());
    for piece in pieces(source).filter(|it| !is_blank(it)) {
        let inner = |from: usize| piece.get(from..piece.len() - 1).unwrap_or_default();
        let name = |name: &str, is_quoted| Token::Name(vec![name.into()], is_quoted);
        let token = match piece.as_bytes() {
            [b'('] if above.len() < MAX_DEPTH => {
                above.push(std::mem::take(&mut current));
                continue;
            }
            [b')'] => match above.pop() {
                Some(outer) => Token::Group(std::mem::replace(&mut current, outer)),
                None => continue,
            },
            [b'\'', _, ..] => Token::Text(inner(1).replace("''", "'")),
            [b'n' | b'N', b'\'', ..] => Token::Text(inner(2).replace("''", "'")),
            [b'"', _, ..] if !quotes_names => Token::Text(inner(1).into()),
            [b'"' | b'[' | b'`', _, ..] => name(inner(1), true),
            [b'$' | b'@', ..] | b"?" => Token::Unknown,
            [b'0'..=b'9', ..] if piece.parse::<f64>().is_ok() => Token::Number(piece.into()),
            _ if piece.starts_with(|c: char| c.is_alphanumeric() || "_#".contains(c)) => {
                name(piece, false)
            }
            _ => Token::Sign(piece.into()),
        };
        match (&mut current[..], token) {
            (
                [.., Token::Name(parts, was_quoted), Token::Sign(dot)],
                Token::Name(more, is_quoted),
            ) if dot == "." => {
                parts.extend(more);
                *was_quoted = is_quoted;
                current.pop();
            }
            // SQL Server's `sales..Orders` leaves out the default schema.
            ([.., Token::Name(parts, _), Token::Sign(dot)], Token::Sign(next))
                if dot == "." && next == "." =>
            {
                parts.push("dbo".into())
            }
            (_, token) => current.push(token),
        }
    }
    above.into_iter().flatten().chain(current).collect()
}
