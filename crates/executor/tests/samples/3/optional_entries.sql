PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE ledgers (
    id       INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO ledgers VALUES(1,'31337:0xd671181a36DabCad3e7713EF2798782a37dD0dd3:0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b180000000000000000');
INSERT INTO ledgers VALUES(2,'hyperliquid:0xd671181a36DabCad3e7713EF2798782a37dD0dd3:1');
CREATE TABLE facts (
    ledger INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (ledger, name)
) STRICT, WITHOUT ROWID;
INSERT INTO facts VALUES(0,'heard:agent:ada','1798942089102');
INSERT INTO facts VALUES(0,'heard:client','1798942086777');
INSERT INTO facts VALUES(0,'ledger','1');
INSERT INTO facts VALUES(0,'plans:client','[["plan-cc5bd752d1",{"wallet":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","roll":[],"legs":[{"market":{"futures":"1799806084"},"price":"39800000","quantity":"-3","time_in_force":"FOK"}],"deposit":"0","after_deposit":"999960000","risen_index":"60000000","reserve":"0","valid_until":"1798942684","held":"1799806084:-1"}]]');
INSERT INTO facts VALUES(0,'policy','"# The limits of hashpower-executor. Edit and save: the next operation reads them. No tool can change this file.\n# A limit that is not set allows nothing. Amounts are plain USDC, and 100 bps is 1%.\n# Size, notional and rate limits never block a cancel or an order that only reduces a position.\n\nversion = 1\n\n# With \"ask\" you confirm every operation but cancels, in your client. With \"terminal\" you do so only with\n# `hashpower-executor approve`. With \"never\" the limits below are the only check.\n\n# Where new positions may be opened. To add Hyperliquid, run `hashpower-executor hyperliquid init`.\n\n# From 24 hours before this time, only cancels, reducing orders and withdrawals pass.\n\n# The notional (price times size) of one order.\n\n# Notional filled in the last 24 hours, plus what rests or is in flight.\n\n# Positions at the mark, added up across markets, as they would be if resting orders filled.\n\n# How far equity may fall from its best in 24 hours, counting what an order would lose against the mark.\n# At the limit, new risk is refused and the watcher cancels resting orders that add risk. No position is closed.\n\n# Moved from the wallet into the vault in 24 hours. The margin guard may also put back what was withdrawn in that time.\nmax_daily_deposit_usdc = 5000\n\n\n# New risk and withdrawals must leave liquidation this far away: by price, or by funding at 250 bps for each day.\n\n# How far above the mark a buy, or below it a sale, may be priced. The second is for reducing orders and stops.\nmax_exit_slippage_bps = 300\n\n# Added to both for futures, whose fair price can sit well away from the mark. It runs down over the last 14 days.\n\n# The most paid for one unit of gas, and for all gas in 24 hours.\n\n# Partial and resting exits may spend this much more in 24 hours.\nextra_exit_gas_eth = 0.005\n\n# Cancels, stops, the margin guard and closing a whole position have no daily bound, and may pay this for a unit of gas.\nmax_exit_gas_gwei = 50\n\n# The rest applies while `hashpower-executor watch` runs.\n\n# Within this distance of liquidation, the guard cancels orders that add risk and tops up from the wallet.\nmargin_guard = true\nmargin_guard_distance_bps = 1000\n\n# Lets the guard also reduce positions when it cannot top up. In a rally this would buy back a miner''s hedge.\nmargin_guard_reduce = false\n\n# Cancels the stdio client''s orders when it has sent nothing, not even a ping, for this long. 0 is off.\nheartbeat_seconds = 0\n\n# The watcher''s events are also posted here, as JSON.\nwebhook_url = \"\"\nconfirm = \"never\"\nexpires = 2027-02-17T00:00:00Z\nvenues = [\"futures\", \"perps\", \"hyperliquid\"]\nmax_order_usdc = 1470\nmin_order_usdc = 1\nmax_daily_usdc = 5880\nmax_position_usdc = 5880\nmax_daily_loss_usdc = 788\nmax_orders_per_minute = 12\nmin_liquidation_distance_bps = 2000\nmax_slippage_bps = 100\nmax_futures_basis_bps = 1000\nhyperliquid_max_order_usdc = 4000\nhyperliquid_max_daily_usdc = 4000\nhyperliquid_max_position_usdc = 5372\nhyperliquid_max_leverage = 2\nmax_gas_gwei = 5\nmax_daily_gas_eth = 0.0015"');
INSERT INTO facts VALUES(0,'posted_event','8');
INSERT INTO facts VALUES(0,'watcher','{"alive_ms":1798942110129,"read_ms":1798942109948,"block":26,"socket":"live"}');
INSERT INTO facts VALUES(1,'bitcoin_leg:2','{"read_at":"1799896084","revision":2,"adopted":"0","short":"0.02708","others":"0","target":"0.02708","schedule":[["1799971200","0.0261"],["1800057600","0.02513"],["1800144000","0.02415"],["1800230400","0.02318"],["1800316800","0.0222"],["1800403200","0.02123"],["1800489600","0.02025"],["1800576000","0.01928"],["1800662400","0.0183"],["1800748800","0.01733"],["1800835200","0.01635"],["1800921600","0.01538"],["1801008000","0.0144"],["1801094400","0.01344"],["1801180800","0.01248"],["1801267200","0.01152"],["1801353600","0.01056"],["1801440000","0.0096"],["1801526400","0.00863"],["1801612800","0.00767"],["1801699200","0.00671"],["1801785600","0.00575"],["1801872000","0.00479"],["1801958400","0.00383"],["1802044800","0.00287"],["1802131200","0.0019"],["1802217600","0.00094"],["1802304000","0"],["1802390400","0"],["1802476800","0"],["1802563200","0"],["1802649600","0"],["1802736000","0"],["1802822400","0"],["1802908800","0"],["1802995200","0"],["1803081600","0"],["1803168000","0"],["1803254400","0"],["1803340800","0"],["1803427200","0"],["1803513600","0"],["1803600000","0"],["1803686400","0"],["1803772800","0"],["1803859200","0"],["1803945600","0"],["1804032000","0"],["1804118400","0"],["1804204800","0"],["1804291200","0"],["1804377600","0"],["1804464000","0"],["1804550400","0"],["1804636800","0"],["1804723200","0"],["1804809600","0"],["1804896000","0"],["1804982400","0"],["1805068800","0"],["1805155200","0"],["1805241600","0"],["1805328000","0"],["1805414400","0"],["1805500800","0"],["1805587200","0"],["1805673600","0"],["1805760000","0"],["1805846400","0"],["1805932800","0"],["1806019200","0"],["1806105600","0"],["1806192000","0"],["1806278400","0"],["1806364800","0"],["1806451200","0"],["1806537600","0"],["1806624000","0"],["1806710400","0"],["1806796800","0"],["1806883200","0"],["1806969600","0"],["1807056000","0"],["1807142400","0"],["1807228800","0"],["1807315200","0"],["1807401600","0"],["1807488000","0"],["1807574400","0"],["1807660800","0"]],"sized":[488,20832],"deposit":"0","liquidation_price":"445912.878397","trouble":"","troubled_since":"0","alerted":null}');
INSERT INTO facts VALUES(1,'expected_positions','{"block":26,"held":[],"funding_owed":"0"}');
INSERT INTO facts VALUES(1,'hedge:2','{"progress":{"advisedUsd":"0","asOf":"2027-01-14T03:08:04Z","balanceUsd":"995.763","delivered":"31","endDate":"2027-02-11","exact":false,"hedgedPercent":"38.75","legs":[{"days":25,"expiryDate":"2027-01-13","heldElsewhere":"0","sold":"31","target":"50"},{"days":15,"expiryDate":"2027-02-12","heldElsewhere":"0","sold":"0","target":"30"}],"liquidationPriceUsd":null,"lockedPriceUsd":"39.868474","lowestPriceUsd":"35","next":["It has 30 to sell."],"open":"0","plannedPriceUsd":"39.99625","realizedUsd":"-4.0773","startDate":"2027-01-03","target":"80","toBuyBack":"0","toSell":"30","unrealizedUsd":"0"},"words":"It has hedged 31 of 80 PH/s-days (38.75%) at $39.87, against a plan of $40.00: 31 delivered and 0 open. It has realised -$4.08, and the rest stands at $0.00. These are estimates; get_statement has the wallet''s exact figures. It has 30 to sell.","last_words":"It has hedged 31 of 80 PH/s-days (38.75%) at $39.87, against a plan of $40.00: 31 delivered and 0 open. It has realised -$4.08, and the rest stands at $0.00. These are estimates; get_statement has the wallet''s exact figures.","roll_alerted":null,"collateral_alerted":"1798942084","stuck_alerted":null,"token_alerted":"1799896084","behind_since":null}');
INSERT INTO facts VALUES(1,'hedge_ends','[]');
INSERT INTO facts VALUES(1,'sight','{"block":26,"time":"1799896084","balance":"995763000","cash":"995763000","orders":[],"positions":[],"debt":"0","liquidation_below":null,"liquidation_above":null}');
INSERT INTO facts VALUES(1,'unseen','[[20,24]]');
INSERT INTO facts VALUES(1,'unseen_closes','[{"expiry":"1799806084","after":20,"until":24,"quantity":"31","price":"40000000","seen_at":"1799896084","may_be_unpaid":false}]');
INSERT INTO facts VALUES(2,'approval:0x7A5b8D62bcBfaC3d2735EE37FAd5edD74C0801CC','{"api_wallet":"0x7a5b8d62bcbfac3d2735ee37fad5edd74c0801cc","valid_until":1814494084000,"has_ended":false}');
INSERT INTO facts VALUES(2,'hyperliquid_snapshot','{"time":1799896084000,"read_ms":1798942110020,"size":"-0.02708","loss":"313883","history_until":1799896084000,"cash":"12226262255"}');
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
INSERT INTO operations VALUES(1,1,'client','plan','execute_hedge','{"planId":"plan-cc5bd752d1"}','{"steps":[{"Exchange":{"PlaceBatch":{"venue":"futures","intents":[{"market":{"futures":"1799806084"},"price":"39800000","quantity":"-3","time_in_force":"FOK"}]}}}],"note":"The collateral survives a rise to $60.00, and little further without more.","forecast":"The wallet is already short 1 of futures 2027-01-13, and this adds to that. Expected afterwards: liquidation at $263.54.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":{"valid_until":"1798942684","survives":"59940000","held":"1799806084:-1"}}',30000,1798942087091,NULL,1798942116779,1,NULL,0,0,NULL,NULL);
INSERT INTO operations VALUES(2,1,'agent:ada','kept','keep_hedge','{"days":"40","hashrate":"2 ph/s","lowestPriceUsd":"$35","remainder":"bitcoin"}','{"steps":[{"Job":{"replaces":null,"terms":{"task":{"hedge":{"since":"1798942084","start":"1798934400","days":40,"stages":[{"from":"1798934400","sites":[{"hashrate":2000000,"efficiency":null,"power_price":null,"uptime":[1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000],"pool_fee":0,"daily_costs":"0","monthly_costs":"0","first_day":null,"last_day":null,"must_run":false}],"share":1000000}],"horizon_days":null,"extension":"stack","lowest_price":"35000000","slippage_bps":50,"roll_cost_bps":300,"rise":null,"budget":"3982000000","carried":"0","adopted":[[{"futures":"1799806084"},"-4","39925000"]],"others":[[{"futures":"1799806084"},"0"]],"opening_balance":"999840300","planned_price":"39996250","uses_perpetual":false,"bitcoin":{"account":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","most":"0.03899","lowest_price":"71804","growth":null}}},"ends":"1802657284","most_collateral":"0","most_gas_gwei":26000000},"words":"keep 80 PH/s-days of production from 2027-01-03 to 2027-02-11 hedged, selling at $35.00 or better and within 50 bps of the mid, stacking later days on the last expiry, and rolling for up to 300 bps a month; and for what Hashpower has not taken be short up to 0.03899 BTC ($3,199.57) on Hyperliquid, selling at $71,804.00 or better and buying back as it is mined, until 2027-01-09T02:08:08Z, when the token of agent ada expires, or if that is extended until 2027-02-15T02:08:04Z, depositing nothing and spending up to 0.026 ETH on gas","policy_lines":["expires = 2027-02-17T00:00:00Z","venues = [\"futures\", \"perps\", \"hyperliquid\"]","max_order_usdc = 1470","min_order_usdc = 1","max_daily_usdc = 5880","max_position_usdc = 5880","max_daily_loss_usdc = 788","max_orders_per_minute = 12","min_liquidation_distance_bps = 2000","max_slippage_bps = 100","max_futures_basis_bps = 1000","hyperliquid_max_order_usdc = 4000","hyperliquid_max_daily_usdc = 4000","hyperliquid_max_position_usdc = 5372","hyperliquid_max_leverage = 2","max_gas_gwei = 5","max_daily_gas_eth = 0.0015"]}}],"note":"It takes over the wallet''s short of 4 in futures 2027-01-13. All of it calls for $1,991.00 of collateral today, which survives a rise to $58.80. A rally raises that, and the account can be liquidated once no more may be deposited. The wallet and the budget come to $999.84, so it sells only what that backs. The short in bitcoin locks no hashprice: difficulty, fees and the halving stay open. It starts with 0.03546 BTC. That account shares no margin with Hashpower, and has the collateral to survive a rise of 55%. It sells only what is backed. The watcher sends its orders without asking again. When the token ends, so does the job: its shorts stay, and nobody rolls, buys back or tops up any of them. To prevent that, run `hashpower-executor agent set ada --expires 2027-02-16`.","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942089858,NULL,1798942119638,1,NULL,0,0,NULL,NULL);
INSERT INTO operations VALUES(3,1,'agent:ada','job-2-0','keep_hedge','null','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1799806084"},"price":"39800000","quantity":"-27","time_in_force":"IOC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942091435,NULL,1798942120801,1,NULL,0,0,NULL,2);
INSERT INTO operations VALUES(4,1,'agent:ada','job-2-3','keep_hedge','null','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1799806084"},"price":"40000000","quantity":"-4","time_in_force":"GTC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942093773,NULL,1798942123229,1,NULL,0,0,NULL,2);
INSERT INTO operations VALUES(5,1,'agent:ada','job-2-4','keep_hedge','null','{"steps":[{"Exchange":{"Place":{"market":{"futures":"1802398084"},"price":"40000000","quantity":"-4","time_in_force":"GTC"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942095766,NULL,1798942125359,1,NULL,0,0,NULL,2);
INSERT INTO operations VALUES(6,1,'agent:ada','job-2-5','keep_hedge','null','{"steps":[{"Hyperliquid":{"Leverage":2}},{"Hyperliquid":{"Order":{"side":"sell","size":"0.01858","price":"81651","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $82,061.00, and the position would go from 0 to -0.01858 BTC. The book would fill 0.01858 BTC now, at $82,061.00, for up to $0.69 in fees. Liquidation would be at $612,175.20.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942097772,NULL,1798942127142,2,NULL,0,0,NULL,2);
INSERT INTO operations VALUES(7,1,'watcher','expired_orders-594192306c084975','expired_orders','"expired orders"','{"steps":[{"Exchange":{"Cancel":{"venue":"futures","id":"0x0000000000000000000000000000000000000000000000000000000000000006"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942101398,NULL,1798942131219,1,NULL,0,0,NULL,NULL);
INSERT INTO operations VALUES(8,1,'agent:ada','cancel_orders-e0c8c0862f2a827f','cancel_orders','null','{"steps":[{"Exchange":{"Cancel":{"venue":"futures","id":"0x0000000000000000000000000000000000000000000000000000000000000007"}}}],"note":"","forecast":"","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942103998,NULL,1798942133632,1,NULL,0,0,NULL,2);
INSERT INTO operations VALUES(9,1,'agent:ada','job-2-8','keep_hedge','null','{"steps":[{"Hyperliquid":{"Order":{"side":"sell","size":"0.0085","price":"81651","tif":"Ioc","reduce_only":false}}}],"note":"","forecast":"The mark is $82,061.00, and the position would go from -0.01858 to -0.02708 BTC. The book would fill 0.0085 BTC now, at $82,061.00, for up to $0.31 in fees. Liquidation would be at $445,785.83.","closes":false,"is_owners_exit":false,"reduce_only":false,"post_only":false,"trades_whole":false,"replacements":[],"hedge":null}',30000,1798942106275,NULL,1798942135594,1,NULL,0,0,NULL,2);
CREATE TABLE IF NOT EXISTS "transactions" (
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
INSERT INTO transactions VALUES(1,1,1,0,X'02f90130827a6901830f424083b71b008351a2d49456d8d4a03a0f34b93b86e0b7941aff29178d047980b8c48e59ee050000000000000000000000000000000000000000000000000000000000000020000000000000000000000000000000000000000000000000000000000000000100000000000000000000000000000000000000000000000000000000025f4cc0000000000000000000000000000000000000000000000000000000006b46dc84fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffd0000000000000000000000000000000000000000000000000000000000000002c001a0294d333459b32245adc0be3481f038ca903e0eeb8f4f0abc7888afd1cda49a03a04152c482888df891f6d66c6094492d89f7f26518456243152fa2dc14db972b5d','[]','{"notional":119700000,"deposit":0,"gas_gwei":64202,"orders":1,"chain_time":1798942084,"exit_margin":0,"is_within_gas_budget":true}',1798942087092,'succeeded',12,'{"transactionHash":"0x90bdbc116e8d3e94bb7de339ab0794a06412ea35b28636092b36d57e5870ddf0","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b18000000000000000c","blockNumber":"0xc","status":"0x1","gasUsed":"0x90498","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000004","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x00000000000000000000000000000000000000000000000000000000025f4cc0fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffd000000000000000000000000000000000000000000000000000000006b46dc84","blockNumber":"0xc","blockTimestamp":"0x6b39ad84","transactionHash":"0x90bdbc116e8d3e94bb7de339ab0794a06412ea35b28636092b36d57e5870ddf0","logIndex":"0x0"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000003","0x0000000000000000000000001111111111111111111111111111111111111111"],"data":"0x000000000000000000000000000000000000000000000000000000000000001b","blockNumber":"0xc","blockTimestamp":"0x6b39ad84","transactionHash":"0x90bdbc116e8d3e94bb7de339ab0794a06412ea35b28636092b36d57e5870ddf0","logIndex":"0x1"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x2d255707f3a40cedb48bd157a4fe89c585c3e6a48ab608938cb705367847e174","0x0000000000000000000000000000000000000000000000000000000000000003","0x0000000000000000000000001111111111111111111111111111111111111111","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x000000000000000000000000000000000000000000000000000000006b46dc84000000000000000000000000000000000000000000000000000000000260d360fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffd0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001d3940000000000000000000000000000000000000000000000000000000000000004fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc00000000000000000000000000000000000000000000000000000000026135080000000000000000000000000000000000000000000000000000000002613508","blockNumber":"0xc","blockTimestamp":"0x6b39ad84","transactionHash":"0x90bdbc116e8d3e94bb7de339ab0794a06412ea35b28636092b36d57e5870ddf0","logIndex":"0x2"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000004","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xc","blockTimestamp":"0x6b39ad84","transactionHash":"0x90bdbc116e8d3e94bb7de339ab0794a06412ea35b28636092b36d57e5870ddf0","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO transactions VALUES(1,2,3,0,X'02f8f0827a6902830f424083b71b008351a2d49456d8d4a03a0f34b93b86e0b7941aff29178d047980b884df0f9d6100000000000000000000000000000000000000000000000000000000025f4cc0000000000000000000000000000000000000000000000000000000006b46dc84ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe50000000000000000000000000000000000000000000000000000000000000001c080a0ce5be917823237c8b61ca11a8e16d0cd00a75068c09f902d7af89284a9ceadd5a0151fe489f76744baec68522e1202d206cb54d069000bb6044a03d58934f1c35e','[]','{"notional":1077300000,"deposit":0,"gas_gwei":64202,"orders":1,"chain_time":1798942084,"exit_margin":0,"is_within_gas_budget":true}',1798942091436,'succeeded',15,'{"transactionHash":"0xe2bdd671416ffaf7168be6396dfb521fa24580dd649d3ef847fffb11b87074b5","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b18000000000000000f","blockNumber":"0xf","status":"0x1","gasUsed":"0x90498","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000005","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x00000000000000000000000000000000000000000000000000000000025f4cc0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe5000000000000000000000000000000000000000000000000000000006b46dc84","blockNumber":"0xf","blockTimestamp":"0x6b39ad84","transactionHash":"0xe2bdd671416ffaf7168be6396dfb521fa24580dd649d3ef847fffb11b87074b5","logIndex":"0x0"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000003","0x0000000000000000000000001111111111111111111111111111111111111111"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xf","blockTimestamp":"0x6b39ad84","transactionHash":"0xe2bdd671416ffaf7168be6396dfb521fa24580dd649d3ef847fffb11b87074b5","logIndex":"0x1"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x2d255707f3a40cedb48bd157a4fe89c585c3e6a48ab608938cb705367847e174","0x0000000000000000000000000000000000000000000000000000000000000003","0x0000000000000000000000001111111111111111111111111111111111111111","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x000000000000000000000000000000000000000000000000000000006b46dc84000000000000000000000000000000000000000000000000000000000260d360ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe500000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000107034000000000000000000000000000000000000000000000000000000000000001fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe1000000000000000000000000000000000000000000000000000000000260dff9000000000000000000000000000000000000000000000000000000000260dff9","blockNumber":"0xf","blockTimestamp":"0x6b39ad84","transactionHash":"0xe2bdd671416ffaf7168be6396dfb521fa24580dd649d3ef847fffb11b87074b5","logIndex":"0x2"},{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0x823b048a68a873124a0c2f20036ed2ea8cfa96f94f1ee7d0025ba8193552a01c","0x0000000000000000000000000000000000000000000000000000000000000005","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x0000000000000000000000000000000000000000000000000000000000000000","blockNumber":"0xf","blockTimestamp":"0x6b39ad84","transactionHash":"0xe2bdd671416ffaf7168be6396dfb521fa24580dd649d3ef847fffb11b87074b5","logIndex":"0x3"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO transactions VALUES(1,3,4,0,X'02f8f0827a6903830f424083b71b0083509ede9456d8d4a03a0f34b93b86e0b7941aff29178d047980b884df0f9d610000000000000000000000000000000000000000000000000000000002625a00000000000000000000000000000000000000000000000000000000006b46dc84fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc0000000000000000000000000000000000000000000000000000000000000000c001a053fc007eb42ab8a6b230d4a74e2c00589e2fe69bcaa6b905aff2506ebd36dfcfa07a84716a055ef7c4319b4553476ea49e697c0b108149e991e680003a291e52dc','[]','{"notional":160000000,"deposit":0,"gas_gwei":63403,"orders":1,"chain_time":1798942084,"exit_margin":0,"is_within_gas_budget":true}',1798942093774,'succeeded',16,'{"transactionHash":"0x7bff1bd9bcfeb511cce56af9ca6fd362b0f39cbee9cc8f3ab0fa1ed5be299db0","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b180000000000000010","blockNumber":"0x10","status":"0x1","gasUsed":"0x81844","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000006","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x0000000000000000000000000000000000000000000000000000000002625a00fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc000000000000000000000000000000000000000000000000000000006b46dc84","blockNumber":"0x10","blockTimestamp":"0x6b39ad84","transactionHash":"0x7bff1bd9bcfeb511cce56af9ca6fd362b0f39cbee9cc8f3ab0fa1ed5be299db0","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO transactions VALUES(1,4,5,0,X'02f8f0827a6904830f424083b71b0083509ede9456d8d4a03a0f34b93b86e0b7941aff29178d047980b884df0f9d610000000000000000000000000000000000000000000000000000000002625a00000000000000000000000000000000000000000000000000000000006b6e6984fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc0000000000000000000000000000000000000000000000000000000000000000c001a0053d17b254899f5032af11b2d0e5aa6f1f543cc156bfb1558203d77ff1be6283a061d2c2e037f278a2161505df6df7ff56ca8fecdbab2defca0fe8b51e5f6489c7','[]','{"notional":160000000,"deposit":0,"gas_gwei":63403,"orders":1,"chain_time":1798942084,"exit_margin":0,"is_within_gas_budget":true}',1798942095766,'succeeded',17,'{"transactionHash":"0xeb29d6aa2f983878dc73294ee48ce58180280d5d1e77748b8c53e0d12b733757","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b180000000000000011","blockNumber":"0x11","status":"0x1","gasUsed":"0x81844","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xf05b9f7ee83b7486afe844c04d43bc67eb99eaa2e36ab9bf23a1c845bf544eed","0x0000000000000000000000000000000000000000000000000000000000000007","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x0000000000000000000000000000000000000000000000000000000002625a00fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffc000000000000000000000000000000000000000000000000000000006b6e6984","blockNumber":"0x11","blockTimestamp":"0x6b39ad84","transactionHash":"0xeb29d6aa2f983878dc73294ee48ce58180280d5d1e77748b8c53e0d12b733757","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO transactions VALUES(1,5,7,0,X'02f88f827a6905830f424083b71b008303370c9456d8d4a03a0f34b93b86e0b7941aff29178d047980a47489ec230000000000000000000000000000000000000000000000000000000000000006c001a05450d7459400c0620fb4161ce292c8735ec53faa1a032e1eab9320eaef9508b0a064b946d75b009dc3714f7ba375f0e243043f39cb84e31d368fab9224b28f0e3e','[]','{"notional":0,"deposit":0,"gas_gwei":2529,"orders":0,"chain_time":1799896084,"exit_margin":0,"is_within_gas_budget":false}',1798942101399,'succeeded',25,'{"transactionHash":"0xc20d96d46ca69b67565053494b2c05b9fd334873c2fca24078e08e1c0986d587","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b180000000000000019","blockNumber":"0x19","status":"0x1","gasUsed":"0x273bc","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xa6eb7cdc219e1518ced964e9a34e61d68a94e4f1569db3e84256ba981ba52753","0x0000000000000000000000000000000000000000000000000000000000000006","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x","blockNumber":"0x19","blockTimestamp":"0x6b483c14","transactionHash":"0xc20d96d46ca69b67565053494b2c05b9fd334873c2fca24078e08e1c0986d587","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
INSERT INTO transactions VALUES(1,6,8,0,X'02f88f827a6906830f424083b71b008303370c9456d8d4a03a0f34b93b86e0b7941aff29178d047980a47489ec230000000000000000000000000000000000000000000000000000000000000007c080a096a08d3184fad19658cffb3961c0fe0b47161a70c70ee88474e6bf00881c25aaa0337b28920513237eca77c9ba3691adf24871a4c8826af7ca3de5ddc3baad711f','[]','{"notional":0,"deposit":0,"gas_gwei":2529,"orders":0,"chain_time":1799896084,"exit_margin":0,"is_within_gas_budget":false}',1798942103999,'succeeded',26,'{"transactionHash":"0xc412c8754909e93c1db546a45c35b07b3536fb7f8ea68a6da8ed6cf8e1aac89a","blockHash":"0xf20d643fc6251dac4217256b7d9ef1748fb8b14299c56b18000000000000001a","blockNumber":"0x1a","status":"0x1","gasUsed":"0x273bc","effectiveGasPrice":"0x5b8d80","l1Fee":"0x0","logs":[{"address":"0x56d8d4a03a0f34b93b86e0b7941aff29178d0479","topics":["0xa6eb7cdc219e1518ced964e9a34e61d68a94e4f1569db3e84256ba981ba52753","0x0000000000000000000000000000000000000000000000000000000000000007","0x000000000000000000000000d671181a36dabcad3e7713ef2798782a37dd0dd3"],"data":"0x","blockNumber":"0x1a","blockTimestamp":"0x6b483c14","transactionHash":"0xc412c8754909e93c1db546a45c35b07b3536fb7f8ea68a6da8ed6cf8e1aac89a","logIndex":"0x0"}],"ranOutOfGas":false,"revertData":null}',NULL,NULL);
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
INSERT INTO usage VALUES(1,'orders','signed:1','client',1798942087,1,NULL);
INSERT INTO usage VALUES(1,'notional','nonce:1','client',1798942084,119700000,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:1','client',1798942084,3546,NULL);
INSERT INTO usage VALUES(1,'orders','signed:2','agent:ada',1798942091,1,NULL);
INSERT INTO usage VALUES(1,'notional','nonce:2','agent:ada',1798942084,1077300000,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:2','agent:ada',1798942084,3546,NULL);
INSERT INTO usage VALUES(1,'orders','signed:3','agent:ada',1798942093,1,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:3','agent:ada',1798942084,3183,NULL);
INSERT INTO usage VALUES(1,'orders','signed:4','agent:ada',1798942095,1,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:4','agent:ada',1798942084,3183,NULL);
INSERT INTO usage VALUES(1,'orders','dispatch:2','agent:ada',1798942098,1,NULL);
INSERT INTO usage VALUES(2,'notional','1:1798942084000:2','agent:ada',1798942084,1524693380,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:5','watcher',1799896084,965,NULL);
INSERT INTO usage VALUES(1,'gas','nonce:6','agent:ada',1799896084,965,NULL);
INSERT INTO usage VALUES(1,'orders','dispatch:3','agent:ada',1798942106,1,NULL);
INSERT INTO usage VALUES(2,'notional','3:1799896084000:4','agent:ada',1799896084,697518500,NULL);
CREATE TABLE usage_hours (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    hour   INTEGER NOT NULL,
    caller TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, kind, hour, caller)
) STRICT, WITHOUT ROWID;
INSERT INTO usage_hours VALUES(1,'gas',499706,'agent:ada',9912);
INSERT INTO usage_hours VALUES(1,'gas',499706,'client',3546);
INSERT INTO usage_hours VALUES(1,'gas',499971,'agent:ada',965);
INSERT INTO usage_hours VALUES(1,'gas',499971,'watcher',965);
INSERT INTO usage_hours VALUES(1,'notional',499706,'agent:ada',1077300000);
INSERT INTO usage_hours VALUES(1,'notional',499706,'client',119700000);
INSERT INTO usage_hours VALUES(1,'orders',499706,'agent:ada',5);
INSERT INTO usage_hours VALUES(1,'orders',499706,'client',1);
INSERT INTO usage_hours VALUES(2,'notional',499706,'agent:ada',1524693380);
INSERT INTO usage_hours VALUES(2,'notional',499971,'agent:ada',697518500);
CREATE TABLE order_owners (
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    caller   TEXT NOT NULL, is_reduce_only INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;
INSERT INTO order_owners VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000004','client',0);
INSERT INTO order_owners VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000005','agent:ada',0);
INSERT INTO order_owners VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000006','agent:ada',0);
INSERT INTO order_owners VALUES(1,'futures:0x0000000000000000000000000000000000000000000000000000000000000007','agent:ada',0);
CREATE TABLE transfers (
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT, WITHOUT ROWID;
INSERT INTO transfers VALUES(2,'0xacc2a5642d43c4630fa51352915aec4bb5a1912152b8c004edf9d7f79032eceb:1798942084000:deposit:10000000000',1798942084000,10000000000);
CREATE TABLE equity (
    ledger INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, time, block)
) STRICT, WITHOUT ROWID;
INSERT INTO equity VALUES(1,1798945684,20,995763000);
INSERT INTO equity VALUES(1,1799896084,24,995763000);
INSERT INTO equity VALUES(2,1798945684,1798945684000,9999332946);
INSERT INTO equity VALUES(2,1799896084,1799896084000,10004364258);
CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO agents VALUES('ada',X'8a671dee8db0738a13cb14877678a814de6c80d61c9ca073d211a53f97cc8e60','{"venues":["futures"],"on_hyperliquid":true,"actions":["keep_hedge"],"hours":null,"expires":1799460488,"heartbeat_seconds":0,"caps":{"order":null,"daily":null,"position":null,"daily_deposit":null,"orders_per_minute":null}}',0);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL
, caller TEXT, market TEXT) STRICT;
INSERT INTO events VALUES(1,1798942087563,'watcher_started','Watching 0xd671181a36DabCad3e7713EF2798782a37dD0dd3.',NULL,NULL);
INSERT INTO events VALUES(2,1798942089860,'job_started','Job 2 is running, to keep 80 PH/s-days of production from 2027-01-03 to 2027-02-11 hedged, selling at $35.00 or better and within 50 bps of the mid, stacking later days on the last expiry, and rolling for up to 300 bps a month; and for what Hashpower has not taken be short up to 0.03899 BTC ($3,199.57) on Hyperliquid, selling at $71,804.00 or better and buying back as it is mined, until 2027-01-09T02:08:08Z, when the token of agent ada expires, or if that is extended until 2027-02-15T02:08:04Z, depositing nothing and spending up to 0.026 ETH on gas.','agent:ada',NULL);
INSERT INTO events VALUES(3,1798942090575,'job_blocked','Job 2 cannot top up. It should have $1,170.00 of collateral and has $999.84, so it sells only what that backs. Add USDC to the wallet, or raise budgetUsd or max_daily_deposit_usdc.','agent:ada',NULL);
INSERT INTO events VALUES(4,1798942090575,'job_blocked','Job 2 runs as agent ada, whose token expires at 2027-01-09T02:08:08Z. When the token ends, so does the job: its shorts stay, and nobody rolls, buys back or tops up any of them. To prevent that, run `hashpower-executor agent set ada --expires 2027-02-16`.','agent:ada',NULL);
INSERT INTO events VALUES(5,1798942100556,'watcher_started','Watching 0xd671181a36DabCad3e7713EF2798782a37dD0dd3.',NULL,NULL);
INSERT INTO events VALUES(6,1798942101091,'position_changed','The position in futures 2027-01-13 went from short 31 to flat: someone settled it. The vault balance went from $998.76 to $995.76.',NULL,'{"futures":"1799806084"}');
INSERT INTO events VALUES(7,1798942101643,'expired_orders','Done: cancelled 1 order.',NULL,NULL);
INSERT INTO events VALUES(8,1798942103630,'job_blocked','Job 2 runs as agent ada, whose token expires at 2027-01-09T02:08:08Z. When the token ends, so does the job: its shorts stay, and nobody rolls, buys back or tops up any of them. To prevent that, run `hashpower-executor agent set ada --expires 2027-02-16`.','agent:ada',NULL);
CREATE TABLE rpc_requests (
    day   INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
) STRICT;
INSERT INTO rpc_requests VALUES(20821,172);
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
INSERT INTO jobs VALUES(2,1,'agent:ada','{"task":{"hedge":{"since":"1798942084","start":"1798934400","days":40,"stages":[{"from":"1798934400","sites":[{"hashrate":2000000,"efficiency":null,"power_price":null,"uptime":[1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000,1000000],"pool_fee":0,"daily_costs":"0","monthly_costs":"0","first_day":null,"last_day":null,"must_run":false}],"share":1000000}],"horizon_days":null,"extension":"stack","lowest_price":"35000000","slippage_bps":50,"roll_cost_bps":300,"rise":null,"budget":"3982000000","carried":"0","adopted":[[{"futures":"1799806084"},"-4","39925000"]],"others":[[{"futures":"1799806084"},"0"]],"opening_balance":"999840300","planned_price":"39996250","uses_perpetual":false,"bitcoin":{"account":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","most":"0.03899","lowest_price":"71804","growth":null}}},"ends":"1802657284","most_collateral":"0","most_gas_gwei":26000000}','running','The subgraph and the node''s logs do not say whether the leg of 2027-01-13 was settled or closed before.',1798942084,2);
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
INSERT INTO job_orders VALUES(2,1,'futures:0x0000000000000000000000000000000000000000000000000000000000000005','nonce:2',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000005","owner":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","market":{"futures":"1799806084"},"price":"39800000","quantity":"-27"},"taken":"27","taken_value":"1077300000","rested":"0","left":"0","filled":"0","doubtful":"0","is_touched":false}');
INSERT INTO job_orders VALUES(2,1,'futures:0x0000000000000000000000000000000000000000000000000000000000000006','nonce:3',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000006","owner":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","market":{"futures":"1799806084"},"price":"40000000","quantity":"-4"},"taken":"0","taken_value":"0","rested":"4","left":"0","filled":"0","doubtful":"0","is_touched":false}');
INSERT INTO job_orders VALUES(2,1,'futures:0x0000000000000000000000000000000000000000000000000000000000000007','nonce:4',0,'{"order":{"id":"0x0000000000000000000000000000000000000000000000000000000000000007","owner":"0xd671181a36dabcad3e7713ef2798782a37dd0dd3","market":{"futures":"1802398084"},"price":"40000000","quantity":"-4"},"taken":"0","taken_value":"0","rested":"4","left":"0","filled":"0","doubtful":"0","is_touched":false}');
CREATE TABLE job_trades (
    id     INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs,
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    trade  TEXT NOT NULL
) STRICT;
INSERT INTO job_trades VALUES(1,2,1,'nonce:2','{"cause":"own","time":"1798942084","market":{"futures":"1799806084"},"price":"39900000","quantity":"-27","cost":"1077300","is_estimate":false}');
INSERT INTO job_trades VALUES(2,2,1,'unseen:1799806084:24','{"cause":"settlement","time":"1799896084","market":{"futures":"1799806084"},"price":"40000000","quantity":"31","cost":"0","is_estimate":true}');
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
INSERT INTO dispatches VALUES(1,6,'{"Leverage":2}','0xd671181a36DabCad3e7713EF2798782a37dD0dd3','0x7A5b8D62bcBfaC3d2735EE37FAd5edD74C0801CC',NULL,1798942084273,1798942113631,'{"action":{"type":"updateLeverage","asset":3,"isCross":true,"leverage":2},"nonce":1798942084273,"expiresAfter":1798942113631,"signature":{"r":"0x62b5ac80edd24ef6ce9d43e2f110da026e5cde744df042088156678485c70b26","s":"0x677f077182a6be90cb4a9718f603dc6a5b754ae1fdaf5bece69e5bd527dfe6c1","v":27}}',1,1798942097823,'accepted',NULL,'{"oid":null,"filled":"0","filled_value":"0","rests":false,"cancelled":[]}',NULL);
INSERT INTO dispatches VALUES(2,6,'{"Order":{"side":"sell","size":"0.01858","price":"81651","tif":"Ioc","reduce_only":false}}','0xd671181a36DabCad3e7713EF2798782a37dD0dd3','0x7A5b8D62bcBfaC3d2735EE37FAd5edD74C0801CC','0xe3f85945992f78fdaecc3cebab58e78c',1798942084485,1798942113630,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"81651","s":"0.01858","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0xe3f85945992f78fdaecc3cebab58e78c"}],"grouping":"na"},"nonce":1798942084485,"expiresAfter":1798942113630,"signature":{"r":"0x537ed596d94158e2dc38a405e71c3f8a49cdee12b05ee87c0526aee56c0bfc77","s":"0x26639b3b2130144b978278c037a7d40fbf3f5f871b9bad36ccc3cf33dc5f022","v":27}}',1,1798942098022,'accepted',1,'{"oid":1,"filled":"0.01858","filled_value":"1524693380","rests":false,"cancelled":[]}',NULL);
INSERT INTO dispatches VALUES(3,9,'{"Order":{"side":"sell","size":"0.0085","price":"81651","tif":"Ioc","reduce_only":false}}','0xd671181a36DabCad3e7713EF2798782a37dD0dd3','0x7A5b8D62bcBfaC3d2735EE37FAd5edD74C0801CC','0x61eaec7ec88d68d85b5d916c1150ca0d',1799896084477,1799896113776,'{"action":{"type":"order","orders":[{"a":3,"b":false,"p":"81651","s":"0.0085","r":false,"t":{"limit":{"tif":"Ioc"}},"c":"0x61eaec7ec88d68d85b5d916c1150ca0d"}],"grouping":"na"},"nonce":1799896084477,"expiresAfter":1799896113776,"signature":{"r":"0x383a92aad48519440b9b9702b2a7f04fd403ac6995c02e9ffe708370f1a6739c","s":"0x6d6089220bbe240fcc9a03ae00f7301c2379d42551e4f04b8df5494cc2706eb6","v":27}}',1,1798942106303,'accepted',3,'{"oid":3,"filled":"0.0085","filled_value":"697518500","rests":false,"cancelled":[]}',NULL);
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
INSERT INTO bitcoin_fills VALUES(2,'1:1798942084000:2',2,1798942084000,-1858000,82061000000,686112);
INSERT INTO bitcoin_fills VALUES(2,'3:1799896084000:4',3,1799896084000,-850000,82061000000,313883);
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
