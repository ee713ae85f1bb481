ALTER TABLE log ADD COLUMN withdraws BIGINT;

ALTER TABLE requests ADD COLUMN opened_by TEXT COLLATE "C" NOT NULL DEFAULT 'customer';
UPDATE requests SET opened_by = 'staff' WHERE message IN (
    SELECT id FROM messages WHERE source = 'new mail' AND source_id LIKE 'new-%' AND body = '');
