//! How each engine spells each function.

use rowplay_plan::{Expr, Function, Part, Unit};
use rowplay_table::Type;

use super::{collations, formulas::*, letters};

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
        (SimpleLower, _) => letters::SIMPLE_LOWER,
        (SimpleUpper, _) => letters::SIMPLE_UPPER,
        (FullLower, _) => letters::FULL_LOWER,
        (FullUpper, _) => letters::FULL_UPPER,
        (Capitalize, _) => letters::CAPITALIZE,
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
        (HasMatch, _) => ["regexp_matches", "regexp_like"],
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

        (UnquotedFields, _) => UNQUOTED_FIELDS,

        (Having(_), _) => ["$1"; 2],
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
