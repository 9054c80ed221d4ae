ALTER TABLE operations ADD COLUMN is_exit INTEGER NOT NULL DEFAULT 0;

ALTER TABLE operations ADD COLUMN is_declined INTEGER NOT NULL DEFAULT 0;
UPDATE operations SET is_declined = 1, failure = NULL WHERE failure ->> 'code' = 'declined';

-- The row's size until something is signed for it. Only so many bytes of such rows are kept.
ALTER TABLE operations ADD COLUMN unsigned_bytes INTEGER;
CREATE INDEX operations_unsigned ON operations (id, unsigned_bytes, deadline_ms) WHERE unsigned_bytes IS NOT NULL;

ALTER TABLE slots RENAME TO transactions;
-- When its last replacement was signed.
ALTER TABLE transactions ADD COLUMN replaced_ms INTEGER;

-- An order that must never outgrow the position that it reduces.
ALTER TABLE order_owners ADD COLUMN is_reduce_only INTEGER NOT NULL DEFAULT 0;

-- Requests to the RPC by every process of the home, for each day since 1970 in UTC.
CREATE TABLE rpc_requests (
    day   INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
) STRICT;
