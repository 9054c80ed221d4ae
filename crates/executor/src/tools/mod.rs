//! The executor's own tools, served beside the keyless server's.

mod controls;
mod events;
mod funds;
mod hedge;
mod hedge_plans;
mod hyperliquid;
mod hyperliquid_state;
mod jobs;
mod keep;
mod limits;
mod operations;
mod orders;
mod placing;
mod plan_ids;
mod routing;
mod server;
mod session;
mod tool_sets;
mod tpsl;
mod write;

pub use self::controls::Stopped;
pub use self::events::Event;
pub use self::jobs::Jobs;
pub use self::limits::Limits;
pub use self::server::{own_tools, reading_server, server};
pub use self::session::context;
pub use self::tool_sets::is_in_set;
