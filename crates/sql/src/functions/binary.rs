//! Functions on bytes: hashes, and hexadecimal digits.

use rowplay_expr::kernels::text::check_length;
use rowplay_model::SqlDialect::*;
use rowplay_table::Value;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::{
    convert::encoding::{binary_text, bytes_of, from_hex},
    overload::{
        BINARY, Call, Function, INTEGER, Internal, Param::*, Returned, Sliced, TEXT, integer,
        overload, owned,
    },
};
use crate::declaration::{declare, declare_with_aliases};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "MD5(text)",
        "The MD5 hash, as 32 hexadecimal digits.",
        &[
            overload(&[Text], TEXT, |a| {
                small_digits(&hash("MD5", a.text(0).as_bytes())?)
            }),
            overload(&[Binary], TEXT, |a| small_digits(&hash_of(a, "MD5")?)),
        ],
    ),
    declare_with_aliases(
        "SHA1(text)",
        "SHA",
        "The SHA-1 hash, as 40 hexadecimal digits.",
        &[overload(&[Binary], TEXT, |a| {
            small_digits(&hash_of(a, "SHA1")?)
        })],
    ),
    declare(
        "SHA2(text, bits)",
        "The SHA-2 hash of 224, 256, 384 or 512 bits, as hexadecimal digits.",
        &[overload(&[Binary, Whole], TEXT, |a| match a.whole(1) {
            0 | 256 => small_digits(&hash_of(a, "SHA256")?),
            bits @ (224 | 384 | 512) => small_digits(&hash_of(a, &format!("SHA{bits}"))?),
            _ => Ok(Value::Null),
        })],
    ),
    declare(
        "SHA256(bytes)",
        "The SHA-2 hash of 256 bits, as bytes.",
        &[overload(&[Binary], BINARY, |a| {
            owned(hash_of(a, "SHA256")?)
        })],
    ),
    declare(
        "SHA512(bytes)",
        "The SHA-2 hash of 512 bits, as bytes.",
        &[overload(&[Binary], BINARY, |a| {
            owned(hash_of(a, "SHA512")?)
        })],
    ),
    declare(
        "HASHBYTES(algorithm, text)",
        "The hash by 'MD5', 'SHA1', 'SHA2_256' or 'SHA2_512', as bytes.",
        &[overload(&[Text, Binary], BINARY, |a| {
            owned(hash(a.text(0), &bytes_of(a.text(1)))?)
        })],
    ),
    declare(
        "STANDARD_HASH(text [, algorithm])",
        "The hash by 'SHA1', or by 'MD5', 'SHA256', 'SHA384' or 'SHA512', as bytes.",
        &[overload(&[Binary, Text], BINARY, |a| {
            owned(hash_of(a, a.text_or(1, "SHA1"))?)
        })
        .optional(1)],
    ),
    declare_with_aliases(
        "OCTET_LENGTH(text)",
        "LENGTHB",
        "How many bytes.",
        &[overload(&[Binary], INTEGER, byte_count)],
    ),
    declare(
        "HEX(value)",
        "A number, or the bytes of a text, as hexadecimal digits.",
        &[
            overload(&[Binary], TEXT, |a| Ok(Value::text(digits(a.text(0))))),
            overload(&[Number], TEXT, |a| {
                let whole = a.get(0).as_decimal().and_then(|it| it.to_i64());
                owned(format!(
                    "{:X}",
                    whole.ok_or("the number is too large for HEX")?
                ))
            }),
        ],
    ),
    declare(
        "RAWTOHEX(bytes)",
        "Bytes as hexadecimal digits.",
        &[overload(&[Binary], TEXT, |a| {
            Ok(Value::text(digits(a.text(0))))
        })],
    ),
    declare(
        "UNHEX|HEXTORAW(digits)",
        "The bytes that hexadecimal digits stand for.",
        &[overload(&[Text], BINARY, |a| match from_hex(a.text(0)) {
            Err(_) if a.dialect() == MySql => Ok(Value::Null),
            bytes => owned(bytes?),
        })],
    ),
    declare(
        "ENCODE(bytes, format)",
        "Bytes as text, in the format 'hex'.",
        &[overload(&[Binary, Text], TEXT, |a| {
            match a.text(1).eq_ignore_ascii_case("hex") {
                true => small_digits(a.text(0)),
                false => Err(format!(
                    "ENCODE as {} is not supported; use 'hex'",
                    a.get(1).quoted()
                )),
            }
        })],
    ),
];

pub const INTERNAL: &[Internal] = &[
    (
        "utf8",
        overload(&[Shown], BINARY, |a| {
            check_length(2 * a.text(0).len())?;
            owned(binary_text(a.text(0).as_bytes()))
        }),
    ),
    (
        "join_bytes",
        overload(&[Binary, Binary], BINARY, |a| {
            owned([a.text(0), digits(a.text(1))].concat())
        }),
    ),
];

pub fn digits(binary: &str) -> &str {
    binary.get(2..).unwrap_or_default()
}

fn small_digits(binary: &str) -> Returned {
    owned(digits(binary).to_ascii_lowercase())
}

pub fn byte_count<'c>(args: &'c Call) -> Sliced<'c> {
    integer(digits(args.text(0)).len() as i64 / 2)
}

fn hash_of(args: &Call, algorithm: &str) -> Result<String, String> {
    hash(algorithm, &bytes_of(args.text(0)))
}

fn hash(algorithm: &str, bytes: &[u8]) -> Result<String, String> {
    Ok(match algorithm.to_ascii_uppercase().as_str() {
        "MD5" => binary_text(&md5::compute(bytes).0),
        "SHA" | "SHA1" => binary_text(&sha1_smol::Sha1::from(bytes).digest().bytes()),
        "SHA224" => binary_text(&Sha224::digest(bytes)),
        "SHA256" | "SHA2_256" => binary_text(&Sha256::digest(bytes)),
        "SHA384" => binary_text(&Sha384::digest(bytes)),
        "SHA512" | "SHA2_512" => binary_text(&Sha512::digest(bytes)),
        _ => {
            let name = Value::text(algorithm).quoted();
            return Err(format!(
                "the hash {name} is not supported; use MD5, SHA1 or SHA2_256"
            ));
        }
    })
}
