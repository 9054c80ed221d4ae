//! An account's balance and positions, wherever its mode keeps them, and who may sign for it.

use alloy_primitives::Address;
use hashpower_core::{BPS, Overflow, Usdc, Wide};
use serde::Deserialize;

use crate::margin::{Cross, MarginTiers};
use crate::market::COIN;
use crate::units::{CoinPrice, Dollars, Millis, Size, dollars};

const USDC_TOKEN: u32 = 0;

/// How an account's balances margin its positions.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum AccountMode {
    /// Perpetuals have a balance of their own.
    Standard,
    /// The spot balance of USDC margins them, and their own summary means nothing.
    Unified,
    /// Portfolio margin, or a mode that is newer than this code, in the venue's word.
    Other(String),
}

impl From<String> for AccountMode {
    fn from(word: String) -> Self {
        match word.as_str() {
            "default" | "disabled" | "dexAbstraction" => Self::Standard,
            "unifiedAccount" => Self::Unified,
            _ => Self::Other(word),
        }
    }
}

/// The margin mode and leverage that an account has chosen for an asset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(from = "TypedLeverage")]
pub struct Leverage {
    /// Cross margin, rather than isolated.
    pub is_cross: bool,
    /// What opening a position is held to. It does not move a cross position's liquidation price.
    pub value: u32,
}

#[derive(Deserialize)]
struct TypedLeverage {
    r#type: String,
    value: u32,
}

impl From<TypedLeverage> for Leverage {
    fn from(leverage: TypedLeverage) -> Self {
        Self { is_cross: leverage.r#type == "cross", value: leverage.value }
    }
}

/// A position in a perpetual.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Position {
    /// Its market.
    pub coin: String,
    /// Negative is short.
    #[serde(rename = "szi")]
    pub size: Size,
    /// The average price at which it was opened, rounded by the venue.
    #[serde(rename = "entryPx")]
    pub entry: CoinPrice,
    /// What it is worth at the mark, without a sign.
    #[serde(rename = "positionValue", deserialize_with = "dollars")]
    pub value: Usdc,
    /// Its gain since entry, before fees and funding.
    #[serde(rename = "unrealizedPnl", deserialize_with = "dollars")]
    pub unrealized: Usdc,
    /// Its initial margin, or all that backs it if it is isolated.
    #[serde(rename = "marginUsed", deserialize_with = "dollars")]
    pub margin: Usdc,
    /// There is none when no price is bad enough.
    #[serde(rename = "liquidationPx")]
    pub liquidation_price: Option<CoinPrice>,
    /// Its margin mode and leverage.
    pub leverage: Leverage,
}

impl Position {
    /// The mark at which it was valued.
    pub fn mark(&self) -> Result<CoinPrice, Overflow> {
        CoinPrice::average(self.value, self.size)
    }

    /// What it is worth at the mark, negative if it is short.
    pub fn signed_value(&self) -> Usdc {
        if self.size < Size::ZERO { self.value.negated() } else { self.value }
    }
}

/// The reply to `clearinghouseState`. Its balance is the account's only in some modes, so read it through [`Account`].
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PerpsState {
    /// The venue's clock when it was read, or zero in a reply from before it gave one.
    #[serde(default)]
    pub time: Millis,
    asset_positions: Vec<Held>,
    margin_summary: Summary,
    cross_margin_summary: Summary,
    cross_maintenance_margin_used: Option<Dollars>,
    withdrawable: Dollars,
}

impl PerpsState {
    /// Every open position.
    pub fn positions(&self) -> impl Iterator<Item = &Position> {
        self.asset_positions.iter().map(|held| &held.position).filter(|position| !position.size.is_zero())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
struct Held {
    position: Position,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    account_value: Dollars,
    total_margin_used: Dollars,
}

/// The reply to `spotClearinghouseState`. The default is empty, and serves for an account in standard mode.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpotState {
    balances: Vec<Balance>,
    token_to_available_after_maintenance: Option<Vec<(u32, Dollars)>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
struct Balance {
    token: Option<u32>,
    total: Dollars,
    hold: Dollars,
}

/// Why an account's margin cannot be told.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AccountError {
    /// Other coins and loans margin it, or its mode is unknown.
    #[error(
        "the Hyperliquid account is in the mode {0:?}, whose margin is not modelled; switch it to unified or standard"
    )]
    Mode(String),
    /// The venue's reply lacks the clock or the maintenance margin, as its earliest did.
    #[error("Hyperliquid gave the account without its time or its maintenance margin")]
    Incomplete,
    /// A figure does not fit 128 bits.
    #[error(transparent)]
    Overflow(#[from] Overflow),
}

/// An account's USDC and its perpetuals. An address that the venue has never seen, or an API wallet's, reads as empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    /// The venue's clock when it was read.
    pub time: Millis,
    /// Collateral and unrealised profit.
    pub equity: Usdc,
    /// The part of it that backs the cross positions.
    pub cross_equity: Usdc,
    /// The cross positions are liquidated when `cross_equity` is below this.
    pub maintenance: Usdc,
    /// Their initial margin.
    pub initial: Usdc,
    /// What nothing holds.
    pub withdrawable: Usdc,
    /// The bitcoin position.
    pub position: Option<Position>,
    /// Positions in other perpetuals, which share its margin unless they are isolated.
    pub other_positions: Vec<Position>,
}

impl Account {
    /// Puts the three reads together.
    pub fn of(mode: AccountMode, perps: &PerpsState, spot: &SpotState) -> Result<Self, AccountError> {
        let maintenance = perps.cross_maintenance_margin_used.filter(|_| perps.time > Millis(0));
        let standard = Self {
            time: perps.time,
            equity: perps.margin_summary.account_value.0,
            cross_equity: perps.cross_margin_summary.account_value.0,
            maintenance: maintenance.ok_or(AccountError::Incomplete)?.0,
            initial: perps.cross_margin_summary.total_margin_used.0,
            withdrawable: perps.withdrawable.0,
            position: perps.positions().find(|position| position.coin == COIN).cloned(),
            other_positions: perps.positions().filter(|position| position.coin != COIN).cloned().collect(),
        };
        match mode {
            AccountMode::Standard => Ok(standard),
            AccountMode::Unified => Ok(standard.margined_by(spot)?),
            AccountMode::Other(word) => Err(AccountError::Mode(word)),
        }
    }

    fn margined_by(self, spot: &SpotState) -> Result<Self, Overflow> {
        let usdc = spot.balances.iter().find(|balance| balance.token == Some(USDC_TOKEN));
        let equity = usdc.map_or(Usdc::ZERO, |balance| balance.total.0);
        let held = usdc.map_or(Usdc::ZERO, |balance| balance.hold.0);
        let isolated = self.positions().filter(|position| !position.leverage.is_cross);
        let mut cross_equity: Usdc = isolated.fold(Wide::of(equity), |rest, position| rest - position.margin).get()?;
        // Other exchanges on the venue draw on the same balance, and only this figure counts their positions.
        let mut available = spot.token_to_available_after_maintenance.iter().flatten();
        if let Some((_, Dollars(cushion))) = available.find(|(token, _)| *token == USDC_TOKEN) {
            cross_equity = cross_equity.min(cushion.checked_add(self.maintenance)?);
        }
        let withdrawable = (Wide::of(equity) - held).positive_part().get()?;
        let mut account = Self { equity, cross_equity, withdrawable, ..self };
        // The venue does not vouch for its own figure in this mode.
        let tiers = MarginTiers::bitcoin();
        let liquidation_price = account.cross(&tiers)?.liquidation_price(&tiers)?;
        account.position.iter_mut().for_each(|position| position.liquidation_price = liquidation_price);
        Ok(account)
    }

    /// Every open position.
    pub fn positions(&self) -> impl Iterator<Item = &Position> {
        self.position.iter().chain(&self.other_positions)
    }

    /// The equity if every coin were worthless. Only trades, funding and transfers change it.
    pub fn cash(&self) -> Result<Usdc, Overflow> {
        self.positions().fold(Wide::of(self.equity), |cash, position| cash - position.signed_value()).get()
    }

    /// How far off [`Self::cash`] may be in a unified account, whose balance and positions come in two replies: a basis
    /// point of the positions, for a price that moves between them.
    pub fn cash_noise(&self) -> Result<Usdc, Overflow> {
        (self.positions().map(|position| Wide::of(position.value)).sum::<Wide>() / BPS).get()
    }

    /// The bitcoin position's size, or zero.
    pub fn size(&self) -> Size {
        self.position.as_ref().map_or(Size::ZERO, |position| position.size)
    }

    /// What backs the bitcoin position, for asking what a price or a trade would do. If the position is isolated, that
    /// is its own margin alone.
    pub fn cross(&self, tiers: &MarginTiers) -> Result<Cross, Overflow> {
        let value = self.position.as_ref().map_or(Usdc::ZERO, Position::signed_value);
        if let Some(isolated) = self.position.as_ref().filter(|position| !position.leverage.is_cross) {
            return Ok(Cross { cash: isolated.margin.checked_sub(value)?, size: isolated.size, ..Cross::default() });
        }
        let other_maintenance = (Wide::of(self.maintenance) - tiers.maintenance(value)?).positive_part().get()?;
        Ok(Cross { cash: self.cross_equity.checked_sub(value)?, size: self.size(), other_maintenance })
    }
}

/// A key that an account has approved by name. It can trade and cannot withdraw.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiWallet {
    /// The key's address.
    pub address: Address,
    /// Approving another under this name replaces it.
    pub name: String,
    /// When it stops working, if ever.
    pub valid_until: Option<Millis>,
}

/// What an address is to the venue.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "TaggedRole")]
pub enum Role {
    /// Nothing yet, or an API wallet that is gone.
    Missing,
    /// An account.
    User,
    /// An API wallet of this account.
    Agent(Address),
    /// A vault, a sub-account or something newer, in the venue's word.
    Other(String),
}

#[derive(Deserialize)]
struct TaggedRole {
    role: String,
    data: Option<RoleData>,
}

#[derive(Deserialize)]
struct RoleData {
    user: Option<Address>,
}

impl From<TaggedRole> for Role {
    fn from(TaggedRole { role, data }: TaggedRole) -> Self {
        match (role.as_str(), data.and_then(|data| data.user)) {
            ("missing", _) => Self::Missing,
            ("user", _) => Self::User,
            ("agent", Some(account)) => Self::Agent(account),
            _ => Self::Other(role),
        }
    }
}
