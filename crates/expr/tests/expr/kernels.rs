//! Holds the kernels that several languages wrap to plain definitions.

use proptest::prelude::*;
use rowplay_expr::kernels::{
    calendar::{
        self,
        DatePart::{self, *},
    },
    numbers::Arithmetic::{Add, Multiply, Subtract},
    regex, text,
};
use rowplay_table::Decimal;

const PARTS: [DatePart; 11] = [
    Year,
    Quarter,
    Month,
    Week,
    IsoWeek,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
];

proptest! {
    #[test]
    fn finding_matches_a_look_at_every_position(
        whole in "[aé]{0,6}", search in "[aé]{0,2}", start in -7..7_i64, passed in 0..3_usize,
    ) {
        let letters = Vec::from_iter(whole.chars());
        let (count, sought) = (letters.len() as i64, Vec::from_iter(search.chars()));
        let positions = match start {
            ..0 => Vec::from_iter((1..=count + start + 1).rev()),
            _ => Vec::from_iter(start.clamp(1, count + 1)..=count + 1),
        };
        let occurs = |at: &i64| letters[*at as usize - 1..].starts_with(&sought);
        let want = positions.into_iter().filter(occurs).nth(passed).unwrap_or(0);
        prop_assert_eq!(text::find(&whole, &search, start, passed as i64 + 1), Ok(want));
    }

    #[test]
    fn truncating_goes_back_to_the_last_boundary(
        parts in [5..9999_i64, 1..13, 1..29, 0..24, 0..60, 0..60, 0..1_000_000_000],
        part in prop::sample::select(&PARTS[..]),
    ) {
        let time = calendar::timestamp(parts).unwrap();
        let start = part.truncate(time).unwrap();
        let just_before = Nanosecond.add(start, -1).unwrap();
        prop_assert_eq!(part.boundaries(start, time), 0);
        prop_assert_eq!(part.boundaries(just_before, time), 1);
        prop_assert_eq!(part.boundaries(time, part.add(time, -3).unwrap()), -3);
    }
}

/// Patterns of every kind of token, the rare among them.
fn pattern() -> impl Strategy<Value = String> {
    const ATOMS: &str = r"a a b B é € . . \w \W \d \s [ab] [^a] [a-cé] [[:upper:]] []a] [\]a] \x61 \u{9}a \. - ^ $ \b \B \A \z (?i) (?s) (?m) (?-i)";
    const TIMES: [&str; 14] = [
        "", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}",
    ];
    let times = || prop::sample::select(&TIMES[..]);
    let atom = (
        prop::sample::select(Vec::from_iter(ATOMS.split(' '))),
        times(),
    );
    let atom = atom.prop_map(|(atom, times)| [atom, times].concat());
    atom.prop_recursive(3, 12, 4, move |inner| {
        let parts = || prop::collection::vec(inner.clone(), 0..4);
        prop_oneof![
            2 => parts().prop_map(|it| it.concat()),
            1 => parts().prop_map(|it| it.join("|")),
            2 => (r"|\?:|\?i:|", inner.clone(), times()).prop_map(|(kind, it, times)| format!("({kind}{it}){times}")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap()),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_pattern_in_much_use_finds_what_the_library_does(
        source in pattern(),
        texts in prop::collection::vec("[aaabbBé€1 \n\t.-]{0,9}|a{40}b?", 12),
    ) {
        let (Ok(ours), Ok(plain)) = (regex::compile(&source, ""), regex_lite::Regex::new(&source)) else {
            return Ok(());
        };
        // Only then does it take the quick way.
        (0..250).for_each(|_| _ = ours.is_match(""));
        for text in &texts {
            prop_assert_eq!(ours.is_match(text), plain.is_match(text));
            prop_assert!(ours.find_iter(text).eq(plain.find_iter(text).map(|it| it.range())), "{text:?}");
            for start in [0, text.ceil_char_boundary(1)] {
                let groups = plain.captures_at(text, start);
                let groups = groups.map(|all| Vec::from_iter(all.iter().map(|it| Some(it?.range()))));
                prop_assert_eq!(ours.groups_at(text, start), groups, "{:?}", text);
            }
        }
    }

    #[test]
    fn short_texts_are_searched_as_long_ones_are(whole in "[aéè]{0,8}", search in "[aé]{1,2}", skipped in 0..10_usize) {
        prop_assert!(text::split(&whole, &search).eq(whole.split(&search)));
        prop_assert_eq!(text::replace(&whole, &search, "-"), Ok(whole.replace(&search, "-")));
        let start = String::from_iter(whole.chars().take(skipped));
        prop_assert_eq!(text::offset(&whole, skipped as i64), start.len());
    }
}

#[test]
fn a_pattern_with_exponentially_many_ways_is_still_answered() {
    let (pattern, text) = (regex::whole("(a|aa)+(a+a+)+b").unwrap(), "a".repeat(200));
    assert!((0..300).all(|_| !pattern.is_match(&text)));
    assert!(pattern.is_match(&(text + "b")));
}

proptest! {
    #[test]
    fn short_decimals_come_to_what_any_do(
        numbers in [(any::<i64>(), 28..64, 0..9_u8), (any::<i64>(), 28..64, 0..9_u8)],
        operation in prop::sample::select(&[Add, Subtract, Multiply][..]),
    ) {
        let [a, b] = numbers.map(|(units, shift, scale): (_, i32, _)| Decimal::new((units >> shift).into(), scale).unwrap());
        let want = [a, b].map(|left| operation.on_decimals(left, b).unwrap().to_string());
        if let Some(got) = operation.on_short_decimals([&[a, b], &[b]], 2) {
            prop_assert_eq!(Vec::from_iter(got.iter().map(Decimal::to_string)), want);
        }
    }
}
