//! Where PowerCenter's rows are not the ones that a step gives by default.

use super::{
    export::{Export, settings},
    stored,
};

#[test]
fn groups_are_sorted_and_sums_are_of_doubles() {
    let ports = [
        r#"io K string(1) | EXPRESSIONTYPE="GROUPBY""#,
        "i N decimal",
        "o TOTAL decimal = SUM(N)",
    ];
    let export = |options| {
        Export::default()
            .file("sales", &["K string(1)", "N decimal"])
            .add("Aggregator", "agg", &ports, options)
            .table("T", &["K varchar2(1)", "TOTAL decimal(30,9)"])
            .link("SQ_sales", "agg", "K N")
            .link("agg", "T", "K TOTAL")
            .xml()
    };
    // As doubles, 100000000.1 - 100000000 is 0.09999999403953552. Fields past the last are ignored.
    let files = [(
        "sales.csv",
        "k,n\n,1\nb,100000000.1\nb,-100000000,more\na,2\n",
    )];
    assert_eq!(
        stored(&export(&[]), &files, "T"),
        "K,TOTAL\na,2.000000000\nb,0.099999994\n,1.000000000\n"
    );
    assert!(stored(&export(&[("Sorted Input", "YES")]), &files, "T").starts_with("K,TOTAL\n,1."));
}

#[test]
fn a_dynamic_lookup_tells_new_rows_from_changed_ones() {
    let ports = [
        "o NewLookupRow integer",
        r#"lo SK integer | REF_FIELD="Sequence-ID""#,
        r#"lo CODE integer | REF_FIELD="in_CODE""#,
        r#"lo TOWN string(9) | REF_FIELD="in_TOWN""#,
        "i in_CODE integer",
        "i in_TOWN string(9)",
    ];
    let options = [
        ("Lookup table name", "DIM"),
        ("Lookup condition", "CODE = in_CODE"),
        ("Dynamic Lookup Cache", "YES"),
        ("Insert Else Update", "YES"),
        ("Lookup policy on multiple match", "Report Error"),
    ];
    let export = Export::default()
        .file("moves", &["CODE integer", "TOWN string(9)"])
        .add("Lookup Procedure", "lkp", &ports, &options)
        .table(
            "T",
            &[
                "FLAG integer",
                "SK integer",
                "CODE integer",
                "TOWN varchar2(9)",
            ],
        )
        .link("SQ_moves", "lkp", "CODE>in_CODE TOWN>in_TOWN")
        .link("lkp", "T", "NewLookupRow>FLAG SK CODE TOWN");
    let files = [
        ("moves.csv", "a,b\n1,Bath\n2,York\n2,York\n2,Hull\n1,Ely\n"),
        (
            "dim.sql",
            "CREATE TABLE DIM (SK INT, CODE INT, TOWN VARCHAR2(9)); INSERT INTO DIM VALUES (40, 1, 'Bath');",
        ),
    ];
    assert_eq!(
        stored(&export.xml(), &files, "T"),
        "FLAG,SK,CODE,TOWN\n0,40,1,Bath\n1,41,2,York\n0,41,2,York\n2,41,2,Hull\n2,40,1,Ely\n"
    );
}

#[test]
fn script_mode_runs_the_file_that_each_row_names() {
    let mode = settings("METADATAEXTENSION", &[("SQL_Mode", "1")]);
    let ports = [
        "i ScriptName string(256)",
        "o ScriptResult string(64)",
        &mode,
    ];
    let export = Export::default()
        .file("list", &["PATH string(99)"])
        .add("SQL Transform", "sql", &ports, &[])
        .table("T", &["RESULT varchar2(9)"])
        .link("SQ_list", "sql", "PATH>ScriptName")
        .link("sql", "T", "ScriptResult>RESULT");
    let files = [
        (
            "list.csv",
            "path\nC:\\in\\Make.txt\n/in/make.txt\nremake.txt\n",
        ),
        (
            "make.txt",
            "CREATE TABLE MADE (A NUMBER);\nINSERT INTO MADE VALUES (5);",
        ),
        ("notes.txt", "Run it once."),
    ];
    assert_eq!(stored(&export.xml(), &files, "MADE"), "A\n5\n");
    assert_eq!(
        stored(&export.xml(), &files, "T"),
        "RESULT\nFAILED\nPASSED\nFAILED\n"
    );
}

#[test]
fn a_lookup_that_names_no_table_reads_one_of_its_own_name() {
    let ports = ["lo CODE integer", "lo TOWN string(9)", "i in_CODE integer"];
    let export = Export::default()
        .file("moves", &["CODE integer"])
        .add(
            "Lookup Procedure",
            "Towns",
            &ports,
            &[("Lookup condition", "CODE = in_CODE")],
        )
        .table("T", &["TOWN varchar2(9)"])
        .link("SQ_moves", "Towns", "CODE>in_CODE")
        .link("Towns", "T", "TOWN");
    let script =
        "CREATE TABLE Towns (CODE INT, TOWN VARCHAR2(9)); INSERT INTO Towns VALUES (1, 'Bath');";
    let files = [("moves.csv", "a\n1\n"), ("towns.sql", script)];
    assert_eq!(stored(&export.xml(), &files, "T"), "TOWN\nBath\n");
}
