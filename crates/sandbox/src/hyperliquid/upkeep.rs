//! What the venue does by itself as time passes and the price moves: funding, triggers and liquidation.

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc, Wide};
use hashpower_hyperliquid::{CoinPrice, Millis, OrderKind, OrderRequest, Size, Tif, funding_received};

use super::account::Order;
use super::history::{Candle, Ending, Funding, Happening, Liquidation, Trade};
use super::maker::Maker;
use super::terms::{ASSET, DAY_MS, GRID, HOUR_MS};
use super::venue::Venue;

/// Of a position worth more than $100,000, a fifth is sold first.
const PARTLY_LIQUIDATED_ABOVE: Usdc = Usdc::new(100_000_000_000);
const PARTS: i128 = 5;

impl Venue {
    /// Takes up a time and a price with nothing happening in between, as when a state file is resumed.
    pub(crate) fn open_at(&mut self, time: Millis, oracle: CoinPrice) {
        self.now = time.max(self.now);
        self.maker.requote(Maker::price_for(oracle));
    }

    /// Lets time pass at the old price, and then takes up the new one.
    pub(crate) fn observe(&mut self, time: Millis, oracle: CoinPrice) -> Result<(), Overflow> {
        let time = time.max(self.now);
        if time == self.now && Maker::price_for(oracle) == self.mark() {
            return Ok(());
        }
        while self.has_accounts() && next_hour(self.now) <= time {
            self.open_at(next_hour(self.now), self.mark());
            self.pay_funding()?;
            self.tend()?;
        }
        self.open_at(time, oracle);
        self.tend()
    }

    /// Does whatever the book, the mark and the accounts now call for.
    pub(crate) fn tend(&mut self) -> Result<(), Overflow> {
        if !self.has_accounts() {
            return Ok(());
        }
        self.note_price();
        self.cross_resting_orders()?;
        for address in self.addresses() {
            self.fire_triggers(address)?;
            self.liquidate(address)?;
        }
        self.addresses().into_iter().for_each(|address| self.prune(address));
        Ok(())
    }

    fn note_price(&mut self) {
        let start = Millis(self.now.0 - self.now.0 % DAY_MS);
        let mark = self.mark();
        if let Some(ended) = self.state.today.take_if(|candle| candle.start != start) {
            self.record(Address::ZERO, Happening::Day(ended));
        }
        self.state.today = Some(self.state.today.map_or(Candle::flat(start, mark), |candle| candle.with(mark)));
    }

    fn pay_funding(&mut self) -> Result<(), Overflow> {
        let rate = self.funding_at(self.now);
        for address in self.addresses() {
            let size = self.account(address).size;
            if !size.is_zero() {
                let received = funding_received(size, self.mark(), rate)?;
                self.account_mut(address).receive_funding(received)?;
                self.record(address, Happening::Funding(Funding { size, rate, received }));
            }
        }
        Ok(())
    }

    fn fire_triggers(&mut self, address: Address) -> Result<(), Overflow> {
        let mark = self.mark();
        while let Some(&order) = self.account(address).orders.iter().find(|order| order.fires_at(mark)) {
            self.remove(address, order.oid);
            self.place(address, Order { is_waiting: false, ..order })?;
            self.prune(address);
        }
        Ok(())
    }

    /// Drops the reduce-only orders that have nothing left to reduce, and the API wallets that no longer hold.
    fn prune(&mut self, address: Address) {
        let account = self.account(address);
        let is_idle = |order: &&Order| order.request.reduce_only && account.reducible(order.request.side()).is_zero();
        for oid in Vec::from_iter(account.orders.iter().filter(is_idle).map(|order| order.oid)) {
            self.end(address, oid, Ending::ReduceOnlyCanceled);
        }
        let now = self.now;
        let account = self.account_mut(address);
        let has_funds = account.has_funds();
        account.api_wallets.retain(|wallet| has_funds && now < wallet.valid_until);
    }

    fn liquidate(&mut self, address: Address) -> Result<(), Overflow> {
        if !self.is_below_maintenance(address, 3)? {
            return Ok(());
        }
        while let Some(&order) = self.account(address).orders.first() {
            self.end(address, order.oid, Ending::LiquidatedCanceled);
        }
        if self.is_below_maintenance(address, 2)? {
            return self.backstop(address);
        }
        let size = self.account(address).size.abs();
        if size.value_at(self.mark())? > PARTLY_LIQUIDATED_ABOVE {
            self.close_in_book(address, GRID.size_toward_zero(Size::new(size.get() / PARTS)))?;
        }
        if self.is_below_maintenance(address, 3)? {
            self.close_in_book(address, self.account(address).size.abs())?;
        }
        Ok(())
    }

    /// Whether the account has a position, and less than this many thirds of its maintenance margin.
    fn is_below_maintenance(&self, address: Address, thirds: i128) -> Result<bool, Overflow> {
        let account = self.account(address);
        let cushion = Wide::of(account.equity(self.mark())?) * 3 - Wide::of(self.maintenance(address)?) * thirds;
        Ok(!account.size.is_zero() && cushion.get::<i128>()? < 0)
    }

    fn close_in_book(&mut self, address: Address, size: Size) -> Result<(), Overflow> {
        let mut order = self.closing_order(address, size)?;
        let liquidation = Liquidation { account: address, mark: self.mark(), is_backstop: false };
        self.take(address, &mut order, Some(liquidation)).map(drop)
    }

    /// The liquidator's vault takes the position and all the margin.
    fn backstop(&mut self, address: Address) -> Result<(), Overflow> {
        let mark = self.mark();
        let account = self.account(address);
        let size = account.size;
        let taken = Happening::Backstop { size, value: size.abs().value_at(mark)?, equity: account.equity(mark)? };
        let mut order = self.closing_order(address, size.abs())?;
        let liquidation = Some(Liquidation { account: address, mark, is_backstop: true });
        let trade = Trade { id: self.next_id().0, price: order.request.price, liquidation };
        self.fill(address, &mut order, size.abs(), trade, true)?;
        self.record(address, taken);
        Ok(())
    }

    /// An order that closes `size`, at no worse than the price at which the account would have nothing left.
    fn closing_order(&mut self, address: Address, size: Size) -> Result<Order, Overflow> {
        let account = self.account(address);
        let is_buy = account.size.side() == Side::Sell;
        let coins = account.size.abs();
        let worth = Wide::of(account.cash.abs()) * Size::ONE;
        let price = if is_buy { worth / coins } else { worth.div_ceil(coins) }.get()?;
        let kind = OrderKind::Limit { tif: Tif::Ioc };
        let request = OrderRequest { asset: ASSET, is_buy, price, size, reduce_only: true, kind, cloid: None };
        Ok(self.new_order(request, false))
    }
}

pub(super) fn next_hour(time: Millis) -> Millis {
    Millis(time.0 - time.0 % HOUR_MS).plus(HOUR_MS)
}
