//! The perpetual's own calls.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IPerps;
use hashpower_core::{Action, Market, OrderId, Revert, Venue};

use super::{Frame, Outcome};

const MARKET: Market = Market::Perps;

impl Frame {
    pub(super) fn perps(&mut self, sender: Address, data: &[u8]) -> Outcome {
        let exchange = self.exchange();
        let current = self.world.version.is_current();
        dispatch!(data, {
            IPerps::getQuantityAtPriceCall[call] => self.size_at(MARKET, call.price, call.isBid),
            IPerps::getOrderBookPricesCall[call] => self.book_prices(MARKET, call.maxLevels),
            IPerps::getOrderCall[call] => exchange
                .order(Venue::Perps, OrderId(call.orderId))
                .map(|order| (order.owner, order.price.uint(), order.quantity.int()))
                .unwrap_or_default(),
            IPerps::getUserOrdersCall[call] => self.order_ids(call.user, MARKET),
            IPerps::getUserPositionCall[call] => self.position(call.user, MARKET),
            IPerps::getPendingFundingCall[call] => exchange.pending_funding(call.user)?.int(),
            IPerps::getPendingDriftCall[call] if current => exchange.account(call.user).pending_drift.int(),
            IPerps::simulateOrderCall[call] => self.simulate(sender, MARKET, call.price, call.quantity)?,
            IPerps::cumulativeFundingPerUnitCall => exchange.funding.index,
            IPerps::cumulativeDriftPerUnitCall if current => I256::ZERO,
            IPerps::lastFundingUpdateTimeCall => exchange.funding.updated_at.uint(),
            IPerps::fundingPeriodCall => U256::from(exchange.funding.period),
            IPerps::fundingRateMaxBpsCall => U256::from(exchange.funding.max_rate_bps),
            IPerps::FUNDING_DECIMALSCall => 18_u8,
            IPerps::MAX_ORDERS_PER_PARTICIPANTCall => Venue::MAX_ORDERS as u8,
            IPerps::minimumMarginPerOrderCall => U256::ZERO,
            IPerps::setFundingParametersCall[call] => self.set_funding(sender, call.maxBps, call.period)?,
        } else match IPerps::getOrderAggregateCall::abi_decode(data) {
            Ok(call) => self.order_aggregate(call.user, MARKET),
            Err(_) => self.venue(Venue::Perps, sender, data),
        })
    }

    /// What has accrued so far is charged on the old terms.
    fn set_funding(&mut self, sender: Address, max_rate_bps: U256, period: U256) -> Result<(), Revert> {
        self.as_owner(sender)?;
        if period.is_zero() {
            return Err(Revert::InvalidFundingParameters);
        }
        self.act(sender, &Action::UpdateFunding)?;
        let exchange = &mut self.world_mut().exchange;
        if !exchange.funding.is_on() {
            exchange.funding.updated_at = exchange.now;
        }
        exchange.funding.max_rate_bps = max_rate_bps.saturating_to();
        exchange.funding.period = period.saturating_to();
        Ok(())
    }
}
