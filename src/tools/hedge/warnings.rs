//! What a miner must not miss in a plan, beyond its summary.

use hashpower_core::hedge::{Forecast, HashDays, OutOfReach, Plan, Ratio, Request, Target};
use hashpower_core::{Exchange, Expiry, Overflow, Price, Shortfall, Timestamp};

use super::arguments::{Question, pays_for_power};
use super::collateral::Backing;
use super::reading::Planned;
use crate::read::Portfolio;
use crate::wording::{self, counted};

/// A leg this far below the index is worth a second look.
const STEEP_DISCOUNT: Ratio = Ratio::percent(-10);
/// A revenue floor that takes less of the exposure than this was probably meant as a hashprice, or for one day.
const TINY_TARGET: Ratio = Ratio::percent(5);

pub(super) fn all(
    question: &Question,
    planned: &Planned,
    backing: &Backing,
    forecast: &Forecast,
) -> Result<Vec<String>, Overflow> {
    let Planned { portfolio, exchange, plan } = planned;
    let request = &question.request;
    let mut warnings = Vec::from_iter(liquidation(plan, backing)?);
    warnings.extend(insurance_fund(exchange, plan)?);
    warnings.extend(out_of_reach(request, plan));
    warnings.extend(tiny_floor(request, plan)?);
    warnings.extend(sites(question)?);
    warnings.extend(holdings(request, plan, exchange.now));
    warnings.extend(matured(exchange, portfolio));
    warnings.extend(early_end(request, plan));
    warnings.extend(late_end(request, plan));
    warnings.extend(limits(plan));
    warnings.extend(prices(plan, backing.index, forecast)?);
    warnings.extend(halving(request, forecast));
    warnings.extend(shortfall(portfolio, backing));
    Ok(warnings)
}

fn liquidation(plan: &Plan, backing: &Backing) -> Result<Option<String>, Overflow> {
    let Some(price) = backing.liquidation.above.filter(|_| plan.short.size > HashDays::ZERO) else { return Ok(None) };
    let sooner = match backing.liquidation_with_least.filter(|sooner| *sooner < price) {
        Some(sooner) => {
            format!(", and with only {} at {}", backing.least.dollars_rounded_up(), backing.rise_to(sooner)?)
        }
        None => String::new(),
    };
    Ok(Some(format!(
        "A correct hedge can be liquidated. With {} of collateral that happens at {}{sooner}. A rise drains the \
         account at once, while your extra mining income arrives slowly and elsewhere.",
        backing.after_deposit.dollars(),
        backing.rise_to(price)?,
    )))
}

/// The summary tells of a fund that is too small for this hedge alone, but other winners draw on it too.
fn insurance_fund(exchange: &Exchange, plan: &Plan) -> Result<Option<String>, Overflow> {
    let largest_gain = plan.gain_to_come(Price::ZERO)?;
    let if_it_runs_out = match exchange.rules.shortfall {
        _ if plan.short.size <= HashDays::ZERO => return Ok(None),
        Shortfall::Lost => "On these contracts, a gain that it cannot pay is lost.",
        Shortfall::Borrowed if exchange.payout_of(largest_gain)?.halts_vault => {
            "A large gain could take its debt past the cap, which halts the vault."
        }
        Shortfall::Borrowed => return Ok(None),
    };
    let fund = exchange.insurance_fund().dollars();
    Ok(Some(format!("Every winner is paid from one insurance fund, which holds {fund}. {if_it_runs_out}")))
}

fn out_of_reach(request: &Request, plan: &Plan) -> Option<String> {
    let goal = if request.target == Target::Costs { "your costs" } else { "that floor" };
    Some(match plan.out_of_reach? {
        OutOfReach::Prices => format!("Selling all your production at today's prices would not cover {goal}."),
        OutOfReach::WholeContracts => format!(
            "Your production covers {goal} at today's prices, but the fleet is too small to lock that in: one more \
             contract, of 1 PH/s for a day, would be more than the {} PH/s-days that you mine.",
            plan.running.exposure
        ),
    })
}

fn tiny_floor(request: &Request, plan: &Plan) -> Result<Option<String>, Overflow> {
    let Target::Floor(floor) = request.target else { return Ok(None) };
    Ok((!plan.is_unsized && plan.target < TINY_TARGET.of(plan.running.exposure).get()?).then(|| {
        format!(
            "The floor of {} is revenue for the whole period, not a hashprice or a day's revenue, so almost nothing \
             is hedged.",
            floor.dollars()
        )
    }))
}

fn sites(question: &Question) -> Result<Vec<String>, Overflow> {
    let machines = question.machines();
    let any_pays_for_power = machines.iter().any(|(_, site)| pays_for_power(site));
    let mut warnings = Vec::new();
    for (name, site) in machines {
        if site.output(question.request.period)?.exposure == HashDays::ZERO && !question.site_names.is_empty() {
            warnings.push(format!("Nothing is mined at {name} in this period."));
        } else if any_pays_for_power && site.power_price.is_none() {
            warnings.push(format!("Power costs are left out for {name}, which has no powerPrice."));
        }
    }
    Ok(warnings)
}

/// How what the wallet holds was counted.
fn holdings(request: &Request, plan: &Plan, now: Timestamp) -> Vec<String> {
    let mut warnings = Vec::new();
    let held = counted(plan.held.size, "PH/s-day");
    if !plan.longs.is_empty() {
        let longs = plan
            .longs
            .iter()
            .map(|(market, size)| format!("{} in {}", counted(size, "PH/s-day"), wording::market(*market)));
        warnings.push(format!(
            "The wallet is long {}. That is netted off its shorts, leaving {held} hedged, so the plan sells the long too.",
            longs.collect::<Vec<_>>().join(" and ")
        ));
    }
    if plan.held.size > plan.running.exposure {
        warnings.push(format!(
            "The wallet is short {held}, more than you mine in this period. Unless it was sold for other days, mined \
             or to come, the excess is a bet on a fall."
        ));
    }
    // One spare contract may be only a fraction, rounded up.
    if plan.spare_perps > 1 {
        warnings.push(format!(
            "The wallet is short {} more in the perpetual than this target needs. The perpetual never settles, so buy \
             back what was sold for days that are now mined.",
            counted(plan.spare_perps, "contract")
        ));
    }
    if plan.lacks_history {
        let gap = "The futures subgraph is down or late, or its newest trades do not reach back to the start of the \
                   wallet's shorts. What any earlier rolls gained or lost is unknown, so there is no locked price, \
                   and the payoff and cash flow leave it out.";
        warnings.push(gap.to_owned());
    }
    if plan.held_for_other_days > 0 {
        let others = counted(plan.held_for_other_days, "PH/s-day");
        warnings
            .push(format!("The wallet is also short {others} in expiries that hedge other days, not counted here."));
    }
    if request.period.start > now && plan.held.size > HashDays::ZERO {
        warnings.push(format!(
            "The wallet's short of {held} counts for this period. If you sold that for earlier days, leave startDate \
             out and plan both periods as one."
        ));
    }
    if plan.short.resting > HashDays::ZERO {
        let resting = counted(plan.short.resting, "contract");
        warnings.push(format!("Resting orders for {resting} count as sold here, but lock nothing until they fill."));
    }
    warnings
}

fn matured(exchange: &Exchange, portfolio: &Portfolio) -> Vec<String> {
    let expiries = exchange.account(portfolio.wallet).positions().filter_map(|(market, _)| market.expiry());
    let unsettled = |expiry: Expiry| {
        format!(
            "The wallet's future of {} has matured, and its gain or loss is not in the payoff or the cash flow. \
             get_account shows how to settle it.",
            expiry.date()
        )
    };
    expiries.filter(|expiry| expiry.has_passed(exchange.now)).map(unsettled).collect()
}

/// A strip settles about midway through its days, but a near expiry can end it when most are still to be mined.
fn early_end(request: &Request, plan: &Plan) -> Option<String> {
    let last = plan.months.last()?.expiry.filter(|_| plan.short.size > HashDays::ZERO)?;
    let exposed = request.period.after(Timestamp::new(last.get())).days;
    (exposed > request.period.days / 2).then(|| {
        format!(
            "The hedge settles on {}, with {} still to mine. Plan again then: it fixes nothing after that.",
            last.date(),
            counted(exposed, "day")
        )
    })
}

/// One reading says little of days that were mined long before it.
fn late_end(request: &Request, plan: &Plan) -> Option<String> {
    let [only] = plan.tranches.as_slice() else { return None };
    let expiry = only.market.expiry().filter(|_| !plan.legs.is_empty() && request.period.days > 1)?;
    (request.period.after(only.ends).days < request.period.days / 3).then(|| {
        format!(
            "The whole hedge settles on one reading, on {}, when most of its days are already mined. In past data such \
             a hedge of a month removed little risk, and added some unless it was topped up. A longer period did better.",
            expiry.date()
        )
    })
}

/// Where a leg's limit is not simply the mid less the slippage.
fn limits(plan: &Plan) -> Vec<String> {
    let mut warnings = Vec::new();
    let unquoted: Vec<_> =
        plan.quotes.iter().filter(|quote| quote.from_mark).map(|quote| wording::market(quote.market)).collect();
    if !unquoted.is_empty() {
        let names = unquoted.join(", ");
        warnings
            .push(format!("The limit is set from the mark where the book is empty, one-sided or very wide: {names}."));
    }
    for quote in plan.quotes.iter().filter(|quote| quote.avoids_own_order) {
        warnings.push(format!(
            "The wallet bids in {}, so the limit there is raised to {} to avoid crossing it. Cancel the bid to sell \
             deeper.",
            wording::market(quote.market),
            quote.limit.dollars()
        ));
    }
    warnings
}

fn prices(plan: &Plan, index: Price, forecast: &Forecast) -> Result<Vec<String>, Overflow> {
    let mut warnings = Vec::new();
    if let Some((locked, break_even)) = plan.locked_price().zip(plan.running.break_even()?)
        && locked < break_even
    {
        warnings.push(format!(
            "The locked price of {} is below your break-even of {}: this locks in a loss.",
            locked.dollars(),
            break_even.dollars()
        ));
    }
    for leg in &plan.legs {
        let halving =
            leg.order.market.expiry().and_then(|expiry| forecast.halving_before(Timestamp::new(expiry.get())));
        let (fair, meaning) = match halving {
            Some(halving) => {
                (halving.hashprice_after(index)?.max(Price::TICK), "what the halving leaves of today's hashprice")
            }
            None => (index, "today's hashprice"),
        };
        let discount = Ratio::change(fair, leg.average_price()?)?;
        if discount <= STEEP_DISCOUNT {
            let market = wording::market(leg.order.market);
            warnings
                .push(format!("The leg in {market} sells {}% below {meaning}.", discount.abs().short_percent_text()));
        }
    }
    Ok(warnings)
}

fn halving(request: &Request, forecast: &Forecast) -> Option<String> {
    let halving = forecast.halving_before(request.period.latest_expiry())?;
    Some(format!(
        "The halving is due around {}, and leaves {}% of hashprice. The expected revenue and the cash flow allow for \
         it. No hedge locks in today's price past it, and an expiry just after it hedges its earlier days by only half.",
        halving.at.date(),
        halving.remaining_share.short_percent_text()
    ))
}

fn shortfall(portfolio: &Portfolio, backing: &Backing) -> Option<String> {
    (portfolio.has_wallet() && portfolio.funds.usdc < backing.deposit).then(|| {
        format!(
            "The wallet holds {} of USDC and the deposit is {}. Add USDC, or plan with a budgetUsd.",
            portfolio.funds.usdc.dollars_rounded_down(),
            backing.deposit.dollars_rounded_up()
        )
    })
}
