//! Finds where cells end, 64 bytes at a time, with a bit for each byte.

use crate::simd::mask;

/// So many bytes are looked at together. What is left over at the end is not cut.
pub const BLOCK: usize = 64;

/// The cells at the start of some text.
#[derive(Default)]
pub struct Cut {
    /// The place of the delimiter or the line end that follows each cell, and then rubbish.
    ends: Vec<u32>,
    count: usize,
    /// How many of them are line ends. Those that follow a carriage return do not count.
    pub line_ends: usize,
    pub has_quotes: bool,
    pub has_quoted_breaks: bool,
}

/// What one block tells the next, each in the lowest bit or in all.
struct Carry {
    is_in_quotes: u64,
    follows_end: u64,
    follows_close: u64,
    follows_return: u64,
}

impl Cut {
    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.count]
    }

    /// Goes on until it has so many lines, or the cells for them, unless a quote that does not
    /// enclose its cell comes first.
    #[inline(never)]
    pub fn find(&mut self, bytes: &[u8], delimiter: u8, lines: usize, width: usize) {
        let wanted = lines * width;
        if self.ends.len() < wanted + 2 * BLOCK {
            self.ends.resize(wanted + 2 * BLOCK, 0);
        }
        let (mut count, mut line_ends, mut quoted_breaks) = (0, 0, 0);
        let (mut is_simple, mut all_quotes) = (true, 0);
        let mut carry = Carry {
            is_in_quotes: 0,
            follows_end: 1,
            follows_close: 0,
            follows_return: 0,
        };
        for (start, block) in (0..).step_by(BLOCK).zip(bytes.as_chunks::<BLOCK>().0) {
            let mut breaks = mask(block, [b'\n']);
            let (mut ends, mut flaws) = (breaks | mask(block, [delimiter]), 0);
            is_simple = is_simple && mask(block, [b'"', b'\r']) == 0;
            if is_simple {
                carry.follows_end = ends >> 63;
            } else {
                let (quotes, returns) = (mask(block, [b'"']), mask(block, [b'\r']));
                let quoted = between(quotes) ^ carry.is_in_quotes;
                let (opens, closes) = (quotes & quoted, quotes & !quoted);
                (breaks, ends) = (breaks | returns, (ends | returns) & !quoted);
                let after_end = after(ends, &mut carry.follows_end);
                let after_close = after(closes, &mut carry.follows_close);
                // A doubled quote closes, and opens again.
                flaws = opens & !(after_end | after_close) | after_close & !(ends | opens);
                ends &= !(breaks & after(returns, &mut carry.follows_return));
                ends &= flaws.wrapping_sub(1) & !flaws;
                carry.is_in_quotes = (quoted.cast_signed() >> 63).cast_unsigned();
                quoted_breaks |= breaks & quoted;
                all_quotes |= quotes;
            }
            line_ends += (breaks & ends).count_ones() as usize;
            count += list(ends, start, &mut self.ends[count..][..2 * BLOCK]);
            if count >= wanted || line_ends >= lines || flaws != 0 {
                break;
            }
        }
        (self.count, self.line_ends) = (count, line_ends);
        (self.has_quotes, self.has_quoted_breaks) = (all_quotes != 0, quoted_breaks != 0);
    }
}

/// The bits from the first that is set up to the second, from the third up to the fourth, and so on.
#[inline(always)]
fn between(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32]
        .iter()
        .fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The bytes that follow these.
#[inline(always)]
fn after(bits: u64, carry: &mut u64) -> u64 {
    bits << 1 | std::mem::replace(carry, bits >> 63)
}

/// Writes the place of each bit, and gives their number. It writes too many rather than ask after
/// each, since the processor could not guess the answer.
#[inline(always)]
fn list(mut bits: u64, start: u32, places: &mut [u32]) -> usize {
    let count = bits.count_ones() as usize;
    for places in places.as_chunks_mut::<12>().0 {
        for place in places {
            *place = start + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}
