//! Finding out that a remote signer is gone before a stop needs it.

use std::time::Duration;

use tokio::time::sleep;

use super::alerts::Alerts;
use crate::engine::Executor;
use crate::model::Condition;

const INTERVAL: Duration = Duration::from_secs(5);

/// Returns at once if the key is in this process.
pub(super) async fn keep_probing(executor: &Executor, alerts: &Alerts) {
    let Some(signer) = executor.remote_signer() else { return };
    loop {
        let problem = signer.probe(executor.wallet()).await.err();
        let message =
            problem.map(|problem| format!("{problem} Until it is back, no stop, cancel or top-up can be sent."));
        alerts.set(Condition::SignerUnavailable, message);
        sleep(INTERVAL).await;
    }
}
