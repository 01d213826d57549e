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
