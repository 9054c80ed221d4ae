//! Where a venue's rows come from: a query of their own, or on a crowded instance the overview.
//!
//! Each distinct query costs a request a second under load. The overview is one query for all that the market's tools
//! want with their default arguments.

use hashpower_core::{Market, Venue};

use super::Window;
use super::query::Query;
use super::venue::{Data, Tape, VenueQuery, VenueRows, select_tape};
use crate::read::Listed;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

const LEVELS: usize = 18;
const TRADES: usize = 25;
const FUNDING_UPDATES: usize = 10;
const EXPIRATIONS: usize = 50;

impl VenueQuery {
    pub async fn send(&self, cx: &Context, venue: Venue) -> ToolResult<VenueRows> {
        let names_wallet = self.settlements.is_some() || self.tape.as_ref().is_some_and(|tape| tape.wallet.is_some());
        let sharing = if names_wallet { Sharing::Fresh } else { Sharing::Shared };
        let overview = standing_in(cx, venue, self);
        let takes_dated_tape = overview.is_some() && self.tape.as_ref().is_some_and(|tape| tape.expiry.is_some());
        let mut data: Data = overview.unwrap_or_else(|| self.query(venue)).send(cx, venue.into(), sharing).await?;
        if takes_dated_tape {
            std::mem::swap(&mut data.tape, &mut data.dated_tape);
        }
        self.rows(venue.into(), data)
    }
}

/// The overview, if it should stand in for `wanted`. It has the nearest date's book, and that date's trades as
/// `datedTape`.
fn standing_in(cx: &Context, venue: Venue, wanted: &VenueQuery) -> Option<Query> {
    let market = match venue {
        Venue::Perps => Market::Perps,
        Venue::Futures => Market::Futures(*Listed::guess(cx).0.first()?),
    };
    let is_among_newest = |window: &Window, most| window.first <= most && *window == Window::newest(window.first);
    let has_tape = |Tape { window, wallet, expiry, per_match }: &Tape| {
        is_among_newest(window, TRADES)
            && wallet.is_none()
            && !per_match
            && (expiry.is_none() || *expiry == market.expiry())
    };
    let VenueQuery { levels, tape, totals: _, funding, settlements, expirations } = wanted;
    let is_covered = levels.is_none_or(|(book, depth)| book == market && depth <= LEVELS)
        && tape.as_ref().is_none_or(has_tape)
        && funding.as_ref().is_none_or(|window| is_among_newest(window, FUNDING_UPDATES))
        && settlements.is_none()
        && expirations.is_none_or(|count| count <= EXPIRATIONS);
    (is_covered && cx.is_crowded(venue.into())).then(|| overview(market))
}

fn overview(market: Market) -> Query {
    let (venue, expiry) = (market.venue(), market.expiry());
    let tape = Tape { window: Window::newest(TRADES), ..Tape::default() };
    let whole = VenueQuery {
        levels: Some((market, LEVELS)),
        tape: Some(tape.clone()),
        totals: true,
        funding: expiry.is_none().then(|| Window::newest(FUNDING_UPDATES)),
        settlements: None,
        expirations: expiry.map(|_| EXPIRATIONS),
    };
    let mut query = whole.query(venue);
    if expiry.is_some() {
        select_tape(&mut query, "datedTape", venue, &Tape { expiry, ..tape });
    }
    query
}
