//! The versions that the contracts report, and which of them this crate models.

use std::fmt;
use std::ops::RangeInclusive;

/// A contract's major and minor version. A patch release changes no rule.
///
/// ```
/// # use hashpower_core::{Component, Release};
/// let release = Release::parse("6.8.0").unwrap();
/// assert!(release.is_modelled(Component::Futures));
/// assert!(!Release::new(7, 0).is_modelled(Component::Futures));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u32,
    minor: u32,
}

/// A contract that has a version of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Component {
    /// `HashPowerFutures`.
    Futures,
    /// `HashPowerPerpsDEX`.
    Perps,
    /// `CollateralVault`.
    Vault,
    /// `PortfolioMarginEngine`.
    Engine,
}

impl Release {
    /// The release `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// Reads what `VERSION()` returns, such as `6.19.0`.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split('.').map(str::parse);
        Some(Self::new(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    /// Whether this crate's figures hold for this release of `component`.
    pub fn is_modelled(self, component: Component) -> bool {
        component.modelled().contains(&self)
    }
}

impl Component {
    /// From the oldest release known to be live to the newest one published.
    pub fn modelled(self) -> RangeInclusive<Release> {
        match self {
            Self::Futures => Release::new(6, 5)..=Release::new(6, 19),
            Self::Perps => Release::new(6, 5)..=Release::new(6, 17),
            Self::Vault => Release::new(1, 1)..=Release::new(1, 4),
            Self::Engine => Release::new(2, 1)..=Release::new(2, 6),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}
