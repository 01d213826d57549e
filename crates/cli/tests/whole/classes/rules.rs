use rowplay_teach::{ExerciseChoices, Rule};

use super::*;

fn breaches(settings: &str, answer: &Pipeline) -> Vec<String> {
    let breaches = grade(&exercise(settings), answer).breaches;
    breaches.iter().map(ToString::to_string).collect()
}

/// The name by which this code calls the banned function, if it does.
fn caught(ban: &str, language: &str, code: &str) -> Option<String> {
    let step = match language {
        "sql" => format!("kind = 'sql', sql = {code:?}"),
        _ => format!(
            "kind = 'expression', dialect = '{language}', ports = [{{ name = 'X', value = {code:?} }}]"
        ),
    };
    let answer = pipeline(&format!("{}variables.f = 'ucase'", answer(RICH, &step, "")));
    let verdict = grade(&exercise(&format!("forbid_functions = ['{ban}']")), &answer);
    verdict.breaches.into_iter().find_map(|it| match it.rule {
        Rule::Calls(_, called) => Some(called),
        _ => None,
    })
}

#[test]
fn a_function_is_banned_by_any_name_in_any_language() {
    for (ban, language, code, called) in [
        ("UPPER", "informatica", "LTRIM(upper (NAME))", "UPPER"),
        ("UPPER", "informatica", "UPPER -- loud\n(NAME)", "UPPER"),
        ("upper", "ssis", "UPPER([NAME])", "UPPER"),
        ("UPPER", "pdi", "NAME.toUpperCase()", "TOUPPERCASE"),
        ("UPPER", "pdi", "UPPER_CASE(NAME)", "UPPER_CASE"),
        ("UCASE", "pdi", "NAME.toUpperCase()", "TOUPPERCASE"),
        ("toUpperCase", "sql", "SELECT ucase(NAME) FROM EMP", "UCASE"),
        (
            "UPPER",
            "sql",
            "SELECT pg_catalog.\"upper\" /* x */ (NAME) FROM EMP",
            "UPPER",
        ),
        ("UPPER", "sql", "SELECT ${f}(NAME) FROM EMP", "UCASE"),
        ("UPPER", "sql", "SELECT $$f(NAME) FROM EMP", "UCASE"),
        ("UPPER", "sql", "EXEC ('SELECT UPPER(''a'')')", "UPPER"),
        (
            "UPPER",
            "sql",
            r"SELECT 'it\'s', UPPER(NAME) FROM EMP",
            "UPPER",
        ),
        ("LENGTH", "pdi", "NAME.length", "LENGTH"),
        (
            "LEN",
            "sql",
            "SELECT CHARACTER_LENGTH(NAME) FROM EMP",
            "CHARACTER_LENGTH",
        ),
        (
            "SUBSTR",
            "sql",
            "SELECT SUBSTRING(NAME FROM 2) FROM EMP",
            "SUBSTRING",
        ),
        (
            "INSTR",
            "sql",
            "SELECT POSITION('a' IN NAME) FROM EMP",
            "POSITION",
        ),
        ("NVL", "sql", "SELECT ISNULL(SAL, 0) FROM EMP", "ISNULL"),
        ("COALESCE", "ssis", "REPLACENULL(SAL, 0)", "REPLACENULL"),
        ("ROUND", "pdi", "Math.round(SAL)", "MATH.ROUND"),
        ("GETDATE", "informatica", "SYSDATE", "SYSDATE"),
        (
            "SYSDATE",
            "sql",
            "SELECT CURRENT_TIMESTAMP",
            "CURRENT_TIMESTAMP",
        ),
        ("CHR", "sql", "SELECT CHAR(65)", "CHAR"),
        (
            "RANK",
            "sql",
            "SELECT RANK() OVER (ORDER BY SAL) FROM EMP",
            "RANK",
        ),
    ] {
        assert_eq!(
            caught(ban, language, code).as_deref(),
            Some(called),
            "{ban}: {code}"
        );
    }
}

#[test]
fn what_only_looks_like_a_banned_function_is_allowed() {
    for (ban, language, code) in [
        ("UPPER", "informatica", "'UPPER(x)' || UPPER -- UPPER(NAME)"),
        (
            "UPPER",
            "sql",
            "SELECT 'UPPER(x)' AS upper FROM EMP -- UPPER(NAME)",
        ),
        ("NVL", "informatica", "ISNULL(SAL)"),
        ("INSTR", "informatica", "INDEXOF(NAME, 'a', 'b')"),
        ("TRUNC", "informatica", "FLOOR(SAL)"),
        ("MAX", "pdi", "Math.max(SAL, 1)"),
        ("CHR", "sql", "SELECT CAST(NAME AS CHAR(9)) FROM EMP"),
        (
            "RANK",
            "sql",
            "WITH rank(n) AS (SELECT 1) SELECT n FROM rank",
        ),
        ("IIF", "sql", "IF (1 = 1) SELECT 1"),
    ] {
        assert_eq!(caught(ban, language, code), None, "{ban}: {code}");
    }
}

#[test]
fn a_ban_reaches_windows_links_and_open_options_but_not_what_is_given() {
    let window = "kind = 'window', ports = [{ name = 'N', function = 'row_number' }]";
    assert_eq!(
        breaches(
            "forbid_functions = ['ROW_NUMBER']",
            &answer(RICH, window, "")
        ),
        ["this exercise allows no ROW_NUMBER, and \"B\" calls it"]
    );
    let tasks = "tasks = [{ name = 'F', kind = 'flow' }, { name = 'G', kind = 'flow', after = [{ task = 'F', when = 'LENGTH(1) > 0' }] }]";
    assert_eq!(
        breaches(
            "forbid_functions = ['LEN']",
            &pipeline(&format!("{}{tasks}", answer(RICH, NAMES, "")))
        ),
        ["this exercise allows no LEN by any name, and \"G\" calls LENGTH"]
    );
    let set = exercise("forbid_functions = ['UPPER']");
    for (given, want) in [(NAMES, 10.0), ("kind = \"expression\"", 0.0)] {
        let set = changed(
            &set,
            SOURCE,
            &format!("{SOURCE}, {{ name = \"B\", {given} }}"),
        );
        assert_eq!(points(&set, &answer(RICH, NAMES, "")), want);
    }
}

#[test]
fn a_required_step_must_have_a_part_in_the_results() {
    let query = "kind = 'sql', sql = 'SELECT * FROM EMP WHERE SAL > 2000'";
    let idle = r#"{ name = "Idle", kind = "filter", from = ["EMP"], condition = "TRUE" }"#;
    let to_nowhere = format!(
        r#"{idle}, {{ name = "Bin", kind = "file_output", from = ["Idle"], file = "bin.csv" }}"#
    );
    for more in [
        "",
        idle,
        &to_nowhere,
        r#"{ name = "Loose", kind = "filter" }"#,
    ] {
        assert_eq!(
            breaches("require = ['filter']", &answer(query, NAMES, more)),
            ["this exercise requires the Filter step, and the results depend on none"]
        );
    }
    let set = exercise("require = ['filter']");
    assert_eq!(points(&set, &answer(RICH, NAMES, "")), 10.0);
    assert_eq!(points(&set, &answer(&filter("SAL >"), NAMES, "")), 5.0);
}

#[test]
fn a_required_task_must_make_a_difference() {
    let with = |tasks: &str| {
        pipeline(&format!(
            r#"format = 1
databases.main.setup = "CREATE TABLE T (N INT)"
tasks = [{{ name = "Idle", kind = "log", message = "'x'" }}, {tasks}]
checks = [{{ table = "T", expect = "N\n1" }}]
exercise = {{ require = ["sql"], editable = ["Idle"] }}"#
        ))
    };
    let script = |sql| with(&format!("{{ name = 'Fill', kind = 'sql', sql = '{sql}' }}"));
    assert!(grade(&with(""), &script("INSERT INTO T VALUES (1)")).passed());
    assert_eq!(
        grade(&with(""), &script("SELECT 1")).breaches[0].rule,
        Rule::Unused
    );
}

#[test]
fn rules_that_name_nothing_or_that_the_solution_breaks_are_refused() {
    for (settings, words) in [
        ("forbid_functions = ['UPER']", "did you mean \"UPPER\""),
        (
            "forbid_functions = ['UCASE']",
            "the solution fails: this exercise allows no UCASE",
        ),
        (
            "require = ['sort']",
            "the solution fails: this exercise requires the Sort step",
        ),
        ("require = ['sorter']", "no kind of step"),
    ] {
        let fault = audit(&exercise(settings)).unwrap_err();
        assert!(fault.contains(words), "{fault}");
    }
}

#[test]
fn an_exercise_that_is_made_again_keeps_its_rules_and_points() {
    let set =
        exercise("exam = true\nrequire = ['filter']\nforbid_functions = ['LAG', 'Math.round']");
    let (bench, old) = (Bench::new(), Exercise::of(&set).unwrap());
    let (solved, choices) = (
        old.solution().unwrap().applied().unwrap(),
        ExerciseChoices::of(old),
    );
    let made = block_on(marking::make_exercise(
        &bench.playground,
        &solved,
        &choices,
        &bench.request(),
    ))
    .unwrap();
    let new = Exercise::of(&made).unwrap();
    assert_eq!((new.points(), new.is_exam()), (Some(10.0), true));
    assert!(
        new.required()
            .chain(new.banned_functions())
            .eq(["filter", "LAG", "Math.round"])
    );
}
