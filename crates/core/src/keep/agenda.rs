//! What a kept hedge should send now.

use super::backing::Sales;
use super::hedge::{Allowance, Hedge};
use super::layout::Move;
use super::waiting::Wait;
use crate::hedge::HashDays;
use crate::{Action, DAY, Order, Revert, Usdc, Wide, plan, work};

/// A roll that is this near its expiry goes before the sales, which want the same bids.
const URGENT_SECONDS: u64 = 14 * DAY;

/// One thing to send.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Cancels orders that offer more than is missing.
    Cancel(Action),
    /// Buys back a short that has no production behind it.
    BuyBack(Action),
    /// Deposits this much.
    TopUp(Usdc),
    /// One slice of a roll, which trades whole or not at all.
    Roll(Action),
    /// Takes bids, or places, moves or withdraws an offer.
    Sell(Action),
}

/// All that a hedge has to do on one reading.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agenda {
    /// The most urgent first. Send one, and ask again. If it is refused, the next may be sent in its place.
    pub steps: Vec<Step>,
    /// What it cannot do yet.
    pub waits: Vec<Wait>,
    /// Its period is over, and it holds nothing.
    pub is_done: bool,
}

impl Hedge<'_> {
    /// No step takes the shorts and offers past the production that is assigned to the legs still open.
    pub fn agenda(&self, allowance: &Allowance) -> Result<Agenda, Revert> {
        let mut agenda = Agenda::default();
        let (sales, top_up) = self.sales_and_top_up(&mut agenda, allowance)?;
        let unwanted = self.offers_beyond(&sales)?;
        if !unwanted.is_empty() {
            // Nothing else may take their place until they are gone, but a deposit may show that they can stay.
            agenda.steps.extend(top_up);
            agenda.steps.extend(plan::cancel(&unwanted).into_iter().map(Step::Cancel));
            return Ok(agenda);
        }
        if self.exchange.vault.halted {
            agenda.steps.extend(top_up);
            agenda.waits.insert(0, Wait::Halt);
            return Ok(agenda);
        }

        let is_urgent = |due: &&Move| due.from.get().saturating_sub(self.exchange.now.get()) <= URGENT_SECONDS;
        let (urgent, later): (Vec<&Move>, Vec<_>) = self.layout.moves.iter().partition(is_urgent);
        self.add_buy_backs(&mut agenda, allowance)?;
        agenda.steps.extend(top_up);
        self.add_rolls(&mut agenda, &urgent, allowance)?;
        self.add_regrowth(&mut agenda, allowance)?;
        self.add_sales(&mut agenda, &sales, allowance)?;
        self.add_rolls(&mut agenda, &later, allowance)?;

        let held = self.record.positions.iter().filter(|(_, position)| !position.quantity.is_zero());
        let matured = held.filter_map(|(market, _)| market.expiry()).filter(|date| date.has_passed(self.exchange.now));
        agenda.waits.extend(matured.map(Wait::Settlement));
        agenda.is_done = !self.holds_any() && self.exchange.now >= self.terms.period.end();
        Ok(agenda)
    }

    /// What is due even while it may neither sell nor roll: buy-backs, and collateral for what it holds.
    pub fn upkeep(&self, allowance: &Allowance) -> Result<Agenda, Revert> {
        let mut agenda = Agenda::default();
        if !self.exchange.vault.halted {
            self.add_buy_backs(&mut agenda, allowance)?;
        }
        let advised = self.collateral(&Sales::new(), allowance)?.advised;
        if self.holds_any() {
            let top_up = self.step_towards(advised, &mut agenda, allowance)?;
            agenda.steps.extend(top_up);
        }
        Ok(agenda)
    }

    fn holds_any(&self) -> bool {
        self.record.positions.values().any(|held| !held.quantity.is_zero())
    }

    /// What can be sold or offered now, as far as the balance allows, and what to deposit so that the balance allows more.
    fn sales_and_top_up(&self, agenda: &mut Agenda, allowance: &Allowance) -> Result<(Sales, Option<Step>), Revert> {
        let mut sales = Sales::new();
        for (market, size) in self.missing()? {
            if self.is_high_enough(market, allowance)? {
                sales.insert(market, size);
            } else {
                agenda.waits.push(Wait::Price(market, self.terms.lowest_price));
            }
        }
        let others: HashDays =
            self.sold_by_others()?.into_iter().map(|(_, size)| Wide::of(size)).sum::<Wide>().get()?;
        let is_incomplete = self.layout.legs.iter().any(|leg| leg.missing.floor() > 0);
        agenda.waits.extend((others > HashDays::ZERO && is_incomplete).then_some(Wait::OtherShorts(others)));

        self.overflow_to_perpetual(&mut sales, allowance)?;
        sales = self.within_reach(&sales, allowance)?;
        sales.retain(|_, size| !size.is_zero());
        if sales.is_empty() && !self.holds_any() {
            return Ok((sales, None));
        }
        let advised = self.collateral(&sales, allowance)?.advised;
        let top_up = self.step_towards(advised, agenda, allowance)?;
        if self.balance() < advised {
            sales = self.affordable(&sales, allowance)?;
        }
        Ok((sales, top_up))
    }

    /// The deposit that brings the balance towards `advised`. If it cannot get there, that is added to the waits.
    fn step_towards(&self, advised: Usdc, agenda: &mut Agenda, allowance: &Allowance) -> Result<Option<Step>, Revert> {
        let top_up = self.top_up(advised, allowance)?;
        if self.balance().checked_add(top_up)? < advised {
            agenda.waits.push(Wait::Collateral { advised, balance: self.balance() });
        }
        Ok((top_up > Usdc::ZERO).then_some(Step::TopUp(top_up)))
    }

    /// The hedge's orders in each market where together they offer more than is to be sold there.
    fn offers_beyond(&self, sales: &Sales) -> Result<Vec<Order>, Revert> {
        let mut unwanted = Vec::new();
        for order in self.orders {
            let offered: Wide = self.orders_in(order.market).iter().map(|own| Wide::of(own.quantity.abs())).sum();
            let wanted = sales.get(&order.market).copied().unwrap_or_default();
            unwanted.extend((offered.get::<i128>()? > wanted.get()).then_some(*order));
        }
        Ok(unwanted)
    }

    fn add_buy_backs(&self, agenda: &mut Agenda, allowance: &Allowance) -> Result<(), Revert> {
        for (&market, &size) in &self.layout.excess {
            match self.buy_back(market, size, allowance)? {
                Ok(action) => agenda.steps.push(Step::BuyBack(action)),
                Err(obstacle) => agenda.waits.push(Wait::BuyBack(market, size, obstacle)),
            }
        }
        Ok(())
    }

    fn add_rolls(&self, agenda: &mut Agenda, moves: &[&Move], allowance: &Allowance) -> Result<(), Revert> {
        for &&due in moves {
            match self.roll(due, allowance)? {
                Ok(action) => agenda.steps.push(Step::Roll(action)),
                Err(obstacle) => agenda.waits.push(Wait::Roll(due, obstacle)),
            }
        }
        Ok(())
    }

    fn add_regrowth(&self, agenda: &mut Agenda, allowance: &Allowance) -> Result<(), Revert> {
        if self.layout.regrowth.floor() > 0 {
            match self.regrow(allowance)? {
                Ok(action) => agenda.steps.push(Step::Sell(action)),
                Err(obstacle) => agenda.waits.push(Wait::Regrowth(self.layout.regrowth, obstacle)),
            }
        }
        Ok(())
    }

    fn add_sales(&self, agenda: &mut Agenda, sales: &Sales, allowance: &Allowance) -> Result<(), Revert> {
        let missing = self.missing()?;
        for (&market, &size) in sales.iter().filter(|(_, size)| !size.is_zero()) {
            let left = missing.get(&market).copied().unwrap_or(size);
            match self.sell(market, size, allowance)? {
                work::Move::Send(action) => agenda.steps.push(Step::Sell(action)),
                work::Move::Wait(work::Wait::NoRoom) => agenda.waits.push(Wait::Limits(market)),
                work::Move::Wait(_) => agenda.waits.push(Wait::Buyers(market, left)),
                work::Move::Done => {}
            }
        }
        Ok(())
    }
}
