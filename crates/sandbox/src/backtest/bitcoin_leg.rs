//! The short in bitcoin of one start day, bought back day by day and sized again at each retarget.

use hashpower_core::hedge::{Bitcoin, BitcoinLeg, CoinForecast, Plan, Ratio, Request, Tranche};
use hashpower_core::{DAY, Overflow, Timestamp, Usdc, Wide};
use hashpower_hyperliquid::{BitcoinBacking, CoinPrice, Cross, Cushion, Fees, Grid, MarginTiers, Market, Rate, Size};

use super::Arguments;
use super::halvings::bitcoin_at;
use crate::daily::Day;

const DAYS_IN_A_YEAR: u16 = 365;

/// What the bitcoin leg of a hedge came to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LegOutcome {
    /// On the start day.
    pub sold: Size,
    /// What the plan advised.
    pub deposit: Usdc,
    /// The least deposit that would have survived.
    pub collateral_needed: Usdc,
    /// The day on which the plan's deposit ran out, if it did.
    pub liquidated_on: Option<Timestamp>,
    /// After fees and funding, up to that day or else to the end.
    pub gain: Usdc,
    /// The same, had collateral always been added in time.
    pub topped_up_gain: Usdc,
    /// Of all its trades, had it been topped up.
    pub fees: Usdc,
    /// Likewise. It is negative if it was paid.
    pub funding: Usdc,
}

/// A plan, and the options under which its remainder is sold.
pub(super) struct BitcoinSale<'a> {
    pub arguments: &'a Arguments,
    pub request: &'a Request,
    pub plan: &'a Plan,
}

impl BitcoinSale<'_> {
    /// Sells at the close of `start`, and follows the leg through the days that are `mined`.
    pub(super) fn follow(&self, start: Day, mined: &[Day]) -> Result<LegOutcome, Overflow> {
        let market = self.market(start)?;
        let mut leg = self.size(start)?;
        let backing = BitcoinBacking::new(&market, Cross::default(), &leg, self.request.rise, Cushion::USUAL, 0)?;
        let sold = backing.lots_in(leg.size()?);
        let mut outcome = LegOutcome { sold, deposit: backing.deposit(sold)?, ..LegOutcome::default() };
        let mut account = Cross::default();
        let mut yesterday = start;
        for day in mined {
            if self.is_resized_after(yesterday) {
                leg = self.size(yesterday)?;
            }
            let trade = backing.lots_in(leg.size_at(day.start)?).negated().checked_sub(account.size)?;
            account = outcome.trade(account, trade, price_of(yesterday)?)?;

            let close = price_of(*day)?;
            let worth = account.size.abs().value_at(close)?;
            let funding = (self.arguments.funding.of(worth) / DAYS_IN_A_YEAR).get()?;
            account.cash = account.cash.checked_add(funding)?;
            outcome.funding = outcome.funding.checked_add(funding)?;
            let needed = account.shortfall_at(&market.tiers, close)?;
            outcome.collateral_needed = outcome.collateral_needed.max(needed);
            if needed > outcome.deposit && outcome.liquidated_on.is_none() {
                outcome.liquidated_on = Some(day.start);
                outcome.gain = account.equity_at(close)?;
            }
            yesterday = *day;
        }
        outcome.topped_up_gain = outcome.trade(account, account.size.negated(), price_of(yesterday)?)?.cash;
        if outcome.liquidated_on.is_none() {
            outcome.gain = outcome.topped_up_gain;
        }
        Ok(outcome)
    }

    /// As a plan would size it at the close of `day`.
    fn size(&self, day: Day) -> Result<BitcoinLeg, Overflow> {
        let now = end_of(day);
        let bitcoin_price = Usdc::new(price_of(day)?.get());
        let growth = self.arguments.difficulty_growth;
        let forecast = CoinForecast::new(now, day.hashprice, bitcoin_price, &bitcoin_at(now), growth)?;
        let unsettled: Vec<Tranche> = self.plan.tranches.iter().copied().filter(|sold| sold.ends > now).collect();
        BitcoinLeg::new(&self.request.fleet, self.request.period.after(now), self.plan.share()?, &unsettled, &forecast)
    }

    /// At a retarget, and when a future settles.
    fn is_resized_after(&self, day: Day) -> bool {
        let epoch = |time| bitcoin_at(time).height / Bitcoin::EPOCH_BLOCKS;
        epoch(day.start) != epoch(end_of(day)) || self.plan.tranches.iter().any(|sold| sold.ends == end_of(day))
    }

    fn market(&self, day: Day) -> Result<Market, Overflow> {
        let price = price_of(day)?;
        let funding = (Wide::of(self.arguments.funding) * Rate::ONE / Ratio::WHOLE / DAYS_IN_A_YEAR / 24).get()?;
        let tiers = MarginTiers::bitcoin();
        Ok(Market { asset: 0, grid: Grid::BITCOIN, tiers, mark: price, oracle: price, funding, is_delisted: false })
    }
}

impl LegOutcome {
    /// The account after trading `size` as a taker, with the fee counted here too.
    fn trade(&mut self, account: Cross, size: Size, price: CoinPrice) -> Result<Cross, Overflow> {
        let value = size.abs().value_at(price)?;
        let fee = Fees::BASE.taker.of(value)?;
        self.fees = self.fees.checked_add(fee)?;
        account.after_trade(size, value, fee)
    }
}

/// The file has been checked to give one for every day.
fn price_of(day: Day) -> Result<CoinPrice, Overflow> {
    day.bitcoin.map(|price| CoinPrice::new(price.get())).ok_or(Overflow)
}

fn end_of(day: Day) -> Timestamp {
    Timestamp::new(day.start.get() + DAY)
}
