-- A hash of the message as it came, which no rule for cutting text can change.
ALTER TABLE messages ADD COLUMN fingerprint BLOB;
CREATE INDEX messages_by_fingerprint ON messages (fingerprint) WHERE fingerprint IS NOT NULL;

-- The run of `receive` that brought a request.
ALTER TABLE requests ADD COLUMN batch BIGINT;
CREATE INDEX requests_by_batch ON requests (batch) WHERE batch IS NOT NULL;

-- Those who were named as staff for a run of `import` or `receive`.
CREATE TABLE staff (
    batch BIGINT NOT NULL REFERENCES batches (id),
    entry TEXT NOT NULL,            -- an address, an @domain or a name
    PRIMARY KEY (batch, entry)
);
INSERT INTO staff (batch, entry)
    SELECT DISTINCT p.batch, m.email FROM pairs p JOIN messages m ON m.id = p.reply
    WHERE p.batch IS NOT NULL AND m.email IS NOT NULL AND m.mail_id IS NOT NULL;

-- A mailbox whose history has yet to be fetched.
CREATE TABLE backfills (
    inbox        TEXT PRIMARY KEY,  -- its name in `folders`
    before_time  BIGINT NOT NULL,   -- what arrived before this is still to come
    spent_bytes  BIGINT NOT NULL,   -- downloaded since the last pause of a day
    spent_at     BIGINT NOT NULL
);

-- Messages that the server lists but has not given, which are asked for again.
CREATE TABLE withheld (
    folder       TEXT NOT NULL,
    uid_validity BIGINT NOT NULL,
    uid          BIGINT NOT NULL,
    tried_at     BIGINT NOT NULL,
    PRIMARY KEY (folder, uid)
);
