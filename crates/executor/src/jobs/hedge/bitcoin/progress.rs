//! The short in bitcoin as a result and in words. It is never part of a hedge's locked price.

use hashpower_core::{Overflow, Side, Usdc, decimal};
use hashpower_hyperliquid::{CoinPrice, Size};
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::{Executor, Result};
use crate::model::{BitcoinLook, BitcoinTerms, DispatchState, Job};

/// Names that end in Usd are dollars, and prices are of one bitcoin.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BitcoinProgress {
    short_btc: String,
    target_btc: String,
    max_short_btc: String,
    lowest_price_usd: String,
    sold_btc: String,
    sold_at_usd: Option<String>,
    bought_back_btc: String,
    bought_back_at_usd: Option<String>,
    /// What that account lacks of the advised collateral.
    deposit_usd: String,
    liquidation_price_usd: Option<String>,
    /// What it waits for or needs.
    reason: Option<String>,
    #[serde(skip)]
    pub words: String,
}

/// All that a job has traded on one side.
#[derive(Debug, Clone, Copy, Default)]
struct Total {
    size: Size,
    value: Usdc,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    sold: Total,
    bought: Total,
    /// The size of its orders that may or may not have traded.
    unsettled: Size,
}

impl Totals {
    pub fn of(executor: &Executor, job: &Job) -> Result<Self> {
        let mut totals = Self::default();
        for dispatch in executor.journal.dispatches_of_job(job.id)? {
            if let Some(order) = dispatch.order().filter(|_| dispatch.state == DispatchState::Pending) {
                totals.unsettled = totals.unsettled.checked_add(order.size)?;
            }
            let traded = dispatch.traded()?;
            let total = if traded.size.side() == Side::Sell { &mut totals.sold } else { &mut totals.bought };
            total.size = total.size.checked_add(traded.size.abs())?;
            total.value = total.value.checked_add(traded.value)?;
        }
        Ok(totals)
    }

    pub fn net_sold(&self) -> std::result::Result<Size, Overflow> {
        self.sold.size.checked_sub(self.bought.size)
    }

    /// The job's short, with what it has traded since `look`.
    fn short(&self, look: &BitcoinLook) -> std::result::Result<Size, Overflow> {
        look.adopted.map_or(Ok(look.short), |adopted| adopted.checked_add(self.net_sold()?))
    }
}

impl Total {
    fn average(self) -> Option<CoinPrice> {
        CoinPrice::average(self.value, self.size).ok()
    }
}

impl BitcoinProgress {
    /// As of the last look, and the job's own trades since.
    pub fn of(executor: &Executor, job: &Job, envelope: &BitcoinTerms) -> Result<Self> {
        let look = executor.journal.bitcoin_look(job)?;
        let totals = Totals::of(executor, job)?;
        let Totals { sold, bought, .. } = totals;
        Ok(Self {
            words: in_words(job, &look, &totals)?,
            short_btc: totals.short(&look)?.to_string(),
            target_btc: look.target.to_string(),
            max_short_btc: envelope.most.to_string(),
            lowest_price_usd: envelope.lowest_price.to_string(),
            sold_btc: sold.size.to_string(),
            sold_at_usd: sold.average().map(|price| price.to_string()),
            bought_back_btc: bought.size.to_string(),
            bought_back_at_usd: bought.average().map(|price| price.to_string()),
            deposit_usd: decimal::format(look.deposit, Usdc::DECIMALS),
            liquidation_price_usd: look.liquidation_price.map(|price| price.to_string()),
            reason: Some(look.trouble).filter(|trouble| !trouble.is_empty()),
        })
    }
}

fn in_words(job: &Job, look: &BitcoinLook, totals: &Totals) -> Result<String> {
    let short = totals.short(look)?;
    let liquidation = look.liquidation_price.map(|price| format!(", and is liquidated at {}", price.dollars()));
    let mut sentences = vec![format!(
        "On Hyperliquid it is short {short} BTC of a target of {}, which locks no hashprice{}.",
        look.target,
        liquidation.unwrap_or_default()
    )];
    if !totals.unsettled.is_zero() {
        sentences.push(format!("An order for {} BTC there may yet prove to have traded.", totals.unsettled));
    }
    if look.others > Size::ZERO {
        sentences.push(format!("The account is short {} BTC more, which this job never buys back.", look.others));
    }
    if job.state.is_live() {
        sentences.extend((!look.trouble.is_empty()).then(|| look.trouble.clone()));
    } else if short > Size::ZERO || !totals.unsettled.is_zero() {
        let advice = "Nobody buys its short back now, though you go on mining: close it with close_position and venue \
                      \"hyperliquid\", or start a new job with remainder \"bitcoin\".";
        sentences.push(advice.to_owned());
    }
    Ok(sentences.join(" "))
}
