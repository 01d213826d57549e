//! Looks at many bytes at once, where `memchr` would not pay: in cells, which are short.

use wide::u8x16;

/// A bit for each of the bytes, the first lowest, that is one of `wanted`. There may be 16, 32, 48
/// or 64 bytes.
#[inline(always)]
pub fn mask<const N: usize, const WANTED: usize>(bytes: &[u8; N], wanted: [u8; WANTED]) -> u64 {
    let mut mask = 0;
    for (at, lanes) in bytes.as_chunks().0.iter().enumerate() {
        let (lanes, mut found) = (u8x16::from_array(*lanes), u8x16::splat(0));
        for byte in wanted {
            found |= lanes.simd_eq(u8x16::splat(byte));
        }
        mask |= u64::from(found.to_bitmask()) << (16 * at);
    }
    mask
}

/// The bytes from `at` on, with zeros past the end.
#[inline(always)]
pub fn chunk<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

#[cold]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut chunk = [0; N];
    chunk[..bytes.len()].copy_from_slice(bytes);
    chunk
}

/// How many bytes [`copy_to_quote`] copies at once, and so may write past what is wanted.
pub const STRIDE: usize = 32;

/// Copies a [`STRIDE`] of bytes, and gives the number of them that come before any quote.
#[inline(always)]
pub fn copy_to_quote(bytes: &[u8], from: usize, out: &mut [u8], to: usize) -> usize {
    let chunk = chunk::<STRIDE>(bytes, from);
    out[to..][..STRIDE].copy_from_slice(&chunk);
    (mask(&chunk, [b'"']) | 1 << STRIDE).trailing_zeros() as usize
}

/// Where the first of `wanted` is, from `at` on; or else the end.
#[inline(always)]
pub fn find<const WANTED: usize>(bytes: &[u8], at: usize, wanted: [u8; WANTED]) -> usize {
    find_by(bytes, at, |chunk| mask(chunk, wanted))
}

/// As [`find`], but the bytes below a space are wanted too.
#[inline(always)]
pub fn find_or_control<const WANTED: usize>(
    bytes: &[u8],
    at: usize,
    wanted: [u8; WANTED],
) -> usize {
    find_by(bytes, at, |chunk| {
        let lanes = u8x16::from_array(*chunk);
        let controls = lanes.min(u8x16::splat(b' ' - 1)).simd_eq(lanes);
        mask(chunk, wanted) | u64::from(controls.to_bitmask())
    })
}

/// How many bytes at the start are ASCII.
#[inline(always)]
pub fn ascii_length(bytes: &[u8]) -> usize {
    find_by(bytes, 0, |chunk| {
        u8x16::from_array(*chunk).to_bitmask().into()
    })
}

#[inline(always)]
fn find_by(bytes: &[u8], mut at: usize, mask: impl Fn(&[u8; 16]) -> u64) -> usize {
    while at < bytes.len() {
        match mask(&chunk(bytes, at)) {
            0 => at += 16,
            found => return bytes.len().min(at + found.trailing_zeros() as usize),
        }
    }
    bytes.len()
}
