//! Binary values, which are kept as text such as `0x1F`, and the bytes of text.

use rowplay_expr::kernels::text::{CAPITAL_HEX, push_hex};
use rowplay_table::Value;

/// What stands for these bytes in a binary value.
pub fn binary_text(bytes: &[u8]) -> String {
    let mut hex = String::with_capacity(2 + 2 * bytes.len()) + "0x";
    push_hex(&mut hex, bytes, CAPITAL_HEX);
    hex
}

/// The reverse of [`binary_text`].
pub fn bytes_of(hex: &str) -> Vec<u8> {
    // A letter's low bits count from 1, and it has a bit that no digit has.
    let half = |digit: u8| (digit & 15) + 9 * (digit >> 6);
    let (pairs, _) = hex.as_bytes().as_chunks();
    pairs
        .iter()
        .skip(1)
        .map(|[a, b]| half(*a) << 4 | half(*b))
        .collect()
}

/// The binary value with these digits.
pub fn from_hex(digits: &str) -> Result<String, String> {
    if !digits.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Err(format!(
            "{} is not hexadecimal",
            Value::text(digits).quoted()
        ));
    }
    let zero = if digits.len() % 2 == 1 { "0" } else { "" };
    Ok(format!("0x{zero}{}", digits.to_uppercase()))
}

/// Where Windows-1252, the encoding of SQL Server's `VARCHAR`, differs from Latin-1.
const FROM_128: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

pub fn from_windows(byte: u8) -> char {
    let own = byte
        .checked_sub(128)
        .and_then(|at| FROM_128.chars().nth(at.into()));
    own.unwrap_or(byte.into())
}

pub fn to_windows(letter: char) -> Result<u8, String> {
    let own = || {
        (128..)
            .zip(FROM_128.chars())
            .find(|it| it.1 == letter)
            .map(|it| it.0)
    };
    (u8::try_from(letter).ok().or_else(own)).ok_or_else(|| {
        format!("{letter} has no byte in SQL Server's VARCHAR; CAST the text to NVARCHAR")
    })
}

/// The bytes of text in SQL Server.
pub fn encode(text: &str, is_national: bool) -> Result<Vec<u8>, String> {
    match is_national {
        true => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        false => text.chars().map(to_windows).collect(),
    }
}

/// The reverse of [`encode`].
pub fn decode(bytes: &[u8], is_national: bool) -> String {
    let unit = |pair: &[u8]| u16::from_le_bytes([pair[0], pair.get(1).copied().unwrap_or(0)]);
    match is_national {
        true => String::from_utf16_lossy(&Vec::from_iter(bytes.chunks(2).map(unit))),
        false => bytes.iter().copied().map(from_windows).collect(),
    }
}
