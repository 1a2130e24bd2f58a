-- Times are Unix milliseconds. This database holds nobody's text.

CREATE TABLE keys (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    project    TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE, -- SHA-256: a key is 32 random bytes, so there is nothing to guess
    admin      INTEGER NOT NULL,
    owner      INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX live_key_names ON keys (name) WHERE revoked_at IS NULL;

-- One row for each attempt at a model call.
CREATE TABLE usage (
    id              INTEGER PRIMARY KEY,
    at_ms           INTEGER NOT NULL,
    request_id      TEXT NOT NULL,
    caller          TEXT NOT NULL,
    project         TEXT NOT NULL,
    provider        TEXT NOT NULL,
    model           TEXT NOT NULL,
    cli_model_id    TEXT,
    outcome         TEXT NOT NULL,
    duration_ms     INTEGER NOT NULL,
    input           INTEGER NOT NULL, -- includes cached
    cached          INTEGER NOT NULL,
    output          INTEGER NOT NULL, -- leaves out reasoning
    reasoning       INTEGER NOT NULL,
    deliberation_id TEXT
) STRICT;
CREATE INDEX usage_by_time ON usage (at_ms);
