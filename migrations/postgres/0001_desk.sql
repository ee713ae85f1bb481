-- Format 1. The SQLite script of the same name explains the columns.
-- COLLATE "C" sorts text as SQLite does. References are DEFERRABLE because a restore meets some rows
-- before those that they refer to. Values that senders choose have hash indexes, since a B-tree
-- refuses long ones.

CREATE TABLE counters (
    name  TEXT COLLATE "C" PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES
    ('format', 1),
    ('revision', 0), ('log', 0), ('batches', 0), ('messages', 0), ('pairs', 0), ('requests', 0),
    ('decisions', 0), ('corrections', 0), ('answers_seen', 0),
    ('expired_before', 0);

CREATE TABLE batches (
    id       BIGINT PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    operator TEXT COLLATE "C" NOT NULL
);

CREATE TABLE messages (
    id            BIGINT PRIMARY KEY,
    identity      BYTEA NOT NULL UNIQUE,
    conversation  BIGINT NOT NULL,
    author        TEXT COLLATE "C" NOT NULL,
    correspondent TEXT COLLATE "C",
    source_id     TEXT COLLATE "C",
    written_at    BIGINT,
    name          TEXT COLLATE "C",
    email         TEXT COLLATE "C",
    subject       TEXT COLLATE "C" NOT NULL,
    body          TEXT COLLATE "C" NOT NULL,
    follow_up     BIGINT NOT NULL,
    source        TEXT COLLATE "C" NOT NULL,
    mail_id       TEXT COLLATE "C",
    envelope      TEXT COLLATE "C",
    attachments   TEXT COLLATE "C"
);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_correspondent ON messages USING hash (correspondent) WHERE correspondent IS NOT NULL;
CREATE INDEX messages_by_mail_id ON messages USING hash (mail_id) WHERE mail_id IS NOT NULL;

CREATE TABLE originals (
    message BIGINT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE DEFERRABLE,
    content BYTEA NOT NULL
);

CREATE TABLE pairs (
    id           BIGINT PRIMARY KEY,
    identity     BYTEA NOT NULL UNIQUE,
    request      BIGINT NOT NULL REFERENCES messages (id) DEFERRABLE,
    reply        BIGINT NOT NULL REFERENCES messages (id) DEFERRABLE,
    origin       TEXT COLLATE "C" NOT NULL,
    batch        BIGINT REFERENCES batches (id) DEFERRABLE,
    needs_quotes BIGINT NOT NULL,
    use_until    BIGINT
);
CREATE INDEX pairs_by_request ON pairs (request);
CREATE INDEX pairs_by_reply ON pairs (reply);

CREATE TABLE log (
    position   BIGINT PRIMARY KEY,
    stamp      BIGINT NOT NULL,
    pair       BIGINT,
    correction BIGINT
);
CREATE INDEX log_removals ON log (position) WHERE pair IS NULL AND correction IS NULL;

CREATE TABLE requests (
    id            BIGINT PRIMARY KEY,
    message       BIGINT NOT NULL UNIQUE REFERENCES messages (id) DEFERRABLE,
    status        TEXT COLLATE "C" NOT NULL,
    version       BIGINT NOT NULL DEFAULT 0,
    revision      BIGINT NOT NULL,
    waiting_since BIGINT NOT NULL,
    owner         TEXT COLLATE "C",
    claimed_by    TEXT COLLATE "C",
    claimed_until BIGINT,
    returns_at    BIGINT,
    merged_into   BIGINT REFERENCES requests (id) DEFERRABLE,
    unseen        BIGINT NOT NULL DEFAULT 0,
    backlog       BIGINT NOT NULL DEFAULT 0,
    replies       BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX requests_by_status ON requests (status, revision);
CREATE INDEX requests_by_revision ON requests (revision);
CREATE INDEX requests_by_return ON requests (returns_at) WHERE returns_at IS NOT NULL;
CREATE INDEX requests_by_claim ON requests (claimed_until) WHERE claimed_until IS NOT NULL;
CREATE INDEX requests_by_merge ON requests (merged_into) WHERE merged_into IS NOT NULL;

CREATE TABLE decisions (
    id        BIGINT PRIMARY KEY,
    request   BIGINT NOT NULL REFERENCES requests (id) DEFERRABLE,
    operator  TEXT COLLATE "C" NOT NULL,
    made_at   BIGINT NOT NULL,
    action    TEXT COLLATE "C" NOT NULL,
    method    TEXT COLLATE "C",
    origin    TEXT COLLATE "C",
    shown     TEXT COLLATE "C",
    body      TEXT COLLATE "C" NOT NULL,
    target    TEXT COLLATE "C",
    undone_at BIGINT
);
CREATE INDEX decisions_by_request ON decisions (request);
CREATE INDEX decisions_by_time ON decisions (action, made_at);

CREATE TABLE outbox (
    decision   BIGINT PRIMARY KEY REFERENCES decisions (id) DEFERRABLE,
    message    BIGINT REFERENCES messages (id) DEFERRABLE,
    pair       BIGINT,
    state      TEXT COLLATE "C" NOT NULL,
    due_at     BIGINT NOT NULL,
    folder     TEXT COLLATE "C" NOT NULL,
    file_name  TEXT COLLATE "C" NOT NULL,
    draft      TEXT COLLATE "C" NOT NULL,
    content    BYTEA NOT NULL,
    recipients TEXT COLLATE "C",
    mail_id    TEXT COLLATE "C",
    sent_as    TEXT COLLATE "C",
    attempts   BIGINT NOT NULL DEFAULT 0,
    tried_at   BIGINT,
    reason     TEXT COLLATE "C"
);
CREATE INDEX outbox_by_message ON outbox (message);
CREATE INDEX outbox_by_state ON outbox (state, due_at);
CREATE INDEX outbox_by_mail_id ON outbox USING hash (mail_id);
CREATE INDEX outbox_by_sent_as ON outbox USING hash (sent_as);
CREATE INDEX outbox_by_attempt ON outbox (tried_at);

CREATE TABLE folders (
    name         TEXT COLLATE "C" PRIMARY KEY,
    uid_validity BIGINT NOT NULL,
    last_uid     BIGINT NOT NULL
);

CREATE TABLE fetched (
    identity BYTEA PRIMARY KEY
);

CREATE TABLE health (
    task         TEXT COLLATE "C" PRIMARY KEY,
    succeeded_at BIGINT,
    failure      TEXT COLLATE "C"
);

CREATE TABLE leases (
    name       TEXT COLLATE "C" PRIMARY KEY,
    holder     TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE erased (
    identity   BYTEA PRIMARY KEY,
    written_by BIGINT NOT NULL
);

CREATE TABLE erased_requests (
    id BIGINT PRIMARY KEY
);

CREATE TABLE drafts (
    request  BIGINT NOT NULL REFERENCES requests (id) DEFERRABLE,
    operator TEXT COLLATE "C" NOT NULL,
    content  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (request, operator)
);

CREATE TABLE blocked_senders (
    correspondent TEXT COLLATE "C" PRIMARY KEY,
    operator      TEXT COLLATE "C" NOT NULL,
    made_at       BIGINT NOT NULL
);

CREATE TABLE corrections (
    id        BIGINT PRIMARY KEY,
    content   TEXT COLLATE "C" NOT NULL,
    operator  TEXT COLLATE "C" NOT NULL,
    made_at   BIGINT NOT NULL,
    undone_by TEXT COLLATE "C",
    undone_at BIGINT
);

CREATE TABLE ratings (
    decision BIGINT NOT NULL REFERENCES decisions (id) ON DELETE CASCADE DEFERRABLE,
    method   TEXT COLLATE "C" NOT NULL,
    operator TEXT COLLATE "C" NOT NULL,
    score    BIGINT NOT NULL CHECK (score BETWEEN 0 AND 3),
    made_at  BIGINT NOT NULL,
    PRIMARY KEY (decision, method, operator)
);
