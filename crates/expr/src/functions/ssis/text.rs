//! Text.

use rowplay_table::{Type, Value};

use super::Function;
use crate::{
    functions::text,
    kernels::{
        Arguments,
        text::{Trim, at_least, has, last_part, part, repeat, replace},
    },
    typing::Want::*,
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "SUBSTRING(text, start, length)",
        help: "Part of the text, counting from 1; the length may reach past the end.",
        examples: &[("SUBSTRING(\"pipeline\", 5, 50)", "\"line\"")],
        build: |call| {
            call.takes(&[Text, Whole])?.strict(Type::TEXT, |a| {
                at_least(1, "start", a.whole(1)).and(at_least(0, "length", a.whole(2)))?;
                let part = part(a.text(0), a.whole(1) - 1, a.whole(2));
                Ok(a.slice(part))
            })
        },
    },
    Function {
        signature: "LEFT(text, length)",
        help: "The first characters, or all if there are fewer.",
        examples: &[("LEFT(\"pipeline\", 4)", "\"pipe\"")],
        build: |call| {
            call.takes(&[Text, Whole])?.strict(Type::TEXT, |a| {
                at_least(0, "length", a.whole(1))?;
                let part = part(a.text(0), 0, a.whole(1));
                Ok(a.slice(part))
            })
        },
    },
    Function {
        signature: "RIGHT(text, length)",
        help: "The last characters, or all if there are fewer.",
        examples: &[("RIGHT(\"000\" + (DT_WSTR, 3)7, 3)", "\"007\"")],
        build: |call| {
            call.takes(&[Text, Whole])?.strict(Type::TEXT, |a| {
                at_least(0, "length", a.whole(1))?;
                let part = last_part(a.text(0), a.whole(1));
                Ok(a.slice(part))
            })
        },
    },
    Function {
        signature: "LEN(text)",
        help: "How many characters there are, trailing spaces included.",
        examples: &[("LEN(\"né \")", "3")],
        build: text::length,
    },
    Function {
        signature: "TRIM(text)",
        help: "Strips spaces, but not tabs, from both ends.",
        examples: &[("TRIM(\"  a b \")", "\"a b\"")],
        build: |call| text::trim(call, Trim::Both),
    },
    Function {
        signature: "LTRIM(text)",
        help: "Strips spaces from the start.",
        examples: &[("LTRIM(\"  a \")", "\"a \"")],
        build: |call| text::trim(call, Trim::Start),
    },
    Function {
        signature: "RTRIM(text)",
        help: "Strips spaces from the end.",
        examples: &[("RTRIM(\" a  \")", "\" a\"")],
        build: |call| text::trim(call, Trim::End),
    },
    Function {
        signature: "UPPER(text)",
        help: "In capital letters.",
        examples: &[("UPPER(\"Zoë\")", "\"ZOË\"")],
        build: text::upper,
    },
    Function {
        signature: "LOWER(text)",
        help: "In small letters.",
        examples: &[("LOWER(\"Zoë Ruiz\")", "\"zoë ruiz\"")],
        build: text::lower,
    },
    Function {
        signature: "REVERSE(text)",
        help: "The characters from last to first.",
        examples: &[("REVERSE(\"abc\")", "\"cba\"")],
        build: text::reverse,
    },
    Function {
        signature: "REPLICATE(text, times)",
        help: "The text, this many times over.",
        examples: &[("REPLICATE(\"ab\", 3)", "\"ababab\"")],
        build: |call| {
            call.takes(&[Text, Whole])?.strict(Type::TEXT, |a| {
                let times = at_least(0, "count", a.whole(1))?;
                Ok(Value::text(repeat(a.text(0), times)?))
            })
        },
    },
    Function {
        signature: "FINDSTRING(text, search, occurrence)",
        help: "Where the search is found for the nth time, counting from 1, or 0 if it is not.",
        examples: &[
            ("FINDSTRING(\"a,b,c\", \",\", 2)", "4"),
            ("FINDSTRING(\"a,b,c\", \",\", 3)", "0"),
        ],
        build: |call| {
            call.takes(&[Text, Text, Whole])?
                .strict(Type::Integer, |a| {
                    text::find(a.text(0), a.text(1), 1, a.whole(2))
                })
        },
    },
    Function {
        signature: "REPLACE(text, old, new)",
        help: "Replaces every `old`, in the same letter case, with `new`.",
        examples: &[("REPLACE(\"a-b-c\", \"-\", \"\")", "\"abc\"")],
        build: |call| {
            call.takes(&[Text])?.strict(Type::TEXT, |a| {
                if a.text(1).is_empty() {
                    return Err("the text to replace may not be empty".into());
                }
                Ok(Value::text(replace(a.text(0), a.text(1), a.text(2))?))
            })
        },
    },
    Function {
        signature: "TOKEN(text, delimiters, occurrence)",
        help: "The nth piece between any of the delimiters, skipping empty ones; empty text if \
               there are fewer.",
        examples: &[
            ("TOKEN(\"red;green,blue\", \",;\", 2)", "\"green\""),
            ("TOKEN(\"a;;c\", \";\", 2)", "\"c\""),
        ],
        build: |call| {
            call.takes(&[Text, Text, Whole])?.strict(Type::TEXT, |a| {
                let token = tokens(&a).nth(at_least(1, "occurrence", a.whole(2))? - 1);
                Ok(Value::text(token.unwrap_or_default().to_owned()))
            })
        },
    },
    Function {
        signature: "TOKENCOUNT(text, delimiters)",
        help: "How many pieces TOKEN finds; 0 for NULL.",
        examples: &[("TOKENCOUNT(\" two  words\", \" \")", "2")],
        build: |call| {
            call.takes(&[Text])?.lenient(Type::Integer, |a| {
                Ok(Value::Integer(tokens(&a).count() as i64))
            })
        },
    },
    Function {
        signature: "CODEPOINT(text)",
        help: "The Unicode number of the first character, or NULL for empty text.",
        examples: &[("CODEPOINT(\"Ab\")", "65")],
        build: text::first_code,
    },
    Function {
        signature: "HEX(integer)",
        help: "The integer in hexadecimal digits.",
        examples: &[("HEX(255)", "\"FF\""), ("HEX(-1)", "\"FFFFFFFF\"")],
        build: |call| {
            call.takes(&[Integer])?.strict(Type::TEXT, |a| {
                Ok(Value::text(match i32::try_from(a.whole(0)) {
                    Ok(small) => format!("{small:X}"),
                    Err(_) => format!("{:X}", a.whole(0)),
                }))
            })
        },
    },
];

fn tokens<'t>(a: &'t Arguments) -> impl Iterator<Item = &'t str> {
    let (text, delimiters) = (a.text(0), a.text(1));
    text.split(|c| has(delimiters, c))
        .filter(|piece| !piece.is_empty())
}
