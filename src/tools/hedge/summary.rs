//! A plan in a few sentences: what to sell now, what to do about the rest, and what it risks.

use hashpower_core::hedge::{Extension, HashDays, Plan, Ratio, Request, Roll, Tranche, history};
use hashpower_core::{DAY, Exchange, Expiry, Market, Overflow, Price, Revert, Usdc, decimal};

use super::arguments::Question;
use super::collateral::Backing;
use super::perpetual::Perpetual;
use super::reading::Planned;
use super::report::hedged_percent;
use crate::trade::WriteTools;
use crate::wording::{self, counted};

/// The fall in hashprice at which the hedge's gain is held against the insurance fund. A halving alone brings it.
const TESTED_FALL: Ratio = Ratio::percent(-50);
/// Books that take less than one part in this many will not fill the rest in any useful time.
const FAR_TOO_THIN: i128 = 10;
/// A leg that expired longer ago than this was no part of the hedge that is being planned.
const EARLIER_LEG_SECONDS: u64 = 45 * DAY;

pub(super) fn of(
    question: &Question,
    planned: &Planned,
    backing: &Backing,
    perpetual: Option<&Perpetual>,
    tools: WriteTools,
) -> Result<String, Revert> {
    let Planned { portfolio, exchange, plan } = planned;
    let is_blocked = portfolio.conditions.halted || portfolio.conditions.oracle_fault.is_some();
    let blocked = "Orders are blocked for now, so plan again when they resume. As things stand:";
    let mut sentences = Vec::from_iter(is_blocked.then(|| blocked.to_owned()));
    sentences.extend(perpetual.and_then(|perpetual| perpetual.buy_back_sentence(tools.close)));
    sentences.push(sale(plan)?);
    sentences.extend(expired_legs(&question.request, planned));
    sentences.extend(halving(&question.request, plan)?);
    sentences.extend(switched_off(question, backing.index)?);
    sentences.extend(the_rest(&question.request, plan)?);
    sentences.extend(plan.roll.as_ref().map(roll).transpose()?);
    sentences.extend(perpetual.map(Perpetual::funding_sentences));
    sentences.extend(deposit(plan, backing)?);
    sentences.extend(unpaid_gain(exchange, plan)?);
    Ok(sentences.join(" "))
}

fn sale(plan: &Plan) -> Result<String, Revert> {
    let cover = format!("{}% of {}", hedged_percent(plan)?, counted(plan.output.exposure, "PH/s-day"));
    if plan.is_unsized && plan.legs.is_empty() {
        return Ok(format!(
            "The wallet hedges {cover}. Whether that meets the target depends on its past trades, which could not all \
             be read, so no sale is advised: plan again shortly, or give target as a share."
        ));
    }
    // What the wallet paid in fees for earlier hedges is not known.
    let net = if plan.held.size == HashDays::ZERO { " after fees" } else { "" };
    let price = plan.locked_price().map(|price| format!(" at {}{net}", price.dollars())).unwrap_or_default();
    let open = match plan.uncovered.total {
        HashDays::ZERO => String::new(),
        open => format!(", leaving {} of the target uncovered", counted(open, "PH/s-day")),
    };
    let resting = match plan.short.resting {
        HashDays::ZERO => String::new(),
        resting => format!(" (if resting orders for {} fill)", counted(resting, "contract")),
    };
    let now = plan.sold_now()?;
    // One day after a halving is less than a contract.
    let unsold =
        if plan.deferred > HashDays::ZERO { plan.uncovered.contracts()? } else { plan.uncovered.total.floor() };
    let action = match (now, plan.sold()? - now, unsold) {
        (0, 0, 0) if plan.held.size > HashDays::ZERO => {
            return Ok(format!("Nothing more to sell: the wallet hedges {cover}{price}{resting}."));
        }
        (0, 0, 0) if plan.running.exposure == HashDays::ZERO && plan.output.exposure > HashDays::ZERO => {
            return Ok("Nothing to sell.".to_owned());
        }
        (0, 0, 0) => {
            return Ok(format!("Nothing to sell: the target of {} PH/s-days is less than one contract.", plan.target));
        }
        (0, 0, _) => return Ok(format!("Nothing can be sold now, so {cover} is hedged{resting}{open}.")),
        (0, offered, _) => {
            format!("Nothing can be sold now within the slippage, so offer {}", counted(offered, "contract"))
        }
        (_, 0, _) => format!("Sell {} now", counted(now, "contract")),
        (_, offered, _) => {
            format!("Sell {} now and offer {} more", counted(now, "contract"), decimal::grouped(offered))
        }
    };
    Ok(format!("{action}, in {}, to hedge {cover}{price}{resting}{open}.", counted(plan.legs.len(), "leg")))
}

/// The chain does not say which of a wallet's past legs belonged to this hedge, so the price counts none.
fn expired_legs(request: &Request, planned: &Planned) -> Option<String> {
    let now = planned.exchange.now;
    let is_recent = |expiry: &Expiry| now.get().saturating_sub(expiry.get()) <= EARLIER_LEG_SECONDS;
    let expiry = planned.plan.locked_price().and(request.carried.last_expired(now)).filter(is_recent)?;
    Some(format!(
        "That price is for production from {} on, and leaves out the legs that expired by {}, whose result \
         get_statement gives.",
        request.period.start.date(),
        expiry.date()
    ))
}

fn halving(request: &Request, plan: &Plan) -> Result<Option<String>, Overflow> {
    let Some(halving) = request.halving.filter(|_| plan.deferred > HashDays::ZERO) else { return Ok(None) };
    let in_perpetual = |tranche: &Tranche| tranche.market == Market::Perps && tranche.share < Ratio::WHOLE;
    let later = if plan.tranches.iter().any(in_perpetual) {
        "Plan again as the perpetual's price falls for it, and sell the rest then."
    } else {
        "The roll across it sells two for each one that it buys back."
    };
    Ok(Some(format!(
        "Days after the halving, due around {}, earn about half, so a contract at today's price hedges two of them, at \
         half that price: {} hedge {}. {later}",
        halving.at.date(),
        counted(plan.short.size.checked_sub(plan.deferred)?, "contract"),
        counted(plan.short.size, "PH/s-day"),
    )))
}

/// The sites that the plan leaves out.
fn switched_off(question: &Question, index: Price) -> Result<Option<String>, Overflow> {
    let mut stopped = Vec::new();
    for (name, site) in question.machines() {
        if site.is_off_at(index)? && site.output(question.request.period)?.exposure > HashDays::ZERO {
            stopped.push(format!("{name} ({})", site.switch_off()?.unwrap_or_default().dollars()));
        }
    }
    Ok((!stopped.is_empty()).then(|| {
        format!(
            "Today's hashprice of {} is below the switch-off price of {}, so those machines are left out: a short with \
             no mining behind it is a bet on a fall. If they will run anyway, give mustRun.",
            index.dollars(),
            stopped.join(" and ")
        )
    }))
}

/// What to do about each cause of a shortfall.
fn the_rest(request: &Request, plan: &Plan) -> Result<Vec<String>, Revert> {
    let open = plan.uncovered;
    let contracts = |count| counted(count, "contract");
    let mut sentences = Vec::new();
    let without_bids = open.depth + plan.short.resting.floor();
    let on_perp = plan.perp_depth_left.min(without_bids + open.calendar);
    if open.depth > 0 {
        let perp = match request.extension {
            None | Some(Extension::Stack) if on_perp > 0 => {
                format!(" sell {} on the perpetual with extend \"perp\",", decimal::grouped(on_perp))
            }
            _ => String::new(),
        };
        sentences.push(format!(
            "There are no bids within {} bps for {}: offer them with timeInForce \"GTC\",{perp} or plan again as the \
             books refill.",
            request.slippage_bps,
            contracts(open.depth)
        ));
    }
    if request.slippage_bps > 0 && without_bids / FAR_TOO_THIN > plan.sold_now()? + on_perp {
        sentences.push("These books are too thin for most of this fleet, which needs another market.".to_owned());
    }
    if open.gas > 0 {
        let more = contracts(open.gas);
        sentences.push(format!("One transaction has no gas for {more} more: plan again once these have traded."));
    }
    if let Some(budget) = request.budget.filter(|_| open.budget > 0) {
        sentences.push(format!(
            "The budget of {} leaves out {}: raise budgetUsd, or leave it out.",
            budget.dollars(),
            contracts(open.budget)
        ));
    }
    if open.calendar > 0 {
        let days = contracts(open.calendar);
        sentences.push(format!("No expiry is listed yet for {days}: choose one of the alternatives with extend."));
    }
    Ok(sentences)
}

fn roll(roll: &Roll) -> Result<String, Revert> {
    let due = counted(roll.due, "contract");
    if roll.contracts == 0 {
        return Ok(format!("A roll of {due} is due, but the books take none of it now: plan again soon."));
    }
    let mut trades = Vec::new();
    for leg in &roll.legs {
        trades.push(format!(
            "{} {} of {} at {}",
            leg.order.quantity.side(),
            decimal::grouped(leg.contracts),
            wording::market(leg.order.market),
            leg.average_price()?.dollars()
        ));
    }
    let rest =
        if roll.contracts < roll.due { " Only that much trades at once, so plan again for the rest." } else { "" };
    let doubled = if roll.growth()? > 0 {
        " It crosses the halving, so it sells two for one, at about half the price."
    } else {
        ""
    };
    Ok(format!(
        "A roll of {due} is due, to send before any leg: {}, in one batch, for {} in spread and fees.{doubled}{rest}",
        trades.join(" and "),
        roll.cost.dollars()
    ))
}

fn deposit(plan: &Plan, backing: &Backing) -> Result<Option<String>, Revert> {
    let amount = backing.deposit.dollars_rounded_up();
    let Some(price) = backing.liquidation.above else {
        return Ok((backing.deposit > Usdc::ZERO).then(|| format!("First deposit {amount}.")));
    };
    let funding = match backing.deposit {
        Usdc::ZERO => "With no further deposit".to_owned(),
        _ => format!("First deposit {amount}, and even then"),
    };
    let later = backing.liquidation_after_reserve.filter(|later| *later < price).map(|later| {
        format!(
            ", or {} once the {} set aside for funding or rolls is spent",
            later.dollars(),
            plan.collateral.reserve.dollars()
        )
    });
    Ok(Some(format!(
        "{funding} you are liquidated if hashprice reaches {}{}. Such a hedge would have been liquidated from \
         about {}% of start days between {} and {} ({} data).",
        backing.rise_to(price)?,
        later.unwrap_or_default(),
        backing.liquidated_in_history_percent(),
        history::FIRST_DAY,
        history::LAST_DAY,
        history::SOURCE,
    )))
}

/// A gain is paid from the insurance fund, which older contracts let run dry and newer ones let borrow up to a cap.
fn unpaid_gain(exchange: &Exchange, plan: &Plan) -> Result<Option<String>, Revert> {
    let gain = plan.gain_to_come(TESTED_FALL.move_price(exchange.index()?)?)?;
    let payout = exchange.payout_of(gain)?;
    let outcome = if payout.lost > Usdc::ZERO {
        format!("{} of it would be lost for good unless losers pay in first", payout.lost.dollars())
    } else if payout.halts_vault {
        "unless losers pay in first, paying it would pass the debt cap and halt the vault, blocking withdrawals"
            .to_owned()
    } else {
        return Ok(None);
    };
    Ok(Some(format!(
        "The gain may not be paid: if hashprice halves the hedge gains {}, but the insurance fund holds {}, so {outcome}.",
        gain.dollars(),
        exchange.insurance_fund().dollars()
    )))
}
