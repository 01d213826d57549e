//! Puts functions that are alike next to each other. gzip looks back only 32 KB, and in this order
//! it finds enough more to make a module 7% smaller.

use std::collections::{HashMap, VecDeque};

/// Functions are alike as far as they share runs of this many bytes.
const RUN: usize = 6;
/// How many bytes of the functions before it a function is compared with.
const WINDOW: usize = 20_000;
/// A run that more functions have is nearly always in reach, so it tells nothing.
const COMMON: usize = 100;
/// Keeps a tiny function from winning by the few runs that it has.
const HANDICAP: usize = 30;

/// The positions of `codes`, each followed by the one that most repeats those just before it.
pub fn by_likeness(codes: &[&[u8]]) -> Vec<usize> {
    let mut holders = HashMap::<&[u8], Vec<usize>>::new();
    for (index, code) in codes.iter().enumerate() {
        for run in code.windows(RUN) {
            let holders = holders.entry(run).or_default();
            if holders.last() != Some(&index) {
                holders.push(index);
            }
        }
    }
    let holders = Vec::from_iter(holders.into_values());
    let (mut sizes, mut runs) = (vec![HANDICAP; codes.len()], vec![Vec::new(); codes.len()]);
    for (run, holders) in holders.iter().enumerate() {
        for &index in holders {
            sizes[index] += 1;
            runs[index].extend((2..COMMON).contains(&holders.len()).then_some(run));
        }
    }

    // How many functions in the window have each run, and how many of each function's runs it has.
    let (mut copies, mut shared) = (vec![0; holders.len()], vec![0; codes.len()]);
    let (mut window, mut bytes) = (VecDeque::new(), 0);
    let (mut left, mut order) = (Vec::from_iter(0..codes.len()), Vec::new());
    while let Some(best) =
        (0..left.len()).max_by_key(|&at| 1000 * shared[left[at]] / sizes[left[at]])
    {
        let next = left.remove(best);
        order.push(next);
        window.push_back(next);
        bytes += codes[next].len();
        for &run in &runs[next] {
            copies[run] += 1;
            if copies[run] == 1 {
                holders[run].iter().for_each(|&holder| shared[holder] += 1);
            }
        }
        while let Some(oldest) = window.pop_front_if(|it| bytes > WINDOW && *it != next) {
            bytes -= codes[oldest].len();
            for &run in &runs[oldest] {
                copies[run] -= 1;
                if copies[run] == 0 {
                    holders[run].iter().for_each(|&holder| shared[holder] -= 1);
                }
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn functions_that_are_alike_come_together() {
        let codes = [
            "the quick brown fox",
            "pack my box with jugs",
            "",
            "a quick brown dog",
            "pack my box with mugs",
        ];
        assert_eq!(
            super::by_likeness(&codes.map(str::as_bytes)),
            [4, 1, 3, 0, 2]
        );
    }
}
