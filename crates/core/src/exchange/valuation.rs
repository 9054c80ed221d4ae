//! Marks, exposure and margin: the contracts' views of a wallet.

use alloy_primitives::Address;

use super::Exchange;
use crate::{
    Exposure, Margins, MarkRange, Market, Oracle, Price, Quantity, ReduceLimits, Revert, Shocks, Side, Usdc, Venue,
    Wide,
};

/// The feed's answer for one dollar.
const ONE_DOLLAR_ANSWER: i128 = 100_000_000;

/// What a view's size fields count.
#[derive(Clone, Copy)]
enum Measure {
    ValueAtMark,
    Size,
}

impl Measure {
    fn of(self, venue: Venue, mark: Price, quantity: Quantity) -> Wide {
        let unit: Wide = match self {
            Self::ValueAtMark => mark.into(),
            Self::Size => Venue::Perps.one_contract().into(),
        };
        unit * quantity / venue.one_contract()
    }
}

impl Exchange {
    /// The oracle's price on the tick.
    pub fn index(&self) -> Result<Price, Revert> {
        self.oracle.check(self.now, self.rules.oracle_max_age)?;
        self.oracle.last_index()
    }

    /// What open exposure is valued at. The book never affects it.
    pub fn mark(&self, market: Market) -> Result<MarkRange, Revert> {
        let index = self.index()?;
        let range = self.oracle.marks.get(&market).copied().unwrap_or(MarkRange::at(index));
        if market != Market::Perps && range.low.is_zero() { Err(Revert::InvalidOracle) } else { Ok(range) }
    }

    /// What a position on `side` is valued at: its mark, or its settlement price once that is recorded.
    pub fn position_mark(&self, market: Market, side: Side) -> Result<Price, Revert> {
        self.settlement_price(market).map_or_else(|| Ok(self.mark(market)?.for_side(side)), Ok)
    }

    /// The recorded price of a matured future. The perpetual never has one.
    pub fn settlement_price(&self, market: Market) -> Option<Price> {
        self.settlement_prices.get(&market.expiry()?).copied()
    }

    /// Whether any of the wallet's orders on a venue counts toward margin. Those of a delisted date do not.
    pub fn has_live_orders(&self, wallet: Address, venue: Venue) -> bool {
        let account = self.account(wallet);
        let mut markets = account.holdings().map(|(market, _)| market).filter(|market| market.venue() == venue);
        markets.any(|market| !account.order_ids(market).is_empty() && self.is_listed(market))
    }

    /// A venue's `getExposureView`: the wallet's sizes, valued at the mark.
    pub fn exposure_view(&self, wallet: Address, venue: Venue) -> Result<Exposure, Revert> {
        self.view(wallet, venue, Measure::ValueAtMark)
    }

    /// A venue's `getRiskView`: the wallet's sizes, in millionths of a contract.
    pub fn risk_view(&self, wallet: Address, venue: Venue) -> Result<Exposure, Revert> {
        self.view(wallet, venue, Measure::Size)
    }

    /// A venue's `getUnrealizedPnl`: at the mark, with pending drift, less pending funding.
    pub fn unrealized_pnl(&self, wallet: Address, venue: Venue) -> Result<Usdc, Revert> {
        let account = self.account(wallet);
        let mut pnl = Wide::ZERO;
        for (market, position) in account.positions().filter(|(market, _)| market.venue() == venue) {
            pnl = pnl + position.pnl_at(venue, self.position_mark(market, position.quantity.side())?)?;
            if market == Market::Perps {
                pnl = pnl + account.pending_drift - self.pending_funding(wallet)?;
            }
        }
        Ok(pnl.get()?)
    }

    /// Balance and unrealised PnL, less funding owed and debt. Margin is never compared with this.
    pub fn equity(&self, wallet: Address) -> Result<Usdc, Revert> {
        let account = self.account(wallet);
        let pnl = Wide::of(self.unrealized_pnl(wallet, Venue::Futures)?) + self.unrealized_pnl(wallet, Venue::Perps)?;
        Ok((pnl + account.balance - account.debt).get()?)
    }

    /// The engine's `computePortfolioMargins`. It fails with a stale oracle, even for an empty account.
    pub fn margins(&self, wallet: Address) -> Result<Margins, Revert> {
        self.margins_of(wallet, |exposure| exposure)
    }

    /// The part of initial margin that is due to resting orders.
    pub fn order_margin(&self, wallet: Address) -> Result<Usdc, Revert> {
        // Without orders, older engines answer before they read the oracle. A venue still needs it to value a position.
        if !self.rules.exposure_views {
            let views = [self.risk_view(wallet, Venue::Perps)?, self.risk_view(wallet, Venue::Futures)?];
            if views.iter().all(|view| *view == view.without_orders()) {
                return Ok(Usdc::ZERO);
            }
        }
        let without = self.margins_of(wallet, Exposure::without_orders)?.initial;
        Ok(self.margins(wallet)?.initial.checked_sub(without)?.max(Usdc::ZERO))
    }

    /// Whether the balance covers maintenance margin. If not, anyone may liquidate the account.
    pub fn is_healthy(&self, wallet: Address) -> Result<bool, Revert> {
        Ok(self.account(wallet).balance >= self.margins(wallet)?.maintenance)
    }

    /// The check after an order. Only a single reducing order has `limits` above zero.
    pub fn meets_trade_margin(&self, wallet: Address, limits: ReduceLimits) -> Result<bool, Revert> {
        self.covers(self.account(wallet).balance, self.margins(wallet)?, limits)
    }

    pub(super) fn covers(&self, balance: Usdc, margins: Margins, limits: ReduceLimits) -> Result<bool, Revert> {
        let deficit_allowed = margins.maintenance <= balance.checked_add(limits.maintenance_deficit)?;
        Ok(balance >= margins.initial
            || (margins.initial <= limits.initial && (deficit_allowed || !self.rules.strict_reductions)))
    }

    fn margins_of(&self, wallet: Address, adjust: fn(Exposure) -> Exposure) -> Result<Margins, Revert> {
        // The engine checks its oracle first, even for an empty account.
        self.oracle.check(self.now, self.rules.oracle_max_age)?;
        if self.oracle.answer > Oracle::answer_for(Price::MAX) {
            return Err(Revert::InvalidOracle);
        }
        let (measure, losses) = if self.rules.exposure_views {
            (Measure::ValueAtMark, self.shocks)
        } else {
            let per_contract = |shock: i128| (Wide::of(shock) * self.oracle.answer / ONE_DOLLAR_ANSWER).get();
            let Shocks { initial, maintenance } = self.shocks;
            (Measure::Size, Shocks { initial: per_contract(initial)?, maintenance: per_contract(maintenance)? })
        };
        let views = [self.view(wallet, Venue::Perps, measure)?, self.view(wallet, Venue::Futures, measure)?];
        let account = self.account(wallet);
        let modelled = Margins::compute(&views.map(adjust), losses, account.debt)?;
        let extra = account.unmodelled_margin;
        Ok(Margins {
            initial: modelled.initial.checked_add(extra.initial)?.max(Usdc::ZERO),
            maintenance: modelled.maintenance.checked_add(extra.maintenance)?.max(Usdc::ZERO),
        })
    }

    fn view(&self, wallet: Address, venue: Venue, measure: Measure) -> Result<Exposure, Revert> {
        let account = self.account(wallet);
        let mut net = Wide::ZERO;
        let mut pnl = Wide::ZERO;
        let mut orders = [Wide::ZERO; 2];
        let mut fill_losses = [Wide::ZERO; 2];
        for (market, holding) in account.holdings().filter(|(market, _)| market.venue() == venue) {
            let position = holding.position;
            if !position.quantity.is_zero() {
                let mark = self.position_mark(market, position.quantity.side())?;
                pnl = pnl + position.pnl_at(venue, mark)?;
                if self.settlement_price(market).is_none() {
                    net = net + measure.of(venue, mark, position.quantity);
                }
            }
            for ((side, total), fill_loss) in Side::BOTH.into_iter().zip(&mut orders).zip(&mut fill_losses) {
                let resting = holding.resting(side);
                if resting.size.is_zero() || !self.is_listed(market) {
                    continue;
                }
                let mark = self.mark(market)?.for_side(side);
                *total = *total + measure.of(venue, mark, resting.size);
                *fill_loss = *fill_loss
                    + if self.rules.fill_loss_bound {
                        resting.fill_loss_bound(venue, side, mark)
                    } else {
                        resting.net_fill_loss(venue, side, mark)?
                    };
            }
        }
        let (drift, pending_funding) = match venue {
            Venue::Perps => (account.pending_drift, self.pending_funding(wallet)?),
            Venue::Futures => (Usdc::ZERO, Usdc::ZERO),
        };
        let [bids, asks] = orders;
        let [bid_loss, ask_loss] = fill_losses.map(Wide::positive_part);
        Ok(Exposure {
            net: net.get()?,
            unrealized_pnl: (pnl + drift).get()?,
            pending_funding,
            bids: bids.get()?,
            asks: asks.get()?,
            bid_fill_loss: bid_loss.get()?,
            ask_fill_loss: ask_loss.get()?,
        })
    }

    fn is_listed(&self, market: Market) -> bool {
        market.expiry().is_none_or(|expiry| self.schedule.lists(expiry, self.now))
    }
}
