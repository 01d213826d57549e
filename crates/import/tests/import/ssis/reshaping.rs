use super::{
    flows::{load, pets},
    xml::*,
};
use crate::{imported, rows};

#[test]
fn a_pivot_makes_a_column_of_each_key() {
    let usages = [
        ("Pets.ID", "PivotUsage=1"),
        ("Pets.Kind", "PivotUsage=2"),
        ("Pets.Kilos", "PivotUsage=3"),
    ];
    let columns = [
        ("ID i4", "SourceColumn=#{Pets.ID}"),
        ("Cats i4", "PivotKeyValue=cat"),
        ("Dogs i4", "PivotKeyValue=Dog"),
    ];
    let pivot = component(
        "Pivot",
        "",
        "",
        &[input("to", &usages)],
        &[output("Pivot", "", "", &columns)],
    );
    let flow = load(
        &[pets(), pivot, sink("End", &["Pivot.ID", "Pivot.Cats"])],
        &[("Pets", "to"), ("Pivot", "End")],
    );
    assert_eq!(rows(&flow, "End"), "ID,cat\n1,4\n2,\n3,8\n");
}

#[test]
fn an_unpivot_labels_its_rows_and_drops_nulls() {
    let turned = [
        ("Pets.Kind", "DestinationColumn=#{Turn.Kind}"),
        (
            "Pets.ID",
            "DestinationColumn=#{Turn.Value}; PivotKeyValue=number",
        ),
        (
            "Pets.Kilos",
            "DestinationColumn=#{Turn.Value}; PivotKeyValue=weight",
        ),
    ];
    let columns = [
        ("Kind wstr", "PivotKey=false"),
        ("What wstr", "PivotKey=true"),
        ("Value i4", "PivotKey=false"),
    ];
    let unpivot = component(
        "Turn",
        "",
        "",
        &[input("to", &turned)],
        &[output("Turn", "", "", &columns)],
    );
    let end = sink("End", &["Turn.Kind", "Turn.What", "Turn.Value"]);
    assert_eq!(
        rows(
            &load(&[pets(), unpivot, end], &[("Pets", "to"), ("Turn", "End")]),
            "End"
        ),
        "Kind,What,Value\ncat,number,1\ncat,weight,4\nDog,number,2\ncat,number,3\ncat,weight,8\n"
    );
}

fn names() -> String {
    query(
        "In",
        "SELECT * FROM (VALUES ('Jonathan'), ('Margaret'), ('Jonathon')) v(Name)",
        &["Name wstr"],
    )
}

#[test]
fn a_fuzzy_lookup_finds_what_is_alike_enough() {
    let columns = [
        (
            "Name wstr",
            "ColumnType=0; SourceInputColumnLineageID=#{In.Name}",
        ),
        ("Code i4", "ColumnType=0; CopyFromReferenceColumn=ID"),
        ("_Similarity r4", "ColumnType=1"),
    ];
    let list = "MatchIndexOptions=0; ReferenceTableName=[dbo].[Known]; MinSimilarity=0.7; MaxOutputMatchesPerInput=1";
    let key = input(
        "to",
        &[("In.Name", "JoinToReferenceColumn=Full; JoinType=2")],
    );
    let find = component(
        "Find",
        "{DB}",
        list,
        &[key],
        &[output("Find", "", "", &columns)],
    );
    let components = [names(), find, sink("End", &["Find.Name", "Find.Code"])];
    let xml = package(&[&flow("Flow", &components, &[("In", "to"), ("Find", "End")])]);
    let script = "CREATE TABLE Known (ID INT, [Full] VARCHAR(9)); INSERT INTO Known VALUES (7, 'Jonathan'), (8, 'Xu')";
    assert_eq!(
        rows(&imported(&[("a.dtsx", &xml), ("a.sql", script)]), "End"),
        "Name,Code\nJonathan,7\nMargaret,\nJonathon,7\n"
    );
}

#[test]
fn a_fuzzy_grouping_points_each_row_to_the_first_of_its_kind() {
    let columns = [
        ("_key_in i4", "ColumnType=1"),
        ("_key_out i4", "ColumnType=2"),
        ("_score r4", "ColumnType=3"),
        ("Name_clean wstr", "ColumnType=6; InputId=#{In.Name}"),
    ];
    let key = input("to", &[("In.Name", "ToBeCleaned=true; ExactFuzzy=2")]);
    let group = component(
        "Group",
        "",
        "MinSimilarity=0.7",
        &[key],
        &[output("Group", "", "", &columns)],
    );
    let end = sink(
        "End",
        &["Group._key_in", "Group._key_out", "Group.Name_clean"],
    );
    assert_eq!(
        rows(
            &load(&[names(), group, end], &[("In", "to"), ("Group", "End")]),
            "End"
        ),
        "_key_in,_key_out,Name_CLEAN\n1,1,Jonathan\n2,2,Margaret\n3,1,Jonathan\n"
    );
}

#[test]
fn a_sample_has_its_size_and_leaves_the_rest() {
    let counts = |size: u32, has_own_columns: bool| {
        let own = [("N i4", "InputColumnLineageID=#{In.N}")];
        let own = if has_own_columns { &own[..] } else { &[] };
        let outputs = [
            output("Yes", "", "Selected=true", own),
            output("No", "", "Selected=false", own),
        ];
        let [yes, no] = ["Yes.N", "No.N"].map(|it| if has_own_columns { it } else { "In.N" });
        let components = [
            query(
                "In",
                "SELECT value N FROM GENERATE_SERIES(1, 40)",
                &["N i4"],
            ),
            component(
                "Sample",
                "",
                &format!("SamplingValue={size}"),
                &[input("to", &[])],
                &outputs,
            ),
            sink("a", &[yes]),
            sink("b", &[no]),
        ];
        let flow = load(&components, &[("In", "to"), ("Yes", "a"), ("No", "b")]);
        ["a", "b"].map(|it| rows(&flow, it).lines().count() - 1)
    };
    assert_eq!(counts(25, true), [25, 15]);
    assert_eq!(counts(25, false), [10, 30]);
}

#[test]
fn a_placeholder_says_what_it_was_in_the_designers_words() {
    let lone = component(
        "Alone",
        "",
        "FriendlyExpression=1",
        &[input("to", &[])],
        &[],
    );
    let lone = lone.replace("{0}", "DTSTransform.DerivedColumn.3");
    let xml = package(&[
        &flow("Flow", &[lone], &[]),
        &sql("Call", "EXEC Gone", "", ""),
    ]);
    let pipeline = imported(&[("a.dtsx", &xml)]).pipeline;
    let mut all = Vec::from_iter(pipeline.placeholders().map(|(_, it)| it.text_of("was")));
    all.sort();
    assert_eq!(all, ["Derived Column", "Execute SQL Task"]);
}
