-- What was added to a run after its upload.

CREATE TABLE measurement (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint NOT NULL REFERENCES run ON DELETE CASCADE,
    account_id integer NOT NULL REFERENCES account,
    created_at timestamptz NOT NULL DEFAULT now(),
    source text,
    digest bytea NOT NULL CHECK (length(digest) = 32),
    measured json NOT NULL,
    added json NOT NULL,
    UNIQUE (run_id, digest)
);
COMMENT ON TABLE measurement IS 'Power, or counts from another execution. The run itself holds the joined values.';
COMMENT ON COLUMN measurement.source IS 'The file or instrument that it came from.';
COMMENT ON COLUMN measurement.digest IS 'The BLAKE2b hash of its values, by which a repeat is known.';
COMMENT ON COLUMN measurement.measured IS 'Its own duration, power, counts and regions, unscaled.';
COMMENT ON COLUMN measurement.added IS 'What the run gained by it, and loses when it is taken off.';
