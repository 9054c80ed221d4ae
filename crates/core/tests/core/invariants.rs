use std::collections::BTreeMap;

use hashpower_core::*;
use proptest::prelude::*;

use crate::world::*;

fn money(exchange: &Exchange) -> i128 {
    exchange.accounts().map(|(_, account)| account.balance.get()).sum::<i128>() - exchange.vault.insurance_debt.get()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_history_keeps_the_invariants(history in any_history()) {
        let mut exchange = funded_exchange();
        let mut expected_money = money(&exchange);
        for step in &history {
            let before = exchange.clone();
            let Ok(events) = step.run(&mut exchange) else {
                prop_assert_eq!(&exchange, &before, "a revert changed the state");
                continue;
            };
            for event in events {
                match event {
                    Event::Deposited { amount, .. } => expected_money += amount.get(),
                    Event::Withdrawn { amount, .. } => expected_money -= amount.get(),
                    _ => {}
                }
            }
            prop_assert_eq!(money(&exchange), expected_money);
            prop_assert!(exchange.accounts().all(|(_, account)| account.balance >= Usdc::ZERO));
            for market in MARKETS {
                let net: i128 = exchange.accounts().map(|(_, account)| account.position(market).quantity.get()).sum();
                prop_assert!(net == 0 || exchange.settlement_price(market).is_some());
                let book = exchange.book(market);
                prop_assert!(book.best(Side::Buy).zip(book.best(Side::Sell)).is_none_or(|(bid, ask)| bid < ask));
                for side in Side::BOTH {
                    let on_book: i128 = book.levels(side).map(|(_, level)| level.size.get()).sum();
                    let owned: i128 = exchange.accounts().map(|(_, account)| account.resting(market, side).size.get()).sum();
                    prop_assert_eq!(on_book, owned);
                }
            }
        }
    }

    #[test]
    fn unread_prices_take_their_place_among_the_levels(history in any_history(), cents in prop::collection::vec(3_700..3_830_u64, 0..40)) {
        let mut exchange = after(&history);
        for side in Side::BOTH {
            let levels = |exchange: &Exchange| -> Vec<_> {
                exchange.book(Market::Perps).levels(side).map(|(price, level)| (price, level.size)).collect()
            };
            let mut expected: BTreeMap<_, _> = levels(&exchange).into_iter().collect();
            for price in cents.iter().map(|cents| Price::new(cents * 10_000)) {
                exchange.load_price(Market::Perps, side, price);
                expected.entry(price).or_default();
            }
            let mut expected: Vec<_> = expected.into_iter().collect();
            if side == Side::Buy {
                expected.reverse();
            }
            let book = exchange.book(Market::Perps);
            prop_assert_eq!(book.level_count(side), expected.len());
            prop_assert!(expected.iter().all(|(price, size)| book.level(side, *price).is_some_and(|it| it.size == *size)));
            prop_assert_eq!(levels(&exchange), expected);
        }
    }

    #[test]
    fn calldata_logs_and_reverts_read_back(history in any_history()) {
        let (mut exchange, contracts) = (funded_exchange(), Contracts::TESTNET);
        for step in &history {
            if let Step::Send(_, action) = step {
                let read = Action::decode(&contracts, action.to(&contracts), &action.calldata(&contracts));
                prop_assert_eq!(read.as_ref(), Some(action));
            }
            match step.run(&mut exchange) {
                Ok(events) => for event in events {
                    prop_assert_eq!(Event::decode(&contracts, &event.encode(&contracts)), Ok(Some(event)));
                },
                Err(revert) => prop_assert_eq!(Revert::decode(&revert.encode()), revert),
            }
        }
    }

    #[test]
    fn extreme_orders_are_refused(price: u64, quantity: i128, market in 0..3_usize) {
        let exchange = funded_exchange();
        for price in [price, Price::MAX.get()] {
            for quantity in [quantity, i128::MIN, MARKETS[market].venue().max_quantity().get()] {
                prop_assert!(exchange.attempt(trader(0), &gtc(MARKETS[market], price, quantity)).verdict.is_err());
            }
        }
    }
}
