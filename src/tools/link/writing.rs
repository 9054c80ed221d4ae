//! From a goal to its link.

use hashpower_core::{Action, Intent, Reduction, TimeInForce, Venue};

use super::{Goal, holdings, market_name};
use crate::args::ExpiryArg;
use crate::config::ReachedAt;
use crate::read::Portfolio;
use crate::trade::{WriteTools, far_against_wallet};
use crate::{Context, wording};

/// `None` where no signing page is known, or where the program that serves this call signs by itself.
pub(in crate::tools) fn page_origin(cx: &Context) -> Option<&String> {
    let reached_at = cx.extension::<ReachedAt>().map(|origin| &origin.0);
    cx.config().public_url.as_ref().or(reached_at).filter(|_| WriteTools::of(cx) == WriteTools::KEYLESS)
}

/// A link that the page would refuse is not given, so that a brief result keeps its transactions.
pub(in crate::tools) fn sign_url(cx: &Context, portfolio: &Portfolio, goal: &Goal) -> Option<String> {
    let origin = page_origin(cx)?;
    let too_far = |intent: &Intent| Some((intent.market, far_against_wallet(&portfolio.exchange, intent)?));
    if let Some((market, distance)) = intents(goal).iter().find_map(too_far) {
        cx.warn(format!(
            "There is no link to sign, since the signing page refuses so wide a limit in {}: {distance}. Choose a \
             nearer price or less slippage.",
            wording::market(market)
        ));
        return None;
    }
    let mut fields = fields(goal);
    fields.extend([
        ("held", if goal.depends_on_holdings() { holdings(portfolio) } else { String::new() }),
        ("wallet", if portfolio.has_wallet() { format!("{:#x}", portfolio.wallet) } else { String::new() }),
        ("network", cx.config().network.chain_name().to_owned()),
        // The block tells apart two wishes for the same thing, so that a browser does not take one for the other.
        ("at", format!("{}-{}", portfolio.head.time.get(), portfolio.head.number)),
    ]);
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    let pairs: Vec<String> = given.map(|(name, value)| format!("{name}={value}")).collect();
    Some(format!("{origin}/sign#{}", pairs.join("&")))
}

fn intents(goal: &Goal) -> Vec<Intent> {
    match goal {
        Goal::Deposit(_) | Goal::Withdraw(_) | Goal::Cancel(_) => Vec::new(),
        Goal::Close { worst, .. } => worst.clone(),
        Goal::Trade(proposal) => proposal.action.intents().to_vec(),
        Goal::Hedge { roll, legs, .. } => [roll.as_slice(), legs].concat(),
    }
}

/// An empty value is left out of the link.
fn fields(goal: &Goal) -> Vec<(&'static str, String)> {
    let (verb, terms) = match goal {
        Goal::Deposit(amount) => ("deposit", vec![("amount", amount.to_string())]),
        Goal::Withdraw(amount) => ("withdraw", vec![("amount", optional(*amount))]),
        Goal::Cancel(args) => {
            let ids = list(args.order_ids.iter().flatten().map(|id| id.0.to_string()));
            ("cancel", [scope(args.venue, args.expiration_at), vec![("cancels", ids)]].concat())
        }
        Goal::Close { args, worst } => {
            let terms = vec![
                ("fractionBps", args.fraction_bps.0.to_string()),
                ("slippageBps", args.slippage_bps.0.to_string()),
                ("orders", orders(worst)),
            ];
            ("close", [scope(args.venue, args.expiration_at), terms].concat())
        }
        Goal::Trade(proposal) => {
            let conditions = vec![
                ("reduceOnly", optional(proposal.reduce_only.then_some(true))),
                ("postOnly", optional(proposal.post_only.then_some(true))),
                ("maxNetPrice", optional(proposal.max_net_price)),
            ];
            ("trade", [batch(&proposal.action), conditions].concat())
        }
        Goal::Hedge { roll, legs, rise, reserve } => (
            "hedge",
            vec![
                ("roll", orders(roll)),
                ("orders", orders(legs)),
                ("risePercent", rise.percent_text()),
                ("reserve", optional(Some(reserve).filter(|reserve| !reserve.is_zero()))),
            ],
        ),
    };
    [vec![("do", verb.to_owned())], terms].concat()
}

/// Only a batch names its venue.
fn batch(action: &Action) -> Vec<(&'static str, String)> {
    let reduction = |Reduction { id, quantity }: &Reduction| format!("{id}:{quantity}");
    let (cancels, reductions) = match action {
        Action::Update { cancels, reductions, .. } => {
            (list(cancels.iter().map(ToString::to_string)), list(reductions.iter().map(reduction)))
        }
        Action::Cancel { id, .. } => (id.to_string(), String::new()),
        Action::Reduce { reduction: only, .. } => (String::new(), reduction(only)),
        _ => Default::default(),
    };
    let venue = action.venue().filter(|_| !matches!(action, Action::Place(_)));
    vec![
        ("venue", optional(venue)),
        ("cancels", cancels),
        ("reductions", reductions),
        ("orders", orders(action.intents())),
    ]
}

fn scope(venue: Option<Venue>, expiry: Option<ExpiryArg>) -> Vec<(&'static str, String)> {
    vec![("venue", optional(venue)), ("expirationAt", optional(expiry.map(|expiry| expiry.0.get())))]
}

fn orders(intents: &[Intent]) -> String {
    list(intents.iter().map(|&Intent { market, price, quantity, time_in_force }| {
        let kind = match time_in_force {
            TimeInForce::Gtc => "GTC",
            TimeInForce::Ioc => "IOC",
            TimeInForce::Fok => "FOK",
        };
        format!("{}:{quantity}:{price}:{kind}", market_name(market))
    }))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
