use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use rowplay_engine::database::{Batch, Write};
use rowplay_model::SqlDialect;
use rowplay_table::{Decimal, Field, Schema, Table, TableBuilder, Type, Value, time};

use crate::{cases, database, database_in, rows, strings};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn decimal(digits: u32, places: u8) -> impl Strategy<Value = Decimal> {
    let most = 10_i128.pow(digits) - 1;
    (-most..=most, 0..=places).prop_map(|(units, scale)| Decimal::new(units, scale).unwrap())
}

fn value() -> impl Strategy<Value = Value<'static>> {
    let date = || {
        (1..=9999_i64, 1..=12_i64, 1..=28_i64).prop_map(|(y, m, d)| time::date(y, m, d).unwrap())
    };
    prop_oneof![
        any::<bool>().prop_map(Value::Boolean),
        any::<i64>().prop_map(Value::Integer),
        decimal(37, 20).prop_map(Value::Decimal),
        proptest::num::f64::NORMAL.prop_map(Value::Float),
        prop_oneof![any::<String>(), "[0-9.e'\\x00 -]{0,6}"].prop_map(Value::text),
        date().prop_map(Value::Date),
        (date(), 0..24_i8, select(&[0, 500_000_000, 1][..]))
            .prop_map(|(date, hour, nanos)| Value::Timestamp(date.at(hour, 0, 0, nanos))),
    ]
}

fn literal(value: &Value) -> String {
    match value {
        Value::Float(float) => format!("{float:e}"),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Date(_) | Value::Timestamp(_) => format!("'{value}'"),
        _ => value.to_string(),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_value_comes_back_as_it_went_in(value in value()) {
        let database = database("");
        database.create_table("T", &Schema::from_iter([Field::new("x", value.ty())])).unwrap();
        let given = std::slice::from_ref(&value);
        database.prepare_write("T", Write::Insert { columns: &strings(&["x"]) }).unwrap().execute(given).unwrap();
        database.prepare("INSERT INTO T VALUES (?)").unwrap().execute(given).unwrap();
        database.run_script(&format!("INSERT INTO T VALUES ({})", literal(&value))).unwrap();
        let table = database.copy().unwrap().query(&format!("SELECT x FROM T WHERE x = {}", literal(&value))).unwrap();
        let back: Vec<Value> = (0..table.len()).map(|row| table.column(0).get(row)).collect();
        prop_assert_eq!(back, vec![value.borrowed(); 3]);
    }

    #[test]
    fn decimal_arithmetic_is_exact(a in decimal(7, 3), b in decimal(7, 3), sign in select(&['+', '-', '*'][..])) {
        let want = match sign {
            '+' => a.checked_add(b),
            '-' => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        let table = database("").query(&format!("SELECT SUM(a {sign} b) FROM (SELECT {a} a, {b} b) t")).unwrap();
        prop_assert_eq!(table.column(0).get(0).convert(Type::DECIMAL).unwrap().as_decimal(), want);
    }

    #[test]
    fn any_text_is_run_or_refused(text in "\\PC*|[ -~\n]{0,40}") {
        let database = database("");
        let _ = (database.run_script(&text), database.table(&text), database.query(&format!("SELECT {text}")));
    }
}

/// Splices the words of real cases, which reaches further than random text does.
#[test]
fn mangled_sql_is_run_or_refused_with_a_span_inside_it() {
    let start = database(cases::SETUP);
    let sources: Vec<String> = SqlDialect::ALL
        .into_iter()
        .flat_map(cases::lines)
        .map(|(source, _)| source.replace(" ;; ", ";").replace("\\n", "\n"))
        .filter(|source| !source.contains("UNION ALL"))
        .collect();
    let edits = proptest::collection::vec(any::<(Index, Index, Index, bool)>(), 1..3);
    proptest!(seeded(3000), |(first in any::<Index>(), edits in edits)| {
        let split = |source: Index| Vec::from_iter(source.get(&sources).split_inclusive([' ', '(', ',']));
        let mut words = split(first);
        for (place, other, word, replaces) in edits {
            let at = place.index(words.len());
            words.splice(at..at + usize::from(replaces), [*word.get(&split(other))]);
        }
        let sql = words.concat();
        if let Err(error) = start.copy().unwrap().run_script(&sql) {
            prop_assert!(error.span.clone().is_none_or(|span| sql.get(span).is_some()), "{sql}: {error}");
            prop_assert!(!error.message.contains("the database gave"), "{sql}: {error}");
        }
    });
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn inserting_all_at_once_is_as_inserting_one_by_one(
        given in prop::collection::vec(
            (prop::option::weighted(0.99, -9..20_000_i64), "[aé]{0,3}", 1..=9999_i64, decimal(5, 3)),
            0..120,
        ),
        flaw in select(&["", "", "", "long", "8"][..]),
        names_id in any::<bool>(),
    ) {
        let script = "CREATE TABLE T (id SMALLINT IDENTITY(5, 2) PRIMARY KEY, name VARCHAR(3), \
            day DATE, pay DECIMAL(8, 2), code INT UNIQUE, kind TEXT DEFAULT 'new');
            INSERT INTO T (code) VALUES (8)";
        let id = if names_id { "id" } else { "code" };
        let fields = [(id, Type::Integer), ("name", Type::TEXT), ("day", Type::Date), ("pay", Type::DECIMAL)];
        let mut table = TableBuilder::new(fields.iter().map(|(name, ty)| Field::new(*name, *ty)).collect());
        for (id, name, year, pay) in given {
            let day = time::date(year, year % 12 + 1, year % 28 + 1).unwrap();
            let id = id.map_or(Value::Null, Value::Integer);
            table.push([id, Value::text(name), Value::Date(day), Value::Decimal(pay)]).unwrap();
        }
        table.push([Value::Integer(flaw.parse().unwrap_or(-10)), Value::text(flaw)]).unwrap();
        let (table, at_once) = (table.finish(), database(script));

        let mut one_by_one = database(script);
        let columns = strings(&fields.map(|(name, _)| name));
        let mut insert = one_by_one.prepare_write("T", Write::Insert { columns: &columns }).unwrap();
        let all_fit = (0..table.len()).all(|row| insert.execute(&Vec::from_iter(table.row(row))).is_ok());
        drop(insert);
        if !all_fit {
            one_by_one = database(script);
        }
        prop_assert_eq!(at_once.try_insert_all("T", &table), all_fit);
        let [at_once, one_by_one] = [at_once, one_by_one].map(|database| {
            let next = database.run_script("INSERT INTO T (name) VALUES ('end')");
            let repeated = database.run_script("INSERT INTO T (code) VALUES (8)");
            (next, repeated, rows(&*database, "SELECT * FROM T"), database.row_ids("T"))
        });
        prop_assert_eq!(at_once, one_by_one);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn changing_all_at_once_is_as_changing_one_by_one(
        given in prop::collection::vec(
            (prop::option::weighted(0.9, "[abAé] ?"), prop_oneof![60 => "[0-2]", 1 => "1\\.5"], -1..70_i64),
            1..25,
        ),
        kind in select(&["upsert", "update", "delete"][..]),
        dialect in select(&[SqlDialect::Standard, SqlDialect::SqlServer, SqlDialect::MySql][..]),
        has_index in any::<bool>(),
    ) {
        let script = "CREATE TABLE T (id INT IDENTITY(5, 2) PRIMARY KEY, a VARCHAR(2), b INT, \
                v INT CHECK (v >= 0), twice AS v * 2);
            INSERT INTO T (a, b, v) VALUES ('a', 0, 1), ('b', 1, 1), ('a', 0, 2), (NULL, 2, 3), ('e', 2, 1);
            DELETE FROM T WHERE id = 7";
        let more = "INSERT INTO T (a, b) SELECT 'z', value FROM GENERATE_SERIES(1, 500) AS s (value)";
        let [at_once, one_by_one, untouched] = [(); 3].map(|()| {
            let database = database_in(dialect, script);
            if has_index {
                database.run_script(more).unwrap();
                let delete = Write::Delete { keys: &strings(&["a", "b"]) };
                database.prepare_write("T", delete).unwrap().execute(&[Value::text("y"), Value::Integer(0)]).unwrap();
            }
            database
        });
        let fields = [("v", Type::Integer), ("a", Type::TEXT), ("b", Type::DECIMAL)];
        let mut all = TableBuilder::new(fields.iter().map(|(name, ty)| Field::new(*name, *ty)).collect());
        for (a, b, v) in given {
            all.push([Value::Integer(v), a.map_or(Value::Null, Value::text), Value::text(b)]).unwrap();
        }
        let all = all.finish();
        let part = |at: &[usize]| {
            let schema = Schema::from_iter(at.iter().map(|at| all.schema()[*at].clone()));
            Table::new(schema, all.columns_at(at), all.len())
        };
        let (names, keys, values) = (strings(&["v", "a", "b"]), part(&[1, 2]), part(&[0]));
        let update = Write::Update { columns: &names[..1], keys: &names[1..] };
        let (write, batch) = match kind {
            "upsert" => (update, Batch::Upsert { keys, values, new: all.clone() }),
            "update" => (update, Batch::Update { keys, values }),
            _ => (Write::Delete { keys: &names[1..] }, Batch::Delete { keys }),
        };
        prop_assert!(at_once.can_write_all("T", write));

        let mut change = one_by_one.prepare_write("T", write).unwrap();
        let mut insert = one_by_one.prepare_write("T", Write::Insert { columns: &names }).unwrap();
        let plain = (0..all.len()).map(|row| {
            let values = Vec::from_iter(all.row(row));
            match change.execute(&values[usize::from(kind == "delete")..]).ok()? {
                0 if kind == "upsert" => insert.execute(&values).ok().map(|_| (0, insert.identity())),
                found => Some((found as u32, change.identity())),
            }
        });
        let plain: Option<Vec<_>> = plain.collect();
        let want = match at_once.write_all("T", &batch) {
            Ok(written) => {
                let identities = written.identities.iter().map(Value::into_owned);
                prop_assert_eq!(Some(Vec::from_iter(written.found.iter().copied().zip(identities))), plain);
                &one_by_one
            }
            Err(error) => {
                prop_assert!(plain.is_none() || error.message.contains("another key"), "{error}");
                &untouched
            }
        };
        let [got, want] = [&at_once, want].map(|database| {
            database.run_script("INSERT INTO T (a) VALUES ('.')").unwrap();
            (rows(&**database, "SELECT * FROM T"), database.row_ids("T"))
        });
        prop_assert_eq!(got, want);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_moving_median_is_that_of_each_frame(
        numbers in prop::collection::vec("NULL|[0-9]|1[0-9]", 1..40),
        (from, rows) in (-6..3_i32, 0..9_i32),
    ) {
        let given = (0..).zip(&numbers).map(|(id, n): (i32, _)| format!("({}, {}, {n})", id / 2, id % 2));
        let database = database(&format!(
            "CREATE TABLE T (id INT, k INT, n INT); INSERT INTO T VALUES {}",
            Vec::from_iter(given).join(", ")
        ));
        let [start, end] = [from, from + rows].map(|by| format!("{} {}", by.abs(), if by < 0 { "PRECEDING" } else { "FOLLOWING" }));
        let moving = format!("MEDIAN(n) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN {start} AND {end})");
        let plain = format!("(SELECT MEDIAN(n) FROM T b WHERE b.k = T.k AND b.id - T.id BETWEEN {from} AND {from} + {rows})");
        let [moving, plain] = [moving, plain].map(|it| crate::rows(&*database, &format!("SELECT {it} FROM T ORDER BY k, id")));
        prop_assert_eq!(moving, plain);
    }
}

#[test]
fn a_long_case_compares_as_a_short_one_does() {
    let words = "a,A,a ,é,e,b,B ,c,d,É,f,g"
        .split(',')
        .map(|it| format!("'{it}'"));
    let (words, mut answers) = (Vec::from_iter(words), Vec::new());
    let script = format!(
        "CREATE TABLE T (w VARCHAR(5)); INSERT INTO T VALUES (NULL), ('z'), ({})",
        words.join("), (")
    );
    for dialect in SqlDialect::ALL {
        let arms = String::from_iter(
            (0..)
                .zip(&words[1..])
                .map(|(n, it): (u8, _)| format!("WHEN w = {it} THEN {n} ")),
        );
        let database = database_in(dialect, &script);
        // An arm of another shape makes it try each in turn.
        let [long, plain] = ["", "WHEN w <> w THEN 0"]
            .map(|more| rows(&*database, &format!("SELECT CASE {arms} {more} END FROM T")));
        assert_eq!(long, plain, "{}", dialect.key());
        answers.push(long);
    }
    assert!(answers.iter().any(|it| *it != answers[0]));
}
