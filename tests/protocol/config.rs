//! Settings as operators write them.

use hashpower_mcp::{Config, Network, Subgraph};

#[test]
fn blank_settings_mean_the_testnet() {
    let config = Config::from_pairs(&[("HASHPOWER_ENV", " "), ("HASHPOWER_RPC_URL", " , ")]).unwrap();
    assert_eq!((config.network, config.rpc_origin()), (Network::Testnet, "https://sepolia.base.org"));
    assert_eq!(config.docs_url, "https://dev.hashpower.io");
}

#[test]
fn settings_are_trimmed_and_secrets_stay_out_of_debug_output() {
    let config = Config::from_pairs(&[
        ("HASHPOWER_ENV", "MainNet\r\n"),
        ("HASHPOWER_RPC_URL", " https://user:hunter22@a.example/v2/hunter22?k=hunter22 ,http://b.example:8545,"),
        ("HASHPOWER_DOCS_URL", "https://docs.example/"),
        ("HASHPOWER_PERPS_SUBGRAPH_URL", "https://graph.example/hunter22"),
    ])
    .unwrap();
    let origins: Vec<_> = config.rpc_urls.iter().map(ToString::to_string).collect();
    assert_eq!(origins, ["https://a.example", "http://b.example:8545"]);
    assert_eq!((config.network.chain_id(), config.docs_url.as_str()), (8453, "https://docs.example"));
    assert!(config.published_subgraph_url(Subgraph::Perps).ends_with("/hpow-derivatives/lmn-latest/gn"));
    assert!(!format!("{config:?}").contains("hunter22"));
}

#[test]
fn a_bad_setting_is_named_but_not_quoted() {
    for name in [
        "ENV",
        "RPC_URL",
        "DOCS_URL",
        "SANDBOX_URL",
        "FUTURES_SUBGRAPH_URL",
        "ALLOWED_ORIGINS",
        "SHARE_MS",
        "HYPERLIQUID_URL",
    ] {
        let name = format!("HASHPOWER_{name}");
        let error = Config::from_pairs(&[(&name, "ftp://a.example/hunter22")]).unwrap_err().to_string();
        assert!(error.starts_with(&name) && !error.contains("hunter22"), "{error}");
    }
}

#[test]
fn a_socket_among_the_rpcs_is_kept_apart_and_alone_stands_for_its_http_url_too() {
    let read = |list| {
        let config = Config::from_pairs(&[("HASHPOWER_RPC_URL", list)]).map_err(|error| error.to_string())?;
        let whole = |urls: &[_]| Vec::from_iter(urls.iter().map(hashpower_mcp::config::SecretUrl::expose)).join(" ");
        Ok::<_, String>([whole(&config.rpc_urls), whole(&config.socket_urls)])
    };
    assert_eq!(read("wss://a.example/k, https://b.example").unwrap(), ["https://b.example", "https://a.example/k"]);
    assert_eq!(read("wss://a.example/v2/k").unwrap(), ["https://a.example/v2/k"; 2]);
    assert_eq!(read("wss://a.example/ws/v3/k").unwrap(), ["https://a.example/v3/k", "https://a.example/ws/v3/k"]);
    for local in ["ws://localhost:8545", "ws://127.0.0.1:8545", "ws://[::1]:8545"] {
        assert_eq!(read(local).unwrap()[1], local.replace("ws", "http"));
    }
    for bad in ["ws://a.example/hunter22", "wss://a.example:x/hunter22", "wsx://a.example/hunter22"] {
        let error = read(bad).unwrap_err();
        assert!(error.contains("wss://") && !error.contains("hunter22"), "{error}");
    }
}

#[test]
fn a_url_with_a_bad_port_or_address_is_refused() {
    let read = |url| Config::from_pairs(&[("HASHPOWER_RPC_URL", url)]).map(|config| config.rpc_origin().to_owned());
    for url in ["http://localhost:85450", "http://localhost:8545x", "http://user:pass/word@localhost", "http://[1:::]"]
    {
        assert!(read(url).is_err(), "{url}");
    }
    assert_eq!(read("http://user:pass@[::1]:8545/a:b").unwrap(), "http://[::1]:8545");
}

#[test]
fn hyperliquid_goes_with_the_network_and_its_mainnet_only_when_named() {
    let origin = |pairs: &[(&str, &str)]| Config::from_pairs(pairs).unwrap().hyperliquid_origin().to_owned();
    assert_eq!(origin(&[]), "https://api.hyperliquid-testnet.xyz");
    assert_eq!(origin(&[("HASHPOWER_ENV", "mainnet")]), "https://api.hyperliquid.xyz");
    assert_eq!(origin(&[("HASHPOWER_ENV", "sandbox")]), "http://127.0.0.1:8545");
    assert_eq!(origin(&[("HASHPOWER_HYPERLIQUID_URL", "https://node.example/hunter22/")]), "https://node.example");
}
