//! Reading `policy.toml` as people save it. Numbers are taken from their text, so none passes through a float.

use hashpower_core::{DAY, Timestamp, Usdc, decimal};
use hashpower_mcp::Network;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Confirm, Policy};
use crate::home::line_at;
use crate::model::{AnyVenue, Wei, utc};

const FORMAT_VERSION: u32 = 1;
const TEMPLATE: &str = include_str!("template.toml");
/// A trillion USDC, which keeps every total within the journal's integers.
const MAX_AMOUNT: Usdc = Usdc::new(1_000_000_000_000_000_000);

/// It names the line but never quotes it, since the file may hold a webhook's secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("policy.toml, line {line}: {problem}")]
pub struct PolicyError {
    pub line: usize,
    pub problem: String,
}

/// The policy that `init` writes.
pub fn template(network: Network, now: Timestamp) -> String {
    let spend = |amount| if network == Network::Mainnet { "0" } else { amount };
    let fields = [("{order}", spend("1000")), ("{daily}", spend("5000")), ("{loss}", spend("500"))];
    let text = TEMPLATE.replace("{expires}", &utc(Timestamp::new(now.get() + 30 * DAY)));
    fields.into_iter().fold(text, |text, (field, value)| text.replace(field, value))
}

impl std::str::FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        // Text pasted from a web page brings no-break spaces.
        let text = &text.replace('\u{a0}', " ");
        let table = DeTable::parse(text).map_err(|error| PolicyError {
            line: line_at(text, error.span().map_or(0, |span| span.start)),
            problem: format!(
                "{}. Write each key once, as key = value, with straight quotes around text, and numbers like 1500.50 \
                 with no comma, space or unit",
                error.message().lines().next().unwrap_or_default()
            ),
        })?;
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        if entries.is_empty() {
            return Err(PolicyError { line: 1, problem: "the file has no keys, as after a failed save".to_owned() });
        }
        // A newer format is reported before the keys that it brought.
        entries.sort_by_key(|(key, _)| (key.get_ref() != "version", key.span().start));
        let mut policy = Self::default();
        for (key, value) in entries {
            let line = line_at(text, key.span().start);
            let key = key.get_ref();
            policy.set(key, &Value { text, value }).map_err(|problem| {
                let key: String = key.escape_debug().take(40).collect();
                PolicyError { line, problem: format!("`{key}` {problem}") }
            })?;
        }
        Ok(policy)
    }
}

impl Policy {
    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "version" if value.count()? == FORMAT_VERSION => {}
            "version" => return Err(format!("is not {FORMAT_VERSION}, which this release reads. Upgrade it")),
            "confirm" => self.confirm = value.choice(&[Confirm::Terminal, Confirm::Ask, Confirm::Never])?,
            "venues" => (self.venues, self.hyperliquid.is_allowed) = AnyVenue::split(value.venues()?),
            "expires" => self.expires = Some(parse_time(value.text())?),
            "max_order_usdc" => self.caps.order = Some(parse_amount(value.text())?),
            "min_order_usdc" => self.min_order = Some(parse_amount(value.text())?),
            "max_daily_usdc" => self.caps.daily = Some(parse_amount(value.text())?),
            "max_position_usdc" => self.caps.position = Some(parse_amount(value.text())?),
            "max_daily_loss_usdc" => self.max_daily_loss = Some(parse_amount(value.text())?),
            "max_daily_deposit_usdc" => self.caps.daily_deposit = Some(parse_amount(value.text())?),
            "max_orders_per_minute" => self.caps.orders_per_minute = Some(value.count()?),
            "min_liquidation_distance_bps" => self.min_liquidation_distance_bps = Some(value.count()?),
            "max_slippage_bps" => self.max_slippage_bps = Some(value.count()?),
            "max_exit_slippage_bps" => self.max_exit_slippage_bps = Some(value.count()?),
            "max_futures_basis_bps" => self.max_futures_basis_bps = Some(value.count()?),
            "max_gas_gwei" => self.max_gas_price = Some(value.wei(9)?),
            "max_exit_gas_gwei" => self.max_exit_gas_price = Some(value.wei(9)?),
            "max_daily_gas_eth" => self.max_daily_gas = Some(value.wei(18)?),
            "extra_exit_gas_eth" => self.extra_exit_gas = Some(value.wei(18)?),
            "hyperliquid_max_leverage" => self.hyperliquid.max_leverage = Some(value.count()?),
            "hyperliquid_max_order_usdc" => self.hyperliquid.max_order = Some(parse_amount(value.text())?),
            "hyperliquid_max_daily_usdc" => self.hyperliquid.max_daily = Some(parse_amount(value.text())?),
            "hyperliquid_max_position_usdc" => self.hyperliquid.max_position = Some(parse_amount(value.text())?),
            "margin_guard" => self.margin_guard = value.switch()?,
            "margin_guard_distance_bps" => self.margin_guard_distance_bps = Some(value.count()?),
            "margin_guard_reduce" => self.margin_guard_reduce = value.switch()?,
            "heartbeat_seconds" => self.heartbeat_seconds = value.count()?,
            "webhook_url" => self.webhook_url = value.url()?,
            _ if value.value.get_ref().is_table() => return Err("is a section, but every key goes at the top".into()),
            _ => return Err(format!("is not a policy key. The nearest is `{}`", nearest_key(key))),
        }
        Ok(())
    }
}

fn nearest_key(unknown: &str) -> &'static str {
    let policy = Policy::default();
    let keys = policy.entries().into_iter().chain(policy.hyperliquid.entries()).map(|(key, _)| key).chain(["version"]);
    let unknown: String = unknown.to_lowercase().chars().take(64).collect();
    keys.min_by_key(|key| strsim::levenshtein(key, &unknown)).unwrap_or_default()
}

struct Value<'a> {
    text: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl Value<'_> {
    /// As written, less any quotes.
    fn text(&self) -> &str {
        self.value.get_ref().as_str().or_else(|| self.text.get(self.value.span())).unwrap_or_default().trim()
    }

    fn count(&self) -> Result<u32, String> {
        u32::try_from(parse_number(self.text(), 0)?).map_err(|_| "is too large".into())
    }

    fn wei(&self, decimals: u8) -> Result<Wei, String> {
        Ok(Wei::new(parse_number(self.text(), decimals)?.unsigned_abs()))
    }

    fn switch(&self) -> Result<bool, String> {
        self.choice(&[true, false])
    }

    fn choice<T: Copy + ToString>(&self, choices: &[T]) -> Result<T, String> {
        let chosen = choices.iter().find(|choice| choice.to_string().eq_ignore_ascii_case(self.text()));
        let names: Vec<_> = choices.iter().map(T::to_string).collect();
        chosen.copied().ok_or_else(|| format!("takes {}", names.join(" or ")))
    }

    fn venues(&self) -> Result<Vec<AnyVenue>, String> {
        let items = self.value.get_ref().as_array().map_or(std::slice::from_ref(self.value), |items| items);
        let venue = |value| Value { value, ..*self }.text().parse();
        items
            .iter()
            .map(venue)
            .collect::<Result<_, _>>()
            .map_err(|_| r#"takes a list like ["perps", "futures"], which may also hold "hyperliquid""#.into())
    }

    fn url(&self) -> Result<Option<String>, String> {
        match self.text() {
            "" => Ok(None),
            url if reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) => {
                Ok(Some(url.to_owned()))
            }
            _ => Err("must start with https:// or http://".into()),
        }
    }
}

/// Plain USDC, such as `1500` or `0.50`. The error continues a sentence that the key begins.
pub fn parse_amount(text: &str) -> Result<Usdc, String> {
    Some(Usdc::new(parse_number(text, Usdc::DECIMALS)?))
        .filter(|amount| *amount <= MAX_AMOUNT)
        .ok_or("is too large".into())
}

fn parse_number(text: &str, decimals: u8) -> Result<i128, String> {
    let digits = text.strip_prefix('+').unwrap_or(text).replace('_', "");
    if let Some((whole, fraction)) = digits.split_once('.')
        && (1..=3).contains(&whole.len())
        && !whole.starts_with(['0', '-'])
        && fraction.len() == 3
        && decimal::parse(&digits, 3).is_ok()
    {
        return Err(format!("is {digits}, which is ambiguous. Write {whole}{fraction}, or {digits}0 for a decimal"));
    }
    match decimal::parse(&digits, decimals) {
        Ok(number) if number >= 0 => Ok(number),
        Ok(_) => Err("cannot be negative".into()),
        Err(error) => Err(format!("cannot be used: {error}. Write digits, with no comma, space, exponent or unit")),
    }
}

/// An ISO 8601 date or time. Without an offset it is UTC, and a bare date is that day's start.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let in_utc = |_| text.parse::<DateTime>().and_then(|time| TimeZone::UTC.to_timestamp(time));
    let time = text.parse::<jiff::Timestamp>().or_else(in_utc);
    time.map(|time| Timestamp::new(time.as_second().max(0).unsigned_abs()))
        .map_err(|_| "takes a date like 2027-03-31, or 2027-03-31T18:00:00Z".into())
}
