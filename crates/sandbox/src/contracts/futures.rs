//! The futures venue's own calls.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IFutures;
use hashpower_core::{Action, Event, Expiry, MarkRange, Market, OrderId, Price, Revert, Schedule, Venue};

use super::abi::{ISandbox, ValueOutOfRange};
use super::{Emitted, Frame, Outcome, World, custom};

fn market(date: U256) -> Market {
    Market::Futures(Expiry::saturating_from(date))
}

fn words(dates: &[Expiry]) -> Vec<U256> {
    dates.iter().map(|date| date.uint()).collect()
}

impl World {
    /// The first date and how many are listed, as the contract reports them.
    pub(crate) fn expiry_grid(&self) -> (Expiry, u8) {
        match &self.exchange.schedule {
            Schedule::Grid { first, count } => (*first, *count),
            Schedule::Listed(dates) => {
                (dates.first().copied().unwrap_or_default(), dates.len().try_into().unwrap_or(u8::MAX))
            }
        }
    }
}

impl Frame {
    pub(super) fn futures(&mut self, sender: Address, data: &[u8]) -> Outcome {
        let exchange = self.exchange();
        dispatch!(data, {
            IFutures::getQuantityAtPriceCall[call] => self.size_at(market(call.expirationAt), call.price, call.isBid),
            IFutures::getOrderBookPricesCall[call] => self.book_prices(market(call.expirationAt), call.maxLevels),
            IFutures::getOrderCall[call] => exchange
                .order(Venue::Futures, OrderId(call.orderId))
                .map(|it| (it.owner, it.price.uint(), it.quantity.int(), it.market.expiry().unwrap_or_default().uint()))
                .unwrap_or_default(),
            IFutures::getUserOrdersAtExpirationCall[call] => self.order_ids(call.user, market(call.expirationAt)),
            IFutures::getUserPositionCall[call] => self.position(call.user, market(call.expirationAt)),
            IFutures::getExpirationDatesCall => words(&exchange.expiries()),
            IFutures::getActiveExpirationDatesCall[call] => words(exchange.account(call.user).active_expiries()),
            IFutures::getMarkRangeCall[call] if self.world.version.is_current() => {
                let MarkRange { low, high } = exchange.mark(market(call.expirationAt))?;
                (low.uint(), high.uint())
            },
            IFutures::settlementPriceCall[call] => self.settlement_price(call.expirationAt),
            IFutures::simulateOrderCall[call] => {
                self.simulate(sender, market(call.expirationAt), call.price, call.quantity)?
            },
            IFutures::EXPIRATION_INTERVAL_DAYSCall => Schedule::INTERVAL_DAYS,
            IFutures::expirationIntervalDaysCall => Schedule::INTERVAL_DAYS,
            IFutures::firstFutureExpirationDateCall => self.world.expiry_grid().0.uint(),
            IFutures::futureExpirationDatesCountCall => self.world.expiry_grid().1,
            IFutures::MAX_ORDERS_PER_PARTICIPANT_PER_EXPIRATIONCall => Venue::MAX_ORDERS as u8,
            IFutures::removeOutdatedOrdersCall[call] => {
                let ids = call.orderIds.into_iter().map(OrderId).collect();
                U256::from(self.act(sender, &Action::RemoveOutdated { ids })?)
            },
            IFutures::recordSettlementPriceCall[call] => {
                let expiry = Expiry::saturating_from(call.expirationAt);
                self.act(sender, &Action::RecordSettlementPrice { expiry })?;
                self.settlement_price(call.expirationAt)
            },
            IFutures::setFutureExpirationDatesCountCall[call] => self.list_more_dates(sender, call.count)?,
            ISandbox::setExpirationDatesCall[call] => {
                self.as_owner(sender)?.exchange.schedule = Schedule::Listed(call.dates.into_iter().map(Expiry::new).collect())
            },
            ISandbox::setMarksCall[call] => {
                self.as_owner(sender)?.exchange.oracle.marks = call.marks.iter().map(marked).collect()
            },
            ISandbox::setSettlementPriceCall[call] => {
                let expiry = Expiry::new(call.expirationAt);
                let price = Price::new(call.price);
                self.as_owner(sender)?.exchange.settlement_prices.insert(expiry, price);
                self.logs.push(Emitted::Exchange(Event::SettlementPriceRecorded { expiry, price, recorded_by: sender }))
            },
        } else match IFutures::getOrderAggregateAtExpirationCall::abi_decode(data) {
            Ok(call) => self.order_aggregate(call.user, market(call.expirationAt)),
            Err(_) if has_unequal_lists(data) => Err(Revert::ArrayLengthMismatch),
            Err(_) => self.venue(Venue::Futures, sender, data),
        })
    }

    fn settlement_price(&self, date: U256) -> U256 {
        self.exchange().settlement_price(market(date)).unwrap_or_default().uint()
    }

    fn list_more_dates(&mut self, sender: Address, count: u8) -> Result<(), Revert> {
        let world = self.as_owner(sender)?;
        let (first, listed) = world.expiry_grid();
        if count < listed.max(1) {
            let [min, max] = [listed.max(1), u8::MAX].map(|bound| I256::from_raw(U256::from(bound)));
            return Err(custom(ValueOutOfRange { min, max }));
        }
        world.exchange.schedule = Schedule::Grid { first, count };
        Ok(())
    }
}

fn marked(mark: &ISandbox::Mark) -> (Market, MarkRange) {
    let market = if mark.expirationAt == 0 { Market::Perps } else { Market::Futures(Expiry::new(mark.expirationAt)) };
    (market, MarkRange { low: Price::new(mark.low), high: Price::new(mark.high) })
}

/// An action pairs its lists up, so it cannot stand for a call whose lists differ in length.
fn has_unequal_lists(data: &[u8]) -> bool {
    IFutures::settlePositionsCall::abi_decode(data).is_ok_and(|call| call.users.len() != call.expirationAts.len())
        || IFutures::liquidatePositionsCall::abi_decode(data)
            .is_ok_and(|call| call.expirationAts.len() != call.closeQtys.len())
}
