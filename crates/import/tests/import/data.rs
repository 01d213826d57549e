//! The data that an import finds or makes up, whatever the tool.

use rowplay_import::{Imported, with_scripts};

use crate::{imported, pdi::transformation, project, rows, stored};

/// A Table input for each query, named `a`, `b` and so on.
fn reading(kind: &str, queries: &[&str], script: &str) -> Imported {
    let step = |(sql, name): (&&str, char)| {
        format!(
            "name={name} type=TableInput connection=db sql={}",
            sql.replace(' ', "~")
        )
    };
    let steps = Vec::from_iter(queries.iter().zip('a'..).map(step));
    let xml = transformation(
        "",
        &Vec::from_iter(steps.iter().map(String::as_str)),
        &format!("connection{{ name=db type={kind} }}"),
    );
    imported(&[("a.ktr", &xml), ("a.sql", script)])
}

#[test]
fn a_table_is_one_with_or_without_its_schema() {
    let queries = [
        "SELECT total FROM Chinook.Invoice",
        "SELECT city FROM Invoice",
    ];
    let count = |kind| {
        reading(kind, &queries, "")
            .pipeline
            .to_string()
            .matches("CREATE TABLE")
            .count()
    };
    assert_eq!([count("MYSQL"), count("MSSQL")], [1, 2]);
    let script =
        "CREATE TABLE Invoice (total INT, city TEXT); INSERT INTO Invoice VALUES (7, 'Bath')";
    let flow = reading("MYSQL", &queries, script);
    assert_eq!(
        [rows(&flow, "a"), rows(&flow, "b")],
        ["total\n7\n", "city\nBath\n"]
    );
}

#[test]
fn a_scripts_rows_stay_out_of_the_pipeline_and_as_they_were() {
    let script = "CREATE TABLE p (id INT IDENTITY PRIMARY KEY, zip VARCHAR(9), twice AS id * 2);
        CREATE TABLE c (p INT REFERENCES p, note VARCHAR(9));
        INSERT INTO p (zip) VALUES ('01234'), ('1.50'); INSERT INTO c VALUES (1, ''), (2, NULL), (2, ' Bath')";
    let flow = reading(
        "MSSQL",
        &[
            "SELECT COUNT(note) n, MAX(note) top_note FROM c",
            "SELECT * FROM p",
        ],
        script,
    );
    let text = flow.pipeline.to_string();
    assert!(!text.contains("01234") && !text.contains("Bath"), "{text}");
    assert_eq!(
        Vec::from_iter(flow.files.iter().map(|it| &it.0)),
        ["c.parquet", "p.csv"]
    );
    assert_eq!(rows(&flow, "a"), "n,top_note\n2,\" Bath\"\n");
    assert_eq!(rows(&flow, "b"), "id,zip,twice\n1,01234,2\n2,1.50,4\n");
}

#[test]
fn a_script_that_reads_the_clock_gets_a_fixed_time() {
    let flow = reading(
        "MSSQL",
        &["SELECT * FROM t"],
        "CREATE TABLE t (made DATETIME); INSERT INTO t VALUES (GETDATE())",
    );
    assert_eq!(stored(&flow, "t"), "made\n2024-06-03 09:00:00\n");
}

#[test]
fn made_up_text_fits_a_table_that_a_script_leaves_empty() {
    let flow = reading(
        "MSSQL",
        &["SELECT * FROM t"],
        "CREATE TABLE t (DayName VARCHAR(2))",
    );
    assert_eq!(stored(&flow, "t"), "DayName\nA\nB\nC\nD\nE\nF\n");
}

#[test]
fn made_up_texts_are_shortened_until_they_fit_together() {
    let read = "name=a type=TableInput connection=db sql=SELECT~family_name_prefix||family_name_suffix~AS~whole~FROM~people";
    let xml = transformation(
        "a>b",
        &[read, "name=b type=TableOutput connection=db table=t"],
        "",
    );
    let flow = imported(&[
        ("a.ktr", &xml),
        ("a.sql", "CREATE TABLE t (whole VARCHAR(20))"),
    ]);
    assert!(flow.pipeline.to_string().contains("VARCHAR(20)"));
    assert_eq!(stored(&flow, "t").lines().count(), 1 + 6);
}

#[test]
fn a_script_that_comes_later_replaces_made_up_tables() {
    let queries = [
        "SELECT town FROM shops",
        "SELECT town FROM depots",
        "SELECT town FROM ports",
    ];
    let before = reading("POSTGRESQL", &queries, "");
    let script = "CREATE TABLE shops (id INT, town TEXT); INSERT INTO shops VALUES (1, 'Bath'); CREATE TABLE depots (town TEXT, size INT)";
    let after = with_scripts(&before.pipeline, &project(&[("later.sql", script)])).unwrap();
    assert_eq!(rows(&after, "a"), "town\nBath\n");
    assert!(stored(&after, "depots").starts_with("town,size\ntown 1,\n"));
    assert_eq!(rows(&after, "c"), rows(&before, "c"));
    assert!(!after.pipeline.to_string().contains("Bath"));
    assert!(
        with_scripts(
            &before.pipeline,
            &project(&[("other.sql", "CREATE TABLE x (a INT)")])
        )
        .is_err()
    );
}
