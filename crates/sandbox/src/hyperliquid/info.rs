//! `/info`: what it can be asked, what each question weighs, and the answers.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc, Wide};
use hashpower_hyperliquid::{Book, COIN, CoinPrice, Fees, Millis, OrderRef, Size, initial_margin};
use serde::Deserialize;
use serde_json::{Value, json};

use super::account::Order;
use super::history::{Fill, Funding, Happening};
use super::matching::rank;
use super::terms::{DAY_MS, GRID, HOUR_MS};
use super::upkeep::next_hour;
use super::venue::Venue;
use super::wire::{self, dollars, number};

/// The assets before bitcoin in the list, with their lots' decimals. They are not traded here.
const OTHER_ASSETS: [(&str, u8); 3] = [("SOL", 2), ("APT", 2), ("ATOM", 2)];
const MARGIN_TABLE: u32 = 56;

const PAGE: usize = 500;
const PAGE_OF_FILLS: usize = 2_000;
const ENDED_ORDERS_KEPT: usize = 2_000;
/// Funding from before this many whole days ago is merged by day.
const HOURLY_FUNDING_DAYS: u64 = 7;
/// How far back the market's own funding goes.
const FUNDING_HISTORY_MS: u64 = 365 * DAY_MS;
const ITEMS_PER_WEIGHT: usize = 20;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Question {
    Meta {},
    SpotMeta {},
    MetaAndAssetCtxs {},
    AllMids {},
    ExchangeStatus {},
    L2Book { coin: String },
    FundingHistory { coin: String, start_time: Millis, end_time: Option<Millis> },
    CandleSnapshot { req: CandleRequest },
    ClearinghouseState { user: Address },
    SpotClearinghouseState { user: Address },
    ActiveAssetData { user: Address, coin: String },
    OpenOrders { user: Address },
    FrontendOpenOrders { user: Address },
    OrderStatus { user: Address, oid: OrderRef },
    HistoricalOrders { user: Address },
    UserFills { user: Address },
    UserFillsByTime(Period),
    UserFunding(Period),
    UserNonFundingLedgerUpdates(Period),
    ExtraAgents { user: Address },
    UserRole { user: Address },
    UserAbstraction { user: Address },
    UserFees {},
    UserRateLimit { user: Address },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Period {
    user: Address,
    #[serde(default)]
    start_time: Millis,
    end_time: Option<Millis>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CandleRequest {
    coin: String,
    #[expect(dead_code, reason = "parsing it refuses every other interval")]
    interval: Interval,
    start_time: Millis,
    end_time: Option<Millis>,
}

#[derive(Debug, Deserialize)]
enum Interval {
    #[serde(rename = "1d")]
    Day,
}

impl Period {
    fn holds(&self, time: Millis) -> bool {
        time >= self.start_time && self.end_time.is_none_or(|end| time <= end)
    }
}

impl Question {
    pub(super) fn weight(&self) -> u32 {
        match self {
            Self::L2Book { .. }
            | Self::AllMids {}
            | Self::ClearinghouseState { .. }
            | Self::OrderStatus { .. }
            | Self::SpotClearinghouseState { .. }
            | Self::ExchangeStatus {} => 2,
            Self::UserRole { .. } => 60,
            _ => 20,
        }
    }

    /// What a history weighs on top, by the length of its answer.
    pub(super) fn weight_of(&self, answer: &Value) -> u32 {
        let items_per_weight = match self {
            Self::CandleSnapshot { .. } => 3 * ITEMS_PER_WEIGHT,
            Self::FundingHistory { .. }
            | Self::HistoricalOrders { .. }
            | Self::UserFills { .. }
            | Self::UserFillsByTime(_)
            | Self::UserFunding(_)
            | Self::UserNonFundingLedgerUpdates(_) => ITEMS_PER_WEIGHT,
            _ => return 0,
        };
        u32::try_from(answer.as_array().map_or(0, Vec::len) / items_per_weight).unwrap_or(u32::MAX)
    }
}

impl Venue {
    /// A question about another coin gets null.
    pub(super) fn info(&self, question: &Question) -> Result<Value, Overflow> {
        use Question::*;
        Ok(match question {
            L2Book { coin }
            | FundingHistory { coin, .. }
            | ActiveAssetData { coin, .. }
            | CandleSnapshot { req: CandleRequest { coin, .. } }
                if coin != COIN =>
            {
                Value::Null
            }
            Meta {} => self.meta(),
            SpotMeta {} => json!({ "universe": [], "tokens": [{
                "name": "USDC", "szDecimals": 8, "weiDecimals": 8, "index": 0, "isCanonical": true,
                "tokenId": "0x00000000000000000000000000000000", "evmContract": null, "fullName": null,
            }] }),
            MetaAndAssetCtxs {} => json!([self.meta(), self.asset_contexts()?]),
            AllMids {} => json!({ COIN: number(self.mid().unwrap_or(self.mark())) }),
            ExchangeStatus {} => json!({ "specialStatuses": null, "time": self.now }),
            L2Book { .. } => {
                json!({ "coin": COIN, "time": self.now, "levels": [self.levels(Side::Buy)?, self.levels(Side::Sell)?] })
            }
            FundingHistory { start_time, end_time, .. } => self.funding_history(*start_time, *end_time),
            CandleSnapshot { req } => self.candles(req),
            ClearinghouseState { user } => self.perps_state(*user)?,
            SpotClearinghouseState { user } => self.spot_state(*user)?,
            ActiveAssetData { user, .. } => self.room_to_trade(*user)?,
            OpenOrders { user } => self.account(*user).orders.iter().rev().map(wire::brief_order).collect(),
            FrontendOpenOrders { user } => self.account(*user).orders.iter().rev().map(wire::order).collect(),
            OrderStatus { user, oid } => self.order_status(*user, *oid),
            HistoricalOrders { user } => self.orders_of(*user).take(ENDED_ORDERS_KEPT).map(order_record).collect(),
            UserFills { user } => self
                .fills_of(*user)
                .into_iter()
                .take(PAGE_OF_FILLS)
                .map(|(time, fill)| wire::fill(time, fill))
                .collect(),
            UserFillsByTime(period) => {
                let fills = self.fills_of(period.user).into_iter().rev().filter(|(time, _)| period.holds(*time));
                fills.take(PAGE_OF_FILLS).map(|(time, fill)| wire::fill(time, fill)).collect()
            }
            UserFunding(period) => self.funding_payments(period)?,
            UserNonFundingLedgerUpdates(period) => {
                let records = self.records_of(period.user).filter(|(_, record)| period.holds(record.time));
                records.filter_map(|(place, it)| wire::ledger_entry(place, it.time, &it.what)).take(PAGE).collect()
            }
            ExtraAgents { user } => {
                let named = self.account(*user).api_wallets.iter().filter(|wallet| !wallet.name.is_empty());
                named
                    .map(|it| json!({ "name": it.name, "address": it.address, "validUntil": it.valid_until }))
                    .collect()
            }
            UserRole { user } => match self.approver_of(*user) {
                Some(account) => json!({ "role": "agent", "data": { "user": account } }),
                None => json!({ "role": if self.state.accounts.contains_key(user) { "user" } else { "missing" } }),
            },
            UserAbstraction { user } => json!(self.account(*user).mode),
            UserFees {} => {
                let Fees { taker, maker } = Fees::BASE;
                json!({ "dailyUserVlm": [], "feeSchedule": { "cross": taker, "add": maker },
                    "userCrossRate": taker, "userAddRate": maker, "activeReferralDiscount": "0.0" })
            }
            UserRateLimit { user } => {
                let account = self.account(*user);
                json!({ "cumVlm": dollars(account.volume), "nRequestsUsed": account.requests,
                    "nRequestsCap": account.allowance(), "nRequestsSurplus": 0 })
            }
        })
    }

    fn meta(&self) -> Value {
        let others = OTHER_ASSETS.map(|(name, decimals)| {
            json!({ "name": name, "szDecimals": decimals, "maxLeverage": 10, "marginTableId": 10, "isDelisted": true })
        });
        let most = self.tiers.max_leverage(Usdc::ZERO);
        let bitcoin = json!({ "name": COIN, "szDecimals": 5, "maxLeverage": most, "marginTableId": MARGIN_TABLE });
        let tiers = self.tiers.tiers().iter();
        let tiers =
            tiers.map(|tier| json!({ "lowerBound": dollars(tier.lower_bound), "maxLeverage": tier.max_leverage }));
        json!({
            "universe": Value::from_iter(others.into_iter().chain([bitcoin])),
            "marginTables": [[MARGIN_TABLE, { "description": "tiered 40x", "marginTiers": Value::from_iter(tiers) }]],
            "collateralToken": 0,
        })
    }

    fn asset_contexts(&self) -> Result<Value, Overflow> {
        let idle = json!({ "funding": "0.0", "openInterest": "0.0", "prevDayPx": "1.0", "dayNtlVlm": "0.0",
            "premium": null, "oraclePx": "1.0", "markPx": "1.0", "midPx": null, "impactPxs": null, "dayBaseVlm": "0.0" });
        let held: Size =
            self.state.accounts.values().map(|account| Wide::of(account.size.abs())).sum::<Wide>().get()?;
        let touch = self.best_price(Side::Buy).zip(self.best_price(Side::Sell));
        let bitcoin = json!({
            "funding": number(self.funding_at(next_hour(self.now))),
            "openInterest": number(held),
            "prevDayPx": number(self.state.today.map_or(self.mark(), |today| today.open)),
            "dayNtlVlm": "0.0",
            "premium": "0.0",
            "oraclePx": number(self.mark()),
            "markPx": number(self.mark()),
            "midPx": self.mid().map(number),
            "impactPxs": touch.map(|(bid, ask)| [number(bid), number(ask)]),
            "dayBaseVlm": "0.0",
        });
        Ok(std::iter::repeat_n(idle, OTHER_ASSETS.len()).chain([bitcoin]).collect())
    }

    fn mid(&self) -> Option<CoinPrice> {
        Some(CoinPrice::new(self.best_price(Side::Buy)?.get().midpoint(self.best_price(Side::Sell)?.get())))
    }

    fn levels(&self, side: Side) -> Result<Value, Overflow> {
        let resting = self.resting(side).map(|(_, order)| (order.request.price, order.left));
        let mut levels = BTreeMap::<i128, (CoinPrice, Size, u32)>::new();
        for (price, size) in self.maker.levels(side).take(Book::LEVELS_SHOWN).chain(resting) {
            let (_, total, orders) = levels.entry(rank(side, price)).or_insert((price, Size::ZERO, 0));
            *total = total.checked_add(size)?;
            *orders += 1;
        }
        let shown = levels.into_values().take(Book::LEVELS_SHOWN);
        Ok(shown.map(|(price, size, orders)| json!({ "px": number(price), "sz": number(size), "n": orders })).collect())
    }

    fn funding_history(&self, start: Millis, end: Option<Millis>) -> Value {
        let start = start.0.max(self.now.0.saturating_sub(FUNDING_HISTORY_MS));
        let first = next_hour(Millis(start.saturating_sub(1)));
        let hours = (first.0..=end.map_or(self.now, |end| end.min(self.now)).0).step_by(HOUR_MS as usize).map(Millis);
        let row = |time| json!({ "coin": COIN, "fundingRate": number(self.funding_at(time)), "premium": "0.0", "time": time });
        hours.take(PAGE).map(row).collect()
    }

    fn candles(&self, request: &CandleRequest) -> Value {
        let past = self.history.iter().filter_map(|record| match &record.what {
            Happening::Day(candle) => Some(candle),
            _ => None,
        });
        let days = past.chain(&self.state.today).filter(|candle| {
            candle.start.plus(DAY_MS) > request.start_time && request.end_time.is_none_or(|end| candle.start <= end)
        });
        days.map(wire::candle).collect()
    }

    fn perps_state(&self, address: Address) -> Result<Value, Overflow> {
        let account = self.account(address);
        let mark = self.mark();
        let value = account.size.value_at(mark)?;
        let margin = initial_margin(account.size, mark, account.leverage)?;
        // A unified account's figures here cover only what its position has drawn from the spot balance.
        let is_unified = account.mode.is_unified();
        let equity = if is_unified { margin } else { account.equity(mark)? };
        let summary = json!({
            "accountValue": dollars(equity),
            "totalNtlPos": dollars(value.abs()),
            "totalRawUsd": dollars(equity.checked_sub(value)?),
            "totalMarginUsed": dollars(margin),
        });
        let position = (!account.size.is_zero()).then(|| self.position(address, value, margin)).transpose()?;
        Ok(json!({
            "marginSummary": summary,
            "crossMarginSummary": summary,
            "crossMaintenanceMarginUsed": dollars(self.maintenance(address)?),
            "withdrawable": dollars(if is_unified { Usdc::ZERO } else { account.withdrawable(mark)? }),
            "assetPositions": Value::from_iter(position),
            "time": self.now,
        }))
    }

    fn position(&self, address: Address, value: Usdc, margin: Usdc) -> Result<Value, Overflow> {
        let account = self.account(address);
        let gain = value.checked_sub(account.cost)?;
        let return_on_equity = Wide::of(gain) * account.leverage * Usdc::DOLLAR / account.cost.abs().max(Usdc::new(1));
        let paid = account.funding_paid;
        Ok(json!({ "type": "oneWay", "position": {
            "coin": COIN,
            "szi": number(account.size),
            "leverage": { "type": "cross", "value": account.leverage },
            "entryPx": wire::rounded_price(CoinPrice::average(account.cost, account.size)?),
            "positionValue": dollars(value.abs()),
            "unrealizedPnl": dollars(gain),
            "returnOnEquity": dollars(return_on_equity.get()?),
            "liquidationPx": account.cross().liquidation_price(&self.tiers)?.map(number),
            "marginUsed": dollars(margin),
            "maxLeverage": self.tiers.max_leverage(Usdc::ZERO),
            "cumFunding": {
                "allTime": dollars(paid.all_time),
                "sinceOpen": dollars(paid.since_open),
                "sinceChange": dollars(paid.since_change),
            },
        } }))
    }

    fn spot_state(&self, address: Address) -> Result<Value, Overflow> {
        let account = self.account(address);
        if !account.mode.is_unified() {
            return Ok(json!({ "balances": [] }));
        }
        let equity = account.equity(self.mark())?;
        let held = dollars(account.margin_held(self.mark())?);
        let cushion = (Wide::of(equity) - self.maintenance(address)?).positive_part().get()?;
        Ok(json!({
            "balances": [{ "coin": "USDC", "token": 0, "total": dollars(equity), "hold": held, "entryNtl": "0.0" }],
            "tokenToAvailableAfterMaintenance": [[0, dollars(cushion)]],
        }))
    }

    fn room_to_trade(&self, address: Address) -> Result<Value, Overflow> {
        let account = self.account(address);
        let mark = self.mark();
        let largest = Wide::of(account.equity(mark)?) * account.leverage * Size::ONE / mark;
        let room =
            |side| (largest - account.reach(side)?).positive_part().get().map(|size| GRID.size_toward_zero(size));
        let sizes = [room(Side::Buy)?, room(Side::Sell)?];
        let margins: Result<Vec<_>, _> =
            sizes.iter().map(|size| initial_margin(*size, mark, account.leverage)).collect();
        Ok(json!({
            "user": address,
            "coin": COIN,
            "leverage": { "type": "cross", "value": account.leverage },
            "maxTradeSzs": sizes.map(number),
            "availableToTrade": Value::from_iter(margins?.into_iter().map(dollars)),
            "markPx": number(mark),
        }))
    }

    /// The open orders and those still remembered, newest first, each with its status and since when.
    fn orders_of(&self, address: Address) -> impl Iterator<Item = (&Order, Value, Millis)> {
        let open = self.account(address).orders.iter().rev().map(|order| (order, json!("open"), order.placed_at));
        let ended = self.records_of(address).rev().filter_map(|(_, record)| match &record.what {
            Happening::Ended(order, ending) => Some((order, json!(ending), record.time)),
            _ => None,
        });
        open.chain(ended.take(ENDED_ORDERS_KEPT))
    }

    fn order_status(&self, address: Address, id: OrderRef) -> Value {
        let found = self.orders_of(address).find(|(order, ..)| match id {
            OrderRef::Venue(oid) => order.oid == oid,
            OrderRef::Client(cloid) => order.request.cloid == Some(cloid),
        });
        found.map_or_else(
            || json!({ "status": "unknownOid" }),
            |it| json!({ "status": "order", "order": order_record(it) }),
        )
    }

    /// Those still kept, newest first.
    fn fills_of(&self, address: Address) -> Vec<(Millis, &Fill)> {
        let fills = self.records_of(address).rev().filter_map(|(_, record)| match &record.what {
            Happening::Fill(fill) => Some((record.time, fill)),
            _ => None,
        });
        fills.take(hashpower_hyperliquid::Fill::KEPT).collect()
    }

    fn funding_payments(&self, period: &Period) -> Result<Value, Overflow> {
        let hourly_from = (self.now.0 / DAY_MS).saturating_sub(HOURLY_FUNDING_DAYS) * DAY_MS;
        let dated = |time: Millis| if time.0 < hourly_from { Millis(time.0 - time.0 % DAY_MS) } else { time };
        let hours = self.records_of(period.user).filter_map(|(_, record)| match record.what {
            Happening::Funding(funding) => Some((dated(record.time), funding)),
            _ => None,
        });
        let hours = Vec::from_iter(hours.filter(|(time, _)| period.holds(*time)));
        let entries = hours.chunk_by(|one, next| one.0 == next.0).take(PAGE).map(|hours| {
            let time = hours.first().map(|(time, _)| *time).unwrap_or_default();
            let sum = |part: fn(&Funding) -> Wide| hours.iter().map(|(_, funding)| part(funding)).sum::<Wide>();
            let count = hours.len() as u64;
            let funding = Funding {
                size: (sum(|hour| hour.size.into()) / count).get()?,
                rate: (sum(|hour| hour.rate.into()) / count).get()?,
                received: sum(|hour| hour.received.into()).get()?,
            };
            Ok(wire::funding(time, &funding, (time.0 < hourly_from).then_some(hours.len())))
        });
        entries.collect()
    }
}

fn order_record((order, status, since): (&Order, Value, Millis)) -> Value {
    json!({ "order": wire::order(order), "status": status, "statusTimestamp": since })
}
