-- A wallet on one chain. A restarted sandbox has another genesis block, and so starts a new ledger.
CREATE TABLE ledgers (
    id       INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE
) STRICT;

-- Single values, as JSON. Ledger 0 holds those of the whole home.
CREATE TABLE facts (
    ledger INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (ledger, name)
) STRICT, WITHOUT ROWID;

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
    failure     TEXT,
    UNIQUE (ledger, caller, request_id)
) STRICT;
CREATE INDEX operations_by_ledger ON operations (ledger, id);
CREATE INDEX operations_by_caller ON operations (ledger, caller, id);
CREATE INDEX operations_by_deadline ON operations (deadline_ms);

-- One row for each nonce, written before its bytes leave the process.
CREATE TABLE slots (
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
    send_failure TEXT,
    PRIMARY KEY (ledger, nonce)
) STRICT;
CREATE INDEX slots_by_operation ON slots (operation, nonce);
CREATE INDEX slots_by_block ON slots (ledger, block);
CREATE INDEX slots_pending ON slots (ledger, nonce) WHERE state = 'pending';

-- What the rolling limits count. `source` names the row's origin, so that it is counted once and can be withdrawn.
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
CREATE INDEX usage_by_time ON usage (ledger, kind, time, caller, amount);
CREATE INDEX usage_in_doubt ON usage (ledger, time) WHERE doubt IS NOT NULL;

-- Hourly totals keep a day's sum quick however busy the day was.
CREATE TABLE usage_hours (
    ledger INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    hour   INTEGER NOT NULL,
    caller TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, kind, hour, caller)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER usage_added AFTER INSERT ON usage BEGIN
    INSERT INTO usage_hours VALUES (new.ledger, new.kind, new.time / 3600, new.caller, new.amount)
    ON CONFLICT DO UPDATE SET amount = amount + new.amount;
END;
CREATE TRIGGER usage_removed AFTER DELETE ON usage BEGIN
    UPDATE usage_hours SET amount = amount - old.amount
    WHERE (ledger, kind, hour, caller) = (old.ledger, old.kind, old.time / 3600, old.caller);
END;

-- Who placed each order that came to rest.
CREATE TABLE order_owners (
    ledger   INTEGER NOT NULL,
    order_id TEXT NOT NULL,
    caller   TEXT NOT NULL,
    PRIMARY KEY (ledger, order_id)
) STRICT, WITHOUT ROWID;

-- Deposits (positive) and withdrawals, which are neither profit nor loss.
CREATE TABLE transfers (
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX transfers_by_block ON transfers (ledger, block, amount);

CREATE TABLE equity (
    ledger INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    block  INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (ledger, time, block)
) STRICT, WITHOUT ROWID;

CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL
) STRICT;
