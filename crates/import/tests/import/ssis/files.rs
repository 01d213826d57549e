use super::{flows::pets, xml::*};
use crate::{imported, rows, run, stored};

fn source(columns: &[(&str, &str)]) -> String {
    component(
        "Read",
        "in.csv",
        "RetainNulls=true",
        &[],
        &[output("Read", "", "", columns)],
    )
}

#[test]
fn extra_delimiters_stay_in_the_last_column_and_are_written_without_quotes() {
    let written = input("to", &[("Read.Name", ""), ("Read.Note", "")]);
    let components = [
        source(&[("Name str", ""), ("Note str", "")]),
        component(
            "Write",
            "out.csv",
            "Overwrite=true; Header=",
            &[written],
            &[],
        ),
    ];
    let files = ["in.csv", "out.csv"]
        .map(|it| flat_file(it, &["Name", "Note"]))
        .concat();
    let xml = package(&[&files, &flow("Flow", &components, &[("Read", "to")])]);
    let copy = imported(&[
        ("a.dtsx", &xml),
        ("in.csv", "a,b\nAnn,one,\"two\",\nBo,x\n"),
    ]);
    assert_eq!(
        rows(&copy, "Read"),
        "Name,Note\nAnn,\"one,\"\"two\"\",\"\nBo,x\n"
    );
    let text = run(&copy).files().next().unwrap().1.text().unwrap();
    assert_eq!(text, "Name,Note\r\nAnn,one,\"two\",\r\nBo,x\r\n");
}

#[test]
fn a_fast_load_gives_a_null_its_default_unless_it_keeps_nulls() {
    let script = "CREATE TABLE dbo.T (ID INT, Kilos INT)\nGO\nALTER TABLE dbo.T ADD CONSTRAINT d DEFAULT ((5)) FOR Kilos";
    for (mode, keeps, kilos) in [(3, false, "5"), (3, true, ""), (0, false, "")] {
        let list = format!("OpenRowset=T; AccessMode={mode}; FastLoadKeepNulls={keeps}");
        let write = component(
            "Write",
            "{DB}",
            &list,
            &[input("to", &[("Pets.ID", ""), ("Pets.Kilos", "")])],
            &[],
        );
        let xml = package(&[&flow("Flow", &[pets(), write], &[("Pets", "to")])]);
        assert_eq!(
            stored(&imported(&[("a.dtsx", &xml), ("a.sql", script)]), "T"),
            format!("ID,Kilos\n1,4\n2,{kilos}\n3,8\n")
        );
    }
}

#[test]
fn a_made_up_table_has_the_keys_of_every_turn() {
    let key = input("to", &[("Read.Code", "JoinToReferenceColumn=Code")]);
    let found = output(
        "Find",
        "",
        "",
        &[("Town wstr", "CopyFromReferenceColumn=Town")],
    );
    let find = component(
        "Find",
        "{DB}",
        "CacheType=0; SqlCommand=SELECT Code, Town FROM Places",
        &[key],
        &[found],
    );
    let each = r#"<ForEachEnumerator><ObjectData><ForEachFileEnumeratorProperties><FEFEProperty FileSpec="*.csv"/>
        </ForEachFileEnumeratorProperties></ObjectData></ForEachEnumerator><ForEachVariableMapping VariableName="User::v" ValueIndex="0"/>"#;
    let inside = each.to_owned()
        + &flow(
            "Flow",
            &[source(&[("Code str", "")]), find],
            &[("Read", "to")],
        );
    let file = flat_file("in.csv", &["Code"]).replacen(
        "<ObjectData>",
        r#"<PropertyExpression Name="ConnectionString">@v</PropertyExpression><ObjectData>"#,
        1,
    );
    let xml = package(&[
        &file,
        &variable("v", 8, ""),
        &task("Each", "STOCK:FOREACHLOOP", "", &inside),
    ]);
    let job = imported(&[
        ("a.dtsx", &xml),
        ("1.csv", "Code\nP\nQ\n"),
        ("2.csv", "Code\nQ\nR\n"),
        ("3.csv", "Code\nS\n"),
    ]);
    let places = stored(&job, "Places");
    assert_eq!(
        String::from_iter(places.lines().skip(1).map(|it| &it[..1])),
        "PQRS"
    );
}
