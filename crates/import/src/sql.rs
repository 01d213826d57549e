//! SQL as text: its pieces, and how names are written in it.

use std::{collections::HashSet, sync::LazyLock};

use rowplay_model::SqlDialect;

/// What is no column's name unless it is in quotes.
const RESERVED: &str = "add all alter and any apply as asc begin between both by call cascade case \
    check collate column commit connect constraint create cross current current_date current_time \
    current_timestamp current_user declare default delete desc distinct div drop else end escape \
    except exec execute exists false fetch following for foreign from full go grant group having \
    identity if ilike in index inner insert intersect interval into is join key lateral leading left \
    like limit localtimestamp matched merge minus natural nolock not null nulls of offset on only or \
    order outer output over partition percent preceding primary print prior procedure references \
    regexp returning right rollback row rowid rownum rows select separator set sysdate systimestamp \
    system_user table then ties to top trailing true truncate unbounded union unique update use user \
    using values view when where with within";

pub fn is_reserved(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split_whitespace().collect());
    WORDS.contains(&*word.to_ascii_lowercase())
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// In the dialect's quotes, if it needs any.
pub fn name(name: &str, dialect: SqlDialect) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match dialect {
        _ if is_plain && !is_reserved(name) => name.into(),
        SqlDialect::SqlServer => format!("[{}]", name.replace(']', "]]")),
        SqlDialect::MySql => format!("`{}`", name.replace('`', "``")),
        _ => quoted(name),
    }
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Words, texts, comments, spaces and signs, which together are the whole text. They are near
/// enough those of the tools' expressions too. What is never closed goes on to the end.
pub fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = rest.split_at(first_length(rest.as_bytes())?);
        Some(piece)
    })
}

/// Whether a piece is a space or a comment.
pub fn is_blank(piece: &str) -> bool {
    matches!(
        piece.as_bytes(),
        [b'-', b'-', ..] | [b'/', b'/' | b'*', ..] | [b'#', b' ' | b'\t', ..]
    ) || piece.trim().is_empty()
}

fn first_length(text: &[u8]) -> Option<usize> {
    let run = |from: usize, test: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|it| test(it)).count()
    };
    let past = |from: usize, end: &[u8]| {
        let found = text[from..].windows(end.len()).position(|it| it == end);
        found.map_or(text.len(), |at| from + at + end.len())
    };
    let is_in_word = |it: &u8| it.is_ascii_alphanumeric() || !it.is_ascii() || b"_$#@".contains(it);
    Some(match text {
        [] => return None,
        [b'-', b'-', ..] | [b'/', b'/', ..] | [b'#', b' ' | b'\t', ..] => run(0, |it| *it != b'\n'),
        [b'/', b'*', ..] => past(2, b"*/"),
        [b'\'', ..] | [b'n' | b'N', b'\'', ..] => {
            let mut end = past(past(0, b"'"), b"'");
            while text.get(end) == Some(&b'\'') {
                end = past(end + 1, b"'");
            }
            end
        }
        [b'"', ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|it| *it != b'"') {
                at += 1 + usize::from(text[at] == b'\\');
            }
            text.len().min(at + 1)
        }
        [b'[', ..] | [b'@', b'[', ..] => past(1, b"]"),
        [b'`', ..] => past(1, b"`"),
        [b'$', b'{', ..] => past(1, b"}"),
        [b':', b':', ..] | [b'|', b'|', ..] | [b'&', b'&', ..] => 2,
        [b'<' | b'>' | b'=' | b'!', ..] => run(0, |it| b"<>=!".contains(it)),
        [first, ..] if first.is_ascii_whitespace() => run(0, u8::is_ascii_whitespace),
        [first, ..] if is_in_word(first) => match run(0, u8::is_ascii_digit) {
            digits @ 1.. if matches!(text[digits..], [b'.', b'0'..=b'9', ..]) => {
                run(digits + 1, u8::is_ascii_digit)
            }
            _ => run(0, is_in_word),
        },
        _ => 1,
    })
}
