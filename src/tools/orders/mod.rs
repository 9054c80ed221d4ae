//! Tools that preview orders, and build the unsigned transactions that place, change, cancel and close.

mod build_order;
mod cancel;
mod close;
mod look;
mod modify;
mod preview;
mod simulate;

pub(super) use self::close::plan_close;
use super::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![simulate::tool(), build_order::tool(), preview::tool(), cancel::tool(), modify::tool(), close::tool()]
}
