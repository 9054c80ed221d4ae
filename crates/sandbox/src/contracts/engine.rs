//! The portfolio margin engine.

use alloy_primitives::{Address, U256};
use hashpower_core::abi::IEngine;
use hashpower_core::{ReduceLimits, Revert, Shocks, Usdc, Venue, WAD, Wide};

use super::{CONTRACTS, Frame, HASHPRICE_USD_FEED, Outcome};

impl Frame {
    pub(super) fn engine(&mut self, sender: Address, data: &[u8]) -> Outcome {
        let exchange = self.exchange();
        let current = self.world.version.is_current();
        let im_shock = U256::saturating_from(exchange.shocks.initial);
        let [im_vol, mm_vol] = self.world.vol_shocks;
        dispatch!(data, {
            IEngine::computePortfolioIMCall[call] => exchange.margins(call.user)?.initial.uint(),
            IEngine::computePortfolioMMCall[call] => exchange.margins(call.user)?.maintenance.uint(),
            IEngine::computePortfolioMarginsCall[call] => {
                let margins = exchange.margins(call.user)?;
                (margins.initial.uint(), margins.maintenance.uint())
            },
            IEngine::isHealthyCall[call] => exchange.is_healthy(call.user)?,
            IEngine::isLiquidatableCall[call] => !exchange.is_healthy(call.user)?,
            IEngine::canPlaceOrderCall[call] => {
                let needed = exchange.margins(call.user)?.initial.uint().checked_add(call.additionalIm);
                exchange.account(call.user).balance.uint() >= needed.ok_or(Revert::Overflow)?
            },
            IEngine::reduceLimitsCall[call] if exchange.rules.strict_reductions => {
                let limits = exchange.margins(call.user)?.reduce_limits(exchange.account(call.user).balance)?;
                (limits.initial.uint(), limits.maintenance_deficit.uint())
            },
            IEngine::meetsTradeMarginCall[call] if exchange.rules.strict_reductions => {
                let [initial, maintenance_deficit] = [call.maxIm, call.maxMmDeficit].map(Usdc::saturating_from);
                exchange.meets_trade_margin(call.user, ReduceLimits { initial, maintenance_deficit })?
            },
            IEngine::orderMarginOfCall[call] => exchange.order_margin(call.user)?.uint(),
            IEngine::linearOrderMarginCall[call] => {
                call.notional.checked_mul(im_shock).ok_or(Revert::Overflow)? / U256::from(WAD)
            },
            IEngine::hasRestingOrderDeltaCall[call] => {
                Venue::ALL.into_iter().any(|venue| exchange.has_live_orders(call.user, venue))
            },
            IEngine::imSpotShockCall => im_shock,
            IEngine::mmSpotShockCall => U256::saturating_from(exchange.shocks.maintenance),
            IEngine::imVolShockCall => im_vol,
            IEngine::mmVolShockCall => mm_vol,
            IEngine::MAX_ORACLE_STALENESSCall if current => U256::from(exchange.rules.oracle_max_age),
            IEngine::getLinearMarketsCall => vec![CONTRACTS.perps, CONTRACTS.futures],
            IEngine::optionsEngineCall => Address::ZERO,
            IEngine::priceOracleCall => HASHPRICE_USD_FEED,
            IEngine::vaultCall => CONTRACTS.vault,
            IEngine::ownerCall => self.world.owner,
            IEngine::VERSIONCall => self.world.version.of_engine(),
            IEngine::setShocksCall[call] => {
                let world = self.as_owner(sender)?;
                world.vol_shocks = [call.imVol, call.mmVol];
                world.exchange.shocks =
                    Shocks { initial: Wide::of(call.imSpot).get()?, maintenance: Wide::of(call.mmSpot).get()? }
            },
        } else Err(Revert::Empty))
    }
}
