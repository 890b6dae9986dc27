-- Names are compared as bytes, whatever the database's language. A participant is kept as the SHA-256 of their name.

-- The processes, each alive until it stops renewing.
CREATE TABLE helve_holders (id text PRIMARY KEY, expires timestamptz NOT NULL);

-- Who may write a log (`log/ID`) or has a lease (`lease/NAME`). A process counts its tokens up.
CREATE TABLE helve_holds (name text COLLATE "C" PRIMARY KEY, holder text NOT NULL, token bigint NOT NULL);
CREATE INDEX ON helve_holds (holder);

CREATE TABLE helve_logs (id text COLLATE "C" PRIMARY KEY, size bigint NOT NULL DEFAULT 0, participant bytea);
CREATE INDEX ON helve_logs (participant, id);

-- A log's bytes, in pieces of at most 256 KiB.
CREATE TABLE helve_pieces (
    log text COLLATE "C" REFERENCES helve_logs ON DELETE CASCADE,
    start bigint,
    bytes bytea NOT NULL,
    PRIMARY KEY (log, start)
);

-- The damaged ends that were cut from logs, for a person to look at.
CREATE TABLE helve_tails (log text COLLATE "C" NOT NULL REFERENCES helve_logs ON DELETE CASCADE, bytes bytea NOT NULL);
CREATE INDEX ON helve_tails (log);

CREATE TABLE helve_records (key text COLLATE "C" PRIMARY KEY, bytes bytea NOT NULL, participant bytea);
CREATE INDEX ON helve_records (participant, key);

-- The changes to records that were made lately, so that one which is sent again isn't made again.
CREATE TABLE helve_changes (id text PRIMARY KEY, succeeded boolean NOT NULL, made timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON helve_changes (made);

-- Each function is one statement to its caller, so a process that freezes never has a row locked.

CREATE FUNCTION helve_hold(a_name text, a_holder text, a_token bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    held helve_holds;
BEGIN
    -- The update changes nothing. It locks the row, so that what follows sees its holder as it is now.
    INSERT INTO helve_holds VALUES (a_name, a_holder, a_token)
        ON CONFLICT (name) DO UPDATE SET token = helve_holds.token RETURNING * INTO held;
    IF held.holder = a_holder THEN
        IF held.token >= a_token THEN
            RETURN held.token = a_token;
        END IF;
    ELSIF EXISTS (SELECT FROM helve_holders WHERE id = held.holder AND expires > clock_timestamp()) THEN
        RETURN false;
    END IF;
    UPDATE helve_holds SET holder = a_holder, token = a_token WHERE name = a_name;
    RETURN true;
END $$;

-- The log's size, or null if another has it.
CREATE FUNCTION helve_open(a_log text, a_holder text, a_token bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    IF NOT helve_hold('log/' || a_log, a_holder, a_token) THEN
        RETURN NULL;
    END IF;
    INSERT INTO helve_logs (id) VALUES (a_log) ON CONFLICT DO NOTHING;
    RETURN (SELECT size FROM helve_logs WHERE id = a_log);
END $$;

-- The fence. It gives the log's size and keeps others from taking it until the statement ends, or else null.
CREATE FUNCTION helve_held_size(a_log text, a_holder text, a_token bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM helve_holds WHERE name = 'log/' || a_log AND holder = a_holder AND token = a_token FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT size FROM helve_logs WHERE id = a_log);
END $$;

-- Adds those of the bytes that an earlier attempt hasn't.
CREATE FUNCTION helve_append(a_log text, a_holder text, a_token bigint, a_start bigint, a_bytes bytea, a_participant bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    stored bigint := helve_held_size(a_log, a_holder, a_token);
    rest bytea;
BEGIN
    -- A log is shorter than its writer knows after a backup has been restored.
    IF stored IS NULL OR stored < a_start THEN
        RETURN false;
    END IF;
    rest := substring(a_bytes FROM least(stored - a_start, length(a_bytes))::int + 1);
    INSERT INTO helve_pieces
        SELECT a_log, stored + place, substring(rest FROM place + 1 FOR 262144)
        FROM generate_series(0, length(rest) - 1, 262144) AS place;
    UPDATE helve_logs SET size = stored + length(rest), participant = coalesce(sha256(a_participant), participant)
        WHERE id = a_log;
    RETURN true;
END $$;

CREATE FUNCTION helve_cut(a_log text, a_holder text, a_token bigint, a_from bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    stored bigint := helve_held_size(a_log, a_holder, a_token);
BEGIN
    IF stored > a_from THEN
        INSERT INTO helve_tails
            SELECT a_log, string_agg(substring(bytes FROM greatest(a_from - start, 0)::int + 1), '' ORDER BY start)
            FROM helve_pieces WHERE log = a_log AND start + length(bytes) > a_from;
        DELETE FROM helve_pieces WHERE log = a_log AND start >= a_from;
        UPDATE helve_pieces SET bytes = substring(bytes FOR (a_from - start)::int)
            WHERE log = a_log AND start + length(bytes) > a_from;
        UPDATE helve_logs SET size = a_from WHERE id = a_log;
    END IF;
    RETURN stored IS NOT NULL;
END $$;

CREATE FUNCTION helve_delete(a_log text, a_holder text, a_token bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF helve_held_size(a_log, a_holder, a_token) IS NOT NULL THEN
        DELETE FROM helve_logs WHERE id = a_log;
    END IF;
    RETURN NOT EXISTS (SELECT FROM helve_logs WHERE id = a_log);
END $$;

-- With bytes it writes a record, with a second key it moves one, and with neither it removes one.
CREATE FUNCTION helve_change(a_id text, a_key text, a_to text, a_bytes bytea, a_participant bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    written helve_records := ROW(a_key, a_bytes, sha256(a_participant));
BEGIN
    INSERT INTO helve_changes VALUES (a_id, true) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN (SELECT succeeded FROM helve_changes WHERE id = a_id);
    END IF;
    IF a_bytes IS NULL THEN
        DELETE FROM helve_records WHERE key = a_key RETURNING a_to, bytes, participant INTO written;
        IF NOT FOUND THEN
            UPDATE helve_changes SET succeeded = false WHERE id = a_id;
            RETURN false;
        END IF;
    ELSE
        -- The table's number keeps the stores in one database's schemas from hearing each other.
        PERFORM pg_notify('helve_' || 'helve_records'::regclass::oid, a_key);
    END IF;
    IF written.key IS NOT NULL THEN
        INSERT INTO helve_records VALUES (written.*)
            ON CONFLICT (key) DO UPDATE SET bytes = EXCLUDED.bytes, participant = EXCLUDED.participant;
    END IF;
    RETURN true;
END $$;
