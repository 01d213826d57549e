//! Turns a file's bytes into text, or says what else the file is.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rowplay_model::{Diagnostic, Edit, Place};

use super::{Options, records};
use crate::Value;

const SAVE_AS: &str = "save or export the table as CSV or .xlsx, and open that";
const UNPACK: &str = "unpack it, and open the file inside";

/// How other kinds of file start, what they are, and what to do about them.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"%PDF-", "a PDF document", SAVE_AS),
    (
        b"\xD0\xCF\x11\xE0",
        "an old Office file such as .xls, or a workbook with a password",
        "save it as .xlsx without a password, or as CSV, and open that",
    ),
    (b"\x89PNG", "a PNG image", SAVE_AS),
    (b"\xFF\xD8\xFF", "a JPEG image", SAVE_AS),
    (b"GIF87a", "a GIF image", SAVE_AS),
    (b"GIF89a", "a GIF image", SAVE_AS),
    (b"\x1F\x8B", "a gzip archive", UNPACK),
    (b"7z\xBC\xAF", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1A", "a RAR archive", UNPACK),
    (b"PAR1\x15", "a Parquet file", SAVE_AS),
    (b"SQLite format 3\0", "an SQLite database", SAVE_AS),
    (b"{\\rtf", "an RTF document", SAVE_AS),
];

/// The text of a file that can be nothing but UTF-8.
pub fn as_utf8(bytes: &[u8]) -> Option<&str> {
    let may_be_utf16 = bytes.iter().take(2).any(|byte| *byte == 0);
    if may_be_utf16 || SIGNATURES.iter().any(|kind| bytes.starts_with(kind.0)) {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// The text, which is borrowed if it is UTF-8, and the name of its encoding.
pub fn decode<'a>(
    bytes: &'a [u8],
    options: &Options,
) -> Result<(Cow<'a, str>, &'static str), Diagnostic> {
    if let Some((_, what, hint)) = SIGNATURES.iter().find(|kind| bytes.starts_with(kind.0)) {
        return Err(not_a_table(what).hint(*hint));
    }
    let encoding = match &options.encoding {
        Some(name) => named(name)?,
        None => detect(bytes),
    };
    let (text, encoding, is_damaged) = encoding.decode(bytes);
    refuse_other_kinds(&text, options)?;
    if is_damaged {
        let sound = text.split(char::REPLACEMENT_CHARACTER).next();
        let (line, name) = (records::breaks(sound.unwrap_or("")) + 1, encoding.name());
        let message = format!("line {line} has bytes that are not {name} text");
        return Err(Diagnostic::error(message).hint(
            "set encoding to the one that the file was saved in, or save it again as UTF-8",
        ));
    }
    Ok((text, encoding.name()))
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
        let remove = Edit::Remove(Place::top().join("encoding"));
        Diagnostic::error(format!("{} is no encoding", Value::text(name).quoted()))
            .hint("the usual ones are UTF-8, windows-1252, UTF-16LE and Shift_JIS")
            .fix("Find it from the file", [remove])
    })
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    const SAMPLE_BYTES: usize = 64 << 10;
    match bytes {
        // The detector knows UTF-16 only by its byte-order mark.
        [1..=255, 0, 1..=255, 0, ..] => return UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => return UTF_16BE,
        _ if Encoding::utf8_valid_up_to(bytes) == bytes.len() => return UTF_8,
        _ => {}
    }
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let telling = lines.filter(|line| !line.is_ascii()).flatten();
    let sample: Vec<u8> = telling.copied().take(SAMPLE_BYTES).collect();
    let (sound, damaged) = sample
        .utf8_chunks()
        .fold((0, 0), |(sound, damaged), chunk| {
            let accents = chunk.valid().chars().filter(|c| !c.is_ascii()).count();
            (sound + accents, damaged + chunk.invalid().len())
        });
    if sound > damaged * 3 {
        // UTF-8 with a flaw. As anything else, every accent would be garbled without a word.
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < SAMPLE_BYTES);
    // With no region, `£` is read as `Ł`.
    detector.guess(Some(b"uk"), Utf8Detection::Deny)
}

fn other_kind(text: &str) -> Option<&'static str> {
    let start = text[..text.floor_char_boundary(1024)].trim_start();
    let first_line = start.lines().next().unwrap_or("");
    let is_binary = |c: char| c.is_ascii_control() && !matches!(c, '\t' | '\r' | '\x1a' | '\x1b');
    let compact = start.replace(char::is_whitespace, "").to_ascii_lowercase();
    let starts = |signs: &[&str]| signs.iter().any(|sign| compact.starts_with(sign));
    if first_line.matches(is_binary).count() > 1 {
        Some("binary data, or text in an unknown encoding")
    } else if starts(&["[{", "[[", "[\"", "{\""]) || compact == "[]" {
        Some("JSON")
    } else if starts(&["<!doctypehtml", "<html", "<table"]) {
        Some("an HTML page")
    } else if starts(&["<?xml"]) {
        Some("XML")
    } else {
        None
    }
}
