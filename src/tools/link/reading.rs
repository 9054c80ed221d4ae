//! From a link's fragment to its goal. Nothing that the link says is repeated in an error, since a stranger wrote it.

use std::collections::BTreeMap;

use hashpower_core::hedge::Ratio;
use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Intent, Market, Reduction, Side, Timestamp, Usdc, Venue};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use super::{Goal, Link, PERPETUAL};
use crate::args::{self, ExpiryArg, Hash32, PriceArg, QuantityArg, UsdcArg, Wallet};
use crate::trade::{CancelArgs, CloseArgs, MAX_BATCH, check_terms};
use crate::{Context, ToolError, ToolResult};

const ASK_AGAIN: &str = "Ask for a new link, and open all of it.";

impl Link {
    pub(in crate::tools) fn read(cx: &Context, fragment: &str) -> ToolResult<Self> {
        let damaged = || {
            let cause = "This link is damaged, or holds something that no signing link may.";
            ToolError::new(ToolError::INVALID_ARGUMENT, cause, ASK_AGAIN)
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let mut fields = Fields::of(&fragment).ok_or_else(damaged)?;
        let here = cx.config().network.chain_name();
        if fields.0.remove("network").ok_or_else(damaged)? != here {
            let cause = format!("This link is for another network, and this page signs on {here}.");
            return Err(ToolError::new("other_network", cause, "Open it where it was made, or ask for a new one."));
        }
        fields.link().ok_or_else(damaged)
    }
}

/// Each is taken out as it is read, so that what remains is unknown. `None` is always a fault in the link.
struct Fields<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Fields<'a> {
    fn of(fragment: &'a str) -> Option<Self> {
        let mut fields = BTreeMap::new();
        for pair in fragment.split('&') {
            let (name, value) = pair.split_once('=')?;
            if value.is_empty() || fields.insert(name, value).is_some() {
                return None;
            }
        }
        Some(Self(fields))
    }

    fn link(mut self) -> Option<Link> {
        let goal = self.goal()?;
        let wallet = self.optional("wallet", argument::<Wallet>)?.map(|wallet| wallet.0);
        let mut at = self.0.remove("at").unwrap_or_default().split('-').map(|number| number.parse().ok());
        let made_at = at.next().flatten().map(Timestamp::new);
        let made_in = at.next().flatten().unwrap_or_default();
        let held = self.0.remove("held").unwrap_or_default().to_owned();
        self.0.is_empty().then_some(Link { goal, wallet, made_at, made_in, held })
    }

    fn goal(&mut self) -> Option<Goal> {
        Some(match self.0.remove("do")? {
            "deposit" => Goal::Deposit(self.optional("amount", amount)??),
            "withdraw" => Goal::Withdraw(self.optional("amount", amount)?),
            "cancel" => Goal::Cancel(CancelArgs {
                order_ids: self.optional("cancels", |ids| ids.split(',').map(argument).collect())?,
                venue: self.optional("venue", argument)?,
                expiration_at: self.optional("expirationAt", argument)?,
            }),
            "close" => {
                let args = CloseArgs {
                    venue: self.optional("venue", argument)?,
                    expiration_at: self.optional("expirationAt", argument)?,
                    fraction_bps: self.optional("fractionBps", argument)??,
                    slippage_bps: self.optional("slippageBps", argument)??,
                };
                Goal::Close { args, worst: self.list("orders", intent)? }
            }
            "trade" => Goal::Trade(Proposal {
                reduce_only: self.optional("reduceOnly", argument)? == Some(true),
                post_only: self.optional("postOnly", argument)? == Some(true),
                max_net_price: self.optional("maxNetPrice", signed_usdc)?,
                ..Proposal::plain(self.action()?)
            }),
            "hedge" => self.hedge()?,
            _ => return None,
        })
    }

    fn action(&mut self) -> Option<Action> {
        let intents = self.list("orders", intent)?;
        let Some(venue) = self.optional("venue", argument::<Venue>)? else {
            return <[Intent; 1]>::try_from(intents).ok().map(|[only]| Action::Place(only));
        };
        let cancels = self.list("cancels", |id| argument::<Hash32>(id).map(Into::into))?;
        let reductions = self.list("reductions", reduction)?;
        let is_one_venue = intents.iter().all(|intent| intent.market.venue() == venue);
        match (cancels.as_slice(), reductions.as_slice(), intents.is_empty()) {
            ([], [], true) => None,
            (&[id], [], true) => Some(Action::Cancel { venue, id }),
            ([], &[reduction], true) => Some(Action::Reduce { venue, reduction }),
            _ => is_one_venue.then_some(Action::Update { venue, cancels, reductions, intents }),
        }
    }

    /// The page calls it a hedge, so it must be one: its legs sell, and its roll buys back no more than it sells.
    fn hedge(&mut self) -> Option<Goal> {
        let roll = self.list("roll", intent)?;
        let legs = self.list("orders", intent)?;
        let rise = self.optional("risePercent", |text| Ratio::from_percent(text).ok())??;
        let reserve = self.optional("reserve", amount)?.unwrap_or_default();
        let is_hedge = legs.iter().all(|leg| leg.quantity.side() == Side::Sell)
            && roll.iter().all(|leg| leg.market != Market::Perps)
            && roll.iter().map(|leg| leg.quantity.get()).fold(0, i128::saturating_add) <= 0
            && !(roll.is_empty() && legs.is_empty())
            && (Ratio::ZERO..=Ratio::percent(1_000)).contains(&rise);
        is_hedge.then_some(Goal::Hedge { roll, legs, rise, reserve })
    }

    fn optional<T>(&mut self, name: &str, read: impl Fn(&'a str) -> Option<T>) -> Option<Option<T>> {
        self.0.remove(name).map_or(Some(None), |text| read(text).map(Some))
    }

    fn list<T>(&mut self, name: &str, read: impl Fn(&'a str) -> Option<T>) -> Option<Vec<T>> {
        let items: Option<Vec<T>> = self.optional(name, |items| items.split(',').map(&read).collect())?;
        Some(items.unwrap_or_default()).filter(|items| items.len() <= MAX_BATCH)
    }
}

/// Reads text as a tool would read the same argument.
fn argument<T: DeserializeOwned>(text: &str) -> Option<T> {
    args::parse_one("link", &text.into()).ok()?
}

fn amount(text: &str) -> Option<Usdc> {
    argument::<UsdcArg>(text).map(|amount| amount.0)
}

fn signed_usdc(text: &str) -> Option<Usdc> {
    text.parse::<i64>().ok().map(|units| Usdc::new(units.into()))
}

fn intent(text: &str) -> Option<Intent> {
    let [market, quantity, price, time_in_force] = text.split(':').collect::<Vec<_>>().try_into().ok()?;
    let intent = Intent {
        market: if market == PERPETUAL { Market::Perps } else { Market::Futures(argument::<ExpiryArg>(market)?.0) },
        price: argument::<PriceArg>(price)?.0,
        quantity: argument::<QuantityArg>(quantity)?.0,
        time_in_force: argument(time_in_force)?,
    };
    check_terms(&intent).is_ok().then_some(intent)
}

fn reduction(text: &str) -> Option<Reduction> {
    let (id, quantity) = text.split_once(':')?;
    Some(Reduction { id: argument::<Hash32>(id)?.into(), quantity: argument::<QuantityArg>(quantity)?.0 })
}
