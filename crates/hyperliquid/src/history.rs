//! What has changed an account's balance: fills, funding and transfers.

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc};
use serde::Deserialize;

use crate::account::AccountMode;
use crate::order::{Cloid, Oid, side};
use crate::units::{CoinPrice, Dollars, Millis, Rate, Size, dollars};

/// One side of a trade, in any of the account's markets.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fill {
    /// When.
    pub time: Millis,
    /// Its market, which is [`COIN`](crate::COIN) for the bitcoin perpetual.
    pub coin: String,
    /// The account's side.
    #[serde(deserialize_with = "side")]
    pub side: Side,
    /// The price.
    #[serde(rename = "px")]
    pub price: CoinPrice,
    /// Without a sign.
    #[serde(rename = "sz")]
    pub size: Size,
    /// The position just before.
    pub start_position: Size,
    /// The gain on the part that it closed, before fees.
    #[serde(deserialize_with = "dollars")]
    pub closed_pnl: Usdc,
    /// In USDC for a perpetual on the main exchange. A rebate is negative.
    #[serde(deserialize_with = "dollars")]
    pub fee: Usdc,
    /// Whether the account was the taker.
    pub crossed: bool,
    /// The account's order.
    pub oid: Oid,
    /// That order's client id.
    pub cloid: Option<Cloid>,
    /// The trade's id. The oldest fills have none.
    pub tid: Option<u64>,
    /// The transaction.
    pub hash: String,
    liquidation: Option<Liquidation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Liquidation {
    liquidated_user: Option<Address>,
}

impl Fill {
    /// How many of an account's latest fills the venue keeps.
    pub const KEPT: usize = 10_000;

    /// The change in the position.
    pub fn signed_size(&self) -> Size {
        self.size.on(self.side)
    }

    /// Whether it liquidated `account`, rather than whoever the account traded with.
    pub fn liquidated(&self, account: Address) -> bool {
        self.liquidation.as_ref().is_some_and(|details| details.liquidated_user.is_none_or(|user| user == account))
    }
}

/// Funding on one position. The venue merges older hours into one entry for each UTC day, dated at the day's start.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "Dated<FundingDelta>")]
pub struct FundingPayment {
    /// When.
    pub time: Millis,
    /// Its market.
    pub coin: String,
    /// Negative if the account paid.
    pub received: Usdc,
    /// How many payments were merged into it, if it is a day's.
    pub merged: Option<u32>,
}

#[derive(Deserialize)]
struct Dated<T> {
    time: Millis,
    delta: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FundingDelta {
    coin: String,
    usdc: Dollars,
    n_samples: Option<u32>,
}

impl From<Dated<FundingDelta>> for FundingPayment {
    fn from(Dated { time, delta }: Dated<FundingDelta>) -> Self {
        Self { time, coin: delta.coin, received: delta.usdc.0, merged: delta.n_samples }
    }
}

/// One hour's funding in the bitcoin perpetual.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct FundingRate {
    /// When it was paid.
    pub time: Millis,
    /// Longs paid shorts if it is positive.
    #[serde(rename = "fundingRate")]
    pub rate: Rate,
}

/// One UTC day of trading in the bitcoin perpetual.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Day {
    /// The midnight that began it.
    #[serde(rename = "t")]
    pub start: Millis,
    /// Its last trade's price.
    #[serde(rename = "c")]
    pub close: CoinPrice,
}

/// A deposit, withdrawal, transfer or other entry that is neither a fill nor funding.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct LedgerEntry {
    /// When.
    pub time: Millis,
    /// The transaction.
    pub hash: String,
    delta: LedgerDelta,
}

/// The fields of every kind of entry that moves USDC.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LedgerDelta {
    r#type: String,
    usdc: Option<Dollars>,
    amount: Option<Dollars>,
    net_withdrawn_usd: Option<Dollars>,
    fee: Option<Dollars>,
    token: Option<String>,
    to_perp: Option<bool>,
    user: Option<Address>,
    destination: Option<Address>,
    source_dex: Option<String>,
    destination_dex: Option<String>,
}

impl LedgerEntry {
    /// The venue's word for it, such as `deposit`.
    pub fn kind(&self) -> &str {
        &self.delta.r#type
    }

    /// What it added to the balance that margins `account`'s perpetuals, fee included. It is not known for a kind of
    /// entry that is newer than this code, nor for a liquidation by the venue's backstop.
    pub fn transferred(&self, account: Address, mode: &AccountMode) -> Result<Option<Usdc>, Overflow> {
        let delta = &self.delta;
        let Some(Dollars(amount)) = delta.usdc.or(delta.net_withdrawn_usd).or(delta.amount) else { return Ok(None) };
        let fee = delta.fee.map_or(Usdc::ZERO, |fee| fee.0);
        let is_unified = *mode == AccountMode::Unified;
        let is_margin = |dex: &Option<String>| is_unified || dex.as_deref() == Some("");
        let is_sender = delta.user == Some(account);
        let is_receiver = delta.destination == Some(account);
        let (comes_in, goes_out) = match self.kind() {
            _ if delta.token.as_ref().is_some_and(|token| token != "USDC") => (false, false),
            "deposit" | "vaultWithdraw" | "vaultDistribution" | "vaultLeaderCommission" | "rewardsClaim" => {
                (true, false)
            }
            "withdraw" | "vaultDeposit" | "vaultCreate" => (false, true),
            "accountClassTransfer" if is_unified => (false, false),
            "accountClassTransfer" => (delta.to_perp == Some(true), delta.to_perp == Some(false)),
            "internalTransfer" | "subAccountTransfer" => (is_receiver, is_sender),
            "spotTransfer" => (is_receiver && is_unified, is_sender && is_unified),
            "send" => (is_receiver && is_margin(&delta.destination_dex), is_sender && is_margin(&delta.source_dex)),
            _ => return Ok(None),
        };
        let received = if comes_in { amount } else { Usdc::ZERO };
        let sent = if goes_out { amount.checked_add(fee)? } else { Usdc::ZERO };
        received.checked_sub(sent).map(Some)
    }
}
