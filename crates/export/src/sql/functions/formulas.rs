//! The functions that an engine lacks, for DuckDB and for Spark.

/// A function that DuckDB is given. Spark's are spelt out where they are called, since it works out
/// the arguments of its SQL functions even in a branch that is not taken.
macro_rules! given {
    ($head:literal, $($line:expr),+) => {
        concat!("CREATE OR REPLACE MACRO ", $head, " AS", $("\n    ", $line),+)
    };
}

/// A pattern with any white space around it.
macro_rules! padded {
    ($($pattern:literal),+) => {
        concat!(r"^[\s\pZ\x0B\x85]*", $($pattern,)+ r"[\s\pZ\x0B\x85]*$")
    };
}

pub const TRIM_WHITESPACE: [&str; 2] = [
    given!(
        "trim_whitespace(text)",
        r"regexp_replace(text, '^[\s\pZ\x0B\x85]+|[\s\pZ\x0B\x85]+$', '', 'g')"
    ),
    r"regexp_replace($1, r'^[\s\pZ\x85]+|[\s\pZ\x85]+\z', '')",
];

pub const FIND: [&str; 2] = [
    given!(
        "find(text, search, start, nth)",
        "CASE WHEN text IS NOT NULL AND search IS NOT NULL AND start + nth IS NOT NULL THEN coalesce(",
        "    list_filter(",
        "        CASE",
        "            WHEN start < 0 THEN range(length(text) + start + 1, 0, -1)",
        "            ELSE range(greatest(start, 1), length(text) + 1)",
        "        END,",
        "        lambda _place: search <> '' AND substring(text, _place, length(search)) = search",
        "    )[nth],",
        "    0",
        ") END"
    ),
    "CASE WHEN $1 || $2 IS NOT NULL AND $3 + $4 IS NOT NULL THEN coalesce(try_element_at(filter(\
     if($3 < 0, sequence(greatest(length($1) + $3 + 1, 0L), 0L), \
     sequence(greatest($3, 1L), greatest(length($1), $3, 1L))), \
     _place -> _place > 0 AND $2 <> '' AND substring($1, _place, length($2)) = $2), \
     greatest(#4, 1)), 0) END",
];

/// DuckDB's own keeps a letter and its accent together.
pub const REVERSE: &str = given!(
    "reverse_characters(text)",
    "array_to_string(list_reverse(regexp_extract_all(text, '(?s).')), '')"
);

pub const QUOTED: [&str; 2] = [
    given!(
        "quoted(text)",
        r#"coalesce('"' || left(text, 80) || if(length(text) > 80, '…"', '"'), 'NULL')"#
    ),
    r#"coalesce('"' || left($1, 80) || if(length($1) > 80, '…"', '"'), 'NULL')"#,
];

/// The engines' own give empty text where there is no match.
pub const EXTRACT: [&str; 2] = [
    "regexp_extract_all($1, $2, #3)[1]",
    "try_element_at(regexp_extract_all($1, $2, #3), 1)",
];

pub const REPLACE_FIRST: [&str; 2] = [
    "regexp_replace",
    r"concat(left($1, regexp_instr($1, $2) - 1), regexp_replace(substring($1, greatest(regexp_instr($1, $2), 1)), r'\A(?:' || $2 || ')', $3))",
];

pub const REWRITE: [&str; 2] = [
    given!(
        "time_in_order(text, pattern, replacement)",
        "CASE",
        concat!(
            "    WHEN NOT regexp_matches(text, '",
            padded!("' || pattern || '"),
            "') THEN NULL"
        ),
        r"    WHEN regexp_matches(text, '\.\d{6}0*[1-9]') THEN error('this export cannot take nanoseconds: ' || text)",
        concat!(
            "    ELSE regexp_replace(regexp_replace(text, '",
            padded!("' || pattern || '"),
            "', replacement), '^0000.*', '')"
        ),
        "END"
    ),
    concat!(
        "CASE WHEN NOT regexp_like($1, r'",
        padded!("' || $2 || r'"),
        r"') THEN NULL WHEN regexp_like($1, r'\.\d{6}0*[1-9]') THEN raise_error('this export cannot take nanoseconds: ' || $1) ",
        "ELSE regexp_replace(regexp_replace($1, r'",
        padded!("' || $2 || r'"),
        "', $3), '^0000.*', '') END"
    ),
];

pub const SPARK_TRUNCATE_INTEGER: &str = "CAST(if($1 < 0, ceil($1, $2), floor($1, $2)) AS BIGINT)";

pub const ROUND_FLOAT: [&str; 2] = [
    given!(
        "round_float(x, places)",
        "round(CAST(printf('%.14e', x * pow(10, places)) AS DOUBLE))",
        "    / pow(10, greatest(places, 0)) * pow(10, greatest(-places, 0))"
    ),
    "(round(try_cast(printf('%.14e', $1 * pow(10, $2)) AS DOUBLE)) \
     / pow(10, greatest($2, 0)) * pow(10, greatest(-$2, 0)))",
];

pub const TRUNCATE_FLOAT: [&str; 2] = [
    given!(
        "trunc_float(x, places)",
        "trunc(CAST(printf('%.14e', x * pow(10, places)) AS DOUBLE))",
        "    / pow(10, greatest(places, 0)) * pow(10, greatest(-places, 0))"
    ),
    "(transform(array(try_cast(printf('%.14e', $1 * pow(10, $2)) AS DOUBLE)), _x -> _x - _x % 1)[0] \
     / pow(10, greatest($2, 0)) * pow(10, greatest(-$2, 0)))",
];

pub const SIGNIFICANT: [&str; 2] = [
    given!("to_15_digits(x)", "CAST(printf('%.14e', x) AS DOUBLE)"),
    "try_cast(printf('%.14e', $1) AS DOUBLE)",
];

pub const RATIO: [&str; 2] = [
    given!(
        "ratio(a, b, factor)",
        "(a * CAST(factor AS DECIMAL(38, 0))) / (b * CAST(factor AS DECIMAL(38, 0)))"
    ),
    "(double($1 * $3) / double($2 * $3))",
];

pub const ROUNDED_QUOTIENT: [&str; 2] = [
    given!(
        "rounded_quotient(a, b, unit)",
        "-- Written with the same places and without the point, both divide as integers.",
        "CAST((",
        "    2 * CAST(replace(CAST(a + b * CAST(0 AS DECIMAL(38, 0)) * unit AS VARCHAR), '.', '') AS HUGEINT)",
        "    // CAST(replace(CAST(b * CAST(1 AS DECIMAL(38, 0)) * unit + (a - a) AS VARCHAR), '.', '') AS HUGEINT)",
        "    + sign(a) * sign(b)",
        ") // 2 AS DECIMAL(38, 0)) * unit"
    ),
    "($1 - $1 % ($2 * $3 * 0.1)) / $2",
];

pub const CUT_QUOTIENT: [&str; 2] = [
    given!(
        "cut_quotient(a, b, unit)",
        "-- Written with the same places and without the point, both divide as integers.",
        "CAST(",
        "    CAST(replace(CAST(a + b * CAST(0 AS DECIMAL(38, 0)) * unit AS VARCHAR), '.', '') AS HUGEINT)",
        "    // CAST(replace(CAST(b * CAST(1 AS DECIMAL(38, 0)) * unit + (a - a) AS VARCHAR), '.', '') AS HUGEINT)",
        "AS DECIMAL(38, 0)) * unit"
    ),
    "($1 - $1 % ($2 * $3)) / $2",
];

pub const NUMBER_IN: [&str; 2] = [
    given!(
        "number_in(text)",
        concat!(
            "nullif(regexp_extract(text, '",
            padded!(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"),
            "', 1), '')"
        )
    ),
    concat!(
        "nullif(regexp_extract($1, r'",
        padded!(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"),
        "'), '')"
    ),
];

pub const FIXED_DIGITS: [&str; 2] = [
    given!(
        "fixed_digits(x, places)",
        "CASE",
        "    WHEN regexp_full_match(CAST(x AS VARCHAR), '-?\\d+\\.\\d{0,' || places || '}') THEN CAST(x AS VARCHAR)",
        "    ELSE printf('%.' || places || 'f', x)",
        "END"
    ),
    "replace(format_number($1, #2), ',')",
];

pub const FLOAT_TEXT: [&str; 2] = [
    given!(
        "float_text(x)",
        "CASE",
        r"    WHEN x <> 0 AND (abs(x) < 1e-7 OR abs(x) >= 1e21) THEN regexp_replace(printf('%.14e', x), '\.?0*e\+?(-?)0*', 'e\1')",
        "    WHEN abs(x) >= 1e15 THEN CAST(CAST(printf('%.14e', x) AS DECIMAL(38, 0)) AS VARCHAR)",
        "    ELSE rtrim(rtrim(CAST(CAST(printf('%.14e', x) AS DECIMAL(38, 22)) AS VARCHAR), '0'), '.')",
        "END"
    ),
    concat!(
        r"CASE WHEN $1 <> 0 AND (abs($1) < 1e-7 OR abs($1) >= 1e21) THEN regexp_replace(printf('%.14e', $1), r'\.?0*e\+?(-?)0*', 'e\u00241') ",
        "WHEN abs($1) >= 1e15 THEN string(CAST(printf('%.14e', $1) AS DECIMAL(38, 0))) ",
        r"ELSE regexp_replace(string(try_cast(printf('%.14e', $1) AS DECIMAL(38, 22))), r'\.?0*$', '') END"
    ),
];

pub const PLAIN_DIGITS: [&str; 2] = [
    given!(
        "plain_digits(number)",
        "rtrim(rtrim(coalesce(",
        "    CAST(TRY_CAST(number AS DECIMAL(38, 34)) AS VARCHAR),",
        "    CAST(CAST(number AS DECIMAL(38, 14)) AS VARCHAR)",
        "), '0'), '.')"
    ),
    r"regexp_replace(coalesce(string(try_cast($1 AS DECIMAL(38, 34))), string(CAST($1 AS DECIMAL(38, 14)))), r'\.?0*$', '')",
];

pub const MAKE_DATE: [&str; 2] = [
    given!(
        "date_of(y, m, d)",
        "CASE WHEN y BETWEEN 1 AND 9999 THEN TRY_CAST(y // 1000 || lpad(CAST(y % 1000 AS VARCHAR), 3, '0') || '-' || m || '-' || d AS DATE) END"
    ),
    "CASE WHEN $1 BETWEEN 1 AND 9999 THEN date(try_make_timestamp($1, $2, $3, 0, 0, 0)) END",
];

pub const TIME_IN: [&str; 2] = [
    given!(
        "time_in(text)",
        "CASE",
        r"    WHEN regexp_matches(text, ':\d\d\.\d{6}0*[1-9]') THEN error('this export cannot take nanoseconds: ' || text)",
        "    WHEN NOT contains(text, '0000-') THEN TRY_CAST(regexp_extract(",
        concat!(
            "        text, '",
            padded!(
                r"(\d{4}-\d\d-\d\d(?:[ T](?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?)?)"
            ),
            "', 1"
        ),
        "    ) AS TIMESTAMP)",
        "END"
    ),
    concat!(
        r"CASE WHEN regexp_like($1, r':\d\d\.\d{6}0*[1-9]') THEN raise_error('this export cannot take nanoseconds: ' || $1) ",
        "ELSE try_cast(regexp_extract($1, r'",
        padded!(
            r"((?!0000)\d{4}-\d\d-\d\d(?:[ T](?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?)?)"
        ),
        "') AS TIMESTAMP) END"
    ),
];

pub const UNQUOTED_FIELDS: [&str; 2] = [
    given!(
        "fields(line, pattern, quote)",
        "list_transform(",
        "    regexp_extract_all(line, pattern, 1),",
        "    lambda field: if(starts_with(field, quote), replace(field[2:-2], quote || quote, quote), field)",
        ")"
    ),
    "transform(regexp_extract_all($1, $2, 1), _field -> if(startswith(_field, $3), \
     replace(substring(_field, 2, length(_field) - 2), $3 || $3, $3), _field))",
];
