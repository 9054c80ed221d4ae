//! Valuing the account at the period's two ends, once everything is posted, and judging what each source knew.

use hashpower_core::compact::CollectTree;
use hashpower_core::statement::{Coverage, PastPrices, Place, Standing, Statement};
use hashpower_core::{Market, Timestamp, Usdc, Venue};

use super::missing::{Holes, Missing, Reason, Source};
use super::outlines::Outlines;
use super::prices::{Prices, PricesAt};
use super::scan::Scan;
use super::vault::latest_cash;
use crate::read::subgraphs::Indexed;
use crate::wording::duration;
use crate::{Context, ToolResult};

/// A healthy subgraph is seconds behind. One that close, and agreeing with the chain, is taken to have missed nothing.
const USUAL_LAG_SECONDS: u64 = 60;

#[derive(Clone, Debug)]
pub struct Totals {
    pub statement: Statement,
    pub missing: Vec<Missing>,
    /// Whether every figure is known, and the vault and the venues agree on each transaction.
    pub is_complete: bool,
}

pub(super) struct Closing<'a> {
    pub outlines: &'a Outlines,
    pub scan: &'a Scan,
    pub prices: Prices,
}

impl Closing<'_> {
    pub(super) async fn totals(&self, cx: &Context, mut holes: Holes) -> ToolResult<Totals> {
        let Self { outlines, scan, prices } = self;
        let terms = scan.layout.terms;
        for source in scan.lagging_at(terms.end) {
            let Some(head) = scan.heads.get(&source).copied() else { continue };
            if !(scan.layout.is_running() && self.is_near(head)) {
                holes.note_lag(source, scan.layout.reaches(head, Place::start_of(terms.start)));
            }
        }
        // While a venue is known to fall short, that explains whatever the vault paid for no reason.
        let are_whole = Venue::ALL.into_iter().all(|venue| holes.has_period(venue.into()));
        let unexplained = scan.books.first_unexplained();
        Venue::ALL.into_iter().for_each(|venue| self.judge(venue, unexplained.filter(|_| are_whole), &mut holes));
        let cash = latest_cash(cx, outlines, scan, &mut holes).await?;
        let covered = Coverage {
            vault: holes.has_period(Source::Vault),
            venues: Venue::ALL.into_iter().filter(|venue| holes.has_period((*venue).into())).collect_tree(),
        };

        let known = holes.clone();
        let opening_cash = cash.filter(|_| known.has_opening(Source::Vault));
        let mut opening = scan.books.opening(terms.start, opening_cash, &self.past_prices(&prices.opening))?;
        opening.forget(|venue| !known.has_opening(venue.into()));
        self.note_unpriced(cx, &opening, &prices.opening, &mut holes)?;
        let closing = match &prices.closing {
            Some(prices) => {
                let cash = cash.filter(|_| known.has_closing(Source::Vault));
                let mut closing = scan.books.closing(prices.time, cash, &self.past_prices(prices))?;
                closing.forget(|venue| !known.has_closing(venue.into()));
                self.note_unpriced(cx, &closing, prices, &mut holes)?;
                closing
            }
            None => self.now(cx)?,
        };

        let statement = Statement::new(&scan.books, &opening, &closing, &covered)?;
        let missing = holes.list();
        missing.iter().for_each(|missing| cx.warn(missing.to_string()));
        if let Some(time) = unexplained.filter(|_| missing.is_empty()) {
            let date = time.date();
            cx.warn(format!(
                "The vault and the venues disagree, first on {date}. See the ledger's unexplained entries."
            ));
        }
        let is_complete = missing.is_empty() && unexplained.is_none() && statement.gap == Some(Usdc::ZERO);
        Ok(Totals { statement, missing, is_complete })
    }

    fn is_near(&self, head: Indexed) -> bool {
        self.scan.layout.head.time.seconds_since(self.scan.layout.time_of(head)) <= USUAL_LAG_SECONDS
    }

    fn now(&self, cx: &Context) -> ToolResult<Standing> {
        let chain = &self.outlines.chain;
        let standing = Standing::now(&chain.at_last_price(), chain.wallet)?;
        if chain.is_stale() && !standing.positions.is_empty() {
            cx.warn("The oracle is stale, so positions are valued at its last price.");
        }
        let age = Timestamp::new(cx.now()).seconds_since(chain.head.time);
        if cx.config().network.is_behind(age) {
            cx.warn(format!("The RPC's latest block is {} old, and the statement ends there.", duration(age)));
        }
        Ok(standing)
    }

    /// Holds a venue's history against the chain's positions and the vault's payments.
    fn judge(&self, venue: Venue, unexplained: Option<Timestamp>, holes: &mut Holes) {
        let Self { outlines, scan, .. } = self;
        let source = Source::from(venue);
        let (Ok(outline), Some(head)) = (outlines.venue(venue), scan.heads.get(&source)) else { return };
        let layout = &scan.layout;
        let chain = &outlines.chain;

        let first_deposit = outlines.vault.as_ref().map_or(Some(0), |vault| vault.first_deposit_block());
        let was_here_before = first_deposit.is_some_and(|block| block < outline.start_block())
            || unexplained.zip(outline.first_row()).is_some_and(|(paid, first)| paid < first);
        if was_here_before && outline.first_row().is_none_or(|first| layout.terms.start < first) {
            holes.note_late_start(source, false);
        }
        if scan.books.lacks_history_of(venue) {
            holes.note(source, Reason::Incomplete);
        }

        if layout.is_running() && !scan.books.agree_with(&chain.exchange, chain.wallet, venue) {
            match layout.reaches(*head, layout.terms.end) {
                true => holes.note(source, Reason::Incomplete),
                false => holes.note_lag(source, layout.reaches(*head, Place::start_of(layout.terms.start))),
            }
        }
        // A position from before the history, and never traded since, is in no row at all.
        let mut held = chain.exchange.account(chain.wallet).positions().map(|(market, _)| market);
        let is_unheard_of = |market: Market| market.venue() == venue && !outline.has_open_position(market);
        if !layout.is_running() && self.is_near(outline.indexed) && held.any(is_unheard_of) {
            holes.note(source, Reason::Incomplete);
        }
    }

    fn past_prices(&self, PricesAt { time, index, funding }: &PricesAt) -> PastPrices {
        let index = index.as_ref().ok().filter(|index| self.scan.layout.reaches(index.indexed, Place::start_of(*time)));
        PastPrices {
            index: index.filter(|index| !index.indexed.has_errors).and_then(|index| index.price),
            settled: self.outlines.venue(Venue::Futures).map(|it| it.settled_before(*time)).unwrap_or_default(),
            funding_accrued: funding.as_ref().ok().copied(),
        }
    }

    /// Says why a position has no value. A price that no position needs is not missed.
    fn note_unpriced(&self, cx: &Context, standing: &Standing, prices: &PricesAt, holes: &mut Holes) -> ToolResult<()> {
        if let Some(error) = prices.funding.as_ref().err().filter(|_| standing.positions.contains_key(&Market::Perps)) {
            holes.note_failure(cx, Source::Perps, error)?;
        }
        if standing.positions.values().all(|position| position.unrealized.is_some()) {
            return Ok(());
        }
        let reason = match &prices.index {
            Err(error) => return holes.note_failure(cx, Source::Oracles, error),
            Ok(index) if index.indexed.has_errors => Reason::Unavailable,
            Ok(index) if self.scan.layout.reaches(index.indexed, Place::start_of(prices.time)) => Reason::StartsLate,
            Ok(_) => Reason::Lagging,
        };
        holes.note(Source::Oracles, reason);
        Ok(())
    }
}
