use super::*;

#[test]
fn each_target_earns_its_share_if_it_is_right_on_both_data_sets() {
    let (typed_in, on_edge) = (filter("NAME = 'King'"), filter("SAL >= 2000"));
    let stray = r#"{ name = "Stray", kind = "filter" }"#;
    for (rich, names, more, want) in [
        (RICH, NAMES, "", 10.0),
        (&typed_in, NAMES, "", 5.0),
        (&on_edge, &name_is("NAME"), "", 0.0),
        (RICH, &name_is("LOWER(NAME)"), "", 5.0),
        // A step that fails costs only what it feeds.
        (RICH, "", "", 5.0),
        (&filter("SAL >"), NAMES, "", 5.0),
        (&filter("SAL / (SAL - 2000) > 0"), NAMES, "", 5.0),
        ("", "", "", 0.0),
        // A run that fails is never worth all.
        (RICH, NAMES, stray, 6.67),
    ] {
        assert_eq!(
            points(&exercise(""), &answer(rich, names, more)),
            want,
            "{rich} / {names}"
        );
    }
}

#[test]
fn a_broken_rule_earns_nothing() {
    let right = answer(RICH, NAMES, "");
    assert_eq!(points(&exercise("forbid = ['filter']"), &right), 0.0);
    assert_eq!(
        points(&exercise(""), &changed(&right, "rich.csv", "x.csv")),
        0.0
    );
}

#[test]
fn a_target_that_the_second_data_set_does_not_check_cannot_be_typed_in() {
    let check = r#"{ output = "Rich", exact = true, expect = "NAME,SAL\nJones,2975\n" },"#;
    let set = changed(&exercise(""), check, "");
    let typed_in = name_is("IIF(SAL = 800, 'SMITH', 'KING')");
    assert_eq!(
        points(&set, &answer(&filter("NAME = 'King'"), &typed_in, "")),
        0.0
    );
    assert_eq!(points(&set, &answer(RICH, NAMES, "")), 10.0);
}

/// Two tables are to be filled, and a third to be left as it is.
fn load(steps: &str) -> Pipeline {
    pipeline(&format!(
        r#"format = 1
databases.main.setup = "CREATE TABLE A (N INT); CREATE TABLE B (N INT); CREATE TABLE SRC (N INT); INSERT INTO SRC VALUES (1)"
tasks = [{{ name = "One", kind = "flow" }}, {{ name = "Two", kind = "flow", after = [{{ task = "One" }}] }}]
steps = [{steps}]
checks = [{{ table = "A", expect = "N\n1" }}, {{ table = "B", expect = "N\n1" }}, {{ table = "SRC", expect = "N\n1" }}]
exercise = {{ points = 3 }}"#
    ))
}

#[test]
fn what_the_given_steps_get_right_earns_nothing_and_an_open_flow_costs_only_its_table() {
    let target = |table: &str, flow: &str, is_fed: bool| {
        let own = format!(
            r#"name = "To {table}", flow = "{flow}", kind = "table_output", table = "{table}""#
        );
        let source = format!(
            r#"name = "For {table}", flow = "{flow}", kind = "table_input", table = "SRC""#
        );
        match is_fed {
            true => format!(r#"{{ {source} }}, {{ {own}, from = ["For {table}"] }},"#),
            false => format!("{{ {own} }},"),
        }
    };
    let with = |a, b| load(&(target("A", "One", a) + &target("B", "Two", b)));
    let earned = [(false, false), (true, false), (false, true), (true, true)];
    let earned = earned.map(|(a, b)| points(&with(false, false), &with(a, b)));
    assert_eq!(earned, [0.0, 1.5, 1.5, 3.0]);
}

#[test]
fn points_are_a_number_and_one_unless_given() {
    let with = |points| changed(&exercise(""), "points = 10", points);
    let half = answer(RICH, "", "");
    assert_eq!(
        [with(""), with("points = 2.5")].map(|it| points(&it, &half)),
        [0.5, 1.25]
    );
    for bad in [
        "points = -1",
        "points = 'ten'",
        "points = nan",
        "points = [1]",
    ] {
        assert!(
            audit(&with(bad)).unwrap_err().contains("from 0 to 1,000"),
            "{bad}"
        );
    }
}
