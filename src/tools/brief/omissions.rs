//! What each brief result leaves out: charts, what the summary tells, and values that say that nothing happened.
//!
//! Never a warning, a gap, a refusal or a mark of staleness. `docs/brief.md` is the user's account of these.

use super::Fields;

/// An order's id is 66 characters, so the summary's count stands in for a longer list.
const MAX_RESTING_ORDERS: usize = 3;

pub(in crate::tools) fn outlook(outlook: &mut Fields) {
    outlook.omit(&["chainHead", "subgraphHead", "height", "difficulty", "feeSharePercent", "note"]);
    outlook.omit(&["retarget", "halving", "volatility", "expiries", "perpetual"]);
    outlook.omit_if("0", &["lagBlocks", "lagSeconds"]);
    outlook.omit_if("false", &["oracleStale"]);
}

pub(in crate::tools) fn account(account: &mut Fields) {
    account.omit(&["wallet", "ethBalance", "allowance", "marginCurve", "largest", "insuranceFund", "chainHead"]);
    if account.count("orders") > MAX_RESTING_ORDERS {
        account.omit(&["orders"]);
    }
    if account.is("oracleStale", "false") {
        account.omit(&["oracleStale", "oracleAgeSeconds"]);
    }
    account.omit_if("0", &["debt", "initialMargin", "orderMargin"]);
    account.omit_if("false", &["halted", "liquidatable"]);
    account.omit_if("true", &["exact"]);
    account.omit_if("[]", &["liquidations", "nextSteps"]);
    account.each("positions", |position| {
        position.omit_if("0", &["pendingFunding"]);
        position.omit_if("false", &["matured"]);
    });
    account.each("nextSteps", |step| step.omit_calldata(&["transaction"]));
}

pub(in crate::tools) fn stress(stress: &mut Fields) {
    stress.omit(&["wallet", "indexPrice", "note", "chainHead"]);
    stress.omit_if("true", &["exact"]);
    stress.within("base", margins);
    stress.each("scenarios", |row| {
        row.omit(&["indexPrice", "initialMargin", "maintenanceMargin", "topUpToInitial"]);
        row.omit_if("0", &["fundingPaid", "topUp"]);
        row.omit_if("false", &["liquidatable"]);
    });
}

pub(in crate::tools) fn preview(preview: &mut Fields) {
    preview.omit(&["before", "chainHead"]);
    if preview.is("willSucceed", "true") {
        preview.omit(&["additionalIm"]);
    }
    preview.omit_calldata(&["transaction"]);
    preview.omit_if("null", &["revert"]);
    preview.omit_if("true", &["exact"]);
    preview.omit_if("0", &["fee", "realizedPnl", "funding"]);
    preview.omit_if("[]", &["rulesBroken", "fixes"]);
    preview.within("after", margins);
    preview.each("fixes", |fix| fix.omit_calldata(&["steps"]));
    preview.each("orders", order);
    order(preview);
}

/// For any builder of unsigned steps.
pub(in crate::tools) fn built(built: &mut Fields) {
    built.omit(&["chainHead"]);
    built.omit_calldata(&["warning", "chainId"]);
    built.within("after", margins);
    built.each("steps", |step| step.omit_calldata(&["to", "data", "value", "chainId"]));
}

pub(in crate::tools) fn close(close: &mut Fields) {
    built(close);
    close.omit_if("[]", &["unclosed"]);
    close.omit_if("null", &["depositNeeded"]);
}

pub(in crate::tools) fn modification(modification: &mut Fields) {
    built(modification);
    modification.within("preview", |inner| {
        preview(inner);
        inner.omit(&["transaction"]);
    });
}

pub(in crate::tools) fn transaction(transaction: &mut Fields) {
    if transaction.is("status", "succeeded") {
        transaction.omit(&["hash", "from", "wallet", "call", "blockNumber", "gasCost", "explorerUrl"]);
        transaction.omit_if("null", &["call", "revert", "reason", "explorerUrl"]);
    }
    activity(transaction);
}

pub(in crate::tools) fn plan(plan: &mut Fields) {
    plan.omit(&["sites", "strip", "payoff", "expected", "cashFlow", "forwardCurve", "basisRisk", "chainHead"]);
    plan.omit(&["bitcoinAlternative"]);
    plan.omit_repeat("target", "exposure");
    plan.omit_repeat("sellableNow", "exposure");
    plan.omit_if("0", &["alreadyHedged", "resting"]);
    plan.within("uncoveredBy", |causes| causes.omit_if("0", &["calendar", "depth", "gas", "budget"]));
    plan.omit_if("{}", &["uncoveredBy"]);
    plan.omit_if("true", &["exact"]);
    plan.omit_if("[]", &["alternatives"]);
    plan.omit_calldata(&["futuresTx"]);
    plan.within("economics", |economics| {
        economics.omit(&["powerPerPhDayUsd", "revenuePerMwhUsd"]);
        economics.omit_if("null", &["powerPerPhDayUsd", "revenuePerMwhUsd", "switchOffUsd"]);
    });
    plan.within("collateral", |collateral| {
        collateral.omit(&["toOpenUsd", "toSurviveRiseUsd", "risenHashpriceUsd", "advisedUsd", "balanceUsd"]);
        collateral.omit(&["liquidationWithLeastCollateralUsd", "liquidatedInHistoryPercent", "history"]);
        collateral.omit(&["insuranceFundUsd"]);
        collateral.omit_repeat("afterDepositUsd", "depositUsd");
        collateral.omit_calldata(&["deposit", "depositSteps"]);
    });
    plan.within("roll", |roll| {
        roll.omit(&["orders"]);
        roll.omit_calldata(&["tx"]);
    });
    // What stays of a leg is its date, which a model would misread from seconds, and all that `execute_hedge` reads.
    plan.each("legs", |leg| {
        leg.omit(&["contracts", "averagePriceUsd", "feeUsd"]);
        leg.omit_if("0", &["resting"]);
        leg.omit_calldata(&["tx"]);
        if leg.is("venue", "futures") {
            leg.omit(&["tx"]);
        }
    });
    plan.each("alternatives", |alternative| {
        alternative.omit(&["contracts", "pricedContracts", "averagePriceUsd", "advisedCollateralUsd", "risePercent"]);
        alternative.omit(&["laterCostUsd", "carryUsd", "rolls"]);
    });
}

/// For the fields of an `Activity`.
pub fn activity(activity: &mut Fields) {
    activity.each("orders", order);
    activity.omit_rows("changes", |change| change.is("change", "cancelled"));
    activity.omit_if("[]", &["orders", "changes", "settlements"]);
    activity.omit_if("0", &["fee", "funding", "deposited", "withdrawn", "unpaid"]);
}

/// For a `MarginSummary`.
pub fn margins(margins: &mut Fields) {
    margins.omit_if("false", &["liquidatable"]);
}

/// A new order and what became of it. `quantity` stays only if it neither filled whole nor rests whole.
fn order(order: &mut Fields) {
    order.omit(&["venue", "fills"]);
    order.omit_repeat("quantity", "filledQuantity");
    order.omit_repeat("quantity", "restingQuantity");
    order.omit_if("GTC", &["timeInForce"]);
    order.omit_if("0", &["filledQuantity", "restingQuantity", "selfCancelledQuantity"]);
    order.omit_if("null", &["averagePrice", "slippageBps"]);
    order.omit_if("[]", &["selfCrossedOrderIds"]);
}
