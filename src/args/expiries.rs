//! The `expirationAt` of a call, and of each order in it, before the arguments are read.

use chrono::{DateTime, NaiveDate};
use hashpower_core::{DAY, Expiry, Venue};
use serde_json::{Map, Value};

use super::{amounts, lenient};
use crate::{ToolError, ToolResult, wording};

const NAME: &str = "expirationAt";
/// The arguments, a list in them, and an order in that list.
const MAX_DEPTH: usize = 3;
const SECONDS_BETWEEN_EXPIRIES: u64 = 30 * DAY;

type Object = Map<String, Value>;

/// The day that a value such as `"2027-01-23"` names.
pub(crate) fn day(value: &Value) -> Option<NaiveDate> {
    value.as_str()?.trim().parse().ok()
}

/// Whether some futures `expirationAt` is a day, which [`resolve_days`] has to turn into seconds.
pub fn names_a_day(arguments: &mut Value) -> bool {
    let mut found = false;
    for_each_holder(arguments, false, MAX_DEPTH, &mut |holder, on_perps| {
        found |= !on_perps && holder.get(NAME).and_then(day).is_some();
    });
    found
}

/// Replaces each day with the expiry that falls on it in UTC, given the contract's `listed` ones, earliest first.
pub fn resolve_days(arguments: &mut Value, listed: &[Expiry]) -> ToolResult<()> {
    let mut unlisted = None;
    for_each_holder(arguments, false, MAX_DEPTH, &mut |holder, on_perps| {
        let Some(day) = holder.get(NAME).and_then(day).filter(|_| !on_perps) else { return };
        match expiry_on(day, listed) {
            Some(expiry) => drop(holder.insert(NAME.to_owned(), expiry.get().to_string().into())),
            None => unlisted = Some(day),
        }
    });
    let Some(day) = unlisted else { return Ok(()) };
    let listed = wording::expiry_dates(listed.iter().copied());
    let fix = format!("Use a listed day: {listed}. Any other expiry can be given in Unix seconds.");
    Err(ToolError::argument(NAME, format!("is {day}, and no listed expiry falls on that day."), fix))
}

/// The perpetual has no expiry, so a call about it is not refused for a malformed one.
pub(super) fn ignore_malformed_on_perps(arguments: &mut Value) {
    for_each_holder(arguments, false, MAX_DEPTH, &mut |holder, on_perps| {
        if on_perps && holder.get(NAME).is_some_and(|value| amounts::expiry(value).is_err()) {
            holder.remove(NAME);
        }
    });
}

/// The contract no longer lists an expiry that has passed, so those are counted back from the first that it does.
fn expiry_on(day: NaiveDate, listed: &[Expiry]) -> Option<Expiry> {
    let day_of =
        |expiry: &Expiry| DateTime::from_timestamp(expiry.get().try_into().ok()?, 0).map(|time| time.date_naive());
    listed.iter().copied().find(|expiry| day_of(expiry) == Some(day)).or_else(|| {
        let first = listed.first()?;
        let earlier_by = u64::try_from((day_of(first)? - day).num_seconds()).ok()?;
        first.get().checked_sub(earlier_by).filter(|_| earlier_by % SECONDS_BETWEEN_EXPIRIES == 0).map(Expiry::new)
    })
}

/// Visits each object that may hold an `expirationAt`, with whether it or the call around it is about the perpetual.
fn for_each_holder(value: &mut Value, on_perps: bool, depth: usize, visit: &mut dyn FnMut(&mut Object, bool)) {
    let Some(depth) = depth.checked_sub(1) else { return };
    if value.as_str().is_some_and(|text| text.contains(NAME))
        && let Some(unquoted) = lenient::unquoted(value)
    {
        *value = unquoted;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_holder(item, on_perps, depth, visit)),
        Value::Object(holder) => {
            let venue = holder.get("venue").and_then(|venue| lenient::read::<Venue>(venue).ok());
            let on_perps = venue.map_or(on_perps, |venue| venue == Venue::Perps);
            visit(holder, on_perps);
            holder.values_mut().for_each(|member| for_each_holder(member, on_perps, depth, visit));
        }
        _ => {}
    }
}
