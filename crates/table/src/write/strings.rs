//! The texts of a workbook's cells. Each is written once, and its cells give its number.

use std::fmt::Write;

use foldhash::HashMap;

use super::{
    part::{MAIN, Part},
    zip::Packed,
};
use crate::simd;

pub struct Strings {
    pub part: Part,
    numbers: HashMap<Box<str>, u32>,
    count: u32,
}

impl Default for Strings {
    fn default() -> Strings {
        Strings {
            part: Part::new(&format!(r#"<sst xmlns="{MAIN}">"#)),
            numbers: HashMap::default(),
            count: 0,
        }
    }
}

impl Strings {
    #[inline]
    pub fn number(&mut self, text: &str) -> u32 {
        self.numbers
            .get(text)
            .copied()
            .unwrap_or_else(|| self.add(text))
    }

    fn add(&mut self, text: &str) -> u32 {
        // A text may be there twice, so only a few tens of megabytes are remembered.
        if text.len() <= 100 && self.numbers.len() < 400_000 {
            self.numbers.insert(text.into(), self.count);
        }
        self.part.xml.push_str(r#"<si><t xml:space="preserve">"#);
        push_escaped(&mut self.part.xml, text);
        self.part.xml.push_str("</t></si>");
        self.part.pass_on();
        self.count += 1;
        self.count - 1
    }

    pub fn finish(mut self) -> Result<Packed, String> {
        self.part.xml.push_str("</sst>");
        self.part.finish()
    }
}

fn push_escaped(xml: &mut String, mut text: &str) {
    loop {
        // The two characters that XML lacks above ASCII start with the last.
        let (plain, rest) = text.split_at(simd::find_or_control(text.as_bytes(), 0, *b"&<>_\xef"));
        xml.push_str(plain);
        let Some(character) = rest.chars().next() else {
            return;
        };
        // `_x000D_` is how Excel writes what XML cannot hold, so text of that form is escaped too.
        let is_escape = || matches!(rest.as_bytes(), [_, b'x', _, _, _, _, b'_', ..]);
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '\r' => xml.push_str("&#13;"),
            '\t' | '\n' => xml.push(character),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => _ = write!(xml, "_x{:04X}_", character as u32),
            '_' if is_escape() => xml.push_str("_x005F_"),
            _ => xml.push(character),
        }
        text = &rest[character.len_utf8()..];
    }
}
