//! An agent's hedge ends with its token. The owner hears of that before confirming, ahead of time, and when it happens.

use super::miner::fleet;
use crate::rig::*;

#[test]
fn the_end_of_the_token_is_the_end_that_is_confirmed_and_the_owner_is_warned_of_it() {
    let office = Office::new();
    let desk = &office.desk;
    let _watcher = desk.watch();
    (0..3).for_each(|number| desk.other_trades(desk.future(number), 500, 4_000));
    desk.set("expires", &utc(now() + 90 * DAY));
    desk.set("confirm", "\"terminal\"");
    let token_ends = utc(now() + 20 * DAY);
    let token = office.hire("ada", &["--actions", "keep_hedge", "--expires", &token_ends]);
    let arguments = with(with(fleet(30), "risePercent", 30), "requestId", "hedge");
    let (_, asked) = office.call(&token, "keep_hedge", arguments);
    let end = format!("until {token_ends}, when the token of agent ada expires");
    for words in [&end, "nobody rolls, buys back or tops up", "agent set ada --expires"] {
        assert!(says(&asked["description"], words), "{words}: {asked}");
    }
    desk.run(&["approve", "hedge"]).unwrap();
    desk.let_watcher_act();

    let warnings = || desk.events("job_blocked").iter().filter(|it| it.contains("agent set ada --expires")).count();
    assert_eq!(warnings(), 0);
    desk.run(&["agent", "set", "ada", "--expires", &utc(now() + 6 * DAY)]).unwrap();
    for (seconds, count) in [(0, 1), (3_600, 1), (DAY, 2)] {
        desk.pass(seconds);
        desk.let_watcher_act();
        assert_eq!(warnings(), count);
    }

    desk.run(&["agent", "set", "ada", "--expires", &utc(now() + 1)]).unwrap();
    let ended = desk.reported("job_ended");
    assert!(ended.contains("The token of agent:ada expired") && ended.contains("Nobody now rolls"), "{ended}");
}
