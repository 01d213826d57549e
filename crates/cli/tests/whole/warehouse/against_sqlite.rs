//! Batched writes give what SQLite gives for a few plain statements on each row, failed rows and all.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use rusqlite::{Connection, OptionalExtension, named_params, types::Value};

use crate::{Bench, lines, output, pipeline};

/// `K`, `H`, `O`, and the day of `D`.
type Row = (Option<String>, Option<i64>, Option<i64>, u8);

/// A value of 9 breaks a check.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    let value = || prop::option::weighted(0.9, prop_oneof![40 => 0..3_i64, 1 => Just(9)]);
    let key = prop::option::weighted(0.97, "[abAcdefg]");
    prop::collection::vec((key, value(), value(), 1..9_u8), 0..60)
}

fn day(day: u8) -> String {
    format!("2020-01-0{day}")
}

fn csv(rows: &[Row]) -> String {
    let line = |(k, h, o, d): &Row| {
        let [h, o] = [h, o].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
        format!("{},{h},{o},{}\n", k.as_deref().unwrap_or_default(), day(*d))
    };
    format!("K,H,O,D\n{}", String::from_iter(rows.iter().map(line)))
}

/// For each file in turn, what the step gives each row that passes; and then the table.
fn ours(setup: &str, files: [&[Row]; 2], steps: [&str; 2]) -> [Vec<String>; 3] {
    ours_after([UNCHANGED; 2], setup, files, steps)
}

const UNCHANGED: &str = r#"kind = "select""#;

/// With another step before each.
fn ours_after(
    before: [&str; 2],
    setup: &str,
    files: [&[Row]; 2],
    steps: [&str; 2],
) -> [Vec<String>; 3] {
    let (mut bench, mut all) = (Bench::new(), String::new());
    for (nth, (rows, step)) in files.into_iter().zip(steps).enumerate() {
        bench.upload(&format!("{nth}.csv"), &csv(rows));
        let before = before[nth];
        all += &format!(
            r#"{{ name = "In {nth}", kind = "file_input", file = "{nth}.csv", types = {{ K = "text", H = "integer", O = "integer", D = "date" }} }},
{{ name = "Before {nth}", from = ["In {nth}"], {before} }},
{{ name = "It {nth}", from = ["Before {nth}"], table = "T", {step} }},
{{ name = "Added {nth}", kind = "select", from = ["It {nth}"], drop = ["K", "H", "O", "D"] }},
{{ name = "Failed {nth}", kind = "file_output", from = ["It {nth}:errors"], file = "failed-{nth}.csv" }},
"#
        );
    }
    let text = format!(
        "format = 1\ndatabases.main = {{ dialect = 'sqlserver', setup = \"{setup}\" }}\nsteps = [{all}]"
    );
    let outcome = bench.run(&pipeline(&text));
    let [first, second] = ["Added 0", "Added 1"].map(|name| lines(&output(&outcome, name)));
    [first, second, lines(&outcome.table(None, "T").unwrap())]
}

/// The same from SQLite. `work` gives `None` or an error for a row that fails, which is then undone.
fn theirs(
    setup: &str,
    files: [&[Row]; 2],
    work: impl Fn(&Connection, usize, &Row) -> rusqlite::Result<Option<String>>,
) -> [Vec<String>; 3] {
    let mut database = Connection::open_in_memory().unwrap();
    let setup = setup
        .replace(
            "INT IDENTITY PRIMARY KEY",
            "INTEGER PRIMARY KEY AUTOINCREMENT",
        )
        .replace("CHAR(1)", "CHAR(1) COLLATE NOCASE");
    database.execute_batch(&setup).unwrap();
    let [first, second] = [0, 1].map(|nth| {
        let one = |row: &Row| {
            let transaction = database.transaction().unwrap();
            let added = match work(&transaction, nth, row) {
                Err(error) if error.to_string().contains("constraint failed") => None,
                other => other.unwrap(),
            }?;
            transaction.commit().unwrap();
            Some(added)
        };
        files[nth].iter().filter_map(one).collect()
    });
    let mut query = database.prepare("SELECT * FROM T ORDER BY SK").unwrap();
    let width = query.column_count();
    let line = |row: &rusqlite::Row| {
        let cell = |column| match row.get_unwrap(column) {
            Value::Integer(integer) => integer.to_string(),
            Value::Text(text) => text,
            _ => String::new(),
        };
        Ok(Vec::from_iter((0..width).map(cell)).join(","))
    };
    let table = query.query_map([], line).unwrap().map(Result::unwrap);
    [first, second, table.collect()]
}

/// Runs a statement that may name any of the row's values, and gives the first number it returns.
fn run(database: &Connection, (k, h, o, d): &Row, sql: &str) -> rusqlite::Result<Option<i64>> {
    let (mut statement, d) = (database.prepare_cached(sql)?, day(*d));
    let all = named_params! { ":k": k, ":h": h, ":o": o, ":d": d };
    let used = Vec::from_iter(all.iter().filter(|(name, _)| sql.contains(name)).copied());
    statement.query_row(&used[..], |row| row.get(0)).optional()
}

const HOLDS: &str = "K = :k AND (Since IS NULL OR Since <= :d) AND (Until IS NULL OR :d < Until)";

fn keep_history(database: &Connection, row: &Row) -> rusqlite::Result<Option<String>> {
    let run = |sql: &str| run(database, row, sql);
    let insert = |until: &str| {
        run(&format!(
            "INSERT INTO T (K, H, O, Since, Until, Now) VALUES (:k, :h, :o, :d, {until}, {until} IS NULL) RETURNING SK"
        ))
    };
    if row.0.is_none() {
        return Ok(None);
    }
    let overwrites = run("SELECT O IS NOT :o FROM T WHERE K = :k AND Now = 1")?;
    let next = "FROM T WHERE K = :k AND Since > :d ORDER BY Since, SK LIMIT 1";
    let (key, change) = if overwrites.is_none() {
        (insert("NULL")?, "new")
    } else if let Some(key) = run(&format!("SELECT SK FROM T WHERE {HOLDS} AND H IS :h"))? {
        (
            Some(key),
            if overwrites == Some(1) {
                "overwritten"
            } else {
                "unchanged"
            },
        )
    } else {
        let is_taken = run("SELECT 1 FROM T WHERE K = :k AND Since = :d")?.is_some();
        run(&format!("UPDATE T SET Until = :d, Now = 0 WHERE {HOLDS}"))?;
        if !is_taken && run(&format!("SELECT H IS :h {next}"))? == Some(1) {
            let backdate =
                format!("UPDATE T SET Since = :d WHERE SK = (SELECT SK {next}) RETURNING SK");
            (run(&backdate)?, "overwritten")
        } else {
            (insert(&format!("(SELECT Since {next})"))?, "history")
        }
    };
    if overwrites == Some(1) {
        run("UPDATE T SET O = :o WHERE K = :k")?;
    }
    Ok(key.map(|key| format!("{key},{change}")))
}

const DIMENSION: &str = r#"kind = "dimension", keys = ["K"], surrogate = "SK", valid_from = "Since", valid_to = "Until", current = "Now", as_of = "D""#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn upserts_updates_and_deletes(
        first in rows(),
        second in rows(),
        rule in select(&["", "CHECK (O < 9)", "NOT NULL", "UNIQUE"][..]),
        mode in select(&["upsert", "update", "delete"][..]),
    ) {
        // SQL Server's UNIQUE allows one NULL, and SQLite's many.
        let rule = rule.replace("UNIQUE", "NOT NULL UNIQUE");
        let setup = format!("CREATE TABLE T (SK INT IDENTITY PRIMARY KEY, K VARCHAR(1), H INT CHECK (H < 9), O INT {rule})");
        let step = r#"kind = "table_output", keys = ["K"], return_identity = "KEY""#;
        let upsert = format!(r#"{step}, mode = "upsert", insert_only = ["H"]"#);
        let other = format!(r#"{step}, mode = "{mode}""#);
        let files = [&first[..], &second];
        let want = theirs(&setup, files, |database, nth, row| {
            let change = match (nth, mode) {
                (0, _) => "UPDATE T SET O = :o",
                (_, "delete") => "DELETE FROM T",
                _ => "UPDATE T SET O = :o, H = :h",
            };
            let mut key = run(database, row, &format!("{change} WHERE K = :k RETURNING SK"))?;
            if key.is_none() && (nth == 0 || mode == "upsert") {
                key = run(database, row, "INSERT INTO T (K, H, O) VALUES (:k, :h, :o) RETURNING SK")?;
            }
            Ok(key.map(|key| key.to_string()))
        });
        prop_assert_eq!(ours(&setup, files, [&upsert, &other]), want);
    }

    #[test]
    fn inserts_and_then_marked_rows(
        first in rows(),
        second in rows(),
        rule in select(&["", "", "CHECK (O < 9)", "NOT NULL"][..]),
        // From this day on, a key may have several marks.
        mixed_from in select(&[9, 9, 8, 1_u8][..]),
    ) {
        let setup = format!("CREATE TABLE T (SK INT IDENTITY PRIMARY KEY, K VARCHAR(1), H INT, O INT {rule})");
        let strategy = format!(
            "IIF(GET_DATE_PART(D, 'DD') >= {mixed_from}, DD_UPDATE, IIF(LOWER(K) < 'c', DD_INSERT, IIF(K < 'f', DD_UPDATE, DD_DELETE)))"
        );
        let marking = format!(r#"kind = "update_strategy", strategy = "{strategy}""#);
        let steps = [
            r#"kind = "table_output", return_identity = "KEY""#,
            r#"kind = "table_output", keys = ["K"], on_miss = "skip""#,
        ];
        let files = [&first[..], &second];
        let want = theirs(&setup, files, |database, nth, row| {
            let insert = "INSERT INTO T (K, H, O) VALUES (:k, :h, :o) RETURNING SK";
            let update = ("update", "UPDATE T SET O = :o, H = :h WHERE K = :k");
            let (mark, sql) = match row.0.as_deref() {
                _ if nth == 0 => return Ok(run(database, row, insert)?.map(|it| it.to_string())),
                _ if row.3 >= mixed_from => update,
                Some("a" | "A" | "b") => ("insert", insert),
                Some("c" | "d" | "e") => update,
                _ => ("delete", "DELETE FROM T WHERE K = :k"),
            };
            run(database, row, sql).map(|_| Some(mark.into()))
        });
        prop_assert_eq!(ours_after([UNCHANGED, &marking], &setup, files, steps), want);
    }

    #[test]
    fn a_dimension_with_late_rows_and_failed_ones(
        first in rows(),
        second in rows(),
        key in select(&["INT IDENTITY", "INTEGER"][..]),
        rule in select(&["", "CHECK (O < 9)", "NOT NULL"][..]),
        index in select(&["", "CREATE UNIQUE INDEX one ON T (K) WHERE Now = 1"][..]),
        looks_up in any::<bool>(),
    ) {
        let setup = format!(
            "CREATE TABLE T (SK {key} PRIMARY KEY, K VARCHAR(1), H INT CHECK (H < 9), O INT {rule}, \
             Since DATE, Until DATE, Now INT); {index}"
        );
        let update = format!(r#"{DIMENSION}, history = ["H"], overwrite = ["O"]"#);
        let lookup = format!(r#"{DIMENSION}, mode = "lookup", on_miss = -1"#);
        let files = [&first[..], &second];
        let want = theirs(&setup, files, |database, nth, row| match nth == 1 && looks_up {
            true => {
                let found = run(database, row, &format!("SELECT SK FROM T WHERE {HOLDS}"))?;
                Ok(Some(found.unwrap_or(-1).to_string()))
            }
            false => keep_history(database, row),
        });
        prop_assert_eq!(ours(&setup, files, [&update, if looks_up { &lookup } else { &update }]), want);
    }
}

/// Each lookup, with the end of a query that does the same.
const LOOKUPS: [(&str, &str); 4] = [
    (
        r#"on = [{ left = "K", right = "K" }], on_multiple = "last""#,
        "K = :k ORDER BY SK DESC",
    ),
    (
        r#"on = [{ left = "K", right = "K" }, { left = "H", right = "H" }], nulls_match = true, on_multiple = "first""#,
        "K IS :k AND H IS :h ORDER BY SK",
    ),
    (
        r#"on = [{ left = "K", right = "K" }, { left = "H", operator = ">=", right = "O" }], on_multiple = "first", order_by = [{ column = "H", descending = true }]"#,
        "K = :k AND :h >= O ORDER BY H DESC, SK",
    ),
    (
        r#"on = [{ left = "K", operator = "<", right = "K" }], on_multiple = "first", order_by = [{ column = "K" }]"#,
        ":k < K ORDER BY K, SK",
    ),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_lookup_finds_what_an_earlier_step_wrote(first in rows(), second in rows(), (options, query) in select(&LOOKUPS)) {
        let setup = "CREATE TABLE T (SK INT IDENTITY PRIMARY KEY, K CHAR(1), H INT, O INT)";
        let lookup = format!(r#"kind = "table_lookup", {options}, columns = ["SK"], defaults = {{ SK = -1 }}"#);
        let steps = [r#"kind = "table_output", return_identity = "SK""#, &lookup];
        let expected = theirs(setup, [&first, &second], |database, nth, (k, h, o, _)| {
            let sql = match nth {
                0 => "INSERT INTO T (K, H, O) VALUES (:k, :h, :o) RETURNING SK".into(),
                _ => format!("SELECT SK, :k, :h, :o FROM T WHERE {query}"),
            };
            let values = named_params! { ":k": k, ":h": h, ":o": o };
            let found = database.query_row(&sql, values, |row| row.get(0)).optional()?;
            Ok(Some(found.unwrap_or(-1_i64).to_string()))
        });
        prop_assert_eq!(ours(setup, [&first, &second], steps), expected);
    }

    /// Writing what it flags keeps a table as a statement for each row would.
    #[test]
    fn a_dynamic_lookup_flags_the_rows_that_change_a_table(rows in rows()) {
        let setup = "CREATE TABLE T (SK INT PRIMARY KEY, K CHAR(1), H INT, O INT);
            INSERT INTO T VALUES (7, 'a', 1, 1), (3, 'b', NULL, 0);";
        let [flags, _, table] = theirs(setup, [&rows, &[]], |database, _, (k, h, o, _)| {
            let run = |sql| database.execute(sql, named_params! { ":k": k, ":h": h, ":o": o });
            let inserted = run("INSERT INTO T SELECT (SELECT MAX(SK) + 1 FROM T), :k, :h, :o
                WHERE NOT EXISTS (SELECT 1 FROM T WHERE K IS :k)")?;
            let updated = run("UPDATE T SET H = COALESCE(:h, H), O = :o
                WHERE K IS :k AND H IS NOT COALESCE(:h, H)")?;
            Ok(Some((inserted + 2 * updated).to_string()))
        });
        let mut bench = Bench::new();
        bench.upload("in.csv", &csv(&rows));
        let outcome = bench.run(&pipeline(&format!(r#"format = 1
databases.main.setup = """{setup}"""
steps = [
  {{ name = "In", kind = "file_input", file = "in.csv", types = {{ K = "text", H = "integer", O = "integer" }} }},
  {{ name = "T", kind = "table_input", table = "T" }},
  {{ name = "It", kind = "dynamic_lookup", from = ["In", "T"], on = [{{ left = "K", right = "K" }}], collation = "ignore_case", sequence = "SK", columns = ["SK", "K", "H", "O"], values = [{{ left = "H", right = "H", ignore_null = true }}, {{ left = "O", right = "O", ignore_in_comparison = true }}] }},
  {{ name = "Flags", kind = "select", from = ["It"], keep = ["NewLookupRow"] }},
  {{ name = "Changed", kind = "filter", from = ["It"], condition = "NewLookupRow > 0" }},
  {{ name = "Write", kind = "table_output", from = ["Changed"], table = "T", mode = "upsert", columns = ["SK", {{ name = "K", source = "K_1" }}, {{ name = "H", source = "H_1" }}, {{ name = "O", source = "O_1" }}] }},
]"#)));
        prop_assert_eq!(lines(&output(&outcome, "Flags")), flags);
        let sorted = |mut lines: Vec<String>| { lines.sort(); lines };
        prop_assert_eq!(sorted(lines(&outcome.table(None, "T").unwrap())), sorted(table));
    }
}
