use super::{
    PEOPLE,
    export::{Export, folder},
    output, people, result,
};
use crate::{imported, run};

#[test]
fn ports_cut_convert_and_default_as_powercenter_does() {
    let ports = [
        "io NAME string(4)",
        "i in_ID string(3)",
        r#"i PAY decimal(5,0) | DEFAULTVALUE="7""#,
        "i UNLINKED integer",
        "v v_total decimal = v_total + pay",
        "o TOTAL decimal(5,0) = v_total",
        "o CODE integer = in_ID || '5x'",
        "o DAY string(10) = TO_DATE('2020-04-0' || in_ID, 'YYYY-MM-DD')",
        "o GAP integer = ISNULL(UNLINKED) -- always",
        "o IDLE double = 1 / (PAY - 20)",
    ];
    let export = people()
        .add("Expression", "exp", &ports, &[])
        .table(
            "T",
            &[
                "NAME varchar2(9)",
                "TOTAL decimal(6,1)",
                "CODE integer",
                "DAY varchar2(10)",
                "GAP integer",
            ],
        )
        .link("SQ_people", "exp", "NAME ID>in_ID PAY")
        .link("exp", "T", "NAME TOTAL CODE DAY GAP");
    let want = "NAME,TOTAL,CODE,DAY,GAP\nAnn,10.5,15,04/01/2020,1\nBart,30.5,25,04/02/2020,1\nCy,37.5,35,04/03/2020,1\n";
    assert_eq!(result(export, &[]), want);
}

#[test]
fn passive_branches_meet_again_and_keep_their_own_values() {
    let export = people()
        .add(
            "Expression",
            "upper",
            &["i in_NAME string(20)", "o NAME string(20) = UPPER(in_NAME)"],
            &[],
        )
        .add(
            "Expression",
            "lower",
            &["i in_NAME string(20)", "o NAME string(20) = LOWER(in_NAME)"],
            &[],
        )
        .add(
            "Sequence",
            "seq",
            &["o NEXTVAL bigint"],
            &[
                ("Start Value", "0"),
                ("Current Value", "40"),
                ("Increment By", "2"),
            ],
        )
        .table(
            "T",
            &[
                "SK integer",
                "A varchar2(3)",
                "B varchar2(3)",
                "C varchar2(3)",
            ],
        )
        .link("SQ_people", "upper", "NAME>in_NAME")
        .link("SQ_people", "lower", "NAME>in_NAME")
        .link("seq", "T", "NEXTVAL>SK")
        .link("upper", "T", "NAME>A")
        .link("lower", "T", "NAME>B")
        .link("SQ_people", "T", "NAME>C");
    assert_eq!(
        result(export, &[]),
        "SK,A,B,C\n40,ANN,ann,Ann\n42,BAR,bar,Bar\n44,CY,cy,Cy\n"
    );
}

#[test]
fn a_failed_row_is_dropped_and_counted() {
    let export = people()
        .add(
            "Expression",
            "exp",
            &["io ID integer", "o SHARE double = 6 / (ID - 2)"],
            &[],
        )
        .link("SQ_people", "exp", "ID");
    let imported = imported(&[("m.xml", &export.xml()), PEOPLE]);
    assert_eq!(
        crate::rows(&imported, "exp"),
        "ID,NAME,PAY,SHARE\n1,Ann,10.5,-6\n3,Cy,,6\n"
    );
    let diagnostics = run(&imported).report.diagnostics.clone();
    assert!(
        diagnostics
            .iter()
            .any(|it| it.message.contains("dropped 1"))
    );
}

#[test]
fn a_master_outer_join_keeps_the_detail() {
    let ports = [
        "io ID integer",
        "io NAME string(20)",
        "iom ID1 integer",
        "iom NAME1 string(9)",
    ];
    let export = people()
        .file("towns", &["ID integer", "NAME string(9)"])
        .add(
            "Joiner",
            "jnr",
            &ports,
            &[
                ("Join Condition", "ID1 = ID"),
                ("Join Type", "Master Outer Join"),
            ],
        )
        .table("T", &["NAME varchar2(20)", "TOWN varchar2(9)"])
        .link("SQ_people", "jnr", "ID NAME")
        .link("SQ_towns", "jnr", "ID>ID1 NAME>NAME1")
        .link("jnr", "T", "NAME NAME1>TOWN");
    let towns = ("towns.csv", "id,name\n3,Oslo\n9,Lima\n");
    assert_eq!(
        result(export, &[towns]),
        "NAME,TOWN\nAnn,\nBartholomew,\nCy,Oslo\n"
    );
}

#[test]
fn a_router_copies_rows_and_a_union_gathers_them() {
    let router = [
        r#"<GROUP NAME="low" TYPE="OUTPUT" EXPRESSION="ID &lt; 3"/><GROUP NAME="two" TYPE="OUTPUT" EXPRESSION="ID = 2"/>"#,
        r#"<GROUP NAME="DEFAULT1" TYPE="OUTPUT/DEFAULT"/>"#,
        "i ID integer",
        r#"o ID1 integer | GROUP="low" REF_FIELD="ID""#,
        r#"o ID2 integer | GROUP="two" REF_FIELD="ID""#,
        r#"o ID3 integer | GROUP="DEFAULT1" REF_FIELD="ID""#,
    ];
    let pairs: String = (1..4)
        .map(|n| format!(r#"<FIELDDEPENDENCY INPUTFIELD="N{n}" OUTPUTFIELD="N"/>"#))
        .collect();
    let union = [
        "o N integer",
        r#"i N1 integer | GROUP="a""#,
        r#"i N2 integer | GROUP="b""#,
        r#"i N3 integer | GROUP="c""#,
        &pairs,
    ];
    let export = people()
        .add("Router", "rtr", &router, &[])
        .add("Union Transformation", "all", &union, &[])
        .table("T", &["N integer"])
        .link("SQ_people", "rtr", "ID")
        .link("rtr", "all", "ID1>N1 ID2>N2 ID3>N3")
        .link("all", "T", "N");
    assert_eq!(result(export, &[]), "N\n1\n2\n2\n3\n");
}

#[test]
fn sorting_puts_null_last_and_an_aggregator_passes_the_last_row() {
    let sorter = [
        "io ID integer",
        "io NAME string(20)",
        r#"io PAY decimal | ISSORTKEY="YES" SORTDIRECTION="DESCENDING""#,
    ];
    let aggregator = [
        "i ID integer",
        "io NAME string(20)",
        r#"o ODD integer = MOD(ID, 2) | EXPRESSIONTYPE="GROUPBY""#,
        "o N integer = COUNT(*)",
    ];
    let export = people()
        .add("Sorter", "srt", &sorter, &[])
        .add("Aggregator", "agg", &aggregator, &[])
        .table("T", &["ODD integer", "N integer", "NAME varchar2(20)"])
        .link("SQ_people", "srt", "ID NAME PAY")
        .link("srt", "agg", "ID NAME")
        .link("agg", "T", "ODD N NAME");
    assert_eq!(
        result(export, &[]),
        "ODD,N,NAME\n0,1,Bartholomew\n1,2,Ann\n"
    );
}

#[test]
fn a_rank_keeps_so_many_rows() {
    let ports = [
        r#"o RANKINDEX integer | EXPRESSIONTYPE="RANKINDEX""#,
        r#"io PAY decimal | EXPRESSIONTYPE="RANKPORT""#,
    ];
    let export = people()
        .add(
            "Rank",
            "top",
            &ports,
            &[("Top/Bottom", "Top"), ("Number of Ranks", "2")],
        )
        .link("SQ_people", "top", "PAY");
    assert_eq!(
        output(&export, &[PEOPLE], "top"),
        "ID,NAME,PAY,RANKINDEX\n2,Bartholomew,20,1\n1,Ann,10.5,2\n"
    );
}

const GRADES: (&str, &str) = (
    "grades.sql",
    "CREATE TABLE GRADES (LOW INT, GRADE VARCHAR2(4)); INSERT INTO GRADES VALUES (15, 'high'), (0, 'any');",
);

#[test]
fn lookups_turn_their_conditions_round_and_take_arguments_by_port() {
    let options = [
        ("Lookup table name", "GRADES"),
        ("Lookup condition", "LOW <= in_PAY"),
        ("Lookup policy on multiple match", "Use Last Value"),
    ];
    let connected = [
        "l LOW integer",
        r#"lo GRADE string(4) | DEFAULTVALUE="'none'""#,
        "i in_PAY decimal",
    ];
    let called = ["i unused string(1)", "i in_PAY decimal", "lro LOW integer"];
    let export = people()
        .add("Lookup Procedure", "lkp", &connected, &options)
        .add("Lookup Procedure", "lkp_low", &called, &options)
        .add(
            "Expression",
            "exp",
            &["i ID integer", "o LOW integer = :LKP.LKP_LOW('x', ID * 6)"],
            &[],
        )
        .table("T", &["GRADE varchar2(4)", "LOW integer"])
        .link("SQ_people", "lkp", "PAY>in_PAY")
        .link("SQ_people", "exp", "ID")
        .link("lkp", "T", "GRADE")
        .link("exp", "T", "LOW");
    assert_eq!(
        result(export, &[GRADES]),
        "GRADE,LOW\nany,0\nhigh,0\nnone,15\n"
    );
}

#[test]
fn a_query_fills_the_linked_ports_by_position() {
    let query = [(
        "Sql Query",
        "SELECT LOW + 1, UPPER(GRADE) FROM GRADES WHERE LOW > $$floor",
    )];
    let export = Export::default()
        .inside(r#"<MAPPINGVARIABLE NAME="$$floor" DATATYPE="integer" DEFAULTVALUE="5"/>"#)
        .source(
            "GRADES",
            &["SKIPPED date", "LOW integer", "GRADE varchar2(2)"],
            "",
            &query,
        )
        .table("T", &["LOW integer", "GRADE varchar2(9)"])
        .link("SQ_GRADES", "T", "LOW GRADE");
    assert_eq!(result(export, &[GRADES]), "LOW,GRADE\n16,HI\n");
}

#[test]
fn an_update_strategy_decides_what_is_written() {
    let strategy = [(
        "Update Strategy Expression",
        "DECODE(ID, 1, DD_UPDATE, 2, DD_INSERT, DD_DELETE)",
    )];
    let export = people()
        .add(
            "Update Strategy",
            "upd",
            &["io ID integer", "io NAME string(20)"],
            &strategy,
        )
        .table(
            "T",
            &[r#"ID integer | KEYTYPE="PRIMARY KEY""#, "NAME varchar2(4)"],
        )
        .link("SQ_people", "upd", "ID NAME")
        .link("upd", "T", "ID NAME");
    let script = "CREATE TABLE T (ID INT PRIMARY KEY, NAME VARCHAR2(4)); INSERT INTO T VALUES (1, 'old'), (3, 'gone');";
    assert_eq!(
        result(export, &[("t.sql", script)]),
        "ID,NAME\n1,Ann\n2,Bart\n"
    );
}

#[test]
fn a_normalizer_repeats_one_field_or_several() {
    let ports = [
        r#"i A_in1 integer | REF_SOURCE_FIELD="A""#,
        r#"i A_in2 integer | REF_SOURCE_FIELD="A""#,
        r#"i B_in1 string(1) | REF_SOURCE_FIELD="B""#,
        r#"i B_in2 string(2) | REF_SOURCE_FIELD="B""#,
        r#"o A integer | REF_SOURCE_FIELD="A""#,
        r#"o B string(2) | REF_SOURCE_FIELD="B""#,
        r#"ko GK_A bigint | REF_SOURCE_FIELD="A""#,
        r#"co GCID_A integer | REF_SOURCE_FIELD="A""#,
    ];
    let export = |linked| {
        Export::default()
            .file("pair", &["X integer", "Y integer", "NAME string(9)"])
            .add("Normalizer", "nrm", &ports, &[])
            .table(
                "T",
                &[
                    "GK_A integer",
                    "GCID_A integer",
                    "A integer",
                    "B varchar2(2)",
                ],
            )
            .link("SQ_pair", "nrm", "X>A_in1 Y>A_in2 NAME>B_in1 NAME>B_in2")
            .link("nrm", "T", linked)
    };
    let pair = [("pair.csv", "x,y,name\n7,8,Ann\n")];
    assert_eq!(
        result(export("GK_A GCID_A A"), &pair),
        "GK_A,GCID_A,A,B\n1,1,7,\n1,2,8,\n"
    );
    assert_eq!(
        result(export("GK_A GCID_A A B"), &pair),
        "GK_A,GCID_A,A,B\n1,1,7,A\n1,2,8,An\n"
    );
}

#[test]
fn mapplets_and_functions_are_opened_out() {
    let outside = r#"<TRANSFORMATION NAME="mplt" TYPE="Mapplet">
        <TRANSFORMFIELD NAME="N" MAPPLETGROUP="IN" REF_FIELD="N"/>
        <TRANSFORMFIELD NAME="TWICE" MAPPLETGROUP="OUT" REF_FIELD="TWICE"/></TRANSFORMATION>"#;
    let mapplet = Export::default()
        .beside(r#"<EXPRMACRO NAME="double" EXPRESSION="x * 2"><MACROARGUMENT NAME="x" ARGORDER="1"/></EXPRMACRO>"#)
        .inside(outside)
        .add("Input Transformation", "IN", &["o N integer"], &[])
        .add("Expression", "exp", &["i N integer", "o TWICE integer = :UDF.double(:UDF.double(N) + 1)"], &[])
        .add("Output Transformation", "OUT", &["i TWICE integer"], &[])
        .link("IN", "exp", "N")
        .link("exp", "OUT", "TWICE")
        .objects("MAPPLET", "mplt");
    let export = people()
        .beside(&mapplet)
        .instance("Mapplet", "twice", "mplt")
        .table("T", &["ID integer", "TWICE integer"])
        .link("SQ_people", "twice", "ID>N")
        .link("SQ_people", "T", "ID")
        .link("twice", "T", "TWICE");
    assert_eq!(result(export, &[]), "ID,TWICE\n1,6\n2,10\n3,14\n");
    let alone = imported(&[("m.xml", &folder(&mapplet)), ("IN.csv", "N\n5\n")]);
    assert_eq!(crate::rows(&alone, "OUT"), "TWICE\n22\n");
}

#[test]
fn what_cannot_be_run_is_a_placeholder_with_its_ports() {
    let export = people()
        .add(
            "Stored Procedure",
            "sp",
            &["i ID integer", "o SCORE integer"],
            &[("Stored Procedure Name", "RATE")],
        )
        .add(
            "Filter",
            "fil",
            &["io SCORE integer", "io NAME string(20)"],
            &[("Filter Condition", "SCORE > 1")],
        )
        .link("SQ_people", "sp", "ID")
        .link("sp", "fil", "SCORE")
        .link("SQ_people", "fil", "NAME");
    let imported = imported(&[("m.xml", &export.xml()), PEOPLE]);
    assert!(
        imported
            .pipeline
            .to_string()
            .contains("Stored Procedure Name: RATE")
    );
    let report = run(&imported).report.clone();
    assert_eq!(
        report.diagnostics.iter().filter(|it| it.is_error()).count(),
        1
    );
    assert!(report.step("fil").unwrap().was_checked());
}

#[test]
fn circles_and_gaps_still_open() {
    let export = people()
        .beside(r#"<EXPRMACRO NAME="f" EXPRESSION=":UDF.f(x) + :UDF.f(x)"><MACROARGUMENT NAME="x"/></EXPRMACRO>"#)
        .add("Expression", "a", &["io X integer", "io ID integer", "o Y integer = :UDF.f(X)"], &[])
        .add("Expression", "b", &["io X integer"], &[])
        .instance("Filter", "lost", "lost")
        .link("SQ_people", "a", "ID")
        .link("a", "b", "X")
        .link("b", "a", "X")
        .link("b", "lost", "X");
    let text = imported(&[("m.xml", &export.xml())]).pipeline.to_string();
    assert!(
        text.contains("too long") && text.contains("Its definition is not in the export"),
        "{text}"
    );
    let definitions = people().objects("CONFIG", "unused");
    let opened = imported(&[("m.xml", &folder(&definitions))]);
    assert!(crate::rows(&opened, "people").starts_with("ID,NAME,PAY\n"));
}
