//! Where the exchange lives.

use alloy_primitives::{Address, address};

use crate::Venue;

/// The vault account on the other side of all realised PnL and funding.
pub const INSURANCE_FUND: Address = Address::repeat_byte(0xaa);
/// The keyless account that inherits liquidated positions.
pub const BACKSTOP: Address = Address::repeat_byte(0xbb);
/// [Multicall3](https://www.multicall3.com), which has this address on every chain.
pub const MULTICALL3: Address = address!("0xcA11bde05977b3631167028862bE2a173976CA11");

/// The addresses that stay put. Oracles get replaced, so ask the engine for those.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Contracts {
    /// The collateral token, USDC.
    pub token: Address,
    /// `CollateralVault`, which holds every balance.
    pub vault: Address,
    /// `PortfolioMarginEngine`, which margins both venues together.
    pub engine: Address,
    /// `HashPowerPerpsDEX`.
    pub perps: Address,
    /// `HashPowerFutures`.
    pub futures: Address,
}

impl Contracts {
    /// Base Sepolia. The sandbox uses these too.
    pub const TESTNET: Self = Self {
        token: address!("0xDd15eED84065A58c9E9ff9E95fb996be0fff22AA"),
        vault: address!("0x54A79e2a5C60ACe37b280eBbCda51b4E903d25F0"),
        engine: address!("0x3899e429Ef47140eC46c6E23F04253C24F221b69"),
        perps: address!("0x0d412BC34a48e434144687Aac03b9C593F5237B6"),
        futures: address!("0x56d8d4a03a0f34b93B86E0b7941aFF29178D0479"),
    };

    /// Base.
    pub const MAINNET: Self = Self {
        token: address!("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"),
        vault: address!("0x0730422E49B76A2D36d51304ACEcbe4f444821F8"),
        engine: address!("0x5F047CCE438ae7796140506a5edf3D711034aaF3"),
        perps: address!("0x794f9e63B7666985256f1d2763Ee24Cc0b528199"),
        futures: address!("0xf97a1bbFb5e061eF73dAd8EBF25939d93639fB7F"),
    };

    /// A venue's address, which is also the vault account that holds its fees.
    pub fn venue(&self, venue: Venue) -> Address {
        match venue {
            Venue::Futures => self.futures,
            Venue::Perps => self.perps,
        }
    }

    /// The venue that has this address, if either does.
    pub fn venue_at(&self, address: Address) -> Option<Venue> {
        Venue::ALL.into_iter().find(|venue| self.venue(*venue) == address)
    }
}
