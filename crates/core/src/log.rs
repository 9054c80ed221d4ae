//! An [`Event`] to a log and back.

use alloy_primitives::{Address, Log, LogData};
use alloy_sol_types::SolEvent;

use crate::abi::{IFutures, IPerps, IVault, IVenue};
use crate::{Contracts, Event, Market, Match, Order, OrderId, Overflow, Venue};

/// Encodes an event that both venues log, where the futures one adds `expirationAt`.
macro_rules! per_venue {
    ($market:expr, $event:ident { $($fields:tt)* }) => {
        match $market {
            Market::Perps => (Some(Venue::Perps), IPerps::$event { $($fields)* }.encode_log_data()),
            Market::Futures(expiry) => (
                Some(Venue::Futures),
                IFutures::$event { expirationAt: expiry.uint(), $($fields)* }.encode_log_data(),
            ),
        }
    };
}

/// Returns from the decoder if the log is such an event, from either venue.
macro_rules! decode_per_venue {
    ($data:expr, $event:ident, |$market:ident, $log:ident| $build:expr) => {
        if let Some($log) = read::<IPerps::$event>($data)? {
            let $market = Market::Perps;
            return Ok(Some($build));
        }
        if let Some($log) = read::<IFutures::$event>($data)? {
            let $market = Market::Futures($log.expirationAt.try_into()?);
            return Ok(Some($build));
        }
    };
}

impl Event {
    /// The log as the contract would write it.
    pub fn encode(&self, contracts: &Contracts) -> Log {
        let perps = Some(Venue::Perps);
        let futures = Some(Venue::Futures);
        let (venue, data) = match *self {
            Self::OrderCreated(Order { id, owner, market, price, quantity }) => per_venue!(
                market,
                OrderCreated { orderId: id.0, participant: owner, price: price.uint(), quantity: quantity.int() }
            ),
            Self::OrderUpdated { venue, id, owner, quantity } => {
                let event = IVenue::OrderUpdated { orderId: id.0, participant: owner, newQuantity: quantity.int() };
                (Some(venue), event.encode_log_data())
            }
            Self::OrderCancelled { venue, id, owner } => {
                (Some(venue), IVenue::OrderCancelled { orderId: id.0, participant: owner }.encode_log_data())
            }
            Self::OrderMatched(trade) => per_venue!(
                trade.market,
                OrderMatched {
                    makerOrderId: trade.maker_order.0,
                    maker: trade.maker,
                    taker: trade.taker,
                    tradePrice: trade.price.uint(),
                    takerQuantity: trade.quantity.int(),
                    makerFee: trade.maker_fee.int(),
                    takerFee: trade.taker_fee.int(),
                    makerNetQtyAfter: trade.maker_position.int(),
                    takerNetQtyAfter: trade.taker_position.int(),
                    makerEntryPriceAfter: trade.maker_entry.uint(),
                    takerEntryPriceAfter: trade.taker_entry.uint(),
                }
            ),
            Self::FundingUpdated { delta, index, time } => {
                let timestamp = time.uint();
                let event = IPerps::FundingUpdated { fundingRate: delta, cumulativeFundingPerUnit: index, timestamp };
                (perps, event.encode_log_data())
            }
            Self::FundingSettled { user, amount } => {
                (perps, IPerps::FundingSettled { user, amount: amount.int() }.encode_log_data())
            }
            Self::DriftSettled { user, amount } => {
                (perps, IPerps::DriftSettled { user, amount: amount.int() }.encode_log_data())
            }
            Self::OrderLiquidated { venue, id, user, liquidator, fee } => {
                let event = IVenue::OrderLiquidated { orderId: id.0, user, liquidator, fee: fee.uint() };
                (Some(venue), event.encode_log_data())
            }
            Self::PositionLiquidated { market, user, liquidator, closed, pnl, fee } => per_venue!(
                market,
                PositionLiquidated {
                    user,
                    liquidator,
                    closedQuantity: closed.int(),
                    pnl: pnl.int(),
                    liquidatorFee: fee.uint()
                }
            ),
            Self::BackstopAssigned { market, user, quantity, price } => {
                per_venue!(market, BackstopAssigned { user, quantity: quantity.int(), price: price.uint() })
            }
            Self::PositionSettled { expiry, user, closed, pnl, price, settled_by } => {
                let event = IFutures::PositionSettled {
                    user,
                    expirationAt: expiry.uint(),
                    closedQuantity: closed.int(),
                    pnl: pnl.int(),
                    settlementPrice: price.uint(),
                    settledBy: settled_by,
                };
                (futures, event.encode_log_data())
            }
            Self::SettlementPriceRecorded { expiry, price, recorded_by } => {
                let event = IFutures::SettlementPriceRecorded {
                    expirationAt: expiry.uint(),
                    price: price.uint(),
                    recordedBy: recorded_by,
                };
                (futures, event.encode_log_data())
            }
            Self::Deposited { user, amount, sender } => {
                (None, IVault::Deposited { user, amount: amount.uint(), sender }.encode_log_data())
            }
            Self::Withdrawn { user, amount, recipient } => {
                (None, IVault::Withdrawn { user, amount: amount.uint(), recipient }.encode_log_data())
            }
            Self::BadDebt { payer, receiver: None, amount, venue } => {
                (contracts.venue_at(venue), IVenue::BadDebt { user: payer, amount: amount.uint() }.encode_log_data())
            }
            Self::BadDebt { payer, receiver: Some(receiver), amount, venue } => {
                (None, IVault::BadDebt { payer, receiver, amount: amount.uint(), venue }.encode_log_data())
            }
        };
        Log { address: venue.map_or(contracts.vault, |venue| contracts.venue(venue)), data }
    }

    /// Reads a log, giving `None` for one that is not an [`Event`] of these contracts.
    pub fn decode(contracts: &Contracts, log: &Log) -> Result<Option<Self>, MalformedLog> {
        match contracts.venue_at(log.address) {
            Some(venue) => decode_venue(venue, log.address, &log.data),
            None if log.address == contracts.vault => decode_vault(&log.data),
            None => Ok(None),
        }
    }
}

/// A log that has a known event's topic and not its shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a log of the exchange could not be decoded")]
pub struct MalformedLog;

impl From<Overflow> for MalformedLog {
    fn from(_: Overflow) -> Self {
        Self
    }
}

fn decode_venue(venue: Venue, address: Address, data: &LogData) -> Result<Option<Event>, MalformedLog> {
    decode_per_venue!(data, OrderCreated, |market, log| Event::OrderCreated(Order {
        id: OrderId(log.orderId),
        owner: log.participant,
        market,
        price: log.price.try_into()?,
        quantity: log.quantity.try_into()?,
    }));
    decode_per_venue!(data, OrderMatched, |market, log| Event::OrderMatched(Match {
        market,
        maker_order: OrderId(log.makerOrderId),
        maker: log.maker,
        taker: log.taker,
        price: log.tradePrice.try_into()?,
        quantity: log.takerQuantity.try_into()?,
        maker_fee: log.makerFee.try_into()?,
        taker_fee: log.takerFee.try_into()?,
        maker_position: log.makerNetQtyAfter.try_into()?,
        taker_position: log.takerNetQtyAfter.try_into()?,
        maker_entry: log.makerEntryPriceAfter.try_into()?,
        taker_entry: log.takerEntryPriceAfter.try_into()?,
    }));
    decode_per_venue!(data, PositionLiquidated, |market, log| Event::PositionLiquidated {
        market,
        user: log.user,
        liquidator: log.liquidator,
        closed: log.closedQuantity.try_into()?,
        pnl: log.pnl.try_into()?,
        fee: log.liquidatorFee.try_into()?,
    });
    decode_per_venue!(data, BackstopAssigned, |market, log| Event::BackstopAssigned {
        market,
        user: log.user,
        quantity: log.quantity.try_into()?,
        price: log.price.try_into()?,
    });
    Ok(Some(if let Some(log) = read::<IVenue::OrderUpdated>(data)? {
        let quantity = log.newQuantity.try_into()?;
        Event::OrderUpdated { venue, id: OrderId(log.orderId), owner: log.participant, quantity }
    } else if let Some(log) = read::<IVenue::OrderCancelled>(data)? {
        Event::OrderCancelled { venue, id: OrderId(log.orderId), owner: log.participant }
    } else if let Some(log) = read::<IVenue::OrderLiquidated>(data)? {
        let fee = log.fee.try_into()?;
        Event::OrderLiquidated { venue, id: OrderId(log.orderId), user: log.user, liquidator: log.liquidator, fee }
    } else if let Some(log) = read::<IVenue::BadDebt>(data)? {
        Event::BadDebt { payer: log.user, receiver: None, amount: log.amount.try_into()?, venue: address }
    } else if let Some(log) = read::<IPerps::FundingUpdated>(data)? {
        let time = log.timestamp.try_into()?;
        Event::FundingUpdated { delta: log.fundingRate, index: log.cumulativeFundingPerUnit, time }
    } else if let Some(log) = read::<IPerps::FundingSettled>(data)? {
        Event::FundingSettled { user: log.user, amount: log.amount.try_into()? }
    } else if let Some(log) = read::<IPerps::DriftSettled>(data)? {
        Event::DriftSettled { user: log.user, amount: log.amount.try_into()? }
    } else if let Some(log) = read::<IFutures::PositionSettled>(data)? {
        Event::PositionSettled {
            expiry: log.expirationAt.try_into()?,
            user: log.user,
            closed: log.closedQuantity.try_into()?,
            pnl: log.pnl.try_into()?,
            price: log.settlementPrice.try_into()?,
            settled_by: log.settledBy,
        }
    } else if let Some(log) = read::<IFutures::SettlementPriceRecorded>(data)? {
        let expiry = log.expirationAt.try_into()?;
        Event::SettlementPriceRecorded { expiry, price: log.price.try_into()?, recorded_by: log.recordedBy }
    } else {
        return Ok(None);
    }))
}

fn decode_vault(data: &LogData) -> Result<Option<Event>, MalformedLog> {
    Ok(Some(if let Some(log) = read::<IVault::Deposited>(data)? {
        Event::Deposited { user: log.user, amount: log.amount.try_into()?, sender: log.sender }
    } else if let Some(log) = read::<IVault::Withdrawn>(data)? {
        Event::Withdrawn { user: log.user, amount: log.amount.try_into()?, recipient: log.recipient }
    } else if let Some(log) = read::<IVault::BadDebt>(data)? {
        Event::BadDebt {
            payer: log.payer,
            receiver: Some(log.receiver),
            amount: log.amount.try_into()?,
            venue: log.venue,
        }
    } else {
        return Ok(None);
    }))
}

fn read<E: SolEvent>(data: &LogData) -> Result<Option<E>, MalformedLog> {
    let matches = data.topics().first() == Some(&E::SIGNATURE_HASH);
    matches.then(|| E::decode_log_data(data).map_err(|_| MalformedLog)).transpose()
}
