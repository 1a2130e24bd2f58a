-- Times are Unix milliseconds.
--
-- SQLite zeroes what is deleted, but when it rebalances a table it may leave a stale copy of a row's first page of
-- bytes. So in every table that holds anyone's text, a page of `padding` comes before the text, which then lies on
-- overflow pages alone. No index holds text: index its digest.

-- One row, which tells a start that an earlier one used this disk.
CREATE TABLE volume (
    id         INTEGER PRIMARY KEY CHECK (id = 1),
    boots      INTEGER NOT NULL,
    first_seen INTEGER NOT NULL
) STRICT;

CREATE TABLE jobs (
    seq         INTEGER PRIMARY KEY, -- the microsecond of its creation, made unique: it orders, pages and dates lists
    id          TEXT NOT NULL UNIQUE,
    project     TEXT NOT NULL,
    state       TEXT NOT NULL,
    mode        TEXT NOT NULL,
    finished_ms INTEGER,
    instance    INTEGER NOT NULL,    -- the frontend that runs it
    run         INTEGER NOT NULL,    -- new at each retry, so that an earlier run can write nothing more
    idempotency BLOB                 -- a digest of the project and the key
) STRICT;
CREATE INDEX jobs_of_project ON jobs (project, seq);
CREATE INDEX jobs_of_project_by_state ON jobs (project, state, seq, mode);
CREATE INDEX jobs_of_project_by_mode ON jobs (project, mode, seq, state);
CREATE INDEX jobs_by_state ON jobs (state, seq, mode);
CREATE INDEX jobs_by_mode ON jobs (mode, seq, state);
CREATE INDEX finished_jobs ON jobs (project, finished_ms) WHERE finished_ms IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_idempotency ON jobs (idempotency) WHERE idempotency IS NOT NULL;

-- Two rows for each tag: a digest of the tag with the project, and one of the tag alone, for admins.
CREATE TABLE job_tags (
    tag BLOB NOT NULL,
    seq INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    PRIMARY KEY (tag, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_of_job ON job_tags (seq);

-- A job's summary, order and result, and each answer that a retry could reuse, as JSON.
CREATE TABLE job_parts (
    seq     INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    part    TEXT NOT NULL,
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    json    TEXT NOT NULL,
    UNIQUE (seq, part)
) STRICT;

-- One turn of the Responses dialect: what it added to the conversation, and the response, as JSON.
CREATE TABLE responses (
    id          TEXT NOT NULL UNIQUE,
    project     TEXT NOT NULL,
    created_ms  INTEGER NOT NULL,
    previous_id TEXT,
    bytes       INTEGER NOT NULL,
    padding     BLOB NOT NULL DEFAULT (zeroblob(1024)),
    input       TEXT NOT NULL,
    response    TEXT NOT NULL
) STRICT;
CREATE INDEX responses_by_age ON responses (created_ms);

-- Every stored call checks its project's total, so it is kept, not summed.
CREATE TABLE response_totals (
    project TEXT PRIMARY KEY,
    bytes   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER response_added AFTER INSERT ON responses BEGIN
    INSERT INTO response_totals VALUES (new.project, new.bytes) ON CONFLICT DO UPDATE SET bytes = bytes + new.bytes;
END;
CREATE TRIGGER response_removed AFTER DELETE ON responses BEGIN
    UPDATE response_totals SET bytes = bytes - old.bytes WHERE project = old.project;
END;
