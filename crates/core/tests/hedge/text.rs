use hashpower_core::hedge::{Efficiency, Hashrate, Unreadable, parse_dollars, parse_power_price};
use proptest::prelude::*;

use super::*;

#[test]
fn a_hashrate_reads_the_same_however_it_is_written() {
    let spellings = [
        "2.4 PH/s",
        "2.4ph",
        " 2.40 Ph / S ",
        "2,400 TH/s",
        "2 400 TH/s",
        "2\u{202f}400\u{a0}THs",
        "0.0024 EH",
        "2,400,000 GH/s",
        "2.4 petahashes per second",
        "2.4 P H/s",
        "2.400 PH/s",
    ];
    for text in spellings {
        assert_eq!(text.parse(), Ok(Hashrate::new(2_400_000)), "{text}");
    }
}

#[test]
fn a_bare_or_ambiguous_hashrate_is_refused() {
    for text in ["2400", "2.4 P", "PH/s", "", "2.4 MW", "1e3 TH", "$5 PH", "2.4.1 PH", "2-3 PH", "1 PH/day"] {
        assert_eq!(text.parse::<Hashrate>(), Err(Unreadable::Hashrate), "{text}");
    }
    for text in ["2,4 PH/s", "0,055 EH", "2.400,5 TH", "24,00 TH", "1 2 PH", "1234,567 TH", "2.400 TH/s"] {
        assert_eq!(text.parse::<Hashrate>(), Err(Unreadable::Separators), "{text}");
    }
}

#[test]
fn power_is_priced_in_dollars_cents_or_per_megawatt_hour() {
    for text in [
        "0.055",
        "$0.055/kWh",
        "5.5 cents",
        "5.5¢ per kWh",
        "5.5c/kwh",
        "$55/MWh",
        "55 USD/MWh",
        "USD 0.055/kWh",
        "0.055 dollars per kWh",
        "5.5 cents a kWh",
        "$0.055 kWh",
    ] {
        assert_eq!(parse_power_price(text), Ok(usd("0.055")), "{text}");
    }
    for text in ["5.5", "55", "$5.5/kWh", "$5.5 cents", "-0.05", "0.05 EUR/kWh", "0.055 cents", "$0.055/MWh", "55 kWh"]
    {
        assert_eq!(parse_power_price(text), Err(Unreadable::PowerPrice), "{text}");
    }
}

#[test]
fn a_fraction_is_not_taken_for_a_percentage() {
    let read = |text| Ratio::from_percent_above(text, Ratio::percent(1));
    assert_eq!(read("95"), Ok(Ratio::percent(95)));
    assert_eq!(read("0.95 %"), Ok(Ratio::new(9_500)));
    assert_eq!(read("+2 percent"), Ok(Ratio::percent(2)));
    assert_eq!(read("0"), Ok(Ratio::ZERO));
    assert_eq!(read("0.95"), Err(Unreadable::Percent));
}

#[test]
fn a_sign_is_not_counted_as_a_digit() {
    for text in ["-0,500%", "-0 500%", "-,500%"] {
        assert_eq!(Ratio::from_percent(text), Err(Unreadable::Separators), "{text}");
    }
    for text in ["+-5%", "+ -5%", "++5%"] {
        assert_eq!(Ratio::from_percent(text), Err(Unreadable::Percent), "{text}");
    }
    assert_eq!(Ratio::from_percent("- 2.5%"), Ok(Ratio::new(-25_000)));
    assert_eq!(parse_dollars("-0.125"), Ok(usd("-0.125")));
    assert_eq!(parse_dollars("-123,456"), Ok(usd("-123456")));
}

#[test]
fn a_point_that_may_group_thousands_of_dollars_is_refused() {
    for text in ["$9.000", "1.250.000"] {
        assert_eq!(parse_dollars(text), Err(Unreadable::Separators), "{text}");
    }
    for (text, amount) in [("$9.50", "9.5"), ("0.125", "0.125"), ("1,250.125", "1250.125")] {
        assert_eq!(parse_dollars(text), Ok(usd(amount)), "{text}");
    }
}

#[test]
fn an_efficiency_is_joules_per_terahash() {
    for text in ["21", "21J", "21 J/TH", "21 J/TH/s", "21 W/THs", "21 joules per terahash"] {
        assert_eq!(text.parse(), Ok(Efficiency::new(21_000_000)), "{text}");
    }
    for text in ["0.021 J/GH", "$21", "21 kW"] {
        assert_eq!(text.parse::<Efficiency>(), Err(Unreadable::Efficiency), "{text}");
    }
}

#[test]
fn a_target_is_a_share_the_costs_or_a_floor() {
    assert_eq!("80%".parse(), Ok(Target::Share(Ratio::percent(80))));
    assert_eq!("0.8".parse(), Ok(Target::Share(Ratio::percent(80))));
    assert_eq!("Costs".parse(), Ok(Target::Costs));
    assert_eq!("$9,000".parse(), Ok(Target::Floor(usd("9000"))));
    for text in ["80", "120%", "0%", "$0", "half"] {
        assert_eq!(text.parse::<Target>(), Err(Unreadable::Target), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn what_is_read_can_be_written_and_read_again(text in "[$ ]?[-0-9 ,.\u{a0}]{0,45}(PH|th/s|İ|%|usd|)") {
        if let Ok(hashrate) = text.parse::<Hashrate>() {
            prop_assert_eq!(format!("{hashrate} PH/s").parse(), Ok(hashrate));
        }
        if let Ok(amount) = parse_dollars(&text) {
            let again = parse_dollars(&decimal::format(amount, 6));
            prop_assert!(again == Ok(amount) || again == Err(Unreadable::Separators));
        }
    }
}
