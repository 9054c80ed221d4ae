//! An outlook in sentences. They say what a hedge costs now and what it guards against, and leave the choice open.

use hashpower_core::hedge::Ratio;
use hashpower_core::{Price, Usdc};

use super::Outlook;
use super::bitcoin::RetargetReport;
use super::curve::ExpiryRow;
use super::percent::Percent;
use crate::tools::{Fields, Report, omissions};
use crate::wording::counted;

const LIMITS: &str = "No bitcoin price is forecast, and best bids can be small: plan_hedge prices your size, with trading fees and \
     collateral.";

impl Report for Outlook {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::outlook);

    fn summary(&self) -> String {
        let sentences = [
            Some(self.level()),
            Some(self.bitcoin.retarget.as_ref().map_or_else(|| "The next retarget is unknown.".to_owned(), retarget)),
            self.halving(),
            Some(self.futures()),
            self.break_even(),
            self.carry(),
            Some(LIMITS.to_owned()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Outlook {
    fn level(&self) -> String {
        let now = match self.hashprice.map(Price::dollars) {
            Some(price) if self.oracle_stale => format!("Hashprice was {price} at the stale oracle's last update"),
            Some(price) => format!("Hashprice is {price}"),
            None => "Hashprice is unknown".to_owned(),
        };
        let Some(volatility) = &self.volatility else { return format!("{now}; its volatility is unknown.") };
        format!(
            "{now}; over {} it closed between {} and {}, with a volatility of {} a month.",
            counted(volatility.days, "day"),
            volatility.low.dollars(),
            volatility.high.dollars(),
            volatility.monthly_percent,
        )
    }

    fn halving(&self) -> Option<String> {
        let halving = self.bitcoin.halving.as_ref()?;
        let after = halving.hashprice_after?.dollars();
        Some(format!("The halving, around {}, would cut today's hashprice to {after}.", halving.at.date()))
    }

    /// The nearest and the furthest bid.
    fn futures(&self) -> String {
        let bid = |row: &ExpiryRow| {
            let premium = row.bid_premium_percent.map(|premium| format!(", {}", against_implied(premium)));
            Some(format!("{} for {}{}", row.bid?.dollars(), row.expiration_at.date(), premium.unwrap_or_default()))
        };
        let mut bids = self.expiries.iter().filter_map(bid);
        match (bids.next(), bids.next_back()) {
            (Some(nearest), Some(furthest)) => format!("Buyers bid {nearest}, and {furthest}."),
            (Some(only), None) => format!("Buyers bid {only}."),
            (None, _) => "No future has a bid, so none can be sold at once.".to_owned(),
        }
    }

    /// For the furthest bid, where the most retargets are at stake.
    fn break_even(&self) -> Option<String> {
        let (expiry, growth) =
            self.expiries.iter().rev().find_map(|row| Some((row.expiration_at, row.break_even_growth_percent?)))?;
        let is_next_counted = self.bitcoin.retarget.as_ref().is_some_and(|retarget| retarget.counted);
        let condition = if growth.0 < Ratio::ZERO {
            format!("unless difficulty falls over {}", Percent(growth.0.abs()))
        } else {
            format!("if difficulty rises over {growth}")
        };
        Some(format!(
            "With bitcoin's price and fees unchanged, selling at the {} bid gains {condition} at each {}retarget.",
            expiry.date(),
            if is_next_counted { "later " } else { "" },
        ))
    }

    fn carry(&self) -> Option<String> {
        let perpetual = &self.perpetual;
        let Some(bid) = perpetual.bid else { return Some("The perpetual has no bid.".to_owned()) };
        let funding = match perpetual.funding? {
            Usdc::ZERO => "has no".to_owned(),
            paid if paid < Usdc::ZERO => format!("pays {} of", paid.abs().dollars()),
            received => format!("receives {} of", received.dollars()),
        };
        let carry = perpetual.carry_percent.map(|carry| format!(", and so ends {}", against_implied(carry)));
        Some(format!(
            "A perpetual short at {} {funding} funding in {} at today's rate{}.",
            bid.dollars(),
            counted(perpetual.carry_days, "day"),
            carry.unwrap_or_default(),
        ))
    }
}

fn against_implied(premium: Percent) -> String {
    format!("{} the hashprice implied for then", premium.in_words("above", "below", "level with"))
}

fn retarget(retarget: &RetargetReport) -> String {
    let when = format!("in {}, around {}", counted(retarget.blocks_left, "block"), retarget.at.date());
    let Some((change, error)) = retarget.change_percent.zip(retarget.error_percent) else {
        return format!("Difficulty retargets {when}; it is too early to say by how much.");
    };
    let pace = format!("{} (give or take {error})", change.in_words("higher", "lower", "unchanged"));
    let effect = match retarget.hashprice_after {
        _ if !retarget.counted => ", but it is too early to count on that".to_owned(),
        Some(price) => format!(", which would make hashprice {}", price.dollars()),
        None => String::new(),
    };
    format!("Difficulty retargets {when}, on pace to be {pace}{effect}.")
}
