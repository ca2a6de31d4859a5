/* Fitting a model and asking it. A loaded model never changes, so any number of threads may use it.
 *
 * The stored form, which is also the export, is one JSON object:
 *   {"format": 1, "kind", "summary": {what the API shows: "method", "needs", "warnings", "targets", "ranking", ...},
 *    "held_out": [{"run", "target", "measured", "predicted"}], "state": {what the kind needs to predict}}
 * Every json_t returned is a new reference, NULL on error. */
#pragma once

#include <jansson.h>

#include "table/table.h"

enum {
    MODEL_FORMAT = 1,
    MODEL_RUNS_MIN = 4, /* to fit anything and still hold a run out */
    MODEL_SCALING_RUNS_MIN = 3,
};

#define MODEL_INTERVAL_LEVEL 0.9

struct progress {
    /* Called often, from the fitting thread only, with 0 to 1. On false the fit ends with ERR_CANCELLED. */
    bool (*report)(void *context, double fraction);
    void *context;
    int threads; /* that the fit may use; the result does not depend on it */
};

/* The keys of a request that say how to fit (kind, method, targets, ...), NULL-terminated. */
extern const char *const model_request_keys[];

/* Checks those keys' values before a job is queued, ignoring other keys, and says what the request means. */
bool model_request_check(const json_t *request, const char **kind, const char **method, struct error *err);

/* The fewest runs that a kind can be fitted on. */
size_t model_minimum_runs(const char *kind);

/* For a checked request: the method that it means, and whether it names this target or names none. */
const char *model_request_method(const json_t *request);
bool model_request_wants(const json_t *request, enum target target);

/* Returns the stored form. `progress` may be NULL. */
json_t *model_fit(const struct table *table, const json_t *request, const struct progress *progress, struct error *err);

struct model;
struct model *model_load(const json_t *stored, struct error *err); /* keeps no reference to `stored` */
void model_free(struct model *model);

/* `run` is finished. Returns one item of "predictions". */
json_t *model_predict(const struct model *model, const struct run *run, struct error *err);

/* These take the request's body and return the reply's. what-if's "run" key is the caller's to resolve. */
json_t *model_what_if(const struct model *model, const struct run *run, const json_t *request, struct error *err);
json_t *model_recommend(const struct model *model, const json_t *request, struct error *err);

/* What a kind of model provides. what_if or recommend is NULL where the kind has none. */
struct model_kind {
    const char *name;
    /* Returns {"summary", "held_out", "state"}. The request has passed model_request_check(), the table has
     * model_minimum_runs() rows, and `progress` and its `report` are not NULL. */
    json_t *(*fit)(const struct table *table, const json_t *request, const struct progress *progress,
                   struct error *err);
    void *(*load)(const json_t *state, struct error *err);
    void (*free)(void *state);
    json_t *(*predict)(const void *state, const struct run *run, struct error *err);
    json_t *(*what_if)(const void *state, const struct run *run, const json_t *request, struct error *err);
    json_t *(*recommend)(const void *state, const json_t *request, struct error *err);
};

extern const struct model_kind counters_kind, scaling_kind;
