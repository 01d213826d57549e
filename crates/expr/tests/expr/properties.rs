use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use rowplay_expr::{
    Aggregates, Condition, Expression, Failure, Ports, functions, quote_column, tokens,
};
use rowplay_model::{Diagnostic, Dialect, Edit, Place};
use rowplay_table::{Field, Schema, Table, Type, Value};

use crate::{environment, one_row, ports, shown, stop, table};

const VALUES: &str = "ID PRICE HIRED DONE NO_NUMBER NO_TEXT NO_DATE NULL TRUE v_a 0 1 2 (-1) 2.5 (-0.5) \
    1e300 1e-300 9223372036854775807 (-9223372036854775807-1) 99999999999999999999999999999999999999 \
    0.00000000000000000000000000000000000001 '' 'a' 'éß' '12' '-1e5x' 'MM' 'DD' 'ms' 'YYYYDDD' \
    '(a)|é*' '12/31/9999' '0001-01-01'";
const OPERATORS: &str = "+ - * / % || && < >= = == != & ^ | AND OR";
const CASTS: &str = "DT_BOOL DT_I2 DT_UI8 DT_R4 DT_CY DT_NUMERIC,38,38 DT_WSTR,2 DT_GUID DT_DBDATE \
    DT_DBTIMESTAMP2,0 DT_DBTIME2,7";
const STRAYS: &str = "( ( ) ) , , . ? : ! ~ ' \" [ ] \\ @ @[ $$ $$rate @who # :LKP. -- ’ é NOT IS IN LIKE \
    BETWEEN CASE WHEN THEN ELSE END CAST AS DISTINCT NVL( TRIM( (DT_I4) (DT_WSTR, DT_X 0x 1e";

fn words(list: &str) -> impl Strategy<Value = String> + use<> {
    select(Vec::from_iter(list.split_whitespace().map(String::from)))
}

fn characters(most: usize) -> impl Strategy<Value = String> {
    vec(any::<char>(), 1..most).prop_map(String::from_iter)
}

fn soup() -> impl Strategy<Value = String> {
    let names = Dialect::ALL.into_iter().flat_map(functions);
    let calls: String = names
        .map(|function| format!("{}( ", function.name))
        .collect();
    let token = prop_oneof![
        words(VALUES),
        words(OPERATORS),
        words(STRAYS),
        words(&calls)
    ];
    (vec(token, 0..12), select(vec![" ", " ", ""])).prop_map(|(tokens, gap)| tokens.join(gap))
}

/// Expressions that parse, with calls that mostly have a right number of arguments.
fn well_formed(dialect: Dialect) -> impl Strategy<Value = String> {
    let quote = if dialect == Dialect::Ssis { "\"" } else { "'" };
    let leaf = words(&VALUES.replace('\'', quote));
    leaf.prop_recursive(2, 8, 3, move |inner| {
        let call = (select(Vec::from_iter(functions(dialect))), vec(inner.clone(), 7), 0..3_usize);
        let call = call.prop_map(|(function, arguments, fewer)| {
            let commas = |text: &str| text.matches(',').count();
            let least = commas(function.signature.split('[').next().unwrap());
            let count = commas(function.signature).saturating_sub(fewer).max(least) + 1;
            let receiver = if function.name.starts_with('.') { &arguments[6] } else { "" };
            format!("{receiver} {}({})", function.name, arguments[..count].join(", "))
        });
        prop_oneof![
            6 => call,
            2 => (inner.clone(), words(OPERATORS), inner.clone()).prop_map(|(a, o, b)| format!("({a} {o} {b})")),
            1 => (words(CASTS), inner).prop_map(|(ty, value)| format!("({ty}){value}")),
        ]
    })
}

/// Compiles and runs the text in every way. Whatever comes of it, nothing panics, and each span
/// lies on the text.
fn exercise(dialect: Dialect, source: &str) {
    let sound = |error: &Diagnostic| {
        let edits = error.fixes.iter().flat_map(|fix| &fix.edits);
        let spliced = edits.filter_map(|edit| match edit {
            Edit::Splice(_, span, _) => Some(span),
            _ => None,
        });
        for span in error.span.iter().chain(spliced) {
            assert!(source.get(span.clone()).is_some(), "{error}");
        }
    };
    let mut unread = source.to_owned();
    for (span, _) in tokens(dialect, source).into_iter().rev() {
        unread.replace_range(span, "");
    }
    assert_eq!(unread.trim(), "");

    let (input, environment) = (one_row().take(&vec![0, 0].into()), environment(dialect));
    let (variable, output) = (format!("v_a = {source}"), format!("X = {source}"));
    match Ports::compile(&ports(&[&variable, &output]), input.schema(), &environment) {
        Ok(ports) => _ = ports.run(&input, &(), &mut stop).inspect_err(sound),
        Err(errors) => errors.iter().for_each(sound),
    }
    match Aggregates::compile(&ports(&[&output]), input.schema(), &environment) {
        Ok(aggregates) => {
            let arguments = aggregates.arguments(&input, &(), &mut stop);
            let fold = |arguments| aggregates.fold(&arguments, &[0, 0], 2, &(), &mut stop);
            _ = arguments.and_then(fold).inspect_err(sound);
        }
        Err(errors) => errors.iter().for_each(sound),
    }
}

/// Operators and choices, in expressions that mostly have a type.
fn calculation(dialect: Dialect) -> impl Strategy<Value = String> {
    let leaf = words("ID ID PRICE PRICE NO_NUMBER NO_TEXT NULL 0 2 2.5 1e1");
    leaf.prop_recursive(3, 10, 3, move |inner| {
        let operator = || words("+ + - - * * / % || || < >= != = == && AND OR");
        let parts = || [inner.clone(), inner.clone(), inner.clone()];
        prop_oneof![
            3 => (parts(), operator()).prop_map(|([a, b, _], o)| format!("({a} {o} {b})")),
            1 => (parts(), operator()).prop_map(|([a, b, c], o)| format!("({a} {o} {b} {o} {c})")),
            2 => (parts(), words("<0 >=2 !=ID")).prop_map(move |([a, b, c], test)| match dialect {
                Dialect::Informatica => format!("IIF({a} {test}, {b}, {c})"),
                _ => format!("({a} {test} ? {b} : {c})"),
            }),
        ]
    })
}

/// With the names of [`VALUES`]. The last row makes much overflow.
fn mixed_rows() -> Table {
    table(&[
        ("ID", "integer", "7,0,,-3,9223372036854775807"),
        (
            "NO_NUMBER",
            "decimal",
            "1.5,,0.00,-2,99999999999999999999.9",
        ),
        ("NO_TEXT", "text", "12,é,,,a"),
        ("NO_DATE", "date", ",2020-02-29,,0001-01-01,9999-12-31"),
        ("PRICE", "decimal(7,2)", "12.50,0,,-0.01,99999.99"),
        ("HIRED", "date", "1980-12-17,2020-02-29,,1999-01-31,"),
        ("DONE", "boolean", "true,false,,true,"),
    ])
}

/// A variable makes ports go row by row, and so does a replay.
fn assert_columns_agree_with_rows(dialect: Dialect, source: &str, input: &Table) {
    let (output, environment) = (format!("X = {source}"), environment(dialect));
    let run = |lines: &[&str]| {
        let ports = Ports::compile(&ports(lines), input.schema(), &environment).ok()?;
        let mut failures = Vec::new();
        let result = ports.run(input, &(), &mut |row, failure: Failure| {
            failures.push((row, failure.diagnostic));
            Ok(())
        });
        Some((result.map(|table| shown(&table)), failures))
    };
    assert_eq!(
        run(&["Y = ID - ID", &output]),
        run(&["Y = ID - ID", &output, "v_b = 1"])
    );

    if let Ok(condition) = Condition::compile(source, &Place::top(), input.schema(), &environment) {
        let rows = Vec::from_iter((0..input.len() as u32).rev());
        let selection = condition
            .select(input, &rows, &(), &mut |_, _| Ok(()))
            .unwrap();
        let replayed = |row: &u32| {
            let earlier = (*row as usize + 1..input.len()).rev().take(5);
            let value = condition.replay(input, &(), earlier, *row as usize)?.value;
            Some(value.ok()? == Value::Boolean(true))
        };
        let those = |held| {
            Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|row| replayed(row) == Some(held)),
            )
        };
        assert_eq!(
            (selection.kept, selection.rest),
            (those(true), those(false))
        );
    }
}

#[test]
fn a_batch_with_a_failure_leaves_the_others_alone() {
    let rows = (0..2500).map(|row| if row == 1500 { 4 } else { row % 4 });
    let input = mixed_rows().take(&rows.collect());
    for source in ["ID + 1 > 0", "NO_TEXT || ID * 2", "PRICE * (ID + 1)"] {
        assert_columns_agree_with_rows(Dialect::Informatica, source, &input);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(2000, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_text_is_handled(source in prop_oneof![characters(30), soup()]) {
        Dialect::ALL.into_iter().for_each(|dialect| exercise(dialect, &source));
    }

    #[test]
    fn any_informatica_call_is_handled(source in well_formed(Dialect::Informatica)) {
        exercise(Dialect::Informatica, &source);
    }

    #[test]
    fn any_pdi_call_is_handled(source in well_formed(Dialect::Pdi)) {
        exercise(Dialect::Pdi, &source);
    }

    #[test]
    fn any_ssis_call_is_handled(source in well_formed(Dialect::Ssis)) {
        exercise(Dialect::Ssis, &source);
    }

    #[test]
    fn a_column_at_a_time_gives_what_a_row_at_a_time_does(
        (dialect, source) in select(&Dialect::ALL[..]).prop_flat_map(|dialect| {
            (Just(dialect), prop_oneof![calculation(dialect), well_formed(dialect)])
        }),
        rows in 3..=5_u32,
    ) {
        let source = source.replace("v_a", "ID");
        assert_columns_agree_with_rows(dialect, &source, &mixed_rows().take(&(0..rows).collect()));
    }

    /// A candidate that reads the row makes the function compare with each in turn.
    #[test]
    fn constants_are_searched_as_other_candidates_are(
        (column, candidates) in prop_oneof![
            (words("ID PRICE NO_NUMBER"), vec(words("7 0 -3 12.5 1.50 1.5 -2e0 NULL 9223372036854775807"), 1..7)),
            (words("NO_TEXT"), vec(words("'12' 'é' 'É' 'A' 'a' '' NULL"), 1..7)),
        ],
        (dialect, name) in select(vec![
            (Dialect::Informatica, "IN"), (Dialect::Informatica, "INDEXOF"), (Dialect::Informatica, "DECODE"),
            (Dialect::Pdi, "IN_LIST"), (Dialect::Pdi, "decode"),
        ]),
        last in words(", ,0 ,1"),
    ) {
        let input = mixed_rows();
        let run = |first: String| {
            let all = [first].into_iter().chain(candidates[1..].iter().cloned()).enumerate();
            let all = all.map(|(at, it)| if name.eq_ignore_ascii_case("decode") { format!("{it}, {at}") } else { it });
            let last = last.trim_end_matches(',');
            let source = format!("X = {name}({column}, {}{last})", Vec::from_iter(all).join(", "));
            let ports = Ports::compile(&ports(&[&source]), input.schema(), &environment(dialect)).ok()?;
            Some(shown(&ports.run(&input, &(), &mut stop).ok()?))
        };
        let choice = if dialect == Dialect::Pdi { "IF" } else { "IIF" };
        if let Some(want) = run(format!("{choice}(ID > 0, {0}, {0})", candidates[0])) {
            prop_assert_eq!(run(candidates[0].clone()), Some(want));
        }
    }

    #[test]
    fn any_column_can_be_named(name in prop_oneof![characters(6), words(STRAYS), words(VALUES)]) {
        let schema = Schema::from_iter([Field::new(&name, Type::Date)]);
        for dialect in Dialect::ALL {
            let (source, environment) = (quote_column(dialect, &name), environment(dialect));
            let expression = Expression::compile(&source, &Place::top(), &schema, &environment);
            prop_assert_eq!(expression.map(|expression| expression.ty()), Ok(Type::Date));
        }
    }

    #[test]
    fn a_moving_sum_matches_a_naive_one(numbers in vec(-99..99_i64, 1..20), rows in 1..6_usize) {
        let cells = Vec::from_iter(numbers.iter().map(i64::to_string)).join(",");
        let input = table(&[("N", "integer", &cells)]);
        let ports = ports(&[&format!("X = MOVINGSUM(N, {rows})")]);
        let ports = Ports::compile(&ports, input.schema(), &environment(Dialect::Informatica));
        let naive = (1..=numbers.len()).map(|end| match end.checked_sub(rows) {
            Some(start) => numbers[start..end].iter().sum::<i64>().to_string(),
            None => "NULL".into(),
        });
        let got = shown(&ports.unwrap().run(&input, &(), &mut stop).unwrap());
        prop_assert_eq!(&got[0], &Vec::from_iter(naive).join(", "));
    }
}
