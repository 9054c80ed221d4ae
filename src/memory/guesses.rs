//! Last answers, kept as guesses for the next call.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

/// A wallet takes up to three entries, most of them under a kilobyte.
const GENERATION_SIZE: usize = 4_096;

type Entry = Arc<dyn Any + Send + Sync>;

/// A bounded map by type and key. When the young generation fills, whatever was not used during it is dropped.
#[derive(Debug, Default)]
pub(crate) struct Guesses {
    hasher: RandomState,
    young: HashMap<u64, Entry>,
    old: HashMap<u64, Entry>,
}

impl Guesses {
    pub(crate) fn get<T: Any + Send + Sync>(&mut self, key: impl Hash) -> Option<Arc<T>> {
        let slot = self.slot::<T>(key);
        if let Some(entry) = self.old.remove(&slot) {
            self.put(slot, entry);
        }
        Arc::clone(self.young.get(&slot)?).downcast().ok()
    }

    pub(crate) fn insert<T: Any + Send + Sync>(&mut self, key: impl Hash, value: T) {
        let slot = self.slot::<T>(key);
        self.old.remove(&slot);
        self.put(slot, Arc::new(value));
    }

    fn slot<T: Any>(&self, key: impl Hash) -> u64 {
        self.hasher.hash_one((TypeId::of::<T>(), key))
    }

    fn put(&mut self, slot: u64, entry: Entry) {
        if self.young.len() >= GENERATION_SIZE && !self.young.contains_key(&slot) {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.insert(slot, entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_bounded_and_keeps_what_is_used() {
        let mut guesses = Guesses::default();
        guesses.insert("book", 7_u8);
        for wallet in 0..10 * GENERATION_SIZE {
            guesses.insert(wallet, wallet);
            assert_eq!(guesses.get::<u8>("book").as_deref(), Some(&7));
        }
        assert!(guesses.young.len() + guesses.old.len() <= 2 * GENERATION_SIZE);
        assert_eq!(guesses.get::<usize>(0_usize), None);
        assert_eq!(guesses.get::<u16>("book"), None);
    }
}
