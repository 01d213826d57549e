//! Charts and diagrams, as the worker lays them out.

use rowplay_model::{
    Pipeline,
    pane::{Element, Pane, PaneOptions},
};

use crate::{
    Bench, absences::PAID, column_lineage::JOB, explaining::staff, lines, output, pipeline,
};

fn draw(pipeline: &Pipeline, options: &str) -> Pane {
    let pair = |it: &str| it.split_once('=').map(|(a, b)| (a.into(), b.into()));
    let [options, shown] = [options, "width=800&height=400"]
        .map(|it| PaneOptions(it.split('&').filter_map(pair).collect()));
    rowplay_panes::draw(pipeline, &Bench::new().run(pipeline), &options, &shown).unwrap()
}

fn all<'a>(element: &'a Element, tag: &str) -> Vec<&'a Element> {
    let inner = element.children.iter().flat_map(|it| all(it, tag));
    (element.tag == tag)
        .then_some(element)
        .into_iter()
        .chain(inner)
        .collect()
}

fn texts<'a>(pane: &'a Pane, tag: &str) -> Vec<&'a str> {
    all(&pane.content, tag).iter().map(|it| &*it.text).collect()
}

fn generated(count: usize, ports: &str, query: &str) -> Pipeline {
    pipeline(&format!(
        "format = 1\nsteps = [{{ name = 'G', kind = 'generate_rows', count = {count} }},
         {{ name = 'R', kind = 'expression', from = ['G'], ports = [{ports}] }},
         {{ name = 'Q', kind = 'sql', from = ['R'], sql = '{query}' }}]"
    ))
}

#[test]
fn bars_have_the_values_that_a_query_gives() {
    let ports = "{ name = 'K', value = 'MOD(N * N, 7)' }, { name = 'V', value = 'MOD(N, 13) * 0.01 - 0.05', type = 'decimal(9,2)' }";
    for (measure, call) in [("sum", "SUM(V)"), ("min", "MIN(V)"), ("max", "MAX(V)")] {
        let rows = generated(
            5000,
            ports,
            &format!("SELECT K, CAST({call} AS FLOAT) AS V FROM R GROUP BY K ORDER BY K"),
        );
        let chart = draw(
            &rows,
            &format!("show=chart&output=R&x=K&y=V&measure={measure}"),
        );
        let bars = texts(&chart, "title")
            .into_iter()
            .map(|it| it.split(" (").next().unwrap().replace(": ", ","));
        assert_eq!(
            Vec::from_iter(bars),
            lines(&output(&Bench::new().run(&rows), "Q"))
        );
    }
}

#[test]
fn a_chart_says_what_it_leaves_out() {
    let chart = draw(&staff(""), "show=chart&output=EMP&x=DEPTNO&y=SAL");
    assert_eq!(chart.title, "Sum of SAL by DEPTNO");
    assert_eq!(
        texts(&chart, "title"),
        ["10: 5000 (1 row)", "20: 3800 (2 rows)", "NULL: 900 (1 row)"]
    );
    assert_eq!(
        texts(&chart, "p"),
        ["Left out: 1 row in which SAL is NULL."]
    );

    let rows = generated(100, "{ name = 'T', value = \"'t' || N\" }", "SELECT 1 AS X");
    let chart = draw(&rows, "show=chart&output=R&x=T&y=N");
    assert_eq!(texts(&chart, "title")[0], "t100: 100 (1 row)");
    assert_eq!(
        texts(&chart, "p"),
        ["These are the 40 largest of 100 values. The others have 60 rows, which add up to 1830."]
    );
    let chart = draw(&rows, "show=chart&output=R&x=N&y=");
    assert_eq!(
        texts(&chart, "title")[..2],
        ["0 to 4: 4 (4 rows)", "5 to 9: 5 (5 rows)"]
    );
}

#[test]
fn many_rows_make_few_shapes_and_lose_no_outlier() {
    let rows = generated(
        50_000,
        "{ name = 'V', value = 'IIF(N = 31337, 1000, MOD(N, 10))' }",
        "SELECT 1 AS X",
    );
    for kind in ["line", "scatter"] {
        let chart = draw(&rows, &format!("show=chart&output=R&kind={kind}&x=N&y=V"));
        let paths = all(&chart.content, "path").into_iter();
        let outline = String::from_iter(
            paths
                .filter(|it| it.attribute("class").contains("series"))
                .map(|it| it.attribute("d")),
        );
        let ys = outline
            .split(['M', 'L'])
            .filter_map(|it| it.split([' ', 'h']).nth(1)?.parse::<f64>().ok());
        let ys = Vec::from_iter(ys);
        assert!(ys.len() < 4000, "{kind}");
        assert_eq!(ys.iter().filter(|it| **it < 100.0).count(), 1, "{kind}");
    }
}

#[test]
fn any_choice_of_columns_draws_or_says_why_not() {
    let text = r#"format = 1
files."a.csv" = "T,I,F,D,S,B,E\nx,9223372036854775807,1e308,0001-01-01,2024-01-01 00:00:01,true,\n,-9223372036854775807,-1e308,9999-12-31,2024-01-01 00:00:01,,\nx,0,1e308,,,false,"
steps = [{ name = "A", kind = "file_input", file = "a.csv" }, { name = "None", kind = "filter", from = ["A"], condition = "FALSE" }]"#;
    let columns = ["T", "I", "F", "D", "S", "B", "E", ""];
    for (output, kind) in ["A", "None"]
        .into_iter()
        .flat_map(|it| ["bar", "line", "scatter"].map(|kind| (it, kind)))
    {
        for (x, y) in columns.into_iter().flat_map(|x| columns.map(|y| (x, y))) {
            let chart = draw(
                &pipeline(text),
                &format!("show=chart&output={output}&kind={kind}&x={x}&y={y}&by={y}"),
            );
            let drawn = format!("{chart:?}");
            assert!(
                !drawn.contains("NaN") && !drawn.contains("inf"),
                "{kind} {x} {y}"
            );
            assert!(all(&chart.content, "svg").len() + texts(&chart, "p").len() > 0);
        }
    }
}

#[test]
fn a_diagram_has_declared_keys_and_tells_its_guesses_apart() {
    let star = pipeline(
        "format = 1\ndatabases.main.setup = '''CREATE TABLE Day (DayKey INT PRIMARY KEY); CREATE TABLE Item (ID INT PRIMARY KEY, Code INT UNIQUE);
         CREATE TABLE Sale (DayKey INT, Item INT REFERENCES Item (ID), ID INT)'''",
    );
    assert_eq!(
        Vec::from_iter(
            all(&draw(&star, "show=diagram").content, "li")
                .iter()
                .map(|it| it.attribute("title"))
        ),
        [
            "DayKey: integer, primary key",
            "ID: integer, primary key",
            "Code: integer, in a unique key",
            "DayKey: integer, seems to refer to Day",
            "Item: integer, refers to Item",
            "ID: integer",
        ]
    );
}

#[test]
fn a_lineage_lights_the_steps_and_the_tasks_on_its_way() {
    let lit =
        |options| Vec::from_iter(draw(&pipeline(JOB), options).lit.into_iter().map(|it| it.0));
    let task = |name| format!("{}{name}", rowplay_model::form::StepKind::TASK);
    let lit = lit("show=lineage&output=A&column=ID");
    assert!(
        lit.contains(&task("Move"))
            && lit.contains(&"Stage".into())
            && !lit.contains(&task("Report"))
    );
    let pane = draw(&staff(PAID), "show=lineage&output=Top&column=DNAME");
    assert!(
        pane.wires.contains(&("DEPT".into(), "Join".into()))
            && !pane.wires.iter().any(|it| it.0 == "Paid")
    );
}

#[test]
fn a_wrong_row_leads_to_its_cell_or_to_why_it_is_missing() {
    let link = |options| draw(&staff(PAID), options).leads_to.unwrap();
    assert_eq!(
        link("show=wrong&output=year&with ENAME=FORD&column=PAY"),
        "&step=Year&output=Year&row=2&column=PAY"
    );
    assert_eq!(
        link("show=wrong&table=pay&with ENAME=A B"),
        "&database=main&table=Pay&pane.show=missing&pane.table=main.Pay&pane.with+ENAME=A+B"
    );
}
