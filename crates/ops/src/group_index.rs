//! From a key's hash, or from its code, to its group.

use std::ops::Range;

use hashbrown::HashTable;
use rowplay_table::{Column, RowIndex};

use crate::{
    fingerprint::{mixed, spread},
    packing::{OUTSIDE, Packing},
};

const ABSENT: u32 = RowIndex::ABSENT;

/// Each group, after the low half of its hash.
#[derive(Default)]
pub struct Index(HashTable<(u32, u32)>);

impl Index {
    #[inline(always)]
    pub fn find(&self, hash: u64, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        let matches = |&(own, group): &(u32, u32)| own == hash as u32 && is_it(group);
        Some(self.0.find(spread(hash as u32), matches)?.1)
    }

    /// Before these of `len` rows are added. While most rows start a group it grows in long
    /// strides, since each moves all its entries.
    pub fn expect(&mut self, rows: Range<usize>, len: usize) {
        let groups = self.0.len();
        if groups + rows.len() > self.0.capacity() && 2 * groups > rows.start {
            let more = (len - rows.start).min(15 * groups);
            self.0.reserve(more, |(hash, _)| spread(*hash));
        }
    }

    #[inline]
    pub fn add(&mut self, hash: u64, group: u32) {
        let rehash = |(hash, _): &(u32, u32)| spread(*hash);
        let entry = (hash as u32, group);
        self.0.insert_unique(rehash(&entry), entry, rehash);
    }
}

/// The groups of keys that can be packed, as most can.
pub struct Packed {
    pub packing: Packing,
    /// For each code, if there are few enough, and then one for all that lie outside.
    dense: Vec<u32>,
    /// Otherwise, with each group's code.
    pub index: Index,
    codes: Vec<u64>,
}

impl Packed {
    pub fn new(keys: &[Column], len: usize) -> Option<Packed> {
        keys.iter().all(Packing::may_take).then_some(())?;
        let mut packing = Packing::default();
        keys.iter()
            .try_for_each(|key| packing.add(key, false, false))?;
        let is_dense = packing.size() < 8 * len as u64 + 256;
        Some(Packed {
            dense: vec![
                ABSENT;
                if is_dense {
                    packing.size() as usize + 1
                } else {
                    0
                }
            ],
            index: Index::default(),
            codes: Vec::new(),
            packing,
        })
    }

    #[inline(always)]
    pub fn find(&self, code: u64) -> u32 {
        match self.dense.len().checked_sub(1) {
            Some(last) => self.dense[code.min(last as u64) as usize],
            None if code >= OUTSIDE => ABSENT,
            None => (self.index)
                .find(mixed(code), |it| self.codes[it as usize] == code)
                .unwrap_or(ABSENT),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, code: u64, group: u32) {
        match self.dense.get_mut(code as usize) {
            Some(place) => *place = group,
            None => {
                self.index.add(mixed(code), group);
                self.codes.push(code);
            }
        }
    }
}
