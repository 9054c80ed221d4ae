//! How the watcher's WebSocket is doing.

/// In every state but `Live`, the watcher polls. Programs match on these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum SocketState {
    Live,
    Connecting,
    Refused,
    Dropped,
    Silent,
    /// A reading showed a change that was not pushed, and no price has been pushed in time since.
    Unreliable,
}

impl SocketState {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Live => "Its socket is live.",
            Self::Connecting => "It polls while its socket connects.",
            Self::Refused => "Its socket could not be opened, so it polls and keeps trying.",
            Self::Dropped => "Its socket was dropped, so it polls and reconnects.",
            Self::Silent => "Its socket went silent, so it polls and reconnects.",
            Self::Unreliable => "Its socket missed a change, so it polls until a new one pushes a price in time.",
        }
    }
}
