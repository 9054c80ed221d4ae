//! What is done alike to an operation on Hashpower and to one on Hyperliquid.

use hashpower_mcp::Context;

use crate::engine::{Executor, Result};
use crate::hyperliquid;
use crate::model::{Operation, OperationId};

/// Moves an operation on as far as it will go now.
pub async fn carry_on(executor: &Executor, cx: &Context, id: OperationId) -> Result<Operation> {
    if executor.journal.operation(id)?.plan.is_on_hyperliquid() {
        hyperliquid::carry_on(executor, cx, id).await
    } else {
        executor.carry_on(cx, id).await
    }
}
