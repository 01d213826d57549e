//! Checksums and encodings, all of a text's UTF-8 bytes.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use rowplay_table::{Type, Value};
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::{Function, function, text::of_text};
use crate::{
    kernels::text::{CAPITAL_HEX, hex, push_hex},
    typing::{Call, Checked, Want::*},
};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "CHECKSUM(text, kind [, as_numbers])",
        "In hexadecimal digits, or as numbers with dashes. The kind is \"MD5\", \"SHA-1\", \"SHA-256\", \"SHA-384\" or \"SHA-512\".",
        &[(
            r#"CHECKSUM("abc", "MD5")"#,
            r#""900150983cd24fb0d6963f7d28e17f72""#,
        )],
        |call| {
            let call = call.reads(&[Text, Text, Truth])?;
            let digest = call.prepare(1, digest)?;
            call.strict(Type::TEXT, move |a| {
                let bytes = digest.get(&a)?(a.text(0).as_bytes());
                if *a.get(2) == Value::Boolean(true) {
                    return Ok(Value::text(
                        Vec::from_iter(bytes.iter().map(u8::to_string)).join("-"),
                    ));
                }
                Ok(Value::text(hex(&bytes)))
            })
        },
    ),
    function(
        "CRC32(text)",
        "The CRC-32 checksum, as a number.",
        &[(r#"CRC32("abc")"#, "891568578")],
        |call| sum(call, crc32fast::hash),
    ),
    function(
        "ADLER32(text)",
        "The Adler-32 checksum, as a number.",
        &[(r#"ADLER32("abc")"#, "38600999")],
        |call| sum(call, adler2::adler32_slice),
    ),
    function(
        "BASE64_ENCODE(text)",
        "In Base64.",
        &[(r#"BASE64_ENCODE("ab")"#, r#""YWI=""#)],
        |call| of_text(call, |text| BASE64.encode(text)),
    ),
    function(
        "BASE64_DECODE(text)",
        "The text that Base64 stands for.",
        &[(r#"BASE64_DECODE("YWI")"#, r#""ab""#)],
        |call| {
            call.reads(&[Text])?.strict(Type::TEXT, |a| {
                let bytes = BASE64
                    .decode(a.text(0))
                    .map_err(|_| format!("{} is not Base64", a.get(0).quoted()))?;
                Ok(Value::text(String::from_utf8_lossy(&bytes).into_owned()))
            })
        },
    ),
    function(
        "encodeURIComponent(text)",
        "As a part of a web address.",
        &[(r#"encodeURIComponent("é &")"#, r#""%C3%A9%20%26""#)],
        |call| {
            of_text(call, |text| {
                let mut encoded = String::with_capacity(2 * text.len());
                for byte in text.bytes() {
                    if byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) {
                        encoded.push(byte.into());
                    } else {
                        encoded.push('%');
                        push_hex(&mut encoded, &[byte], CAPITAL_HEX);
                    }
                }
                encoded
            })
        },
    ),
    function(
        "escapeXml(text)",
        "With entities for the five characters that XML reserves.",
        &[(r#"escapeXml("a<b")"#, r#""a&lt;b""#)],
        |call| {
            of_text(call, |text| {
                let entities = [
                    ('&', "&amp;"),
                    ('<', "&lt;"),
                    ('>', "&gt;"),
                    ('"', "&quot;"),
                    ('\'', "&apos;"),
                ];
                entities
                    .into_iter()
                    .fold(text.into(), |text: String, (mark, entity)| {
                        text.replace(mark, entity)
                    })
            })
        },
    ),
];

type Digester = fn(&[u8]) -> Vec<u8>;

fn digest(kind: &str) -> Result<Digester, String> {
    Ok(match kind {
        "MD5" => |bytes| md5::compute(bytes).to_vec(),
        "SHA-1" => |bytes| sha1_smol::Sha1::from(bytes).digest().bytes().to_vec(),
        "SHA-256" => |bytes| Sha256::digest(bytes).to_vec(),
        "SHA-384" => |bytes| Sha384::digest(bytes).to_vec(),
        "SHA-512" => |bytes| Sha512::digest(bytes).to_vec(),
        _ => return Err("the kind is MD5, SHA-1, SHA-256, SHA-384 or SHA-512".into()),
    })
}

fn sum(call: Call, of: fn(&[u8]) -> u32) -> Checked {
    call.reads(&[Text])?.strict(Type::Integer, move |a| {
        Ok(Value::Integer(of(a.text(0).as_bytes()).into()))
    })
}
