-- Work that the owner confirmed once, and that the watcher carries on.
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
CREATE INDEX jobs_open ON jobs (ledger, id) WHERE state IN ('running', 'paused', 'stopping');

-- The job that sent an operation.
ALTER TABLE operations ADD COLUMN job INTEGER;
CREATE INDEX operations_by_job ON operations (job, id) WHERE job IS NOT NULL;

-- Every order that a job placed, with what became of it. `source` names its transaction, so that a reorg can undo it.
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
CREATE INDEX job_orders_by_job ON job_orders (job);
CREATE INDEX job_orders_by_source ON job_orders (ledger, source);
CREATE INDEX job_orders_open ON job_orders (ledger) WHERE is_open;

-- Every change to a position that a job covers, in order.
CREATE TABLE job_trades (
    id     INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs,
    ledger INTEGER NOT NULL,
    source TEXT NOT NULL,
    trade  TEXT NOT NULL
) STRICT;
CREATE INDEX job_trades_by_job ON job_trades (job, id);
CREATE INDEX job_trades_by_source ON job_trades (ledger, source);
