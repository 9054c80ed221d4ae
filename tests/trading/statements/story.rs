//! One small history whose figures can be worked out on paper.

use hashpower_core::*;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::{ALICE, FIRST_DATE, FRONT, SECOND, bare_on, dollars, place, quote};

/// The first seconds of 2027's months.
pub const JANUARY: u64 = 1_798_761_600;
pub const FEBRUARY: u64 = 1_801_440_000;
pub const MARCH: u64 = 1_803_859_200;

pub fn move_to(rig: &Rig, time: u64, cents: u64) {
    rig.sandbox.mine_at(Timestamp::new(time)).unwrap();
    rig.sandbox.set_price(Price::new(cents * 10_000)).unwrap();
}

/// In January Alice deposits $1,000, sells 10 of the first expiry at $38 and 20 of the second at $39, buys 5 of those
/// back at $36, and is settled at $35. The month ends at $34. In February she withdraws $100 and her bid for 5 at $33
/// is hit. It is now 10 February, at $32.
pub fn hedger() -> Rig {
    let rig = bare_on(Version::default(), 1_000);
    quote(&rig, FRONT, [(3_800, 10)]);
    quote(&rig, SECOND, [(3_900, 20)]);
    place(&rig, FRONT, 3_800, -10);
    place(&rig, SECOND, 3_900, -20);
    move_to(&rig, JANUARY + 14 * DAY, 3_600);
    quote(&rig, SECOND, [(3_600, -5)]);
    place(&rig, SECOND, 3_600, 5);
    move_to(&rig, FIRST_DATE.get(), 3_500);
    rig.sandbox.act(ALICE, &Action::Settle { positions: vec![(ALICE, FIRST_DATE)] }).unwrap();
    move_to(&rig, FEBRUARY - 1, 3_400);

    move_to(&rig, FEBRUARY, 3_300);
    rig.sandbox.act(ALICE, &Action::Withdraw { amount: dollars(100) }).unwrap();
    place(&rig, SECOND, 3_300, 5);
    quote(&rig, SECOND, [(3_300, -5)]);
    move_to(&rig, FEBRUARY + 9 * DAY, 3_200);
    rig
}

pub async fn month(rig: &Rig, month: &str) -> Value {
    rig.call("get_statement", json!({ "wallet": ALICE, "from": month })).await
}

pub fn types(statement: &Value) -> Vec<&str> {
    statement["ledger"].as_array().unwrap().iter().map(|entry| entry["type"].as_str().unwrap()).collect()
}
