//! Work is counted, not timed: the stopwatch is looked at once in about a thousand rows.

use std::{cell::Cell, rc::Rc};

use rowplay_engine::database::{Database, Write};
use rowplay_model::SqlDialect;
use rowplay_table::{Type, Value};

use crate::{rows, strings};

const SCRIPT: &str = "
    CREATE TABLE T (id INT PRIMARY KEY, code INT, kind TEXT, day DATE, n INT);
    INSERT INTO T WITH c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 5000)
      SELECT i, 5001 - i, 'same', DATE '2000-01-01' + i, 0 FROM c;
    CREATE TABLE U AS SELECT code AS other, id FROM T;
    CREATE VIEW V AS SELECT code AS c, kind FROM T";

/// With the count of its looks at the stopwatch.
fn counted() -> (Box<dyn Database>, Rc<Cell<usize>>) {
    let looks = Rc::new(Cell::new(0));
    let counter = looks.clone();
    let stopwatch = Rc::new(move || {
        counter.set(counter.get() + 1);
        0.0
    });
    let database = rowplay_sql::open(stopwatch, Default::default()).unwrap();
    database.run_script(SCRIPT).unwrap();
    (database, looks)
}

/// Does the work for 500 keys, which must cost less than scanning the table 50 times.
#[track_caller]
fn assert_seeks(what: &str, work: impl Fn(&dyn Database, i64)) {
    let (database, looks) = counted();
    looks.set(0);
    database
        .query("SELECT n FROM T WHERE code + 0 = 1")
        .unwrap();
    let scan = looks.replace(0);
    (1..=500).for_each(|key| work(&*database, key));
    assert!(
        looks.get() < 50 * scan,
        "{what} took {} looks, and a scan takes {scan}",
        looks.get()
    );
}

#[test]
fn a_query_for_each_row_uses_an_index() {
    for sql in [
        "SELECT * FROM T WHERE id = @",
        "SELECT * FROM T WHERE code = @",
        "SELECT * FROM T WHERE kind = 'same' AND '@' = code ORDER BY day",
        "SELECT * FROM T WHERE code IN (@, -1)",
        "SELECT * FROM T WHERE code = @ OR day = '1999-01-01'",
        "SELECT COUNT(*) FROM T WHERE code BETWEEN @ AND @",
        "SELECT MIN(code) FROM T WHERE code >= @",
        "SELECT TOP 1 * FROM T WHERE id < 5001 - @ ORDER BY id DESC",
        "SELECT * FROM V WHERE c = @",
        "SELECT * FROM T WHERE id >= 4000 + @ AND code > 1000 - @",
        "SELECT * FROM T JOIN U ON other = code WHERE U.id = @",
        "SELECT * FROM U LEFT JOIN T ON other = code WHERE U.id = @",
    ] {
        assert_seeks(sql, |database, key| {
            let mut count = 0;
            let sink = &mut |_: &[Value]| {
                count += 1;
                Ok(())
            };
            database
                .for_each_row(&sql.replace('@', &key.to_string()), 9, sink)
                .unwrap();
            assert_eq!(count, 1, "{sql}");
        });
    }
}

#[test]
fn a_change_for_each_row_uses_an_index() {
    for sql in [
        "UPDATE T SET n = 1 WHERE code = ?",
        "DELETE FROM T WHERE kind = 'same' AND code = ?",
        "UPDATE T SET n = (SELECT id FROM U WHERE other = code) WHERE id = ?",
        "MERGE T USING (SELECT ? AS c) s ON code = c WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (0)",
    ] {
        assert_seeks(sql, |database, key| {
            assert_eq!(
                database
                    .prepare(sql)
                    .unwrap()
                    .execute(&[Value::Integer(key)]),
                Ok(1)
            )
        });
    }
    assert_seeks("a delete by key", |database, key| {
        let mut delete = database
            .prepare_write(
                "T",
                Write::Delete {
                    keys: &strings(&["code"]),
                },
            )
            .unwrap();
        assert_eq!(delete.execute(&[Value::Integer(key)]), Ok(1));
    });
}

#[test]
fn an_index_leaves_the_order_of_rows_alone() {
    let database = crate::database(SCRIPT);
    let queries = [
        "SELECT code FROM T WHERE code < 4",
        "SELECT DISTINCT code FROM T WHERE code < 4",
        "SELECT c FROM V WHERE c < 4",
    ];
    database
        .for_each_row(queries[0], 1, &mut |row| {
            if row == [Value::Integer(3)] {
                Ok(())
            } else {
                Err("out of order".into())
            }
        })
        .unwrap();
    for sql in queries {
        assert_eq!(rows(&*database, sql), "3; 2; 1");
    }
}

/// Trying every pair of rows would take thousands of looks.
#[test]
fn no_query_tries_every_pair() {
    let chained = (1..=13).map(|n| {
        format!(
            "c{n} AS (SELECT a.id FROM c{0} a JOIN c{0} b ON a.id = b.id)",
            n - 1
        )
    });
    let chained = Vec::from_iter(chained).join(", ");
    let chained = format!("WITH c0 AS (SELECT id FROM T), {chained} SELECT id FROM c13");
    let (database, looks) = counted();
    for (sql, count) in [
        (&*chained, 5000),
        ("SELECT 1 FROM T JOIN U ON code + 1 = other * 2", 2500),
        ("SELECT 1 FROM T FULL JOIN U ON code = other + 100", 5100),
        (
            "SELECT 1 FROM T JOIN U ON code BETWEEN other AND other + 1",
            9999,
        ),
        (
            "SELECT 1 FROM T JOIN U ON code = other OR T.id = U.id",
            5000,
        ),
        (
            "SELECT 1 FROM T WHERE EXISTS (SELECT 1 FROM U WHERE other > code)",
            4999,
        ),
        (
            "SELECT 1 FROM T WHERE code NOT IN (SELECT other + 7 FROM U)",
            7,
        ),
        (
            "SELECT 1 FROM T WHERE id = (SELECT MAX(id) FROM U WHERE other = code)",
            5000,
        ),
        (
            "SELECT 1 FROM T WHERE (SELECT SUM(other) FROM U WHERE U.id <= T.id) > 5000",
            4999,
        ),
        (
            "SELECT 1 FROM T WHERE code + 1 = (SELECT TOP 1 other FROM U WHERE U.id < T.id ORDER BY U.id DESC)",
            4999,
        ),
        (
            "SELECT 1 FROM T JOIN U ON code >= other AND (code <= other + 1 OR U.id IS NULL)",
            9999,
        ),
        (
            "SELECT 1 FROM T JOIN T b ON T.kind = b.kind AND (T.id = b.id OR T.id = b.code)",
            10_000,
        ),
        (
            "SELECT 1 FROM T LEFT JOIN T b ON b.kind = T.kind AND b.day > T.day WHERE b.id IS NULL",
            1,
        ),
        (
            "SELECT 1 FROM T WHERE 3 > (SELECT COUNT(DISTINCT other) FROM U WHERE other > code)",
            3,
        ),
        (
            "SELECT 1 FROM T CROSS APPLY (SELECT TOP 3 other FROM U WHERE U.id < T.id ORDER BY other) a",
            14_994,
        ),
        (
            "SELECT 1 FROM T WHERE (id, NULLIF(n, 0)) NOT IN (SELECT id + 7, other FROM U)",
            7,
        ),
        (
            "SELECT DISTINCT MEDIAN(code) OVER (ORDER BY id) FROM T",
            5000,
        ),
        ("SELECT 1 FROM T JOIN U ON code - other = 2", 4998),
        (
            "SELECT 1 FROM T JOIN T b ON ABS(T.day - b.day) * 24 < 1",
            5000,
        ),
        (
            "SELECT 1 FROM T LEFT JOIN U ON n = 0 AND code <= other + 1 AND code + 1 >= other",
            14_998,
        ),
        (
            "SELECT 1 FROM T JOIN U ON code <= other + 1 AND code + 1 >= other AND ABS(T.id - U.id) < 9000",
            14_998,
        ),
        (
            "SELECT 1 FROM T WHERE EXISTS (SELECT 1 FROM T b WHERE b.kind LIKE T.kind || '%' AND b.id <> T.id)",
            5000,
        ),
        (
            "SELECT COUNT(T.id) FROM T LEFT JOIN U ON other >= code AND n = 0 GROUP BY T.id HAVING COUNT(DISTINCT other) < 4",
            3,
        ),
        (
            "SELECT 1 FROM T WHERE id IN (SELECT DISTINCT other FROM U WHERE U.id < T.id)",
            2500,
        ),
        (
            "SELECT 1 FROM T JOIN U ON T.id < U.id AND ABS(code - other) < 2",
            4999,
        ),
        (
            "SELECT 1 FROM T JOIN T b ON DATEDIFF(day, T.day, b.day) BETWEEN 1 AND 2",
            9997,
        ),
        ("SELECT 1 FROM T JOIN T b ON ABS(T.day - b.day) < 1", 5000),
        (
            "SELECT 1 FROM T JOIN U ON 'n' || code || '.' LIKE '%n' || other || '._%'",
            0,
        ),
        (
            "SELECT 1 FROM T JOIN U ON 'N' || code || '.' ILIKE 'n' || other || '.%'",
            5000,
        ),
        (
            "SELECT 1 FROM T JOIN U ON other <= code GROUP BY T.id HAVING COUNT(*) > 10",
            4990,
        ),
        (
            "SELECT 1 FROM T WHERE (SELECT MAX(other) FROM U WHERE U.id <> T.id) < 5000",
            1,
        ),
        (
            "SELECT 1 FROM T WHERE (SELECT COUNT(*) FROM T b WHERE b.n < T.n OR b.n = T.n AND b.id < T.id) < 3",
            3,
        ),
        (
            "SELECT 1 FROM T WHERE code < ALL (SELECT other FROM U WHERE U.id < T.id)",
            5000,
        ),
        (
            "SELECT 1 FROM T WHERE id IN (SELECT other FROM U WHERE U.id < T.id)",
            2500,
        ),
    ] {
        looks.set(0);
        assert_eq!(database.query(sql).unwrap().len(), count, "{sql}");
        assert!(looks.get() < 400, "{sql} took {} looks", looks.get());
    }
}

/// A condition inside a `CASE` is tried on every pair.
#[test]
fn ranges_give_what_pairs_do() {
    const SETUP: &str = "
        CREATE TABLE E AS SELECT id, NULLIF(id % 7, 3) AS k, id * 0.1e0 AS f,
          TIMESTAMP '2020-01-25' + (id * id % 997) * INTERVAL '71 minutes' AS t
        FROM generate_series(1, 150) g (id)";
    let database = rowplay_sql::open(Rc::new(|| 0.0), SqlDialect::PostgreSql).unwrap();
    database.run_script(SETUP).unwrap();
    for (start, condition) in [
        ("(SELECT COUNT(*)", "ABS(b.f - a.f) <= 0.3"),
        (
            "(SELECT COUNT(*)",
            "b.t - a.t < INTERVAL '30 hours' AND b.t > a.t",
        ),
        (
            "(SELECT SUM(id)",
            "ABS(EXTRACT(EPOCH FROM a.t - b.t)) / 60 < 500",
        ),
        (
            "(SELECT SUM(id)",
            "ABS(EXTRACT(EPOCH FROM a.t - b.t) / 60) < 500",
        ),
        ("(SELECT SUM(id)", "EXTRACT(HOUR FROM a.t - b.t) < 5"),
        ("(SELECT SUM(id)", "a.t::date - b.t::date = 1"),
        ("(SELECT SUM(id)", "TIMESTAMPDIFF(month, b.t, a.t) = 0"),
        ("(SELECT SUM(id)", "DATEDIFF(week, a.t, b.t) >= a.k"),
        ("(SELECT SUM(id)", "b.k <> 0 AND 12 / b.k - a.k > 0"),
        (
            "(SELECT SUM(1200 / (b.id - 150))",
            "a.id - b.id BETWEEN 1 AND 3",
        ),
        (
            "(SELECT COUNT(*)",
            "b.id = a.id + 1 AND b.id <> 1200 / (a.id - 150)",
        ),
        ("(SELECT MAX(ROUND(10, k))::text", "b.t <= a.t"),
        (
            "id IN (SELECT id",
            "b.id = a.id + 1 AND b.id > 1200 / (a.id - 150)",
        ),
        ("id - 1 IN (SELECT DISTINCT ON (id % 2) id", "b.id < a.id"),
        ("k > ALL (SELECT k", "b.id BETWEEN a.id - 2 AND a.id - 1"),
        ("k <> ANY (SELECT k", "b.id - a.id = 7"),
        ("k = ALL (SELECT k", "b.id % 7 = a.id % 7 AND b.id <> a.id"),
    ] {
        let tried = format!("CASE WHEN {condition} THEN TRUE END");
        let [quick, plain] = [condition, &tried].map(|it| {
            rows(
                &*database,
                &format!("SELECT {start} FROM E b WHERE {it}) FROM E a"),
            )
        });
        assert_eq!(quick, plain, "{condition}");
    }
}

#[test]
fn a_prepared_query_with_a_limit_reads_only_that_far() {
    let (database, looks) = counted();
    let sql = "SELECT id FROM T WHERE code <= ? ORDER BY code DESC";
    let query = database.prepare_query(sql, &[Type::Integer], 1).unwrap();
    looks.set(0);
    for code in 4001..=5000 {
        let found = query.rows(&[Value::Integer(code)]).unwrap();
        assert_eq!(
            Vec::from_iter(found.column(0).iter()),
            [Value::Integer(5001 - code)]
        );
    }
    assert!(looks.get() < 2000, "{} looks", looks.get());
}

#[test]
fn a_grouped_join_adds_and_chooses_as_its_pairs_do() {
    const SETUP: &str = "
        CREATE TABLE E AS SELECT value AS id, value * 0.1e0 - 7 AS f, IIF(value = 1, 'a', 'A') AS s
        FROM GENERATE_SERIES(1, 150)";
    let database = rowplay_sql::open(Rc::new(|| 0.0), SqlDialect::SqlServer).unwrap();
    database.run_script(SETUP).unwrap();
    for value in ["SUM(b.f)", "MAX(b.s)"] {
        let [quick, plain] = ["-b.id <= -a.id", "IIF(b.id >= a.id, 1, 0) = 1"].map(|on| {
            rows(
                &*database,
                &format!("SELECT {value} FROM E a JOIN E b ON {on} GROUP BY a.id"),
            )
        });
        assert_eq!(quick, plain, "{value}");
    }
}
