//! What an order would do: its activity, the rules it breaks, and changes that would make it pass.
//!
//! Everything here is a typed value. The programs that show them make the sentences.

mod activity;
mod broken_rule;
mod conditions;
mod fixes;
mod market_name;
mod proposal;
mod rules;

pub use activity::{Activity, ChangeKind, Fill, OrderChange, Outcome, Placed, Settlement, self_cancelled};
pub use broken_rule::{BrokenRule, MarginShortfall};
pub use conditions::unmet_conditions;
pub use fixes::{Fix, Preparation, fixes};
pub use market_name::MarketName;
pub use proposal::Proposal;
pub use rules::broken_rules;
