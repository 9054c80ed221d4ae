//! What a plan says in words: its one sentence, and what a miner must not miss.

use hashpower_core::hedge::{HashDays, Plan, Ratio, Request, Target};
use hashpower_core::{Overflow, Price, Timestamp, Usdc};

use super::collateral::Backing;
use super::report::hedged_percent;
use crate::read::chain::Conditions;
use crate::wording::counted;
use crate::wording::{self, expiry_date};

/// A leg this far below the index is worth a second look, though a halving can justify it.
const STEEP_DISCOUNT: Ratio = Ratio::percent(-10);
/// A revenue floor that takes less of the exposure than this was probably meant as a hashprice, or for one day.
const TINY_TARGET: Ratio = Ratio::percent(5);

/// How every plan is made, whatever its arguments.
pub(super) const METHOD: [&str; 3] = [
    "Each day is hedged on the nearest expiry, up to 15 days past the last. Days mined after their leg has settled \
     are exposed again until you plan anew.",
    "A payoff row supposes that hashprice averages that price and every leg settles at it, with resting orders \
     filled and no funding. Forward prices already allow for difficulty growth.",
    "Collateral is for today's margin rates, which the exchange can raise at once.",
];

pub(super) fn headline(plan: &Plan, backing: &Backing, conditions: &Conditions) -> Result<String, Overflow> {
    let contracts: i128 = plan.legs.iter().map(|leg| leg.contracts).sum();
    let cover = format!("{}% of {}", hedged_percent(plan)?, counted(plan.exposure, "PH/s-day"));
    // What the wallet paid in fees for earlier hedges is not known.
    let net = if plan.held.size == HashDays::ZERO { " after fees" } else { "" };
    let price = plan.short.price().map(|price| format!(" at {}{net}", price.dollars())).unwrap_or_default();
    let open = match plan.uncovered.total {
        HashDays::ZERO => String::new(),
        open => format!(", leaving {} of the target uncovered", counted(open, "PH/s-day")),
    };
    let resting = match plan.short.resting {
        HashDays::ZERO => String::new(),
        resting => format!(" (if resting orders for {} fill)", counted(resting, "contract")),
    };
    let action = match (contracts, plan.uncovered.total.floor()) {
        (0, 0) if plan.held.size > HashDays::ZERO => {
            format!("Nothing more to sell: the wallet hedges {cover}{price}{resting}")
        }
        (0, 0) => format!("Nothing to sell: the target of {} PH/s-days is less than one contract", plan.target),
        (0, _) => format!("Nothing can be sold now, so {cover} is hedged{resting}{open}"),
        _ => {
            let (contracts, legs) = (counted(contracts, "contract"), counted(plan.legs.len(), "leg"));
            let sell = match (conditions.halted, &conditions.oracle_fault) {
                (false, None) => "Sell",
                _ => "Orders are blocked for now, so plan again when they resume. As things stand, sell",
            };
            format!("{sell} {contracts} in {legs} to hedge {cover}{price}{resting}{open}")
        }
    };
    let funding = match backing.deposit {
        Usdc::ZERO => "with no deposit".to_owned(),
        deposit => format!("deposit {}, and even then", deposit.dollars()),
    };
    Ok(match backing.liquidation.above {
        Some(price) => {
            format!("{action}; {funding} you are liquidated if hashprice reaches {}.", rise_to(price, backing)?)
        }
        None => format!("{action}."),
    })
}

pub(super) fn warnings(
    request: &Request,
    plan: &Plan,
    backing: &Backing,
    now: Timestamp,
) -> Result<Vec<String>, Overflow> {
    let mut warnings = Vec::from_iter(liquidation(plan, backing)?);
    warnings.extend(coverage(request, plan));
    warnings.extend(tiny_floor(request, plan)?.into_iter().chain(early_end(request, plan)));
    if request.period.start > now && plan.held.size > HashDays::ZERO {
        warnings.push(format!(
            "The wallet's short of {} counts for this period. If you sold that for earlier days, leave startDate out \
             and plan both periods as one.",
            counted(plan.held.size, "PH/s-day")
        ));
    }
    let unquoted: Vec<_> =
        plan.quotes.iter().filter(|quote| quote.from_mark).map(|quote| wording::market(quote.market)).collect();
    if !unquoted.is_empty() {
        let names = unquoted.join(", ");
        warnings
            .push(format!("The limit is set from the mark where the book is empty, one-sided or very wide: {names}."));
    }
    for quote in plan.quotes.iter().filter(|quote| quote.above_own_bid) {
        let (name, limit) = (wording::market(quote.market), quote.limit.dollars());
        warnings.push(format!(
            "The wallet bids in {name}, so the limit there is raised to {limit} to avoid crossing it. Cancel the bid \
             to sell deeper."
        ));
    }
    let break_even = request.fleet.break_even(request.period.days)?;
    if let Some((locked, break_even)) = plan.short.price().zip(break_even).filter(|(locked, even)| locked < even) {
        let (locked, break_even) = (locked.dollars(), break_even.dollars());
        warnings.push(format!(
            "The locked price of {locked} is below your break-even of {break_even}: this locks in a loss."
        ));
    }
    for leg in &plan.legs {
        let (name, discount) = (wording::market(leg.order.market), Ratio::change(backing.index, leg.average_price()?)?);
        if discount <= STEEP_DISCOUNT {
            warnings.push(format!(
                "The leg in {name} sells {}% below today's hashprice.",
                discount.abs().short_percent_text()
            ));
        }
    }
    if plan.short.resting > HashDays::ZERO {
        let resting = counted(plan.short.resting, "contract");
        warnings.push(format!("Resting orders for {resting} count as sold here, but lock nothing until they fill."));
    }
    Ok(warnings)
}

fn liquidation(plan: &Plan, backing: &Backing) -> Result<Option<String>, Overflow> {
    let Some(price) = backing.liquidation.above.filter(|_| plan.short.size > HashDays::ZERO) else { return Ok(None) };
    let sooner = match backing.liquidation_with_least.filter(|sooner| *sooner < price) {
        Some(sooner) => format!(", and with only {} at {}", backing.least.dollars(), rise_to(sooner, backing)?),
        None => String::new(),
    };
    Ok(Some(format!(
        "A correct hedge can be liquidated. With {} of collateral that happens at {}{sooner}. A rise drains the \
         account at once, while your extra mining income arrives slowly and elsewhere.",
        backing.after_deposit.dollars(),
        rise_to(price, backing)?,
    )))
}

fn tiny_floor(request: &Request, plan: &Plan) -> Result<Option<String>, Overflow> {
    let Target::Floor(floor) = request.target else { return Ok(None) };
    Ok((plan.target < TINY_TARGET.of(plan.exposure).get()?).then(|| {
        format!(
            "The floor of {} is revenue for the whole period, not a hashprice or a day's revenue, so almost nothing \
             is hedged.",
            floor.dollars()
        )
    }))
}

/// A strip settles about midway through its days, but a near expiry can end it when most are still to be mined.
fn early_end(request: &Request, plan: &Plan) -> Option<String> {
    let last = plan.months.last()?.expiry.filter(|_| plan.short.size > HashDays::ZERO)?;
    let exposed = request.period.days_after(Timestamp::new(last.get()));
    (exposed > request.period.days / 2).then(|| {
        format!(
            "The hedge settles on {}, with {} still to mine. Plan again then: it fixes nothing after that.",
            expiry_date(last),
            counted(exposed, "day")
        )
    })
}

/// Why the hedge is more or less than was asked for.
fn coverage(request: &Request, plan: &Plan) -> impl Iterator<Item = String> {
    let open = plan.uncovered;
    let uncovered = |contracts: i128, why: String| {
        (contracts > 0).then(|| format!("Uncovered: {} {why}.", counted(contracts, "PH/s-day")))
    };
    let goal = if request.target == Target::Costs { "your costs" } else { "that floor" };
    [
        (!plan.target_in_reach)
            .then(|| format!("Selling all your production at today's prices would not cover {goal}.")),
        uncovered(open.calendar, "past the reach of the last expiry; see the alternatives".to_owned()),
        uncovered(
            open.depth,
            format!("for want of bids within {} bps; allow more slippage, or rest GTC orders", request.slippage_bps),
        ),
        uncovered(open.budget, format!("because the budget would not survive a {}% rise", request.rise.percent_text())),
        (plan.held.size > plan.exposure).then(|| {
            format!(
                "The wallet is short {} PH/s-days, more than you mine in this period. Unless it was sold for other \
                 days, mined or to come, the excess is a bet on a fall.",
                plan.held.size
            )
        }),
        (plan.held.size < HashDays::ZERO).then(|| {
            format!(
                "The wallet is long {} PH/s-days over this period, so the plan sells that too.",
                plan.held.size.abs()
            )
        }),
        (plan.held_elsewhere > HashDays::ZERO).then(|| {
            format!(
                "The wallet is also short {} PH/s-days in expiries that hedge other days, not counted here.",
                plan.held_elsewhere
            )
        }),
    ]
    .into_iter()
    .flatten()
}

fn rise_to(price: Price, backing: &Backing) -> Result<String, Overflow> {
    Ok(format!("{} (+{}%)", price.dollars(), Ratio::change(backing.index, price)?.short_percent_text()))
}
