//! `get_points`.

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use futures_util::future::join;
use hashpower_core::abi::IToken;
use hashpower_core::decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{Both, Count, Wallet, zero_as_absent};
use crate::read::subgraphs::points::{Holder, Points, Program, Rank, standings};
use crate::read::{Head, Plain};
use crate::tools::freshness::{Freshness, or_gap, read_chain};
use crate::tools::{Report, Tool};
use crate::trade::OptionalWallet;
use crate::upstream::Sharing;
use crate::wording::counted;
use crate::{Context, Subgraph, ToolResult};

#[derive(Debug, Deserialize, JsonSchema)]
struct PointsArgs {
    /// More: Leaderboard rows.
    #[serde(default, deserialize_with = "zero_as_absent")]
    first: Count<1, 100, 10>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PointsReport {
    #[serde(flatten)]
    freshness: Freshness,
    /// Null if none was named.
    wallet: Option<WalletPoints>,
    /// Null if the subgraph cannot say.
    leaderboard: Option<Vec<Leader>>,
    program: Option<Program>,
    note: &'static str,
}

/// Whatever could not be read is null.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WalletPoints {
    address: Wallet,
    /// The token's balance, or else the subgraph's copy of it.
    points: Option<Points>,
    /// Also null without points, and where `rankAtLeast` is given.
    rank: Option<usize>,
    /// From the 6,000th wallet on.
    #[serde(skip_serializing_if = "Option::is_none")]
    rank_at_least: Option<usize>,
    /// Other wallets of the same rank.
    tied_with: Option<usize>,
    points_behind_next: Option<Points>,
    total_earned: Option<Points>,
    redeemed_points: Option<Points>,
    mint_count: Option<u32>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Leader {
    rank: usize,
    address: Wallet,
    points: Points,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_points",
        "Points",
        "Reward points and leaderboard. More: With `wallet`, its points and rank.",
        get_points,
    )
}

async fn get_points(cx: &Context, Both(wallet, args): Both<OptionalWallet, PointsArgs>) -> ToolResult<PointsReport> {
    let wallet = wallet.address(cx);
    let sharing = if wallet.is_some() { Sharing::Fresh } else { Sharing::Shared };
    let (chain, standings) =
        join(read_balance(cx, sharing, wallet), standings(cx, sharing, args.first.get(), wallet)).await;
    let standings = match (&chain, standings) {
        (Err(_), Err(error)) => return Err(error),
        (_, standings) => standings,
    };
    let standings = or_gap(cx, &standings);
    let (head, balance) = or_gap(cx, &chain).copied().unzip();

    let place = standings.and_then(|standings| standings.wallet);
    let leader =
        |&(rank, holder): &(usize, Holder)| Leader { rank, address: Wallet(holder.address), points: holder.total };
    Ok(PointsReport {
        freshness: Freshness::new(cx, Subgraph::Points, head, standings.map(|standings| standings.indexed)),
        wallet: wallet.map(|address| WalletPoints::new(cx, address, balance.flatten(), place)),
        leaderboard: standings.map(|standings| standings.leaders.iter().map(leader).collect()),
        program: standings.map(|standings| standings.program),
        note: "Points have 6 decimals and cannot be transferred. Wallets are ranked by what they hold now, and equal \
               balances share a rank.",
    })
}

/// The chain's head, and the wallet's balance if the points token is deployed.
async fn read_balance(cx: &Context, sharing: Sharing, wallet: Option<Address>) -> ToolResult<(Head, Option<Points>)> {
    let token = cx.config().addresses.points;
    let views = Plain::new(move |batch| wallet.map(|wallet| batch.add(token, IToken::balanceOfCall::new((wallet,)))));
    let chain = read_chain(cx, sharing, views).await?;
    let (_, Some(slot)) = chain.value else { return Ok((chain.reply.head, None)) };
    let balance = chain.reply.optional(slot)?.map(|balance| slot.narrow(balance)).transpose()?;
    Ok((chain.reply.head, balance.map(Points::new)))
}

impl WalletPoints {
    fn new(cx: &Context, address: Address, on_chain: Option<Points>, place: Option<(Rank, Holder)>) -> Self {
        let (rank, holder) = place.unzip();
        let indexed = holder.map(|holder| holder.total);
        if let Some(indexed) = indexed.filter(|indexed| on_chain.is_some_and(|balance| balance != *indexed)) {
            cx.warn(format!("The subgraph has the wallet at {}, and its rank goes by that.", in_words(indexed)));
        }
        let unranked = Self {
            address: Wallet(address),
            points: on_chain.or(indexed),
            rank: None,
            rank_at_least: None,
            tied_with: None,
            points_behind_next: None,
            total_earned: holder.map(|holder| holder.total_earned),
            redeemed_points: holder.map(|holder| holder.redeemed_points),
            mint_count: holder.map(|holder| holder.mint_count),
        };
        match rank {
            Some(Rank::Exact { rank, tied_with, behind_next }) => {
                Self { rank: Some(rank), tied_with: Some(tied_with), points_behind_next: behind_next, ..unranked }
            }
            Some(Rank::AtLeast(rank)) => Self { rank_at_least: Some(rank), ..unranked },
            Some(Rank::Unranked) | None => unranked,
        }
    }

    fn sentence(&self) -> String {
        let Some(points) = self.points else { return "The wallet's points are unknown.".to_owned() };
        let place = match (self.rank, self.rank_at_least, self.tied_with) {
            (Some(rank), _, Some(others @ 1..)) => {
                format!("shares rank {} with {}", decimal::grouped(rank), counted(others, "other"))
            }
            (Some(rank), ..) => format!("is at rank {}", decimal::grouped(rank)),
            (None, Some(rank), _) => format!("is at rank {} or lower, too far down to count", decimal::grouped(rank)),
            (None, None, _) if points == Points::default() => "no rank".to_owned(),
            (None, None, _) => "its rank is unknown".to_owned(),
        };
        format!("The wallet has {} and {place}.", in_words(points))
    }
}

/// `1,250.5 points`, cut to two decimals unless that would leave nothing.
fn in_words(points: Points) -> String {
    const HUNDREDTH: u128 = 10_000;
    let millionths = points.get();
    let shown = if millionths < HUNDREDTH { millionths } else { millionths - millionths % HUNDREDTH };
    counted(decimal::format(shown, Points::DECIMALS), "point")
}

impl Report for PointsReport {
    fn summary(&self) -> String {
        let best = self.leaderboard.as_ref().and_then(|leaders| leaders.first());
        let board = match (self.program, best) {
            (None, _) => "The leaderboard is unavailable.".to_owned(),
            (Some(_), None) => "No wallet holds points.".to_owned(),
            (Some(program), Some(best)) => format!(
                "The leader has {}, of {} held in all; {} ever earned any.",
                in_words(best.points),
                in_words(program.total_points),
                counted(program.total_users, "wallet"),
            ),
        };
        let ended = self.program.filter(|program| program.finalized).map(|_| "No more points are awarded.".to_owned());
        let sentences = [self.wallet.as_ref().map(WalletPoints::sentence), Some(board), ended];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
