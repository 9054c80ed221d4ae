//! The prompts. A program with other tools builds its own from these, as in `Prompt { text: "…", ..EXIT_SAFELY }`.

use futures_util::future::BoxFuture;
use hashpower_core::Expiry;

use crate::args::{Hash32, Text, Wallet};
use crate::mcp::{Prompt, PromptArgument};
use crate::{Context, ToolResult, expiry_days};

pub const WALLET: PromptArgument = PromptArgument::new::<Wallet>("wallet", "The wallet's public address");
pub const HASHRATE: PromptArgument = PromptArgument::new::<Text>("hashrate", "With its unit, such as 2.4 PH/s");
pub const DAYS: PromptArgument = PromptArgument::new::<u32>("days", "How many days to hedge");
pub const EXPIRY: PromptArgument =
    PromptArgument::expiry("A futures expiry, as a day or in Unix seconds; the nearest by default")
        .completed_by(tradable_expiries);

pub const SCAN_MARKET: Prompt = Prompt {
    name: "scan_market",
    title: "Scan the market",
    description: "Hashprice, both venues' books, funding and the forward curve",
    arguments: &[EXPIRY],
    text: "Scan the Hashpower market. Call get_market_snapshot with detail \"brief\", and get_orderbook or \
           get_oracle_history where more is needed. Tell me, in dollars per PH/s per day: the hashprice and how it \
           has moved, the best bid, ask and depth of the perpetual and of the future, their premium to the index, \
           and the funding rate per day with who pays it. Say first if trading is blocked or any data is stale or \
           missing.",
};

pub const CHECK_ACCOUNT: Prompt = Prompt {
    name: "check_account",
    title: "Check an account",
    description: "Positions, orders, margin and distance to liquidation",
    arguments: &[WALLET.required()],
    text: "Check this Hashpower account. Call get_account, then stress_account for hashprice moves in both \
           directions, each with detail \"brief\". Tell me in dollars: collateral and what can be withdrawn, each \
           position with its profit or loss, how many orders rest and the margin they take, the liquidation prices \
           and how far away they are, and the top-up that each move would need. End with anything I should do now, \
           most urgent first. Sign nothing.",
};

pub const EXPLAIN_TRANSACTION: Prompt = Prompt {
    name: "explain_transaction",
    title: "Explain a transaction",
    description: "What a transaction did, or why it failed",
    arguments: &[PromptArgument::new::<Hash32>("hash", "The transaction hash").required()],
    text: "Explain this Hashpower transaction. Call get_transaction with detail \"brief\". If it succeeded, tell me \
           in dollars and contracts what traded, what rests on the book, and the fees, funding and transfers. If it \
           reverted, tell me why and what to change. If it is pending or unknown, say so, and do not suggest sending \
           the order again until its fate is certain.",
};

/// Its text names the builders of unsigned transactions.
pub const EXIT_SAFELY: Prompt = Prompt {
    name: "exit_safely",
    title: "Exit safely",
    description: "Cancel, close, settle and withdraw, in an order that margin allows",
    arguments: &[WALLET.required()],
    text: "Help me leave Hashpower, with detail \"brief\" in every call. Call get_account and show me what is open. \
           Then plan the exit of the whole account with build_close_tx: resting orders go first, matured futures are \
           settled, and closing one leg of a hedge can raise margin, so keep the steps in the order given. Tell me \
           the expected prices, fees and anything that cannot be closed, and wait for my agreement. Give me its \
           signUrl if it has one. After each step is sent, confirm it with get_transaction. When get_account shows \
           no position or order, withdraw the rest with build_withdraw_tx.",
};

pub const HEDGE_MY_FLEET: Prompt = Prompt {
    name: "hedge_my_fleet",
    title: "Hedge my fleet",
    description: "Fix a mining fleet's revenue with futures",
    arguments: &[HASHRATE, DAYS, WALLET],
    text: "Help me fix my mining revenue on Hashpower. Ask for whatever is missing of: hashrate with its unit, the \
           period, efficiency in J/TH, power price, and whether I want to fix all revenue, a share of it, or only \
           cover costs. Call get_outlook, and plan_hedge with my wallet if I have one so that existing hedges count, \
           each with detail \"brief\". Then tell me in dollars: the locked price against my break-even and against \
           what the next retarget and halving imply, the contracts per expiry, what stays uncovered and why, and \
           every default it assumed. Before anything is signed, state the collateral to deposit and the hashprice at \
           which I would be liquidated: a rise in hashprice drains the margin account at once, while the extra \
           mining income arrives slowly and elsewhere. Go on only when I agree, with a job that keeps the hedge \
           above my lowest price if there is a tool for that. Or else send the plan by its planId, give me its \
           signUrl, or with neither give me its unsigned steps in order.",
};

/// Each in Unix seconds, and then each as a day.
fn tradable_expiries(cx: &Context) -> BoxFuture<'_, ToolResult<Vec<String>>> {
    Box::pin(async move {
        let expiries = expiry_days::tradable(cx).await?;
        let seconds = expiries.iter().map(|expiry| expiry.get().to_string());
        Ok(seconds.chain(expiries.iter().copied().map(Expiry::date)).collect())
    })
}
