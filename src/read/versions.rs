//! The version that each contract reports.

use hashpower_core::abi::IVenue;
use hashpower_core::{Component, Release};

use super::{Batch, Reply, ViewSlot};
use crate::Context;

const MAX_VERSION_BYTES: usize = 32;

/// One contract, as it is deployed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployed {
    pub component: Component,
    /// As get_deployments names it.
    pub name: &'static str,
    /// `None` if it reports nothing that looks like a version.
    pub version: Option<String>,
}

impl Deployed {
    pub fn release(&self) -> Option<Release> {
        self.version.as_deref().and_then(Release::parse)
    }

    /// A sentence on why figures may be inexact, unless this version is modelled.
    pub fn doubt(&self) -> Option<String> {
        if self.release().is_some_and(|release| release.is_modelled(self.component)) {
            return None;
        }
        let running = self.version.as_deref().unwrap_or("an unknown version");
        let (oldest, newest) = self.component.modelled().into_inner();
        Some(format!(
            "{} runs {running} and this server models {oldest} to {newest}, so previews may be inexact.",
            self.name
        ))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct VersionSlots([(Component, &'static str, ViewSlot<IVenue::VERSIONCall>); 4]);

impl VersionSlots {
    pub fn plan(cx: &Context, batch: &mut Batch) -> Self {
        let contracts = &cx.config().contracts;
        let contracts = [
            (Component::Perps, "HashPowerPerpsDEX", contracts.perps),
            (Component::Futures, "HashPowerFutures", contracts.futures),
            (Component::Vault, "CollateralVault", contracts.vault),
            (Component::Engine, "PortfolioMarginEngine", contracts.engine),
        ];
        Self(contracts.map(|(component, name, address)| (component, name, batch.add(address, IVenue::VERSIONCall {}))))
    }

    /// The perpetual, the futures, the vault and the engine.
    pub fn read(self, reply: &Reply) -> [Deployed; 4] {
        // The text is a contract's, so only what looks like a version is passed on.
        let is_plain = |text: &String| {
            text.len() <= MAX_VERSION_BYTES && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
        };
        self.0.map(|(component, name, slot)| Deployed {
            component,
            name,
            version: reply.get(slot).ok().filter(is_plain),
        })
    }
}
