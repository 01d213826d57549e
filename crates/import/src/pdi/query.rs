//! What a query's text says of its columns.

use crate::sql::{is_blank, pieces};

/// One entry of a select list.
pub enum Item {
    Named(String),
    /// An expression without an alias, as it is written, and the name that PostgreSQL gives it.
    Unnamed(String, String),
    /// `*`, or a query that cannot be read.
    Unknown,
}

fn is_one_of(piece: &str, words: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(piece))
}

/// What a word, or something in quotes of any kind, could name.
fn name(piece: &str) -> Option<&str> {
    match piece.chars().next()? {
        '"' | '`' | '[' | '\'' => piece.get(1..piece.len() - 1),
        first if first.is_alphabetic() || first == '_' => {
            Some(piece).filter(|it| !is_one_of(it, "end null"))
        }
        _ => None,
    }
}

/// The outermost select list.
pub fn items(sql: &str) -> Vec<Item> {
    let (mut items, mut depth) = (Vec::<Vec<&str>>::new(), 0_usize);
    for piece in pieces(sql) {
        match items.last_mut() {
            None if depth == 0 && is_one_of(piece, "select") => items.push(Vec::new()),
            Some(_) if depth == 0 && is_one_of(piece, "from union into ;") => break,
            Some(_) if depth == 0 && piece == "," => items.push(Vec::new()),
            Some(item)
                if item.is_empty() && (is_blank(piece) || is_one_of(piece, "distinct all")) => {}
            Some(item) => item.push(piece),
            None => {}
        }
        depth = (depth + usize::from(piece == "(")).saturating_sub(usize::from(piece == ")"));
    }
    match &items[..] {
        [] => vec![Item::Unknown],
        items => items.iter().map(|pieces| item(pieces)).collect(),
    }
}

fn item(pieces: &[&str]) -> Item {
    let solid = Vec::from_iter(pieces.iter().copied().filter(|it| !is_blank(it)));
    let is_operator = |piece| {
        is_one_of(
            piece,
            "+ - * / % = < > <= >= <> != | || & && :: and or not is like",
        )
    };
    let named = match solid[..] {
        [] | [.., "*"] => return Item::Unknown,
        [only] => name(only).filter(|_| !only.starts_with('\'')),
        [.., before, last] => name(last).filter(|_| !is_operator(before)),
    };
    if let Some(name) = named {
        return Item::Named(name.into());
    }
    let mut pairs = solid.windows(2).filter(|pair| is_one_of(pair[1], "( ::"));
    let called = pairs.find_map(|pair| name(pair[0])).unwrap_or("?column?");
    let end = pieces.iter().rposition(|it| !is_blank(it)).unwrap_or(0);
    Item::Unnamed(pieces[..=end].concat(), called.to_lowercase())
}

/// For a script in which PDI puts a field's text in place of each `?`: the same with bound values.
/// `None` if a `?` stands for a name, or for a part of a text.
pub fn with_bound_values(sql: &str) -> Option<String> {
    let (mut bound, mut before) = (String::new(), "");
    for piece in pieces(sql) {
        match piece {
            "?" if is_one_of(before, "from table into update join exists .") => return None,
            "?" | "'?'" => bound.push('?'),
            piece if piece.contains('?') => return None,
            piece => bound += piece,
        }
        if !is_blank(piece) {
            before = piece;
        }
    }
    Some(bound)
}
