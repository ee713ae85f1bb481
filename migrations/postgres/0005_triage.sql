ALTER TABLE requests ADD COLUMN tags TEXT COLLATE "C";  -- JSON
ALTER TABLE requests ADD COLUMN priority TEXT COLLATE "C" NOT NULL DEFAULT 'normal';

-- Small named values that every seat shares. src/store/preferences.rs lists the kinds.
CREATE TABLE preferences (
    kind     TEXT COLLATE "C" NOT NULL,
    name     TEXT COLLATE "C" NOT NULL,
    content  TEXT COLLATE "C" NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (kind, name)
);
