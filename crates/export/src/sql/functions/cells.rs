//! The functions that read the cells of a file.

pub const FILLED_ROW: [&str; 2] = [
    r"regexp_matches(concat(*COLUMNS(*)), '\S')",
    r"regexp_like(concat_ws('', *), r'\S')",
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
