//! `get_margin_status` and `check_can_place_order`: the engine's own figures, at one block.

use hashpower_core::abi::{IEngine, IVault};
use hashpower_core::{Contracts, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{Both, UsdcArg, Wallet};
use crate::read::subgraphs::Integer;
use crate::read::{Conditions, Plain, ViewError};
use crate::tools::freshness::read_chain;
use crate::tools::{Report, Tool, out_of_range};
use crate::trade::WalletArg;
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MarginStatus {
    wallet: Wallet,
    vault: String,
    engine: String,
    balance: Usdc,
    initial_margin: Usdc,
    maintenance_margin: Usdc,
    #[serde(rename = "excessOverIM")]
    excess_over_im: Usdc,
    is_healthy: bool,
    chain_head: Integer,
    units: &'static str,
}

pub(super) fn margin_status_tool() -> Tool {
    Tool::new(
        "get_margin_status",
        "Margin status",
        "Collateral against margin. More: It gives a wallet's initial and maintenance margin. `get_account` says \
         more.",
        get_margin_status,
    )
}

async fn get_margin_status(cx: &Context, who: WalletArg) -> ToolResult<MarginStatus> {
    let Contracts { vault, engine, .. } = cx.config().contracts;
    let user = who.address(cx)?;
    let views = Plain::new(move |batch| {
        (
            batch.add(vault, IVault::balanceOfCall { account: user }),
            batch.add(engine, IEngine::computePortfolioIMCall { user }),
            batch.add(engine, IEngine::computePortfolioMMCall { user }),
            batch.add(engine, IEngine::isHealthyCall { user }),
        )
    });
    let chain = read_chain(cx, Sharing::Fresh, views).await?;
    let (conditions, (balance, initial, maintenance, healthy)) = chain.value;
    let reply = chain.reply;
    let balance: Usdc = reply.number(balance)?;
    let initial_margin = reply
        .number(initial)
        .map_err(|error| unpriced(error, &conditions).with_detail("balance", balance.to_string()))?;
    Ok(MarginStatus {
        wallet: Wallet(user),
        vault: vault.to_string(),
        engine: engine.to_string(),
        balance,
        initial_margin,
        maintenance_margin: reply.number(maintenance)?,
        excess_over_im: balance.checked_sub(initial_margin).map_err(out_of_range)?,
        is_healthy: reply.get(healthy)?,
        chain_head: Integer::of(reply.head.number),
        units: "USDC, 6 decimals",
    })
}

/// A margin view's failure, told with the oracle's age where that is the cause.
fn unpriced(error: ViewError, conditions: &Conditions) -> ToolError {
    match conditions.oracle_block() {
        Some(block) => ToolError { cause: format!("Margin cannot be computed. {block}"), ..error.into() },
        None => error.into(),
    }
}

impl Report for MarginStatus {
    fn summary(&self) -> String {
        let state = match (self.is_healthy, self.excess_over_im.get() < 0) {
            (false, _) => "can be liquidated now",
            (true, true) => "is below initial margin but not liquidatable",
            (true, false) => "is healthy",
        };
        format!(
            "The wallet {state}: {} of collateral against {} initial and {} maintenance margin.",
            self.balance.dollars(),
            self.initial_margin.dollars(),
            self.maintenance_margin.dollars(),
        )
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CanPlaceArgs {
    additional_im: UsdcArg,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CanPlace {
    wallet: Wallet,
    additional_im: Usdc,
    can_place_order: bool,
    engine: String,
    chain_head: Integer,
    note: &'static str,
}

pub(super) fn can_place_order_tool() -> Tool {
    Tool::new(
        "check_can_place_order",
        "Check spare margin",
        "Whether collateral covers more margin. To check an order, use preview_order. More: It compares collateral \
         with initial margin plus an amount.",
        check_can_place_order,
    )
}

async fn check_can_place_order(cx: &Context, Both(who, args): Both<WalletArg, CanPlaceArgs>) -> ToolResult<CanPlace> {
    let engine = cx.config().contracts.engine;
    let user = who.address(cx)?;
    let additional_im = args.additional_im.0;
    let view = Plain::new(move |batch| {
        batch.add(engine, IEngine::canPlaceOrderCall { user, additionalIm: additional_im.uint() })
    });
    let chain = read_chain(cx, Sharing::Fresh, view).await?;
    let (conditions, slot) = chain.value;
    Ok(CanPlace {
        wallet: Wallet(user),
        additional_im,
        can_place_order: chain.reply.get(slot).map_err(|error| unpriced(error, &conditions))?,
        engine: engine.to_string(),
        chain_head: Integer::of(chain.reply.head.number),
        note: "Only balance >= initial margin + additionalIm. No venue asks this, so an order can pass it and revert, or \
               fail it and succeed: use preview_order.",
    })
}

impl Report for CanPlace {
    fn summary(&self) -> String {
        let verb = if self.can_place_order { "covers" } else { "does not cover" };
        format!("The wallet's collateral {verb} its initial margin plus {}.", self.additional_im.dollars())
    }
}
