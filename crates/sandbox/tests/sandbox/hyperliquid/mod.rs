//! Hyperliquid over HTTP, with real signatures.

mod faults;
mod signers;
mod time;
mod trading;

use std::cell::Cell;
use std::fmt::Debug;
use std::str::FromStr;

use alloy_primitives::{Address, B256};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use hashpower_core::{Usdc, decimal};
use hashpower_hyperliquid::*;
use hashpower_sandbox::Sandbox;

use crate::support::{ALICE, HTTP, genesis};

const ASSET: u32 = 3;
const HOUR: u64 = 3_600;
const DAY: u64 = 86_400;
const FOREVER: Millis = Millis(u64::MAX);

/// A size, price or rate from its decimal text.
fn of<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn usd(text: &str) -> Usdc {
    Usdc::new(decimal::parse(text, Usdc::DECIMALS).unwrap())
}

/// Bitcoin at $100,000 on an empty chain. Bitcoin's height and difficulty hold that price until a halving.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::from_genesis(genesis()).unwrap();
    set_price(&sandbox, "100000");
    sandbox
}

fn set_price(sandbox: &Sandbox, price: &str) {
    sandbox.hyperliquid().set_bitcoin_price(of(price)).unwrap();
}

/// A negative size sells.
fn limit(size: &str, price: &str, tif: Tif) -> OrderRequest {
    let size: Size = of(size);
    let kind = OrderKind::Limit { tif };
    let is_buy = size >= Size::ZERO;
    OrderRequest { asset: ASSET, is_buy, price: of(price), size: size.abs(), reduce_only: false, kind, cloid: None }
}

/// Buys back the whole position.
fn trigger(tpsl: Tpsl, at: &str, worst: &str) -> Action {
    let kind = OrderKind::Trigger { is_market: true, trigger_px: of(at), tpsl };
    let orders = vec![OrderRequest { reduce_only: true, kind, ..limit("0", worst, Tif::Gtc) }];
    Action::Order { orders, grouping: Grouping::PositionTpsl }
}

fn named(order: OrderRequest, id: u8) -> OrderRequest {
    OrderRequest { cloid: Some(Cloid([id; 16])), ..order }
}

fn placing(order: OrderRequest) -> Action {
    Action::Order { orders: vec![order], grouping: Grouping::Na }
}

#[track_caller]
fn refused(status: Status) -> Refusal {
    if let Status::Refused(refusal) = status { refusal } else { panic!("not refused: {status:?}") }
}

/// The HTTP status and body, unless the connection was cut.
async fn post(sandbox: &Sandbox, route: &str, body: String) -> Option<(u16, String)> {
    let request =
        HTTP.post(format!("{}/{route}", sandbox.hyperliquid().url())).header("content-type", "application/json");
    let response = request.body(body).send().await.ok()?;
    Some((response.status().as_u16(), response.text().await.ok()?))
}

async fn send(sandbox: &Sandbox, body: &str) -> Status {
    let reply = post(sandbox, "exchange", body.into()).await;
    reply.map_or(Answer::Unknown, |(status, body)| Answer::read(status, body.as_bytes())).statuses(1).remove(0)
}

/// An account, and the API wallet that signs for it.
struct Trader<'a> {
    sandbox: &'a Sandbox,
    account: Address,
    key: PrivateKeySigner,
    sent: Cell<u64>,
}

impl<'a> Trader<'a> {
    /// One that may or may not have been funded and approved.
    fn of(sandbox: &'a Sandbox, account: Address) -> Self {
        let key = PrivateKeySigner::from_bytes(&B256::left_padding_from(account.as_slice())).unwrap();
        Self { sandbox, account, key, sent: Cell::new(0) }
    }

    fn funded(sandbox: &'a Sandbox, account: Address, dollars: &str) -> Self {
        let trader = Self::of(sandbox, account);
        sandbox.hyperliquid().fund(account, usd(dollars)).unwrap();
        sandbox.hyperliquid().approve(account, trader.key.address(), "test", None).unwrap();
        trader
    }

    /// Alice, short one bitcoin at $100,000, for a fee of $45.
    async fn short(sandbox: &'a Sandbox, dollars: &str) -> Self {
        let alice = Self::funded(sandbox, ALICE, dollars);
        assert!(matches!(alice.place(limit("-1", "100000", Tif::Ioc)).await, Status::Filled { .. }));
        alice
    }

    fn now(&self) -> Millis {
        self.ask(info::book()).time
    }

    fn request(&self, action: Action) -> Request {
        self.sent.set(self.sent.get() + 1);
        Request { action, nonce: self.now().plus(self.sent.get()), expires_after: None }
    }

    fn sign(&self, request: Request, network: Network) -> String {
        let signature = self.key.sign_hash_sync(&request.digest(network).unwrap()).unwrap();
        request.signed(signature).body()
    }

    async fn send(&self, request: Request) -> Status {
        send(self.sandbox, &self.sign(request, Network::Testnet)).await
    }

    async fn act(&self, action: Action) -> Status {
        self.send(self.request(action)).await
    }

    async fn place(&self, order: OrderRequest) -> Status {
        self.act(placing(order)).await
    }

    fn ask<T>(&self, query: Query<T>) -> T {
        self.sandbox.hyperliquid().ask(&query).unwrap()
    }

    fn read(&self) -> Account {
        self.sandbox.hyperliquid().account(self.account).unwrap()
    }

    fn state_of(&self, id: u8) -> Option<OrderState> {
        self.ask(info::order_status(self.account, OrderRef::Client(Cloid([id; 16])))).map(|record| record.state)
    }

    fn fills(&self) -> Vec<Fill> {
        self.sandbox.hyperliquid().all(info::fills(self.account, Millis(0), FOREVER)).unwrap()
    }

    fn funding(&self) -> Vec<FundingPayment> {
        self.sandbox.hyperliquid().all(info::funding_payments(self.account, Millis(0), FOREVER)).unwrap()
    }

    fn ledger(&self) -> Vec<LedgerEntry> {
        self.sandbox.hyperliquid().all(info::ledger(self.account, Millis(0), FOREVER)).unwrap()
    }

    /// Its transfers, gains, fees and funding come to its equity.
    #[track_caller]
    fn assert_history_adds_up(&self) {
        let account = self.read();
        let moved = |entry: &LedgerEntry| entry.transferred(self.account, &AccountMode::Standard).unwrap();
        let transfers: i128 = self.ledger().iter().filter_map(moved).map(Usdc::get).sum();
        let trading: i128 = self.fills().iter().map(|fill| fill.closed_pnl.get() - fill.fee.get()).sum();
        let funding: i128 = self.funding().iter().map(|payment| payment.received.get()).sum();
        let unrealized = account.position.map_or(0, |position| position.unrealized.get());
        assert_eq!(Usdc::new(transfers + trading + funding + unrealized), account.equity);
    }
}
