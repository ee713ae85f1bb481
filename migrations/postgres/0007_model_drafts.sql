-- What a language model wrote for a request, whether or not it was sent.
CREATE TABLE model_drafts (
    request  BIGINT NOT NULL REFERENCES requests (id) ON DELETE CASCADE DEFERRABLE,
    made_at  BIGINT NOT NULL,
    operator TEXT COLLATE "C" NOT NULL,
    content  TEXT COLLATE "C" NOT NULL,  -- JSON
    PRIMARY KEY (request, made_at, operator)
);
