//! The keys by which text is compared in other ways than by code point.

macro_rules! accented {
    () => {
        "'ßàáâãäåçèéêëìíîïñòóôõöøùúûüýÿāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįıĵķĺļľŀłńņňōŏőŕŗřśŝşšţťŧũūŭůűųŵŷźżžſ'"
    };
}

macro_rules! unaccented {
    () => {
        "'saaaaaaceeeeiiiinoooooouuuuyyaaaccccddeeeeegggghhiiiiijklllllnnnooorrrsssstttuuuuuuwyzzzs'"
    };
}

/// The small letters whose capital is several, and the first of those.
macro_rules! ligatures {
    () => {
        concat!(
            "'ŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾲᾳᾴᾶᾷῂῃῄῆῇῒΐῖῗῢΰῤῦῧῲῳῴῶῷﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ', ",
            "'ʼJΙΥԵHTWYAΥΥΥΥἈἉἊἋἌἍἎἏἨἩἪἫἬἭἮἯὨὩὪὫὬὭὮὯᾺΑΆΑΑῊΗΉΗΗΙΙΙΙΥΥΡΥΥῺΩΏΩΩFFFFFSSՄՄՄՎՄ'"
        )
    };
}

/// Spark makes two characters of a small `İ`.
macro_rules! caseless_in_spark {
    () => {
        "replace(lower(replace($1, 'İ', 'i')), 'ς', 'σ')"
    };
}

pub const CASELESS: [&str; 2] = [
    given!("caseless(text)", "replace(lower(text), 'ς', 'σ')"),
    caseless_in_spark!(),
];

pub const BARE_CAPITALS: [&str; 2] = [
    given!(
        "bare_capitals(text)",
        "upper(translate(translate(",
        "    replace(lower(text), 'ς', 'σ'),",
        concat!("    ", accented!(), ","),
        concat!("    ", unaccented!()),
        concat!("), ", ligatures!(), "))")
    ),
    concat!(
        "upper(translate(translate(",
        caseless_in_spark!(),
        ", ",
        accented!(),
        ", ",
        unaccented!(),
        "), ",
        ligatures!(),
        "))"
    ),
];

/// It stops at the marks that may count as letters, since RE2 cannot say which do. It does so
/// by a cast, as DuckDB allows no `error` in the order of a window.
pub const DICTIONARY_ORDER: [&str; 2] = [
    given!(
        "dictionary_order(text)",
        r"if(regexp_matches(text, '[^\PM\x{300}-\x{344}\x{FE0F}]|[Ⓐ-ⓩ]'), CAST(CAST('cannot sort ' || text AS BOOLEAN) AS VARCHAR), '')",
        "-- Signs come before digits and letters.",
        "|| regexp_replace(translate(",
        "    replace(replace(replace(translate(lower(text), 'ς-''', 'σ'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'),",
        concat!("    ", accented!(), ","),
        concat!("    ", unaccented!()),
        r"), '[^\pL\pN]', chr(1) || '\0', 'g')",
        "-- Ties are broken by accents, then by case, and then by hyphens and apostrophes.",
        "|| chr(0) || if(strlen(text) > length(text), translate(lower(text), 'ς-''', 'σ'), '')",
        r"|| chr(0) || regexp_replace(regexp_replace(translate(text, '-''', ''), '[^\p{Lu}Ⅰ-Ⅿ]', '0', 'g'), '[^0]', '1', 'g')",
        "|| chr(0) || if(regexp_matches(text, '[-'']'), '1', '0') || text"
    ),
    concat!(
        r"concat(if(regexp_like($1, r'[^\PM\x{300}-\x{344}\x{FE0F}]|[Ⓐ-ⓩ]'), raise_error('cannot sort ' || $1), ''), ",
        r"regexp_replace(translate(replace(replace(replace(translate(",
        caseless_in_spark!(),
        r", '-\'', ''), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), ",
        accented!(),
        ", ",
        unaccented!(),
        r"), r'[^\pL\pN]', chr(1) || '$0'), ",
        r"chr(0), if(octet_length($1) > length($1), translate(",
        caseless_in_spark!(),
        r", '-\'', ''), ''), ",
        r"chr(0), regexp_replace(regexp_replace(translate($1, '-\'', ''), r'[^\p{Lu}Ⅰ-Ⅿ]', '0'), '[^0]', '1'), ",
        r"chr(0), if(regexp_like($1, '[-\']'), '1', '0'), $1)"
    ),
];
