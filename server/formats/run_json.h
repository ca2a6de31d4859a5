/* A run as a JSON object, both ways. */
#pragma once

#include <jansson.h>

#include "run/run.h"

/* Fills an empty run, unfinished; its strings borrow from `object`. Ignores the fields that the server adds. */
bool run_from_json(const json_t *object, struct run *run, struct error *err);

/* A finished run with everything derived, its regions, and the traces that it holds. Uploads again as the same run. */
json_t *run_to_json(const struct run *run);

/* [{"domain", "source", "seconds": [...], "watts": [...]}] */
json_t *run_traces_to_json(const struct run *run);
