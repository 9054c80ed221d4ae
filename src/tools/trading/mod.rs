//! The former paths of what is now in [`crate::trade`], until their users have moved.

pub mod activity;

pub use hashpower_core::preview::MarketName;

pub use crate::trade::{MarginSummary as Standing, Step};

pub mod cancel {
    pub use crate::trade::CancelArgs;
}
pub mod close {
    pub use crate::trade::CloseArgs;
}
pub mod deposit {
    pub use crate::trade::deposit_actions as actions;
}
pub mod modify {
    pub use crate::trade::ModifyArgs;
}
pub mod preview {
    pub use hashpower_core::preview::Proposal;

    pub use crate::trade::{OrderArgs, Preview, check_form};
}
pub mod transaction {
    pub use crate::trade::explorer_url;
}
pub mod withdraw {
    use hashpower_core::Usdc;

    pub use crate::trade::amount_or_max;

    pub fn checked_amount(portfolio: &crate::read::Portfolio, wanted: Option<Usdc>) -> crate::ToolResult<Usdc> {
        Ok(crate::trade::withdrawal_amount(portfolio, wanted)?)
    }
}
