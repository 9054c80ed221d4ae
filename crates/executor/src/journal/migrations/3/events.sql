-- Whose event it is. NULL is the whole wallet's. Earlier events named no caller, so they stay the owner's.
ALTER TABLE events ADD COLUMN caller TEXT;
UPDATE events SET caller = 'terminal';
