//! The ways to drive the sandbox's Hyperliquid without HTTP.

use std::sync::Mutex;

use alloy_primitives::Address;
use hashpower_core::Usdc;
use hashpower_hyperliquid::{Account, CoinPrice, Millis, Pages, Query, Rate, Size, info};
use serde::de::DeserializeOwned;

use crate::hyperliquid::Approval;
use crate::node::Node;
use crate::{Error, HyperliquidFaults, Traffic, lock};

/// From [`Sandbox::hyperliquid`](crate::Sandbox::hyperliquid). Nothing done here meets a fault or is counted.
#[derive(Debug, Clone, Copy)]
pub struct Hyperliquid<'a> {
    pub(crate) sandbox_url: &'a str,
    pub(crate) node: &'a Mutex<Node>,
}

impl Hyperliquid<'_> {
    /// What `/info` and `/exchange` are appended to.
    pub fn url(self) -> String {
        format!("{}/hyperliquid", self.sandbox_url)
    }

    /// Deposits, or withdraws a negative amount.
    pub fn fund(self, account: Address, amount: Usdc) -> Result<(), Error> {
        self.with_node(|node| node.fund_hyperliquid(account, amount, None))
    }

    /// Approves an API wallet for a funded account, in place of any with that name. By default it lasts 180 days.
    pub fn approve(
        self,
        account: Address,
        wallet: Address,
        name: &str,
        valid_until: Option<Millis>,
    ) -> Result<(), Error> {
        let approval = Approval { address: wallet, name: name.into(), valid_until };
        self.with_node(|node| node.fund_hyperliquid(account, Usdc::ZERO, Some(approval)))
    }

    /// A market order by the account itself, with no signature. A negative size sells. Less than all of it is an error.
    pub fn trade(self, account: Address, size: Size) -> Result<(), Error> {
        self.with_node(|node| node.hyperliquid.venue.trade(account, size).map_err(|refused| Error::Refused(refused.0)))
    }

    /// `default`, `disabled`, `unifiedAccount` or `portfolioMargin`.
    pub fn set_mode(self, account: Address, mode: &str) -> Result<(), Error> {
        self.with_node(|node| node.hyperliquid.venue.set_mode(account, mode))
    }

    /// The hashprice moves with it.
    pub fn set_bitcoin_price(self, price: CoinPrice) -> Result<(), Error> {
        self.with_node(|node| node.set_bitcoin_price(price))
    }

    /// What longs pay shorts each hour from now on.
    pub fn set_funding(self, hourly: Rate) -> Result<(), Error> {
        self.with_node(|node| node.hyperliquid.venue.set_funding(hourly))
    }

    /// Replaces the faults.
    pub fn set_faults(self, faults: HyperliquidFaults) -> Result<(), Error> {
        self.with_node(|node| node.hyperliquid.set_faults(faults))
    }

    /// What it has been asked over HTTP. The methods are the requests' and actions' types.
    pub fn traffic(self) -> Traffic {
        lock(self.node).hyperliquid.traffic.clone()
    }

    pub fn ask<T>(self, query: &Query<T>) -> Result<T, Error> {
        let answer = self.with_node(|node| node.hyperliquid.inspect(&query.body()))?;
        query.read(answer.to_string().as_bytes()).map_err(|error| Error::refused(error.to_string()))
    }

    /// Every page of a history.
    pub fn all<T: DeserializeOwned>(self, mut pages: Pages<T>) -> Result<Vec<T>, Error> {
        while let Some(query) = pages.next_query() {
            pages.add(self.ask(&query)?);
        }
        Ok(pages.items)
    }

    pub fn account(self, account: Address) -> Result<Account, Error> {
        let mode = self.ask(&info::account_mode(account))?;
        let read = Account::of(mode, &self.ask(&info::perps_state(account))?, &self.ask(&info::spot_state(account))?);
        read.map_err(|error| Error::refused(error.to_string()))
    }

    fn with_node<T>(self, work: impl FnOnce(&mut Node) -> Result<T, Error>) -> Result<T, Error> {
        lock(self.node).serve(work)?
    }
}
