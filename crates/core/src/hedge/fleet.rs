//! What a fleet earns and spends.

use std::ops::RangeInclusive;

use super::measures::{Efficiency, HashDays, Hashrate, MILLION, Ratio};
use super::period::Period;
use crate::{Overflow, Price, Timestamp, Usdc, Wide};

/// All of a miner's machines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fleet {
    /// At least one.
    pub sites: Vec<Site>,
}

/// A group of machines that run, and stop, together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Site {
    /// While it runs.
    pub hashrate: Hashrate,
    /// Without it and the power price, power is taken to be free.
    pub efficiency: Option<Efficiency>,
    /// Per kWh.
    pub power_price: Option<Usdc>,
    /// For each calendar month, from January.
    pub uptime: [Ratio; 12],
    /// The pool's share of what is mined.
    pub pool_fee: Ratio,
    /// Besides power, and whether or not the machines run.
    pub daily_costs: Usdc,
    /// As `daily_costs`, for a calendar month. Part of a month pays its share of the days.
    pub monthly_costs: Usdc,
    /// Before this day the site neither mines nor costs anything.
    pub first_day: Option<Timestamp>,
    /// Nor after this one.
    pub last_day: Option<Timestamp>,
    /// It keeps running at a loss, as under a contract to take the power.
    pub must_run: bool,
}

/// What machines produce and cost over a period in which they are never switched off.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Output {
    /// The production that the pool pays for.
    pub exposure: HashDays,
    /// The cost that stops with the machines.
    pub power: Usdc,
    /// The costs that do not.
    pub fixed: Usdc,
}

impl Output {
    /// Power and fixed costs together.
    pub fn costs(&self) -> Result<Usdc, Overflow> {
        self.power.checked_add(self.fixed)
    }

    /// The hashprice at which revenue equals costs, if there are any.
    pub fn break_even(&self) -> Result<Option<Price>, Overflow> {
        Ok(self.exposure.price_for(self.costs()?))
    }

    /// Revenue at `hashprice`, less costs.
    pub fn profit(&self, hashprice: Price) -> Result<Usdc, Overflow> {
        self.exposure.value(hashprice)?.checked_sub(self.costs()?)
    }

    fn plus(self, other: Self) -> Result<Self, Overflow> {
        Ok(Self {
            exposure: self.exposure.checked_add(other.exposure)?,
            power: self.power.checked_add(other.power)?,
            fixed: self.fixed.checked_add(other.fixed)?,
        })
    }
}

impl From<Site> for Fleet {
    fn from(site: Site) -> Self {
        Self { sites: vec![site] }
    }
}

impl Fleet {
    /// With every site running.
    pub fn output(&self, period: Period) -> Result<Output, Overflow> {
        self.sites.iter().try_fold(Output::default(), |sum, site| sum.plus(site.output(period)?))
    }

    /// With the sites that are switched off at `hashprice` keeping only their fixed costs.
    pub fn output_at(&self, period: Period, hashprice: Price) -> Result<Output, Overflow> {
        self.sites.iter().try_fold(Output::default(), |sum, site| {
            let running = site.output(period)?;
            let stopped = Output { fixed: running.fixed, ..Output::default() };
            sum.plus(if site.is_off_at(hashprice)? { stopped } else { running })
        })
    }

    /// The fleet without the machines that are switched off at `hashprice`. Their fixed costs stay.
    pub fn running_at(&self, hashprice: Price) -> Result<Self, Overflow> {
        let running = |site: &Site| {
            Ok(if site.is_off_at(hashprice)? { Site { hashrate: Hashrate::ZERO, ..*site } } else { *site })
        };
        Ok(Self { sites: self.sites.iter().map(running).collect::<Result<_, _>>()? })
    }

    /// The production that the pool pays for, with every site running.
    pub fn exposure(&self, period: Period) -> Result<HashDays, Overflow> {
        Ok(self.output(period)?.exposure)
    }
}

impl Site {
    /// From a gigahash a second to 10,000 EH/s, which is about ten times the whole network.
    pub const HASHRATES: RangeInclusive<Hashrate> = Hashrate::new(1)..=Hashrate::new(10_i128.pow(13));
    /// From 1 to 1,000 J/TH. Anything else is a slip of unit.
    pub const EFFICIENCIES: RangeInclusive<Efficiency> = Efficiency::new(MILLION)..=Efficiency::new(1_000 * MILLION);

    /// A site that always runs and costs nothing.
    pub fn new(hashrate: Hashrate) -> Self {
        Self {
            hashrate,
            efficiency: None,
            power_price: None,
            uptime: [Ratio::WHOLE; 12],
            pool_fee: Ratio::ZERO,
            daily_costs: Usdc::ZERO,
            monthly_costs: Usdc::ZERO,
            first_day: None,
            last_day: None,
            must_run: false,
        }
    }

    /// Over the days of `period` on which the site exists.
    pub fn output(&self, period: Period) -> Result<Output, Overflow> {
        // In PH/s-days times 10^12, so that nothing is rounded before the end.
        let mut running = Wide::ZERO;
        let mut fixed = Wide::ZERO;
        for (month, part) in period.between(self.first_day, self.last_day).by_month() {
            let uptime = self.uptime.get(month.number()).copied().unwrap_or_default();
            running = running + Wide::of(self.hashrate) * uptime * part.days;
            fixed = fixed
                + Wide::of(self.daily_costs) * part.days
                + Wide::of(self.monthly_costs) * part.days / month.days();
        }
        Ok(Output {
            exposure: (running * self.paid_share() / MILLION / MILLION).get()?,
            power: (running * self.hashcost()?.unwrap_or_default() / MILLION / MILLION).get()?,
            fixed: fixed.get()?,
        })
    }

    /// What the power for one PH/s-day costs.
    pub fn hashcost(&self) -> Result<Option<Price>, Overflow> {
        self.kwh_per_hash_day().zip(self.power_price).map(|(kwh, price)| (kwh * price / MILLION).get()).transpose()
    }

    /// The hashprice below which running loses more than stopping.
    pub fn switch_off(&self) -> Result<Option<Price>, Overflow> {
        self.hashcost()?.map(|hashcost| (Wide::of(hashcost) * MILLION / self.paid_share()).get()).transpose()
    }

    /// Whether the miner would stop it at `hashprice`.
    pub fn is_off_at(&self, hashprice: Price) -> Result<bool, Overflow> {
        Ok(!self.must_run && self.switch_off()?.is_some_and(|switch_off| hashprice < switch_off))
    }

    /// Before the pool's fee.
    pub fn revenue_per_mwh(&self, hashprice: Price) -> Result<Option<Usdc>, Overflow> {
        self.kwh_per_hash_day().map(|kwh| (Wide::of(hashprice) * 1_000 * MILLION / kwh).get()).transpose()
    }

    /// In millionths. At `J` joules per terahash, one PH/s draws `J` kilowatts.
    fn kwh_per_hash_day(&self) -> Option<Wide> {
        self.efficiency.map(|efficiency| Wide::of(efficiency) * 24)
    }

    fn paid_share(&self) -> Wide {
        Wide::of(MILLION) - self.pool_fee
    }
}
