//! Cutting one page out of the entries that the books write.

use hashpower_core::Overflow;
use hashpower_core::statement::{Books, Entry, Place, Record, Terms};
use serde::{Deserialize, Serialize};

/// Where a page starts: the books before a block, and how many of that block's entries were on earlier pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bookmark {
    pub books: Books,
    pub place: Place,
    pub skip: usize,
}

#[derive(Debug)]
pub(super) struct LedgerPage {
    pub limit: usize,
    skip: usize,
    pub entries: Vec<Entry>,
    /// Of this page, once it has an entry.
    pub first: Option<Bookmark>,
    /// Of the next page, once there is an entry that does not fit.
    pub next: Option<Bookmark>,
}

impl LedgerPage {
    pub(super) fn new(limit: usize, skip: usize) -> Self {
        Self { limit, skip, entries: Vec::new(), first: None, next: None }
    }

    pub(super) fn post(
        &mut self,
        books: &mut Books,
        terms: &Terms,
        place: Place,
        block: &[Record],
    ) -> Result<(), Overflow> {
        if self.next.is_some() || place.time < terms.start {
            return books.post(terms, place, block).map(drop);
        }
        let before = books.for_ledger();
        let skip = std::mem::take(&mut self.skip);
        let bookmark = |skip| Bookmark { books: before.clone(), place: place.min(terms.end), skip };
        for (index, entry) in books.post(terms, place, block)?.into_iter().enumerate().skip(skip) {
            self.first.get_or_insert_with(|| bookmark(index));
            if self.entries.len() >= self.limit {
                self.next = Some(bookmark(index));
                break;
            }
            self.entries.push(entry);
        }
        Ok(())
    }

    /// Ends the page early, with everything before `place` posted.
    pub(super) fn pause(&mut self, books: &Books, place: Place) {
        self.next.get_or_insert_with(|| Bookmark { books: books.for_ledger(), place, skip: 0 });
    }
}
