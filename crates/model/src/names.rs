//! Names of steps, columns and tables: matched in any letter case, and suggested when misspelt.

use std::cmp::Ordering;

/// Whether two names are the same, in any letter case.
pub fn same(a: &str, b: &str) -> bool {
    compare(a, b).is_eq()
}

/// The order of their small letters.
pub fn compare(a: &str, b: &str) -> Ordering {
    // Most names that are compared differ, and early.
    let first_difference = a
        .bytes()
        .zip(b.bytes())
        .find(|(a, b)| !a.eq_ignore_ascii_case(b));
    match first_difference {
        None => return a.len().cmp(&b.len()),
        Some((a, b)) if a.is_ascii() && b.is_ascii() => {
            return a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase());
        }
        Some(_) => {}
    }
    let lower = |name| str::chars(name).flat_map(char::to_lowercase);
    lower(a).cmp(lower(b))
}

/// A step's name as `:LKP.name(...)` spells it: `_` stands for all but letters and digits.
pub fn callable(step: &str) -> String {
    step.replace(|c: char| !c.is_alphanumeric(), "_")
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let name = name.to_lowercase();
    let likeness = |known: &str| {
        let known = known.to_lowercase();
        let edits = strsim::osa_distance(&name, &known);
        let longer = name.chars().count().max(known.chars().count());
        let part =
            name.len().min(known.len()) > 2 && (known.contains(&name) || name.contains(&known));
        (part || edits * 2 <= longer).then_some(edits)
    };
    // `ID_1` is no slip for `ID`: the number is there to tell the two apart.
    let stem = name
        .rsplit_once('_')
        .filter(|(_, n)| n.parse::<u32>().is_ok());
    let known = known
        .into_iter()
        .filter(|known| !stem.is_some_and(|(stem, _)| same(stem, known)))
        .filter(|known| known.len().max(name.len()) <= LONGEST);
    let ranked = known.filter_map(|known| Some((likeness(known)?, known)));
    ranked
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, known)| known)
}

/// `A`, `A and B`, or `A, B and C`; a long list ends in how many more there are.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const MOST: usize = 20;
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().into()).collect();
    if items.len() > MOST {
        let rest = items.split_off(MOST - 1);
        items.push(format!("{} more", rest.len()));
    }
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// At most this many characters, and then `…` if there were more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A message as a sentence of its own: with a capital, unless it starts with a name.
pub fn sentence(message: &str) -> String {
    let first_word = message.split([' ', ',']).next().unwrap_or_default();
    let mut sentence = message.to_owned();
    if first_word.chars().all(|c| c.is_ascii_lowercase())
        && let Some(first) = sentence.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    sentence
}

/// `1 row` or `1,200 rows`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number))
}

/// `1,200`.
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `base`, or `base 2` and so on: the first that is not taken.
pub fn free(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    free_with(base, ' ', is_taken)
}

/// The same, with this before the number.
pub fn free_with(base: &str, separator: char, is_taken: impl Fn(&str) -> bool) -> String {
    let others = (2..).map(|number| format!("{base}{separator}{number}"));
    let mut all = [base.to_owned()].into_iter().chain(others);
    all.find(|name| !is_taken(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        let known = ["EMPNO", "ENAME", "DEPTNO", "SAL"];
        assert_eq!(nearest("deptnum", known), Some("DEPTNO"));
        assert_eq!(nearest("SALARY", known), Some("SAL"));
        assert_eq!(nearest("CITY", known), None);
        assert_eq!(nearest("SAL_1", known), None);
    }

    #[test]
    fn lists_and_counts_read_as_english() {
        assert_eq!(list(["A", "B", "C"], "or"), "A, B or C");
        assert_eq!(list(["A"], "and"), "A");
        assert_eq!([2, 3].map(|most| shortened("été", most)), ["ét…", "été"]);
        assert_eq!(count(1, "row"), "1 row");
        assert_eq!(count(1_002_003, "row"), "1,002,003 rows");
    }
}
