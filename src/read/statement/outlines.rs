//! A statement's first round: the chain's latest block, each subgraph's outline, and the index at the period's ends.

use alloy_primitives::{Address, I256};
use futures_util::future::{OptionFuture, join, join4};
use hashpower_core::statement::{Days, Period, Place, Terms};
use hashpower_core::{Oracle, Overflow, Price, Shortfall, Timestamp, Venue};

use super::layout::{Layout, PerpsSchema, VaultSchema};
use super::missing::{Holes, Reason, Source};
use crate::read::subgraphs::oracle::OracleQuery;
use crate::read::subgraphs::outline::{VaultOutline, VenueOutline, funding_accrued};
use crate::read::subgraphs::{Indexed, Window};
use crate::read::{Portfolio, Request};
use crate::{Context, ToolError, ToolResult};

#[derive(Debug)]
pub(super) struct Outlines {
    pub period: Period,
    pub chain: Portfolio,
    pub vault: ToolResult<VaultOutline>,
    futures: ToolResult<VenueOutline>,
    perps: ToolResult<VenueOutline>,
    pub index: AtEdges<ToolResult<LastIndex>>,
}

/// Something at the period's start, and at its end if it has one.
#[derive(Debug)]
pub(super) struct AtEdges<T> {
    pub opening: T,
    pub closing: Option<T>,
}

/// The oracle's last price before a time, if its history goes back that far.
#[derive(Clone, Copy, Debug)]
pub(super) struct LastIndex {
    pub indexed: Indexed,
    pub price: Option<Price>,
}

impl LastIndex {
    async fn before(cx: &Context, time: Timestamp) -> ToolResult<Self> {
        let window = Window { until: Some(Timestamp::new(time.get().saturating_sub(1))), ..Window::newest(1) };
        let rows = OracleQuery { ticks: Some(window), ..OracleQuery::default() }.send(cx).await?;
        let answer = rows.ticks.rows.first().and_then(|tick| tick.value.parse());
        let price = answer.and_then(|answer| Oracle { answer, ..Oracle::default() }.last_index().ok());
        Ok(Self { indexed: rows.indexed, price })
    }
}

impl Outlines {
    pub(super) async fn read(cx: &Context, wallet: Address, period: Option<Period>) -> ToolResult<Self> {
        // What the exchange is doing now has no bearing on a statement, so the chain's warnings are left behind.
        let quiet = cx.sibling();
        let request = Request::wallet(wallet);
        let (chain, period) = match period {
            Some(period) => (None, period),
            None => {
                let chain = request.load(&quiet).await?;
                let month = Period::of(Days::month_of(chain.head.time), None).ok_or(Overflow)?;
                (Some(chain), month)
            }
        };
        let chain = async {
            match chain {
                Some(chain) => Ok(chain),
                None => request.load(&quiet).await,
            }
        };
        let venue = |venue| VenueOutline::read(cx, wallet, venue, period);
        let closing = OptionFuture::from(period.end.map(|end| LastIndex::before(cx, end)));
        let (chain, vault, (futures, perps), (opening, closing)) = join4(
            chain,
            VaultOutline::read(cx, wallet),
            join(venue(Venue::Futures), venue(Venue::Perps)),
            join(LastIndex::before(cx, period.start), closing),
        )
        .await;
        let chain = chain?;
        if period.start > chain.head.time {
            let problem = format!("is after the chain's latest block, which is of {}.", chain.head.time.date());
            return Err(ToolError::argument("from", problem, "Ask for a period that has begun."));
        }
        Ok(Self { period, chain, vault, futures, perps, index: AtEdges { opening, closing } })
    }

    pub(super) fn venue(&self, venue: Venue) -> Result<&VenueOutline, &ToolError> {
        if venue == Venue::Perps { self.perps.as_ref() } else { self.futures.as_ref() }
    }

    /// The period's end, if that has come.
    fn past_end(&self) -> Option<Timestamp> {
        self.period.end.filter(|end| *end <= self.chain.head.time)
    }

    /// A subgraph that fails is done without, unless earlier calls have posted its rows.
    pub(super) fn note_failures(&self, cx: &Context, holes: &mut Holes, is_resumed: bool) -> ToolResult<()> {
        let venues = Venue::ALL.map(|venue| (Source::from(venue), self.venue(venue).err()));
        for (source, error) in [(Source::Vault, self.vault.as_ref().err())].into_iter().chain(venues) {
            let Some(error) = error else { continue };
            if is_resumed && holes.is_readable(source) {
                return Err(error.clone());
            }
            cx.warn(&error.cause);
            holes.note(source, Reason::Unavailable);
        }
        Ok(())
    }

    pub(super) fn layout(&self, holes: &Holes) -> Layout {
        let head = Place { time: self.chain.head.time, block: self.chain.head.number };
        let vault = self.vault.as_ref().ok().filter(|_| holes.is_readable(Source::Vault));
        let perps = self.perps.as_ref().ok().filter(|_| holes.is_readable(Source::Perps));
        let can_borrow = self.chain.exchange.rules.shortfall == Shortfall::Borrowed;
        let terms = Terms {
            start: self.period.start,
            end: self.past_end().map_or(Place { block: head.block.saturating_add(1), ..head }, Place::start_of),
            vault_from: vault.and_then(VaultOutline::first_row),
            vault_through: head.block,
            logs_shortfalls_from: vault.filter(|it| can_borrow && it.lists_shortfalls()).map(|it| it.initialized_at()),
            may_reverse_funding: perps.is_some_and(|perps| !perps.counts_funding_as_received()),
        };
        Layout {
            terms,
            head,
            has_futures: holes.is_readable(Source::Futures),
            perps: perps.map(|perps| PerpsSchema { has_drift: perps.has_drift() }),
            vault: vault.map(|vault| VaultSchema {
                lists_mints: vault.lists_mints(),
                lists_debts: vault.lists_debts(),
                lists_shortfalls: vault.lists_shortfalls(),
            }),
        }
    }

    /// How far the funding index had moved at each past end of the period, since the wallet's funding was settled.
    pub(super) async fn funding(&self, cx: &Context) -> AtEdges<ToolResult<I256>> {
        let since = self.perps.as_ref().ok().and_then(VenueOutline::wallet_since);
        let before = |time| async move {
            match since {
                Some(since) if since < time => funding_accrued(cx, self.chain.wallet, time).await,
                _ => Ok(I256::ZERO),
            }
        };
        let (opening, closing) = join(before(self.period.start), OptionFuture::from(self.past_end().map(before))).await;
        AtEdges { opening, closing }
    }
}
