//! Capitals and small letters.

/// The start of a formula for DuckDB, which stops at the letters whose other case it does not know:
/// Unicode's newest, and these. It does so by a cast, as it allows no `error` in the order of a window.
macro_rules! unless_it_has {
    ($($letters:expr),*) => {
        concat!(
            r"if(regexp_matches(text, '[", $($letters,)*
            r"ƛɤ\x{1C89}\x{1C8A}\x{A7CB}-\x{A7DC}\x{10D50}-\x{10D85}\x{16EA0}-\x{16ED3}]'),",
            "\n        CAST(CAST('this export cannot take the rare letters in ' || text AS BOOLEAN) AS VARCHAR),"
        )
    };
}

/// The rare letters whose capital is several.
macro_rules! ligatures {
    () => {
        r"ŉǰΐΰևẖ-ẚὐὒὔὖᾀ-ῼﬀﬃ-\x{FB17}"
    };
}

/// Letters that have a case, and the signs that are passed over between them.
macro_rules! cased {
    () => {
        r"\p{Lu}\p{Ll}\p{Lt}"
    };
}

macro_rules! passed {
    () => {
        r"\p{Mn}\p{Lm}\p{Sk}\p{Cf}''.:·‘’"
    };
}

pub const FULL_LOWER: [&str; 2] = [
    given!(
        "to_lower(text)",
        unless_it_has!(),
        "    -- A sigma has another form at the end of a word.",
        "    lower(regexp_replace(",
        "        replace(text, 'İ', 'i̇'),",
        concat!(
            "        '([",
            cased!(),
            "][",
            passed!(),
            "]*)Σ([",
            passed!(),
            "]*(?:[^",
            cased!(),
            passed!(),
            "]|$))',"
        ),
        r"        '\1ς\2', 'g'",
        "    ))",
        ")"
    ),
    "lower",
];

pub const FULL_UPPER: [&str; 2] = [
    given!(
        "to_upper(text)",
        unless_it_has!(ligatures!()),
        "    upper(replace(replace(replace(text, 'ß', 'SS'), 'ﬁ', 'FI'), 'ﬂ', 'FL'))",
        ")"
    ),
    "upper",
];

pub const SIMPLE_LOWER: [&str; 2] = [
    given!(
        "lower_letters(text)",
        unless_it_has!(),
        "    array_to_string(list_transform(string_split(text, 'İ'), lambda _part: lower(_part)), 'İ')",
        ")"
    ),
    "array_join(transform(split(replace($1, 'Σ', 'σ'), 'İ'), _part -> lower(_part)), 'İ')",
];

pub const SIMPLE_UPPER: [&str; 2] = [
    given!(
        "upper_letters(text)",
        unless_it_has!("ᾀ-ῼ"),
        "    array_to_string(list_transform(string_split(text, 'ß'), lambda _part: upper(_part)), 'ß')",
        ")"
    ),
    "if(length(upper($1)) = length($1), upper($1), array_join(transform(split($1, ''), \
     _letter -> if(length(upper(_letter)) = 1, upper(_letter), _letter)), ''))",
];

pub const CAPITALIZE: [&str; 2] = [
    given!(
        "capitalize(text, gap)",
        unless_it_has!(ligatures!(), "ﬁﬂ"),
        "    array_to_string(list_transform(",
        "        regexp_extract_all(text, '(?s).*?' || gap || '|.+'),",
        "        lambda _word: upper(replace(left(_word, 1), 'ß', 'SS')) || lower(replace(substring(_word, 2), 'İ', 'i̇'))",
        "    ), '')",
        ")"
    ),
    "array_join(transform(regexp_extract_all($1, '(?s).*?' || $2 || '|.+', 0), \
     _word -> upper(left(_word, 1)) || lower(replace(substring(_word, 2), 'Σ', 'σ'))), '')",
];
