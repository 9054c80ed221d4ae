//! The exchange's settings at block 0.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use alloy_primitives::{Address, address};
use hashpower_core::{Contracts, Expiry, Fees, Oracle, Price, Timestamp, Usdc, decimal};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Error;
use crate::clock::LATEST_TIME;

/// Every contract is at its address on the testnet.
pub(crate) const CONTRACTS: Contracts = Contracts::TESTNET;
pub const HASHPRICE_USD_FEED: Address = address!("0xc1B2476B81865DC292136851B322bdf89A3F2b37");
pub const HASHPRICE_BTC_FEED: Address = address!("0x6575E5b952822a3DF09619763005371D0B95A7D6");
pub const BTC_USD_FEED: Address = address!("0x37b5E07C59238ad3bB11AC27129387A67F3340B6");

/// In the seeded market it holds collateral, positions, resting orders and funding history on both venues.
pub const DEMO_WALLET: Address = address!("0x70997970C51812dc3A010C7d01b50e0d17dc79C8");
const OWNER: Address = address!("0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");

/// The accounts that anvil and Hardhat fund, whose keys are public. Each starts with ETH.
pub(crate) const DEV_ACCOUNTS: [Address; 10] = [
    OWNER,
    DEMO_WALLET,
    address!("0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC"),
    address!("0x90F79bf6EB2c4f870365E785982E1f101E93b906"),
    address!("0x15d34AAf54267DB7D7c367839AAf71A00a2C6A65"),
    address!("0x9965507D1a55bcC2695C58ba16FB37d819B0A4dc"),
    address!("0x976EA74026E726554dB657fA54763abd0C3a0aa9"),
    address!("0x14dC79964da2C08b23698B3D3cc7Ca32193d9955"),
    address!("0x23618e81E3f5cdF7f54C3d65f7FBc0aBf5B21E8f"),
    address!("0xa0Ee7A142d267C1f36714E4a8F75612F20a79720"),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Genesis {
    /// Unix seconds.
    pub time: u64,
    /// Who may halt the vault and change fees and shocks.
    pub owner: Address,
    /// Optional. The addresses are fixed, so any named here must be the sandbox's.
    #[serde(default)]
    pub contracts: BTreeMap<String, Address>,
    /// The feed's answer, with 8 decimals.
    #[serde(with = "text")]
    pub hashprice: i128,
    pub insurance_fund: Usdc,
    /// 10^18 is 100%.
    #[serde(with = "text")]
    pub im_spot_shock: i128,
    #[serde(with = "text")]
    pub mm_spot_shock: i128,
    pub perps: PerpsGenesis,
    pub futures: FuturesGenesis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VenueFees {
    pub taker_fee_bps: i16,
    pub maker_fee_bps: i16,
    pub liquidation_fee_bps: u16,
    pub liquidator_share_bps: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PerpsGenesis {
    #[serde(flatten)]
    pub fees: VenueFees,
    pub funding_rate_max_bps: u64,
    /// Seconds.
    pub funding_period: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FuturesGenesis {
    #[serde(flatten)]
    pub fees: VenueFees,
    pub first_expiration: u64,
    pub expiration_count: u8,
}

impl Genesis {
    /// Ordinary settings: a hashprice of $37.66, shocks of 15% and 10%, and four expiries.
    pub fn new(time: Timestamp, first_expiry: Expiry) -> Self {
        let fees = |taker_fee_bps, maker_fee_bps| VenueFees {
            taker_fee_bps,
            maker_fee_bps,
            liquidation_fee_bps: 50,
            liquidator_share_bps: 5_000,
        };
        Self {
            time: time.get(),
            owner: OWNER,
            contracts: BTreeMap::new(),
            hashprice: 3_766_413_350,
            insurance_fund: Usdc::new(100_000_000_000_000),
            im_spot_shock: 150_000_000_000_000_000,
            mm_spot_shock: 100_000_000_000_000_000,
            perps: PerpsGenesis { fees: fees(5, -1), funding_rate_max_bps: 100, funding_period: 86_400 },
            futures: FuturesGenesis { fees: fees(10, 0), first_expiration: first_expiry.get(), expiration_count: 4 },
        }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(|error| Error::file(path, error))?;
        let genesis: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::file(path, format!("not a genesis: {error}")))?;
        genesis.check().and(check_hashprice(genesis.hashprice)).map_err(|error| Error::file(path, error))?;
        Ok(genesis)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let fixed = [
            ("CollateralToken", CONTRACTS.token),
            ("CollateralVault", CONTRACTS.vault),
            ("PortfolioMarginEngine", CONTRACTS.engine),
            ("HashPowerPerpsDEX", CONTRACTS.perps),
            ("HashPowerFutures", CONTRACTS.futures),
            ("HashpriceUSD", HASHPRICE_USD_FEED),
        ];
        for (name, address) in fixed {
            if self.contracts.get(name).is_some_and(|named| *named != address) {
                return Err(Error::refused(format!("contracts.{name} must be {address}, or left out")));
            }
        }
        if [self.time, self.futures.first_expiration].iter().any(|time| !(1..=LATEST_TIME).contains(time)) {
            return Err(Error::refused("time and futures.firstExpiration must be Unix times in seconds"));
        }
        if self.insurance_fund.get().min(self.im_spot_shock).min(self.mm_spot_shock) < 0 {
            return Err(Error::refused("insuranceFund and the shocks cannot be negative"));
        }
        Ok(())
    }
}

/// Refuses an answer of the feed that no venue could take as its mark.
pub(crate) fn check_hashprice(answer: i128) -> Result<(), Error> {
    if (Oracle::answer_for(Price::TICK)..=Oracle::answer_for(Price::MAX)).contains(&answer) {
        return Ok(());
    }
    Err(Error::refused(format!("a hashprice of ${} is outside $0.01 to $10000", decimal::format(answer, 8))))
}

impl From<VenueFees> for Fees {
    fn from(fees: VenueFees) -> Self {
        Self {
            taker_bps: fees.taker_fee_bps,
            maker_bps: fees.maker_fee_bps,
            liquidation_bps: fees.liquidation_fee_bps,
            liquidator_share_bps: fees.liquidator_share_bps,
        }
    }
}

/// An integer in a string.
mod text {
    use super::{Deserialize, Deserializer, Display, Serializer, de};

    pub(super) fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i128, D::Error> {
        let text = String::deserialize(deserializer)?;
        let expected = "an integer in a string, with 8 decimals for the hashprice and 18 for a shock";
        text.parse().map_err(|_| de::Error::invalid_value(de::Unexpected::Str(&text), &expected))
    }
}
