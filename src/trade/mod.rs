//! The arguments and results of trading, which the tools here share with a program that signs.
//!
//! What decides a transaction is a plain function of a [`Portfolio`](crate::read::Portfolio), so that the executor signs
//! exactly what the tools show.

mod activity;
mod cancel;
mod close;
mod embedding;
mod funds;
mod margin;
mod modify;
mod net_price;
mod new_order;
mod order;
mod payment;
mod preview;
mod scope;
mod step;
mod terms;
mod verdict;

pub use activity::activity_in_words;
pub use cancel::{CancelArgs, Resting};
pub use close::CloseArgs;
pub use embedding::{DefaultHyperliquidAccount, DefaultWallet, HyperliquidArg, OptionalWallet, WalletArg, WriteTools};
pub use funds::{WithdrawalError, amount_or_max, deposit_actions, warn_of_small_amount, withdrawal_amount};
pub use margin::{MarginSummary, cushion_in_words, harms};
pub use modify::ModifyArgs;
pub use net_price::hold_to_net_price;
pub use order::OrderArgs;
pub use payment::{PaymentFault, warn_of_open_gains};
pub use preview::{FixReport, Leg, Preview, RuleReport, agrees, far_against_wallet, is_near_liquidation};
pub use scope::{check_scope, scope};
pub use step::{Step, UNSIGNED, explorer_url};
pub use terms::{MAX_BATCH, check_form, check_listed, check_terms, limit_list, oracle_scale_advice, warn_of_scale};
pub use verdict::{OUT_OF_GAS, Verdict, ask_chain};
