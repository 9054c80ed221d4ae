PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "agents" VALUES('quoter',X'367FFB196E9BA661AFC2C7D3845ABA78625E81409B4A37BF632DEA2006FFB71C','{"venues":["futures","perps"],"on_hyperliquid":false,"actions":["work_order"],"hours":null,"expires":1801487187,"heartbeat_seconds":0,"caps":{"order":null,"daily":"70000000","position":null,"daily_deposit":null,"orders_per_minute":null}}',0);
CREATE TABLE bitcoin_fills (
    ledger   INTEGER NOT NULL,
    source   TEXT NOT NULL,
    -- Absent if the order was not the executor's.
    dispatch INTEGER REFERENCES dispatches,
    time_ms  INTEGER NOT NULL,
    satoshis INTEGER NOT NULL,
    price    INTEGER NOT NULL,
    fee      INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT;
INSERT INTO "bitcoin_fills" VALUES(2,'1:1798895187000:2',2,1798895187000,-500000,81651000000,183714);
CREATE TABLE dispatches (
    id           INTEGER PRIMARY KEY,
    operation    INTEGER NOT NULL REFERENCES operations,
    step         TEXT NOT NULL,
    account      TEXT NOT NULL,
    api_wallet   TEXT NOT NULL,
    cloid        TEXT UNIQUE,
    nonce        INTEGER NOT NULL,
    expires_ms   INTEGER NOT NULL,
    payload      TEXT NOT NULL,
    sends        INTEGER NOT NULL DEFAULT 1,
    sent_ms      INTEGER NOT NULL,
    state        TEXT NOT NULL DEFAULT 'pending',
    oid          INTEGER,
    effect       TEXT NOT NULL DEFAULT '{}',
    send_failure TEXT
) STRICT;
INSERT INTO "dispatches" VALUES(1,8,'{"Leverage":2}','0xb1EFb2Fa16Fb6474e8a0a3469f8c975cDaE8218C','0x514E250A6A48137a41683f48Dbee60d96924ace1',NULL,1798895187042,1798895216969,'{"action":{"type":"updateLeverage","asset":3,"isCross":true,"leverage":2},"nonce":1798895187042,"expiresAfter":1798895216969,"signature":{"r":"0xc9b24cd85436a0f241f7eaf39398e09fdcb8e531c67a4b879b7e1b448ef604c6","s":"0x145019d8553ceac21204d49735de944ed90d746cd38bc01007590e92dc370c7b","v":28}}',1,1798895189583,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(2,8,'{"Order":{"side":"sell","size":"0.005","price":"81243","tif":"Ioc","reduce_only":false}}','0xb1EFb2Fa16Fb6474e8a0a3469f8c975cDaE8218C','0x514E250A6A48137a41683f48Dbee60d96924ace1','0x9092f5a28ef300e7b962eb81a67e7ae4',1798895187072,1798895216969,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"81243","s":"0.005","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0x9092f5a28ef300e7b962eb81a67e7ae4"}],"grouping":"na"},"nonce":1798895187072,"expiresAfter":1798895216969,"signature":{"r":"0xdf3cb89fd2ebd9bd70e5780a41e4f6b18b2fc976daf12f8b7e2717c62c8654d5","s":"0x4149f2433fbe0f9e0c4c51c133720e8b3eda1dc5eb7f914883167bb63d9f1b0d","v":27}}',1,1798895189613,'accepted',1,'{"oid":1,"filled":"0.005","filled_value":"408255000","rests":false,"cancelled":[]}',NULL);
CREATE TABLE equity (
    ledger INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, time, block)
) STRICT, WITHOUT ROWID;
INSERT INTO "equity" VALUES(1,1798895187,8,3000000000);
INSERT INTO "equity" VALUES(1,1798895187,11,3500000000);
INSERT INTO "equity" VALUES(1,1798895187,14,3500074375);
INSERT INTO "equity" VALUES(1,1798895187,18,3508844400);
INSERT INTO "equity" VALUES(1,1798895187,20,3544604400);
INSERT INTO "equity" VALUES(1,1798895187,23,3544445200);
INSERT INTO "equity" VALUES(1,1798927587,26,3544445200);
INSERT INTO "equity" VALUES(2,1798895187,1798895187000,10000000000);
INSERT INTO "equity" VALUES(2,1798927587,1798927587000,9999862213);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL
, caller TEXT, market TEXT) STRICT;
INSERT INTO "events" VALUES(1,1798895187498,'watcher_started','Watching 0xb1EFb2Fa16Fb6474e8a0a3469f8c975cDaE8218C.',NULL,NULL);
INSERT INTO "events" VALUES(2,1798895188164,'job_started','Job 2 is running, to sell 20 of perps over 10 hours at $39.50 or better, showing 5 at a time, until 2027-01-02T23:06:27Z, depositing nothing and spending up to 0.0036 ETH on gas.','client',NULL);
INSERT INTO "events" VALUES(3,1798895188569,'order_filled','Resting orders in perps filled: sold 5 at $48.75. The position is short 5.','client','"perps"');
INSERT INTO "events" VALUES(4,1798895189015,'job_paused','Job 2 is paused. The position in perps was reduced by the client''s place_order. To go on, call work_order with its jobId, or run `hashpower-executor resume-job 2`.','client',NULL);
INSERT INTO "events" VALUES(5,1798895189757,'job_started','Job 9 is running, to keep 30 PH/s-days of production from 2027-01-02 to 2027-01-31 hedged, selling at $35.00 or better and within 50 bps of the mid, stacking later days on the last expiry, and rolling for up to 300 bps a month, until 2027-02-14T13:06:27Z, depositing nothing and spending up to 0.026 ETH on gas.','client',NULL);
CREATE TABLE facts (
    ledger INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (ledger, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "facts" VALUES(0,'heard:client','1798895190534');
INSERT INTO "facts" VALUES(0,'ledger','1');
INSERT INTO "facts" VALUES(0,'policy','"# The limits of hashpower-executor. Edit and save: the next operation reads them. No tool can change this file.\n# A limit that is not set allows nothing. Amounts are plain USDC, and 100 bps is 1%.\n# Size, notional and rate limits never block a cancel or an order that only reduces a position.\n\nversion = 1\n\n# With \"ask\" you confirm every operation but cancels, in your client. With \"terminal\" you do so only with\n# `hashpower-executor approve`. With \"never\" the limits below are the only check.\n\n# Where new positions may be opened. To add Hyperliquid, run `hashpower-executor hyperliquid init`.\n\n# From 24 hours before this time, only cancels, reducing orders and withdrawals pass.\n\n# The notional (price times size) of one order.\nmin_order_usdc = 1\n\n# Notional filled in the last 24 hours, plus what rests or is in flight.\n\n# Positions at the mark, added up across markets, as they would be if resting orders filled.\n\n# How far equity may fall from its best in 24 hours, counting what an order would lose against the mark.\n# At the limit, new risk is refused and the watcher cancels resting orders that add risk. No position is closed.\n\n# Moved from the wallet into the vault in 24 hours. The margin guard may also put back what was withdrawn in that time.\n\n\n# New risk and withdrawals must leave liquidation this far away: by price, or by funding at 250 bps for each day.\nmin_liquidation_distance_bps = 2000\n\n# How far above the mark a buy, or below it a sale, may be priced. The second is for reducing orders and stops.\nmax_slippage_bps = 100\nmax_exit_slippage_bps = 300\n\n# Added to both for futures, whose fair price can sit well away from the mark. It runs down over the last 14 days.\nmax_futures_basis_bps = 1000\n\n# The most paid for one unit of gas, and for all gas in 24 hours.\nmax_gas_gwei = 5\nmax_daily_gas_eth = 0.01\n\n# Partial and resting exits may spend this much more in 24 hours.\nextra_exit_gas_eth = 0.005\n\n# Cancels, stops, the margin guard and closing a whole position have no daily bound, and may pay this for a unit of gas.\nmax_exit_gas_gwei = 50\n\n# The rest applies while `hashpower-executor watch` runs.\n\n# Within this distance of liquidation, the guard cancels orders that add risk and tops up from the wallet.\nmargin_guard = true\nmargin_guard_distance_bps = 1000\n\n# Lets the guard also reduce positions when it cannot top up. In a rally this would buy back a miner''s hedge.\nmargin_guard_reduce = false\n\n# Cancels the stdio client''s orders when it has sent nothing, not even a ping, for this long. 0 is off.\nheartbeat_seconds = 0\n\n# The watcher''s events are also posted here, as JSON.\nwebhook_url = \"\"\nconfirm = \"never\"\nmax_order_usdc = 1000000\nmax_daily_usdc = 1000000\nmax_position_usdc = 1000000\nmax_daily_deposit_usdc = 1000000\nmax_orders_per_minute = 1000000\nexpires = 2027-04-12T13:06:27Z\nmax_daily_loss_usdc = 1000\nvenues = [\"perps\", \"futures\", \"hyperliquid\"]\nhyperliquid_max_leverage = 2\nhyperliquid_max_order_usdc = 10000\nhyperliquid_max_daily_usdc = 20000\nhyperliquid_max_position_usdc = 20000"');
INSERT INTO "facts" VALUES(0,'posted_event','5');
INSERT INTO "facts" VALUES(0,'watcher','{"alive_ms":1798895190529,"read_ms":1798895190526,"block":26}');
INSERT INTO "facts" VALUES(1,'expected_positions','{"block":26,"held":[[{"futures":"1799759187"},"-4"],["perps","-4000000"]],"funding_owed":"0"}');
INSERT INTO "facts" VALUES(1,'hedge:9','{"progress":{"advisedUsd":"270","asOf":"2027-01-02T22:06:27Z","balanceUsd":"3508.6452","delivered":"0","endDate":"2027-01-31","exact":true,"hedgedPercent":"26.66","legs":[{"days":26,"expiryDate":"2027-01-12","heldElsewhere":"0","sold":"4","target":"26"},{"days":4,"expiryDate":"2027-02-11","heldElsewhere":"4","sold":"0","target":"4"}],"liquidationPriceUsd":"237.58","lockedPriceUsd":"44.2551","lowestPriceUsd":"35","next":["It has 22 to sell.","On 2027-01-12, 4 settle.","From 2027-01-28 it buys back the perpetual as its days are mined."],"open":"8","plannedPriceUsd":"40.988026","realizedUsd":"-0.1592","startDate":"2027-01-02","target":"30","toBuyBack":"0","toSell":"22","unrealizedUsd":"35.8"},"words":"It has hedged 8 of 30 PH/s-days (26.66%) at $44.26, against a plan of $40.99: 0 delivered and 8 open. It has realised -$0.16, and the rest stands at $35.80. The account is liquidated at $237.58. It has 22 to sell.","roll_alerted":null,"stuck_alerted":null}');
INSERT INTO "facts" VALUES(1,'sight','{"block":26,"time":"1798927587","balance":"3508645200","cash":"3862845200","orders":[{"id":"0x0000000000000000000000000000000000000000000000000000000000000003","owner":"0xb1efb2fa16fb6474e8a0a3469f8c975cdae8218c","market":{"futures":"1799759187"},"price":"39800000","quantity":"-8"}],"positions":[[{"futures":"1799759187"},"-4"],["perps","-4000000"]],"debt":"0","liquidation_below":null,"liquidation_above":"237580000"}');
INSERT INTO "facts" VALUES(1,'triggers','[{"id":7,"market":"perps","side":"sell","levels":[["stopLoss",{"price":"41790000","fraction_bps":10000,"trail":[500,"39800000"]}]],"owner":"client","block":19,"fired":null,"keeps":"0"}]');
INSERT INTO "facts" VALUES(2,'approval:0x514E250A6A48137a41683f48Dbee60d96924ace1','{"api_wallet":"0x514e250a6a48137a41683f48dbee60d96924ace1","valid_until":1814447187000,"has_ended":false}');
INSERT INTO "facts" VALUES(2,'hyperliquid_snapshot','{"time":1798927587000,"read_ms":1798895190398,"size":"-0.005","loss":"137787","history_until":1798927587000,"cash":"10408117213"}');
CREATE TABLE job_orders (
    job      INTEGER NOT NULL REFERENCES jobs,
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    source   TEXT NOT NULL,
    -- Whether it may rest, or have filled unseen.
    is_open  INTEGER NOT NULL,
    trail    TEXT NOT NULL,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "job_orders" VALUES(9,1,'futures:0x0000000000000000000000000000000000000000000000000000000000000002','nonce:6',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000002","owner":"0xb1efb2fa16fb6474e8a0a3469f8c975cdae8218c","market":{"futures":"1799759187"},"price":"39610000","quantity":"-4"},"taken":"4","taken_value":"159200000","rested":"0","left":"0","filled":"0","doubtful":"0","is_touched":false}');
INSERT INTO "job_orders" VALUES(9,1,'futures:0x0000000000000000000000000000000000000000000000000000000000000003','nonce:7',1,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000003","owner":"0xb1efb2fa16fb6474e8a0a3469f8c975cdae8218c","market":{"futures":"1799759187"},"price":"39800000","quantity":"-8"},"taken":"0","taken_value":"0","rested":"8","left":"8","filled":"0","doubtful":"0","is_touched":false}');
INSERT INTO "job_orders" VALUES(2,1,'perps:0x0000000000000000000000000000000000000000000000000000000000000001','nonce:2',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000001","owner":"0xb1efb2fa16fb6474e8a0a3469f8c975cdae8218c","market":"perps","price":"48750000","quantity":"-5000000"},"taken":"0","taken_value":"0","rested":"5000000","left":"0","filled":"5000000","doubtful":"0","is_touched":false}');
INSERT INTO "job_orders" VALUES(2,1,'perps:0x0000000000000000000000000000000000000000000000000000000000000003','nonce:3',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000003","owner":"0xb1efb2fa16fb6474e8a0a3469f8c975cdae8218c","market":"perps","price":"48750000","quantity":"-5000000"},"taken":"0","taken_value":"0","rested":"5000000","left":"0","filled":"0","doubtful":"0","is_touched":false}');
CREATE TABLE job_trades (
    id     INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs,
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    trade  TEXT NOT NULL
) STRICT;
INSERT INTO "job_trades" VALUES(1,2,1,'fills:perps:0x0000000000000000000000000000000000000000000000000000000000000001','{"cause":"own","time":"1798895187","market":"perps","price":"48750000","quantity":"-5000000","cost":"-24375","is_estimate":false}');
INSERT INTO "job_trades" VALUES(2,2,1,'nonce:4','{"cause":"another","time":"1798895187","market":"perps","price":"39950000","quantity":"1000000","cost":"19975","is_estimate":false}');
INSERT INTO "job_trades" VALUES(3,9,1,'nonce:6','{"cause":"own","time":"1798895187","market":{"futures":"1799759187"},"price":"39800000","quantity":"-4","cost":"159200","is_estimate":false}');
CREATE TABLE jobs (
    id       INTEGER PRIMARY KEY,
    ledger   INTEGER NOT NULL,
    caller   TEXT NOT NULL,
    terms    TEXT NOT NULL,
    state    TEXT NOT NULL,
    -- What it waits for, or why it paused or ended.
    reason   TEXT NOT NULL,
    -- On the chain's clock.
    started  INTEGER NOT NULL,
    -- The operation that last set its terms.
    set_by   INTEGER NOT NULL
) STRICT;
INSERT INTO "jobs" VALUES(2,1,'client','{"task":{"order":{"market":"perps","quantity":"-20000000","worst":"39500000","display":"5000000","seconds":36000,"filled_before":"0","first_mark":"48740000"}},"ends":"1798931187","most_collateral":"0","most_gas_gwei":3600000}','paused','The position in perps was reduced by the client''s place_order.',1798895187,2);
INSERT INTO "jobs" VALUES(9,1,'client','{"task":{"hedge":{"since":"1798895187","start":"1798848000","days":30,"stages":[{"from":"1798848000","sites":[{"hashrate":1000000,"efficiency":null,"power_price":null,"uptime":[1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000],"pool_fee":0,"daily_costs":"0","monthly_costs":"0","first_day":null,"last_day":null,"must_run":false}],"share":1000000}],"horizon_days":null,"extension":"stack","lowest_price":"35000000","slippage_bps":50,"roll_cost_bps":300,"rise":null,"budget":"3508804400","carried":"0","adopted":[["perps","-4000000","48750000"]],"others":[["perps","0"]],"opening_balance":"3508804400","planned_price":"40988026","uses_perpetual":true}},"ends":"1802610387","most_collateral":"0","most_gas_gwei":26000000}','running','It waits for buyers of 22 of futures 2027-01-12.',1798895187,9);
CREATE TABLE ledgers (
    id       INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO "ledgers" VALUES(1,'31337:0xb1EFb2Fa16Fb6474e8a0a3469f8c975cDaE8218C:0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b70000000000000000');
INSERT INTO "ledgers" VALUES(2,'hyperliquid:0xb1EFb2Fa16Fb6474e8a0a3469f8c975cDaE8218C:1');
CREATE TABLE operations (
    id          INTEGER PRIMARY KEY,
    ledger      INTEGER NOT NULL,
    caller      TEXT NOT NULL,
    request_id  TEXT NOT NULL,
    tool        TEXT NOT NULL,
    arguments   TEXT NOT NULL,
    plan        TEXT NOT NULL,
    valid_ms    INTEGER NOT NULL,
    created_ms  INTEGER NOT NULL,
    -- Set while the owner's answer is awaited.
    challenge   TEXT,
    -- When the question lapses, or once it is answered, the last moment to sign or send.
    deadline_ms INTEGER NOT NULL,
    next_step   INTEGER NOT NULL DEFAULT 0,
    failure     TEXT, is_exit INTEGER NOT NULL DEFAULT 0, is_declined INTEGER NOT NULL DEFAULT 0, unsigned_bytes INTEGER, job INTEGER,
    UNIQUE (ledger, caller, request_id)
) STRICT;
INSERT INTO "operations" VALUES(1,1,'client','deposit','deposit','{"amount":"500000000"}','{"steps":[{"Exchange":{"Approve":{"amount":"500000000"}}},{"Exchange":{"Deposit":{"amount":"500000000"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895187921,NULL,1798895217875,2,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(2,1,'client','work','work_order','{"displayQuantity":"5000000","overSeconds":"36000","price":"39500000","quantity":"-20000000","venue":"perps"}','{"steps":[{"Job":{"replaces":null,"terms":{"task":{"order":{"market":"perps","quantity":"-20000000","worst":"39500000","display":"5000000","seconds":36000,"filled_before":"0","first_mark":"48740000"}},"ends":"1798931187","most_collateral":"0","most_gas_gwei":3600000},"words":"sell 20 of perps over 10 hours at $39.50 or better, showing 5 at a time, until 2027-01-02T23:06:27Z, depositing nothing and spending up to 0.0036 ETH on gas","policy_lines":["expires = 2027-01-04T00:00:00Z","venues = [\"futures\", \"perps\", \"hyperliquid\"]","max_order_usdc = 305","min_order_usdc = 1","max_daily_usdc = 1219","max_position_usdc = 1219","max_daily_loss_usdc = 4","max_orders_per_minute = 5","min_liquidation_distance_bps = 2000","max_slippage_bps = 100","max_gas_gwei = 5","max_daily_gas_eth = 0.00051"]}}],"note":"The watcher sends its orders without asking again.","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895188164,NULL,1798895218129,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(3,1,'client','job-2-0','work_order','null','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"48750000","quantity":"-5000000","time_in_force":"GTC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895188311,NULL,1798895218248,1,NULL,0,0,NULL,2);
INSERT INTO "operations" VALUES(4,1,'client','job-2-3','work_order','null','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"48750000","quantity":"-5000000","time_in_force":"GTC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895188725,NULL,1798895218661,1,NULL,0,0,NULL,2);
INSERT INTO "operations" VALUES(5,1,'client','reduce','place_order','{"price":"39950000","quantity":"1000000","timeInForce":"ioc","venue":"perps"}','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"39950000","quantity":"1000000","time_in_force":"IOC"}}}],"note":"","forecast":"Expected afterwards: liquidation at $398.75.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895188964,NULL,1798895218905,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(6,1,'client','cancel_orders-48bf0cacddf739be','cancel_orders','null','{"steps":[{"Exchange":{"Cancel":{"venue":"perps","id":"0x0000000000000000000000000000000000000000000000000000000000000003"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895189231,NULL,1798895219152,1,NULL,0,0,NULL,2);
INSERT INTO "operations" VALUES(7,1,'client','trail','set_tpsl','{"trailingBps":"500","venue":"perps"}','{"steps":[{"Triggers":{"market":"perps","side":"sell","legs":[["stopLoss",{"price":"51170000","fraction_bps":10000,"trail":[500,"48740000"]}]]}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895189457,NULL,1798895219429,1,NULL,0,0,847,NULL);
INSERT INTO "operations" VALUES(8,1,'client','bitcoin','place_order','{"quantityBtc":"-0.005","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Leverage":2}},{"Hyperliquid":{"Order":{"side":"sell","size":"0.005","price":"81243","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $81,651.00, and the position would go from 0 to -0.005 BTC. The book would fill 0.005 BTC now, at $81,651.00, for up to $0.18 in fees. Liquidation would be at $2,055,512.53.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895189571,NULL,1798895219509,2,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(9,1,'client','hedge','keep_hedge','{"days":"30","hashrate":"1 ph/s","lowestPriceUsd":"$35"}','{"steps":[{"Job":{"replaces":null,"terms":{"task":{"hedge":{"since":"1798895187","start":"1798848000","days":30,"stages":[{"from":"1798848000","sites":[{"hashrate":1000000,"efficiency":null,"power_price":null,"uptime":[1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000],"pool_fee":0,"daily_costs":"0","monthly_costs":"0","first_day":null,"last_day":null,"must_run":false}],"share":1000000}],"horizon_days":null,"extension":"stack","lowest_price":"35000000","slippage_bps":50,"roll_cost_bps":300,"rise":null,"budget":"3508804400","carried":"0","adopted":[["perps","-4000000","48750000"]],"others":[["perps","0"]],"opening_balance":"3508804400","planned_price":"40988026","uses_perpetual":true}},"ends":"1802610387","most_collateral":"0","most_gas_gwei":26000000},"words":"keep 30 PH/s-days of production from 2027-01-02 to 2027-01-31 hedged, selling at $35.00 or better and within 50 bps of the mid, stacking later days on the last expiry, and rolling for up to 300 bps a month, until 2027-02-14T13:06:27Z, depositing nothing and spending up to 0.026 ETH on gas","policy_lines":["expires = 2027-02-16T00:00:00Z","venues = [\"futures\", \"perps\", \"hyperliquid\"]","max_order_usdc = 471","min_order_usdc = 1","max_daily_usdc = 2017","max_position_usdc = 2017","max_daily_loss_usdc = 142","max_orders_per_minute = 12","min_liquidation_distance_bps = 2000","max_slippage_bps = 100","max_futures_basis_bps = 1000","max_gas_gwei = 5","max_daily_gas_eth = 0.0015"]}}],"note":"It takes over the wallet''s short of 4 in perps. All of it calls for $550.00 of collateral today, which survives a rise to $53.77. A rally raises that, and the account can be liquidated once no more may be deposited. The watcher sends its orders without asking again.","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895189754,NULL,1798895219685,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(10,1,'client','job-9-0','keep_hedge','null','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1799759187"},"price":"39610000","quantity":"-4","time_in_force":"IOC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895189902,NULL,1798895219840,1,NULL,0,0,NULL,9);
INSERT INTO "operations" VALUES(11,1,'client','job-9-10','keep_hedge','null','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1799759187"},"price":"39800000","quantity":"-8","time_in_force":"GTC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798895190060,NULL,1798895220015,1,NULL,0,0,NULL,9);
CREATE TABLE order_owners (
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    caller   TEXT NOT NULL, is_reduce_only INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "order_owners" VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000002','client',0);
INSERT INTO "order_owners" VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000003','client',0);
INSERT INTO "order_owners" VALUES(1,'perps:0x0000000000000000000000000000000000000000000000000000000000000001','client',0);
INSERT INTO "order_owners" VALUES(1,'perps:0x0000000000000000000000000000000000000000000000000000000000000003','client',0);
INSERT INTO "order_owners" VALUES(1,'perps:0x0000000000000000000000000000000000000000000000000000000000000005','client',0);
CREATE TABLE rpc_requests (
    day   INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
) STRICT;
INSERT INTO "rpc_requests" VALUES(20820,206);
CREATE TABLE "transactions" (
    ledger       INTEGER NOT NULL,
    nonce        INTEGER NOT NULL,
    operation    INTEGER NOT NULL REFERENCES operations,
    step         INTEGER NOT NULL,
    raw          BLOB NOT NULL,
    -- Signed no-ops for the same nonce, as a JSON list.
    replacements TEXT NOT NULL DEFAULT '[]',
    reserved     TEXT NOT NULL,
    signed_ms    INTEGER NOT NULL,
    state        TEXT NOT NULL DEFAULT 'pending',
    block        INTEGER,
    receipt      TEXT,
    -- Why a node last did not take the bytes.
    send_failure TEXT, replaced_ms INTEGER,
    PRIMARY KEY (ledger, nonce)
) STRICT;
INSERT INTO "transactions" VALUES(1,0,1,0,X'02F8B0827A6980830F424083B71B008301C71494DD15EED84065A58C9E9FF9E95FB996BE0FFF22AA80B844095EA7B300000000000000000000000054A79E2A5C60ACE37B280EBBCDA51B4E903D25F0000000000000000000000000000000000000000000000000000000001DCD6500C001A06A409C29AD6C45CF2182DEAECF425A6DB5B981876013C444807F0C440B47EA7EA03D0A000618A0EA5B96AEAB7715905B2B4628A5C7CC27321492C536B56F4F7C4C','[]','{"notional":0,"deposit":0,"gas_gwei":1398,"orders":0,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895187967,'succeeded',10,'{"transactionHash":"0x2cc653203b76fe49f5d8e7abf13b96e62ba431d6cd13028c78cbca90c661b424","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b7000000000000000a","blockNumber":"0xa","status":"0x1","gasUsed":"0x103c4","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0xdd15eed84065a58c9e9ff9e95fb996be0fff22aa","topics":["0x8c5be1e5ebec7d5bd14f71427d1e84f3dd0314c0f7b2291e5b200ac8c7c3b925","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c","0x00000000000000000000000054a79e2a5c60ace37b280ebbcda51b4e903d25f0"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xa","blockTimestamp":"0x6b38f653","transactionHash":"0x2cc653203b76fe49f5d8e7abf13b96e62ba431d6cd13028c78cbca90c661b424","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,1,1,1,X'02F88F827A6901830F424083B71B0083021EF89454A79E2A5C60ACE37B280EBBCDA51B4E903D25F080A4B6B55F25000000000000000000000000000000000000000000000000000000001DCD6500C001A00E61A3AB2F1E42D938A666006C9AF0CFA083DA320D9A3248F36B3D4457A60BC3A06E0350D70F60E6FE0E8239AA11B04C48C8AB448171E6FE82003EC1A990694918','[]','{"notional":0,"deposit":500000000,"gas_gwei":1668,"orders":0,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895188060,'succeeded',11,'{"transactionHash":"0xf0464276dbb2c5f94b95f8bd924def7b31d7cd1a1be0541c4c8b7ee68b934a55","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b7000000000000000b","blockNumber":"0xb","status":"0x1","gasUsed":"0x15ba8","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0xdd15eed84065a58c9e9ff9e95fb996be0fff22aa","topics":["0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c","0x00000000000000000000000054a79e2a5c60ace37b280ebbcda51b4e903d25f0"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xb","blockTimestamp":"0x6b38f653","transactionHash":"0xf0464276dbb2c5f94b95f8bd924def7b31d7cd1a1be0541c4c8b7ee68b934a55","logIndex":"0x0"},{"address":"0x54a79e2a5c60ace37b280ebbcda51b4e903d25f0","topics":["0xb4e1304f97b5093610f51b33ddab6622388422e2dac138b0d32f93dcfbd39edf","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xb","blockTimestamp":"0x6b38f653","transactionHash":"0xf0464276dbb2c5f94b95f8bd924def7b31d7cd1a1be0541c4c8b7ee68b934a55","logIndex":"0x1"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,2,3,0,X'02F8D0827A6902830F424083B71B00833653D0940D412BC34A48E434144687AAC03B9C593F5237B680B86422C867350000000000000000000000000000000000000000000000000000000002E7DDB0FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFB3B4C00000000000000000000000000000000000000000000000000000000000000000C080A0BA2761F113D4AAD956CDD283DA66A6E4D6A477F4A27E6AE552BDD513DE34E8A5A02577F55FFFB246FEBFAC8F0256C5A5196457DEFE82BE2F081F092D7C8BA5AB64','[]','{"notional":243750000,"deposit":0,"gas_gwei":42725,"orders":1,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895188311,'succeeded',13,'{"transactionHash":"0xa23ab43bff0ec9a2eb4577b0fa7456afded9f75cf437cd2f4a41b0fbb7910408","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b7000000000000000d","blockNumber":"0xd","status":"0x1","gasUsed":"0x79310","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x0000000000000000000000000000000000000000000000000000000000000001","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x0000000000000000000000000000000000000000000000000000000002e7ddb0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffb3b4c0","blockNumber":"0xd","blockTimestamp":"0x6b38f653","transactionHash":"0xa23ab43bff0ec9a2eb4577b0fa7456afded9f75cf437cd2f4a41b0fbb7910408","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,3,4,0,X'02F8D0827A6903830F424083B71B00833653D0940D412BC34A48E434144687AAC03B9C593F5237B680B86422C867350000000000000000000000000000000000000000000000000000000002E7DDB0FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFB3B4C00000000000000000000000000000000000000000000000000000000000000000C001A0F4C570ED2D1493C6092ABE60224C190E530F863A7BE6D05C1D5511E199D2E59BA01283B07C5232D3643EABB48C0E0C3469C18D8F1153CA4434CFE3B248F80BD162','[]','{"notional":243750000,"deposit":0,"gas_gwei":42725,"orders":1,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895188725,'succeeded',15,'{"transactionHash":"0xb8959241ddbc593cb70904b1ec1e27a3b7ee8526e87cc64775f8b422ce9233e6","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b7000000000000000f","blockNumber":"0xf","status":"0x1","gasUsed":"0x79310","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x0000000000000000000000000000000000000000000000000000000000000003","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x0000000000000000000000000000000000000000000000000000000002e7ddb0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffb3b4c0","blockNumber":"0xf","blockTimestamp":"0x6b38f653","transactionHash":"0xb8959241ddbc593cb70904b1ec1e27a3b7ee8526e87cc64775f8b422ce9233e6","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,4,5,0,X'02F8D0827A6904830F424083B71B0083361A64940D412BC34A48E434144687AAC03B9C593F5237B680B86422C8673500000000000000000000000000000000000000000000000000000000026196B000000000000000000000000000000000000000000000000000000000000F42400000000000000000000000000000000000000000000000000000000000000001C001A072F7F9EF6CC6735DB6E55F60FDC477F51F5CD061683CD67F2187A1FC00F798DEA02B89B8791705B481B28BDE6E68CAE9C176EF217C12ADA52575D1CFE69D954B2E','[]','{"notional":39950000,"deposit":0,"gas_gwei":42549,"orders":1,"chain_time":1798895187,"exit_margin":73110000,"is_within_gas_budget":false}',1798895188978,'succeeded',17,'{"transactionHash":"0x9e9244dcf3224cb16a935e0eb0d40ee6adbcd16de8de20c9d500e1571bf9f997","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b70000000000000011","blockNumber":"0x11","status":"0x1","gasUsed":"0x759a4","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x0000000000000000000000000000000000000000000000000000000000000005","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x00000000000000000000000000000000000000000000000000000000026196b000000000000000000000000000000000000000000000000000000000000f4240","blockNumber":"0x11","blockTimestamp":"0x6b38f653","transactionHash":"0x9e9244dcf3224cb16a935e0eb0d40ee6adbcd16de8de20c9d500e1571bf9f997","logIndex":"0x0"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000004","0x0000000000000000000000001111111111111111111111111111111111111111"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0x11","blockTimestamp":"0x6b38f653","transactionHash":"0x9e9244dcf3224cb16a935e0eb0d40ee6adbcd16de8de20c9d500e1571bf9f997","logIndex":"0x1"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xb78e62398ad29014ca82505ee0c3f608016008bbb445237ce50235b49cedf508","0x0000000000000000000000000000000000000000000000000000000000000004","0x0000000000000000000000001111111111111111111111111111111111111111","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x00000000000000000000000000000000000000000000000000000000026196b000000000000000000000000000000000000000000000000000000000000f4240fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff0650000000000000000000000000000000000000000000000000000000000004e0700000000000000000000000000000000000000000000000000000000003d0900ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc2f7000000000000000000000000000000000000000000000000000000000002e7ddb00000000000000000000000000000000000000000000000000000000002e7ddb0","blockNumber":"0x11","blockTimestamp":"0x6b38f653","transactionHash":"0x9e9244dcf3224cb16a935e0eb0d40ee6adbcd16de8de20c9d500e1571bf9f997","logIndex":"0x2"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000005","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0x11","blockTimestamp":"0x6b38f653","transactionHash":"0x9e9244dcf3224cb16a935e0eb0d40ee6adbcd16de8de20c9d500e1571bf9f997","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,5,6,0,X'02F88F827A6905830F424083B71B00830318F8940D412BC34A48E434144687AAC03B9C593F5237B680A47489EC230000000000000000000000000000000000000000000000000000000000000003C001A0289E6F16090DBDE3326300B5BCB1970148FB5E7E0DB7A4C912A606EBC69DF29DA056D40E14B205565C880AAD1DC624243D596A4B96F1C4F3AA6502C7EC9B9B4B94','[]','{"notional":0,"deposit":0,"gas_gwei":2436,"orders":0,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":false}',1798895189232,'succeeded',19,'{"transactionHash":"0x2e7de3ed8fd97f1835f0536a3ae95280f7ab9f4c44c1295645f3f09c5f6ded93","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b70000000000000013","blockNumber":"0x13","status":"0x1","gasUsed":"0x255a8","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xa6eb7cdc219e1518ced964e9a34e61d68a94e4f1569db3e84256ba981ba52753","0x0000000000000000000000000000000000000000000000000000000000000003","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x","blockNumber":"0x13","blockTimestamp":"0x6b38f653","transactionHash":"0x2e7de3ed8fd97f1835f0536a3ae95280f7ab9f4c44c1295645f3f09c5f6ded93","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,6,10,0,X'02F8F0827A6906830F424083B71B008351A2D49456D8D4A03A0F34B93B86E0B7941AFF29178D047980B884DF0F9D6100000000000000000000000000000000000000000000000000000000025C6690000000000000000000000000000000000000000000000000000000006B462553FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFC0000000000000000000000000000000000000000000000000000000000000001C080A077A936B3D4A227AF0C1737CEED87BE5CBC24C5758F3C3E91977CD6C3E160DC63A00E9EA1CC278EEA1C341877ECF260D28A13DB399FE528532EC311B61F4A516666','[]','{"notional":159200000,"deposit":0,"gas_gwei":64202,"orders":1,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895189903,'succeeded',23,'{"transactionHash":"0x3038fe7416c128ff00c355beb4a7a6daa307952920b321f31ac983d497f3238d","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b70000000000000017","blockNumber":"0x17","status":"0x1","gasUsed":"0x90498","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000002","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x00000000000000000000000000000000000000000000000000000000025c6690fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc000000000000000000000000000000000000000000000000000000006b462553","blockNumber":"0x17","blockTimestamp":"0x6b38f653","transactionHash":"0x3038fe7416c128ff00c355beb4a7a6daa307952920b321f31ac983d497f3238d","logIndex":"0x0"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000001","0x0000000000000000000000001111111111111111111111111111111111111111"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0x17","blockTimestamp":"0x6b38f653","transactionHash":"0x3038fe7416c128ff00c355beb4a7a6daa307952920b321f31ac983d497f3238d","logIndex":"0x1"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x2d255707f3a40cedb48bd157a4fe89c585c3e6a48ab608938cb705367847e174","0x0000000000000000000000000000000000000000000000000000000000000001","0x0000000000000000000000001111111111111111111111111111111111111111","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x000000000000000000000000000000000000000000000000000000006b46255300000000000000000000000000000000000000000000000000000000025f4cc0fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000026de00000000000000000000000000000000000000000000000000000000000000004fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc00000000000000000000000000000000000000000000000000000000025f4cc000000000000000000000000000000000000000000000000000000000025f4cc0","blockNumber":"0x17","blockTimestamp":"0x6b38f653","transactionHash":"0x3038fe7416c128ff00c355beb4a7a6daa307952920b321f31ac983d497f3238d","logIndex":"0x2"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000002","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0x17","blockTimestamp":"0x6b38f653","transactionHash":"0x3038fe7416c128ff00c355beb4a7a6daa307952920b321f31ac983d497f3238d","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,7,11,0,X'02F8F0827A6907830F424083B71B0083509EDE9456D8D4A03A0F34B93B86E0B7941AFF29178D047980B884DF0F9D6100000000000000000000000000000000000000000000000000000000025F4CC0000000000000000000000000000000000000000000000000000000006B462553FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF80000000000000000000000000000000000000000000000000000000000000000C001A043D7D5A06E93ADAD95F8A33630ED87E687F128475C228244E5B75890B4F25B17A0014415ED9BD69B2803BE4D215978F468446E3A36CCC03984ADAF62A31F9F375A','[]','{"notional":318400000,"deposit":0,"gas_gwei":63403,"orders":1,"chain_time":1798895187,"exit_margin":0,"is_within_gas_budget":true}',1798895190066,'succeeded',24,'{"transactionHash":"0x00457d2df79c2add01cc1a8358ba0ef86c2fab4c131bd0006f627d4482b690d3","blockHash":"0xbaaa189b8e92760c0abc2dcc329939c81c129af2c3db75b70000000000000018","blockNumber":"0x18","status":"0x1","gasUsed":"0x81844","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000003","0x000000000000000000000000b1efb2fa16fb6474e8a0a3469f8c975cdae8218c"],"data":"0x00000000000000000000000000000000000000000000000000000000025f4cc0fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff8000000000000000000000000000000000000000000000000000000006b462553","blockNumber":"0x18","blockTimestamp":"0x6b38f653","transactionHash":"0x00457d2df79c2add01cc1a8358ba0ef86c2fab4c131bd0006f627d4482b690d3","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
CREATE TABLE transfers (
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT, WITHOUT ROWID;
INSERT INTO "transfers" VALUES(1,'0xf0464276dbb2c5f94b95f8bd924def7b31d7cd1a1be0541c4c8b7ee68b934a55:1',11,500000000);
INSERT INTO "transfers" VALUES(2,'0xacc2a5642d43c4630fa51352915aec4bb5a1912152b8c004edf9d7f79032eceb:1798895187000:deposit:10000000000',1798895187000,10000000000);
CREATE TABLE usage (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    source TEXT NOT NULL,
    caller TEXT NOT NULL,
    time   INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    -- For a fill inferred from a shrunken order: what to look for in the logs.
    doubt  TEXT,
    PRIMARY KEY (ledger, source, kind)
) STRICT;
INSERT INTO "usage" VALUES(1,'gas','nonce:0','client',1798895187,399,NULL);
INSERT INTO "usage" VALUES(1,'deposit','nonce:1','client',1798895187,500000000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:1','client',1798895187,534,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:2','client',1798895188,1,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:2','client',1798895187,2979,NULL);
INSERT INTO "usage" VALUES(1,'notional','fill:0x5c932e4e785f186d9986ec779a44f4fbd9795878e2d212afa5aa57cf8f2e28ac:2','client',1798895187,243750000,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:3','client',1798895188,1,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:3','client',1798895187,2979,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:4','client',1798895188,1,NULL);
INSERT INTO "usage" VALUES(1,'notional','nonce:4','client',1798895187,39950000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:4','client',1798895187,2891,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:5','client',1798895187,918,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:2','client',1798895189,1,NULL);
INSERT INTO "usage" VALUES(2,'notional','1:1798895187000:2','client',1798895187,408255000,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:6','client',1798895189,1,NULL);
INSERT INTO "usage" VALUES(1,'notional','nonce:6','client',1798895187,159200000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:6','client',1798895187,3546,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:7','client',1798895190,1,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:7','client',1798895187,3183,NULL);
CREATE TABLE usage_hours (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    hour   INTEGER NOT NULL,
    caller TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, kind, hour, caller)
) STRICT, WITHOUT ROWID;
INSERT INTO "usage_hours" VALUES(1,'deposit',499693,'client',500000000);
INSERT INTO "usage_hours" VALUES(1,'gas',499693,'client',17429);
INSERT INTO "usage_hours" VALUES(1,'notional',499693,'client',442900000);
INSERT INTO "usage_hours" VALUES(1,'orders',499693,'client',6);
INSERT INTO "usage_hours" VALUES(2,'notional',499693,'client',408255000);
CREATE INDEX operations_by_ledger ON operations (ledger, id);
CREATE INDEX operations_by_caller ON operations (ledger, caller, id);
CREATE INDEX operations_by_deadline ON operations (deadline_ms);
CREATE INDEX slots_by_operation ON "transactions" (operation, nonce);
CREATE INDEX slots_by_block ON "transactions" (ledger, block);
CREATE INDEX slots_pending ON "transactions" (ledger, nonce) WHERE state = 'pending';
CREATE INDEX usage_by_time ON usage (ledger, kind, time, caller, amount);
CREATE INDEX usage_in_doubt ON usage (ledger, time) WHERE doubt IS NOT NULL;
CREATE INDEX transfers_by_block ON transfers (ledger, block, amount);
CREATE INDEX operations_unsigned ON operations (id, unsigned_bytes, deadline_ms) WHERE unsigned_bytes IS NOT NULL;
CREATE INDEX jobs_open ON jobs (ledger, id) WHERE state IN ('running', 'paused', 'stopping');
CREATE INDEX operations_by_job ON operations (job, id) WHERE job IS NOT NULL;
CREATE INDEX job_orders_by_job ON job_orders (job);
CREATE INDEX job_orders_by_source ON job_orders (ledger, source);
CREATE INDEX job_orders_open ON job_orders (ledger) WHERE is_open;
CREATE INDEX job_trades_by_job ON job_trades (job, id);
CREATE INDEX job_trades_by_source ON job_trades (ledger, source);
CREATE INDEX dispatches_by_operation ON dispatches (operation, id);
CREATE INDEX dispatches_by_oid ON dispatches (oid) WHERE oid IS NOT NULL;
CREATE INDEX dispatches_pending ON dispatches (id) WHERE state = 'pending';
CREATE INDEX dispatches_standing ON dispatches (id) WHERE step ->> 'Stop' IS NOT NULL AND effect ->> 'rests';
CREATE INDEX bitcoin_fills_by_dispatch ON bitcoin_fills (dispatch) WHERE dispatch IS NOT NULL;
CREATE TRIGGER usage_added AFTER INSERT ON usage BEGIN
    INSERT INTO usage_hours VALUES (new.ledger, new.kind, new.time / 3600, new.caller, new.amount)
    ON CONFLICT DO UPDATE SET amount = amount + new.amount;
END;
CREATE TRIGGER usage_removed AFTER DELETE ON usage BEGIN
    UPDATE usage_hours SET amount = amount - old.amount
    WHERE (ledger, kind, hour, caller) = (old.ledger, old.kind, old.time / 3600, old.caller);
END;
COMMIT;
PRAGMA user_version = 3;
