//! How each engine spells each function.

use rowplay_plan::{Expr, Function, Part, Unit};
use rowplay_table::Type;

use super::{cells, collations};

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

/// For DuckDB and for Spark. A bare name takes all the arguments. Elsewhere `$1` is the first, and
/// `#1` the same as an integer of 32 bits.
pub fn spellings(function: Function, call: &Expr) -> [&'static str; 2] {
    use Function::*;
    let is_float = call.ty == Type::Float;
    match (function, call.args.len()) {
        (Coalesce, _) => ["coalesce"; 2],
        (NullIf, _) => ["nullif"; 2],
        (Greatest, _) => ["greatest"; 2],
        (Least, _) => ["least"; 2],
        (Fail, _) => ["error", "raise_error"],
        (Tuple, _) => ["row", "struct"],

        (Concatenate, _) => ["||"; 2],
        (ConcatenatePresent, _) => ["concat", "concat_ws"],
        (Join, _) => ["concat_ws"; 2],
        (Lower, _) => ["lower"; 2],
        (Upper, _) => ["upper"; 2],
        (FullLower, _) => [TO_LOWER, "lower"],
        (FullUpper, _) => [TO_UPPER, "upper"],
        (Capitalize, _) => CAPITALIZE,
        (Trim, 1) => ["trim($1, ' ')", "trim"],
        (Trim, _) => ["trim", "btrim"],
        (TrimStart, 1) => ["ltrim($1, ' ')", "ltrim"],
        (TrimStart, _) => ["ltrim", "trim(LEADING $2 FROM $1)"],
        (TrimEnd, 1) => ["rtrim($1, ' ')", "rtrim"],
        (TrimEnd, _) => ["rtrim", "trim(TRAILING $2 FROM $1)"],
        (TrimWhitespace, _) => TRIM_WHITESPACE,
        (Length, _) => ["length"; 2],
        (ByteCount, _) => ["strlen", "octet_length"],
        (Substring, _) => ["substring"; 2],
        (Left, _) => ["left"; 2],
        (Right, _) => ["right"; 2],
        (Position, _) => ["instr"; 2],
        (Find, _) => FIND,
        (Contains, _) => ["contains"; 2],
        (StartsWith, _) => ["starts_with", "startswith"],
        (EndsWith, _) => ["ends_with", "endswith"],
        (Replace, _) => ["replace"; 2],
        (Translate, _) => ["translate"; 2],
        (PadStart, _) => ["lpad($1, #2, $3)", "lpad"],
        (PadEnd, _) => ["rpad($1, #2, $3)", "rpad"],
        (Repeat, _) => ["repeat"; 2],
        (Reverse, _) => [REVERSE, "reverse"],
        (Character, _) => ["chr(#1)", "decode(unhex(lpad(hex($1), 8, '0')), 'UTF-32')"],
        (CodePoint, _) => ["unicode(nullif($1, ''))", "ascii(nullif($1, ''))"],
        (Md5, _) => ["md5"; 2],
        (Sha1, _) => ["sha1"; 2],
        (Sha256, _) => ["sha256", "sha2($1, 256)"],
        (Base64, _) => ["to_base64(encode($1))", r"replace(base64($1), '\r\n')"],
        (Hex, _) => ["hex(CAST($1 AS BIGINT))", "hex"],
        (Quoted, _) => QUOTED,

        (Matches, _) => [
            "regexp_full_match",
            r"regexp_like($1, r'\A(?:' || $2 || r')\z')",
        ],
        (Extract, _) => EXTRACT,
        (ExtractAll, _) => ["regexp_extract_all", "regexp_extract_all($1, $2, 0)"],
        (ReplaceMatches, _) => ["regexp_replace($1, $2, $3, 'g')", "regexp_replace"],
        (ReplaceFirstMatch, _) => REPLACE_FIRST,
        (Rewrite, _) => REWRITE,
        (Split, _) => ["string_split", r"split($1, '\\Q' || $2 || '\\E')"],
        (SplitAtMatches, _) => ["string_split_regex", "split"],
        (Item, _) => ["list_extract", "try_element_at($1, #2)"],
        (ItemCount, _) => ["len", "size"],
        (JoinItemsFrom, _) => [
            "array_to_string(list_slice($1, $2, -1), $3)",
            "array_join(slice($1, $2, size($1)), $3)",
        ],
        (EditDistance, _) => ["levenshtein"; 2],

        (Caseless, _) => collations::CASELESS,
        (BareCapitals, _) => collations::BARE_CAPITALS,
        (DictionaryOrder, _) => collations::DICTIONARY_ORDER,

        (Matching, _) => cells::MATCHING,
        (IsBlankRow, _) => cells::BLANK_ROW,
        (UnquotedFields, _) => cells::UNQUOTED_FIELDS,
        (Enclosed, _) => cells::ENCLOSED,
        (CsvField, _) => cells::CSV_FIELD,

        (Abs, _) => ["abs"; 2],
        (Sign, _) => ["CAST(sign($1) AS BIGINT)"; 2],
        (Round, _) => ["round"; 2],
        (Truncate, _) if call.ty == Type::Integer => ["trunc", SPARK_TRUNCATE_INTEGER],
        (Truncate, _) => ["trunc", "if($1 < 0, ceil($1, $2), floor($1, $2))"],
        (Floor, _) if is_float => ["floor", "($1 - pmod($1, 1))"],
        (Ceiling, _) if is_float => ["ceil", "($1 + pmod(-$1, 1))"],
        (Floor, _) => ["floor"; 2],
        (Ceiling, _) => ["ceil"; 2],
        (RoundFloat, _) => ROUND_FLOAT,
        (TruncateFloat, _) => TRUNCATE_FLOAT,
        (Significant, _) => SIGNIFICANT,
        (Divide, _) => ["$1 / $2"; 2],
        (Ratio, _) => RATIO,
        (DivideIntegers, _) => ["$1 // $2", "$1 div $2"],
        (Remainder, _) => ["$1 % $2"; 2],
        (RoundedQuotient, _) => ROUNDED_QUOTIENT,
        (CutQuotient, _) => CUT_QUOTIENT,
        (Power, _) => ["pow"; 2],
        (Exp, _) => ["exp"; 2],
        (SquareRoot, _) => ["sqrt"; 2],
        (Ln, _) => ["ln"; 2],
        (Log10, _) => ["log10"; 2],
        (BitAnd, _) => ["($1 & $2)"; 2],
        (BitOr, _) => ["($1 | $2)"; 2],
        (BitXor, _) => ["xor", "($1 ^ $2)"],
        (NumberIn, _) => NUMBER_IN,
        (Scientific, _) => ["printf('%.14e', $1)", "nullif(printf('%.14e', $1), 'null')"],
        (FixedDigits, _) => FIXED_DIGITS,
        (Single, _) => [
            "CAST(CAST(CAST($1 AS FLOAT) AS VARCHAR) AS DOUBLE)",
            "double(string(float($1)))",
        ],
        (FloatText, _) => FLOAT_TEXT,
        (PlainDigits, _) => PLAIN_DIGITS,

        (Now, _) => ["current_localtimestamp", "current_timestamp"],
        (UtcNow, _) => ["make_timestamp(epoch_us(now()))", "current_timestamp"],
        (Function::Part(part), _) => part_of(part),
        (Add(unit), _) => add(unit),
        (AddDays, _) => ["$1 + #2", "date_add($1, #2)"],
        (StartOf(unit), _) => [start_of(unit); 2],
        (DaysBetween, _) => ["date_diff('day', $1, $2)", "datediff($2, $1)"],
        (Microseconds, _) => ["epoch_us", "unix_micros(CAST($1 AS TIMESTAMP))"],
        (LastDay, _) => ["last_day"; 2],
        (MakeDate, _) => MAKE_DATE,
        (TimeIn, _) => TIME_IN,
        (FormatTime, _) => ["strftime", "date_format"],
        (ParseTime, _) => ["try_strptime", "try_to_timestamp"],
    }
}

fn part_of(part: Part) -> [&'static str; 2] {
    match part {
        Part::Year => ["year"; 2],
        Part::Quarter => ["quarter"; 2],
        Part::Month => ["month"; 2],
        Part::IsoYear => ["isoyear", "extract(YEAROFWEEK FROM $1)"],
        Part::IsoWeek => ["weekofyear"; 2],
        Part::DayOfYear => ["dayofyear"; 2],
        Part::Weekday => ["dayofweek($1) + 1", "dayofweek"],
        Part::Day => ["day"; 2],
        Part::Hour => ["hour"; 2],
        Part::Minute => ["minute"; 2],
        Part::Second => ["second"; 2],
        Part::Microsecond => [
            "microsecond($1) % 1000000",
            "pmod(unix_micros(CAST($1 AS TIMESTAMP)), 1000000)",
        ],
    }
}

fn add(unit: Unit) -> [&'static str; 2] {
    match unit {
        Unit::Year => ["$1 + to_years(#2)", "timestampadd(YEAR, $2, $1)"],
        Unit::Quarter => ["$1 + to_quarters(#2)", "timestampadd(QUARTER, $2, $1)"],
        Unit::Month => ["$1 + to_months(#2)", "timestampadd(MONTH, $2, $1)"],
        Unit::Week => ["$1 + to_weeks(#2)", "timestampadd(WEEK, $2, $1)"],
        Unit::Day => ["$1 + to_days(#2)", "timestampadd(DAY, $2, $1)"],
        Unit::Hour => ["$1 + to_hours($2)", "timestampadd(HOUR, $2, $1)"],
        Unit::Minute => ["$1 + to_minutes($2)", "timestampadd(MINUTE, $2, $1)"],
        Unit::Second => ["$1 + to_seconds($2)", "timestampadd(SECOND, $2, $1)"],
        Unit::Millisecond => [
            "$1 + to_milliseconds($2)",
            "timestampadd(MILLISECOND, $2, $1)",
        ],
        Unit::Microsecond => [
            "$1 + to_microseconds($2)",
            "timestampadd(MICROSECOND, $2, $1)",
        ],
    }
}

fn start_of(unit: Unit) -> &'static str {
    match unit {
        Unit::Year => "date_trunc('year', $1)",
        Unit::Quarter => "date_trunc('quarter', $1)",
        Unit::Month => "date_trunc('month', $1)",
        Unit::Week => "date_trunc('week', $1)",
        Unit::Day => "date_trunc('day', $1)",
        Unit::Hour => "date_trunc('hour', $1)",
        Unit::Minute => "date_trunc('minute', $1)",
        Unit::Second => "date_trunc('second', $1)",
        Unit::Millisecond => "date_trunc('millisecond', $1)",
        Unit::Microsecond => "date_trunc('microsecond', $1)",
    }
}

const TO_LOWER: &str = given!(
    "to_lower(text)",
    r"lower(regexp_replace(replace(text, 'İ', 'i̇'), '(\pL)Σ(\PL|$)', '\1ς\2', 'g'))"
);

const TO_UPPER: &str = given!(
    "to_upper(text)",
    "upper(replace(replace(replace(text, 'ß', 'SS'), 'ﬁ', 'FI'), 'ﬂ', 'FL'))"
);

const CAPITALIZE: [&str; 2] = [
    given!(
        "capitalize(text, gap)",
        "array_to_string(list_transform(",
        "    regexp_extract_all(text, '(?s).*?' || gap || '|.+'),",
        "    lambda _word: upper(replace(left(_word, 1), 'ß', 'SS')) || lower(substring(_word, 2))",
        "), '')"
    ),
    "array_join(transform(regexp_extract_all($1, '(?s).*?' || $2 || '|.+', 0), \
     _word -> upper(left(_word, 1)) || lower(substring(_word, 2))), '')",
];

const TRIM_WHITESPACE: [&str; 2] = [
    given!(
        "trim_whitespace(text)",
        r"regexp_replace(text, '^[\s\pZ\x0B\x85]+|[\s\pZ\x0B\x85]+$', '', 'g')"
    ),
    r"regexp_replace($1, r'^[\s\pZ\x85]+|[\s\pZ\x85]+\z', '')",
];

const FIND: [&str; 2] = [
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
const REVERSE: &str = given!(
    "reverse_characters(text)",
    "array_to_string(list_reverse(regexp_extract_all(text, '(?s).')), '')"
);

const QUOTED: [&str; 2] = [
    given!(
        "quoted(text)",
        r#"coalesce('"' || left(text, 80) || if(length(text) > 80, '…"', '"'), 'NULL')"#
    ),
    r#"coalesce('"' || left($1, 80) || if(length($1) > 80, '…"', '"'), 'NULL')"#,
];

/// The engines' own give empty text where there is no match.
const EXTRACT: [&str; 2] = [
    "regexp_extract_all($1, $2, #3)[1]",
    "try_element_at(regexp_extract_all($1, $2, #3), 1)",
];

const REPLACE_FIRST: [&str; 2] = [
    "regexp_replace",
    r"concat(left($1, regexp_instr($1, $2) - 1), regexp_replace(substring($1, greatest(regexp_instr($1, $2), 1)), r'\A(?:' || $2 || ')', $3))",
];

const REWRITE: [&str; 2] = [
    given!(
        "time_in_order(text, pattern, replacement)",
        "CASE",
        concat!(
            "    WHEN NOT regexp_matches(text, '",
            padded!("' || pattern || '"),
            "') THEN NULL"
        ),
        r"    WHEN regexp_matches(text, '\.\d{6}0*[1-9]') THEN error('a time has nanoseconds: ' || text)",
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
        r"') THEN NULL WHEN regexp_like($1, r'\.\d{6}0*[1-9]') THEN raise_error('a time has nanoseconds: ' || $1) ",
        "ELSE regexp_replace(regexp_replace($1, r'",
        padded!("' || $2 || r'"),
        "', $3), '^0000.*', '') END"
    ),
];

const SPARK_TRUNCATE_INTEGER: &str = "CAST(if($1 < 0, ceil($1, $2), floor($1, $2)) AS BIGINT)";

const ROUND_FLOAT: [&str; 2] = [
    given!(
        "round_float(x, places)",
        "round(CAST(printf('%.14e', x * pow(10, places)) AS DOUBLE))",
        "    / pow(10, greatest(places, 0)) * pow(10, greatest(-places, 0))"
    ),
    "(round(try_cast(printf('%.14e', $1 * pow(10, $2)) AS DOUBLE)) \
     / pow(10, greatest($2, 0)) * pow(10, greatest(-$2, 0)))",
];

const TRUNCATE_FLOAT: [&str; 2] = [
    given!(
        "trunc_float(x, places)",
        "trunc(CAST(printf('%.14e', x * pow(10, places)) AS DOUBLE))",
        "    / pow(10, greatest(places, 0)) * pow(10, greatest(-places, 0))"
    ),
    "(transform(array(try_cast(printf('%.14e', $1 * pow(10, $2)) AS DOUBLE)), _x -> _x - _x % 1)[0] \
     / pow(10, greatest($2, 0)) * pow(10, greatest(-$2, 0)))",
];

const SIGNIFICANT: [&str; 2] = [
    given!("to_15_digits(x)", "CAST(printf('%.14e', x) AS DOUBLE)"),
    "try_cast(printf('%.14e', $1) AS DOUBLE)",
];

const RATIO: [&str; 2] = [
    given!(
        "ratio(a, b, factor)",
        "(a * CAST(factor AS DECIMAL(38, 0))) / (b * CAST(factor AS DECIMAL(38, 0)))"
    ),
    "(double($1 * $3) / double($2 * $3))",
];

const ROUNDED_QUOTIENT: [&str; 2] = [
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

const CUT_QUOTIENT: [&str; 2] = [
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

const NUMBER_IN: [&str; 2] = [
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

const FIXED_DIGITS: [&str; 2] = [
    given!(
        "fixed_digits(x, places)",
        "CASE",
        "    WHEN regexp_full_match(CAST(x AS VARCHAR), '-?\\d+\\.\\d{0,' || places || '}') THEN CAST(x AS VARCHAR)",
        "    ELSE printf('%.' || places || 'f', x)",
        "END"
    ),
    "replace(format_number($1, #2), ',')",
];

const FLOAT_TEXT: [&str; 2] = [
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

const PLAIN_DIGITS: [&str; 2] = [
    given!(
        "plain_digits(number)",
        "rtrim(rtrim(coalesce(",
        "    CAST(TRY_CAST(number AS DECIMAL(38, 34)) AS VARCHAR),",
        "    CAST(CAST(number AS DECIMAL(38, 14)) AS VARCHAR)",
        "), '0'), '.')"
    ),
    r"regexp_replace(coalesce(string(try_cast($1 AS DECIMAL(38, 34))), string(CAST($1 AS DECIMAL(38, 14)))), r'\.?0*$', '')",
];

const MAKE_DATE: [&str; 2] = [
    given!(
        "date_of(y, m, d)",
        "CASE WHEN y BETWEEN 1 AND 9999 THEN TRY_CAST(y // 1000 || lpad(CAST(y % 1000 AS VARCHAR), 3, '0') || '-' || m || '-' || d AS DATE) END"
    ),
    "CASE WHEN $1 BETWEEN 1 AND 9999 THEN date(try_make_timestamp($1, $2, $3, 0, 0, 0)) END",
];

const TIME_IN: [&str; 2] = [
    given!(
        "time_in(text)",
        "CASE",
        r"    WHEN regexp_matches(text, ':\d\d\.\d{6}0*[1-9]') THEN error('a time has nanoseconds: ' || text)",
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
        r"CASE WHEN regexp_like($1, r':\d\d\.\d{6}0*[1-9]') THEN raise_error('a time has nanoseconds: ' || $1) ",
        "ELSE try_cast(regexp_extract($1, r'",
        padded!(
            r"((?!0000)\d{4}-\d\d-\d\d(?:[ T](?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?)?)"
        ),
        "') AS TIMESTAMP) END"
    ),
];
