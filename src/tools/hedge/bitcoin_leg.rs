//! The sale of bitcoin, priced on Hyperliquid's perpetual.

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join};
use hashpower_core::hedge::{Plan, Ratio, Request};
use hashpower_core::{Overflow, Side, TimeInForce, Usdc, Wide};
use hashpower_hyperliquid::{Account, BitcoinBacking, Book, CoinPrice, Cross, Cushion, Fees, Market, Rate, Size};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use super::remainder::Uncovered;
use crate::read::hyperliquid;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

const HOURS_IN_A_YEAR: i128 = 365 * 24;
/// More than any book shows, for measuring its depth.
const ALL_THE_BIDS: Size = Size::new(-21_000_000 * Size::ONE.get());

/// What Hyperliquid said.
#[derive(Debug)]
pub(super) struct Hyperliquid {
    market: Market,
    book: Book,
    account: Option<Account>,
}

/// Funding is received, or paid if negative.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BitcoinLegReport {
    #[serde(skip)]
    pub sentences: String,
    short_btc: String,
    held_btc: String,
    /// For the executor's `place_order`. Null if there is nothing to trade now.
    order: Option<Order>,
    mark_usd: Dollars,
    /// The bids within the slippage.
    depth_btc: String,
    average_price_usd: Option<Dollars>,
    /// To sell it and to buy it back, at the base rate.
    fees_usd: Dollars,
    funding_percent_per_year: String,
    funding_usd: Dollars,
    rise_percent: String,
    /// On Hyperliquid, for the whole short.
    deposit_usd: Dollars,
    /// Of bitcoin, once the deposit is made.
    liquidation_price_usd: Option<Dollars>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Order {
    venue: &'static str,
    quantity_btc: String,
    price: Usdc,
    time_in_force: TimeInForce,
    reduce_only: bool,
}

/// The leg's figures, before they are put in words.
struct Priced<'a> {
    backing: BitcoinBacking<'a>,
    /// What stands in for all that is uncovered.
    wanted: Size,
    /// As much of it as the budget backs.
    short: Size,
    /// The part of the trade that the book takes now.
    order: Option<Size>,
    average: Option<CoinPrice>,
    fees: Usdc,
    deposit: Usdc,
    liquidation: Option<CoinPrice>,
}

impl Hyperliquid {
    /// A plan stands without it, so a failure is a warning and a null.
    pub(super) async fn read(cx: &Context, account: Option<Address>) -> Option<Self> {
        let account = OptionFuture::from(account.map(|account| hyperliquid::account(cx, account)));
        let (market, account) = join(hyperliquid::market(cx, Sharing::Shared), account).await;
        let read: ToolResult<_> =
            market.and_then(|(market, book)| Ok(Self { market, book, account: account.transpose()? }));
        let problem = match read {
            Ok(read) if !read.market.is_delisted => return Some(read),
            Ok(_) => "Hyperliquid no longer trades its bitcoin perpetual.".to_owned(),
            Err(error) => format!("{} {}", error.cause, error.fix),
        };
        cx.warn(format!("The bitcoin leg is not priced, and the rest of the plan stands. {problem}"));
        None
    }

    /// `None`, with a warning, if its figures are too large to compute with.
    pub(super) fn report(
        &self,
        cx: &Context,
        request: &Request,
        plan: &Plan,
        uncovered: &Uncovered,
    ) -> Option<BitcoinLegReport> {
        // An executor that serves this tool gives its own policy's.
        let cushion = cx.extension().copied().unwrap_or(Cushion::USUAL);
        let report =
            self.price(request, plan, uncovered, cushion).and_then(|priced| priced.report(&self.book, uncovered));
        report.inspect_err(|_| cx.warn("The bitcoin leg is not priced: Hyperliquid's figures are out of range.")).ok()
    }

    fn price(
        &self,
        request: &Request,
        plan: &Plan,
        uncovered: &Uncovered,
        cushion: Cushion,
    ) -> Result<Priced<'_>, Overflow> {
        let Market { tiers, mark, .. } = &self.market;
        let account = self.account.as_ref().map_or(Ok(Cross::default()), |account| account.cross(tiers))?;
        let backing =
            BitcoinBacking::new(&self.market, account, &uncovered.leg, request.rise, cushion, request.slippage_bps)?;
        let wanted = backing.lots_in(uncovered.leg.size()?);
        let short = match request.budget {
            Some(budget) => {
                let left = Wide::of(budget) - plan.collateral.advised - account.equity_at(*mark)?;
                backing.backed(wanted, (left / Usdc::DOLLAR * Usdc::DOLLAR).get()?)?
            }
            None => wanted,
        };

        let trade = backing.trade_to(short)?;
        let limit = backing.limit(trade.side())?;
        let walk = self.book.walk(trade, Some(limit))?;
        let is_large_enough = walk.filled.abs().value_at(limit)? >= Market::MINIMUM_VALUE || short.is_zero();
        // What the book does not take now is valued at the limit.
        let value = walk.value.checked_add(trade.checked_sub(walk.filled)?.abs().value_at(limit)?)?;
        let fee = Fees::BASE.taker.of(value)?;
        let deposit = backing.deposit(short)?;
        let funded = Cross { cash: account.cash.checked_add(deposit)?, ..account };
        Ok(Priced {
            backing,
            wanted,
            short,
            order: Some(walk.filled).filter(|size| !size.is_zero() && is_large_enough),
            average: walk.average,
            fees: fee.checked_add(Fees::BASE.taker.of(short.value_at(*mark)?)?)?,
            deposit,
            liquidation: funded.after_trade(trade, value, fee)?.liquidation_price(tiers)?,
        })
    }
}

impl Priced<'_> {
    fn report(&self, book: &Book, uncovered: &Uncovered) -> Result<BitcoinLegReport, Overflow> {
        let backing = &self.backing;
        let order = |size: Size| {
            Ok::<_, Overflow>(Order {
                venue: "hyperliquid",
                quantity_btc: size.to_string(),
                price: Usdc::new(backing.limit(size.side())?.get()),
                time_in_force: TimeInForce::Ioc,
                reduce_only: size.side() == Side::Buy,
            })
        };
        let yearly_rate = Ratio::between(Wide::of(backing.market.funding) * HOURS_IN_A_YEAR, Rate::ONE)?;
        let sentences = [Some(self.trade_sentence()?), self.budget_sentence(), self.holding_sentences(uncovered)?];
        Ok(BitcoinLegReport {
            sentences: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
            short_btc: self.short.to_string(),
            held_btc: backing.held().to_string(),
            order: self.order.map(order).transpose()?,
            mark_usd: backing.market.mark.into(),
            depth_btc: book.walk(ALL_THE_BIDS, Some(backing.limit(Side::Sell)?))?.filled.abs().to_string(),
            average_price_usd: self.average.map(Dollars::from),
            fees_usd: Dollars::in_cents(self.fees),
            funding_percent_per_year: yearly_rate.short_percent_text(),
            funding_usd: Dollars::in_cents(backing.funding(self.short)?),
            rise_percent: backing.rise.percent_text(),
            deposit_usd: self.deposit.into(),
            liquidation_price_usd: self.liquidation.map(|price| Dollars::in_cents(Usdc::new(price.get()))),
        })
    }

    fn trade_sentence(&self) -> Result<String, Overflow> {
        let trade = self.backing.trade_to(self.short)?;
        let amount = trade.abs();
        let whole = match (trade.side(), self.backing.held().is_zero()) {
            _ if trade.is_zero() => return Ok("There is no bitcoin to trade on Hyperliquid.".to_owned()),
            (Side::Sell, _) if self.backing.held() < Size::ZERO => format!(
                "For the rest, sell {amount} BTC on Hyperliquid, of which {} closes that account's long",
                self.backing.held().abs()
            ),
            (Side::Sell, true) => format!("For the rest, sell {amount} BTC on Hyperliquid"),
            (Side::Sell, false) => {
                format!("For the rest, sell {amount} BTC more on Hyperliquid, to be short {}", self.short)
            }
            (Side::Buy, _) => format!("Buy back {amount} BTC on Hyperliquid, unless it hedges other days"),
        };
        Ok(match self.order {
            Some(size) if size == trade => format!("{whole}."),
            Some(size) => format!("{whole}. Its book takes only {} now: plan again for more.", size.abs()),
            None if amount.value_at(self.backing.market.mark)? < Market::MINIMUM_VALUE => {
                format!("The {amount} BTC to trade on Hyperliquid is worth less than its smallest order.")
            }
            None => format!("{whole}. Its book takes none within the slippage now."),
        })
    }

    fn budget_sentence(&self) -> Option<String> {
        (self.short < self.wanted)
            .then(|| format!("What Hashpower leaves of the budget backs only {} of {} BTC.", self.short, self.wanted))
    }

    fn holding_sentences(&self, uncovered: &Uncovered) -> Result<Option<String>, Overflow> {
        let Some(liquidation) = self.liquidation.filter(|_| !self.short.is_zero()) else { return Ok(None) };
        let mark = self.backing.market.mark;
        let rise = Ratio::between(Wide::of(liquidation) - mark, mark)?.short_percent_text();
        let deposit = match self.deposit {
            Usdc::ZERO => "no further deposit".to_owned(),
            amount => format!("a deposit of {}", amount.dollars()),
        };
        Ok(Some(format!(
            "Buy the short back as you mine. {} That account shares no margin with Hashpower: with {deposit} there, it \
             is liquidated if bitcoin reaches {} (+{rise}%).",
            uncovered.caveat(),
            liquidation.dollars(),
        )))
    }
}
