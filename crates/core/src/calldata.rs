//! An [`Action`] to calldata and back.

use alloy_primitives::{Address, B256, Bytes, I256, U256};
use alloy_sol_types::SolCall;

use crate::abi::{FuturesIntent, IFutures, IPerps, IToken, IVault, IVenue, PerpsIntent, ReduceIntent};
use crate::{Action, Contracts, Expiry, Intent, Market, OrderId, Price, Quantity, Reduction, TimeInForce, Usdc, Venue};

impl Action {
    /// The contract to call.
    pub fn to(&self, contracts: &Contracts) -> Address {
        match self {
            Self::Approve { .. } => contracts.token,
            _ => self.venue().map_or(contracts.vault, |venue| contracts.venue(venue)),
        }
    }

    /// The transaction's data. A settlement of one position is encoded as `settlePosition`.
    pub fn calldata(&self, contracts: &Contracts) -> Bytes {
        let perps = || self.intents().iter().map(perps_intent).collect();
        let futures = || self.intents().iter().map(futures_intent).collect();
        let data = match *self {
            Self::Approve { amount } => IToken::approveCall::new((contracts.vault, amount.uint())).abi_encode(),
            Self::Deposit { amount } => IVault::depositCall { amount: amount.uint() }.abi_encode(),
            Self::Withdraw { amount } => IVault::withdrawCall { amount: amount.uint() }.abi_encode(),
            Self::Place(ref intent) => match intent.market {
                Market::Perps => IPerps::createOrderCall::new(perps_intent(intent).into()).abi_encode(),
                Market::Futures(_) => IFutures::createOrderCall::new(futures_intent(intent).into()).abi_encode(),
            },
            Self::PlaceBatch { venue: Venue::Perps, .. } => IPerps::createOrdersCall { intents: perps() }.abi_encode(),
            Self::PlaceBatch { .. } => IFutures::createOrdersCall { intents: futures() }.abi_encode(),
            Self::Update { venue, ref cancels, ref reductions, .. } => {
                let cancels = words(cancels);
                let reduces = reductions.iter().map(reduce_intent).collect();
                match venue {
                    Venue::Perps => IPerps::updateOrdersCall::new((cancels, reduces, perps())).abi_encode(),
                    Venue::Futures => IFutures::updateOrdersCall::new((cancels, reduces, futures())).abi_encode(),
                }
            }
            Self::Cancel { id, .. } => IVenue::cancelOrderCall { orderId: id.0 }.abi_encode(),
            Self::Reduce { ref reduction, .. } => {
                IVenue::reduceOrderSizeCall::new(reduce_intent(reduction).into()).abi_encode()
            }
            Self::UpdateFunding => IPerps::updateFundingCall.abi_encode(),
            Self::RemoveOutdated { ref ids } => IFutures::removeOutdatedOrdersCall::new((words(ids),)).abi_encode(),
            Self::RecordSettlementPrice { expiry } => {
                IFutures::recordSettlementPriceCall::new((expiry.uint(),)).abi_encode()
            }
            Self::Settle { ref positions } => match positions.as_slice() {
                [(user, expiry)] => IFutures::settlePositionCall::new((*user, expiry.uint())).abi_encode(),
                _ => {
                    let lists = positions.iter().map(|(user, expiry)| (*user, expiry.uint())).unzip();
                    IFutures::settlePositionsCall::new(lists).abi_encode()
                }
            },
            Self::LiquidateOrder { user, id, .. } => IVenue::liquidateOrderCall::new((user, id.0)).abi_encode(),
            Self::LiquidateOrders { user, ref ids, .. } => {
                IVenue::liquidateOrdersCall::new((user, words(ids))).abi_encode()
            }
            Self::LiquidatePosition { market: Market::Perps, user, size } => {
                IPerps::liquidatePositionCall::new((user, size.uint())).abi_encode()
            }
            Self::LiquidatePosition { market: Market::Futures(expiry), user, size } => {
                IFutures::liquidatePositionCall::new((user, expiry.uint(), size.uint())).abi_encode()
            }
            Self::LiquidatePositions { user, ref legs } => {
                let (expiries, sizes) = legs.iter().map(|(expiry, size)| (expiry.uint(), size.uint())).unzip();
                IFutures::liquidatePositionsCall::new((user, expiries, sizes)).abi_encode()
            }
        };
        data.into()
    }

    /// Reads a transaction, or gives `None` if it is not an action or its arguments are malformed.
    ///
    /// A number too large for its unit saturates, so that the action fails as the contract would fail it.
    ///
    /// ```
    /// # use hashpower_core::{Action, Contracts, Usdc};
    /// let contracts = Contracts::MAINNET;
    /// let deposit = Action::Deposit { amount: Usdc::new(25_000_000) };
    /// assert_eq!(Action::decode(&contracts, contracts.vault, &deposit.calldata(&contracts)), Some(deposit));
    /// ```
    pub fn decode(contracts: &Contracts, to: Address, data: &[u8]) -> Option<Self> {
        if let Some(venue) = contracts.venue_at(to) {
            return decode_shared(venue, data).or_else(|| match venue {
                Venue::Perps => decode_perps(data),
                Venue::Futures => decode_futures(data),
            });
        }
        if to == contracts.token {
            let call = read::<IToken::approveCall>(data).filter(|call| call.spender == contracts.vault)?;
            return Some(Self::Approve { amount: Usdc::saturating_from(call.value) });
        }
        if to != contracts.vault {
            None
        } else if let Some(call) = read::<IVault::depositCall>(data) {
            Some(Self::Deposit { amount: Usdc::saturating_from(call.amount) })
        } else {
            read::<IVault::withdrawCall>(data).map(|call| Self::Withdraw { amount: Usdc::saturating_from(call.amount) })
        }
    }
}

fn decode_shared(venue: Venue, data: &[u8]) -> Option<Action> {
    if let Some(call) = read::<IVenue::cancelOrderCall>(data) {
        Some(Action::Cancel { venue, id: OrderId(call.orderId) })
    } else if let Some(call) = read::<IVenue::reduceOrderSizeCall>(data) {
        Some(Action::Reduce { venue, reduction: reduction(call.orderId, call.newQuantity) })
    } else if let Some(call) = read::<IVenue::liquidateOrderCall>(data) {
        Some(Action::LiquidateOrder { venue, user: call.user, id: OrderId(call.orderId) })
    } else {
        let call = read::<IVenue::liquidateOrdersCall>(data)?;
        Some(Action::LiquidateOrders { venue, user: call.user, ids: ids(call.orderIds) })
    }
}

fn decode_perps(data: &[u8]) -> Option<Action> {
    let intents = |list: Vec<PerpsIntent>| -> Option<Vec<Intent>> {
        list.iter().map(|leg| intent(Market::Perps, leg.price, leg.quantity, leg.timeInForce)).collect()
    };
    if let Some(call) = read::<IPerps::createOrderCall>(data) {
        intent(Market::Perps, call.price, call.quantity, call.timeInForce).map(Action::Place)
    } else if let Some(call) = read::<IPerps::createOrdersCall>(data) {
        Some(Action::PlaceBatch { venue: Venue::Perps, intents: intents(call.intents)? })
    } else if let Some(call) = read::<IPerps::updateOrdersCall>(data) {
        Some(update(Venue::Perps, call.cancelIds, &call.reduces, intents(call.intents)?))
    } else if let Some(call) = read::<IPerps::liquidatePositionCall>(data) {
        let size = Quantity::saturating_from(call.closeQty);
        Some(Action::LiquidatePosition { market: Market::Perps, user: call.user, size })
    } else {
        read::<IPerps::updateFundingCall>(data).map(|_| Action::UpdateFunding)
    }
}

fn decode_futures(data: &[u8]) -> Option<Action> {
    let market = |date| Market::Futures(Expiry::saturating_from(date));
    let intents = |list: Vec<FuturesIntent>| -> Option<Vec<Intent>> {
        list.iter().map(|leg| intent(market(leg.expirationAt), leg.price, leg.quantity, leg.timeInForce)).collect()
    };
    if let Some(call) = read::<IFutures::createOrderCall>(data) {
        intent(market(call.expirationAt), call.price, call.quantity, call.timeInForce).map(Action::Place)
    } else if let Some(call) = read::<IFutures::createOrdersCall>(data) {
        Some(Action::PlaceBatch { venue: Venue::Futures, intents: intents(call.intents)? })
    } else if let Some(call) = read::<IFutures::updateOrdersCall>(data) {
        Some(update(Venue::Futures, call.cancelIds, &call.reduces, intents(call.intents)?))
    } else if let Some(call) = read::<IFutures::removeOutdatedOrdersCall>(data) {
        Some(Action::RemoveOutdated { ids: ids(call.orderIds) })
    } else if let Some(call) = read::<IFutures::recordSettlementPriceCall>(data) {
        Some(Action::RecordSettlementPrice { expiry: Expiry::saturating_from(call.expirationAt) })
    } else if let Some(call) = read::<IFutures::settlePositionCall>(data) {
        Some(Action::Settle { positions: vec![(call.user, Expiry::saturating_from(call.expirationAt))] })
    } else if let Some(call) = read::<IFutures::settlePositionsCall>(data) {
        let positions = pairs(call.users, call.expirationAts, |user, date| (user, Expiry::saturating_from(date)))?;
        Some(Action::Settle { positions })
    } else if let Some(call) = read::<IFutures::liquidatePositionCall>(data) {
        let size = Quantity::saturating_from(call.closeQty);
        Some(Action::LiquidatePosition { market: market(call.expirationAt), user: call.user, size })
    } else {
        let call = read::<IFutures::liquidatePositionsCall>(data)?;
        let leg = |date, size| (Expiry::saturating_from(date), Quantity::saturating_from(size));
        Some(Action::LiquidatePositions { user: call.user, legs: pairs(call.expirationAts, call.closeQtys, leg)? })
    }
}

fn read<C: SolCall>(data: &[u8]) -> Option<C> {
    C::abi_decode_raw_validate(data.strip_prefix(&C::SELECTOR)?).ok()
}

fn pairs<A, B, T>(left: Vec<A>, right: Vec<B>, pair: impl Fn(A, B) -> T) -> Option<Vec<T>> {
    (left.len() == right.len()).then(|| left.into_iter().zip(right).map(|(left, right)| pair(left, right)).collect())
}

fn intent(market: Market, price: U256, quantity: I256, time_in_force: u8) -> Option<Intent> {
    Some(Intent {
        market,
        price: Price::saturating_from(price),
        quantity: Quantity::saturating_from_signed(quantity),
        time_in_force: TimeInForce::from_code(time_in_force)?,
    })
}

fn reduction(id: B256, quantity: I256) -> Reduction {
    Reduction { id: OrderId(id), quantity: Quantity::saturating_from_signed(quantity) }
}

fn update(venue: Venue, cancels: Vec<B256>, reduces: &[ReduceIntent], intents: Vec<Intent>) -> Action {
    let reductions = reduces.iter().map(|reduce| reduction(reduce.orderId, reduce.newQuantity)).collect();
    Action::Update { venue, cancels: ids(cancels), reductions, intents }
}

fn ids(words: Vec<B256>) -> Vec<OrderId> {
    words.into_iter().map(OrderId).collect()
}

fn words(ids: &[OrderId]) -> Vec<B256> {
    ids.iter().map(|id| id.0).collect()
}

fn perps_intent(intent: &Intent) -> PerpsIntent {
    (intent.price.uint(), intent.quantity.int(), intent.time_in_force as u8).into()
}

fn futures_intent(intent: &Intent) -> FuturesIntent {
    let expiry = intent.market.expiry().unwrap_or_default();
    (intent.price.uint(), expiry.uint(), intent.quantity.int(), intent.time_in_force as u8).into()
}

fn reduce_intent(reduction: &Reduction) -> ReduceIntent {
    (reduction.id.0, reduction.quantity.int()).into()
}
