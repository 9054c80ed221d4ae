//! `hyperliquid init`, the API wallet's life, and owners who want none of it.

use alloy_signer_local::PrivateKeySigner;
use hashpower_hyperliquid::{Network, SignedRequest};
use tempfile::TempDir;

use super::*;

#[test]
fn an_owner_who_has_not_both_linked_and_allowed_it_never_contacts_it() {
    for (is_linked, is_allowed) in [(false, false), (false, true), (true, false)] {
        let desk = Desk::new();
        if is_linked {
            desk.run(&["hyperliquid", "init"]).unwrap();
        }
        if is_allowed {
            desk.set("venues", VENUES);
        }
        let _watcher = desk.watch();
        let mut client = desk.client();
        desk.open(&mut client, PERPS, 1, 4_000);
        client.ok("get_limits", json!({}));
        client.ok("list_operations", json!({}));
        client.ok("cancel_orders", json!({}));
        if !is_linked {
            client.ok("get_account", json!({}));
            assert_eq!(client.error("place_order", take("-0.01"))["code"], "setup_needed");
        }
        assert!(client.ok("stop_all", json!({}))["hyperliquid"].is_null());
        desk.let_watcher_act();
        assert!(desk.status().0);
        assert_eq!(desk.venue().traffic().requests, 0, "linked: {is_linked}, allowed: {is_allowed}");
    }
}

#[test]
fn a_link_without_the_venue_in_the_policy_opens_nothing() {
    let desk = trading();
    desk.set("venues", r#"["perps"]"#);
    desk.client().refused_by("venues", "place_order", take("-0.01"));
    assert_eq!(desk.venue_asked("order"), 0);
}

#[test]
fn the_read_tools_use_the_linked_account() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.0123"));
    let account = client.ok("get_account", json!({}));
    assert!(says(&account["summary"], "hyperliquid") && says(&account, "0.0123"), "{account}");
    let (_, status) = desk.status();
    assert!(status.contains("-0.0123 BTC") && status.contains("is approved until"), "{status}");
    assert!(status.contains("Hyperliquid's alerts"), "no watcher runs: {status}");
    assert!(desk.run(&["check"]).unwrap().contains("hyperliquid_max_leverage"));
}

#[test]
fn nothing_is_signed_until_the_named_account_has_approved_the_wallet() {
    let desk = Desk::new();
    let [account, stranger] = [0x51, 0x52].map(Address::repeat_byte);
    let printed = desk.run(&["hyperliquid", "init", "--account", &account.to_string()]).unwrap();
    printed.lines().filter_map(|line| line.split_once(" = ")).for_each(|(key, value)| desk.set(key, value));
    let api_wallet = first_address(&printed);
    for holder in [account, stranger] {
        desk.venue().fund(holder, usdc(10_000)).unwrap();
    }
    let mut client = desk.client();
    let error = client.error("place_order", take("-0.01"));
    assert_eq!((&error["code"], &error["details"]["signed"]), (&json!("api_wallet"), &json!(false)), "{error}");

    // The venue would trade for this other account, whose position no limit here would see.
    desk.venue().approve(stranger, api_wallet, "hashpower", None).unwrap();
    assert_eq!(client.error("place_order", take("-0.01"))["code"], "api_wallet");
    assert_eq!(desk.venue_asked("order") + desk.venue_asked("updateLeverage"), 0);

    let api_wallet = first_address(&desk.run(&["hyperliquid", "init", "--renew"]).unwrap());
    desk.venue().approve(account, api_wallet, "hashpower", None).unwrap();
    client.ok("place_order", take("-0.01"));
    assert_eq!(desk.venue().account(account).unwrap().size().to_string(), "-0.01");
}

#[test]
fn an_expired_or_replaced_wallet_is_renewed_under_a_new_address_without_a_restart() {
    let desk = Desk::new();
    let first = desk.link();
    desk.set("expires", "2099-01-01");
    let mut client = desk.client();
    client.ok("place_order", take("-0.01"));
    assert!(desk.run(&["hyperliquid", "init"]).unwrap_err().contains("--renew"));

    desk.pass(181 * DAY);
    let error = client.error("place_order", take("-0.01"));
    assert!(error["code"] == "api_wallet" && says(&error["fix"], "--renew"), "{error}");
    // Its nonces were forgotten with it, so approving it again does not make it good for new risk.
    desk.venue().approve(desk.wallet, first, "again", None).unwrap();
    assert_eq!(client.error("place_order", take("-0.01"))["code"], "api_wallet");

    let second = first_address(&desk.run(&["hyperliquid", "init", "--renew"]).unwrap());
    assert_ne!(first, second);
    assert!(!desk.home().join("hyperliquid").join(first.to_string()).exists());
    client.ok("place_order", take("-0.01"));

    let name = desk.venue().ask(&info::api_wallets(desk.wallet)).unwrap().into_iter().find(|it| it.address == second);
    desk.venue().approve(desk.wallet, Address::repeat_byte(0x77), &name.unwrap().name, None).unwrap();
    let error = client.error("place_order", take("-0.01"));
    assert!(error["code"] == "hyperliquid_refused" && says(&error["fix"], "--renew"), "{error}");
    assert_eq!(client.error("place_order", take("-0.01"))["details"]["signed"], false);
    assert_eq!(desk.bitcoin(), "-0.02");
}

#[test]
fn the_key_is_kept_as_the_wallets_is() {
    let desk = Desk::new();
    let api_wallet = desk.link();
    let file = desk.home().join("hyperliquid").join(api_wallet.to_string()).join("key");
    let key = std::fs::read_to_string(&file).unwrap();
    assert_eq!(key.parse::<PrivateKeySigner>().unwrap().address(), api_wallet);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&file.metadata().unwrap().permissions()) & 0o777, 0o600);

    let with_password = || {
        let mut command = desk.command();
        command.env("HASHPOWER_KEYSTORE_PASSWORD", "a long password");
        command
    };
    run(with_password().args(["hyperliquid", "init", "--renew", "--key-store", "keystore"]), "").unwrap();
    let error = desk.client().error("place_order", take("-0.01"));
    assert!(says(&error["cause"], "password") && error["details"]["signed"] == false, "{error}");
    desk.client().ok("place_order", bid("Hashpower needs no API wallet"));
    Client::start(with_password()).ok("place_order", take("-0.01"));

    let with_key = |key: &PrivateKeySigner| {
        let mut command = desk.command();
        command.env("HASHPOWER_HYPERLIQUID_KEY", key.to_bytes().to_string());
        command
    };
    let renew = ["hyperliquid", "init", "--renew", "--key-store", "env"];
    let own: PrivateKeySigner = std::fs::read_to_string(desk.home().join("key")).unwrap().parse().unwrap();
    assert!(run(with_key(&own).args(renew), "").unwrap_err().contains("needs a new key"));
    let fresh = PrivateKeySigner::random();
    assert_eq!(first_address(&run(with_key(&fresh).args(renew), "").unwrap()), fresh.address());
    Client::start(with_key(&fresh)).ok("place_order", take("-0.01"));
    assert_eq!(desk.bitcoin(), "-0.02");
}

#[test]
fn a_key_given_for_the_account_is_refused_and_not_repeated() {
    let desk = Desk::new();
    let key = PrivateKeySigner::random().to_bytes().to_string();
    let error = desk.run(&["hyperliquid", "init", "--account", &key]).unwrap_err();
    assert!(error.contains("never needed") && !error.contains(key.trim_start_matches("0x")), "{error}");
    assert!(!desk.home().join("hyperliquid.toml").exists());
}

#[test]
fn testnet_goes_with_testnet_and_mainnet_only_when_named() {
    let desk = trading();
    let account = desk.wallet.to_string();
    for (network, signs_for, page) in [
        ("testnet", Network::Testnet, "app.hyperliquid-testnet.xyz"),
        ("mainnet", Network::Mainnet, "app.hyperliquid.xyz"),
    ] {
        let folder = TempDir::new().unwrap();
        let command = || {
            let mut command = program(folder.path(), &desk.proxy.url);
            command.env("HASHPOWER_HYPERLIQUID_URL", format!("{}/hyperliquid", desk.proxy.url));
            command
        };
        let init = |more: &[&str]| run(command().args(["hyperliquid", "init"]).args(more), "");
        run(command().args(["init", "--network", network, "--key-store", "file"]), "").unwrap();
        let other = if network == "mainnet" { "testnet" } else { "mainnet" };
        assert!(init(&["--account", &account, "--network", other]).unwrap_err().contains("does not go with"));
        assert!(init(&["--network", network]).unwrap_err().contains("--account"));
        let printed = init(&["--account", &account]).or_else(|error| {
            assert!(network == "mainnet" && error.contains("--network mainnet"), "{error}");
            init(&["--account", &account, "--network", network])
        });
        let printed = printed.unwrap();
        assert!(printed.contains(page), "{printed}");

        // A close needs no limit but the one on exits, and nothing from Hashpower.
        desk.client().ok("place_order", take("-0.01"));
        desk.venue().approve(desk.wallet, first_address(&printed), network, None).unwrap();
        let closed = run(command().args(["close", "--venue", "hyperliquid"]), "");
        let sent: SignedRequest =
            serde_json::from_value(desk.proxy.seen().into_iter().rfind(is_order).unwrap()).unwrap();
        assert_eq!(sent.signature.signer(sent.request.digest(signs_for).unwrap()), Some(first_address(&printed)));
        assert_eq!(closed.is_ok(), network == "testnet", "the sandbox takes only the testnet's: {closed:?}");
    }
}
