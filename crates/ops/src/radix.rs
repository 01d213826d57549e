//! Sorting many rows by a number each, without comparing them.

use std::{mem, ops::Range};

use rowplay_table::in_batches;

/// Fewer are sorted sooner by comparing.
pub const FEWEST_ROWS: usize = 1024;
/// Larger codes are sorted only by their top 32 bits.
pub const MOST_CODES: u64 = 1 << 32;
const DIGIT_BITS: u32 = 11;

/// Sorts rows by their codes, which are below `size`. Ties keep their order, and `tied` hears where
/// they are.
pub fn sort(rows: &mut [u32], codes: &[u64], size: u64, tied: &mut dyn FnMut(Range<usize>)) {
    let bits = u64::BITS - (size - 1).leading_zeros();
    let (cut, len) = (bits.saturating_sub(32), rows.len());
    let coded = |row: &u32| codes[*row as usize] >> cut << 32 | u64::from(*row);
    let (mut from, mut to) = (Vec::with_capacity(len), vec![0; len]);
    in_batches(len, |batch| from.extend(rows[batch].iter().map(coded)));
    for shift in (32..32 + bits - cut).step_by(DIGIT_BITS as usize) {
        let digit = |item: u64| (item >> shift) as usize % (1 << DIGIT_BITS);
        let (mut places, mut end) = ([0_u32; 1 << DIGIT_BITS], 0);
        in_batches(len, |batch| {
            from[batch].iter().for_each(|it| places[digit(*it)] += 1)
        });
        for place in &mut places {
            end += mem::replace(place, end);
        }
        in_batches(len, |batch| {
            for item in &from[batch] {
                let place = &mut places[digit(*item)];
                to[*place as usize] = *item;
                *place += 1;
            }
        });
        mem::swap(&mut from, &mut to);
    }
    let mut start = 0;
    in_batches(len, |batch| {
        for at in batch {
            rows[at] = from[at] as u32;
            if from
                .get(at + 1)
                .is_none_or(|next| next >> 32 != from[at] >> 32)
            {
                if at > start {
                    tied(start..at + 1);
                }
                start = at + 1;
            }
        }
    });
}
