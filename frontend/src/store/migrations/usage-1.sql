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
CREATE INDEX usage_by_job ON usage (job_id) WHERE job_id IS NOT NULL;

-- The sums of `usage` for each UTC day, so that a report reads few rows.
CREATE TABLE usage_days (
    day           INTEGER NOT NULL, -- since 1970
    project       TEXT NOT NULL,
    caller        TEXT NOT NULL,
    model         TEXT NOT NULL,
    cli_model_id  TEXT NOT NULL,    -- empty if none was reported
    answered      INTEGER NOT NULL, -- false for calls that failed before any model answered
    first_ms      INTEGER NOT NULL,
    last_ms       INTEGER NOT NULL,
    consultations INTEGER NOT NULL, -- a job counts with its first call
    calls         INTEGER NOT NULL,
    input         INTEGER NOT NULL,
    cached        INTEGER NOT NULL,
    output        INTEGER NOT NULL,
    reasoning     INTEGER NOT NULL,
    duration_ms   INTEGER NOT NULL,
    usd           REAL,
    unpriced      INTEGER NOT NULL,
    PRIMARY KEY (day, project, caller, model, cli_model_id, answered)
) STRICT, WITHOUT ROWID;

-- Each call as a row of `usage_days`, with its id in front.
CREATE VIEW usage_singly AS
SELECT id, at_ms / 86400000 AS day, project, caller, model, coalesce(cli_model_id, '') AS cli_model_id,
       outcome = 'ok' OR cli_model_id IS NOT NULL AS answered, at_ms AS first_ms, at_ms AS last_ms,
       id IS (SELECT min(id) FROM usage AS other WHERE other.job_id = usage.job_id) AS consultations, 1 AS calls,
       input, cached, output, reasoning, duration_ms, usd, usd IS NULL AS unpriced
FROM usage;

CREATE TRIGGER sum_by_day AFTER INSERT ON usage BEGIN
    INSERT INTO usage_days
    SELECT day, project, caller, model, cli_model_id, answered, first_ms, last_ms, consultations, calls,
           input, cached, output, reasoning, duration_ms, usd, unpriced
    FROM usage_singly WHERE id = new.id
    ON CONFLICT DO UPDATE SET
        first_ms = min(first_ms, excluded.first_ms), last_ms = max(last_ms, excluded.last_ms),
        consultations = consultations + excluded.consultations, calls = calls + 1,
        input = input + excluded.input, cached = cached + excluded.cached, output = output + excluded.output,
        reasoning = reasoning + excluded.reasoning, duration_ms = duration_ms + excluded.duration_ms,
        usd = coalesce(usd + excluded.usd, usd, excluded.usd), unpriced = unpriced + excluded.unpriced;
END;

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
