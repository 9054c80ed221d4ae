//! The part of a hedge that is in the perpetual: its funding, and the buy-back that is due.

use hashpower_core::hedge::{PerpFunding, Request};
use hashpower_core::{Market, Overflow, Revert, Side, Usdc, Venue, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use super::reading::Planned;
use crate::wording::counted;

const WHOLE_POSITION_BPS: i128 = 10_000;

#[derive(Debug)]
pub(super) struct Perpetual {
    /// What the wallet holds and the legs sell.
    contracts: i128,
    funding: PerpFunding,
    /// Due to the wallet, or from it if negative, and not yet in its balance.
    accrued: Usdc,
    buy_back: Option<BuyBack>,
}

/// As the tools that close a position take it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BuyBack {
    #[serde(skip)]
    contracts: i128,
    venue: Venue,
    fraction_bps: u16,
}

/// Funding is received, or paid if negative.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PerpetualReport {
    contracts: String,
    funding_usd: Dollars,
    funding_at_cap_usd: Dollars,
    accrued_funding_usd: Dollars,
    buy_back: Option<BuyBack>,
}

impl Perpetual {
    /// `None` if no part of the hedge is in it.
    pub(super) fn of(request: &Request, planned: &Planned) -> Result<Option<Self>, Revert> {
        let Planned { portfolio, exchange, plan } = planned;
        let tranches = plan.tranches.iter().filter(|tranche| tranche.market == Market::Perps);
        let contracts = tranches.map(|tranche| Wide::of(tranche.contracts)).sum::<Wide>().get()?;
        if contracts == 0 {
            return Ok(None);
        }
        // What a period that has yet to start does not need was most likely sold for the days before it.
        let has_started = request.period.start <= exchange.now;
        Ok(Some(Self {
            contracts,
            funding: PerpFunding::of_tranches(exchange, &plan.tranches)?,
            accrued: exchange.pending_funding(portfolio.wallet)?.negated(),
            buy_back: BuyBack::due(planned)?.filter(|_| has_started),
        }))
    }

    /// `close_tool` is the tool that takes the buy-back.
    pub(super) fn buy_back_sentence(&self, close_tool: &str) -> Option<String> {
        Some(format!(
            "Buy back {} of the perpetual, unless they hedge other days: this target does not need them, and they never \
             settle. Give perpetual.buyBack to {close_tool}.",
            counted(self.buy_back?.contracts, "contract")
        ))
    }

    pub(super) fn funding_sentences(&self) -> String {
        let accrued = if self.accrued < Usdc::ZERO {
            format!(" You owe {} so far.", self.accrued.abs().dollars())
        } else {
            String::new()
        };
        let contracts = counted(self.contracts, "contract");
        format!("The perpetual holds {contracts}, to buy back as you mine. {}{accrued}", funding_words(self.funding))
    }

    pub(super) fn report(&self) -> PerpetualReport {
        PerpetualReport {
            contracts: self.contracts.to_string(),
            funding_usd: Dollars::in_cents(self.funding.at_todays_rate),
            funding_at_cap_usd: Dollars::in_cents(self.funding.worst.negated()),
            accrued_funding_usd: Dollars::in_cents(self.accrued),
            buy_back: self.buy_back,
        }
    }
}

impl BuyBack {
    /// Rounded down, so that it never takes what the target still needs.
    fn due(Planned { portfolio, exchange, plan }: &Planned) -> Result<Option<Self>, Overflow> {
        let account = exchange.account(portfolio.wallet);
        let one = Venue::Perps.one_contract().get();
        let short = account.position(Market::Perps).quantity.negated().get();
        if short <= 0 {
            return Ok(None);
        }
        // The plan counts resting asks as sold, and a part of a contract as a whole one.
        let counted = (Wide::of(short) + account.resting(Market::Perps, Side::Sell).size).div_ceil(one);
        let excess: i128 = (Wide::of(short) - (counted - plan.spare_perps) * one).get()?;
        let fraction_bps: i128 = (Wide::of(excess) * WHOLE_POSITION_BPS / short).get()?;
        let fraction_bps = u16::try_from(fraction_bps).ok().filter(|bps| *bps > 0 && excess >= one);
        Ok(fraction_bps.map(|fraction_bps| Self { contracts: excess / one, venue: Venue::Perps, fraction_bps }))
    }
}

pub(super) fn funding_words(funding: PerpFunding) -> String {
    format!(
        "At today's funding of {}% a day you would {} {}; at the cap you would pay {}. Funding comes out of the \
         collateral and is not locked.",
        funding.daily_rate.percent_text(),
        if funding.at_todays_rate < Usdc::ZERO { "pay" } else { "receive" },
        funding.at_todays_rate.abs().dollars(),
        funding.worst.dollars(),
    )
}
