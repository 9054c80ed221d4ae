-- Whose event it is. NULL is the whole wallet's. Earlier events named no caller, so they stay the owner's.
ALTER TABLE events ADD COLUMN caller TEXT;
UPDATE events SET caller = 'terminal';
-- The market that it is about, if it is about one.
ALTER TABLE events ADD COLUMN market TEXT;
