//! Finding the home, the configuration that `init` prints, and other wallets' keystores.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const PASSWORD_VARIABLE: &str = "HASHPOWER_KEYSTORE_PASSWORD";

#[test]
fn a_tilde_that_no_shell_expanded_is_the_users_folder() {
    let desk = Desk::new();
    let mut command = program(Path::new("~/home"), &desk.proxy.url);
    command.env("HOME", desk.home().parent().unwrap()).current_dir(desk.home());
    assert_eq!(Client::start(command).ok("get_limits", json!({}))["wallet"], desk.wallet.to_string());
}

#[test]
fn a_named_home_that_is_missing_is_an_error() {
    let desk = Desk::new();
    let missing = desk.home().join("mistyped");
    let error = run(program(&missing, &desk.proxy.url).arg("serve"), "").unwrap_err();
    assert!(error.contains("mistyped") && !missing.exists(), "{error}");
}

#[test]
fn a_live_networks_configuration_has_a_place_for_the_rpc_url_but_not_the_secret() {
    let desk = Desk::new();
    for network in ["testnet", "mainnet"] {
        let home = TempDir::new().unwrap();
        let mut init = program(home.path(), &desk.proxy.url);
        init.env("HASHPOWER_RPC_URL", format!("{}/secret", desk.proxy.url));
        let printed = run(init.args(["init", "--network", network, "--key-store", "file"]), "").unwrap();
        let configuration: Value = printed.split_once('\n').unwrap().1.parse().unwrap();
        let server = configuration["mcpServers"].as_object().unwrap().values().next().unwrap();
        assert!(server["env"]["HASHPOWER_RPC_URL"].is_string() && !printed.contains("secret"), "{printed}");
    }
}

#[test]
fn a_keystore_is_written_at_geths_strength_with_no_scratch_file() {
    let desk = Desk::new();
    let backup = desk.home().join("backup.json");
    let mut command = desk.command();
    command.env(PASSWORD_VARIABLE, "a long password").env("TMPDIR", desk.home().join("missing"));
    run(command.arg("backup").arg(&backup), "").unwrap();
    let keystore: Value = fs::read_to_string(backup).unwrap().parse().unwrap();
    assert_eq!(["n", "r", "p"].map(|name| keystore["crypto"]["kdfparams"][name].clone()), [262_144, 8, 1]);
}

/// The address that `restore` prints, or its error.
fn restore(desk: &Desk, keystore: &Value, password: &str) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("keystore.json");
    fs::write(&file, keystore.to_string()).unwrap();
    let mut command = program(&folder.path().join("home"), &desk.proxy.url);
    command.env(PASSWORD_VARIABLE, password).arg("restore").arg(file).args(["--network", "sandbox"]);
    run(&mut command, "").map(|printed| printed.lines().next().unwrap().to_owned())
}

#[test]
fn the_published_keystores_open() {
    // The two test vectors of the Web3 Secret Storage Definition.
    let scrypt = json!({ "version": 3, "id": "3198bc9c-6672-5ab3-d995-4942343ae5b6", "crypto": {
        "cipher": "aes-128-ctr", "cipherparams": { "iv": "83dbcc02d8ccb40e466191a123791e0e" },
        "ciphertext": "d172bf743a674da9cdad04534d56926ef8358534d458fffccd4e6ad2fbde479c",
        "kdf": "scrypt", "kdfparams": {
            "dklen": 32, "n": 262_144, "r": 1, "p": 8,
            "salt": "ab0c7876052600dd703518d6fc3fe8984592145b591fc8fb5c6d43190334ba19",
        },
        "mac": "2103ac29920d71da29f15d75b4a16dbe95cfd7ff8faea1056c33131d846e3097",
    }});
    let pbkdf2 = json!({ "version": 3, "id": "3198bc9c-6672-5ab3-d995-4942343ae5b6", "crypto": {
        "cipher": "aes-128-ctr", "cipherparams": { "iv": "6087dab2f9fdbbfaddc31a909735c1e6" },
        "ciphertext": "5318b4d5bcd28de64ee5559e671353e16f075ecae9f99c7a79a38af5f869aa46",
        "kdf": "pbkdf2", "kdfparams": {
            "dklen": 32, "c": 262_144, "prf": "hmac-sha256",
            "salt": "ae3cd4e7013836a3df6bd7241b12db061dbe2c6785853cce422d148a624ce0bd",
        },
        "mac": "517ead924a9d0dc3124507e3393d175ce3ff7c1e96529c6c555ce9e51205e9b2",
    }});
    let desk = Desk::new();
    for keystore in [scrypt, pbkdf2] {
        assert_eq!(restore(&desk, &keystore, "testpassword").unwrap(), "0x008AeEda4D805471dF9b2A5B0f38A0C3bCBA786b");
    }
}

#[test]
fn a_keystore_of_release_0_1_0_opens_and_each_failure_is_told_apart() {
    // It holds the first of anvil's published development keys.
    let keystore = json!({
        "version": 3, "id": "0ff86b46-4269-432d-bdb3-8835c5b6cac5", "address": "f39fd6e51aad88f6f4ce6ab8827279cfffb92266",
        "crypto": {
            "cipher": "aes-128-ctr", "cipherparams": { "iv": "700f069432f39701a1a6ebff7e1b3070" },
            "ciphertext": "16fd500ba530da1145b205687152d59ead07044783b68aa42bb2467372f81776",
            "kdf": "scrypt", "kdfparams": {
                "dklen": 32, "n": 8_192, "r": 8, "p": 1,
                "salt": "09641e05460380a21d1df301a10d50d32667818cdd15ba09716bf43faba50474",
            },
            "mac": "27bc7f4f81aca4826a3daf48bd24157102bbbc1e726ff8d87c85c3829c756bbf",
        },
    });
    let desk = Desk::new();
    let open = |keystore: &Value| restore(&desk, keystore, "a long password");
    assert_eq!(open(&keystore).unwrap(), "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");
    assert!(restore(&desk, &keystore, "another password").unwrap_err().contains("password is wrong"));
    assert!(open(&json!({ "name": "something else" })).unwrap_err().contains("not a keystore"));

    let mut costly = keystore;
    costly["crypto"]["kdfparams"]["n"] = json!(1 << 30);
    let error = open(&costly).unwrap_err();
    assert!(error.contains("too costly") && !error.contains("password is wrong"), "{error}");
}
