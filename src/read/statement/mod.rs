//! Reading a wallet's statement from the subgraphs and the chain's latest block. No old state is needed.
//!
//! Each subgraph is first asked for its outline, beside the chain. The wallet's rows are then paged into the core's
//! books. A call reads a bounded number of them, and hands back the books in a cursor if more remain.

mod cursor;
mod edges;
mod layout;
mod ledger;
mod missing;
mod outlines;
mod prices;
mod scan;
mod second_account;
mod vault;

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join};
use hashpower_core::statement::{Books, Entry, Period, Place};
use hashpower_core::{Timestamp, Usdc};

use self::cursor::{Cursor, LedgerCursor, TotalsCursor};
use self::edges::Closing;
pub use self::edges::Totals;
use self::layout::Layout;
use self::ledger::LedgerPage;
pub use self::missing::{Missing, Reason, Source};
use self::outlines::Outlines;
use self::prices::Prices;
use self::scan::{Progress, Scan};
pub use self::second_account::SecondAccount;
use crate::{Context, ToolResult};

/// What an account on Hyperliquid usually takes.
const SECOND_ACCOUNT_REQUESTS: u32 = 12;

#[derive(Clone, Debug)]
pub struct StatementRequest {
    pub wallet: Address,
    /// An account on Hyperliquid to add.
    pub hyperliquid: Option<Address>,
    /// `None` is this month, by the chain's clock.
    pub period: Option<Period>,
    /// The most entries of the ledger to return.
    pub limit: usize,
    /// A page's `next`.
    pub cursor: Option<String>,
}

/// What one call read.
#[derive(Clone, Debug)]
pub struct StatementPage {
    pub start: Timestamp,
    /// The period's last second, or now if that is earlier.
    pub last_second: Timestamp,
    pub stage: Stage,
    /// On the page with the totals, if one was asked for.
    pub hyperliquid: Option<SecondAccount>,
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The opening balance less the debt, if the entries explain every change to it.
    pub opening_cash: Option<Usdc>,
    pub next: Option<String>,
}

/// The pages of a statement come in this order. Most have only the second.
#[derive(Clone, Debug)]
pub enum Stage {
    /// The history has been read up to this time. There are no figures or entries yet.
    Reading(Timestamp),
    Totals(Box<Totals>),
    Ledger,
}

impl StatementPage {
    /// The balance less the debt after one of this page's entries.
    pub fn cash_after(&self, entry: &Entry) -> ToolResult<Option<Usdc>> {
        Ok(self.opening_cash.map(|opening| opening.checked_add(entry.running_total)).transpose()?)
    }

    fn empty(layout: &Layout) -> Self {
        let last_second = layout.last_second();
        Self {
            start: layout.terms.start,
            last_second,
            stage: Stage::Ledger,
            hyperliquid: None,
            entries: Vec::new(),
            opening_cash: None,
            next: None,
        }
    }
}

impl StatementRequest {
    pub async fn read(&self, cx: &Context) -> ToolResult<StatementPage> {
        match self.cursor.as_deref().map(|text| Cursor::parse(text, self.wallet, self.period)).transpose()? {
            None => self.totals(cx, self.period, None).await,
            Some((period, Cursor::Totals(earlier))) => self.totals(cx, Some(period), Some(*earlier)).await,
            Some((period, Cursor::Ledger(cursor))) => self.ledger(cx, period, *cursor).await,
        }
    }

    async fn totals(
        &self,
        cx: &Context,
        period: Option<Period>,
        earlier: Option<TotalsCursor>,
    ) -> ToolResult<StatementPage> {
        let outlines = Outlines::read(cx, self.wallet, period).await?;
        let period = outlines.period;
        let is_resumed = earlier.is_some();
        let TotalsCursor { books, from, first_entry, mut holes } = earlier.unwrap_or_else(|| TotalsCursor {
            books: Books::new(),
            from: Place::default(),
            first_entry: None,
            holes: Default::default(),
        });
        outlines.note_failures(cx, &mut holes, is_resumed)?;

        let ledger = LedgerPage::new(self.limit, 0);
        let mut scan = Scan::new(cx, self.wallet, outlines.layout(&holes), books, ledger);
        scan.cover_totals(&outlines, from);
        // Only the last call needs the prices. The first is usually that, so it asks beside the rows.
        let early_prices = OptionFuture::from((!is_resumed).then(|| Prices::read(cx, &outlines)));
        scan.requests_reserved =
            u32::from(is_resumed) * Prices::MOST_REQUESTS + self.hyperliquid.map_or(0, |_| SECOND_ACCOUNT_REQUESTS);
        let (progress, early_prices) = join(scan.run(cx, (!is_resumed).then_some(&mut holes)), early_prices).await;
        let mut page = StatementPage::empty(&scan.layout);
        if let Progress::Paused(from) = progress? {
            scan.lagging_at(from).for_each(|source| holes.note_lag(source, false));
            let first_entry = first_entry.or(scan.ledger.first);
            let cursor = Cursor::Totals(TotalsCursor { books: scan.books, from, first_entry, holes }.into());
            let next = Some(cursor.write(self.wallet, period)?);
            return Ok(StatementPage { stage: Stage::Reading(from.time), next, ..page });
        }

        let prices = match early_prices {
            Some(prices) => prices,
            None => Prices::read(cx, &outlines).await,
        };
        let closing = Closing { outlines: &outlines, scan: &scan, prices };
        let (totals, second_account) =
            join(closing.totals(cx, holes), SecondAccount::read(cx, self.hyperliquid, period)).await;
        let totals = totals?;
        page.hyperliquid = second_account;
        let opening = totals.statement.opening;
        let cash = opening.balance.zip(opening.debt).filter(|_| totals.statement.transfers.is_some());
        page.opening_cash = cash.map(|(balance, debt)| balance.checked_sub(debt)).transpose()?;
        page.stage = Stage::Totals(Box::new(totals));
        // Entries that an earlier call passed are read again, now that the balances are known.
        let bookmark = match first_entry {
            Some(first) => Some(first),
            None => {
                page.entries = scan.ledger.entries;
                scan.ledger.next
            }
        };
        let cursor = bookmark.map(|bookmark| LedgerCursor { bookmark, layout: scan.layout, cash: page.opening_cash });
        page.next = cursor.map(|cursor| Cursor::Ledger(cursor.into()).write(self.wallet, period)).transpose()?;
        Ok(page)
    }

    async fn ledger(&self, cx: &Context, period: Period, cursor: LedgerCursor) -> ToolResult<StatementPage> {
        let LedgerCursor { bookmark, layout, cash } = cursor;
        let ledger = LedgerPage::new(self.limit, bookmark.skip);
        let mut scan = Scan::new(cx, self.wallet, layout, bookmark.books, ledger);
        scan.cover_ledger(bookmark.place);
        if let Progress::Paused(place) = scan.run(cx, None).await? {
            scan.ledger.pause(&scan.books, place);
        }
        let reached = scan.ledger.next.as_ref().map_or(layout.terms.end, |next| next.place);
        for source in scan.lagging_at(reached) {
            cx.warn(Missing { source, reason: Reason::Lagging }.to_string());
        }
        let cursor = scan.ledger.next.map(|bookmark| Cursor::Ledger(LedgerCursor { bookmark, layout, cash }.into()));
        let next = cursor.map(|cursor| cursor.write(self.wallet, period)).transpose()?;
        Ok(StatementPage { entries: scan.ledger.entries, opening_cash: cash, next, ..StatementPage::empty(&layout) })
    }
}
