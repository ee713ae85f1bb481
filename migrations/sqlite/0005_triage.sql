ALTER TABLE requests ADD COLUMN tags TEXT;  -- JSON
ALTER TABLE requests ADD COLUMN priority TEXT NOT NULL DEFAULT 'normal';

-- Small named values that every seat shares. src/store/preferences.rs lists the kinds.
CREATE TABLE preferences (
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    content  TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (kind, name)
);
