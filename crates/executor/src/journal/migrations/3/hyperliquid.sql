-- One row for each nonce on Hyperliquid, written before its payload leaves the process.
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
CREATE INDEX dispatches_by_operation ON dispatches (operation, id);
CREATE INDEX dispatches_by_oid ON dispatches (oid) WHERE oid IS NOT NULL;
CREATE INDEX dispatches_pending ON dispatches (id) WHERE state = 'pending';
CREATE INDEX dispatches_standing ON dispatches (id) WHERE step ->> 'Stop' IS NOT NULL AND effect ->> 'rests';

-- Every fill of the account's bitcoin perpetual. `ledger` is the Hyperliquid account's own, which also has rows in
-- `usage`, `equity` and `transfers`, with the venue's milliseconds for blocks.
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
CREATE INDEX bitcoin_fills_by_dispatch ON bitcoin_fills (dispatch) WHERE dispatch IS NOT NULL;
