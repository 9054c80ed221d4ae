//! The hedge plans that each caller was last shown, by `planId`.

use hashpower_mcp::tools::hedge::PlanTerms;

use super::facts::Fact;
use super::stored::StoredKeptPlan;
use super::{Journal, JournalResult};
use crate::model::Caller;

/// For each caller, so that a loop can neither fill the disk nor push out another's plans.
const MAX_KEPT_PLANS: usize = 20;

impl Journal {
    pub fn keep_plan(&self, caller: &Caller, id: &str, plan: &PlanTerms) -> JournalResult<()> {
        self.atomically(|| {
            let mut plans = self.newest_plans(caller)?;
            plans.insert(0, (id.to_owned(), plan.clone().into()));
            plans.truncate(MAX_KEPT_PLANS);
            self.set(Fact::KeptPlans(caller), plans)
        })
    }

    pub fn kept_plan(&self, caller: &Caller, id: &str) -> JournalResult<Option<PlanTerms>> {
        Ok(self.newest_plans(caller)?.into_iter().find(|(kept, _)| kept == id).map(|(_, plan)| plan.into()))
    }

    fn newest_plans(&self, caller: &Caller) -> JournalResult<Vec<(String, StoredKeptPlan)>> {
        Ok(self.get(Fact::KeptPlans(caller))?.unwrap_or_default())
    }
}
