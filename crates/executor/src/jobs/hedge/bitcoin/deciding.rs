//! What the short in bitcoin should do on one reading of the Hyperliquid account.

use hashpower_core::hedge::{Coins, Ratio};
use hashpower_core::keep::{BitcoinShort, BitcoinTrade, Terms};
use hashpower_core::{Side, Usdc, Wide};
use hashpower_hyperliquid::{BitcoinBacking, CoinPrice, Market, Size};

use super::progress::Totals;
use super::sizing::{Wanted, slippage_bps, taken_over};
use crate::engine::{Executor, Result};
use crate::hyperliquid::{OrderTerms, Reading};
use crate::model::{BitcoinLook, BitcoinTerms, Caps, Job, JobState};

/// A sale that collateral cuts to less than this share of the gap is not worth sending.
const LEAST_PART_OF_GAP: Ratio = Ratio::percent(5);
/// Every rise takes the account below the advised level, so the owner is told once it survives only this part of it.
const THIN_PART_OF_RISE: Ratio = Ratio::percent(50);

#[derive(Debug)]
pub(super) enum Decision {
    Send(OrderTerms),
    Nothing,
    /// Each of these holds the reason, in sentences.
    Wait(String),
    NeedsCollateral(String),
    Pause(String),
}

pub(super) struct Turn<'a> {
    pub executor: &'a Executor,
    pub job: &'a Job,
    pub terms: &'a Terms,
    pub envelope: &'a BitcoinTerms,
    pub reading: &'a Reading,
}

impl Turn<'_> {
    /// Brings `look` up to the reading, which must hold every order that has been signed.
    pub fn decide(&self, wanted: &Wanted, look: &mut BitcoinLook) -> Result<Decision> {
        let reading = self.reading;
        let backing = wanted.backing(&reading.market, &reading.account, self.terms, reading.policy())?;
        look.target = reading.market.grid.size_toward_zero(wanted.size);
        look.schedule = wanted.schedule(&reading.market.grid)?;
        if let Some(pause) = self.follow(look)? {
            return Ok(pause);
        }
        let whole = if self.job.state == JobState::Paused { backing.held() } else { backing.held().max(look.target) };
        look.deposit = if whole > Size::ZERO { backing.deposit(whole)? } else { Usdc::ZERO };
        if look.others < Size::ZERO {
            return Ok(Decision::Wait("The Hyperliquid account is long, which a sale would only close.".to_owned()));
        }

        match self.short(look)?.due(coins(look.target), coins(self.least_order()?), wanted.now)? {
            Some(BitcoinTrade::BuyBack(size)) => self.buy_back(size),
            Some(BitcoinTrade::Sell(_)) if self.job.state == JobState::Paused => self.check_collateral(&backing, look),
            Some(BitcoinTrade::Sell(gap)) => self.sell(&backing, backing.lots_in(gap), look),
            None => {
                look.sized = Some(wanted.now);
                self.check_collateral(&backing, look)
            }
        }
    }

    /// As [`Self::decide`], with no reading of Hashpower. It only buys back, by the schedule that `look` holds.
    pub fn keep_to_schedule(&self, look: &mut BitcoinLook) -> Result<Decision> {
        if let Some(pause) = self.follow(look)? {
            return Ok(pause);
        }
        let due = self.short(look)?.to_buy_back(coins(look.target), coins(self.least_order()?))?;
        due.map_or(Ok(Decision::Nothing), |size| self.buy_back(size))
    }

    fn short(&self, look: &BitcoinLook) -> Result<BitcoinShort> {
        let others = look.others.checked_add(self.offered_by_others()?)?;
        Ok(BitcoinShort { own: coins(look.short), others: coins(others), sized: look.sized })
    }

    /// Divides the account's short into the job's and the rest. Returns a pause if some has left it by another hand.
    fn follow(&self, look: &mut BitcoinLook) -> Result<Option<Decision>> {
        // Coins are mined even while the chain, or the node, stands still.
        look.target = look.target_at(self.reading.account.time.timestamp());
        look.liquidation_price = self.reading.account.position.as_ref().and_then(|held| held.liquidation_price);
        let held = self.reading.held().negated();
        let traded = Totals::of(self.executor, self.job)?.net_sold()?;
        let own = look.adopted.map(|adopted| adopted.checked_add(traded)).transpose()?;
        let reduction = own.map(|own| (Wide::of(own) + look.others - held).get::<Size>()).transpose()?;
        look.short = held.min(own.unwrap_or(taken_over(held, look.target, self.envelope))).max(Size::ZERO);
        look.others = held.checked_sub(look.short)?;
        // While the account is long there is nothing to take over, and closing that is no reduction.
        look.adopted = (held >= Size::ZERO).then_some(look.short.checked_sub(traded)?);
        Ok(reduction.filter(|reduction| *reduction > Size::ZERO).map(|reduction| {
            Decision::Pause(format!("The short on Hyperliquid was reduced by {reduction} BTC, and not by this job."))
        }))
    }

    /// Resting sales count as sold, so that the account is not past the target if they fill.
    fn offered_by_others(&self) -> Result<Size> {
        let sales = self.reading.plain_orders(None).filter(|open| open.order.side == Side::Sell);
        Ok(sales.map(|open| Wide::of(open.left().abs())).sum::<Wide>().get()?)
    }

    /// In whole lots, at the lowest price that an order could have.
    fn least_order(&self) -> Result<Size> {
        let Market { grid, mark, .. } = &self.reading.market;
        let lowest = grid.slipped(*mark, Side::Sell, slippage_bps(self.terms, self.reading.policy(), false))?;
        let value = Market::MINIMUM_VALUE.max(self.reading.policy().min_order.unwrap_or_default());
        let lot = grid.lot();
        Ok(((Wide::of(value) * Size::ONE).div_ceil(lowest).div_ceil(lot) * lot).get()?)
    }

    fn buy_back(&self, coins: Coins) -> Result<Decision> {
        let Reading { market, book, .. } = self.reading;
        let size = market.grid.size_toward_zero(Size::new(coins.get()));
        let bps = slippage_bps(self.terms, self.reading.policy(), true);
        let limit = market.grid.slipped(market.mark, Side::Buy, bps)?;
        if book.as_ref().is_some_and(|book| book.best(Side::Sell).is_none_or(|ask| ask > limit)) {
            let why = format!("It has {size} BTC to buy back, and Hyperliquid offers none at {}.", limit.dollars());
            return Ok(Decision::Wait(why));
        }
        Ok(Decision::Send(OrderTerms { price: Some(limit), reduce_only: true, ..OrderTerms::ioc(size) }))
    }

    fn sell(&self, backing: &BitcoinBacking, gap: Size, look: &BitcoinLook) -> Result<Decision> {
        let Reading { market, book, .. } = self.reading;
        let waits = |what: String| Ok(Decision::Wait(format!("It has {gap} BTC to sell, and waits for {what}.")));
        let lowest = market.grid.price_above(self.envelope.lowest_price);
        if market.mark < lowest {
            return waits(format!("bitcoin to reach its lowest price of {}", lowest.dollars()));
        }
        let least = self.least_order()?;
        let backed = backing.backed(backing.held().checked_add(gap)?, Usdc::ZERO)?.checked_sub(backing.held())?;
        if backed < least.max(LEAST_PART_OF_GAP.of(gap).get()?) {
            let why = format!("It has {gap} BTC to sell, and no collateral for it. {}", advice(backing, look));
            return Ok(Decision::NeedsCollateral(why));
        }
        let limit = backing.limit(Side::Sell)?.max(lowest);
        let bids = book.as_ref().map(|book| book.walk(backed.negated(), Some(limit))).transpose()?;
        let bids = bids.map_or(Size::ZERO, |walk| walk.filled.abs());
        if bids < least {
            return waits(format!("bids on Hyperliquid at {} or better", limit.dollars()));
        }
        let size = market.grid.size_toward_zero(bids.min(self.room(market.mark)?));
        if size < least {
            return waits("room under the policy's limits for Hyperliquid".to_owned());
        }
        Ok(Decision::Send(OrderTerms { price: Some(limit), ..OrderTerms::ioc(size.negated()) }))
    }

    /// The most that the owner's limits, and an agent's own, let the next sale be.
    fn room(&self, mark: CoinPrice) -> Result<Size> {
        let Self { executor, reading, job, .. } = *self;
        let own = executor.agent(&job.caller)?.map(|agent| (Some(&job.caller), agent.scope.caps));
        let mut room = Usdc::AMPLE;
        for (only, Caps { order, daily, position, .. }) in
            [(None, reading.policy().hyperliquid_caps())].into_iter().chain(own)
        {
            let used = [
                (order, Usdc::ZERO),
                (daily, reading.usage(executor, only)?.notional),
                (position, reading.gross_position()?),
            ];
            for (most, used) in used {
                room = room.min(most.unwrap_or(Usdc::AMPLE).checked_sub(used)?);
            }
        }
        Ok((Wide::of(room).positive_part() * Size::ONE / mark).get()?)
    }

    fn check_collateral(&self, backing: &BitcoinBacking, look: &BitcoinLook) -> Result<Decision> {
        let mut thin = *backing;
        thin.rise = THIN_PART_OF_RISE.of(backing.rise).get()?;
        let is_thin = !look.short.is_zero() && thin.shortfall(backing.held())? > Usdc::ZERO;
        Ok(if is_thin { Decision::NeedsCollateral(advice(backing, look)) } else { Decision::Nothing })
    }
}

fn coins(size: Size) -> Coins {
    Coins::new(size.get())
}

fn advice(backing: &BitcoinBacking, look: &BitcoinLook) -> String {
    let liquidation =
        look.liquidation_price.map(|price| format!(" As it stands, it would be liquidated at {}.", price.dollars()));
    format!(
        "The Hyperliquid account needs {} more to survive a rise of {}% in bitcoin, and only its owner can add that.{}",
        look.deposit.dollars(),
        backing.rise.percent_text(),
        liquidation.unwrap_or_default()
    )
}
