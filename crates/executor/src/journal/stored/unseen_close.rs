//! The stored form of a position that went unseen.

use hashpower_core::{Expiry, Price, Quantity, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{BlockSpan, UnseenClose};

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredUnseenClose {
    expiry: Expiry,
    after: u64,
    until: u64,
    quantity: Quantity,
    price: Price,
    seen_at: Timestamp,
    may_be_unpaid: bool,
}

impl From<UnseenClose> for StoredUnseenClose {
    fn from(UnseenClose { expiry, span, quantity, price, seen_at, may_be_unpaid }: UnseenClose) -> Self {
        Self { expiry, after: span.after, until: span.until, quantity, price, seen_at, may_be_unpaid }
    }
}

impl From<StoredUnseenClose> for UnseenClose {
    fn from(stored: StoredUnseenClose) -> Self {
        let StoredUnseenClose { expiry, after, until, quantity, price, seen_at, may_be_unpaid } = stored;
        Self { expiry, span: BlockSpan { after, until }, quantity, price, seen_at, may_be_unpaid }
    }
}
