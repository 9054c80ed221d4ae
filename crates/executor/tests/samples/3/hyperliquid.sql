PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;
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
INSERT INTO "bitcoin_fills" VALUES(2,'1:1798894879000:2',2,1798894879000,-2000000,77750000000,699750);
INSERT INTO "bitcoin_fills" VALUES(2,'3:1798894879000:4',3,1798894879000,2000000,77751000000,699759);
INSERT INTO "bitcoin_fills" VALUES(2,'5:1798894880000:6',5,1798894880000,-1000000,77750000000,349875);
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
INSERT INTO "dispatches" VALUES(1,1,'{"Leverage":2}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564',NULL,1798894879086,1798894908950,'{"action":{"type":"updateLeverage","asset":3,"isCross":true,"leverage":2},"nonce":1798894879086,"expiresAfter":1798894908950,"signature":{"r":"0xcab7d2d2c179f356db3bdd4ec73aa3c594bbec0e6669538d2299b0d455828396","s":"0x29da70bb0f5f5cec1079c31fe4be2dd7c5f5d0d3565d14dfcbe1c6d80e8a324b","v":27}}',1,1798894879151,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(2,1,'{"Order":{"side":"sell","size":"0.02","price":"77362","tif":"Ioc","reduce_only":false}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0xfb1cfeee976fd30e0ef14a16f5a6b6ca',1798894879133,1798894908950,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"77362","s":"0.02","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0xfb1cfeee976fd30e0ef14a16f5a6b6ca"}],"grouping":"na"},"nonce":1798894879133,"expiresAfter":1798894908950,"signature":{"r":"0x719ffb1f1d14d243a0af417ba3cba968f362a0bcd472e8daaf99f3edc694c44","s":"0x323b0a8928cf5f0da457898db01f211478dbcaf3064b064ecc240cbb1fcaa1d2","v":27}}',1,1798894879216,'accepted',1,'{"oid":1,"filled":"0.02","filled_value":"1555000000","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(3,2,'{"Order":{"side":"buy","size":"0.02","price":"80082","tif":"Ioc","reduce_only":true}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0x1e74e45686dfd048fa73b3b07aca9335',1798894879134,1798894908939,'{"action":{"type":"order","orders":[{"a":3,"b":true,"p":"80082","s":"0.02","r":true,"t":{"limit":{"tif":"Ioc"}},"c":"0x1e74e45686dfd048fa73b3b07aca9335"}],"grouping":"na"},"nonce":1798894879134,"expiresAfter":1798894908939,"signature":{"r":"0xdebc56e884764eb641c9e938c55c694a62db8e4208394fb0ef92a04ed262729c","s":"0x6be50002ee8b0de32b4ea43c370ae9b860349fa7b618e55eef79938111cd5ed0","v":27}}',1,1798894879588,'accepted',3,'{"oid":3,"filled":"0.02","filled_value":"1555020000","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(4,3,'{"Leverage":2}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564',NULL,1798894879135,1798894908896,'{"action":{"type":"updateLeverage","asset":3,"isCross":true,"leverage":2},"nonce":1798894879135,"expiresAfter":1798894908896,"signature":{"r":"0x7d46bf4c95ff31280a6c9fd72b89fe52071c654ee0aac4577b371ae509d190a4","s":"0x66f82adc767462414386669a8147c854d0929217822d0c59da57b30f98019e05","v":27}}',1,1798894879959,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(5,3,'{"Order":{"side":"sell","size":"0.01","price":"77362","tif":"Ioc","reduce_only":false}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0xb520d42d3199c939b629faca2db23b43',1798894879136,1798894908896,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"77362","s":"0.01","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0xb520d42d3199c939b629faca2db23b43"}],"grouping":"na"},"nonce":1798894879136,"expiresAfter":1798894908896,"signature":{"r":"0xb8b2d942acde8731c8f053c5358ac017fa2295aefdada84c4cbffa75ad057c92","s":"0x1e12454113901c9a79eaf58a48de2dda6156a2bdfca7994384bd6d335e963b26","v":28}}',1,1798894879992,'accepted',5,'{"oid":5,"filled":"0.01","filled_value":"777500000","rests":false,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(6,4,'{"Order":{"side":"sell","size":"0.01","price":"90000","tif":"Alo","reduce_only":false}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0xfc66ddd582f3342f295cb68304bd3b8b',1798894880060,1798894909931,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"90000","s":"0.01","r":false,"t":{"limit":{"tif":"Alo"}},"c":"0xfc66ddd582f3342f295cb68304bd3b8b"}],"grouping":"na"},"nonce":1798894880060,"expiresAfter":1798894909931,"signature":{"r":"0x739496d4fee68363b8c6588938f6fb92b4313a5373c85fd6c9db14770f5b2781","s":"0x2cb3b38cfa24f996062c357f2f2f79bbf593898513f1008e32708298c4ff3741","v":28}}',1,1798894880393,'accepted',7,'{"oid":7,"filled":"0","filled_value":"0","rests":true,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(7,5,'{"Cancel":[7]}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564',NULL,1798894880061,1798894909926,'{"action":{"type":"cancel","cancels":[{"a":3,"o":7}]},"nonce":1798894880061,"expiresAfter":1798894909926,"signature":{"r":"0xd3328a0d5e1d7eae4208539bb3357fb200e535d9607b9bebc7f6e13efa498906","s":"0x20b4410ea4019f32bdf8c59473939fcb5b84333845c08072bb6222ef74bf38d3","v":28}}',1,1798894880691,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[7]}',NULL);
INSERT INTO "dispatches" VALUES(8,6,'{"Stop":{"side":"buy","size":"0","price":"104500","leg":"stopLoss","level":"95000"}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0x31ab9887d5cbc40406464c9071f7d98c',1798894880062,1798894909930,'{"action":{"type":"order","orders":[{"a":3,"b":true,"p":"104500","s":"0","r":true,"t":{"trigger":{"isMarket":true,"triggerPx":"95000","tpsl":"sl"}},"c":"0x31ab9887d5cbc40406464c9071f7d98c"}],"grouping":"positionTpsl"},"nonce":1798894880062,"expiresAfter":1798894909930,"signature":{"r":"0x4da2afa5e63331380ff0b4506c30f302e7d26d12f3d0542567e01253fca04cd6","s":"0x134bb60086c349ea531d9ccd2c8d212a917126cc8dfba0655e949646de287a3d","v":27}}',1,1798894880972,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":true,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(9,7,'{"Stop":{"side":"buy","size":"0","price":"105600","leg":"stopLoss","level":"96000"}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0xbeae0cee1ffc5e8c4f072edf8fc8a9be',1798894881008,1798894910946,'{"action":{"type":"order","orders":[{"a":3,"b":true,"p":"105600","s":"0","r":true,"t":{"trigger":{"isMarket":true,"triggerPx":"96000","tpsl":"sl"}},"c":"0xbeae0cee1ffc5e8c4f072edf8fc8a9be"}],"grouping":"positionTpsl"},"nonce":1798894881008,"expiresAfter":1798894910946,"signature":{"r":"0x4f1c72fdea91e048f516067c6872561bd925d3811de3d61831b1c2da2ab1a289","s":"0x6362f5131e9953fe709ee0375b70e865bc8f2da8062688c7a06e8bb496e89331","v":28}}',1,1798894881190,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":true,"cancelled":[]}',NULL);
INSERT INTO "dispatches" VALUES(10,7,'{"RemoveStops":[8]}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564',NULL,1798894881049,1798894910946,'{"action":{"type":"cancel","cancels":[{"a":3,"o":8}]},"nonce":1798894881049,"expiresAfter":1798894910946,"signature":{"r":"0x14c91712475a27b523601658bbd306d1bd5337ab82d120fb03e9deb6be518857","s":"0x6ebdb5df518efe4387bd9fdaf66a79bda1872b598b041b8f91d67fae3472cb00","v":28}}',1,1798894881230,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[8]}',NULL);
INSERT INTO "dispatches" VALUES(11,8,'{"Order":{"side":"sell","size":"0.01","price":"90000","tif":"Ioc","reduce_only":false}}','0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d','0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','0xb59b8f0cedb594c8a44a2052b690ebf3',1798894881092,1798894910907,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"90000","s":"0.01","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0xb59b8f0cedb594c8a44a2052b690ebf3"}],"grouping":"na"},"nonce":1798894881092,"expiresAfter":1798894910907,"signature":{"r":"0x273fffe41abaa7386edae1b4d0706f375b22606bdfee9cffce9da60ef8b9241c","s":"0x4accacf8ea107d8af8164301fb2afdd6f9ce958c8acbdebdfd9a42091259c7e1","v":27}}',1,1798894881579,'refused',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[]}','Order could not immediately match against any resting orders. asset=3');
CREATE TABLE equity (
    ledger INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, time, block)
) STRICT, WITHOUT ROWID;
INSERT INTO "equity" VALUES(1,1798894878,3380,0);
INSERT INTO "equity" VALUES(2,1798894878,1798894878000,10000000000);
INSERT INTO "equity" VALUES(2,1798894879,1798894879000,9999300250);
INSERT INTO "equity" VALUES(2,1798894880,1798894880000,9998230616);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL
, caller TEXT, market TEXT) STRICT;
INSERT INTO "events" VALUES(1,1798894881770,'stopped','Trading was stopped by terminal.',NULL,NULL);
CREATE TABLE facts (
    ledger INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (ledger, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "facts" VALUES(0,'heard:client','1798894881373');
INSERT INTO "facts" VALUES(0,'ledger','1');
INSERT INTO "facts" VALUES(0,'left_to_terminal','["87068e1a0ba638efb6f1818a9e8c5495"]');
INSERT INTO "facts" VALUES(0,'stopped','true');
INSERT INTO "facts" VALUES(0,'unfinished_hyperliquid_stops','[]');
INSERT INTO "facts" VALUES(0,'unfinished_stops','[]');
INSERT INTO "facts" VALUES(1,'sight','{"block":3383,"time":"1798894881","balance":"0","cash":"0","orders":[],"positions":[],"debt":"0","liquidation_below":null,"liquidation_above":null}');
INSERT INTO "facts" VALUES(2,'approval:0xe4fFFc3E15de663BE3b15EfA3CC8a53980bCA564','{"api_wallet":"0xe4fffc3e15de663be3b15efa3cc8a53980bca564","valid_until":1814446878000,"has_ended":false}');
INSERT INTO "facts" VALUES(2,'hyperliquid_snapshot','{"time":1798894881000,"read_ms":1798894881846,"size":"-0.01","loss":"1769384","history_until":1798894880000,"cash":"10775730616"}');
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
CREATE TABLE job_trades (
    id     INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs,
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    trade  TEXT NOT NULL
) STRICT;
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
CREATE TABLE ledgers (
    id       INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO "ledgers" VALUES(1,'31337:0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d:0x942ecaf7b9c3b640174b8cfb69f5bcadaa7ecf21ce02f5290000000000000000');
INSERT INTO "ledgers" VALUES(2,'hyperliquid:0x5B8768C7FD5A6AB03a6CCC96f0e507F014e66c1d:1');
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
INSERT INTO "operations" VALUES(1,1,'client','first','place_order','{"quantityBtc":"-0.02","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Leverage":2}},{"Hyperliquid":{"Order":{"side":"sell","size":"0.02","price":"77362","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $77,750.00, and the position would go from 0 to -0.02 BTC. The book would fill 0.02 BTC now, at $77,750.00, for up to $0.70 in fees. Liquidation would be at $570,199.69.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894878945,NULL,1798894909013,2,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(2,1,'terminal','close-347e3601a69e7a67','close','null','{"steps":[{"Hyperliquid":{"Order":{"side":"buy","size":"0.02","price":"80082","tif":"Ioc","reduce_only":true}}}],"note":"","forecast":"The mark is $77,750.00, and the position would go from -0.02 to 0 BTC. The book would fill 0.02 BTC now, at $77,751.00, for up to $0.70 in fees.","closes":true,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894879567,NULL,1798894909494,1,NULL,1,0,NULL,NULL);
INSERT INTO "operations" VALUES(3,1,'client','sell','place_order','{"quantityBtc":"-0.01","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Leverage":2}},{"Hyperliquid":{"Order":{"side":"sell","size":"0.01","price":"77362","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $77,750.00, and the position would go from 0 to -0.01 BTC. The book would fill 0.01 BTC now, at $77,750.00, for up to $0.35 in fees. Liquidation would be at $1,063,886.65.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894879940,NULL,1798894909786,2,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(4,1,'client','rest','place_order','{"postOnly":"true","price":"90000000000","quantityBtc":"-0.01","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Order":{"side":"sell","size":"0.01","price":"90000","tif":"Alo","reduce_only":false}}}],"note":"","forecast":"The mark is $77,750.00, and the position would go from -0.01 to -0.02 BTC. Liquidation would be at $570,512.63.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894880375,NULL,1798894910257,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(5,1,'client','cancel','cancel_orders','{"venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Cancel":[7]}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894880668,NULL,1798894910566,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(6,1,'client','stop','set_tpsl','{"stopLoss":"95000000000","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Stop":{"side":"buy","size":"0","price":"104500","leg":"stopLoss","level":"95000"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894880955,NULL,1798894910883,1,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(7,1,'client','move','set_tpsl','{"stopLoss":"96000000000","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Stop":{"side":"buy","size":"0","price":"105600","leg":"stopLoss","level":"96000"}}},{"Hyperliquid":{"RemoveStops":[8]}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894881179,NULL,1798894911122,2,NULL,0,0,NULL,NULL);
INSERT INTO "operations" VALUES(8,1,'client','unmatched','place_order','{"price":"90000000000","quantityBtc":"-0.01","timeInForce":"ioc","venue":"hyperliquid"}','{"steps":[{"Hyperliquid":{"Order":{"side":"sell","size":"0.01","price":"90000","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $77,750.00, and the position would go from -0.01 to -0.02 BTC. Liquidation would be at $570,512.63.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798894881550,NULL,1798894911392,1,'{"code":"hyperliquid_refused","cause":"Hyperliquid refused it: Order could not immediately match against any resting orders. asset=3","fix":"Nothing was offered at that price. Price it anew, under a new requestId.","retryable":false,"details":{}}',0,0,NULL,NULL);
CREATE TABLE order_owners (
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    caller   TEXT NOT NULL, is_reduce_only INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE rpc_requests (
    day   INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
) STRICT;
INSERT INTO "rpc_requests" VALUES(20820,134);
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
CREATE TABLE transfers (
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT, WITHOUT ROWID;
INSERT INTO "transfers" VALUES(2,'0xacc2a5642d43c4630fa51352915aec4bb5a1912152b8c004edf9d7f79032eceb:1798894878000:deposit:10000000000',1798894878000,10000000000);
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
INSERT INTO "usage" VALUES(1,'orders','dispatch:2','client',1798894879,1,NULL);
INSERT INTO "usage" VALUES(2,'notional','1:1798894879000:2','client',1798894879,1555000000,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:3','terminal',1798894879,1,NULL);
INSERT INTO "usage" VALUES(2,'notional','3:1798894879000:4','terminal',1798894879,1555020000,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:5','client',1798894879,1,NULL);
INSERT INTO "usage" VALUES(2,'notional','5:1798894880000:6','client',1798894880,777500000,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:6','client',1798894880,1,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:8','client',1798894880,1,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:9','client',1798894881,1,NULL);
INSERT INTO "usage" VALUES(1,'orders','dispatch:11','client',1798894881,1,NULL);
CREATE TABLE usage_hours (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    hour   INTEGER NOT NULL,
    caller TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, kind, hour, caller)
) STRICT, WITHOUT ROWID;
INSERT INTO "usage_hours" VALUES(1,'orders',499693,'client',6);
INSERT INTO "usage_hours" VALUES(1,'orders',499693,'terminal',1);
INSERT INTO "usage_hours" VALUES(2,'notional',499693,'client',2332500000);
INSERT INTO "usage_hours" VALUES(2,'notional',499693,'terminal',1555020000);
CREATE INDEX operations_by_ledger ON operations (ledger, id);
CREATE INDEX operations_by_caller ON operations (ledger, caller, id);
CREATE INDEX operations_by_deadline ON operations (deadline_ms);
CREATE INDEX slots_by_operation ON "transactions" (operation, nonce);
CREATE INDEX slots_by_block ON "transactions" (ledger, block);
CREATE INDEX slots_pending ON "transactions" (ledger, nonce) WHERE state = 'pending';
CREATE INDEX usage_by_time ON usage (ledger, kind, time, caller, amount);
CREATE INDEX usage_in_doubt ON usage (ledger, time) WHERE doubt IS NOT NULL;
CREATE TRIGGER usage_added AFTER INSERT ON usage BEGIN
    INSERT INTO usage_hours VALUES (new.ledger, new.kind, new.time / 3600, new.caller, new.amount)
    ON CONFLICT DO UPDATE SET amount = amount + new.amount;
END;
CREATE TRIGGER usage_removed AFTER DELETE ON usage BEGIN
    UPDATE usage_hours SET amount = amount - old.amount
    WHERE (ledger, kind, hour, caller) = (old.ledger, old.kind, old.time / 3600, old.caller);
END;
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
COMMIT;
PRAGMA user_version = 3;
