-- Catalogues of derived metrics, and the arithmetic of expressions in selections.

CREATE TABLE catalog (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL CHECK (name <> ''),
    name_key text NOT NULL UNIQUE,
    owner_id integer REFERENCES account,
    updated_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE catalog IS 'A named set of derived metrics. The one without an owner is built in: the daemon holds its metrics.';
INSERT INTO catalog (name, name_key) VALUES ('papi', 'papi');

CREATE TABLE metric (
    catalog_id integer NOT NULL REFERENCES catalog ON DELETE CASCADE,
    position integer NOT NULL,
    name text NOT NULL CHECK (name <> ''),
    name_key text NOT NULL,
    entry json NOT NULL,
    PRIMARY KEY (catalog_id, position)
);
CREATE INDEX metric_by_name ON metric (name_key);
COMMENT ON TABLE metric IS 'A derived metric. Names may repeat in a catalogue, as they do in perf''s.';
COMMENT ON COLUMN metric.entry IS 'In perf''s form, with what it inherits through ArchStdEvent filled in.';

-- PostgreSQL raises an error on overflow and underflow, which would let one run fail a whole selection. These give
-- NULL past 1e300 and 0 below 1e-300, as the daemon's evaluator does. Logarithms say whether the operation is safe
-- to try (e^700 is about 1e304); the exact result then decides.

CREATE FUNCTION expr_add(a float8, b float8) RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN abs(a) > 1e300 OR abs(b) > 1e300 THEN NULL
                WHEN abs(a + b) < 1e-300 THEN 0
                WHEN abs(a + b) <= 1e300 THEN a + b END;
END $$;

CREATE FUNCTION expr_multiply(a float8, b float8) RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF abs(a) BETWEEN 1e-100 AND 1e100 AND abs(b) BETWEEN 1e-100 AND 1e100 THEN
        RETURN a * b;
    ELSIF a = 0 OR b = 0 THEN
        RETURN 0;
    ELSIF abs(ln(abs(a)) + ln(abs(b))) > 700 THEN
        RETURN CASE WHEN ln(abs(a)) + ln(abs(b)) < 0 THEN 0 END;
    END IF;
    RETURN expr_add(a * b, 0);
END $$;

CREATE FUNCTION expr_divide(a float8, b float8, by_zero float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF abs(a) BETWEEN 1e-100 AND 1e100 AND abs(b) BETWEEN 1e-100 AND 1e100 THEN
        RETURN a / b;
    ELSIF a IS NULL OR b IS NULL THEN
        RETURN NULL;
    ELSIF b = 0 THEN
        RETURN by_zero;
    ELSIF a = 0 THEN
        RETURN 0;
    ELSIF abs(ln(abs(a)) - ln(abs(b))) > 700 THEN
        RETURN CASE WHEN abs(a) < abs(b) THEN 0 END;
    END IF;
    RETURN expr_add(a / b, 0);
END $$;

CREATE FUNCTION expr_modulo(a float8, b float8) RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF abs(a) >= 9e18 OR abs(b) >= 9e18 OR abs(b) < 1 THEN
        RETURN NULL;
    END IF;
    RETURN (trunc(a)::bigint % trunc(b)::bigint)::float8;
END $$;
