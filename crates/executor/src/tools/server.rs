//! What is served: the tools, the instructions and the prompts.

use hashpower_mcp::Network;
use hashpower_mcp::config::ToolSet;
use hashpower_mcp::mcp::{Prompt, Server};
use hashpower_mcp::service::prompts;
use hashpower_mcp::tools::{self, Effect, Tool};

use super::{controls, events, funds, hedge, hedge_plans, hyperliquid, jobs, keep, limits, operations, orders, tpsl};
use crate::engine::Executor;

const UNITS: &str = "\
Amounts are integer strings. Prices and USDC have 6 decimals ($37.68 is \"37680000\"), and the tick is $0.01. One contract \
is 1 PH/s for a day. Quantity is signed: positive buys, negative sells. Futures count whole contracts; perps have 6 \
decimals (1 contract is \"1000000\"). expirationAt is Unix seconds or YYYY-MM-DD. Never send or ask for a private key. A \
correct hedge or a winning position can still be liquidated. Tell the user of any `warnings`.";

const BRIEF: &str = "\
Pass detail \"brief\" in every call: it omits charts, zeros and lists of over 3 resting orders.";

const TRADING: &str = "\
This server signs and sends transactions, within limits that only its owner can change. Start with get_limits and \
get_account. Deposit before trading. Check an order with preview_order, and show the user its cost and \
liquidation price. dryRun signs nothing. Requote with place_order and replace. get_outlook helps to time a hedge. \
Show plan_hedge, agree a lowest price, then start keep_hedge and follow it with get_jobs. execute_hedge sends a plan \
once, by planId.

Every write takes a requestId that you make up, new for each intention. After a timeout, an error marked retryable or \
an unknown outcome, repeat the call with the SAME requestId and arguments, or use get_operation: it never runs twice. \
A new requestId is a new order. If an operation awaits approval, tell the user to run `hashpower-executor approve`. \
For more than the book can fill now, use work_order. Do not split an order to get around a limit. \
stop_all cancels everything and blocks trading until the owner resumes.";

const READING: &str = "Its owner lets this server only read. Start with get_limits and get_account.";

const HYPERLIQUID: &str = "\n\n\
With venue \"hyperliquid\", place_order, cancel_orders, close_position and set_tpsl trade its BTC perpetual, in a separate \
account that get_limits shows. Size is quantityBtc, in bitcoin. Prices are base units ($97,000 is \"97000000000\"), in \
whole dollars. Its stops need no watcher. Selling bitcoin does not lock hashprice.";

const EXIT_SAFELY: Prompt = Prompt {
    arguments: &[],
    text: "Help me leave Hashpower, with detail \"brief\" in every call. Call get_account and show me what is open. \
           Then call close_position for the whole account with dryRun, tell me the expected prices, fees and anything \
           that cannot be closed, and wait for my agreement. Close under a new requestId. When get_account shows no \
           position or order, withdraw \"max\".",
    ..prompts::EXIT_SAFELY
};

pub fn server(executor: &Executor) -> Server {
    let network = executor.network();
    let guide = if executor.node.app().config.tool_set == ToolSet::Reader { READING } else { TRADING };
    let hyperliquid = if matches!(executor.home.link(), Ok(Some(_))) { HYPERLIQUID } else { "" };
    let instructions = format!(
        "{} The wallet is {}, the default in every tool. {BRIEF}\n\n{guide}\n\n{UNITS}{hyperliquid}",
        introduction(network),
        executor.wallet()
    );
    let tools =
        tools::without_builders().map(Tool::with_default_wallet).map(hedge_plans::keeping_plans).chain(own_tools());
    Server::new(network.server_name(), instructions, tools.collect())
        .with_prompt(EXIT_SAFELY)
        .with_sets(super::tool_sets::is_in_set)
}

/// What is served when there is no key.
pub fn reading_server(network: Network) -> Server {
    let keyless = "No key is set up, so it can only read. To trade, the user runs `hashpower-executor init`.";
    Server::new(
        network.server_name(),
        format!("{} {keyless} {BRIEF}\n\n{UNITS}", introduction(network)),
        tools::without_builders().collect(),
    )
}

fn introduction(network: Network) -> String {
    let money = if network == Network::Mainnet { "real money" } else { "play money" };
    format!("Hashpower trades futures and a perpetual on Bitcoin hashprice. This is {network}, with {money}.")
}

/// The tools that the keyless server lacks.
pub fn own_tools() -> [Tool; 17] {
    let trades = Effect::Write { destructive: true };
    let moves = Effect::Write { destructive: false };
    [
        Tool::new(
            "get_limits",
            "Limits and what is left",
            "The wallet, its limits and what is left (in plain USDC), gas, triggers and watcher.",
            limits::get_limits,
        ),
        Tool::new(
            "get_operation",
            "Look up an operation",
            "The outcome of an earlier write. More: Its status, fills and transactions are checked against the \
             chain.",
            operations::get_operation,
        ),
        Tool::new("list_operations", "List operations", "Earlier writes, newest first.", operations::list_operations),
        Tool::new(
            "get_events",
            "Read or await events",
            "Fills, triggers, jobs, liquidations and alerts. Await the next with waitSeconds. More: They come \
             oldest first. To miss none without polling, pass each result's `nextCursor`.",
            events::get_events,
        ),
        Tool::new("deposit", "Deposit collateral", "Moves USDC from the wallet to the vault.", funds::deposit)
            .effect(moves),
        Tool::new("withdraw", "Withdraw collateral", "Moves USDC from the vault to the wallet.", funds::withdraw)
            .effect(trades),
        Tool::new(
            "place_order",
            "Place an order",
            "Sends an order or a batch, with preview_order's arguments. More: It reports the fills and fees.",
            hyperliquid::place_order,
        )
        .effect(trades),
        Tool::new(
            "modify_order",
            "Change orders",
            "Changes a resting order, or a ladder at once. A new price or larger size gives a new id. More: A \
             ladder changes in one transaction.",
            orders::modify_order,
        )
        .effect(trades),
        Tool::new(
            "cancel_orders",
            "Cancel orders",
            "Cancels orderIds, else all of one market, one venue or the wallet. More: It never needs confirmation.",
            hyperliquid::cancel_orders,
        )
        .effect(trades),
        Tool::new(
            "close_position",
            "Close positions",
            "Closes one market, one venue or, with neither, the whole account. More: It cancels orders in the way, \
             settles matured futures and never flips.",
            hyperliquid::close_position,
        )
        .effect(trades),
        Tool::new(
            "set_tpsl",
            "Set take-profit and stop-loss",
            "Sets, moves or removes a position's triggers on the mark. Needs the watcher. More: They close the \
             position or a share of it, and the stop can trail. A leg not named stays.",
            tpsl::set_tpsl,
        )
        .effect(trades),
        Tool::new(
            "execute_hedge",
            "Execute a hedge",
            "Deposits collateral and sends a plan once, by planId or legs. More: It deposits enough to survive the stated \
             rise, and the futures legs all trade or none does.",
            hedge::execute_hedge,
        )
        .effect(trades),
        Tool::new(
            "work_order",
            "Work an order over time",
            "A job that trades more than the book can fill now. Needs the watcher. More: It rests a small order at \
             the mark, and takes what is offered within `price` as time runs on. It is confirmed once.",
            jobs::work_order,
        )
        .effect(trades),
        Tool::new(
            "keep_hedge",
            "Keep a fleet hedged",
            "A job with plan_hedge's arguments that sells the legs, rolls them and tops up collateral within \
             budgetUsd (default: twice what is advised). Needs the watcher. More: It sells as buyers come, and is \
             confirmed once. Here `extend` defaults to `stack`.",
            keep::keep_hedge,
        )
        .effect(trades),
        Tool::new(
            "get_jobs",
            "List jobs",
            "Each job's progress. More: It says what each is waiting for.",
            jobs::get_jobs,
        ),
        Tool::new(
            "stop_job",
            "Stop a job",
            "Ends a job and cancels its orders. Positions stay. More: It never needs confirmation.",
            jobs::stop_job,
        )
        .effect(trades),
        Tool::new(
            "stop_all",
            "Stop trading",
            "Emergency: cancels every order and blocks writes until the owner resumes. Positions stay. More: The \
             owner resumes in a terminal.",
            controls::stop_all,
        )
        .effect(trades),
    ]
}
