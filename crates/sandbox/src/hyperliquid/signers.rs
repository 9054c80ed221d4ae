//! Who may act for an account, and the nonces and allowance that each request spends.

use alloy_primitives::{Address, B256, U256, keccak256};
use alloy_sol_types::{Eip712Domain, SolValue};
use hashpower_core::Usdc;
use hashpower_hyperliquid::Millis;
use serde::Deserialize;

use super::account::{Account, ApiWallet};
use super::terms::DAY_MS;
use super::venue::Venue;

const NONCES_KEPT: usize = 100;
const MOST_NAMED_WALLETS: usize = 3;
const LONGEST_NAME: usize = 16;
const LONGEST_VALIDITY_MS: u64 = 180 * DAY_MS;
/// For an approval that names no end.
const USUAL_VALIDITY_MS: u64 = 90 * DAY_MS;

const FREE_REQUESTS: u64 = 10_000;
const SPARE_CANCELS: u64 = 100_000;
/// An account past its allowance gets one request this often.
const TRICKLE_MS: u64 = 10_000;

/// An API wallet to approve.
#[derive(Debug, Clone)]
pub(crate) struct Approval {
    pub address: Address,
    pub name: String,
    /// The longest allowed, if none.
    pub valid_until: Option<Millis>,
}

/// The one action here that an account signs as typed data, and an API wallet cannot.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ApproveAgent {
    pub hyperliquid_chain: String,
    signature_chain_id: U256,
    agent_address: Address,
    agent_name: Option<String>,
    pub nonce: Millis,
}

impl ApproveAgent {
    /// Its type's name has a colon, which `sol!` cannot spell.
    const TYPE: &str = "HyperliquidTransaction:ApproveAgent(string hyperliquidChain,address agentAddress,string agentName,uint64 nonce)";

    pub(super) fn digest(&self) -> B256 {
        let name = keccak256(self.agent_name.as_deref().unwrap_or_default());
        let fields =
            (keccak256(Self::TYPE), keccak256(&self.hyperliquid_chain), self.agent_address, name, self.nonce.0);
        let domain = Eip712Domain {
            name: Some("HyperliquidSignTransaction".into()),
            version: Some("1".into()),
            chain_id: Some(self.signature_chain_id),
            verifying_contract: Some(Address::ZERO),
            salt: None,
        };
        keccak256([&[0x19, 0x01], domain.separator().as_slice(), keccak256(fields.abi_encode()).as_slice()].concat())
    }

    /// The name may end in ` valid_until TIME`.
    pub(super) fn approval(&self, now: Millis) -> Approval {
        let full_name = self.agent_name.as_deref().unwrap_or_default();
        let dated =
            full_name.rsplit_once(" valid_until ").and_then(|(name, end)| Some((name, Millis(end.parse().ok()?))));
        let (name, end) = dated.unwrap_or((full_name, now.plus(USUAL_VALIDITY_MS)));
        Approval { address: self.agent_address, name: name.into(), valid_until: Some(end) }
    }
}

impl Account {
    /// How many orders and other actions it may send in its life so far.
    pub(super) fn allowance(&self) -> u64 {
        FREE_REQUESTS.saturating_add((self.volume.get() / Usdc::DOLLAR.get()).try_into().unwrap_or_default())
    }
}

impl Venue {
    /// Takes the place of any wallet with that name, whose nonces are forgotten with it.
    pub(crate) fn approve(&mut self, address: Address, approval: Approval) -> Result<(), String> {
        let Approval { address: key, name, valid_until } = approval;
        let latest = self.now.plus(LONGEST_VALIDITY_MS);
        let valid_until = valid_until.unwrap_or(latest);
        let others = || self.account(address).api_wallets.iter().filter(|wallet| wallet.name != name);
        self.require_deposit(address)?;
        if self.state.accounts.contains_key(&key) {
            return Err("Cannot use existing user address as agent.".into());
        }
        if self.approver_of(key).is_some_and(|owner| owner != address || others().any(|other| other.address == key)) {
            return Err("Extra agent already used.".into());
        }
        if name.chars().count() > LONGEST_NAME {
            return Err(format!("Extra agent name must be between 1 and {LONGEST_NAME} characters long."));
        }
        if !name.is_empty() && others().filter(|wallet| !wallet.name.is_empty()).count() >= MOST_NAMED_WALLETS {
            return Err(format!("Too many extra agents: limit is {MOST_NAMED_WALLETS}."));
        }
        if valid_until <= self.now || valid_until > latest {
            return Err("An API wallet's expiry must be in the next 180 days.".into());
        }
        let wallets = &mut self.account_mut(address).api_wallets;
        wallets.retain(|wallet| wallet.name != name);
        wallets.push(ApiWallet { address: key, name, valid_until, nonces: Default::default() });
        Ok(())
    }

    pub(super) fn require_deposit(&self, address: Address) -> Result<(), String> {
        let refusal = || format!("Must deposit before performing actions. User: {address:#x}");
        self.account(address).has_funds().then_some(()).ok_or_else(refusal)
    }

    pub(super) fn approver_of(&self, key: Address) -> Option<Address> {
        let approves = |account: &Account| account.api_wallets.iter().any(|wallet| wallet.address == key);
        self.state.accounts.iter().find(|(_, account)| approves(account)).map(|(address, _)| *address)
    }

    /// The account that `signer` acts for.
    pub(super) fn principal(&self, signer: Address) -> Result<Address, String> {
        let own = self.state.accounts.contains_key(&signer).then_some(signer);
        self.approver_of(signer).or(own).ok_or_else(|| format!("User or API Wallet {signer:#x} does not exist."))
    }

    pub(super) fn spend_nonce(&mut self, address: Address, signer: Address, nonce: Millis) -> Result<(), String> {
        let earliest = self.now.0.saturating_sub(2 * DAY_MS);
        let latest = self.now.plus(DAY_MS);
        let account = self.account_mut(address);
        let wallet = account.api_wallets.iter_mut().find(|wallet| wallet.address == signer);
        let used = wallet.map_or(&mut account.nonces, |wallet| &mut wallet.nonces);
        let floor = used.first().filter(|_| used.len() >= NONCES_KEPT).map_or(earliest, |least| least.0.max(earliest));
        if used.contains(&nonce) {
            return Err(format!("Invalid nonce: duplicate nonce {}", nonce.0));
        }
        if nonce.0 <= floor {
            return Err(format!("Invalid nonce: nonce too low {} < {floor}", nonce.0));
        }
        if nonce >= latest {
            return Err(format!("Invalid nonce: nonce too high {} > {}", nonce.0, latest.0));
        }
        used.insert(nonce);
        if used.len() > NONCES_KEPT {
            used.pop_first();
        }
        Ok(())
    }

    pub(super) fn spend_allowance(&mut self, address: Address, count: u64, is_cancel: bool) -> Result<(), String> {
        let now = self.now;
        let account = self.account_mut(address);
        let usual = account.allowance();
        let limit = if is_cancel { usual.saturating_add(SPARE_CANCELS.min(usual)) } else { usual };
        let sent = account.requests.saturating_add(count);
        if sent > limit && now < account.last_request.plus(TRICKLE_MS) {
            return Err(format!(
                "Too many cumulative requests sent ({sent} > {limit}) for cumulative volume traded {}. \
                 Place taker orders to free up 1 request per USDC traded.",
                account.volume.dollars()
            ));
        }
        account.requests = sent;
        account.last_request = now;
        Ok(())
    }
}
