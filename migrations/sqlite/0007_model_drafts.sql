-- What a language model wrote for a request, whether or not it was sent.
CREATE TABLE model_drafts (
    request  BIGINT NOT NULL REFERENCES requests (id) ON DELETE CASCADE,
    made_at  BIGINT NOT NULL,
    operator TEXT NOT NULL,
    content  TEXT NOT NULL,  -- JSON
    PRIMARY KEY (request, made_at, operator)
);
