//! Tools that build unsigned deposits and withdrawals.

mod deposit;
mod permit;
mod withdraw;

use super::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![deposit::tool(), withdraw::tool()]
}
