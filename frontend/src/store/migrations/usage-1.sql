-- Times are Unix milliseconds. This database holds nobody's text.

CREATE TABLE keys (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    project    TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE, -- SHA-256: a key is 32 random bytes, so there is nothing to guess
    admin      INTEGER NOT NULL,
    owner      INTEGER NOT NULL,
    models     TEXT,                 -- a JSON list of patterns; null allows all
    daily_limit INTEGER,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX live_key_names ON keys (name) WHERE revoked_at IS NULL;

-- The names that an admin has given to Cloudflare Access's identities.
CREATE TABLE bindings (
    id      TEXT PRIMARY KEY, -- an email address or a service token's client id, in lower case
    name    TEXT NOT NULL,
    project TEXT NOT NULL
) STRICT;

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
    usd             REAL,             -- at that day's list price; null if there was none
    deliberation_id TEXT,
    job_id          TEXT
) STRICT;
CREATE INDEX usage_by_time ON usage (at_ms);
CREATE INDEX usage_by_deliberation ON usage (deliberation_id) WHERE deliberation_id IS NOT NULL;

CREATE TABLE pauses (
    provider TEXT NOT NULL,
    model    TEXT NOT NULL, -- empty for the whole provider
    until_ms INTEGER,       -- null: until an admin lifts it
    strikes  INTEGER NOT NULL,
    by_admin INTEGER NOT NULL,
    PRIMARY KEY (provider, model, by_admin)
) STRICT;

-- What the owner was last told of each subject, so that each notification is sent once.
CREATE TABLE notices (
    subject TEXT PRIMARY KEY,
    state   TEXT NOT NULL
) STRICT;
