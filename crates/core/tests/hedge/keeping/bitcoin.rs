//! The size of a kept hedge's short in bitcoin, and when it is traded.

use hashpower_core::hedge::{Bitcoin, CoinForecast, Coins, Extension};
use hashpower_core::keep::{BitcoinShort, BitcoinTrade, Sizing, Stage, Terms};

use crate::*;

const SIZED: Sizing = Sizing { epoch: 480, day: 20_000 };

fn due(own: i128, others: i128, target: i128, now: Sizing) -> Option<BitcoinTrade> {
    let short = BitcoinShort { own: Coins::new(own), others: Coins::new(others), sized: Some(SIZED) };
    short.due(Coins::new(target), Coins::new(10), now).unwrap()
}

#[test]
fn an_excess_is_bought_back_at_once_in_an_order_that_the_venue_takes() {
    let bought = |own, target| due(own, 500, target, SIZED);
    let sizes = [bought(1_000, 900), bought(1_000, 999), bought(7, 0), bought(100, 9), bought(15, 14)];
    assert_eq!(sizes, [100, 10, 7, 100, 15].map(|size| Some(BitcoinTrade::BuyBack(Coins::new(size)))));
}

#[test]
fn a_gap_is_sold_at_a_retarget_or_if_it_is_wide_on_a_later_day() {
    let tomorrow = Sizing { day: SIZED.day + 1, ..SIZED };
    let retargeted = Sizing { epoch: SIZED.epoch + 1, ..SIZED };
    let sale = |size| Some(BitcoinTrade::Sell(Coins::new(size)));
    assert_eq!([due(980, 0, 1_000, tomorrow), due(980, 0, 1_000, retargeted)], [None, sale(20)]);
    assert_eq!([due(500, 0, 1_000, SIZED), due(500, 0, 1_000, tomorrow)], [None, sale(500)]);
    assert_eq!([due(500, 300, 1_000, retargeted), due(995, 0, 1_000, retargeted)], [sale(200), None]);
}

/// 10 PH/s for 60 days, and 20 from the 41st.
fn growing_fleet(horizon_days: Option<u16>) -> Terms {
    let stage = |hashrate, day| Stage {
        from: Timestamp::new(NOW.get() + day * DAY),
        fleet: request(hashrate, 60).fleet,
        share: Ratio::WHOLE,
    };
    Terms {
        since: NOW,
        period: Period { start: NOW, days: 60 },
        stages: vec![stage("10 PH", 0), stage("20 PH", 40)],
        horizon_days,
        extension: Extension::Stack,
        lowest_price: price("20"),
        slippage_bps: 50,
        roll_cost_bps: 300,
        rise: None,
        budget: Usdc::ZERO,
        carried: Usdc::ZERO,
    }
}

#[test]
fn the_leg_leaves_out_today_what_hashpower_holds_or_offers_and_days_past_the_horizon() {
    let mut exchange = quoted_exchange(100);
    place(&mut exchange, MINER, month(0), "40", -30);
    place(&mut exchange, MINER, month(1), "41", -20);
    let noon = Timestamp::new(NOW.get() + DAY / 2);
    let bitcoin = Bitcoin { height: 900_000, block_time: noon, epoch_started_at: None, average_fees: 0 };
    let forecast = CoinForecast::new(noon, price("40"), usd("80000"), &bitcoin, Some(Ratio::ZERO)).unwrap();
    let production = |horizon| growing_fleet(horizon).bitcoin_leg(&exchange, MINER, &forecast).unwrap().production;
    assert_eq!([production(None), production(Some(30))], ["740", "240"].map(hash_days));
    let largest = |horizon| growing_fleet(horizon).largest_bitcoin_leg(&forecast).unwrap().to_string();
    assert_eq!([largest(None), largest(Some(30))], ["0.4", "0.25"]);
}
