//! Stable sorts that share their code. Each use of the standard ones adds about 5 KB of wasm.

use std::cmp::Ordering;

pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (to, from) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(to, from);
    }
}

pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// The swaps that sort a list of this length, given how to compare the items at two indexes.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut swaps = Vec::from_iter((0..len).map(|index| (index, index)));
    swaps.sort_by(|a, b| compare(a.1, b.1));
    for to in 0..len {
        // An earlier swap may have moved the item that is wanted here.
        let mut from = swaps[to].1;
        while from < to {
            from = swaps[from].1;
        }
        swaps[to] = (to, from);
    }
    swaps
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for len in 0..60 {
            let mut ours = Vec::from_iter((0..len).map(|n| (n * n * 7 % 11, n)));
            let mut standard = ours.clone();
            super::by_key(&mut ours, |it| it.0);
            standard.sort_by_key(|it| it.0);
            assert_eq!(ours, standard);
        }
    }
}
