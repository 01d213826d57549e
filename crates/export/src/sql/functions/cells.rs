//! The functions that read and write the cells of a file.

pub const MATCHING: [&str; 2] = [
    given!(
        "matching(cell, pattern)",
        "-- A cast by itself would round, or take another spelling for what it is not.",
        "if(NOT regexp_full_match(cell, pattern), error(cell || ' is not of the form ' || pattern), cell)"
    ),
    r"if(NOT regexp_like($1, r'\A(?:' || $2 || r')\z'), raise_error('cannot read ' || $1), $1)",
];

pub const BLANK_ROW: [&str; 2] = [
    r"regexp_full_match(concat(*COLUMNS(*)), '\s*')",
    r"regexp_like(concat_ws('', *), r'\A\s*\z')",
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

pub const ENCLOSED: [&str; 2] = [
    given!(
        "enclosed(text, pattern, quote)",
        "if(regexp_matches(text, pattern), quote || replace(text, quote, quote || quote) || quote, text)"
    ),
    "if(regexp_like($1, $2), $3 || replace($1, $3, $3 || $3) || $3, $1)",
];

pub const CSV_FIELD: [&str; 2] = [
    given!(
        "csv_field(text)",
        "CASE",
        r#"    WHEN regexp_matches(text, '[",;|\t\r\n\x1A]|^[\s\pZ\x0B\x85]|[\s\pZ\x0B\x85]$|^\\N$|^''.*''$')"#,
        r#"    THEN '"' || replace(text, '"', '""') || '"'"#,
        "    ELSE text",
        "END"
    ),
    r#"if(regexp_like($1, r'(?s)[",;|\t\r\n\x1A]|^[\s\pZ\x85]|[\s\pZ\x85]\z|^\\N\z|^\x27.*\x27\z'), '"' || replace($1, '"', '""') || '"', $1)"#,
];
