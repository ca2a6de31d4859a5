/* Reading and changing stored runs. Another's private run does not exist for a caller who is no admin. */
#pragma once

#include <jansson.h>

#include "run/run.h"
#include "store/caller.h"
#include "store/db.h"

enum run_parts { RUN_PLAIN = 0, RUN_REGIONS = 1, RUN_TRACES = 2, RUN_LOCKED = 4 /* FOR UPDATE */ };

struct run_query {
    const json_t *selection; /* see selection.h; NULL for all */
    const struct caller *caller;
    const char *sort;   /* NULL for id order; "-name" descends */
    const char *cursor; /* from run_scan_cursor(), or NULL */
    size_t limit;       /* 0 for all */
    unsigned parts;
};

/* Walks a selection in constant memory, excluded runs included. It needs an open transaction; other statements may run
 * between its calls. */
struct run_scan;
struct run_scan *run_scan_open(struct db *db, const struct run_query *query, struct error *err);

/* *run is NULL at the end, and otherwise valid until the next call. */
bool run_scan_next(struct run_scan *scan, struct run **run, struct error *err);

/* Where to go on after the last run returned; free() it. */
char *run_scan_cursor(const struct run_scan *scan);
void run_scan_close(struct run_scan *scan);

/* Initialises and fills `run`, which the caller frees even on failure. Needs no transaction unless RUN_LOCKED. */
bool runs_get(struct db *db, const struct caller *caller, int64_t id, unsigned parts, struct run *run,
              struct error *err);

bool runs_count(struct db *db, const struct caller *caller, const json_t *selection, int64_t *count, struct error *err);

/* ERR_FORBIDDEN unless the caller owns the run or is an admin. */
bool runs_may_change(const struct caller *caller, const struct run *run, struct error *err);

/* In a transaction, stores the finished new state of a run that was read with RUN_LOCKED, and raises its revision.
 * The run then answers to its new identity too. Regions and traces are replaced where `parts` names them. */
bool runs_update(struct db *db, const struct run *run, unsigned parts, struct error *err);
