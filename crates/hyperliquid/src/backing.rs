//! What it takes to hold a hedge's bitcoin leg here. A plan, a backtest and a kept hedge all size collateral by it.

use hashpower_core::hedge::{BitcoinLeg, Coins, Ratio};
use hashpower_core::search::last_passing;
use hashpower_core::{BPS, Overflow, Side, Usdc, Wide};

use crate::costs::{Fees, funding_received};
use crate::margin::{Cross, initial_margin};
use crate::market::Market;
use crate::units::{CoinPrice, Size};

const HOUR: u64 = 3_600;

/// The owner's limits that keep an account from liquidation. The executor refuses a sale that breaks them.
#[derive(Clone, Copy, Debug)]
pub struct Cushion {
    /// The most leverage.
    pub leverage: u32,
    /// The least rise in price that may liquidate it.
    pub least_rise: Ratio,
}

impl Cushion {
    /// What the executor asks for where its policy sets nothing, and so what a plan supposes without one.
    pub const USUAL: Self = Self { leverage: 2, least_rise: Ratio::ZERO };
    /// Collateral keeps liquidation this much further away than the leverage demands.
    const SPARE_BPS: u32 = 500;

    fn rise(self) -> Result<Ratio, Overflow> {
        let for_leverage = Wide::of(BPS) / self.leverage.max(1) + Self::SPARE_BPS;
        Ok(Ratio::between(for_leverage, BPS)?.max(self.least_rise))
    }
}

/// An account on Hyperliquid, and the terms on which it would hold a short there.
#[derive(Clone, Copy, Debug)]
pub struct BitcoinBacking<'a> {
    /// The perpetual.
    pub market: &'a Market,
    /// Before any trade.
    pub account: Cross,
    /// In the bitcoin price, which the account must survive.
    pub rise: Ratio,
    /// How far from the mark an order may trade.
    pub slippage_bps: u32,
    seconds_held: u64,
}

impl<'a> BitcoinBacking<'a> {
    /// Without a `rise`, it is history's for the time that the leg is held. It is never less than the `cushion`'s.
    pub fn new(
        market: &'a Market,
        account: Cross,
        leg: &BitcoinLeg,
        rise: Option<Ratio>,
        cushion: Cushion,
        slippage_bps: u32,
    ) -> Result<Self, Overflow> {
        let rise = rise.map_or_else(|| leg.rise_to_survive(), Ok)?.max(cushion.rise()?);
        Ok(Self { market, account, rise, slippage_bps, seconds_held: leg.mean_seconds_held()? })
    }

    /// The whole lots in `coins`.
    pub fn lots_in(&self, coins: Coins) -> Size {
        self.market.grid.size_toward_zero(Size::new(coins.get()))
    }

    /// The account's short, which is negative for a long.
    pub fn held(&self) -> Size {
        self.account.size.negated()
    }

    /// The trade that leaves the account `short`. It is negative for a sale.
    pub fn trade_to(&self, short: Size) -> Result<Size, Overflow> {
        self.held().checked_sub(short)
    }

    /// The worst price of an order on `side`.
    pub fn limit(&self, side: Side) -> Result<CoinPrice, Overflow> {
        self.market.grid.slipped(self.market.mark, side, self.slippage_bps)
    }

    /// What `short` receives until it is bought back, or pays if negative, should this hour's rate and price hold.
    pub fn funding(&self, short: Size) -> Result<Usdc, Overflow> {
        let hourly = funding_received(short.negated(), self.market.oracle, self.market.funding)?;
        (Wide::of(hourly) * self.seconds_held / HOUR).get()
    }

    /// What the account lacks to open `short` at its limit and survive the rise, after funding and the fees both ways.
    /// It is negative if the account has more. Funding that would be received is not counted on.
    pub fn shortfall(&self, short: Size) -> Result<Usdc, Overflow> {
        let Market { mark, tiers, .. } = self.market;
        let trade = self.trade_to(short)?;
        let value = trade.abs().value_at(self.limit(trade.side())?)?;
        let after = self.account.after_trade(trade, value, Fees::BASE.taker.of(value)?)?;
        let worth = short.value_at(*mark)?;
        let upkeep = Wide::of(self.funding(short)?.negated()).positive_part() + Fees::BASE.taker.of(worth)?;

        let risen = (self.rise.of(*mark) + *mark).get()?;
        let to_survive =
            upkeep + self.rise.of(upkeep) + after.maintenance_at(tiers, risen)? - after.equity_at(risen)?;
        let to_open = Wide::of(initial_margin(short, *mark, tiers.max_leverage(worth))?) + after.other_maintenance
            - after.equity_at(*mark)?;
        Ok(to_survive.get::<Usdc>()?.max(to_open.get()?))
    }

    /// [`Self::shortfall`] in whole dollars, or nothing if the account has enough.
    pub fn deposit(&self, short: Size) -> Result<Usdc, Overflow> {
        (Wide::of(self.shortfall(short)?).positive_part().div_ceil(Usdc::DOLLAR) * Usdc::DOLLAR).get()
    }

    /// As much of `short` as the account backs after a `deposit`. What it holds already is never cut for that.
    pub fn backed(&self, short: Size, deposit: Usdc) -> Result<Size, Overflow> {
        if short <= self.held() || self.shortfall(short)? <= deposit {
            return Ok(short);
        }
        let lot = self.market.grid.lot().get();
        let is_backed = |lots: i128| Ok::<_, Overflow>(self.shortfall(Size::new(lots * lot))? <= deposit);
        Ok(Size::new(last_passing(self.held().get().max(0) / lot, short.get() / lot, is_backed)? * lot))
    }
}
