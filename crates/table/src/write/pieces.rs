//! The quick ways of spelling a column's cells for CSV, as pieces of one buffer.
//!
//! A buffer has room to spare, so that short cells are copied by the word, wherever they end.

use std::ops::Range;

use super::delimited::{SPECIAL_IN_CSV, has_odd_ends, has_plain_ends};
use crate::{
    Texts,
    digits::Room,
    simd::{self, STRIDE},
};

/// How many bytes are copied for a cell that has fewer.
const SHORT: usize = 48;

/// Where a cell starts in its buffer, and its length.
pub type Piece = (usize, usize);

#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    /// How many of them are in use.
    pub len: usize,
}

impl Buffer {
    /// The bytes that are not in use: so many, and some to spare.
    pub fn room(&mut self, more: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + more + SHORT {
            self.bytes.resize(self.len + more + SHORT, 0);
        }
        &mut self.bytes[self.len..]
    }
}

/// Copies the first `len` bytes, and spoils some of the room that follows.
#[inline(always)]
pub fn copy(bytes: &[u8], len: usize, room: &mut [u8]) {
    match bytes.first_chunk::<SHORT>() {
        Some(short) if len < SHORT => room[..SHORT].copy_from_slice(short),
        _ => copy_exactly(bytes, len, room),
    }
}

/// Apart, or the compiler makes one call of both copies.
#[inline(never)]
fn copy_exactly(bytes: &[u8], len: usize, room: &mut [u8]) {
    room[..len].copy_from_slice(&bytes[..len]);
}

/// Gives false if `put` leaves any value out.
#[inline(never)]
pub fn spell_each<T: Copy>(
    values: &[T],
    spelt: &mut Buffer,
    pieces: &mut [Piece],
    put: impl Fn(T, &mut Room) -> Option<usize>,
) -> bool {
    let (size, mut is_whole) = (size_of::<Room>(), true);
    let starts = (spelt.len..).step_by(size);
    let rooms = spelt.room(values.len() * size).as_chunks_mut().0;
    for ((value, piece), (room, start)) in
        values.iter().zip(pieces).zip(rooms.iter_mut().zip(starts))
    {
        match put(*value, room) {
            Some(len) => *piece = (start, len),
            None => is_whole = false,
        }
    }
    spelt.len += values.len() * size;
    is_whole
}

pub fn text_size(texts: &Texts, rows: Range<usize>) -> usize {
    let size: u64 = rows.map(|row| texts.len_of(row) as u64).sum();
    size.try_into().unwrap_or(usize::MAX)
}

/// Copies them all before it looks at any. Picked texts lie all over the memory, and in so short a
/// loop many are fetched at once; and once they are together, 64 bytes are searched at a time.
#[inline(never)]
pub fn spell_texts(texts: &Texts, rows: Range<usize>, spelt: &mut Buffer, pieces: &mut [Piece]) {
    // Each has room for quotes around it, and a second place for when it has some inside.
    let (offset, size) = (spelt.len, text_size(texts, rows.clone()) + 2 * rows.len());
    let (out, mut at) = (spelt.room(3 * size), 1);
    out[0] = 0;
    for (row, piece) in rows.clone().zip(&mut *pieces) {
        let len = texts.len_of(row);
        copy(texts.bytes_from(row), len, &mut out[at..]);
        (*piece, at) = ((at, len), at + len + 2);
    }
    let special = Marks::new(&out[..size], SPECIAL_IN_CSV);
    let quotes = Marks::new(&out[..size * usize::from(special.has_any)], [b'"']);
    let mut used = size;
    for (row, piece) in rows.zip(pieces) {
        let (mut start, mut len) = *piece;
        let is_odd = !has_plain_ends(&out[start..start + len]) && has_odd_ends(texts.get(row));
        let quoted = usize::from(is_odd | special.any(start, len));
        if quotes.any(start, len) {
            start = used + 1;
            len = copy_doubling_quotes(texts.bytes_from(row), len, &mut out[start..]);
            used += len + 2;
        }
        // Every cell gets quotes, and the piece takes them in if they are needed.
        (out[start - 1], out[start + len]) = (b'"', b'"');
        *piece = (offset + start - quoted, len + 2 * quoted);
    }
    spelt.len += used;
}

/// A bit for each byte of some text, which is set for those that were looked for.
struct Marks {
    bits: Vec<u8>,
    has_any: bool,
}

impl Marks {
    #[inline(always)]
    fn new<const WANTED: usize>(bytes: &[u8], wanted: [u8; WANTED]) -> Marks {
        let (mut bits, mut all) = (vec![0; bytes.len() / 8 + 16], 0);
        for (at, bits) in (0..).step_by(64).zip(bits.as_chunks_mut().0) {
            let mask = simd::mask(&simd::chunk::<64>(bytes, at), wanted);
            (*bits, all) = (mask.to_le_bytes(), all | mask);
        }
        let has_any = all != 0;
        Marks { bits, has_any }
    }

    #[inline(always)]
    fn any(&self, mut start: usize, mut len: usize) -> bool {
        // A word has so many bits left, wherever in its first byte it starts.
        const SURE: usize = 56;
        if !self.has_any {
            return false;
        }
        loop {
            let word = u64::from_le_bytes(simd::chunk(&self.bits, start / 8)) >> (start % 8);
            let is_found = word & ((1 << len.min(SURE)) - 1) != 0;
            if len <= SURE || is_found {
                return is_found;
            }
            (start, len) = (start + SURE, len - SURE);
        }
    }
}

/// Gives the length of the copy.
#[inline(always)]
fn copy_doubling_quotes(bytes: &[u8], len: usize, out: &mut [u8]) -> usize {
    let (mut from, mut to) = (0, 0);
    while let run = simd::copy_to_quote(bytes, from, out, to)
        && run < len - from
    {
        let quotes = usize::from(run < STRIDE);
        out[to + run + 1] = b'"';
        (from, to) = (from + run + quotes, to + run + 2 * quotes);
    }
    to + len - from
}
