//! Which columns give the hashprice and the bitcoin price, and in what unit.

use hashpower_core::{Overflow, Price, Usdc, Wide};

use super::numbers::{self, ONE};
use super::table::{Name, Row, Table};
use super::{Day, Per, Problem, Reading, dates};

/// Coin Metrics' name for hashprice, which it gives per TH/s.
const COIN_METRICS_HASHPRICE: &str = "revhashrateusd";
/// Its free files lack that, and give what it is made of: issuance and fees in bitcoin, TH/s, and the bitcoin price.
const COIN_METRICS_PARTS: [&str; 4] = ["isstotntv", "feetotntv", "hashrate", "priceusd"];
const BITCOIN_PRICE_NAMES: [&str; 7] =
    ["priceusd", "btcusd", "btcprice", "btcpriceusd", "bitcoinusd", "bitcoinprice", "bitcoinpriceusd"];
/// Since 2017 hashprice has been over $25 per PH/s, and for all but some weeks under $1 per TH/s.
const SURELY_PER_PH: i128 = 5 * ONE;
const SURELY_PER_TH: i128 = ONE;
const AMOUNT_PER_BASE_UNIT: i128 = ONE / 1_000_000;

type Amounts = Vec<Option<i128>>;

/// One row that has a hashprice.
#[derive(Debug)]
pub(super) struct Entry {
    pub line: u64,
    /// Tells rows at different hours of a day from one that is repeated.
    pub written_time: String,
    pub day: Day,
}

#[derive(Debug)]
pub(super) struct Columns {
    hashprice: Hashprice,
    bitcoin: Option<BitcoinPrice>,
}

#[derive(Debug, Clone, Copy)]
enum Hashprice {
    Given(usize),
    /// The columns of [`COIN_METRICS_PARTS`].
    FromParts([usize; 4]),
}

#[derive(Debug, Clone, Copy)]
enum BitcoinPrice {
    Given(usize),
    /// Hashrate Index gives hashprice in bitcoin too, and the price is their ratio.
    FromHashpriceInBitcoin(usize),
}

impl Columns {
    pub(super) fn choose(table: &Table, reading: &Reading) -> Result<Self, Problem> {
        let hashprice = choose_hashprice(table, reading)?;
        let is_free = |column: &usize| !matches!(hashprice, Hashprice::Given(taken) if taken == *column);
        let given = BITCOIN_PRICE_NAMES.iter().find_map(|name| named(table, name)).filter(is_free);
        let in_bitcoin =
            table.names.iter().position(|name| is_hashprice(name) && name.has_any(&["btc"]) && !is_in_dollars(name));
        let from_ratio = in_bitcoin.filter(is_free).map(BitcoinPrice::FromHashpriceInBitcoin);
        Ok(Self { hashprice, bitcoin: given.map(BitcoinPrice::Given).or(from_ratio) })
    }

    /// The rows that have a hashprice, and where it came from in words.
    pub(super) fn read(&self, table: &Table, reading: &Reading) -> Result<(Vec<Entry>, String), Problem> {
        let rows = self.rows_of_data(table)?;
        let amounts = |column| numbers::read(&rows, column, table.is_comma_separated);
        let (hashprices, per, source) = match self.hashprice {
            Hashprice::Given(column) => {
                let hashprices = amounts(column)?;
                let name = table.names.get(column);
                let per = reading.per.map_or_else(|| unit(name, &hashprices), Ok)?;
                (hashprices, per, format!("{:?}", name.map_or("", |name| &name.written)))
            }
            Hashprice::FromParts([issuance, fees, hashrate, price]) => {
                let hashprices = from_parts([amounts(issuance)?, amounts(fees)?, amounts(hashrate)?, amounts(price)?]);
                (hashprices, Per::Th, "(IssTotNtv + FeeTotNtv) × PriceUSD ÷ HashRate".to_owned())
            }
        };
        let bitcoin_prices = match self.bitcoin {
            None => vec![None; rows.len()],
            Some(BitcoinPrice::Given(column)) => amounts(column)?,
            Some(BitcoinPrice::FromHashpriceInBitcoin(column)) => {
                let ratio = |(dollars, bitcoin): (&Option<i128>, Option<i128>)| {
                    (Wide::of((*dollars)?) * ONE / bitcoin?).get().ok()
                };
                hashprices.iter().zip(amounts(column)?).map(ratio).collect()
            }
        };

        let starts = dates::read(&rows, table.date_column, reading.date_order)?;
        let mut entries = Vec::new();
        for (((row, start), hashprice), bitcoin) in rows.iter().zip(starts).zip(hashprices).zip(bitcoin_prices) {
            let Some(hashprice) = hashprice.filter(|amount| *amount > 0) else { continue };
            let bitcoin = bitcoin.filter(|amount| *amount > 0).map(|amount| Usdc::new(amount / AMOUNT_PER_BASE_UNIT));
            let day = Day { start, hashprice: per_petahash(hashprice, per)?, bitcoin };
            entries.push(Entry { line: row.line, written_time: row.cell(table.date_column).to_owned(), day });
        }
        if entries.is_empty() {
            return Err(Problem(format!("no row has a hashprice in {source}")));
        }
        Ok((entries, format!("{source}, per {}", if per == Per::Ph { "PH/s" } else { "TH/s" })))
    }

    /// Leaves out notes, units and totals, which have no date. A row of data among them would show as a gap.
    fn rows_of_data<'a>(&self, table: &'a Table) -> Result<Vec<&'a Row>, Problem> {
        let (Hashprice::Given(priced) | Hashprice::FromParts([.., priced])) = self.hashprice;
        let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
        let is_note = |row: &Row| {
            let date = row.cell(table.date_column);
            (!date.is_empty() && !has_digit(date)) || (!has_digit(row.cell(priced)) && !dates::is_date(date))
        };
        let rows: Vec<&Row> = table.rows.iter().filter(|row| !is_note(row)).collect();
        match rows.iter().find(|row| row.reaches(table.names.len())) {
            Some(row) => {
                Err(Problem::on_line(row.line, "it has more cells than the header. Quote numbers that hold a comma"))
            }
            None => Ok(rows),
        }
    }
}

fn choose_hashprice(table: &Table, reading: &Reading) -> Result<Hashprice, Problem> {
    let listed = |columns: &[usize]| {
        let names = columns.iter().filter_map(|column| table.names.get(*column)).take(12);
        names.map(|name| format!("{:?}", name.written)).collect::<Vec<_>>().join(", ")
    };
    let others: Vec<usize> = (0..table.names.len()).filter(|column| *column != table.date_column).collect();
    if let Some(wanted) = &reading.column {
        let missing = || Problem(format!("it has no column {wanted:?}. Give --column one of {}", listed(&others)));
        return named(table, &Name::new(wanted).joined()).map(Hashprice::Given).ok_or_else(missing);
    }
    let could_be = |name: &Name| is_hashprice(name) && is_in_dollars(name);
    let found: Vec<usize> =
        others.iter().copied().filter(|column| table.names.get(*column).is_some_and(could_be)).collect();
    match (found.as_slice(), COIN_METRICS_PARTS.map(|part| named(table, part))) {
        ([column], _) => Ok(Hashprice::Given(*column)),
        ([], [Some(issuance), Some(fees), Some(hashrate), Some(price)]) => {
            Ok(Hashprice::FromParts([issuance, fees, hashrate, price]))
        }
        ([], _) => Err(Problem(format!(
            "no column is named as a hashprice in dollars. Give --column one of {}",
            listed(&others)
        ))),
        (several, _) => {
            Err(Problem(format!("several columns could be the hashprice. Give --column one of {}", listed(several))))
        }
    }
}

fn named(table: &Table, joined: &str) -> Option<usize> {
    table.names.iter().position(|name| name.joined() == joined)
}

fn is_hashprice(name: &Name) -> bool {
    let joined = name.joined();
    (joined.contains("hashprice") && !name.has_any(&["change", "eur", "gbp", "cad"]))
        || joined == COIN_METRICS_HASHPRICE
}

fn is_in_dollars(name: &Name) -> bool {
    name.joined().contains("usd") || !(name.joined().contains("btc") || name.has_any(&["sat", "sats"]))
}

fn unit(name: Option<&Name>, hashprices: &Amounts) -> Result<Per, Problem> {
    let is_tiny = hashprices.iter().flatten().max().is_some_and(|highest| (1..SURELY_PER_TH).contains(highest));
    match name.and_then(stated_unit) {
        Some(Per::Ph) if is_tiny => Err(Problem(
            "its hashprice is named as per PH/s, but is small enough to be per TH/s. Give --per ph or --per th"
                .to_owned(),
        )),
        Some(stated) => Ok(stated),
        None => unit_by_size(hashprices),
    }
}

fn stated_unit(name: &Name) -> Option<Per> {
    if name.has_any(&["th", "ths", "terahash"]) || name.joined() == COIN_METRICS_HASHPRICE {
        Some(Per::Th)
    } else {
        name.has_any(&["ph", "phs", "petahash"]).then_some(Per::Ph)
    }
}

/// The units are a factor of 1,000 apart, which is far more than hashprice has moved in recent years.
fn unit_by_size(hashprices: &Amounts) -> Result<Per, Problem> {
    match hashprices.iter().flatten().filter(|amount| **amount > 0).min() {
        Some(..SURELY_PER_TH) => Ok(Per::Th),
        Some(SURELY_PER_PH..) | None => Ok(Per::Ph),
        Some(_) => Err(Problem("its hashprice could be per PH/s or per TH/s. Give --per ph or --per th".to_owned())),
    }
}

fn from_parts([issuance, fees, hashrates, prices]: [Amounts; 4]) -> Amounts {
    let rows = issuance.into_iter().zip(fees).zip(hashrates).zip(prices);
    rows.map(|(((issued, fees), hashrate), price)| ((Wide::of(issued?) + fees?) * price? / hashrate?).get().ok())
        .collect()
}

fn per_petahash(amount: i128, per: Per) -> Result<Price, Overflow> {
    (Wide::of(amount) * if per == Per::Th { 1_000 } else { 1 } / AMOUNT_PER_BASE_UNIT).get()
}
