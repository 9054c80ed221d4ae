//! A wallet with its home, and what the chain says of it.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use alloy_primitives::{Address, hex};
use hashpower_core::{Account, Contracts, Market, Order, Usdc};
use hashpower_sandbox::{Faults, Sandbox};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

pub struct Desk {
    pub sandbox: Arc<Sandbox>,
    pub proxy: Proxy,
    pub wallet: Address,
    folder: TempDir,
    /// In place of the proxy, as `HASHPOWER_RPC_URL` lists them.
    node_urls: Option<String>,
    signer_url: Option<String>,
}

impl Desk {
    /// 10,000 USDC in the wallet, 1,000 in the vault, and no confirmations.
    pub fn new() -> Self {
        Self::funded(exchange(), 1_000)
    }

    /// As `new`, with this many dollars in the vault.
    pub fn funded(sandbox: Sandbox, collateral: i128) -> Self {
        let desk = Self::on(Arc::new(sandbox));
        desk.sandbox.deposit(desk.wallet, usdc(collateral)).unwrap();
        desk
    }

    /// As `new`, with an empty vault.
    pub fn on(sandbox: Arc<Sandbox>) -> Self {
        Self::in_folder(sandbox, TempDir::new().unwrap())
    }

    pub fn in_folder(sandbox: Arc<Sandbox>, folder: TempDir) -> Self {
        Self::set_up(sandbox, folder, None)
    }

    pub fn with_remote_signer(sandbox: Sandbox, url: &str) -> Self {
        Self::set_up(Arc::new(sandbox), TempDir::new().unwrap(), Some(url.to_owned()))
    }

    fn set_up(sandbox: Arc<Sandbox>, folder: TempDir, signer_url: Option<String>) -> Self {
        let store = if signer_url.is_some() { &["--key-store", "remote"][..] } else { &[] };
        let init = [&["init", "--network", "sandbox"], store].concat();
        let proxy = Proxy::to(sandbox.url());
        let mut desk = Self { sandbox, proxy, wallet: Address::ZERO, folder, node_urls: None, signer_url };
        desk.wallet = desk.run(&init).unwrap().lines().next().unwrap().parse().unwrap();
        desk.set("confirm", "\"never\"");
        desk
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn command(&self) -> Command {
        let node = if self.node_urls.is_some() { self.sandbox.url() } else { &self.proxy.url };
        let mut command = program(&self.home(), node);
        command.envs(self.node_urls.iter().map(|urls| ("HASHPOWER_RPC_URL", urls)));
        command.envs(self.signer_url.iter().map(|url| ("HASHPOWER_SIGNER_URL", url)));
        command
    }

    /// Programs started from now on use these nodes of the sandbox, in this order, and not the proxy.
    pub fn through(self, nodes: &[&str]) -> Self {
        let urls: Vec<_> = nodes.iter().map(|node| self.sandbox.node_url(node)).collect();
        Self { node_urls: Some(urls.join(",")), ..self }
    }

    pub fn set_faults(&self, node: &str, faults: Faults) {
        self.sandbox.set_faults(node, faults).unwrap();
    }

    /// How often a node has been asked for `method`.
    pub fn asked(&self, node: &str, method: &str) -> u64 {
        self.sandbox.traffic(node).unwrap().methods.get(method).copied().unwrap_or(0)
    }

    /// Whether `status` succeeds, and all that it prints.
    pub fn status(&self) -> (bool, String) {
        let output = self.command().arg("status").output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        run(self.command().args(arguments), "")
    }

    pub fn client(&self) -> Client {
        Client::start(self.command())
    }

    /// Sets a key of the policy, or with an empty value removes it.
    pub fn set(&self, key: &str, value: &str) {
        let (path, draft) = (self.home().join("policy.toml"), self.home().join("draft"));
        let text = std::fs::read_to_string(&path).unwrap();
        let others = text.lines().filter(|line| !line.starts_with(&format!("{key} =")));
        let line = (!value.is_empty()).then(|| format!("{key} = {value}"));
        std::fs::write(&draft, others.chain(line.as_deref()).collect::<Vec<_>>().join("\n")).unwrap();
        std::fs::rename(draft, path).unwrap();
    }

    /// Lifts the limits on size, for a test of something else.
    pub fn allow_any_size(&self) {
        let keys = [
            "max_order_usdc",
            "max_daily_usdc",
            "max_position_usdc",
            "max_daily_deposit_usdc",
            "max_orders_per_minute",
        ];
        for key in keys {
            self.set(key, "1000000");
        }
    }

    /// A server to which the watcher posts its events.
    pub fn webhook(&self) -> Proxy {
        let webhook = Proxy::to("");
        webhook.hook(|_| Some(json!({})));
        self.set("webhook_url", &format!("\"{}\"", webhook.url));
        webhook
    }

    pub fn set_mark(&self, cents: u64) {
        self.sandbox.set_price(price(cents)).unwrap();
    }

    pub fn set_eth(&self, wei: u64) {
        rpc(self.sandbox.url(), "anvil_setBalance", json!([self.wallet, format!("{wei:#x}")]));
    }

    /// Moves the wallet's own USDC away, as someone else with the key would.
    pub fn send_usdc_away(&self, amount: Usdc) {
        let transfer = hex::decode(format!("a9059cbb{:x}{:064x}", OTHER.into_word(), amount.get())).unwrap();
        self.sandbox.send(self.wallet, Contracts::TESTNET.token, transfer).unwrap();
    }

    /// Opens a position against `OTHER` without the executor, and so outside its budgets.
    pub fn hold(&self, market: Market, count: i128, cents: u64) {
        self.other_trades(market, -count, cents);
        trades_elsewhere(&self.sandbox, self.wallet, market, count, cents);
    }

    /// Starts a watcher, and sets a stop-loss.
    #[track_caller]
    pub fn protect(&self, market: Market, cents: u64) -> Process {
        let watcher = self.watch();
        self.client().ok("set_tpsl", stop_loss(market, cents));
        self.let_watcher_act();
        watcher
    }

    pub fn other_trades(&self, market: Market, count: i128, cents: u64) {
        other_trades(&self.sandbox, market, count, cents);
    }

    /// Opens a position against `OTHER`.
    #[track_caller]
    pub fn open(&self, client: &mut Client, market: Market, count: i128, cents: u64) -> Value {
        self.other_trades(market, -count, cents);
        client.ok("place_order", order(market, count, cents, "IOC"))
    }

    /// Moves the clock, and keeps the oracle fresh.
    pub fn pass(&self, seconds: u64) {
        let index = self.sandbox.exchange().unwrap().oracle.last_index().unwrap();
        self.sandbox.advance(seconds).unwrap();
        self.sandbox.set_price(index).unwrap();
    }

    pub fn future(&self, index: usize) -> Market {
        Market::Futures(self.sandbox.exchange().unwrap().expiries()[index])
    }

    pub fn account(&self) -> Account {
        self.sandbox.exchange().unwrap().account(self.wallet).clone()
    }

    /// In whole contracts.
    pub fn position(&self, market: Market) -> i128 {
        self.account().position(market).quantity.get() / contracts(market, 1).get()
    }

    /// Whether not even a part of a contract is held.
    pub fn is_flat(&self, market: Market) -> bool {
        self.account().position(market).quantity.is_zero()
    }

    /// From the mark to the nearer liquidation price, in basis points. With none, it is the most there is.
    pub fn distance(&self) -> u64 {
        liquidation_distance_bps(&self.sandbox.exchange().unwrap(), self.wallet).unwrap_or(u64::MAX)
    }

    /// The whole contracts and the price in cents of each resting order, sorted.
    pub fn resting(&self) -> Vec<(i128, u64)> {
        let in_short = |order: &Order| {
            (order.quantity.get() / contracts(order.market, 1).get(), order.price.get() / price(1).get())
        };
        let mut resting: Vec<_> = self.orders().iter().map(in_short).collect();
        resting.sort_unstable();
        resting
    }

    pub fn orders(&self) -> Vec<Order> {
        self.sandbox.exchange().unwrap().orders_of(self.wallet).copied().collect()
    }

    pub fn collateral(&self) -> Usdc {
        self.account().balance
    }

    /// How many of the wallet's transactions the chain has mined.
    pub fn mined(&self) -> u64 {
        number(&rpc(self.sandbox.url(), "eth_getTransactionCount", json!([self.wallet, "latest"])))
    }

    /// The receipts of the wallet's transactions from this nonce on, oldest first.
    pub fn receipts_from(&self, nonce: u64) -> Vec<Value> {
        let count = usize::try_from(self.mined() - nonce).unwrap();
        let of_block = |block: u64| rpc(self.sandbox.url(), "eth_getBlockReceipts", json!([format!("{block:#x}")]));
        let newest_first =
            (0..=self.head()).rev().flat_map(|block| of_block(block).as_array().unwrap().clone().into_iter().rev());
        let mut own: Vec<_> =
            newest_first.filter(|receipt| receipt["from"] == json!(self.wallet)).take(count).collect();
        own.reverse();
        own
    }

    /// The wallet's own USDC, outside the vault.
    pub fn usdc(&self) -> Usdc {
        Usdc::new(usdc_of(&self.sandbox, self.wallet).into())
    }

    /// How many of the wallet's transactions reverted, from this nonce on.
    pub fn reverts_from(&self, nonce: u64) -> usize {
        self.receipts_from(nonce).iter().filter(|receipt| receipt["status"] != "0x1").count()
    }

    pub fn head(&self) -> u64 {
        self.sandbox.head().unwrap()
    }

    pub fn journal(&self) -> Journal {
        Journal::in_home(&self.home())
    }

    /// The messages of the watcher's events of one kind.
    pub fn events(&self, kind: &str) -> Vec<String> {
        let events = self.journal().events().into_iter();
        events.filter(|event| event.kind == kind).map(|event| event.message).collect()
    }

    /// Waits for an event of this kind, and returns the first one's message.
    #[track_caller]
    pub fn reported(&self, kind: &str) -> String {
        self.until(&format!("{kind} is reported"), || !self.events(kind).is_empty());
        self.events(kind).remove(0)
    }

    /// [`eventually`], showing the watcher's events if it fails.
    #[track_caller]
    pub fn until(&self, what: &str, holds: impl FnMut() -> bool) {
        assert!(holds_within(PATIENCE, holds), "still waiting until {what}, after {}", self.latest_events());
    }

    /// Expects the position to be gone within the time that a stop is promised.
    #[track_caller]
    pub fn expect_prompt_close(&self, market: Market) {
        let is_closed = holds_within(PROMPTLY, || self.is_flat(market));
        assert!(is_closed, "{} are still held, after {}", self.position(market), self.latest_events());
    }

    pub fn latest_events(&self) -> String {
        let events = self.journal().events();
        let latest = events.iter().skip(events.len().saturating_sub(12));
        latest.map(|event| format!("\n  {}: {}", event.kind, event.message)).collect()
    }

    /// A watcher at its default pace.
    pub fn spawn_default_watcher(&self) -> Process {
        Process(self.command().arg("watch").stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn spawn_watcher(&self) -> Process {
        self.spawn_watcher_every(100)
    }

    pub fn spawn_watcher_every(&self, milliseconds: u64) -> Process {
        Process(
            self.command()
                .args(["watch", "--interval-ms", &milliseconds.to_string()])
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn watch(&self) -> Process {
        let watcher = self.spawn_watcher();
        self.let_watcher_act();
        watcher
    }

    /// Waits until the watcher has done what the chain's present state calls for.
    #[track_caller]
    pub fn let_watcher_act(&self) {
        self.sandbox.advance(0).unwrap();
        self.await_watcher();
    }

    /// Waits until the watcher has done its duties for the newest block.
    #[track_caller]
    pub fn await_watcher(&self) {
        self.until("the watcher has caught up", || {
            self.journal().watched_block().is_some_and(|block| block >= self.head())
        });
    }
}
