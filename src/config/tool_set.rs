//! For which kind of user the tools are listed.

use std::fmt;
use std::str::FromStr;

/// All the tools, or the fewer that one kind of user needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToolSet {
    #[default]
    All,
    Miner,
    Trader,
    Reader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("must be all, miner, trader or reader")]
pub struct UnknownToolSet;

impl ToolSet {
    pub const EVERY: [Self; 4] = [Self::All, Self::Miner, Self::Trader, Self::Reader];

    pub const fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Miner => "miner",
            Self::Trader => "trader",
            Self::Reader => "reader",
        }
    }
}

impl FromStr for ToolSet {
    type Err = UnknownToolSet;

    fn from_str(name: &str) -> Result<Self, UnknownToolSet> {
        Self::EVERY.into_iter().find(|set| set.name().eq_ignore_ascii_case(name.trim())).ok_or(UnknownToolSet)
    }
}

impl fmt::Display for ToolSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
