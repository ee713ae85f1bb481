-- The position of the pair that this entry takes back, because its reply never went. Unlike a
-- removal, it concerns only the engines that have learned that far.
ALTER TABLE log ADD COLUMN withdraws BIGINT;

-- 'staff' if the request only holds the place of a mail that the desk starts.
ALTER TABLE requests ADD COLUMN opened_by TEXT NOT NULL DEFAULT 'customer';
UPDATE requests SET opened_by = 'staff' WHERE message IN (
    SELECT id FROM messages WHERE source = 'new mail' AND source_id LIKE 'new-%' AND body = '');
