//! The guardrails that a client passes to its model. Some clients keep only the first 2,048 characters.

use crate::Network;

const GUIDE: &str = "\
This server holds no keys and never signs or broadcasts. Never send it a private key or recovery phrase. A wallet is \
only a parameter: a public address. The build_* tools return unsigned transactions for the user's own wallet to sign.

Units: amounts are integer strings. Prices and USDC have 6 decimals ($37.68 is \"37680000\") and the tick is $0.01. One \
contract is 1 PH/s for one day. Quantity is signed: positive buys, negative sells. Futures count whole contracts; perps \
have 6 decimals (1 contract is \"1000000\"). Times are Unix seconds; an expirationAt may also be a day, such as 2027-01-23.

Pass detail \"brief\" in every call. It keeps all warnings, and omits charts, zeros, a list of over 3 resting orders, \
and calldata where there is a signUrl to give the user.

To trade, the wallet needs ETH for gas, and USDC deposited first (build_deposit_tx, or get_account's pageUrl). The \
signUrl of plan_hedge deposits by itself. Look with get_market_snapshot and get_account. Check every order with \
preview_order before it is signed, and show the user its cost, margin and liquidation price. Afterwards confirm with \
get_transaction. Leave with build_cancel_tx, build_close_tx and build_withdraw_tx. For a miner, get_outlook sets the \
bids against the next retarget and halving, and plan_hedge turns hashrate into orders; stress_account tests an account \
against price moves. get_points gives reward points.

One USDC balance margins everything, and a correct hedge or a winning position can still be liquidated. The chain is the \
authority: subgraphs lag it, so never judge from history whether an order exists. Tell the user of any `warnings`. An \
error gives its cause, the fix and whether to retry. get_status says whether trading is open; get_market_rules has the \
rules.";

/// The keyless server's instructions.
pub fn instructions(network: Network) -> String {
    let stakes = match network {
        Network::Mainnet => "mainnet, with real money",
        Network::Testnet => "the testnet, with test money",
        Network::Sandbox => "a local sandbox, with paper money",
    };
    format!(
        "Hashpower trades futures and a perpetual on Bitcoin hashprice. This server reads {stakes} (chain {}). \
         Testnet and mainnet differ in addresses, balances and prices: never mix them.\n\n{GUIDE}",
        network.chain_id()
    )
}
