ALTER TABLE corrections ADD COLUMN distrusted_at BIGINT;

CREATE TABLE answer_uses (
    decision   BIGINT NOT NULL REFERENCES decisions (id) ON DELETE CASCADE DEFERRABLE,
    correction BIGINT NOT NULL REFERENCES corrections (id) DEFERRABLE,
    method     TEXT COLLATE "C",
    outcome    TEXT COLLATE "C" NOT NULL,
    was_ready  BIGINT NOT NULL,
    PRIMARY KEY (decision, correction)
);
CREATE INDEX answer_uses_by_answer ON answer_uses (correction);

CREATE TABLE proposals (
    id          BIGINT PRIMARY KEY,
    request     BIGINT REFERENCES requests (id) ON DELETE CASCADE DEFERRABLE,
    name        TEXT COLLATE "C" NOT NULL,
    body        TEXT COLLATE "C" NOT NULL,
    operator    TEXT COLLATE "C" NOT NULL,
    made_at     BIGINT NOT NULL,
    rejected_by TEXT COLLATE "C"
);
CREATE INDEX proposals_by_request ON proposals (request);

CREATE TABLE articles (
    place  TEXT COLLATE "C" PRIMARY KEY,
    url    TEXT COLLATE "C",
    title  TEXT COLLATE "C" NOT NULL,
    body   TEXT COLLATE "C" NOT NULL,
    folder TEXT COLLATE "C",
    hidden BIGINT NOT NULL
);

INSERT INTO counters (name, value) VALUES ('proposals', 0), ('articles', 0);
