//! The encodings that a text file can be written in.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::Value;

pub struct Encoding {
    name: String,
    inner: &'static encoding_rs::Encoding,
    /// Browsers take ASCII and Latin-1 for windows-1252, but a program that asks for them does not.
    allows: fn(char) -> bool,
    /// Whether a file starts with a byte-order mark.
    pub is_marked: bool,
    /// Which characters of the first 65,536 were seen to be read back as they are.
    survivors: OnceCell<Vec<Cell<bool>>>,
}

impl Encoding {
    pub fn named(name: &str) -> Result<Encoding, String> {
        let letters = name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let letters = letters.to_ascii_lowercase();
        let is_marked_utf8 = matches!(&*letters, "utf8withbom" | "utf8bom" | "utf8sig");
        let known = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        let inner = known.or(is_marked_utf8.then_some(UTF_8));
        let inner =
            inner.ok_or_else(|| format!("{} is no encoding", Value::text(name).quoted()))?;
        Ok(Encoding {
            name: name.into(),
            inner,
            allows: match &*letters {
                "ascii" | "usascii" => |c| c.is_ascii(),
                "latin1" | "iso88591" => |c| c <= '\u{ff}',
                _ => |_| true,
            },
            is_marked: is_marked_utf8 || inner == UTF_16LE || inner == UTF_16BE,
            survivors: OnceCell::new(),
        })
    }

    /// The name by which all know it.
    pub fn label(&self) -> &'static str {
        self.inner.name()
    }

    /// If each character is one byte, those from 128 on, with `?` for any that it lacks.
    pub fn upper_half(&self) -> Option<String> {
        let bytes = Vec::from_iter(128..=u8::MAX);
        let text = self.inner.decode_without_bom_handling(&bytes).0;
        let is_its = |c| c != char::REPLACEMENT_CHARACTER && (self.allows)(c);
        let known = text.chars().map(|c| if is_its(c) { c } else { '?' });
        self.inner.is_single_byte().then(|| known.collect())
    }

    pub fn is_unicode(&self) -> bool {
        self.inner.output_encoding() == UTF_8
    }

    /// Refuses text that would not be read back as it is.
    #[inline]
    pub fn check(&self, text: &str) -> Result<(), String> {
        match self.is_unicode() || self.inner.is_ascii_compatible() && text.is_ascii() {
            true => Ok(()),
            false => self.check_closely(text),
        }
    }

    fn check_closely(&self, text: &str) -> Result<(), String> {
        let survives = |text: &str| {
            text.chars().all(self.allows)
                && self.inner.decode_without_bom_handling(&self.encode(text)).0 == text
        };
        let survivors = self
            .survivors
            .get_or_init(|| vec![Cell::new(false); 1 << 16]);
        let notes = text.chars().map(|c| survivors.get(c as usize));
        // In the one encoding that is not, a character's bytes depend on those before.
        if self.inner.is_ascii_compatible() && notes.clone().all(|it| it.is_some_and(Cell::get)) {
            return Ok(());
        } else if survives(text) {
            notes.flatten().for_each(|it| it.set(true));
            return Ok(());
        }
        let lost = text.chars().find(|c| !survives(c.encode_utf8(&mut [0; 4])));
        let (text, lost) = (Value::text(text).quoted(), lost.unwrap_or_default());
        Err(format!(
            "{text} has the character \"{lost}\", which {} lacks",
            self.name
        ))
    }

    pub fn encode<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        if self.inner == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.inner == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            self.inner.encode(text).0
        }
    }

    pub fn decode(&self, bytes: &[u8]) -> String {
        self.inner.decode_with_bom_removal(bytes).0.into_owned()
    }
}
