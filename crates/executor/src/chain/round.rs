//! The one round before a signature: the account's Multicall, and beside it what no contract can tell.

use futures_util::future::try_join;
use hashpower_mcp::upstream::PricedCalls;
use hashpower_mcp::{Context, UpstreamFailure};

use super::extras::Extras;
use super::gas_prices::GasPrices;
use super::node::{ChainError, ChainResult, GasVerdict, Node, WalletState};
use crate::model::{Call, Lane};

/// Nothing that it reads may be acted on before [`Round::confirm`].
#[derive(Debug)]
pub struct Round {
    node: Node,
    /// In place of asking, if the Multicall bears them out.
    guessed_prices: Option<GasPrices>,
}

impl Round {
    /// An exit spends requests rather than risk a round.
    pub fn new(node: &Node, lane: Lane) -> Self {
        let node = node.in_lane(lane);
        if lane == Lane::Exit {
            return Self { node, guessed_prices: None };
        }
        let guessed_prices = node.last_prices().guess();
        Self { node: node.checking_chain_later(), guessed_prices }
    }

    pub fn multicall_context(&self) -> Context {
        let cx = self.node.context();
        if self.guessed_prices.is_some() { cx.with(PricedCalls) } else { cx }
    }

    pub async fn wallet_state(&self) -> ChainResult<WalletState> {
        let prices = async {
            match self.guessed_prices {
                Some(prices) => Ok(prices),
                None => self.node.gas_prices().await,
            }
        };
        let (mined, prices) = try_join(self.node.mined(), prices).await?;
        Ok(WalletState { mined, prices })
    }

    pub async fn try_out(&self, call: &Call) -> ChainResult<GasVerdict> {
        self.node.try_out(call, None).await
    }

    /// Checks all that was taken on trust against the Multicall, and asks for what that does not bear out.
    pub async fn confirm(&self, mut wallet: WalletState, extras: &Extras) -> ChainResult<WalletState> {
        if let Some(guess) = self.guessed_prices.filter(|guess| !guess.have_base_fee(extras.base_fee)) {
            wallet.prices = self.node.gas_prices().await?;
            // The guess was right, so this node's Multicall will never bear one out.
            if wallet.prices == guess {
                self.node.last_prices().pause();
            }
        }
        self.node.context().finish_chain_checks().await?;
        Ok(wallet)
    }

    /// Stops offering a price if that may be why the Multicall failed. Returns whether to read again at once.
    pub fn note_failure(&self, error: &ChainError) -> bool {
        let failure = error.0.upstream().filter(|_| self.guessed_prices.is_some());
        let was_refused = matches!(failure, Some(UpstreamFailure::Rejected { .. } | UpstreamFailure::OutOfGas));
        if was_refused || failure == Some(&UpstreamFailure::Unreachable) {
            self.node.last_prices().pause();
        }
        was_refused
    }
}
