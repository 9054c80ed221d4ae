//! `get_funding`.

use futures_util::future::join;
use hashpower_core::abi::IPerps;
use hashpower_core::{Market, Price, Timestamp, Usdc, Venue, WAD, Wide, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::Paging;
use crate::args::{Both, Count, Wallet, zero_as_absent};
use crate::read::subgraphs::venue::{FundingSettlement, FundingUpdate, VenueQuery, VenueRows, event_cursor};
use crate::read::subgraphs::{Integer, Window};
use crate::read::{Batch, FundingSlots, MarkSlot, Plain, PricesSlot, Quote, Reply, ViewError};
use crate::tools::freshness::{Freshness, or_gap, read_chain};
use crate::tools::{Report, Tool, out_of_range};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

const SETTLEMENTS: usize = 20;
/// Marks a cursor as paging the wallet's settlements and not the updates.
const WALLET_CURSOR: &str = "w";
/// A percentage is shown to this many decimals.
const PERCENT_DECIMALS: u8 = 6;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct FundingArgs {
    #[serde(default, deserialize_with = "zero_as_absent")]
    first: Count<1, 50, 10>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    wallet: Option<Wallet>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Funding {
    address: String,
    #[serde(flatten)]
    freshness: Freshness,
    /// Null while the oracle gives no mark.
    pub(super) current_rate: Option<Rate>,
    contract: Parameters,
    latest_update: Option<FundingUpdate>,
    updates: Option<Vec<FundingUpdate>>,
    next_cursor: Option<String>,
    wallet: Option<WalletFunding>,
    note: &'static str,
}

/// Positive when longs pay.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rate {
    pub(super) percent_per_day: String,
    /// 10^18 is 100%.
    rate_per_day: Integer,
    pub(super) usdc_per_contract_per_day: Usdc,
    mid: Option<Price>,
    pub(super) mark: Price,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Parameters {
    funding_period: Integer,
    funding_rate_max_bps: Integer,
    cumulative_funding_per_unit: Integer,
    last_funding_update_time: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WalletFunding {
    wallet: Wallet,
    pending_funding: Usdc,
    settlements: Option<Vec<FundingSettlement>>,
    next_cursor: Option<String>,
}

/// What the present rate is computed from.
#[derive(Clone, Copy, Debug)]
pub(super) struct RateSlots {
    funding: FundingSlots,
    mark: MarkSlot,
    best: PricesSlot,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_funding",
        "Funding",
        "The perpetual's daily funding rate and history. More: With `wallet`, also what that owes.",
        get_funding,
    )
}

async fn get_funding(cx: &Context, Both(args, paging): Both<FundingArgs, Paging>) -> ToolResult<Funding> {
    let pages_wallet = args.wallet.is_some() && paging.cursor.as_ref().is_some_and(|it| it.starts_with(WALLET_CURSOR));
    let prefix = if pages_wallet { WALLET_CURSOR } else { "" };
    let mut updates = paging.window(args.first.get(), |text| event_cursor(text.strip_prefix(prefix)?))?;
    let settlements = Window { first: SETTLEMENTS, after: updates.after.take_if(|_| pages_wallet), ..updates.clone() };
    let query = VenueQuery {
        funding: Some(updates),
        settlements: args.wallet.map(|wallet| (wallet.0, settlements)),
        ..VenueQuery::default()
    };

    let perps = cx.config().contracts.perps;
    let wallet = args.wallet;
    let views = Plain::new(move |batch| {
        let pending = wallet.map(|wallet| (wallet, batch.add(perps, IPerps::getPendingFundingCall { user: wallet.0 })));
        (RateSlots::plan(cx, batch), pending)
    });
    let sharing = if wallet.is_some() { Sharing::Fresh } else { Sharing::Shared };
    let (chain, rows) = join(read_chain(cx, sharing, views), query.send(cx, Venue::Perps)).await;
    let chain = chain?;
    let (_, (slots, pending)) = chain.value;

    let mut funding = Funding::new(cx, slots, &chain.reply, &rows)?;
    if let Some((wallet, pending)) = pending {
        let page = rows.ok().map(|rows| rows.settlements);
        funding.wallet = Some(WalletFunding {
            wallet,
            pending_funding: chain.reply.number(pending)?,
            next_cursor: page.as_ref().and_then(|page| Some(format!("{WALLET_CURSOR}{}", page.next.as_ref()?))),
            settlements: page.map(|page| page.rows),
        });
        funding.note = "An update's fundingRate is not a rate but the step in the funding index: use currentRate. \
                        pendingFunding is positive when owed; a settlement's amount is positive when received.";
    }
    Ok(funding)
}

impl From<hashpower_core::Funding> for Parameters {
    fn from(funding: hashpower_core::Funding) -> Self {
        Self {
            funding_period: Integer::of(funding.period),
            funding_rate_max_bps: Integer::of(funding.max_rate_bps),
            cumulative_funding_per_unit: Integer::of(funding.index),
            last_funding_update_time: funding.updated_at,
        }
    }
}

impl RateSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch) -> Self {
        Self {
            funding: FundingSlots::plan(cx, batch),
            mark: MarkSlot::plan(cx, batch, Venue::Perps),
            best: PricesSlot::plan(cx, batch, Market::Perps, 1),
        }
    }

    pub(super) fn quote(self, reply: &Reply) -> Result<Quote, ViewError> {
        self.best.quote(reply)
    }

    /// `None`, with a warning, while the oracle gives no mark.
    pub(super) fn rate(self, cx: &Context, reply: &Reply) -> ToolResult<Option<Rate>> {
        let funding = self.funding.read(reply)?;
        let mid = self.quote(reply)?.mid();
        let rate = read_mark(cx, self.mark, reply)?.map(|mark| Rate::new(&funding, mid, mark));
        rate.transpose().map_err(out_of_range)
    }
}

/// A venue's mark, or `None` with a warning while its oracle gives none.
pub(super) fn read_mark(cx: &Context, slot: MarkSlot, reply: &Reply) -> ToolResult<Option<Price>> {
    let mark = slot.read(reply)?;
    if mark.is_none() {
        cx.warn("There is no mark price or funding rate while the oracle is stale or invalid.");
    }
    Ok(mark)
}

impl Funding {
    pub(super) fn new(cx: &Context, slots: RateSlots, reply: &Reply, rows: &ToolResult<VenueRows>) -> ToolResult<Self> {
        let rows = or_gap(cx, rows);
        Ok(Self {
            address: cx.config().contracts.perps.to_string(),
            freshness: Freshness::new(cx, Venue::Perps, Some(reply.head), rows.map(|rows| rows.indexed)),
            current_rate: slots.rate(cx, reply)?,
            contract: slots.funding.read(reply)?.into(),
            latest_update: rows.and_then(|rows| rows.funding.rows.first().cloned()),
            updates: rows.map(|rows| rows.funding.rows.clone()),
            next_cursor: rows.and_then(|rows| Some(rows.funding.next.as_ref()?.to_string())),
            wallet: None,
            note: "An update's fundingRate is not a rate but the step in the funding index: use currentRate, which is \
                   positive when longs pay.",
        })
    }
}

impl Rate {
    /// Nothing accrues while a side of the book is empty.
    fn new(
        funding: &hashpower_core::Funding,
        mid: Option<Price>,
        mark: Price,
    ) -> Result<Self, hashpower_core::Overflow> {
        let rate = mid.map_or(Ok(0), |mid| funding.daily_rate(mid, mark))?;
        let percent = Wide::of(rate) * 100 * 10_i128.pow(PERCENT_DECIMALS.into()) / WAD;
        Ok(Self {
            percent_per_day: decimal::format(percent.get::<i128>()?, PERCENT_DECIMALS),
            rate_per_day: Integer::of(rate),
            usdc_per_contract_per_day: (Wide::of(rate) * mark / WAD).get()?,
            mid,
            mark,
        })
    }
}

impl Report for Funding {
    fn summary(&self) -> String {
        let rate = match &self.current_rate {
            None => "The funding rate is unknown while the oracle gives no mark".to_owned(),
            Some(rate) if rate.usdc_per_contract_per_day.is_zero() => "Funding is now zero".to_owned(),
            Some(Rate { percent_per_day, usdc_per_contract_per_day: cost, .. }) => {
                let payer = if cost.get() > 0 { "longs" } else { "shorts" };
                format!("Funding is {percent_per_day}% a day, so {payer} pay {} a contract a day", cost.abs().dollars())
            }
        };
        match self.wallet.as_ref().map(|wallet| wallet.pending_funding) {
            Some(owed) if owed.get() < 0 => format!("{rate}; the wallet is due {}.", owed.abs().dollars()),
            Some(owed) => format!("{rate}; the wallet owes {}.", owed.dollars()),
            None => format!("{rate}."),
        }
    }
}
