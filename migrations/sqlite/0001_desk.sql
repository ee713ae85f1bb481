-- Format 1.
-- Times are microseconds since 1970, UTC. Keys come from `counters` and are never reused.

-- Every writing transaction first raises 'revision', which makes writers take turns.
CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES
    ('format', 1),
    ('revision', 0), ('log', 0), ('batches', 0), ('messages', 0), ('pairs', 0), ('requests', 0),
    ('decisions', 0), ('corrections', 0), ('answers_seen', 0),
    ('expired_before', 0);  -- the cutoff to which the retention period has been applied

-- One run of `import`.
CREATE TABLE batches (
    id       INTEGER PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    operator TEXT NOT NULL
);

-- What customers and staff wrote. Rows never change.
CREATE TABLE messages (
    id            INTEGER PRIMARY KEY,
    identity      BLOB NOT NULL UNIQUE,
    conversation  BIGINT NOT NULL,  -- the key of its first message
    author        TEXT NOT NULL,    -- 'customer' or 'staff'
    correspondent TEXT,             -- the customer's address in lower case, whoever wrote
    source_id     TEXT,
    written_at    BIGINT,
    name          TEXT,
    email         TEXT,
    subject       TEXT NOT NULL,
    body          TEXT NOT NULL,
    follow_up     BIGINT NOT NULL,  -- 1 if it continues a conversation
    source        TEXT NOT NULL,
    mail_id       TEXT,             -- its Message-ID
    envelope      TEXT,             -- JSON
    attachments   TEXT              -- JSON
);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_correspondent ON messages (correspondent) WHERE correspondent IS NOT NULL;
CREATE INDEX messages_by_mail_id ON messages (mail_id) WHERE mail_id IS NOT NULL;

CREATE TABLE originals (
    message INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    content BLOB NOT NULL
);

-- A pair is pending until the log names it.
CREATE TABLE pairs (
    id           INTEGER PRIMARY KEY,
    identity     BLOB NOT NULL UNIQUE,
    request      BIGINT NOT NULL REFERENCES messages (id),
    reply        BIGINT NOT NULL REFERENCES messages (id),
    origin       TEXT NOT NULL,
    batch        BIGINT REFERENCES batches (id),
    needs_quotes BIGINT NOT NULL,   -- 1 if the reply makes no sense without its quotations
    use_until    BIGINT
);
CREATE INDEX pairs_by_request ON pairs (request);
CREATE INDEX pairs_by_reply ON pairs (reply);

-- Every change that affects learning, numbered in commit order.
CREATE TABLE log (
    position   INTEGER PRIMARY KEY,
    stamp      BIGINT NOT NULL,     -- random, so that a model can tell this log from any other
    pair       BIGINT,              -- the pair to learn
    correction BIGINT               -- the one made or undone; with neither, pairs were removed
);
CREATE INDEX log_removals ON log (position) WHERE pair IS NULL AND correction IS NULL;

CREATE TABLE requests (
    id            INTEGER PRIMARY KEY,
    message       BIGINT NOT NULL UNIQUE REFERENCES messages (id),
    status        TEXT NOT NULL,
    version       BIGINT NOT NULL DEFAULT 0,  -- raised and checked by every transition
    revision      BIGINT NOT NULL,            -- of the transaction that last touched the row
    waiting_since BIGINT NOT NULL,
    owner         TEXT,
    claimed_by    TEXT,                       -- who is working on it now
    claimed_until BIGINT,
    returns_at    BIGINT,                     -- the end of a snooze, or the date of a follow-up
    merged_into   BIGINT REFERENCES requests (id),
    unseen        BIGINT NOT NULL DEFAULT 0,  -- 1 if a follow-up has yet to be shown
    backlog       BIGINT NOT NULL DEFAULT 0,  -- 1 if it was too old to queue at first contact
    replies       BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX requests_by_status ON requests (status, revision);
CREATE INDEX requests_by_revision ON requests (revision);
CREATE INDEX requests_by_return ON requests (returns_at) WHERE returns_at IS NOT NULL;
CREATE INDEX requests_by_claim ON requests (claimed_until) WHERE claimed_until IS NOT NULL;
CREATE INDEX requests_by_merge ON requests (merged_into) WHERE merged_into IS NOT NULL;

-- Everything that an operator did to a request, notes and flags included.
CREATE TABLE decisions (
    id        INTEGER PRIMARY KEY,
    request   BIGINT NOT NULL REFERENCES requests (id),
    operator  TEXT NOT NULL,
    made_at   BIGINT NOT NULL,
    action    TEXT NOT NULL,
    method    TEXT,                 -- of the candidate that was used or flagged
    origin    TEXT,
    shown     TEXT,                 -- the suggestion on screen, as JSON
    body      TEXT NOT NULL,        -- the reply as sent, or the note
    target    TEXT,                 -- the recipients, or whom it was escalated to
    undone_at BIGINT
);
CREATE INDEX decisions_by_request ON decisions (request);
CREATE INDEX decisions_by_time ON decisions (action, made_at);

-- Replies and escalations on their way out. src/store/deliveries.rs explains the states.
CREATE TABLE outbox (
    decision   INTEGER PRIMARY KEY REFERENCES decisions (id),
    message    BIGINT REFERENCES messages (id),  -- none for an escalation
    pair       BIGINT,              -- none if the reply is not to be learned
    state      TEXT NOT NULL,
    due_at     BIGINT NOT NULL,
    folder     TEXT NOT NULL,       -- the `folder-id` of the seat that is to save it
    file_name  TEXT NOT NULL,
    draft      TEXT NOT NULL,       -- JSON, to give back on undo; empty for an escalation
    content    BLOB NOT NULL,
    recipients TEXT,                -- JSON; none if it is to be saved and not sent
    mail_id    TEXT,                -- its Message-ID
    sent_as    TEXT,                -- the Message-ID of its copy on the server
    attempts   BIGINT NOT NULL DEFAULT 0,
    tried_at   BIGINT,
    reason     TEXT                 -- why the last attempt failed
);
CREATE INDEX outbox_by_message ON outbox (message);
CREATE INDEX outbox_by_state ON outbox (state, due_at);
CREATE INDEX outbox_by_mail_id ON outbox (mail_id);
CREATE INDEX outbox_by_sent_as ON outbox (sent_as);
CREATE INDEX outbox_by_attempt ON outbox (tried_at);

-- How far each folder on the mail server has been read.
CREATE TABLE folders (
    name         TEXT PRIMARY KEY,  -- with its account and host
    uid_validity BIGINT NOT NULL,
    last_uid     BIGINT NOT NULL
);

-- Hashes of the mail that has been dealt with, so that a folder can be read again harmlessly.
CREATE TABLE fetched (
    identity BLOB PRIMARY KEY
);

-- How fetching and sending last went.
CREATE TABLE health (
    task         TEXT PRIMARY KEY,
    succeeded_at BIGINT,
    failure      TEXT               -- none if the last attempt succeeded
);

-- Work that only one process may do at a time, on whichever machine.
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Hashes of erased messages and of forgotten addresses, so that their mail is not stored again.
CREATE TABLE erased (
    identity   BLOB PRIMARY KEY,
    written_by BIGINT NOT NULL      -- for an address, the date of its last mail; otherwise 0
);

-- So that every seat can remove its own files about them.
CREATE TABLE erased_requests (
    id INTEGER PRIMARY KEY
);

CREATE TABLE drafts (
    request  BIGINT NOT NULL REFERENCES requests (id),
    operator TEXT NOT NULL,
    content  TEXT NOT NULL,         -- JSON
    PRIMARY KEY (request, operator)
);

CREATE TABLE blocked_senders (
    correspondent TEXT PRIMARY KEY,
    operator      TEXT NOT NULL,
    made_at       BIGINT NOT NULL
);

-- What trainers told the engine. Undoing one keeps its row.
CREATE TABLE corrections (
    id        INTEGER PRIMARY KEY,
    content   TEXT NOT NULL,        -- JSON
    operator  TEXT NOT NULL,
    made_at   BIGINT NOT NULL,
    undone_by TEXT,
    undone_at BIGINT
);

-- How informative a trainer found one of the candidates that a decision kept.
CREATE TABLE ratings (
    decision BIGINT NOT NULL REFERENCES decisions (id) ON DELETE CASCADE,
    method   TEXT NOT NULL,
    operator TEXT NOT NULL,
    score    BIGINT NOT NULL CHECK (score BETWEEN 0 AND 3),
    made_at  BIGINT NOT NULL,
    PRIMARY KEY (decision, method, operator)
);
