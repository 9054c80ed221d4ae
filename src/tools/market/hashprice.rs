//! `get_hashprice`.

use futures_util::future::join;
use hashpower_core::{Timestamp, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::subgraphs::oracle::{OracleQuery, OracleRows, RawTime};
use crate::read::subgraphs::{Integer, Window};
use crate::read::{Conditions, ConditionsReader, confirm};
use crate::tools::freshness::{Freshness, or_gap};
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult, wording};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Pair {
    #[default]
    Usd,
    Btc,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct HashpriceArgs {
    #[serde(default)]
    pair: Pair,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Hashprice {
    pair: &'static str,
    address: String,
    decimals: u8,
    round_id: Integer,
    pub(super) answer: Integer,
    pub(super) scaled: String,
    started_at: Timestamp,
    updated_at: Timestamp,
    answered_in_round: Integer,
    pub(super) age_seconds: u64,
    max_age_seconds: u64,
    /// The margin engine's verdict on the dollar feed, whichever pair this is.
    stale: bool,
    #[serde(flatten)]
    freshness: Freshness,
    #[serde(skip_serializing_if = "Option::is_none")]
    subgraph: Option<Charted>,
    note: &'static str,
    /// The answer in dollars and cents, or in bitcoin.
    #[serde(skip)]
    pub(super) in_words: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Charted {
    Read { subgraph_head: u64, latest_tick: Option<LatestTick>, note: &'static str },
    Failed { error: String },
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LatestTick {
    price: Integer,
    timestamp: RawTime,
    block_number: Integer,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_hashprice",
        "Hashprice",
        "The index: mining revenue per PH/s-day. More: It is the oracle's, with its age. Trading follows the `usd` \
         pair.",
        get_hashprice,
    )
}

async fn get_hashprice(cx: &Context, args: HashpriceArgs) -> ToolResult<Hashprice> {
    let reader = ConditionsReader::new(cx);
    let query = OracleQuery { ticks: Some(Window::newest(1)), ..OracleQuery::default() };
    let (chain, rows) = match args.pair {
        Pair::Usd => join(confirm(cx, Sharing::Shared, reader), async { Some(query.send(cx).await) }).await,
        Pair::Btc => (confirm(cx, Sharing::Shared, reader.with_btc()).await, None),
    };
    let conditions = chain?.value;
    conditions.warn(cx);
    Hashprice::new(cx, &conditions, rows.as_ref())
}

impl Hashprice {
    /// The bitcoin pair if `conditions` has it, and otherwise the dollar one.
    pub(super) fn new(
        cx: &Context,
        conditions: &Conditions,
        rows: Option<&ToolResult<OracleRows>>,
    ) -> ToolResult<Self> {
        let (pair, feed, note) = match &conditions.btc {
            Some(feed) => ("HashpriceBTC", feed, "scaled is BTC per PH/s-day."),
            None => ("HashpriceUSD", &conditions.usd, "scaled is dollars per PH/s-day. This is the trading index."),
        };
        let feed = feed.clone()?;
        let indexed = rows.and_then(|rows| or_gap(cx, rows)).map(|rows| rows.indexed);
        Ok(Self {
            pair,
            address: feed.address.to_string(),
            decimals: feed.decimals,
            round_id: Integer::of(feed.round_id),
            answer: Integer::of(feed.answer),
            scaled: decimal::format(feed.answer, feed.decimals),
            started_at: feed.started_at,
            updated_at: feed.updated_at,
            answered_in_round: Integer::of(feed.answered_in_round),
            age_seconds: conditions.head.time.seconds_since(feed.updated_at),
            max_age_seconds: conditions.max_age(),
            stale: conditions.oracle_fault.is_some(),
            freshness: Freshness::new(cx, Subgraph::Oracles, Some(conditions.head), indexed),
            subgraph: rows.map(Charted::new),
            note,
            in_words: match conditions.btc {
                Some(_) => format!("{} BTC", decimal::format(feed.answer, feed.decimals)),
                None => wording::feed_dollars(feed.answer, feed.decimals),
            },
        })
    }
}

impl Charted {
    fn new(rows: &ToolResult<OracleRows>) -> Self {
        match rows {
            Ok(rows) => Self::Read {
                subgraph_head: rows.indexed.number,
                latest_tick: rows.ticks.rows.first().cloned().map(|tick| LatestTick {
                    price: tick.value,
                    timestamp: tick.timestamp,
                    block_number: tick.block_number,
                }),
                note: "timestamp is in microseconds.",
            },
            Err(error) => Self::Failed { error: error.to_string() },
        }
    }
}

impl Report for Hashprice {
    fn summary(&self) -> String {
        format!("Hashprice is {} per PH/s-day, as of {} ago.", self.in_words, wording::duration(self.age_seconds))
    }
}
