//! Setting up, keeping and moving a key, and getting funds out.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use alloy_primitives::Address;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

/// The first of anvil's published development accounts.
const KEY: &str = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
const ADDRESS: &str = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
const PASSWORD: (&str, &str) = ("HASHPOWER_KEYSTORE_PASSWORD", "a long password");

fn tool_names(command: Command) -> Vec<String> {
    let listed = Client::start(command).request("tools/list", json!({}));
    listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn init_funds_a_paper_wallet_and_never_overwrites_or_shows_its_key() {
    let desk = Desk::new();
    assert_eq!(usdc_of(&desk.sandbox, desk.wallet), 10_000_000_000);
    let (path, other) = (desk.home().join("key"), TempDir::new().unwrap());
    let key = fs::read_to_string(&path).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(desk.run(&["init", "--network", "sandbox"]).unwrap_err().contains("never overwritten"));
    assert!(run(desk.command().args(["import", "--network", "sandbox"]), KEY).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), key);

    let printed = run(program(other.path(), &desk.proxy.url).args(["import", "--network", "sandbox"]), KEY).unwrap();
    let (address, configuration) = printed.split_once('\n').unwrap();
    let configuration: Value = serde_json::from_str(configuration).unwrap();
    assert_eq!((address, &configuration["mcpServers"]["sandbox-hashpower"]["args"][2]), (ADDRESS, &json!("serve")));
    assert!(!printed.contains(KEY.trim_start_matches("0x")));
}

#[test]
fn a_key_file_that_others_can_read_is_refused() {
    let desk = Desk::new();
    fs::set_permissions(desk.home().join("key"), fs::Permissions::from_mode(0o640)).unwrap();
    assert!(desk.run(&["serve"]).unwrap_err().contains("chmod 600"));
}

#[test]
fn with_no_key_only_the_read_tools_are_offered() {
    let desk = Desk::new();
    let with_key = tool_names(desk.command());
    fs::remove_file(desk.home().join("key")).unwrap();
    let without = tool_names(desk.command());
    assert_eq!(with_key.len() - without.len(), 17);
    assert!(without.contains(&"get_orderbook".to_owned()) && !with_key.iter().any(|name| name.starts_with("build_")));
}

#[test]
fn a_backup_restores_a_lost_key_and_a_new_home() {
    let (desk, elsewhere) = (Desk::new(), TempDir::new().unwrap());
    let backup = elsewhere.path().join("backup.json");
    let key = fs::read_to_string(desk.home().join("key")).unwrap();
    run(desk.command().envs([PASSWORD]).arg("backup").arg(&backup), "").unwrap();
    assert!(!fs::read_to_string(&backup).unwrap().contains(key.trim_start_matches("0x")));
    assert!(run(desk.command().envs([PASSWORD]).arg("backup").arg(&backup), "").unwrap_err().contains("a new file"));

    fs::remove_file(desk.home().join("key")).unwrap();
    assert!(run(desk.command().env(PASSWORD.0, "another password").arg("restore").arg(&backup), "").is_err());
    run(desk.command().envs([PASSWORD]).arg("restore").arg(&backup), "").unwrap();
    desk.client().ok("withdraw", json!({ "amount": usdc(1) }));

    let new_home = || program(&elsewhere.path().join("home"), &desk.proxy.url);
    let options = ["--network", "sandbox", "--key-store", "keystore"];
    run(new_home().envs([PASSWORD]).arg("restore").arg(&backup).args(options), "").unwrap();
    assert!(run(new_home().arg("serve"), "").unwrap_err().contains("password"));
    let mut command = new_home();
    command.envs([PASSWORD]);
    assert_eq!(Client::start(command).ok("get_limits", json!({}))["wallet"], desk.wallet.to_string());
}

#[test]
fn a_lost_key_goes_back_into_the_store_that_is_named() {
    let desk = Desk::new();
    let key = fs::read_to_string(desk.home().join("key")).unwrap();
    fs::remove_file(desk.home().join("key")).unwrap();
    run(desk.command().envs([PASSWORD]).args(["import", "--key-store", "keystore"]), &key).unwrap();
    assert!(!desk.home().join("key").exists());
    run(desk.command().envs([PASSWORD]).arg("close"), "").unwrap();
}

#[test]
fn a_key_is_imported_as_windows_saves_it() {
    let (desk, text) = (Desk::new(), format!("\u{feff}{KEY}\r\n"));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        let folder = TempDir::new().unwrap();
        let saved = folder.path().join("saved.txt");
        fs::write(&saved, bytes).unwrap();
        let mut import = program(&folder.path().join("home"), &desk.proxy.url);
        import.args(["import", "--network", "sandbox"]).stdin(fs::File::open(saved).unwrap());
        assert!(import.output().unwrap().stdout.starts_with(ADDRESS.as_bytes()));
    }
}

#[test]
fn a_damaged_backup_is_refused_and_a_resaved_one_is_not() {
    let (desk, folder) = (Desk::new(), TempDir::new().unwrap());
    let backup = folder.path().join("backup.json");
    run(desk.command().envs([PASSWORD]).arg("backup").arg(&backup), "").unwrap();
    let whole: Value = serde_json::from_str(&fs::read_to_string(&backup).unwrap()).unwrap();
    let restore = |text: String| {
        fs::write(&backup, text).unwrap();
        let mut command = program(&folder.path().join("home"), &desk.proxy.url);
        run(command.envs([PASSWORD]).arg("restore").arg(&backup).args(["--network", "sandbox"]), "")
    };
    for (field, value) in [
        // The format's checksum does not cover this one, so it would decrypt to another key.
        ("/crypto/cipherparams/iv", json!("00".repeat(16))),
        ("/crypto/cipherparams/iv", json!("00")),
        ("/crypto/kdfparams/dklen", json!(8)),
        ("/crypto/kdfparams/n", json!(1_u32 << 31)),
        ("/crypto/kdfparams", json!({ "c": u32::MAX, "dklen": 32, "prf": "hmac-sha256", "salt": "00" })),
    ] {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(field).unwrap() = value;
        assert!(restore(damaged.to_string()).unwrap_err().contains("damaged"), "{field}");
    }
    assert!(
        restore(format!("\u{feff}{whole:#}").replace("crypto", "Crypto"))
            .unwrap()
            .starts_with(&desk.wallet.to_string())
    );
}

#[test]
fn a_bot_keeps_its_key_in_the_environment() {
    let (desk, home) = (Desk::new(), TempDir::new().unwrap());
    let bot = || {
        let mut command = program(home.path(), &desk.proxy.url);
        command.env("HASHPOWER_PRIVATE_KEY", KEY);
        command
    };
    run(bot().args(["init", "--network", "sandbox"]), "").unwrap();
    assert!(!home.path().join("key").exists());
    assert_eq!(Client::start(bot()).ok("get_limits", json!({}))["wallet"], ADDRESS);
    let error = run(desk.command().env("HASHPOWER_PRIVATE_KEY", KEY).arg("serve"), "").unwrap_err();
    assert!(error.contains(ADDRESS) && !error.contains(KEY), "{error}");
}

#[test]
fn mainnet_must_be_named_and_starts_with_nothing_to_spend() {
    let (desk, home) = (Desk::new(), TempDir::new().unwrap());
    let command = || program(home.path(), &desk.proxy.url);
    assert!(run(command().env("HASHPOWER_ENV", "mainnet").args(["init", "--key-store", "file"]), "").is_err());
    run(command().args(["init", "--network", "mainnet", "--key-store", "file"]), "").unwrap();
    let policy = fs::read_to_string(home.path().join("policy.toml")).unwrap();
    for key in
        ["max_order_usdc", "max_daily_usdc", "max_position_usdc", "max_daily_loss_usdc", "max_daily_deposit_usdc"]
    {
        assert!(policy.contains(&format!("\n{key} = 0\n")), "{key}");
    }
    assert!(
        run(desk.command().env("HASHPOWER_ENV", "mainnet").arg("serve"), "").unwrap_err().contains("another network")
    );
}

#[test]
fn sweep_empties_a_flat_wallet_whatever_the_policy() {
    let (desk, to) = (Desk::new(), Address::repeat_byte(0x22));
    desk.client().ok("place_order", order(PERPS, 1, 3_900, "GTC"));
    assert!(desk.run(&["sweep", &to.to_string(), "--yes"]).unwrap_err().contains("positions, orders"));
    desk.run(&["stop"]).unwrap();
    fs::write(desk.home().join("policy.toml"), "").unwrap();
    assert!(desk.run(&["sweep", &to.to_string()]).is_err());
    assert!(desk.run(&["sweep", &ADDRESS.replace("Fd6", "fd6"), "--yes"]).unwrap_err().contains("checksum"));

    run(desk.command().args(["sweep", &to.to_string()]), "y\n").unwrap();
    assert_eq!(
        (usdc_of(&desk.sandbox, to), usdc_of(&desk.sandbox, desk.wallet), desk.collateral().get()),
        (11_000_000_000, 0, 0)
    );
    let left = number(&rpc(desk.sandbox.url(), "eth_getBalance", json!([desk.wallet, "latest"])));
    assert!(left < 1_000_000_000_000, "{left} wei are left");
}

#[test]
fn a_halted_exchange_does_not_strand_the_wallets_own_usdc() {
    let (desk, to) = (Desk::new(), Address::repeat_byte(0x22));
    desk.sandbox.halt(true).unwrap();
    assert!(desk.run(&["sweep", &to.to_string(), "--yes"]).unwrap_err().contains("--usdc-only"));
    desk.run(&["sweep", &to.to_string(), "--yes", "--usdc-only"]).unwrap();
    assert_eq!((usdc_of(&desk.sandbox, to), desk.mined()), (10_000_000_000, 1));

    desk.sandbox.halt(false).unwrap();
    desk.run(&["sweep", &to.to_string(), "--yes"]).unwrap();
    assert_eq!(usdc_of(&desk.sandbox, to), 11_000_000_000);
}
