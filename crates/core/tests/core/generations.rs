//! What differs on the contracts that are live: unpaid gains, the debt cap, liquidation and prices.

use alloy_primitives::{Address, Log, LogData, U256, keccak256};
use hashpower_core::*;
use proptest::prelude::*;

use crate::world::{FRONT, MAKER, any_history, exchange, funded_exchange, gtc, seeded, trader};

const WINNER: Address = Address::repeat_byte(0x11);
const EXPIRY: Expiry = Expiry::new(1_800_878_400);

fn dollars(amount: i128) -> Usdc {
    Usdc::new(amount * 1_000_000)
}

/// With $100 in the fund, and a debt cap of $10,000 where there is one.
fn generation(minor: u32) -> Exchange {
    let mut exchange = exchange();
    exchange.rules = Rules::of(Release::new(6, minor));
    exchange.vault.insurance_debt_cap = (exchange.rules.shortfall == Shortfall::Borrowed).then_some(dollars(10_000));
    exchange.account_mut(INSURANCE_FUND).balance = dollars(100);
    exchange.credit(WINNER, dollars(20_000)).unwrap();
    exchange
}

/// The winner is short at $37.66 against one trader for each size, and the index has fallen to $30.
fn short_against(minor: u32, sizes: &[i128]) -> Exchange {
    let mut exchange = generation(minor);
    for (loser, size) in (0..).map(trader).zip(sizes) {
        exchange.credit(loser, dollars(size * 10)).unwrap();
        exchange.apply(loser, &gtc(FRONT, 37_660_000, *size)).unwrap();
        exchange.apply(WINNER, &gtc(FRONT, 37_660_000, -size)).unwrap();
    }
    exchange.at_index(Price::new(30_000_000)).unwrap()
}

fn closing(minor: u32) -> (Exchange, Execution) {
    let mut exchange = short_against(minor, &[2_000]);
    exchange.credit(MAKER, dollars(20_000)).unwrap();
    exchange.apply(MAKER, &gtc(FRONT, 30_000_000, -2_000)).unwrap();
    let execution = exchange.attempt(WINNER, &gtc(FRONT, 30_000_000, 2_000));
    assert_eq!((&execution.verdict, execution.realized_pnl), (&Ok(()), dollars(15_320)));
    (exchange, execution)
}

fn matured(mut exchange: Exchange) -> Exchange {
    let index = exchange.index().unwrap();
    exchange.now = Timestamp::new(EXPIRY.get());
    exchange.at_index(index).unwrap()
}

#[test]
fn on_6_5_a_gain_is_paid_only_as_far_as_the_fund_reaches() {
    let (before, close) = closing(5);
    assert_eq!(close.after.account(WINNER).balance, dollars(20_100));
    assert_eq!((close.unpaid_gain(), close.halts_vault()), (dollars(15_220), false));
    assert_eq!(
        before.payout_of(dollars(15_320)),
        Ok(Payout { paid: dollars(100), lost: dollars(15_220), halts_vault: false })
    );
    assert_eq!(before.payout_of(dollars(-5)), Ok(Payout { paid: Usdc::ZERO, lost: Usdc::ZERO, halts_vault: false }));
}

#[test]
fn from_6_7_a_gain_past_the_debt_cap_is_paid_and_halts_the_vault() {
    for minor in [7, 8, 19] {
        let (before, close) = closing(minor);
        assert_eq!(close.after.account(WINNER).balance, dollars(35_320));
        assert_eq!((close.unpaid_gain(), close.halts_vault()), (Usdc::ZERO, true));
        assert!(!before.payout_of(dollars(10_100)).unwrap().halts_vault);
        assert!(before.payout_of(Usdc::new(10_100_000_001)).unwrap().halts_vault);
    }
}

#[test]
fn losers_are_settled_first_and_no_more_of_them_than_is_needed() {
    let mut exchange = matured(short_against(5, &[300, 5, 1_000, 695]));
    let mut alone = exchange.clone();
    let events = alone.apply(WINNER, &Action::Settle { positions: vec![(WINNER, EXPIRY)] }).unwrap();
    assert_eq!(unpaid_at_settlement(&events, WINNER), Ok(dollars(15_220)));
    assert_eq!(unpaid_at_settlement(&events, MAKER), Ok(Usdc::ZERO));

    let bounded = exchange.settlement_for(WINNER, EXPIRY, 450_000).unwrap();
    assert_eq!(bounded.action, Action::Settle { positions: vec![(trader(2), EXPIRY), (WINNER, EXPIRY)] });
    assert_eq!(bounded.unpaid, dollars(15_220 - 7_660));

    let whole = exchange.settlement_for(WINNER, EXPIRY, u64::MAX).unwrap();
    let positions = [trader(2), trader(3), trader(0), WINNER].map(|wallet| (wallet, EXPIRY)).to_vec();
    assert_eq!((&whole.action, whole.gain, whole.unpaid), (&Action::Settle { positions }, dollars(15_320), Usdc::ZERO));
    exchange.apply(WINNER, &whole.action).unwrap();
    assert_eq!(exchange.account(WINNER).balance, dollars(35_320));
    assert_eq!(exchange.settlement_for(WINNER, EXPIRY, u64::MAX), Err(Revert::PositionNotExists));
}

#[test]
fn settling_a_loser_first_keeps_the_vault_open() {
    let exchange = matured(short_against(7, &[1_000, 1_000]));
    assert!(exchange.settlement_for(WINNER, EXPIRY, 0).unwrap().halts_vault);
    let settlement = exchange.settlement_for(WINNER, EXPIRY, u64::MAX).unwrap();
    assert_eq!(settlement.action, Action::Settle { positions: vec![(trader(0), EXPIRY), (WINNER, EXPIRY)] });
    assert!(!settlement.halts_vault);
}

#[test]
fn only_6_5_liquidates_a_matured_leg_and_nobody_inherits_it() {
    let liquidation = Action::LiquidatePosition { market: FRONT, user: trader(0), size: Quantity::new(100) };
    let attempt = |minor| matured(short_against(minor, &[100])).attempt(MAKER, &liquidation);
    assert_eq!(attempt(7).verdict, Err(Revert::PositionMatured));
    let old = attempt(5);
    assert!(matches!(old.events.as_slice(), [Event::PositionLiquidated { .. }]), "{:?}", old.events);
    assert_eq!(old.after.account(BACKSTOP).positions().count(), 0);
}

#[test]
fn a_venues_own_bad_debt_event_is_decoded() {
    let contracts = Contracts::TESTNET;
    let topics = vec![keccak256("BadDebt(address,uint256)"), WINNER.into_word()];
    let data = LogData::new_unchecked(topics, U256::from(7).to_be_bytes_vec().into());
    let log = Log { address: contracts.futures, data };
    let event = Event::BadDebt { payer: WINNER, receiver: None, amount: Usdc::new(7), venue: contracts.futures };
    assert_eq!(Event::decode(&contracts, &log), Ok(Some(event.clone())));
    assert_eq!(event.encode(&contracts), log);
}

#[test]
fn an_ask_in_the_wrong_scale_rests_and_can_be_cancelled_where_prices_have_no_cap() {
    for (market, scale) in [(FRONT, 16), (Market::Perps, 16), (Market::Perps, 28)] {
        let price = Price::try_from(3_766 * 10_i128.pow(scale)).unwrap();
        let quantity = market.venue().one_contract().negated();
        let ask = Action::Place(Intent { market, price, quantity, time_in_force: TimeInForce::Gtc });
        assert_eq!(generation(19).attempt(WINNER, &ask).verdict, Err(Revert::InvalidPrice));
        for minor in [5, 7, 8] {
            let mut exchange = generation(minor);
            exchange.funding =
                Funding { max_rate_bps: 100, period: 86_400, updated_at: exchange.now, ..Funding::default() };
            assert_eq!(
                Action::decode(&exchange.contracts, ask.to(&exchange.contracts), &ask.calldata(&exchange.contracts)),
                Some(ask.clone())
            );
            exchange.apply(WINNER, &gtc(market, 30_000_000, 1)).unwrap();
            exchange.apply(WINNER, &ask).unwrap();
            exchange.now = Timestamp::new(exchange.now.get() + 60);
            assert_eq!(exchange.book(market).best(Side::Sell), Some(price));
            assert!(exchange.is_healthy(WINNER).unwrap());
            exchange.apply(WINNER, &Action::Cancel { venue: market.venue(), id: OrderId::numbered(2) }).unwrap();
            assert_eq!(exchange.book(market).best(Side::Sell), None);
        }
    }
    assert_eq!(Price::try_from(3_766 * 10_i128.pow(16)).unwrap().dollars(), "$37,660,000,000,000.00");
}

#[test]
fn versions_map_to_rules_and_to_a_modelled_range() {
    assert_eq!(Rules::of(Release::new(6, 19)), Rules::CURRENT);
    assert_eq!(Rules::of(Release::new(6, 8)), Rules { strict_reductions: true, ..Rules::of(Release::new(6, 7)) });
    let is_modelled = |version| Release::parse(version).is_some_and(|release| release.is_modelled(Component::Futures));
    assert_eq!(
        ["6.4.9", "6.5.0", "6.8.0", "6.19.3", "6.20.0", "six"].map(is_modelled),
        [false, true, true, true, false, false]
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn on_6_5_no_trade_creates_money_and_the_vault_never_halts(history in any_history()) {
        let mut exchange = funded_exchange();
        exchange.rules = Rules::of(Release::new(6, 5));
        exchange.account_mut(INSURANCE_FUND).balance = Usdc::ZERO;
        let total = |exchange: &Exchange| exchange.accounts().map(|(_, account)| account.balance.get()).sum::<i128>();
        let mut expected = total(&exchange);
        for step in &history {
            for event in step.run(&mut exchange).unwrap_or_default() {
                match event {
                    Event::Deposited { amount, .. } => expected += amount.get(),
                    Event::Withdrawn { amount, .. } => expected -= amount.get(),
                    _ => {}
                }
            }
            prop_assert_eq!((total(&exchange), exchange.vault), (expected, Vault::default()));
        }
    }
}
