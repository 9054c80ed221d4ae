//! What a program that serves these tools beside its own can tell them, through [`Context::with`].

use alloy_primitives::Address;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::args::{Wallet, zero_as_absent};
use crate::{Context, ToolError, ToolResult};

/// The wallet that a call means when it names none.
#[derive(Clone, Copy, Debug)]
pub struct DefaultWallet(pub Address);

impl DefaultWallet {
    /// The wallet that was `named`, or else the default, if there is one. Some clients send zero for none.
    pub fn or_named(cx: &Context, named: Option<Wallet>) -> Option<Address> {
        let named = named.map(|wallet| wallet.0);
        named.filter(|wallet| !wallet.is_zero()).or(cx.extension::<Self>().map(|default| default.0)).or(named)
    }
}

/// The `wallet` of a tool that needs one.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct WalletArg {
    #[schemars(required)]
    wallet: Option<Wallet>,
}

impl WalletArg {
    pub fn address(self, cx: &Context) -> ToolResult<Address> {
        DefaultWallet::or_named(cx, self.wallet).ok_or_else(|| {
            ToolError::argument("wallet", "is required.", "Add the wallet's public address: 0x and 40 hex digits.")
        })
    }
}

/// The `wallet` of a tool that says less without one.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct OptionalWallet {
    #[serde(default, deserialize_with = "zero_as_absent")]
    wallet: Option<Wallet>,
}

impl OptionalWallet {
    pub fn address(self, cx: &Context) -> Option<Address> {
        DefaultWallet::or_named(cx, self.wallet)
    }
}

/// The Hyperliquid account that goes with the [`DefaultWallet`].
#[derive(Clone, Copy, Debug)]
pub struct DefaultHyperliquidAccount(pub Address);

impl DefaultHyperliquidAccount {
    /// The account that was `named`, or else the default, unless the call is about someone else's `wallet`.
    pub fn or_named(cx: &Context, named: Option<Wallet>, wallet: Option<Address>) -> Option<Address> {
        let is_own = wallet == cx.extension::<DefaultWallet>().map(|default| default.0);
        let default = cx.extension::<Self>().filter(|_| is_own).map(|default| default.0);
        named.map(|account| account.0).filter(|account| !account.is_zero()).or(default)
    }
}

/// The `hyperliquidAccount` of a tool that can show a second account.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidArg {
    /// More: Adds this Hyperliquid account, and the total.
    #[serde(default, deserialize_with = "zero_as_absent")]
    hyperliquid_account: Option<Wallet>,
}

impl HyperliquidArg {
    /// The account to show beside `wallet`. Without one, Hyperliquid is not contacted.
    pub fn address(self, cx: &Context, wallet: Address) -> Option<Address> {
        DefaultHyperliquidAccount::or_named(cx, self.hyperliquid_account, Some(wallet))
    }
}

/// The tools that advice names for changing an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteTools {
    pub cancel: &'static str,
    pub close: &'static str,
    pub deposit: &'static str,
}

impl WriteTools {
    /// This server's, which build unsigned transactions.
    pub const KEYLESS: Self = Self { cancel: "build_cancel_tx", close: "build_close_tx", deposit: "build_deposit_tx" };

    /// Those of the program that serves this call.
    pub fn of(cx: &Context) -> Self {
        cx.extension().copied().unwrap_or(Self::KEYLESS)
    }
}
