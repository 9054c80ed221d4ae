//! The cursor, which carries the books from one call to the next, since the server keeps nothing.

use alloy_primitives::{Address, keccak256};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hashpower_core::Usdc;
use hashpower_core::statement::{Books, Period, Place};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::ledger::Bookmark;
use super::missing::Holes;
use crate::{ToolError, ToolResult, VERSION};

const CHECK_BYTES: usize = 6;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Cursor {
    Totals(Box<TotalsCursor>),
    Ledger(Box<LedgerCursor>),
}

/// For a history that one call could not read to its end.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TotalsCursor {
    pub books: Books,
    /// Everything before this has been posted.
    pub from: Place,
    pub first_entry: Option<Bookmark>,
    pub holes: Holes,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LedgerCursor {
    pub bookmark: Bookmark,
    pub layout: Layout,
    /// The opening balance less the debt.
    pub cash: Option<Usdc>,
}

/// Catches a cursor that was miscopied, or is for another wallet or release. Its figures would pass for true ones.
fn check(wallet: Address, payload: &[u8]) -> [u8; CHECK_BYTES] {
    keccak256([VERSION.as_bytes(), wallet.as_slice(), payload].concat()).first_chunk().copied().unwrap_or_default()
}

impl Cursor {
    pub(super) fn write(&self, wallet: Address, period: Period) -> ToolResult<String> {
        let mut bytes = postcard::to_allocvec(&(period, self))
            .map_err(|error| ToolError::internal(format!("The cursor could not be written: {error}.")))?;
        bytes.extend(check(wallet, &bytes));
        Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    /// With the period that it is for, which must be the one asked for, if any.
    pub(super) fn parse(text: &str, wallet: Address, asked: Option<Period>) -> ToolResult<(Period, Self)> {
        let read = || {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(text.trim()).ok()?;
            let (payload, _) = bytes.split_last_chunk().filter(|(payload, sum)| **sum == check(wallet, payload))?;
            postcard::from_bytes::<(Period, Self)>(payload).ok()
        };
        read().filter(|(period, _)| asked.is_none_or(|asked| asked == *period)).ok_or_else(|| {
            let fix = "Pass a result's nextCursor unchanged, with the same wallet and dates, or leave it out.";
            ToolError::argument("cursor", "is not one that this statement gave.", fix)
        })
    }
}
