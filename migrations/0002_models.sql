-- Frozen training sets, the models fitted on them, and the queue of jobs that make both.

CREATE TABLE training_set (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner_id integer NOT NULL REFERENCES account,
    created_at timestamptz NOT NULL DEFAULT now(),
    name text CHECK (name <> ''),
    selection json NOT NULL,
    listed boolean NOT NULL,
    as_admin boolean NOT NULL,
    region text,
    region_parent text,
    guarded boolean NOT NULL,
    run_count integer CHECK (run_count > 0),
    with_cycles integer,
    measured integer[],
    fingerprint text,
    columns json,
    warnings json
);
COMMENT ON TABLE training_set IS 'A copy of the selected runs from one snapshot. Its job fills the columns from run_count on, once.';
COMMENT ON COLUMN training_set.listed IS 'The selection is a list of run ids.';
COMMENT ON COLUMN training_set.as_admin IS 'The selection takes in other people''s private runs.';
COMMENT ON COLUMN training_set.guarded IS 'Not frozen yet, and its selection held private runs when it was asked for.';
COMMENT ON COLUMN training_set.measured IS 'How many runs have runtime, and system, CPU, memory and GPU power.';
COMMENT ON COLUMN training_set.fingerprint IS 'Of the ids and revisions of the selected runs. Models are stale once it differs.';
COMMENT ON COLUMN training_set.columns IS 'The names of the fields, counters, parameters and tags that its runs hold.';

CREATE TABLE training_chunk (
    training_set_id bigint NOT NULL REFERENCES training_set ON DELETE CASCADE,
    first_run bigint NOT NULL,
    last_run bigint NOT NULL CHECK (last_run >= first_run),
    run_ids bigint[] NOT NULL,
    packed bytea NOT NULL,
    PRIMARY KEY (training_set_id, last_run)
);
ALTER TABLE training_chunk ALTER packed SET STORAGE EXTERNAL;
CREATE INDEX training_chunk_by_run ON training_chunk USING gist (int8range(first_run, last_run, '[]'));
COMMENT ON TABLE training_chunk IS 'Consecutive runs of a training set. The runs themselves may have been changed or deleted since.';
COMMENT ON COLUMN training_chunk.packed IS 'See server/formats/packed_runs.h. Not compressed: measurements hardly shrink.';

CREATE TABLE training_private_run (
    run_id bigint NOT NULL,
    training_set_id bigint NOT NULL REFERENCES training_set ON DELETE CASCADE,
    owner_id integer NOT NULL,
    PRIMARY KEY (run_id, training_set_id)
);
CREATE INDEX training_private_run_by_set ON training_private_run (training_set_id, owner_id);
COMMENT ON TABLE training_private_run IS 'The runs of a training set that are private, or were when they were deleted.';

CREATE FUNCTION training_set_audience(t training_set) RETURNS integer LANGUAGE sql STABLE
SET search_path FROM CURRENT AS $$
    SELECT CASE WHEN t.guarded THEN t.owner_id
                WHEN min(owner_id) IS NULL THEN 0
                WHEN min(owner_id) = max(owner_id) THEN min(owner_id)
                ELSE -1 END
    FROM training_private_run WHERE training_set_id = t.id
$$;
COMMENT ON FUNCTION training_set_audience IS 'Who besides admins sees a set, its models and jobs: 0 all, -1 nobody, else that user.';

CREATE TABLE training_gate (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    freezes bigint NOT NULL
);
INSERT INTO training_gate (freezes) VALUES (0);
COMMENT ON TABLE training_gate IS 'One row, updated by freezing and share-locked by a change of visibility, so that one sees the other: a change on an older snapshot fails and is tried again.';

CREATE FUNCTION follow_run_privacy() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    was run_group;
    becomes run_group;
BEGIN
    SELECT * INTO was FROM run_group WHERE id = OLD.group_id;
    SELECT * INTO becomes FROM run_group WHERE id = NEW.group_id;
    IF (was.private, was.owner_id) <> (becomes.private, becomes.owner_id) THEN
        PERFORM FROM training_gate FOR SHARE;
        DELETE FROM training_private_run WHERE run_id = NEW.id;
        IF becomes.private THEN
            INSERT INTO training_private_run (run_id, training_set_id, owner_id)
            SELECT NEW.id, t.id, becomes.owner_id
            FROM training_chunk c JOIN training_set t ON t.id = c.training_set_id
            WHERE int8range(c.first_run, c.last_run, '[]') @> NEW.id AND NEW.id = ANY (c.run_ids)
            FOR KEY SHARE OF t;
        END IF;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER follow_run_privacy AFTER UPDATE OF group_id ON run
FOR EACH ROW WHEN (OLD.group_id <> NEW.group_id) EXECUTE FUNCTION follow_run_privacy();

CREATE TABLE model (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    training_set_id bigint NOT NULL REFERENCES training_set,
    owner_id integer NOT NULL REFERENCES account,
    created_at timestamptz NOT NULL DEFAULT now(),
    name text CHECK (name <> ''),
    name_key text CHECK ((name_key IS NULL) = (name IS NULL)),
    kind text NOT NULL,
    method text,
    request json NOT NULL,
    summary json,
    held_out json,
    body json
);
CREATE INDEX model_by_name ON model (name_key, id) WHERE name_key IS NOT NULL;
CREATE INDEX model_by_training_set ON model (training_set_id);
COMMENT ON TABLE model IS 'A fit. Its job fills the last three columns, once; together they are the exported model.';
COMMENT ON COLUMN model.request IS 'How to fit: kind, method, targets and so on, as asked.';
COMMENT ON COLUMN model.body IS 'The format''s version and what predicting takes.';

CREATE TABLE job (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    training_set_id bigint NOT NULL REFERENCES training_set ON DELETE CASCADE,
    model_id bigint UNIQUE REFERENCES model ON DELETE CASCADE,
    owner_id integer NOT NULL REFERENCES account,
    status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    progress float8 NOT NULL DEFAULT 0 CHECK (progress BETWEEN 0 AND 1),
    attempt integer NOT NULL DEFAULT 0,
    lost integer NOT NULL DEFAULT 0,
    heartbeat_at timestamptz,
    error json CHECK ((error IS NOT NULL) = (status = 'failed')),
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    ended_at timestamptz CHECK ((ended_at IS NULL) = (status IN ('queued', 'running')))
);
CREATE INDEX job_by_training_set ON job (training_set_id);
CREATE UNIQUE INDEX job_of_training_set ON job (training_set_id) WHERE model_id IS NULL;
CREATE INDEX job_open ON job (status, id) WHERE status IN ('queued', 'running');
COMMENT ON TABLE job IS 'Fits a model or, without one, freezes a training set. Its status is theirs.';
COMMENT ON COLUMN job.attempt IS 'Rises each time a worker takes the job. Only the latest attempt may end it.';
COMMENT ON COLUMN job.lost IS 'Attempts whose worker fell silent.';

CREATE FUNCTION announce_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY joulebook_jobs;
    RETURN NULL;
END
$$;
CREATE TRIGGER announce_job AFTER INSERT OR DELETE OR UPDATE OF status ON job
FOR EACH ROW EXECUTE FUNCTION announce_job();
