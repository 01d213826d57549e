use super::xml::*;
use crate::{imported, rows, run};

pub fn load(components: &[String], paths: &[(&str, &str)]) -> rowplay_import::Imported {
    imported(&[("a.dtsx", &package(&[&flow("Flow", components, paths)]))])
}

pub fn pets() -> String {
    let values = "VALUES (1, 'cat', 4), (2, 'Dog', NULL), (3, 'cat', 8)";
    let sql = format!("SELECT * FROM ({values}) v(ID, Kind, Kilos)");
    query("Pets", &sql, &["ID i4", "Kind wstr", "Kilos i4"])
}

#[test]
fn empty_fields_are_blank_and_quotes_are_data() {
    let columns = [("Name str", ""), ("Age i4", "")];
    let source = component(
        "Read",
        "in.csv",
        "RetainNulls=false",
        &[],
        &[output("Read", "", "", &columns)],
    );
    let xml = package(&[
        &flat_file("in.csv", &["Name", "Age"]),
        &flow("Flow", &[source], &[]),
    ]);
    let read = imported(&[("a.dtsx", &xml), ("data/IN.csv", "a,b\n\"Ann\",\n,7\n")]);
    assert_eq!(rows(&read, "Read"), "Name,Age\n\"\"\"Ann\"\"\",0\n,7\n");
    assert!(!read.pipeline.to_string().contains("[[tasks]]"));
}

#[test]
fn a_repeated_name_is_told_apart_by_its_lineage() {
    let upper = [(
        "Kind wstr",
        "Expression=[UPPER](#{Pets.Kind}); FriendlyExpression=UPPER(Old)",
    )];
    let both = [(
        "Both wstr",
        "Expression=#{Pets.Kind} + \"#1\" + #{Upper.Kind}; FriendlyExpression=",
    )];
    let step = |name, columns| {
        component(
            name,
            "",
            "",
            &[input(&format!("{name} in"), &[])],
            &[output(name, "", "", columns)],
        )
    };
    // They are listed in another order than they run in.
    let flow = load(
        &[step("Join", &both), step("Upper", &upper), pets()],
        &[("Pets", "Upper in"), ("Upper", "Join in")],
    );
    assert!(rows(&flow, "Join").starts_with("ID,Kind,Kilos,Kind 2,Both\n1,cat,4,CAT,cat#1CAT\n"));
}

#[test]
fn a_failed_conversion_stops_or_is_null_or_is_redirected() {
    let convert = |way: &str, wired: &[(&str, &str)]| {
        let head = format!(r#"N i4 errorRowDisposition="{way}""#);
        let outputs = [
            output(
                "Convert",
                "",
                "",
                &[(&head, "SourceInputColumnLineageID=#{In.T}")],
            ),
            output(
                "Bad",
                r#"isErrorOut="true""#,
                "",
                &[(r#"ErrorColumn i4 specialFlags="2""#, "")],
            ),
        ];
        let mut components = vec![
            query("In", "SELECT '7' T UNION ALL SELECT 'x'", &["T wstr"]),
            component("Convert", "", "", &[input("to", &[])], &outputs),
        ];
        components.extend(
            wired
                .iter()
                .map(|_| sink("Rejects", &["In.T", "Bad.ErrorColumn"])),
        );
        load(&components, &[&[("In", "to")], wired].concat())
    };
    assert!(run(&convert("FailComponent", &[])).report.failed());
    assert_eq!(
        rows(&convert("IgnoreFailure", &[]), "Convert"),
        "T,N\n7,7\nx,\n"
    );
    assert_eq!(rows(&convert("RedirectRow", &[]), "Convert"), "T,N\n7,7\n");
    assert_eq!(
        rows(&convert("RedirectRow", &[("Bad", "Rejects")]), "Rejects"),
        "T,ErrorColumn\nx,0\n"
    );
}

#[test]
fn a_split_goes_by_its_order_and_may_ignore_null() {
    let ignore = r#"errorRowDisposition="IgnoreFailure""#;
    let outputs = [
        output(
            "Any",
            ignore,
            "Expression=#{Pets.Kilos} > 0; EvaluationOrder=1",
            &[],
        ),
        output(
            "Heavy",
            ignore,
            "Expression=#{Pets.Kilos} > 5; EvaluationOrder=0",
            &[],
        ),
        output("Rest", "", "IsDefaultOut=true", &[]),
    ];
    let flow = load(
        &[
            pets(),
            component("Split", "", "", &[input("to", &[])], &outputs),
        ],
        &[("Pets", "to")],
    );
    for (output, row) in [
        ("Heavy", "3,cat,8"),
        ("Any", "1,cat,4"),
        ("default", "2,Dog,"),
    ] {
        assert_eq!(
            rows(&flow, &format!("Split:{output}")),
            format!("ID,Kind,Kilos\n{row}\n")
        );
    }
}

#[test]
fn rows_are_grouped_and_sorted_as_a_dictionary_is() {
    let totals = [
        (
            "Kind wstr",
            "AggregationColumnId=#{Pets.Kind}; AggregationType=0",
        ),
        (
            "Mean r8",
            "AggregationColumnId=#{Pets.Kilos}; AggregationType=5",
        ),
        ("All ui8", "AggregationType=2"),
    ];
    let sorted = [
        ("Animal wstr", "SortColumnId=#{Sum.Kind}"),
        ("Mean r8", "SortColumnId=#{Sum.Mean}"),
    ];
    let key = input("to sort", &[("Sum.Kind", "NewSortKeyPosition=-1")]);
    let components = [
        pets(),
        component(
            "Sum",
            "",
            "AutoExtendFactor=25",
            &[input("to sum", &[])],
            &[output("Sum", "", "", &totals)],
        ),
        component(
            "Sort",
            "",
            "EliminateDuplicates=false",
            &[key],
            &[output("Sort", "", "", &sorted)],
        ),
    ];
    let flow = load(&components, &[("Pets", "to sum"), ("Sum", "to sort")]);
    assert_eq!(rows(&flow, "Sort"), "Animal,Mean\nDog,\ncat,6\n");
}

#[test]
fn a_union_goes_by_its_mapping_and_not_by_names() {
    let inputs = [
        input(
            "a",
            &[
                ("A.X", "OutputColumnLineageID=#{All.X}"),
                ("A.Y", "OutputColumnLineageID=#{All.Y}"),
            ],
        ),
        input("b", &[("B.Y", "OutputColumnLineageID=#{All.X}")]),
    ];
    let components = [
        query("A", "SELECT 1 X, 2 Y", &["X i4", "Y i4"]),
        query("B", "SELECT 3 X, 4 Y", &["X i4", "Y i4"]),
        component(
            "All",
            "",
            "",
            &inputs,
            &[output("All", "", "", &[("X i4", ""), ("Y i4", "")])],
        ),
    ];
    assert_eq!(
        rows(&load(&components, &[("A", "a"), ("B", "b")]), "All"),
        "X,Y\n1,2\n4,\n"
    );
}

#[test]
fn a_merge_join_pairs_nulls_and_tells_its_sides_apart() {
    let side = |name: &str| {
        let sql = format!(
            "SELECT NULL K, '{name}' V UNION ALL SELECT {}, '{name}'",
            name.len()
        );
        query(name, &sql, &[r#"K i4 sortKeyPosition="1""#, "V wstr"])
    };
    let inputs = [
        input("l", &[("Left.V", "")]),
        input("r", &[("Right.V", "")]),
    ];
    let joined = output(
        "Join",
        "",
        "",
        &[
            ("R wstr", "InputColumnID=#{r.V}"),
            ("L wstr", "InputColumnID=#{l.V}"),
        ],
    );
    let join = component(
        "Join",
        "",
        "JoinType=1; NumKeyColumns=1; TreatNullsAsEqual=true",
        &inputs,
        &[joined],
    );
    let flow = load(
        &[side("Left"), side("Right"), join],
        &[("Left", "l"), ("Right", "r")],
    );
    assert_eq!(rows(&flow, "Join"), "R,L\nRight,Left\n,Left\n");
}

#[test]
fn a_changing_dimension_routes_each_kind_of_change() {
    let held = "VALUES (1, 'cat', 4), (2, 'dog', NULL), (3, 'cat', 7), (3, 'old', 0)";
    let list = format!(
        "SqlCommand=SELECT * FROM ({held}) v(ID, Kind, Kilos); CurrentRowWhere=Kind <> 'old'"
    );
    let columns = [
        ("Pets.ID", "ColumnType=1"),
        ("Pets.Kind", "ColumnType=2"),
        ("Pets.Kilos", "ColumnType=3"),
    ];
    let outputs = ["Same", "New", "Fixed", "Changed", "History", "Inferred"]
        .map(|it| output(it, "", "", &[]));
    let mut components = vec![
        pets(),
        component("SCD", "{DB}", &list, &[input("to", &columns)], &outputs),
    ];
    components.extend(["a", "b", "c"].map(|it| sink(it, &["Pets.ID"])));
    let flow = load(
        &components,
        &[
            ("Pets", "to"),
            ("Same", "a"),
            ("Changed", "b"),
            ("History", "c"),
        ],
    );
    assert_eq!(
        ["a", "b", "c"].map(|it| rows(&flow, it)),
        ["ID\n1\n", "ID\n2\n", "ID\n3\n"]
    );
}

#[test]
fn a_script_and_a_circle_become_placeholders() {
    let script = "UserComponentTypeName=Microsoft.ScriptComponentHost";
    let added = output(
        "Check",
        r#"synchronousInputId="to""#,
        "",
        &[("Valid bool", "")],
    );
    let components = [
        pets(),
        component("Check", "", script, &[input("to", &[])], &[added]),
        sink("End", &["Pets.ID", "Check.Valid"]),
        component(
            "Circle",
            "",
            "",
            &[input("in", &[])],
            &[output("out", "", "", &[])],
        ),
    ];
    let flow = load(
        &components,
        &[("Pets", "to"), ("Check", "End"), ("out", "in")],
    );
    let kinds = Vec::from_iter(flow.pipeline.steps().map(|it| it.kind().to_owned()));
    assert_eq!(
        kinds,
        ["table_input", "placeholder", "select", "placeholder"]
    );
}

#[test]
fn a_commands_parameters_go_in_its_procedures_order() {
    let source = query("In", "SELECT 1 [@a], 2 [@b]", &["@a i4", "@b i4"]);
    let given = input("to", &[("In.@b", ""), ("In.@a", "")]);
    let command = component(
        "Call",
        "{DB}",
        "SqlCommand=Keep ?, ?",
        &[given],
        &[output("Call", "", "", &[])],
    );
    let xml = package(&[
        &flow("Write", &[source, command], &[("In", "to")]),
        &flow(
            "Read",
            &[query("Kept", "SELECT A, B FROM Kept", &["A i4", "B i4"])],
            &[],
        ),
        &link("Write", "Read", ""),
    ]);
    let script = "CREATE TABLE Kept (A INT, B INT)\nGO\nCREATE PROC Keep @a INT, @b INT AS INSERT Kept VALUES (@a, @b)";
    let job = imported(&[("a.dtsx", &xml), ("a.sql", script)]);
    assert!(rows(&job, "Kept").ends_with("\n1,2\n"));
}
