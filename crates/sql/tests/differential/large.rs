//! Statements beside SQLite, on tables large enough for the quick ways to be taken: packed keys,
//! sorted ranges, indexes, and subqueries that are answered for all their outer rows at once.

use rowplay_model::SqlDialect;

use crate::engines::{self, Answer, Rowplay, shown};

const STATEMENTS: &[&str] = &[
    "SELECT k, far, COUNT(*), SUM(n), MIN(day), MAX(word) FROM a GROUP BY k, far",
    "SELECT day, COUNT(DISTINCT k), COUNT(DISTINCT word) FROM a GROUP BY day",
    "SELECT id, ROW_NUMBER() OVER (ORDER BY k DESC, day, far DESC, id) FROM a",
    "SELECT id, RANK() OVER (PARTITION BY word ORDER BY n DESC, k) FROM a",
    "SELECT id FROM a ORDER BY n DESC, id LIMIT 40 OFFSET 7",
    "SELECT k, day FROM a UNION SELECT k, day FROM b",
    "SELECT far, word FROM a EXCEPT SELECT far, word FROM b",
    "SELECT id, word || '-' || id, 'x' || word FROM a",
    "SELECT a.id, b.id FROM a JOIN b ON a.n = b.id",
    "SELECT a.id, b.id FROM a JOIN b ON a.far = b.far AND a.k = b.k + 9",
    "SELECT a.id, b.id FROM a FULL JOIN b ON a.day = b.day AND a.n > b.n",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.n BETWEEN b.n AND b.n + b.k",
    "SELECT a.id, b.id FROM a JOIN b ON a.n <= b.n + 2 AND b.n <= a.n + a.k",
    "SELECT a.id, b.id FROM a JOIN b ON a.n = b.n OR a.id = b.id + 5",
    "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.n > a.n + 400)",
    "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.day = a.day AND b.k <> a.k)",
    "SELECT id FROM a WHERE n NOT IN (SELECT n FROM b WHERE b.k = a.k)",
    "SELECT id, (SELECT SUM(n) FROM b WHERE b.day <= a.day) FROM a",
    "SELECT id, (SELECT COUNT(*) FROM b WHERE b.k = a.k AND b.n < a.n) FROM a",
    "SELECT id, (SELECT MAX(word) FROM b WHERE b.n > a.n AND b.n <= a.n + 9) FROM a",
    "SELECT id, (SELECT SUM(b.n * a.k) FROM b WHERE b.n < a.n) FROM a",
    "SELECT id, (SELECT id FROM b WHERE b.k = a.k AND b.day < a.day ORDER BY day DESC, id LIMIT 1) FROM a",
    "SELECT id, (SELECT id FROM b WHERE b.n >= a.n ORDER BY word, id LIMIT 1) FROM a",
    "SELECT id, (SELECT id FROM b WHERE b.n >= a.n ORDER BY n, id LIMIT 1 OFFSET 1) FROM a",
    "SELECT id, CASE k WHEN 0 THEN n + 0 WHEN 1 THEN n + 1 WHEN 2 THEN n + 2 WHEN 3 THEN n + 3 WHEN 4 THEN n + 4 WHEN 5 THEN n + 5 WHEN 6 THEN n + 6 WHEN 7 THEN n + 7 WHEN 0 THEN n + 8 WHEN 1 THEN n + 9 ELSE id END FROM a",
    "SELECT id, CASE word WHEN '' THEN 0 WHEN 'x' THEN 1 WHEN 'Y' THEN 2 WHEN 'ab ' THEN 3 WHEN 'ab x' THEN 4 WHEN 'ab Y' THEN 5 WHEN 'ab ab ' THEN 6 WHEN 'ab ab x' THEN 7 WHEN 'ab ab Y' THEN 8 WHEN 'ab ab ab ' THEN 9 END FROM a",
    "SELECT id, k = -2 OR k = -1 OR k = 0 OR k = 1 OR k = 2 OR k = 3 OR k = 4 OR k = 5 OR k = 6 OR k = 7 FROM a",
    "SELECT id, (k, n) NOT IN ((0, 0), (1, 31), (2, 62), (3, 93), (0, 124), (1, 155), (2, 186), (3, 217), (0, 248), (1, 279)) FROM a",
    "SELECT id, COALESCE(k, n, far), k > 0 AND n < 250 OR day < '2020-01-01' FROM a",
    "SELECT id, (k, day) IN (SELECT k, day FROM b WHERE n < 60) FROM a",
    "SELECT id, (n, far, word) IN (SELECT n, far, word FROM b WHERE b.k = a.k) FROM a",
    "SELECT a.id, b.id FROM a JOIN b ON a.n >= b.n AND (a.n < b.n + b.k OR b.k IS NULL)",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.far * 0 = b.far * 0 AND (a.id = b.n OR a.day = b.day)",
    "SELECT a.id, b.k FROM a LEFT JOIN b ON a.k = b.k AND b.day > a.day WHERE b.day IS NULL",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND b.day > a.day WHERE b.n IS NULL",
    "SELECT id, (SELECT COUNT(DISTINCT day) FROM b WHERE b.k = a.k AND b.day >= a.day) FROM a",
    "SELECT id, (SELECT SUM(n) + COUNT(DISTINCT k) FROM b WHERE b.id = a.id - 9) FROM a",
    "SELECT id, (SELECT id FROM b WHERE b.id / 3 = a.id ORDER BY n, id LIMIT 1) FROM a",
    "SELECT id, (SELECT SUM(DISTINCT k) FROM b WHERE b.n < a.n) FROM a",
    "SELECT id, (SELECT SUM(id) FROM (SELECT id FROM b WHERE b.n >= a.n ORDER BY word, id LIMIT 4) f) FROM a",
    "SELECT a.id, b.id FROM a JOIN b ON ABS(a.n - b.n) < 3",
    "SELECT a.id, b.id FROM a JOIN b ON a.id < b.id AND ABS(b.n - a.n) <= a.k",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON ABS(b.n * 0.5 - a.n) < b.k",
    "SELECT a.id, b.id FROM a FULL JOIN b ON ABS(a.n - b.n) = 2",
    "SELECT a.id, b.id FROM a JOIN b ON ABS(a.n - b.n) > 480",
    "SELECT a.id, b.id FROM a JOIN b ON a.n - b.n = 7 AND a.k = b.k",
    "SELECT a.id, b.id FROM a JOIN b ON (a.n + b.n) / 3 = 40",
    "SELECT a.id, b.id FROM a JOIN b ON 2 * (b.n - a.n) BETWEEN -3 AND a.k",
    "SELECT a.id, b.id FROM a JOIN b ON (b.n - a.n) * -2 > 900",
    "SELECT a.id, b.id FROM a JOIN b ON b.n - (a.n - b.k) = 0 OR ABS(a.id - b.id) < 1",
    "SELECT a.id, b.id FROM a JOIN b ON a.word || a.n LIKE 'ab %' || b.n",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON 'n' || b.id LIKE 'n' || a.n || '%'",
    "SELECT a.id, b.id FROM a JOIN b ON a.word || a.n LIKE '%x_' || b.k || '%' AND a.id > b.id",
    "SELECT a.id, b.id FROM a JOIN b ON a.n || '%' LIKE b.n || '!%' ESCAPE '!'",
    "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE '-' || a.n LIKE '%' || b.id || '_')",
    "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE ABS(b.n - a.n) < 1)",
    "SELECT id, (SELECT COUNT(DISTINCT n) FROM b WHERE ABS(b.n - a.n) <= 20) FROM a",
    "SELECT id, (SELECT SUM(n) FROM b WHERE b.n BETWEEN a.n AND a.id) FROM a",
    "SELECT id, (SELECT SUM(n) FROM b WHERE b.k = a.k AND b.id <> a.id) FROM a",
    "SELECT id, (SELECT MAX(day) || COUNT(DISTINCT k) FROM b WHERE b.word <> a.word) FROM a",
    "SELECT id, (SELECT COUNT(*) FROM b WHERE b.day < a.day OR b.day = a.day AND b.id <= a.id) FROM a",
    "SELECT id, (SELECT COUNT(*) FROM b WHERE b.day <= a.day OR b.day = a.day AND b.id <= a.id) FROM a",
    "SELECT id, (SELECT id FROM b WHERE b.k <> a.k ORDER BY n DESC, id LIMIT 1) FROM a",
    "SELECT id, k IN (SELECT k FROM b WHERE b.id < a.n / 20) FROM a",
    "SELECT id, word NOT IN (SELECT DISTINCT word || '' FROM b WHERE b.k = a.k AND b.id <> a.id) FROM a",
    "SELECT id, n IN (SELECT id + 1 FROM b WHERE b.day > a.day) FROM a",
    "SELECT a.id, COUNT(*), SUM(b.n), MIN(b.word), MAX(a.word) FROM a JOIN b ON b.day <= a.day GROUP BY a.id",
    "SELECT b.k, COUNT(a.n), SUM(a.n) FROM a JOIN b ON a.n BETWEEN b.id AND b.n GROUP BY b.k",
    "SELECT a.word, COUNT(*), COUNT(b.id), SUM(COALESCE(b.k, 5)) FROM a LEFT JOIN b ON b.k = a.k AND b.n > a.n GROUP BY a.word",
    "SELECT COUNT(*), MIN(a.n), SUM(b.k) FROM a JOIN b ON a.k <> b.k",
    "SELECT COUNT(*), MIN(a.n), SUM(b.k) FROM a JOIN b ON a.n > b.n + 9000",
    "SELECT a.k, SUM(a.n), SUM(a.k * b.k) FROM a JOIN b ON a.n < b.n GROUP BY a.k",
    "SELECT a.id, COUNT(DISTINCT b.n), COUNT(a.k) FROM a LEFT JOIN b ON b.k = a.k AND b.n >= a.n AND a.far > 0 GROUP BY a.id",
    "SELECT a.k, COUNT(DISTINCT b.n) FROM a JOIN b ON b.n >= a.n GROUP BY a.k",
    "SELECT b.k, COUNT(b.word), COUNT(*) FROM a JOIN b ON b.n >= a.n GROUP BY b.k",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = 1 AND a.n <= b.n + 2 AND b.n <= a.n + a.k",
    "SELECT a.id, b.id FROM a FULL JOIN b ON a.k > 1 AND b.k < 5 AND a.n = b.n",
    "SELECT a.id, b.id FROM a JOIN b ON ROUND(ABS(a.n - b.n) * 0.3) <= 1",
    "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.word LIKE a.word || '%' AND b.id > a.id)",
    "UPDATE a SET n = (SELECT MIN(n) FROM b WHERE b.word = a.word AND b.id > a.id) WHERE k < 3",
    "DELETE FROM a WHERE far IN (SELECT far FROM b WHERE k = 1) OR id IN (3, 5)",
    "SELECT * FROM a",
    "SELECT * FROM a WHERE id IN (SELECT n FROM b WHERE id < 4)",
];

/// Any column but `id` may be NULL, and the keys of two tables overlap only in part.
fn table(name: &str, rows: i64, random: &mut fastrand::Rng) -> String {
    let shift = random.i64(0..4);
    let row = |id| {
        let year = 2019 + random.i64(0..2) + shift / 3;
        let ending = ["", "x", "Y"][random.usize(..3)];
        let cells = [
            (random.i64(-4..9) + shift).to_string(),
            (random.i64(0..500) - 40 * shift).to_string(),
            (random.i64(-20..20) * 1_000_000_007).to_string(),
            format!("'{year}-{}-{:02}'", random.u8(10..13), random.u8(1..31)),
            format!("'{}{ending}'", "ab ".repeat(random.usize(0..8))),
        ];
        let cells = cells.map(|cell| {
            if random.u8(..12) == 0 {
                "NULL".into()
            } else {
                cell
            }
        });
        format!("({id}, {})", cells.join(", "))
    };
    let rows = Vec::from_iter((0..rows).map(row));
    format!("INSERT INTO {name} VALUES {}", rows.join(", "))
}

#[test]
fn sqlite() {
    let sorted = |answer: Answer| {
        let mut rows = answer.unwrap();
        rows.sort();
        Ok(rows)
    };
    for seed in 0..2 {
        let (mut random, mut all) = (fastrand::Rng::with_seed(seed), Vec::new());
        for (name, rows) in [("a", 600), ("b", 250)] {
            all.push(format!(
                "CREATE TABLE {name} (id INT PRIMARY KEY, k INT, n INT, far BIGINT, day DATE, word TEXT)"
            ));
            all.push(table(name, rows, &mut random));
        }
        all.extend(STATEMENTS.iter().map(|sql| sql.to_string()));
        // By the end of a walk through a table, it has an index, and that is out of date.
        for step in 0..120 {
            let n = random.i64(-50..500);
            all.push(format!(
                "SELECT MIN(n) FROM a WHERE n > {n} AND k > {}",
                step % 9
            ));
            all.push(format!(
                "SELECT id FROM a WHERE n <= {n} ORDER BY n DESC, id LIMIT 3"
            ));
            if step % 8 == 0 {
                all.push(format!("UPDATE a SET n = {n} + 1 WHERE id = {step}"));
                all.push(format!("DELETE FROM a WHERE n = {n}"));
            }
        }
        let rowplay = Rowplay::open(SqlDialect::Standard);
        for (sql, theirs) in all.iter().zip(engines::sqlite(&all)) {
            let (ours, theirs) = (sorted(rowplay.answer(sql)), sorted(theirs));
            assert!(
                ours == theirs,
                "{sql}\n{}\n{}",
                shown(&ours),
                shown(&theirs)
            );
        }
    }
}
