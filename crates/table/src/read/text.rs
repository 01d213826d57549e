//! Turns a file's bytes into text, or says what else the file is.

use std::borrow::Cow;

use encoding_rs::{CoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memchr2;
use rowplay_model::{Diagnostic, Edit, Place, report::LegacyEncoding};

use super::{Options, legacy, records};
use crate::Value;

const SAVE_AS: &str = "save or export the table as CSV or .xlsx, and open that";
const UNPACK: &str = "unpack it, and open the file inside";

/// How other kinds of file start, what they are, and what to do about them.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"%PDF-", "a PDF document", SAVE_AS),
    (b"\x89PNG", "a PNG image", SAVE_AS),
    (b"\xFF\xD8\xFF", "a JPEG image", SAVE_AS),
    (b"GIF87a", "a GIF image", SAVE_AS),
    (b"GIF89a", "a GIF image", SAVE_AS),
    (b"7z\xBC\xAF", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1A", "a RAR archive", UNPACK),
    (b"\xFD7zXZ", "an xz archive", UNPACK),
    (b"\x28\xB5\x2F\xFD", "a Zstandard archive", UNPACK),
    (b"SQLite format 3\0", "an SQLite database", SAVE_AS),
    (b"{\\rtf", "an RTF document", SAVE_AS),
];

/// Refuses a file that starts as another kind does.
pub fn refuse_signatures(bytes: &[u8]) -> Result<(), Diagnostic> {
    match SIGNATURES.iter().find(|kind| bytes.starts_with(kind.0)) {
        Some((_, what, hint)) => Err(not_a_table(what).hint(*hint)),
        None => Ok(()),
    }
}

/// The text of a file that can be nothing but UTF-8.
pub fn as_utf8(bytes: &[u8]) -> Option<&str> {
    let text = simdutf8::basic::from_utf8(bytes).ok()?;
    is_utf16_big_endian(bytes)
        .is_none()
        .then(|| text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Without a byte-order mark, UTF-16 shows in the zeros of its first two characters.
fn is_utf16_big_endian(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [1..=255, 0, 1..=255, 0, ..] => Some(false),
        [0, 1..=255, 0, 1..=255, ..] => Some(true),
        _ => None,
    }
}

pub struct Text<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static str,
    pub legacy: Option<LegacyEncoding>,
    pub warning: Option<Diagnostic>,
}

pub fn decode<'a>(bytes: &'a [u8], options: &Options) -> Result<Text<'a>, Diagnostic> {
    let wanted = options.encoding.as_deref().map(named).transpose()?;
    let evident = evident(bytes);
    let sample = evident.map_or_else(|| legacy::sample(bytes), |_| Vec::new());
    let is_flawed_utf8 = evident.is_none() && is_mostly_utf8(&sample);
    let encoding = evident.or(wanted).or(is_flawed_utf8.then_some(UTF_8));
    let encoding = encoding.unwrap_or_else(|| legacy::guess(&sample, options.locale.as_deref()));
    let (text, is_damaged) = match evident == Some(UTF_8) {
        true if let Some(text) = as_utf8(bytes) => (text.into(), false),
        _ => recoded(bytes, encoding),
    };
    let name = encoding.name();
    refuse_other_kinds(&text, options)?;
    if is_damaged {
        let sound = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = records::breaks(sound.unwrap_or("")) + 1;
        let error = Diagnostic::error(format!("line {line} has bytes that are not {name} text"));
        let error = error
            .hint("set encoding to the one that the file was saved in, or save it again as UTF-8");
        return Err(match evident.is_none() && wanted.is_some() {
            true => offer_to_find(error),
            false => error,
        });
    }
    let is_legacy = encoding.output_encoding() != UTF_8;
    let legacy = is_legacy
        .then(|| legacy::readings(&sample, encoding, wanted.is_none()))
        .flatten();
    let warning = match &legacy {
        Some(legacy) if legacy.is_guessed => Some(legacy::warning(legacy)),
        Some(_) if is_flawed_utf8 => Some(offer_to_find(Diagnostic::warning(format!(
            "most of the file is UTF-8, whose accents are garbled when read as {name}"
        )))),
        _ => None,
    };
    Ok(Text {
        text,
        encoding: name,
        legacy,
        warning,
    })
}

/// With whether any bytes are not of the encoding. Left to itself, the library would take the memory
/// for the longest text that they could be.
fn recoded(mut bytes: &[u8], encoding: &'static Encoding) -> (Cow<'static, str>, bool) {
    let (mut decoder, mut piece) = (encoding.new_decoder(), "\0".repeat(64 << 10));
    let is_wide = encoding == UTF_16LE || encoding == UTF_16BE;
    let likely = (bytes.len() + bytes.len() / 16) >> u8::from(is_wide);
    let (mut text, mut is_damaged) = (String::with_capacity(likely), false);
    loop {
        let (result, read, written, has_errors) = decoder.decode_to_str(bytes, &mut piece, true);
        text.push_str(&piece[..written]);
        (bytes, is_damaged) = (&bytes[read..], is_damaged || has_errors);
        if result == CoderResult::InputEmpty {
            return (text.into(), is_damaged);
        }
    }
}

/// Unicode shows in a file's bytes. It wins over the option, which may have been set for the file
/// that this one replaces.
fn evident(bytes: &[u8]) -> Option<&'static Encoding> {
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    let utf16 = is_utf16_big_endian(bytes).map(|is_big| if is_big { UTF_16BE } else { UTF_16LE });
    // UTF-16 and ISO-2022-JP can pass for UTF-8, but for their zeros and escapes.
    let is_utf8 = || as_utf8(bytes).is_some() && memchr2(0, 0x1B, bytes).is_none();
    marked.or(utf16).or_else(|| is_utf8().then_some(UTF_8))
}

/// As anything else, UTF-8 with a stray byte would have every accent garbled.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let accents = |text: &str| text.chars().filter(|c| !c.is_ascii()).count();
    let sound: usize = sample.utf8_chunks().map(|it| accents(it.valid())).sum();
    let damaged: usize = sample.utf8_chunks().map(|it| it.invalid().len()).sum();
    sound > damaged * 3
}

/// Whoever sets a delimiter knows the text to be a table.
pub fn refuse_other_kinds(text: &str, options: &Options) -> Result<(), Diagnostic> {
    match other_kind(text).filter(|_| options.delimiter.is_none()) {
        Some(what) => Err(not_a_table(what).hint(SAVE_AS)),
        None => Ok(()),
    }
}

pub fn not_a_table(what: &str) -> Diagnostic {
    Diagnostic::error(format!("the file is {what}, which Rowplay cannot read"))
}

fn named(name: &str) -> Result<&'static Encoding, Diagnostic> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        let error = Diagnostic::error(format!("{} is no encoding", Value::text(name).quoted()));
        offer_to_find(error.hint("the usual ones are UTF-8, windows-1252, UTF-16LE and Shift_JIS"))
    })
}

fn offer_to_find(problem: Diagnostic) -> Diagnostic {
    let remove = Edit::Remove(Place::top().join("encoding"));
    problem.fix("Find it from the file", [remove])
}

fn other_kind(text: &str) -> Option<&'static str> {
    let start = text[..text.floor_char_boundary(1024)].trim_start();
    let first_line = start.lines().next().unwrap_or("");
    let is_binary = |c: char| c.is_ascii_control() && !matches!(c, '\t' | '\r' | '\x1a' | '\x1b');
    let compact = start.replace(char::is_whitespace, "").to_ascii_lowercase();
    let starts = |signs: &[&str]| signs.iter().any(|sign| compact.starts_with(sign));
    if first_line.matches(is_binary).count() > 1 {
        Some("binary data, or text in an unknown encoding")
    } else if starts(&["<!doctypehtml", "<html", "<table"]) {
        Some("an HTML page")
    } else {
        None
    }
}
