//! What the two venues have in common.

use alloy_primitives::{Address, B256, I256, U256};
use alloy_sol_types::SolValue;
use hashpower_core::abi::{ExposureView, IVenue, PositionView};
use hashpower_core::{Action, BACKSTOP, Exposure, Fees, Market, Price, Quantity, Revert, Side, Usdc, Venue};

use super::abi::ISandbox;
use super::{CONTRACTS, Frame, HASHPRICE_USD_FEED, Outcome};

impl Frame {
    pub(super) fn venue(&mut self, venue: Venue, sender: Address, data: &[u8]) -> Outcome {
        let exchange = self.exchange();
        let version = self.world.version;
        let fees = exchange.fees(venue);
        let current = version.is_current();
        dispatch!(data, {
            IVenue::getMarketPriceCall => match venue {
                Venue::Perps => exchange.mark(Market::Perps)?.low.uint(),
                Venue::Futures => exchange.index()?.uint(),
            },
            IVenue::getUnrealizedPnlCall[call] => exchange.unrealized_pnl(call.user, venue)?.int(),
            IVenue::getExposureViewCall[call] if current => exposure_view(exchange.exposure_view(call.user, venue)?),
            IVenue::getRiskViewCall[call] => exposure_view(exchange.risk_view(call.user, venue)?),
            IVenue::hasRestingOrderDeltaCall[call] => exchange.has_live_orders(call.user, venue),
            IVenue::collectedFeesBalanceCall => exchange.account(CONTRACTS.venue(venue)).balance.uint(),
            IVenue::takerFeeBpsCall => fees.taker_bps,
            IVenue::makerFeeBpsCall => fees.maker_bps,
            IVenue::liquidationFeeBpsCall => fees.liquidation_bps,
            IVenue::liquidatorShareBpsCall => fees.liquidator_share_bps,
            IVenue::VERSIONCall => version.of_venue(venue),
            IVenue::BACKSTOPCall if version.can_halt() => BACKSTOP,
            IVenue::CONTRACT_SIZE_HPS_DAYCall => U256::from(crate::bitcoin::HASHES_PER_CONTRACT_SECOND),
            IVenue::MAX_ORACLE_STALENESSCall => U256::from(exchange.rules.oracle_max_age),
            IVenue::MAX_ORDER_QUANTITYCall if current => venue.max_quantity().uint(),
            IVenue::MAX_PRICECall if current => Price::MAX.uint(),
            IVenue::MAX_PRICE_LEVELS_PER_SIDECall => U256::from(Venue::MAX_LEVELS),
            IVenue::QUANTITY_DECIMALSCall => venue.quantity_decimals(),
            IVenue::minimumPriceIncrementCall => Price::TICK.uint(),
            IVenue::hookCall => Address::ZERO,
            IVenue::ownerCall => self.world.owner,
            IVenue::portfolioMarginCall => CONTRACTS.engine,
            IVenue::priceOracleCall => HASHPRICE_USD_FEED,
            IVenue::vaultCall => CONTRACTS.vault,
            IVenue::setTakerFeeBpsCall[call] => self.set_fees(venue, sender, Fees { taker_bps: call.bps, ..fees })?,
            IVenue::setMakerFeeBpsCall[call] => self.set_fees(venue, sender, Fees { maker_bps: call.bps, ..fees })?,
            IVenue::setLiquidationFeeBpsCall[call] => {
                self.set_fees(venue, sender, Fees { liquidation_bps: call.bps, ..fees })?
            },
            IVenue::setLiquidatorShareBpsCall[call] => {
                self.set_fees(venue, sender, Fees { liquidator_share_bps: call.bps, ..fees })?
            },
            ISandbox::setFeesCall[call] => *self.as_owner(sender)?.exchange.fees_mut(venue) = Fees {
                taker_bps: call.taker,
                maker_bps: call.maker,
                liquidation_bps: call.liquidation,
                liquidator_share_bps: call.liquidatorShare,
            },
        } else {
            let action = Action::decode(&CONTRACTS, CONTRACTS.venue(venue), data).ok_or(Revert::Empty)?;
            self.act(sender, &action).map(|_| Vec::new())
        })
    }

    fn set_fees(&mut self, venue: Venue, sender: Address, fees: Fees) -> Result<(), Revert> {
        let world = self.as_owner(sender)?;
        let trading = [fees.taker_bps, fees.maker_bps];
        let allowed = trading.iter().all(|bps| (-100..=100).contains(bps))
            && trading.iter().sum::<i16>() >= 0
            && fees.liquidation_bps.max(fees.liquidator_share_bps) <= 10_000;
        *world.exchange.fees_mut(venue) = fees;
        if allowed { Ok(()) } else { Err(Revert::InvalidFee) }
    }

    /// Bids, then asks.
    pub(super) fn book_prices(&self, market: Market, most: U256) -> (Vec<U256>, Vec<U256>) {
        let levels = |side| self.exchange().book(market).levels(side).take(most.saturating_to());
        Side::BOTH.map(|side| levels(side).map(|(price, _)| price.uint()).collect()).into()
    }

    pub(super) fn size_at(&self, market: Market, price: U256, is_bid: bool) -> U256 {
        let side = if is_bid { Side::Buy } else { Side::Sell };
        let level = self.exchange().book(market).level(side, Price::saturating_from(price));
        level.map(|level| level.size.uint()).unwrap_or_default()
    }

    pub(super) fn order_ids(&self, user: Address, market: Market) -> Vec<B256> {
        self.exchange().account(user).order_ids(market).iter().map(|id| id.0).collect()
    }

    pub(super) fn position(&self, user: Address, market: Market) -> PositionView {
        let position = self.exchange().account(user).position(market);
        PositionView { netQuantity: position.quantity.int(), netEntryValue: position.entry_value.int() }
    }

    /// The return data, whose length depends on the version.
    pub(super) fn order_aggregate(&self, user: Address, market: Market) -> Outcome {
        let [bids, asks] = Side::BOTH.map(|side| self.exchange().account(user).resting(market, side));
        let buy = bids.size.int();
        let sell = asks.size.int();
        if !self.world.version.is_current() {
            return Ok([buy, sell, bids.value.int(), asks.value.int()].abi_encode());
        }
        let bid_sum = bids.price_size.full()?;
        let bid_squares = bids.price_squared_size.full()?;
        Ok([buy, sell, bid_sum, bid_squares, asks.price_size.full()?, asks.price_squared_size.full()?].abi_encode())
    }

    /// What fills, at what average price, and what remains.
    pub(super) fn simulate(
        &self,
        sender: Address,
        market: Market,
        price: U256,
        quantity: I256,
    ) -> Result<(I256, U256, I256), Revert> {
        let price = Price::saturating_from(price);
        let size = Quantity::saturating_from_signed(quantity);
        let simulation = self.exchange().simulate(sender, market, price, size)?;
        let filled = simulation.filled.int();
        Ok((filled, simulation.average_price.uint(), quantity.saturating_sub(filled)))
    }
}

fn exposure_view(exposure: Exposure) -> ExposureView {
    ExposureView {
        netPosition: Usdc::new(exposure.net).int(),
        unrealizedPnl: exposure.unrealized_pnl.int(),
        pendingFunding: exposure.pending_funding.int(),
        buyOrders: U256::saturating_from(exposure.bids),
        sellOrders: U256::saturating_from(exposure.asks),
        buyOrderFillLoss: exposure.bid_fill_loss.uint(),
        sellOrderFillLoss: exposure.ask_fill_loss.uint(),
    }
}
