//! The collateral that a set of orders needs, now and after a rise.

use alloy_primitives::Address;

use super::measures::{MILLION, Ratio};
use crate::{Action, Exchange, Fees, Intent, LiquidationPrices, Price, Revert, Side, Usdc, Wide};

/// Every amount is the vault balance needed **before** the orders are sent, so fees are included.
#[derive(Debug, Clone)]
pub struct Collateral {
    /// Passes initial margin after each order in turn.
    pub to_open: Usdc,
    /// Stays at or above maintenance margin up to `risen_index`, after `reserve` has been paid.
    pub to_survive: Usdc,
    /// Whole dollars that open the hedge and survive the rise, even if every order fills at its limit.
    pub advised: Usdc,
    /// What holding the short is expected to take from the balance, whatever hashprice does.
    pub reserve: Usdc,
    /// The rise in hashprice that is survived.
    pub rise: Ratio,
    /// The index after that rise.
    pub risen_index: Price,
    wallet: Address,
    after: Exchange,
    /// Fees and realised losses, with the maker's fee on what is left resting.
    spent: Usdc,
    /// What the orders would lose by filling at their limits.
    slippage: Usdc,
}

/// Runs `orders` for the wallet, whatever its balance. It fails only where more collateral would not help.
pub fn collateral_for(
    exchange: &Exchange,
    wallet: Address,
    orders: &[Intent],
    rise: Ratio,
) -> Result<Collateral, Revert> {
    let mut after = exchange.clone();
    let funded = after.account(wallet).balance.checked_add(Usdc::AMPLE)?;
    after.account_mut(wallet).balance = funded;
    let mut to_open = Usdc::ZERO;
    let mut maker_fees = Wide::ZERO;
    let mut slippage = Wide::ZERO;
    for order in orders {
        slippage = slippage + loss_at_limit(&after, order);
        let rested_before = resting_value(&after, wallet, order);
        after.apply(wallet, &Action::Place(*order))?;
        let left_resting = (resting_value(&after, wallet, order) - rested_before).positive_part().get()?;
        maker_fees = maker_fees + Fees::portion(left_resting, after.fees(order.market.venue()).maker_bps.max(0))?;
        let spent = funded.checked_sub(after.account(wallet).balance)?;
        to_open = to_open.max(after.margins(wallet)?.initial.checked_add(spent)?);
    }
    let spent = (maker_fees + funded - after.account(wallet).balance).get()?;
    let unsized_collateral = Collateral {
        to_open,
        to_survive: Usdc::ZERO,
        advised: Usdc::ZERO,
        reserve: Usdc::ZERO,
        rise,
        risen_index: rise.move_price(after.index()?)?,
        wallet,
        after,
        spent,
        slippage: slippage.get()?,
    };
    unsized_collateral.with_reserve(Usdc::ZERO)
}

impl Collateral {
    /// Enough to survive the same rise after `reserve` has gone to funding or rolls.
    pub fn with_reserve(mut self, reserve: Usdc) -> Result<Self, Revert> {
        // Maintenance margin is convex in the price, so what covers both ends covers the way between.
        let margin = self.needed_at(self.after.index()?)?.max(self.needed_at(self.risen_index)?);
        self.reserve = reserve;
        self.to_survive = margin.checked_add(reserve)?;
        self.advised = ((Wide::of(self.slippage) + self.needed()).div_ceil(MILLION) * MILLION).get()?;
        Ok(self)
    }

    /// The least that both opens the hedge and survives the rise, at today's books.
    pub fn needed(&self) -> Usdc {
        self.to_open.max(self.to_survive)
    }

    /// What a wallet that holds `balance` should deposit, which is nothing if it has the advised amount.
    pub fn deposit(&self, balance: Usdc) -> Result<Usdc, Revert> {
        Ok(self.advised.checked_sub(balance)?.max(Usdc::ZERO))
    }

    /// The least that is not liquidated with the oracle at `index`.
    pub fn needed_at(&self, index: Price) -> Result<Usdc, Revert> {
        let maintenance = self.after.at_index(index)?.margins(self.wallet)?.maintenance;
        Ok(maintenance.checked_add(self.spent)?.max(Usdc::ZERO))
    }

    /// As [`Self::needed_at`], once the reserve has been paid with the oracle there.
    pub fn needed_to_hold_at(&self, index: Price) -> Result<Usdc, Revert> {
        Ok((Wide::of(self.reserve) * index / self.risen_index + self.needed_at(index)?).get()?)
    }

    /// Where the account is liquidated if it held `balance` before the orders.
    pub fn liquidation_prices(&self, balance: Usdc) -> Result<LiquidationPrices, Revert> {
        let mut funded = self.after.clone();
        funded.account_mut(self.wallet).balance = balance.checked_sub(self.spent)?;
        funded.liquidation_prices(self.wallet)
    }
}

/// What `order` loses if the book moves and all that it takes fills at its limit.
fn loss_at_limit(exchange: &Exchange, order: &Intent) -> Wide {
    let fills = exchange.walk(order.market, order.price, order.quantity);
    let loss: Wide = fills.map(|(maker, taken)| (Wide::of(order.price) - maker.price) * taken).sum();
    loss / order.market.venue().one_contract()
}

/// The notional of the wallet's resting orders in the market of `order`.
fn resting_value(exchange: &Exchange, wallet: Address, order: &Intent) -> Wide {
    Side::BOTH.into_iter().map(|side| Wide::of(exchange.account(wallet).resting(order.market, side).value)).sum()
}
