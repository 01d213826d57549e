//! Lists of row numbers.

use rowplay_table::in_batches;

/// The rows that are not left out. Both lists ascend, and `left_out` may have other rows too.
pub fn without(rows: &[u32], left_out: &[u32]) -> Vec<u32> {
    let (mut kept, mut next) = (Vec::with_capacity(rows.len()), 0);
    in_batches(rows.len(), |batch| {
        kept.extend(rows[batch].iter().filter(|row| {
            next += left_out[next..].iter().take_while(|it| it < row).count();
            left_out.get(next) != Some(row)
        }))
    });
    kept
}

/// The first `len` rows.
pub fn all(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn rows_are_left_out_however_often_they_are_named() {
        let kept = super::without(&[1, 2, 4, 7, 8], &[0, 2, 2, 3, 7, 7]);
        assert_eq!(kept, [1, 4, 8]);
    }
}
