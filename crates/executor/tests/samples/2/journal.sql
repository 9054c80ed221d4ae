BEGIN TRANSACTION;
CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "agents" VALUES('quoter',X'570CFCAFEE7336ACA7883ED41C37D80D44242952F7A219BD6BC98C2666203268','{"venues":["futures","perps"],"actions":["place_order","modify_order","close_position","set_tpsl"],"hours":null,"expires":1801476693,"heartbeat_seconds":0,"caps":{"order":null,"daily":"70000000","position":null,"daily_deposit":null,"orders_per_minute":null}}',0);
CREATE TABLE equity (
    ledger INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, time, block)
) STRICT, WITHOUT ROWID;
INSERT INTO "equity" VALUES(1,1798848000,3378,0);
INSERT INTO "equity" VALUES(1,1798848000,3380,500000000);
INSERT INTO "equity" VALUES(1,1798848000,3381,499902310);
INSERT INTO "equity" VALUES(1,1798848000,3384,499694820);
INSERT INTO "equity" VALUES(1,1798848000,3385,499787290);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL
) STRICT;
INSERT INTO "events" VALUES(1,1798884689520,'watcher_started','Watching 0xB69Fd1eE76D49F2A9DCB14de02336332499F099F.');
INSERT INTO "events" VALUES(2,1798884693944,'trigger_ended','The futures 2027-02-22 position is gone, and its triggers too.');
CREATE TABLE facts (
    ledger INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (ledger, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "facts" VALUES(0,'heard:client','1798884693136');
INSERT INTO "facts" VALUES(0,'ledger','1');
INSERT INTO "facts" VALUES(0,'policy','"# The limits of hashpower-executor. Edit and save: the next operation reads them. No tool can change this file.\n# A limit that is not set allows nothing. Amounts are plain USDC, and 100 bps is 1%.\n# Size, notional and rate limits never block a cancel or an order that only reduces a position.\n\nversion = 1\n\n# With \"ask\" you confirm every operation but cancels, in your client. With \"terminal\" you do so only with\n# `hashpower-executor approve`. With \"never\" the limits below are the only check.\nconfirm = \"never\"\n\n# Where new positions may be opened.\nvenues = [\"perps\", \"futures\"]\n\n# From 24 hours before this time, only cancels, reducing orders and withdrawals pass.\nexpires = 2027-02-01T10:11:29Z\n\n# The notional (price times size) of one order.\nmax_order_usdc = 1000\nmin_order_usdc = 1\n\n# Notional filled in the last 24 hours, plus what rests or is in flight.\nmax_daily_usdc = 5000\n\n# Positions at the mark, added up across markets, as they would be if resting orders filled.\nmax_position_usdc = 5000\n\n# How far equity may fall from its best in 24 hours, counting what an order would lose against the mark.\n# At the limit, new risk is refused and the watcher cancels resting orders that add risk. No position is closed.\nmax_daily_loss_usdc = 500\n\n# Moved from the wallet into the vault in 24 hours.\nmax_daily_deposit_usdc = 5000\n\nmax_orders_per_minute = 30\n\n# New risk and withdrawals must leave both liquidation prices at least this far from the mark.\nmin_liquidation_distance_bps = 2000\n\n# How far above the mark a buy, or below it a sale, may be priced. The second is for reducing orders and stops.\nmax_slippage_bps = 100\nmax_exit_slippage_bps = 300\n\n# Added to both for futures, whose fair price can sit well away from the mark. It runs down over the last 14 days.\nmax_futures_basis_bps = 1000\n\n# The most paid for one unit of gas, and for all gas in 24 hours.\nmax_gas_gwei = 5\nmax_daily_gas_eth = 0.01\n\n# Partial and resting exits may spend this much more. Cancels and closing a whole position have no such bound.\nextra_exit_gas_eth = 0.005\n\n# The rest applies while `hashpower-executor watch` runs.\n\n# Within this distance of liquidation, the guard cancels orders that add risk and tops up from the wallet.\nmargin_guard = true\nmargin_guard_distance_bps = 1000\n\n# Lets the guard also reduce positions when it cannot top up. In a rally this would buy back a miner''s hedge.\nmargin_guard_reduce = false\n\n# Cancels the stdio client''s orders when it has sent nothing, not even a ping, for this long. 0 is off.\nheartbeat_seconds = 0\n\n# The watcher''s events are also posted here, as JSON.\nwebhook_url = \"\"\n"');
INSERT INTO "facts" VALUES(0,'posted_event','2');
INSERT INTO "facts" VALUES(0,'watcher','{"alive_ms":1798884696154,"read_ms":1798884696154,"block":3385}');
INSERT INTO "facts" VALUES(1,'ended_triggers','[{"trigger":{"id":8,"market":{"futures":"1803297600"},"side":"sell","levels":[["stopLoss","42000000"]],"owner":"client","block":3384,"fired":null},"block":3385,"at_ms":1798884693944,"filled_orders":[],"before":["-1","462034820"]}]');
INSERT INTO "facts" VALUES(1,'sight','{"block":3385,"time":"1798848000","balance":"499847290","cash":"424467290","orders":[{"id":"0x000000000000000000000000000000000000000000000000000000000000018f","owner":"0xb69fd1ee76d49f2a9dcb14de02336332499f099f","market":"perps","price":"46000000","quantity":"-1000000"}],"positions":[["perps","2000000"]],"debt":"0","liquidation_below":null,"liquidation_above":"454880000"}');
INSERT INTO "facts" VALUES(1,'triggers','[{"id":5,"market":"perps","side":"buy","levels":[["stopLoss","30000000"]],"owner":"client","block":3383,"fired":null}]');
CREATE TABLE ledgers (
    id       INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO "ledgers" VALUES(1,'31337:0xB69Fd1eE76D49F2A9DCB14de02336332499F099F:0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000000');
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
    failure     TEXT, is_exit INTEGER NOT NULL DEFAULT 0, is_declined INTEGER NOT NULL DEFAULT 0, unsigned_bytes INTEGER,
    UNIQUE (ledger, caller, request_id)
) STRICT;
INSERT INTO "operations" VALUES(1,1,'client','deposit','deposit','{"amount":"500000000"}','{"steps":[{"Exchange":{"Approve":{"amount":"500000000"}}},{"Exchange":{"Deposit":{"amount":"500000000"}}}],"note":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884692580,NULL,1798884722549,2,NULL,0,0,NULL);
INSERT INTO "operations" VALUES(2,1,'client','open','place_order','{"quantity":"2000000","slippageBps":"50","venue":"perps"}','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"37850000","quantity":"2000000","time_in_force":"IOC"}}}],"note":"Expected afterwards: liquidation at $2,499.82.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884692721,NULL,1798884722674,1,NULL,0,0,NULL);
INSERT INTO "operations" VALUES(3,1,'client','rest','place_order','{"price":"45000000","quantity":"-1000000","reduceOnly":"true","timeInForce":"gtc","venue":"perps"}','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"45000000","quantity":"-1000000","time_in_force":"GTC"}}}],"note":"Expected afterwards: liquidation at $454.14.","closes":false,"is_owners_exit":false,"reduce_only":true,"post_only":false,"replaces":[],"hedge":null}',30000,1798884692760,NULL,1798884722744,1,NULL,0,0,NULL);
INSERT INTO "operations" VALUES(4,1,'client','move','modify_order','{"orderId":"0x000000000000000000000000000000000000000000000000000000000000018e","price":"46000000"}','{"steps":[{"Exchange":{"Update":{"venue":"perps","cancels":["0x000000000000000000000000000000000000000000000000000000000000018e"],"reductions":[],"intents":[{"market":"perps","price":"46000000","quantity":"-1000000","time_in_force":"GTC"}]}}}],"note":"Expected afterwards: liquidation at $454.97.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[{"id":"0x000000000000000000000000000000000000000000000000000000000000018e","owner":"0xb69fd1ee76d49f2a9dcb14de02336332499f099f","market":"perps","price":"45000000","quantity":"-1000000"}],"hedge":null}',30000,1798884692870,NULL,1798884722841,1,NULL,0,0,NULL);
INSERT INTO "operations" VALUES(5,1,'client','stop','set_tpsl','{"stopLoss":"30000000","venue":"perps"}','{"steps":[{"Triggers":{"market":"perps","side":"buy","legs":[["stopLoss","30000000"]]}}],"note":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884692967,NULL,1798884722918,1,NULL,0,0,753);
INSERT INTO "operations" VALUES(6,1,'client','large','place_order','{"quantity":"200000000","slippageBps":"50","venue":"perps"}','{"steps":[{"Exchange":{"Place":{"market":"perps","price":"37850000","quantity":"200000000","time_in_force":"IOC"}}}],"note":"Expected afterwards: it can be liquidated now. Afterwards the account can be liquidated: maintenance margin is $767.58, against a balance of $496.19. After this: The stop-loss on perps at $30.00 lies beyond the liquidation price of $37.66: unless collateral is added, the account is liquidated first.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884692997,NULL,1798884692996,0,'{"code":"policy_refused","cause":"The order''s notional would be $7,570.00, above max_order_usdc ($1,000.00). This needs $7,570.00, and $4,878.62 is left of max_daily_usdc ($5,000.00). The gross position, with resting orders, would be $7,607.32, above max_position_usdc ($5,000.00). A liquidation price would be 0 bps from the mark, closer than min_liquidation_distance_bps (2000); more collateral moves it away.","fix":"Stay within what get_limits shows, under a new requestId. Only the owner can change a limit.","retryable":false,"details":{"limits":["max_order_usdc","max_daily_usdc","max_position_usdc","min_liquidation_distance_bps"]}}',0,0,1741);
INSERT INTO "operations" VALUES(7,1,'client','sell','place_order','{"expirationAt":"1803297600","quantity":"-1","slippageBps":"200","venue":"futures"}','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1803297600"},"price":"36760000","quantity":"-1","time_in_force":"IOC"}}}],"note":"Expected afterwards: liquidation at $496.30. At its limit this loses up to $0.94 against the mark.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884693051,NULL,1798884723028,1,NULL,0,0,NULL);
INSERT INTO "operations" VALUES(8,1,'client','protect','set_tpsl','{"expirationAt":"1803297600","stopLoss":"42000000","venue":"futures"}','{"steps":[{"Triggers":{"market":{"futures":"1803297600"},"side":"sell","legs":[["stopLoss","42000000"]]}}],"note":"This position hedges others, so closing it leaves them open.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884693130,NULL,1798884723102,1,NULL,0,0,861);
INSERT INTO "operations" VALUES(9,1,'client','close','close_position','{"expirationAt":"1803297600","venue":"futures"}','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1803297600"},"price":"37880000","quantity":"1","time_in_force":"IOC"}}}],"note":"","closes":true,"is_owners_exit":false,"reduce_only":false,"post_only":false,"replaces":[],"hedge":null}',30000,1798884693171,NULL,1798884723137,1,NULL,0,0,NULL);
CREATE TABLE order_owners (
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    caller   TEXT NOT NULL, is_reduce_only INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "order_owners" VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000360','client',0);
INSERT INTO "order_owners" VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000361','client',0);
INSERT INTO "order_owners" VALUES(1,'perps:0x000000000000000000000000000000000000000000000000000000000000018d','client',0);
INSERT INTO "order_owners" VALUES(1,'perps:0x000000000000000000000000000000000000000000000000000000000000018e','client',1);
INSERT INTO "order_owners" VALUES(1,'perps:0x000000000000000000000000000000000000000000000000000000000000018f','client',1);
CREATE TABLE rpc_requests (
    day   INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
) STRICT;
INSERT INTO "rpc_requests" VALUES(20820,142);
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
INSERT INTO "transactions" VALUES(1,0,1,0,X'02F8B0827A6980830F424083B71B008301C71494DD15EED84065A58C9E9FF9E95FB996BE0FFF22AA80B844095EA7B300000000000000000000000054A79E2A5C60ACE37B280EBBCDA51B4E903D25F0000000000000000000000000000000000000000000000000000000001DCD6500C080A0D8D86ACF99E98411A73D87B21B3B79B303ABEF20BD2651F9B82E8347B8694476A04FCF51ECE51D828578597F16F1C874B61DD3448042C32BCC0E69650F9D4B4741','[]','{"notional":0,"deposit":0,"gas_gwei":1398,"orders":0,"chain_time":1798848000,"exit_margin":0,"is_within_gas_budget":true}',1798884692615,'succeeded',3379,'{"transactionHash":"0xb5bc70789fc9ae9dbc7c5528a6d33dbe14d3c9daa5afbb8f50463b26fbc6ffa7","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d33","blockNumber":"0xd33","status":"0x1","gasUsed":"0x103c4","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0xdd15eed84065a58c9e9ff9e95fb996be0fff22aa","topics":["0x8c5be1e5ebec7d5bd14f71427d1e84f3dd0314c0f7b2291e5b200ac8c7c3b925","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f","0x00000000000000000000000054a79e2a5c60ace37b280ebbcda51b4e903d25f0"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xd33","blockTimestamp":"0x6b383e00","transactionHash":"0xb5bc70789fc9ae9dbc7c5528a6d33dbe14d3c9daa5afbb8f50463b26fbc6ffa7","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,1,1,1,X'02F88F827A6901830F424083B71B0083021EF89454A79E2A5C60ACE37B280EBBCDA51B4E903D25F080A4B6B55F25000000000000000000000000000000000000000000000000000000001DCD6500C080A08B81E678FCE5FE0E1FD16913CA98C4D2E926D030C11181C4261B9C2FC4C733C2A03BC8F3C2629B20ED294AA364EDD3A025134A01921341031002CD50CD818AC144','[]','{"notional":0,"deposit":500000000,"gas_gwei":1668,"orders":0,"chain_time":1798848000,"exit_margin":0,"is_within_gas_budget":true}',1798884692649,'succeeded',3380,'{"transactionHash":"0xdf894aef55e67a2a367a36d2bc2f70eec3aa050f06e33bd72ba8698a7b03a678","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d34","blockNumber":"0xd34","status":"0x1","gasUsed":"0x15ba8","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0xdd15eed84065a58c9e9ff9e95fb996be0fff22aa","topics":["0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f","0x00000000000000000000000054a79e2a5c60ace37b280ebbcda51b4e903d25f0"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xd34","blockTimestamp":"0x6b383e00","transactionHash":"0xdf894aef55e67a2a367a36d2bc2f70eec3aa050f06e33bd72ba8698a7b03a678","logIndex":"0x0"},{"address":"0x54a79e2a5c60ace37b280ebbcda51b4e903d25f0","topics":["0xb4e1304f97b5093610f51b33ddab6622388422e2dac138b0d32f93dcfbd39edf","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x000000000000000000000000000000000000000000000000000000001dcd6500","blockNumber":"0xd34","blockTimestamp":"0x6b383e00","transactionHash":"0xdf894aef55e67a2a367a36d2bc2f70eec3aa050f06e33bd72ba8698a7b03a678","logIndex":"0x1"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,2,2,0,X'02F8D0827A6902830F424083B71B0083361A64940D412BC34A48E434144687AAC03B9C593F5237B680B86422C867350000000000000000000000000000000000000000000000000000000002418B9000000000000000000000000000000000000000000000000000000000001E84800000000000000000000000000000000000000000000000000000000000000001C001A0ADD3E8D32A0300DC20DEA024C1F199FBE66B7581B019D516373E606602B9E3DFA06DAD78D53CFE5058E291CDD2D90E25D0F281EA17F11221E9C9F1F0D704F49760','[]','{"notional":75700000,"deposit":0,"gas_gwei":42549,"orders":1,"chain_time":1798848000,"exit_margin":0,"is_within_gas_budget":true}',1798884692721,'succeeded',3381,'{"transactionHash":"0xd587daba784163781c5278fe18406b0d54ac09292f115a0487cf2eac08d50616","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d35","blockNumber":"0xd35","status":"0x1","gasUsed":"0x759a4","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x000000000000000000000000000000000000000000000000000000000000018d","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000002418b9000000000000000000000000000000000000000000000000000000000001e8480","blockNumber":"0xd35","blockTimestamp":"0x6b383e00","transactionHash":"0xd587daba784163781c5278fe18406b0d54ac09292f115a0487cf2eac08d50616","logIndex":"0x0"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000130","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01"],"data":"0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffffb0b1440","blockNumber":"0xd35","blockTimestamp":"0x6b383e00","transactionHash":"0xd587daba784163781c5278fe18406b0d54ac09292f115a0487cf2eac08d50616","logIndex":"0x1"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xb78e62398ad29014ca82505ee0c3f608016008bbb445237ce50235b49cedf508","0x0000000000000000000000000000000000000000000000000000000000000130","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x00000000000000000000000000000000000000000000000000000000023f1a9000000000000000000000000000000000000000000000000000000000001e8480ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe28e000000000000000000000000000000000000000000000000000000000000933afffffffffffffffffffffffffffffffffffffffffffffffffffffffff873044000000000000000000000000000000000000000000000000000000000001e8480000000000000000000000000000000000000000000000000000000000227990400000000000000000000000000000000000000000000000000000000023f1a90","blockNumber":"0xd35","blockTimestamp":"0x6b383e00","transactionHash":"0xd587daba784163781c5278fe18406b0d54ac09292f115a0487cf2eac08d50616","logIndex":"0x2"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x000000000000000000000000000000000000000000000000000000000000018d","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xd35","blockTimestamp":"0x6b383e00","transactionHash":"0xd587daba784163781c5278fe18406b0d54ac09292f115a0487cf2eac08d50616","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,3,3,0,X'02F8D0827A6903830F424083B71B00833720A8940D412BC34A48E434144687AAC03B9C593F5237B680B86422C867350000000000000000000000000000000000000000000000000000000002AEA540FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF0BDC00000000000000000000000000000000000000000000000000000000000000000C001A01C4DB1D535E6B1F1A74E50C3B85B516753CAD17F943A1E13CC640B7AE300465AA05AD2D0D5BC132060BC1338F960818B4052138802F58B7FC6727914E374AF6B9D','[]','{"notional":45000000,"deposit":0,"gas_gwei":43355,"orders":1,"chain_time":1798848000,"exit_margin":11358000,"is_within_gas_budget":true}',1798884692760,'succeeded',3382,'{"transactionHash":"0x5830fc078756c3d8df7f1a55c325e9d1a8ece85940be1db70743ba1da9e2b732","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d36","blockNumber":"0xd36","status":"0x1","gasUsed":"0x84e90","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x000000000000000000000000000000000000000000000000000000000000018e","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000002aea540fffffffffffffffffffffffffffffffffffffffffffffffffffffffffff0bdc0","blockNumber":"0xd36","blockTimestamp":"0x6b383e00","transactionHash":"0x5830fc078756c3d8df7f1a55c325e9d1a8ece85940be1db70743ba1da9e2b732","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,4,4,0,X'02F901B1827A6904830F424083B71B008337EEE8940D412BC34A48E434144687AAC03B9C593F5237B680B901446AFEA283000000000000000000000000000000000000000000000000000000000000006000000000000000000000000000000000000000000000000000000000000000A000000000000000000000000000000000000000000000000000000000000000C00000000000000000000000000000000000000000000000000000000000000001000000000000000000000000000000000000000000000000000000000000018E000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000000000000000000000000000000000000000000000000000000002BDE780FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF0BDC00000000000000000000000000000000000000000000000000000000000000000C080A0B2FA3B38DDF04E27301D0BCDF9ABD4C9B002BD9210E52D1C40D5F2BDFE40B397A0216BD31170E24E4564323E8E28CD5E0BE9946A8E6B18F6ECECF9B1531A427F45','[]','{"notional":46000000,"deposit":0,"gas_gwei":43988,"orders":1,"chain_time":1798848000,"exit_margin":11358000,"is_within_gas_budget":true}',1798884692870,'succeeded',3383,'{"transactionHash":"0xb6772d57be7c8b07dc58e9538bb4d0d5d4bb22ce409e3df8f0df220e2ac0e8f9","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d37","blockNumber":"0xd37","status":"0x1","gasUsed":"0x90a10","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xa6eb7cdc219e1518ced964e9a34e61d68a94e4f1569db3e84256ba981ba52753","0x000000000000000000000000000000000000000000000000000000000000018e","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x","blockNumber":"0xd37","blockTimestamp":"0x6b383e00","transactionHash":"0xb6772d57be7c8b07dc58e9538bb4d0d5d4bb22ce409e3df8f0df220e2ac0e8f9","logIndex":"0x0"},{"address":"0x0d412bc34a48e434144687aac03b9c593f5237b6","topics":["0xc17cc076adbf422db214603f1e7a2d3a6c3ae430afce2ffc1231c0ca98e7ad3d","0x000000000000000000000000000000000000000000000000000000000000018f","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000002bde780fffffffffffffffffffffffffffffffffffffffffffffffffffffffffff0bdc0","blockNumber":"0xd37","blockTimestamp":"0x6b383e00","transactionHash":"0xb6772d57be7c8b07dc58e9538bb4d0d5d4bb22ce409e3df8f0df220e2ac0e8f9","logIndex":"0x1"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,5,7,0,X'02F8F0827A6905830F424083B71B008351A2D49456D8D4A03A0F34B93B86E0B7941AFF29178D047980B884DF0F9D61000000000000000000000000000000000000000000000000000000000230E9C0000000000000000000000000000000000000000000000000000000006B7C2340FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF0000000000000000000000000000000000000000000000000000000000000001C001A0F0F83B3D684665E45543EBEFE11D80F1E669C31704E45F26896202440426FC47A047EB7D8103B5368708EFFCDA1DDE5F59C12F9737817D12FC4698F9B49FFF9D11','[]','{"notional":37490000,"deposit":0,"gas_gwei":64202,"orders":1,"chain_time":1798848000,"exit_margin":0,"is_within_gas_budget":true}',1798884693052,'succeeded',3384,'{"transactionHash":"0xa9e9e4d4c35931fc114a5e089e1c188168dd4f061c193f249c107fb8951bbff7","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d38","blockNumber":"0xd38","status":"0x1","gasUsed":"0x90498","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000360","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x000000000000000000000000000000000000000000000000000000000230e9c0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff000000000000000000000000000000000000000000000000000000006b7c2340","blockNumber":"0xd38","blockTimestamp":"0x6b383e00","transactionHash":"0xa9e9e4d4c35931fc114a5e089e1c188168dd4f061c193f249c107fb8951bbff7","logIndex":"0x0"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x000000000000000000000000000000000000000000000000000000000000016a","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01"],"data":"0x000000000000000000000000000000000000000000000000000000000000001c","blockNumber":"0xd38","blockTimestamp":"0x6b383e00","transactionHash":"0xa9e9e4d4c35931fc114a5e089e1c188168dd4f061c193f249c107fb8951bbff7","logIndex":"0x1"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x2d255707f3a40cedb48bd157a4fe89c585c3e6a48ab608938cb705367847e174","0x000000000000000000000000000000000000000000000000000000000000016a","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x000000000000000000000000000000000000000000000000000000006b7c234000000000000000000000000000000000000000000000000000000000023c0d50ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000092720000000000000000000000000000000000000000000000000000000000000034ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff00000000000000000000000000000000000000000000000000000000023c0d5000000000000000000000000000000000000000000000000000000000023c0d50","blockNumber":"0xd38","blockTimestamp":"0x6b383e00","transactionHash":"0xa9e9e4d4c35931fc114a5e089e1c188168dd4f061c193f249c107fb8951bbff7","logIndex":"0x2"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000360","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xd38","blockTimestamp":"0x6b383e00","transactionHash":"0xa9e9e4d4c35931fc114a5e089e1c188168dd4f061c193f249c107fb8951bbff7","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO "transactions" VALUES(1,6,9,0,X'02F8F0827A6906830F424083B71B008351A2D49456D8D4A03A0F34B93B86E0B7941AFF29178D047980B884DF0F9D6100000000000000000000000000000000000000000000000000000000024200C0000000000000000000000000000000000000000000000000000000006B7C234000000000000000000000000000000000000000000000000000000000000000010000000000000000000000000000000000000000000000000000000000000001C001A0EF6D61AE8BE6C3FD8DAE185C3A680469CEADAE50B7300FC656AE28A22D4BA00BA05CB34B449DACDD9990C2806CD51C27BE2CEC79387422B969F056E7FEE9087E6A','[]','{"notional":37880000,"deposit":0,"gas_gwei":64202,"orders":1,"chain_time":1798848000,"exit_margin":0,"is_within_gas_budget":true}',1798884693172,'succeeded',3385,'{"transactionHash":"0xf597476454d543c32b88b661b9e1f2d8cf4377640b03dfa8759e0ffc76938d13","blockHash":"0x536e07c0694b4f31cc425b0f89745d8396e564c95bff55860000000000000d39","blockNumber":"0xd39","status":"0x1","gasUsed":"0x90498","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000361","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x00000000000000000000000000000000000000000000000000000000024200c00000000000000000000000000000000000000000000000000000000000000001000000000000000000000000000000000000000000000000000000006b7c2340","blockNumber":"0xd39","blockTimestamp":"0x6b383e00","transactionHash":"0xf597476454d543c32b88b661b9e1f2d8cf4377640b03dfa8759e0ffc76938d13","logIndex":"0x0"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x000000000000000000000000000000000000000000000000000000000000021d","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01"],"data":"0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffda","blockNumber":"0xd39","blockTimestamp":"0x6b383e00","transactionHash":"0xf597476454d543c32b88b661b9e1f2d8cf4377640b03dfa8759e0ffc76938d13","logIndex":"0x1"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x2d255707f3a40cedb48bd157a4fe89c585c3e6a48ab608938cb705367847e174","0x000000000000000000000000000000000000000000000000000000000000021d","0x0000000000000000000000003a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a3a01","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x000000000000000000000000000000000000000000000000000000006b7c234000000000000000000000000000000000000000000000000000000000023ca99000000000000000000000000000000000000000000000000000000000000000010000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000929a0000000000000000000000000000000000000000000000000000000000000033000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000023c0d500000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xd39","blockTimestamp":"0x6b383e00","transactionHash":"0xf597476454d543c32b88b661b9e1f2d8cf4377640b03dfa8759e0ffc76938d13","logIndex":"0x2"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000361","0x000000000000000000000000b69fd1ee76d49f2a9dcb14de02336332499f099f"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xd39","blockTimestamp":"0x6b383e00","transactionHash":"0xf597476454d543c32b88b661b9e1f2d8cf4377640b03dfa8759e0ffc76938d13","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
CREATE TABLE transfers (
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT, WITHOUT ROWID;
INSERT INTO "transfers" VALUES(1,'0xdf894aef55e67a2a367a36d2bc2f70eec3aa050f06e33bd72ba8698a7b03a678:1',3380,500000000);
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
INSERT INTO "usage" VALUES(1,'gas','nonce:0','client',1798848000,399,NULL);
INSERT INTO "usage" VALUES(1,'deposit','nonce:1','client',1798848000,500000000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:1','client',1798848000,534,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:2','client',1798884692,1,NULL);
INSERT INTO "usage" VALUES(1,'notional','nonce:2','client',1798848000,75380000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:2','client',1798848000,2891,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:3','client',1798884692,1,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:3','client',1798848000,3267,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:4','client',1798884692,1,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:4','client',1798848000,3555,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:5','client',1798884693,1,NULL);
INSERT INTO "usage" VALUES(1,'notional','nonce:5','client',1798848000,37490000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:5','client',1798848000,3546,NULL);
INSERT INTO "usage" VALUES(1,'orders','signed:6','client',1798884693,1,NULL);
INSERT INTO "usage" VALUES(1,'notional','nonce:6','client',1798848000,37530000,NULL);
INSERT INTO "usage" VALUES(1,'gas','nonce:6','client',1798848000,3546,NULL);
CREATE TABLE usage_hours (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    hour   INTEGER NOT NULL,
    caller TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, kind, hour, caller)
) STRICT, WITHOUT ROWID;
INSERT INTO "usage_hours" VALUES(1,'deposit',499680,'client',500000000);
INSERT INTO "usage_hours" VALUES(1,'gas',499680,'client',17738);
INSERT INTO "usage_hours" VALUES(1,'notional',499680,'client',150400000);
INSERT INTO "usage_hours" VALUES(1,'orders',499690,'client',5);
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
COMMIT;
PRAGMA user_version = 2;
