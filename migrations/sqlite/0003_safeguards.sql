-- The IMAP accounts that the desk has been told are its own, as user@host and any unusual port.
CREATE TABLE mailboxes (
    account TEXT PRIMARY KEY
);

-- `expired_before` is now the cutoff that was last looked at. These are the last one that was
-- applied, and how many messages wait for a person because erasing them would be unusual.
INSERT INTO counters (name, value)
    SELECT 'expiry_applied', value FROM counters WHERE name = 'expired_before';
INSERT INTO counters (name, value) VALUES ('expiry_waiting', 0);
