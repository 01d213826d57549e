//! How many rows of a join or a lookup found nothing, and how many were multiplied.

use rowplay_model::names;

pub struct MatchCounts {
    rows: usize,
    missed: usize,
    multiplied: usize,
}

impl MatchCounts {
    /// For a step in which no row comes out twice.
    pub fn new(rows: usize, missed: usize) -> MatchCounts {
        MatchCounts {
            rows,
            missed,
            multiplied: 0,
        }
    }

    /// Of so many rows, each of which is listed once for each match that it has.
    pub fn count(rows: usize, matched: impl Iterator<Item = u32>) -> MatchCounts {
        let mut counts = vec![0u8; rows];
        for row in matched {
            if let Some(count) = counts.get_mut(row as usize) {
                *count = count.saturating_add(1);
            }
        }
        MatchCounts {
            rows,
            missed: counts.iter().filter(|it| **it == 0).count(),
            multiplied: counts.iter().filter(|it| **it > 1).count(),
        }
    }

    /// `2 of 5 rows found no match`, if any did not.
    pub fn missed_in_words(&self, noun: &str) -> Option<String> {
        let (missed, all) = (names::grouped(self.missed), names::count(self.rows, noun));
        (self.missed > 0).then(|| format!("{missed} of {all} found no match"))
    }

    pub fn in_words(&self, noun: &str) -> String {
        let (multiplied, all) = (
            names::grouped(self.multiplied),
            names::count(self.rows, noun),
        );
        let was = if self.multiplied == 1 { "was" } else { "were" };
        match (self.missed_in_words(noun), self.multiplied) {
            (None, 0) => format!("each {noun} found one match"),
            (None, _) => format!("{multiplied} of {all} {was} multiplied by several matches"),
            (Some(missed), 0) => missed,
            (Some(missed), _) => format!("{missed}, and {multiplied} {was} multiplied by several"),
        }
    }
}
