use super::{flow, grid, transformation};
use crate::{imported, rows, stored};

/// What the table `t` holds after a step has written these rows to it. A `#` is a `~`.
fn written(script: &str, grid: &str, step: &str) -> String {
    let xml = transformation(
        "In>Out",
        &[grid, &format!("name=Out connection=db {step}")],
        "",
    );
    stored(
        &imported(&[("a.ktr", &xml.replace('#', "~")), ("a.sql", script)]),
        "t",
    )
}

#[test]
fn a_null_key_finds_its_row_only_where_it_is_asked_to() {
    let script = "CREATE TABLE t (a TEXT, b TEXT, n INT); INSERT INTO t VALUES ('x', NULL, 0), (NULL, 'y', 0)";
    let step = "type=InsertUpdate lookup{ table=t key{ name=a field=a condition== } key{ name=b field=b condition==~#NULL } \
        value{ name=a rename=a } value{ name=b rename=b } value{ name=n rename=n } }";
    assert_eq!(
        written(
            script,
            &grid("In", "a,b,n:Integer", "x,,1 ,y,2 z,,3 z,,4"),
            step
        ),
        "a,b,n\nx,,1\n,y,0\n,y,2\nz,,4\n"
    );
}

#[test]
fn a_dimension_has_its_unknown_row_its_stamps_and_both_ways_to_overwrite() {
    let script = "CREATE TABLE t (tk INT, v INT, since DATE, until DATE, id INT, town TEXT, phone TEXT, name TEXT, made DATE, changed DATE)";
    let field = |name, kind| format!("field{{ name={name} lookup={name} update={kind} }} ");
    let kinds = [
        ("town", "Insert"),
        ("phone", "Update"),
        ("name", "Punch~through"),
        ("made", "DateInserted"),
        ("changed", "DateUpdated"),
    ];
    let fields = String::from_iter(kinds.map(|(name, kind)| field(name, kind)));
    let step = format!(
        "type=DimensionLookup table=t update=Y fields{{ key{{ name=id lookup=id }} date{{ from=since to=until }} {fields} return{{ name=tk version=v }} }}"
    );
    let rows = grid(
        "In",
        "id:Integer,town,phone,name",
        "7,Bath,p1,Ann 7,York,p2,Ann 7,York,p3,Anne 8,Hull,p4,Bo",
    );
    let table = written(script, &rows, &step);
    assert_eq!(
        Vec::from_iter(table.lines().skip(1)),
        [
            "0,1,,,,,,,,",
            "1,1,1900-01-01,2020-04-05,7,Bath,p1,Anne,2020-04-05,2020-04-05",
            "2,2,2020-04-05,2199-12-31,7,York,p3,Anne,2020-04-05,2020-04-05",
            "3,1,1900-01-01,2199-12-31,8,Hull,p4,Bo,2020-04-05,",
        ]
    );
}

#[test]
fn made_up_rows_for_a_closure_form_a_tree() {
    let read = "name=In type=CsvInput filename=staff.csv separator=, header=Y \
        fields{ field{ name=boss type=Integer } field{ name=member type=Integer } }";
    let closure = "name=All type=ClosureGenerator parent_id_field=boss child_id_field=member distance_field=d";
    // Each member, with two who have one above them, and three who have two.
    assert_eq!(
        rows(&flow("In>All", &[read, closure]), "All")
            .lines()
            .count(),
        1 + 6 + 2 + 3 * 2
    );
}
