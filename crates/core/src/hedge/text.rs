//! Amounts as miners write them. What could mean two things is refused, never guessed.

use std::str::FromStr;

use super::measures::{Efficiency, Hashrate, MILLION, Ratio};
use super::request::Target;
use crate::{Usdc, decimal};

/// Text that is not the amount asked for. The message says what to write, and does not repeat the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// Not a hashrate with its unit.
    #[error("write a number and its unit, one of TH/s, PH/s or EH/s, such as \"2.4 PH/s\"")]
    Hashrate,
    /// Not an efficiency.
    #[error("write joules per terahash, such as \"21 J/TH\"")]
    Efficiency,
    /// Not a price of power, or one whose unit is doubtful.
    #[error("write a price with its unit, such as \"5.5 cents/kWh\", \"$0.055/kWh\" or \"$55/MWh\"")]
    PowerPrice,
    /// Not a percentage, or perhaps a fraction.
    #[error("write a percentage with its sign, such as \"95%\" or \"0.5%\", not a fraction")]
    Percent,
    /// Not dollars.
    #[error("write dollars, such as \"$1,250\"")]
    Dollars,
    /// Not a [`Target`].
    #[error("write a share up to \"100%\", \"costs\", or a revenue floor such as \"$9,000\"")]
    Target,
    /// A comma or a point could mark either decimals or thousands.
    #[error("write decimals with a point, as in 2.4, and thousands as 2,400 or 2400")]
    Separators,
    /// Too large or too precise.
    #[error(transparent)]
    Number(decimal::ParseError),
}

/// A number, without its thousands separators, and the words around it.
struct Amount {
    number: String,
    in_dollars: bool,
    /// In lower case, with no spaces, `/` for "per" and `usd` for "dollars".
    unit: String,
}

impl Amount {
    fn read(text: &str) -> Result<Self, Unreadable> {
        let text = text.trim().to_lowercase();
        let bare = ["$", "us$", "usd"].iter().find_map(|currency| text.strip_prefix(currency));
        let signed = bare.unwrap_or(&text).trim_start();
        let unsigned = signed.strip_prefix('+').filter(|rest| !rest.trim_start().starts_with('-')).unwrap_or(signed);
        let in_number = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,-".contains(c);
        let end = unsigned.find(|c| !in_number(c)).unwrap_or(unsigned.len());
        let (number, unit) = unsigned.split_at_checked(end).unwrap_or_default();
        let spelled = |word| match word {
            "per" | "a" => "/",
            "dollar" | "dollars" => "usd",
            "percent" => "%",
            other => other,
        };
        let unit = unit.split_whitespace().map(spelled).collect();
        Ok(Self { number: ungrouped(number.trim())?, in_dollars: bare.is_some(), unit })
    }

    /// For a unit whose thousandths nobody quotes: there `2.400` is how much of the world writes 2,400.
    fn without_point_for_thousands(&self) -> Result<&Self, Unreadable> {
        let is_grouped = self.number.contains('.') && ungrouped(&self.number.replace('.', ",")).is_ok();
        if is_grouped { Err(Unreadable::Separators) } else { Ok(self) }
    }

    /// The number times `10^decimals`, or `wanted` if there is no number.
    fn scaled(&self, decimals: u8, wanted: Unreadable) -> Result<i128, Unreadable> {
        decimal::parse(&self.number, decimals).map_err(|error| match error {
            decimal::ParseError::Malformed => wanted,
            other => Unreadable::Number(other),
        })
    }
}

/// Drops commas and spaces that group thousands. Any other, as in `2,4`, may be a decimal mark.
fn ungrouped(number: &str) -> Result<String, Unreadable> {
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let digits = number.strip_prefix('-').unwrap_or(number).trim_start();
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let grouped_in_threes = whole.split_once(is_separator).is_none_or(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && rest.split(is_separator).all(|group| group.len() == 3)
    });
    if grouped_in_threes && !fraction.contains(is_separator) {
        Ok(number.replace(is_separator, ""))
    } else {
        Err(Unreadable::Separators)
    }
}

impl FromStr for Hashrate {
    type Err = Unreadable;

    fn from_str(text: &str) -> Result<Self, Unreadable> {
        let amount = Amount::read(text)?;
        let per_second = ["/s", "/sec", "/second", "ps", "es", "s"];
        let unit = per_second.iter().find_map(|suffix| amount.unit.strip_suffix(suffix)).unwrap_or(&amount.unit);
        let decimals = match unit {
            _ if amount.in_dollars => return Err(Unreadable::Hashrate),
            "gh" | "gigahash" | "gigahashes" => 0,
            "th" | "terahash" | "terahashes" => 3,
            "ph" | "petahash" | "petahashes" => 6,
            "eh" | "exahash" | "exahashes" => 9,
            _ => return Err(Unreadable::Hashrate),
        };
        let amount = if decimals <= 3 { amount.without_point_for_thousands()? } else { &amount };
        amount.scaled(decimals, Unreadable::Hashrate).map(Self)
    }
}

impl FromStr for Efficiency {
    type Err = Unreadable;

    fn from_str(text: &str) -> Result<Self, Unreadable> {
        let amount = Amount::read(text)?;
        match amount.unit.split_once('/').unwrap_or((&amount.unit, "th")) {
            // A watt per TH/s is a joule per TH.
            ("" | "j" | "joules", "t" | "th" | "ths" | "th/s" | "terahash") | ("w", "t" | "th" | "ths" | "th/s")
                if !amount.in_dollars =>
            {
                amount.scaled(6, Unreadable::Efficiency).map(Self)
            }
            _ => Err(Unreadable::Efficiency),
        }
    }
}

/// Reads a price of power, in USDC per kWh. A dollar or more per kWh is surely cents or a price per MWh, and
/// `0.055 cents` or `$0.055/MWh` is surely dollars per kWh.
pub fn parse_power_price(text: &str) -> Result<Usdc, Unreadable> {
    let amount = Amount::read(text)?;
    let per = |energy| Some((amount.unit.strip_suffix(energy)?.trim_end_matches('/'), energy));
    let (decimals, least) = match per("mwh").or(per("kwh")).unwrap_or((&amount.unit, "kwh")) {
        ("" | "$" | "usd", "kwh") => (6, 0),
        ("c" | "¢" | "ct" | "cent" | "cents" | "uscents", "kwh") if !amount.in_dollars => (4, 5_000),
        ("" | "$" | "usd", "mwh") => (3, 500),
        _ => return Err(Unreadable::PowerPrice),
    };
    let per_kwh = amount.scaled(decimals, Unreadable::PowerPrice)?;
    if per_kwh == 0 || (least..MILLION).contains(&per_kwh) {
        Ok(Usdc::new(per_kwh))
    } else {
        Err(Unreadable::PowerPrice)
    }
}

/// Reads an amount such as `$1,250`.
pub fn parse_dollars(text: &str) -> Result<Usdc, Unreadable> {
    let amount = Amount::read(text)?;
    match amount.unit.as_str() {
        "" | "$" | "usd" | "usdc" => {
            amount.without_point_for_thousands()?.scaled(Usdc::DECIMALS, Unreadable::Dollars).map(Usdc::new)
        }
        _ => Err(Unreadable::Dollars),
    }
}

impl Ratio {
    /// Reads a percentage, with or without its sign.
    pub fn from_percent(text: &str) -> Result<Self, Unreadable> {
        Self::from_percent_above(text, Self::ZERO)
    }

    /// As [`Self::from_percent`], but up to `doubtful` the sign is needed: an uptime of `0.95` is hardly 0.95%.
    pub fn from_percent_above(text: &str, doubtful: Self) -> Result<Self, Unreadable> {
        let amount = Amount::read(text)?;
        let ratio = amount.scaled(4, Unreadable::Percent)?;
        match amount.unit.as_str() {
            _ if amount.in_dollars => Err(Unreadable::Percent),
            "%" => Ok(Self(ratio)),
            "" if ratio == 0 || ratio.saturating_abs() > doubtful.0 => Ok(Self(ratio)),
            _ => Err(Unreadable::Percent),
        }
    }
}

impl FromStr for Target {
    type Err = Unreadable;

    fn from_str(text: &str) -> Result<Self, Unreadable> {
        let amount = Amount::read(text)?;
        let target = match (amount.number.is_empty(), amount.in_dollars, amount.unit.as_str()) {
            (true, _, "costs" | "cost" | "mycosts" | "covercosts" | "covermycosts") => Self::Costs,
            (true, _, "all") => Self::Share(Ratio::WHOLE),
            (false, true, _) | (false, _, "$" | "usd" | "usdc") => Self::Floor(parse_dollars(text)?),
            (false, _, "%") => Self::Share(Ratio::from_percent(text)?),
            (false, _, "") => Self::Share(Ratio(amount.scaled(6, Unreadable::Target)?)),
            _ => return Err(Unreadable::Target),
        };
        match target {
            Self::Share(share) if share <= Ratio::ZERO || share > Ratio::WHOLE => Err(Unreadable::Target),
            Self::Floor(floor) if floor <= Usdc::ZERO => Err(Unreadable::Target),
            _ => Ok(target),
        }
    }
}
