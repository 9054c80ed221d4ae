//! Everything that a block's contracts can see.

use alloy_primitives::{Address, U256, utils::Unit};
use hashpower_core::{
    Exchange, Expiry, Funding, INSURANCE_FUND, Oracle, Release, Rules, Schedule, Shocks, Shortfall, Timestamp, Usdc,
    Venue, WAD,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::CONTRACTS;
use super::feeds::{Feeds, Round};
use super::token::Token;
use crate::Genesis;
use crate::bitcoin::Tip;
use crate::genesis::DEV_ACCOUNTS;

const INSURANCE_DEBT_CAP: Usdc = Usdc::new(10_000_000_000);

/// Which deployment the contracts act as. A view that it lacks reverts with no data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
pub enum Version {
    /// Venues 6.5.0, vault 1.1.0 and engine 2.1.0, which pay a gain only as far as the insurance fund reaches.
    #[serde(rename = "6.5")]
    #[value(name = "6.5")]
    V6_5,
    /// Venues 6.7.0, vault 1.3.0 and engine 2.1.0.
    #[serde(rename = "6.7")]
    #[value(name = "6.7")]
    V6_7,
    /// Venues 6.8.0, vault 1.3.0 and engine 2.2.0.
    #[serde(rename = "6.8")]
    #[value(name = "6.8")]
    V6_8,
    /// Futures 6.19.0, perps 6.17.0, vault 1.4.2 and engine 2.6.1.
    #[default]
    #[serde(rename = "6.19")]
    #[value(name = "6.19")]
    V6_19,
}

impl Version {
    fn rules(self) -> Rules {
        Release::parse(self.of_venue(Venue::Futures)).map_or(Rules::CURRENT, Rules::of)
    }

    /// Whether the contracts have exposure views, price caps, account debt and drift.
    pub(crate) fn is_current(self) -> bool {
        self == Self::V6_19
    }

    /// Whether the vault has a halt, insurance debt and a backstop.
    pub(crate) fn can_halt(self) -> bool {
        self >= Self::V6_7
    }

    pub(super) fn of_venue(self, venue: Venue) -> &'static str {
        match (self, venue) {
            (Self::V6_5, _) => "6.5.0",
            (Self::V6_7, _) => "6.7.0",
            (Self::V6_8, _) => "6.8.0",
            (Self::V6_19, Venue::Perps) => "6.17.0",
            (Self::V6_19, Venue::Futures) => "6.19.0",
        }
    }

    pub(super) fn of_vault(self) -> &'static str {
        match self {
            Self::V6_5 => "1.1.0",
            Self::V6_7 | Self::V6_8 => "1.3.0",
            Self::V6_19 => "1.4.2",
        }
    }

    pub(super) fn of_engine(self) -> &'static str {
        match self {
            Self::V6_5 | Self::V6_7 => "2.1.0",
            Self::V6_8 => "2.2.0",
            Self::V6_19 => "2.6.1",
        }
    }
}

/// A clone shares what neither copy changes, so each recent block keeps its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct World {
    pub exchange: Exchange,
    pub version: Version,
    pub owner: Address,
    #[serde(with = "super::pairs")]
    pub eth: OrdMap<Address, U256>,
    pub feeds: Feeds,
    pub token: Token,
    /// Stored and reported only: they price options, and there are none.
    pub vol_shocks: [U256; 2],
}

impl World {
    pub(crate) fn new(genesis: &Genesis, version: Version) -> Self {
        let now = Timestamp::new(genesis.time);
        let mut exchange = Exchange::new(CONTRACTS, now);
        exchange.rules = version.rules();
        exchange.oracle = Oracle { answer: genesis.hashprice, updated_at: now, ..Oracle::default() };
        exchange.shocks = Shocks { initial: genesis.im_spot_shock, maintenance: genesis.mm_spot_shock };
        exchange.funding = Funding {
            max_rate_bps: genesis.perps.funding_rate_max_bps,
            period: genesis.perps.funding_period,
            updated_at: now,
            ..Funding::default()
        };
        exchange.schedule = Schedule::Grid {
            first: Expiry::new(genesis.futures.first_expiration),
            count: genesis.futures.expiration_count,
        };
        exchange.vault.insurance_debt_cap = version.can_halt().then_some(INSURANCE_DEBT_CAP);
        exchange.account_mut(INSURANCE_FUND).balance = genesis.insurance_fund;
        *exchange.fees_mut(Venue::Perps) = genesis.perps.fees.into();
        *exchange.fees_mut(Venue::Futures) = genesis.futures.fees.into();
        Self {
            exchange,
            version,
            owner: genesis.owner,
            eth: DEV_ACCOUNTS.into_iter().map(|account| (account, Unit::ETHER.wei() * U256::from(10_000))).collect(),
            feeds: Feeds::new(now),
            token: Token::held_by(CONTRACTS.vault, genesis.insurance_fund.uint()),
            vol_shocks: [WAD / 10, WAD / 20].map(U256::saturating_from),
        }
    }

    /// Runs transactions as release 0.1.0 did, which gave every version the newest fund, backstop and order limits.
    /// Its state files are replayed under these rules.
    pub(crate) fn keep_first_release_rules(&mut self) {
        let Rules { shortfall, backstop, max_price, quantity_cap, .. } = Rules::CURRENT;
        self.exchange.rules = Rules { shortfall, backstop, max_price, quantity_cap, ..self.version.rules() };
    }

    /// Ends [`Self::keep_first_release_rules`]. Balances and positions stay as they are.
    pub(crate) fn adopt_current_rules(&mut self) {
        self.exchange.rules = self.version.rules();
        if self.exchange.rules.shortfall == Shortfall::Lost {
            // This vault has no debt, and one that no view shows would swallow what losers pay in.
            self.exchange.vault.insurance_debt = Usdc::ZERO;
        }
    }

    /// Bitcoin's newest block, as of the last round.
    pub(crate) fn bitcoin(&self) -> Tip {
        self.feeds.bitcoin(&self.exchange.oracle)
    }

    pub(crate) fn round(&self) -> Round {
        self.feeds.round(&self.exchange.oracle)
    }

    pub(crate) fn eth_balance(&self, account: Address) -> U256 {
        self.eth.get(&account).copied().unwrap_or_default()
    }
}
