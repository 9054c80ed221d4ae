//! Refusals with the providers' own statuses, codes and words, since clients tell them apart by those.

use axum::http::StatusCode;

use super::answer::Failure;
use crate::node::Denial;
use crate::{Faults, Provider};

pub(super) fn denied(denial: Denial, faults: &Faults) -> Failure {
    let too_many = |code, message: &str| Failure::new(code, message).with_status(StatusCode::TOO_MANY_REQUESTS);
    match (denial, faults.provider) {
        (Denial::Down, _) => Failure::new(-32011, "no backend is currently healthy to serve traffic")
            .with_status(StatusCode::SERVICE_UNAVAILABLE),
        (Denial::OutOfQuota, Provider::Infura) => {
            Failure::new(-32005, "Payment Required").with_status(StatusCode::PAYMENT_REQUIRED)
        }
        (Denial::OutOfQuota, _) => too_many(
            429,
            "Monthly capacity limit exceeded. Visit https://dashboard.alchemy.com/settings/billing to upgrade your \
             scaling policy for continued service.",
        ),
        (Denial::OverRate, Provider::Alchemy) => {
            too_many(429, "Your app has exceeded its compute units per second capacity.")
        }
        (Denial::OverRate, Provider::Base) => too_many(-32016, "over rate limit"),
        (Denial::OverRate, Provider::Infura) => too_many(-32005, "Too Many Requests"),
        (Denial::OverRate, Provider::QuickNode) => {
            too_many(-32012, &format!("credits limited to {}/sec", faults.rate_limit.unwrap_or_default()))
        }
    }
}

/// Refuses a log query over the blocks from `first` to `last` if that is more than the node serves.
pub(super) fn check_log_range(first: u64, last: u64, faults: &Faults) -> Result<(), Failure> {
    let Some(limit) = faults.log_range else { return Ok(()) };
    let span = last.saturating_sub(first);
    if span < limit {
        return Ok(());
    }
    let limited = |code| {
        let message = format!("eth_getLogs is limited to a {} range", hashpower_core::decimal::grouped(limit));
        Failure::new(code, message).with_status(StatusCode::PAYLOAD_TOO_LARGE)
    };
    Err(match faults.provider {
        _ if limit == 0 => Failure::new(-32011, "request limit reached").with_status(StatusCode::TOO_MANY_REQUESTS),
        Provider::Alchemy => {
            let message = format!(
                "Under the Free tier plan, you can make eth_getLogs requests with up to a {limit} block range. Based \
                 on your parameters, this block range should work: [{first:#x}, {:#x}]. Upgrade to PAYG for expanded \
                 block range.",
                first + (limit - 1)
            );
            Failure::new(-32600, message).with_status(StatusCode::BAD_REQUEST)
        }
        Provider::Base => limited(-32614),
        Provider::QuickNode => limited(-32615),
        Provider::Infura => Failure::invalid_params(format!("range {span} exceeds limit of {limit}")),
    })
}

/// In the words of reth, which Base runs.
pub(super) fn out_of_gas(cap: u64) -> Failure {
    Failure::new(-32003, format!("out of gas: gas required exceeds: {cap}"))
}
