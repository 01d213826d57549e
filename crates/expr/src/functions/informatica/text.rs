//! Cutting, padding and changing text.

use std::borrow::Cow;

use rowplay_table::{Type, Value};

use super::{Function, flag};
use crate::{
    functions::text::{self, of_text},
    kernels::text::{CaseMapping, Pad, Trim, character, hex, part, skipped_before},
    run::operators::concatenate,
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "SUBSTR(text, start [, length])",
        help: "Part of the text; a start of 0 is as 1, and a negative one counts from the end.",
        examples: &[
            ("SUBSTR('pipeline', 5)", "\"line\""),
            ("SUBSTR('pipeline', -4, 2)", "\"li\""),
        ],
        build: |call| {
            call.takes(&[Text, Whole])?.strict(Type::TEXT, |a| {
                let skipped = skipped_before(a.text(0), a.whole(1));
                let part = part(a.text(0), skipped, a.whole_or(2, i64::MAX));
                Ok(a.slice(part))
            })
        },
    },
    Function {
        signature: "LENGTH(text)",
        help: "How many characters there are, trailing spaces included.",
        examples: &[("LENGTH('né ')", "3")],
        build: text::length,
    },
    Function {
        signature: "CONCAT(first, second)",
        help: "The same as `first || second`: it skips a NULL.",
        examples: &[
            ("CONCAT('row ', 7)", "\"row 7\""),
            ("CONCAT(NULL, 'x')", "\"x\""),
        ],
        build: |call| call.lenient(Type::TEXT, |mut a| concatenate(a.take(0), a.take(1))),
    },
    Function {
        signature: "LTRIM(text [, characters])",
        help: "Strips spaces, or any of these characters, from the start.",
        examples: &[
            ("LTRIM('  a ')", "\"a \""),
            ("LTRIM('00120', '0')", "\"120\""),
        ],
        build: |call| text::trim(call, Trim::Start),
    },
    Function {
        signature: "RTRIM(text [, characters])",
        help: "Strips spaces, or any of these characters, from the end.",
        examples: &[("RTRIM('Page', 're')", "\"Pag\"")],
        build: |call| text::trim(call, Trim::End),
    },
    Function {
        signature: "LPAD(text, length [, pad])",
        help: "Brings the text to this length, by adding spaces or `pad` in front or by \
               cutting its end.",
        examples: &[
            ("LPAD('702', 6, '0')", "\"000702\""),
            ("LPAD('702', 2)", "\"70\""),
        ],
        build: |call| pad(call, Pad::Start),
    },
    Function {
        signature: "RPAD(text, length [, pad])",
        help: "As LPAD, but adds at the end.",
        examples: &[("RPAD('ab', 5, '*.')", "\"ab*.*\"")],
        build: |call| pad(call, Pad::End),
    },
    Function {
        signature: "UPPER(text)",
        help: "In capital letters.",
        examples: &[("UPPER('Zoë')", "\"ZOË\"")],
        build: text::upper,
    },
    Function {
        signature: "LOWER(text)",
        help: "In small letters.",
        examples: &[("LOWER('New York')", "\"new york\"")],
        build: text::lower,
    },
    Function {
        signature: "INITCAP(text)",
        help: "With a capital at the start of each word, and small letters elsewhere.",
        examples: &[("INITCAP('NEW york 18-albert')", "\"New York 18-Albert\"")],
        build: |call| of_text(call, |text| CaseMapping::Full.capitalize(text)),
    },
    Function {
        signature: "REVERSE(text)",
        help: "The characters from last to first.",
        examples: &[("REVERSE('abc')", "\"cba\"")],
        build: text::reverse,
    },
    Function {
        signature: "IS_SPACES(text)",
        help: "1 if the text is not empty and has only spaces, tabs and line breaks, and 0 if not.",
        examples: &[("IS_SPACES('  ')", "1"), ("IS_SPACES('')", "0")],
        build: |call| {
            call.takes(&[Text])?.strict(Type::Integer, |a| {
                let is_space = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
                flag(!a.text(0).is_empty() && a.text(0).bytes().all(is_space))
            })
        },
    },
    Function {
        signature: "CHR(code)",
        help: "The character with this Unicode number; `CHR(39)` is how to write a quote.",
        examples: &[("'it' || CHR(39) || 's'", "\"it's\"")],
        build: |call| {
            call.takes(&[Whole])?
                .strict(Type::TEXT, |a| Ok(Value::text(character(a.whole(0))?)))
        },
    },
    Function {
        signature: "CHRCODE(text)",
        help: "The Unicode number of the first character.",
        examples: &[("CHRCODE('é')", "233")],
        build: text::first_code,
    },
    Function {
        signature: "ASCII(text)",
        help: "The same as CHRCODE.",
        examples: &[("ASCII('Ab')", "65")],
        build: text::first_code,
    },
    Function {
        signature: "MD5(text)",
        help: "A checksum of the text's UTF-8 bytes, as 32 hexadecimal digits.",
        examples: &[("MD5('abc')", "\"900150983cd24fb0d6963f7d28e17f72\"")],
        build: |call| of_text(call, |text| hex(&md5::compute(text).0)),
    },
    Function {
        signature: "SOUNDEX(text)",
        help: "A code that English names share when they sound alike, or NULL if there is \
               no letter.",
        examples: &[
            ("SOUNDEX('Smith')", "\"S530\""),
            ("SOUNDEX('Smythe')", "\"S530\""),
        ],
        build: |call| {
            call.takes(&[Text])?.strict(Type::TEXT, |a| {
                Ok(soundex(a.text(0)).map_or(Value::Null, Value::text))
            })
        },
    },
];

fn pad(call: Call, pad: Pad) -> Checked {
    call.takes(&[Text, Whole, Text])?
        .strict(Type::TEXT, move |a| {
            Ok(match pad.to(a.text(0), a.whole(1), a.text_or(2, " "))? {
                _ if a.whole(1) < 0 => Value::Null,
                Cow::Owned(padded) => Value::text(padded),
                Cow::Borrowed(cut) => {
                    let end = cut.len();
                    a.slice(0..end)
                }
            })
        })
}

/// For the letters from A to Z.
pub(crate) const SOUNDEX_DIGITS: &str = "01230120022455012623010202";

fn soundex(text: &str) -> Option<String> {
    let digit = |letter: u8| SOUNDEX_DIGITS.as_bytes()[usize::from(letter - b'A')];
    let bytes = text.bytes().map(|byte| byte.to_ascii_uppercase());
    let mut letters = bytes.filter(u8::is_ascii_alphabetic);
    let first = letters.next()?;
    let (mut code, mut previous) = (String::from(char::from(first)), digit(first));
    for next in letters.map(digit) {
        if next != previous && next != b'0' && code.len() < 4 {
            code.push(next.into());
        }
        previous = next;
    }
    Some(format!("{code:0<4}"))
}
