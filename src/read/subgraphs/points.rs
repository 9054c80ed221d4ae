//! The points subgraph: the leaderboard, and a wallet's place on it.

use std::collections::BTreeMap;
use std::num::ParseIntError;

use alloy_primitives::Address;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Indexed;
use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, selected, unreadable};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const HOLDERS: Entity = Entity("UserPoints", "userPoints_collection");
const MOST_FIRST: Sort = Sort::Descending("total");
/// A subgraph cannot count, so a rank takes every balance above it. Hosts let a list skip at most 5,000 rows.
const RANKED_PAGES: usize = 6;

/// Millionths of a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Points(u128);

impl Points {
    pub const DECIMALS: u8 = 6;

    pub const fn new(millionths: u128) -> Self {
        Self(millionths)
    }

    pub const fn get(self) -> u128 {
        self.0
    }
}

impl TryFrom<String> for Points {
    type Error = ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        digits.parse().map(Self)
    }
}

impl From<Points> for String {
    fn from(points: Points) -> Self {
        points.0.to_string()
    }
}

/// The whole program. The default is one that has awarded nothing yet, for which the subgraph has no row.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Program {
    /// Awarded and not redeemed.
    pub total_points: Points,
    pub total_minted: Points,
    pub total_burned: Points,
    /// Wallets that have ever earned any.
    pub total_users: u32,
    /// If so, no more are awarded.
    pub finalized: bool,
}

/// One wallet's record. The default is that of a wallet that has earned nothing.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Holder {
    pub address: Address,
    /// The present balance, which ranks it.
    pub total: Points,
    pub total_earned: Points,
    pub redeemed_points: Points,
    pub mint_count: u32,
}

/// A wallet's place. Equal balances share a rank, and the next rank skips as many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It holds no points.
    Unranked,
    Exact {
        rank: usize,
        /// Other wallets with the same balance.
        tied_with: usize,
        /// How far the next larger balance is above its own.
        behind_next: Option<Points>,
    },
    /// It lies past the balances that can be listed.
    AtLeast(usize),
}

#[derive(Clone, Debug)]
pub struct Standings {
    pub indexed: Indexed,
    pub program: Program,
    /// Each with its rank, best first.
    pub leaders: Vec<(usize, Holder)>,
    /// Only if a wallet was asked about.
    pub wallet: Option<(Rank, Holder)>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    programs: Vec<Program>,
    leaders: Vec<Holder>,
    own: Option<Vec<Holder>>,
    #[serde(flatten)]
    pages: BTreeMap<String, Vec<Balance>>,
}

#[derive(Deserialize)]
struct Balance {
    total: Points,
}

/// The best `leaders` wallets and the place of `wallet`, in one request and so at one block.
pub async fn standings(
    cx: &Context,
    sharing: Sharing,
    leaders: usize,
    wallet: Option<Address>,
) -> ToolResult<Standings> {
    let mut data: Data = query(leaders, wallet).send(cx, Subgraph::Points, sharing).await?;
    let top: Vec<Points> = data.leaders.iter().map(|leader| leader.total).collect();
    let program = data.programs.first().copied().unwrap_or_default();
    if !is_most_first(&top) || top.is_empty() != (program.total_points == Points::default()) {
        return Err(unreadable(Subgraph::Points));
    }
    Ok(Standings {
        indexed: data.indexed,
        program,
        wallet: wallet.map(|wallet| data.take_own_place(wallet, &top)).transpose()?,
        leaders: data.leaders.into_iter().map(|leader| (count_above(&top, leader.total) + 1, leader)).collect(),
    })
}

fn query(leaders: usize, wallet: Option<Address>) -> Query {
    let fields = "address total totalEarned redeemedPoints mintCount";
    let mut query = Query::default();
    query.select(format_args!(
        "programs: pointsPrograms(first: 1) {{ totalPoints totalMinted totalBurned totalUsers finalized }}"
    ));
    query.list("leaders", HOLDERS, MOST_FIRST, leaders, Filter::default().with("total_gt", "0"), fields);
    if let Some(wallet) = wallet {
        query.list("own", HOLDERS, MOST_FIRST, 1, Filter::default().with("id", wallet), fields);
        let Entity(_, holders) = HOLDERS;
        for page in 0..RANKED_PAGES {
            let skip = page * MAX_ROWS;
            query.select(format_args!(
                "page{page}: {holders}(first: {MAX_ROWS}, skip: {skip}, {MOST_FIRST}, where: $leaders) {{ total }}"
            ));
        }
    }
    query
}

impl Data {
    /// The pages, the leaders' balances in `top` and the wallet's own row must all agree.
    fn take_own_place(&mut self, wallet: Address, top: &[Points]) -> ToolResult<(Rank, Holder)> {
        let holder = selected(Subgraph::Points, true, self.own.take())?.first().copied().unwrap_or_default();
        let mut balances = Vec::new();
        for page in 0..RANKED_PAGES {
            let rows = selected(Subgraph::Points, true, self.pages.remove(&format!("page{page}")))?;
            balances.extend(rows.iter().map(|row| row.total));
        }
        let as_leader = self.leaders.iter().find(|leader| leader.address == wallet);
        let is_sound = is_most_first(&balances)
            && balances.starts_with(top)
            && as_leader.is_none_or(|leader| leader.total == holder.total);
        let rank = Rank::among(&balances, holder.total).filter(|_| is_sound);
        Ok((rank.ok_or_else(|| unreadable(Subgraph::Points))?, holder))
    }
}

impl Rank {
    /// `None` if `own` should be among `balances` and is not.
    fn among(balances: &[Points], own: Points) -> Option<Self> {
        if own == Points::default() {
            return Some(Self::Unranked);
        }
        let above = count_above(balances, own);
        let above_or_equal = balances.partition_point(|balance| *balance >= own);
        if above_or_equal == RANKED_PAGES * MAX_ROWS {
            return Some(Self::AtLeast(above + 1));
        }
        let next = above.checked_sub(1).and_then(|place| balances.get(place));
        Some(Self::Exact {
            rank: above + 1,
            tied_with: above_or_equal.checked_sub(above + 1)?,
            behind_next: next.map(|next| Points(next.0.saturating_sub(own.0))),
        })
    }
}

fn is_most_first(balances: &[Points]) -> bool {
    balances.is_sorted_by(|earlier, later| earlier >= later)
}

fn count_above(most_first: &[Points], balance: Points) -> usize {
    most_first.partition_point(|other| *other > balance)
}
