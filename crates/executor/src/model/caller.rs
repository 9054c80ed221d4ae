//! Who asked for an operation.

use std::fmt;

/// Each caller has its own request ids.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    /// The MCP client that started `serve` over stdio.
    Client,
    /// The owner, at the command line.
    Terminal,
    Watcher,
    /// The holder of a bearer token.
    Agent(String),
}

impl Caller {
    /// Whether a model may be behind it: such callers are asked for confirmation, and can be stopped.
    pub fn is_delegate(&self) -> bool {
        matches!(self, Self::Client | Self::Agent(_))
    }

    /// The caller whose orders and operations are all that this one may see, or `None` if it sees everything.
    pub fn confinement(&self) -> Option<&Self> {
        matches!(self, Self::Agent(_)).then_some(self)
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Client => f.write_str("client"),
            Self::Terminal => f.write_str("terminal"),
            Self::Watcher => f.write_str("watcher"),
            Self::Agent(name) => write!(f, "agent:{name}"),
        }
    }
}
