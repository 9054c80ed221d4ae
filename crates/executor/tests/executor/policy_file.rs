//! The policy file as people save it.

use hashpower_core::{Timestamp, Usdc};
use hashpower_executor::home::read_text;
use hashpower_executor::policy::{Confirm, Policy, template};
use hashpower_mcp::Network;

fn limit(line: &str) -> Option<Usdc> {
    line.parse::<Policy>().unwrap().caps.order
}

#[test]
fn the_template_sets_every_key_once() {
    let text = template(Network::Testnet, Timestamp::new(1_800_000_000));
    let policy: Policy = text.parse().unwrap();
    for (key, value) in policy.entries() {
        assert_eq!(text.matches(&format!("{key} =")).count(), 1, "{key}");
        assert!(value.is_some() || key == "webhook_url", "{key}");
    }
    assert_eq!((policy.expires, policy.confirm), (Some(Timestamp::new(1_800_000_000 + 30 * 86_400)), Confirm::Ask));
}

#[test]
fn windows_encodings_and_line_ends_read_the_same() {
    let text = template(Network::Sandbox, Timestamp::new(1_800_000_000));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = [b"# r\xe9serve\n", text.as_bytes()].concat();
    for bytes in [windows.into_bytes(), utf_16, latin_1] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(read_text(file.path()).unwrap().parse::<Policy>(), text.parse());
    }
}

#[test]
fn numbers_are_exact_in_any_plain_spelling() {
    for value in ["1500.1", "\u{a0}1500.1", "1_500.10", "\"1500.10\"", "' 1500.1 '", "+1500.100 # a note"] {
        assert_eq!(limit(&format!("max_order_usdc = {value}")), Some(Usdc::new(1_500_100_000)), "{value}");
    }
    assert_eq!(limit("max_order_usdc = 0.125"), Some(Usdc::new(125_000)));
    assert_eq!(limit("max_order_usdc = 999999999999.999999"), Some(Usdc::new(999_999_999_999_999_999)));
}

#[test]
fn dates_are_utc_unless_they_say_otherwise() {
    for value in ["2027-03-01", "\"2027-03-01\"", "2027-03-01 00:00:00", "2027-03-01T02:00:00+02:00"] {
        assert_eq!(
            format!("expires = {value}").parse::<Policy>().unwrap().expires,
            Some(Timestamp::new(1_803_859_200)),
            "{value}"
        );
    }
}

#[test]
fn a_doubtful_line_is_named() {
    for (line, says) in [
        ("max_order_usdc = 1.000", "ambiguous"),
        ("max_order_usdc = 1,000", "no comma"),
        ("max_order_usdc = \"1,000\"", "no comma"),
        ("max_order_usdc = $100", "no comma"),
        ("max_order_usdc = 1e3", "exponent"),
        ("max_order_usdc = inf", "plain decimal"),
        ("max_order_usdc = 0x10", "plain decimal"),
        ("max_order_usdc = -1", "negative"),
        ("max_order_usdc = 0.0000001", "decimals"),
        ("max_slippage_bps = 0.5", "decimals"),
        ("max_order_usd = 5", "nearest is `max_order_usdc`"),
        ("confirm = “never”", "straight quotes"),
        ("confirm = \"no\"", "ask or never"),
        ("venues = [\"spot\"]", "perps"),
        ("expires = \"01/02/2027\"", "2027-03-31"),
        ("[limits]", "section"),
        ("min_order_usdc = 2", "once"),
        ("version = 2", "Upgrade"),
    ] {
        let error = format!("min_order_usdc = 1\n\n{line}\n").parse::<Policy>().unwrap_err();
        assert!(error.line == 3 && error.problem.contains(says), "{line}: {error}");
    }
}
