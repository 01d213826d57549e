//! How alike two texts are, and how alike they can be at most.

use rowplay_table::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// One less the share of the longer text that must be inserted, deleted or replaced.
    Levenshtein,
    /// The same, but swapping two neighbours is one edit: the optimal string alignment.
    Damerau,
    Jaro,
    JaroWinkler,
}

/// From 0 to 1, in billionths, so that a float's error cannot put it below a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Similarity(u32);

const ONE: u64 = 1_000_000_000;

impl Similarity {
    pub const NONE: Similarity = Similarity(0);
    pub const FULL: Similarity = Similarity(ONE as u32);

    pub fn new(share: f64) -> Similarity {
        Similarity((share * ONE as f64 + 0.5) as u32)
    }

    pub fn billionths(self) -> u32 {
        self.0
    }

    /// With up to four places, rounded down so that it never seems to reach a threshold.
    pub fn to_decimal(self) -> Decimal {
        let decimal = Decimal::new((self.0 / 100_000).into(), 4);
        decimal.unwrap_or_default().normalized()
    }

    /// The most edits that leave two texts this similar, given the longer one's length.
    pub(super) fn edits_in_longer(self, length: usize) -> usize {
        ((ONE + 1 - u64::from(self.0)) * length as u64 / ONE) as usize
    }

    /// The same, given either one's length.
    pub(super) fn edits_in_either(self, length: usize) -> usize {
        let least = u64::from(self.0).max(2) - 1;
        ((ONE - least) * length as u64 / least).min(u16::MAX.into()) as usize
    }
}

impl Method {
    pub fn similarity(self, a: &str, b: &str) -> Similarity {
        let by_edits = |edits: usize| {
            let longer = a.chars().count().max(b.chars().count());
            1.0 - edits as f64 / longer.max(1) as f64
        };
        Similarity::new(match self {
            Method::Levenshtein => by_edits(strsim::levenshtein(a, b)),
            Method::Damerau => by_edits(strsim::osa_distance(a, b)),
            Method::Jaro => strsim::jaro(a, b),
            Method::JaroWinkler => strsim::jaro_winkler(a, b),
        })
    }

    pub(super) fn counts_edits(self) -> bool {
        matches!(self, Method::Levenshtein | Method::Damerau)
    }

    /// The fewest letters that texts of these lengths must share to be this similar, if they start
    /// with the same `prefix` letters. More than the shorter has, if they cannot be.
    pub(super) fn letters_needed(
        self,
        least: Similarity,
        (a, b): (usize, usize),
        prefix: usize,
    ) -> usize {
        let boost = match self {
            Method::Jaro => 0.0,
            Method::JaroWinkler => 0.1 * prefix as f64,
            _ => return a.max(b) - least.edits_in_longer(a.max(b)),
        };
        let jaro = ((f64::from(least.0) - 1.0) / ONE as f64 - boost) / (1.0 - boost);
        // With m letters matched and none out of order, Jaro's similarity is (m/a + m/b + 1) / 3.
        ((3.0 * jaro - 1.0) * (a * b) as f64 / (a + b) as f64).ceil() as usize
    }
}

/// What is known of a text without reading it.
#[derive(Clone, Copy)]
pub(super) struct Sketch {
    /// How often it has each letter. Letters share a place, which only makes texts seem closer.
    counts: [u8; 32],
    start: [u8; Sketch::PREFIX],
}

impl Sketch {
    /// How many first letters Winkler rewards.
    pub const PREFIX: usize = 4;

    pub fn new(letters: &[char]) -> Sketch {
        let mut counts = [0_u8; 32];
        for letter in letters {
            let count = &mut counts[*letter as usize % 32];
            *count = count.saturating_add(1);
        }
        let start = std::array::from_fn(|at| letters.get(at).map_or(0, |it| *it as u8));
        Sketch { counts, start }
    }

    /// At least this many letters are in one of the texts and not in the other.
    #[inline]
    pub fn unshared(&self, other: &Sketch) -> usize {
        let pairs = self.counts.iter().zip(&other.counts);
        pairs.map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>() as usize
    }

    /// At most this many first letters are the same.
    #[inline]
    pub fn prefix(&self, other: &Sketch) -> usize {
        let different = u32::from_le_bytes(self.start) ^ u32::from_le_bytes(other.start);
        different.trailing_zeros() as usize / 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those of Python's `rapidfuzz`, cut to four places.
    #[test]
    fn similarities_are_those_of_another_library() {
        use Method::*;
        for (a, b, expected) in [
            ("martha", "marhta", "0.6666 0.8333 0.9444 0.9611"),
            ("dwayne", "duane", "0.6666 0.6666 0.8222 0.84"),
            ("dixon", "dicksonx", "0.5 0.5 0.7666 0.8133"),
            ("kitten", "sitting", "0.5714 0.5714 0.746 0.746"),
            ("ca", "abc", "0 0 0 0"),
            ("müller", "mueller", "0.7142 0.7142 0.7825 0.8042"),
            ("acme inc", "acme inc", "1 1 1 1"),
            ("abc", "xyz", "0 0 0 0"),
            (
                "prefixaaaaaaaa",
                "prefixbbbbbbbb",
                "0.4285 0.4285 0.619 0.619",
            ),
        ] {
            let found = [Levenshtein, Damerau, Jaro, JaroWinkler]
                .map(|method| method.similarity(a, b).to_decimal().to_string());
            assert_eq!(found.join(" "), expected, "{a} and {b}");
        }
    }
}
