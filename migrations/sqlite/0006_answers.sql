-- An approved answer is a correction. From this moment on, its track record keeps it from being ready.
ALTER TABLE corrections ADD COLUMN distrusted_at BIGINT;

-- What became of an approved answer at a decision.
CREATE TABLE answer_uses (
    decision   BIGINT NOT NULL REFERENCES decisions (id) ON DELETE CASCADE,
    correction BIGINT NOT NULL REFERENCES corrections (id),
    method     TEXT,                -- the first that offered it; none if it was only inserted
    outcome    TEXT NOT NULL,
    was_ready  BIGINT NOT NULL,
    PRIMARY KEY (decision, correction)
);
CREATE INDEX answer_uses_by_answer ON answer_uses (correction);

-- The replies that operators have proposed as answers, and the proposals that were rejected.
CREATE TABLE proposals (
    id          INTEGER PRIMARY KEY,
    request     BIGINT REFERENCES requests (id) ON DELETE CASCADE,  -- none if the desk proposed it
    name        TEXT NOT NULL,
    body        TEXT NOT NULL,
    operator    TEXT NOT NULL,
    made_at     BIGINT NOT NULL,
    rejected_by TEXT
);
CREATE INDEX proposals_by_request ON proposals (request);

-- Imported help articles, and the links that are not to be offered as articles.
CREATE TABLE articles (
    place  TEXT PRIMARY KEY,        -- its address or, if it has none, its title
    url    TEXT,
    title  TEXT NOT NULL,
    body   TEXT NOT NULL,
    folder TEXT,                    -- the one whose next import may remove it
    hidden BIGINT NOT NULL
);

INSERT INTO counters (name, value) VALUES ('proposals', 0), ('articles', 0);
