CREATE TABLE mailboxes (
    account TEXT COLLATE "C" PRIMARY KEY
);

INSERT INTO counters (name, value)
    SELECT 'expiry_applied', value FROM counters WHERE name = 'expired_before';
INSERT INTO counters (name, value) VALUES ('expiry_waiting', 0);
