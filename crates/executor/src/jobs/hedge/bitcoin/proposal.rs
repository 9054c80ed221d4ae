//! The envelope of the short in bitcoin, and what it needs of the policy and of the owner's other account.

use alloy_primitives::Address;
use futures_util::future::try_join;
use hashpower_core::hedge::Ratio;
use hashpower_core::keep::Terms;
use hashpower_core::{Overflow, Usdc, Wide};
use hashpower_hyperliquid::{Account, CoinPrice, Grid, Market, Size, info};
use hashpower_mcp::tools::hedge::{PlanHedgeArgs, Remainder};
use hashpower_mcp::upstream::Sharing;
use hashpower_mcp::{Context, ToolError, read};

use super::sizing::{Wanted, taken_over, unsizable};
use crate::engine::{Executor, Result, View};
use crate::home::Link;
use crate::hyperliquid::{RENEW, Standing, not_linked, standing};
use crate::jobs::hedge::sizing::DAILY_RISE;
use crate::jobs::needs::{BitcoinNeeds, Needs};
use crate::model::{BitcoinTerms, Lane};

/// What `keep_hedge` was asked of the short in bitcoin.
#[derive(Debug)]
pub struct BitcoinArguments {
    account: Address,
    growth: Option<Ratio>,
    /// Whether a job that has a short is to buy it back, and sell no more.
    is_ending: bool,
    /// Whether the job has had no short before, so that it takes over the account's.
    is_new: bool,
    /// `None` if the policy does not allow Hyperliquid yet, or if it did not answer.
    seen: Option<Seen>,
}

/// What Hyperliquid said.
#[derive(Debug)]
struct Seen {
    market: Market,
    account: Account,
    api_wallet: Standing,
    /// Why the API wallet cannot sign now, and how that is put right.
    problem: Option<(String, String)>,
}

impl Seen {
    async fn read(executor: &Executor, cx: &Context, link: Link) -> Result<Self> {
        let query = info::market();
        let (market, account) =
            try_join(cx.ask_hyperliquid(&query, Sharing::Fresh), read::hyperliquid::account(cx, link.account)).await?;
        let ledger = executor.journal.hyperliquid_ledger(executor.ledger().await?, link.account)?;
        let api_wallet = standing(executor, ledger, link, account.time, Lane::Ordinary).await?;
        Ok(Self { market, account, api_wallet, problem: api_wallet.problem(executor, link) })
    }

    /// What would keep the job from trading there, now or before its last day.
    fn api_wallet_note(&self, terms: &Terms) -> Option<String> {
        if let Some((cause, fix)) = &self.problem {
            return Some(format!("No bitcoin can be traded yet. {cause} {fix}"));
        }
        let Standing::Approved { until: Some(until) } = self.api_wallet else { return None };
        (until.timestamp() < terms.period.end()).then(|| {
            format!(
                "The API wallet expires on {}, and the short cannot be bought back without one. {RENEW}",
                until.timestamp().date()
            )
        })
    }
}

/// The leg's part of a proposal.
#[derive(Debug)]
pub struct ProposedLeg {
    pub envelope: BitcoinTerms,
    /// A clause that continues the hedge's own.
    pub words: String,
    pub notes: Vec<String>,
}

impl BitcoinArguments {
    /// `None` if the job has no such leg. New terms that say nothing of `remainder` keep the `old` leg.
    pub async fn read(
        executor: &Executor,
        cx: &Context,
        plan: &PlanHedgeArgs,
        old: Option<BitcoinTerms>,
    ) -> Result<Option<Self>> {
        let is_ending = match (plan.remainder, old) {
            (Some(Remainder::Bitcoin), _) => false,
            (_, None) => return Ok(None),
            (Some(Remainder::Open), Some(_)) => true,
            (None, Some(old)) => old.most.is_zero(),
        };
        let link = executor.home.link()?.ok_or_else(not_linked)?;
        let account = link.account;
        let mut named = plan.hyperliquid_account.map(|named| named.0).into_iter().chain(old.map(|old| old.account));
        if let Some(other) = named.find(|named| *named != account) {
            let problem = format!("would be {other}, but this executor is linked to {account}.");
            return Err(ToolError::argument("hyperliquidAccount", problem, "Leave it out, or start a new job.").into());
        }
        let mut seen = None;
        if executor.policy()?.policy.hyperliquid.is_allowed {
            seen = Seen::read(executor, cx, link).await.ok();
        }
        Ok(Some(Self { account, growth: plan.difficulty_growth()?, is_ending, is_new: old.is_none(), seen }))
    }
}

/// Adds what the leg needs to `needs`. The envelope rests on Hashpower's oracle alone, so that the policy's lines can
/// be given before Hyperliquid may be contacted.
pub fn propose(view: &View, terms: &Terms, asked: &BitcoinArguments, needs: &mut Needs) -> Result<ProposedLeg> {
    let BitcoinArguments { account, growth, is_ending, .. } = *asked;
    // Difficulty may stand still, and the short then grows at each retarget.
    let least_growth = growth.unwrap_or_default().min(Ratio::ZERO);
    let forecast = view.portfolio.conditions.coin_forecast(Some(least_growth)).ok_or_else(unsizable)?;
    let lowest_price = (Wide::of(forecast.bitcoin_price) * terms.lowest_price / forecast.index).get()?;
    let mut envelope =
        BitcoinTerms { account, most: Size::ZERO, lowest_price: Grid::BITCOIN.price_above(lowest_price), growth };
    if is_ending {
        return Ok(ProposedLeg { envelope, words: "buy back its short on Hyperliquid".to_owned(), notes: Vec::new() });
    }
    envelope.most = Grid::BITCOIN.size_toward_zero(Size::new(terms.largest_bitcoin_leg(&forecast)?.get()));

    let wanted = Wanted::of(view, terms, &envelope)?;
    let value = envelope.most.value_at(CoinPrice::new(forecast.bitcoin_price.get()))?.max(Market::MINIMUM_VALUE);
    let rise = terms.rise.map_or_else(|| wanted.leg.rise_to_survive(), Ok)?;
    let risen: Usdc = (rise.of(value) + value).get()?;
    needs.bitcoin = Some(BitcoinNeeds { order: value, daily: value, position: risen });
    needs.daily_loss = (DAILY_RISE.of(risen) + needs.daily_loss).get()?;
    let words = format!(
        "for what Hashpower has not taken be short up to {} BTC ({}) on Hyperliquid, selling at {} or better and buying \
         back as it is mined",
        envelope.most,
        value.dollars(),
        envelope.lowest_price.dollars()
    );
    let caveat = "The short in bitcoin locks no hashprice: difficulty, fees and the halving stay open.".to_owned();
    let mut notes = vec![caveat];
    if let Some(seen) = &asked.seen {
        let target = seen.market.grid.size_toward_zero(wanted.size);
        notes.push(collateral_note(view, terms, seen, &wanted)?);
        if asked.is_new {
            notes.extend(takeover_note(seen.account.size().negated(), target, &envelope)?);
        }
        notes.extend(seen.api_wallet_note(terms));
    } else {
        let unread = "The Hyperliquid account could not be read. It takes over a short that is there, and sells only what \
                      the collateral backs.";
        notes.push(unread.to_owned());
    }
    Ok(ProposedLeg { envelope, words, notes })
}

fn takeover_note(held: Size, target: Size, envelope: &BitcoinTerms) -> std::result::Result<Option<String>, Overflow> {
    let own = taken_over(held, target, envelope);
    let rest = if own > target {
        format!(", and first buys back {}", own.checked_sub(target)?)
    } else if held > own {
        format!(", and never buys back the other {}", held.checked_sub(own)?)
    } else {
        String::new()
    };
    Ok((held > Size::ZERO).then(|| format!("It takes over {own} BTC that the account is short already{rest}.")))
}

fn collateral_note(view: &View, terms: &Terms, seen: &Seen, wanted: &Wanted) -> Result<String> {
    let Seen { market, account, .. } = seen;
    if account.size() > Size::ZERO {
        let cause =
            format!("The Hyperliquid account is long {} BTC, which the hedge's sale would close.", account.size());
        return Err(ToolError::new("wallet_is_long", cause, "Close it first, or link another account.").into());
    }
    let backing = wanted.backing(market, account, terms, view.policy())?;
    let target = market.grid.size_toward_zero(wanted.size);
    let backed = match backing.deposit(target.max(backing.held()))? {
        Usdc::ZERO => "has the collateral".to_owned(),
        deposit => format!("needs {} more, which its owner must add,", deposit.dollars()),
    };
    Ok(format!(
        "It starts with {target} BTC. That account shares no margin with Hashpower, and {backed} to survive a \
         rise of {}%. It sells only what is backed.",
        backing.rise.percent_text()
    ))
}
