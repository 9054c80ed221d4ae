//! A statement's first round: the chain's latest block, and the outlines of the vault's and the venues' subgraphs.

use alloy_primitives::Address;
use futures_util::future::join4;
use hashpower_core::statement::{Days, Period, Place, Terms};
use hashpower_core::{Overflow, Shortfall, Timestamp, Venue};

use super::layout::{Layout, PerpsSchema, VaultSchema};
use super::missing::{Holes, Source};
use crate::read::subgraphs::outline::{VaultOutline, VenueOutline};
use crate::read::{Portfolio, Request};
use crate::{Context, ToolError, ToolResult};

#[derive(Debug)]
pub(super) struct Outlines {
    pub period: Period,
    pub chain: Portfolio,
    pub vault: ToolResult<VaultOutline>,
    futures: ToolResult<VenueOutline>,
    perps: ToolResult<VenueOutline>,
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
        let (chain, vault, futures, perps) =
            join4(chain, VaultOutline::read(cx, wallet), venue(Venue::Futures), venue(Venue::Perps)).await;
        let chain = chain?;
        if period.start > chain.head.time {
            let problem = format!("is after the chain's latest block, which is of {}.", chain.head.time.date());
            return Err(ToolError::argument("from", problem, "Ask for a period that has begun."));
        }
        Ok(Self { period, chain, vault, futures, perps })
    }

    pub(super) fn venue(&self, venue: Venue) -> Result<&VenueOutline, &ToolError> {
        if venue == Venue::Perps { self.perps.as_ref() } else { self.futures.as_ref() }
    }

    /// The period's end, if that has come.
    pub(super) fn past_end(&self) -> Option<Timestamp> {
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
            holes.note_failure(cx, source, error)?;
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
        };
        Layout {
            terms,
            head,
            has_futures: holes.is_readable(Source::Futures),
            perps: perps.map(|perps| PerpsSchema {
                has_drift: perps.has_drift(),
                counts_funding_as_received: perps.counts_funding_as_received(),
            }),
            vault: vault.map(|vault| VaultSchema {
                lists_mints: vault.lists_mints(),
                lists_debts: vault.lists_debts(),
                lists_shortfalls: vault.lists_shortfalls(),
            }),
        }
    }
}
