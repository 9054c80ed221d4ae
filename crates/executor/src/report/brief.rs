//! What a brief report of an operation leaves out.

use hashpower_mcp::tools::{Fields, omissions};

pub(super) fn omit(report: &mut Fields) {
    report.omit(&["tool", "caller", "createdAt", "fills", "gasEth", "before"]);
    report.omit_repeat("sent", "signed");
    report.omit_if("", &["description"]);
    report.omit_if("0", &["filledNotional"]);
    report.omit_if("false", &["replayed"]);
    report.omit_if("null", &["validUntil"]);
    report.omit_if("[]", &["transactions"]);
    report.within("after", omissions::margins);
    report.each("transactions", |transaction| {
        transaction.omit(&["nonce", "blockNumber", "explorerUrl"]);
        transaction.omit_if("null", &["blockNumber", "explorerUrl"]);
        transaction.omit_if("succeeded", &["state"]);
    });
    omissions::activity(report);
    if report.is("status", "dry_run") {
        // Its summary names each order, and none has an id yet.
        report.omit_rows("orders", |order| order.has("restingQuantity") && !order.has("quantity"));
        report.each("orders", |order| order.omit(&["orderId"]));
        report.omit_if("[]", &["orders"]);
    }
}
